//! The conditions of branches and switches. No edge is added or removed.
//!
//! ```text
//! br (not c), %a, %b    =>    br c, %b, %a
//! ```

use inbounds_analysis::effects::always_continues;
use inbounds_ir::{Inst, Int, IntPredicate, Opcode, Use, Value};
use smallvec::SmallVec;

use super::Combiner;
use crate::edit::branches::swap_arms;

/// How many uses of a condition, or of a `select`, are looked at.
const USE_LIMIT: usize = 16;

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
        if if_true != if_false {
            self.resolve_selects(inst, condition);
        }
        let plain = self.q().as_not(condition)?;
        swap_arms(self.m, self.f, inst);
        Some(self.set_operand(inst, 0, plain))
    }

    /// Where a branch shows which arm a `select` has taken, its users get that arm.
    fn resolve_selects(&mut self, branch: Inst, condition: Value) {
        if let Some((predicate, tested, constant)) = self.f.as_icmp(condition)
            && let Some([_, a, b]) = self.f.matching(tested, Opcode::Select)
            && predicate.is_equality()
            && (constant == a || constant == b)
            && (constant.is_zero() || constant.is_small_int())
        {
            self.replace_below(branch, predicate == IntPredicate::Ne, tested, if constant == a { b } else { a });
        }
        if condition.is_constant() || self.f.has_one_use(condition) {
            return;
        }
        let users: SmallVec<[Inst; USE_LIMIT]> = self.f.users(condition).take(USE_LIMIT).collect();
        for user in users {
            let Some(select) = self.f.as_select(user).filter(|select| select.condition == condition) else { continue };
            self.replace_below(branch, true, user.into(), select.if_true);
            self.replace_below(branch, false, user.into(), select.if_false);
        }
    }

    /// Changes the uses of `select` that only one side of a branch leads to.
    fn replace_below(&mut self, branch: Inst, side: bool, select: Value, arm: Value) {
        let f = &*self.f;
        let from = f.block_of(branch);
        let to = f.block_operand(branch, if side { 1 } else { 2 });
        // All uses or none, since a phi's entries for one block must stay alike.
        if f.single_predecessor(to) != Some(from) || f.uses(select).nth(USE_LIMIT).is_some() {
            return;
        }
        let is_below =
            |&entry: &Use| self.dom.is_reachable(f.use_block(entry)) && self.dom.dominates(to, f.use_block(entry));
        let place = |entry: Use| (entry.user, f.operand_index(entry));
        let places: SmallVec<[(Inst, usize); USE_LIMIT]> = f.uses(select).filter(is_below).map(place).collect();
        for &(user, index) in &places {
            self.set_operand(user, index, arm);
        }
        if let Some(select) = select.as_inst()
            && !places.is_empty()
        {
            self.revisit_users(select);
        }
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
