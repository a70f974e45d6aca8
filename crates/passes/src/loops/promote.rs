//! Keeping a memory location in a register for the length of a loop.
//!
//! Its accesses are turned to a new stack slot, which is filled ahead of the loop and written back on each exit. All
//! such slots become values at the end.

use inbounds_analysis::alias::{AliasAnalysis, Location};
use inbounds_analysis::effects::accessed_value;
use inbounds_analysis::effects::{always_continues, is_sanitized};
use inbounds_analysis::pointer::{is_dereferenceable, underlying_object};
use inbounds_ir::{Access, Attachments, AttrKind, Block, Function, Inst, Module, Opcode, Sym, Type, Value};
use smallvec::SmallVec;

use super::licm::FirstTurn;
use super::memory::{LoopMemory, address_of, is_plain_access};
use super::nest::{Edges, Nest, Shape, is_crowded};
use super::simplify::redirect;
use crate::context::PassContext;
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
}

fn accessed_type(m: &Module, f: &Function, access: Inst) -> Type {
    f.type_of(m, accessed_value(f, access))
}

impl<'a> Promoter<'a> {
    pub fn new(m: &'a Module, nest: &'a Nest, aliases: AliasAnalysis) -> Promoter<'a> {
        Promoter { m, nest, aliases, slots: Vec::new(), first_new: usize::MAX }
    }

    /// Outer loops go first, so that the blocks added on exits are in no loop that is still to be looked at.
    pub fn promote_in(&mut self, f: &mut Function, shape: Shape) {
        let (m, nest) = (self.m, self.nest);
        let mut addresses = SmallVec::<[Value; 4]>::new();
        for store in nest.insts(f, shape.of).filter(|&inst| f.opcode(inst) == Opcode::Store) {
            let address = address_of(f, store);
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
        let (memory, first_turn) = (LoopMemory::new(m, f, nest, shape.of), FirstTurn::new(m, f, nest, shape));
        for address in addresses {
            let is_own = |&inst: &Inst| is_plain_access(f, inst) && address_of(f, inst) == address;
            let accesses: Vec<Inst> = memory.writers.iter().chain(&memory.readers).copied().filter(is_own).collect();
            if let Some(tags) = self.check(f, shape, &memory, &first_turn, &accesses) {
                self.promote(f, shape, &accesses, tags);
            }
        }
    }

    /// The alias metadata that all the accesses share, if they can be promoted. The first is a store.
    fn check(
        &mut self,
        f: &Function,
        shape: Shape,
        memory: &LoopMemory,
        first_turn: &FirstTurn,
        accesses: &[Inst],
    ) -> Option<Attachments> {
        let (m, nest, &first) = (self.m, self.nest, accesses.first()?);
        let (address, ty, align) = (address_of(f, first), accessed_type(m, f, first), f.operation(first).align());
        let is_alike = |&inst: &Inst| {
            f.operation(inst).is_simple() && accessed_type(m, f, inst) == ty && f.operation(inst).align() == align
        };
        if ty.is_aggregate() || ty.is_target() || !accesses.iter().all(is_alike) {
            return None;
        }
        let location = memory.location(m, f, first);
        let tags = m.map_attachments(location.tags, |kind, node| {
            let is_shared = accesses.iter().all(|&inst| f.attachment(m, inst, kind) == Some(node));
            (matches!(kind, Sym::TBAA | Sym::ALIAS_SCOPE | Sym::NOALIAS) && is_shared).then_some(node)
        });
        let (location, base) = (Location { tags, ..location.clone() }, location.pointer.base);
        let can_load = accesses.iter().any(|&inst| first_turn.runs(f, nest, inst))
            || (!is_sanitized(m, f) && is_dereferenceable(m, f, address, location.size?, align));
        if !can_load {
            return None;
        }
        // A store that the program would not have made must be one that no other thread can notice.
        let is_stored_by_exits = accesses.iter().filter(|&&inst| f.opcode(inst) == Opcode::Store).any(|&store| {
            first_turn.runs(f, nest, store)
                || nest.exit_edges(f, shape.of).all(|edge| nest.dom.dominates(f.block_of(store), edge.0))
        });
        let is_slot = f.defined_by(base, Opcode::Alloca).is_some();
        let is_writable_param = base
            .as_arg()
            .is_some_and(|index| m.param_attrs(m.function_info(f.id()).attrs, index).has(AttrKind::Writable));
        // Storing back what was loaded keeps only the bits that the type has.
        let keeps_bits = m.bit_size(ty) == location.size.map(|size| 8 * size);
        let is_private = (is_slot || is_writable_param) && keeps_bits && self.aliases.is_private(m, f, base);

        let is_own = |inst| is_plain_access(f, inst) && address_of(f, inst) == address;
        let is_safe = (is_stored_by_exits || is_private)
            && !memory.touches((m, f), &mut self.aliases, &location, Access::READ_WRITE, is_own);
        is_safe.then_some(tags)
    }

    fn promote(&mut self, f: &mut Function, shape: Shape, accesses: &[Inst], tags: Attachments) {
        let (m, loops, first) = (self.m, &self.nest.loops, accesses[0]);
        let (address, ty, align) = (address_of(f, first), accessed_type(m, f, first), f.operation(first).align());
        let (top, end) = (f.first_non_phi(f.entry()), f.terminator(shape.preheader));
        let mut b = Builder::before(m, f, end);
        let slot = b.alloca(top, ty, align, Type::ptr(m.layout.alloca_address_space));
        b.f.derive_name(slot.into(), address, ".promoted");
        self.first_new = self.first_new.min(slot.index());
        self.slots.push(slot);
        b.location = None;
        let initial = b.load(ty, address, align);
        b.store(initial.into(), slot.into(), align);
        f.set_attachments(initial, tags);
        for mut exit in loops.exit_blocks(f, shape.of) {
            let edges: Edges = f.uses(exit).filter(|edge| loops.contains(shape.of, f.block_of(edge.user))).collect();
            if f.uses(exit).nth(edges.len()).is_some() {
                exit = redirect(m, f, exit, &edges, ".loopexit").expect("edges of branches");
            }
            let top = f.first_non_phi(exit);
            let mut b = Builder::before(m, f, top);
            let last = b.load(ty, slot.into(), align);
            let store = b.store(last.into(), address, align);
            f.set_attachments(store, tags);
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
        let (mut promoter, mut declares) = (mem2reg::Promoter::new(self.m, &dom), Declares::new(f));
        for slot in self.slots {
            promoter.promote(f, &mut declares, slot, f.operation(slot).element_type());
        }
        promoter.simplify_phis(f);
    }
}
