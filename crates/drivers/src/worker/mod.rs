//! The process between a front end and the file. It is one of its own, so that LLVM can take over however it fails.
//!
//! It reads bitcode from standard input. It writes the size of an object file in eight bytes, that file, and then the IR
//! that is left for LLVM's code generator. Either may be empty.

mod split;
mod work;

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use inbounds_ir::Release;
pub use work::run;

use crate::{faults, files, process};

/// The first argument of that process.
pub const FLAG: &str = "--internal-worker";
/// Its exit code for a module that needs passes which inbounds lacks. Any other failure is a fault of ours.
const DECLINED: u8 = 3;
/// With `0`, a fault of ours fails the command.
const FALLBACK_VARIABLE: &str = "INBOUNDS_FALLBACK";

/// Who makes the machine code.
#[derive(Clone, Copy, PartialEq, Eq, Debug, clap::ValueEnum)]
pub enum Generator {
    Llvm,
    /// We do, or else LLVM does it all.
    Whole,
    /// LLVM gets just the functions that we refuse.
    Parts,
}

#[derive(clap::Parser, Clone, Debug)]
#[command(no_binary_name = true)]
pub struct Request {
    /// The number of the release that reads what is left.
    #[arg(value_parser = |text: &str| text.parse::<Release>().map_err(|cause| cause.to_string()))]
    pub release: Release,
    /// Empty if the module is optimized already.
    pub pipeline: String,
    #[arg(value_enum)]
    pub generator: Generator,
    /// As `PASS=WORD`.
    pub parameters: Vec<String>,
    #[arg(long)]
    pub is_quick: bool,
    #[arg(long)]
    pub is_static: bool,
    #[arg(long)]
    pub function_sections: bool,
    #[arg(long)]
    pub data_sections: bool,
    /// Whether what is left must be bitcode, whatever its release.
    #[arg(long)]
    pub needs_bitcode: bool,
    #[arg(long)]
    pub threads: Option<NonZeroUsize>,
}

pub struct Product {
    pub object: Vec<u8>,
    pub rest: Vec<u8>,
    /// Why the rest is left, a line for each cause.
    pub refusals: String,
}

/// Why there is no product.
pub enum Failure {
    /// The module needs something that only LLVM has.
    Declined(String),
    /// A fault of ours, with what is known of it.
    Fault(String),
}

impl Request {
    pub fn new(release: Release, pipeline: String, generator: Generator) -> Request {
        Request {
            release,
            pipeline,
            generator,
            parameters: Vec::new(),
            is_quick: false,
            is_static: false,
            function_sections: false,
            data_sections: false,
            needs_bitcode: false,
            threads: None,
        }
    }

    fn arguments(&self) -> Vec<OsString> {
        let generator = format!("{:?}", self.generator).to_lowercase();
        let mut words = vec![FLAG.to_owned(), self.release.to_string(), self.pipeline.clone(), generator];
        words.extend(self.parameters.iter().cloned());
        let flags = [
            (self.is_quick, "--is-quick"),
            (self.is_static, "--is-static"),
            (self.function_sections, "--function-sections"),
            (self.data_sections, "--data-sections"),
            (self.needs_bitcode, "--needs-bitcode"),
        ];
        words.extend(flags.into_iter().filter(|&(is_set, _)| is_set).map(|(_, flag)| flag.to_owned()));
        words.extend(self.threads.map(|count| format!("--threads={count}")));
        words.into_iter().map(OsString::from).collect()
    }

    pub fn send(&self, input: &[u8]) -> Result<Product, Failure> {
        let run = || {
            process::capture(std::process::Command::new(std::env::current_exe()?).args(self.arguments()), Some(input))
        };
        let output = run().map_err(|error| Failure::Declined(format!("{error:#}")))?;
        let message = String::from_utf8_lossy(&output.stderr).trim().replace(faults::PREFIX, "");
        let parts = output
            .stdout
            .split_first_chunk()
            .and_then(|(size, rest)| rest.split_at_checked(u64::from_le_bytes(*size) as usize));
        match parts {
            Some((object, rest)) if output.status.success() => {
                Ok(Product { object: object.to_vec(), rest: rest.to_vec(), refusals: message })
            }
            _ if output.status.code() == Some(DECLINED.into()) => Err(Failure::Declined(message)),
            _ if message.is_empty() => Err(Failure::Fault(format!("the optimizer ended with {}", output.status))),
            _ => Err(Failure::Fault(message)),
        }
    }
}

/// Tells of a fault of ours, and keeps the input. Fails if LLVM may not take over. `replay` has the options of `opt`.
pub fn report_fault(tool: &str, subject: &str, fault: &str, input: &[u8], replay: &str) -> Result<()> {
    let say = |text: String| files::write_stderr(format!("inbounds {tool}: {text}\n").as_bytes());
    say(format!("internal error: {fault}"));
    say(format!("note: this is a fault of inbounds, not of '{subject}'; please report it"));
    match keep(input) {
        Ok(path) => {
            say(format!("note: its input is kept: inbounds opt {replay} -S {}", path.display()));
            say(format!("note: this makes a small test of it: {}", reduce_command(replay, &path)));
        }
        Err(error) => say(format!("note: its input cannot be kept: {error}")),
    }
    let may_fall_back = std::env::var_os(FALLBACK_VARIABLE).is_none_or(|value| value != "0");
    ensure!(may_fall_back, "{FALLBACK_VARIABLE}=0 keeps LLVM from taking over");
    Ok(())
}

fn reduce_command(replay: &str, input: &Path) -> String {
    let flag = |word: &str| if word.starts_with("--") { format!("--opt-arg={word}") } else { word.to_owned() };
    format!("inbounds reduce --crash {} {}", replay.split(' ').map(flag).collect::<Vec<_>>().join(" "), input.display())
}

/// In a file that only its owner can read.
fn keep(bitcode: &[u8]) -> std::io::Result<PathBuf> {
    let mut file = tempfile::Builder::new().prefix("inbounds-fault-").suffix(".bc").tempfile()?;
    file.write_all(bitcode)?;
    Ok(file.keep()?.1)
}

#[test]
fn the_reducer_gets_the_options_of_opt() {
    let command = reduce_command("-O2 --dialect=22", Path::new("fault.bc"));
    assert_eq!(command, "inbounds reduce --crash -O2 --opt-arg=--dialect=22 fault.bc");
}
