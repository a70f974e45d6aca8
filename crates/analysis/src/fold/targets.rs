//! Intrinsics of x86 and NVPTX that are plain floating-point arithmetic, on constants.

use inbounds_ir::num::Rounding;
use inbounds_ir::{Float, FloatKind, Int, Intrinsic, Module, Opcode, Type, Value};

use crate::constrained::{Constrained, Exceptions, Plain};

pub(super) fn call(m: &Module, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
    match name.strip_prefix("llvm.")?.split_once('.')? {
        ("x86", rest) => x86_conversion(m, rest, ty, args),
        ("nvvm", rest) => ptx(m, rest, ty, args),
        _ => None,
    }
}

/// `cvtss2si` and its kin, where neither the rounding mode nor the range matters.
fn x86_conversion(m: &Module, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
    let (_, instruction) = name.split_once('.')?;
    let rest = instruction.trim_start_matches('v').strip_prefix("cvt")?;
    let truncates = rest.starts_with('t');
    let (source, target) = rest.trim_start_matches('t').split_once('2')?;
    let is_signed = match target.trim_end_matches(char::is_numeric) {
        "si" => true,
        "usi" => false,
        _ => return None,
    };
    if !matches!(source, "ss" | "sd") || !m.constant_type(*args.first()?).is_vector() {
        return None;
    }
    let x = m.as_float(m.member(args[0], 0)?)?;
    let whole = x.round_to_integral(Rounding::TowardZero);
    if !truncates && whole != x {
        return None;
    }
    Some(m.const_int(whole.to_int(ty.int_width()?, is_signed)?))
}

fn flushed(number: Float) -> Float {
    if number.is_denormal() { Float::zero(number.kind()).copysign(number) } else { number }
}

/// The NaN that PTX's instructions give.
fn canonical_nan(kind: FloatKind) -> Float {
    Float::from_bits(kind, (1 << (kind.bits() - 1)) - 1)
}

fn ptx(m: &Module, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
    let operation = name.split('.').next()?;
    let has = |word| name.split('.').any(|part| part == word);
    if has("approx") || has("relu") || has("sat") || has("oob") || has("satfinite") {
        return None;
    }
    let flush = |number: Float| if has("ftz") { flushed(number) } else { number };
    let float = |index: usize| {
        let number = m.as_float(*args.get(index)?)?;
        matches!(number.kind(), FloatKind::Single | FloatKind::Double).then(|| flush(number))
    };
    let modes =
        [("rn", Rounding::NearestEven), ("rz", Rounding::TowardZero), ("rm", Rounding::Down), ("rp", Rounding::Up)];
    let rounding = modes.into_iter().find(|(word, _)| has(word)).map(|(_, mode)| mode);
    let exact = |plain, args: &[Value]| {
        let call = Constrained { plain, args, rounding: Some(rounding?), exceptions: Exceptions::Ignored };
        m.as_float(super::constrained(m, &call, ty)?.value)
            .filter(|&result| !result.is_nan() && flush(result) == result)
    };
    let binary = |opcode, a: Float, b: Float| exact(Plain::Inst(opcode), &[m.const_float(a), m.const_float(b)]);
    let number = || float(0).filter(|x| !x.is_nan());
    let result = match operation {
        "fmin" | "fmax" => {
            // An undefined operand may be the other one, with either sign.
            let a = float(usize::from(args.first()?.is_undef()))?;
            let b = float(usize::from(!args.get(1)?.is_undef()))?;
            let b = if args[1].is_undef() && has("xorsign") { b.abs() } else { b };
            extreme(name, a, b)?
        }
        "f2i" | "f2ui" | "f2ll" | "f2ull" | "d2i" | "d2ui" | "d2ll" | "d2ull" => {
            let x = float(0)?;
            let width = ty.int_width()?;
            if x.is_nan() {
                let is_narrow = width == 32 && x.kind() == FloatKind::Single;
                return Some(m.const_int(if is_narrow { Int::zero(width) } else { Int::signed_min(width) }));
            }
            let saturating = if operation.contains('u') { Intrinsic::FpToUiSat } else { Intrinsic::FpToSiSat };
            return super::intrinsic(m, saturating, ty, &[m.const_float(x.round_to_integral(rounding?))]);
        }
        "fabs" => number()?.abs(),
        "floor" => number()?.round_to_integral(Rounding::Down),
        "ceil" => number()?.round_to_integral(Rounding::Up),
        "trunc" => number()?.round_to_integral(Rounding::TowardZero),
        "round" => number()?.round_to_integral(Rounding::NearestEven),
        "saturate" => {
            let x = float(0)?;
            let one = Float::one(x.kind());
            match x.compare(one) {
                Some(order) if order.is_gt() => one,
                Some(_) if !x.is_negative() => x,
                _ => Float::zero(x.kind()),
            }
        }
        "add" => binary(Opcode::FAdd, float(0)?, float(1)?)?,
        "mul" => binary(Opcode::FMul, float(0)?, float(1)?)?,
        "div" => binary(Opcode::FDiv, float(0)?, float(1)?)?,
        "rcp" => binary(Opcode::FDiv, Float::one(ty.float_kind()?), float(0)?)?,
        "sqrt" => exact(Plain::Call(Intrinsic::Sqrt), &[m.const_float(float(0)?)])?,
        "fma" => exact(Plain::Call(Intrinsic::Fma), &[float(0)?, float(1)?, float(2)?].map(|x| m.const_float(x)))?,
        _ => return None,
    };
    (ty.float_kind() == Some(result.kind())).then(|| m.const_float(result))
}

fn extreme(name: &str, a: Float, b: Float) -> Option<Float> {
    let kind = a.kind();
    if (a.is_nan() && b.is_nan()) || (name.contains(".nan") && (a.is_nan() || b.is_nan())) {
        return (kind == FloatKind::Single).then(|| canonical_nan(kind));
    }
    let joins_signs = name.contains(".xorsign.abs");
    let [x, y] = if joins_signs { [a.abs(), b.abs()] } else { [a, b] };
    let takes_first = match x.compare(y) {
        Some(order) => order.then(y.is_negative().cmp(&x.is_negative())).is_gt() == name.starts_with("fmax"),
        None => y.is_nan(),
    };
    let chosen = if takes_first { x } else { y };
    Some(if joins_signs && a.is_negative() != b.is_negative() { chosen.neg() } else { chosen })
}
