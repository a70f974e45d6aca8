//! `inbounds run`

use std::ffi::OsString;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use inbounds_interp::{FailureKind, Limits, Stream};

use super::threads::with_threads;
use super::{files, ir};

/// The exit code when the interpreter, and not the program, ends the run. `env` and `timeout` use it likewise.
pub const STOPPED: u8 = 125;

/// What a shell reports for a process that aborts.
const ABORTED: u8 = 134;

#[derive(clap::Args)]
pub struct Args {
    /// The module, or - for standard input
    file: PathBuf,
    /// Arguments for the program
    #[arg(last = true)]
    args: Vec<OsString>,
    /// Stop after this many instructions
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps)]
    max_steps: u64,
    /// Stop when the program's objects take more than this many MiB
    #[arg(long, value_name = "MIB", default_value_t = (Limits::default().memory >> 20) as u32)]
    max_memory: u32,
    /// Stop when calls nest deeper than this
    #[arg(long, value_name = "N", default_value_t = Limits::default().call_depth)]
    max_depth: usize,
}

pub fn run(args: Args) -> Result<ExitCode> {
    with_threads(None, || interpret(&args))
}

fn interpret(args: &Args) -> Result<ExitCode> {
    let module = ir::read_module(&args.file, Default::default(), true)?;
    let limits = Limits { steps: args.max_steps, memory: u64::from(args.max_memory) << 20, call_depth: args.max_depth };
    let words = [args.file.as_os_str()].into_iter().chain(args.args.iter().map(OsString::as_os_str));
    let argv: Vec<&[u8]> = words.map(|word| word.as_encoded_bytes()).collect();
    let (mut stdout, mut written) = (BufWriter::new(io::stdout().lock()), Ok(()));
    let outcome = inbounds_interp::run(&module, &argv, limits, &mut |stream, text| match stream {
        Stream::Output if written.is_ok() => written = stdout.write_all(text),
        Stream::Output => {}
        Stream::Error => {
            written = std::mem::replace(&mut written, Ok(())).and_then(|()| stdout.flush());
            files::write_stderr(text);
        }
    });
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
        result => result.context("cannot write to standard output")?,
    }
    Ok(ExitCode::from(match outcome {
        Ok(status) => status as u8,
        Err(failure) => {
            files::write_stderr(format!("inbounds run: {failure}\n").as_bytes());
            if failure.kind == FailureKind::Aborted { ABORTED } else { STOPPED }
        }
    }))
}
