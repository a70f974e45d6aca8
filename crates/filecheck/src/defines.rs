//! Variables defined on the command line with `-D`.

use crate::numeric::{self, NoValue};
use crate::source::{Error, Source, error};
use crate::text::{self, show};
use crate::variables::{Variables, take_name};

/// The definitions as a text that diagnostics can point into.
pub struct Defines {
    pub source: Source,
    ranges: Vec<std::ops::Range<usize>>,
}

impl Defines {
    pub fn new(definitions: &[String]) -> Self {
        let (mut text, mut ranges) = (String::new(), Vec::new());
        for (index, definition) in definitions.iter().enumerate() {
            text += &format!("Global define #{}: {definition}", index + 1);
            if definition.starts_with('#') {
                text += &format!(" (parsed as: [[{}", definition.replacen('=', ":", 1));
            }
            ranges.push(text.len() - definition.len()..text.len());
            text += if definition.starts_with('#') { "]])\n" } else { "\n" };
        }
        Self { source: Source::new("Global defines", text.into_bytes()), ranges }
    }

    pub fn apply<'a>(&'a self, variables: &mut Variables<'a>) -> Vec<Error<'a>> {
        self.ranges.iter().filter_map(|range| define(&self.source.text[range.clone()], variables).err()).collect()
    }
}

fn define<'a>(definition: &'a [u8], variables: &mut Variables<'a>) -> Result<(), Error<'a>> {
    if let Some(source) = definition.strip_prefix(b"#") {
        let block = numeric::parse_block(source, false, None, variables)?;
        let (Some(name), Some(expression)) = (block.defines, block.expression) else {
            return error(source, "missing value in numeric variable definition");
        };
        let value = expression.evaluate(variables).or_else(|cause| match cause {
            NoValue::Undefined(names) => error(names[0], format!("undefined variable: {}", show(names[0]))),
            NoValue::Overflow => error(source, "overflow error"),
        })?;
        variables.numbers.entry(name).and_modify(|variable| variable.value = Some(value));
        return Ok(());
    }
    let (name, value) = text::split_once(definition, b'=').unwrap_or((definition, b""));
    if take_name(&mut &*name)? != name || name.starts_with(b"@") {
        return error(name, format!("invalid name in string variable definition '{}'", show(name)));
    }
    if variables.numbers.contains_key(name) {
        return error(name, format!("numeric variable with name '{}' already exists", show(name)));
    }
    variables.string_names.insert(name);
    variables.strings.entry(name).or_insert(value);
    Ok(())
}
