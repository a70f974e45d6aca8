//! `inbounds link`: merges modules into one.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use inbounds_drivers::archive::{self, Member};
use inbounds_formats::linking::{Failure, File, Settings, Unit, link};
use inbounds_ir::Release;
use inbounds_link::Options;

use super::threads::{Threads, with_threads};
use super::{files, ir};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// Modules, and archives of bitcode; - is standard input
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// Where the result goes; - is standard output
    #[arg(short = 'o', value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Write text instead of bitcode
    #[arg(short = 'S')]
    text: bool,
    /// Allow binary output to a terminal
    #[arg(short = 'f')]
    force: bool,
    /// Link this last, and let its definitions replace the others
    #[arg(long = "override", value_name = "FILE")]
    overriding: Vec<PathBuf>,
    /// From each input but the first, take only what is needed so far
    #[arg(long)]
    only_needed: bool,
    /// Give internal linkage to what is taken from each input but the first
    #[arg(long)]
    internalize: bool,
    /// Skip the members of archives that are not bitcode
    #[arg(long)]
    ignore_non_bitcode: bool,
    /// Print no warnings
    #[arg(long)]
    suppress_warnings: bool,
    /// Name each input on standard error
    #[arg(short = 'v')]
    verbose: bool,
    /// Also print the result to standard error, as text
    #[arg(short = 'd')]
    dumps: bool,
    /// Verify neither the inputs nor the result
    #[arg(long)]
    disable_verify: bool,
    /// Already so: inputs are read whole
    #[arg(long)]
    disable_lazy_loading: bool,
    /// Already so: each input keeps its own debug types
    #[arg(long)]
    disable_debug_info_type_map: bool,
    /// Write the IR of this release of LLVM [default: the latest among the inputs]
    #[arg(long, value_name = "N")]
    dialect: Option<Release>,
    #[command(flatten)]
    threads: Threads,
}

impl Args {
    fn load(&self, path: &std::path::Path) -> Result<Vec<Member>> {
        let contents = files::read(path)?;
        if !archive::is_archive(&contents) {
            return Ok(vec![Member { name: files::input_name(path), contents }]);
        }
        let mut members = archive::members(path, &contents)?;
        if self.ignore_non_bitcode {
            members.retain(|member| inbounds_bitcode::is_bitcode(&member.contents));
        }
        for member in &members {
            let is_bitcode = inbounds_bitcode::is_bitcode(&member.contents);
            ensure!(is_bitcode, "'{}' is not bitcode; --ignore-non-bitcode skips such members", member.name);
        }
        Ok(members)
    }

    /// Nothing is needed before the first input, and something must stay visible.
    fn options(&self, position: usize) -> Options {
        Options {
            only_needed: self.only_needed && position > 0,
            internalizes: self.internalize && position > 0,
            overrides: position >= self.inputs.len(),
        }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let format = if args.text { ir::Format::Text } else { ir::Format::Bitcode };
    format.check_destination(&args.output, args.force)?;
    let paths = || args.inputs.iter().chain(&args.overriding);
    let loaded: Vec<Vec<Member>> = paths().map(|path| args.load(path)).collect::<Result<_>>()?;
    let mut units = Vec::new();
    for (position, (path, members)) in paths().zip(&loaded).enumerate() {
        let files =
            members.iter().map(|member| File { name: member.name.clone(), contents: &member.contents }).collect();
        units.push(Unit { name: files::input_name(path), files, options: args.options(position) });
    }
    if args.verbose {
        loaded
            .iter()
            .flatten()
            .for_each(|member| files::write_stderr(format!("Linking in '{}'\n", member.name).as_bytes()));
    }
    let warn = |file: Option<&str>, text: &str| {
        if !args.suppress_warnings {
            files::write_stderr(format!("{}: warning: {text}\n", file.unwrap_or("inbounds link")).as_bytes());
        }
    };
    with_threads(args.threads.count(), || {
        let settings = Settings { target: args.dialect, verifies: !args.disable_verify, warn: &warn };
        let mut module = link(&units, &settings).map_err(|failure| match failure {
            Failure::Input(fault) => ir::Located(fault.message).into(),
            Failure::Conflict(cause) => anyhow!(cause),
        })?;
        if args.dumps {
            inbounds_text::print(&module, &mut std::io::stderr())?;
        }
        format.choose_dialect(&mut module, args.dialect);
        format.write(&mut module, "the linked module", &args.output)?;
        super::abandon(module);
        Ok(ExitCode::SUCCESS)
    })
}
