//! Fields of integers: comparisons of several that are one comparison, and shifts whose amounts add up to a constant.
//!
//! ```text
//! (trunc x == trunc y) & (trunc (x >> 8) == trunc (y >> 8))    =>    ((x ^ y) & 0xffff) == 0
//! ```

use inbounds_analysis::known_bits::low_mask;
use inbounds_ir::{Inst, IntPredicate, Opcode, Operation, Value};

use super::Combiner;
use crate::edit::Build;

/// Whether two values agree in some bits.
struct Agreement {
    sides: [Value; 2],
    mask: u128,
}

impl Combiner<'_> {
    /// The value that `part` is a field of, and where that lies.
    fn as_field(&self, part: Value) -> Option<(Value, u128)> {
        let [wide] = self.f.matching(part, Opcode::Trunc)?;
        let all = low_mask(self.int_width(wide).filter(|&width| width <= 128)?);
        let mask = low_mask(self.int_width(part)?);
        Some(match self.f.matching(wide, Opcode::LShr).and_then(|[whole, by]| Some((whole, self.int(by)?.to_u64()?))) {
            Some((whole, by)) if by < 128 => (whole, mask << by & all),
            _ => (wide, mask),
        })
    }

    /// For a condition that has the value `holds` exactly if the bits agree.
    fn as_agreement(&self, condition: Value, holds: bool) -> Option<Agreement> {
        let (predicate, a, b) = self.f.as_icmp(condition)?;
        if b.is_constant() {
            let test = self.as_bit_test(condition)?;
            let sides = self.f.matching(test.subject, Opcode::Xor)?;
            return (test.bits == 0 && test.is_equal == holds).then_some(Agreement { sides, mask: test.mask });
        }
        let (x, mask) = self.as_field(a)?;
        let (y, other) = self.as_field(b)?;
        let is_equality = predicate == if holds { IntPredicate::Eq } else { IntPredicate::Ne };
        (is_equality && mask == other && self.ty(x) == self.ty(y)).then_some(Agreement { sides: [x, y], mask })
    }

    pub(super) fn join_parts(&mut self, opcode: Opcode, a: Value, b: Value, root: Inst) -> Option<Value> {
        let is_and = opcode == Opcode::And;
        let first = self.as_agreement(a, is_and)?;
        let second = self.as_agreement(b, is_and)?;
        let [x, y] = first.sides;
        if opcode == Opcode::Xor || ![[x, y], [y, x]].contains(&second.sides) || self.dying(root, &first.sides) < 3 {
            return None;
        }
        let difference = self.binary(Opcode::Xor, x, y);
        let masked = self.with_bits(Opcode::And, difference, first.mask | second.mask);
        Some(self.compare(if is_and { IntPredicate::Eq } else { IntPredicate::Ne }, masked, self.m.zero(self.ty(x))))
    }

    /// The sum of two amounts that vary, if it is a constant below the width. Each is below that, so it cannot wrap.
    fn constant_total(&self, first: Value, second: Value) -> Option<Value> {
        if first.is_constant() || second.is_constant() || self.int_width(first)? < 2 {
            return None;
        }
        let total = self.q().simplify(&Operation::new(Opcode::Add, self.ty(first)), &[first, second])?;
        let amount = self.int(total)?;
        (amount.to_u64()? < amount.width().into()).then(|| self.m.int_like(self.ty(first), amount))
    }

    pub(super) fn join_shifts(&mut self, inst: Inst) -> Option<Value> {
        let opcode = self.f.opcode(inst);
        if !opcode.is_shift() {
            return None;
        }
        let [inner, second] = self.f.matching(inst.into(), opcode)?;
        let [x, first] = self.f.matching(inner, opcode)?;
        let total = self.constant_total(first, second)?;
        Some(self.binary(opcode, x, total))
    }

    /// `(x >> a) & (y << b)` has a bit exactly if `(x >> (a + b)) & y` has.
    pub(super) fn compare_opposite_shifts(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        if !predicate.is_equality() || !self.q().is_zero(b) {
            return None;
        }
        let [left, right] = self.f.matching(a, Opcode::And)?;
        let ([x, down], [y, up]) = [(left, right), (right, left)]
            .into_iter()
            .find_map(|(down, up)| self.f.matching(down, Opcode::LShr).zip(self.f.matching(up, Opcode::Shl)))?;
        let total = self.constant_total(down, up)?;
        if self.dying(self.at, &[x, y]) < 3 {
            return None;
        }
        let shifted = self.binary(Opcode::LShr, x, total);
        let both = self.binary(Opcode::And, shifted, y);
        Some(self.compare(predicate, both, self.m.zero(self.ty(a))))
    }
}
