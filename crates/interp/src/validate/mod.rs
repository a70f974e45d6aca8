//! Translation validation by running both versions of each function on the same inputs.

mod handover;
mod inputs;
mod observe;
mod report;
mod task;
mod trial;
mod witness;
mod world;

use std::sync::LazyLock;

use inbounds_ir::{Constant, Function, GlobalId, Module, Value};
use rayon::prelude::*;
pub use report::{Counterexample, FunctionReport, Verdict};
use rustc_hash::FxHashSet;
pub use task::{Options, Pair};
pub use witness::{Given, GivenObject, Replay, Witness};
pub use world::World;

use self::inputs::Plan;
use self::task::is_same_type;
use self::trial::Finding;

/// The steps that the old function may take: in one run, on average over the samples, and in the first run of `@main`.
const STEPS_PER_RUN: u64 = 10_000;
const STEPS_PER_SAMPLE: u64 = 1000;
const STEPS_PER_PROGRAM: u64 = 5_000_000;

/// Checks that each function of `after` refines its namesake in `before`. The reports are in the order of `before`.
pub fn validate(before: &Module, after: &Module, options: &Options) -> Vec<FunctionReport> {
    validate_and(before, after, options, &|_, verdict| (verdict, None))
}

/// Gives a better verdict than sampling has, or says why there is no proof.
type Prover<'a> = dyn Fn(&Pair, Verdict) -> (Verdict, Option<String>) + Sync + 'a;

/// The same, and hands each pair in which it has found no fault on to `prove`.
pub fn validate_and(before: &Module, after: &Module, options: &Options, prove: &Prover) -> Vec<FunctionReport> {
    let is_wanted = |id: &GlobalId| options.only.is_none_or(|name| before.name(*id) == name);
    let functions: Vec<&Function> = before.definitions().filter(is_wanted).filter_map(|id| before.body(id)).collect();
    let taken = LazyLock::new(|| (address_taken(before), address_taken(after)));
    let is_hidden = |old: &Function, new: &Function| {
        before.global(old.id()).linkage.is_local()
            && !options.internal
            && options.only.is_none()
            && !(taken.0[old.id().index()] && taken.1[new.id().index()])
    };
    let check = |old: &&Function| {
        let new = counterpart(before, after, old.id()).and_then(|id| after.body(id));
        let verdict = match new {
            Some(new) if is_hidden(old, new) => Verdict::Unpaired("it is internal, so only its callers are checked"),
            Some(new) => check_function(&Pair { before, after, old, new }, options),
            None => Verdict::Unpaired("the new module does not define it"),
        };
        let (verdict, unproved) = match (new, verdict) {
            (None, verdict) | (_, verdict @ (Verdict::Wrong(_) | Verdict::Unpaired(_))) => (verdict, None),
            (Some(new), verdict) => prove(&Pair { before, after, old, new }, verdict),
        };
        FunctionReport { name: crate::machine::global_name(before, old.id()), verdict, unproved }
    };
    functions.par_iter().with_max_len(1).map(check).collect()
}

/// Globals without names are paired in order, as long as both modules have equally many.
fn counterpart(before: &Module, after: &Module, id: GlobalId) -> Option<GlobalId> {
    if !before.name(id).is_empty() {
        return after.lookup(after.sym(before.name(id)));
    }
    let unnamed = |module: &Module| module.definitions().filter(|&id| module.name(id).is_empty()).collect::<Vec<_>>();
    let (old, new) = (unnamed(before), unnamed(after));
    old.iter().position(|&other| other == id).filter(|_| old.len() == new.len()).map(|index| new[index])
}

/// Which globals are used other than as a callee. No pass can know all calls of such a function.
fn address_taken(module: &Module) -> Vec<bool> {
    let mut pending: Vec<Value> = module.globals().iter().flat_map(|&id| module.global(id).operands()).collect();
    for body in module.definitions().filter_map(|id| module.body(id)) {
        for inst in body.all_insts() {
            let operands = &body.operands(inst)[usize::from(body.opcode(inst).is_call_like())..];
            pending.extend(operands.iter().filter(|value| value.as_global().is_some() || value.may_have_parts()));
        }
    }
    let (mut is_taken, mut seen) = (vec![false; module.global_capacity()], FxHashSet::default());
    while let Some(value) = pending.pop() {
        match module.constant(value) {
            Some(Constant::Global(id)) => is_taken[id.index()] = true,
            Some(Constant::Aggregate(members)) if seen.insert(value) => pending.extend(members),
            _ => {}
        }
    }
    is_taken
}

fn check_function(pair: &Pair, options: &Options) -> Verdict {
    let Pair { before, after, old, new } = *pair;
    let global = before.global(old.id());
    if !is_same_type(before, global.value_type, after, after.global(new.id()).value_type) {
        return Verdict::Unpaired("its type has changed");
    }

    let plan = Plan::new(pair, options);
    let mut steps_left = STEPS_PER_RUN + STEPS_PER_SAMPLE * u64::from(options.samples);
    let (mut runs, mut compared, mut is_complete) = (0, 0, plan.is_exhaustive());
    let (mut obstacle, mut is_closed) = (None, true);
    // With few inputs and nothing else to vary, one run of each is enough.
    while steps_left > 0
        && runs < plan.listed().max(if is_closed && plan.is_exhaustive() { 0 } else { options.samples })
    {
        let steps = match runs {
            0 if before.name(old.id()) == b"main" => STEPS_PER_PROGRAM,
            0 if plan.listed() == 1 => steps_left,
            _ => STEPS_PER_RUN,
        };
        let trial = pair.run(&plan, runs, steps);
        steps_left = steps_left.saturating_sub(trial.steps);
        is_closed &= trial.is_closed;
        runs += 1;
        match trial.finding {
            Finding::Refines { is_exact } => (compared, is_complete) = (compared + 1, is_complete && is_exact),
            Finding::SourceUndefined => {}
            Finding::Inconclusive(why) => (obstacle, is_complete) = (obstacle.or(Some(why)), false),
            Finding::Wrong(counterexample) => return Verdict::Wrong(counterexample),
        }
    }
    match () {
        () if compared == 0 => Verdict::Skipped(obstacle.unwrap_or("its behavior is undefined in every run".into())),
        () if is_complete && is_closed && runs == plan.listed() => Verdict::Exhaustive { runs },
        () => Verdict::Sampled { runs, compared },
    }
}
