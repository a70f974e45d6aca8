//! Intrinsics on integers, at every width.

use inbounds_ir::{Int, IntPredicate, Opcode, Type, Value};

use super::Expansion;

/// The widest integer that is worked on bit by bit.
const MAX_BITS: u32 = 1 << 12;

impl Expansion<'_> {
    pub(super) fn of_integers(&mut self, stem: &str, ty: Type, args: &[Value]) -> Option<Value> {
        use IntPredicate::*;
        use Opcode::*;
        let m = self.m;
        Some(match (stem, args) {
            ("smax", &[a, b]) => self.pick(Sgt, a, b),
            ("smin", &[a, b]) => self.pick(Slt, a, b),
            ("umax", &[a, b]) => self.pick(Ugt, a, b),
            ("umin", &[a, b]) => self.pick(Ult, a, b),
            ("abs", &[value, _]) => {
                let (is_negative, negated) =
                    (self.compare(Slt, value, m.zero(ty)), self.binary(Sub, m.zero(ty), value));
                self.select(is_negative, negated, value)
            }
            ("scmp" | "ucmp", &[a, b]) => {
                let [greater, less] = (if stem == "scmp" { [Sgt, Slt] } else { [Ugt, Ult] }).map(|predicate| {
                    let holds = self.compare(predicate, a, b);
                    self.cast(ZExt, holds, ty)
                });
                self.binary(Sub, greater, less)
            }
            ("fshl" | "fshr", &[high, low, amount]) => self.funnel_shift(stem == "fshl", high, low, amount)?,
            ("uadd.sat" | "usub.sat" | "sadd.sat" | "ssub.sat" | "ushl.sat" | "sshl.sat", &[a, b]) => {
                self.saturating(stem, a, b)?
            }
            ("bitreverse", &[value]) => {
                let width = self.width(ty).filter(|&width| width <= MAX_BITS)?;
                (0..width).fold(m.zero(ty), |reversed, bit| {
                    let lowest = self.binary(LShr, value, m.int(ty, bit.into()));
                    let lowest = self.binary(And, lowest, m.int(ty, 1));
                    let moved = self.binary(Shl, lowest, m.int(ty, (width - 1 - bit).into()));
                    self.binary(Or, reversed, moved)
                })
            }
            ("clmul", &[a, b]) => {
                let width = self.width(ty).filter(|&width| width <= MAX_BITS)?;
                (0..width).fold(m.zero(ty), |sum, bit| {
                    let factor = self.binary(And, b, m.int_like(ty, Int::bit(width, bit)));
                    let product = self.binary(Mul, a, factor);
                    self.binary(Xor, sum, product)
                })
            }
            (_, &[a, b, scale]) if stem.contains(".fix") => self.fixed_point(stem, a, b, m.as_i64(scale)?)?,
            _ => return None,
        })
    }

    /// The nearest value that fits into `width` bits with a sign.
    pub(super) fn clamp_signed(&mut self, value: Value, width: u32) -> Option<Value> {
        let m = self.m;
        let ty = self.ty(value);
        let own_width = self.width(ty)?;
        let value =
            self.pick(IntPredicate::Slt, value, m.int_like(ty, Int::signed_max(width).sext_or_trunc(own_width)));
        Some(self.pick(IntPredicate::Sgt, value, m.int_like(ty, Int::signed_min(width).sext_or_trunc(own_width))))
    }

    /// `smul.fix`, `udiv.fix.sat` and their kin, at twice the width. They may round either way.
    fn fixed_point(&mut self, stem: &str, a: Value, b: Value, scale: i64) -> Option<Value> {
        let m = self.m;
        let ty = self.ty(a);
        let width = self.width(ty).filter(|&width| width <= MAX_BITS)?;
        let wide = m.with_scalar_type(ty, Type::int(2 * width));
        let is_signed = stem.starts_with('s');
        let [a, b] = [a, b].map(|value| self.cast(if is_signed { Opcode::SExt } else { Opcode::ZExt }, value, wide));
        let mut result = if stem.contains("mul") {
            let product = self.binary(Opcode::Mul, a, b);
            self.binary(if is_signed { Opcode::AShr } else { Opcode::LShr }, product, m.int(wide, scale))
        } else {
            let scaled = self.binary(Opcode::Shl, a, m.int(wide, scale));
            self.binary(if is_signed { Opcode::SDiv } else { Opcode::UDiv }, scaled, b)
        };
        if stem.ends_with(".sat") && is_signed {
            result = self.clamp_signed(result, width)?;
        } else if stem.ends_with(".sat") {
            let most = m.int_like(wide, Int::all_ones(width).zext_or_trunc(2 * width));
            result = self.pick(IntPredicate::Ult, result, most);
        }
        Some(self.cast(Opcode::Trunc, result, ty))
    }

    fn funnel_shift(&mut self, is_left: bool, high: Value, low: Value, amount: Value) -> Option<Value> {
        let (m, ty) = (self.m, self.ty(high));
        let (kept, other) = if is_left { (high, low) } else { (low, high) };
        let width = match self.width(ty)? {
            1 => return Some(kept),
            width => i64::from(width),
        };
        let (forward, backward) = if is_left { (Opcode::Shl, Opcode::LShr) } else { (Opcode::LShr, Opcode::Shl) };
        let amount = self.binary(Opcode::URem, amount, m.int(ty, width));
        // The other half moves in two steps, since one of the full width would give poison.
        let rest = self.binary(Opcode::Sub, m.int(ty, width - 1), amount);
        let (kept, other) = (self.binary(forward, kept, amount), self.binary(backward, other, m.int(ty, 1)));
        let other = self.binary(backward, other, rest);
        Some(self.binary(Opcode::Or, kept, other))
    }

    fn saturating(&mut self, stem: &str, a: Value, b: Value) -> Option<Value> {
        use IntPredicate::*;
        let (m, ty) = (self.m, self.ty(a));
        let (is_signed, opcode) = (stem.starts_with('s'), Opcode::from_name(&stem.as_bytes()[1..4])?);
        let (wrapped, width) = (self.binary(opcode, a, b), self.width(ty)?);
        let overflows = match (opcode, is_signed) {
            (Opcode::Shl, _) => {
                let back = self.binary(if is_signed { Opcode::AShr } else { Opcode::LShr }, wrapped, b);
                self.compare(Ne, back, a)
            }
            (Opcode::Add, false) => self.compare(Ult, wrapped, a),
            (_, false) => self.compare(Ult, a, b),
            (_, true) => {
                let fell = self.compare(Slt, wrapped, a);
                let should_fall = self.compare(if opcode == Opcode::Add { Slt } else { Sgt }, b, m.zero(ty));
                self.binary(Opcode::Xor, fell, should_fall)
            }
        };
        let limit = if is_signed {
            let is_negative = self.compare(Slt, a, m.zero(ty));
            self.select(is_negative, m.int_like(ty, Int::signed_min(width)), m.int_like(ty, Int::signed_max(width)))
        } else {
            m.int(ty, if opcode == Opcode::Sub { 0 } else { -1 })
        };
        Some(self.select(overflows, limit, wrapped))
    }
}
