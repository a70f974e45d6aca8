//! A built program beside the one that LLVM has built.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::llvm;
use super::process::{measure, median};
use crate::tools::output;

const RUNS: usize = 7;

/// Each over the reference's.
pub struct Quality {
    pub run_time: f64,
    pub size: f64,
}

/// Fails if the two print different things.
pub fn compare(program: &Path, reference: &Path, args: &[&str]) -> Result<Quality> {
    let printed = |path| output(Command::new(path).args(args)).map(|output| output.stdout);
    ensure!(
        printed(program)? == printed(reference)?,
        "{} behaves differently from {}",
        program.display(),
        reference.display()
    );
    let seconds = |path| measure(Command::new(path).args(args)).map(|cost| cost.cpu);
    let ratios = (0..RUNS).map(|_| Ok(seconds(program)? / seconds(reference)?)).collect::<Result<_>>()?;
    Ok(Quality { run_time: median(ratios), size: text_size(program)? / text_size(reference)? })
}

fn text_size(program: &Path) -> Result<f64> {
    let report = String::from_utf8(output(llvm("llvm-size").arg(program))?.stdout)?;
    report.split_whitespace().find_map(|word| word.parse().ok()).context("no size in the report of llvm-size")
}
