//! Phis and `select`s of pointers into a slot: the loads through them move to the pointers that they choose from.

use inbounds_analysis::Query;
use inbounds_analysis::effects::{always_continues, can_speculate_load, is_hint, is_sanitized, may_write};
use inbounds_analysis::pointer::{is_static_alloca, strip_constant_offset, underlying_object};
use inbounds_ir::{Block, Function, Inst, Module, Opcode, Operation, Sym, Value};
use smallvec::SmallVec;

use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::cleanup::erase_if_dead;

/// How far below a phi its loads may stand, and how far above a load an access of the same pointer.
const LOAD_DISTANCE: usize = 32;
/// How many merges and offsets in a row are looked through.
const DEPTH_LIMIT: u32 = 4;
/// Indices are not taken from a phi with more entries than this.
const ENTRY_LIMIT: usize = 8;
/// How many merges that feed each other are looked at together.
const WEB_LIMIT: usize = 8;

type Web = SmallVec<[Inst; WEB_LIMIT]>;

fn is_constant_step(f: &Function, inst: Inst) -> bool {
    f.opcode(inst) == Opcode::Gep
        && f.result_type(inst).is_ptr()
        && f.operands(inst)[1..].iter().all(|index| index.is_constant())
}

/// The one pointer that a merge can be, as a base and an offset. Poison if nothing but other merges uses it.
fn only_choice(m: &Module, f: &Function, merge: Inst) -> Option<(Value, u64)> {
    let is_merge = |inst: Inst| matches!(f.opcode(inst), Opcode::Phi | Opcode::Select);
    if f.opcode(merge) == Opcode::Select
        && let Some(arm) = Query::new(m, f).shallow().simplify_inst(merge)
    {
        return Some((arm, 0));
    }
    let closure = |neighbours: &mut dyn FnMut(Inst, &mut Web) -> Option<()>| {
        let mut seen = Web::new();
        let mut pending = SmallVec::from_elem(merge, 1);
        while let Some(inst) = pending.pop() {
            if !seen.contains(&inst) {
                (seen.len() < WEB_LIMIT).then(|| seen.push(inst))?;
                neighbours(inst, &mut pending)?;
            }
        }
        Some(())
    };
    if closure(&mut |inst, pending| f.users(inst).try_for_each(|user| is_merge(user).then(|| pending.push(user))))
        .is_some()
    {
        return Some((m.poison(f.result_type(merge)), 0));
    }
    let mut found = None;
    closure(&mut |inst, pending| {
        let mut choices = f.operands(inst)[usize::from(f.opcode(inst) == Opcode::Select)..]
            .iter()
            .filter(|choice| choice.as_block().is_none());
        choices.try_for_each(|&choice| match strip_constant_offset(m, f, choice) {
            (base, 0) if let Some(next) = base.as_inst().filter(|&next| is_merge(next)) => {
                pending.push(next);
                Some(())
            }
            place if *found.get_or_insert(place) == place => Some(()),
            _ => None,
        })
    })?;
    let (slot, offset) = found.filter(|place| place.0.as_inst().is_some_and(|slot| is_static_alloca(m, f, slot)))?;
    let offset = u64::try_from(offset).ok()?;
    let has_room = f.insertion_point(f.block_of(merge)).is_some();
    has_room.then_some((slot, offset))
}

fn is_safe_to_load(m: &Module, f: &Function, pointer: Value, load: Inst, at: Inst, depth: u32) -> bool {
    let operation = f.operation(load);
    let Some(size) = m.store_size(operation.ty) else { return false };
    let covers = |inst: Inst| {
        let accessed = match (f.opcode(inst), f.operands(inst)) {
            (Opcode::Load, &[address]) if address == pointer => f.result_type(inst),
            (Opcode::Store, &[value, address]) if address == pointer => f.type_of(m, value),
            _ => return false,
        };
        f.operation(inst).is_simple()
            && f.operation(inst).align() >= operation.align()
            && m.store_size(accessed) >= Some(size)
    };
    let cannot_free = |&inst: &Inst| f.opcode(inst) != Opcode::Call || is_hint(m, f, inst) || !may_write(m, f, inst);
    if is_sanitized(m, f) {
        return false;
    }
    // A slot is as good in any address space that it can be cast to.
    let uncast = f.matching(pointer, Opcode::AddrSpaceCast).map(|[source]| source);
    let slot = uncast.filter(|&source| f.defined_by(underlying_object(m, f, source), Opcode::Alloca).is_some());
    can_speculate_load(m, f, slot.unwrap_or(pointer), size, operation.align())
        || f.insts_above(at).take(LOAD_DISTANCE).take_while(cannot_free).any(covers)
        || f.matching(pointer, Opcode::Select).is_some_and(|[_, a, b]| {
            depth > 0 && [a, b].iter().all(|&arm| is_safe_to_load(m, f, arm, load, at, depth - 1))
        })
}

/// Whether a merged pointer is only loaded from, and each of its sources can be loaded from instead.
pub fn can_dissolve(m: &Module, f: &Function, merge: Inst) -> bool {
    only_choice(m, f, merge).is_some() || f.users(merge).all(|user| can_take_over(m, f, merge, user, DEPTH_LIMIT))
}

fn can_take_over(m: &Module, f: &Function, merge: Inst, user: Inst, depth: u32) -> bool {
    let is_quiet_end =
        |block: Block| matches!(f.opcode(f.terminator(block)), Opcode::Br | Opcode::CondBr | Opcode::Switch);
    let is_phi = f.opcode(merge) == Opcode::Phi;
    if is_phi && !f.incoming(merge).all(|(pointer, block)| is_quiet_end(block) && pointer != user) {
        return false;
    } else if is_constant_step(f, user) {
        // The offset moves to the sources, and what is left is judged as a merge of its own.
        let is_source = |pointer: &Value| {
            pointer.is_constant()
                || pointer.as_block().is_some()
                || f.defined_by(underlying_object(m, f, *pointer), Opcode::Alloca).is_some()
        };
        return f.operands(merge)[usize::from(!is_phi)..].iter().all(is_source)
            && f.users(user).all(|load| f.opcode(load) == Opcode::Load);
    } else if f.opcode(user) == Opcode::Select && !is_phi {
        return depth > 0
            && f.users(user).all(|next| f.opcode(next) != Opcode::Gep && can_take_over(m, f, user, next, depth - 1));
    } else if f.opcode(user) != Opcode::Load || !f.operation(user).is_simple() {
        return false;
    } else if !is_phi {
        return is_safe_to_load(m, f, merge.into(), user, user, DEPTH_LIMIT);
    }
    let is_harmless = |inst| f.opcode(inst) == Opcode::Phi || (!may_write(m, f, inst) && always_continues(m, f, inst));
    f.insts_below(merge).take(LOAD_DISTANCE).find(|&inst| inst == user || !is_harmless(inst)) == Some(user)
        && f.incoming(merge).all(|(pointer, block)| {
            f.jump_target(block).is_some() || is_safe_to_load(m, f, pointer, user, f.terminator(block), 0)
        })
}

/// A merge like `merge`, of what `apply` makes of each of its choices. A `select` stands above `at`.
fn distribute(
    m: &Module,
    f: &mut Function,
    merge: Inst,
    at: Inst,
    mut apply: impl FnMut(&mut Builder, Value) -> Value,
) -> Inst {
    let mut operands = f.operands(merge).to_vec();
    let ty = f.result_type(at);
    let merged = if f.opcode(merge) == Opcode::Select {
        let builder = &mut Builder::before(m, f, at);
        operands[1..].iter_mut().for_each(|choice| *choice = apply(builder, *choice));
        let select = builder.insert(Operation::new(Opcode::Select, ty), &operands);
        f.set_attachment(m, select, Sym::PROF, f.attachment(m, merge, Sym::PROF));
        select
    } else {
        // Several edges from one block must bring one value.
        let mut made = rustc_hash::FxHashMap::default();
        for (pair, (choice, block)) in operands.chunks_exact_mut(2).zip(f.incoming(merge).collect::<Vec<_>>()) {
            pair[0] = *made.entry(block).or_insert_with(|| {
                let end = f.terminator(block);
                apply(&mut Builder::before(m, f, end), choice)
            });
        }
        f.insert_phi(f.block_of(merge), ty, &operands)
    };
    f.take_name(merged, at);
    f.replace_and_erase(at, merged);
    merged
}

/// For a merge that [`can_dissolve`]. Merges of offsets may take its place.
pub fn dissolve(m: &Module, f: &mut Function, merge: Inst) {
    if let Some((base, offset)) = only_choice(m, f, merge) {
        let at = match f.opcode(merge) {
            Opcode::Phi => f.insertion_point(f.block_of(merge)).unwrap_or(merge),
            _ => merge,
        };
        let pointer = Builder::before(m, f, at).offset_pointer(base, offset);
        return f.replace_and_erase(merge, pointer);
    }
    while let Some(user) = { f.users(merge).next() } {
        let operation = *f.operation(user);
        let mut operands = SmallVec::<[Value; 4]>::from_slice(f.operands(user));
        if operation.opcode == Opcode::Select {
            dissolve(m, f, user);
            continue;
        }
        distribute(m, f, merge, user, |builder, pointer| {
            operands[0] = pointer;
            builder.insert(operation, &operands).into()
        });
    }
    f.erase(merge);
}

/// Turns an offset that is chosen from constants into a choice of pointers, if it is only loaded through.
pub fn unfold_index(m: &Module, f: &mut Function, gep: Inst) -> Option<()> {
    let operation = *f.operation(gep);
    let mut operands = SmallVec::<[Value; 4]>::from_slice(f.operands(gep));
    let mut variable = (1..operands.len()).filter(|&at| !operands[at].is_constant());
    let at = variable.next()?;
    if variable.next().is_some() || !f.users(gep).all(|user| f.opcode(user) == Opcode::Load) {
        return None;
    }
    let mut choice = operands[at].as_inst()?;
    if let Some([flag]) =
        f.matching(choice.into(), Opcode::ZExt).filter(|source| f.type_of(m, source[0]) == inbounds_ir::Type::I1)
    {
        let ty = f.result_type(choice);
        choice = f.insert(gep, Operation::new(Opcode::Select, ty), &[flag, m.int(ty, 1), m.zero(ty)]);
    }
    let is_fixed = match f.opcode(choice) {
        Opcode::Select => f.operands(choice)[1..].iter().all(|arm| arm.is_constant()),
        Opcode::Phi => {
            let is_plain = |(index, block): (Value, Block)| {
                index.is_constant()
                    && matches!(f.opcode(f.terminator(block)), Opcode::Br | Opcode::CondBr | Opcode::Switch)
            };
            f.incoming(choice).len() <= ENTRY_LIMIT
                && f.incoming(choice).all(is_plain)
                && f.defined_by(operands[0], Opcode::Alloca).is_some()
        }
        _ => false,
    };
    if !is_fixed {
        return None;
    }
    distribute(m, f, choice, gep, |builder, index| {
        operands[at] = index;
        builder.insert(operation, &operands).into()
    });
    erase_if_dead(m, f, choice.into());
    Some(())
}
