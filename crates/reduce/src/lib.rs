//! Shrinks a module while a test holds.
//!
//! Each step lists edits of one kind, and tries them in ever smaller batches. A candidate is tested only if it is valid,
//! new and smaller than the best so far. Tests take nearly all of the time, so the steps that remove most come first.

mod candidate;
mod edits;
mod search;
mod steps;

use inbounds_ir::Module;

pub use crate::candidate::{Candidate, Size};
pub use crate::search::reduce;
pub use crate::steps::{STEPS, Step};

/// What the reducer needs from outside.
pub trait Environment: Sync {
    type Error: Send;

    /// It is called from several threads at once, and must give one answer for one candidate.
    fn is_interesting(&self, candidate: &Candidate) -> Result<bool, Self::Error>;

    /// The module after a pipeline, if that runs.
    fn optimize(&self, candidate: &Candidate, pipeline: &str) -> Option<Module>;

    /// Called with each new best candidate.
    fn keep(&self, candidate: &Candidate, step: &Step) -> Result<(), Self::Error>;
}

pub struct Options<'a> {
    pub steps: Vec<&'static Step>,
    /// How often all steps are run at most. They stop once none makes progress.
    pub rounds: u32,
    /// How often a step's edits are halved before the first test.
    pub granularity: u32,
    /// What the step `ir-passes` tries.
    pub pipelines: Vec<&'a str>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        let pipelines = vec![
            "sroa",
            "simplifycfg",
            "inline,sroa,simplifycfg",
            "instcombine",
            "gvn,adce,simplifycfg",
            "default<Oz>",
        ];
        Options { steps: STEPS.iter().collect(), rounds: 20, granularity: 0, pipelines }
    }
}
