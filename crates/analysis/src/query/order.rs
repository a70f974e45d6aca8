//! The order of two values, from how one is computed from the other.

use inbounds_ir::{Flags, Intrinsic, Opcode, Value};

use super::Query;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bound {
    Lower,
    Upper,
}

impl Query<'_> {
    /// Whether `low <= high` follows from their form.
    pub fn is_at_most(self, low: Value, high: Value, signed: bool) -> bool {
        if low == high {
            return !low.is_undef();
        }
        if let Some((low, high)) = self.int(low).zip(self.int(high)) {
            return if signed { low.sle(&high) } else { low.ule(&high) };
        }
        let Some(inner) = self.deeper_by(3) else { return false };
        self.any_bound(low, signed, Bound::Upper, |above| inner.is_at_most(above, high, signed))
            || self.any_bound(high, signed, Bound::Lower, |below| inner.is_at_most(low, below, signed))
            || inner.is_monotonic_pair(low, high, signed)
    }

    /// Whether `test` holds for an operand of `value` that is such a bound of it.
    fn any_bound(self, value: Value, signed: bool, bound: Bound, test: impl Fn(Value) -> bool) -> bool {
        use Bound::{Lower, Upper};
        let Some(inst) = value.as_inst() else { return false };
        let saturating =
            || self.as_intrinsic(value).and_then(|(intrinsic, args)| Some((intrinsic, args.try_into().ok()?)));
        if let Some((intrinsic, [a, b])) = self.as_extreme(value).or_else(saturating) {
            return match (intrinsic, signed, bound) {
                (Intrinsic::UMin, false, Upper) | (Intrinsic::SMin, true, Upper) => test(a) || test(b),
                (Intrinsic::UMax | Intrinsic::UAddSat, false, Lower) | (Intrinsic::SMax, true, Lower) => {
                    test(a) || test(b)
                }
                (Intrinsic::UMin | Intrinsic::UMax | Intrinsic::SMin | Intrinsic::SMax, ..) => test(a) && test(b),
                (Intrinsic::USubSat, false, Upper) => test(a),
                _ => false,
            };
        }
        let operation = self.f.operation(inst);
        let &[a, b] = self.f.operands(inst) else { return false };
        let has = |flag| operation.flags.contains(flag);
        let has_sign = |operand: Value, non_negative: bool| {
            self.deeper_by(3)
                .and_then(|inner| inner.range(operand))
                .is_some_and(|range| if non_negative { range.smin >= 0 } else { range.smax < 0 })
        };
        match (operation.opcode, signed, bound) {
            (Opcode::And, false, Upper) | (Opcode::URem, false, Upper) | (Opcode::Or, false, Lower) => {
                test(a) || test(b)
            }
            (Opcode::LShr | Opcode::UDiv, false, Upper) => test(a),
            (Opcode::Sub, false, Upper) | (Opcode::Shl, false, Lower) => has(Flags::NUW) && test(a),
            (Opcode::Add, false, Lower) => has(Flags::NUW) && (test(a) || test(b)),
            (Opcode::Mul, false, Lower) => {
                has(Flags::NUW) && ((test(a) && self.is_non_zero(b)) || (test(b) && self.is_non_zero(a)))
            }
            (Opcode::Add, true, _) => {
                has(Flags::NSW)
                    && ((test(a) && has_sign(b, bound == Lower)) || (test(b) && has_sign(a, bound == Lower)))
            }
            (Opcode::Sub, true, _) => has(Flags::NSW) && test(a) && has_sign(b, bound == Upper),
            (Opcode::Or, true, Lower) => {
                (test(a) && (has_sign(b, true) || has_sign(a, false)))
                    || (test(b) && (has_sign(a, true) || has_sign(b, false)))
            }
            (Opcode::And, true, Upper) => {
                (test(a) && (has_sign(b, false) || has_sign(a, true)))
                    || (test(b) && (has_sign(a, false) || has_sign(b, true)))
            }
            (Opcode::LShr | Opcode::AShr | Opcode::UDiv | Opcode::URem, true, Upper) => test(a) && has_sign(a, true),
            _ => false,
        }
    }

    /// Whether the two apply one rising function to values that are in order.
    fn is_monotonic_pair(self, low: Value, high: Value, signed: bool) -> bool {
        let Some((a, b)) = low.as_inst().zip(high.as_inst()) else { return false };
        let first = self.f.operation(a);
        let second = self.f.operation(b);
        let keeps_order = (first.flags & second.flags).contains(if signed { Flags::NSW } else { Flags::NUW });
        let ordered = |x: Value, y: Value| self.ty(x) == self.ty(y) && self.is_at_most(x, y, signed);
        match (first.opcode, self.f.operands(a), self.f.operands(b)) {
            (Opcode::ZExt, &[x], &[y]) if second.opcode == Opcode::SExt => !signed && x == y,
            (Opcode::SExt, &[x], &[y]) if second.opcode == Opcode::ZExt => signed && x == y,
            _ if first.opcode != second.opcode => false,
            (Opcode::Add, &[x, c], &[y, d]) => {
                keeps_order && ((ordered(x, y) && ordered(c, d)) || (ordered(x, d) && ordered(c, y)))
            }
            (Opcode::Mul | Opcode::Shl, &[x, c], &[y, d]) => keeps_order && !signed && ordered(x, y) && ordered(c, d),
            (Opcode::LShr | Opcode::UDiv, &[x, c], &[y, d]) => !signed && ordered(x, y) && ordered(d, c),
            (Opcode::And | Opcode::Or, &[x, c], &[y, d]) => {
                let adds_bits = |(c, d): (inbounds_ir::Int, inbounds_ir::Int)| {
                    c.and(&d) == c && (!signed || c.is_negative() == d.is_negative())
                };
                let is_sum = (first.flags & second.flags).contains(Flags::DISJOINT);
                x == y && (self.int(c).zip(self.int(d)).is_some_and(adds_bits) || (is_sum && ordered(c, d)))
            }
            (Opcode::ZExt, &[x], &[y]) => self.ty(x) == self.ty(y) && self.is_at_most(x, y, false),
            (Opcode::SExt, &[x], &[y]) => ordered(x, y),
            _ => false,
        }
    }

    /// Whether the two differ in every lane.
    pub fn are_unequal(self, a: Value, b: Value) -> bool {
        if a == b {
            return false;
        }
        if self.is_zero(a) || self.is_zero(b) {
            return self.is_non_zero(if self.is_zero(a) { b } else { a });
        }
        if let Some((a, b)) = self.int(a).zip(self.int(b)) {
            return a != b;
        }
        let Some(inner) = self.deeper_by(2) else { return false };
        inner.moves_away(a, b)
            || inner.moves_away(b, a)
            || inner.injective_sources(a, b).is_some_and(|(a, b)| inner.are_unequal(a, b))
    }

    /// Whether `value` is made from `from` by a step that cannot stand still.
    fn moves_away(self, value: Value, from: Value) -> bool {
        let Some(inst) = value.as_inst() else { return false };
        let operation = self.f.operation(inst);
        let &[a, b] = self.f.operands(inst) else { return false };
        let amount = if a == from {
            b
        } else if b == from && operation.opcode.is_commutative() {
            a
        } else {
            return false;
        };
        let no_wrap = operation.flags.intersects(Flags::NUW | Flags::NSW);
        match operation.opcode {
            Opcode::Xor if self.is_all_ones(amount) => true,
            Opcode::Add | Opcode::Sub | Opcode::Xor => self.is_non_zero(amount),
            Opcode::Or => operation.flags.contains(Flags::DISJOINT) && self.is_non_zero(amount),
            Opcode::Mul => no_wrap && self.int(amount).is_some_and(|factor| !factor.is_one()) && self.is_non_zero(from),
            Opcode::Shl if !no_wrap => false,
            Opcode::Shl | Opcode::LShr => self.is_non_zero(amount) && self.is_non_zero(from),
            _ => false,
        }
    }

    /// `x` and `y`, if `a` and `b` apply to them one function that never maps two values to one.
    pub fn injective_sources(self, a: Value, b: Value) -> Option<(Value, Value)> {
        let a = a.as_inst()?;
        let b = b.as_inst()?;
        let first = self.f.operation(a);
        let second = self.f.operation(b);
        let flags = first.flags & second.flags;
        let no_wrap = flags.intersects(Flags::NUW | Flags::NSW);
        match (first.opcode, self.f.operands(a), self.f.operands(b)) {
            _ if first.opcode != second.opcode => None,
            (Opcode::ZExt | Opcode::SExt, &[x], &[y]) => (self.ty(x) == self.ty(y)).then_some((x, y)),
            (Opcode::Add | Opcode::Xor, &[x, c], &[y, d]) => [(x, c, y, d), (x, c, d, y), (c, x, y, d), (c, x, d, y)]
                .into_iter()
                .find_map(|(x, c, y, d)| (c == d).then_some((x, y))),
            (Opcode::Sub, &[x, c], &[y, d]) if x == y => Some((c, d)),
            (opcode, &[x, c], &[y, d]) if c == d => match opcode {
                Opcode::Sub => true,
                Opcode::Or => flags.contains(Flags::DISJOINT),
                Opcode::Mul => self.int(c).is_some_and(|factor| factor.get_bit(0) || (no_wrap && !factor.is_zero())),
                Opcode::Shl => no_wrap,
                Opcode::LShr | Opcode::AShr | Opcode::UDiv | Opcode::SDiv => flags.contains(Flags::EXACT),
                _ => false,
            }
            .then_some((x, y)),
            _ => None,
        }
    }
}
