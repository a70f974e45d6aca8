//! Reducing against the user's script, which exits with 0 for a module that is interesting.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use inbounds_reduce::Candidate;

use super::{FIRST_LIMIT, Job, Scratch, encode, limit_after, say};
use crate::files;
use crate::ir::Format;

const FLAKY: &str = "the test is flaky: it has given two answers for one module";

pub struct Script<'a> {
    pub program: &'a Path,
    /// They come before the name of the file.
    pub arguments: &'a [OsString],
    /// Whether it gets bitcode, whatever the input is.
    pub wants_bitcode: bool,
}

impl Script<'_> {
    fn run(&self, scratch: &Scratch, file: &Path, limit: Duration) -> Result<Option<Output>> {
        // A bare name is a file here before it is a command.
        let here = Path::new(".").join(self.program);
        let program = if here.is_file() { &here } else { self.program };
        scratch.run(Command::new(program).args(self.arguments).arg(file), limit)
    }
}

pub fn reduce(job: &Job, script: &Script) -> Result<()> {
    let (start, input_format) = job.read()?;
    let format = if script.wants_bitcode { Format::Bitcode } else { input_format };
    let scratch = Scratch::new()?;
    let run = |candidate: &Candidate, limit| {
        let file = scratch.file(if format == Format::Text { "ll" } else { "bc" }, &encode(candidate, format)?)?;
        script.run(&scratch, file.path(), limit)
    };
    let (name, clock, first_limit) = (files::input_name(job.input), Instant::now(), job.timeout.unwrap_or(FIRST_LIMIT));
    let Some(first) = run(&start, first_limit)? else {
        bail!("the test does not end within {first_limit:?} on '{name}'; --timeout gives it longer");
    };
    let limit = job.timeout.unwrap_or(limit_after(clock.elapsed()));
    let timed_out = AtomicBool::new(false);
    let test = |candidate: &Candidate| {
        let output = run(candidate, limit)?;
        if output.is_none() && !timed_out.swap(true, Ordering::Relaxed) {
            say(&format!("warning: the test was stopped after {limit:.1?}; such candidates count as not interesting"));
        }
        Ok(output.is_some_and(|output| output.status.success()))
    };
    ensure!(test(&start)? == first.status.success(), FLAKY);
    if !first.status.success() {
        let as_given = script.run(&scratch, job.input, limit)?.is_some_and(|output| output.status.success());
        ensure!(
            !as_given,
            "the test accepts '{name}', but not the same module written anew; does it depend on comments or on the file's name?"
        );
        let said = [first.stdout, first.stderr].concat();
        bail!(
            "the input is not interesting: on '{name}' the test ends with {}\n{}",
            first.status,
            String::from_utf8_lossy(&said).trim_end()
        );
    }
    let best =
        job.shrink(start, &scratch, &test, &|candidate| encode(candidate, job.format.unwrap_or(input_format)))?;
    ensure!(test(&best)?, "{FLAKY}, so '{}' may not be interesting", job.output.display());
    Ok(())
}
