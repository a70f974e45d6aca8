//! The table of types.

use inbounds_ir::{Type, TypeKind};

use super::plan::Plan;
use super::stream::Writer;
use crate::codes::{FLOAT_TYPES, PLAIN_TYPES, block, types::*};

pub fn write(plan: &Plan, out: &mut Writer) {
    out.block(block::TYPES, |out| {
        out.record(COUNT, &[plan.types.count()]);
        plan.types.items.iter().for_each(|&ty| write_type(plan, out, ty));
    });
}

fn write_type(plan: &Plan, out: &mut Writer, ty: Type) {
    let m = plan.m;
    let (code, first, last, name) = match m.kind(ty) {
        TypeKind::Int(width) => (INT, Some(width.into()), vec![], None),
        TypeKind::Ptr { address_space } => match m.pointee(ty) {
            Some(pointee) => (TYPED_POINTER, Some(plan.types.id(pointee)), vec![address_space], None),
            None => (POINTER, None, vec![address_space], None),
        },
        TypeKind::Array { len, .. } => (ARRAY, Some(len), vec![], None),
        TypeKind::Vector { len, scalable, .. } => (VECTOR, Some(len.into()), vec![1; scalable.into()], None),
        TypeKind::Struct(data) => {
            let identified = if data.is_opaque() { OPAQUE } else { NAMED_STRUCT };
            (data.name.map_or(LITERAL_STRUCT, |_| identified), Some(data.is_packed().into()), vec![], data.name)
        }
        TypeKind::X86Mmx => (MMX, None, vec![], None),
        TypeKind::Function(data) => (FUNCTION, Some(data.variadic.into()), vec![], None),
        TypeKind::Target(data) => (TARGET, Some(data.types.len() as u64), data.ints.to_vec(), Some(data.name)),
        _ => {
            let floats = FLOAT_TYPES.map(|(code, kind)| (code, Type::float(kind)));
            let entry = PLAIN_TYPES.into_iter().chain(floats).find(|entry| entry.1 == ty);
            (entry.expect("the tables have all other types").0, None, vec![], None)
        }
    };
    if let Some(name) = name.filter(|name| !name.is_empty()) {
        out.text(NAME, &[], m.text(name));
    }
    let parts = m.type_parts(ty).map(|part| plan.types.id(part));
    out.record(code, &first.into_iter().chain(parts).chain(last.into_iter().map(u64::from)).collect::<Vec<_>>());
}
