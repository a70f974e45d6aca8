//! Floating-point arithmetic, with the freedom that NaNs and fast-math flags leave.

use inbounds_ir::num::Rounding;
use inbounds_ir::{Flags, Float, FloatKind, FloatPredicate, Int, Intrinsic, Opcode, Type};
use smallvec::SmallVec;

use super::{Evaluator, Mode};
use crate::value::{Doubt, Scalar, Val};

/// The flags that allow another result than the exact one.
pub const INEXACT: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

pub fn to_float(scalar: &Scalar, kind: FloatKind) -> Float {
    Float::from_bits(kind, scalar.bits.to_u128().unwrap_or(0))
}

/// The bit of a number's class in the masks of `llvm.is.fpclass` and `nofpclass`.
pub fn class_of(float: Float) -> u64 {
    if float.is_nan() {
        return if float.is_signaling() { 1 } else { 2 };
    }
    let rank = match () {
        () if float.is_zero() => 0,
        () if float.is_denormal() => 1,
        () if float.is_infinite() => 3,
        () => 2,
    };
    if float.is_negative() { 32 >> rank } else { 64 << rank }
}

fn breaks(flags: Flags, float: Float) -> bool {
    flags.contains(Flags::NNAN) && float.is_nan() || flags.contains(Flags::NINF) && float.is_infinite()
}

fn sign_bit(kind: FloatKind) -> Int {
    Float::zero(kind).neg().to_int_bits()
}

fn kind_of(ty: Type) -> FloatKind {
    // Only operands that are all poison come without their type, and then the kind is not used.
    ty.float_kind().unwrap_or(FloatKind::Double)
}

impl Evaluator<'_> {
    /// Applies `nnan`, `ninf` and `nsz` to a result.
    pub(super) fn flagged(&self, value: Scalar, flags: Flags, kind: FloatKind) -> Val {
        let float = to_float(&value, kind);
        if value.is_known() || value.is_some_nan() {
            if breaks(flags, float) {
                return Val::Poison;
            }
            if !float.is_zero() {
                return value.into();
            }
        } else if flags.intersects(Flags::NNAN | Flags::NINF) {
            return Val::any(kind.bits(), self.risk());
        }
        if !flags.contains(Flags::NSZ) || self.mode == Mode::Run {
            return value.into();
        }
        Scalar::masked(value.bits.clone(), value.mask().or(&sign_bit(kind)), value.doubt()).into()
    }

    /// The numbers in `operands`, or else the result, of `width` bits, that they force.
    pub(super) fn numbers(
        &self,
        operands: &[Val],
        flags: Flags,
        kind: FloatKind,
        width: u32,
    ) -> Result<SmallVec<[Float; 3]>, Val> {
        let (mut numbers, mut doubt) = (SmallVec::new(), None);
        for operand in operands {
            let scalar = operand.scalar().ok_or(Val::Poison)?;
            let number = to_float(scalar, kind);
            if !scalar.is_known() && !scalar.is_some_nan() {
                let may_break = flags.intersects(Flags::NNAN | Flags::NINF);
                doubt = doubt.max(Some(if may_break { self.risk() } else { scalar.doubt() }));
            } else if breaks(flags, number) {
                return Err(Val::Poison);
            } else if self.is_unreliable(number) {
                doubt = doubt.max(Some(self.risk()));
            }
            numbers.push(number);
        }
        doubt.map_or(Ok(numbers), |doubt| Err(Val::any(width, doubt)))
    }

    /// Whether targets disagree about computing with this number.
    fn is_unreliable(&self, number: Float) -> bool {
        self.mode != Mode::Run
            && match number.kind() {
                FloatKind::PpcDoubleDouble => true,
                FloatKind::X87 if (number.to_bits() >> 63 & 1 == 0) != (number.to_bits() >> 64 & 0x7fff == 0) => true,
                _ => self.may_flush && number.is_denormal(),
            }
    }

    /// The value of a computed number.
    pub(super) fn computed(&self, result: Float, flags: Flags) -> Val {
        let kind = result.kind();
        if self.mode == Mode::Run {
            return self.flagged(Scalar::new(result.to_int_bits()), flags, kind);
        }
        if flags.intersects(INEXACT) || self.is_unreliable(result) {
            return Val::any(kind.bits(), Doubt::Poison);
        }
        let scalar = if result.is_nan() {
            Scalar::masked(Float::nan(kind).to_int_bits(), Float::infinity(kind).to_int_bits().not(), Doubt::Nan)
        } else {
            Scalar::new(result.to_int_bits())
        };
        self.flagged(scalar, flags, kind)
    }

    /// A number that implementations may compute differently.
    fn approximate(&self, result: Float, flags: Flags) -> Val {
        self.computed(result, flags | Flags::AFN)
    }

    /// `fneg`, `fabs` and `copysign` keep all other bits, even those of a NaN.
    fn with_sign(&self, operand: &Val, flags: Flags, kind: FloatKind, change: impl Fn(Float) -> Float) -> Val {
        let Val::Scalar(scalar) = operand else { return Val::Poison };
        if self.mode != Mode::Run && (flags.intersects(INEXACT) || kind == FloatKind::PpcDoubleDouble) {
            return Val::any(kind.bits(), Doubt::Poison);
        }
        let bits = change(to_float(scalar, kind)).to_int_bits();
        self.flagged(Scalar { unknown: scalar.unknown.clone(), ..Scalar::new(bits) }, flags, kind)
    }

    pub fn float_arithmetic(&self, opcode: Opcode, flags: Flags, ty: Type, operands: &[Val]) -> Val {
        let kind = kind_of(ty);
        if opcode == Opcode::FNeg {
            return self.with_sign(&operands[0], flags, kind, Float::neg);
        }
        let (a, b) = match self.numbers(operands, flags, kind, kind.bits()) {
            Ok(numbers) => (numbers[0], numbers[1]),
            Err(forced) => return forced,
        };
        match opcode {
            Opcode::FAdd => self.computed(a.add(b), flags),
            Opcode::FSub => self.computed(a.sub(b), flags),
            Opcode::FMul => self.computed(a.mul(b), flags),
            Opcode::FDiv if b.is_zero() && flags.contains(Flags::NSZ) => self.approximate(a.div(b), flags),
            Opcode::FDiv => self.computed(a.div(b), flags),
            _ => self.computed(a.rem(b), flags),
        }
    }

    pub(super) fn float_compare(&self, predicate: FloatPredicate, flags: Flags, ty: Type, operands: &[Val]) -> Val {
        match self.numbers(operands, flags, kind_of(ty), 1) {
            Ok(_) if self.mode != Mode::Run && flags.contains(Flags::REASSOC) => Val::any(1, Doubt::Bits),
            Ok(numbers) => Val::bool(predicate.holds_for(numbers[0].compare(numbers[1]))),
            Err(forced) => forced,
        }
    }

    /// One lane of an intrinsic whose first operand is a floating-point number of type `from`.
    pub(super) fn float_intrinsic(&self, which: Intrinsic, flags: Flags, from: Type, width: u32, lane: &[Val]) -> Val {
        use Intrinsic::*;
        let kind = kind_of(from);
        if lane.iter().any(|operand| operand.scalar().is_none()) {
            return Val::Poison;
        }
        let count = if matches!(which, PowI | LdExp | IsFpClass) { 1 } else { lane.len() };
        let last = lane[lane.len() - 1].scalar().filter(|last| last.is_known());
        if which == FAbs {
            return self.with_sign(&lane[0], flags, kind, Float::abs);
        }
        let x = match self.numbers(&lane[..count], flags, kind, width) {
            Ok(numbers) => numbers,
            Err(forced) => return forced,
        };
        let on_host = |function: fn(f64) -> f64| Float::from_f64(kind, function(x[0].to_f64()));
        let rounded = |mode| self.computed(x[0].round_to_integral(mode), flags);
        match (which, last) {
            (CopySign, Some(_)) if !(x[1].is_zero() && flags.contains(Flags::NSZ) && self.mode != Mode::Run) => {
                self.with_sign(&lane[0], flags, kind, |value| value.copysign(x[1]))
            }
            (IsFpClass, Some(classes)) if lane[0].scalar().is_some_and(Scalar::is_known) => {
                Val::bool(class_of(x[0]) & classes.bits.low_word() != 0)
            }
            (PowI, Some(power)) => {
                let power = power.bits.to_i64().unwrap_or(0) as f64;
                self.approximate(Float::from_f64(kind, x[0].to_f64().powf(power)), flags)
            }
            (LdExp, Some(power)) if kind.bits() <= 64 => {
                // The product is exact as a quad, so it is rounded once.
                let power = power.bits.to_i64().unwrap_or(0).clamp(-4000, 4000);
                let scale = Float::from_bits(FloatKind::Quad, ((16383 + power) as u128) << 112);
                self.computed(x[0].convert(FloatKind::Quad).0.mul(scale).convert(kind).0, flags)
            }
            (Sqrt, _) if kind.bits() <= 64 => self.computed(on_host(f64::sqrt), flags),
            (Sqrt, _) => self.approximate(on_host(f64::sqrt), flags),
            (Fma, _) => self.computed(x[0].fma(x[1], x[2]), flags),
            (FMulAdd, _) => match x[0].mul(x[1]).add(x[2]) {
                unfused if unfused == x[0].fma(x[1], x[2]) => self.computed(unfused, flags),
                unfused => self.approximate(unfused, flags),
            },
            (Floor, _) => rounded(Rounding::Down),
            (Ceil, _) => rounded(Rounding::Up),
            (Trunc, _) => rounded(Rounding::TowardZero),
            (Round, _) => rounded(Rounding::NearestAway),
            (RoundEven | Rint | NearbyInt, _) => rounded(Rounding::NearestEven),
            (Canonicalize, _) => self.computed(x[0], flags),
            (MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum, _) => {
                let may_signal = lane.iter().filter_map(Val::scalar).any(Scalar::is_some_nan);
                self.extreme(which, flags, x[0], x[1], may_signal)
            }
            (FpToSiSat | FpToUiSat, _) => {
                let signed = which == FpToSiSat;
                let limit = || match (signed, x[0].is_negative()) {
                    _ if x[0].is_nan() => Int::zero(width),
                    (true, true) => Int::signed_min(width),
                    (true, false) => Int::signed_max(width),
                    (false, true) => Int::zero(width),
                    (false, false) => Int::all_ones(width),
                };
                x[0].to_int(width, signed).unwrap_or_else(limit).into()
            }
            (Pow, _) => self.approximate(Float::from_f64(kind, x[0].to_f64().powf(x[1].to_f64())), flags),
            (Exp, _) => self.approximate(on_host(f64::exp), flags),
            (Exp2, _) => self.approximate(on_host(f64::exp2), flags),
            (Log, _) => self.approximate(on_host(f64::ln), flags),
            (Log2, _) => self.approximate(on_host(f64::log2), flags),
            (Log10, _) => self.approximate(on_host(f64::log10), flags),
            (Sin, _) => self.approximate(on_host(f64::sin), flags),
            (Cos, _) => self.approximate(on_host(f64::cos), flags),
            _ => Val::any(width, self.risk()),
        }
    }

    fn extreme(&self, which: Intrinsic, flags: Flags, a: Float, b: Float, may_signal: bool) -> Val {
        use Intrinsic::*;
        let is_loose = matches!(which, MinNum | MaxNum);
        let Some(order) = a.compare(b) else {
            let number = if a.is_nan() == matches!(which, Minimum | Maximum) { a } else { b };
            let is_open = is_loose && (may_signal || a.is_signaling() || b.is_signaling());
            return if is_open { self.approximate(number, flags) } else { self.computed(number, flags) };
        };
        let a_is_less = order.then(b.is_negative().cmp(&a.is_negative())).is_lt();
        let result = if a_is_less == matches!(which, MinNum | Minimum | MinimumNum) { a } else { b };
        self.computed(result, if is_loose && order.is_eq() && a != b { flags | Flags::NSZ } else { flags })
    }
}
