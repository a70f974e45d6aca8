//! The names in a text of IR. This reads no grammar, so it works for any release and on files that do not parse.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::words::is_name_byte;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    Function,
    Global,
    Type,
    Value,
    Label,
    /// A variable of FileCheck.
    CheckVariable,
    Metadata,
    AttributeGroup,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Role {
    Definition,
    /// A `declare`, or an `external` global.
    Declaration,
    Use,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Symbol<'a> {
    /// Its bytes in the text, sigil and quotes included. They are all on one line.
    pub range: Range<usize>,
    /// Without sigil or quotes.
    pub name: &'a [u8],
    pub kind: Kind,
    pub role: Role,
    /// For a value or a label, the name of its function.
    pub function: Option<&'a [u8]>,
}

/// The symbols in the order of the text. In comments, only globals and FileCheck's variables count.
pub fn symbols(text: &[u8]) -> Vec<Symbol<'_>> {
    let mut scanner =
        Scanner { text, at: 0, found: Vec::new(), place: Place::Outside, function: None, first_local: 0, last_code: 0 };
    while scanner.at < text.len() {
        scanner.line();
    }
    scanner.leave_function();
    let mut found = scanner.found;
    let introduced = || found.iter().filter(|symbol| symbol.role != Role::Use);
    let named = |kind| introduced().filter(|symbol| symbol.kind == kind).map(|symbol| symbol.name).collect();
    let (functions, types): (FxHashSet<_>, FxHashSet<_>) = (named(Kind::Function), named(Kind::Type));
    for symbol in found.iter_mut().filter(|symbol| symbol.role == Role::Use) {
        if symbol.kind == Kind::Global && functions.contains(symbol.name) {
            symbol.kind = Kind::Function;
        } else if symbol.kind == Kind::Type && symbol.function.is_some() && !types.contains(symbol.name) {
            symbol.kind = Kind::Value;
        }
        symbol.function = symbol.function.filter(|_| matches!(symbol.kind, Kind::Value | Kind::Label));
    }
    found
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    /// After `define` or `declare`.
    BeforeName(Role),
    /// Within so many parentheses after the name of a definition.
    Parameters(usize),
    /// Within so many braces after those.
    Body(usize),
}

struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    found: Vec<Symbol<'a>>,
    place: Place,
    function: Option<&'a [u8]>,
    /// Where the symbols of the current function start in `found`.
    first_local: usize,
    /// The last byte that is neither blank nor in a comment.
    last_code: u8,
}

fn is_in_name(byte: u8) -> bool {
    is_name_byte(byte) || matches!(byte, b'.' | b'-' | b'$')
}

/// The name or the string that `text` starts with, and how many bytes spell it.
fn name_at(text: &[u8]) -> (&[u8], usize) {
    if let [b'"', rest @ ..] = text {
        return memchr::memchr(b'"', rest).map_or((&[], 0), |length| (&rest[..length], length + 2));
    }
    let length = text.iter().take_while(|&&byte| is_in_name(byte)).count();
    (&text[..length], length)
}

/// The word after a `=`, if that comes next.
fn assigned(rest: &[u8]) -> Option<&[u8]> {
    rest.trim_ascii_start().strip_prefix(b"=").map(|value| name_at(value.trim_ascii_start()).0)
}

impl<'a> Scanner<'a> {
    fn line(&mut self) {
        let text = self.text;
        let end = memchr::memchr(b'\n', &text[self.at..]).map_or(text.len(), |length| self.at + length);
        let (start, mut in_comment) = (self.at, false);
        // The last byte that is not blank.
        let mut previous = b'\n';
        while self.at < end {
            let rest = &text[self.at..end];
            self.at += match rest {
                [b'[', b'[', after @ ..] if !after.starts_with(b"[") => self.check_variable(after),
                [b'@', ..] => self.sigil(rest, previous, in_comment),
                _ if in_comment => 1 + memchr::memchr2(b'[', b'@', &rest[1..]).unwrap_or(rest.len() - 1),
                [b';', ..] | [b'/', b'/', ..] => {
                    in_comment = true;
                    self.comment(rest)
                }
                [b'%' | b'!' | b'#', ..] => self.sigil(rest, previous, false),
                [b'}', ..] if self.at == start => {
                    self.leave_function();
                    1
                }
                [b'(' | b')' | b'{' | b'}', ..] => self.bracket(rest),
                [first, ..] if *first == b'"' || is_in_name(*first) => self.word(rest),
                _ => 1,
            };
            if !rest[0].is_ascii_whitespace() {
                previous = text[self.at - 1];
                self.last_code = if in_comment { self.last_code } else { previous };
            }
        }
        self.at = end + 1;
    }

    fn push(&mut self, range: Range<usize>, name: &'a [u8], kind: Kind, role: Role) {
        let may_be_local = matches!(kind, Kind::Value | Kind::Label) || (kind, role) == (Kind::Type, Role::Use);
        self.found.push(Symbol { range, name, kind, role, function: self.function.filter(|_| may_be_local) });
    }

    /// Like the next methods, returns how many bytes it has read.
    fn word(&mut self, rest: &'a [u8]) -> usize {
        let (word, length) = name_at(rest);
        if rest.get(length) == Some(&b':') {
            // The fields of a node of debug information look the same.
            if matches!(self.place, Place::Body(1..)) && !matches!(self.last_code, b'(' | b',') && !word.is_empty() {
                self.push(self.at..self.at + length, word, Kind::Label, Role::Definition);
            }
        } else if matches!(&rest[..length], b"define" | b"declare") {
            self.leave_function();
            self.place = Place::BeforeName(if word == b"define" { Role::Definition } else { Role::Declaration });
        }
        length.max(1)
    }

    /// Before LLVM 9, only a comment gave the number of an unnamed block.
    fn comment(&mut self, rest: &'a [u8]) -> usize {
        const PREFIX: &[u8] = b"; <label>:";
        let Some(label) = rest.strip_prefix(PREFIX).filter(|_| matches!(self.place, Place::Body(1..))) else {
            return 1;
        };
        let (start, length) = (self.at + PREFIX.len(), label.iter().take_while(|byte| byte.is_ascii_digit()).count());
        if length > 0 {
            self.push(start..start + length, &label[..length], Kind::Label, Role::Definition);
        }
        PREFIX.len() + length
    }

    fn bracket(&mut self, rest: &[u8]) -> usize {
        self.place = match (self.place, rest[0]) {
            (Place::Parameters(depth), b'(') => Place::Parameters(depth + 1),
            (Place::Parameters(0 | 1), b')') => Place::Body(0),
            (Place::Parameters(depth), b')') => Place::Parameters(depth - 1),
            (Place::Body(depth), b'{') => Place::Body(depth + 1),
            // If more follows on the line, this may be the end of prefix data.
            (Place::Body(1), b'}') if matches!(rest[1..].trim_ascii_start(), [] | [b';', ..]) => {
                self.leave_function();
                Place::Outside
            }
            (Place::Body(depth), b'}') => Place::Body(depth.saturating_sub(1)),
            (place, _) => place,
        };
        1
    }

    fn sigil(&mut self, rest: &'a [u8], previous: u8, in_comment: bool) -> usize {
        let (name, length) = name_at(&rest[1..]);
        let after = &rest[1 + length..];
        let value = assigned(after).filter(|_| !in_comment);
        let role = if value.is_some() { Role::Definition } else { Role::Use };
        let is_number = length > 0 && rest[1..=length].iter().all(u8::is_ascii_digit);
        let ends_parameter = matches!(after.trim_ascii_start(), [] | [b',' | b')' | b';', ..]);
        let (kind, role) = match (rest[0], self.place) {
            // Only a global is written with an empty name, which numbers it.
            _ if name.is_empty() && (length == 0 || rest[0] != b'@' || in_comment) => return 1,
            (b'@', Place::BeforeName(role)) if !in_comment => {
                self.place = Place::Outside;
                if role == Role::Definition {
                    (self.place, self.function, self.first_local) =
                        (Place::Parameters(0), Some(name), self.found.len());
                }
                (Kind::Function, role)
            }
            (b'@', _) if matches!(value, Some(b"external" | b"extern_weak")) => (Kind::Global, Role::Declaration),
            (b'@', _) => (Kind::Global, role),
            (b'%', _) if value == Some(b"type") => (Kind::Type, role),
            (b'%', _) if value.is_some() => (Kind::Value, role),
            (b'%', Place::Parameters(1)) if ends_parameter && !matches!(previous, b'(' | b',' | b'\n') => {
                (Kind::Value, Role::Definition)
            }
            // The end of the function tells values and labels from types.
            (b'%', _) => (Kind::Type, role),
            (b'!', _) if is_number || value.is_some() => (Kind::Metadata, role),
            (b'#', _) if is_number => (Kind::AttributeGroup, role),
            _ => return 1 + length,
        };
        self.push(self.at..self.at + 1 + length, name, kind, role);
        1 + length
    }

    /// `[[NAME]]`, `[[NAME:...]]`, or the same for a number: `[[#%x,NAME:]]`. `after` follows the brackets.
    fn check_variable(&mut self, after: &'a [u8]) -> usize {
        let mut rest = after;
        let is_number = rest.starts_with(b"#");
        if is_number {
            rest = rest[1..].trim_ascii_start();
            if let [b'%', format @ ..] = rest {
                let length = format.iter().take_while(|&&byte| is_in_name(byte) || byte == b'#').count();
                let format_end = format[length..].trim_ascii_start();
                rest = format_end.strip_prefix(b",").unwrap_or_default().trim_ascii_start();
            }
        }
        let sigil = usize::from(rest.starts_with(b"$"));
        let length = sigil + rest[sigil..].iter().take_while(|&&byte| is_name_byte(byte)).count();
        let role = match if is_number { rest[length..].trim_ascii_start() } else { &rest[length..] } {
            _ if length == sigil || rest[sigil].is_ascii_digit() => return 2,
            [b':', b':', ..] => return 2,
            [b':', ..] => Role::Definition,
            [b']', b']', ..] => Role::Use,
            [b'+' | b'-', ..] if is_number => Role::Use,
            _ => return 2,
        };
        let start = self.at + 2 + after.len() - rest.len();
        self.push(start..start + length, &rest[sigil..length], Kind::CheckVariable, role);
        start + length - self.at
    }

    fn leave_function(&mut self) {
        self.place = Place::Outside;
        if self.function.take().is_none() {
            return;
        }
        let locals = &mut self.found[self.first_local..];
        let named = |kind| locals.iter().filter(|symbol| symbol.kind == kind).map(|symbol| symbol.name).collect();
        let (values, labels): (FxHashSet<_>, FxHashSet<_>) = (named(Kind::Value), named(Kind::Label));
        for symbol in locals.iter_mut().filter(|symbol| (symbol.kind, symbol.role) == (Kind::Type, Role::Use)) {
            // A type may have the name of a value, as numbered ones often do.
            let before = ["alloca ", "load ", "getelementptr ", "inbounds ", " to ", " x ", "byval(", "sret("];
            let is_type = matches!(&self.text[symbol.range.end..], [b'*', ..] | [b' ', b'%' | b'@', ..])
                || before.iter().any(|word| self.text[..symbol.range.start].ends_with(word.as_bytes()));
            if labels.contains(symbol.name) && !is_type {
                symbol.kind = Kind::Label;
            } else if values.contains(symbol.name) && !is_type {
                symbol.kind = Kind::Value;
            }
        }
    }
}
