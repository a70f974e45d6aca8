//! What came of a test.

use std::time::Duration;

#[derive(Clone, Copy, PartialEq)]
pub enum UpdateOutcome {
    Unchanged,
    Updated,
    /// The test stays as it is, for the sake of the check on this line.
    HandWritten {
        line: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Verdict {
    Unsupported,
    Pass,
    FlakyPass,
    ExpectedFail,
    Unresolved,
    Timeout,
    Fail,
    UnexpectedPass,
}

impl Verdict {
    pub fn is_failure(self) -> bool {
        self >= Self::Unresolved
    }

    pub fn code(self) -> &'static str {
        self.names().0
    }

    pub fn heading(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Unsupported => ("UNSUPPORTED", "Unsupported"),
            Self::Pass => ("PASS", "Passed"),
            Self::FlakyPass => ("FLAKYPASS", "Passed With Retry"),
            Self::ExpectedFail => ("XFAIL", "Expectedly Failed"),
            Self::Unresolved => ("UNRESOLVED", "Unresolved"),
            Self::Timeout => ("TIMEOUT", "Timed Out"),
            Self::Fail => ("FAIL", "Failed"),
            Self::UnexpectedPass => ("XPASS", "Unexpectedly Passed"),
        }
    }
}

pub struct Outcome {
    pub verdict: Verdict,
    /// The commands, and what they printed.
    pub log: String,
    pub update: UpdateOutcome,
    pub duration: Duration,
}
