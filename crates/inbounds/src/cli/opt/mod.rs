//! `inbounds opt`: reads a module, runs passes on it and writes it.

mod drawings;
pub mod legacy;
mod parameters;
mod remarks;
mod setup;
mod tuning;
mod watch;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use inbounds_ir::Release;
use inbounds_passes::{Observer, Outcome, Pipeline};
use inbounds_text::Options;

use super::threads::{Threads, with_threads};
use super::{files, ir};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// The module; - is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where the result goes; - is standard output
    #[arg(short = 'o', value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Write text instead of bitcode
    #[arg(short = 'S')]
    text: bool,
    /// Allow binary output to a terminal
    #[arg(short = 'f')]
    force: bool,
    /// Optimize: the same as -passes='default<O2>' and so on
    #[arg(short = 'O', value_name = "LEVEL", require_equals = true, value_parser = ["0", "1", "2", "3", "s", "z"], conflicts_with = "passes")]
    level: Option<String>,
    /// The passes to run, such as 'sroa,cgscc(inline,function(simplifycfg))'
    #[arg(short = 'p', long, value_name = "LIST")]
    passes: Option<String>,
    /// Write the IR of this release of LLVM, from 3.0 to 22 [default: that of an input with typed pointers, else 22]
    #[arg(long, value_name = "N")]
    dialect: Option<Release>,
    /// Print the analyses that flags such as -scalar-evolution name, in place of the result
    #[arg(long)]
    analyze: bool,
    /// Write no result
    #[arg(long)]
    disable_output: bool,
    /// Verify neither the input nor the result
    #[arg(long)]
    disable_verify: bool,
    /// Use this data layout instead of the module's
    #[arg(long, value_name = "LAYOUT")]
    data_layout: Option<String>,
    /// Use this data layout if the module has none
    #[arg(long, value_name = "LAYOUT")]
    default_data_layout: Option<String>,
    /// Assume no size or offset, whatever layout the module has
    #[arg(long, value_name = "KIND", value_parser = ["unknown"], conflicts_with_all = ["data_layout", "default_data_layout"])]
    layout: Option<String>,
    /// Use this target triple instead of the module's
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// List the passes and exit
    #[arg(long)]
    print_passes: bool,
    /// Print the pipeline, with presets spelt out, and exit
    #[arg(long)]
    print_pipeline_passes: bool,
    /// Report the time of each pass
    #[arg(long)]
    time_passes: bool,
    /// Report what each pass changed
    #[arg(long)]
    stats: bool,
    /// Let -stats write JSON
    #[arg(long)]
    stats_json: bool,
    /// Write those reports to this file instead of standard error
    #[arg(long, value_name = "FILE")]
    info_output_file: Option<PathBuf>,
    #[command(flatten)]
    setup: setup::Args,
    #[command(flatten)]
    remarks: remarks::Args,
    #[command(flatten)]
    tuning: tuning::Args,
    #[command(flatten)]
    parameters: parameters::Args,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    drawings: drawings::Args,
    #[command(flatten)]
    watch: watch::Args,
}

impl Args {
    fn passes(&self) -> String {
        self.level.as_ref().map(|level| format!("default<O{level}>")).or(self.passes.clone()).unwrap_or_default()
    }

    /// A report must replace neither the input nor the result.
    fn check_side_files(&self) -> Result<()> {
        let file = |path: &Path, stream: &str| -> PathBuf {
            if files::is_standard_stream(path) { stream.into() } else { path.into() }
        };
        let side_files = [
            ("--report", self.watch.report.as_deref()),
            ("-pass-remarks-output", self.remarks.file()),
            ("-info-output-file", self.info_output_file.as_deref()),
        ];
        let output = file(&self.output, "/dev/stdout");
        for (flag, path) in side_files {
            let Some(path) = path.map(|path| file(path, "/dev/stdout")) else { continue };
            ensure!(!files::is_same_file(&path, &file(&self.input, "/dev/stdin")), "{flag} names the input file");
            // Text may follow text on a stream, but a page or bitcode must stand alone.
            let shares_stream = path == output && path.ends_with("stdout");
            let is_shared =
                if shares_stream { flag == "--report" || !self.text } else { files::is_same_file(&path, &output) };
            ensure!(self.disable_output || !is_shared, "{flag} and the result would go to the same file");
        }
        Ok(())
    }

    fn format(&self) -> ir::Format {
        if self.text || self.disable_output || self.analyze { ir::Format::Text } else { ir::Format::Bitcode }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    if args.print_passes {
        files::write_stdout(inbounds_passes::pass_list().as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut pipeline = Pipeline::parse(&args.passes()).map_err(|cause| anyhow!(cause))?;
    args.parameters.apply(&mut pipeline).map_err(|cause| anyhow!(cause))?;
    args.tuning.apply(&mut pipeline)?;
    if args.remarks.are_wanted() {
        pipeline = pipeline.with_remarks();
    }
    if args.print_pipeline_passes {
        files::write_stdout(format!("{pipeline}\n").as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let watcher = watch::Watcher::new(&args.watch)?;
    args.check_side_files()?;
    if !args.disable_output && !args.analyze {
        args.format().check_destination(&args.output, args.force)?;
    }
    with_threads(args.threads.count(), || optimize(&args, &pipeline, watcher))?;
    Ok(ExitCode::SUCCESS)
}

fn optimize(args: &Args, pipeline: &Pipeline, mut watcher: Option<watch::Watcher>) -> Result<()> {
    let start = Instant::now();
    let overrides = Options {
        data_layout: args.data_layout.as_deref(),
        triple: args.mtriple.as_deref(),
        default_data_layout: args.default_data_layout.as_deref(),
        unknown_layout: args.layout.is_some(),
        ..Options::default()
    };
    let mut module = ir::read_module_for(&args.input, overrides, !args.disable_verify, args.dialect)?;
    args.setup.apply(&mut module);
    args.format().choose_dialect(&mut module, args.dialect);
    let reading = start.elapsed();

    watcher.iter_mut().try_for_each(|watcher| watcher.start(&module))?;
    let observer = watcher.as_mut().map(|watcher| watcher as &mut dyn Observer);
    let outcome = inbounds_passes::run(&mut module, pipeline, observer, args.time_passes);
    // The report is wanted most when a pass has gone wrong.
    watcher
        .iter()
        .try_for_each(|watcher| watcher.write_report(&module, &files::input_name(&args.input), &args.passes()))?;
    let outcome = outcome.map_err(|cause| anyhow!(cause))?;
    let start = Instant::now();
    if !args.disable_verify && !args.passes().is_empty() {
        let hint = "this is a fault of inbounds, not of its input; -verify-each names the pass";
        inbounds_formats::verify_result(&module).map_err(|fault| anyhow!("{fault}\nnote: {hint}"))?;
    }
    let verifying = start.elapsed();
    if args.analyze {
        files::write_stdout(&outcome.report)?
    } else {
        files::write_stderr(&outcome.report)
    }
    drawings::write(&args.drawings, &outcome.drawings)?;
    args.remarks.report(&outcome.remarks)?;
    args.setup.finish(&mut module);

    let start = Instant::now();
    if !args.disable_output && !args.analyze {
        args.format().write(&mut module, &files::input_name(&args.input), &args.output)?;
    }
    let mut reports = String::new();
    if args.time_passes {
        let phases = [
            ("(reading and verifying)", reading),
            ("(verifying the result)", verifying),
            ("(writing)", start.elapsed()),
        ];
        reports += &timing_report(outcome.times.iter().copied().chain(phases).collect());
    }
    if args.stats {
        reports += &if args.stats_json { counters_as_json(outcome) } else { counters(outcome) };
    }
    match &args.info_output_file {
        Some(path) => files::write(path, reports.as_bytes())?,
        None => files::write_stderr(reports.as_bytes()),
    }
    super::abandon(module);
    Ok(())
}

pub(super) fn timing_report(mut rows: Vec<(&'static str, Duration)>) -> String {
    rows.sort_by_key(|row| std::cmp::Reverse(row.1));
    let total: Duration = rows.iter().map(|row| row.1).sum();
    let mut text = String::from("Pass execution timing report (passes summed over threads)\n");
    for (name, time) in rows.into_iter().chain([("Total", total)]) {
        let _ = writeln!(text, "{:10.4} s {:6.1}%  {name}", time.as_secs_f64(), 100.0 * time.div_duration_f64(total));
    }
    text
}

fn counters(mut outcome: Outcome) -> String {
    outcome.counters.sort_unstable();
    let mut text = String::from("Statistics collected\n");
    for (pass, what, count) in outcome.counters {
        let _ = writeln!(text, "{count:10} {pass:26} - {what}");
    }
    text
}

/// The names are the program's own, and need no escapes.
fn counters_as_json(mut outcome: Outcome) -> String {
    outcome.counters.sort_unstable();
    let members: Vec<String> =
        outcome.counters.iter().map(|(pass, what, count)| format!("\n\t\"{pass}.{what}\": {count}")).collect();
    format!("{{{}\n}}\n", members.join(","))
}
