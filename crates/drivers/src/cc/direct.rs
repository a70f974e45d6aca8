//! The ordinary command, which makes one object from one source. Clang is started once: its driver runs the front end in
//! its own process, and logs that job. Whatever is unusual about the job or the result is left to the longer way.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use inbounds_ir::Release;

use super::clang::{Clang, RELEASES};
use super::job::Job;
use super::plan::has_colors;
use super::request::{code_generator_obstacle, request};
use crate::hand_back::HandedBack;
use crate::interrupt::Temporary;
use crate::{files, process};

const SOURCE_EXTENSIONS: [&str; 7] = ["c", "i", "cc", "cpp", "cxx", "c++", "ii"];
/// The options whose value is the next argument.
const SEPARATE_OPTIONS: [&str; 14] = [
    "-D",
    "-U",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "-isysroot",
    "--sysroot",
    "-target",
    "-MF",
    "-MT",
    "-MQ",
];
/// The starts of the options that only change the job.
const PLAIN_OPTIONS: [&str; 19] = [
    "-D",
    "-U",
    "-I",
    "-O",
    "-W",
    "-f",
    "-g",
    "-m",
    "-w",
    "-std",
    "-isystem",
    "-pedantic",
    "-ansi",
    "-pthread",
    "-pipe",
    "-nostdinc",
    "--target=",
    "--sysroot=",
    "-MP",
];
/// Those among them that add jobs or files, or act only on an object file.
const UNUSUAL_OPTIONS: [&str; 20] = [
    "-Wa,",
    "-Wl,",
    "-Wp,",
    "-flto",
    "-fsyntax-only",
    "-fno-integrated",
    "-fmodule",
    "-fopenmp-",
    "-fembed",
    "-fsave-",
    "-ftime-",
    "-fstack-usage",
    "-ftest-coverage",
    "-fprofile",
    "-fsanitize",
    "-fproc-stat",
    "-gsplit",
    "-gen-",
    "-gz",
    "-mllvm",
];

/// An ordinary command, without its output.
struct Compile {
    arguments: Vec<OsString>,
    source: PathBuf,
    output: PathBuf,
}

impl Compile {
    fn parse(all: &[OsString]) -> Option<Compile> {
        let mut arguments = Vec::new();
        let mut sources = Vec::new();
        let mut output = None;
        let mut rest = all.iter();
        while let Some(argument) = rest.next() {
            let text = argument.to_str()?;
            let starts_with_any = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
            if text == "-o" {
                output = Some(PathBuf::from(rest.next()?));
                continue;
            }
            arguments.push(argument.clone());
            if SEPARATE_OPTIONS.contains(&text) {
                arguments.push(
                    rest.next()
                        .filter(|value| *value != "-" && !value.as_encoded_bytes().starts_with(b"/dev/"))?
                        .clone(),
                );
            } else if !text.starts_with(['-', '@']) {
                sources.push(PathBuf::from(text));
            } else if !["-c", "-MD", "-MMD"].contains(&text)
                && (!starts_with_any(&PLAIN_OPTIONS) || starts_with_any(&UNUSUAL_OPTIONS))
            {
                return None;
            }
        }
        let [source] = <[PathBuf; 1]>::try_from(sources).ok()?;
        let output = output.unwrap_or(Path::new(source.file_name()?).with_extension("o"));
        let is_source = SOURCE_EXTENSIONS.contains(&source.extension()?.to_str()?) && source.is_file();
        let has = |option: &str| all.iter().any(|argument| argument == option);
        // The driver takes the names in a dependency file from the output, which is about to be a pipe.
        if has("-MD") || has("-MMD") {
            if !has("-MF") {
                arguments.extend(["-MF".into(), output.with_extension("d").into()]);
            }
            if !has("-MT") && !has("-MQ") {
                arguments.extend(["-MQ".into(), output.clone().into()]);
            }
        }
        (is_source && has("-c") && !files::is_standard_stream(&output)).then_some(Compile { arguments, source, output })
    }
}

/// The job that the driver has logged, as if it had been asked for an object.
fn logged_job(log: &[u8]) -> Option<Job> {
    let start = log.windows(3).position(|bytes| bytes == b"\n \"")? + 1;
    let mut rest = &log[start..];
    let mut job = Job::parse(&mut rest)?;
    let action = job.args.iter().position(|arg| arg == "-emit-llvm-bc")?;
    job.args[action] = "-emit-obj".into();
    job.args.retain(|arg| arg != "-disable-llvm-passes");
    rest.trim_ascii().is_empty().then_some(job)
}

/// The folder of clang's own headers is named for its version.
fn release_of(job: &Job) -> Option<Release> {
    let version = Path::new(&job.args[job.value_index("-resource-dir")?]).file_name().and_then(OsStr::to_str)?;
    version.split('.').next()?.parse().ok().filter(|major| RELEASES.contains(major)).map(Release::v)
}

/// `None` if the command has to be done the longer way. Nothing has been printed then.
pub fn compile(clang: &Clang, arguments: &[OsString]) -> Result<Option<ExitCode>> {
    let is_host_ours = cfg!(all(target_arch = "x86_64", target_os = "linux"));
    let Some(compile) = Compile::parse(arguments).filter(|_| is_host_ours) else { return Ok(None) };
    let is_foreign_target = |arg: &OsString| {
        arg.to_str().and_then(|arg| arg.strip_prefix("--target=")).is_some_and(|triple| !triple.starts_with("x86_64"))
    };
    if arguments.iter().any(is_foreign_target) || super::handed_back(&compile.source)? != HandedBack::default() {
        return Ok(None);
    }
    let Ok(scratch) = Temporary::folder("inbounds-cc") else { return Ok(None) };
    let log = scratch.path().join("jobs");
    let mut command = clang.command();
    command.args(has_colors().then_some("-fcolor-diagnostics")).args(&compile.arguments);
    command.args(["-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Xclang", "-no-emit-llvm-uselists", "-o", "-"]);
    let front = process::capture(command.env("CC_PRINT_OPTIONS", "1").env("CC_PRINT_OPTIONS_FILE", &log), None)?;
    let Some(job) = logged_job(&std::fs::read(&log).unwrap_or_default()) else { return Ok(None) };
    if front.status.code() == Some(1) {
        files::write_stderr(&front.stderr);
        super::remove_stale(&compile.output);
        return Ok(Some(ExitCode::FAILURE));
    }
    let (Some(level), Some(release)) = (job.level(), release_of(&job)) else { return Ok(None) };
    if !front.status.success() || job.obstacle().or(code_generator_obstacle(&job)).is_some() {
        return Ok(None);
    }
    match request(&job, level, release, HandedBack::default()).send(&front.stdout) {
        Ok(product) if product.rest.is_empty() && files::write(&compile.output, &product.object).is_ok() => {
            files::write_stderr(&front.stderr);
            Ok(Some(ExitCode::SUCCESS))
        }
        _ => Ok(None),
    }
}

#[test]
fn only_ordinary_commands_are_taken() {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../inbounds/tests/projects/make/main.c");
    let parse = |line: &str| Compile::parse(&line.split(' ').chain([source]).map(OsString::from).collect::<Vec<_>>());
    let compile = parse("-c -O2 -I include -MMD -o out/a.o").unwrap();
    assert_eq!(compile.arguments[6..], ["-MF", "out/a.d", "-MQ", "out/a.o"]);
    assert_eq!(parse("-c").unwrap().output, Path::new("main.o"));
    for line in
        ["-O2", "-c -S", "-c other.c", "-c -flto", "-c -Wp,-MD,a.d", "-c -o -", "-c @flags", "-c -MD -MF -", "-c -v"]
    {
        assert!(parse(line).is_none(), "{line}");
    }
}
