//! Checking a transformation by running both versions.

use std::fmt;

use super::module::in_pool;
use super::{Module, Result};

/// What the validator has found for one function. It displays as `inbounds validate` prints it, with any counterexample.
#[derive(Clone, Debug)]
pub struct Validation {
    function: String,
    verdict: Verdict,
    text: String,
}

/// Whether the new version of a function may stand in for the old.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Verdict {
    /// It may on every input.
    Exhaustive,
    /// It may on the inputs that were tried, which is no proof.
    Sampled,
    /// No run could be compared.
    Skipped,
    /// It may not.
    Wrong,
}

impl Validation {
    /// The name of the function, without its `@`.
    pub fn function(&self) -> &str {
        &self.function
    }

    /// What was found.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }
}

impl fmt::Display for Validation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

/// # Validating
impl Module {
    /// Looks for an input on which a function of `after` does not refine its namesake here, as `inbounds validate`
    /// does. [Clone](Clone) a module before a pass to have both.
    pub fn validate(&self, after: &Module) -> Result<Vec<Validation>> {
        let reports =
            in_pool(|| Ok(inbounds_interp::validate(&self.valid_copy()?, &after.valid_copy()?, &Default::default())))?;
        let validation = |report: &inbounds_interp::FunctionReport| Validation {
            function: report.name.trim_start_matches('@').to_owned(),
            verdict: match report.verdict {
                inbounds_interp::Verdict::Exhaustive { .. } => Verdict::Exhaustive,
                inbounds_interp::Verdict::Sampled { .. } => Verdict::Sampled,
                _ if report.is_wrong() => Verdict::Wrong,
                _ => Verdict::Skipped,
            },
            text: report.to_string(),
        };
        Ok(reports.iter().map(validation).collect())
    }
}
