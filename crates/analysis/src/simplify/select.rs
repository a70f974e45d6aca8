//! `select`, and what a value becomes when two others are known to be equal.

use inbounds_ir::{Flags, IntPredicate, Opcode, Type, Value};
use smallvec::SmallVec;

use crate::intrinsics::min_max_predicate;
use crate::{Fact, Query, fold};

/// Whether a result may be more defined than the value that it stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refinement {
    Allowed,
    /// The result is poison wherever the value is.
    Forbidden,
}

impl Query<'_> {
    pub(super) fn simplify_select(self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        let ty = self.ty(if_true);
        let choose = |holds: bool| Some(if holds { if_true } else { if_false });
        if condition.is_undef_or_poison() {
            return if condition.is_poison() { Some(self.m.poison(ty)) } else { choose(!if_false.is_constant()) };
        }
        if let Some(holds) = self.lane(condition).as_bool() {
            return choose(holds);
        }
        if self.is_top()
            && let Some(holds) = self.known_truth(condition)
        {
            return choose(holds);
        }
        let covers = |kept: Value, dropped: Value| {
            dropped.is_poison() || (dropped.is_undef() && self.poison_implies(kept, condition))
        };
        if if_true == if_false || covers(if_true, if_false) {
            return Some(if_true);
        }
        if covers(if_false, if_true) {
            return Some(if_false);
        }
        if self.ty(condition) == ty
            && let Some(found) = self.simplify_bool_select(condition, if_true, if_false, ty)
        {
            return Some(found);
        }
        if ty.is_vector() && if_true.is_constant() && if_false.is_constant() {
            return fold::build(self.m, ty, |lane| {
                let a = self.m.member(if_true, lane)?;
                let b = self.m.member(if_false, lane)?;
                [(a, b), (b, a)]
                    .into_iter()
                    .find(|&(kept, dropped)| {
                        kept == dropped
                            || dropped.is_poison()
                            || (dropped.is_undef() && fold::is_well_defined(self.m, kept))
                    })
                    .map(|(kept, _)| kept)
            })
            .or_else(|| self.select_on_comparison(condition, if_true, if_false));
        }
        self.select_on_comparison(condition, if_true, if_false)
            .or_else(|| self.select_on_part(condition, if_true, if_false))
    }

    /// A conjunction that makes the arms equal leaves only the other case, and likewise a disjunction.
    fn select_on_part(self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        if self.m.scalar_type(self.ty(if_true)).is_ptr() {
            return None;
        }
        [true, false].into_iter().find_map(|is_and| {
            let equates = |&part: &Value| {
                self.as_fact(part, is_and).is_some_and(|fact| {
                    fact.predicate == IntPredicate::Eq
                        && [[if_true, if_false], [if_false, if_true]].contains(&[fact.left, fact.right])
                })
            };
            let parts = self.as_logic(condition, is_and)?;
            let is_chain = || {
                let [Some(a), Some(b)] = parts.map(|part| self.as_fact(part, is_and)) else { return false };
                [a, b].iter().all(|fact| fact.predicate == IntPredicate::Eq)
                    && [a, a.swapped()].iter().any(|a| {
                        [b, b.swapped()].iter().any(|b| {
                            a.right == b.right && [[if_true, if_false], [if_false, if_true]].contains(&[a.left, b.left])
                        })
                    })
            };
            let has_plain_arms =
                [if_true, if_false].iter().all(|&arm| arm.is_local() || fold::is_well_defined(self.m, arm));
            (has_plain_arms && (parts.iter().any(equates) || is_chain())).then_some(if is_and {
                if_false
            } else {
                if_true
            })
        })
    }

    /// Whether one value only sets or clears bits of the other that `fact` shows to be so already.
    fn differ_in_known_bits(self, fact: Fact, a: Value, b: Value) -> bool {
        [(a, b), (b, a)].into_iter().any(|(changed, x)| {
            let Some(inst) = changed.as_inst().filter(|&inst| {
                matches!(self.f.opcode(inst), Opcode::And | Opcode::Or) && self.f.operand(inst, 0) == x
            }) else {
                return false;
            };
            let mask = self.m.as_splat_int(self.f.operand(inst, 1)).and_then(|mask| mask.to_u128());
            self.f.operation(inst).flags.is_empty()
                && mask.zip(self.width(x)).is_some_and(|(mask, width)| {
                    let bits = self.bits_from_fact(x, width, fact);
                    if self.f.opcode(inst) == Opcode::And {
                        mask | bits.zeros == bits.mask()
                    } else {
                        mask & !bits.ones == 0
                    }
                })
        })
    }

    /// `x > MIN` is `x != MIN`, and `x <= MIN` is `x == MIN`.
    fn as_equality(self, fact: Fact) -> Option<Fact> {
        use IntPredicate::*;
        let bound = self.m.as_splat_int(fact.right)?;
        let is_end = match fact.predicate {
            Ugt | Ule => bound.is_zero(),
            Ult | Uge => bound.is_all_ones(),
            Sgt | Sle => bound.is_signed_min(),
            Slt | Sge => bound.is_signed_max(),
            Eq | Ne => false,
        };
        let predicate = if fact.predicate.holds_for(std::cmp::Ordering::Equal) { Eq } else { Ne };
        is_end.then_some(Fact { predicate, ..fact })
    }

    fn select_on_comparison(self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        let fact = self.as_fact(condition, true)?;
        let fact = self.as_equality(fact).unwrap_or(fact);
        let inverse = Fact { predicate: fact.predicate.inverse(), ..fact };
        if self.differ_in_known_bits(fact, if_true, if_false) {
            return Some(if_false);
        } else if self.differ_in_known_bits(inverse, if_true, if_false) {
            return Some(if_true);
        }
        match fact.predicate {
            IntPredicate::Eq => self.select_when_equal(fact, if_true, if_false),
            IntPredicate::Ne => self.select_when_equal(fact, if_false, if_true),
            _ => None,
        }
        .or_else(|| self.select_of_extreme(fact, if_true, if_false))
        .or_else(|| self.select_of_extreme(inverse, if_false, if_true))
    }

    fn simplify_bool_select(self, condition: Value, if_true: Value, if_false: Value, ty: Type) -> Option<Value> {
        if let Some(found) = self.by_truth_table(Opcode::Select, &[condition, if_true, if_false], ty) {
            return Some(found);
        }
        let arm = |value: Value, holds: bool| {
            self.lane(value)
                .as_bool()
                .or_else(|| self.implies(condition, holds, value))
                .or_else(|| self.truth_when_equal(condition, holds, value))
        };
        match (arm(if_true, true), arm(if_false, false)) {
            (Some(true), Some(false)) => Some(condition),
            (Some(false), Some(true)) => self.as_not(condition),
            (Some(always), Some(_)) => Some(self.bool_like(ty, always)),
            // The other arm may give the same anyway, as long as it is not poison then.
            (Some(outcome), None) => {
                (arm(if_false, true) == Some(outcome) && self.poison_implies(if_false, condition)).then_some(if_false)
            }
            (None, Some(outcome)) => {
                (arm(if_true, false) == Some(outcome) && self.poison_implies(if_true, condition)).then_some(if_true)
            }
            (None, None) => None,
        }
    }

    /// `otherwise`, if that is as good as `when_equal` wherever the two sides of `fact` are equal.
    fn select_when_equal(self, fact: Fact, when_equal: Value, otherwise: Value) -> Option<Value> {
        let inner = self.deeper_by(2)?;
        let is_pointer = self.m.scalar_type(self.ty(fact.left)).is_ptr();
        // An `or` that is zero, or an `and` that is all ones, is so on both its sides.
        let uniform = match self.m.as_splat_int(fact.right) {
            Some(int) if int.is_zero() => self.f.matching::<2>(fact.left, Opcode::Or),
            Some(int) if int.is_all_ones() => self.f.matching(fact.left, Opcode::And),
            _ => None,
        };
        let is_uniform =
            |arm: Value| uniform.is_some_and(|sides| arm == fact.left || arm == fact.right || sides.contains(&arm));
        if is_uniform(when_equal) && is_uniform(otherwise) {
            return Some(otherwise);
        }
        [(fact.left, fact.right), (fact.right, fact.left)].into_iter().find_map(|(from, to)| {
            // Equal addresses may still belong to different objects.
            if from.is_constant()
                || (is_pointer && !to.is_zero())
                || (to.is_constant() && !fold::is_well_defined(self.m, to))
            {
                return None;
            }
            let exact = inner.substituted(otherwise, from, to, Refinement::Forbidden).unwrap_or(otherwise);
            (exact == when_equal || Some(exact) == inner.substituted(when_equal, from, to, Refinement::Allowed))
                .then_some(otherwise)
        })
    }

    /// A `select` that repeats what a minimum or a maximum in one arm already does.
    fn select_of_extreme(self, fact: Fact, if_true: Value, if_false: Value) -> Option<Value> {
        let (intrinsic, &[a, b]) = self.as_intrinsic(if_false)? else { return None };
        let other = if if_true == a {
            b
        } else if if_true == b {
            a
        } else {
            return None;
        };
        let loses = Fact { predicate: min_max_predicate(intrinsic)?, left: other, right: if_true };
        let tests_both = [fact.left, fact.right].contains(&other) || other.is_constant();
        if !tests_both || !adds_no_poison(self, if_false) {
            return None;
        }
        if self.fact_implies(fact, loses) == Some(false) {
            return Some(if_false);
        }
        (self.fact_implies(Fact { predicate: fact.predicate.inverse(), ..fact }, loses) == Some(false))
            .then_some(if_true)
    }

    /// What `value` simplifies to once `from` is replaced by `to`.
    pub fn substituted(self, value: Value, from: Value, to: Value, refinement: Refinement) -> Option<Value> {
        if value == from {
            return Some(to);
        }
        let (inst, inner) = value.as_inst().zip(self.deeper())?;
        let operation = self.f.operation(inst);
        let is_lanewise = self.propagates_poison(inst, 0)
            && (!self.ty(from).is_vector() || (operation.ty.is_vector() && !operation.opcode.is_int_division()));
        if !is_lanewise && (operation.opcode != Opcode::ExtractValue || self.ty(from).is_vector()) {
            return None;
        }
        let old = self.f.operands(inst);
        let new: SmallVec<[Value; 4]> =
            old.iter().map(|&operand| inner.substituted(operand, from, to, refinement).unwrap_or(operand)).collect();
        if *new == *old || new.iter().any(|operand| operand.is_undef()) {
            return None;
        }
        if refinement == Refinement::Allowed {
            return inner.anywhere().simplify(operation, &new);
        }
        if operation.opcode == Opcode::Call
            && !adds_no_poison(self, value)
            && self.attributes(value).any(|set| !set.all().is_empty())
        {
            return None;
        }
        if new.iter().all(|&operand| operand.is_constant() && fold::is_well_defined(self.m, operand)) {
            // Folding takes a broken flag for poison only in integer arithmetic and casts.
            let is_exact = operation.flags.is_empty()
                || (!operation.flags.intersects(Flags::FAST)
                    && !matches!(operation.opcode, Opcode::ICmp | Opcode::Gep));
            return if is_exact { fold::operation(self.m, operation, &new) } else { None };
        }
        let &[a, b] = &new[..] else { return None };
        let strict = |operand: Value| self.m.as_splat_int(operand);
        let is_identity = |operand: Value| {
            strict(operand).is_some_and(|int| match operation.opcode {
                Opcode::Add | Opcode::Sub | Opcode::Or | Opcode::Xor | Opcode::Shl | Opcode::LShr | Opcode::AShr => {
                    int.is_zero()
                }
                Opcode::Gep => int.is_zero() && self.ty(a) == operation.ty,
                Opcode::Mul | Opcode::UDiv => int.is_one() && int.width() > 1,
                Opcode::And => int.is_all_ones(),
                _ => false,
            })
        };
        let absorbs = |operand: Value| {
            strict(operand).is_some_and(|int| match operation.opcode {
                Opcode::And | Opcode::Mul => int.is_zero(),
                Opcode::Or => int.is_all_ones(),
                _ => false,
            })
        };
        match operation.opcode {
            _ if is_identity(b) => Some(a),
            opcode if opcode.is_commutative() && is_identity(a) => Some(b),
            Opcode::And | Opcode::Or if a == b && operation.flags.is_empty() => Some(a),
            Opcode::Sub | Opcode::Xor if a == b && a == to => Some(self.m.zero(operation.ty)),
            _ => [a, b].into_iter().find(|&operand| absorbs(operand) && self.poison_implies(value, from)),
        }
    }
}

fn adds_no_poison(q: Query<'_>, value: Value) -> bool {
    value.as_inst().is_some_and(|inst| {
        !q.can_create_poison(inst)
            && q.f.operands(inst).iter().all(|&operand| operand.is_local() || fold::is_well_defined(q.m, operand))
    })
}
