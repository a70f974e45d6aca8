//! The order of a bottom-up walk over the call graph.
//!
//! Functions are sorted into levels, each above the callees that it may look at. A level runs in parallel and sees
//! only the levels below it, so the result is the same on any number of threads.

use inbounds_analysis::call_graph::{components, globals_in_constant, references};
use inbounds_ir::{AttrKind, Function, GlobalId, HandleMap, Module};
use rayon::prelude::*;

use crate::ipo::inline::Summary;

/// What mandatory inlining has made of a function.
#[derive(Clone, Copy, Default)]
pub struct Chain {
    /// The longest row of functions that were inlined into each other, and then into this one.
    pub length: u32,
    /// Whether it has left a mandatory call for its own caller to inline.
    pub is_cut: bool,
}

/// What a bottom-up walk keeps of a function.
pub(super) struct Finished {
    pub id: GlobalId,
    /// The globals that it now refers to.
    pub references: Vec<GlobalId>,
    /// `None` if it cannot be inlined.
    pub summary: Option<Summary>,
    pub chain: Chain,
}

#[derive(Default)]
struct Entry {
    references: Vec<GlobalId>,
    reference_count: u32,
    is_recursive: bool,
    /// Whether the function goes as soon as nothing refers to it.
    is_disposable: bool,
    summary: Option<Summary>,
    chain: Chain,
}

/// What is known of the other functions during a walk.
pub struct Callees {
    entries: HandleMap<GlobalId, Entry>,
    erased: Vec<GlobalId>,
    /// The functions that have left a mandatory call to their callers, from the bottom up.
    postponers: Vec<GlobalId>,
    is_last_round: bool,
}

fn direct_callees(m: &Module, f: &Function) -> Vec<GlobalId> {
    let calls = f.insts_by_id().filter(|&inst| f.opcode(inst).is_call_like());
    calls.filter_map(|call| f.callee(call).as_global()).filter(|&id| m.body(id).is_some()).collect()
}

/// Numbers the `alwaysinline` functions so that each comes after those that it calls.
fn rank_mandatory(m: &Module, called: &HandleMap<GlobalId, Vec<GlobalId>>) -> HandleMap<GlobalId, Option<usize>> {
    let is_mandatory = |&id: &GlobalId| m.attr_digest(m.function_info(id).attrs).function_has(AttrKind::AlwaysInline);
    let edges = |id: GlobalId| if is_mandatory(&id) { &called[id][..] } else { &[] };
    let order = components(m.global_capacity(), m.definitions().filter(is_mandatory), edges);
    let mut ranks = m.global_map(None);
    for (rank, id) in order.into_iter().flatten().filter(is_mandatory).enumerate() {
        ranks[id] = Some(rank);
    }
    ranks
}

impl Callees {
    /// The state at the start of a walk, and its levels.
    pub fn plan(m: &Module) -> (Callees, Vec<Vec<GlobalId>>) {
        let capacity = m.global_capacity();
        let scan = |index| {
            m.body(GlobalId::from_index(index)).map(|f| (references(m, f), direct_callees(m, f))).unwrap_or_default()
        };
        let (referenced, called): (Vec<_>, Vec<_>) = (0..capacity).into_par_iter().map(scan).unzip();
        let called = HandleMap::from(called);
        let entries: Vec<Entry> =
            referenced.into_iter().map(|references| Entry { references, ..Entry::default() }).collect();
        let mut entries = HandleMap::from(entries);
        // A function whose address is passed may be called once that is inlined, so it comes first where it can.
        let roots = components(capacity, m.definitions(), |id| &entries[id].references).into_iter().flatten();
        let cycles = components(capacity, roots.filter(|&id| m.body(id).is_some()), |id| &called[id]);
        let mandatory_rank = rank_mandatory(m, &called);

        let mut levels = Vec::<Vec<GlobalId>>::new();
        let mut level_of = m.global_map(None);
        for mut cycle in cycles {
            // Within a cycle, the functions that must be inlined go first, and then the small go into the large.
            cycle.sort_by_key(|&id| match mandatory_rank[id] {
                Some(rank) => (0, rank),
                None => (1, m.body(id).map_or(0, Function::inst_count)),
            });
            for &id in &cycle {
                let entry = &mut entries[id];
                entry.is_recursive = cycle.len() > 1 || called[id].contains(&id);
                let level = entry
                    .references
                    .iter()
                    .filter_map(|&other| level_of[other])
                    .max()
                    .map_or(0, |below: usize| below + 1);
                level_of[id] = Some(level);
                levels.resize_with(levels.len().max(level + 1), Vec::new);
                levels[level].push(id);
            }
        }
        let mut callees = Callees { entries, erased: Vec::new(), postponers: Vec::new(), is_last_round: false };
        callees.count_references(m);
        (callees, levels)
    }

    fn count_references(&mut self, m: &Module) {
        let mut comdat_sizes = rustc_hash::FxHashMap::<_, u32>::default();
        m.globals()
            .iter()
            .filter_map(|&id| m.comdat_of(id))
            .for_each(|comdat| *comdat_sizes.entry(comdat.name).or_default() += 1);
        let mut seen = Default::default();
        for &id in m.globals() {
            let global = m.global(id);
            let is_alone = global.comdat.is_none_or(|comdat| comdat_sizes[&comdat.name] == 1);
            self.entries[id].is_disposable = m.body(id).is_some() && global.linkage.is_discardable() && is_alone;
            for index in 0..self.entries[id].references.len() {
                let other = self.entries[id].references[index];
                self.entries[other].reference_count += 1;
            }
            // Other globals' references are never given up, so one is as good as several.
            global.operands().for_each(|operand| {
                globals_in_constant(m, operand, &mut seen, &mut |other| self.entries[other].reference_count += 1)
            });
        }
    }

    /// `Some` for a function that is finished and can be inlined.
    #[inline]
    pub fn summary(&self, id: GlobalId) -> Option<&Summary> {
        self.entries.get(id)?.summary.as_ref()
    }

    /// As it was when the current level began.
    pub fn reference_count(&self, id: GlobalId) -> u32 {
        self.entries[id].reference_count
    }

    pub fn is_recursive(&self, id: GlobalId) -> bool {
        self.entries[id].is_recursive
    }

    pub fn is_disposable(&self, id: GlobalId) -> bool {
        self.entries[id].is_disposable
    }

    pub fn chain(&self, id: GlobalId) -> Chain {
        self.entries[id].chain
    }

    /// Whether no caller is left to take over a mandatory call.
    pub fn is_last_round(&self) -> bool {
        self.is_last_round
    }

    /// The functions that need another run if they have not been inlined after all, from the top down.
    pub(super) fn start_last_round(&mut self) -> Vec<GlobalId> {
        self.is_last_round = true;
        self.postponers.drain(..).rev().collect()
    }

    /// Takes in the functions of a finished level, and frees those that were inlined into all their callers.
    pub(super) fn finish_level(&mut self, m: &mut Module, finished: Vec<Finished>) {
        let mut released = Vec::new();
        for Finished { id, mut references, summary, chain } in finished {
            references.retain(|&other| self.entries.get(other).is_some());
            references.iter().for_each(|&other| self.entries[other].reference_count += 1);
            released.extend(std::mem::replace(&mut self.entries[id].references, references));
            self.entries[id].summary = summary;
            self.entries[id].chain = chain;
            if chain.is_cut {
                self.postponers.push(id);
            }
        }
        while let Some(id) = released.pop() {
            let entry = &mut self.entries[id];
            entry.reference_count -= 1;
            if entry.reference_count == 0 && entry.is_disposable {
                entry.summary = None;
                released.append(&mut entry.references);
                m.take_body(id);
                self.erased.push(id);
            }
        }
    }

    /// Erases the functions whose bodies were freed.
    pub(super) fn erase_freed(&mut self, m: &mut Module) {
        if !self.erased.is_empty() {
            let erased: rustc_hash::FxHashSet<GlobalId> = self.erased.drain(..).collect();
            m.retain_globals(|id| !erased.contains(&id));
        }
    }
}
