//! Reads several files into one context, and links them.

use std::sync::Arc;

use inbounds_ir::{Context, Module, Release};
use inbounds_link::{Input, Linker};
use inbounds_text::Options;

use crate::{Fault, describe, read};

/// What the result is called, as LLVM's tool calls it.
const RESULT_NAME: &str = "llvm-link";

pub struct File<'a> {
    pub name: String,
    pub contents: &'a [u8],
}

/// A file, or the members of an archive. Those are linked with each other first, so their order does not matter.
pub struct Unit<'a> {
    pub name: String,
    pub files: Vec<File<'a>>,
    pub options: inbounds_link::Options,
}

pub enum Failure {
    /// One of the files is at fault.
    Input(Fault),
    /// They do not fit together.
    Conflict(String),
}

pub struct Settings<'a> {
    /// The release that the result is for, if one was asked for.
    pub target: Option<Release>,
    pub verifies: bool,
    /// Is told the file, unless the warning is about several.
    pub warn: &'a (dyn Fn(Option<&str>, &str) + Sync),
}

struct Reader<'a> {
    settings: &'a Settings<'a>,
    /// The context of all modules, and the file that its data layout is from.
    context: Option<(Arc<Context>, String)>,
    /// Whether the context has been replaced, so that all must be read again.
    must_restart: bool,
}

impl Reader<'_> {
    fn read(&mut self, file: &File) -> Result<Module, Failure> {
        let Settings { target, verifies, warn } = *self.settings;
        let warn = |text: &str| warn(Some(&file.name), text);
        let alone = Options { name: &file.name, warn: Some(&warn), ..Options::default() };
        let Some((context, origin)) = &self.context else {
            let module = read(file.contents, &alone, target, verifies).map_err(Failure::Input)?;
            self.context = Some((module.context().clone(), file.name.clone()));
            return Ok(module);
        };
        let fault = match read(file.contents, &Options { context: Some(context), ..alone }, target, verifies) {
            Ok(module) => return Ok(module),
            Err(fault) => fault,
        };
        let own = read(file.contents, &alone, target, verifies).map_err(Failure::Input)?;
        if own.layout == context.layout {
            return Err(Failure::Input(fault));
        }
        let conflict = match own.layout.text == context.layout.text {
            true => format!("{origin} and {} are from releases that align 'i128' differently", file.name),
            false => format!(
                "{origin} has the data layout \"{}\", and {} has \"{}\"",
                context.layout.text, file.name, own.layout.text
            ),
        };
        // The files so far have had no layout, and so they take this one.
        if context.layout.text.is_empty() && !own.layout.text.is_empty() {
            self.context = Some((own.context().clone(), file.name.clone()));
            self.must_restart = true;
        }
        Err(Failure::Conflict(conflict))
    }

    fn finish(&self, mut linker: Linker) -> Result<Input, Failure> {
        std::mem::take(&mut linker.warnings).iter().for_each(|text| (self.settings.warn)(None, text));
        linker.finish().map_err(Failure::Conflict)
    }

    /// `None` for an empty archive.
    fn read_unit(&mut self, unit: &Unit) -> Result<Option<Input>, Failure> {
        if let [only] = &unit.files[..] {
            return Ok(Some(self.read(only)?.into()));
        }
        let mut linker = None;
        for file in &unit.files {
            let module = self.read(file)?;
            let linker = linker.get_or_insert_with(|| Linker::new(module.context().clone(), &unit.name));
            linker.add(module.into(), Default::default()).map_err(Failure::Conflict)?;
        }
        linker.map(|linker| self.finish(linker)).transpose()
    }

    fn link(&mut self, units: &[Unit]) -> Result<Module, Failure> {
        let mut linker = None;
        for unit in units {
            let Some(input) = self.read_unit(unit)? else { continue };
            let linker = linker.get_or_insert_with(|| Linker::new(input.module.context().clone(), RESULT_NAME));
            linker.add(input, unit.options).map_err(Failure::Conflict)?;
        }
        let linker =
            linker.unwrap_or_else(|| Linker::new(Module::new(Default::default()).context().clone(), RESULT_NAME));
        Ok(self.finish(linker)?.module)
    }
}

pub fn link(units: &[Unit], settings: &Settings) -> Result<Module, Failure> {
    let mut reader = Reader { settings, context: None, must_restart: false };
    let mut outcome = reader.link(units);
    if reader.must_restart {
        outcome = reader.link(units);
    }
    let module = outcome?;
    if settings.verifies {
        let explain = |error| Failure::Conflict(format!("the linked module is invalid {}", describe(&module, &error)));
        inbounds_ir::verify_code(&module).map_err(explain)?;
    }
    Ok(module)
}
