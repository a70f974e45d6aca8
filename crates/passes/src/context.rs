//! What a pass gets besides the IR that it changes.

use std::sync::Arc;

use inbounds_ir::{AttrKind, DomTree, Function, FunctionInfo, Inst, Module};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::log::Log;
use crate::loops::nest::Nest;
use crate::manager::{Callees, Chain};

/// What lasts from one pass over a function to the next.
pub struct FunctionState {
    /// The function's header. Other functions see changes to it once all its passes have run.
    pub info: FunctionInfo,
    pub log: Log,
    /// The longest chain of functions that were merged into this one only because they had one caller.
    pub merged_depth: u32,
    pub chain: Chain,
    /// The calls that the inliner has looked at, and how many of their operands were known then.
    pub judged_calls: FxHashMap<Inst, usize>,
    /// The calls that it cannot consider, once a remark has said so.
    pub explained_calls: FxHashSet<Inst>,
    /// How many tables have been made of the function's switches.
    pub tables_made: u32,
    /// Whether `early-cse` has run since a call was last inlined.
    pub is_numbered: bool,
    dom: Option<(u64, Arc<DomTree>)>,
    /// The loops, with the version of the control flow that they describe.
    pub nest: Option<(u64, Option<Nest>)>,
}

impl FunctionState {
    pub fn new(info: FunctionInfo) -> FunctionState {
        FunctionState {
            info,
            log: Log::default(),
            merged_depth: 0,
            chain: Default::default(),
            tables_made: 0,
            explained_calls: FxHashSet::default(),
            is_numbered: false,
            judged_calls: FxHashMap::default(),
            dom: None,
            nest: None,
        }
    }
}

pub struct PassContext<'a> {
    pub m: &'a Module,
    /// In a bottom-up walk of the call graph, the functions that are finished.
    pub callees: Option<&'a Callees>,
    pub state: &'a mut FunctionState,
}

impl PassContext<'_> {
    /// The dominator tree, computed anew only if blocks or edges have changed.
    pub fn dom(&mut self, f: &Function) -> Arc<DomTree> {
        self.state.dom.take_if(|cached| cached.0 != f.cfg_version());
        self.state.dom.get_or_insert_with(|| (f.cfg_version(), Arc::new(DomTree::new(f)))).1.clone()
    }

    /// Whether the function has this attribute by now.
    pub fn function_has(&self, kind: AttrKind) -> bool {
        self.m.attr_digest(self.state.info.attrs).function_has(kind)
    }

    /// Whether the function is marked `optsize` or `minsize`.
    pub fn wants_small_code(&self) -> bool {
        self.function_has(AttrKind::OptSize) || self.function_has(AttrKind::MinSize)
    }

    /// Adds to a figure of `-stats`.
    pub fn count(&mut self, what: &'static str, amount: usize) {
        self.state.log.count(what, amount);
    }
}
