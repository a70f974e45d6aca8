//! `inbounds cc` and `inbounds c++`.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
pub use inbounds_drivers::cc::optimizer::FLAG as OPTIMIZER_FLAG;
use inbounds_drivers::cc::{self, optimizer};

use super::files;
use super::threads::with_threads;

#[derive(clap::Args)]
pub struct Args {
    /// As for clang
    #[arg(value_hint = clap::ValueHint::FilePath)]
    arguments: Vec<OsString>,
}

pub fn run(name: &str, args: Args) -> Result<ExitCode> {
    cc::run(name, &args.arguments)
}

pub fn run_optimizer(arguments: &[OsString]) -> ExitCode {
    crate::allocator::keep_freed_blocks();
    let arguments: Vec<String> = arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect();
    with_threads(None, || optimizer::run(&arguments)).unwrap_or_else(|error| {
        files::write_stderr(format!("{error:#}\n").as_bytes());
        ExitCode::FAILURE
    })
}
