//! Proves that one version of a function refines another, or finds an input on which it does not.
//!
//! [`validate`] first samples each function in the interpreter, and then asks a [`Solver`]. The encoding shares no
//! semantics with the interpreter, so each checks the other: a function is proved only if no sample differs, and each
//! model of the solver is replayed.

mod encode;
mod explain;
mod refinement;
mod search;
mod smt;
#[cfg(test)]
mod tests;
mod world;

use inbounds_interp::{Counterexample, FunctionReport, Pair, Replay, Verdict};
use inbounds_ir::Module;
pub use smt::Solver;

use crate::encode::{Settings, Version};
use crate::explain::Explanation;
use crate::refinement::Problem;
use crate::search::{Found, search};
use crate::smt::{Session, Term};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub sampling: inbounds_interp::Options<'a>,
    /// Without one, functions are only sampled.
    pub solver: Option<&'a dyn Solver>,
    /// How often an execution may go back to the head of a loop.
    pub unroll: u32,
    /// The work that the solver may do for one function, in Z3's units.
    pub budget: u64,
    /// Whether only the functions that are checked can have changed, as after a function pass.
    pub has_same_callees: bool,
    /// For a module and an earlier copy of it: leaves the functions that nothing has edited to the samples.
    pub skips_unedited: bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Options {
            sampling: Default::default(),
            solver: None,
            unroll: 4,
            budget: 16_000_000,
            has_same_callees: false,
            skips_unedited: false,
        }
    }
}

enum Outcome {
    Proved {
        has_loop: bool,
    },
    Wrong(Counterexample),
    /// There may be a difference. With the reason why that is not certain.
    Suspected(String),
    Unknown(String),
}

/// Checks that each function of `after` refines its namesake in `before`. The reports are in the order of `before`.
pub fn validate(before: &Module, after: &Module, options: &Options) -> Vec<FunctionReport> {
    inbounds_interp::validate_and(before, after, &options.sampling, &|pair, sampled| {
        let Some(solver) = options.solver else { return (sampled, None) };
        let Pair { before, after, old, new } = *pair;
        let is_unedited = old.edit_count() == new.edit_count() && before.global(old.id()) == after.global(new.id());
        if options.skips_unedited && is_unedited {
            return (sampled, None);
        }
        let outcome = prove(pair, options, solver);
        smt::forget_terms();
        match (outcome, sampled) {
            (Outcome::Wrong(counterexample), _) => (Verdict::Wrong(counterexample), None),
            (Outcome::Proved { has_loop: false }, _) => (Verdict::Proved, None),
            (Outcome::Proved { .. }, sampled @ Verdict::Exhaustive { .. }) => (sampled, None),
            (Outcome::Proved { .. }, _) => (Verdict::Bounded { unroll: options.unroll }, None),
            (Outcome::Suspected(why), Verdict::Exhaustive { runs }) => {
                (Verdict::Sampled { runs, compared: runs }, Some(why))
            }
            (Outcome::Suspected(why) | Outcome::Unknown(why), sampled) => (sampled, Some(why)),
        }
    })
}

fn prove(pair: &Pair, options: &Options, solver: &dyn Solver) -> Outcome {
    let (old, new) = (Version { m: pair.before, f: pair.old }, Version { m: pair.after, f: pair.new });
    let settings = Settings { unroll: options.unroll, has_same_callees: options.has_same_callees };
    let mut session = Session::new(solver, options.budget);
    let mut has_loop = false;
    // Arguments that are `undef` make the formula far larger, and most faults show without them.
    for with_undef in [false, true] {
        smt::forget_terms();
        let mut problem = match Problem::new(old, new, settings, with_undef) {
            Ok(problem) => problem,
            Err(unsupported) => return Outcome::Unknown(unsupported.0),
        };
        let arguments = || problem.arguments.iter().flatten();
        let case = if with_undef { Term::any(arguments().map(|it| it.is_undef)) } else { Term::bool(true) };
        let is_tidy = Term::all(arguments().map(|it| !it.lane.poison).chain(problem.world.preferences.iter().copied()));
        has_loop |= problem.old.has_loop || problem.new.has_loop;
        if [&problem.old, &problem.new]
            .iter()
            .any(|run| run.exit.is_none() && !run.is_cut_off.is_false() && run.calls.is_empty())
        {
            return Outcome::Unknown(format!("no execution ends within {} rounds of a loop", options.unroll));
        }
        let is_wrong = case & problem.is_wrong(problem.failures.iter());
        let suspicion = match search(&mut problem, &mut session, is_wrong, None) {
            Found::Nothing => {
                // The library's loops often end in time, since their objects are small.
                let is_cut_off = case & !problem.old.is_undefined & (problem.old.is_cut_off | problem.new.is_cut_off);
                if !has_loop && !is_cut_off.is_false() {
                    has_loop =
                        !matches!(search(&mut problem, &mut session, is_wrong | is_cut_off, None), Found::Nothing);
                }
                continue;
            }
            Found::Unknown(why) if with_undef => return Outcome::Suspected(format!("with undef arguments, {why}")),
            Found::Unknown(why) => return Outcome::Unknown(why),
            Found::Input(model) => {
                let doubts = problem.world.doubts.iter().copied();
                let mut reasons = doubts.chain(problem.failures.iter().map(|it| (it.condition, it.reason)));
                reasons.find(|&(condition, _)| model.holds(condition)).map_or("", |(_, reason)| reason)
            }
        };
        let is_doubtful = Term::any(problem.world.doubts.iter().map(|doubt| doubt.0));
        let is_surely_wrong =
            case & !is_doubtful & problem.is_wrong(problem.failures.iter().filter(|it| it.is_certain));
        let Found::Input(model) = search(&mut problem, &mut session, is_surely_wrong, Some(is_tidy)) else {
            return Outcome::Suspected(suspicion.into());
        };
        let mut explanation = Explanation { problem: &mut problem, model: &model, old };
        return match pair.replay(&explanation.witness()) {
            Replay::Wrong(counterexample) => Outcome::Wrong(counterexample),
            Replay::Refines => {
                Outcome::Suspected("the interpreter contradicts the solver, which is a fault of inbounds".into())
            }
            Replay::Undecided => {
                let mut counterexample = explanation.counterexample();
                counterexample.reason += " (by the solver alone)";
                Outcome::Wrong(counterexample)
            }
        };
    }
    Outcome::Proved { has_loop }
}
