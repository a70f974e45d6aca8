//! What all kinds of trial share: running commands under a time limit, and keeping findings.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result};
use fastrand::Rng;

/// The exit code of `timeout` when the time has run out.
pub const TIMED_OUT: i32 = 124;

pub struct Fuzzer {
    pub inbounds: PathBuf,
    /// Holds the files of the current trial.
    pub scratch: PathBuf,
    pub findings: PathBuf,
    pub passes: Vec<String>,
    pub found: usize,
}

impl Fuzzer {
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, seconds: u32, args: &[&str]) -> Result<Output> {
        let mut command = Command::new("timeout");
        command.arg(seconds.to_string()).arg(program).args(args).current_dir(&self.scratch);
        command.output().context("cannot run timeout")
    }

    pub fn opt(&self, args: &[&str]) -> Result<Output> {
        self.opt_in_any_format(&[&["-S"], args].concat())
    }

    pub fn opt_in_any_format(&self, args: &[&str]) -> Result<Output> {
        self.command(&self.inbounds, 60, &[&["opt", "--threads=1"], args].concat())
    }

    /// Each pass stands in an adaptor of its own, so that any order is a valid pipeline.
    pub fn random_passes(&self, rng: &mut Rng, count: usize) -> String {
        let passes = (0..count).map(|_| format!("module({})", self.passes[rng.usize(..self.passes.len())]));
        passes.collect::<Vec<_>>().join(",")
    }

    /// Keeps the file that went wrong, with what it takes to see that again.
    pub fn report(&mut self, name: &str, input: &str, args: &[&str], fault: &str) -> Result<()> {
        self.report_in_any_format(name, input, &[&["-S"], args].concat(), fault)
    }

    pub fn report_in_any_format(&mut self, name: &str, input: &str, args: &[&str], fault: &str) -> Result<()> {
        self.report_command(name, input, "opt", args, fault)
    }

    pub fn report_command(&mut self, name: &str, input: &str, tool: &str, args: &[&str], fault: &str) -> Result<()> {
        let kept = self.findings.join(name).with_extension(Path::new(input).extension().unwrap_or_default());
        fs::copy(self.scratch.join(input), &kept)?;
        let quoted: Vec<String> = args.iter().map(|arg| format!("'{arg}'")).collect();
        let text = format!("inbounds {tool} {} {}\n{}\n", quoted.join(" "), kept.display(), fault.trim_end());
        fs::write(kept.with_extension("txt"), &text)?;
        println!("{}", text.lines().take(4).collect::<Vec<_>>().join("\n  "));
        self.found += 1;
        Ok(())
    }
}

pub fn describe(output: &Output) -> String {
    let status =
        if output.status.code() == Some(TIMED_OUT) { "timed out".to_owned() } else { output.status.to_string() };
    format!("{status}: {}", String::from_utf8_lossy(&output.stderr))
}
