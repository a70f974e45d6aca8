//! The machine IR as text, for people.
//!
//! ```text
//! b0:
//!   v2:4(rax) = add v0:4(rax), v1:4(rsi)
//! ```
//!
//! A variable is followed by the bytes that the instruction uses, and by its register once it has one.

use std::fmt::{self, Display, Formatter};

use inbounds_ir::Module;

use super::{Address, Anchor, BlockId, Function, Inst, Op, Operand, Position, Recipe, Reg, Step, Var, span};
use crate::listing::Target;
use crate::x86::registers::named;

pub struct Printed<'a> {
    pub m: &'a Module,
    pub code: &'a Function,
}

impl Display for Printed<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.code.order.iter().try_for_each(|&block| self.block(out, block))
    }
}

impl Printed<'_> {
    fn block(&self, out: &mut Formatter, id: BlockId) -> fmt::Result {
        let code = self.code;
        let block = &code.blocks[id];
        let is_allocated = !code.steps.is_empty();
        writeln!(out, "b{}: ; frequency {:.2}", id.0, block.frequency)?;
        let steps: Vec<Step> = if is_allocated {
            code.steps[span(&block.steps)].into()
        } else {
            block.insts.clone().map(Step::Inst).collect()
        };
        for step in steps {
            let line = match step {
                Step::Inst(index) if code.insts[index as usize].op == Op::Nothing => continue,
                Step::Inst(index) => self.instruction(&code.insts[index as usize]),
                Step::Move { to, from, var } => format!("{} = move {} from {}", name(to), self.var(var), name(from)),
                Step::Store { from, var } => format!("spill {} from {}", self.var(var), name(from)),
                Step::Load { to, var } => format!("{} = reload {}", name(to), self.var(var)),
            };
            writeln!(out, "  {}", line.trim_end())?;
        }
        for edge in &block.edges {
            write!(out, "  -> b{}", edge.to.0)?;
            for copy in if is_allocated { &[] } else { code.copies_of(edge) } {
                write!(out, ", v{} = {}", copy.to.0, self.var(copy.from))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }

    fn instruction(&self, inst: &Inst) -> String {
        let operands = self.code.operands_of(inst);
        let is_address = |operand: &&Operand| matches!(operand.position, Position::Base | Position::Index);
        let listed = |is_use: bool| -> Vec<String> {
            let chosen = operands.iter().filter(|operand| operand.is_use() == is_use && !is_address(operand));
            chosen.map(|operand| self.operand(operand)).collect()
        };
        let mut sources = listed(true);
        sources.extend(inst.memory.map(|memory| self.address(memory.address, operands)));
        sources.extend(inst.immediate.map(|immediate| immediate.to_string()));
        let mut operation = match inst.op {
            Op::Machine(mnemonic) => mnemonic.name().to_owned(),
            other => format!("{other:?}"),
        };
        if matches!(inst.op, Op::Branch | Op::MoveIf) || operation.ends_with("cc") {
            operation += &format!(".{}", inst.condition.name());
        }
        let results = listed(false).join(", ");
        let separator = if results.is_empty() { "" } else { " = " };
        format!("{results}{separator}{operation} {}", sources.join(", "))
    }

    fn operand(&self, operand: &Operand) -> String {
        let place = if operand.reg == Reg::NONE { String::new() } else { format!("({})", name(operand.reg)) };
        format!("{}:{}{place}", self.var(operand.var), operand.width)
    }

    fn var(&self, var: Var) -> String {
        match self.code.recipe(var) {
            None => format!("v{}", var.0),
            Some(Recipe::Undefined) => "undef".to_owned(),
            Some(Recipe::Integer(number)) => format!("#{number}"),
            Some(Recipe::Address(address)) => format!("&{}", self.address(address, &[])),
            Some(Recipe::Load(address)) => self.address(address, &[]),
        }
    }

    fn address(&self, address: Address, operands: &[Operand]) -> String {
        let mut terms = match address.anchor {
            Anchor::None => Vec::new(),
            Anchor::Slot(slot) => vec![format!("slot{}", slot.0)],
            Anchor::Symbol(target, _) => vec![self.target(target)],
            other => vec![format!("{other:?}")],
        };
        for operand in operands {
            match operand.position {
                Position::Base => terms.push(self.operand(operand)),
                Position::Index => terms.push(format!("{} * {}", address.scale, self.operand(operand))),
                _ => {}
            }
        }
        if address.displacement != 0 || terms.is_empty() {
            terms.push(address.displacement.to_string());
        }
        format!("[{}]", terms.join(" + "))
    }

    fn target(&self, target: Target) -> String {
        match target {
            Target::Value(value) if let Some(id) = value.as_global() => {
                format!("@{}", String::from_utf8_lossy(self.m.name(id)))
            }
            Target::Value(_) => "blockaddress".to_owned(),
            Target::Named(name) => format!("@{}", String::from_utf8_lossy(self.m.text(name))),
            other => format!("{other:?}"),
        }
    }
}

fn name(reg: Reg) -> String {
    named(reg, 8).to_string()
}
