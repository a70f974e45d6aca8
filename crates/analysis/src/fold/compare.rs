//! Comparisons of scalar constants.

use std::cmp::Ordering;

use inbounds_ir::{FloatPredicate, GlobalKind, IntPredicate, Linkage, Module, Opcode, Type, UnnamedAddr, Value};

use super::address::{known_address, split_constant};

pub(super) fn floats(m: &Module, predicate: FloatPredicate, a: Value, b: Value) -> Option<Value> {
    if a.is_poison() || b.is_poison() {
        return Some(m.poison(Type::I1));
    }
    let plain = |value| m.as_float(value).filter(|float| !float.is_denormal());
    // Undef may be a NaN.
    let order = if a.is_undef() || b.is_undef() { None } else { plain(a)?.compare(plain(b)?) };
    Some(Value::bool(predicate.holds_for(order)))
}

pub(super) fn ints(m: &Module, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
    let number = |value| m.as_int(value).or_else(|| known_address(m, value));
    if let (Some(a), Some(b)) = (number(a), number(b)) {
        return Some(Value::bool(predicate.evaluate(&a, &b)));
    }
    if a.is_poison() || b.is_poison() {
        return Some(m.poison(Type::I1));
    }
    if (a.is_undef() || b.is_undef()) && (predicate.is_equality() || a == b) {
        return Some(m.undef(Type::I1));
    }
    if a == b || a.is_undef() || b.is_undef() {
        return Some(Value::bool(predicate.holds_for(Ordering::Equal)));
    }
    let (a, b) = match (as_pointer(m, a), as_pointer(m, b)) {
        (Some(a), Some(b)) if m.constant_type(a) == m.constant_type(b) => (a, b),
        (Some(a), None) if b.is_zero() => (a, m.zero(m.constant_type(a))),
        (None, Some(b)) if a.is_zero() => (m.zero(m.constant_type(b)), b),
        _ => return None,
    };
    pointers(m, predicate, a, b).map(Value::bool)
}

/// A pointer itself, or the one whose whole address an integer is.
fn as_pointer(m: &Module, value: Value) -> Option<Value> {
    let ty = m.constant_type(value);
    if ty.is_ptr() {
        return Some(value);
    }
    let pointer = m.as_expr(value).filter(|expr| expr.operation.opcode == Opcode::PtrToInt)?.operands[0];
    (m.bit_size(m.constant_type(pointer)) == m.bit_size(ty)).then_some(pointer)
}

/// The size of a global that has an address of its own. A function counts as one byte.
fn extent(m: &Module, base: Value) -> Option<u64> {
    let global = m.global(base.as_global()?);
    match global.kind {
        _ if global.linkage == Linkage::ExternWeak => None,
        GlobalKind::Variable(_) => Some(m.alloc_size(global.value_type).unwrap_or(0)),
        GlobalKind::Function(_) => Some(1),
        _ => None,
    }
}

fn pointers(m: &Module, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
    let (base_a, offset_a) = split_constant(m, a);
    let (base_b, offset_b) = split_constant(m, b);
    if base_a == base_b && (predicate.is_equality() || offset_a == offset_b) {
        return Some(predicate.holds_for(offset_a.cmp(&offset_b)));
    }
    // How many bytes of its object are left from a pointer on.
    let room = |base, offset: i64| extent(m, base)?.checked_sub(u64::try_from(offset).ok()?);
    let room_a = room(base_a, offset_a);
    let room_b = room(base_b, offset_b);
    let is_above_null = |pointer: Value, room: Option<u64>| {
        m.constant_type(pointer) == Type::PTR
            && (room.is_some() || matches!(m.constant(pointer), Some(inbounds_ir::Constant::BlockAddress { .. })))
    };
    let order = if predicate.is_signed() {
        return None;
    } else if base_a == base_b {
        if room_a.is_none() || room_b.is_none() {
            return None;
        }
        offset_a.cmp(&offset_b)
    } else if b.is_zero() && is_above_null(a, room_a) {
        Ordering::Greater
    } else if a.is_zero() && is_above_null(b, room_b) {
        Ordering::Less
    } else {
        let is_unique = |base: Value| {
            base.as_global()
                .is_some_and(|id| !m.is_interposable(id) && m.global(id).unnamed_addr != UnnamedAddr::Global)
        };
        let are_distinct =
            predicate.is_equality() && room_a? > 0 && room_b? > 0 && is_unique(base_a) && is_unique(base_b);
        if !are_distinct {
            return None;
        }
        Ordering::Less
    };
    Some(predicate.holds_for(order))
}
