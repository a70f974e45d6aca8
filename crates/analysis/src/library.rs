//! Calls of the C library: which ones the optimizer may know by name, and the mathematical ones on constants.

use inbounds_ir::{AttrKind, Call, FloatKind, Function, Inst, Module, Sym, Value};

/// Whether the function may treat `name` as the C library's.
pub fn allows_builtin(m: &Module, f: &Function, name: &[u8]) -> bool {
    let attrs = m.function_attrs(m.function_info(f.id()).attrs);
    attrs.string(Sym::NO_BUILTINS).is_none() && attrs.string(m.sym([b"no-builtin-", name].concat())).is_none()
}

/// Whether the function may get a block transfer that it did not have, which can become a call of `name`.
pub fn may_add_transfer(m: &Module, f: &Function, name: &str) -> bool {
    !matches!(m.name(f.id()), b"memset" | b"memcpy" | b"memmove") && allows_builtin(m, f, name.as_bytes())
}

/// Whether a call may be taken to do what its callee's name and attributes say.
pub fn is_builtin(call: &Call) -> bool {
    call.sig.bundles.is_empty() && (!call.has(AttrKind::NoBuiltin) || call.function_attrs()[0].has(AttrKind::Builtin))
}

/// The result of a function of `math.h` on constants, if it leaves `errno` alone.
#[inline]
pub fn folded_math(m: &Module, f: &Function, inst: Inst) -> Option<Value> {
    let (ty, args) = (f.result_type(inst), f.call_args(inst));
    let kind = ty.float_kind().filter(|_| args.iter().all(|&arg| arg.is_constant() && m.constant_type(arg) == ty))?;
    let call = f
        .as_call(m, inst)
        .filter(|call| is_builtin(call) && !call.has(AttrKind::StrictFp) && call.sig.convention == 0)?;
    let name = m.name(call.target.filter(|&id| m.global(id).is_declaration() && call.intrinsic.is_none())?);
    let stem = match kind {
        FloatKind::Double => name,
        FloatKind::Single => name.strip_suffix(b"f")?,
        _ => return None,
    };
    let arity = if matches!(stem, b"pow" | b"atan2" | b"fmod" | b"remainder") { 2 } else { 1 };
    let is_known = args.len() == arity && !matches!(stem, b"powi" | b"ldexp" | b"exp10");
    let value = is_known.then(|| crate::fold::elementary(m, str::from_utf8(stem).ok()?, kind, args))??;
    // A result that has underflowed to zero sets `errno`.
    let may_underflow = matches!(stem, b"exp" | b"exp2" | b"pow" | b"atan2") && m.as_float(value)?.is_zero();
    (!may_underflow && allows_builtin(m, f, name)).then_some(value)
}
