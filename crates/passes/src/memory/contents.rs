//! What memory holds at an address: a walk up memory SSA to the accesses that tell.

use inbounds_analysis::alias::{Location, distance, is_constant_memory};
use inbounds_analysis::allocation::Allocation;
use inbounds_analysis::effects::{MemoryTransfer, only_releases};
use inbounds_analysis::fold;
use inbounds_analysis::memory_ssa::{MemorySsa, Version};
use inbounds_analysis::pointer::{Decomposed, strip_constant_offset};
use inbounds_ir::{Access, Block, DomTree, Function, Inst, Intrinsic, Module, Opcode, Sym, Type, Value};
use smallvec::SmallVec;

use super::convert::{extract, is_plain, repeat_byte};
use crate::edit::Build;
use crate::edit::Builder;

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Constant(Value),
    /// Part of the value of this load or store, from this byte on.
    Accessed(Inst, u64),
    /// What this `memset` wrote.
    Filled(Inst),
    /// It depends on the edge into the join with this index.
    Met(usize),
    Unknown,
}

/// A block where paths meet, and what each of them brings.
pub struct Join {
    pub block: Block,
    location: Location,
    pub edges: SmallVec<[(Block, Content); 2]>,
}

/// One search at a time, for the value of one type at one address.
pub struct Search<'a> {
    pub m: &'a Module,
    pub dom: &'a DomTree,
    pub memory: MemorySsa,
    pub joins: Vec<Join>,
    /// The last write that ended a walk of the latest search.
    pub obstacle: Option<Inst>,
    /// How many accesses and edges, and how many joins or edges into one, a search may look at.
    limits: (usize, usize),
    steps: usize,
    ty: Type,
    is_atomic: bool,
    never_changes: bool,
    /// The store whose old contents are sought. Only an access of its own type shows that it changes nothing.
    store: Option<Inst>,
}

impl<'a> Search<'a> {
    pub fn new(m: &'a Module, dom: &'a DomTree, memory: MemorySsa, limits: (usize, usize)) -> Search<'a> {
        let joins = Vec::new();
        Search {
            m,
            dom,
            memory,
            joins,
            obstacle: None,
            limits,
            steps: 0,
            ty: Type::VOID,
            is_atomic: false,
            never_changes: false,
            store: None,
        }
    }

    /// What a load is about to read, or a store to overwrite. Joins are found nearest first, and at most one edge into
    /// the nearest is unknown.
    pub fn run(&mut self, f: &Function, access: Inst, location: Location) -> Content {
        let m = self.m;
        self.joins.clear();
        self.obstacle = None;
        self.steps = self.limits.0;
        self.ty = f.type_of(m, f.accessed_value(access));
        self.store = f.defined_by(access.into(), Opcode::Store);
        self.is_atomic = !f.operation(access).is_simple();
        self.never_changes = f.opcode(access) == Opcode::Load
            && (is_constant_memory(m, f, location.pointer.base)
                || f.attachment(m, access, Sym::INVARIANT_LOAD).is_some());
        let content = self.walk(f, self.memory.before(access), location);
        // The edge into the nearest join through which each other one was found, and the one edge that has failed.
        let mut origins = SmallVec::<[usize; 16]>::from_elem(0, 1);
        let mut failed = None;
        let mut next = 0;
        while let Some(block) = self.joins.get(next).map(|join| join.block) {
            for (edge, above) in f.predecessors(block).enumerate() {
                let origin = if next == 0 { edge } else { origins[next] };
                let content = if failed == Some(origin) {
                    Content::Unknown
                } else if above.index() < self.dom.block_capacity() && !self.dom.is_reachable(above) {
                    Content::Constant(m.poison(self.ty))
                } else {
                    let location = self.translate(f, &self.joins[next].location, block, above);
                    location.map_or(Content::Unknown, |location| self.walk(f, self.memory.at_end(above), location))
                };
                self.joins[next].edges.push((above, content));
                origins.resize(self.joins.len(), origin);
                if content == Content::Unknown && *failed.get_or_insert(origin) != origin {
                    return Content::Unknown;
                }
            }
            next += 1;
        }
        content
    }

    fn walk(&mut self, f: &Function, mut version: Version, location: Location) -> Content {
        let m = self.m;
        let base = location.pointer.base;
        if base.is_constant()
            && location.pointer.terms.is_empty()
            && let Some(all) = constant_contents(m, f, base)
            && let Some(value) = fold::load_at(m, all, location.pointer.offset, self.ty)
        {
            return Content::Constant(value);
        }
        while self.steps > 0 {
            self.steps -= 1;
            match version {
                Version::Entry if f.defined_by(base, Opcode::Alloca).is_some() => {
                    return Content::Constant(m.undef(self.ty));
                }
                Version::Entry => break,
                Version::Phi(block) => return self.meet(f, block, location),
                Version::After(inst) => {
                    if let Some(content) = f.is_live(inst).then(|| self.told_by(f, inst, &location)).flatten() {
                        return content;
                    } else if !self.never_changes
                        && !only_releases(f.operation(inst))
                        && self.memory.touches(m, f, inst, &location, Access::WRITE)
                    {
                        self.obstacle = Some(inst);
                        break;
                    }
                    version = self.memory.before(inst);
                }
            }
        }
        Content::Unknown
    }

    /// Whether the edge is one by which a cycle repeats. A block that is newer than the tree is on none.
    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.dom.is_reachable(from) && self.dom.rpo_index(from) >= self.dom.rpo_index(to)
    }

    fn meet(&mut self, f: &Function, block: Block, mut location: Location) -> Content {
        let m = self.m;
        let edges = f.predecessors(block).take(self.limits.1 + 1).count();
        let Some(steps) = self.steps.checked_sub(edges) else {
            return Content::Unknown;
        };
        if edges > self.limits.1 {
            return Content::Unknown;
        }
        self.steps = steps;
        if location.has_scopes(m) && f.predecessors(block).any(|above| self.is_back_edge(above, block)) {
            location.drop_scopes(m);
        }
        if let Some(index) = self.joins.iter().position(|join| join.block == block) {
            let known = &self.joins[index].location;
            let is_same = distance(m, f, &known.pointer, &location.pointer) == Some(0)
                && (known.tags == location.tags || !known.has_scopes(m));
            return if is_same { Content::Met(index) } else { Content::Unknown };
        } else if self.joins.len() == self.limits.1 {
            return Content::Unknown;
        }
        self.joins.push(Join { block, location, edges: SmallVec::new() });
        Content::Met(self.joins.len() - 1)
    }

    pub fn is_available_in(&self, f: &Function, value: Value, block: Block) -> bool {
        value
            .as_inst()
            .is_none_or(|inst| self.dom.is_reachable(f.block_of(inst)) && self.dom.is_available_in(f, value, block))
    }

    /// The same address, in the values that are at hand at the end of `above`.
    fn translate(&self, f: &Function, location: &Location, block: Block, above: Block) -> Option<Location> {
        let m = self.m;
        let old = &location.pointer;
        if location.parts().all(|part| self.is_available_in(f, part, block)) {
            return Some(location.clone());
        }
        let incoming = |value: Value| match f.defined_by(value, Opcode::Phi).filter(|&phi| f.block_of(phi) == block) {
            Some(phi) => Some(f.incoming_value(phi, above)),
            None => self.is_available_in(f, value, block).then_some(value),
        };
        let mut pointer = Location::new(m, f, incoming(old.base)?, None, location.tags).pointer;
        pointer.offset = pointer.offset.wrapping_add(old.offset);
        pointer.flags = Default::default();
        for &term in &old.terms {
            let (index, scale, constant) = match incoming(term.0) {
                Some(_) => (term.0, term.1, 0),
                None => inbounds_analysis::alias::expand_index(m, f, term, old.width),
            };
            let index = incoming(index)?;
            let fixed = m.as_i64(index);
            pointer.offset = pointer.offset.wrapping_add(constant).wrapping_add(fixed.unwrap_or(0).wrapping_mul(scale));
            pointer.terms.extend(fixed.is_none().then_some((index, scale)));
        }
        Some(Location { pointer, ..*location })
    }

    fn told_by(&mut self, f: &Function, inst: Inst, wanted: &Location) -> Option<Content> {
        let m = self.m;
        let ty = self.ty;
        let inside = |pointer: &Decomposed, size: u64| {
            let offset = u64::try_from(distance(m, f, pointer, &wanted.pointer)?).ok()?;
            (offset.checked_add(wanted.size?)? <= size).then_some(offset)
        };
        if let Some(own) = self.memory.location(m, f, inst) {
            if own.pointer.base != wanted.pointer.base
                || (self.is_atomic && self.store.is_none() && f.operation(inst).is_simple())
            {
                return None;
            }
            let type_tag = |access| f.attachment(m, access, Sym::TBAA);
            if self.store.is_some_and(|store| store == inst || type_tag(store) != type_tag(inst)) {
                return None;
            }
            let value = f.accessed_value(inst);
            let whole = f.type_of(m, value);
            if whole == ty {
                return (distance(m, f, &own.pointer, &wanted.pointer)? == 0).then_some(Content::Accessed(inst, 0));
            }
            let offset = inside(&own.pointer, own.size?)?;
            if let Some(part) = value.is_constant().then(|| fold::load_at(m, value, offset as i64, ty)).flatten() {
                return Some(Content::Constant(part));
            }
            // One poison byte makes a loaded scalar poison as a whole, so its other parts would be lost.
            let loses_parts = f.opcode(inst) == Opcode::Load
                && f.attachment(m, inst, Sym::NOUNDEF).is_none()
                && m.store_size(m.scalar_type(whole)) > m.store_size(m.scalar_type(ty));
            let lane = m.store_size(m.scalar_type(whole))?;
            if !is_plain(m, m.scalar_type(whole)) {
                return None;
            }
            let fits =
                !whole.is_vector() || (offset % lane == 0 && wanted.size? % lane == 0) || own.size == wanted.size;
            return (is_plain(m, whole) && is_plain(m, ty) && fits && !loses_parts)
                .then_some(Content::Accessed(inst, offset));
        }
        // A volatile or ordered access tells a plain load that follows what it would read.
        if matches!(f.opcode(inst), Opcode::Load | Opcode::Store) {
            let is_usable = self.store.is_none()
                && f.accessed_type(m, inst) == ty
                && (!self.is_atomic || f.operation(inst).ordering() != inbounds_ir::AtomicOrdering::NotAtomic);
            let is_same =
                is_usable && distance(m, f, &Location::of_access(m, f, inst).pointer, &wanted.pointer) == Some(0);
            return is_same.then_some(Content::Accessed(inst, 0));
        }
        let base = wanted.pointer.base;
        if base == inst {
            let is_zeroed = Allocation::of(m, f, inst)?.is_zeroed;
            return Some(Content::Constant(if is_zeroed && !ty.is_target() {
                m.zero(ty)
            } else {
                (!is_zeroed).then(|| m.undef(ty))?
            }));
        } else if f.intrinsic(m, inst)? == Intrinsic::LifetimeStart {
            return (f.call_args(inst)[0] == base).then(|| Content::Constant(m.undef(ty)));
        }
        let transfer = MemoryTransfer::of(m, f, inst).filter(|transfer| !transfer.is_volatile && !self.is_atomic)?;
        let offset = inside(&Decomposed::new(m, f, transfer.destination), m.as_u64(transfer.len)?)?;
        if !transfer.is_set() {
            let (object, start) = strip_constant_offset(m, f, transfer.source);
            let all = constant_contents(m, f, object)?;
            return fold::load_at(m, all, start.checked_add_unsigned(offset)?, ty).map(Content::Constant);
        } else if transfer.source.is_zero() && !ty.is_target() {
            return Some(Content::Constant(m.zero(ty)));
        }
        is_plain(m, ty).then_some(Content::Filled(inst))
    }

    /// Whether every path into the joins brings `wanted`.
    pub fn is_always(&self, f: &Function, content: Content, wanted: Value) -> bool {
        let agrees = |content: Content| match content {
            Content::Constant(constant) => constant == wanted,
            Content::Accessed(access, _) => f.accessed_value(access) == wanted,
            Content::Met(_) => true,
            Content::Filled(_) | Content::Unknown => false,
        };
        // Round a cycle, `wanted` may be the value of an earlier iteration.
        let is_stable = |join: &Join| self.is_available_in(f, wanted, join.block);
        agrees(content) && self.joins.iter().all(|join| is_stable(join) && join.edges.iter().all(|edge| agrees(edge.1)))
    }
}

/// The part of type `ty` that starts `offset` bytes into `whole`.
pub fn part_of(builder: &mut Builder, whole: Value, offset: u64, ty: Type) -> Value {
    if builder.ty(whole) == ty { whole } else { extract(builder, whole, offset, ty) }
}

/// A value of type `ty` from what a `memset` wrote.
pub fn filling(builder: &mut Builder, set: Inst, ty: Type) -> Value {
    let byte = builder.f.call_args(set)[1];
    repeat_byte(builder, byte, ty)
}

/// The initializer of a global that never changes.
pub fn constant_contents(m: &Module, f: &Function, object: Value) -> Option<Value> {
    let id = object.as_global()?;
    if !is_constant_memory(m, f, object) {
        return None;
    }
    m.definitive_initializer(id)
}
