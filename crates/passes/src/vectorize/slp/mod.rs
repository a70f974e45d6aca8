//! `slp-vectorizer`: turns like operations that stand side by side into one on vectors.
//!
//! ```text
//! p.x = a.x * s;
//! p.y = a.y * s;    =>    p.xy = a.xy * <s, s>;
//! ```
//!
//! A seed is a group of values that a vector could deliver (`seeds`). From there a tree of bundles grows through the
//! operands (`tree`), and is written if that saves instructions (`cost`, `emit`). A vector operation stands where the
//! last scalar of its bundle did, so it only computes what has been computed by then. Loads and stores pass only
//! accesses to other bytes (`memory`). A scalar that is needed before its vector exists stays.

mod cost;
mod emit;
mod memory;
mod pairing;
mod seeds;
mod tree;

use std::cell::OnceCell;
use std::sync::Arc;

use inbounds_analysis::alias::AliasAnalysis;
use inbounds_analysis::loops::Loops;
use inbounds_ir::{AttrKind, Block, DomTree, Function, Inst, Module, Value};
use inbounds_target::vectors::VectorUnit;
use smallvec::SmallVec;

use self::seeds::Candidates;
use crate::context::PassContext;
use crate::log::Log;
use crate::pipeline::options;

/// The work that may be done for each instruction of a function.
const BUDGET: usize = 48;
/// Code in a loop counts this many times as much as that around it, down to a depth.
const LOOP_WEIGHT: i64 = 8;
const WEIGHED_DEPTH: u32 = 4;

type Lanes = SmallVec<[Value; 8]>;

options! {
    pub struct Options {
        /// How many instructions a tree must save, and more
        threshold: i32 = 0 => "threshold",
        /// Do nothing, as -fno-slp-vectorize asks
        is_disabled: bool = false => "disabled",
        /// Run vector-combine and instcombine on a function that has changed
        cleans_up: bool = false => "instcombine",
    }
}

struct Vectorizer<'a> {
    m: &'a Module,
    unit: VectorUnit,
    threshold: i64,
    dom: Arc<DomTree>,
    loops: OnceCell<Loops>,
    aliases: AliasAnalysis,
    budget: usize,
    log: &'a mut Log,
    count: usize,
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    if options.is_disabled {
        return;
    }
    let m = cx.m;
    let candidates: Vec<Candidates> = f.blocks().filter_map(|block| Candidates::of(m, f, block)).collect();
    if candidates.is_empty() || cx.function_has(AttrKind::StrictFp) {
        return;
    }
    let Some(unit) = VectorUnit::of(m, m.function_attrs(cx.state.info.attrs)) else { return };
    let mut vectorizer = Vectorizer {
        m,
        unit,
        threshold: options.threshold.into(),
        dom: cx.dom(f),
        loops: OnceCell::new(),
        aliases: AliasAnalysis::default(),
        budget: BUDGET * f.inst_count() + 1000,
        log: &mut cx.state.log,
        count: 0,
    };
    // Trees grow upwards, so a later seed may cover an earlier one.
    for candidates in candidates.iter().rev() {
        if vectorizer.dom.is_reachable(candidates.block) {
            vectorizer.try_seeds(f, candidates);
        }
    }
    let count = vectorizer.count;
    cx.count("trees vectorized", count);
    if count > 0 && options.cleans_up {
        super::combine::run(f, cx);
        crate::combine::run(f, cx, &crate::combine::Options { only_changed: true, reuses: true, ..Default::default() });
    }
}

impl Vectorizer<'_> {
    fn loops(&self, f: &Function) -> &Loops {
        self.loops.get_or_init(|| Loops::new(f, &self.dom))
    }

    /// About how often a block runs.
    fn weight(&self, f: &Function, block: Block) -> i64 {
        let loops = self.loops(f);
        LOOP_WEIGHT.pow(loops.of(block).map_or(0, |of| loops.depth(of).clamp(1, WEIGHED_DEPTH as usize) as u32))
    }

    /// `None` once the budget is used up.
    fn spend(&mut self, work: usize) -> Option<()> {
        self.budget = self.budget.saturating_sub(work);
        (self.budget > 0).then_some(())
    }

    /// Writes a tree if it pays, and returns the vector of its root. The caller replaces `users`, which are its own
    /// users of the root, and so saves `extra` instructions at `place`.
    fn settle(
        &mut self,
        f: &mut Function,
        tree: &tree::Tree,
        users: &[Inst],
        extra: i64,
        place: Inst,
    ) -> Option<Value> {
        let weight = self.weight(f, f.block_of(place));
        let fates = self.fates(f, tree, users)?;
        let saved = extra * weight + self.savings(f, tree, &fates);
        if saved <= self.threshold * weight {
            return None;
        }
        let lanes = tree.lanes();
        let size = tree.bundles.len();
        self.log.remark(self.m, f, place, true, format_args!("vectorized {lanes} lanes in a tree of size {size}"));
        self.count += 1;
        self.aliases.forget();
        Some(emit::write(self.m, f, tree, &fates))
    }
}
