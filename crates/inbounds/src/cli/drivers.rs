//! `inbounds cc`, `inbounds c++` and `inbounds cargo`, and the processes that those start.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use inbounds_drivers::{cargo, worker};

use super::files;
use super::threads::with_threads;

#[derive(clap::Args)]
pub struct Args {
    /// As for the program that this stands in for
    #[arg(value_hint = clap::ValueHint::FilePath)]
    pub arguments: Vec<OsString>,
}

/// Does the work if a driver has started this process, through cargo or rustc or by itself.
pub fn run_internal(args: &[OsString], is_subcommand: impl FnOnce(&OsString) -> bool) -> Option<ExitCode> {
    let [program, first, rest @ ..] = args else { return None };
    let (prefix, result) = if first == worker::FLAG {
        ("", work(rest))
    } else if cargo::is_linker(Path::new(program)) {
        ("inbounds cargo: error: ", cargo::link(Path::new(program), &args[1..]))
    } else if cargo::is_wrapper(first)
        && super::linked_subcommand(Path::new(program)).is_none()
        && !is_subcommand(first)
    {
        ("inbounds cargo: error: ", cargo::wrap(&args[1..]))
    } else {
        return None;
    };
    Some(result.unwrap_or_else(|error| {
        files::write_stderr(format!("{prefix}{error:#}\n").as_bytes());
        ExitCode::FAILURE
    }))
}

fn work(arguments: &[OsString]) -> Result<ExitCode> {
    crate::allocator::keep_freed_blocks();
    let request = worker::Request::try_parse_from(arguments)?;
    with_threads(request.threads, || worker::run(&request))
}
