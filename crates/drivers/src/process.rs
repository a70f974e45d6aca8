//! Running other programs.

use std::ffi::OsString;
use std::io::Write;
use std::process::{Child, Command, ExitCode, ExitStatus, Output, Stdio};

use anyhow::{Context, Result};

use crate::interrupt;

fn cannot_run(command: &Command) -> String {
    format!("cannot run '{}'", command.get_program().display())
}

/// Without an input, the program has ours.
pub fn capture(command: &mut Command, input: Option<&[u8]>) -> Result<Output> {
    command.stdin(input.map_or_else(Stdio::inherit, |_| Stdio::piped())).stdout(Stdio::piped()).stderr(Stdio::piped());
    let output = interrupt::supervise(command, |mut child| {
        let pipe = child.stdin.take();
        std::thread::scope(|scope| {
            // A child that stops reading has failed, which its status tells.
            scope.spawn(|| pipe.zip(input).map(|(mut pipe, input)| pipe.write_all(input)));
            child.wait_with_output()
        })
    });
    output.with_context(|| cannot_run(command))
}

/// With our standard streams.
pub fn status(command: &mut Command) -> Result<ExitStatus> {
    Ok(interrupt::supervise(command, Child::wait_with_output).with_context(|| cannot_run(command))?.status)
}

pub fn exit_code(status: ExitStatus) -> ExitCode {
    status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}

/// Runs the program in the place of this process, where that is possible.
pub fn take_over(command: &mut Command) -> Result<ExitCode> {
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(command)).context(cannot_run(command));
    #[cfg(not(unix))]
    status(command).map(exit_code)
}

/// The arguments, as GNU's and LLVM's tools read them from `@file`.
pub fn response_file(arguments: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for arg in arguments {
        text.push(b'"');
        for &byte in arg.as_encoded_bytes() {
            text.extend(matches!(byte, b'"' | b'\\').then_some(b'\\').into_iter().chain([byte]));
        }
        text.extend(b"\"\n");
    }
    text
}
