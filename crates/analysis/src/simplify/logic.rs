//! `and`, `or` and `xor`.

use inbounds_ir::{Opcode, Type, Value};

use super::arithmetic::LinearSum;
use crate::{Query, Refinement};

impl Query<'_> {
    /// Any constant is `b`.
    pub(super) fn simplify_logic(self, opcode: Opcode, a: Value, b: Value, ty: Type) -> Option<Value> {
        let filled = |ones: bool| self.m.int(ty, -i64::from(ones));
        match opcode {
            Opcode::Xor if b.is_undef() => return Some(b),
            Opcode::And if b.is_undef() || self.is_zero(b) => return Some(filled(false)),
            Opcode::Or if b.is_undef() || self.is_all_ones(b) => return Some(filled(true)),
            Opcode::And if self.is_all_ones(b) => return Some(a),
            _ if self.is_zero(b) => return Some(a),
            _ if self.as_not(a) == Some(b) || self.as_not(b) == Some(a) => return Some(filled(opcode != Opcode::And)),
            _ => {}
        }
        if let Some(found) = self.by_truth_table(opcode, &[a, b], ty) {
            return Some(found);
        }
        if self.m.scalar_type(ty) == Type::I1 {
            return self.simplify_bool_logic(opcode, a, b, ty);
        }
        if b.is_local() {
            if let Some(found) = self.logic_of_extended(opcode, a, b, ty) {
                return Some(found);
            }
            if LinearSum::of(self, Opcode::Add, a, b)
                .is_some_and(|sum| sum.terms.is_empty() && sum.constant.is_all_ones())
            {
                return Some(filled(opcode != Opcode::And));
            }
            if opcode == Opcode::And
                && let Some(found) = self.mask_power_of_two(a, b, ty).or_else(|| self.mask_power_of_two(b, a, ty))
            {
                return Some(found);
            }
        }
        if opcode == Opcode::Xor { None } else { self.by_known_bits(opcode, a, b, ty) }
    }

    /// A constant that results from two booleans which are cast alike.
    fn logic_of_extended(self, opcode: Opcode, a: Value, b: Value, ty: Type) -> Option<Value> {
        let cast = self.f.opcode(a.as_inst()?);
        if !matches!(cast, Opcode::ZExt | Opcode::SExt | Opcode::BitCast) {
            return None;
        }
        let [x] = self.f.matching(a, cast)?;
        let [y] = self.f.matching(b, cast)?;
        let source = self.ty(x);
        if source != self.ty(y) || self.m.scalar_type(source) != Type::I1 {
            return None;
        }
        let result = self.simplify_bool_logic(opcode, x, y, source).filter(|result| result.is_constant())?;
        crate::fold::operation(self.m, &inbounds_ir::Operation::new(cast, ty), &[result])
    }

    fn simplify_bool_logic(self, opcode: Opcode, a: Value, b: Value, ty: Type) -> Option<Value> {
        if opcode == Opcode::Xor {
            let when_true = self.implies(a, true, b)?;
            let when_false = self.implies(a, false, b)?;
            return (when_true != when_false).then(|| self.bool_like(ty, when_false));
        }
        let is_and = opcode == Opcode::And;
        [(a, b), (b, a)]
            .into_iter()
            .find_map(|(first, second)| {
                let outcome =
                    self.implies(first, is_and, second).or_else(|| self.truth_when_equal(first, is_and, second))?;
                Some(if outcome == is_and { first } else { self.bool_like(ty, outcome) })
            })
            .or_else(|| {
                // Where `first` decides the result, `second` may agree with it anyway.
                [(a, b), (b, a)]
                    .into_iter()
                    .find(|&(first, second)| self.truth_when_equal(first, !is_and, second) == Some(!is_and))
                    .map(|(_, second)| second)
            })
    }

    /// What `goal` is when `condition` has the value `holds`, if that makes two values equal.
    pub(super) fn truth_when_equal(self, condition: Value, holds: bool, goal: Value) -> Option<bool> {
        let fact = self.as_fact(condition, holds).filter(|fact| fact.predicate == inbounds_ir::IntPredicate::Eq)?;
        self.m.splat_lane(self.deeper_by(2)?.substituted(goal, fact.left, fact.right, Refinement::Allowed)?).as_bool()
    }

    /// `x & -x` and `x & (x - 1)`, where `x` has at most one bit set.
    fn mask_power_of_two(self, x: Value, mask: Value, ty: Type) -> Option<Value> {
        let result = if self.as_neg(mask) == Some(x) {
            x
        } else {
            self.f
                .matching(mask, Opcode::Add)
                .filter(|&[other, amount]| other == x && self.is_all_ones(amount))
                .map(|_| self.m.zero(ty))?
        };
        self.is_power_of_two_or_zero(x).then_some(result)
    }

    fn by_known_bits(self, opcode: Opcode, a: Value, b: Value, ty: Type) -> Option<Value> {
        let is_and = opcode == Opcode::And;

        // An `or` is an `and` of the inverted bits.
        let view = |value| self.known_bits(value).map(|bits| if is_and { bits } else { bits.not() });
        let right = view(b).filter(|bits| !bits.is_unknown())?;
        let left = view(a)?;
        if let Some(constant) = left.and(right).constant() {
            return Some(self.m.int_like(ty, if is_and { constant } else { constant.not() }));
        }
        if left.zeros | right.ones == left.mask() {
            return Some(a);
        }
        if right.zeros | left.ones == left.mask() {
            return Some(b);
        }
        // A mask that picks one side of an `or`.
        if !is_and {
            return None;
        }
        let [x, y] = self.f.matching(a, Opcode::Or)?;
        let x_bits = self.known_bits(x)?;
        let y_bits = self.known_bits(y)?;
        [(x, x_bits, y_bits), (y, y_bits, x_bits)].into_iter().find_map(|(kept, kept_bits, dropped)| {
            (kept_bits.zeros | right.ones == left.mask() && dropped.zeros | right.zeros == left.mask()).then_some(kept)
        })
    }
}
