//! `loop-unroll-full` and `loop-unroll`: lay the turns of innermost loops side by side.

use inbounds_ir::{Block, Function, Inst, Module, Opcode, Operation, Sym, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::copy::{Copies, can_copy, forget_scopes, size_of};
use super::detour::{Detour, Trips};
use super::expand::{Expander, Translator};
use super::hints::Hints;
use super::lcssa::close_loops;
use super::nest::{Nest, Shape, wants_small_code};
use crate::context::PassContext;
use crate::edit::branches::fold_terminator;
use crate::edit::cleanup::{erase_if_dead, erase_unreachable_blocks};
use crate::edit::{Builder, Position};
use crate::pipeline::Level;

/// The size to which a loop may grow when it is unrolled fully, and when a hint asks for unrolling.
const FULL_SIZE_LIMIT: usize = 150;
const FORCED_SIZE_LIMIT: usize = 16_384;
/// A partly unrolled loop still fits the processor's buffer for small loops.
const PARTIAL_SIZE_LIMIT: usize = 28;
const FACTOR_LIMIT: u64 = 4;
/// In a preset, longer loops wait until the vectorizer has seen them.
const EARLY_TRIP_LIMIT: u64 = 7;
/// How many levels of a nest are unrolled.
const LEVEL_LIMIT: usize = 3;

pub fn fully(f: &mut Function, cx: &mut PassContext) {
    let trip_limit = if cx.params.in_preset { EARLY_TRIP_LIMIT } else { u64::MAX };
    (0..LEVEL_LIMIT).take_while(|_| unroll_fully(f, cx, trip_limit)).for_each(drop);
}

pub fn run(f: &mut Function, cx: &mut PassContext) {
    (0..LEVEL_LIMIT).take_while(|_| unroll_fully(f, cx, u64::MAX)).for_each(drop);
    if !cx.params.has("no-runtime") {
        unroll_partly(f, cx);
    }
}

struct FullPlan {
    shape: Shape,
    trips: u64,
    /// The exits with a known count of back edges.
    exits: SmallVec<[(Block, u128); 2]>,
}

fn unroll_fully(f: &mut Function, cx: &mut PassContext, trip_limit: u64) -> bool {
    let Some(nest) = Nest::of(f, cx) else { return false };
    let size_limit = match cx.params.level {
        _ if wants_small_code(cx) => 0,
        Level::O3 => 2 * FULL_SIZE_LIMIT,
        _ => FULL_SIZE_LIMIT,
    };
    let (m, mut scev) = (cx.m, nest.evolution(cx.m, f));
    let plan =
        |shape| plan_fully(&mut Translator { m, f, nest: &nest, scev: &mut scev, shape }, trip_limit, size_limit);
    let plans: Vec<FullPlan> = nest.innermost().filter_map(plan).collect();
    close_loops(m, f, &nest, plans.iter().map(|plan| plan.shape.of));
    plans.iter().rev().for_each(|plan| lay_out(m, f, &nest, plan));
    cx.count("loops unrolled fully", plans.len());
    if cx.params.in_preset && !plans.is_empty() {
        super::tidy(f, cx);
    }
    !plans.is_empty()
}

fn is_forbidden(hints: Hints) -> bool {
    hints.has("unroll.disable") || hints.get("unroll.count") == Some(1) || (hints.only_forced() && !is_forced(hints))
}

fn is_forced(hints: Hints) -> bool {
    hints.has("unroll.full") || hints.has("unroll.enable") || hints.has("unroll.count")
}

/// The instructions that are constants in each copy.
fn constant_insts(f: &Function, nest: &Nest, shape: Shape) -> FxHashSet<Value> {
    let is_known = |&phi: &Inst| {
        f.incoming_value(phi, shape.preheader).is_constant()
            && nest.step_of(f, shape, phi).is_some_and(|step| step.1.is_constant())
    };
    let mut known: FxHashSet<Value> = f.phis(shape.header).filter(is_known).map(Value::from).collect();
    for inst in nest.insts(f, shape.of).filter(|&inst| f.opcode(inst).is_pure() || f.opcode(inst) == Opcode::CondBr) {
        if f.operands(inst)
            .iter()
            .all(|operand| operand.is_constant() || operand.as_block().is_some() || known.contains(operand))
        {
            known.insert(inst.into());
        }
    }
    known
}

/// A quick test for an exit that may have a constant count: one that compares with a constant, or compares pointers.
fn may_have_fixed_count(f: &Function, nest: &Nest, shape: Shape) -> bool {
    let has_fixed_start = |phi| {
        let start = f.incoming_value(phi, shape.preheader);
        start.is_constant() && f.result_type(phi).is_int()
    };
    let is_offset = |bound: Value| {
        bound.as_inst().is_some_and(|inst| {
            matches!(f.opcode(inst), Opcode::Add | Opcode::Gep)
                && f.operands(inst).last().is_some_and(|last| last.is_constant())
        })
    };
    nest.exit_edges(f, shape.of).any(|(from, _)| {
        let Some((condition, ..)) = f.cond_branch(from) else { return false };
        match f.as_icmp(condition) {
            Some((_, _, bound)) if bound.is_constant() => {
                f.phis(shape.header).any(has_fixed_start) || bound.may_have_parts()
            }
            Some((_, left, right)) => {
                [left, right].into_iter().any(|side| nest.is_invariant(f, shape.of, side) && is_offset(side))
            }
            None => f.phis(shape.header).any(has_fixed_start),
        }
    })
}

fn plan_fully(t: &mut Translator, trip_limit: u64, size_limit: usize) -> Option<FullPlan> {
    let (m, f, nest, shape) = (t.m, t.f, t.nest, t.shape);
    let hints = Hints::of(m, f, shape.latch?);
    if is_forbidden(hints) || !may_have_fixed_count(f, nest, shape) {
        return None;
    }
    let counts = t.scev.counts(shape.of)?;
    let known = counts.exits.iter().filter_map(|exit| Some((exit.exiting, t.scev.as_constant(exit.exact?)?)));
    let exits: SmallVec<[(Block, u128); 2]> = known.filter(|exit| f.cond_branch(exit.0).is_some()).collect();
    let trips = u64::from(u16::try_from(exits.iter().map(|exit| exit.1).min()?).ok()?) + 1;
    let (constants, insts) = (constant_insts(f, nest, shape), nest.insts(f, shape.of));
    let size: usize = insts.clone().map(|inst| size_of(m, f, inst)).sum();
    let kept: usize =
        insts.clone().filter(|&inst| !constants.contains(&inst.into())).map(|inst| size_of(m, f, inst)).sum();
    let limit = match hints.get("unroll.count") {
        Some(count) if count < trips => return None,
        _ if is_forced(hints) => FORCED_SIZE_LIMIT,
        _ if trips > trip_limit => return None,
        _ => size_limit.max(size),
    };
    // Instructions that cost nothing at run time still take time to copy.
    let is_small = kept.max(1) * trips as usize <= limit && insts.clone().count() * (trips as usize - 1) <= 16 * limit;
    (is_small && insts.clone().all(|inst| can_copy(m, f, inst)) && nest.is_reducible(f, shape.of)).then_some(FullPlan {
        shape,
        trips,
        exits,
    })
}

fn lay_out(m: &Module, f: &mut Function, nest: &Nest, &FullPlan { shape, trips, ref exits }: &FullPlan) {
    let (blocks, latch) = (nest.loops.blocks(shape.of), shape.latch.expect("one back edge"));
    forget_scopes(m, f, blocks);
    f.set_attachment(m, f.terminator(latch), Sym::LOOP, None);
    let (mut copies, mut decided) = (Copies::default(), Vec::new());
    let mut first = f.add_block(Some(shape.header));
    f.set_operand(f.terminator(shape.preheader), 0, first);
    for turn in 0..trips {
        let next = f.add_block(Some(shape.header));
        copies.enter(f, shape.header, if turn == 0 { shape.preheader } else { latch });
        copies.copy_turn(m, f, blocks, first, next);
        for &(block, turns) in exits {
            let leaves = turns == turn.into();
            let index = f.successors(block).position(|to| nest.loops.contains(shape.of, to) != leaves);
            decided.extend(index.map(|index| (copies.block(block), index)));
        }
        first = next;
    }
    let end = f.append(first, Operation::void(Opcode::Unreachable), &[]);
    f.set_location(end, f.location(f.terminator(latch)));
    erase_unreachable_blocks(m, f, blocks);
    for (block, index) in decided {
        let kept = f.successors(block).nth(index);
        fold_terminator(m, f, block, kept);
    }
}

/// Only for loops of one block, where the branch is a large part of a turn.
fn unroll_partly(f: &mut Function, cx: &mut PassContext) {
    let Some(nest) = Nest::of(f, cx) else { return };
    let (m, is_wanted) = (cx.m, !wants_small_code(cx) && cx.params.level != Level::O1);
    let mut scev = nest.evolution(m, f);
    let plan = |shape: Shape| {
        let hints = Hints::of(m, f, shape.latch.filter(|&latch| latch == shape.header)?);
        if is_forbidden(hints) || hints.has("unroll.runtime.disable") || !nest.has_counter(f, shape) {
            return None;
        }
        let insts = f.insts(shape.header);
        let size = insts.clone().map(|inst| size_of(m, f, inst)).sum::<usize>().max(3);
        let is_slow =
            |inst| f.opcode(inst).is_int_division() || (f.opcode(inst) == Opcode::Call && size_of(m, f, inst) > 1);
        let factor = match hints.get("unroll.count") {
            Some(count) => count.min((FORCED_SIZE_LIMIT / size) as u64),
            None if is_forced(hints) => FACTOR_LIMIT,
            None if !is_wanted || insts.clone().any(is_slow) => return None,
            None => FACTOR_LIMIT.min(((PARTIAL_SIZE_LIMIT - 2) / (size - 2)) as u64),
        };
        if factor < 2 || !insts.clone().all(|inst| can_copy(m, f, inst)) {
            return None;
        }
        let trips = Trips::new(&mut Translator { m, f, nest: &nest, scev: &mut scev, shape }, true)?;
        let pays = trips.formula.cost() <= 6 && trips.most >= 4 * u128::from(factor);
        (trips.exit.is_some() && (pays || is_forced(hints))).then_some((shape, trips, 1 << factor.ilog2()))
    };
    let plans: Vec<(Shape, Trips, u64)> = nest.innermost().filter_map(plan).collect();
    plans.iter().rev().for_each(|(shape, trips, factor)| add_unrolled_loop(m, f, &nest, *shape, trips, *factor));
    cx.count("loops unrolled partly", plans.len());
}

fn add_unrolled_loop(m: &Module, f: &mut Function, nest: &Nest, shape: Shape, trips: &Trips, factor: u64) {
    let (header, hints) = (shape.header, Hints::of(m, f, shape.header));
    forget_scopes(m, f, &[header]);
    let mut expander = Expander::new(m, shape.preheader);
    let mut count = expander.expand(f, &trips.formula);
    // A call may end the loop before a count that is poison has any bearing.
    if !nest.runs_through(m, f, shape.of) {
        let mut b: Builder = expander.builder(f);
        count = b.value(Operation::new(Opcode::Freeze, b.ty(count)), &[count]);
    }
    let mut detour = Detour::open(m, f, nest, shape, count, true);
    detour.bypass_below(f, factor);
    let stage = detour.begin_stage(f, factor, "unrolled", hints.with(&["unroll.disable"]));
    let (mut copies, position) = (Copies::default(), Position::Before(detour.work_end(f, stage)));
    let carry =
        |(&phi, &start): (&Inst, &Value)| f.insert_phi(stage.body, f.result_type(phi), &[start, stage.before.into()]);
    let carried: SmallVec<[Inst; 4]> = detour.phis.iter().zip(&detour.state).map(carry).collect();
    detour.phis.iter().zip(&carried).for_each(|(&phi, &copy)| copies.set(phi, copy));
    let work: Vec<Inst> =
        f.insts(header).filter(|&inst| f.opcode(inst) != Opcode::Phi && inst != f.terminator(header)).collect();
    let (test, mut tests) = (f.operand(f.terminator(header), 0), Vec::new());
    for turn in 0..factor {
        if turn > 0 {
            copies.enter(f, header, header);
        }
        work.iter().for_each(|&inst| copies.copy_inst(m, f, inst, position));
        tests.push(copies.get(test));
    }
    for (&phi, &copy) in detour.phis.iter().zip(&carried) {
        f.add_incoming(copy, copies.get(f.incoming_value(phi, header)), stage.body);
    }
    detour.end_stage(f, stage, &copies);
    detour.close(f, hints.with(&["unroll.disable"]));
    tests.into_iter().for_each(|test| _ = erase_if_dead(m, f, test));
}
