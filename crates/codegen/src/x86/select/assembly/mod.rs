//! Inline assembly: one instruction with an operand for each register that the text needs.

mod choice;
mod constraints;
pub mod template;

use inbounds_ir::{Align, Call, Constant, FloatKind, InlineAsm, Inst, Type};
use smallvec::smallvec;

use self::choice::{Choice, Chosen};
use self::constraints::{Code, Constraints, Direction};
use self::template::{Binding, Template};
use super::build::Source;
use super::control::Destination;
use super::extend::{Sign, width_of};
use super::parts::Part;
use super::{Selected, Selector, Vars};
use crate::Refusal;
use crate::machine::{Address, Class, Op, Operand, Position, Reg, RegSet, Role, Var};
use crate::x86::instruction::{Mnemonic, Register, RegisterKind};
use crate::x86::registers::{RAX, RDX, RSP, named};

/// GCC allows 30. An instruction counts its operands in a byte.
const OPERAND_LIMIT: usize = 100;

/// The instruction in the making.
#[derive(Default)]
struct Operands {
    list: Vec<Operand>,
    bindings: Vec<Binding>,
    /// For each operand of the assembly, the index of its first in `list`.
    firsts: Vec<usize>,
    /// The number of the operand in each x87 register on entry.
    stacked: [Option<usize>; 8],
}

impl Operands {
    fn add(&mut self, var: Var, role: Role, reg: Reg, width: u8) -> usize {
        self.list.push(Operand { reg, ..Operand::new(var, role, Position::Implicit, width) });
        self.list.len() - 1
    }

    fn add_address(&mut self, address: Address) -> Binding {
        let first = self.list.len();
        for (var, position) in [(address.base, Position::Base), (address.index, Position::Index)] {
            if var != Var::NONE {
                self.list.push(Operand::new(var, Role::Use, position, 8));
            }
        }
        Binding::Memory(address, first..self.list.len())
    }
}

fn x87_register(number: usize) -> Register {
    Register { kind: RegisterKind::X87, number: number as u8 }
}

/// Where an operand is, which for a tied input is where its output is.
fn place_of(chosen: &[Chosen], number: usize) -> Choice {
    if let Choice::Other(Code::Tie(output)) = chosen[number].choice {
        chosen[output].choice
    } else {
        chosen[number].choice
    }
}

impl Selector<'_> {
    /// `asm goto`
    pub(super) fn branching_assembly(&mut self, inst: Inst) -> Selected {
        let call = self.f.as_call(self.m, inst).expect("a call");
        let Some(Constant::InlineAsm(asm)) = self.m.constant(call.callee) else {
            return Err(Refusal::new("a callbr of an intrinsic"));
        };
        self.assembly(&call, asm)?;
        if !self.pending.last().is_some_and(|last| matches!(last.op, Op::Assembly(_))) {
            return Err(Refusal::new("asm goto with an output that is not simply in a register or in memory"));
        }
        let edge = |(index, block)| (Destination::Successor(block), self.probability(index));
        let edges: Vec<_> = self.f.successors(self.block).enumerate().map(edge).collect();
        self.end_block(&edges);
        Ok(())
    }

    pub(super) fn assembly(&mut self, call: &Call, asm: &InlineAsm) -> Selected {
        let m = self.m;
        let text = String::from_utf8_lossy(m.text(asm.constraints));
        let constraints = Constraints::parse(&text);
        if constraints.operands.len() > OPERAND_LIMIT {
            return Err(Refusal::new(format_args!("inline assembly with more than {OPERAND_LIMIT} operands")));
        } else if asm.can_unwind && m.function_info(self.f.id()).personality.is_some() {
            return Err(Refusal::new("inline assembly that unwinds through a function with a personality"));
        } else if asm.align_stack {
            self.out.needs.note_call(0, Align::ONE);
        }
        let segments = template::parse(m.text(asm.text), asm.intel_dialect.into())?;
        let chosen = self.choose_places(call, &constraints, &segments)?;

        let mut operands = Operands::default();
        for number in 0..chosen.len() {
            operands.firsts.push(operands.list.len());
            let binding = self.bind(&chosen, number, &mut operands)?;
            operands.bindings.push(binding);
        }
        self.stack_inputs(&chosen, &mut operands)?;
        let mut written = RegSet::EMPTY;
        let mut read = RegSet::EMPTY;
        for operand in operands.list.iter().filter(|operand| operand.reg != Reg::NONE) {
            let regs = if operand.is_use() { &mut read } else { &mut written };
            if regs.contains(operand.reg) {
                return Err(Refusal::new("two operands of inline assembly in one register"));
            }
            *regs |= operand.reg.bit();
        }
        let template =
            Template { segments, bindings: std::mem::take(&mut operands.bindings), is_intel: asm.intel_dialect };
        template.check()?;
        let op = Op::Assembly(self.out.templates.len() as u32);
        self.out.templates.push(template);
        let building = self.build(op).clobber(constraints.clobbers - written);
        operands.list.iter().fold(building, |building, &operand| building.operand(operand)).emit();
        self.take_outputs(&chosen, &operands, constraints.popped)
    }

    /// The value of an input.
    fn input_vars(&mut self, operand: &Chosen) -> Vars {
        let value = operand.argument.expect("an input");
        if !operand.is_indirect {
            return self.passed_vars(value);
        }
        let address = self.address(value);
        self.load_parts(operand.ty, address, Align::ONE)
    }

    fn in_class(&mut self, var: Var, class: Class, ty: Type) -> Var {
        let width = self.size_of(ty).max(4);
        match class {
            _ if self.out.code.vars[var].class == class => var,
            Class::General => self.move_to_general(var, width),
            Class::Vector => self.move_to_vector(var, width),
        }
    }

    fn size_of(&self, ty: Type) -> u8 {
        self.m.store_size(ty).unwrap_or(0).next_power_of_two().min(32) as u8
    }

    /// Adds the operands that the instruction needs for one of the assembly.
    fn bind(&mut self, chosen: &[Chosen], number: usize, operands: &mut Operands) -> Result<Binding, Refusal> {
        let operand = &chosen[number];
        let size = self.size_of(operand.ty);
        let output_role = if operand.is_early { Role::EarlyDef } else { Role::Def };
        let is_output = operand.direction == Direction::Output;
        Ok(match place_of(chosen, number) {
            Choice::Label => {
                Binding::Edge(chosen[..=number].iter().filter(|other| other.choice == Choice::Label).count())
            }
            Choice::Immediate(reference, number) => Binding::Immediate(reference, number),
            Choice::Register(class, reg) if is_output => {
                let part = self.parts(operand.ty)[0];
                let var = self.out.code.add_var(class, if part.class == class { part.width } else { size.max(4) });
                Binding::Register(operands.add(var, output_role, reg, self.out.code.vars[var].width), size)
            }
            Choice::Register(class, reg) => {
                let var = self.input_vars(operand)[0];
                let var = self.in_class(var, class, operand.ty);
                let index = operands.add(var, Role::Use, reg, self.out.code.vars[var].width);
                if let (Choice::Other(Code::Tie(output)), Reg::NONE) = (operand.choice, reg) {
                    let role = &mut operands.list[operands.firsts[output]].role;
                    if let Role::Tied(_) = std::mem::replace(role, Role::Tied(index as u8)) {
                        return Err(Refusal::new("two inputs of inline assembly that are tied to one output"));
                    }
                }
                Binding::Register(index, size)
            }
            Choice::Other(Code::Pair) => {
                let vars = if is_output {
                    smallvec![self.out.code.add_var(Class::General, 8), self.out.code.add_var(Class::General, 8)]
                } else {
                    self.input_vars(operand)
                };
                for (var, reg) in vars.into_iter().zip([RAX, RDX]) {
                    operands.add(var, if is_output { output_role } else { Role::Use }, reg, 8);
                }
                Binding::Unnamed
            }
            Choice::Other(Code::StackPointer) => Binding::Literal(named(RSP, size)),
            Choice::Other(Code::X87(position)) => Binding::Literal(x87_register(position.unwrap_or(0).into())),
            Choice::Other(code @ (Code::Memory | Code::Address)) => {
                let value = operand.argument.expect("an argument");
                if operand.is_indirect || code == Code::Address {
                    let mut address = self.address(value);
                    // The text may take the address itself, and `lea` ignores the segment of a thread-local.
                    if code == Code::Address && address.reference().is_some() && address.segment != 0 {
                        address = Address::of(self.address_value(8, address));
                    }
                    return Ok(operands.add_address(address));
                }
                let align = self.m.abi_align(operand.ty).unwrap_or_default();
                let slot = self.scratch_slot(self.m.alloc_size(operand.ty).unwrap_or(0), align);
                self.store_value(value, slot, Align::ONE);
                operands.add_address(slot)
            }
            Choice::Other(_) => Binding::Unnamed,
        })
    }

    /// Pushes the inputs that go on the x87 stack, those without a fixed place below the others.
    fn stack_inputs(&mut self, chosen: &[Chosen], operands: &mut Operands) -> Selected {
        let refuse = || Refusal::new("these x87 operands of inline assembly");
        let mut inputs = Vec::new();
        for (number, operand) in chosen.iter().enumerate() {
            if let (Direction::Input, Choice::Other(Code::X87(position))) =
                (operand.direction, place_of(chosen, number))
            {
                inputs.push((position.map_or(usize::MAX, usize::from), number));
            }
        }
        inputs.sort_unstable();
        for (depth, &(position, number)) in inputs.iter().enumerate().rev() {
            if (position != depth && position != usize::MAX) || chosen[number].is_indirect {
                return Err(refuse());
            }
            *operands.stacked.get_mut(depth).ok_or_else(refuse)? = Some(number);
            operands.bindings[number] = Binding::Literal(x87_register(depth));
            self.push_x87(chosen[number].argument.expect("an input"), u32::MAX);
        }
        Ok(())
    }

    fn pop_float(&mut self, ty: Type) -> Var {
        if ty.float_kind() == Some(FloatKind::X87) {
            return self.pop_x87();
        }
        let size = self.size_of(ty);
        let slot = self.scratch_slot(size.into(), Align::from_log2(3));
        self.op(Mnemonic::Fstp).memory(slot, size).emit();
        self.load_part(Part::scalar(ty), slot, Align::ONE)
    }

    fn take_outputs(&mut self, chosen: &[Chosen], operands: &Operands, popped: u8) -> Selected {
        let outputs = || chosen.iter().enumerate().filter(|(_, operand)| operand.direction == Direction::Output);
        // The flags and the x87 stack must be read before anything else runs.
        let mut values = vec![Vars::new(); chosen.len()];
        let mut stacked = Vec::new();
        for (number, operand) in outputs() {
            match operand.choice {
                Choice::Other(Code::Flag(condition)) => values[number].push(self.set_if(condition)),
                Choice::Other(Code::X87(position)) => stacked.push((position, number)),
                _ => {}
            }
        }
        stacked.sort_unstable();
        for (depth, &(position, number)) in stacked.iter().enumerate() {
            let is_lost = operands.stacked[depth.min(7)].is_some_and(|input| {
                !matches!(chosen[input].choice, Choice::Other(Code::Tie(_) | Code::X87(None)))
                    && popped >> depth & 1 == 0
            });
            if position != Some(depth as u8) || is_lost {
                return Err(Refusal::new("these x87 operands of inline assembly"));
            }
            values[number].push(self.pop_float(chosen[number].ty));
        }
        for (depth, &input) in operands.stacked.iter().flatten().enumerate() {
            let is_consumed = match chosen[input].choice {
                Choice::Other(Code::X87(position)) => position.is_some() && popped >> depth & 1 == 1,
                _ => true,
            };
            if !is_consumed {
                self.pop_float(Type::float(FloatKind::Double));
            }
        }

        let mut results = Vars::new();
        for (number, operand) in outputs() {
            let own = &operands.list[operands.firsts[number]..];
            let vars: Vars = match operand.choice {
                Choice::Register(..) => {
                    let class = self.parts(operand.ty)[0].class;
                    smallvec![self.in_class(own[0].var, class, operand.ty)]
                }
                Choice::Other(Code::Pair) => smallvec![own[0].var, own[1].var],
                Choice::Other(Code::StackPointer) => smallvec![self.stack_pointer()],
                Choice::Other(Code::Flag(_)) => {
                    smallvec![self.extend(Source::Var(values[number][0]), 8, Sign::Unsigned, width_of(operand.ty))]
                }
                _ => std::mem::take(&mut values[number]),
            };
            match operand.argument {
                None => results.extend(vars),
                Some(_) if vars.is_empty() => {}
                Some(pointer) => {
                    let address = self.address(pointer);
                    for (part, var) in self.parts(operand.ty).into_iter().zip(vars) {
                        self.store_part(part, address.plus(part.offset as i32), var, Align::ONE);
                    }
                }
            }
        }
        self.define_parts(&results);
        Ok(())
    }
}
