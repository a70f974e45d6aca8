//! Rewrites the uses of a slot that cannot be split as they are into simpler ones.

use inbounds_analysis::effects::{MemoryTransfer, always_continues, may_write};
use inbounds_analysis::pointer::{is_dereferenceable, underlying_object};
use inbounds_ir::{Align, Block, Function, Inst, Module, Opcode, Operation, Sym, Type, Value};

use super::slices::SlotUses;
use crate::edit::Builder;

/// Aggregates with more scalars than this are loaded and stored whole.
const LEAF_LIMIT: usize = 64;
/// The longest copy within one slot that goes through a second one.
const SELF_COPY_LIMIT: u64 = 128;
/// How far below a phi its loads may stand.
const LOAD_DISTANCE: usize = 32;

/// Whether anything changed; `None` if the slot cannot be split. Other slots that gain from it join `pending`.
pub fn simplify_uses(
    m: &Module,
    f: &mut Function,
    alloca: Inst,
    uses: &SlotUses,
    pending: &mut Vec<Inst>,
) -> Option<bool> {
    let version = f.version();
    let is_short_and_apart = |&(copy, to, from): &(Inst, u64, u64)| {
        to == from || m.as_u64(f.operand(copy, 3)).is_some_and(|len| len <= SELF_COPY_LIMIT && len <= to.abs_diff(from))
    };
    if !uses.self_copies.iter().all(is_short_and_apart) || !uses.merges.iter().all(|&merge| can_speculate(m, f, merge))
    {
        return None;
    }
    for &merge in &uses.merges {
        if f.is_live(merge) {
            let objects = f
                .operands(merge)
                .iter()
                .filter_map(|&pointer| f.defined_by(underlying_object(m, f, pointer), Opcode::Alloca));
            pending.extend(objects.filter(|&other| other != alloca));
            speculate_loads(m, f, merge);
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

/// Whether a merged pointer is only loaded from, and each of its sources can be loaded from instead.
fn can_speculate(m: &Module, f: &Function, merge: Inst) -> bool {
    f.users(merge).all(|load| {
        let operation = f.operation(load);
        let is_safe = |pointer: Value| {
            m.store_size(operation.ty).is_some_and(|size| is_dereferenceable(m, f, pointer, size, operation.align()))
        };
        if operation.opcode != Opcode::Load || !operation.is_simple() {
            return false;
        }
        if f.opcode(merge) == Opcode::Select {
            return f.operands(merge)[1..].iter().all(|&pointer| is_safe(pointer));
        }
        let is_harmless =
            |inst| f.opcode(inst) == Opcode::Phi || (!may_write(m, f, inst) && always_continues(m, f, inst));
        let is_quiet_end =
            |block: Block| matches!(f.opcode(f.terminator(block)), Opcode::Br | Opcode::CondBr | Opcode::Switch);
        f.insts_below(merge).take(LOAD_DISTANCE).find(|&inst| inst == load || !is_harmless(inst)) == Some(load)
            && f.incoming(merge)
                .all(|(pointer, block)| is_quiet_end(block) && (f.jump_target(block).is_some() || is_safe(pointer)))
    })
}

fn speculate_loads(m: &Module, f: &mut Function, merge: Inst) {
    for load in f.users(merge).collect::<Vec<_>>() {
        let (ty, align) = (f.result_type(load), f.operation(load).align());
        let mut operands = f.operands(merge).to_vec();
        let merged = if f.opcode(merge) == Opcode::Select {
            let mut builder = Builder::before(m, f, load);
            operands[1..].iter_mut().for_each(|pointer| *pointer = builder.load(ty, *pointer, align).into());
            let select = builder.inst(Operation::new(Opcode::Select, ty), &operands);
            f.set_attachment(m, select, Sym::PROF, f.attachment(m, merge, Sym::PROF));
            select
        } else {
            // Several edges from one block must bring one value.
            let mut loaded = rustc_hash::FxHashMap::default();
            for (pair, (pointer, block)) in operands.chunks_exact_mut(2).zip(f.incoming(merge).collect::<Vec<_>>()) {
                pair[0] = *loaded
                    .entry(block)
                    .or_insert_with(|| f.insert(f.terminator(block), Operation::load(ty, align), &[pointer]).into());
            }
            f.insert_phi(f.block_of(merge), ty, &operands)
        };
        f.take_name(merged, load);
        f.replace_and_erase(load, merged);
    }
    f.erase(merge);
}

/// Adds two copies that do the work of `copy`, and returns the slot between them.
fn copy_through_new_slot(m: &Module, f: &mut Function, alloca: Inst, copy: Inst) -> Option<Inst> {
    let transfer = MemoryTransfer::of(m, f, copy)?;
    let (ty, pointer_type) = (m.array_type(Type::I8, m.as_u64(transfer.len)?), f.result_type(alloca));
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
        leaves.push(Leaf { ty, offset, path: path.clone() });
        return (leaves.len() <= LEAF_LIMIT).then_some(());
    }
    (0..m.member_count(ty)?).try_for_each(|index| {
        path.push(m.int(Type::I32, index as i64));
        collect_leaves(m, m.member_type(ty, index)?, offset + m.member_offset(ty, index)?, path, leaves, budget)?;
        path.pop().map(drop)
    })
}

fn split_aggregate_access(m: &Module, f: &mut Function, access: Inst, leaves: &[Leaf]) {
    let (operation, first) = (*f.operation(access), f.operand(access, 0));
    let pointer = f.operand(access, usize::from(operation.opcode == Opcode::Store));
    let mut builder = Builder::before(m, f, access);
    let mut whole = (operation.opcode == Opcode::Load).then(|| m.poison(operation.ty));
    for leaf in leaves {
        let (place, align) = (builder.offset_pointer(pointer, leaf.offset), operation.align().at_offset(leaf.offset));
        if let Some(whole) = &mut whole {
            let member = builder.load(leaf.ty, place, align).into();
            *whole = builder
                .inst(Operation::new(Opcode::InsertValue, operation.ty), &[&[*whole, member], &leaf.path[..]].concat())
                .into();
        } else {
            let member =
                builder.value(Operation::new(Opcode::ExtractValue, leaf.ty), &[&[first], &leaf.path[..]].concat());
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
