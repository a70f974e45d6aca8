//! The programs that are under suspicion: an `opt` and an `llc`, each ours or another.

use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::Scratch;

#[derive(Clone, Copy)]
pub struct Tool<'a> {
    /// `opt` or `llc`.
    pub name: &'static str,
    /// Without one, it is our subcommand.
    pub path: Option<&'a Path>,
}

impl Tool<'_> {
    fn command(self) -> Result<Command> {
        let Some(path) = self.path else {
            let mut command = Command::new(std::env::current_exe()?);
            command.args([self.name, "--threads=1"]);
            return Ok(command);
        };
        let mut command = Command::new(path);
        // Looking up the names for a stack trace takes LLVM seconds.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        Ok(command)
    }
}

/// One step of the compiler, with its flags.
#[derive(Clone)]
pub struct Stage<'a> {
    pub tool: Tool<'a>,
    pub flags: Vec<String>,
}

/// One run of a pass, as `-opt-bisect-limit` lists it.
pub struct PassRun {
    pub pass: String,
    pub unit: String,
}

impl<'a> Stage<'a> {
    pub fn is_optimizer(&self) -> bool {
        self.tool.name == "opt"
    }

    pub fn with(&self, flag: String) -> Stage<'a> {
        Stage { flags: [self.flags.clone(), vec![flag]].concat(), ..*self }
    }

    fn output_flags(&self) -> &'static [&'static str] {
        if self.is_optimizer() { &["-S"] } else { &["-filetype=obj", "-relocation-model=pic"] }
    }

    /// The result is on standard output. `None` if it takes too long.
    pub fn run(&self, scratch: &Scratch, module: &[u8], limit: Duration) -> Result<Option<Output>> {
        let file = scratch.file("ll", module)?;
        let mut command = self.tool.command()?;
        scratch.run(command.args(&self.flags).args(self.output_flags()).arg(file.path()).args(["-o", "-"]), limit)
    }

    /// As a RUN line has it.
    pub fn spelling(&self) -> String {
        let program = self.tool.path.map_or(self.tool.name.into(), |path| path.to_string_lossy());
        let words = [&*program]
            .into_iter()
            .chain(self.flags.iter().map(String::as_str))
            .chain(self.output_flags().iter().copied());
        let quote = |word: &str| match word.split_once('=') {
            Some((flag, value)) => format!("{flag}={}", shlex::try_quote(value).unwrap_or_default()),
            None => shlex::try_quote(word).unwrap_or_default().into_owned(),
        };
        words.map(quote).collect::<Vec<_>>().join(" ").replace('%', "%%")
    }

    pub fn limited_to(&self, runs: usize) -> Stage<'a> {
        self.with(format!("-opt-bisect-limit={runs}"))
    }

    /// The runs of optional passes, as far as the optimizer gets.
    pub fn pass_runs(&self, scratch: &Scratch, module: &[u8], limit: Duration) -> Result<Vec<PassRun>> {
        let output = self.with("-opt-bisect-limit=-1".into()).run(scratch, module, limit)?;
        let listing = String::from_utf8_lossy(output.as_ref().map_or(&[], |output| &output.stderr));
        let parse = |line: &str| {
            let (pass, unit) = line.strip_prefix("BISECT: running pass (")?.split_once(") ")?.1.split_once(" on ")?;
            Some(PassRun { pass: pass.into(), unit: unit.rsplit(" in function ").next()?.into() })
        };
        Ok(listing.lines().filter_map(parse).collect())
    }

    /// The ways to run one pass of the pipeline alone, with the parameters that it has there.
    pub fn alone(&self, scratch: &Scratch, pass: &str, limit: Duration) -> Result<Vec<Stage<'a>>> {
        let output = self.with("-print-pipeline-passes".into()).run(scratch, b"", limit)?;
        let pipeline = String::from_utf8_lossy(output.as_ref().map_or(&[], |output| &output.stdout));
        let is_it = |word: &&str| word.split('<').next() == Some(pass);
        let mut spellings = vec![pass];
        spellings.extend(pipeline.trim().split([',', '(', ')']).filter(is_it));
        spellings.dedup();
        let others = self.flags.iter().filter(|flag| !flag.starts_with("-passes="));
        let stage = |passes: String| Stage {
            flags: others.clone().cloned().chain([format!("-passes={passes}")]).collect(),
            ..*self
        };
        let nested = spellings.iter().map(|spelling| format!("loop-mssa({spelling})"));
        Ok(spellings.iter().map(|&spelling| spelling.to_owned()).chain(nested).map(stage).collect())
    }
}

/// Links an object file with `cc`, and runs the program in the scratch folder for as long as `patience`.
pub fn link_and_run(scratch: &Scratch, object: &[u8], limit: Duration, patience: Duration) -> Result<Linked> {
    let has_cxx = object.windows(3).any(|name| name == b"\0_Z" || name == b"cxa" || name == b"gxx");
    let (object, program) = (scratch.file("o", object)?, scratch.path("exe"));
    let mut link = Command::new("cc");
    link.arg(object.path()).arg("-o").arg(program.path()).args(["-Wl,--as-needed", "-lm"]);

    link.args(has_cxx.then_some("-lstdc++"));
    let linked = scratch.run(&mut link, limit)?;
    ensure!(linked.is_some(), "cc does not end within {limit:?}");
    if linked.is_some_and(|output| !output.status.success()) {
        return Ok(Linked::Failed);
    }
    Ok(Linked::Ran(scratch.run(Command::new(program.path()).current_dir(scratch.folder.path()), patience)?))
}

pub enum Linked {
    Failed,
    /// `None` if it was stopped.
    Ran(Option<Output>),
}
