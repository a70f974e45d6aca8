//! Elementary functions of constants. The result is the correctly rounded one, or there is none.
//!
//! Each is computed with more bits than the result has: in `double` for narrower types, and with 192 bits for `double`.
//! It counts only if the whole interval of its error rounds to one number.

use astro_float_num::{BigFloat, Consts, RoundingMode, Word};
use inbounds_ir::{Float, FloatKind, Module, Value};

/// A generous bound on the relative error of the `libm` crate.
const ESTIMATE_ERROR: f64 = 64.0 * f64::EPSILON;
const PRECISION: usize = 192;
const UNROUNDED: RoundingMode = RoundingMode::None;
/// Beyond this, `tanh` is 1 to more bits than it is worth computing.
const TANH_LIMIT: f64 = 1000.0;

/// `stem` names the function as `math.h` does for `double`. The result is never a NaN or denormal.
pub(crate) fn elementary(m: &Module, stem: &str, kind: FloatKind, args: &[Value]) -> Option<Value> {
    if kind.bits() > 64 {
        return None;
    }
    let number = |value| m.as_float(value).filter(|float| !float.is_denormal()).map(Float::to_f64);
    let x = number(*args.first()?).filter(|x| x.is_finite())?;
    let y = match stem {
        "powi" | "ldexp" => m.as_i64(args[1])?.clamp(i32::MIN.into(), i32::MAX.into()) as f64,
        "pow" | "atan2" | "fmod" | "remainder" => number(args[1])?,
        _ => 0.0,
    };
    let estimate = estimate(stem, x, y).filter(|estimate| estimate.is_finite())?;
    // The first four are rounded correctly by every library, and `powi` guarantees no particular rounding.
    let is_final = matches!(stem, "sqrt" | "fmod" | "remainder" | "ldexp" | "powi");
    let is_exact_zero = estimate == 0.0 && (x == 0.0 || (x == 1.0 && stem != "atan2"));
    let result = if is_final || is_exact_zero {
        Float::from_f64(kind, estimate)
    } else if kind == FloatKind::Double {
        Float::from_f64(kind, refined(stem, x, y, estimate)?)
    } else {
        let [low, high] =
            [-ESTIMATE_ERROR, ESTIMATE_ERROR].map(|error| Float::from_f64(kind, estimate * (1.0 + error)));
        if low != high {
            return None;
        }
        low
    };
    (!result.is_denormal()).then(|| m.const_float(result))
}

fn estimate(stem: &str, x: f64, y: f64) -> Option<f64> {
    Some(match stem {
        "sin" => libm::sin(x),
        "cos" => libm::cos(x),
        "tan" => libm::tan(x),
        "asin" => libm::asin(x),
        "acos" => libm::acos(x),
        "atan" => libm::atan(x),
        "sinh" => libm::sinh(x),
        "cosh" => libm::cosh(x),
        "tanh" => libm::tanh(x),
        "exp" => libm::exp(x),
        "exp2" => libm::exp2(x),
        "exp10" => libm::exp10(x),
        "log" => libm::log(x),
        "log2" => libm::log2(x),
        "log10" => libm::log10(x),
        "pow" | "powi" => libm::pow(x, y),
        "atan2" if x != 0.0 || y != 0.0 => libm::atan2(x, y),
        "fmod" => libm::fmod(x, y),
        "remainder" => libm::remainder(x, y),
        "sqrt" => libm::sqrt(x),
        "ldexp" => libm::ldexp(x, y as i32),
        _ => return None,
    })
}

/// The correctly rounded `double` near `estimate`.
fn refined(stem: &str, x: f64, y: f64, estimate: f64) -> Option<f64> {
    if !estimate.is_normal() || !y.is_finite() || (stem == "tanh" && x.abs() > TANH_LIMIT) {
        return None;
    }
    let result = rounded_magnitude(&precise(stem, x, y)?)?.copysign(estimate);
    // The two computations share no code, so each checks the other.
    ((result - estimate).abs() <= ESTIMATE_ERROR * estimate.abs()).then_some(result)
}

/// The result with nearly [`PRECISION`] right bits, apart from its sign.
fn precise(stem: &str, x: f64, y: f64) -> Option<BigFloat> {
    let constants = &mut Consts::new().ok()?;
    let big = |number: f64| BigFloat::from_f64(number, PRECISION);
    let mut ln = |number: f64| big(number).ln(PRECISION, UNROUNDED, constants);
    let mut power = |base: f64, exponent: f64| ln(base).mul(&big(exponent), PRECISION, UNROUNDED);
    Some(match stem {
        "pow" if y == 0.0 => big(1.0),
        "pow" => power(x.abs(), y).exp(PRECISION, UNROUNDED, constants),
        "exp2" => power(2.0, x).exp(PRECISION, UNROUNDED, constants),
        "exp10" => power(10.0, x).exp(PRECISION, UNROUNDED, constants),
        "log" => ln(x),
        "log2" => ln(x).div(&ln(2.0), PRECISION, UNROUNDED),
        "log10" => ln(x).div(&ln(10.0), PRECISION, UNROUNDED),
        "exp" => big(x).exp(PRECISION, UNROUNDED, constants),
        "sin" => big(x).sin(PRECISION, UNROUNDED, constants),
        "cos" => big(x).cos(PRECISION, UNROUNDED, constants),
        "tan" => big(x).tan(PRECISION, UNROUNDED, constants),
        "asin" => big(x).asin(PRECISION, UNROUNDED, constants),
        "acos" => big(x).acos(PRECISION, UNROUNDED, constants),
        "atan" => big(x).atan(PRECISION, UNROUNDED, constants),
        "sinh" => big(x).sinh(PRECISION, UNROUNDED, constants),
        "cosh" => big(x).cosh(PRECISION, UNROUNDED, constants),
        "tanh" => big(x).tanh(PRECISION, UNROUNDED, constants),
        "atan2" if y == 0.0 => big(0.0).acos(PRECISION, UNROUNDED, constants),
        "atan2" => {
            let angle = big(x).div(&big(y), PRECISION, UNROUNDED).abs().atan(PRECISION, UNROUNDED, constants);
            if y > 0.0 { angle } else { constants.pi(PRECISION, UNROUNDED).sub(&angle, PRECISION, UNROUNDED) }
        }
        _ => return None,
    })
}

/// `None` if the number is too near the middle between two `double`s to tell.
fn rounded_magnitude(number: &BigFloat) -> Option<f64> {
    const KEPT_BITS: u32 = 127;
    const DROPPED_BITS: u32 = KEPT_BITS - f64::MANTISSA_DIGITS;
    const ERROR: u128 = 1 << 16;
    // The number is `0.words × 2^exponent`, with the most significant word last.
    let (words, _, _, exponent, _) = number.as_raw_parts()?;
    let top = words.last_chunk::<{ (u128::BITS / Word::BITS) as usize }>()?;
    let bits = top.iter().rev().fold(0, |bits, &word| bits << Word::BITS | u128::from(word)) >> 1;
    let round = |bits: u128| (bits + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS;
    let mantissa = round(bits.checked_sub(ERROR)?);
    (mantissa == round(bits + ERROR)).then(|| libm::ldexp(mantissa as f64, exponent - f64::MANTISSA_DIGITS as i32))
}
