//! Integer and pointer comparisons.
//!
//! ```text
//! icmp ult (lshr x, 4), 3    =>    icmp ult x, 48
//! ```

use inbounds_analysis::intrinsics::min_max_predicate;
use inbounds_ir::{Flags, Inst, IntPredicate, Opcode, Operation, Value};

use super::Combiner;
use super::preimage::Test;
use crate::edit::Build;

/// How many operations a comparison with a constant is followed back through.
const MAX_STEPS: usize = 3;

impl Combiner<'_> {
    /// The result of a comparison here, if it is always the same.
    pub(super) fn is_known(&self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        let result = self.q().simplify(&Operation::icmp(predicate, self.bool_type(self.ty(a))), &[a, b])?;
        self.int(result).map(|holds| holds.is_one())
    }

    pub(super) fn icmp(&mut self, inst: Inst) -> Option<Value> {
        let (predicate, a, b) = self.f.as_icmp(inst.into())?;
        let specific = if self.int_width(a).is_none() {
            self.compare_pointers(predicate, a, b).or_else(|| self.compare_hidden_slot(inst))
        } else {
            self.compare_with_constant(inst)
                .or_else(|| self.compare_table_entry(inst))
                .or_else(|| self.compare_checked_sum(predicate, a, b))
                .or_else(|| self.compare_opposite_shifts(predicate, a, b))
                .or_else(|| self.compare_extreme(predicate, a, b))
                .or_else(|| self.compare_extreme(predicate.swapped(), b, a))
                .or_else(|| self.compare_complements(predicate, a, b))
                .or_else(|| self.compare_addresses(predicate, a, b))
                .or_else(|| self.compare_converted_bits(predicate, a, b))
                .or_else(|| self.compare_as_logic(inst))
        };
        specific.or_else(|| self.invert_for_users(inst)).or_else(|| self.drop_sign(inst))
    }

    fn compare_with_constant(&mut self, inst: Inst) -> Option<Value> {
        let predicate = self.f.operation(inst).predicate();
        let first = self.f.operand(inst, 0);
        let is_opaque = first.as_inst().is_none_or(|made| matches!(self.f.opcode(made), Opcode::Load | Opcode::Phi));
        if predicate.is_equality() && is_opaque {
            return None;
        }
        let given = self.outcomes(inst.into())?;
        let mut outcomes = given.clone();
        let mut best: Option<(Value, Test)> = None;
        for steps in 1..=MAX_STEPS {
            let Some(inner) = self.preimage(&outcomes) else { break };
            let is_shared = !self.f.has_one_use(outcomes.subject);
            let is_counter = self.f.defined_by(outcomes.subject, Opcode::Add).is_some();
            let keeps_mask = self.f.defined_by(outcomes.subject, Opcode::And).is_some();
            outcomes = inner;
            let Some(test) = outcomes.test() else { continue };
            let dying = || self.dying(inst, &[outcomes.subject]);
            let is_range_check = steps == 1
                && (keeps_mask
                    || self.f.defined_by(first, Opcode::Add).is_some()
                        && (predicate == IntPredicate::Ult || self.as_bit_test(inst.into()).is_some()));
            // A loop's test of its incremented counter stays, so that the old counter does not live on.
            let extends_life = is_shared && is_counter && self.f.defined_by(outcomes.subject, Opcode::Phi).is_some();
            if test.cost() == 0
                || (test.cost() == 1 && !extends_life)
                || (test.cost() == 2 && !is_range_check && dying() >= 2)
            {
                let keeps_best = best.is_some_and(|(_, kept)| kept.cost() < test.cost() && dying() <= steps);
                if !keeps_best {
                    best = Some((outcomes.subject, test));
                }
            }
        }
        if best.is_none() && !predicate.is_equality() {
            let canonical = given.test().filter(|test| !matches!(*test, Test::Compare(same, _) if same == predicate));
            let narrowed = || {
                self.within_range(given)
                    .test()
                    .filter(|test| matches!(test, Test::Compare(found, _) if found.is_equality()))
            };
            best = canonical.or_else(narrowed).map(|test| (first, test));
        }
        best.map(|(subject, test)| self.build_test(subject, test))
    }

    /// `min(x, y) < z` is `x < z || y < z`, which is one comparison if the other is known.
    fn compare_extreme(&mut self, predicate: IntPredicate, extreme: Value, z: Value) -> Option<Value> {
        let (intrinsic, &[first, second]) = self.q().as_intrinsic(extreme)? else { return None };
        let wins = min_max_predicate(intrinsic)?;
        let wins_or_ties = wins.inverse().swapped();
        for (x, y) in [(first, second), (second, first)] {
            if predicate.is_equality() {
                let keep = |found: IntPredicate| if predicate == IntPredicate::Eq { found } else { found.inverse() };
                if x == z {
                    return Some(self.compare(keep(wins_or_ties), x, y));
                }
                if self.is_known(wins.swapped(), x, z) == Some(true) {
                    return Some(self.compare(predicate, y, z));
                }
            } else if predicate.is_signed() == wins.is_signed() {
                let either_suffices = predicate == wins || predicate == wins_or_ties;
                match self.is_known(predicate, x, z) {
                    Some(holds) if holds == either_suffices => {
                        return Some(self.bits(self.bool_type(self.ty(z)), holds.into()));
                    }
                    Some(_) => return Some(self.compare(predicate, y, z)),
                    None => {}
                }
            }
        }
        None
    }

    fn compare_complements(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        if self.inversion_gain(b)? + self.inversion_gain(a)? == 0 {
            return None;
        }
        let a = self.invert(a);
        let b = self.invert(b);
        Some(self.compare(predicate.swapped(), a, b))
    }

    /// Values of one sign compare alike as signed and as unsigned.
    fn drop_sign(&mut self, inst: Inst) -> Option<Value> {
        let (operation, operands) = self.parts(inst);
        let predicate = operation.predicate();
        let q = self.q();
        let is_open = !predicate.is_equality() && (predicate.is_signed() || operation.flags.is_empty());
        let have_same_sign = || q.is_non_negative(operands[1]) && q.is_non_negative(operands[0]);
        if !is_open || self.int_width(operands[0]).is_none() || !have_same_sign() {
            return None;
        }
        self.f.set_operation(inst, operation.with_predicate(predicate.to_unsigned()).with_flags(Flags::SAMESIGN));
        Some(inst.into())
    }
}
