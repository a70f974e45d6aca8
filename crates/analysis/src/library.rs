//! Calls of the maths library on constants.

use inbounds_ir::{AttrKind, Function, Inst, Intrinsic, Module, Value};
use inbounds_target::library::LibraryFunction;

/// The result of a function of `math.h` on constants, if it leaves `errno` alone.
#[inline]
pub fn folded_math(m: &Module, f: &Function, inst: Inst) -> Option<Value> {
    folded_math_of(m, f, inst, f.call_args(inst))
}

/// The same, if the call had these arguments.
#[inline]
pub fn folded_math_of(m: &Module, f: &Function, inst: Inst, args: &[Value]) -> Option<Value> {
    let ty = f.result_type(inst);
    let kind = ty.float_kind()?;
    if !args.iter().all(|&arg| arg.is_constant()) {
        return None;
    }
    let call = f.as_call(m, inst).filter(|call| !call.has(AttrKind::StrictFp))?;
    if !m.global(call.target?).is_declaration() {
        return None;
    }
    let stem = LibraryFunction::called_by(m, f, &call)?.stem;
    if let Some(intrinsic) = exact_math_intrinsic(stem) {
        return crate::fold::intrinsic(m, intrinsic, ty, args);
    }
    let value = crate::fold::elementary(m, stem, kind, args)?;
    let result = m.as_float(value)?;
    let may_have_underflowed = result.is_zero() && matches!(stem, "exp" | "exp2" | "exp10" | "pow" | "atan2" | "ldexp");
    (!result.is_infinite() && !may_have_underflowed).then_some(value)
}

/// The intrinsic that does all that a function of `math.h` does, for those that never set `errno`.
pub fn exact_math_intrinsic(stem: &str) -> Option<Intrinsic> {
    use Intrinsic::*;
    Some(match stem {
        "fabs" => FAbs,
        "floor" => Floor,
        "ceil" => Ceil,
        "trunc" => Trunc,
        "round" => Round,
        "roundeven" => RoundEven,
        "rint" => Rint,
        "nearbyint" => NearbyInt,
        "copysign" => CopySign,
        "fmin" => MinNum,
        "fmax" => MaxNum,
        _ => return None,
    })
}
