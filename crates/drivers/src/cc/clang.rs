//! Finding clang, and leaving a command to it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result};

const VARIABLE: &str = "INBOUNDS_CLANG";
/// Set for the clang that is started.
const MARKER: &str = "INBOUNDS_WITHIN_CC";
pub const RELEASES: std::ops::RangeInclusive<u8> = 14..=22;
/// Ends the search in response files that name each other, which clang then reports.
const MAX_RESPONSE_FILES: usize = 256;

pub struct Clang {
    program: PathBuf,
    is_cxx: bool,
}

impl Clang {
    pub fn find(is_cxx: bool) -> Result<Clang> {
        anyhow::ensure!(
            env::var_os(MARKER).is_none(),
            "the clang that was started leads back to inbounds; name a real one in {VARIABLE}"
        );
        let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let on_path = |name: String| {
            folders.iter().map(|folder| folder.join(name.clone() + env::consts::EXE_SUFFIX)).find(|path| path.is_file())
        };
        let numbered = RELEASES.rev().map(|release| format!("clang-{release}"));
        let program = match env::var_os(VARIABLE).filter(|name| !name.is_empty()) {
            Some(name) => Some(name.into()),
            None => std::iter::once("clang".to_owned()).chain(numbered).find_map(on_path),
        };
        let program = program.with_context(|| format!("clang is not on PATH; install it, or name it in {VARIABLE}"))?;
        Ok(Clang { program, is_cxx })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env(MARKER, "1").args(self.is_cxx.then_some("--driver-mode=g++"));
        command
    }

    pub fn cannot_run(&self) -> String {
        format!("cannot run '{}'", self.program.display())
    }

    /// Lets clang run the command, in the place of this process where that is possible.
    pub fn take_over(&self, arguments: &[OsString]) -> Result<ExitCode> {
        crate::process::take_over(self.command().args(arguments))
    }
}

/// The arguments and the words of their response files, in no order. They serve only to notice the few options that
/// the driver carries out itself, and which so leave no trace in its jobs.
pub fn with_response_files(arguments: &[OsString]) -> Vec<String> {
    let mut pending: Vec<String> = arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect();
    let (mut words, mut files_read) = (Vec::new(), 0);
    while let Some(word) = pending.pop() {
        match word.strip_prefix('@').filter(|path| files_read < MAX_RESPONSE_FILES && Path::new(path).is_file()) {
            Some(path) => {
                files_read += 1;
                pending.extend(shlex::Shlex::new(&String::from_utf8_lossy(&fs::read(path).unwrap_or_default())));
            }
            None => words.push(word),
        }
    }
    words
}
