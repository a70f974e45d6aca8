//! Translation validation by running both versions of each function on the same inputs.

mod inputs;
mod observe;
mod trial;
mod world;

use std::fmt;
use std::sync::LazyLock;

use inbounds_ir::{Constant, Function, GlobalId, Module, Type, TypeKind, Value};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
pub use world::World;

use self::inputs::Plan;
use self::trial::{Finding, Pair};

/// The steps that the old function may take: in one run, on average over the samples, and in the first run of `@main`.
const STEPS_PER_RUN: u64 = 10_000;
const STEPS_PER_SAMPLE: u64 = 1000;
const STEPS_PER_PROGRAM: u64 = 5_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// Checks only the function of this name, whatever its linkage.
    pub only: Option<&'a [u8]>,
    /// Checks internal functions on any input. That is wrong after a pass that has looked at their callers.
    pub internal: bool,
    /// The runs for a function that has too many inputs to try them all.
    pub samples: u32,
    pub seed: u64,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Options { only: None, internal: false, samples: 400, seed: 0 }
    }
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct FunctionReport {
    /// With its `@`.
    pub name: String,
    pub verdict: Verdict,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Verdict {
    /// Every value of the arguments was tried, poison included, and nothing else influences the function.
    Exhaustive {
        runs: u32,
    },
    /// No proof. Of all `runs`, `compared` had a defined outcome that could be compared.
    Sampled {
        runs: u32,
        compared: u32,
    },
    /// The function was run, but no run could be compared.
    Skipped(String),
    /// There is nothing to run it against.
    Unpaired(&'static str),
    Wrong(Counterexample),
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Counterexample {
    /// What differs.
    pub reason: String,
    /// A line for each argument, and for each answer of an external function.
    pub inputs: Vec<String>,
    pub before: String,
    pub after: String,
}

impl FunctionReport {
    pub fn is_wrong(&self) -> bool {
        matches!(self.verdict, Verdict::Wrong(_))
    }
}

/// One line, or several for a counterexample. There is no final newline.
impl fmt::Display for FunctionReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: ", self.name)?;
        match &self.verdict {
            Verdict::Exhaustive { runs } => write!(out, "exhaustive (inputs: {runs})"),
            Verdict::Sampled { runs, compared } => write!(out, "sampled (runs: {runs}, compared: {compared})"),
            Verdict::Skipped(why) => write!(out, "skipped ({why})"),
            Verdict::Unpaired(why) => write!(out, "skipped ({why})"),
            Verdict::Wrong(Counterexample { reason, inputs, before, after }) => {
                write!(out, "counterexample: {reason}")?;
                inputs.iter().try_for_each(|input| write!(out, "\n  {input}"))?;
                write!(out, "\n  before: {before}\n  after:  {after}")
            }
        }
    }
}

/// Checks that each function of `after` refines its namesake in `before`. The reports are in the order of `before`.
pub fn validate(before: &Module, after: &Module, options: &Options) -> Vec<FunctionReport> {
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
        Some(FunctionReport { name: crate::machine::global_name(before, old.id()), verdict })
    };
    functions.par_iter().filter_map(check).collect()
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

/// Whether two types have the same values, though they may belong to two contexts.
fn is_same_type(before: &Module, old: Type, after: &Module, new: Type) -> bool {
    let (mut pending, mut seen) = (vec![(old, new)], FxHashSet::default());
    while let Some((old, new)) = pending.pop() {
        if !seen.insert((old, new)) {
            continue;
        }
        let mut pair_up = |old: &[Type], new: &[Type]| {
            pending.extend(old.iter().copied().zip(new.iter().copied()));
            old.len() == new.len()
        };
        let is_same = match (before.kind(old), after.kind(new)) {
            (TypeKind::Function(old), TypeKind::Function(new)) => {
                pair_up(&[old.result], &[new.result]) && pair_up(&old.params, &new.params)
            }
            (TypeKind::Struct(old), TypeKind::Struct(new)) => pair_up(old.fields(), new.fields()),
            (TypeKind::Array { element: old, len: a }, TypeKind::Array { element: new, len: b }) => {
                a == b && pair_up(&[old], &[new])
            }
            (TypeKind::Vector { element: old, len: a, .. }, TypeKind::Vector { element: new, len: b, .. }) => {
                a == b && old == new
            }
            (TypeKind::Target(_), TypeKind::Target(_)) => true,
            _ => old == new,
        };
        if !is_same {
            return false;
        }
    }
    true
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
