//! The part of `loop-unroll` that puts a loop of several iterations at once ahead of a small counted loop.

use inbounds_ir::{Function, Inst, Module, Opcode, Sym, Value};
use inbounds_target::{Arch, Triple, cost};
use smallvec::SmallVec;

use super::copy::{Folding, Iteration, can_copy, copy_inst, copy_iteration};
use super::detour::{Detour, Stage, Trips};
use super::expand::{Expander, Translator};
use super::hints::Hints;
use super::nest::{Nest, Shape};
use super::profile::expected_trips;
use super::profile::keeps_loops_small;
use super::unroll::{FORCED_SIZE_LIMIT, Options, Request};
use crate::context::PassContext;
use crate::edit::branches::fold_terminator;
use crate::edit::cleanup::erase_if_dead;
use crate::edit::cloner::Cloner;
use crate::edit::{Build, Position};

/// A partly unrolled loop still fits the processor's buffer for small loops.
const SIZE_LIMIT: usize = 28;
const FACTOR_LIMIT: u64 = 4;
/// In a loop of more blocks, the back edge is a small part of an iteration.
const BLOCK_LIMIT: usize = 4;

pub(super) fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    let Some(nest) = Nest::with_effort(f, cx, options.effort) else { return };
    let m = cx.m;
    let suits_target = !options.is_partial_by_target || matches!(Triple::of(m).arch, Arch::X86_64 | Arch::AArch64);
    let is_partial_wanted = options.is_partial_wanted && suits_target && !keeps_loops_small(f, cx);
    let options = &Options { is_partial_wanted, ..*options };
    let mut scev = nest.evolution(m, f);
    let plan = |shape| plan(&mut Translator { m, f, nest: &nest, scev: &mut scev, shape }, options);
    let plans: Vec<Plan> = nest.innermost().filter_map(plan).collect();
    nest.prepare_copies(m, f, plans.iter().map(|plan| plan.shape.of));
    for plan in plans.iter().rev() {
        let message = format_args!("unrolled loop by a factor of {} with run-time trip count", plan.factor);
        cx.state.log.remark(m, f, f.terminator(plan.shape.header), true, message);
        add_unrolled_loop(m, f, &nest, plan);
    }
    cx.count("loops unrolled partly", plans.len());
}

struct Plan {
    shape: Shape,
    trips: Trips,
    factor: u64,
}

fn plan(t: &mut Translator, options: &Options) -> Option<Plan> {
    let m = t.m;
    let f = t.f;
    let nest = t.nest;
    let shape = t.shape;
    let hints = Hints::of(m, f, shape.latch?);
    let request = Request::of(hints, options)?;
    let is_branchy = nest.loops.blocks(shape.of).len() > BLOCK_LIMIT && !request.is_forced;
    if is_branchy || hints.has("unroll.runtime.disable") || !nest.may_be_counted(f, shape.of) {
        return None;
    }
    nest.exit_at_latch(f, shape)?;
    let insts = nest.insts(f, shape.of);
    let size = insts.clone().map(|inst| cost::size(m, f, inst)).sum::<usize>().max(3);
    let is_slow =
        |inst| f.opcode(inst).is_int_division() || (f.opcode(inst) == Opcode::Call && cost::size(m, f, inst) > 1);
    let factor = match request.count {
        Some(count) => count.min((FORCED_SIZE_LIMIT / size) as u64),
        None if request.is_forced => FACTOR_LIMIT,
        None if !options.is_partial_wanted || insts.clone().any(is_slow) => return None,
        None => FACTOR_LIMIT.min(((SIZE_LIMIT - 2) / (size - 2)) as u64),
    };
    if factor < 2 || !insts.clone().all(|inst| can_copy(m, f, inst)) || !nest.is_reducible(f, shape.of) {
        return None;
    }
    let trips = Trips::new(t)?;
    let pays = trips.formula.cost() <= 6
        && trips.most >= 4 * u128::from(factor)
        && expected_trips(m, f, shape).is_none_or(|expected| expected >= 2 * factor);
    (trips.exit.is_some() && (pays || request.is_forced)).then_some(Plan { shape, trips, factor: 1 << factor.ilog2() })
}

fn add_unrolled_loop(m: &Module, f: &mut Function, nest: &Nest, plan: &Plan) {
    let Plan { shape, ref trips, factor } = *plan;
    let latch = shape.latch.expect("one back edge");
    let hints = Hints::of(m, f, latch);
    let mut expander = Expander::new(m, shape.preheader);
    let mut count = expander.expand(f, &trips.formula);
    // A call may end the loop before a count that is poison has any bearing.
    if !nest.runs_through(m, f, shape.of) {
        count = expander.builder(f).freeze(count);
    }
    let mut detour = Detour::open(m, f, nest, shape, count, true);
    detour.bypass_below(f, factor);
    let stage = detour.begin_stage(f, factor, "unrolled", hints.with(&["unroll.disable"]));
    let mut copies = Cloner::default();
    let carry =
        |(&phi, &start): (&Inst, &Value)| f.insert_phi(stage.body, f.result_type(phi), &[start, stage.before.into()]);
    let carried: SmallVec<[Inst; 4]> = detour.phis.iter().zip(&detour.state).map(carry).collect();
    detour.phis.iter().zip(&carried).for_each(|(&phi, &copy)| copies.set(phi, copy));
    let work_end = detour.work_end(f, stage);
    let tests = if latch == shape.header {
        copy_block(m, f, plan, work_end, &mut copies)
    } else {
        copy_blocks(m, f, nest, plan, (stage, work_end), &mut copies)
    };
    for (&phi, &copy) in detour.phis.iter().zip(&carried) {
        f.add_incoming(copy, copies.get(f.incoming_value(phi, latch)), f.block_of(work_end));
    }
    detour.end_stage(f, stage, &copies);
    detour.close(f, hints.with(&["unroll.disable"]));
    tests.into_iter().for_each(|test| _ = erase_if_dead(m, f, test));
}

/// Copies the iterations of a loop of one block to above `work_end`. Returns the copies of its exit test.
fn copy_block(m: &Module, f: &mut Function, plan: &Plan, work_end: Inst, copies: &mut Cloner<'static>) -> Vec<Value> {
    let header = plan.shape.header;
    let branch = f.terminator(header);
    let work: Vec<Inst> = f.insts(header).filter(|&inst| f.opcode(inst) != Opcode::Phi && inst != branch).collect();
    let mut tests = Vec::new();
    for iteration in 0..plan.factor {
        if iteration > 0 {
            copies.enter(f, header, header);
        }
        work.iter().for_each(|&inst| copy_inst(m, f, copies, inst, Position::Before(work_end), Folding::Constants));
        tests.push(copies.get(f.tested_value(branch)));
    }
    tests
}

/// The same for a loop with branches, for which the stage's body is split at `work_end`.
fn copy_blocks(
    m: &Module,
    f: &mut Function,
    nest: &Nest,
    plan: &Plan,
    (stage, work_end): (Stage, Inst),
    copies: &mut Cloner<'static>,
) -> Vec<Value> {
    let Shape { of, header, latch, .. } = plan.shape;
    let latch = latch.expect("one back edge");
    let tail = f.split_off_tail(work_end);
    let mut first = f.add_block(Some(tail));
    f.append_jump(stage.body, first);
    let mut tests = Vec::new();
    for iteration in 0..plan.factor {
        if iteration > 0 {
            copies.enter(f, header, latch);
        }
        let next = if iteration + 1 == plan.factor { tail } else { f.add_block(Some(tail)) };
        copy_iteration(m, f, copies, nest.loops.blocks(of), Iteration { first, next }, Folding::Constants);
        let end = copies.block(latch);
        let branch = f.terminator(end);
        // The next iteration may use the test, so it must outlive its branch.
        tests.push(f.tested_value(branch));
        f.set_tested_value(branch, Value::TRUE);
        f.set_attachment(m, branch, Sym::LOOP, None);
        fold_terminator(m, f, end, Some(next));
        first = next;
    }
    tests
}
