//! `inbounds migrate`: converts tests to the IR and the RUN lines of another release.
//!
//! Only spelling changes. CHECK lines are written anew only where a tool had written them, and where they held before
//! and no longer do: the new lines then say of the new output what the old ones said of the old.

mod convert;
mod run_lines;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use inbounds_ir::Release;
use inbounds_runner::{self as runner, Outcome, Scope, Settings, Test, Update, Verdict};

use crate::files;
use crate::interrupt::{Postponement, Temporary};
use run_lines::RunLines;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    InPlace,
    /// Copies are converted and run.
    DryRun,
}

#[derive(Default)]
pub struct Summary {
    pub files: usize,
    pub changed: usize,
    pub refused: usize,
    pub need_attention: usize,
}

pub struct Migration {
    changes: Vec<Change>,
    summary: Summary,
}

/// A test that changes.
struct Change {
    test: Test,
    name: String,
    converted: Vec<u8>,
    /// How it fared before it was converted. `None` without RUN lines.
    verdict_before: Option<Verdict>,
    /// The lines that tell its author what is left to do.
    problems: String,
}

impl Migration {
    /// Converts the tests in memory, on the current rayon pool. `opt_options` are the long options of `inbounds opt`.
    pub fn plan(paths: &[PathBuf], release: Release, opt_options: Vec<String>) -> Result<Migration> {
        let mut tests = runner::discover(paths, None)?;
        tests.retain(|test| test.path.extension().is_some_and(|extension| extension == "ll"));
        ensure!(!tests.is_empty(), "found no .ll files");
        let run_lines = RunLines::new(release, opt_options);
        let here = std::env::current_dir()?;
        let mut summary = Summary { files: tests.len(), ..Summary::default() };
        let mut changes = Vec::new();
        for test in tests {
            let name = test.path.strip_prefix(&here).unwrap_or(&test.path).display().to_string();
            let source = files::read(&test.path)?;
            let converted = match convert::convert(&source, &name, release) {
                Ok(text) => run_lines.rewrite(&text),
                Err(error) => {
                    summary.refuse(&name, &error)?;
                    continue;
                }
            };
            if converted == source {
                continue;
            }
            let outdated = |line| format!("{name}:{line}: this forbids the old spelling, and so can no longer fail\n");
            let problems = convert::outdated_prohibitions(&source, &converted).into_iter().map(outdated).collect();
            changes.push(Change { test, name, converted, verdict_before: None, problems });
        }
        Ok(Migration { changes, summary })
    }

    /// Writes the tests, and runs each before and after.
    pub fn apply(self, mode: Mode) -> Result<Summary> {
        let Migration { mut changes, mut summary } = self;
        let has_run_lines = |change: &Change| change.converted.windows(4).any(|word| word == b"RUN:");
        for (change, outcome) in run_tests(changes.iter_mut().filter(|change| has_run_lines(change)).collect(), None)? {
            change.verdict_before = Some(outcome.verdict);
        }

        let scratch = Temporary::folder("inbounds-migrate").context("cannot make a scratch folder")?;
        let mut written = Vec::new();
        for (index, mut change) in changes.into_iter().enumerate() {
            if mode == Mode::DryRun {
                change.test.path = scratch.path().join(format!("{index}.ll"));
            }
            if let Err(error) = files::write(&change.test.path, &change.converted) {
                summary.refuse(&change.name, &error)?;
                continue;
            }
            let verb = if mode == Mode::DryRun { "Would convert" } else { "Converted" };
            files::write_stdout(format!("{verb} {}\n", change.name).as_bytes())?;
            written.push(change);
        }

        let runnable = written.iter_mut().filter(|change| change.verdict_before.is_some()).collect();
        let mut broken = Vec::new();
        for (change, outcome) in run_tests(runnable, None)? {
            if outcome.verdict == Verdict::Fail && change.verdict_before == Some(Verdict::Pass) {
                broken.push(change);
            } else {
                change.note(&outcome);
            }
        }
        for (change, outcome) in run_tests(broken, Some(Update { scope: Scope::Existing, replace: files::write }))? {
            change.note(&outcome);
        }

        summary.changed = written.len();
        for change in written.iter().filter(|change| !change.problems.is_empty()) {
            files::write_stdout(change.problems.as_bytes())?;
            summary.need_attention += 1;
        }
        Ok(summary)
    }
}

impl Summary {
    fn refuse(&mut self, name: &str, error: &anyhow::Error) -> Result<()> {
        self.refused += 1;
        files::write_stderr(format!("{error:#}\n").as_bytes());
        files::write_stdout(format!("Left untouched: {name}\n").as_bytes())
    }
}

impl Change {
    /// Takes in how the converted test has fared.
    fn note(&mut self, outcome: &Outcome) {
        let name = &self.name;
        if outcome.verdict == Verdict::Unsupported {
            self.problems += &format!("{name}: the test is unsupported here, so its checks were not tried\n");
        }
        if !outcome.verdict.is_failure() {
            return;
        }
        if self.verdict_before.is_some_and(Verdict::is_failure) {
            self.problems += &format!("{name}: the test failed before it was converted, too\n");
        }
        let path = self.test.path.display().to_string();
        let errors = || outcome.log.lines().filter(|line| line.contains("error:") || line.starts_with("not updated"));
        let mismatches: String =
            errors().filter_map(|line| Some(format!("{name}{}\n", line.split_once(&path)?.1))).collect();
        if mismatches.is_empty() {
            let cause = errors().next().unwrap_or(outcome.verdict.code());
            self.problems += &format!("{name}: the test does not pass: {cause}\n");
        }
        self.problems += &mismatches;
    }
}

fn run_tests(changes: Vec<&mut Change>, update: Option<Update>) -> Result<Vec<(&mut Change, Outcome)>> {
    let postponement = Postponement::start();
    let settings = Settings {
        executable: std::env::current_exe()?,
        tool_folders: Vec::new(),
        features: Vec::new(),
        workers: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
        timeout: None,
        update,
        interrupted: postponement.flag(),
    };
    let tests: Vec<Test> = changes.iter().map(|change| change.test.clone()).collect();
    let mut outcomes = Vec::new();
    runner::run(&tests, &settings, |_, outcome| outcomes.push(outcome))?;
    Ok(changes.into_iter().zip(outcomes).collect())
}
