//! The functions of `<math.h>`, with the errors that they report in `errno`.

use inbounds_ir::num::Rounding;
use inbounds_ir::{Flags, Float, FloatKind, Int, Intrinsic, Opcode, Type};
use smallvec::SmallVec;

use super::errno::Errno;
use super::names::math_stem;
use crate::eval::to_float;
use crate::machine::{Machine, Site};
use crate::stop::{Res, unsupported};
use crate::value::{Doubt, Val};

/// The functions that are no intrinsics of the evaluator, in double precision.
fn approximation(stem: &str, numbers: &[f64]) -> Option<f64> {
    Some(match (stem, numbers) {
        ("acos", &[x]) => x.acos(),
        ("acosh", &[x]) if x < 1.0 => f64::NAN,
        ("acosh", &[x]) => libm::acosh(x),
        ("asin", &[x]) => x.asin(),
        ("asinh", &[x]) => libm::asinh(x),
        ("atan", &[x]) => x.atan(),
        ("atan2", &[y, x]) => y.atan2(x),
        ("atanh", &[x]) => libm::atanh(x),
        ("cbrt", &[x]) => x.cbrt(),
        ("cosh", &[x]) => x.cosh(),
        ("erf", &[x]) => libm::erf(x),
        ("erfc", &[x]) => libm::erfc(x),
        ("exp10", &[x]) => 10f64.powf(x),
        ("expm1", &[x]) => x.exp_m1(),
        ("fdim", &[x, y]) => libm::fdim(x, y),
        ("hypot", &[x, y]) => x.hypot(y),
        ("lgamma", &[x]) => libm::lgamma(x),
        ("log1p", &[x]) => x.ln_1p(),
        ("logb", &[0.0]) => f64::NEG_INFINITY,
        ("logb", &[x]) if !x.is_finite() => x.abs(),
        ("logb", &[x]) => libm::ilogb(x).into(),
        ("remainder", &[x, y]) => libm::remainder(x, y),
        ("sinh", &[x]) => x.sinh(),
        ("tan", &[x]) => x.tan(),
        ("tanh", &[x]) => x.tanh(),
        ("tgamma", &[x]) => libm::tgamma(x),
        _ => return None,
    })
}

/// The functions that the evaluator has as intrinsics. `shape` has a letter for the result and each argument.
fn as_intrinsic(stem: &str, shape: &str) -> Option<Intrinsic> {
    let which = match (stem, shape) {
        ("ldexp" | "scalbn" | "scalbln", "f:fi") => Intrinsic::LdExp,
        ("fmin", "f:ff") => Intrinsic::MinNum,
        ("fmax", "f:ff") => Intrinsic::MaxNum,
        ("pow", "f:ff") => Intrinsic::Pow,
        ("copysign", "f:ff") => Intrinsic::CopySign,
        ("fma", "f:fff") => Intrinsic::Fma,
        ("pow" | "copysign" | "fma" | "ldexp", _) => return None,
        (_, "f:f") => Intrinsic::from_name(format!("llvm.{stem}").as_bytes())?,
        _ => return None,
    };
    (which != Intrinsic::Other).then_some(which)
}

fn error_of(stem: &str, numbers: &[Float], result: Float) -> Errno {
    if numbers.iter().any(|number| number.is_nan()) || matches!(stem, "fma" | "logb") {
        return Errno::Unchanged;
    }
    if result.is_nan() {
        return Errno::Domain;
    }
    if numbers.iter().any(|number| number.is_infinite()) {
        return Errno::Unchanged;
    }
    let may_underflow = matches!(
        stem,
        "exp" | "exp2" | "exp10" | "erfc" | "pow" | "ldexp" | "scalbn" | "scalbln" | "tgamma" | "atan2" | "nextafter"
    );
    match () {
        () if result.is_infinite() => Errno::Range,
        () if may_underflow && result.is_zero() && !numbers[0].is_zero() => Errno::Underflow,
        () => Errno::Unchanged,
    }
}

fn next_after(from: Float, to: Float) -> Float {
    let Some(order) = from.compare(to) else { return from.add(to) };
    match () {
        () if order.is_eq() => to,
        () if from.is_zero() => Float::from_bits(from.kind(), 1).copysign(to),
        () if order.is_lt() == from.is_negative() => Float::from_bits(from.kind(), from.to_bits() - 1),
        () => Float::from_bits(from.kind(), from.to_bits() + 1),
    }
}

fn float_value(number: Float) -> Val {
    number.to_int_bits().into()
}

impl Machine<'_> {
    pub(super) fn math(&mut self, name: &str, shape: &str, site: &Site) -> Res<Option<Val>> {
        let Some(kind) = self.arg_type(site, 0).float_kind() else { return Ok(None) };
        if shape.contains('p') {
            return self.math_with_pointers(name, shape, kind, site);
        }
        let Some(stem) = math_stem(name) else { return Ok(None) };
        let ty = Type::float(kind);
        let types = (0..site.args.len()).map(|index| self.arg_type(site, index));
        let is_uniform = types.chain([site.result]).all(|other| other == ty || other.is_int());
        let flags = site.function.operation(site.inst).flags;
        let exact = match as_intrinsic(stem, shape) {
            _ if !is_uniform => None,
            Some(which) => self.eval.intrinsic(which, flags, ty, &site.args, ty)?,
            None if (stem, shape) == ("fmod", "f:ff") => {
                Some(self.eval.float_arithmetic(Opcode::FRem, flags, ty, &site.args))
            }
            None => None,
        };

        let is_known = site.args.iter().all(|arg| arg.scalar().is_some_and(|scalar| scalar.is_known()));
        let computed = if is_uniform && is_known { self.compute(stem, shape, kind, site)? } else { None };
        let error = computed.as_ref().map_or(Errno::Unknown, |computed| computed.1);
        if self.is_validating() {
            // Flags allow other errors, and the host cannot tell those of the wider types.
            let is_open = error != Errno::Unchanged && (!flags.is_empty() || kind.bits() > 64);
            self.set_errno(site, if is_open { Errno::Unknown } else { error })?;
            return exact.map_or_else(|| self.eval.unknown(site.result, Doubt::Poison), Ok).map(Some);
        }
        if !is_known {
            return exact.map_or_else(|| self.eval.unknown(site.result, Doubt::Undef), Ok).map(Some);
        }
        if kind.bits() > 64 && matches!(error, Errno::Range | Errno::Underflow) && !stem.starts_with("log") {
            return unsupported(format!("a result of @{name} beyond the range of double"));
        }
        let Some((value, _)) = computed else { return Ok(None) };
        self.set_errno(site, error)?;
        Ok(Some(exact.unwrap_or(value)))
    }

    /// One result that a library may give for arguments that are all known, and its error.
    fn compute(&self, stem: &str, shape: &str, kind: FloatKind, site: &Site) -> Res<Option<(Val, Errno)>> {
        let is_float = |index: &usize| self.arg_type(site, *index).is_float();
        let scalars = (0..site.args.len()).filter(is_float).filter_map(|index| site.args[index].scalar());
        let numbers: SmallVec<[Float; 3]> = scalars.map(|scalar| to_float(scalar, kind)).collect();
        let ty = Type::float(kind);
        let plain = crate::eval::Evaluator::new(self.module, crate::eval::Mode::Run, 0);
        let result = match (stem, shape, as_intrinsic(stem, shape)) {
            (_, _, Some(which)) => {
                let value = plain.intrinsic(which, Flags::empty(), ty, &site.args, ty)?;
                let Some(Val::Scalar(value)) = value else { return Ok(None) };
                if !value.is_known() {
                    return Ok(None);
                }
                to_float(&value, kind)
            }
            ("fmod", "f:ff", _) => numbers[0].rem(numbers[1]),
            ("nextafter", "f:ff", _) if kind.bits() <= 64 => next_after(numbers[0], numbers[1]),
            ("lround" | "llround" | "lrint" | "llrint", "i:f", _) => {
                let mode = if stem.ends_with("round") { Rounding::NearestAway } else { Rounding::NearestEven };
                let width = self.eval.width(site.result)?;
                let integer = numbers[0].round_to_integral(mode).to_int(width, true);
                return Ok(Some((integer.unwrap_or(Int::signed_min(width)).into(), Errno::Unchanged)));
            }
            ("ilogb", "i:f", _) => {
                let number = numbers[0].to_f64();
                let error = if number == 0.0 || !number.is_finite() { Errno::Domain } else { Errno::Unchanged };
                let exponent = Int::from_i64(self.eval.width(site.result)?, libm::ilogb(number).into());
                return Ok(Some((exponent.into(), error)));
            }
            (_, "f:f" | "f:ff", _) => {
                let doubles: SmallVec<[f64; 3]> = numbers.iter().map(|number| number.to_f64()).collect();
                let Some(result) = approximation(stem, &doubles) else { return Ok(None) };
                Float::from_f64(kind, result)
            }
            _ => return Ok(None),
        };
        Ok(Some((float_value(result), error_of(stem, &numbers, result))))
    }

    /// The functions that store a second result. The validator leaves them alone.
    fn math_with_pointers(&mut self, name: &str, shape: &str, kind: FloatKind, site: &Site) -> Res<Option<Val>> {
        if self.is_validating() || kind.bits() > 64 {
            return Ok(None);
        }
        let ty = Type::float(kind);
        let number = to_float(self.eval.definite(&site.args[0], "the argument")?, kind).to_f64();
        let rounded = |number| float_value(Float::from_f64(kind, number));
        Ok(Some(match (name, shape) {
            ("frexp" | "frexpf", "f:fp") => {
                let (fraction, exponent) = libm::frexp(number);
                self.store(&site.args[1], &Int::from_i64(32, exponent.into()).into(), Type::I32, 1)?;
                rounded(fraction)
            }
            ("modf" | "modff", "f:fp") => {
                let (fraction, whole) = libm::modf(number);
                self.store(&site.args[1], &rounded(whole), ty, 1)?;
                rounded(fraction)
            }
            ("sincos" | "sincosf", "v:fpp") => {
                self.store(&site.args[1], &rounded(number.sin()), ty, 1)?;
                self.store(&site.args[2], &rounded(number.cos()), ty, 1)?;
                self.set_errno(site, if number.is_infinite() { Errno::Domain } else { Errno::Unchanged })?;
                Val::NOTHING
            }
            _ => return Ok(None),
        }))
    }
}
