//! `inbounds validate`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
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
    threads: Threads,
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
    let options = Options { only: only.map(str::as_bytes), internal, samples, seed };
    let reports = inbounds_interp::validate(&before, &after, &options);
    if let Some(name) = only {
        ensure!(!reports.is_empty(), "'{}' does not define @{name}", files::input_name(&args.before));
    }
    let count = |is_counted: fn(&Verdict) -> bool| reports.iter().filter(|report| is_counted(&report.verdict)).count();
    let unpaired = count(|verdict| matches!(verdict, Verdict::Unpaired(_)));
    let skipped = unpaired + count(|verdict| matches!(verdict, Verdict::Skipped(_)));
    let summary = format!(
        "{} wrong, {} exhaustive, {} sampled, {} skipped\n",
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
