//! Rewrites the uses of a slot that cannot be split as they are into simpler ones.

use inbounds_analysis::effects::{MemoryTransfer, is_lifetime_marker};
use inbounds_analysis::pointer::underlying_object;
use inbounds_ir::{Align, Function, Inst, Intrinsic, Module, Opcode, Operation, Type, Value};

use super::merges;
use super::slices::SlotUses;
use crate::edit::Build;
use crate::edit::Builder;
use crate::memory::convert::is_plain;

/// Aggregates with more scalars than this are loaded and stored whole.
const LEAF_LIMIT: usize = 64;

/// Whether anything changed; `None` if the slot cannot be split. Other slots that gain from it join `pending`.
pub fn simplify_uses(
    m: &Module,
    f: &mut Function,
    alloca: Inst,
    uses: &SlotUses,
    pending: &mut Vec<Inst>,
) -> Option<bool> {
    let version = f.version();
    if !uses.merges.iter().all(|&merge| merges::can_dissolve(m, f, merge)) {
        return None;
    }
    for &merge in &uses.merges {
        if f.is_live(merge) && merges::can_dissolve(m, f, merge) {
            let objects = f
                .operands(merge)
                .iter()
                .filter_map(|&pointer| f.defined_by(underlying_object(m, f, pointer), Opcode::Alloca));
            pending.extend(objects.filter(|&other| other != alloca));
            merges::dissolve(m, f, merge);
        }
    }
    for &(copy, to, from) in &uses.self_copies {
        if to != from {
            pending.push(copy_through_new_slot(m, f, alloca, copy)?);
        }
        f.erase(copy);
    }
    for slice in uses.slices.iter().filter(|slice| !slice.is_pinned) {
        let mut leaves = Vec::new();
        if let Some(ty) = slice.ty.filter(|ty| ty.is_aggregate())
            && collect_leaves(m, ty, 0, &mut Vec::new(), &mut leaves, &mut (4 * LEAF_LIMIT)).is_some()
        {
            split_aggregate_access(m, f, slice.inst, &leaves);
        }
    }
    Some(f.version() != version && f.is_live(alloca))
}

/// Shortens an integer access that runs past the end of its slot to the `size` bytes that are inside.
pub fn shorten(m: &Module, f: &mut Function, access: Inst, size: u64) -> Option<()> {
    let operation = *f.operation(access);
    let is_load = f.opcode(access) == Opcode::Load;
    let whole = f.accessed_type(m, access);
    let cut = m.int(
        whole,
        if m.layout.big_endian { whole.int_width()? as i64 - 8 * size as i64 } else { whole.int_width().map(|_| 0)? },
    );
    let part = Type::int(8 * size as u32);
    let first = f.operand(access, 0);
    let builder = &mut Builder::before(m, f, access);
    if is_load {
        let loaded = builder.insert(operation.with_type(part), &[first]).into();
        let widened = builder.resize(loaded, whole);
        let value = builder.binary(Opcode::Shl, widened, cut);
        f.replace_and_erase(access, value);
    } else {
        let shifted = builder.binary(Opcode::LShr, first, cut);
        let value = builder.resize(shifted, part);
        f.set_stored_value(access, value);
    }
    Some(())
}

/// Adds two copies that do the work of `copy`, and returns the slot between them.
fn copy_through_new_slot(m: &Module, f: &mut Function, alloca: Inst, copy: Inst) -> Option<Inst> {
    let transfer = MemoryTransfer::of(m, f, copy)?;
    let ty = m.array_type(Type::I8, m.as_u64(transfer.len)?);
    let pointer_type = f.result_type(alloca);
    let mut builder = Builder::before(m, f, copy);
    let slot = builder.alloca(alloca, ty, Align::ONE, pointer_type);
    builder.memcpy((slot.into(), Align::ONE), (transfer.source, Align::ONE), transfer.len);
    builder.memcpy((transfer.destination, Align::ONE), (slot.into(), Align::ONE), transfer.len);
    Some(slot)
}

struct Leaf {
    ty: Type,
    offset: u64,
    path: Vec<Value>,
}

fn collect_leaves(
    m: &Module,
    ty: Type,
    offset: u64,
    path: &mut Vec<Value>,
    leaves: &mut Vec<Leaf>,
    budget: &mut usize,
) -> Option<()> {
    *budget = budget.checked_sub(1)?;
    if !ty.is_aggregate() {
        if leaves.len() >= LEAF_LIMIT {
            return None;
        }
        leaves.push(Leaf { ty, offset, path: path.clone() });
        return Some(());
    }
    (0..m.member_count(ty)?).try_for_each(|index| {
        path.push(m.int(Type::I32, index as i64));
        collect_leaves(m, m.member_type(ty, index)?, offset + m.member_offset(ty, index)?, path, leaves, budget)?;
        path.pop().map(drop)
    })
}

fn split_aggregate_access(m: &Module, f: &mut Function, access: Inst, leaves: &[Leaf]) {
    let operation = *f.operation(access);
    let first = f.operand(access, 0);
    let pointer = f.operand(access, usize::from(operation.opcode == Opcode::Store));
    let mut builder = Builder::before(m, f, access);
    let mut whole = (operation.opcode == Opcode::Load).then(|| m.poison(operation.ty));
    for leaf in leaves {
        let place = builder.offset_pointer(pointer, leaf.offset);
        let align = operation.align().at_offset(leaf.offset);
        if let Some(whole) = &mut whole {
            let member = builder.load(leaf.ty, place, align).into();
            *whole = builder
                .insert(
                    Operation::new(Opcode::InsertValue, operation.ty),
                    &[&[*whole, member], &leaf.path[..]].concat(),
                )
                .into();
        } else {
            let member =
                builder.build(Operation::new(Opcode::ExtractValue, leaf.ty), &[&[first], &leaf.path[..]].concat());
            builder.store(member, place, align);
        }
    }
    match whole {
        Some(whole) => f.replace_and_erase(access, whole),
        None => {
            f.erase(access);
            erase_insertions(f, first);
        }
    }
}

/// Erases a chain of `insertvalue`s that is no longer used, but not the loads that feed it: they may be slices.
fn erase_insertions(f: &mut Function, mut value: Value) {
    while let Some(inst) = f.defined_by(value, Opcode::InsertValue).filter(|&inst| f.is_live(inst) && !f.is_used(inst))
    {
        value = f.operand(inst, 0);
        f.erase(inst);
    }
}

/// Turns an access of a scalable vector into one of a fixed vector, in a function that runs with one `vscale` only.
pub fn fix_length(m: &Module, f: &mut Function, access: Inst) -> Option<()> {
    let range = m.function_attrs(m.function_info(f.id()).attrs).int(inbounds_ir::AttrKind::VScaleRange)?;
    let vscale = Some(range as u32).filter(|&most| u64::from(most) == range >> 32)?;
    let operation = *f.operation(access);
    let first = f.operand(access, 0);
    let is_load = f.opcode(access) == Opcode::Load;
    let ty = if is_load { operation.ty } else { f.type_of(m, first) };
    let inbounds_ir::TypeKind::Vector { element, len, scalable: true } = m.kind(ty) else { return None };
    let (element, len) = if element == Type::I1 && len % 8 == 0 { (Type::I8, len / 8) } else { (element, len) };
    let fixed = m.vector_type(element, len.checked_mul(vscale)?, false);
    let scalable = m.vector_type(element, len, true);
    let builder = &mut Builder::before(m, f, access);
    let start = m.zero(Type::I64);
    if is_load {
        let loaded = builder.insert(operation.with_type(fixed), &[first]).into();
        let widened =
            builder.call_intrinsic(Intrinsic::VectorInsert, scalable, &[m.poison(scalable), loaded, start]).into();
        let value = builder.cast(Opcode::BitCast, widened, ty);
        f.replace_and_erase(access, value);
    } else {
        let value = builder.cast(Opcode::BitCast, first, scalable);
        let value = builder.call_intrinsic(Intrinsic::VectorExtract, fixed, &[value, start]);
        f.set_stored_value(access, value);
    }
    Some(())
}

/// Makes all accesses of a slot that holds one scalable vector use its own type, if they only differ by a `bitcast`.
pub fn unify_scalable(m: &Module, f: &mut Function, alloca: Inst) -> Option<()> {
    let held = f.operation(alloca).element_type();
    let least_bits = |ty: Type| {
        let inbounds_ir::TypeKind::Vector { element, len, scalable: true } = m.kind(ty) else { return None };
        let is_number = is_plain(m, element) && !element.is_ptr();
        is_number.then_some(m.bit_size(element)? * u64::from(len))
    };
    let bits = least_bits(held)?;
    let accesses: Vec<Inst> = f.users(alloca).filter(|&user| !is_lifetime_marker(m, f, user)).collect();
    let is_whole = |&access: &Inst| {
        matches!(f.opcode(access), Opcode::Load | Opcode::Store)
            && f.operation(access).is_simple()
            && least_bits(f.accessed_type(m, access)) == Some(bits)
    };
    if !accesses.iter().all(is_whole) {
        return None;
    }
    for access in accesses {
        let operation = *f.operation(access);
        let first = f.operand(access, 0);
        let builder = &mut Builder::before(m, f, access);
        if operation.opcode == Opcode::Store {
            let value = builder.cast(Opcode::BitCast, first, held);
            f.set_stored_value(access, value);
        } else if operation.ty != held {
            let loaded = builder.insert(operation.with_type(held), &[first]);
            let value = builder.cast(Opcode::BitCast, loaded.into(), operation.ty);
            f.replace_and_erase(access, value);
        }
    }
    Some(())
}
