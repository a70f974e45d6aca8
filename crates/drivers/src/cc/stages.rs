//! One job in stages, joined by pipes: clang's front end, our worker, and LLVM's code generator where ours does not do.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus, Output};

use anyhow::{Context, Result};
use inbounds_ir::Release;

use super::job::{CODE_ACTIONS, FEATURE, Job};
use super::note_hand_over;
use super::request::{code_generator_obstacle, request};
use crate::hand_back::HandedBack;
use crate::worker::{self, Failure, Generator, Product};
use crate::{files, process};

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
        if output.status.success() && level != "O0" {
            note_hand_over(name, reason);
        }
        show(output)
    };
    if !is_stdin && !source.is_file() {
        return hand_over(&format!("'{}' is not a regular file", source.display()));
    }
    let handed_back = super::handed_back(source)?;
    let request = request(job, level, release, handed_back);
    if handed_back.optimizer && request.generator == Generator::Llvm {
        return show(run_clang()?);
    }
    let front = capture(&job.program, &front_end_args(job, handed_back), stdin.as_deref())?;
    if !front.status.success() {
        files::write_stderr(&front.stderr);
        return Ok(front.status);
    }
    let report = |fault: &str| {
        let replay = format!("-{level} --dialect={release}");
        worker::report_fault(name, &files::input_name(source), fault, &front.stdout, &replay)?;
        note_hand_over(name, "inbounds has failed");
        anyhow::Ok(())
    };
    let generated = match request.send(&front.stdout) {
        Ok(product) if product.rest.is_empty() || job.awaits_lto() => {
            let contents = if job.awaits_lto() { product.rest } else { product.object };
            match files::write(Path::new(job.output().unwrap_or_default()), &contents) {
                Ok(()) => Ok(Output { status: front.status, stdout: Vec::new(), stderr: Vec::new() }),
                // Clang has its own words for that.
                Err(_) => return show(run_clang()?),
            }
        }
        Ok(Product { rest, refusals, .. }) => {
            if job.has("-v") {
                let reason = code_generator_obstacle(job).unwrap_or(refusals);
                files::write_stderr(format!("inbounds {name}: note: LLVM generates the code: {reason}\n").as_bytes());
            }
            judge(capture(&job.program, &code_generator_args(job, input), Some(&rest))?)
        }
        Err(Failure::Declined(reason)) => Err(Obstacle::NeedsClang(reason)),
        Err(Failure::Fault(fault)) => Err(Obstacle::Fault(fault)),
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

fn show(output: Output) -> Result<ExitStatus> {
    files::write_stderr(&output.stderr);
    files::write_stdout(&output.stdout)?;
    Ok(output.status)
}

/// Without an input, the program has ours.
fn capture(program: &Path, args: &[OsString], input: Option<&[u8]>) -> Result<Output> {
    process::capture(Command::new(program).args(args), input)
}

fn front_end_args(job: &Job, handed_back: HandedBack) -> Vec<OsString> {
    let mut args = job.args.clone();
    if let Some(output) = job.value_index("-o") {
        args[output] = "-".into();
    }
    args.retain(|arg| arg != "-emit-llvm-uselists" && !CODE_ACTIONS.iter().any(|action| arg == action));
    args.push("-emit-llvm-bc".into());
    args.extend((!handed_back.optimizer).then(|| "-disable-llvm-passes".into()));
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
