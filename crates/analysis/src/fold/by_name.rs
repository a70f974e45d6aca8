//! The rarer intrinsics, which are known by their names.

use inbounds_ir::num::Rounding;
use inbounds_ir::{Constant, Float, Int, Intrinsic, Module, Opcode, Operation, Type, Value};

use super::float::portable;
use super::{build, elementary, lanewise};

/// `stem` is the intrinsic's name without `llvm.` and without its types.
pub(super) fn call(m: &Module, stem: &str, ty: Type, args: &[Value]) -> Option<Value> {
    let scalar = m.scalar_type(ty);
    match stem {
        "smul.fix" | "smul.fix.sat" | "umul.fix" | "umul.fix.sat" => {
            lanewise(m, ty, args, |lanes| fixed_product(m, stem, scalar, lanes))
        }
        "get.active.lane.mask" => {
            let first = m.as_int(args[0])?.to_u128()?;
            let end = m.as_int(args[1])?.to_u128()?;
            if first >= end {
                Some(m.zero(ty))
            } else {
                build(m, ty, |lane| Some(Value::bool(u128::from(lane) < end - first)))
            }
        }
        "vector.extract" => build(m, ty, |lane| m.member(args[0], m.as_u64(args[1])?.checked_add(lane)?)),
        "vector.insert" => {
            let start = m.as_u64(args[2])?;
            let len = m.member_count(m.constant_type(args[1]))?;
            build(m, ty, |lane| match lane.checked_sub(start) {
                Some(inserted) if inserted < len => m.member(args[1], inserted),
                _ => m.member(args[0], lane),
            })
        }
        "frexp" | "modf" => build(m, ty, |part| {
            let ty = m.member_type(ty, part)?;
            lanewise(m, ty, args, |lanes| {
                taken_apart(m, stem, lanes[0], m.scalar_type(ty)).map(|parts| parts[part as usize])
            })
        }),
        "ldexp" => lanewise(m, ty, args, |lanes| scaled(m, lanes[0], lanes[1])),
        "lround" | "llround" | "lrint" | "llrint" => lanewise(m, ty, args, |lanes| {
            let mode = if stem.ends_with("round") { Rounding::NearestAway } else { Rounding::NearestEven };
            Some(m.const_int(portable(m, lanes[0])?.round_to_integral(mode).to_int(scalar.int_width()?, true)?))
        }),
        "vector.reduce.fadd" | "vector.reduce.fmul" => {
            let step = Operation::new(if stem.ends_with("add") { Opcode::FAdd } else { Opcode::FMul }, ty);
            lanes_of(m, args[1])?
                .into_iter()
                .try_fold(args[0], |total, lane| super::operation(m, &step, &[total, lane]))
        }
        "vector.reduce.fmax" | "vector.reduce.fmin" | "vector.reduce.fmaximum" | "vector.reduce.fminimum" => {
            let step = match &stem["vector.reduce.f".len()..] {
                "max" => Intrinsic::MaxNum,
                "min" => Intrinsic::MinNum,
                "maximum" => Intrinsic::Maximum,
                _ => Intrinsic::Minimum,
            };
            let lanes = lanes_of(m, args[0])?;
            lanes[1..].iter().try_fold(lanes[0], |total, &lane| super::intrinsic(m, step, ty, &[total, lane]))
        }
        "experimental.cttz.elts" => {
            let lanes = lanes_of(m, args[0])?;
            let first = lanes.iter().position(|lane| !lane.is_zero()).unwrap_or(lanes.len());
            let is_known = lanes.get(first).is_none_or(|&lane| m.as_int(lane).is_some());
            is_known.then(|| m.int(ty, first as i64))
        }
        "clmul" => lanewise(m, ty, args, |lanes| {
            let a = m.as_int(lanes[0]).filter(|a| a.width() <= 128)?;
            let b = m.as_int(lanes[1])?;
            let terms = (0..a.width()).filter(|&bit| b.get_bit(bit)).map(|bit| a.shl(bit));
            Some(m.const_int(terms.fold(Int::zero(a.width()), |sum, term| sum.xor(&term))))
        }),
        "vector.splice.left" | "vector.splice.right" => {
            let len = m.member_count(ty)?;
            let offset = m.as_u64(args[2])?;
            let first = if stem.ends_with("left") { offset } else { len.checked_sub(offset)? };
            build(m, ty, |lane| {
                m.member(args[..2].get(((first + lane) / len) as usize).copied()?, (first + lane) % len)
            })
        }
        _ if stem.starts_with("vector.interleave") && args.iter().all(|&arg| arg == args[0] && is_splat(m, arg)) => {
            Some(m.splat(ty, m.member(args[0], 0)?))
        }
        _ if stem.starts_with("vector.deinterleave") && is_splat(m, args[0]) => {
            build(m, ty, |part| Some(m.splat(m.member_type(ty, part)?, m.member(args[0], 0)?)))
        }
        _ if stem.starts_with("vector.interleave") => {
            build(m, ty, |lane| m.member(args[lane as usize % args.len()], lane / args.len() as u64))
        }
        _ if stem.starts_with("vector.deinterleave") => {
            let count = m.member_count(ty)?;
            build(m, ty, |part| build(m, m.member_type(ty, part)?, |lane| m.member(args[0], lane * count + part)))
        }
        "sincos" => build(m, ty, |part| call(m, if part == 0 { "sin" } else { "cos" }, m.member_type(ty, part)?, args)),
        "asin" | "acos" | "atan" | "atan2" | "tan" | "sinh" | "cosh" | "tanh" | "sin" | "cos" | "exp" | "exp2"
        | "exp10" | "log" | "log2" | "log10" | "pow" | "powi" | "sqrt" => lanewise(m, ty, args, |lanes| {
            if lanes.iter().any(|lane| lane.is_poison()) {
                return Some(m.poison(scalar));
            }
            elementary(m, stem, scalar.float_kind()?, lanes)
        }),
        _ => None,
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
    let width = ty.int_width()?;
    let signed = stem.starts_with('s');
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

fn is_splat(m: &Module, vector: Value) -> bool {
    matches!(m.constant(vector), Some(Constant::Splat(_) | Constant::Zero | Constant::Poison))
}

fn lanes_of(m: &Module, vector: Value) -> Option<Vec<Value>> {
    let len = m.member_count(m.constant_type(vector)).filter(|&len| len <= super::MEMBER_LIMIT)?;
    (0..len).map(|lane| m.member(vector, lane)).collect()
}

/// The two results of `frexp` or `modf`. An exponent has the type `part`, if that is an integer.
fn taken_apart(m: &Module, stem: &str, value: Value, part: Type) -> Option<[Value; 2]> {
    if value.is_poison() {
        return Some([m.poison(part); 2]);
    }
    let x = portable(m, value).filter(|x| x.kind().bits() <= 64)?;
    let float = |number: Float| m.const_float(number);
    if stem == "modf" {
        let whole = x.round_to_integral(Rounding::TowardZero);
        let fraction = if x.is_infinite() { Float::zero(x.kind()) } else { x.sub(whole) };
        return (!x.is_nan()).then(|| [float(fraction.copysign(x)), float(whole)]);
    }
    let exponent_type = if part.is_int() { part } else { Type::I32 };
    if x.is_nan() || x.is_infinite() {
        return Some([float(x.add(x)), m.zero(exponent_type)]);
    }
    let (fraction, exponent) = libm::frexp(x.to_f64());
    let fits = exponent_type.int_width()? >= 16;
    fits.then(|| [float(Float::from_f64(x.kind(), fraction)), m.int(exponent_type, exponent.into())])
}

fn scaled(m: &Module, value: Value, power: Value) -> Option<Value> {
    let x = portable(m, value).filter(|x| x.kind().bits() <= 64 && !x.is_nan())?;
    let power = m.as_i64(power)?.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
    let wide = libm::ldexp(x.to_f64(), power);
    let result = Float::from_f64(x.kind(), wide);
    (!result.is_denormal()).then(|| m.const_float(result))
}
