//! Translation validation by running both versions of each function on the same inputs.

mod inputs;
mod observe;
mod trial;
mod world;

use std::fmt;

use inbounds_ir::{Function, GlobalId, Module, Type, TypeKind};
use rayon::prelude::*;
pub use world::World;

use self::inputs::Plan;
use self::trial::{Finding, Pair};

/// The steps of the old function that all its runs may take together, and that the first may take alone.
const STEPS_PER_FUNCTION: u64 = 2_000_000;
const STEPS_PER_RUN: u64 = 20_000;

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// Checks only the function of this name, whatever its linkage.
    pub only: Option<&'a [u8]>,
    /// Leaves out each function that is the same in both modules, even though its callees may not be. The modules must
    /// share their context for this to have any effect.
    pub skip_unchanged: bool,
    /// Checks internal functions on any input. That is wrong after a pass that has looked at their callers.
    pub internal: bool,
    /// The runs for a function that has too many inputs to try them all.
    pub samples: u32,
    pub seed: u64,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Options { only: None, skip_unchanged: false, internal: false, samples: 400, seed: 0 }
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
    Skipped(String),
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
    let check = |old: &&Function| {
        let new = counterpart(before, after, old.id()).and_then(|id| after.body(id));
        if options.skip_unchanged && new.is_some_and(|new| is_unchanged(before, old, after, new)) {
            return None;
        }
        let verdict = match new {
            Some(new) => check_function(&Pair { before, after, old, new }, options),
            None => Verdict::Skipped("the new module does not define it".into()),
        };
        Some(FunctionReport { name: crate::machine::global_name(before, old.id()), verdict })
    };
    functions.par_iter().filter_map(check).collect()
}

fn shares_context(before: &Module, after: &Module) -> bool {
    std::sync::Arc::ptr_eq(before.context(), after.context())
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

fn is_unchanged(before: &Module, old: &Function, after: &Module, new: &Function) -> bool {
    let is_same = |inst| {
        (old.operation(inst), old.operands(inst), old.attachments(inst), old.block_of(inst))
            == (new.operation(inst), new.operands(inst), new.attachments(inst), new.block_of(inst))
    };
    shares_context(before, after)
        && before.function_info(old.id()).attrs == after.function_info(new.id()).attrs
        && old.all_insts().eq(new.all_insts())
        && old.all_insts().all(is_same)
}

/// Whether two types have the same values, though they may belong to two contexts.
fn is_same_type(before: &Module, old: Type, after: &Module, new: Type) -> bool {
    let are_same = |old: &[Type], new: &[Type]| {
        old.len() == new.len() && old.iter().zip(new).all(|(&old, &new)| is_same_type(before, old, after, new))
    };
    match (before.kind(old), after.kind(new)) {
        (TypeKind::Function(old), TypeKind::Function(new)) => {
            are_same(&[old.result], &[new.result]) && are_same(&old.params, &new.params)
        }
        (TypeKind::Struct(old), TypeKind::Struct(new)) => are_same(old.fields(), new.fields()),
        (TypeKind::Array { element: old, len: a }, TypeKind::Array { element: new, len: b }) => {
            a == b && are_same(&[old], &[new])
        }
        (TypeKind::Vector { element: old, len: a, .. }, TypeKind::Vector { element: new, len: b, .. }) => {
            a == b && old == new
        }
        (TypeKind::Target(_), TypeKind::Target(_)) => true,
        _ => old == new,
    }
}

fn check_function(pair: &Pair, options: &Options) -> Verdict {
    let Pair { before, after, old, new } = *pair;
    let global = before.global(old.id());
    if !is_same_type(before, global.value_type, after, after.global(new.id()).value_type) {
        return Verdict::Skipped("its type has changed".into());
    }
    if global.linkage.is_local() && !options.internal && options.only.is_none() {
        return Verdict::Skipped("it is internal, so only its callers are checked".into());
    }
    let plan = Plan::new(pair, options);
    let (mut steps_left, mut runs, mut compared, mut is_complete) = (STEPS_PER_FUNCTION, 0, 0, plan.is_exhaustive());
    let (mut obstacle, mut is_closed) = (None, true);
    // With few inputs and nothing else to vary, one run of each is enough.
    while steps_left > 0
        && runs < plan.listed().max(if is_closed && plan.is_exhaustive() { 0 } else { options.samples })
    {
        let steps = if plan.listed() == 1 && runs == 0 { steps_left } else { steps_left.min(STEPS_PER_RUN) };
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
