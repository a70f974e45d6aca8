//! `inbounds cc` and `inbounds c++`: clang's front end, with our optimizer and code generator behind it.
//!
//! An ordinary compile is done [directly](direct). For any other command, `-###` makes clang's driver list its jobs.
//! Those that make code are split into [stages], and the others run as they are.

mod clang;
mod direct;
mod job;
mod lto;
mod plan;
mod request;
mod stages;

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Child, Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};
use inbounds_ir::Release;

use self::clang::Clang;
pub(crate) use self::clang::RELEASES;
use self::job::Job;
use self::plan::Plan;
use crate::hand_back::HandedBack;
use crate::interrupt::{self, Temporary};
use crate::{files, process};

/// `name` is `cc` or `c++`.
pub fn run(name: &str, arguments: &[OsString]) -> Result<ExitCode> {
    let clang = Clang::find(name == "c++")?;
    if let Some(code) = direct::compile(&clang, arguments)? {
        return Ok(code);
    }
    let options = clang::with_response_files(arguments);
    if options.iter().any(|option| option == "-###") {
        return clang.take_over(arguments);
    }
    // A pipe can be read only once.
    let is_pipe = |path: &str| std::fs::metadata(path).is_ok_and(|file| !file.is_file());
    let scratch = match options.iter().find(|option| option.strip_prefix('@').is_some_and(is_pipe)) {
        Some(pipe) => Err(format!("'{pipe}' is not a regular file")),
        None => Temporary::folder("inbounds-cc").map_err(|error| format!("cannot make a scratch folder: {error}")),
    };
    let Ok(scratch) = scratch.inspect_err(|reason| note_hand_over(name, reason)) else {
        return clang.take_over(arguments);
    };
    let plan = Plan::ask(&clang, arguments, scratch.path())?;
    let outcome = match plan.filter(|plan| plan.jobs.iter().any(Job::is_ours)) {
        None => None,
        Some(plan) => match plan.release().and_then(|release| plan.check_options(&options).map(|()| release)) {
            Ok(release) => Some(run_plan(name, &plan, release, scratch.path())),
            Err(reason) => {
                if plan.jobs.iter().any(|job| job.level().is_some_and(|level| level != "O0")) {
                    note_hand_over(name, &reason);
                }
                None
            }
        },
    };
    drop(scratch);
    outcome.unwrap_or_else(|| clang.take_over(arguments))
}

/// By the source's path as it was given, or by its name.
fn handed_back(source: &Path) -> Result<HandedBack> {
    HandedBack::of(&[&source.to_string_lossy(), &source.file_name().unwrap_or_default().to_string_lossy()])
}

/// The output of a job that has failed.
fn remove_stale(path: &Path) {
    if !files::is_standard_stream(path) && path.is_file() {
        let _ = std::fs::remove_file(path);
    }
}

fn note_hand_over(name: &str, reason: &str) {
    let reason = reason.lines().next().unwrap_or_default();
    files::write_stderr(format!("inbounds {name}: note: clang does the whole job: {reason}\n").as_bytes());
}

/// As in clang, a failure stops only the jobs that need its result.
fn run_plan(name: &str, plan: &Plan, release: Release, scratch: &Path) -> Result<ExitCode> {
    files::write_stderr(plan.messages());
    let (mut missing, mut has_failed) = (Vec::<&OsStr>::new(), false);
    for job in &plan.jobs {
        if job.args.iter().any(|arg| missing.contains(&&**arg)) {
            missing.extend(job.output());
            continue;
        }
        let status = match job.level() {
            Some(level) if job.is_ours() => stages::compile(name, job, level, release)?,
            None if job.is_ours()
                && let Some(job) = lto::compile_inputs(name, job, release, scratch)? =>
            {
                run_unchanged(&job, scratch)?
            }
            _ => run_unchanged(job, scratch)?,
        };
        if status.success() {
            continue;
        }
        has_failed = true;
        missing.extend(job.output());
        job.output().into_iter().for_each(|path| remove_stale(Path::new(path)));
        // Clang's own jobs explain themselves, unless they crash.
        if !job.is_clang() || status.code().is_none() {
            let program = job.program.display();
            files::write_stderr(format!("inbounds {name}: error: {program} failed with {status}\n").as_bytes());
        }
    }
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn run_unchanged(job: &Job, scratch: &Path) -> Result<ExitStatus> {
    let run =
        |command: &mut Command| interrupt::supervise(command, Child::wait_with_output).map(|output| output.status);
    let status = match run(Command::new(&job.program).args(&job.args)) {
        Err(error) if error.kind() == ErrorKind::ArgumentListTooLong => {
            let (path, mut argument) = (scratch.join("arguments"), OsString::from("@"));
            files::write(&path, &process::response_file(&job.args))?;
            argument.push(path);
            run(Command::new(&job.program).arg(argument))
        }
        status => status,
    };
    status.with_context(|| format!("cannot run '{}'", job.program.display()))
}
