//! Comparisons of integers and pointers.

use std::cmp::Ordering;

use inbounds_ir::{Flags, IntPredicate, Opcode, Type, Value};

use super::arithmetic::LinearSum;
use crate::alias::is_identified_object;
use crate::pointer::{Decomposed, object_size};
use crate::{Fact, Query};

impl Query<'_> {
    pub(super) fn simplify_icmp(self, predicate: IntPredicate, a: Value, b: Value, ty: Type) -> Option<Value> {
        if a.is_constant() && !b.is_constant() {
            return self.simplify_icmp(predicate.swapped(), b, a, ty);
        }
        if let Some(outcome) = self.decide_comparison(predicate, a, b) {
            return Some(self.bool_like(ty, outcome));
        }
        if self.ty(a) == ty && b.is_local() {
            // On booleans, these comparisons say that one implies the other.
            let (condition, goal) = match predicate {
                IntPredicate::Ule | IntPredicate::Sge => (a, b),
                IntPredicate::Uge | IntPredicate::Sle => (b, a),
                _ => return None,
            };
            return self.implies(condition, true, goal).filter(|&holds| holds).map(|holds| self.bool_like(ty, holds));
        }
        // A comparison of a boolean, perhaps extended, that gives the boolean back.
        let bound = self.int(b)?;
        let (source, when_true) = match (self.f.matching(a, Opcode::ZExt), self.f.matching(a, Opcode::SExt)) {
            (Some([source]), _) => (source, 1),
            (_, Some([source])) => (source, -1),
            _ => (a, -1),
        };
        let outcome = |value| predicate.evaluate(&inbounds_ir::Int::from_i64(bound.width(), value), &bound);
        if self.ty(source) != ty {
            return None;
        }
        match (outcome(when_true), outcome(0)) {
            (true, false) => Some(source),
            (false, true) => self.as_not(source),
            (always, _) => Some(self.bool_like(ty, always)),
        }
    }

    /// The outcome of `a predicate b`, if it is the same in every lane and every run.
    pub fn decide_comparison(self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        if a == b || a.is_undef() || b.is_undef() {
            return Some(predicate.holds_for(Ordering::Equal));
        }
        let if_unequal = Some(predicate == IntPredicate::Ne);
        let outcome = if self.m.scalar_type(self.ty(a)).is_ptr() {
            self.decide_pointers(predicate, a, b)
        } else {
            self.decide_integers(predicate, a, b)
        };
        if outcome.is_some() {
            return outcome;
        }
        if self.is_zero(b) && !predicate.is_signed() {
            let if_zero = predicate.holds_for(Ordering::Equal);
            let otherwise = predicate.holds_for(Ordering::Greater);
            if if_zero == otherwise || self.is_non_zero(a) {
                return Some(otherwise);
            }
        } else if predicate.is_equality() && b.is_local() && self.are_unequal(a, b) {
            return if_unequal;
        }
        let mut outcome = None;
        if self.is_top() {
            let goal = Fact { predicate, left: a, right: b };
            let mut consult = |known| outcome = outcome.or_else(|| self.fact_implies(known, goal));
            self.for_each_fact(a, &mut consult);
            // What bounds `a` by its form may have been compared with `b`.
            let has_form = a
                .as_inst()
                .is_some_and(|made| self.f.opcode(made).is_int_binary() || self.f.opcode(made) == Opcode::Call);
            if has_form && b.is_local() && !predicate.is_equality() {
                self.for_each_fact(b, &mut consult);
            }
        }
        outcome
    }

    fn decide_integers(self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        use IntPredicate::*;
        if let Some((left, right)) = self.range(a).zip(self.range(b))
            && let Some(outcome) = left.compare(predicate, right)
        {
            return Some(outcome);
        }
        if b.is_constant() {
            if predicate.is_equality() && self.is_no_multiple(a, b) {
                return Some(predicate == Ne);
            }
            if let Some(outcome) = self.decide_shifted_constant(predicate, a, b) {
                return Some(outcome);
            }
            return self.known_bits(a)?.compare(predicate, self.known_bits(b)?);
        }
        if predicate.is_equality() {
            let difference = LinearSum::of(self, Opcode::Sub, a, b).filter(|sum| sum.terms.is_empty());
            let by_bits =
                || self.known_bits(b).filter(|bits| !bits.is_unknown())?.compare(predicate, self.known_bits(a)?);
            return difference.map(|sum| sum.constant.is_zero() == (predicate == Eq)).or_else(by_bits).or_else(|| {
                let is_below = |x, y| self.is_strictly_below(x, y, false);
                (is_below(a, b) || is_below(b, a)).then_some(predicate == Ne)
            });
        }
        let signed = predicate.is_signed();
        let (low, high) = if matches!(predicate, Ult | Ule | Slt | Sle) { (a, b) } else { (b, a) };
        // `strict` asks about `low < high`, and otherwise the question is `low <= high`.
        let strict = !predicate.holds_for(Ordering::Equal);
        let holds = |low, high, strict| {
            if strict { self.is_strictly_below(low, high, signed) } else { self.is_at_most(low, high, signed) }
        };
        if holds(low, high, strict) { Some(true) } else { holds(high, low, !strict).then_some(false) }
    }

    /// Tries each amount by which a constant may be shifted.
    fn decide_shifted_constant(self, predicate: IntPredicate, shift: Value, bound: Value) -> Option<bool> {
        let shift = shift.as_inst().filter(|&inst| self.f.opcode(inst).is_shift())?;
        let operation = self.f.operation(shift);
        let value = self.int(self.f.operand(shift, 0)).filter(|value| value.width() <= 128)?;
        let bound = self.int(bound)?;
        let mut outcomes = (0..value.width()).filter_map(|amount| {
            let amount = inbounds_ir::Int::new(value.width(), amount.into());
            Some(
                predicate
                    .evaluate(&crate::fold::int_binary(operation.opcode, operation.flags, &value, &amount)?, &bound),
            )
        });
        let first = outcomes.next()?;
        outcomes.all(|outcome| outcome == first).then_some(first)
    }

    /// Whether `product` is an exact multiple of a constant that does not divide `constant`.
    fn is_no_multiple(self, product: Value, constant: Value) -> bool {
        let Some(inst) = self.f.defined_by(product, Opcode::Mul) else { return false };
        let Some((factor, constant)) = self.int(self.f.operand(inst, 1)).zip(self.int(constant)) else { return false };
        let leaves = |flag, rest: Option<inbounds_ir::Int>| {
            self.f.operation(inst).flags.contains(flag) && rest.is_some_and(|rest| !rest.is_zero())
        };
        leaves(Flags::NUW, constant.urem(&factor)) || leaves(Flags::NSW, constant.srem(&factor))
    }

    fn is_strictly_below(self, low: Value, high: Value, signed: bool) -> bool {
        let remainder = self
            .f
            .matching(low, Opcode::URem)
            .is_some_and(|[_, divisor]| divisor == high && (!signed || self.is_non_negative(high)));
        remainder || (self.is_at_most(low, high, signed) && self.are_unequal(low, high))
    }

    fn decide_pointers(self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        if b.is_zero() || predicate.is_signed() {
            return None;
        }
        let left = Decomposed::new(self.m, self.f, a);
        let right = Decomposed::new(self.m, self.f, b);
        if left.base == right.base {
            let is_comparable = left.terms == right.terms
                && (predicate.is_equality()
                    || (left.terms.is_empty() && (left.flags & right.flags).contains(Flags::INBOUNDS)));
            return is_comparable.then(|| predicate.holds_for(left.offset.cmp(&right.offset)));
        }
        let is_inside = |pointer: &Decomposed| {
            pointer.terms.is_empty()
                && is_identified_object(self.m, self.f, pointer.base)
                && object_size(self.m, self.f, pointer.base)
                    .is_some_and(|size| u64::try_from(pointer.offset).is_ok_and(|offset| offset < size))
        };
        // Two allocas with lifetime markers may share a slot, but only when they are not both alive.
        let has_markers = |base: Value| {
            self.f.users(base).take(32).any(|user| crate::effects::is_lifetime_marker(self.m, self.f, user))
        };
        // A block from the heap is not on the stack, and a failed allocation is nowhere.
        let is_heap = |pointer: &Decomposed| {
            let is_allocation = |call| crate::allocation::Allocation::of(self.m, self.f, call).is_some();
            pointer.terms.is_empty() && pointer.offset == 0 && pointer.base.as_inst().is_some_and(is_allocation)
        };
        let is_slot = |pointer: &Decomposed| {
            self.f.defined_by(pointer.base, Opcode::Alloca).is_some()
                && is_inside(pointer)
                && !crate::pointer::null_is_valid(self.m, self.f, self.ty(a))
        };
        if predicate.is_equality() && ((is_slot(&left) && is_heap(&right)) || (is_slot(&right) && is_heap(&left))) {
            return Some(predicate == IntPredicate::Ne);
        }
        let is_local = left.base.is_local() || right.base.is_local();
        (predicate.is_equality()
            && is_local
            && is_inside(&left)
            && is_inside(&right)
            && !(has_markers(left.base) && has_markers(right.base)))
        .then_some(predicate == IntPredicate::Ne)
    }
}
