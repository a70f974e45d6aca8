//! Taking constant pointers apart.

use inbounds_ir::{Int, Module, Opcode, Value};

use crate::pointer::{Gep, wrap};

/// How many nested expressions and aliases are looked through.
pub(super) const NESTING_LIMIT: usize = 16;

/// A constant pointer as a base and an offset.
pub(super) fn split_constant(m: &Module, mut pointer: Value) -> (Value, i64) {
    let mut total = 0_i64;
    let ty = m.constant_type(pointer);
    let width = m.index_width(ty);
    if !ty.is_ptr() {
        return (pointer, 0);
    }
    for _ in 0..NESTING_LIMIT {
        let Some(expr) = m.as_expr(pointer).filter(|expr| expr.operation.opcode == Opcode::Gep) else { break };
        let gep = Gep::new(&expr.operation, &expr.operands);
        let Some(offset) = gep.constant_offset(m, width) else { break };
        pointer = gep.base;
        total = wrap(total.wrapping_add(offset), width);
    }
    (pointer, total)
}

/// The address of a pointer that is made from `null` or from an integer.
pub(super) fn known_address(m: &Module, pointer: Value) -> Option<Int> {
    let ty = m.constant_type(pointer);
    let space = ty.address_space().filter(|&space| !m.layout.is_non_integral(space))?;
    let bits = m.layout.pointer_bits(space);
    let (base, offset) = split_constant(m, pointer);
    let start = match m.as_expr(base) {
        Some(expr) if expr.operation.opcode == Opcode::IntToPtr => m.as_int(expr.operands[0])?.zext_or_trunc(bits),
        _ if base.is_zero() => Int::zero(bits),
        _ => return None,
    };
    (offset == 0 || bits == m.index_width(ty)).then(|| start.add(&Int::from_i64(bits, offset)))
}
