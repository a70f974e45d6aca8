//! `loop-peel`: puts a copy of the first iteration ahead of a loop, if a test has one outcome on all the others.
//!
//! ```text
//! for (i = 0; i < n; i++)             if (0 < n) start();
//!     if (i == 0) start();      =>    for (i = 1; i < n; i++)
//!     else step(i);                       step(i);
//! ```
//!
//! The copy and the loop run the same instructions in the same order. After the copy, a phi that gets an invariant on
//! the back edge is that invariant, and a counter that cannot wrap is past its start.

use inbounds_analysis::Query;
use inbounds_analysis::paths::Paths;
use inbounds_analysis::range::Range;
use inbounds_ir::{Block, Flags, Function, Inst, Int, IntPredicate, Module, Opcode, Sym, Value};
use inbounds_target::cost;
use smallvec::SmallVec;

use super::copy::{Folding, Iteration, can_copy, copy_iteration, simplify_all};
use super::hints::Hints;
use super::lcssa::close_loops;
use super::nest::{Nest, Shape};
use super::profile::keeps_loops_small;
use crate::context::PassContext;
use crate::edit::cloner::Cloner;
use crate::pipeline::options;

/// How many users of a phi are looked at, and how many blocks a question about an edge.
const USER_LIMIT: usize = 8;
const PATH_BUDGET: usize = 8;

options! {
    pub struct Options {
        /// The size of the largest loop that is peeled
        threshold: u32 = 60 => "threshold",
        /// Run jump-threading on a function in which a loop was peeled
        threads_jumps: bool = false => "jump-threading",
    }
}

struct Plan {
    shape: Shape,
    /// Instructions of the loop, with the values that they have from the second iteration on.
    settled: SmallVec<[(Inst, Value); 2]>,
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    if keeps_loops_small(f, cx) {
        return;
    }
    let Some(nest) = Nest::of(f, cx) else { return };
    let m = cx.m;
    let plans: Vec<Plan> = nest.innermost().filter_map(|shape| plan(m, f, &nest, shape, options)).collect();
    if plans.is_empty() {
        return;
    }
    nest.prepare_copies(m, f, plans.iter().map(|plan| plan.shape.of));
    close_loops(m, f, &nest, plans.iter().map(|plan| plan.shape.of));
    let mut affected = Vec::new();
    for plan in plans.iter().rev() {
        let place = f.terminator(plan.shape.header);
        cx.state.log.remark(m, f, place, true, format_args!("peeled loop by 1 iteration"));
        peel(m, f, &nest, plan, &mut affected);
    }
    simplify_all(m, f, affected);
    cx.count("loops peeled", plans.len());
    if options.threads_jumps {
        crate::scalar::simplify_cfg::thread_jumps_quickly(f, cx);
    }
}

fn plan(m: &Module, f: &Function, nest: &Nest, shape: Shape, options: &Options) -> Option<Plan> {
    let latch = shape.latch?;
    let mut settled = SmallVec::new();
    for phi in f.phis(shape.header) {
        let users = f.users(phi).take(USER_LIMIT).filter(|&user| nest.loops.contains(shape.of, f.block_of(user)));
        let mut tests = users.filter(|&user| is_test_of(f, user, phi)).peekable();
        if tests.peek().is_none() {
            continue;
        }
        if let Some(constant) = later_constant(m, f, phi, latch) {
            settled.push((phi, constant));
        } else if let Some(range) = later_range(m, f, nest, shape, phi) {
            let first = m.as_int(f.incoming_value(phi, shape.preheader))?;
            settled
                .extend(tests.filter_map(|test| Some((test, Value::bool(later_outcome(m, f, test, &first, range)?)))));
        }
    }
    if settled.is_empty() {
        return None;
    }
    let hints = Hints::of(m, f, latch);
    let insts = nest.insts(f, shape.of);
    let may_copy = !(hints.has("unroll.disable") || hints.has("peeled.count") || hints.only_forced())
        && insts.clone().map(|inst| cost::size(m, f, inst)).sum::<usize>() <= options.threshold as usize
        && insts.clone().all(|inst| can_copy(m, f, inst))
        && nest.is_reducible(f, shape.of);
    may_copy.then_some(Plan { shape, settled })
}

/// Whether a constant in the place of `phi` would decide something.
fn is_test_of(f: &Function, user: Inst, phi: Inst) -> bool {
    match f.opcode(user) {
        Opcode::CondBr | Opcode::Switch | Opcode::Select => f.operand(user, 0) == phi,
        Opcode::ICmp => f.operand(user, 1).is_constant(),
        Opcode::Trunc => f.result_type(user).int_width() == Some(1),
        _ => false,
    }
}

/// The constant that the back edge always brings. It may come as the phi itself, on a path that has tested for it.
fn later_constant(m: &Module, f: &Function, phi: Inst, latch: Block) -> Option<Value> {
    let next = f.incoming_value(phi, latch);
    if next.is_constant() {
        return (!next.is_undef_or_poison()).then_some(next);
    }
    let join = f.defined_by(next, Opcode::Phi).filter(|&join| f.block_of(join) != f.block_of(phi))?;
    let constant = f.incoming(join).map(|(value, _)| value).find(|&value| value != phi)?;
    let wanted = m.as_int(constant)?;
    let brings_it = |(value, from): (Value, Block)| {
        let known =
            || Paths::new(Query::new(m, f), PATH_BUDGET).range_on_edge(value, from, f.block_of(join))?.constant();
        value == constant || (value == phi && known().as_ref() == Some(&wanted))
    };
    (f.incoming(join).len() <= USER_LIMIT && f.incoming(join).all(brings_it)).then_some(constant)
}

/// The values from the second iteration on of a counter that rises from a constant, and does not wrap.
fn later_range(m: &Module, f: &Function, nest: &Nest, shape: Shape, phi: Inst) -> Option<Range> {
    let (next, step) = nest.step_of(f, shape, phi)?;
    let width = f.result_type(phi).int_width().filter(|width| (8..=64).contains(width))?;
    let start = m.as_i64(f.incoming_value(phi, shape.preheader)).filter(|start| (0..64).contains(start))?;
    let step = m.as_i64(step).filter(|step| (1..64).contains(step))?;
    if f.opcode(next) != Opcode::Add {
        return None;
    }
    let flags = f.operation(next).flags;
    let full = Range::full(width);
    let most = if flags.contains(Flags::NSW) {
        full.smax as u128
    } else if flags.contains(Flags::NUW) || (step == 1 && is_bounded_at_top(f, nest, shape, phi)) {
        full.umax
    } else {
        return None;
    };
    Some(Range::unsigned((start + step) as u128, most, width))
}

/// Whether each iteration begins by leaving unless the counter is below some bound.
fn is_bounded_at_top(f: &Function, nest: &Nest, shape: Shape, phi: Inst) -> bool {
    let Some(branch) = f.branch(shape.header) else { return false };
    let is_below = matches!(f.as_icmp(branch.condition), Some((IntPredicate::Ult, counter, _)) if counter == phi);
    is_below && !nest.loops.contains(shape.of, branch.if_false)
}

/// The outcome of a comparison on all later iterations, if the first has the other.
fn later_outcome(m: &Module, f: &Function, test: Inst, first: &Int, later: Range) -> Option<bool> {
    let (predicate, _, bound) = f.as_icmp(test.into())?;
    let bound = m.as_int(bound)?;
    later.compare(predicate, Range::of_int(&bound)?).filter(|&holds| holds != predicate.evaluate(first, &bound))
}

/// Adds the users of what is settled to `affected`.
fn peel(m: &Module, f: &mut Function, nest: &Nest, Plan { shape, settled }: &Plan, affected: &mut Vec<Inst>) {
    let Shape { of, header, preheader, latch, .. } = *shape;
    let latch = latch.expect("one back edge");
    let first = f.add_block(Some(header));
    let next = f.add_block(Some(header));
    f.derive_name(next.into(), header.into(), ".peeled");
    let mut copies = Cloner::default();
    copies.enter(f, header, preheader);
    copy_iteration(m, f, &mut copies, nest.loops.blocks(of), Iteration { first, next }, Folding::Constants);
    f.set_attachment(m, f.terminator(copies.block(latch)), Sym::LOOP, None);
    let entering = f.terminator(preheader);
    f.set_jump_target(entering, first);
    let jump = f.append_jump(next, header);
    f.set_location(jump, f.location(entering));
    f.edit_phis(header, |f, phi| f.add_incoming(phi, copies.get(f.incoming_value(phi, latch)), next));
    f.remove_incoming(header, preheader);
    for &(inst, value) in settled {
        affected.extend(f.users(inst));
        f.replace_and_erase(inst, value);
    }
}
