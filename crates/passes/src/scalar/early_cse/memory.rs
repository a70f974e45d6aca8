//! What memory is known to hold, along one path of the dominator tree.

use inbounds_analysis::alias::{AliasAnalysis, Location, is_constant_memory};
use inbounds_analysis::effects::{always_continues, is_unordered, may_write, only_releases};
use inbounds_analysis::extent::MaskedAccess;
use inbounds_analysis::pointer::{strip_constant_offset, underlying_object};
use inbounds_ir::{
    Access, Attachments, Block, DomTree, Function, HandleMap, Inst, Intrinsic, MemoryEffects, MemoryKind, Module,
    Opcode, Sym, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::invariants::Invariants;
use crate::edit::cleanup::erase_with_operands;

/// How many writes a value is checked against before it is given up.
pub const WRITE_BUDGET: usize = 24;
/// How many blocks, and edges between them, are searched for the writes on the way to a block where paths meet.
const REGION_BLOCKS: usize = 12;
const REGION_EDGES: usize = 32;

/// A base, an offset from it, and the type that is accessed.
pub(super) type Key = (Value, i64, Type);

#[derive(Clone, Copy)]
struct Known {
    /// The load or the store that shows the value.
    access: Inst,
    /// How many writes had happened by then.
    time: usize,
    /// A load with `!invariant.load` has read the place.
    is_invariant: bool,
}

struct Scope {
    block: Block,
    writes: usize,
    undo: usize,
    invariants: usize,
    last_cycle: usize,
}

pub struct MemoryState {
    /// The writes that may have happened on the way here. `None` stands for any number of unknown ones.
    writes: Vec<Option<Inst>>,
    /// How many of those had happened when the last loop was entered, its own included.
    last_cycle: usize,
    write_budget: usize,
    known: FxHashMap<Key, Known>,
    /// The part of `listed_writes` that holds each block's first writes, once it is asked for.
    block_writes: HandleMap<Block, Option<std::ops::Range<u32>>>,
    listed_writes: Vec<Inst>,
    undo: Vec<(Key, Option<Known>)>,
    scopes: Vec<Scope>,
    call_times: FxHashMap<Inst, usize>,
    /// The stores of this block that nothing can have seen yet.
    unseen: SmallVec<[(Key, Inst); 8]>,
    aliases: AliasAnalysis,
    invariants: Invariants,
}

/// Whether an instruction can change what a later load sees. A slot is not read once its lifetime has ended.
fn clobbers(m: &Module, f: &Function, inst: Inst) -> bool {
    may_write(m, f, inst) && is_true_write(m, f, inst)
}

/// Whether an instruction that counts as a write can change what a load gives.
fn is_true_write(m: &Module, f: &Function, inst: Inst) -> bool {
    use Intrinsic::*;
    !only_releases(f.operation(inst))
        && !matches!(
            f.intrinsic(m, inst),
            Some(Assume | NoAliasScopeDecl | SideEffect | PseudoProbe | LifetimeEnd | Guard | InvariantStart)
        )
}

impl MemoryState {
    pub fn new(f: &Function, write_budget: usize) -> MemoryState {
        MemoryState {
            writes: Vec::new(),
            write_budget,
            last_cycle: 0,
            known: FxHashMap::with_capacity_and_hasher(f.inst_count().min(256) / 4, Default::default()),
            block_writes: f.block_map(None),
            listed_writes: Vec::new(),
            undo: Vec::new(),
            scopes: Vec::new(),
            call_times: FxHashMap::default(),
            unseen: SmallVec::new(),
            aliases: AliasAnalysis::default(),
            invariants: Invariants::default(),
        }
    }

    pub fn enter(&mut self, m: &Module, f: &Function, dom: &DomTree, block: Block) {
        let parent = dom.parent(block);
        while let Some(scope) = self.scopes.pop_if(|scope| Some(scope.block) != parent) {
            self.writes.truncate(scope.writes);
            self.last_cycle = scope.last_cycle;
            self.invariants.return_to(scope.invariants);
            for (key, old) in self.undo.drain(scope.undo..).rev() {
                match old {
                    Some(old) => self.known.insert(key, old),
                    None => self.known.remove(&key),
                };
            }
        }
        self.scopes.push(Scope {
            block,
            writes: self.writes.len(),
            undo: self.undo.len(),
            invariants: self.invariants.depth(),
            last_cycle: self.last_cycle,
        });
        self.unseen.clear();
        if let Some(parent) = parent
            && !f.has_one_use(block)
            && ((self.known.is_empty() && self.call_times.is_empty())
                || self.add_writes_between(m, f, parent, block).is_none())
        {
            self.writes.push(None);
        }
    }

    /// Notes the writes on all paths from the end of `from` to the start of `to`, if those are few.
    fn add_writes_between(&mut self, m: &Module, f: &Function, from: Block, to: Block) -> Option<()> {
        let mut region: SmallVec<[Block; REGION_BLOCKS]> = SmallVec::new();
        let mut current = to;
        let mut next = 0;
        let mut budget = REGION_EDGES;
        loop {
            for predecessor in f.predecessors(current) {
                if budget == 0 || region.len() >= REGION_BLOCKS {
                    return None;
                }
                budget -= 1;
                if predecessor != from && !region.contains(&predecessor) {
                    region.push(predecessor);
                }
            }
            let Some(&block) = region.get(next) else { break };
            current = block;
            next += 1;
        }
        for &block in &region {
            let writes = self.block_writes[block].get_or_insert_with(|| {
                let first = self.listed_writes.len();
                self.listed_writes.extend(f.insts(block).filter(|&inst| clobbers(m, f, inst)).take(WRITE_BUDGET + 1));
                first as u32..self.listed_writes.len() as u32
            });
            // A list that was cut short is beyond the budget of any search.
            self.writes
                .extend(self.listed_writes[writes.start as usize..writes.end as usize].iter().copied().map(Some));
        }
        if region.contains(&to) {
            self.last_cycle = self.writes.len();
        }
        Some(())
    }

    /// Any instruction but a plain load or store.
    pub fn note(&mut self, m: &Module, f: &Function, inst: Inst, access: Access) {
        let is_clobber = access.contains(Access::WRITE) && is_true_write(m, f, inst);
        if is_clobber {
            self.writes.push(Some(inst));
        }
        if self.unseen.is_empty() {
            return;
        }
        let may_see = match f.intrinsic(m, inst) {
            Some(_) if access == Access::READ_WRITE => is_clobber,
            _ => access.contains(Access::READ),
        };
        if may_see || !always_continues(m, f, inst) {
            self.unseen.clear();
        }
    }

    pub fn mark(&mut self, call: Inst) {
        self.call_times.insert(call, self.writes.len());
    }

    /// Whether nothing that a call reads has been written since.
    pub fn is_unchanged_since(&mut self, m: &Module, f: &Function, call: Inst) -> bool {
        let since = self
            .call_times
            .get(&call)
            .and_then(|&time| self.writes.get(time..).filter(|since| since.is_empty() || time >= self.last_cycle));
        let write_budget = self.write_budget;
        let mut misses = |write: Inst| {
            if f.opcode(write) == Opcode::Store && is_unordered(f.operation(write)) {
                return self.aliases.access(m, f, call, &Location::of_access(m, f, write)).is_empty();
            }
            let Some(called) = f.as_call(m, call) else { return false };
            let mut is_spared = |&arg: &Value| match f.type_of(m, arg) {
                ty if ty.is_ptr() => {
                    let reach = Location::new(m, f, arg, None, Attachments::NONE);
                    !self.aliases.access(m, f, write, &reach).contains(Access::WRITE)
                }
                ty => !m.scalar_type(ty).is_ptr(),
            };
            called.memory().with(MemoryKind::Argument, Access::empty()) == MemoryEffects::NONE
                && called.args.iter().all(&mut is_spared)
        };
        since.is_some_and(|since| {
            since.len() <= write_budget
                && since.iter().all(|write| write.is_some_and(|write| f.is_live(write) && misses(write)))
        })
    }

    pub fn start_invariant(&mut self, m: &Module, f: &Function, call: Inst) {
        self.invariants.start(m, f, call, self.writes.len());
    }

    pub(super) fn remember(&mut self, key: Key, access: Inst) {
        self.set(key, Known { access, time: self.writes.len(), is_invariant: false });
    }

    fn set(&mut self, key: Key, known: Known) {
        let old = self.known.insert(key, known);
        self.undo.push((key, old));
    }

    /// The earlier access whose value is still at the place that `inst` accesses.
    fn recall(&mut self, m: &Module, f: &Function, key: Key, inst: Inst) -> Option<Known> {
        let known = self.known.get(&key).copied().filter(|known| f.is_live(known.access))?;
        let is_load = f.opcode(inst) == Opcode::Load;
        if is_load && f.operation(known.access).ordering() < f.operation(inst).ordering() {
            return None;
        }
        let (base, offset, ty) = key;
        let end = self.invariants.fixed_since(m, base, offset, ty).unwrap_or(self.writes.len());
        let never_changes = || {
            f.attachment(m, inst, Sym::INVARIANT_LOAD).is_some()
                || is_constant_memory(m, f, underlying_object(m, f, base))
        };
        if end <= known.time || known.is_invariant || (is_load && never_changes()) {
            return Some(known);
        }
        let is_kept = self.survives(m, f, known.time..end, || {
            let location = Location::of_access(m, f, inst);
            // A store may change the type that the memory has, so its tag says nothing about the time before it.
            if is_load { location } else { Location { tags: Attachments::NONE, ..location } }
        });
        is_kept.then_some(known)
    }

    /// The same for a masked access.
    pub(super) fn recall_masked(&mut self, m: &Module, f: &Function, key: Key, access: MaskedAccess) -> Option<Inst> {
        let known = self.known.get(&key).copied().filter(|known| f.is_live(known.access))?;
        let size = m.store_size(f.type_of(m, access.value));
        let location = || Location::new(m, f, access.pointer, size, Attachments::NONE);
        self.survives(m, f, known.time..self.writes.len(), location).then_some(known.access)
    }

    /// Whether none of the writes of a period changes a location.
    #[inline]
    fn survives(
        &mut self,
        m: &Module,
        f: &Function,
        period: std::ops::Range<usize>,
        location: impl FnOnce() -> Location,
    ) -> bool {
        let writes = &self.writes[period.clone()];
        if writes.is_empty() {
            return true;
        }
        if writes.len() > self.write_budget || writes.contains(&None) {
            return false;
        }
        let mut location = location();
        if period.start < self.last_cycle {
            location.drop_scopes(m);
        }
        let changes =
            |write: Inst| f.is_live(write) && self.aliases.access(m, f, write, &location).contains(Access::WRITE);
        !writes.iter().rev().flatten().copied().any(changes)
    }

    pub(super) fn key(m: &Module, f: &Function, pointer: Value, ty: Type) -> Key {
        let (base, offset) = strip_constant_offset(m, f, pointer);
        (base, offset, ty)
    }

    /// The value that a load is known to give.
    pub fn visit_load(&mut self, m: &Module, f: &Function, dom: &DomTree, load: Inst) -> Option<Value> {
        let key = Self::key(m, f, f.address(load), f.result_type(load));
        // A volatile or ordered load stays, but it tells a plain one that follows what it would read.
        if !is_unordered(f.operation(load)) {
            self.note(m, f, load, Access::READ_WRITE);
            self.remember(key, load);
            return None;
        }
        let known = self.recall(m, f, key, load);
        let earlier = known.map(|known| known.access).or(self.invariants.in_group(m, f, dom, load));
        let is_invariant =
            known.is_some_and(|known| known.is_invariant) || f.attachment(m, load, Sym::INVARIANT_LOAD).is_some();
        self.set(key, Known { access: earlier.unwrap_or(load), time: self.writes.len(), is_invariant });
        if earlier.is_none() {
            self.unseen.clear();
        }
        Some(f.accessed_value(earlier?))
    }

    /// Erases the store if it changes nothing, or an earlier one that it hides. Returns whether it did.
    pub fn visit_store(&mut self, m: &Module, f: &mut Function, dom: &DomTree, store: Inst) -> bool {
        let value = f.stored_value(store);
        let key = Self::key(m, f, f.address(store), f.type_of(m, value));
        if !is_unordered(f.operation(store)) {
            if f.operation(store).is_volatile() {
                self.unseen.clear();
            }
            let has_erased = self.overwrite(m, f, key, store, |_, _| true);
            self.unseen.clear();
            return has_erased;
        }
        let may_repeat = self.known.get(&key).is_some_and(|known| {
            f.accessed_value(known.access) == value
                && f.attachment(m, known.access, Sym::TBAA) == f.attachment(m, store, Sym::TBAA)
        });
        if value.is_poison() || (may_repeat && self.recall(m, f, key, store).is_some()) {
            erase_with_operands(m, f, store);
            return true;
        }
        self.invariants.in_group(m, f, dom, store);
        self.overwrite(m, f, key, store, |_, _| true)
    }

    /// Notes a store, and erases an unseen one to the same place if `is_hidden` agrees. Returns whether it did.
    #[inline]
    pub(super) fn overwrite(
        &mut self,
        m: &Module,
        f: &mut Function,
        key: Key,
        store: Inst,
        is_hidden: impl Fn(&Function, Inst) -> bool,
    ) -> bool {
        let hidden = self.unseen.iter().position(|entry| entry.0 == key && is_hidden(f, entry.1));
        if let Some(index) = hidden {
            erase_with_operands(m, f, self.unseen.remove(index).1);
        } else if self.unseen.len() == self.unseen.inline_size() {
            self.unseen.remove(0);
        }
        self.unseen.push((key, store));
        self.writes.push(Some(store));
        self.remember(key, store);
        hidden.is_some()
    }
}
