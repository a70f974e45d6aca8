//! The stage between clang's two. It is a process of its own, so that clang can take over however it fails.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use inbounds_ir::{Field, Module, Release};
use inbounds_passes::Pipeline;

use super::job::Job;
use crate::{faults, files, ir};

/// The first argument of that process. The release and the passes follow it, and then parameters as `PASS=WORD`.
pub const FLAG: &str = "--internal-optimizer";
/// Its exit code for a module that needs passes which inbounds lacks. Any other failure is a fault of ours.
pub(super) const DECLINED: u8 = 3;
/// The releases that our bitcode is tested with. The others get text.
const BITCODE_RELEASES: [Release; 2] = [Release::v(14), Release::v(22)];
const INPUT_NAME: &str = "the front end's IR";

pub(super) fn arguments(job: &Job, level: &str, release: Release) -> Vec<OsString> {
    let merges = if job.has("-fmerge-functions") { ",mergefunc" } else { "" };
    let mut arguments = vec![FLAG.into(), release.to_string().into(), format!("default<{level}>{merges}").into()];
    let has_library = job
        .args
        .iter()
        .filter_map(|arg| arg.to_str()?.strip_prefix("-fveclib="))
        .next_back()
        .is_some_and(|name| name != "none");
    let settings = [
        (job.has("-vectorize-loops"), "loop-vectorize=no-vectorize-forced-only"),
        (!job.has("-vectorize-loops"), "loop-vectorize=vectorize-forced-only"),
        (has_library, "loop-vectorize=vector-library"),
        (job.has("-vectorize-slp"), "slp-vectorizer=no-disabled"),
        (!job.has("-vectorize-slp"), "slp-vectorizer=disabled"),
        (job.has("-fno-unroll-loops"), "loop-unroll=only-when-forced"),
        (job.has("-fno-unroll-loops"), "loop-unroll-full=only-when-forced"),
        (job.has("-fno-unroll-loops"), "loop-peel=threshold=0"),
        (is_silent_on_failed_passes(job), "transform-warning=disabled"),
    ];
    arguments.extend(settings.into_iter().filter(|&(applies, _)| applies).map(|(_, setting)| setting.into()));
    arguments
}

/// Whether the last word on `-Wpass-failed` turns it off.
fn is_silent_on_failed_passes(job: &Job) -> bool {
    let last = job.args.iter().rev().find(|arg| arg.as_encoded_bytes().ends_with(b"pass-failed"));
    job.has("-w") || last.is_some_and(|arg| arg == "-Wno-pass-failed")
}

/// Optimizes standard input into standard output. The arguments are those after [`FLAG`].
pub fn run(arguments: &[String]) -> Result<ExitCode> {
    let [release, preset, settings @ ..] = arguments else { bail!("expected a release and a preset") };
    let release: Release = release.parse().map_err(|cause| anyhow!("{cause}"))?;
    let mut pipeline = Pipeline::parse(preset).map_err(|cause| anyhow!(cause))?;
    for setting in settings {
        let (pass, word) = setting.split_once('=').context("expected PASS=WORD")?;
        pipeline.set_parameter(pass, word).map_err(|cause| anyhow!(cause))?;
    }
    let stream = Path::new("-");
    let unoptimized = files::read(stream)?;

    let mut module = read(&unoptimized, release)?;
    let obstacle = match inbounds_passes::run(&mut module, &pipeline, None, false) {
        Err(reason) => Some(reason),
        // Clang may vectorize that loop, and otherwise has the source that its warning points to.
        Ok(outcome) if !outcome.report.is_empty() => {
            Some("a pragma asks for vectors that inbounds cannot make".to_owned())
        }
        Ok(_) => None,
    };
    if let Some(reason) = obstacle {
        files::write_stderr(reason.as_bytes());
        return Ok(ExitCode::from(DECLINED));
    }
    if let Err(fault) = inbounds_formats::verify_result(&module) {
        bail!(faults::blame(&mut read(&unoptimized, release)?, &pipeline).unwrap_or(fault));
    }
    sign(&mut module);
    let format = if BITCODE_RELEASES.contains(&release) { ir::Format::Bitcode } else { ir::Format::Text };
    format.write(&mut module, INPUT_NAME, stream).context("cannot write the result")?;
    // The process is about to end, which frees everything at once.
    std::mem::forget(module);
    Ok(ExitCode::SUCCESS)
}

fn read(unoptimized: &[u8], release: Release) -> Result<Module> {
    // The same clang reads the result, so its layout must stay as it is, as it does for an old target.
    let mut module = ir::parse_for(unoptimized, INPUT_NAME, Default::default(), true, Some(Release::OLDEST))?;
    module.output_dialect = module.output_dialect.at(release);
    Ok(module)
}

/// Adds our name to clang's in the `.comment` section, unless `-fno-ident` has left that out.
fn sign(module: &mut Module) {
    let ident = module.sym("llvm.ident");
    let signature = module.tuple(&[Field::Str(module.sym(concat!("inbounds ", env!("CARGO_PKG_VERSION"))))]);
    if let Some((_, nodes)) = module.named_metadata.iter_mut().find(|(name, _)| *name == ident) {
        nodes.push(signature);
    }
}
