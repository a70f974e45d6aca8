//! Memory SSA: each access names the version of memory that it sees, and versions merge where paths join.
//!
//! Reads start a version too, since an earlier load tells what memory holds as well as a store does. Every block with
//! several predecessors has a phi, since an address may have to be translated there.

use inbounds_ir::{Access, Block, DomTree, Function, HandleMap, Inst, Module, Opcode};
use smallvec::SmallVec;

use crate::alias::{AliasAnalysis, Location};
use crate::effects::{is_unordered, memory_access};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Version {
    Entry,
    Phi(Block),
    After(Inst),
}

#[derive(Clone, Copy)]
struct Node {
    before: Version,
    access: Access,
    /// One more than the index of its location, once that was asked for.
    location: u32,
}

const UNSEEN: Node = Node { before: Version::Entry, access: Access::empty(), location: 0 };

/// Accesses may be erased or rewritten in place. New ones must be announced.
pub struct MemorySsa {
    nodes: HandleMap<Inst, Node>,
    at_end: HandleMap<Block, Version>,
    locations: Vec<Location>,
    /// Every access, in reverse postorder.
    pub accesses: Vec<Inst>,
    pub aliases: AliasAnalysis,
}

impl MemorySsa {
    pub fn new(m: &Module, f: &Function, dom: &DomTree) -> MemorySsa {
        let mut nodes = f.inst_map(UNSEEN);
        let mut at_end = f.block_map(Version::Entry);
        let mut accesses = Vec::with_capacity(f.inst_count() / 2);
        for &block in dom.reverse_postorder() {
            let mut version = match f.single_predecessor(block) {
                Some(above) => at_end[above],
                None if block == f.entry() => Version::Entry,
                None => Version::Phi(block),
            };
            for inst in f.insts(block).filter(|&inst| !f.opcode(inst).is_pure()) {
                let access = memory_access(m, f, inst);
                if !access.is_empty() {
                    nodes[inst] = Node { before: version, access, location: 0 };
                    version = Version::After(inst);
                    accesses.push(inst);
                }
            }
            at_end[block] = version;
        }
        MemorySsa { nodes, at_end, locations: Vec::new(), accesses, aliases: AliasAnalysis::in_sequence(m, f, dom) }
    }

    #[inline]
    pub fn before(&self, access: Inst) -> Version {
        self.nodes[access].before
    }

    pub fn at_end(&self, block: Block) -> Version {
        self.at_end[block]
    }

    /// How an instruction may touch any memory.
    #[inline]
    pub fn kind(&self, inst: Inst) -> Access {
        self.nodes.get(inst).map_or(Access::empty(), |node| node.access)
    }

    fn add(&mut self, m: &Module, f: &Function, inst: Inst, before: Version) {
        self.nodes.grow(f.inst_capacity(), UNSEEN);
        self.nodes[inst] = Node { before, access: memory_access(m, f, inst), location: 0 };
    }

    /// Announces an access directly above another.
    pub fn add_above(&mut self, m: &Module, f: &Function, new: Inst, old: Inst) {
        self.add(m, f, new, self.before(old));
        self.nodes[old].before = Version::After(new);
    }

    /// Announces a read that is the last access of `after`, or of a new block on an edge out of that.
    pub fn add_read_at_end(&mut self, m: &Module, f: &Function, read: Inst, after: Block) {
        self.add(m, f, read, self.at_end(after));
        self.at_end.grow(f.block_capacity(), Version::Entry);
        self.at_end[f.block_of(read)] = Version::After(read);
    }

    /// Forgets the locations of all accesses, for edits that have given pointers another meaning.
    pub fn forget_locations(&mut self) {
        self.aliases.forget();
        self.locations.clear();
        for node in self.nodes.values_mut() {
            node.location = 0;
        }
    }

    #[inline]
    fn location_index(&mut self, m: &Module, f: &Function, inst: Inst) -> Option<usize> {
        let operation = f.operation(inst);
        if !matches!(operation.opcode, Opcode::Load | Opcode::Store) || !is_unordered(operation) {
            return None;
        }
        let node = &mut self.nodes[inst];
        if node.location == 0 {
            self.locations.push(Location::of_access(m, f, inst));
            node.location = self.locations.len() as u32;
        }
        Some(node.location as usize - 1)
    }

    /// Of a load or a store that is neither volatile nor ordered.
    #[inline]
    pub fn location(&mut self, m: &Module, f: &Function, inst: Inst) -> Option<&Location> {
        self.location_index(m, f, inst).map(|index| &self.locations[index])
    }

    /// For a load or a store whose pointer has changed.
    pub fn refresh_location(&mut self, m: &Module, f: &Function, access: Inst) -> &Location {
        self.locations.push(Location::of_access(m, f, access));
        self.nodes[access].location = self.locations.len() as u32;
        &self.locations[self.locations.len() - 1]
    }

    /// Whether an instruction may touch `location` in one of the `wanted` ways.
    #[inline]
    pub fn touches(&mut self, m: &Module, f: &Function, inst: Inst, location: &Location, wanted: Access) -> bool {
        if !self.kind(inst).intersects(wanted) || !f.is_live(inst) {
            return false;
        }
        match self.location_index(m, f, inst) {
            Some(index) => self.aliases.may_alias(m, f, &self.locations[index], location),
            None => self.aliases.access(m, f, inst, location).intersects(wanted),
        }
    }

    /// The nearest version that a write to `location` or a phi starts, or where `steps` run out.
    pub fn clobber(&mut self, m: &Module, f: &Function, mut at: Version, location: &Location, steps: usize) -> Version {
        for _ in 0..steps {
            match at {
                Version::After(inst)
                    if location.pointer.base != inst && !self.touches(m, f, inst, location, Access::WRITE) =>
                {
                    at = self.before(inst)
                }
                _ => break,
            }
        }
        at
    }

    /// Whether, by a search of `steps`, nothing touches `location` between two accesses. The first dominates the
    /// second.
    pub fn is_untouched_between(
        &mut self,
        m: &Module,
        f: &Function,
        (first, second): (Inst, Inst),
        location: &Location,
        wanted: Access,
        steps: usize,
    ) -> bool {
        let mut pending: SmallVec<[Version; 8]> = smallvec::smallvec![self.before(second)];
        let mut seen: SmallVec<[Block; 8]> = SmallVec::new();
        for _ in 0..steps {
            match pending.pop() {
                None => return true,
                Some(Version::Entry) => return false,
                Some(Version::After(inst)) if inst == first => {}
                Some(Version::After(inst)) if self.touches(m, f, inst, location, wanted) => return false,
                Some(Version::After(inst)) => pending.push(self.before(inst)),
                Some(Version::Phi(block)) if seen.contains(&block) => {}
                // On a cycle, one value may stand for several addresses, and alias scopes may end.
                Some(Version::Phi(_)) if !location.holds_across_iterations(m, f) && self.may_repeat(f, second) => {
                    return false;
                }
                Some(Version::Phi(block)) => {
                    seen.push(block);
                    pending.extend(f.predecessors(block).take(steps).map(|above| self.at_end(above)));
                }
            }
        }
        false
    }

    /// Whether the function may be entered again in its middle, by `longjmp`.
    pub fn may_resume(&self) -> bool {
        self.aliases.sequence().is_none_or(|sequence| !sequence.follows_edges())
    }

    fn may_repeat(&self, f: &Function, inst: Inst) -> bool {
        self.aliases.sequence().is_none_or(|sequence| sequence.may_repeat(f.block_of(inst)))
    }
}
