//! The rarer intrinsics, which are known by their names.

use inbounds_ir::{Int, Module, Type, Value};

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
