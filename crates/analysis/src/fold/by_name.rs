//! Elementary functions, and the rarer intrinsics, which are known by their names.

use inbounds_ir::{Float, FloatKind, Int, Module, Type, Value};

use super::{build, lanewise};

/// `stem` is the intrinsic's name without `llvm.` and without its types.
pub(super) fn call(m: &Module, stem: &str, ty: Type, args: &[Value]) -> Option<Value> {
    let scalar = m.scalar_type(ty);
    match stem {
        "smul.fix" | "smul.fix.sat" | "umul.fix" | "umul.fix.sat" => {
            lanewise(m, ty, args, |lanes| fixed_product(m, stem, scalar, lanes))
        }
        "get.active.lane.mask" => {
            let (first, end) = (m.as_int(args[0])?.to_u128()?, m.as_int(args[1])?.to_u128()?);
            if first >= end {
                Some(m.zero(ty))
            } else {
                build(m, ty, |lane| Some(Value::bool(u128::from(lane) < end - first)))
            }
        }
        "vector.extract" => build(m, ty, |lane| m.member(args[0], m.as_u64(args[1])?.checked_add(lane)?)),
        "vector.insert" => {
            let (start, len) = (m.as_u64(args[2])?, m.member_count(m.constant_type(args[1]))?);
            build(m, ty, |lane| {
                lane.checked_sub(start)
                    .filter(|&lane| lane < len)
                    .map_or_else(|| m.member(args[0], lane), |lane| m.member(args[1], lane))
            })
        }
        _ if stem.starts_with("vector.interleave") => {
            build(m, ty, |lane| m.member(args[lane as usize % args.len()], lane / args.len() as u64))
        }
        _ if stem.starts_with("vector.deinterleave") => {
            let count = m.member_count(ty)?;
            build(m, ty, |part| build(m, m.member_type(ty, part)?, |lane| m.member(args[0], lane * count + part)))
        }
        "sincos" => build(m, ty, |part| call(m, if part == 0 { "sin" } else { "cos" }, m.member_type(ty, part)?, args)),
        _ => lanewise(m, ty, args, |lanes| elementary(m, stem, scalar.float_kind()?, lanes)),
    }
}

/// Rounds towards negative infinity.
fn fixed_product(m: &Module, stem: &str, ty: Type, args: &[Value]) -> Option<Value> {
    if args.iter().any(|arg| arg.is_poison()) {
        return Some(m.poison(ty));
    }
    if args[..2].iter().any(|arg| arg.is_undef()) {
        return Some(m.zero(ty));
    }
    let (width, signed) = (ty.int_width()?, stem.starts_with('s'));
    let widen = |int: Int| if signed { int.sext(2 * width + 1) } else { int.zext(2 * width + 1) };
    let exact = widen(m.as_int(args[0])?).mul(&widen(m.as_int(args[1])?)).ashr(m.as_u64(args[2])?.try_into().ok()?);
    let result = match exact.trunc(width) {
        fitting if !stem.ends_with(".sat") || widen(fitting.clone()) == exact => fitting,
        _ if !signed => Int::all_ones(width),
        _ if exact.is_negative() => Int::signed_min(width),
        _ => Int::signed_max(width),
    };
    Some(m.const_int(result))
}

/// Computed by a software library in `double`, and only where that gives a normal number or zero.
pub(crate) fn elementary(m: &Module, stem: &str, kind: FloatKind, args: &[Value]) -> Option<Value> {
    let number = |index: usize| {
        m.as_float(*args.get(index)?).filter(|float| kind.bits() <= 64 && !float.is_denormal()).map(Float::to_f64)
    };
    let power = || m.as_i64(args[1]).map(|power| power.clamp(i32::MIN.into(), i32::MAX.into()) as i32);
    let x = number(0).filter(|x| x.is_finite())?;
    let exact = match stem {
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
        "pow" => libm::pow(x, number(1)?),
        "atan2" => libm::atan2(x, number(1).filter(|&y| y != 0.0 || x != 0.0)?),
        "fmod" => libm::fmod(x, number(1)?),
        "remainder" => libm::remainder(x, number(1)?),
        "sqrt" => libm::sqrt(x),
        "powi" => libm::pow(x, power()?.into()),
        "ldexp" => libm::ldexp(x, power()?),
        _ => return None,
    };
    let result = Float::from_f64(kind, exact);
    (exact.is_finite() && !result.is_denormal()).then(|| m.const_float(result))
}
