//! `dse`: erases writes that nothing reads or that change nothing, and trims those that are partly overwritten.
//!
//! ```text
//! store i32 1, ptr %p    =>    store i32 2, ptr %p
//! store i32 2, ptr %p
//! ```
//!
//! A byte is dead if every path overwrites it, or ends its object's life, before anything may read it. For memory that
//! others can reach, unwinding, a call that may not return and a loop that need not end all count as reads.

use std::ops::Range;

use inbounds_analysis::Effort;
use inbounds_analysis::Query;
use inbounds_analysis::alias::{Location, PointerUses, distance, is_local_object};
use inbounds_analysis::allocation::{Allocation, freed_pointer};
use inbounds_analysis::effects::{MemoryTransfer, always_continues, is_hint, may_unwind, will_return};
use inbounds_analysis::extent::{Extent, MaskedAccess, most_bytes};
use inbounds_analysis::intrinsics::rare_stem;
use inbounds_analysis::loops::must_progress;
use inbounds_analysis::memory_ssa::{MemorySsa, Version};
use inbounds_analysis::pointer::{Decomposed, object_size};
use inbounds_ir::{
    Access, Align, AtomicOrdering, Attr, AttrKind, Block, CallSig, Function, Inst, Int, IntPredicate, Intrinsic,
    MemoryEffects, MemoryKind, Module, Opcode, Sym, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::contents::{Content, Search};
use super::zeroing::zero_on_allocation;
use crate::context::PassContext;
use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::cleanup::erase_with_operands;
use crate::pipeline::EffortOptions;

/// How many instructions are looked at below a write.
const STEPS: usize = 1000;
const QUICK_STEPS: usize = 160;
/// How many accesses, and how many joins, are looked at above a write.
const SEARCH_LIMITS: (usize, usize) = (64, 12);
/// A block transfer is trimmed in steps that keep up to this alignment.
const TRIM_ALIGN: u64 = 16;

/// An instruction whose only effect is to write one location.
struct Write {
    inst: Inst,
    location: Location,
    /// For a block transfer, which writes all of its location.
    extent: Option<Extent>,
    /// It may leave some bytes of its location as they are.
    is_partial: bool,
}

impl Write {
    fn of(m: &Module, f: &Function, memory: &mut MemorySsa, inst: Inst) -> Option<Write> {
        if f.opcode(inst) == Opcode::Store {
            let location = memory.location(m, f, inst)?.clone();
            return Some(Write { inst, location, extent: None, is_partial: false });
        } else if f.opcode(inst) != Opcode::Call {
            return None;
        }
        if MemoryTransfer::of(m, f, inst).is_some_and(|transfer| transfer.is_volatile) {
            return None;
        }
        let extent = Extent::of_block(m, f, inst);
        let pointer = if extent.is_some() { f.call_arg(inst, 0) } else { only_written_argument(m, f, inst)? };
        let location = Location::new(m, f, pointer, most_bytes(m, f, inst), f.attachments(inst));
        Some(Write { inst, location, extent, is_partial: extent.is_none() })
    }
}

/// The one argument that a call writes through, if the call does nothing else that matters.
fn only_written_argument(m: &Module, f: &Function, inst: Inst) -> Option<Value> {
    let call = f.as_call(m, inst).filter(|call| call.has(AttrKind::WillReturn) && call.has(AttrKind::NoUnwind))?;
    let elsewhere: MemoryEffects = call.memory().with(MemoryKind::Argument, Access::empty());
    if elsewhere.writes()
        || f.is_used(inst)
        || is_hint(m, f, inst)
        || matches!(call.intrinsic, Some(Intrinsic::InvariantStart | Intrinsic::InvariantEnd))
        || rare_stem(m, f, inst) == Some("experimental.memset.pattern")
        || !call.sig.bundles.is_empty()
        || f.is_must_tail(inst)
    {
        return None;
    }
    let is_written = |&(index, &arg): &(usize, &Value)| {
        m.scalar_type(f.type_of(m, arg)).is_ptr() && call.param_access(index).contains(Access::WRITE)
    };
    let mut written = call.args.iter().enumerate().filter(is_written).map(|entry| *entry.1);
    written.next().filter(|&first| f.type_of(m, first).is_ptr() && written.all(|other| other == first))
}

/// When the contents of an object stop mattering.
#[derive(Clone, Copy)]
struct Lifespan {
    ends_at_return: bool,
    ends_at_unwinding: bool,
    is_private: bool,
    is_never_read: bool,
}

struct Eliminator<'a> {
    m: &'a Module,
    search: Search<'a>,
    lifespans: FxHashMap<Value, Lifespan>,
    steps: usize,
}

/// The bytes of a write that are not overwritten yet. With an unknown size, all of them stand as one.
type Bytes = SmallVec<[Range<u64>; 2]>;

enum Fate {
    Dead,
    Open,
    MayBeRead,
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &EffortOptions) {
    let m = cx.m;
    let is_quick = options.effort.is_quick();
    if !f.insts_by_id().any(|inst| matches!(f.opcode(inst), Opcode::Store | Opcode::Call)) {
        return;
    }
    let dom = cx.dom(f);
    let mut memory = MemorySsa::new(m, f, &dom);
    let mut writes: Vec<Inst> = std::mem::take(&mut memory.accesses);
    writes.retain(|&inst| memory.kind(inst).contains(Access::WRITE));
    let search = Search::new(m, &dom, memory, SEARCH_LIMITS);
    let steps = if is_quick { QUICK_STEPS } else { STEPS };
    let mut pass = Eliminator { m, search, lifespans: FxHashMap::default(), steps };
    let mut erased = 0;
    if !is_quick {
        for &inst in &writes {
            let Some(write) = f.is_live(inst).then(|| Write::of(m, f, &mut pass.search.memory, inst)).flatten() else {
                continue;
            };
            if pass.merge_upwards(f, inst, &write).is_some() {
                erase_with_operands(m, f, inst);
                erased += 1;
            }
        }
    }
    // The places that are written further down. Only there can a store to a lasting object be overwritten.
    let mut written_below = rustc_hash::FxHashSet::default();
    let mut trimmed = 0;
    for &inst in writes.iter().rev() {
        let Some(write) = f.is_live(inst).then(|| Write::of(m, f, &mut pass.search.memory, inst)).flatten() else {
            continue;
        };
        let base = write.location.pointer.base;
        let is_store = f.opcode(inst) == Opcode::Store;
        let place = |is_exact: bool| (base, is_exact.then_some(write.location.pointer.offset >> 3));
        let may_be_dead = !written_below.insert(place(is_store))
            || !is_quick
            || !is_store
            || written_below.contains(&place(false))
            || is_local_object(m, f, base);
        let mut needed: Bytes = Bytes::from_elem(0..write.location.size.unwrap_or(1), 1);
        if may_be_dead && pass.is_dead(f, inst, &write, &mut needed) {
            erase_with_operands(m, f, inst);
            erased += 1;
        } else if let (Some(size), Some(first), Some(last)) = (write.location.size, needed.first(), needed.last()) {
            trimmed += usize::from(trim(m, f, inst, first.start..last.end, size).is_some());
        }
    }
    for inst in writes {
        let Some(write) = f.is_live(inst).then(|| Write::of(m, f, &mut pass.search.memory, inst)).flatten() else {
            continue;
        };
        if pass.changes_nothing(f, inst, &write, options.effort)
            || zero_on_allocation(m, f, &mut pass.search.memory, inst).is_some()
        {
            erase_with_operands(m, f, inst);
            erased += 1;
        }
    }
    cx.count("writes erased", erased);
    cx.count("writes trimmed", trimmed);
}

/// The bytes of `location` that a call writes before it reads them, by its `initializes` attribute.
fn initialized_by(
    m: &Module,
    f: &Function,
    memory: &mut MemorySsa,
    inst: Inst,
    location: &Location,
    lifespan: Lifespan,
) -> Option<Bytes> {
    let size = location.size?;
    let call = f.as_call(m, inst).filter(|call| call.intrinsic.is_none() && call.sig.bundles.is_empty())?;
    let initializes = |index: usize| call.param_attrs(index).into_iter().find_map(|set| set.get(AttrKind::Initializes));
    let first = (0..call.args.len()).find(|&index| initializes(index).is_some())?;
    // The attribute is about one pointer, so each way that the callee has to the object must have it.
    let is_hidden = lifespan.is_private
        || !call.memory().with(MemoryKind::Argument, Access::empty()).reads()
        || memory.aliases.is_private_at(m, f, location.pointer.base, Some(inst));
    let is_dead_on_unwind = call.param_has(first, AttrKind::DeadOnUnwind)
        && distance(m, f, &location.pointer, &Decomposed::new(m, f, call.args[first])).is_some();
    let is_kept = call.has(AttrKind::NoUnwind)
        || is_dead_on_unwind
        || (lifespan.ends_at_unwinding && f.opcode(inst) == Opcode::Call);
    if !is_hidden || !is_kept {
        return None;
    }
    let mut shared: Option<Bytes> = None;
    for (index, &arg) in call.args.iter().enumerate() {
        let ty = f.type_of(m, arg);
        if !m.scalar_type(ty).is_ptr() {
            continue;
        }
        let reach = Location::new(m, f, arg, None, Default::default());
        if ty.is_ptr() && !memory.aliases.may_alias(m, f, &reach, location) {
            continue;
        }
        if call.param_has(index, AttrKind::ByVal) {
            return None;
        }
        let Attr::Ranges(ranges) = initializes(index)? else { return None };
        let start = distance(m, f, &location.pointer, &reach.pointer)?;
        let from_start = |offset: i64| start.saturating_add(offset).max(0) as u64;
        let mut left = Bytes::from_elem(0..size, 1);
        ranges.iter().for_each(|range| subtract(&mut left, from_start(range.0)..from_start(range.1)));
        let shared = shared.get_or_insert_with(|| Bytes::from_elem(0..size, 1));
        left.into_iter().for_each(|range| subtract(shared, range));
    }
    shared
}

fn subtract(bytes: &mut Bytes, gone: Range<u64>) {
    let pieces =
        bytes.iter().flat_map(|kept| [kept.start..kept.end.min(gone.start), kept.start.max(gone.end)..kept.end]);
    *bytes = pieces.filter(|piece| !piece.is_empty()).collect();
}

impl Eliminator<'_> {
    fn lifespan(&mut self, f: &Function, base: Value) -> Lifespan {
        let m = self.m;
        let attrs = base.as_arg().map(|index| m.param_attrs(m.function_info(f.id()).attrs, index));
        let has = |kind| attrs.is_some_and(|attrs| attrs.has(kind));
        *self.lifespans.entry(base).or_insert_with(|| {
            let is_slot = f.defined_by(base, Opcode::Alloca).is_some() || has(AttrKind::ByVal);

            let is_own = is_slot || base.as_inst().is_some_and(|call| Allocation::of(m, f, call).is_some());
            let uses = is_own.then(|| PointerUses::of(m, f, base)).filter(|uses| !uses.escapes);
            let is_kept_in = uses.is_some_and(|uses| !uses.returned);
            Lifespan {
                ends_at_return: is_slot || is_kept_in || has(AttrKind::DeadOnReturn) || has(AttrKind::InAlloca),
                ends_at_unwinding: is_slot || uses.is_some() || has(AttrKind::DeadOnUnwind),
                is_private: uses.is_some(),
                is_never_read: is_kept_in && uses.is_some_and(|uses| !uses.access.contains(Access::READ)),
            }
        })
    }

    /// Whether no path reads what `inst` writes. `needed` is left with the bytes that outlast its own block.
    fn is_dead(&mut self, f: &Function, inst: Inst, write: &Write, needed: &mut Bytes) -> bool {
        let m = self.m;
        let lifespan = self.lifespan(f, write.location.pointer.base);
        if lifespan.is_never_read {
            return true;
        }
        let mut steps = self.steps;
        let home = f.block_of(inst);
        let dom = self.search.dom;
        let mut location = write.location.clone();
        let mut scan = |pass: &mut Self, location: &Location, first: Option<Inst>, bytes: &mut Bytes| {
            for later in std::iter::successors(first, |&later| f.next_inst(later)) {
                let Some(left) = steps.checked_sub(1) else { return Fate::MayBeRead };
                steps = left;
                if !f.opcode(later).is_pure() {
                    match pass.fate_at(f, later, write, location, lifespan, bytes) {
                        Fate::Open => {}
                        fate => return fate,
                    }
                }
            }
            Fate::Open
        };
        match scan(self, &location, f.next_inst(inst), needed) {
            Fate::Open => location.drop_scopes(m),
            fate => return matches!(fate, Fate::Dead),
        }
        let mut visits: SmallVec<[(Block, Bytes); 8]> = SmallVec::new();
        let mut current = (home, needed.clone());
        let mut next = 0;
        // The blocks that a path gets through, and those at which it may start to go round for ever.
        let mut passed: SmallVec<[Block; 8]> = SmallVec::new();
        let mut repeated: SmallVec<[Block; 2]> = SmallVec::new();
        loop {
            for block in f.successors(current.0) {
                if self.search.is_back_edge(current.0, block)
                    && !self.ends(f, current.0)
                    && self.may_be_watched(f, &location, lifespan, f.terminator(current.0))
                {
                    repeated.push(block);
                }
                let covers = |seen: &Bytes| {
                    current.1.iter().all(|part| seen.iter().any(|all| all.start <= part.start && part.end <= all.end))
                };
                if !visits.iter().any(|visit| visit.0 == block && covers(&visit.1)) {
                    visits.push((block, current.1.clone()));
                }
                if visits.len() > self.steps / 8 {
                    return false;
                }
            }
            loop {
                let Some(visit) = visits.get(next) else { return !repeated.iter().any(|block| passed.contains(block)) };
                current = visit.clone();
                next += 1;
                // In another iteration of a loop, equal values mean equal addresses and lengths only if they are from outside.
                let is_outside = |part| dom.is_available_in(f, part, current.0);
                if dom.dominates(current.0, home)
                    && !location.parts().chain(write.extent.map(|extent| extent.count)).all(is_outside)
                {
                    return false;
                }
                match scan(self, &location, f.first_inst(current.0), &mut current.1) {
                    Fate::MayBeRead => return false,
                    Fate::Open => break,
                    Fate::Dead => {}
                }
            }
            passed.push(current.0);
        }
    }

    /// Whether a signal handler, another thread or a `setjmp` may know of an object once `at` has run.
    fn may_be_watched(&mut self, f: &Function, location: &Location, lifespan: Lifespan, at: Inst) -> bool {
        let memory = &mut self.search.memory;
        memory.may_resume()
            || !(lifespan.is_private || memory.aliases.is_private_at(self.m, f, location.pointer.base, Some(at)))
    }

    /// Whether an instruction may trap, never return, or be what lets a loop go on for ever.
    fn may_stall(&self, f: &Function, inst: Inst) -> bool {
        let is_atomic = !f.opcode(inst).is_call_like() && f.operation(inst).ordering() > AtomicOrdering::Unordered;
        let may_repeat =
            || self.search.memory.aliases.sequence().is_none_or(|order| order.may_repeat(f.block_of(inst)));
        (is_atomic && may_repeat()) || !will_return(self.m, f, inst)
    }

    /// Whether the loop that a latch closes cannot go round for ever without an effect.
    fn ends(&self, f: &Function, latch: Block) -> bool {
        let attrs = self.m.function_attrs(self.m.function_info(f.id()).attrs);
        let closes_one_loop = f.successors(latch).filter(|&to| self.search.is_back_edge(latch, to)).count() == 1;
        attrs.has(AttrKind::MustProgress)
            || attrs.has(AttrKind::WillReturn)
            || (closes_one_loop && must_progress(self.m, f, f.terminator(latch)))
    }

    fn fate_at(
        &mut self,
        f: &Function,
        later: Inst,
        write: &Write,
        location: &Location,
        lifespan: Lifespan,
        bytes: &mut Bytes,
    ) -> Fate {
        let m = self.m;
        let base = location.pointer.base;
        match f.opcode(later) {
            Opcode::Unreachable => return Fate::Dead,
            Opcode::Ret => return if lifespan.ends_at_return { Fate::Dead } else { Fate::MayBeRead },
            Opcode::Call if is_hint(m, f, later) => {
                let ends = f.intrinsic(m, later) == Some(Intrinsic::LifetimeEnd) && f.call_args(later)[0] == base;
                return if ends { Fate::Dead } else { Fate::Open };
            }
            Opcode::Call if f.call_args(later).first() == Some(&base) && freed_pointer(m, f, later) == Some(base) => {
                return Fate::Dead;
            }
            _ => {}
        }
        if f.opcode(later) == Opcode::Store && f.operation(later).ordering() > AtomicOrdering::Unordered {
            let other = Location::of_access(m, f, later);
            let is_covered = location.size.is_some()
                && location.size == other.size
                && distance(m, f, &location.pointer, &other.pointer) == Some(0);
            if is_covered && !f.operation(later).is_volatile() {
                return Fate::Dead;
            }
        }
        // What counts is who knows the object as `later` starts.
        if self.may_stall(f, later)
            && self.may_be_watched(f, location, lifespan, f.previous_inst(later).unwrap_or(later))
        {
            return Fate::MayBeRead;
        }
        let memory = &mut self.search.memory;
        if let Some(gone) = initialized_by(m, f, memory, later, location, lifespan) {
            gone.into_iter().for_each(|range| subtract(bytes, range));
            if bytes.is_empty() {
                return Fate::Dead;
            }
        }
        if (!lifespan.ends_at_unwinding && may_unwind(m, f, later))
            || memory.touches(m, f, later, location, Access::READ)
        {
            return Fate::MayBeRead;
        }
        let Some(other) = memory.kind(later).contains(Access::WRITE).then(|| Write::of(m, f, memory, later)).flatten()
        else {
            return Fate::Open;
        };
        if other.location.pointer.base != base {
            return Fate::Open;
        }
        let start = distance(m, f, &location.pointer, &other.location.pointer);
        if other.is_partial {
            let masks = MaskedAccess::of(m, f, later).zip(MaskedAccess::of(m, f, write.inst));
            // In one block, a mask is the same value at both stores.
            let is_below = f.block_of(later) == f.block_of(write.inst) && f.comes_before(write.inst, later);
            let is_covered = start == Some(0) && is_below && masks.is_some_and(|(new, old)| new.covers(m, f, &old));
            return if is_covered { Fate::Dead } else { Fate::Open };
        }
        let covers_object = other.location.size.is_some() && other.location.size == object_size(m, f, base);
        if covers_object || (start == Some(0) && write.extent.is_some() && write.extent == other.extent) {
            return Fate::Dead;
        } else if location.size.is_some()
            && let Some((start, size)) = start.zip(other.location.size)
        {
            subtract(bytes, start.max(0) as u64..size.saturating_add_signed(start));
        }
        if bytes.is_empty() { Fate::Dead } else { Fate::Open }
    }

    /// Folds a constant into a wider one that was stored just before, so that the narrow store can go.
    fn merge_upwards(&mut self, f: &mut Function, store: Inst, write: &Write) -> Option<()> {
        let m = self.m;
        let memory = &mut self.search.memory;
        if f.opcode(store) != Opcode::Store || !f.operation(store).is_simple() {
            return None;
        }
        let part = m.as_int(f.stored_value(store)).filter(|part| part.width() % 8 == 0)?;
        let moved = Location { tags: Default::default(), ..write.location.clone() };
        let is_barrier =
            |&inst: &Inst| !always_continues(m, f, inst) || memory.touches(m, f, inst, &moved, Access::READ_WRITE);
        let wide = f
            .insts_above(store)
            .take(SEARCH_LIMITS.0)
            .find(is_barrier)
            .filter(|&wide| f.opcode(wide) == Opcode::Store && f.operation(wide).is_simple())?;
        let whole = m.as_int(f.stored_value(wide)).filter(|whole| whole.width() % 8 == 0 && !m.layout.is_unknown)?;
        let offset = u32::try_from(distance(m, f, &memory.location(m, f, wide)?.pointer, &write.location.pointer)?)
            .ok()?
            .checked_mul(8)?;
        if whole.width() == part.width() {
            return None;
        }
        let above = whole.width().checked_sub(offset.checked_add(part.width())?)?;
        let place = |bits: Int| bits.zext_or_trunc(whole.width()).shl(if m.layout.big_endian { above } else { offset });
        let merged = whole.and(&place(Int::all_ones(part.width())).not()).or(&place(part));
        f.set_stored_value(wide, m.const_int(merged));
        super::copies::drop_alias_tags(m, f, wide);
        memory.refresh_location(m, f, wide);
        Some(())
    }

    fn changes_nothing(&mut self, f: &Function, inst: Inst, write: &Write, effort: Effort) -> bool {
        let m = self.m;
        // A store may change the type that the memory has, so its tag says nothing about the time before it.
        let location = || Location { tags: Default::default(), ..write.location.clone() };
        if f.opcode(inst) == Opcode::Store {
            let value = f.stored_value(inst);
            let is_written_back = f.as_load(value).is_some_and(|load| load.pointer == f.address(inst));
            if effort.is_quick() && !is_written_back {
                return false;
            }
            let content = self.search.run(f, inst, location());
            let value = match content {
                Content::Accessed(load, 0) if f.opcode(load) == Opcode::Load && m.as_int(value).is_some() => {
                    let mut is_tested = false;
                    Query::new(m, f).with_dom(self.search.dom).at(inst).for_each_fact(load.into(), |fact| {
                        is_tested |= (fact.predicate, fact.left, fact.right) == (IntPredicate::Eq, load.into(), value)
                    });
                    if is_tested { load.into() } else { value }
                }
                _ => value,
            };
            return self.search.is_always(f, content, value);
        }
        let Some(set) = MemoryTransfer::of(m, f, inst).filter(MemoryTransfer::is_set) else { return false };
        let memory = &mut self.search.memory;
        let Version::After(earlier) = memory.clobber(m, f, memory.before(inst), &location(), SEARCH_LIMITS.0) else {
            return false;
        };
        if write.location.pointer.base == earlier {
            return set.source.is_zero() && Allocation::of(m, f, earlier).is_some_and(|made| made.is_zeroed);
        }
        f.is_live(earlier)
            && MemoryTransfer::of(m, f, earlier).is_some_and(|other| {
                let start = distance(m, f, &Decomposed::new(m, f, other.destination), &write.location.pointer);
                let end = start.and_then(|start| u64::try_from(start).ok()?.checked_add(write.location.size?));
                let is_inside = (start == Some(0) && other.len == set.len)
                    || end.is_some_and(|end| Some(end) <= m.as_u64(other.len));
                other.is_set() && !other.is_volatile && other.source == set.source && is_inside
            })
    }
}

/// Shortens a `memset` or a `memcpy` to the bytes that are needed.
fn trim(m: &Module, f: &mut Function, inst: Inst, needed: Range<u64>, size: u64) -> Option<()> {
    let transfer = MemoryTransfer::of(m, f, inst).filter(|transfer| transfer.intrinsic != Intrinsic::MemMove)?;
    let sig = f.as_call(m, inst)?.sig;
    let align = |index| m.param_attrs(sig.attrs, index).align().unwrap_or(Align::ONE);
    let step = align(0).bytes().min(TRIM_ALIGN);
    let start = needed.start / step * step;
    let end = needed.end.next_multiple_of(step).min(size);
    if end - start >= size {
        return None;
    }
    let attrs = m.edit_attr_list(sig.attrs, |sets| {
        sets.params.clear();
        for index in 0..if transfer.is_set() { 1 } else { 2 } {
            *sets.param_mut(index) = m.attr_set([Attr::align(align(index).at_offset(start))]);
        }
    });
    let sig = m.intern_call_sig(CallSig { attrs, ..sig.clone() });
    let builder = &mut Builder::before(m, f, inst);
    let destination = builder.offset_pointer(transfer.destination, start);
    let source = if transfer.is_set() { transfer.source } else { builder.offset_pointer(transfer.source, start) };
    let operands =
        [f.callee(inst), destination, source, m.int(f.type_of(m, transfer.len), (end - start) as i64), Value::FALSE];
    f.rewrite(inst, f.operation(inst).with_sig(sig), &operands);
    f.set_attachment(m, inst, Sym::TBAA_STRUCT, None);
    Some(())
}
