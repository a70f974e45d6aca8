//! Reading and writing SQLite as bitcode, with and without debug information, as whole processes.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::process::{measure, median};
use super::sources::SQLITE;
use super::{Bench, llvm};
use crate::tools::output;

const RUNS: usize = 9;

/// The median seconds of wall time.
fn time(mut command: Command, args: &[&str], input: &Path) -> Result<f64> {
    command.args(args).arg(input);
    Ok(median((0..RUNS).map(|_| Ok(measure(&mut command)?.wall)).collect::<Result<_>>()?))
}

pub fn run(bench: &Bench) -> Result<()> {
    let text = SQLITE.modules(bench)?.into_iter().find(|path| path.ends_with("sqlite3.ll")).context("no sqlite3.ll")?;
    println!("\n| Module | Job | LLVM s | inbounds s | On one thread s | Times as fast |\n|---|---|---|---|---|---|");
    for (name, passes) in [("sqlite", "-passes=verify"), ("sqlite-debugify", "-passes=function(sroa),debugify")] {
        let input = bench.scratch.join(format!("{name}.bc"));
        output(llvm("opt").arg(passes).arg(&text).arg("-o").arg(&input))?;
        for (job, flag) in [("read and verify", "-disable-output"), ("read, verify and write", "-f")] {
            let theirs = time(llvm("opt"), &[flag], &input)?;
            let ours = time(bench.inbounds("opt"), &[flag], &input)?;
            let alone = time(bench.inbounds("opt"), &[flag, "--threads=1"], &input)?;
            println!("| {name} | {job} | {theirs:.3} | {ours:.3} | {alone:.3} | {:.1} |", theirs / ours);
        }
    }
    Ok(())
}
