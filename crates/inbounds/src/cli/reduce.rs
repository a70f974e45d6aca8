//! `inbounds reduce`

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use inbounds_drivers::reduce::Job;
use inbounds_drivers::reduce::fault::{self, Suspects, Symptom};
use inbounds_drivers::reduce::script::{self, Script};
use inbounds_reduce::{Options, STEPS};

use super::threads::with_threads;
use super::{files, ir};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("goal").required(true))]
pub struct Args {
    /// The module, as text or bitcode
    #[arg(required_unless_present = "print_delta_passes")]
    input: Option<PathBuf>,
    /// Where the best module so far is kept [default: reduced.ll, or reduced.bc for bitcode]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the input
    #[arg(long, conflicts_with = "output")]
    in_place: bool,

    /// A program that gets the name of a module, and exits with 0 if that is interesting
    #[arg(long, value_name = "SCRIPT", group = "goal")]
    test: Option<PathBuf>,
    /// An argument for it, ahead of the name
    #[arg(long, value_name = "ARG", requires = "test", allow_hyphen_values = true)]
    test_arg: Vec<OsString>,
    /// Hand it bitcode, whatever the input is
    #[arg(long, requires = "test")]
    write_tmp_files_as_bitcode: bool,
    /// Write bitcode, whatever the input is
    #[arg(long, requires = "test")]
    output_bitcode: bool,

    /// Find the first pass that changes what the module does, and write a small test of it
    #[arg(long, group = "goal")]
    miscompile: bool,
    /// The same for a pass that crashes
    #[arg(long, group = "goal")]
    crash: bool,
    /// The level of the optimizer and of the code generator
    #[arg(short = 'O', value_name = "LEVEL", require_equals = true, value_parser = ["0", "1", "2", "3", "s", "z"], conflicts_with = "test")]
    level: Option<String>,
    /// The optimizer's pipeline. With neither this nor -O, only the code generator runs
    #[arg(long, value_name = "PIPELINE", conflicts_with = "test")]
    passes: Option<String>,
    /// Check this optimizer, such as LLVM's, in the place of ours
    #[arg(long, value_name = "PATH", conflicts_with = "test")]
    opt: Option<PathBuf>,
    /// A further flag for the optimizer
    #[arg(long, value_name = "FLAG", conflicts_with = "test", allow_hyphen_values = true)]
    opt_arg: Vec<String>,
    /// Check this code generator in the place of ours
    #[arg(long, value_name = "PATH", conflicts_with = "test")]
    llc: Option<PathBuf>,
    /// A further flag for the code generator
    #[arg(long, value_name = "FLAG", conflicts_with = "test", allow_hyphen_values = true)]
    llc_arg: Vec<String>,

    /// Run only these steps
    #[arg(long, value_name = "STEPS", value_delimiter = ',')]
    delta_passes: Vec<String>,
    /// Leave out these steps
    #[arg(long, value_name = "STEPS", value_delimiter = ',')]
    skip_delta_passes: Vec<String>,
    /// List the steps
    #[arg(long, group = "goal")]
    print_delta_passes: bool,
    /// The pipeline that the step ir-passes tries
    #[arg(long, value_name = "PIPELINE")]
    ir_passes: Option<String>,
    /// How often all steps run at most
    #[arg(long, value_name = "N", default_value_t = Options::default().rounds)]
    max_pass_iterations: u32,
    /// How often a step's edits are halved before the first test
    #[arg(long, value_name = "N", default_value_t = 0)]
    starting_granularity_level: u32,
    /// Stop a test after so many seconds [default: ten times as long as the first took, and at least 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How many tests run at once [default: one for each core]
    #[arg(short = 'j', long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Report every success
    #[arg(long)]
    verbose: bool,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Args {
    fn options(&self) -> Result<Options<'_>> {
        for name in self.delta_passes.iter().chain(&self.skip_delta_passes) {
            ensure!(
                STEPS.iter().any(|step| step.name == name),
                "there is no step '{name}'; --print-delta-passes lists them"
            );
        }
        let mut options = Options {
            rounds: self.max_pass_iterations,
            granularity: self.starting_granularity_level,
            ..Options::default()
        };
        let is_in = |names: &[String], name| names.iter().any(|other| other == name);
        options.steps.retain(|step| self.delta_passes.is_empty() || is_in(&self.delta_passes, step.name));
        options.steps.retain(|step| !is_in(&self.skip_delta_passes, step.name));
        if let Some(pipeline) = &self.ir_passes {
            inbounds_passes::Pipeline::parse(pipeline).map_err(|cause| anyhow!(cause))?;
            options.pipelines = vec![pipeline];
        }
        Ok(options)
    }

    fn suspects(&self) -> Result<Suspects<'_>> {
        let pipeline = self.passes.clone().or(self.level.as_ref().map(|level| format!("default<O{level}>")));
        ensure!(pipeline.is_some() || self.opt.is_none(), "--opt needs a pipeline, from -O or --passes");
        let level = self.level.as_ref().filter(|level| level.parse::<u8>().is_ok()).map(|level| format!("-O{level}"));
        let llc_flags = level.into_iter().chain(self.llc_arg.iter().cloned()).collect();
        Ok(Suspects {
            opt: self.opt.as_deref(),
            pipeline,
            opt_flags: &self.opt_arg,
            llc: self.llc.as_deref(),
            llc_flags,
        })
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    if args.print_delta_passes {
        let list: String = STEPS.iter().map(|step| format!("{:<29}{}\n", step.name, step.summary)).collect();
        return files::write_stdout(list.as_bytes()).map(|()| ExitCode::SUCCESS);
    }
    let input = args.input.as_deref().context("there is no input")?;
    let is_bitcode = args.test.is_some() && (args.output_bitcode || input.extension().is_some_and(|it| it == "bc"));
    let usual = PathBuf::from(if is_bitcode { "reduced.bc" } else { "reduced.ll" });
    let output = if args.in_place { input } else { args.output.as_ref().unwrap_or(&usual) };
    ensure!(
        !files::is_standard_stream(input) && !files::is_standard_stream(output),
        "the input and the output must be files"
    );
    ensure!(
        args.in_place || !files::is_same_file(input, output),
        "the output is the input; name another with -o, or insist with --in-place"
    );
    let format = match output.extension() {
        _ if args.output_bitcode => Some(ir::Format::Bitcode),
        Some(extension) if extension == "ll" => Some(ir::Format::Text),
        _ => None,
    };
    let job = Job { input, output, format, options: args.options()?, timeout: args.timeout, is_verbose: args.verbose };
    with_threads(args.threads.and_then(|count| NonZeroUsize::new(count.into())), || match &args.test {
        Some(program) => script::reduce(
            &job,
            &Script { program, arguments: &args.test_arg, wants_bitcode: args.write_tmp_files_as_bitcode },
        ),
        None => fault::reduce(&job, if args.crash { Symptom::Crash } else { Symptom::Miscompile }, &args.suspects()?),
    })?;
    Ok(ExitCode::SUCCESS)
}
