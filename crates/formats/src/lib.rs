//! Reads and verifies a module, whether it is text or bitcode, and says where it is at fault.

pub mod linking;

use std::borrow::Cow;

use inbounds_ir::{GlobalId, Module, Release, VerifyError};
use inbounds_text::{Diagnostic, Options, Printer};

/// The stack that a thread needs for the deepest nesting that the readers allow. Only the part in use costs memory.
pub const STACK_BYTES: usize = 64 << 20;

#[derive(Debug)]
pub struct Fault {
    /// Starts with the name of the file.
    pub message: String,
    /// The line and the column, in text.
    pub position: Option<(usize, usize)>,
}

/// `target` is the release that was asked for, which decides whether the layout of bitcode is brought up to date.
/// Debug information that is invalid is dropped with a warning, as LLVM does.
pub fn read(source: &[u8], options: &Options, target: Option<Release>, verifies: bool) -> Result<Module, Fault> {
    let name = options.name;
    let located = |place: Diagnostic| Fault { message: place.render(name), position: Some((place.line, place.column)) };
    let unlocated = |cause: String| Fault { message: format!("{name}: error: {cause}"), position: None };
    let is_bitcode = inbounds_bitcode::is_bitcode(source);
    let source = &*inbounds_encoding::to_utf8(source);
    let mut module = if is_bitcode {
        inbounds_bitcode::read_for(source, options, target).map_err(|error| unlocated(error.to_string()))?
    } else {
        inbounds_text::parse(source, options).map_err(located)?
    };
    let check = |module: &Module| verifies.then(|| inbounds_target::verify(module).err()).flatten();
    let mut fault = check(&module);
    if let Some(error) = fault.as_ref().filter(|error| error.is_in_debug_info) {
        let cause = describe(&module, error);
        inbounds_text::strip_debug_info(&mut module);
        fault = check(&module);
        if let (None, Some(warn)) = (&fault, options.warn) {
            warn(&format!("ignoring invalid debug info: {cause}"));
        }
    }
    let Some(error) = fault else { return Ok(module) };
    let locate = |id| inbounds_text::locate(source, &global_name(&module, id), error.instruction, &error.message);
    let place = error.global.filter(|_| !is_bitcode).and_then(locate);
    Err(place.map_or_else(|| unlocated(describe(&module, &error)), located))
}

/// Checks what passes have made of a valid module.
pub fn verify_result(module: &Module) -> Result<(), String> {
    inbounds_ir::verify_code(module).map_err(|error| format!("the passes left invalid IR {}", describe(module, &error)))
}

/// The text of a file that a person would read: bitcode is disassembled, and any other file is given as UTF-8.
/// `name` stands for the file in a fault, and does not change the text.
pub fn readable<'a>(contents: &'a [u8], name: &str) -> Result<Cow<'a, [u8]>, Fault> {
    if !inbounds_bitcode::is_bitcode(contents) {
        return Ok(inbounds_encoding::to_utf8(contents));
    }
    let unlocated = |cause: String| Fault { message: format!("{name}: error: {cause}"), position: None };
    let mut module = read(contents, &Options { name, ..Options::default() }, None, true)?;
    if module.source_filename == name.as_bytes() {
        module.source_filename = b"-".into();
    }
    module.id = "-".to_owned();
    inbounds_dialect::lower(&mut module, &|_| {}).map_err(|error| unlocated(error.to_string()))?;
    let mut text = Vec::new();
    inbounds_text::print(&module, &mut text).map_err(|error| unlocated(error.to_string()))?;
    Ok(Cow::Owned(text))
}

/// The name without its `@`, or the number of an unnamed global.
pub fn global_name(module: &Module, id: GlobalId) -> Vec<u8> {
    let before = module.globals().iter().take_while(|&&other| other != id);
    match module.name(id) {
        [] => before.filter(|&&other| module.name(other).is_empty()).count().to_string().into(),
        name => name.into(),
    }
}

/// A fault in a module that has no source text to point into.
pub fn describe(module: &Module, error: &VerifyError) -> String {
    let Some(id) = error.global else { return error.message.clone() };
    let mut text = format!("in @{}: {}", String::from_utf8_lossy(&global_name(module, id)), error.message);
    if let Some((body, inst)) = module.body(id).and_then(|body| Some((body, body.all_insts().nth(error.instruction?)?)))
    {
        text += &format!("\n  {}", Printer::new(module, Some(body)).instruction(inst));
    }
    text
}
