//! From a file to an executable.

use std::path::Path;
use std::process::Command;

use inbounds::{CodeOptions, Encoding, Error, Linkage, Module, Pipeline, Result, Type};

use crate::compile::{Signatures, Source, declare, define};
use crate::syntax::{Item, parse};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Optimized,
    Debug,
}

pub fn compile(path: &Path, text: &str, mode: Mode) -> Result<Module> {
    let name = path.to_string_lossy();
    let in_file = |error: Error| format!("{name}:{error}");
    let mut known = Signatures::from([("print".to_owned(), 1)]);
    let mut definitions = Vec::new();
    for item in parse(text).map_err(in_file).map_err(Error::new)? {
        let fault = match item {
            Item::Expression(expression) => expression.place.error("a file holds only functions"),
            Item::Definition(it) if known.contains_key(it.name) => it.place.error("this name is taken"),
            Item::Definition(definition) => {
                known.insert(definition.name.to_owned(), definition.parameters.len());
                definitions.push(definition);
                continue;
            }
        };
        return Err(Error::new(in_file(fault)));
    }
    if known.get("main") != Some(&0) {
        return Err(Error::new(format_args!("{name}: there is no 'fn main()'")));
    }

    let mut module = Module::for_host(&name)?;
    let source = if mode == Mode::Debug { Some(describe(&mut module, &name)?) } else { None };
    // A function that fails leaves nothing behind, so the others are still compiled, and all errors are reported.
    let failures = definitions.iter().filter_map(|definition| define(&mut module, &known, source, definition).err());
    let failures: Vec<String> = failures.map(in_file).collect();
    if !failures.is_empty() {
        return Err(Error::new(failures.join("\n")));
    }
    add_runtime(&mut module)?;
    if mode == Mode::Optimized {
        Pipeline::new().add("default<O2>")?.run(&mut module)?;
    }
    Ok(module)
}

fn describe(module: &mut Module, name: &str) -> Result<Source> {
    let file = module.debug_file(name, &std::env::current_dir().map_err(Error::new)?.to_string_lossy())?;
    let unit = module.add_compile_unit(file, "DW_LANG_C", "tally")?;
    Ok(Source { unit, number: module.debug_basic_type("number", Type::F64, Encoding::Float)? })
}

/// Defines `print`, and the `main` that the C library calls.
fn add_runtime(module: &mut Module) -> Result<()> {
    let start = declare(module, "main", 0)?;
    let print = declare(module, "print", 1)?;
    let entry = module.add_block(print, "entry")?;
    // The program's own functions get out of the way of the C library's.
    for function in module.functions() {
        if !module.is_declaration(function)? {
            module.set_linkage(function, Linkage::Internal)?;
            module.set_name(function, &format!("tally.{}", module.name(function)?))?;
        }
    }

    let printf = module.add_function("printf", Type::I32, &[Type::PTR], true)?;
    let (format, value) = (module.add_string("%.15g\n")?, module.parameters(print)?[0]);
    let mut builder = module.at_end(entry)?;
    builder.call(printf, &[format, value])?;
    builder.ret(Some(value))?;

    let main = module.add_function("main", Type::I32, &[], false)?;
    let (entry, success) = (module.add_block(main, "entry")?, module.const_int(Type::I32, 0)?);
    let mut builder = module.at_end(entry)?;
    builder.call(start, &[])?;
    builder.ret(Some(success)).map(drop)
}

pub fn build(path: &Path, executable: &Path, mode: Mode) -> Result<()> {
    let text =
        std::fs::read_to_string(path).map_err(|error| Error::new(format_args!("{}: {error}", path.display())))?;
    let object = compile(path, &text, mode)?.to_object_with(&CodeOptions::new().optimize(mode == Mode::Optimized))?;
    let object_path = executable.with_added_extension("o");
    std::fs::write(&object_path, object).map_err(Error::new)?;
    let linked = Command::new("cc").arg(&object_path).arg("-lm").arg("-o").arg(executable).status();
    std::fs::remove_file(object_path).map_err(Error::new)?;
    if linked.map_err(Error::new)?.success() { Ok(()) } else { Err(Error::new("linking has failed")) }
}
