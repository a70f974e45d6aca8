//! `globaldce`: removes the globals that nothing outside the module can reach.
//!
//! ```text
//! define internal void @unused() { ... }    =>    define void @main() { ... }
//! define void @main() { ... }
//! ```
//!
//! A global is live if its linkage does not let it go, or if a live one refers to it. The members of a comdat stay or
//! go together, since the linker takes them as one.

use inbounds_analysis::call_graph::{globals_in_constant, references};
use inbounds_ir::{Global, GlobalId, GlobalKind, Linkage, Module, Sym};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::log::Log;

/// Fewer functions than this are not worth waking other threads for.
const BATCH: usize = 64;

pub fn run(m: &mut Module, log: &mut Log) {
    remove_unreachable(m, log, |global| global.is_declaration() || global.linkage.is_discardable());
}

pub fn remove_internal_functions(m: &mut Module, log: &mut Log) {
    remove_unreachable(m, log, |global| global.linkage.is_local() && global.as_function().is_some());
}

fn remove_unreachable(m: &mut Module, log: &mut Log, may_go: fn(&Global) -> bool) {
    let mut comdats: FxHashMap<Sym, Vec<GlobalId>> = FxHashMap::default();
    for &id in m.globals() {
        if let Some(comdat) = m.comdat_of(id) {
            comdats.entry(comdat.name).or_default().push(id);
        }
    }
    let is_root = |&id: &GlobalId| !may_go(m.global(id));
    let mut reached: Vec<GlobalId> = m.globals().iter().copied().filter(is_root).collect();
    let mut live = m.global_set();
    let mut seen = FxHashSet::default();
    while !reached.is_empty() {
        reached.retain(|&id| live.insert(id));
        let mut next: Vec<GlobalId> = reached
            .par_iter()
            .with_min_len(BATCH)
            .filter_map(|&id| m.body(id))
            .flat_map_iter(|f| references(m, f))
            .collect();
        for global in reached.iter().map(|&id| m.global(id)) {
            global.operands().for_each(|operand| globals_in_constant(m, operand, &mut seen, &mut |id| next.push(id)));
            next.extend(global.comdat.and_then(|comdat| comdats.remove(&comdat.name)).into_iter().flatten());
        }
        reached = next;
    }
    let before = m.globals().len();
    m.retain_globals(|id| live.contains(id));
    log.count("globals removed", before - m.globals().len());
}

/// `elim-avail-extern`: definitions that were only there to be inlined become declarations.
pub fn drop_available_externally(m: &mut Module, log: &mut Log) {
    for id in m.globals().to_vec() {
        if m.global(id).linkage != Linkage::AvailableExternally {
            continue;
        }
        m.take_body(id);
        let global = m.global_mut(id);
        match &mut global.kind {
            GlobalKind::Alias(_) if global.value_type.is_function() => {
                global.kind = GlobalKind::Function(Default::default())
            }
            GlobalKind::Alias(_) => global.kind = GlobalKind::Variable(Default::default()),
            GlobalKind::Variable(variable) => variable.initializer = None,
            GlobalKind::Function(info) => {
                info.is_defined = false;
                info.personality = None;
                info.prefix = None;
                info.prologue = None;
                global.metadata.clear();
            }
            _ => continue,
        }
        global.linkage = Linkage::External;
        global.comdat = None;
        log.count("definitions dropped", 1);
    }
}
