//! Finds functions in the text of IR, which may be of any release, without parsing it.

use std::collections::{HashMap, HashSet};

pub struct Output {
    /// The lines of each function, from `define` to before the closing brace, without comments.
    pub functions: HashMap<String, Vec<String>>,
    /// Named types look like values, but are not to be generalized.
    pub types: HashSet<String>,
}

impl Output {
    /// Nothing if the text is not a module with a function.
    pub fn parse(text: &str) -> Option<Self> {
        let (mut functions, mut types) = (HashMap::new(), HashSet::new());
        let mut lines = text.lines().map(code);
        while let Some(line) = lines.next() {
            if let Some(name) = defined_function(line) {
                let body = [line].into_iter().chain(lines.by_ref().take_while(|line| *line != "}"));
                // A function printed twice is in a trace of passes, not in a module.
                if functions.insert(name.to_owned(), body.map(str::to_owned).collect()).is_some() {
                    return None;
                }
            } else if let Some((name, _)) = line.strip_prefix('%').and_then(|rest| rest.split_once(" = type ")) {
                types.insert(name.to_owned());
            }
        }
        (!functions.is_empty()).then_some(Self { functions, types })
    }
}

/// The characters of a line that are outside quotes, with their offsets.
pub fn unquoted(line: &str) -> impl Iterator<Item = (usize, char)> {
    let mut quoted = false;
    line.char_indices().filter(move |&(_, c)| {
        quoted ^= c == '"';
        !quoted && c != '"'
    })
}

/// A line without its comment.
pub fn code(line: &str) -> &str {
    line[..unquoted(line).find(|&(_, c)| c == ';').map_or(line.len(), |(at, _)| at)].trim_end()
}

/// The name that a text starts with, in its quotes if it has them.
pub fn leading_name(text: &str) -> &str {
    let length = match text.strip_prefix('"') {
        Some(rest) => rest.find('"').map_or(0, |end| end + 2),
        None => text.find(|c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c)).unwrap_or(text.len()),
    };
    &text[..length]
}

pub fn defined_function(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches([' ', '\t', '\u{feff}']).strip_prefix("define")?;
    let (at, _) = unquoted(rest).find(|&(_, c)| c == '@').filter(|_| rest.starts_with([' ', '\t']))?;
    Some(leading_name(&rest[at + 1..]))
}

pub fn defined_label(line: &str) -> Option<&str> {
    Some(leading_name(line)).filter(|name| !name.is_empty() && &line[name.len()..] == ":")
}
