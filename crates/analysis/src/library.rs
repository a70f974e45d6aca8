//! Calls of the maths library on constants.

use inbounds_ir::{AttrKind, Function, Inst, Module, Value};
use inbounds_target::library::LibraryFunction;

/// The result of a function of `math.h` on constants, if it leaves `errno` alone.
#[inline]
pub fn folded_math(m: &Module, f: &Function, inst: Inst) -> Option<Value> {
    let ty = f.result_type(inst);
    let kind = ty.float_kind()?;
    let args = f.call_args(inst);
    if !args.iter().all(|&arg| arg.is_constant() && m.constant_type(arg) == ty) {
        return None;
    }
    let call = f.as_call(m, inst).filter(|call| !call.has(AttrKind::StrictFp))?;
    if !m.global(call.target?).is_declaration() {
        return None;
    }
    let stem = LibraryFunction::called_by(m, f, &call)?.stem;
    let value = crate::fold::elementary(m, stem, kind, args)?;
    let result = m.as_float(value)?;
    let may_have_underflowed = result.is_zero() && matches!(stem, "exp" | "exp2" | "exp10" | "pow" | "atan2");
    (!result.is_infinite() && !may_have_underflowed).then_some(value)
}
