//! What the validator says about a function.

use std::fmt;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct FunctionReport {
    /// With its `@`.
    pub name: String,
    pub verdict: Verdict,
    /// Why there is no proof, if one was tried.
    pub unproved: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Verdict {
    /// A solver has shown it for all inputs.
    Proved,
    /// Likewise for the executions that go round no loop more than `unroll` times.
    Bounded {
        unroll: u32,
    },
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
    pub fn is_proved_or_bounded(&self) -> bool {
        matches!(self.verdict, Verdict::Proved | Verdict::Bounded { .. })
    }

    pub fn is_wrong(&self) -> bool {
        matches!(self.verdict, Verdict::Wrong(_))
    }
}

/// One line, or several for a counterexample. There is no final newline.
impl fmt::Display for FunctionReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: ", self.name)?;
        match &self.verdict {
            Verdict::Proved => write!(out, "proved"),
            Verdict::Bounded { unroll } => write!(out, "bounded (unrolled: {unroll})"),
            Verdict::Exhaustive { runs } => write!(out, "exhaustive (inputs: {runs})"),
            Verdict::Sampled { runs, compared } => write!(out, "sampled (runs: {runs}, compared: {compared})"),
            Verdict::Skipped(why) => write!(out, "skipped ({why})"),
            Verdict::Unpaired(why) => write!(out, "skipped ({why})"),
            Verdict::Wrong(Counterexample { reason, inputs, before, after }) => {
                write!(out, "counterexample: {reason}")?;
                inputs.iter().try_for_each(|input| write!(out, "\n  {input}"))?;
                write!(out, "\n  before: {before}\n  after:  {after}")
            }
        }?;
        self.unproved.iter().try_for_each(|why| write!(out, "; no proof: {why}"))
    }
}
