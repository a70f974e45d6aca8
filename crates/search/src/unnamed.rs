//! Definitions that a text does not spell out: values, blocks and globals that are numbered by their order alone.
//!
//! ```text
//! define i8 @""(i8) {      ; @0, with the parameter %0 and the entry block %1
//!   add i8 %0, 1           ; %2
//! ```

use std::cell::OnceCell;
use std::ops::Range;

use inbounds_ir::Opcode;
use rustc_hash::FxHashMap;

use crate::symbols::{Kind, Role, Symbol, symbols};

/// The same as [`symbols`], and a definition for each number that is used but written nowhere. That of a value is its
/// opcode or its type, and that of a block has no bytes. `numerals` keeps the names of the globals that are `@""`.
pub fn symbols_with_unnamed<'a>(text: &'a [u8], numerals: &'a OnceCell<Vec<String>>) -> Vec<Symbol<'a>> {
    let mut found = symbols(text);
    number_globals(&mut found, numerals);
    find_addressed_blocks(text, &mut found);
    let mut used = FxHashMap::<_, Vec<usize>>::default();
    for (index, symbol) in found.iter().enumerate().filter(|entry| entry.1.role == Role::Use) {
        if let (Some(function), Some(number)) = (symbol.function, number_in(symbol.name)) {
            used.entry((function, number)).or_default().push(index);
        }
    }
    let is_definition = |symbol: &&Symbol| (symbol.kind, symbol.role) == (Kind::Function, Role::Definition);
    let functions: Vec<_> = found.iter().filter(is_definition).map(|it| (it.name, it.range.end)).collect();
    let limits = functions.iter().skip(1).map(|next| next.1).chain([text.len()]);
    for (&(function, start), limit) in functions.iter().zip(limits) {
        for (number, range, kind) in Numbering::of(&text[..limit], start) {
            let Some(uses) = used.get(&(function, number)) else { continue };
            uses.iter().for_each(|&index| found[index].kind = kind);
            found.push(Symbol {
                range,
                name: found[uses[0]].name,
                kind,
                role: Role::Definition,
                function: Some(function),
            });
        }
    }
    found.sort_by_key(|symbol| (symbol.range.start, symbol.range.end));
    // In a text that is not IR, what looks like a type may be a symbol already.
    found.dedup_by(|next, previous| next.range.start < previous.range.end);
    found
}

fn number_in(name: &[u8]) -> Option<u32> {
    str::from_utf8(name).ok().filter(|name| name.starts_with(|c: char| c.is_ascii_digit()))?.parse().ok()
}

fn number_globals<'a>(found: &mut [Symbol<'a>], numerals: &'a OnceCell<Vec<String>>) {
    let is_introduced =
        |symbol: &Symbol| matches!(symbol.kind, Kind::Function | Kind::Global) && symbol.role != Role::Use;
    let mut next = 0_u32;
    let mut numbers = Vec::new();
    for symbol in found.iter().filter(|symbol| is_introduced(symbol)) {
        if symbol.name.is_empty() {
            numbers.push(next.to_string());
            next = next.saturating_add(1);
        } else if let Some(number) = number_in(symbol.name).filter(|_| symbol.range.len() == symbol.name.len() + 1) {
            next = number.saturating_add(1);
        }
    }
    let mut numbers = numerals.get_or_init(|| numbers).iter().map(String::as_bytes);
    let mut latest = &b""[..];
    let mut functions = Vec::new();
    for symbol in found.iter_mut() {
        if symbol.name.is_empty() && is_introduced(symbol) {
            latest = numbers.next().unwrap_or_default();
            symbol.name = latest;
            functions.extend((symbol.kind == Kind::Function).then_some(latest));
        } else if symbol.function.is_some_and(<[u8]>::is_empty) {
            symbol.function = Some(latest);
        }
    }
    let functions: rustc_hash::FxHashSet<_> = functions.into_iter().collect();
    for symbol in found.iter_mut().filter(|symbol| symbol.kind == Kind::Global && functions.contains(symbol.name)) {
        symbol.kind = Kind::Function;
    }
}

/// The label in `blockaddress(@f, %label)` is one of `@f`, wherever that stands.
fn find_addressed_blocks(text: &[u8], found: &mut [Symbol]) {
    for index in 1..found.len() {
        let (function, label) = (&found[index - 1], &found[index]);
        let opening = text[..function.range.start].trim_ascii_end().strip_suffix(b"(");
        if opening.is_some_and(|before| before.trim_ascii_end().ends_with(b"blockaddress"))
            && text[function.range.end..label.range.start].trim_ascii() == b","
        {
            (found[index].kind, found[index].function) = (Kind::Label, Some(found[index - 1].name));
        }
    }
}

/// Counts through one function, whose instructions each start a line.
struct Numbering<'a> {
    text: &'a [u8],
    next: u32,
    unwritten: Vec<(u32, Range<usize>, Kind)>,
}

/// How many bytes a name, a keyword or a string takes.
fn word_length(text: &[u8]) -> usize {
    match text {
        [b'"', rest @ ..] => memchr::memchr(b'"', rest).map_or(1, |length| length + 2),
        _ => text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.$-".contains(byte)).count(),
    }
}

impl Numbering<'_> {
    /// `start` is just after the function's name.
    fn of(text: &[u8], start: usize) -> Vec<(u32, Range<usize>, Kind)> {
        let mut numbering = Numbering { text, next: 0, unwritten: Vec::new() };
        let end = numbering.parameters(start);
        numbering.body(end);
        numbering.unwritten
    }

    /// `name` is what follows the `%`, if anything is written.
    fn define(&mut self, name: Option<&[u8]>, place: Range<usize>, kind: Kind) {
        let number = match name {
            None | Some(b"\"\"") => {
                self.unwritten.push((self.next, place, kind));
                Some(self.next)
            }
            Some(name) => number_in(name),
        };
        self.next = number.map_or(self.next, |number| number.saturating_add(1));
    }

    /// Returns where they end.
    fn parameters(&mut self, mut at: usize) -> usize {
        let mut depth = 0;
        // The first word of the current parameter, and the last if that is a later one with a `%`.
        let (mut first, mut name) = (None, None);
        while let Some(&byte) = self.text.get(at) {
            let sigil = usize::from(byte == b'%');
            let end = (at + sigil + word_length(&self.text[at + sigil..])).max(at + 1);
            match byte {
                b';' => at += memchr::memchr(b'\n', &self.text[at..]).unwrap_or(self.text.len() - at) - 1,
                b',' | b')' if depth == 1 => {
                    if let Some(place) = first.take().filter(|place: &Range<usize>| self.text[place.clone()] != *b"...")
                    {
                        self.define(name.take(), place, Kind::Value);
                    }
                    if byte == b')' {
                        break;
                    }
                }
                b'(' if depth == 0 => depth = 1,
                _ if byte.is_ascii_whitespace() => {}
                _ => {
                    name = (sigil == 1 && first.is_some()).then(|| &self.text[at + 1..end]);
                    // The name of a type is a symbol already.
                    first.get_or_insert(if sigil == 1 { at..at } else { at..end });
                    depth += i32::from(b"([{<".contains(&byte)) - i32::from(b")]}>".contains(&byte));
                }
            }
            at = if byte == b';' { at + 1 } else { end };
        }
        at.min(self.text.len())
    }

    fn body(&mut self, header: usize) {
        let text = self.text;
        let mut needs_block = true;
        for end in memchr::memchr_iter(b'\n', &text[header..]) {
            let rest = &text[header + end + 1..];
            let whole = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
            let mut line = whole.trim_ascii_start();
            let place = |line: &[u8], length| {
                let start = header + end + 1 + whole.len() - line.len();
                start..start + length
            };
            if line.starts_with(b"}") {
                return;
            }
            line = line.strip_prefix(b"; <label>:").map_or(line, |label| {
                self.define(Some(&label[..word_length(label)]), place(whole, 0), Kind::Label);
                needs_block = false;
                &[]
            });
            if let (label, [b':', after @ ..]) = line.split_at(word_length(line)) {
                self.define(Some(label), place(whole, 0), Kind::Label);
                (line, needs_block) = (after.trim_ascii_start(), false);
            }
            let mut name = None;
            if let [b'%', rest @ ..] = line {
                let (written, after) = rest.split_at(word_length(rest));
                let Some(operation) = after.trim_ascii_start().strip_prefix(b"=") else { continue };
                (name, line) = (Some(written), operation.trim_ascii_start());
            }
            let word = &line[..word_length(line)];
            let is_tail_call = matches!(word, b"tail" | b"musttail" | b"notail");
            let Some(opcode) = Opcode::from_name(if is_tail_call { b"call" } else { word }) else { continue };
            if std::mem::replace(&mut needs_block, opcode.is_terminator()) {
                self.define(None, place(whole, 0), Kind::Label);
            }
            if name.is_some() || has_result(opcode, line) {
                self.define(name, place(line, word.len()), Kind::Value);
            }
        }
    }
}

fn has_result(opcode: Opcode, line: &[u8]) -> bool {
    if !opcode.is_call_like() {
        return opcode == Opcode::CatchSwitch
            || !(opcode.is_terminator() || matches!(opcode, Opcode::Store | Opcode::Fence));
    }
    let before_callee = line.split(|byte| b"@%(\"".contains(byte)).next().unwrap_or_default();
    !before_callee.split(u8::is_ascii_whitespace).any(|word| word == b"void")
}
