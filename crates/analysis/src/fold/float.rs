//! Floating-point arithmetic on scalar constants, in the default environment.

use inbounds_ir::{Float, FloatKind, Module, Opcode, Operation, Value};

pub(super) fn binary(m: &Module, operation: &Operation, a: Value, b: Value) -> Option<Value> {
    if a.is_poison() || b.is_poison() {
        return Some(m.poison(operation.ty));
    }
    if a.is_undef() || b.is_undef() {
        return Some(if a == b { a } else { m.const_float(Float::nan(operation.ty.float_kind()?)) });
    }
    let result = float_binary(operation.opcode, portable(m, a)?, portable(m, b)?);
    (!result.is_denormal()).then(|| m.const_float(result))
}

pub fn float_binary(opcode: Opcode, a: Float, b: Float) -> Float {
    match opcode {
        Opcode::FAdd => a.add(b),
        Opcode::FSub => a.sub(b),
        Opcode::FMul => a.mul(b),
        Opcode::FDiv => a.div(b),
        _ => a.rem(b),
    }
}

/// A float on which all targets agree: some flush denormals, and pairs of doubles round in ways of their own.
pub(super) fn portable(m: &Module, value: Value) -> Option<Float> {
    m.as_float(value).filter(|float| !float.is_denormal() && float.kind() != FloatKind::PpcDoubleDouble)
}

pub(super) fn negate(m: &Module, value: Value) -> Option<Value> {
    if value.is_undef_or_poison() { Some(value) } else { Some(m.const_float(m.as_float(value)?.neg())) }
}
