//! `inbounds validate`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use inbounds_drivers::z3::{Lookup, Z3};
use inbounds_interp::{FunctionReport, Options, Verdict};

use super::threads::{Threads, with_threads};
use super::{files, ir};

#[derive(clap::Args)]
pub struct Args {
    /// The module before the transformation, or - for standard input
    before: PathBuf,
    /// The module after it, or - for standard input
    after: PathBuf,
    /// Check only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Check internal functions on any input too, which is right only if no pass has looked at their callers
    #[arg(long)]
    internal: bool,
    /// The runs for a function that has too many inputs to try them all
    #[arg(long, value_name = "N", default_value_t = Options::default().samples, value_parser = clap::value_parser!(u32).range(1..))]
    samples: u32,
    /// Draw other samples
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    proofs: Proofs,
    #[command(flatten)]
    threads: Threads,
}

/// The limits of proofs, which need z3.
#[derive(clap::Args)]
pub struct Proofs {
    /// In a proof, how often an execution may go back to the head of a loop
    #[arg(long, value_name = "N", default_value_t = inbounds_prove::Options::default().unroll)]
    unroll: u32,
    /// The work that z3 may do for one function, in its own units. 0 only samples [default: 16000000, less in a large module]
    #[arg(long, value_name = "N")]
    solver_budget: Option<u64>,
}

/// What the functions of one module share by default.
const MODULE_BUDGET: u64 = 64_000_000;

impl Proofs {
    pub fn find_solver(&self, command: &str) -> Result<Lookup> {
        let lookup = if self.solver_budget == Some(0) { Lookup::TurnedOff } else { Z3::find()? };
        if let Lookup::NotInstalled = lookup {
            let note = "with z3 on PATH, functions would be proved for all inputs, and not only sampled";
            files::write_stderr(format!("inbounds {command}: note: {note}\n").as_bytes());
        }
        Ok(lookup)
    }

    /// For a check of so many functions.
    pub fn options<'a>(&self, lookup: &'a Lookup, functions: usize) -> inbounds_prove::Options<'a> {
        let usual = inbounds_prove::Options::default();
        let share = (MODULE_BUDGET / functions.max(1) as u64).clamp(usual.budget / 40, usual.budget);
        let budget = self.solver_budget.unwrap_or(share);
        inbounds_prove::Options { solver: lookup.solver(), unroll: self.unroll, budget, ..usual }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    with_threads(args.threads.count(), || check(args))
}

fn check(args: Args) -> Result<ExitCode> {
    ensure!(
        !files::is_standard_stream(&args.before) || !files::is_standard_stream(&args.after),
        "only one module can come from standard input"
    );
    let read = |path| ir::read_module(path, Default::default(), true);
    let (before, after) = (read(&args.before)?, read(&args.after)?);
    let only = args.function.as_deref().map(|name| name.strip_prefix('@').unwrap_or(name));
    let Args { internal, samples, seed, .. } = args;
    let sampling = Options { only: only.map(str::as_bytes), internal, samples, seed };
    let lookup = args.proofs.find_solver("validate")?;
    let options = args.proofs.options(&lookup, if only.is_some() { 1 } else { before.definitions().count() });
    let reports = inbounds_prove::validate(&before, &after, &inbounds_prove::Options { sampling, ..options });
    if let Some(name) = only {
        ensure!(!reports.is_empty(), "'{}' does not define @{name}", files::input_name(&args.before));
    }
    let count = |is_counted: fn(&Verdict) -> bool| reports.iter().filter(|report| is_counted(&report.verdict)).count();
    let unpaired = count(|verdict| matches!(verdict, Verdict::Unpaired(_)));
    let skipped = unpaired + count(|verdict| matches!(verdict, Verdict::Skipped(_)));
    let proved = count(|verdict| matches!(verdict, Verdict::Proved));
    let bounded = count(|verdict| matches!(verdict, Verdict::Bounded { .. }));
    let proofs = if options.solver.is_some() { format!("{proved} proved, {bounded} bounded, ") } else { String::new() };
    let summary = format!(
        "{} wrong, {proofs}{} exhaustive, {} sampled, {} skipped\n",
        count(|verdict| matches!(verdict, Verdict::Wrong(_))),
        count(|verdict| matches!(verdict, Verdict::Exhaustive { .. })),
        count(|verdict| matches!(verdict, Verdict::Sampled { .. })),
        skipped,
    );
    let text: String = reports.iter().map(|report| format!("{report}\n")).chain([summary]).collect();
    files::write_stdout(text.as_bytes())?;
    ensure!(
        unpaired < reports.len(),
        "no function was compared, since the modules have none in common that can be run"
    );
    if skipped == reports.len() {
        files::write_stderr(b"inbounds validate: warning: no run gave an outcome that could be compared\n");
    }
    Ok(ExitCode::from(u8::from(reports.iter().any(FunctionReport::is_wrong))))
}
