//! Keeping a memory location in a register for the length of a loop.
//!
//! Its accesses are turned to a new stack slot, which is filled ahead of the loop and written back on each exit. All
//! such slots become values at the end.

use inbounds_analysis::alias::{AliasAnalysis, Location};
use inbounds_analysis::effects::{always_continues, can_speculate_load};
use inbounds_analysis::loops::Loop;
use inbounds_analysis::pointer::underlying_object;
use inbounds_ir::{
    Access, Align, Attachments, AttrKind, Block, Function, HandleMap, Inst, Module, Opcode, Sym, Type, Value,
};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::first_iteration::FirstIteration;
use super::memory::{LoopMemory, is_plain_access};
use super::nest::{Edges, Nest, Shape, is_crowded};
use super::simplify::redirect;
use crate::context::PassContext;
use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::debug_info::Declares;
use crate::memory::mem2reg;

/// The most locations that are tried in one loop, and the most edges out of it.
const LOCATION_LIMIT: usize = 16;
const EXIT_LIMIT: usize = 16;

pub struct Promoter<'a> {
    m: &'a Module,
    nest: &'a Nest,
    aliases: AliasAnalysis,
    slots: Vec<Inst>,
    first_new: usize,
    /// By loop: whether it stores to an invariant address, and is sure to end.
    ends: HandleMap<Loop, bool>,
}

/// The alias metadata for the load ahead of the loop, and for the stores behind it.
#[derive(Clone, Copy)]
struct Tags {
    load: Attachments,
    store: Attachments,
}

impl<'a> Promoter<'a> {
    pub fn new(m: &'a Module, f: &Function, nest: &'a Nest, aliases: AliasAnalysis) -> Promoter<'a> {
        let mut scev = nest.evolution(m, f);
        let mut ends = HandleMap::filled(nest.loops.count(), false);
        for shape in nest.shapes.iter() {
            let is_candidate =
                |inst| f.opcode(inst) == Opcode::Store && nest.is_invariant(f, shape.of, f.address(inst));
            ends[shape.of] = nest.insts(f, shape.of).any(is_candidate)
                && scev.cannot_spin(shape.of)
                && nest.is_reducible(f, shape.of);
        }
        Promoter { m, nest, aliases, slots: Vec::new(), first_new: usize::MAX, ends }
    }

    /// Outer loops go first, so that the blocks added on exits are in no loop that is still to be looked at.
    pub fn promote_in(&mut self, f: &mut Function, shape: Shape) {
        let m = self.m;
        let nest = self.nest;
        let mut addresses = SmallVec::<[Value; 4]>::new();
        for store in nest.insts(f, shape.of).filter(|&inst| f.opcode(inst) == Opcode::Store) {
            let address = f.address(store);
            let is_slot = address.as_inst().is_some_and(|inst| inst.index() >= self.first_new);
            if !is_slot
                && addresses.len() < LOCATION_LIMIT
                && nest.is_invariant(f, shape.of, address)
                && !addresses.contains(&address)
            {
                addresses.push(address);
            }
        }
        // Whoever catches an exception must find the value in memory.
        if !addresses.is_empty() && !nest.insts(f, shape.of).all(|inst| always_continues(m, f, inst)) {
            addresses.retain(|address| {
                let base = underlying_object(m, f, *address);
                f.defined_by(base, Opcode::Alloca).is_some() && self.aliases.is_private(m, f, base)
            });
        }
        let can_leave = |(from, to): (Block, Block)| {
            !f.is_eh_pad(to)
                && !is_crowded(f, to)
                && matches!(f.opcode(f.terminator(from)), Opcode::CondBr | Opcode::Switch)
        };
        if addresses.is_empty()
            || !(1..=EXIT_LIMIT).contains(&nest.exit_edges(f, shape.of).count())
            || !nest.exit_edges(f, shape.of).all(can_leave)
        {
            return;
        }
        let memory = LoopMemory::new(m, f, nest, shape.of);
        let first_iteration = FirstIteration::new(m, f, nest, shape);
        for address in addresses {
            let is_own = |&inst: &Inst| is_plain_access(f, inst) && f.address(inst) == address;
            let accesses: Vec<Inst> = memory.writers.iter().chain(&memory.readers).copied().filter(is_own).collect();
            if let Some(tags) = self.check(f, shape, &memory, &first_iteration, &accesses) {
                self.promote(f, shape, &accesses, tags);
            }
        }
    }

    /// `None` if the accesses cannot be promoted. The first is a store.
    fn check(
        &mut self,
        f: &Function,
        shape: Shape,
        memory: &LoopMemory,
        first_iteration: &FirstIteration,
        accesses: &[Inst],
    ) -> Option<Tags> {
        let m = self.m;
        let nest = self.nest;
        let &first = accesses.first()?;
        let address = f.address(first);
        let ty = f.accessed_type(m, first);
        let align = f.operation(first).align();
        let is_alike = |&inst: &Inst| {
            f.operation(inst).is_simple() && f.accessed_type(m, inst) == ty && f.operation(inst).align() == align
        };
        if ty.is_aggregate() || ty.is_target() || !accesses.iter().all(is_alike) {
            return None;
        }
        let location = memory.location(m, f, first);
        let base = location.pointer.base;
        let is_store = |inst: &Inst| f.opcode(*inst) == Opcode::Store;
        let stores = || accesses.iter().copied().filter(is_store);
        let certain = || accesses.iter().copied().filter(|&inst| first_iteration.runs(f, nest, inst));
        let is_accessed = certain().next().is_some();
        if !is_accessed && !can_speculate_load(m, f, address, location.size?, align) {
            return None;
        }
        // Others may be watching, so a loop that can go on for ever must make its stores.
        if !self.ends[shape.of] && !self.aliases.is_private(m, f, base) {
            return None;
        }
        let is_stored = stores().any(|store| {
            first_iteration.runs(f, nest, store)
                || nest.exit_edges(f, shape.of).all(|(from, _)| nest.dom.dominates(f.block_of(store), from))
        });
        let first_load = certain()
            .find(|&load| !is_store(&load) && stores().all(|store| nest.dom.is_available_at(f, load.into(), store)));
        if !is_stored && !self.can_store_back(f, address, &location, ty, first_load) {
            return None;
        }

        // Metadata holds only where its instruction runs.
        let shared = m.map_attachments(location.tags, |kind, node| {
            let is_shared = accesses.iter().all(|&inst| f.attachment(m, inst, kind) == Some(node));
            (matches!(kind, Sym::TBAA | Sym::ALIAS_SCOPE | Sym::NOALIAS) && is_shared).then_some(node)
        });
        let shared_if = |holds| if holds { shared } else { Attachments::NONE };
        let location = Location { tags: shared_if(is_accessed || is_stored), ..location };
        let is_own = |inst| is_plain_access(f, inst) && f.address(inst) == address;
        if memory.touches((m, f), &mut self.aliases, &location, Access::READ_WRITE, is_own) {
            return None;
        }
        // A write of another type may reuse the memory, if no access of ours follows it.
        if m.attachment(location.tags, Sym::TBAA).is_some() {
            let last = instructions_after_last(f, nest, shape, is_own);
            let is_followed = |inst| !last.contains(&inst);
            if memory.touches((m, f), &mut self.aliases, &location.without_type(m), Access::WRITE, is_followed) {
                return None;
            }
        }
        Some(Tags { load: shared_if(first_load.is_some()), store: shared_if(is_stored) })
    }

    /// Whether nobody can notice a store of what was loaded ahead of the loop.
    fn can_store_back(
        &mut self,
        f: &Function,
        address: Value,
        location: &Location,
        ty: Type,
        first_load: Option<Inst>,
    ) -> bool {
        let m = self.m;
        let base = location.pointer.base;
        let is_writable = match base.as_arg() {
            // The attribute speaks only of the bytes that are declared dereferenceable.
            Some(index) => {
                m.param_attrs(m.function_info(f.id()).attrs, index).has(AttrKind::Writable)
                    && location.size.is_some_and(|size| can_speculate_load(m, f, address, size, Align::ONE))
            }
            None => f.defined_by(base, Opcode::Alloca).is_some(),
        };
        let has_no_padding = m.bit_size(ty) == location.size.map(|size| 8 * size);
        // One byte of poison makes a loaded scalar poison as a whole, which would spread to the other bytes.
        let cannot_spread_poison = m.store_size(m.scalar_type(ty)) == Some(1)
            || first_load.is_some_and(|load| f.attachment(m, load, Sym::NOUNDEF).is_some());
        is_writable && has_no_padding && cannot_spread_poison && self.aliases.is_private(m, f, base)
    }

    fn promote(&mut self, f: &mut Function, shape: Shape, accesses: &[Inst], tags: Tags) {
        let m = self.m;
        let loops = &self.nest.loops;
        let first = accesses[0];
        let address = f.address(first);
        let ty = f.accessed_type(m, first);
        let align = f.operation(first).align();
        let top = f.first_non_phi(f.entry());
        let end = f.terminator(shape.preheader);
        let mut b = Builder::before(m, f, end);
        let slot = b.alloca(top, ty, align, Type::ptr(m.layout.alloca_address_space));
        b.f.derive_name(slot.into(), address, ".promoted");
        self.first_new = self.first_new.min(slot.index());
        self.slots.push(slot);
        b.location = None;
        let initial = b.load(ty, address, align);
        b.store(initial.into(), slot.into(), align);
        f.set_attachments(initial, tags.load);
        for mut exit in loops.exit_blocks(f, shape.of) {
            let edges: Edges = f.uses(exit).filter(|edge| loops.contains(shape.of, f.block_of(edge.user))).collect();
            if f.uses(exit).nth(edges.len()).is_some() {
                exit = redirect(m, f, exit, &edges, ".loopexit").expect("edges of branches");
            }
            let top = f.first_non_phi(exit);
            let mut b = Builder::before(m, f, top);
            let last = b.load(ty, slot.into(), align);
            let store = b.store(last.into(), address, align);
            f.set_attachments(store, tags.store);
        }
        for &access in accesses {
            f.set_operand(access, usize::from(f.opcode(access) == Opcode::Store), slot);
            f.set_attachments(access, Attachments::NONE);
        }
    }

    pub fn finish(self, f: &mut Function, cx: &mut PassContext) {
        cx.count("locations promoted", self.slots.len());
        if self.slots.is_empty() {
            return;
        }
        let dom = cx.dom(f);
        let mut promoter = mem2reg::Promoter::new(self.m, &dom);
        let mut declares = Declares::new(f);
        for slot in self.slots {
            promoter.promote(f, &mut declares, slot, f.operation(slot).element_type());
        }
        promoter.simplify_phis(f);
    }
}

/// The instructions from which the loop can be left without passing one for which `is_own` holds.
fn instructions_after_last(f: &Function, nest: &Nest, shape: Shape, is_own: impl Fn(Inst) -> bool) -> FxHashSet<Inst> {
    let mut found = FxHashSet::default();
    let mut pending: Vec<Block> = nest.loops.exiting_blocks(f, shape.of).collect();
    while let Some(block) = pending.pop() {
        if !found.insert(f.terminator(block)) {
            continue;
        }
        found.extend(f.insts_above(f.terminator(block)).take_while(|&inst| !is_own(inst)));
        if f.first_inst(block).is_some_and(|first| found.contains(&first)) {
            pending.extend(f.predecessors(block).filter(|&from| nest.loops.contains(shape.of, from)));
        }
    }
    found
}
