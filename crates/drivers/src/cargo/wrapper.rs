//! The wrapper of rustc.

use std::env;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use super::invocation::Invocation;
use super::objects::Unit;
use super::{BUILD_VARIABLE, USER_WRAPPER_VARIABLE, archive, linker, note_if_verbose};
use crate::hand_back::{self, HandedBack};
use crate::interrupt::Temporary;
use crate::{files, process};

/// `command` is the compiler and its arguments.
pub fn wrap(command: &[OsString]) -> Result<ExitCode> {
    let user_wrapper = env::var_os(USER_WRAPPER_VARIABLE).filter(|name| !name.is_empty());
    let mut words = user_wrapper.iter().chain(command);
    let mut rustc = Command::new(words.next().context("no compiler is named")?);
    rustc.args(words);
    if command.last().is_some_and(|last| last == "-vV") {
        return tell_version(&mut rustc);
    }
    let command = expand(command)?;
    let invocation = Invocation::parse(&command[1..]);
    if !invocation.makes_code() {
        return process::take_over(&mut rustc);
    }
    let name = invocation.value("--crate-name").unwrap_or_default();
    let handed_back = handed_back(&invocation)?;
    let code = match obstacle(&invocation, handed_back) {
        Some(reason) => {
            note_if_verbose(&format!("LLVM compiles {name}: {reason}"));
            process::exit_code(process::status(&mut rustc)?)
        }
        None => compile(rustc, &command, &invocation, Unit::new(&invocation, Path::new(&command[0]), handed_back)?)?,
    };
    note_dependence(&invocation.dependency_file());
    Ok(code)
}

/// By the name of the crate, or of its package.
pub(super) fn handed_back(invocation: &Invocation) -> Result<HandedBack> {
    HandedBack::of(&[
        invocation.value("--crate-name").unwrap_or_default(),
        &env::var("CARGO_PKG_NAME").unwrap_or_default(),
    ])
}

/// Rustc takes an argument from each line of an `@file`.
fn expand(arguments: &[OsString]) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    for argument in arguments.iter().map(|argument| argument.to_string_lossy()) {
        match argument.strip_prefix('@') {
            Some(path) => expanded.extend(files::read_text(Path::new(path))?.lines().map(str::to_owned)),
            None => expanded.push(argument.into_owned()),
        }
    }
    Ok(expanded)
}

/// Cargo names its artifacts by these lines, so ours never mix with its own. Symbols are named by them too, so the line
/// that is added is the same for every build of inbounds.
fn tell_version(rustc: &mut Command) -> Result<ExitCode> {
    let status = process::status(rustc)?;
    files::write_stdout(concat!("inbounds: ", env!("CARGO_PKG_VERSION"), "\n").as_bytes())?;
    Ok(process::exit_code(status))
}

/// Makes cargo compile the crate again with another inbounds, and when the user gives other crates back to LLVM.
fn note_dependence(file: &Path) {
    let Ok(mut file) = std::fs::OpenOptions::new().append(true).open(file) else { return };
    for variable in [BUILD_VARIABLE, hand_back::VARIABLE] {
        let value = env::var(variable).map(|value| format!("={}", value.replace('\\', "\\\\").replace('\n', "\\n")));
        let _ = writeln!(file, "# env-dep:{variable}{}", value.unwrap_or_default());
    }
}

fn obstacle(invocation: &Invocation, handed_back: HandedBack) -> Option<String> {
    let is_host_known = cfg!(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")));
    let is_known = invocation.value("--target").is_none_or(|target| {
        matches!(target.split_once("-unknown-linux-"), Some(("x86_64" | "aarch64", "gnu" | "musl")))
    });
    if handed_back.is_all() {
        Some(format!("{} names it", hand_back::VARIABLE))
    } else if !is_host_known || !is_known {
        Some("inbounds does not stand in for this target".to_owned())
    } else if invocation.level() == "0" && invocation.value("-Cincremental").is_some() {
        Some("rustc would reuse more of an unoptimized, incremental build".to_owned())
    } else if invocation.level() == "0" && !matches!(invocation.value("-Cdebuginfo"), None | Some("0" | "none")) {
        Some("inbounds is no faster for unoptimized code with debug information".to_owned())
    } else {
        invocation.obstacle()
    }
}

fn compile(mut rustc: Command, command: &[String], invocation: &Invocation, unit: Unit) -> Result<ExitCode> {
    // One module for the crate lets inlining see all of it. Its functions still run in parallel.
    rustc.arg("-Ccodegen-units=1");
    rustc.args((!unit.handed_back.optimizer).then_some("-Cno-prepopulate-passes"));
    if invocation.awaits_lto() {
        return Ok(process::exit_code(process::status(&mut rustc)?));
    }
    rustc.arg("-Clinker-plugin-lto");
    // With a linker's plug-in, rustc leaves thin LTO to that, and merges the crates itself only for fat LTO.
    rustc.args(invocation.is_on("-Clto").then_some("-Clto=fat"));
    let scratch = invocation.links().then(|| Temporary::folder("inbounds-cargo")).transpose()?;
    if let Some(scratch) = &scratch {
        linker::stand_in(&mut rustc, command, invocation, scratch.path())?;
    }
    let status = process::status(&mut rustc)?;
    if status.success() {
        invocation.archives().iter().try_for_each(|path| archive::compile_members(path, &unit))?;
    }
    Ok(process::exit_code(status))
}
