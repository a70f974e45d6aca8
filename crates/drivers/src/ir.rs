//! Reading, verifying and writing a module.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::Result;
pub use inbounds_formats::{describe, global_name};
use inbounds_ir::{Module, Release};
use inbounds_text::Options;

use crate::files;

/// An error whose text is complete: it starts with its file, line and column.
#[derive(Debug)]
pub struct Located(pub String);

impl std::fmt::Display for Located {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Located {}

pub(crate) fn is_bitcode(contents: &[u8]) -> bool {
    contents.starts_with(b"BC\xc0\xde")
}

pub fn read_module(path: &Path, overrides: Options, verifies: bool) -> Result<Module> {
    read_module_for(path, overrides, verifies, None)
}

pub fn read_module_for(path: &Path, overrides: Options, verifies: bool, target: Option<Release>) -> Result<Module> {
    parse_for((*files::view(path)?).as_ref(), &files::input_name(path), overrides, verifies, target)
}

pub fn parse_for(
    source: &[u8],
    name: &str,
    overrides: Options,
    verifies: bool,
    target: Option<Release>,
) -> Result<Module> {
    let warn = |text: &str| files::write_stderr(format!("{name}: warning: {text}\n").as_bytes());
    let options = Options { name, warn: Some(&warn), ..overrides };
    inbounds_formats::read(source, &options, target, verifies).map_err(|fault| Located(fault.message).into())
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
        module.output_dialect = module.output_dialect.at(asked.unwrap_or(module.output_dialect.release.max(oldest)));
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
    lower_with(module, name, &warn)
}

pub(crate) fn lower_with(module: &mut Module, name: &str, warn: &dyn Fn(&str)) -> Result<()> {
    inbounds_dialect::lower(module, warn).map_err(|error| {
        let global = global_name(module, error.global);
        Located(format!("{name}: error: in @{}: {error}", String::from_utf8_lossy(&global))).into()
    })
}
