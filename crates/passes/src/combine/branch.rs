//! The conditions of branches and switches. No edge is added or removed.
//!
//! ```text
//! br (not c), %a, %b    =>    br c, %b, %a
//! ```

use inbounds_analysis::effects::always_continues;
use inbounds_ir::{Inst, Int, Opcode, Value};

use super::Combiner;
use crate::edit::branches::swap_arms;

impl Combiner<'_> {
    pub(super) fn branch(&mut self, inst: Inst) -> Option<Value> {
        let [condition, if_true, if_false] = self.f.matching(inst.into(), Opcode::CondBr)?;
        if if_true == if_false && !condition.is_constant() {
            return Some(self.set_operand(inst, 0, Value::FALSE));
        }
        if !self.f.has_one_use(condition)
            && let Some(holds) = self.q().known_truth(condition)
        {
            return Some(self.set_operand(inst, 0, Value::bool(holds)));
        }
        let plain = self.q().as_not(condition)?;
        swap_arms(self.m, self.f, inst);
        Some(self.set_operand(inst, 0, plain))
    }

    /// A switch on an invertible operation tests the operand instead.
    pub(super) fn switch(&mut self, inst: Inst) -> Option<Value> {
        use Opcode::*;
        let tested = self.f.tested_value(inst).as_inst()?;
        let opcode = self.f.opcode(tested);
        let operands = self.f.operands(tested);
        let (subject, constant) = match (opcode, operands) {
            (Add | Xor, &[x, constant]) | (Sub, &[constant, x]) => (x, self.m.as_int(constant)?),
            (ZExt | SExt, &[x]) => (x, Int::zero(self.int_width(x)?)),
            _ => return None,
        };
        let undo = |case: Int| match opcode {
            Add => Some(case.sub(&constant)),
            Xor => Some(case.xor(&constant)),
            Sub => Some(constant.sub(&case)),
            _ => {
                let short = case.trunc(constant.width());
                let extended = if opcode == ZExt { short.zext(case.width()) } else { short.sext(case.width()) };
                (extended == case).then_some(short)
            }
        };
        let cases: Vec<Int> = self.f.cases(inst).map(|(case, _)| undo(self.m.as_int(case)?)).collect::<Option<_>>()?;
        for (index, case) in cases.into_iter().enumerate() {
            self.f.set_operand(inst, 2 + 2 * index, self.m.const_int(case));
        }
        Some(self.set_operand(inst, 0, subject))
    }

    /// What always leads to `unreachable` never runs.
    pub(super) fn unreachable(&mut self, inst: Inst) -> Option<Value> {
        let mut changed = None;
        while let Some(above) = self.f.previous_inst(inst) {
            let opcode = self.f.opcode(above);
            let is_volatile = opcode != Opcode::Call && self.f.operation(above).is_volatile();
            if opcode.is_eh_pad() || is_volatile || self.f.is_used(above) || !always_continues(self.m, self.f, above) {
                break;
            }
            self.erase(above);
            changed = Some(inst.into());
        }
        changed
    }
}
