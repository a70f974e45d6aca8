//! `extractvalue` and `insertvalue`, and the pairs that `with.overflow` intrinsics return.
//!
//! ```text
//! extractvalue (sadd.with.overflow x, y), 0    =>    add x, y    ; if nothing else uses the pair
//! ```

use inbounds_analysis::intrinsics::checked_operation;
use inbounds_ir::{Flags, Inst, Opcode, Operation, Value};

use super::Combiner;
use super::builder::Values;
use crate::edit::Build;

const CHAIN_LIMIT: usize = 10;

impl Combiner<'_> {
    pub(super) fn extract_value(&mut self, inst: Inst) -> Option<Value> {
        let (operation, mut operands) = self.parts(inst);
        let source = operands[0].as_inst()?;
        let (made, inputs) = self.parts(source);
        match made.opcode {
            Opcode::InsertValue => {
                let &[rest, member, ref inserted @ ..] = &inputs[..] else { return None };
                let extracted = &operands[1..];
                let shared = extracted.iter().zip(inserted).take_while(|(a, b)| a == b).count();
                if shared == extracted.len() {
                    return None;
                }
                if shared == inserted.len() {
                    operands.drain(1..=shared);
                    operands[0] = member;
                } else {
                    operands[0] = rest;
                }
                Some(self.build(operation, &operands))
            }
            Opcode::Call => {
                let (opcode, _) = checked_operation(self.f.intrinsic(self.m, source)?)?;
                self.sole(operands[0])?;
                if operands[1].is_zero() {
                    Some(self.binary(opcode, inputs[1], inputs[2]))
                } else {
                    self.apply_rules(inst)
                }
            }
            Opcode::Load if made.is_simple() && operands.len() == 2 && self.f.has_one_use(source) => {
                let offset = self.m.member_offset(made.ty, self.m.as_u64(operands[1])?)?;
                Some(self.above(source, |c| {
                    let pointer = c.step_bytes(c.f.address(source), offset as i64, Flags::INBOUNDS);
                    c.insert(Operation::load(operation.ty, made.align().at_offset(offset)), &[pointer]).into()
                }))
            }
            _ => self.fold_into_select(inst).or_else(|| self.fold_into_phi(inst)),
        }
    }

    pub(super) fn insert_value(&mut self, inst: Inst) -> Option<Value> {
        let operands = self.f.operands(inst);
        let next = |&link: &Inst| {
            let entry = self.f.single_use(link).filter(|&entry| self.f.operand_index(entry) == 0)?;
            (self.f.opcode(entry.user) == Opcode::InsertValue).then_some(entry.user)
        };
        // The member is overwritten before anything can see it. Debug records keep the old value, or none.
        if std::iter::successors(next(&inst), next)
            .take(CHAIN_LIMIT)
            .any(|later| self.f.operands(later)[2..] == operands[2..])
        {
            self.set_operand(next(&inst)?, 0, operands[0]);
            return Some(self.erase(inst));
        }
        self.reassembled(inst)
    }

    /// The aggregate that each member was taken from.
    fn reassembled(&self, inst: Inst) -> Option<Value> {
        let count = self.m.member_count(self.ty(inst)).filter(|&count| count <= CHAIN_LIMIT as u64)?;
        let mut link = Value::from(inst);
        let mut whole = None;
        let mut seen = Values::new();
        while (seen.len() as u64) < count {
            let [rest, member, index] = self.f.matching(link, Opcode::InsertValue)?;
            let [source, _] = self
                .f
                .matching(member, Opcode::ExtractValue)
                .filter(|&[_, from]| from == index && !seen.contains(&index))?;
            if *whole.get_or_insert(source) != source {
                return None;
            }
            seen.push(index);
            link = rest;
        }
        whole.filter(|&whole| self.ty(whole) == self.ty(inst))
    }
}
