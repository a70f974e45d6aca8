//! The stage between clang's two. It is a process of its own, so that clang can take over however it fails.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use inbounds_ir::{Field, Module, Release};
use inbounds_passes::Pipeline;

use super::job::Job;
use crate::{faults, files, ir};

/// The first argument of that process. The release, the preset and the passes to leave out follow it.
pub const FLAG: &str = "--internal-optimizer";
/// Its exit code for a module that needs passes which inbounds lacks. Any other failure is a fault of ours.
pub(super) const DECLINED: u8 = 3;
/// The releases that our bitcode is tested with. The others get text.
const BITCODE_RELEASES: [Release; 2] = [Release::v(14), Release::v(22)];
const INPUT_NAME: &str = "the front end's IR";

pub(super) fn arguments(job: &Job, level: &str, release: Release) -> Vec<OsString> {
    let mut arguments = vec![FLAG.into(), release.to_string().into(), format!("default<{level}>").into()];
    if !job.has("-vectorize-loops") {
        arguments.push("loop-vectorize".into());
    }
    if job.has("-fno-unroll-loops") {
        arguments.extend(["loop-unroll".into(), "loop-unroll-full".into()]);
    }
    arguments
}

/// Optimizes standard input into standard output. The arguments are those after [`FLAG`].
pub fn run(arguments: &[String]) -> Result<ExitCode> {
    let [release, preset, left_out @ ..] = arguments else { bail!("expected a release and a preset") };
    let release: Release = release.parse().map_err(|cause| anyhow!("{cause}"))?;
    let pipeline = Pipeline::parse(preset).map_err(|cause| anyhow!(cause))?;
    let pipeline = left_out.iter().fold(pipeline, |pipeline, pass| pipeline.without(pass));
    let stream = Path::new("-");
    let unoptimized = files::read(stream)?;

    let mut module = read(&unoptimized, release)?;
    if let Err(reason) = inbounds_passes::run(&mut module, &pipeline, None, false) {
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
