//! `inbounds reduce`: the tests that a module is shrunk against, and the file that holds the best one so far.

mod compiler;
pub mod fault;
mod oracle;
pub mod script;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use inbounds_ir::Module;
use inbounds_reduce::{Candidate, Environment, Options, Step};

use crate::interrupt::Temporary;
use crate::ir::Format;
use crate::{files, ir, process};

/// How long our own passes may take to simplify a candidate.
const SIMPLIFYING: Duration = Duration::from_secs(60);

/// What does not depend on the kind of test.
pub struct Job<'a> {
    pub input: &'a Path,
    pub output: &'a Path,
    /// By default, that of the input.
    pub format: Option<Format>,
    pub options: Options<'a>,
    /// For one run of another program. By default, it follows from how long the first takes.
    pub timeout: Option<Duration>,
    pub is_verbose: bool,
}

fn say(text: &str) {
    files::write_stderr(format!("inbounds reduce: {text}\n").as_bytes());
}

/// A folder for the files of candidates.
struct Scratch {
    folder: Temporary,
    count: AtomicUsize,
}

impl Scratch {
    fn new() -> Result<Scratch> {
        let folder = Temporary::folder("inbounds-reduce-").context("cannot make a temporary folder")?;
        Ok(Scratch { folder, count: AtomicUsize::new(0) })
    }

    /// A name that is not yet taken.
    fn path(&self, extension: &str) -> Temporary {
        let name: PathBuf = format!("{}.{extension}", self.count.fetch_add(1, Ordering::Relaxed)).into();
        Temporary::at(self.folder.path().join(name))
    }

    fn file(&self, extension: &str, contents: &[u8]) -> Result<Temporary> {
        let file = self.path(extension);
        std::fs::write(file.path(), contents).with_context(|| format!("cannot write '{}'", file.path().display()))?;
        Ok(file)
    }

    fn run(&self, command: &mut Command, limit: Duration) -> Result<Option<std::process::Output>> {
        process::capture_within(command, limit, [self.path("out").path(), self.path("err").path()])
    }
}

fn encode(candidate: &Candidate, format: Format) -> Result<Vec<u8>> {
    if format == Format::Text {
        return Ok(candidate.text.clone());
    }
    let mut module = candidate.module.clone();
    ir::lower_with(&mut module, "the candidate", &|_| {})?;
    Ok(inbounds_bitcode::write(&module)?)
}

/// `None` if it is not valid.
fn parse(text: &[u8], like: &Module) -> Option<Module> {
    let mut module = inbounds_formats::read(text, &Default::default(), None, true).ok()?;
    module.id.clone_from(&like.id);
    module.source_filename.clone_from(&like.source_filename);
    module.output_dialect = like.output_dialect;
    Some(module)
}

impl Job<'_> {
    /// The module, and the format that it is in.
    fn read(&self) -> Result<(Candidate, Format)> {
        let (contents, name) = (files::read(self.input)?, files::input_name(self.input));
        let format = if inbounds_bitcode::is_bitcode(&contents) { Format::Bitcode } else { Format::Text };
        let mut module = ir::parse_for(&contents, &name, Default::default(), true, None)?;
        self.format.unwrap_or(format).choose_dialect(&mut module, None);
        ir::lower(&mut module.clone(), &name)?;
        Ok((Candidate::new(module).with_context(|| format!("'{name}' cannot be written again"))?, format))
    }

    /// Keeps the output up to date, through `write`.
    fn shrink(
        &self,
        start: Candidate,
        scratch: &Scratch,
        test: &(dyn Fn(&Candidate) -> Result<bool> + Sync),
        write: &(dyn Fn(&Candidate) -> Result<Vec<u8>> + Sync),
    ) -> Result<Candidate> {
        files::write(self.output, &write(&start)?)?;
        let lines = start.size.lines;
        let run =
            Run { job: self, scratch, test, write, tests: AtomicUsize::new(0), shown: AtomicUsize::new(usize::MAX) };
        let best = inbounds_reduce::reduce(start, &self.options, &run)?;
        say(&format!(
            "{lines} lines are now {}, after {} tests: {}",
            best.size.lines,
            run.tests.into_inner(),
            self.output.display()
        ));
        Ok(best)
    }
}

struct Run<'a> {
    job: &'a Job<'a>,
    scratch: &'a Scratch,
    test: &'a (dyn Fn(&Candidate) -> Result<bool> + Sync),
    write: &'a (dyn Fn(&Candidate) -> Result<Vec<u8>> + Sync),
    tests: AtomicUsize,
    /// The number of lines that was last reported.
    shown: AtomicUsize,
}

impl Environment for Run<'_> {
    type Error = anyhow::Error;

    fn is_interesting(&self, candidate: &Candidate) -> Result<bool> {
        self.tests.fetch_add(1, Ordering::Relaxed);
        (self.test)(candidate)
    }

    /// In a process of its own, since the module may be one on which a pass crashes.
    fn optimize(&self, candidate: &Candidate, pipeline: &str) -> Option<Module> {
        let file = self.scratch.file("ll", &candidate.text).ok()?;
        let mut command = Command::new(std::env::current_exe().ok()?);
        command.args(["opt", "-S", "--threads=1", &format!("-passes={pipeline}")]).arg(file.path());
        let output = self.scratch.run(&mut command, SIMPLIFYING).ok()??;
        parse(&output.stdout, &candidate.module).filter(|_| output.status.success())
    }

    fn keep(&self, candidate: &Candidate, step: &Step) -> Result<()> {
        let lines = candidate.size.lines;
        if self.job.is_verbose || lines <= self.shown.load(Ordering::Relaxed) / 10 * 9 {
            self.shown.store(lines, Ordering::Relaxed);
            say(&format!("{lines} lines after {} tests ({})", self.tests.load(Ordering::Relaxed), step.name));
        }
        files::write(self.job.output, &(self.write)(candidate)?)
    }
}

/// The time that a run gets, if the first took `first`.
fn limit_after(first: Duration) -> Duration {
    (first * 10).max(Duration::from_secs(10))
}

/// For the first run.
const FIRST_LIMIT: Duration = Duration::from_secs(300);
