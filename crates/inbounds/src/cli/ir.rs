//! Reading, verifying and writing a module.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::Result;
use inbounds_ir::{Module, Release, VerifyError};
use inbounds_text::Options;

use super::files;
pub use super::threads::with_threads;

/// An error whose text is complete: it starts with its file, line and column.
#[derive(Debug)]
pub struct Located(pub String);

impl std::fmt::Display for Located {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Located {}

/// Debug information that is invalid is dropped with a warning, as LLVM does.
pub fn read_module(path: &Path, overrides: Options, verifies: bool) -> Result<Module> {
    read_module_for(path, overrides, verifies, None)
}

/// `target` is the release that was asked for, which decides whether the layout of bitcode is brought up to date.
pub fn read_module_for(path: &Path, overrides: Options, verifies: bool, target: Option<Release>) -> Result<Module> {
    parse_for((*files::view(path)?).as_ref(), &files::input_name(path), overrides, verifies, target)
}

pub fn parse_module(source: &[u8], name: &str, overrides: Options, verifies: bool) -> Result<Module> {
    parse_for(source, name, overrides, verifies, None)
}

fn parse_for(source: &[u8], name: &str, overrides: Options, verifies: bool, target: Option<Release>) -> Result<Module> {
    let warn = |text: &str| files::write_stderr(format!("{name}: warning: {text}\n").as_bytes());
    let options = Options { name, warn: Some(&warn), ..overrides };
    let is_bitcode = inbounds_bitcode::is_bitcode(source);
    let mut module = if is_bitcode {
        inbounds_bitcode::read_for(source, &options, target)
            .map_err(|error| Located(format!("{name}: error: {error}")))?
    } else {
        inbounds_text::parse(source, &options).map_err(|error| Located(error.render(name)))?
    };
    let check = |module: &Module| verifies.then(|| inbounds_ir::verify(module).err()).flatten();
    let mut fault = check(&module);
    if let Some(error) = fault.as_ref().filter(|error| error.is_in_debug_info) {
        let cause = describe(&module, error);
        inbounds_text::strip_debug_info(&mut module);
        fault = check(&module);
        if fault.is_none() {
            warn(&format!("ignoring invalid debug info: {cause}"));
        }
    }
    let Some(error) = fault else { return Ok(module) };
    let place = error
        .global
        .filter(|_| !is_bitcode)
        .and_then(|id| inbounds_text::locate(source, &global_name(&module, id), error.instruction, &error.message));
    Err(Located(
        place.map_or_else(|| format!("{name}: error: {}", describe(&module, &error)), |place| place.render(name)),
    )
    .into())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Bitcode,
}

impl Format {
    pub fn check_destination(self, path: &Path, force: bool) -> Result<()> {
        let is_terminal = files::is_standard_stream(path) && std::io::stdout().is_terminal();
        anyhow::ensure!(
            self == Format::Text || force || !is_terminal,
            "bitcode is not written to a terminal; name a file with -o, or insist with -f"
        );
        Ok(())
    }

    /// Without a release that is asked for, bitcode is for the oldest that it can be written for.
    pub fn choose_dialect(self, module: &mut Module, asked: Option<Release>) {
        let oldest = if self == Format::Bitcode { inbounds_bitcode::OLDEST_WRITTEN } else { Release::OLDEST };
        module.target = module.target.at(asked.unwrap_or(module.target.release.max(oldest)));
    }

    /// `name` is that of the module's own file.
    pub fn write(self, module: &mut Module, name: &str, path: &Path) -> Result<()> {
        lower(module, name)?;
        match self {
            Format::Text => files::write_with(path, |mut out| inbounds_text::print(module, &mut out)),
            Format::Bitcode => files::write(path, &inbounds_bitcode::write(module)?),
        }
    }
}

/// Makes a module ready for writing in its target dialect. `name` is that of its file.
pub fn lower(module: &mut Module, name: &str) -> Result<()> {
    let warn = |text: &str| files::write_stderr(format!("{name}: warning: {text}\n").as_bytes());
    inbounds_dialect::lower(module, &warn).map_err(|error| {
        let global = global_name(module, error.global);
        Located(format!("{name}: error: in @{}: {error}", String::from_utf8_lossy(&global))).into()
    })
}

/// The name without its `@`, or the number of an unnamed global.
pub fn global_name(module: &Module, id: inbounds_ir::GlobalId) -> Vec<u8> {
    match module.name(id) {
        [] => module
            .globals()
            .iter()
            .take_while(|&&other| other != id)
            .filter(|&&other| module.name(other).is_empty())
            .count()
            .to_string()
            .into(),
        name => name.into(),
    }
}

/// A fault in a module that has no source text to point into.
pub fn describe(module: &Module, error: &VerifyError) -> String {
    let Some(id) = error.global else { return error.message.clone() };
    let mut text = format!("in @{}: {}", String::from_utf8_lossy(&global_name(module, id)), error.message);
    if let Some((body, inst)) = module.body(id).and_then(|body| Some((body, body.all_insts().nth(error.instruction?)?)))
    {
        text += &format!("\n  {}", inbounds_text::Printer::new(module, Some(body)).instruction(inst));
    }
    text
}
