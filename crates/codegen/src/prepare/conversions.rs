//! Conversions between floats and integers, and between floats.

use inbounds_ir::{
    Flags, Float, FloatKind, FloatPredicate, Int, IntPredicate, Intrinsic, Opcode, Operation, Type, Value,
};
use inbounds_passes::edit::Build;

use super::floats::{SINGLE, is_small};
use super::{Expander, Expansion};

/// So many bits hold the significand of any float, and what decides its rounding.
const SIGNIFICANT_BITS: u32 = 120;
const I128: Type = Type::int(128);
const QUAD: Type = Type::float(FloatKind::Quad);

/// What the names of the runtime's routines call a type.
pub fn mode(ty: Type) -> &'static str {
    match (ty.float_kind(), ty.int_width()) {
        (Some(FloatKind::Half), _) => "hf",
        (Some(FloatKind::BFloat), _) => "bf",
        (Some(FloatKind::Single), _) => "sf",
        (Some(FloatKind::Double), _) => "df",
        (Some(FloatKind::X87), _) => "xf",
        (Some(_), _) => "tf",
        (_, Some(..=64)) => "di",
        _ => "ti",
    }
}

impl Expander<'_> {
    pub(super) fn float_resize(&mut self) -> Expansion {
        let Operation { opcode, ty: to, .. } = self.operation();
        let value = self.operand(0);
        let from = self.ty(value);
        if is_small(from) && to != SINGLE {
            let single = self.cast(Opcode::FpExt, value, SINGLE);
            return Some(self.cast(Opcode::FpExt, single, to));
        } else if from.float_kind() == Some(FloatKind::BFloat) {
            let bits = self.cast(Opcode::BitCast, value, Type::I16);
            let wide = self.resize(bits, Type::I32);
            let raised = self.by(Opcode::Shl, wide, 16);
            return Some(self.cast(Opcode::BitCast, raised, SINGLE));
        } else if ![from, to].iter().any(|&ty| is_small(ty) || ty == QUAD) {
            return None;
        }
        let verb = if opcode == Opcode::FpExt { "extend" } else { "trunc" };
        Some(self.call(&format!("__{verb}{}{}2", mode(from), mode(to)), to, &[value]))
    }

    pub(super) fn int_to_float(&mut self) -> Expansion {
        let Operation { opcode, ty: to, flags, .. } = self.operation();
        let value = self.operand(0);
        let bits = self.bits(self.ty(value));
        let is_signed = opcode == Opcode::SiToFp;
        if is_small(to) {
            // An integer that a `float` would round is too large for a `half`.
            let is_exact = bits <= 24 || to.float_kind() == Some(FloatKind::Half);
            let wide = self.cast(opcode, value, if is_exact { SINGLE } else { QUAD });
            return Some(self.cast(Opcode::FpTrunc, wide, to));
        } else if bits > 128 {
            return self.huge_to_float(value, is_signed);
        } else if bits > 64 || to == QUAD {
            let wide = self.cast(
                if is_signed { Opcode::SExt } else { Opcode::ZExt },
                value,
                Type::int(bits.next_multiple_of(64)),
            );
            return Some(self.call(
                &format!("__float{}{}{}", if is_signed { "" } else { "un" }, mode(self.ty(wide)), mode(to)),
                to,
                &[wide],
            ));
        } else if bits < 64 || is_signed {
            return None;
        } else if flags.contains(Flags::NNEG) {
            return Some(self.cast(Opcode::SiToFp, value, to));
        }
        let is_large = self.compare_with(IntPredicate::Slt, value, 0);
        let small = self.cast(Opcode::SiToFp, value, to);
        Some(self.only_if(is_large, Some(small), |this| {
            if to.float_kind() == Some(FloatKind::X87) {
                return this.binary(Opcode::FAdd, small, this.power_of_two(to, 64));
            }
            // The bit that halving drops still counts for the rounding.
            let half = this.by(Opcode::LShr, value, 1);
            let dropped = this.by(Opcode::And, value, 1);
            let half = this.binary(Opcode::Or, half, dropped);
            let half = this.cast(Opcode::SiToFp, half, to);
            this.binary(Opcode::FAdd, half, half)
        }))
    }

    pub(super) fn power_of_two(&self, ty: Type, exponent: u32) -> Value {
        self.float_like(ty, Float::from_int(self.kind(ty), &Int::bit(exponent + 1, exponent), false))
    }

    /// Converts the leading bits, and scales the result.
    fn huge_to_float(&mut self, value: Value, is_signed: bool) -> Expansion {
        let to = self.f.result_type(self.at);
        let ty = self.ty(value);
        let bits = self.bits(ty);
        let size = if is_signed { self.apply(Intrinsic::Abs, &[value, Value::FALSE]) } else { value };
        let zeros = self.apply(Intrinsic::Ctlz, &[size, Value::FALSE]);
        let zeros = self.resize(zeros, Type::I32);
        let excess = self.apply(Intrinsic::USubSat, &[self.m.int(Type::I32, (bits - SIGNIFICANT_BITS).into()), zeros]);
        let amount = self.resize(excess, ty);
        let leading = self.binary(Opcode::LShr, size, amount);
        let restored = self.binary(Opcode::Shl, leading, amount);
        let is_inexact = self.compare(IntPredicate::Ne, restored, size);
        let [leading, sticky] = [leading, is_inexact].map(|part| self.resize(part, I128));
        let leading = self.binary(Opcode::Or, leading, sticky);
        let float = self.cast(Opcode::UiToFp, leading, to);
        let float = self.call_math("ldexp", &[float, excess])?;
        if !is_signed {
            return Some(float);
        }
        let is_negative = self.compare_with(IntPredicate::Slt, value, 0);
        let negated = self.build(Operation::new(Opcode::FNeg, to), &[float]);
        Some(self.select(is_negative, negated, float))
    }

    pub(super) fn float_to_int(&mut self) -> Expansion {
        let Operation { opcode, ty: to, .. } = self.operation();
        let value = self.operand(0);
        let from = self.ty(value);
        let bits = self.bits(to);
        let is_signed = opcode == Opcode::FpToSi;
        if is_small(from) {
            let single = self.cast(Opcode::FpExt, value, SINGLE);
            return Some(self.cast(opcode, single, to));
        } else if bits > 128 {
            return Some(self.float_to_huge(value));
        } else if bits > 64 || from == QUAD {
            let wide = Type::int(bits.next_multiple_of(64));
            let result = self.call(
                &format!("__fix{}{}{}", if is_signed { "" } else { "uns" }, mode(from), mode(wide)),
                wide,
                &[value],
            );
            return Some(self.resize(result, to));
        } else if bits < 64 || is_signed {
            return None;
        }
        let limit = self.power_of_two(from, 63);
        if self.is_strict {
            // Only one conversion is made, since the other would raise an exception.
            let is_large = self.compare_floats(FloatPredicate::Oge, value, limit);
            let excess = self.select(is_large, limit, self.m.zero(from));
            let lowered = self.binary(Opcode::FSub, value, excess);
            let rest = self.cast(Opcode::FpToSi, lowered, to);
            let top = self.select(is_large, self.m.int(to, i64::MIN), self.m.zero(to));
            return Some(self.binary(Opcode::Xor, rest, top));
        }
        let small = self.cast(Opcode::FpToSi, value, to);
        let lowered = self.binary(Opcode::FSub, value, limit);
        let rest = self.cast(Opcode::FpToSi, lowered, to);
        let large = self.by(Opcode::Xor, rest, i64::MIN);
        let is_large = self.compare_floats(FloatPredicate::Oge, value, limit);
        Some(self.select(is_large, large, small))
    }

    /// By the fields of the same number as an `fp128`.
    fn float_to_huge(&mut self, value: Value) -> Value {
        const FRACTION_BITS: u32 = 112;
        const BIAS: u32 = 16383;
        let to = self.f.result_type(self.at);
        let quad = self.cast(Opcode::FpExt, value, QUAD);
        let bits = self.cast(Opcode::BitCast, quad, I128);
        let fraction = self.masked(bits, Int::low_bits(128, FRACTION_BITS));
        let significand = self.binary(Opcode::Or, fraction, self.m.const_int(Int::bit(128, FRACTION_BITS)));
        let exponent = self.by(Opcode::LShr, bits, FRACTION_BITS);
        let exponent = self.resize(exponent, Type::I32);
        let exponent = self.by(Opcode::And, exponent, 0x7fff);
        let point = self.m.int(Type::I32, (BIAS + FRACTION_BITS).into());
        let down = self.apply(Intrinsic::USubSat, &[point, exponent]);
        let down = self.apply(Intrinsic::UMin, &[down, self.m.int(Type::I32, 127)]);
        let down = self.resize(down, I128);
        let up = self.apply(Intrinsic::USubSat, &[exponent, point]);
        let whole = self.binary(Opcode::LShr, significand, down);
        let [whole, up] = [whole, up].map(|part| self.resize(part, to));
        let size = self.binary(Opcode::Shl, whole, up);
        let sign = self.by(Opcode::AShr, bits, 127);
        let sign = self.cast(Opcode::SExt, sign, to);
        self.negate_if(sign, size)
    }

    /// `fptosi.sat` and `fptoui.sat`.
    pub(super) fn saturate(&mut self, intrinsic: Intrinsic, mut value: Value) -> Value {
        let to = self.f.result_type(self.at);
        let bits = self.bits(to);
        if is_small(self.m.scalar_type(self.ty(value))) {
            value = self.cast(Opcode::FpExt, value, self.m.with_scalar_type(to, SINGLE));
        }
        let from = self.ty(value);
        let is_signed = intrinsic == Intrinsic::FpToSiSat;
        let (opcode, least, greatest) = match is_signed {
            true => (Opcode::FpToSi, Int::signed_min(bits), Int::signed_max(bits)),
            false => (Opcode::FpToUi, Int::zero(bits), Int::all_ones(bits)),
        };
        let converted = self.insert(Operation::new(opcode, to), &[value]).into();
        let lower = self.float_like(from, Float::from_int(self.kind(from), &least, is_signed));
        let is_below = self.compare_floats(FloatPredicate::Ule, value, lower);
        let result = self.select(is_below, self.m.int_like(to, least), converted);
        let is_above =
            self.compare_floats(FloatPredicate::Oge, value, self.power_of_two(from, bits - u32::from(is_signed)));
        let result = self.select(is_above, self.m.int_like(to, greatest), result);
        if !is_signed {
            return result;
        }
        let is_nan = self.compare_floats(FloatPredicate::Uno, value, value);
        self.select(is_nan, self.m.zero(to), result)
    }
}
