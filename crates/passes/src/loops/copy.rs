//! Copying the instructions of a loop.

use inbounds_analysis::Query;
use inbounds_analysis::effects::is_removable;
use inbounds_analysis::fold;
use inbounds_ir::{Block, Function, Inst, Module, Opcode, RecordKind, Type, Value};
use inbounds_target::intrinsics::must_stay_single;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::edit::Position;

/// Whether an instruction means the same when it exists twice, under other conditions.
pub fn can_copy(m: &Module, f: &Function, inst: Inst) -> bool {
    match f.opcode(inst) {
        _ if f.result_type(inst) == Type::TOKEN => false,
        Opcode::Call => f.as_call(m, inst).is_some_and(|call| !must_stay_single(m, &call)),
        Opcode::Br | Opcode::CondBr | Opcode::Switch => f.address_label(f.block_of(inst)).is_none(),
        opcode => !opcode.is_terminator() && !opcode.is_eh_pad() && opcode != Opcode::Alloca,
    }
}

/// What stands for each value and block in a copy.
#[derive(Default)]
pub struct Copies {
    values: FxHashMap<Value, Value>,
    /// Only where no phi is waiting for operands.
    pub simplifies: bool,
}

impl Copies {
    pub fn get(&self, value: Value) -> Value {
        if value.is_local() { self.values.get(&value).copied().unwrap_or(value) } else { value }
    }

    pub fn block(&self, block: Block) -> Block {
        self.get(block.into()).as_block().unwrap_or(block)
    }

    pub fn set(&mut self, original: impl Into<Value>, copy: impl Into<Value>) {
        self.values.insert(original.into(), copy.into());
    }

    /// Lets the phis of `header` stand for what the copy so far would pass them from `source`.
    pub fn enter(&mut self, f: &Function, header: Block, source: Block) {
        let passed = |phi| (Value::from(phi), self.get(f.incoming_value(phi, source)));
        let values: SmallVec<[_; 8]> = f.phis(header).map(passed).collect();
        self.values.extend(values);
    }

    /// Copies an instruction with its debug records, unless it folds.
    pub fn copy_inst(&mut self, m: &Module, f: &mut Function, inst: Inst, position: Position) {
        let operation = *f.operation(inst);
        let operands: SmallVec<[Value; 8]> = f.operands(inst).iter().map(|&operand| self.get(operand)).collect();
        let copy = position.add(f, operation, &operands);
        f.set_location(copy, f.location(inst));
        f.set_attachments(copy, f.attachments(inst));
        let records = f.records(inst).map(|entry| entry.1).filter(|record| record.kind != RecordKind::Label);
        for mut record in records.cloned().collect::<Vec<_>>() {
            for value in record.operands_mut() {
                let current = f.debug_stand_in(*value);
                let is_gone = current.as_inst().is_some_and(|inst| !f.is_live(inst));
                *value = if is_gone { m.poison(f.type_of(m, current)) } else { self.get(current) };
            }
            f.push_record(copy, record);
        }
        let is_constant = operation.opcode.is_pure() && operands.iter().all(|operand| operand.is_constant());
        let may_simplify = self.simplifies
            && !operation.ty.is_void()
            && operands.iter().any(|operand| operand.is_constant())
            && is_removable(m, f, copy);
        let simpler = match () {
            _ if is_constant => fold::operation(m, &operation, &operands),
            _ if may_simplify => Query::new(m, f).shallow().simplify_inst(copy),
            _ => None,
        };
        if let Some(simpler) = simpler {
            f.erase(copy);
            return self.set(inst, simpler);
        }
        if f.is_settled(inst) && f.operands(inst).iter().zip(&operands).all(|(old, new)| old == new || new.is_local()) {
            f.settle(copy);
        }
        f.derive_name(copy.into(), inst.into(), "");
        self.set(inst, copy);
    }

    /// Copies the blocks of an innermost loop, which are in reverse postorder. The phis of the header have their
    /// stand-ins already, and the rest of it goes into `first`. The back edge leads to `next`.
    pub fn copy_turn(&mut self, m: &Module, f: &mut Function, blocks: &[Block], first: Block, next: Block) {
        let header = blocks[0];
        let following = f.next_block(first);
        for &block in blocks {
            let copy = if block == header { first } else { f.add_block(following) };
            f.derive_name(copy.into(), block.into(), "");
            self.set(block, copy);
        }
        for &block in blocks {
            let copy = self.block(block);
            for inst in f.insts(block).collect::<SmallVec<[Inst; 16]>>() {
                if block != header || f.opcode(inst) != Opcode::Phi {
                    self.copy_inst(m, f, inst, Position::End(copy));
                }
            }
            for (index, target) in f.operands(f.terminator(block)).to_vec().into_iter().enumerate() {
                match target.as_block() {
                    Some(target) if target == header => f.set_operand(f.terminator(copy), index, next),
                    Some(exit) if self.block(exit) == exit => {
                        f.edit_phis(exit, |f, phi| f.add_incoming(phi, self.get(f.incoming_value(phi, block)), copy))
                    }
                    _ => {}
                }
            }
        }
    }
}
