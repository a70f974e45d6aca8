//! Floating-point numbers in software, so that results never depend on the host.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float as Soft, FloatConvert, Round, Status};

use super::Int;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatKind {
    Half,
    BFloat,
    Single,
    Double,
    X87,
    Quad,
    PpcDoubleDouble,
}

impl FloatKind {
    pub const fn bits(self) -> u32 {
        match self {
            FloatKind::Half | FloatKind::BFloat => 16,
            FloatKind::Single => 32,
            FloatKind::Double => 64,
            FloatKind::X87 => 80,
            FloatKind::Quad | FloatKind::PpcDoubleDouble => 128,
        }
    }

    /// The bits of the significand, the leading one included.
    pub const fn precision(self) -> u32 {
        match self {
            FloatKind::Half => 11,
            FloatKind::BFloat => 8,
            FloatKind::Single => 24,
            FloatKind::Double => 53,
            FloatKind::X87 => 64,
            FloatKind::Quad => 113,
            FloatKind::PpcDoubleDouble => 106,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    Up,
    Down,
    TowardZero,
}

/// A number in one format. Equality is that of the bits: a NaN equals itself, and the two zeros differ.
/// Arithmetic takes operands of one kind and rounds to nearest, ties to even.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Float {
    kind: FloatKind,
    bits: u128,
}

/// Evaluates `$body` with `$T` standing for the software type of `$kind`.
macro_rules! with_format {
    ($kind:expr, $T:ident => $body:expr) => {
        with_format!(@ $kind, $T, $body, Half Half, BFloat BFloat, Single Single, Double Double,
            X87 X87DoubleExtended, Quad Quad, PpcDoubleDouble DoubleDouble)
    };
    (@ $kind:expr, $T:ident, $body:expr, $($variant:ident $soft:ty),*) => {
        match $kind {
            $(FloatKind::$variant => {
                type $T = $soft;
                $body
            })*
        }
    };
}

/// Builds a `Float` of `$kind` from an expression of the software type `$T`.
macro_rules! compute {
    ($kind:expr, $T:ident => $body:expr) => {
        Float { kind: $kind, bits: with_format!($kind, $T => Soft::to_bits($body)) }
    };
}

// The names are those of the instructions, as in `Int`.
#[allow(clippy::should_implement_trait)]
impl Float {
    pub fn from_bits(kind: FloatKind, bits: u128) -> Float {
        Float { kind, bits: bits & (u128::MAX >> (128 - kind.bits())) }
    }

    pub fn to_bits(self) -> u128 {
        self.bits
    }

    pub fn kind(self) -> FloatKind {
        self.kind
    }

    pub fn to_int_bits(self) -> Int {
        Int::from_u128(self.kind.bits(), self.bits)
    }

    fn soft<T: Soft>(self) -> T {
        T::from_bits(self.bits)
    }

    pub fn zero(kind: FloatKind) -> Float {
        Float { kind, bits: 0 }
    }

    pub fn one(kind: FloatKind) -> Float {
        compute!(kind, T => T::from_u128(1).value)
    }

    pub fn infinity(kind: FloatKind) -> Float {
        compute!(kind, T => T::INFINITY)
    }

    /// The positive quiet NaN with no payload.
    pub fn nan(kind: FloatKind) -> Float {
        compute!(kind, T => T::NAN)
    }

    pub fn from_f64(kind: FloatKind, value: f64) -> Float {
        Float { kind: FloatKind::Double, bits: value.to_bits().into() }.convert(kind).0
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.convert(FloatKind::Double).0.bits as u64)
    }

    pub fn add(self, other: Float) -> Float {
        compute!(self.kind, T => (self.soft::<T>() + other.soft()).value)
    }

    pub fn sub(self, other: Float) -> Float {
        compute!(self.kind, T => (self.soft::<T>() - other.soft()).value)
    }

    pub fn mul(self, other: Float) -> Float {
        compute!(self.kind, T => (self.soft::<T>() * other.soft()).value)
    }

    pub fn div(self, other: Float) -> Float {
        compute!(self.kind, T => (self.soft::<T>() / other.soft()).value)
    }

    /// The remainder of `frem` and C's `fmod`.
    pub fn rem(self, other: Float) -> Float {
        compute!(self.kind, T => self.soft::<T>().c_fmod(other.soft()).value)
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: Float, addend: Float) -> Float {
        compute!(self.kind, T => self.soft::<T>().mul_add(factor.soft(), addend.soft()).value)
    }

    fn sign_mask(self) -> u128 {
        if self.kind == FloatKind::PpcDoubleDouble { 1 << 63 } else { 1 << (self.kind.bits() - 1) }
    }

    pub fn neg(self) -> Float {
        let second_sign = if self.kind == FloatKind::PpcDoubleDouble { 1 << 127 } else { 0 };
        Float { kind: self.kind, bits: self.bits ^ self.sign_mask() ^ second_sign }
    }

    pub fn abs(self) -> Float {
        if self.is_negative() { self.neg() } else { self }
    }

    pub fn copysign(self, sign: Float) -> Float {
        if self.is_negative() == sign.is_negative() { self } else { self.neg() }
    }

    /// `None` if either is a NaN.
    pub fn compare(self, other: Float) -> Option<Ordering> {
        with_format!(self.kind, T => self.soft::<T>().partial_cmp(&other.soft()))
    }

    /// The nearest number of another kind, and whether nothing was lost. A signaling NaN becomes quiet.
    pub fn convert(self, kind: FloatKind) -> (Float, bool) {
        fn between<From: FloatConvert<To>, To: Soft>(value: Float) -> (u128, bool) {
            let mut loses = false;
            let result = value.soft::<From>().convert(&mut loses);
            (result.value.to_bits(), !loses && !result.status.contains(Status::INVALID_OP))
        }
        fn from<From>(value: Float, kind: FloatKind) -> (u128, bool)
        where
            From: FloatConvert<Quad> + FloatConvert<Half> + FloatConvert<BFloat>,
            From: FloatConvert<Single> + FloatConvert<Double> + FloatConvert<X87DoubleExtended>,
        {
            match kind {
                FloatKind::Half => between::<From, Half>(value),
                FloatKind::BFloat => between::<From, BFloat>(value),
                FloatKind::Single => between::<From, Single>(value),
                FloatKind::Double => between::<From, Double>(value),
                FloatKind::X87 => between::<From, X87DoubleExtended>(value),
                FloatKind::Quad => between::<From, Quad>(value),
                FloatKind::PpcDoubleDouble => value.split_into_doubles(),
            }
        }
        let (bits, lossless) = match self.kind {
            _ if kind == self.kind => (self.bits, true),
            FloatKind::Half => from::<Half>(self, kind),
            FloatKind::BFloat => from::<BFloat>(self, kind),
            FloatKind::Single => from::<Single>(self, kind),
            FloatKind::Double => from::<Double>(self, kind),
            FloatKind::X87 => from::<X87DoubleExtended>(self, kind),
            FloatKind::Quad => from::<Quad>(self, kind),
            FloatKind::PpcDoubleDouble => {
                let (sum, exact) = self.sum_of_doubles();
                let (result, lossless) = sum.convert(kind);
                (result.bits, exact && lossless)
            }
        };
        (Float { kind, bits }, lossless)
    }

    /// The bits of the nearest pair of doubles, and whether their sum is exact.
    fn split_into_doubles(self) -> (u128, bool) {
        let (high, lossless) = self.convert(FloatKind::Double);
        if lossless || high.is_nan() || high.is_infinite() {
            return (high.bits, lossless);
        }
        let (low, lossless) = self.sub(high.convert(self.kind).0).convert(FloatKind::Double);
        (high.bits | low.bits << 64, lossless)
    }

    /// A pair of doubles as a quad, and whether that is exact.
    fn sum_of_doubles(self) -> (Float, bool) {
        let [high, low] = [self.bits, self.bits >> 64]
            .map(|bits| Float::from_bits(FloatKind::Double, bits).convert(FloatKind::Quad).0);
        if low.is_zero() || high.is_nan() || high.is_infinite() {
            return (high, true);
        }
        let sum = high.soft::<Quad>() + low.soft();
        (Float { kind: FloatKind::Quad, bits: sum.value.to_bits() }, sum.status == Status::OK)
    }

    /// The nearest number to an integer.
    pub fn from_int(kind: FloatKind, value: &Int, signed: bool) -> Float {
        let negative = signed && value.is_negative();
        let magnitude = if negative { value.neg() } else { value.clone() };
        // Bits below the top 128 matter only for breaking a tie, so one sticky bit stands for them all.
        let dropped = (magnitude.width() - magnitude.leading_zeros()).saturating_sub(128);
        let sticky = dropped > 0 && magnitude.trailing_zeros() < dropped;
        let top = magnitude.lshr(dropped).to_u128().expect("at most 128 bits remain") | u128::from(sticky);
        let result = compute!(kind, T => T::from_u128(top).value.scalbn(dropped as i32));
        if negative { result.neg() } else { result }
    }

    /// The value rounded toward zero, or `None` if it is a NaN or does not fit.
    pub fn to_int(self, width: u32, signed: bool) -> Option<Int> {
        if self.is_nan() || self.is_infinite() {
            return None;
        }
        let (magnitude, shift) = with_format!(self.kind, T => {
            let value = self.abs().soft::<T>();
            let shift = if value.is_zero() { 0 } else { (value.ilogb() - 126).max(0) };
            (value.scalbn(-shift).to_u128_r(128, Round::TowardZero, &mut false).value, shift as u32)
        });
        let negative = self.is_negative() && magnitude != 0;
        let used_bits = 128 - magnitude.leading_zeros() + shift;
        let fits = match (signed, negative) {
            (false, _) => !negative && used_bits <= width,
            (true, false) => used_bits < width,
            (true, true) => used_bits < width || (used_bits == width && magnitude.is_power_of_two()),
        };
        let value = fits.then(|| Int::from_u128(width, magnitude).shl(shift))?;
        Some(if negative { value.neg() } else { value })
    }

    pub fn round_to_integral(self, mode: Rounding) -> Float {
        let mode = match mode {
            Rounding::NearestEven => Round::NearestTiesToEven,
            Rounding::NearestAway => Round::NearestTiesToAway,
            Rounding::Up => Round::TowardPositive,
            Rounding::Down => Round::TowardNegative,
            Rounding::TowardZero => Round::TowardZero,
        };
        compute!(self.kind, T => self.soft::<T>().round_to_integral(mode).value)
    }

    /// A finite number as `1.500000e+00`, with so many significant digits and LLVM's way of rounding them.
    pub fn to_scientific(self, digits: usize) -> String {
        with_format!(self.kind, T => format!("{:#1$.digits$}", self.soft::<T>(), 0))
    }

    pub fn is_nan(self) -> bool {
        with_format!(self.kind, T => self.soft::<T>().is_nan())
    }

    pub fn is_signaling(self) -> bool {
        with_format!(self.kind, T => self.soft::<T>().is_signaling())
    }

    pub fn is_infinite(self) -> bool {
        with_format!(self.kind, T => self.soft::<T>().is_infinite())
    }

    pub fn is_zero(self) -> bool {
        with_format!(self.kind, T => self.soft::<T>().is_zero())
    }

    /// Whether the sign bit is set, as it is in -0.0 and may be in a NaN.
    pub fn is_negative(self) -> bool {
        self.bits & self.sign_mask() != 0
    }

    pub fn is_denormal(self) -> bool {
        with_format!(self.kind, T => self.soft::<T>().is_denormal())
    }
}
