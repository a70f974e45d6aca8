//! `loop-unroll-full` and `loop-unroll`: lay the iterations of innermost loops side by side.
//!
//! ```text
//! for (i = 0; i < 3; i++) use(i);    =>    use(0); use(1); use(2);
//! ```
//!
//! The copies run in the order of the iterations, and an exit test goes only where the count decides it. If the count
//! is not a constant, the unrolled loop does whole groups of iterations and the original does the rest.

use inbounds_analysis::Effort;
use inbounds_analysis::pointer::{strip_constant_offset, underlying_object};
use inbounds_ir::{Block, Function, Inst, Module, Opcode, Operation, Sym, Value};
use inbounds_target::cost;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::copy::{Folding, Iteration, can_copy, copy_iteration};
use super::expand::Translator;
use super::hints::Hints;
use super::lcssa::close_loops;
use super::memory::is_plain_access;
use super::nest::{Nest, Shape};
use super::profile::keeps_loops_small;
use crate::context::PassContext;
use crate::edit::branches::fold_terminator;
use crate::edit::cleanup::erase_unreachable_blocks;
use crate::edit::cloner::Cloner;
use crate::pipeline::options;
use crate::scalar::early_cse;

/// The size to which a loop may grow when a hint asks for unrolling.
pub(super) const FORCED_SIZE_LIMIT: usize = 16_384;
/// A loop over a stack slot is unrolled for this many iterations, whatever the limit for others is.
const SLOT_TRIP_LIMIT: u64 = 8;
/// How many levels of a nest are unrolled.
const LEVEL_LIMIT: usize = 3;

options! {
    pub struct Options {
        /// Analyse only the loops that have counters of the usual form
        effort: Effort = Effort::Thorough => "quick",
        /// The size to which a loop may grow when it is unrolled fully
        threshold: u32 = 150 => "threshold",
        /// The most iterations of a loop that is unrolled fully without a hint
        trip_limit: u32 = 65_536 => "full-unroll-max",
        /// If not 0, treat each loop as if it had the hint llvm.loop.unroll.count
        count: u32 = 0 => "count",
        /// Unroll only the loops that ask for it
        only_forced: bool = false => "only-when-forced",
        /// In loop-unroll, also unroll small loops partly that do not ask for it
        is_partial_wanted: bool = true => "partial",
        /// Do that only for x86-64 and AArch64, whose processors the size limit is for
        is_partial_by_target: bool = false => "partial-by-target",
        /// In loop-unroll, allow a loop for the remaining iterations, without which none is unrolled partly
        allows_remainder: bool = true => "runtime",
        /// In loop-unroll, also do what loop-peel does
        peels: bool = true => "peeling",
        /// Run sroa on a function in which an unrolled loop accessed the stack, and early-cse if one loaded from elsewhere
        splits_slots: bool = false => "sroa",
    }
    already {
        "no-profile-peeling" => "no loop is peeled for its weights",
        "no-upperbound" => "a loop is unrolled fully only if one exit has an exact count",
    }
    shorthands {
        "O0" => ["only-when-forced"],
        "O1" => ["no-partial"],
        "O2" => ["threshold=150"],
        "O3" => ["threshold=300"],
        "Os" => ["threshold=0", "no-partial"],
        "Oz" => ["threshold=0", "no-partial"],
    }
}

/// `loop-unroll-full`
pub fn fully(f: &mut Function, cx: &mut PassContext, options: &Options) {
    for _ in 0..LEVEL_LIMIT {
        if !unroll_fully(f, cx, options) {
            break;
        }
    }
}

/// `loop-unroll`
pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    fully(f, cx, options);
    if options.peels && !options.only_forced {
        super::peel::run(f, cx, &Default::default());
    }
    if options.allows_remainder {
        super::unroll_partly::run(f, cx, options);
    }
}

/// What the hints of a loop and the options ask for.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub count: Option<u64>,
    pub is_forced: bool,
}

impl Request {
    /// `None` if the loop may not be unrolled.
    pub fn of(hints: Hints, options: &Options) -> Option<Request> {
        let has_hint = hints.has("unroll.full") || hints.has("unroll.enable") || hints.has("unroll.count");
        let count = hints.get("unroll.count").or((options.count > 0).then_some(options.count.into()));
        let needs_hint = hints.only_forced() || options.only_forced;
        let is_forbidden = hints.has("unroll.disable") || count == Some(1) || (needs_hint && !has_hint);
        (!is_forbidden).then_some(Request { count, is_forced: has_hint || options.count > 0 })
    }
}

struct FullPlan {
    shape: Shape,
    trips: u64,
    /// The exits with a known count of back edges.
    exits: SmallVec<[(Block, u128); 2]>,
}

/// Whether a loop around one that was unrolled may now be innermost.
fn unroll_fully(f: &mut Function, cx: &mut PassContext, options: &Options) -> bool {
    let Some(nest) = Nest::with_effort(f, cx, options.effort) else { return false };
    let size_limit = if keeps_loops_small(f, cx) { 0 } else { options.threshold as usize };
    let m = cx.m;
    let mut scev = nest.evolution(cx.m, f);
    let plan = |shape| plan_fully(&mut Translator { m, f, nest: &nest, scev: &mut scev, shape }, options, size_limit);
    let plans: Vec<FullPlan> = nest.innermost().filter_map(plan).collect();
    let touches_slot = plans.iter().any(|plan| nest.insts(f, plan.shape.of).any(|inst| is_in_slot(m, f, inst)));
    let loads = |inst| f.opcode(inst) == Opcode::Load && !is_in_slot(m, f, inst);
    let loads_elsewhere = plans.iter().any(|plan| nest.insts(f, plan.shape.of).any(loads));
    nest.prepare_copies(m, f, plans.iter().map(|plan| plan.shape.of));
    close_loops(m, f, &nest, plans.iter().map(|plan| plan.shape.of));
    for plan in plans.iter().rev() {
        let message = format_args!("completely unrolled loop with {} iterations", plan.trips);
        cx.state.log.remark(m, f, f.terminator(plan.shape.header), true, message);
        lay_out(m, f, &nest, plan);
    }
    cx.count("loops unrolled fully", plans.len());
    // Arrays on the stack may now have constant indices.
    if options.splits_slots && touches_slot {
        crate::memory::sroa::run(f, cx, &Default::default());
    }
    if options.splits_slots && loads_elsewhere {
        early_cse::run(f, cx, &early_cse::Options { effort: Effort::Quick, ..Default::default() });
    }
    plans.iter().any(|plan| nest.loops.parent(plan.shape.of).is_some())
}

fn is_in_slot(m: &Module, f: &Function, inst: Inst) -> bool {
    is_plain_access(f, inst) && f.defined_by(underlying_object(m, f, f.address(inst)), Opcode::Alloca).is_some()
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

/// About how many iterations there are, if an exit compares a counter with a bound at a constant distance from its start.
fn estimated_trips(m: &Module, f: &Function, nest: &Nest, shape: Shape) -> Option<u64> {
    let split = |value: Value| match f.matching(value, Opcode::Add) {
        Some([base, offset]) if let Some(offset) = m.as_i64(offset) => (base, offset),
        _ if let Some(number) = m.as_i64(value) => (Value::NONE, number),
        _ => strip_constant_offset(m, f, value),
    };
    // The base and the offset in the first iteration, and the step.
    let course = |value: Value| match f.defined_by(split(value).0, Opcode::Phi) {
        Some(phi) if f.block_of(phi) == shape.header => {
            let [start, next] =
                [f.incoming_value(phi, shape.preheader), f.incoming_value(phi, shape.latch?)].map(split);
            (next.0 == phi).then_some((start, next.1))
        }
        _ => Some((split(value), 0)),
    };
    let estimate = |block| {
        let (_, counter, bound) = f.as_icmp(f.branch(block)?.condition)?;
        let (start, step) = course(counter)?;
        let (end, end_step) = course(bound)?;
        (start.0 == end.0).then(|| start.1.abs_diff(end.1).checked_div(step.abs_diff(end_step)))?
    };
    nest.loops.exiting_blocks(f, shape.of).filter_map(estimate).min()
}

fn plan_fully(t: &mut Translator, options: &Options, size_limit: usize) -> Option<FullPlan> {
    let m = t.m;
    let f = t.f;
    let nest = t.nest;
    let shape = t.shape;
    let request = Request::of(Hints::of(m, f, shape.latch?), options)?;
    // An array on the stack can live in registers once its indices are constants.
    let uses_slot = options.splits_slots && nest.insts(f, shape.of).any(|inst| is_in_slot(m, f, inst));
    let trip_limit = u64::from(options.trip_limit).max(if uses_slot { SLOT_TRIP_LIMIT } else { 0 });
    let may_pay_off =
        || estimated_trips(m, f, nest, shape).is_some_and(|trips| trips <= trip_limit.min(size_limit.max(2) as u64));
    if nest.effort.is_quick() && !request.is_forced && !may_pay_off() {
        return None;
    }
    let counts = t.scev.counts(shape.of)?;
    let known = counts.exits.iter().filter_map(|exit| Some((exit.exiting, t.scev.as_constant(exit.exact?)?)));
    let exits: SmallVec<[(Block, u128); 2]> = known.filter(|exit| f.branch(exit.0).is_some()).collect();
    let trips = u64::from(u16::try_from(exits.iter().map(|exit| exit.1).min()?).ok()?) + 1;
    let constants = constant_insts(f, nest, shape);
    let insts = nest.insts(f, shape.of);
    let size: usize = insts.clone().map(|inst| cost::size(m, f, inst)).sum();
    let kept: usize =
        insts.clone().filter(|&inst| !constants.contains(&inst.into())).map(|inst| cost::size(m, f, inst)).sum();
    let limit = match request.count {
        Some(count) if count < trips => return None,
        _ if request.is_forced => FORCED_SIZE_LIMIT,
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
    let blocks = nest.loops.blocks(shape.of);
    let latch = shape.latch.expect("one back edge");
    f.set_attachment(m, f.terminator(latch), Sym::LOOP, None);
    let mut copies = Cloner::default();
    let mut decided = Vec::new();
    let mut laid = Vec::new();
    let mut first = f.add_block(Some(shape.header));
    f.set_operand(f.terminator(shape.preheader), 0, first);
    for iteration in 0..trips {
        let next = f.add_block(Some(shape.header));
        copies.enter(f, shape.header, if iteration == 0 { shape.preheader } else { latch });
        copy_iteration(m, f, &mut copies, blocks, Iteration { first, next }, Folding::Simplify);
        for &(block, iterations) in exits {
            let leaves = iterations == iteration.into();
            let index = f.successors(block).position(|to| nest.loops.contains(shape.of, to) != leaves);
            decided.extend(index.map(|index| (copies.block(block), index)));
        }
        laid.extend(blocks.iter().map(|&block| copies.block(block)));
        first = next;
    }
    let end = f.append(first, Operation::void(Opcode::Unreachable), &[]);
    f.set_location(end, f.location(f.terminator(latch)));
    erase_unreachable_blocks(m, f, blocks);
    for (block, index) in decided {
        let kept = f.successors(block).nth(index);
        fold_terminator(m, f, block, kept);
    }
    for &block in &laid {
        if let Some(from) =
            f.single_predecessor(block).filter(|&from| f.jump_target(from).is_some() && from != shape.preheader)
        {
            f.edit_phis(block, |f, phi| f.replace_and_erase(phi, f.operand(phi, 0)));
            f.erase(f.terminator(from));
            f.absorb_block(from, block);
        }
    }
}
