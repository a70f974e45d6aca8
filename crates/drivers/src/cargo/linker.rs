//! What rustc takes for its linker. It compiles the crate's bitcode, and runs the real one.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use super::archive::OBJECT_SUFFIX;
use super::invocation::Invocation;
use super::objects::Unit;
use crate::ir::is_bitcode;
use crate::{files, process};

/// The link by which rustc starts this program. The wrapper's arguments lie beside its folder.
const LINK_VARIABLE: &str = "INBOUNDS_CARGO_LINKER";
const ARGUMENTS_FILE: &str = "arguments";
const DEFAULT_LINKER: &str = "cc";

/// `program` is the name that this process was started by.
pub fn is_linker(program: &Path) -> bool {
    env::var_os(LINK_VARIABLE).is_some_and(|link| link == program)
}

/// Makes rustc start this program as its linker. `command` is the compiler and its arguments, without `@files`.
pub fn stand_in(rustc: &mut Command, command: &[String], invocation: &Invocation, scratch: &Path) -> Result<()> {
    files::write(&scratch.join(ARGUMENTS_FILE), command.join("\0").as_bytes())?;
    // Rustc tells the kind of a linker by its name.
    let real = Path::new(invocation.value("-Clinker").unwrap_or(DEFAULT_LINKER));
    let folder = std::path::absolute(scratch.join("bin"))?;
    std::fs::create_dir(&folder)?;
    let link = folder.join(real.file_name().context("the linker has no name")?);
    #[cfg(unix)]
    std::os::unix::fs::symlink(env::current_exe()?, &link)?;
    let mut option = OsString::from("-Clinker=");
    option.push(&link);
    rustc.arg(option).env(LINK_VARIABLE, link);
    Ok(())
}

/// A long command comes in a file, with a line for each argument and a backslash before each space or backslash.
fn read_arguments(file: &Path) -> Result<Vec<String>> {
    let unescape = |line: &str| {
        let mut characters = line.chars();
        std::iter::from_fn(|| {
            characters.next().and_then(|next| if next == '\\' { characters.next() } else { Some(next) })
        })
        .collect()
    };
    Ok(files::read_text(file)?.lines().map(unescape).collect())
}

pub fn link(program: &Path, arguments: &[OsString]) -> Result<ExitCode> {
    let scratch = program.ancestors().nth(2).context("the link is in no folder")?;
    let command: Vec<String> =
        files::read_text(&scratch.join(ARGUMENTS_FILE))?.split('\0').map(str::to_owned).collect();
    let invocation = Invocation::parse(&command[1..]);
    let unit = Unit::new(&invocation, Path::new(&command[0]), super::wrapper::handed_back(&invocation)?)?;
    let long_command = match arguments {
        [only] => only.to_str().and_then(|only| only.strip_prefix('@')).map(PathBuf::from),
        _ => None,
    };
    let given = match &long_command {
        Some(file) => read_arguments(file)?.into_iter().map(OsString::from).collect(),
        None => arguments.to_vec(),
    };
    let mut passed: Vec<OsString> = Vec::new();
    for argument in given {
        let text = argument.to_string_lossy();
        if text.starts_with("-Wl,-plugin-opt=") || text.starts_with("-plugin-opt=") {
            continue;
        }
        let contents = if text.ends_with(OBJECT_SUFFIX) { files::read(Path::new(&argument))? } else { Vec::new() };
        if !is_bitcode(&contents) {
            passed.push(argument);
            continue;
        }
        for object in unit.compile(&contents)? {
            let path = scratch.join(format!("{}{OBJECT_SUFFIX}", passed.len()));
            files::write(&path, &object)?;
            passed.push(path.into());
        }
    }
    if long_command.is_some() {
        let file = scratch.join("linker-arguments");
        files::write(&file, &process::response_file(&passed))?;
        passed = vec![[OsString::from("@"), file.into()].into_iter().collect()];
    }
    process::take_over(
        Command::new(invocation.value("-Clinker").unwrap_or(DEFAULT_LINKER)).args(passed).env_remove(LINK_VARIABLE),
    )
}
