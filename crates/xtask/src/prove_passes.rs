//! Proves what our passes do to a folder of tests, with `opt --validate`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::tools::{self, Binary};

const VERDICTS: [&str; 6] = ["proved", "bounded", "exhaustive", "sampled", "skipped", "counterexample"];

/// How many of the reasons for a missing proof are listed.
const SHOWN_REASONS: usize = 15;

#[derive(clap::Args)]
pub struct Args {
    /// A folder of .ll tests, such as LLVM's. Each pass runs on those whose RUN lines name it
    folder: PathBuf,
    #[arg(long, value_delimiter = ',', default_value = "instcombine,instsimplify,simplifycfg,sroa,gvn,dse")]
    passes: Vec<String>,
    /// Take only every Nth test of each pass
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
    /// The work that Z3 may do for one function, in its own units
    #[arg(long, default_value_t = 1_000_000)]
    budget: u64,
    #[command(flatten)]
    binary: Binary,
}

fn names_pass(test: &Path, pass: &str) -> bool {
    let text = String::from_utf8_lossy(&std::fs::read(test).unwrap_or_default()).into_owned();
    let mut lines = text.lines().filter(|line| line.contains("RUN:"));
    lines.any(|line| line.split([' ', '=', ',', '(', ')', '<', '\'', '"']).any(|word| word == pass))
}

/// What follows the name in each report about a function.
fn reports(binary: &Path, test: &Path, pass: &str, budget: u64) -> Result<Vec<String>> {
    let mut command = Command::new(binary);
    command.args(["opt", "--validate", "-disable-output", "--threads=1"]).env("INBOUNDS_Z3", "z3");
    let output = command.args([format!("-passes={pass}"), format!("--solver-budget={budget}")]).arg(test).output()?;
    let text = String::from_utf8_lossy(&output.stderr);
    ensure!(!text.contains("cannot run the solver") && !text.contains("internal error"), "{}: {text}", test.display());
    if let Some(start) = text.find("changed what the code does") {
        println!("{}: {pass} {}", test.display(), &text[start..]);
    }
    let reports = text.lines().filter(|line| line.starts_with('@')).filter_map(|line| line.split_once(": "));
    Ok(reports.map(|(_, report)| report.trim_end_matches(&format!(" [{pass}]")).to_owned()).collect())
}

pub fn run(args: &Args) -> Result<()> {
    let binary = args.binary.path(&tools::root()?)?;
    let entries = walkdir::WalkDir::new(&args.folder).sort_by_file_name().into_iter().collect::<Result<Vec<_>, _>>();
    let mut tests: Vec<PathBuf> =
        entries.context("cannot read the folder")?.into_iter().map(|entry| entry.into_path()).collect();
    tests.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    let (mut table, mut reasons, mut wrong) = (String::new(), BTreeMap::<String, usize>::new(), 0);
    for pass in &args.passes {
        let chosen: Vec<&PathBuf> =
            tests.iter().filter(|test| names_pass(test, pass)).step_by(args.every.into()).collect();
        let all = chosen
            .par_iter()
            .map(|test| reports(&binary, test, pass, args.budget))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let counts = VERDICTS.map(|verdict| all.iter().filter(|report| report.starts_with(verdict)).count());
        let share = 100.0 * counts[0] as f64 / all.len().max(1) as f64;
        let cells: String = counts.iter().map(|count| format!(" {count} |")).collect();
        table += &format!("| `{pass}` | {} | {} | {share:.0}% |{cells}\n", chosen.len(), all.len());
        for (_, reason) in all.iter().filter_map(|report| report.split_once("no proof: ")) {
            *reasons.entry(reason.to_owned()).or_default() += 1;
        }
        wrong += counts[5];
    }
    println!(
        "| Pass | Files | Functions changed | Share proved | {} |\n{}|\n{table}",
        VERDICTS.join(" | "),
        "|---".repeat(10)
    );
    let mut reasons: Vec<(String, usize)> = reasons.into_iter().collect();
    reasons.sort_by_key(|reason| std::cmp::Reverse(reason.1));
    reasons.iter().take(SHOWN_REASONS).for_each(|(reason, count)| println!("{count:6} without a proof: {reason}"));
    ensure!(wrong == 0, "{wrong} functions have a counterexample");
    Ok(())
}
