//! One optimizing job in three stages, joined by pipes: clang's front end, our passes, and LLVM's code generator.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitStatus, Output, Stdio};

use anyhow::{Context, Result, anyhow};
use inbounds_ir::{Field, Module, Release};
use inbounds_passes::Pipeline;

use super::job::{CODE_ACTIONS, FEATURE, Job};
use crate::cli::threads::with_threads;
use crate::cli::{files, ir};

/// The releases that our bitcode is tested with. The others get text.
const BITCODE_RELEASES: [Release; 2] = [Release::v(14), Release::v(22)];
/// What the front end has seen to, and the code generator must not do again.
const FRONT_END_FLAGS: &[&str] = &["-v", "-H", "-discard-value-names"];
const FRONT_END_OPTIONS: &[&str] = &["-serialize-diagnostic-file", "-diagnostic-log-file", "-header-include-file"];

/// If the stages cannot do the job as clang would, clang does it, and if that works `hand_over` is told why. Nothing
/// that the stages print is shown before that is settled, so no diagnostic appears twice.
pub fn compile(job: &Job, level: &str, release: Release, hand_over: &dyn Fn(&str)) -> Result<ExitStatus> {
    let input = job.input_index().context("a job has no input")?;
    let source = Path::new(&job.args[input]);
    // A pipe can be read only once, but clang may need it twice.
    let is_stdin = files::is_standard_stream(source)
        || ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"].map(Path::new).contains(&source);
    let stdin = is_stdin.then(|| files::read(Path::new("-"))).transpose()?;
    let reason = if is_stdin || source.is_file() {
        let front = capture(job, &front_end_args(job), stdin.as_deref())?;
        if !front.status.success() {
            files::write_stderr(&front.stderr);
            return Ok(front.status);
        }
        match optimize(job, &front.stdout, &files::input_name(source), level, release) {
            Ok(module) => {
                let back = capture(job, &code_generator_args(job, input), Some(&module))?;
                if back.status.success() && back.stderr.is_empty() {
                    return show(Output { stderr: front.stderr, ..back });
                }
                "the code generator has a diagnostic, which only clang can place in the source".to_owned()
            }
            Err(error) => format!("{error:#}"),
        }
    } else {
        format!("'{}' is not a regular file", source.display())
    };
    let output = capture(job, &job.args, stdin.as_deref())?;
    if output.status.success() {
        hand_over(&reason);
    }
    show(output)
}

fn show(output: Output) -> Result<ExitStatus> {
    files::write_stderr(&output.stderr);
    files::write_stdout(&output.stdout)?;
    Ok(output.status)
}

/// Without an input, the job has ours.
fn capture(job: &Job, args: &[OsString], input: Option<&[u8]>) -> Result<Output> {
    let mut command = Command::new(&job.program);
    command
        .args(args)
        .stdin(input.map_or_else(Stdio::inherit, |_| Stdio::piped()))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot run '{}'", job.program.display()))?;
    let pipe = child.stdin.take();
    std::thread::scope(|scope| {
        // A child that stops reading has failed, which its status tells.
        scope.spawn(|| pipe.zip(input).map(|(mut pipe, input)| pipe.write_all(input)));
        Ok(child.wait_with_output()?)
    })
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

fn optimize(job: &Job, unoptimized: &[u8], name: &str, level: &str, release: Release) -> Result<Vec<u8>> {
    let mut pipeline = Pipeline::parse(&format!("default<{level}>")).map_err(|cause| anyhow!(cause))?;
    if !job.has("-vectorize-loops") {
        pipeline = pipeline.without("loop-vectorize");
    }
    if job.has("-fno-unroll-loops") {
        pipeline = pipeline.without("loop-unroll").without("loop-unroll-full");
    }
    with_threads(None, || {
        // The same clang reads the result, so its layout must stay as it is, as it does for an old target.
        let mut module =
            ir::parse_for(unoptimized, name, inbounds_text::Options::default(), true, Some(Release::OLDEST))?;
        module.target = module.target.at(release);
        inbounds_passes::run(&mut module, &pipeline, None, false).map_err(|cause| anyhow!(cause))?;
        sign(&mut module);
        ir::lower(&mut module, name)?;
        if BITCODE_RELEASES.contains(&release) {
            return Ok(inbounds_bitcode::write(&module)?);
        }
        let mut optimized = Vec::new();
        inbounds_text::print(&module, &mut optimized)?;
        Ok(optimized)
    })
}

/// Adds our name to clang's in the `.comment` section, unless `-fno-ident` has left that out.
fn sign(module: &mut Module) {
    let ident = module.sym("llvm.ident");
    let signature = module.tuple(&[Field::Str(module.sym(concat!("inbounds ", env!("CARGO_PKG_VERSION"))))]);
    if let Some((_, nodes)) = module.named_metadata.iter_mut().find(|(name, _)| *name == ident) {
        nodes.push(signature);
    }
}
