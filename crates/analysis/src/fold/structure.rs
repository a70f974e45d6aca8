//! Choosing from and building constant vectors and aggregates.

use inbounds_ir::{Module, Type, TypeKind, Value};

use super::{build, is_well_defined, lanewise};

pub(super) fn select(m: &Module, ty: Type, operands: &[Value]) -> Option<Value> {
    let choose = |parts: &[Value]| {
        let &[condition, if_true, if_false] = parts else { return None };
        let covers =
            |kept: Value, dropped: Value| dropped.is_poison() || (dropped.is_undef() && is_well_defined(m, kept));
        match condition.as_bool() {
            Some(holds) => Some(if holds { if_true } else { if_false }),
            None if condition.is_poison() => Some(m.poison(m.constant_type(if_true))),
            None if condition.is_undef() => Some(if if_true.is_undef_or_poison() { if_true } else { if_false }),
            None if if_true == if_false || covers(if_true, if_false) => Some(if_true),
            None => covers(if_false, if_true).then_some(if_false),
        }
    };
    choose(operands).or_else(|| lanewise(m, ty, operands, choose))
}

pub(super) fn extract_element(m: &Module, ty: Type, vector: Value, index: Value) -> Option<Value> {
    if vector.is_poison() || index.is_undef_or_poison() {
        return Some(m.poison(ty));
    }
    let index = m.as_int(index)?.to_u64().unwrap_or(u64::MAX);
    match m.member_count(m.constant_type(vector)) {
        Some(len) if index >= len => Some(m.poison(ty)),
        _ => m.member(vector, index),
    }
}

pub(super) fn insert_element(m: &Module, ty: Type, operands: &[Value]) -> Option<Value> {
    let &[vector, lane, index] = operands else { return None };
    if index.is_undef_or_poison() {
        return Some(m.poison(ty));
    }
    let index = m.as_int(index)?.to_u64().unwrap_or(u64::MAX);
    if index >= m.member_count(ty)? {
        return Some(m.poison(ty));
    }
    build(m, ty, |at| if at == index { Some(lane) } else { m.member(vector, at) })
}

pub(super) fn shuffle(m: &Module, ty: Type, operands: &[Value]) -> Option<Value> {
    let &[first, second, mask] = operands else { return None };
    let TypeKind::Vector { element, len, .. } = m.kind(m.constant_type(first)) else { return None };
    let pick = |selector: Value| match m.as_u64(selector) {
        None => Some(m.poison(element)),
        Some(index) if index < len.into() => m.member(first, index),
        Some(index) => m.member(second, index - u64::from(len)),
    };
    lanewise(m, ty, &[mask], |lanes| pick(lanes[0]))
}

pub(super) fn insert_value(m: &Module, aggregate: Value, member: Value, path: &[Value]) -> Option<Value> {
    let Some((&first, rest)) = path.split_first() else { return Some(member) };
    let index = m.as_u64(first)?;
    let replaced = insert_value(m, m.member(aggregate, index)?, member, rest)?;
    build(m, m.constant_type(aggregate), |at| if at == index { Some(replaced) } else { m.member(aggregate, at) })
}
