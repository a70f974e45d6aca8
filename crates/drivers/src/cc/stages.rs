//! One optimizing job in three stages, joined by pipes: clang's front end, our passes, and LLVM's code generator.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};

use anyhow::{Context, Result, ensure};
use inbounds_ir::Release;

use super::job::{CODE_ACTIONS, FEATURE, Job};
use super::{note_hand_over, optimizer};
use crate::{faults, files, interrupt};

/// With `0`, a fault of ours fails the command.
const FALLBACK_VARIABLE: &str = "INBOUNDS_FALLBACK";
/// What the front end has seen to, and the code generator must not do again.
const FRONT_END_FLAGS: &[&str] = &["-v", "-H", "-discard-value-names"];
const FRONT_END_OPTIONS: &[&str] = &["-serialize-diagnostic-file", "-diagnostic-log-file", "-header-include-file"];

/// Why the stages have not made the output.
enum Obstacle {
    /// The job needs something that only clang has.
    NeedsClang(String),
    /// A fault of ours, with what is known of it.
    Fault(String),
    /// The code generator has refused our IR, with this message. That is a fault of ours if it takes clang's.
    Refusal(String),
}

/// If the stages cannot do the job as clang would, clang does it. Nothing that they print is shown before that is
/// settled, so no diagnostic appears twice. `name` is `cc` or `c++`.
pub fn compile(name: &str, job: &Job, level: &str, release: Release) -> Result<ExitStatus> {
    let input = job.input_index().context("a job has no input")?;
    let source = Path::new(&job.args[input]);
    // A pipe can be read only once, but clang may need it twice.
    let is_stdin = files::is_standard_stream(source)
        || ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"].map(Path::new).contains(&source);
    let stdin = is_stdin.then(|| files::read(Path::new("-"))).transpose()?;
    let run_clang = || capture(&job.program, &job.args, stdin.as_deref());
    let hand_over = |reason: &str| {
        let output = run_clang()?;
        if output.status.success() {
            note_hand_over(name, reason);
        }
        show(output)
    };
    if !is_stdin && !source.is_file() {
        return hand_over(&format!("'{}' is not a regular file", source.display()));
    }
    let front = capture(&job.program, &front_end_args(job), stdin.as_deref())?;
    if !front.status.success() {
        files::write_stderr(&front.stderr);
        return Ok(front.status);
    }
    let report = |fault: &str| report_fault(name, source, fault, &front.stdout, level, release);
    let generated = match optimize(job, &front.stdout, level, release) {
        Ok(module) => judge(capture(&job.program, &code_generator_args(job, input), Some(&module))?),
        Err(obstacle) => Err(obstacle),
    };
    match generated {
        Ok(back) => show(Output { stderr: front.stderr, ..back }),
        Err(Obstacle::NeedsClang(reason)) => hand_over(&reason),
        Err(Obstacle::Fault(fault)) => {
            report(&fault)?;
            show(run_clang()?)
        }
        Err(Obstacle::Refusal(message)) => {
            let output = run_clang()?;
            if output.status.success() {
                report(&format!("LLVM's code generator refuses the optimized IR: {message}"))?;
            }
            show(output)
        }
    }
}

fn optimize(job: &Job, unoptimized: &[u8], level: &str, release: Release) -> Result<Vec<u8>, Obstacle> {
    let run = || capture(&std::env::current_exe()?, &optimizer::arguments(job, level, release), Some(unoptimized));
    let output = run().map_err(|error| Obstacle::NeedsClang(format!("{error:#}")))?;
    if output.status.success() {
        files::write_stderr(&output.stderr);
        return Ok(output.stdout);
    }
    let message = String::from_utf8_lossy(&output.stderr).trim().replace(faults::PREFIX, "");
    Err(if output.status.code() == Some(optimizer::DECLINED.into()) {
        Obstacle::NeedsClang(message)
    } else if message.is_empty() {
        Obstacle::Fault(format!("the optimizer ended with {}", output.status))
    } else {
        Obstacle::Fault(message)
    })
}

/// The code generator's output, if it can stand.
fn judge(back: Output) -> Result<Output, Obstacle> {
    let printed = String::from_utf8_lossy(&back.stderr);
    let first_lines = printed.lines().take(4).collect::<Vec<_>>().join("\n");
    if !back.status.success() {
        return Err(Obstacle::Refusal(if printed.is_empty() { back.status.to_string() } else { first_lines }));
    }
    if printed.contains("ignoring invalid debug info") {
        return Err(Obstacle::Fault(format!("LLVM finds the optimized debug info invalid: {first_lines}")));
    }
    if !printed.is_empty() {
        let reason = "the code generator has a diagnostic, which only clang can place in the source";
        return Err(Obstacle::NeedsClang(reason.to_owned()));
    }
    Ok(back)
}

/// Fails if clang may not take over.
fn report_fault(name: &str, source: &Path, fault: &str, input: &[u8], level: &str, release: Release) -> Result<()> {
    let say = |text: String| files::write_stderr(format!("inbounds {name}: {text}\n").as_bytes());
    say(format!("internal error: {fault}"));
    say(format!("note: this is a fault of inbounds, not of '{}'; please report it", files::input_name(source)));
    say(match keep(input) {
        Ok(path) => format!("note: its input is kept: inbounds opt -{level} --dialect={release} -S {}", path.display()),
        Err(error) => format!("note: its input cannot be kept: {error}"),
    });
    let may_fall_back = std::env::var_os(FALLBACK_VARIABLE).is_none_or(|value| value != "0");
    ensure!(may_fall_back, "{FALLBACK_VARIABLE}=0 keeps clang from taking over");
    note_hand_over(name, "inbounds has failed");
    Ok(())
}

/// In a file that only its owner can read.
fn keep(bitcode: &[u8]) -> std::io::Result<PathBuf> {
    let mut file = tempfile::Builder::new().prefix("inbounds-fault-").suffix(".bc").tempfile()?;
    file.write_all(bitcode)?;
    Ok(file.keep()?.1)
}

fn show(output: Output) -> Result<ExitStatus> {
    files::write_stderr(&output.stderr);
    files::write_stdout(&output.stdout)?;
    Ok(output.status)
}

/// Without an input, the program has ours.
fn capture(program: &Path, args: &[OsString], input: Option<&[u8]>) -> Result<Output> {
    let mut command = Command::new(program);
    command
        .args(args)
        .stdin(input.map_or_else(Stdio::inherit, |_| Stdio::piped()))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let output = interrupt::supervise(&mut command, |mut child| {
        let pipe = child.stdin.take();
        std::thread::scope(|scope| {
            // A child that stops reading has failed, which its status tells.
            scope.spawn(|| pipe.zip(input).map(|(mut pipe, input)| pipe.write_all(input)));
            child.wait_with_output()
        })
    });
    output.with_context(|| format!("cannot run '{}'", program.display()))
}

fn front_end_args(job: &Job) -> Vec<OsString> {
    let mut args = job.args.clone();
    if let Some(output) = job.value_index("-o") {
        args[output] = "-".into();
    }
    args.retain(|arg| arg != "-emit-llvm-uselists" && !CODE_ACTIONS.iter().any(|action| arg == action));
    args.extend(["-emit-llvm-bc", "-disable-llvm-passes"].map(OsString::from));
    args
}

fn code_generator_args(job: &Job, input: usize) -> Vec<OsString> {
    let mut args = job.args.clone();
    args.splice(input - 1..=input, ["ir", "-"].map(OsString::from));
    for option in FRONT_END_OPTIONS {
        if let Some(index) = args.windows(2).position(|pair| pair[0] == *option) {
            args.drain(index..index + 2);
        }
    }
    let mut is_feature = false;
    args.retain(|arg| {
        std::mem::replace(&mut is_feature, arg == FEATURE) || !FRONT_END_FLAGS.iter().any(|flag| arg == flag)
    });
    args.extend(["-disable-llvm-passes", "-Wno-unknown-warning-option"].map(OsString::from));
    args
}
