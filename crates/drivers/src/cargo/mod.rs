//! `inbounds cargo`: cargo, with our optimizer and code generator behind a stable rustc.
//!
//! This program has three parts to play. It starts cargo. Cargo starts it as the wrapper of rustc, which it asks for
//! unoptimized bitcode in the place of objects; it then compiles those in a library's archive. And rustc starts it as the
//! linker, to compile those of a program.

mod archive;
mod config;
mod invocation;
mod linker;
mod objects;
mod wrapper;

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use inbounds_ir::Release;
pub use linker::{is_linker, link};
pub use wrapper::wrap;

use crate::{files, hand_back, process};

/// Set for cargo and all that it starts: the release of rustc's LLVM.
const RELEASE_VARIABLE: &str = "INBOUNDS_CARGO_RELEASE";
/// Tells this build of inbounds from others.
const BUILD_VARIABLE: &str = "INBOUNDS_CARGO_BUILD";
/// The wrapper that the user has asked for, which ours runs in its turn.
const USER_WRAPPER_VARIABLE: &str = "INBOUNDS_CARGO_WRAPPER";
const VERBOSE_VARIABLE: &str = "INBOUNDS_CARGO_VERBOSE";
/// Older releases of LLVM have typed pointers, and their cargo does not ask its wrapper for rustc's version.
const OLDEST_RELEASE: u8 = 19;

/// Whether cargo, or a build script, has started this program with a compiler as its first argument.
pub fn is_wrapper(first_argument: &OsStr) -> bool {
    env::var_os(RELEASE_VARIABLE).is_some() && !first_argument.as_encoded_bytes().starts_with(b"-")
}

fn note(text: &str) {
    files::write_stderr(format!("inbounds cargo: note: {text}\n").as_bytes());
}

fn note_if_verbose(text: &str) {
    if env::var_os(VERBOSE_VARIABLE).is_some() {
        note(text);
    }
}

/// The release of the LLVM in the rustc that cargo will use, or why that rustc is left alone.
fn llvm_release(config: &config::Config, toolchain: Option<&str>) -> Result<Release, String> {
    let mut command = Command::new(config.program("rustc").unwrap_or("rustc".into()));
    command.arg("-vV").envs(toolchain.map(|name| ("RUSTUP_TOOLCHAIN", name)));
    let output = process::capture(&mut command, Some(b"")).map_err(|error| format!("{error:#}"))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let version =
        text.lines().find_map(|line| line.strip_prefix("LLVM version: ")).ok_or("rustc names no version of LLVM")?;
    let newest = *crate::cc::RELEASES.end();
    match version.split('.').next().and_then(|major| major.parse().ok()) {
        Some(major) if (OLDEST_RELEASE..=newest).contains(&major) => Ok(Release::v(major)),
        _ => Err(format!("rustc has LLVM {version}, and inbounds works with {OLDEST_RELEASE} to {newest}")),
    }
}

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    hand_back::HandedBack::of(&[])?;
    let own: Vec<&str> =
        arguments.iter().map_while(|argument| argument.to_str()).take_while(|&argument| argument != "--").collect();
    let toolchain = own.first().and_then(|first| first.strip_prefix('+'));
    // As a subcommand of cargo, this is told which cargo that is. Only rustup's takes a toolchain.
    let cargo = env::var_os("CARGO").filter(|_| toolchain.is_none()).unwrap_or("cargo".into());
    let mut command = Command::new(cargo);
    command.args(arguments);
    let config = config::Config::read(&own);
    match llvm_release(&config, toolchain) {
        Err(reason) => note(&format!("cargo does the whole job: {reason}")),
        Ok(release) => {
            let this = env::current_exe().context("cannot find this program")?;
            if env::var_os(RELEASE_VARIABLE).is_none() {
                command.env(USER_WRAPPER_VARIABLE, config.program("rustc-wrapper").unwrap_or_default());
            }
            let file = this.metadata()?;
            command.env(BUILD_VARIABLE, format!("{} {:?}", file.len(), file.modified()?));
            command.env("RUSTC_WRAPPER", this).env(RELEASE_VARIABLE, release.to_string());
            if own.iter().any(|&argument| matches!(argument, "-v" | "-vv" | "--verbose")) {
                command.env(VERBOSE_VARIABLE, "1");
            }
        }
    }
    process::take_over(&mut command)
}
