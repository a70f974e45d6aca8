//! `memcpyopt`: lets data go straight to where a copy would take it.
//!
//! ```text
//! memcpy(tmp, a, 64);    =>    memcpy(tmp, a, 64);
//! memcpy(b, tmp, 64);          memcpy(b, a, 64);
//! ```
//!
//! Memory SSA shows that nothing changes the bytes between the two. A write moves to its final place only if nothing
//! can see it arrive early. `dse` then erases the copies that nothing reads.

mod fills;
mod slots;

use inbounds_analysis::alias::{Location, distance, is_constant_memory};
use inbounds_analysis::allocation::Allocation;
use inbounds_analysis::effects::MemoryTransfer;
use inbounds_analysis::memory_ssa::{MemorySsa, Version};
use inbounds_analysis::pointer::{Decomposed, declared_align, object_size, strip_constant_offset};
use inbounds_ir::{
    Access, Align, Attachments, AttrKind, DomTree, Function, Inst, Intrinsic, Module, Opcode, Type, Value,
};

pub use self::fills::repeated_byte;
pub(super) use self::slots::drop_alias_tags;
use super::contents::constant_contents;
use crate::context::PassContext;
use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::cleanup::erase_with_operands;
use crate::pipeline::options;

/// How many accesses one question looks at.
const STEPS: usize = 96;
/// How often one copy may be traced further back.
const CHAIN_LIMIT: usize = 8;
/// How far above a copy a `memset` of its destination is looked for.
const FILL_DISTANCE: usize = 8;

struct Optimizer<'a> {
    m: &'a Module,
    dom: &'a DomTree,
    memory: MemorySsa,
    /// How many more bytes of tables may be swept after edits, which keeps many edits in one function linear.
    budget: usize,
}

/// A `memcpy` or a `memmove` that is not volatile, or a store of what was just loaded.
#[derive(Clone, Copy)]
struct Copy {
    inst: Inst,
    /// The load, or else `inst` itself.
    reader: Inst,
    to: (Value, Align),
    from: (Value, Align),
    len: Value,
}

impl Copy {
    fn of(m: &Module, f: &Function, inst: Inst) -> Option<Copy> {
        let transfer = MemoryTransfer::of(m, f, inst).filter(|transfer| !transfer.is_volatile && !transfer.is_set())?;
        let call = f.as_call(m, inst).filter(|call| call.sig.bundles.is_empty())?;
        let [to, from] =
            [0, 1].map(|index| (call.args[index], call.param_attrs(index)[0].align().unwrap_or(Align::ONE)));
        Some(Copy { inst, reader: inst, to, from, len: transfer.len })
    }

    /// A store of a value that was loaded from a stack slot for it alone.
    fn of_store(m: &Module, f: &Function, inst: Inst) -> Option<Copy> {
        let store = f.as_store(inst)?;
        let load = f.as_load(store.value).filter(|load| f.has_one_use(load.inst))?;
        f.defined_by(load.pointer, Opcode::Alloca)?;
        let [to, from] = [inst, load.inst].map(|access| (f.address(access), f.operation(access).align()));
        let len = m.int(Type::I64, m.store_size(load.ty)? as i64);
        let is_simple = f.operation(inst).is_simple() && f.operation(load.inst).is_simple();
        is_simple.then_some(Copy { inst, reader: load.inst, to, from, len })
    }

    fn location(self, m: &Module, f: &Function, pointer: Value) -> Location {
        Location::new(m, f, pointer, m.as_u64(self.len), Attachments::NONE)
    }
}

options! {
    pub struct Options {
        /// Treat a load and a store of its value as a transfer
        copies_aggregates: bool = true => "aggregates",
    }
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    let m = cx.m;
    let mut fills = fills::merge_stores(m, f);
    if options.copies_aggregates {
        fills += fills::copy_aggregates(m, f);
    }
    cx.count("runs of stores turned into one transfer", fills);
    let is_moved_value = |f: &Function, inst| options.copies_aggregates && Copy::of_store(m, f, inst).is_some();
    let is_copy = |inst| (f.opcode(inst) == Opcode::Call && Copy::of(m, f, inst).is_some()) || is_moved_value(f, inst);
    if !f.insts_by_id().any(is_copy) {
        return;
    }
    let dom = cx.dom(f);
    let mut memory = MemorySsa::new(m, f, &dom);
    let mut calls = std::mem::take(&mut memory.accesses);
    calls.retain(|&inst| f.opcode(inst).is_call_like() || is_moved_value(f, inst));
    let mut pass = Optimizer { m, dom: &dom, memory, budget: 256 * f.inst_capacity() + (1 << 20) };
    let mut count = 0;
    for mut call in calls {
        for _ in 0..CHAIN_LIMIT {
            let Some(next) = (f.is_live(call) && pass.budget > 0).then(|| pass.visit(f, call)).flatten() else { break };
            call = next;
            count += 1;
        }
    }
    cx.count("copies bypassed or erased", count);
}

impl Optimizer<'_> {
    /// The instruction to look at next, if anything has changed.
    fn visit(&mut self, f: &mut Function, inst: Inst) -> Option<Inst> {
        if let Some(copy) = Copy::of_store(self.m, f, inst) {
            return self.visit_store(f, copy);
        }
        let Some(copy) = Copy::of(self.m, f, inst) else { return self.bypass_for_arguments(f, inst) };
        if f.intrinsic(self.m, inst) == Some(Intrinsic::MemCpyInline) {
            return None;
        }
        self.untangle(f, copy)
            .or_else(|| self.trace_source(f, copy))
            .or_else(|| self.fill_from_constant(f, copy))
            .or_else(|| self.merge_slots(f, copy))
            .or_else(|| self.read_constant_in_place(f, copy))
            .or_else(|| self.erase_covered_fill(f, copy))
    }

    fn visit_store(&mut self, f: &mut Function, copy: Copy) -> Option<Inst> {
        let m = self.m;
        let is_adjacent = f.block_of(copy.reader) == f.block_of(copy.inst)
            && self.memory.before(copy.inst) == Version::After(copy.reader);
        if !is_adjacent || copy.to.0 == copy.from.0 {
            return None;
        }
        let source = copy.location(m, f, copy.from.0);
        match self.memory.clobber(m, f, self.memory.before(copy.reader), &source, STEPS) {
            Version::After(writer) if f.is_live(writer) => self.write_in_place(f, writer, copy),
            _ => None,
        }
        .or_else(|| self.merge_slots(f, copy))
    }

    /// Erases a `memset` just above the copy that the copy overwrites before anything can see it.
    fn erase_covered_fill(&mut self, f: &mut Function, copy: Copy) -> Option<Inst> {
        let m = self.m;
        let fills_target = |&inst: &Inst| {
            MemoryTransfer::of(m, f, inst).is_some_and(|set| {
                let is_covered =
                    set.len == copy.len || m.as_u64(set.len).is_some_and(|len| Some(len) <= m.as_u64(copy.len));
                set.is_set() && !set.is_volatile && set.destination == copy.to.0 && is_covered
            })
        };
        let set = f.insts_above(copy.inst).take(FILL_DISTANCE).find(fills_target)?;
        let to = copy.location(m, f, copy.to.0);
        let is_unseen = f.insts_below(set).take_while(|&inst| inst != copy.inst).chain([copy.inst]).all(|inst| {
            inbounds_analysis::effects::always_continues(m, f, inst)
                && !self.memory.touches(m, f, inst, &to, Access::READ)
        });
        if !is_unseen {
            return None;
        }
        erase_with_operands(m, f, set);
        Some(copy.inst)
    }

    fn erase(&mut self, f: &mut Function, inst: Inst) -> Option<Inst> {
        erase_with_operands(self.m, f, inst);
        Some(inst)
    }

    fn replace(&mut self, f: &mut Function, old: Inst, new: Inst) -> Option<Inst> {
        self.memory.add_above(self.m, f, new, old);
        erase_with_operands(self.m, f, old);
        Some(new)
    }

    /// To be called once pointers have been given other uses.
    fn forget(&mut self, f: &Function) {
        self.budget = self.budget.saturating_sub(f.inst_capacity());
        self.memory.forget_locations();
    }

    /// A `memmove` whose sides are apart is a `memcpy`.
    fn untangle(&mut self, f: &mut Function, copy: Copy) -> Option<Inst> {
        let m = self.m;
        let to = copy.location(m, f, copy.to.0);
        let from = copy.location(m, f, copy.from.0);
        if copy.len.is_zero() || distance(m, f, &to.pointer, &from.pointer) == Some(0) {
            return self.erase(f, copy.inst);
        }
        let call = f.as_call(m, copy.inst).filter(|call| call.intrinsic == Some(Intrinsic::MemMove))?;
        if !is_constant_memory(m, f, from.pointer.base) && self.memory.aliases.may_alias(m, f, &to, &from) {
            return None;
        }
        f.set_callee(copy.inst, m.declare_intrinsic(Intrinsic::MemCpy, call.sig.function_type));
        Some(copy.inst)
    }

    /// Whether the object at `base` is fresh, and so holds nothing, in this version of memory.
    fn is_fresh(&self, f: &Function, base: Value, version: Version) -> bool {
        match version {
            Version::Entry => f.defined_by(base, Opcode::Alloca).is_some(),
            Version::After(inst) if base == inst => Allocation::of(self.m, f, inst).is_some_and(|made| !made.is_zeroed),
            Version::After(inst) => {
                f.is_live(inst)
                    && f.intrinsic(self.m, inst) == Some(Intrinsic::LifetimeStart)
                    && f.call_args(inst)[0] == base
            }
            Version::Phi(_) => slots::is_never_written(self.m, f, base),
        }
    }

    /// Acts on what last wrote the source.
    fn trace_source(&mut self, f: &mut Function, copy: Copy) -> Option<Inst> {
        let m = self.m;
        let source = copy.location(self.m, f, copy.from.0);
        let version = self.memory.clobber(m, f, self.memory.before(copy.inst), &source, STEPS);
        if self.is_fresh(f, source.pointer.base, version) {
            return self.erase(f, copy.inst);
        }
        let Version::After(writer) = version else { return None };
        let writer = Some(writer).filter(|&writer| f.is_live(writer))?;
        self.write_in_place(f, writer, copy).or_else(|| {
            let earlier = MemoryTransfer::of(m, f, writer).filter(|earlier| !earlier.is_volatile)?;
            let offset =
                u64::try_from(distance(m, f, &Decomposed::new(m, f, earlier.destination), &source.pointer)?).ok()?;
            let mut copy = copy;
            if offset != 0 || earlier.len != copy.len {
                let provided = m.as_u64(earlier.len)?.checked_sub(offset)?;
                if provided < source.size? {
                    // The rest may be left out if nothing was ever written there.
                    let before = self.memory.clobber(m, f, self.memory.before(writer), &source, STEPS);
                    copy.len = self
                        .is_fresh(f, source.pointer.base, before)
                        .then(|| m.int(f.type_of(m, copy.len), provided as i64))?;
                }
            }
            match Copy::of(m, f, writer) {
                Some(earlier) => self.copy_from_origin(f, earlier, offset, copy),
                None if earlier.is_set() && self.is_filled_already(f, writer, copy) => self.erase(f, copy.inst),
                None => earlier.is_set().then(|| self.fill(f, copy, earlier.source))?,
            }
        })
    }

    /// Whether the destination of the copy still holds what the `memset` wrote to its source too.
    fn is_filled_already(&mut self, f: &Function, set: Inst, copy: Copy) -> bool {
        let m = self.m;
        let to = copy.location(m, f, copy.to.0);
        let end = || {
            let start = distance(m, f, &Decomposed::new(m, f, f.call_arg(set, 0)), &to.pointer)?;
            u64::try_from(start).ok()?.checked_add(to.size?)
        };
        end().is_some_and(|end| Some(end) <= m.as_u64(f.call_arg(set, 2)))
            && self.memory.is_untouched_between(m, f, (set, copy.inst), &to, Access::WRITE, STEPS)
    }

    fn fill(&mut self, f: &mut Function, copy: Copy, byte: Value) -> Option<Inst> {
        let set = Builder::before(self.m, f, copy.inst).memset(copy.to, byte, copy.len);
        self.replace(f, copy.inst, set)
    }

    fn fill_from_constant(&mut self, f: &mut Function, copy: Copy) -> Option<Inst> {
        let m = self.m;
        let object = strip_constant_offset(self.m, f, copy.from.0).0;
        let all = constant_contents(m, f, object)?;
        self.fill(f, copy, fills::repeated_byte(m, f, all)?)
    }

    /// `copy` reads what `earlier` wrote, from `offset` on.
    fn copy_from_origin(&mut self, f: &mut Function, earlier: Copy, offset: u64, copy: Copy) -> Option<Inst> {
        let m = self.m;
        let mut origin = copy.location(m, f, earlier.from.0);
        origin.pointer.offset = origin.pointer.offset.checked_add_unsigned(offset)?;
        let overlaps_itself = f.intrinsic(m, earlier.inst) == Some(Intrinsic::MemMove);
        if overlaps_itself
            || earlier.from.0 == earlier.to.0
            || !self.memory.is_untouched_between(m, f, (earlier.inst, copy.inst), &origin, Access::WRITE, STEPS)
        {
            return None;
        }
        let to = copy.location(m, f, copy.to.0);
        if distance(m, f, &to.pointer, &origin.pointer) == Some(0) {
            return self.erase(f, copy.inst);
        }
        let are_apart =
            is_constant_memory(m, f, origin.pointer.base) || !self.memory.aliases.may_alias(m, f, &to, &origin);
        let builder = &mut Builder::before(m, f, copy.inst);
        let from = builder.offset_pointer(earlier.from.0, offset);
        let intrinsic = if are_apart { Intrinsic::MemCpy } else { Intrinsic::MemMove };
        let aligns = [copy.to.1, earlier.from.1.at_offset(offset)];
        let new = builder.call_with_aligns(intrinsic, Type::VOID, &[copy.to.0, from, copy.len, Value::FALSE], &aligns);
        self.replace(f, copy.inst, new)
    }

    /// Whether `pointer` has this alignment, or is into a stack slot that can be given it.
    fn can_align(&self, f: &Function, (pointer, known): (Value, Align), wanted: Align) -> bool {
        let (base, offset) = strip_constant_offset(self.m, f, pointer);
        let is_slot =
            f.defined_by(base, Opcode::Alloca).is_some() && self.m.layout.stack_align.is_none_or(|most| wanted <= most);
        let of_base = if is_slot { wanted } else { declared_align(self.m, f, base) };
        known.max(of_base.at_offset(offset as u64)) >= wanted
    }

    fn align(&self, f: &mut Function, (pointer, known): (Value, Align), wanted: Align) {
        if known < wanted
            && let Some(slot) = f.defined_by(strip_constant_offset(self.m, f, pointer).0, Opcode::Alloca)
        {
            f.set_operation(slot, f.operation(slot).with_align(f.operation(slot).align().max(wanted)));
        }
    }

    /// Passes the original of a copy, where the callee copies it again or only reads it.
    fn bypass_for_arguments(&mut self, f: &mut Function, inst: Inst) -> Option<Inst> {
        let m = self.m;
        let count = f.as_call(m, inst).filter(|call| call.intrinsic.is_none() && !f.is_must_tail(inst))?.args.len();
        (0..count).find_map(|index| {
            let call = f.as_call(m, inst)?;
            let arg = Some(call.args[index]).filter(|&arg| f.type_of(m, arg).is_ptr())?;
            let copied = call.param_attrs(index).iter().find_map(|set| set.ty(AttrKind::ByVal));
            let (size, align) = match copied {
                Some(ty) => (m.alloc_size(ty)?, call.param_attrs(index).iter().find_map(|set| set.align())?),
                None => {
                    let slot = f.defined_by(arg, Opcode::Alloca)?;
                    let only_looks = call.param_has(index, AttrKind::NoAlias)
                        && !call.param_access(index).contains(Access::WRITE)
                        && call.param_captures(index) == inbounds_ir::Captures::NONE;
                    if !only_looks {
                        return None;
                    }
                    (object_size(m, f, arg)?, f.operation(slot).align())
                }
            };
            let location = Location::new(m, f, arg, Some(size), Attachments::NONE);
            let Version::After(writer) = self.memory.clobber(m, f, self.memory.before(inst), &location, STEPS) else {
                return None;
            };
            let copy = Copy::of(m, f, writer)
                .filter(|copy| f.is_live(writer) && copy.to.0 == arg && m.as_u64(copy.len) >= Some(size))?;
            let origin = copy.location(m, f, copy.from.0);
            let is_same = f.type_of(m, copy.from.0) == f.type_of(m, arg)
                && copy.from.0 != arg
                && f.intrinsic(m, writer) != Some(Intrinsic::MemMove)
                && self.can_align(f, copy.from, align)
                && self.memory.is_untouched_between(m, f, (writer, inst), &origin, Access::WRITE, STEPS)
                && (copied.is_some() || !self.memory.touches(m, f, inst, &origin, Access::WRITE));
            if !is_same {
                return None;
            }
            self.align(f, copy.from, align);
            f.set_call_arg(inst, index, copy.from.0);
            slots::drop_alias_tags(m, f, inst);
            self.memory.aliases.forget();
            Some(inst)
        })
    }
}
