//! `inbounds test`.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use inbounds_drivers::interrupt::Postponement;
use inbounds_runner::{self as runner, LitOptions, Outcome, Scope, Settings, Test, Update, UpdateOutcome, Verdict};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use regex_lite::Regex;

use super::files;

#[derive(clap::Args)]
pub struct Args {
    /// Test files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Take opt, FileCheck and other tools from a folder
    #[arg(long, alias = "path", value_name = "DIR")]
    tools: Vec<PathBuf>,
    /// Run only the tests whose names match
    #[arg(long, value_name = "REGEX")]
    filter: Option<Regex>,
    /// Leave out the tests whose names match
    #[arg(long, value_name = "REGEX")]
    filter_out: Option<Regex>,
    /// Add a feature for REQUIRES, UNSUPPORTED, XFAIL and %if
    #[arg(long, value_name = "NAME")]
    feature: Vec<String>,
    /// Give lit's configuration files a parameter
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    param: Vec<String>,
    /// The program that evaluates lit's configuration files
    #[arg(long, value_name = "PROGRAM", default_value = "python3")]
    python: PathBuf,
    /// Run the tests as if there were no lit.cfg.py
    #[arg(long, conflicts_with = "param")]
    ignore_lit_config: bool,
    /// How many tests run at once [default: one for each core]
    #[arg(short = 'j', long, alias = "workers", value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Stop a test after this long; 0 is never
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
    timeout: f64,
    /// Divide the tests into this many shards
    #[arg(long, value_name = "M", requires = "run_shard")]
    num_shards: Option<NonZeroUsize>,
    /// Run this shard, counted from 1
    #[arg(long, value_name = "N", requires = "num_shards")]
    run_shard: Option<NonZeroUsize>,
    /// Write the results as JUnit XML
    #[arg(long, visible_alias = "junit", value_name = "FILE")]
    xunit_xml_output: Option<PathBuf>,
    /// Rewrite each test's generated CHECK lines from its output, then run it
    #[arg(long)]
    update: bool,
    /// The same, and replace hand-written CHECK lines too
    #[arg(long)]
    force_update: bool,
    /// Print no line for a test that does not fail
    #[arg(short, long)]
    succinct: bool,
    /// Print the commands and output of failures, as is done anyway
    #[arg(short, long)]
    verbose: bool,
    /// Print the commands and output of every test, not only of failures
    #[arg(short = 'a', long)]
    show_all: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let start = Instant::now();
    let tests = select(&args)?;
    let timeout = Duration::try_from_secs_f64(args.timeout).context("bad --timeout")?;
    if let Some(path) = &args.xunit_xml_output {
        let is_a_test = tests.iter().any(|test| files::is_same_file(path, &test.path));
        ensure!(!is_a_test, "the results would replace the test '{}'", path.display());
    }
    let scope = if args.force_update { Scope::All } else { Scope::Generated };
    // After a signal, the tests are stopped and the results so far are printed.
    let postponement = Postponement::start();
    let settings = Settings {
        executable: std::env::current_exe()?,
        tool_folders: args.tools.clone(),
        features: args.feature.clone(),
        workers: args.threads.map_or_else(std::thread::available_parallelism, Ok)?,
        timeout: Some(timeout).filter(|timeout| !timeout.is_zero()),
        update: (args.update || args.force_update).then_some(Update { scope, replace: files::write }),
        interrupted: postponement.flag(),
    };

    let workers = settings.workers.get().min(tests.len());
    files::write_stdout(format!("-- Testing: {} tests, {workers} workers --\n", tests.len()).as_bytes())?;
    let is_succinct = args.succinct || std::io::stdout().is_terminal();
    let bar = ProgressBar::with_draw_target(Some(tests.len() as u64), ProgressDrawTarget::stdout());
    bar.set_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?);
    let (mut results, mut printed) = (Vec::new(), Ok(()));
    runner::run(&tests, &settings, |test, outcome| {
        let shows_log = args.show_all || outcome.verdict.is_failure();
        if printed.is_ok() && (shows_log || outcome.update != UpdateOutcome::Unchanged || !is_succinct) {
            let text = describe(test, &outcome, results.len() + 1, tests.len(), shows_log);
            printed = bar.suspend(|| files::write_stdout(text.as_bytes()));
        }
        bar.set_message(test.name.clone());
        bar.inc(1);
        results.push((test, outcome));
    })?;
    bar.finish_and_clear();
    if let Some(path) = &args.xunit_xml_output {
        files::write(path, runner::junit_xml(&results).as_bytes())?;
    }
    printed.and_then(|()| files::write_stdout(summary(&results, start.elapsed()).as_bytes()))?;
    let failed = results.iter().any(|(_, outcome)| outcome.verdict.is_failure());
    Ok(ExitCode::from(u8::from(failed)))
}

fn select(args: &Args) -> Result<Vec<Test>> {
    let parameters = args.param.iter().map(|text| text.split_once('=').unwrap_or((text, "")));
    let lit = LitOptions {
        python: args.python.clone(),
        parameters: parameters.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        tool_folders: args.tools.clone(),
    };
    let mut tests = runner::discover(&args.paths, (!args.ignore_lit_config).then_some(&lit))?;
    ensure!(!tests.is_empty(), "found no tests");
    tests.retain(|test| {
        let matches = |filter: &Regex| filter.is_match(&test.full_name());
        args.filter.as_ref().is_none_or(matches) && !args.filter_out.as_ref().is_some_and(matches)
    });
    ensure!(!tests.is_empty(), "the filter leaves no tests");
    let (shard, shards) = (args.run_shard.map_or(1, NonZeroUsize::get), args.num_shards.map_or(1, NonZeroUsize::get));
    ensure!(shard <= shards, "--run-shard must be between 1 and --num-shards");
    Ok(tests.into_iter().skip(shard - 1).step_by(shards).collect())
}

fn describe(test: &Test, outcome: &Outcome, number: usize, total: usize, shows_log: bool) -> String {
    let mut text = match outcome.update {
        UpdateOutcome::Unchanged => String::new(),
        UpdateOutcome::Updated => format!("Updated {}\n", test.path.display()),
        UpdateOutcome::HandWritten { line } => {
            format!("{}:{line}: kept the hand-written checks; --force-update replaces them\n", test.path.display())
        }
    };
    text += &format!("{}: {} ({number} of {total})\n", outcome.verdict.code(), test.full_name());
    if shows_log {
        text.extend(outcome.log.lines().map(|line| format!("  | {line}\n")));
    }
    text
}

fn summary(results: &[(&Test, Outcome)], elapsed: Duration) -> String {
    let mut by_verdict = BTreeMap::<Verdict, Vec<&Test>>::new();
    results.iter().for_each(|(test, outcome)| by_verdict.entry(outcome.verdict).or_default().push(test));
    let mut text = String::new();
    for (verdict, tests) in by_verdict.iter().filter(|(verdict, _)| verdict.is_failure()) {
        text += &format!("\n{} Tests ({}):\n", verdict.heading(), tests.len());
        text.extend(tests.iter().map(|test| format!("  {}\n", test.full_name())));
    }
    text += &format!("\nTesting Time: {:.2}s\n\nTotal Discovered Tests: {}\n", elapsed.as_secs_f64(), results.len());
    let width = by_verdict.keys().map(|verdict| verdict.heading().len()).max().unwrap_or(0);
    for (verdict, tests) in &by_verdict {
        let share = 100.0 * tests.len() as f64 / results.len() as f64;
        text += &format!("  {:width$}: {} ({share:.2}%)\n", verdict.heading(), tests.len());
    }
    text
}
