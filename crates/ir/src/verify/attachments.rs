//! The metadata of instructions, debug information apart.

use super::access_tags::{CheckedTypes, is_access_tag};
use super::{Check, require};
use crate::{Field, Function, Inst, Int, Md, Module, Opcode, Sym, Type};

pub fn check(m: &Module, f: &Function, inst: Inst, types: &mut CheckedTypes) -> Check {
    let opcode = f.opcode(inst);
    let ty = f.result_type(inst);
    let is_call = opcode.is_call_like();
    let accesses_memory =
        is_call || matches!(opcode, Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::VaArg);
    for &(kind, node) in m.attached(f.attachments(inst)) {
        let fields = &*m.node(node).fields;
        let only_i64 = || {
            if let [Field::Value(value)] = *fields {
                m.as_u64(value).filter(|_| m.constant_type(value) == Type::I64)
            } else {
                None
            }
        };
        let loads_pointer = opcode == Opcode::Load && ty.is_ptr();
        let is_valid = match kind {
            Sym::RANGE => (opcode == Opcode::Load || is_call) && are_ranges(m, fields, m.scalar_type(ty), false),
            Sym::NOALIAS_ADDRSPACE => accesses_memory && are_ranges(m, fields, Type::I32, false),
            Sym::NONNULL => loads_pointer && fields.is_empty(),
            Sym::NOFREE => opcode == Opcode::IntToPtr && fields.is_empty(),
            Sym::ALIGN => loads_pointer && only_i64().and_then(crate::Align::new).is_some(),
            Sym::DEREFERENCEABLE | Sym::DEREFERENCEABLE_OR_NULL => {
                ty.is_ptr() && matches!(opcode, Opcode::Load | Opcode::IntToPtr) && only_i64().is_some()
            }
            Sym::INVARIANT_GROUP => matches!(opcode, Opcode::Load | Opcode::Store),
            Sym::FPMATH => {
                let is_accuracy = |float: crate::Float| {
                    float.kind() == crate::FloatKind::Single && float.to_f64().is_finite() && float.to_f64() > 0.0
                };
                crate::typing::takes_fast_math(m, ty)
                    && matches!(*fields, [Field::Value(value)] if m.as_float(value).is_some_and(is_accuracy))
            }
            Sym::ALIAS_SCOPE | Sym::NOALIAS => check_scope_list(m, node).map(|()| true)?,
            Sym::TBAA => accesses_memory && is_access_tag(m, fields, types),
            Sym::PROF => is_profile(m, f, inst, fields),
            Sym::ACCESS_GROUP => {
                let is_group = |node: Md| m.node(node).distinct && m.node(node).fields.is_empty();
                is_group(node) || fields.iter().all(|field| field.as_node().is_some_and(is_group))
            }
            Sym::ANNOTATION => {
                let is_text = |field: &Field| field.as_str().is_some();
                !fields.is_empty()
                    && fields.iter().all(|field| {
                        is_text(field) || field.as_node().is_some_and(|list| m.node(list).fields.iter().all(is_text))
                    })
            }
            Sym::CALLSITE => is_call && !fields.is_empty() && fields.iter().all(|&field| m.field_u64(field).is_some()),
            Sym::MEMPROF => {
                is_call
                    && !fields.is_empty()
                    && fields.iter().all(|field| field.as_node().is_some_and(|block| is_allocation_context(m, block)))
            }
            Sym::CALLEE_TYPE => is_call && fields.iter().all(|field| field.as_node().is_some()),
            Sym::MMRA => accesses_memory || opcode == Opcode::Fence,
            _ => true,
        };
        require!(
            is_valid,
            "!{} is malformed, or does not apply to this instruction",
            String::from_utf8_lossy(m.text(kind))
        );
    }
    Ok(())
}

/// Pairs of integers that are in order, and neither overlap nor touch.
pub fn are_ranges(m: &Module, fields: &[Field], ty: Type, may_be_full: bool) -> bool {
    let int = |field: &Field| {
        field.as_value().filter(|&value| m.constant_type(value) == ty).and_then(|value| m.as_int(value))
    };
    let Some(bounds) = fields
        .iter()
        .map(int)
        .collect::<Option<Vec<Int>>>()
        .filter(|bounds| !bounds.is_empty() && bounds.len() % 2 == 0)
    else {
        return false;
    };
    let ranges: Vec<&[Int]> = bounds.chunks(2).collect();
    let reaches = |range: &[Int], other: &[Int]| other[0].sub(&range[0]).ule(&range[1].sub(&range[0]));
    let are_apart = |a: &[Int], b: &[Int]| !reaches(a, b) && !reaches(b, a);
    ranges.iter().all(|range| range[0] != range[1] || (may_be_full && range[0].is_all_ones()))
        && ranges.windows(2).all(|pair| pair[0][0].slt(&pair[1][0]) && are_apart(pair[0], pair[1]))
        && (ranges.len() <= 2 || are_apart(ranges[0], ranges[ranges.len() - 1]))
}

pub fn check_scope_list(m: &Module, list: Md) -> Check {
    let is_named = |node: Md, extra: usize| {
        let fields = &m.node(node).fields;
        (1 + extra..=2 + extra).contains(&fields.len())
            && (fields[0] == Field::Node(node) || fields[0].as_str().is_some())
            && fields.get(1 + extra).is_none_or(|name| name.as_str().is_some())
    };
    let is_scope =
        |scope: Md| is_named(scope, 1) && m.node(scope).fields[1].as_node().is_some_and(|domain| is_named(domain, 0));
    require!(
        m.node(list).fields.iter().all(|field| field.as_node().is_some_and(is_scope)),
        "a list of alias scopes needs scopes, each with an identity and a domain"
    );
    Ok(())
}

fn is_allocation_context(m: &Module, block: Md) -> bool {
    matches!(*m.node(block).fields, [Field::Node(_), Field::Str(_), ref sizes @ ..] if sizes.iter().all(|size| size.as_node().is_some()))
}

fn is_profile(m: &Module, f: &Function, inst: Inst, fields: &[Field]) -> bool {
    let Some((Field::Str(tag), rest)) = fields.split_first() else { return false };
    if *tag != Sym::BRANCH_WEIGHTS {
        return m.text(*tag) == b"unknown"
            || (m.text(*tag) == b"VP" && rest.len() % 2 == 0)
            || (m.text(*tag) != b"VP" && !rest.is_empty());
    }
    let weights = if rest.first().is_some_and(|origin| origin.as_str().is_some()) { &rest[1..] } else { rest };
    let count_fits = match f.opcode(inst) {
        Opcode::Call => weights.len() == 1,
        Opcode::Select => weights.len() == 2,
        Opcode::Invoke => (1..=2).contains(&weights.len()),
        Opcode::Br | Opcode::CondBr | Opcode::Switch | Opcode::IndirectBr | Opcode::CallBr => {
            weights.len() == f.successors(f.block_of(inst)).count()
        }
        _ => false,
    };
    count_fits && weights.iter().all(|weight| weight.as_value().is_some_and(|weight| m.as_int(weight).is_some()))
}
