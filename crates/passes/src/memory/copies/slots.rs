//! Stack slots that only hold data on its way: something else takes their place.

use inbounds_analysis::alias::{Location, is_constant_memory};
use inbounds_analysis::effects::{always_continues, is_lifetime_marker, is_unordered, memory_access};
use inbounds_analysis::memory_ssa::Version;
use inbounds_analysis::pointer::{alloca_size, dereferenceable_bytes, is_static_alloca, strip_constant_offset};
use inbounds_ir::{
    Access, Attachments, AttrKind, Captures, Function, Inst, MemoryKind, Module, Opcode, Sym, TailKind, Value,
};
use smallvec::SmallVec;

use super::{Copy, Optimizer, STEPS};
use crate::edit::cleanup::erase_if_dead;

/// A slot with more uses than this, counting those of derived pointers, is left alone.
const USE_LIMIT: usize = 100;

/// All that happens to a slot whose address stays unknown.
#[derive(Default)]
struct SlotUses {
    accesses: SmallVec<[(Inst, Access); 8]>,
    markers: SmallVec<[Inst; 4]>,
    /// Whether the one call that was allowed to may keep the address.
    is_captured: bool,
}

impl SlotUses {
    fn of(m: &Module, f: &Function, slot: Inst, may_capture: Option<Inst>) -> Option<SlotUses> {
        let mut found = SlotUses::default();
        let mut budget = USE_LIMIT;
        let mut pointers: SmallVec<[Inst; 8]> = smallvec::smallvec![slot];
        while let Some(pointer) = pointers.pop() {
            for entry in f.uses(pointer) {
                budget = budget.checked_sub(1)?;
                let user = entry.user;
                let index = f.operand_index(entry);
                let operation = f.operation(entry.user);
                match (operation.opcode, index) {
                    (Opcode::Gep, 0) if operation.ty.is_ptr() => pointers.push(user),
                    (Opcode::Load, 0) | (Opcode::Store, 1) if is_unordered(operation) => {
                        found.accesses.push((user, memory_access(m, f, user)))
                    }
                    (Opcode::Call, _) if is_lifetime_marker(m, f, user) => found.markers.push(user),
                    _ => {
                        let call = f.as_call(m, user).filter(|call| (1..=call.args.len()).contains(&index))?;
                        let is_copied = call.param_has(index - 1, AttrKind::ByVal);
                        let is_hidden = call.param_captures(index - 1) == Captures::NONE
                            && !call.param_has(index - 1, AttrKind::Returned);
                        let is_volatile = inbounds_analysis::effects::MemoryTransfer::of(m, f, user)
                            .is_some_and(|transfer| transfer.is_volatile);
                        found.is_captured |= !is_copied && !is_hidden;
                        if !(is_copied || is_hidden || (may_capture == Some(user) && !f.is_used(user))) || is_volatile {
                            return None;
                        }
                        found
                            .accesses
                            .push((user, call.param_access(index - 1) & call.memory().get(MemoryKind::Argument)));
                    }
                }
            }
        }
        Some(found)
    }

    fn apart_from(&self, copy: Copy) -> impl Iterator<Item = (Inst, Access)> + Clone {
        self.accesses.iter().copied().filter(move |access| access.0 != copy.inst && access.0 != copy.reader)
    }
}

/// Whether `object` is a stack slot that nothing ever writes.
pub(super) fn is_never_written(m: &Module, f: &Function, object: Value) -> bool {
    let uses = f.defined_by(object, Opcode::Alloca).and_then(|slot| SlotUses::of(m, f, slot, None));
    uses.is_some_and(|uses| uses.accesses.iter().all(|access| !access.1.contains(Access::WRITE)))
}

/// What an access says about other accesses no longer holds once it goes to another object.
pub fn drop_alias_tags(m: &Module, f: &mut Function, inst: Inst) {
    let is_tag =
        |kind| matches!(kind, Sym::TBAA | Sym::TBAA_STRUCT | Sym::ALIAS_SCOPE | Sym::NOALIAS | Sym::INVARIANT_GROUP);
    f.set_attachments(inst, m.map_attachments(f.attachments(inst), |kind, node| (!is_tag(kind)).then_some(node)));
}

/// The fixed stack slot that `pointer` is, if the copy covers all of it.
fn whole_slot(m: &Module, f: &Function, pointer: Value, len: Value) -> Option<Inst> {
    let slot =
        pointer.as_inst().filter(|&slot| is_static_alloca(m, f, slot) && f.operation(slot).marks().is_empty())?;
    (alloca_size(m, f, slot)? == m.as_u64(len)?).then_some(slot)
}

impl Optimizer<'_> {
    /// Lets a call write straight to the destination of the copy that follows it.
    pub(super) fn write_in_place(&mut self, f: &mut Function, writer: Inst, copy: Copy) -> Option<Inst> {
        let m = self.m;
        if self.memory.may_resume() {
            return None;
        }
        let slot = whole_slot(m, f, copy.from.0, copy.len)?;
        if f.opcode(writer) != Opcode::Call || f.block_of(writer) != f.block_of(copy.inst) {
            return None;
        }
        let uses = SlotUses::of(m, f, slot, Some(writer))
            .filter(|uses| uses.apart_from(copy).all(|access| access.0 == writer))?;
        let call = f.as_call(m, writer).filter(|call| call.args.contains(&copy.from.0))?;
        // In a later iteration of a loop, the slot must not still hold what the last one left.
        let whole = copy.location(m, f, copy.from.0);
        let before = self.memory.clobber(m, f, self.memory.before(writer), &whole, STEPS);
        let repeats = self.memory.aliases.sequence().is_none_or(|sequence| sequence.may_repeat(f.block_of(writer)));
        if (repeats && !self.is_fresh(f, copy.from.0, before))
            || uses.accesses.len() != 1 + call.args.iter().filter(|&&arg| arg == slot).count()
        {
            return None;
        }
        let to = copy.location(m, f, copy.to.0);
        let size = m.as_u64(copy.len)?;
        let (base, offset) = strip_constant_offset(m, f, copy.to.0);
        let attrs = base.as_arg().map(|index| m.param_attrs(m.function_info(f.id()).attrs, index));
        let has = |kind| attrs.is_some_and(|attrs| attrs.has(kind));
        let is_slot = f.defined_by(base, Opcode::Alloca).is_some() || has(AttrKind::ByVal);
        let between = || std::iter::once(writer).chain(f.insts_below(writer)).take_while(|&inst| inst != copy.inst);
        if between().nth(STEPS).is_some() {
            return None;
        }
        let is_certain = between().all(|inst| always_continues(m, f, inst));
        let is_in_bounds = u64::try_from(offset)
            .ok()
            .and_then(|offset| offset.checked_add(size))
            .is_some_and(|end| end <= dereferenceable_bytes(m, f, base));
        // The early write must be one that nobody can see if the copy is never reached, or on another thread.
        let is_own = is_slot || (has(AttrKind::NoAlias) && (has(AttrKind::Writable) || is_certain));
        let is_unseen = is_slot
            || has(AttrKind::DeadOnUnwind)
            || between().all(|inst| !inbounds_analysis::effects::may_unwind(m, f, inst));
        let start = between().find(|&inst| {
            f.intrinsic(m, inst) == Some(inbounds_ir::Intrinsic::LifetimeStart) && f.call_args(inst)[0] == base
        });
        let is_quiet =
            between().all(|inst| Some(inst) == start || !self.memory.touches(m, f, inst, &to, Access::READ_WRITE));
        let is_ready = |value| self.dom.is_available_at(f, value, writer);
        let step = f.defined_by(copy.to.0, Opcode::Gep).filter(|&step| !is_ready(step.into()));
        let can_move =
            step.map_or(is_ready(copy.to.0), |step| f.operands(step).iter().all(|&operand| is_ready(operand)));
        // A callee that keeps the address must have no chance to use it, nor to compare it with the destination's.
        if uses.is_captured {
            let ends = |inst: Inst| {
                f.opcode(inst) == Opcode::Ret || (is_lifetime_marker(m, f, inst) && f.call_args(inst)[0] == slot)
            };
            let mut rest = f.insts_below(writer).take(STEPS).filter(|&inst| inst != copy.inst && inst != copy.reader);
            let stop = rest.find(|&inst| ends(inst) || self.memory.touches(m, f, inst, &whole, Access::READ_WRITE));
            let is_passed =
                call.args.iter().any(|&arg| inbounds_analysis::pointer::underlying_object(m, f, arg) == base);
            if !stop.is_some_and(ends) || is_passed || !self.memory.aliases.is_private_at(m, f, base, Some(writer)) {
                return None;
            }
        }
        let align = f.operation(slot).align();
        let is_possible = (is_in_bounds || is_certain) && is_own && is_unseen && is_quiet && can_move;
        if !is_possible
            || base == slot
            || f.type_of(m, copy.to.0) != f.result_type(slot)
            || !self.can_align(f, copy.to, align)
        {
            return None;
        }

        self.align(f, copy.to, align);
        step.into_iter().for_each(|step| f.move_before(step, writer));
        if let Some(start) = start {
            let early = f.insert(writer, *f.operation(start), &SmallVec::<[Value; 2]>::from_slice(f.operands(start)));
            self.memory.add_above(m, f, early, writer);
            f.erase(start);
        }
        f.replace_uses_if(slot.into(), copy.to.0, |_, entry| entry.user == writer);
        drop_alias_tags(m, f, writer);
        self.memory.aliases.forget();
        self.erase(f, copy.inst)
    }

    /// Makes one slot of two, if the second starts as a copy of the first and their later uses do not clash.
    pub(super) fn merge_slots(&mut self, f: &mut Function, copy: Copy) -> Option<Inst> {
        let m = self.m;
        if self.memory.may_resume() {
            return None;
        }
        let source = whole_slot(m, f, copy.from.0, copy.len)?;
        let target = whole_slot(m, f, copy.to.0, copy.len)?;
        let sequence = self.memory.aliases.sequence()?;
        if source == target || f.result_type(source) != f.result_type(target) {
            return None;
        }
        let of_source = SlotUses::of(m, f, source, None)?;
        let of_target = SlotUses::of(m, f, target, None)?;
        let early = of_source.apart_from(copy);
        let late = of_target.apart_from(copy);
        let joined = |accesses: &mut dyn Iterator<Item = (Inst, Access)>| {
            accesses.fold(Access::empty(), |all, access| all | access.1)
        };
        let is_clean = if sequence.may_repeat(f.block_of(copy.inst)) {
            // Within one block, the order is the same in every iteration.
            let stands = |inst: Inst, is_above: bool| {
                f.block_of(inst) == f.block_of(copy.inst) && f.comes_before(inst, copy.inst) == is_above
            };
            let whole = Location::new(m, f, copy.from.0, None, Attachments::NONE);
            let top = early.clone().map(|access| access.0).min_by_key(|&inst| f.rank(inst))?;
            early.clone().all(|access| stands(access.0, true))
                && late.clone().all(|access| stands(access.0, false))
                && {
                    let before = self.memory.clobber(m, f, self.memory.before(top), &whole, STEPS);
                    before != Version::Entry && self.is_fresh(f, copy.from.0, before)
                }
        } else {
            let may_be_later = |access: &(Inst, Access)| {
                !self.dom.is_available_at(f, access.0.into(), copy.inst) && sequence.may_follow(f, copy.inst, access.0)
            };
            let ours = joined(&mut late.clone());
            let theirs = joined(&mut early.clone().filter(may_be_later));
            let clashes = |a: Access, b: Access| a.contains(Access::WRITE) && !b.is_empty();
            // Each use of the target comes after the copy, so the source's earlier contents are safe.
            late.clone().all(|access| self.dom.is_available_at(f, copy.inst.into(), access.0))
                && !clashes(ours, theirs)
                && !clashes(theirs, ours)
        };
        if !is_clean {
            return None;
        }
        if f.comes_before(target, source) {
            f.move_before(source, target);
        }
        f.set_operation(
            source,
            f.operation(source).with_align(f.operation(source).align().max(f.operation(target).align())),
        );
        early.chain(late).for_each(|access| drop_alias_tags(m, f, access.0));
        of_source.markers.iter().chain(&of_target.markers).for_each(|&marker| f.erase(marker));
        f.replace_and_erase(target, source);
        self.forget(f);
        self.erase(f, copy.inst)
    }

    /// A slot that is only ever filled from a constant can be that constant.
    pub(super) fn read_constant_in_place(&mut self, f: &mut Function, copy: Copy) -> Option<Inst> {
        let m = self.m;
        let (base, offset) = strip_constant_offset(m, f, copy.from.0);
        let slot = whole_slot(m, f, copy.to.0, copy.len)?;
        if !copy.from.0.is_constant() || !is_constant_memory(m, f, base) {
            return None;
        }
        let uses = SlotUses::of(m, f, slot, None)?;
        let end = u64::try_from(offset).ok()?.checked_add(m.as_u64(copy.len)?)?;
        let only_reads = |(inst, access): (Inst, Access)| {
            !access.contains(Access::WRITE)
                && (f.opcode(inst) != Opcode::Call || f.operation(inst).tail() != TailKind::MustTail)
        };
        let fits = end <= dereferenceable_bytes(m, f, base) && self.can_align(f, copy.from, f.operation(slot).align());
        if !fits || !uses.apart_from(copy).all(only_reads) || f.type_of(m, copy.from.0) != f.result_type(slot) {
            return None;
        }
        uses.markers.iter().chain([&copy.inst]).for_each(|&inst| f.erase(inst));
        f.replace_uses(slot, copy.from.0);
        erase_if_dead(m, f, slot.into());
        self.forget(f);
        Some(copy.inst)
    }
}
