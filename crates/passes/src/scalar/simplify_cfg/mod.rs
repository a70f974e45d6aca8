//! `simplifycfg` and `jump-threading`: simplify the control-flow graph. Each file of this folder is one family of
//! rewrites.
//!
//! ```text
//!   br i1 %c, label %then, label %join          =>    %v = select i1 %c, i32 1, i32 2
//! then:
//!   br label %join
//! join:
//!   %v = phi i32 [ 1, %then ], [ 2, %entry ]
//! ```
//!
//! Every rewrite keeps the effects along each path, apart from paths that end in undefined behaviour. An instruction
//! that comes to run on more paths must be unable to trap, and loses the metadata that would make it undefined there.

mod chains;
mod common;
mod duplicate;
mod forward;
mod options;
mod speculate;
mod tables;
mod terminators;
mod thread;
mod unreachable;

use inbounds_analysis::Query;
use inbounds_analysis::loops::must_progress;
use inbounds_ir::{AttrKind, Block, Branch, Function, HandleSet, Inst, Module, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::options::{Options, ThreadingOptions};
use crate::context::PassContext;
use crate::edit::branches::{drop_progress, fold_terminator, target_for};
use crate::edit::cleanup::{erase_if_dead, erase_unreachable_block, erase_unreachable_blocks};

/// How often a block may be simplified in a row, and the function be swept, before the pass gives up.
const SWEEP_LIMIT: usize = 64;
/// Blocks with more phis than this are not searched for equal ones.
const PHI_PAIR_LIMIT: usize = 24;
/// The work that jump threading may do for each instruction.
const COPY_BUDGET: usize = 8;

struct Simplifier<'a> {
    m: &'a Module,
    personality: Option<Value>,
    options: Options,
    /// How much more work jump threading may do. It is 0 where that is not wanted.
    copy_budget: usize,
    tables_made: &'a mut u32,
    loop_headers: HandleSet<Block>,
    /// Blocks whose neighbourhood has changed since they were last looked at.
    dirty: HandleSet<Block>,
    pending: Vec<Block>,
    /// The blocks that would have been speculated if their sides did not bring constants.
    postponed: Vec<Block>,
}

/// `simplifycfg`
pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    let blocks_before = f.blocks().count();
    common::merge_exits(cx.m, f);
    simplify(f, cx, *options, 0);
    cx.count("blocks removed", blocks_before.saturating_sub(f.blocks().count()));
}

/// `jump-threading`
pub fn thread_jumps(f: &mut Function, cx: &mut PassContext, threading: &ThreadingOptions) {
    let blocks_before = f.blocks().count();
    let ThreadingOptions { effort, simplifies } = *threading;
    if simplifies {
        common::merge_exits(cx.m, f);
    }
    let copy_budget = if cx.function_has(AttrKind::MinSize) { 0 } else { COPY_BUDGET * f.inst_count() + 1000 };
    simplify(
        f,
        cx,
        Options { effort, speculates: simplifies, tests_ranges: simplifies, ..Options::default() },
        copy_budget,
    );
    cx.count("blocks removed", blocks_before.saturating_sub(f.blocks().count()));
}

/// `jump-threading<quick;simplify-cfg>`, for a pass that has just decided some branches.
pub fn thread_jumps_quickly(f: &mut Function, cx: &mut PassContext) {
    thread_jumps(f, cx, &ThreadingOptions { effort: inbounds_analysis::Effort::Quick, simplifies: true });
}

/// Follows the branches on constants, erases what that cuts off, and joins the blocks that are left in a row.
pub fn fold_constant_branches(m: &Module, f: &mut Function) {
    let mut tables_made = 0;
    let mut simplifier = Simplifier::new(m, f, &mut tables_made);
    for block in f.blocks().collect::<Vec<_>>() {
        let terminator = f.terminator(block);
        let target =
            |tested| target_for(m, f, terminator, tested).or_else(|| simplifier.addressed_target(f, block, tested)?);
        if let Some(target) = f.operands(terminator).first().copied().and_then(target) {
            fold_terminator(m, f, block, Some(target));
        }
    }
    for block in simplifier.prune(f).into_iter().rev() {
        while f.has_block(block) && simplifier.absorb_successor(f, block) {}
    }
}

fn simplify(f: &mut Function, cx: &mut PassContext, mut options: Options, copy_budget: usize) {
    // A fuzzer sees only branches.
    options.speculates &= !cx.function_has(AttrKind::OptForFuzzing);
    let mut simplifier = Simplifier {
        personality: cx.state.info.personality,
        options,
        copy_budget,
        ..Simplifier::new(cx.m, f, &mut cx.state.tables_made)
    };
    unreachable::cut_after_dead_ends(cx.m, f);
    // A `select` would hide from jump threading which edge brings which constant.
    let threads_first = copy_budget > 0 && options.speculates_constants;
    simplifier.options.speculates_constants &= !threads_first;
    simplifier.sweep(f);
    if threads_first && !simplifier.postponed.is_empty() {
        simplifier.options.speculates_constants = true;
        for block in std::mem::take(&mut simplifier.postponed) {
            if f.has_block(block) {
                simplifier.touch(f, block);
            }
        }
        simplifier.sweep(f);
    }
}

/// Where an edge brings a `select` on the very condition that it was taken by, it brings one arm. Returns the `select`s.
fn take_known_arms(f: &mut Function, phi: Inst) -> SmallVec<[Inst; 2]> {
    let mut bypassed = SmallVec::new();
    for index in (0..f.operands(phi).len()).step_by(2) {
        if let Some(select) = f.defined_by(f.operand(phi, index), Opcode::Select)
            && let Some(Branch { condition, if_true, if_false }) = f.branch(f.block_operand(phi, index + 1))
            && condition == f.operand(select, 0)
            && if_true != if_false
        {
            f.set_operand(phi, index, f.operand(select, if f.block_of(phi) == if_true { 1 } else { 2 }));
            bypassed.push(select);
        }
    }
    bypassed
}

/// `mustprogress` holds for a loop if all its back edges have it and close no other loop. Anywhere else it goes, before
/// merging branches can make it seem to hold.
fn drop_unclear_progress(m: &Module, f: &mut Function, back_edges: &[(Block, Block)]) {
    let is_marked = |f: &Function, latch| must_progress(m, f, f.terminator(latch));
    if back_edges.len() < 2 || !back_edges.iter().any(|&(latch, _)| is_marked(f, latch)) {
        return;
    }
    let mut unclear_headers = FxHashSet::default();
    let mut header_of = FxHashMap::default();
    for &(latch, header) in back_edges {
        let other = *header_of.entry(latch).or_insert(header);
        if other != header || !is_marked(f, latch) {
            unclear_headers.extend([header, other]);
        }
    }
    for &(latch, _) in back_edges.iter().filter(|(_, header)| unclear_headers.contains(header)) {
        drop_progress(m, f, f.terminator(latch));
    }
}

impl<'a> Simplifier<'a> {
    /// One with none of the optional transforms.
    fn new(m: &'a Module, f: &Function, tables_made: &'a mut u32) -> Simplifier<'a> {
        Simplifier {
            m,
            personality: None,
            options: Options { speculates: false, ..Options::default() },
            copy_budget: 0,
            tables_made,
            loop_headers: HandleSet::default(),
            dirty: HandleSet::full(f.block_capacity()),
            pending: Vec::new(),
            postponed: Vec::new(),
        }
    }

    /// Simplifies the dirty blocks until nothing changes.
    fn sweep(&mut self, f: &mut Function) {
        for _ in 0..SWEEP_LIMIT {
            let order = self.prune(f);
            let version = f.version();
            for block in order.into_iter().rev() {
                if f.has_block(block) && self.dirty.remove(block) {
                    self.simplify(f, block);
                }
            }
            if f.version() == version {
                break;
            }
        }
    }

    fn new_block(&mut self, f: &mut Function, before: Option<Block>) -> Block {
        let block = f.add_block(before);
        self.dirty.insert(block);
        block
    }

    /// Erases the unreachable blocks, finds the loop headers, and returns the other blocks in postorder.
    fn prune(&mut self, f: &mut Function) -> Vec<Block> {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            Unseen,
            Open,
            Closed,
        }
        let mut state = f.block_map(Visit::Unseen);
        let mut postorder = Vec::with_capacity(f.block_capacity());
        self.loop_headers = f.block_set();
        state[f.entry()] = Visit::Open;
        let mut back_edges = Vec::new();
        let mut path = Vec::with_capacity(f.block_capacity().min(256));
        path.push((f.entry(), f.successors(f.entry())));
        while let Some((block, successors)) = path.last_mut() {
            match successors.next_back() {
                Some(next) if state[next] == Visit::Unseen => {
                    state[next] = Visit::Open;
                    path.push((next, f.successors(next)));
                }
                Some(next) if state[next] == Visit::Open => {
                    self.loop_headers.insert(next);
                    back_edges.push((*block, next));
                }
                Some(_) => {}
                None => {
                    state[*block] = Visit::Closed;
                    postorder.push(*block);
                    path.pop();
                }
            }
        }
        drop(path);
        drop_unclear_progress(self.m, f, &back_edges);
        let dead: Vec<Block> = f.blocks().filter(|&block| state[block] == Visit::Unseen).collect();
        dead.iter().for_each(|&block| self.touch_successors(f, block));
        erase_unreachable_blocks(self.m, f, &dead);
        postorder
    }

    /// Asks for another look at a block whose edges or phis change, and at the one that may now absorb it.
    fn touch(&mut self, f: &Function, block: Block) {
        self.dirty.insert(block);
        self.dirty.extend(f.predecessors(block).take(3));
    }

    fn touch_successors(&mut self, f: &Function, block: Block) {
        f.successors(block).for_each(|successor| self.touch(f, successor));
    }

    fn simplify(&mut self, f: &mut Function, block: Block) {
        if self.erase_if_orphan(f, block) {
            return;
        }
        self.simplify_phis(f, block);
        let simplifies_branches = self.options.simplifies_branches;
        for _ in 0..SWEEP_LIMIT {
            while self.absorb_successor(f, block) {}
            let changed = self.simplify_terminator(f, block)
                || (simplifies_branches && self.thread_known_edges(f, block))
                || self.drop_undefined_edge(f, block)
                || (!self.options.effort.is_quick() && self.decide_in_default(f, block))
                || self.hoist_common(f, block)
                || self.sink_common(f, block)
                || (simplifies_branches && self.options.speculates && self.speculate(f, block))
                || (simplifies_branches && self.join_tests(f, block))
                || self.thread_by_copy(f, block)
                || self.forward_empty_block(f, block);
            if !changed {
                return;
            }
            // Targets that were cut off go at once, so that their successors' phis shrink.
            while let Some(orphan) = self.pending.pop() {
                self.erase_if_orphan(f, orphan);
            }
            if !f.has_block(block) || self.erase_if_orphan(f, block) {
                return;
            }
            self.touch(f, block);
        }
    }

    fn erase_if_orphan(&mut self, f: &mut Function, block: Block) -> bool {
        let is_orphan = f.has_block(block) && block != f.entry() && !f.is_used(block);
        if is_orphan {
            self.lose_edges(f, block);
            erase_unreachable_block(self.m, f, block);
        }
        is_orphan
    }

    /// To be called before some of the edges out of `block` go.
    fn lose_edges(&mut self, f: &Function, block: Block) {
        self.touch_successors(f, block);
        self.pending.extend(f.successors(block));
    }

    fn simplify_phis(&mut self, f: &mut Function, block: Block) {
        let m = self.m;
        let mut kept = SmallVec::<[_; PHI_PAIR_LIMIT]>::new();
        let mut unused = Vec::new();
        f.edit_phis(block, |f, phi| {
            unused.extend(take_known_arms(f, phi));
            let twin = || {
                kept.iter()
                    .copied()
                    .find(|&other| f.operands(other) == f.operands(phi) && f.operation(other) == f.operation(phi))
            };
            if let Some(value) = Query::new(m, f).simplify_inst(phi).or_else(|| twin().map(Value::from)) {
                self.dirty.extend(f.users(phi).map(|user| f.block_of(user)));
                f.replace_and_erase(phi, value);
            } else if !f.is_used(phi) {
                unused.push(phi);
            } else if kept.len() < PHI_PAIR_LIMIT {
                kept.push(phi);
            }
        });
        for inst in unused {
            erase_if_dead(m, f, inst.into());
        }
    }

    fn absorb_successor(&mut self, f: &mut Function, block: Block) -> bool {
        let is_only_entered_here =
            |&next: &Block| next != block && f.has_one_use(next) && f.address_label(next).is_none();
        let Some(next) = f.jump_target(block).filter(is_only_entered_here) else { return false };
        self.simplify_phis(f, next);
        if f.opcode(f.first_inst(next).expect("a terminator")) == Opcode::Phi {
            return false;
        }
        f.erase(f.terminator(block));
        f.absorb_block(block, next);
        self.touch(f, block);
        true
    }
}
