//! What the worker does: it optimizes a module, and generates as much of its code as it may and can.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use inbounds_codegen::{Refusal, Relocation, Settings};
use inbounds_ir::{Field, GlobalKind, Module, Release};
use inbounds_passes::Pipeline;

use super::{DECLINED, Generator, Request, split};
use crate::{faults, files, ir};

/// Older releases get text. The code generators of clang 15 to 21 were not tried with our bitcode, and get text too.
const BITCODE_RELEASES: [Release; 2] = [Release::v(14), Release::v(22)];
const INPUT_NAME: &str = "the front end's IR";
/// What only a code generator can diagnose, and only clang can place in the source.
const DIAGNOSED_ATTRIBUTES: [&str; 3] = ["dontcall-error", "dontcall-warn", "warn-stack-size"];

/// The module needs passes that inbounds lacks.
#[derive(Debug)]
struct Declined(String);

impl std::fmt::Display for Declined {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Declined {}

pub fn run(request: &Request) -> Result<ExitCode> {
    let stream = Path::new("-");
    let (object, rest) = match produce(request, &files::read(stream)?) {
        Err(error) if error.is::<Declined>() => {
            files::write_stderr(error.to_string().as_bytes());
            return Ok(ExitCode::from(DECLINED));
        }
        result => result?,
    };
    let size = (object.len() as u64).to_le_bytes();
    files::write_with(stream, |out| [&size[..], &object, &rest].iter().try_for_each(|part| out.write_all(part)))?;
    Ok(ExitCode::SUCCESS)
}

/// The object file, and the IR for LLVM.
fn produce(request: &Request, input: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
    let mut module = optimize(request, input)?;
    if request.generator == Generator::Llvm {
        return Ok((Vec::new(), write(module, request)?));
    }
    let settings = &Settings {
        optimizes: !request.is_quick,
        relocation: if request.is_static { Relocation::Static } else { Relocation::Pic },
        function_sections: request.function_sections,
        data_sections: request.data_sections,
        ..Settings::default()
    };
    let refusal = match check_diagnostics(&module).and_then(|()| inbounds_codegen::compile(&mut module, settings)) {
        Ok(object) => {
            // The process is about to end, which frees everything at once.
            std::mem::forget(module);
            return Ok((object, Vec::new()));
        }
        Err(refusal) => refusal,
    };
    // The code generator has rewritten that module for itself.
    let mut fresh = optimize(request, input)?;
    if request.generator == Generator::Parts
        && let Some(ours) = split::run(module, &mut fresh, settings, input)
    {
        files::write_stderr(ours.refusals.as_bytes());
        return Ok((ours.object, write(fresh, request)?));
    }
    files::write_stderr(format!("the whole module: {refusal}").as_bytes());
    Ok((Vec::new(), write(fresh, request)?))
}

fn check_diagnostics(m: &Module) -> Result<(), Refusal> {
    for &id in m.globals() {
        let GlobalKind::Function(info) = &m.global(id).kind else { continue };
        let attrs = m.function_attrs(info.attrs);
        if let Some(name) = DIAGNOSED_ATTRIBUTES.into_iter().find(|name| m.string_attr(attrs, name).is_some()) {
            return Err(Refusal::new(format_args!("the attribute \"{name}\"")));
        }
    }
    Ok(())
}

fn read(input: &[u8], release: Release) -> Result<Module> {
    // The front end's own LLVM may read the result, so its layout must stay as it is, as it does for an old target.
    // Like that LLVM, this trusts the front end, and it verifies the result.
    let mut module = ir::parse_for(input, INPUT_NAME, Default::default(), false, Some(Release::OLDEST))?;
    module.output_dialect = module.output_dialect.at(release);
    Ok(module)
}

fn optimize(request: &Request, input: &[u8]) -> Result<Module> {
    let mut module = read(input, request.release)?;
    if !request.pipeline.is_empty() {
        let mut pipeline = Pipeline::parse(&request.pipeline).map_err(|cause| anyhow!(cause))?;
        for parameter in &request.parameters {
            let (pass, word) = parameter.split_once('=').context("expected PASS=WORD")?;
            pipeline.set_parameter(pass, word).map_err(|cause| anyhow!(cause))?;
        }
        let outcome = inbounds_passes::run(&mut module, &pipeline, None, false).map_err(Declined)?;
        if !outcome.report.is_empty() {
            // Clang may vectorize that loop, and otherwise has the source that its warning points to.
            bail!(Declined("a pragma asks for vectors that inbounds cannot make".to_owned()));
        }
        if let Err(fault) = inbounds_formats::verify_result(&module) {
            bail!(faults::blame(&mut read(input, request.release)?, &pipeline).unwrap_or(fault));
        }
    }
    sign(&mut module);
    Ok(module)
}

fn write(mut module: Module, request: &Request) -> Result<Vec<u8>> {
    ir::lower(&mut module, INPUT_NAME)?;
    // A linker reads no text.
    if BITCODE_RELEASES.contains(&request.release) || request.needs_bitcode {
        return inbounds_bitcode::write(&module).context("cannot write the result");
    }
    let mut text = Vec::new();
    inbounds_text::print(&module, &mut text)?;
    Ok(text)
}

/// Adds our name to the front end's in the `.comment` section, unless `-fno-ident` has left that out.
fn sign(module: &mut Module) {
    let ident = module.sym("llvm.ident");
    let signature = module.tuple(&[Field::Str(module.sym(concat!("inbounds ", env!("CARGO_PKG_VERSION"))))]);
    if let Some((_, nodes)) = module.named_metadata.iter_mut().find(|(name, _)| *name == ident) {
        nodes.push(signature);
    }
}
