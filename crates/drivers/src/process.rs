//! Running other programs.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, ExitCode, ExitStatus, Output, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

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

/// Runs a program with no input, and with its standard output and error going through these files. `None` if it was
/// stopped for taking too long. Whatever it has started ends with it.
pub fn capture_within(command: &mut Command, limit: Duration, [stdout, stderr]: [&Path; 2]) -> Result<Option<Output>> {
    command.stdin(Stdio::null()).stdout(File::create(stdout)?).stderr(File::create(stderr)?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut is_late = false;
    let output = interrupt::supervise(command, |mut child| {
        is_late = child.wait_timeout(limit)?.is_none();
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&child),
            rustix::process::Signal::KILL,
        );
        let _ = child.kill();
        child.wait_with_output()
    });
    let status = output.with_context(|| cannot_run(command))?.status;
    Ok(if is_late {
        None
    } else {
        Some(Output { status, stdout: std::fs::read(stdout)?, stderr: std::fs::read(stderr)? })
    })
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
