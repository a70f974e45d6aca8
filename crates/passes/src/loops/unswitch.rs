//! `simple-loop-unswitch`: moves branches on invariant conditions ahead of their loops.
//!
//! ```text
//! do {                    =>    if (!stop)
//!     if (stop) break;              do body(); while (more());
//!     body();
//! } while (more());
//! ```
//!
//! The condition is the same on every iteration. An exit moves only if the first iteration reaches it before any
//! effect. Any other branch might not have run, so its condition is frozen if it could be poison, and each outcome gets
//! a copy of the loop.

use inbounds_analysis::effects::{is_hint, is_removable};
use inbounds_ir::{Block, Branch, Function, Inst, Intrinsic, Module, Opcode, Operation, Sym, Value};
use inbounds_target::cost;
use smallvec::SmallVec;

use super::copy::{Folding, Iteration, can_copy, copy_iteration};
use super::hints::Hints;
use super::lcssa::close_loops;
use super::nest::{Nest, Shape};
use super::profile::keeps_loops_small;
use crate::context::PassContext;
use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::branches::fold_terminator;
use crate::edit::cloner::Cloner;
use crate::edit::scopes;
use crate::pipeline::options;

/// The largest loop that is duplicated, and how often the copies are looked at again.
const SIZE_LIMIT: usize = 50;
const ROUND_LIMIT: usize = 2;

options! {
    pub struct Options {
        /// Move invariant exits ahead of their loops
        hoists_exits: bool = true => "trivial",
        /// Copy a loop for each outcome of an invariant branch
        duplicates_loops: bool = false => "nontrivial",
    }
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    if options.hoists_exits {
        hoist_exits(f, cx);
    }
    if options.duplicates_loops && !keeps_loops_small(f, cx) {
        (0..ROUND_LIMIT).for_each(|_| duplicate_loops(f, cx));
    }
}

fn invariant_condition(f: &Function, nest: &Nest, shape: Shape, block: Block) -> Option<Value> {
    let Branch { condition, if_true, if_false } = f.branch(block)?;
    (condition.is_local() && if_true != if_false && nest.is_invariant(f, shape.of, condition)).then_some(condition)
}

/// The blocks with invariant exits that the first iteration reaches before it has had any effect, each with its successor
/// in the loop.
fn leading_exits(m: &Module, f: &Function, nest: &Nest, shape: Shape) -> SmallVec<[(Block, Block); 2]> {
    let mut found = SmallVec::new();
    let mut block = shape.header;
    loop {
        let mut inside = f.successors(block).filter(|&to| nest.loops.contains(shape.of, to));
        let Some(next) = inside.next() else { break };
        if inside.next().is_some() {
            break;
        }
        let is_exit = invariant_condition(f, nest, shape, block).is_some();
        let is_inert = |inst| {
            inst == f.terminator(block)
                || is_removable(m, f, inst)
                || (is_hint(m, f, inst) && f.intrinsic(m, inst) != Some(Intrinsic::LifetimeStart))
        };
        if !(is_exit || f.jump_target(block).is_some()) || !f.insts(block).all(is_inert) {
            break;
        }
        found.extend(is_exit.then_some((block, next)));
        if nest.loops.of(next) != Some(shape.of) || nest.dom.rpo_index(next) <= nest.dom.rpo_index(block) {
            break;
        }
        block = next;
    }
    found
}

/// The blocks from the header to the last of the leading exits.
fn leading_blocks(nest: &Nest, shape: Shape, exits: &[(Block, Block)]) -> impl Iterator<Item = Block> {
    let last = exits.last().map(|&(block, _)| block);
    std::iter::successors(last, move |&block| if block == shape.header { None } else { nest.dom.parent(block) })
}

fn hoist_exits(f: &mut Function, cx: &mut PassContext) {
    let Some(nest) = Nest::of(f, cx) else { return };
    let m = cx.m;
    let plans = nest.shapes.iter().map(|&shape| (shape, leading_exits(m, f, &nest, shape)));
    let plans: Vec<_> = plans.filter(|plan| !plan.1.is_empty()).collect();
    // An exit that is hoisted skips the blocks on the way to it.
    let skipped: Vec<Block> = plans.iter().flat_map(|(shape, exits)| leading_blocks(&nest, *shape, exits)).collect();
    scopes::forget(m, f, scopes::declared_in(m, f, &skipped));
    close_loops(m, f, &nest, plans.iter().map(|plan| plan.0.of));
    // Outer loops go first, since the blocks added ahead of a loop are not known to be in those around it.
    for (Shape { of, header, mut preheader, .. }, exits) in plans {
        for (block, next) in exits {
            let branch = f.terminator(block);
            let exit = f.successors(block).find(|&to| to != next).expect("two targets");
            let mut copies = Cloner::default();
            copies.enter(f, header, preheader);
            if !f.phis(exit).all(|phi| nest.is_invariant(f, of, copies.get(f.incoming_value(phi, block)))) {
                break;
            }
            let guard = preheader;
            preheader = f.split_off_tail(f.terminator(guard));
            f.derive_name(preheader.into(), guard.into(), ".split");
            let operands = [0, 1, 2]
                .map(|index| f.operand(branch, index))
                .map(|to| if to.as_block() == Some(next) { preheader.into() } else { to });
            let test = f.append(guard, Operation::void(Opcode::CondBr), &operands);
            f.set_location(test, f.location(branch));
            f.set_attachment(m, test, Sym::PROF, f.attachment(m, branch, Sym::PROF));
            f.edit_phis(exit, |f, phi| f.add_incoming(phi, copies.get(f.incoming_value(phi, block)), guard));
            fold_terminator(m, f, block, Some(next));
            cx.count("exits hoisted", 1);
        }
    }
}

fn duplicate_loops(f: &mut Function, cx: &mut PassContext) {
    let Some(nest) = Nest::of(f, cx) else { return };
    let m = cx.m;
    let plan = |shape: Shape| {
        let blocks = nest.loops.blocks(shape.of);
        let block = *blocks.iter().find(|&&block| invariant_condition(f, &nest, shape, block).is_some())?;
        let hints = Hints::of(m, f, shape.latch?);
        let is_worthwhile = !hints.has("unswitch.nontrivial.disable")
            && !hints.only_forced()
            && nest.insts(f, shape.of).all(|inst| can_copy(m, f, inst))
            && nest.insts(f, shape.of).map(|inst| cost::size(m, f, inst)).sum::<usize>() <= SIZE_LIMIT
            && nest.is_reducible(f, shape.of);
        is_worthwhile.then_some((shape, block))
    };
    let plans: Vec<(Shape, Block)> = nest.innermost().filter_map(plan).collect();
    close_loops(m, f, &nest, plans.iter().map(|plan| plan.0.of));
    plans.iter().rev().for_each(|&(shape, block)| duplicate(m, f, &nest, shape, f.operand(f.terminator(block), 0)));
    cx.count("loops duplicated", plans.len());
}

/// The copy runs if `condition` holds, and the original if it does not.
fn duplicate(m: &Module, f: &mut Function, nest: &Nest, shape: Shape, condition: Value) {
    let Shape { header, preheader, .. } = shape;
    let blocks = nest.loops.blocks(shape.of);
    let mut copies = Cloner::default();
    let first = f.add_block(Some(header));
    let phis: SmallVec<[Inst; 8]> = f.phis(header).collect();
    for &phi in phis.iter().rev() {
        let copy = f.insert_phi(first, f.result_type(phi), &[]);
        f.derive_name(copy.into(), phi.into(), "");
        copies.set(phi, copy);
    }
    copy_iteration(m, f, &mut copies, blocks, Iteration { first, next: first }, Folding::Constants);
    for phi in phis {
        let operands: SmallVec<[Value; 4]> = f.operands(phi).iter().map(|&operand| copies.get(operand)).collect();
        f.push_operands(copies.get(phi.into()).as_inst().expect("a phi"), &operands);
    }
    // The loop might never have reached the branch.
    let jump = f.terminator(preheader);
    let tested = Builder::before(m, f, jump).freeze(condition);
    f.rewrite(jump, Operation::void(Opcode::CondBr), &[tested, first.into(), header.into()]);
    for (block, holds) in blocks.iter().flat_map(|&block| [(copies.block(block), true), (block, false)]) {
        if let Some(branch) = f.branch(block)
            && branch.condition == condition
        {
            fold_terminator(m, f, block, Some(branch.target(holds)));
        }
    }
}
