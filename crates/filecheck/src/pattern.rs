//! The pattern of one directive: fixed text, `{{regex}}` and `[[variable]]` blocks.

use std::borrow::Cow;
use std::ops::Range;

use crate::Options;
use crate::format::Format;
use crate::numeric::{self, Expression, NoValue};
use crate::regex::{self, Anchor, Match, Node, Program, TooCostly};
use crate::source::{Error, error};
use crate::text::{self, eat, show};
use crate::variables::{Variables, take_name};

enum Piece<'a> {
    Text(&'a [u8]),
    Regex { nodes: Vec<Node>, source: Cow<'a, [u8]> },
    Open(usize),
    Close(usize),
    String(&'a [u8]),
    Number { source: &'a [u8], expression: Expression<'a>, format: Format },
}

struct Definition<'a> {
    name: &'a [u8],
    group: usize,
    /// Present for a numeric variable.
    format: Option<Format>,
}

#[derive(Default)]
pub struct Pattern<'a> {
    pieces: Vec<Piece<'a>>,
    definitions: Vec<Definition<'a>>,
    groups: usize,
    ignore_case: bool,
}

impl<'a> Pattern<'a> {
    pub fn literal(text: &'a [u8], options: &Options) -> Self {
        Self { pieces: vec![Piece::Text(text)], ignore_case: options.ignore_case, ..Self::default() }
    }

    /// Matches the newline before an empty line.
    pub fn empty_line() -> Self {
        let nodes = vec![Node::Byte(b'\n'), Node::Anchor(Anchor::LineEnd)];
        Self { pieces: vec![Piece::Regex { nodes, source: b"(\n$)".into() }], ..Self::default() }
    }

    pub fn parse(
        mut text: &'a [u8],
        full_line: bool,
        line: Option<usize>,
        options: &Options,
        variables: &mut Variables<'a>,
    ) -> Result<Self, Error<'a>> {
        let mut pattern = Self { ignore_case: options.ignore_case, ..Self::default() };
        let (line_start, line_end): (&[u8], &[u8]) =
            if options.strict_whitespace { (b"^", b"$") } else { (b"^ *", b" *$") };
        if full_line {
            pattern.push_regex(line_start.into(), text)?;
        }
        while !text.is_empty() {
            let start = text;
            if eat(&mut text, "{{") {
                let Some(length) = text.windows(2).position(|pair| pair == b"}}") else {
                    return error(start, "found start of regex string with no end '}}'");
                };
                let source = &text::take(&mut text, length + 2)[..length];
                let group = source.contains(&b'|').then(|| pattern.open_group());
                pattern.push_regex(source.into(), source)?;
                pattern.pieces.extend(group.map(Piece::Close));
            } else if !text.starts_with(b"[[[") && eat(&mut text, "[[") {
                let Some(length) = block_length(text)? else {
                    return error(start, "Invalid substitution block, no ]] found");
                };
                pattern.push_block(&text::take(&mut text, length + 2)[..length], line, variables)?;
            } else {
                let next_block = memchr::memchr2_iter(b'{', b'[', &text[1..])
                    .find(|&before| text.get(before + 2) == Some(&text[before + 1]));
                let length = next_block.map_or(text.len(), |before| before + 1);
                pattern.pieces.push(Piece::Text(text::take(&mut text, length)));
            }
        }
        if full_line {
            pattern.push_regex(line_end.into(), text)?;
        }
        Ok(pattern)
    }

    fn open_group(&mut self) -> usize {
        self.groups += 1;
        self.pieces.push(Piece::Open(self.groups));
        self.groups
    }

    fn push_regex(&mut self, source: Cow<'a, [u8]>, at: &'a [u8]) -> Result<(), Error<'a>> {
        let nodes = regex::parse(&source, &mut self.groups, self.ignore_case)
            .or_else(|cause| error(at, format!("invalid regex: {cause}")))?;
        self.pieces.push(Piece::Regex { nodes, source });
        Ok(())
    }

    fn push_block(
        &mut self,
        block: &'a [u8],
        line: Option<usize>,
        variables: &mut Variables<'a>,
    ) -> Result<(), Error<'a>> {
        if let Some(numeric) = block.strip_prefix(b"#") {
            return self.push_numeric(numeric, numeric::parse_block(numeric, false, line, variables)?);
        }
        let colon = block.iter().position(|&byte| byte == b':');
        if let Some(blank) = block[..colon.unwrap_or(block.len())].iter().position(|&byte| text::is_blank(byte)) {
            return error(&block[blank..], "unexpected whitespace");
        }
        let mut rest = block;
        let name = take_name(&mut rest)?;
        if colon.is_some() {
            if name.starts_with(b"@") || !eat(&mut rest, ":") {
                return error(name, "invalid name in string variable definition");
            }
            if variables.numbers.contains_key(name) {
                return error(name, format!("numeric variable with name '{}' already exists", show(name)));
            }
            variables.string_names.insert(name);
            let group = self.open_group();
            if !rest.is_empty() {
                self.push_regex(rest.into(), rest)?;
            }
            self.pieces.push(Piece::Close(group));
            self.definitions.push(Definition { name, group, format: None });
        } else if name.starts_with(b"@") {
            self.push_numeric(block, numeric::parse_block(block, true, line, variables)?)?;
        } else if !rest.is_empty() {
            return error(name, "invalid name in string variable use");
        } else if let Some(&Definition { group, .. }) =
            self.definitions.iter().rfind(|earlier| earlier.name == name && earlier.format.is_none())
        {
            let source = format!("\\{group}").into_bytes().into();
            self.pieces.push(Piece::Regex { nodes: vec![Node::BackReference(group)], source });
        } else {
            self.pieces.push(Piece::String(name));
        }
        Ok(())
    }

    fn push_numeric(&mut self, source: &'a [u8], block: numeric::Block<'a>) -> Result<(), Error<'a>> {
        let numeric::Block { format, defines, expression } = block;
        let definition = defines.map(|name| Definition { name, group: self.open_group(), format: Some(format) });
        match expression {
            Some(expression) => self.pieces.push(Piece::Number { source, expression, format }),
            None => self.push_regex(format.wildcard().into_bytes().into(), source)?,
        }
        self.pieces.extend(definition.as_ref().map(|it| Piece::Close(it.group)));
        self.definitions.extend(definition);
        Ok(())
    }

    pub fn has_variables(&self) -> bool {
        self.definitions.iter().any(|definition| definition.format.is_none())
            || self.pieces.iter().any(|piece| matches!(piece, Piece::String(_) | Piece::Number { .. }))
    }

    /// Finds the first match and defines the pattern's variables from it. `at` locates the pattern for an error.
    pub fn search(
        &self,
        text: &'a [u8],
        at: &'a [u8],
        variables: &mut Variables<'a>,
        program: &mut Program,
    ) -> Result<Option<Match>, Vec<Error<'a>>> {
        program.reset(self.ignore_case);
        let mut errors = Vec::new();
        let undefined = |name| Error { at: name, message: format!("undefined variable: {}", show(name)) };
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => program.push_literal(text),
                Piece::Regex { nodes, .. } => program.push_nodes(nodes),
                Piece::Open(group) => program.open_group(*group),
                Piece::Close(group) => program.close_group(*group),
                Piece::String(name) => match variables.strings.get(name) {
                    Some(value) => program.push_literal(value),
                    None => errors.push(undefined(*name)),
                },
                Piece::Number { source, expression, format } => {
                    match expression.evaluate(variables).and_then(|it| format.print(&it).ok_or(NoValue::Overflow)) {
                        Ok(value) => program.push_literal(value.as_bytes()),
                        Err(NoValue::Undefined(names)) => errors.extend(names.into_iter().map(undefined)),
                        Err(NoValue::Overflow) => errors.push(Error {
                            at: source,
                            message: "unable to substitute variable or numeric expression: overflow error".into(),
                        }),
                    }
                }
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        let too_costly = "pattern is too costly to match: simplify its repetitions or back references";
        let found = program.find(text).map_err(|TooCostly| vec![Error { at, message: too_costly.into() }])?;
        if let Some(found) = &found {
            for definition in &self.definitions {
                let value = &text[found.group(definition.group)];
                match (definition.format, definition.format.and_then(|_| variables.numbers.get_mut(definition.name))) {
                    (Some(format), Some(variable)) => variable.value = format.read(value),
                    _ => drop(variables.strings.insert(definition.name, value)),
                }
            }
        }
        Ok(found)
    }

    /// A note for each variable or expression that the pattern uses and that has a value.
    pub fn substitution_notes(&self, variables: &Variables<'a>) -> Vec<String> {
        let note = |piece: &Piece<'a>| {
            let (source, value) = match piece {
                Piece::String(name) => (name, quoted(variables.strings.get(name)?)),
                Piece::Number { source, expression, format } => {
                    (source, quoted(format.print(&expression.evaluate(variables).ok()?)?.as_bytes()))
                }
                _ => return None,
            };
            Some(format!("with \"{}\" equal to {value}", escaped(source)))
        };
        self.pieces.iter().filter_map(note).collect()
    }

    pub fn capture_notes(&self, found: &Match) -> Vec<(Range<usize>, String)> {
        let note = |it: &Definition| (found.group(it.group), format!("captured var \"{}\"", show(it.name)));
        self.definitions.iter().map(note).collect()
    }

    /// The text that near misses are measured against: the fixed text, or else the pattern as one regular expression.
    pub fn example(&self) -> Vec<u8> {
        let is_fixed = matches!(self.pieces[..], [Piece::Text(_)]);
        let mut example = Vec::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => {
                    for &byte in *text {
                        example.extend((!is_fixed && b"()^$|*+?.[]\\{}".contains(&byte)).then_some(b'\\'));
                        example.push(byte);
                    }
                }
                Piece::Regex { source, .. } => example.extend_from_slice(source),
                Piece::Open(_) => example.push(b'('),
                Piece::Close(_) => example.push(b')'),
                Piece::String(_) | Piece::Number { .. } => {}
            }
        }
        example
    }
}

/// The distance to the `]]` that closes a block, past any brackets of a regular expression inside.
fn block_length(text: &[u8]) -> Result<Option<usize>, Error<'_>> {
    let (mut at, mut depth) = (0, 0usize);
    while let Some(byte) = text.get(at) {
        match byte {
            b']' if depth > 0 => depth -= 1,
            b']' if text.get(at + 1) == Some(&b']') => return Ok(Some(at)),
            b']' => return error(&text[at..], UNOPENED_BRACKET),
            b'[' => depth += 1,
            b'\\' => at += 1,
            _ => {}
        }
        at += 1;
    }
    Ok(None)
}

/// The one error of syntax for which FileCheck exits with 1.
pub const UNOPENED_BRACKET: &str = "missing closing \"]\" for regex variable";

fn is_plain(byte: &u8) -> bool {
    matches!(byte, b' '..=b'~') && *byte != b'"'
}

fn quoted(value: &[u8]) -> String {
    match value.iter().all(is_plain) {
        true => format!("\"{}\"", show(value)),
        false => format!("\"{}\" (escaped value)", escaped(value)),
    }
}

fn escaped(text: &[u8]) -> String {
    let escape = |byte: &u8| match byte {
        b'\\' | b'\t' | b'\n' | b'"' => byte.escape_ascii().to_string(),
        _ if is_plain(byte) => char::from(*byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    text.iter().map(escape).collect()
}
