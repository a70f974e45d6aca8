//! `inbounds as` and `inbounds dis`: from text to bitcode, and back.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use inbounds_ir::Release;
use inbounds_text::Options;

use super::files;
use super::ir::{self, Format};
use super::threads::{Threads, with_threads};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// The module; - is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where the result goes; - is standard output [default: beside the input, with the other extension]
    #[arg(short = 'o', value_name = "FILE")]
    output: Option<PathBuf>,
    /// Allow binary output to a terminal
    #[arg(short = 'f')]
    force: bool,
    /// Write the IR of this release of LLVM [default: that of an input with typed pointers, else 22]
    #[arg(long, value_name = "N")]
    dialect: Option<Release>,
    /// Write no result
    #[arg(long)]
    disable_output: bool,
    /// Trust that the input is valid
    #[arg(long)]
    disable_verify: bool,
    #[command(flatten)]
    threads: Threads,
}

impl Args {
    fn default_output(&self, format: Format) -> PathBuf {
        if files::is_standard_stream(&self.input) {
            return self.input.clone();
        }
        let (old, new) = if format == Format::Text { ("bc", ".ll") } else { ("ll", ".bc") };
        let has_old = self.input.extension().is_some_and(|extension| extension == old);
        let mut name = OsString::from(if has_old { self.input.with_extension("") } else { self.input.clone() });
        name.push(new);
        name.into()
    }
}

pub fn run(args: Args, format: Format) -> Result<ExitCode> {
    let output = args.output.clone().unwrap_or_else(|| args.default_output(format));
    if !args.disable_output {
        format.check_destination(&output, args.force)?;
    }
    with_threads(args.threads.count(), || {
        let mut module = ir::read_module_for(&args.input, Options::default(), !args.disable_verify, args.dialect)?;
        format.choose_dialect(&mut module, args.dialect);
        if !args.disable_output {
            format.write(&mut module, &files::input_name(&args.input), &output)?;
        }
        super::abandon(module);
        Ok(ExitCode::SUCCESS)
    })
}
