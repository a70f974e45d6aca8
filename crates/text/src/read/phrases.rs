//! Attributes and calling conventions on their own, as a library's caller writes them.

use inbounds_ir::{AttrSet, Module};

use super::attributes::Place;
use super::reader::{Pointers, Reader, Scope};
use crate::diagnostic::Result;
use crate::lexer::Token;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AttributePlace {
    Function,
    Result,
    Parameter,
}

fn whole<T>(module: &Module, text: &str, what: &str, read: impl FnOnce(&mut Reader) -> Result<T>) -> Result<T> {
    let scope = Scope::new(text.as_bytes(), Pointers::Opaque);
    let mut reader = Reader::new(module, &scope);
    reader.lexer.seek(0);
    let start = reader.lexer.start;
    let phrase = read(&mut reader)?;
    let is_whole = reader.lexer.token == Token::End && reader.lexer.start != start;
    if is_whole { Ok(phrase) } else { Err(reader.lexer.unexpected(what)) }
}

/// One or more attributes, such as `nonnull align 8`.
pub fn parse_attributes(module: &Module, text: &str, place: AttributePlace) -> std::result::Result<AttrSet, String> {
    let read = |reader: &mut Reader| match place {
        _ if reader.lexer.token == Token::GroupNumber => Err(reader.lexer.unexpected("an attribute")),
        AttributePlace::Function => reader.function_attrs(),
        AttributePlace::Result => reader.value_attr_run(Place::Result),
        AttributePlace::Parameter => reader.value_attr_run(Place::Param),
    };
    whole(module, text, "an attribute", read).map_err(|error| error.0.1)
}

/// A convention such as `fastcc` or `cc 10`.
pub fn parse_convention(module: &Module, text: &str) -> std::result::Result<u16, String> {
    whole(module, text, "a calling convention", |reader| reader.convention()).map_err(|error| error.0.1)
}
