//! The names and values of string and numeric variables.

use num_bigint::BigInt;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::format::Format;
use crate::source::{Error, error};
use crate::text;

pub struct NumericVariable {
    pub format: Format,
    /// The line of the directive that first defines it.
    pub line: Option<usize>,
    pub value: Option<BigInt>,
}

#[derive(Default)]
pub struct Variables<'a> {
    pub string_names: FxHashSet<&'a [u8]>,
    pub strings: FxHashMap<&'a [u8], &'a [u8]>,
    pub numbers: FxHashMap<&'a [u8], NumericVariable>,
}

impl Variables<'_> {
    /// Forgets the values of the variables whose names do not start with `$`.
    pub fn clear_locals(&mut self) {
        self.strings.retain(|name, _| name.starts_with(b"$"));
        self.numbers.iter_mut().filter(|(name, _)| !name.starts_with(b"$")).for_each(|(_, it)| it.value = None);
    }
}

/// Takes a name, with its `$` (global) or `@` (pseudo variable) if it has one.
pub fn take_name<'a>(text: &mut &'a [u8]) -> Result<&'a [u8], Error<'a>> {
    let sigil = usize::from(matches!(text.first(), Some(b'$' | b'@')));
    let mut rest = &text[sigil..];
    match (rest.first(), text.first()) {
        (None, Some(b'$')) => error(rest, "empty global variable name"),
        (None, Some(_)) => error(rest, "empty pseudo variable name"),
        (None, None) => error(rest, "empty variable name"),
        (Some(&first), _) if first.is_ascii_alphabetic() || first == b'_' => {
            let length = text::take_while(&mut rest, |byte| byte.is_ascii_alphanumeric() || byte == b'_').len();
            Ok(text::take(text, sigil + length))
        }
        _ => error(text, "invalid variable name"),
    }
}
