//! Single passes on SQLite in SSA form, as each tool's `-time-passes` reports them.

use std::process::Command;

use anyhow::{Context, Result};

use super::process::median;
use super::sources::SQLITE;
use super::{Bench, llvm};
use crate::tools::output;

const RUNS: usize = 5;
/// A pass that takes this long is not run again.
const ENOUGH_SECONDS: f64 = 10.0;
/// The name of each pass, its parameters, and its name in LLVM's report.
const PASSES: &[(&str, &str, &str)] = &[
    ("instsimplify", "", "InstSimplifyPass"),
    ("instcombine", "<no-verify-fixpoint>", "InstCombinePass"),
    ("constraint-elimination", "", "ConstraintEliminationPass"),
    ("attributor", "", "AttributorPass"),
];

pub fn run(bench: &Bench) -> Result<()> {
    let whole =
        SQLITE.modules(bench)?.into_iter().find(|path| path.ends_with("sqlite3.ll")).context("no sqlite3.ll")?;
    let input = bench.scratch.join("sqlite-ssa.ll");
    output(llvm("opt").args(["-S", "-passes=sroa,simplifycfg"]).arg(&whole).arg("-o").arg(&input))?;
    println!("\n| Pass | LLVM s | inbounds s | Share |\n|---|---|---|---|");
    for (name, params, llvm_name) in PASSES {
        // The attributor runs ahead of a pipeline, so it gets the front end's module.
        let input = if *name == "attributor" { &whole } else { &input };
        // Both sides are charged for the analyses that the pass asks for.
        let time = |mut command: Command, is_charged: &dyn Fn(&str) -> bool, column: fn(Vec<f64>) -> Option<f64>| {
            command.args(["-disable-output", "-time-passes", &format!("-passes={name}{params}")]).arg(input);
            let mut once = || {
                let report = String::from_utf8(output(&mut command)?.stderr)?;
                let numbers = |line: &str| line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
                anyhow::Ok(
                    report.lines().filter(|line| is_charged(line)).filter_map(|line| column(numbers(line))).sum(),
                )
            };
            let mut times: Vec<f64> = Vec::new();
            while times.len() < RUNS && times.iter().sum::<f64>() < ENOUGH_SECONDS {
                times.push(once()?);
            }
            anyhow::Ok(median(times))
        };
        let is_llvm_row =
            |line: &str| line.ends_with(llvm_name) || (line.ends_with("Analysis") && !line.contains("Verifier"));
        let theirs = time(llvm("opt"), &is_llvm_row, |numbers| numbers.last().copied())?;
        let mut ours = bench.inbounds("opt");
        ours.arg("--threads=1");
        let ours = time(ours, &|line| line.ends_with(name), |numbers| numbers.first().copied())?;
        println!("| {name} | {theirs:.3} | {ours:.3} | {:.2} |", ours / theirs);
    }
    Ok(())
}
