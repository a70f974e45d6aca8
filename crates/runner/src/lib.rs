//! Runs the RUN lines of tests, as LLVM's lit does, with a shell of its own and no configuration needed.

mod condition;
mod execute;
mod junit;
mod script;
mod shell;
mod substitute;
mod suite;
mod tools;
mod update;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result};

use execute::Executor;
pub use junit::junit_xml;
#[cfg(unix)]
pub use shell::resident::{RESIDENT_FLAG, reside};
pub use suite::{Suite, Test, discover};

/// How each test's CHECK lines are rewritten before it runs.
#[derive(Clone, Copy)]
pub struct Update {
    pub scope: Scope,
    /// Replaces the contents of a file.
    pub replace: fn(&Path, &[u8]) -> Result<()>,
}

/// Which functions get new checks.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Those that have checks, unless any of these are hand-written.
    Existing,
    /// All, unless that would replace hand-written checks.
    Generated,
    All,
}

#[derive(Clone, Copy, PartialEq)]
pub enum UpdateOutcome {
    Unchanged,
    Updated,
    /// The test stays as it is, for the sake of the check on this line.
    HandWritten {
        line: usize,
    },
}

pub struct Settings {
    /// The `inbounds` program, which provides `opt` and `FileCheck`.
    pub executable: PathBuf,
    pub tool_folders: Vec<PathBuf>,
    pub features: Vec<String>,
    pub workers: NonZeroUsize,
    pub timeout: Option<Duration>,
    pub update: Option<Update>,
    /// Once set, the running tests are stopped, and no further one starts or is reported.
    pub interrupted: Arc<AtomicBool>,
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

/// Runs tests in parallel, and reports them in the order given.
pub fn run<'t>(tests: &'t [Test], settings: &Settings, mut report: impl FnMut(&'t Test, Outcome)) -> Result<()> {
    let mut builder = tempfile::Builder::new();
    // Tests copy their files into it.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let scratch = builder.prefix("inbounds-test-").tempdir().context("cannot make a scratch folder")?;
    let scratch = &std::fs::canonicalize(scratch.path())?;
    let tools = tools::Tools::new(&settings.executable, &settings.tool_folders, scratch)?;
    let mut environment: shell::Environment = std::env::vars_os().collect();
    environment.insert("PATH".into(), tools.search_path.clone());
    let executor = Executor { settings, tools, environment };
    let is_interrupted = || settings.interrupted.load(Ordering::Relaxed);
    let (next, (sender, receiver)) = (AtomicUsize::new(0), mpsc::channel());
    std::thread::scope(|scope| {
        for sender in vec![sender; settings.workers.get().min(tests.len())] {
            let (next, executor) = (&next, &executor);
            scope.spawn(move || {
                let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                for index in claimed.take_while(|&index| index < tests.len() && !is_interrupted()) {
                    let _ = sender.send((index, executor.run(&tests[index], &scratch.join(index.to_string()))));
                }
            });
        }
        let (mut waiting, mut reported) = (BTreeMap::new(), 0);
        for (index, outcome) in receiver.iter().take_while(|_| !is_interrupted()) {
            waiting.insert(index, outcome);
            while let Some(outcome) = waiting.remove(&reported) {
                report(&tests[reported], outcome);
                reported += 1;
            }
        }
    });
    Ok(())
}
