//! Runs statements, among them those that repeat or skip others: macros, `.rept`, `.irp` and `.if`.

use super::cursor::{Cursor, is_word_byte, lower_case, statements, token_length};
use super::{Parsed, Reader};
use crate::Refusal;

pub(super) const DEPTH_LIMIT: u32 = 200;
/// The bytes of text that one unit may expand to.
const WORK_LIMIT: usize = 1 << 28;

type Lines = [Vec<u8>];

#[derive(Clone)]
pub(super) struct Macro {
    /// Each with its default.
    parameters: Vec<(Vec<u8>, Vec<u8>)>,
    /// Whether the last takes all further arguments.
    is_variadic: bool,
    body: Vec<Vec<u8>>,
}

/// The directive that a statement starts with, behind any labels.
fn directive_of(statement: &[u8]) -> String {
    let mut cursor = Cursor(statement);
    loop {
        let word = cursor.word().unwrap_or_default();
        if word.is_empty() || !cursor.eat(":") {
            return lower_case(word);
        }
    }
}

fn opens_block(directive: &str) -> bool {
    directive.starts_with(".if") || matches!(directive, ".rept" | ".irp" | ".irpc" | ".macro")
}

/// The statements up to the end of a block or its next `.else`, and the rest from there on.
fn split_block(lines: &Lines) -> Parsed<(&Lines, &Lines)> {
    let mut depth = 0;
    for (index, line) in lines.iter().enumerate() {
        match &*directive_of(line) {
            ".endif" | ".endr" | ".endm" | ".else" | ".elseif" if depth == 0 => return Ok(lines.split_at(index)),
            ".endif" | ".endr" | ".endm" => depth -= 1,
            other if opens_block(other) => depth += 1,
            _ => {}
        }
    }
    Err("a block that is not closed".to_owned())
}

/// Commas separate arguments, and so does a space that is not beside an operator.
fn split_arguments(mut text: &[u8]) -> Vec<Vec<u8>> {
    let is_operator = |byte: Option<&u8>| byte.is_some_and(|byte| b"+-*/|&^<>=,".contains(byte));
    let mut arguments = vec![Vec::new()];
    let mut depth = 0;
    while !text.is_empty() {
        let (token, rest) = text.split_at(token_length(text));
        text = rest;
        let current = arguments.last_mut().expect("an argument");
        match token {
            b"," if depth == 0 => arguments.push(Vec::new()),
            b" " | b"\t" if depth == 0 => {
                text = text.trim_ascii_start();
                if !current.is_empty() && !text.is_empty() && !is_operator(current.last()) && !is_operator(text.first())
                {
                    arguments.push(Vec::new());
                }
            }
            [b'"', inner @ .., b'"'] if depth == 0 => current.extend_from_slice(inner),
            _ => {
                depth += i32::from(matches!(token, b"(" | b"[")) - i32::from(matches!(token, b")" | b"]"));
                current.extend_from_slice(token);
            }
        }
    }
    arguments.pop_if(|last| last.is_empty());
    arguments
}

impl Reader<'_, '_> {
    pub(super) fn run(&mut self, mut lines: &Lines) -> Result<(), Refusal> {
        while let [line, rest @ ..] = lines {
            lines = rest;
            let refuse = |what: String| {
                Refusal::new(format_args!("{what} in the assembly '{}'", String::from_utf8_lossy(line.trim_ascii())))
            };
            self.charge(line.len()).map_err(refuse)?;
            let mut cursor = Cursor(line);
            if self.labels_and_assignment(&mut cursor).map_err(refuse)? {
                continue;
            }
            let word = cursor.word().ok_or_else(|| refuse(cursor.unexpected()))?;
            let name = lower_case(word);
            if name.starts_with(".if") {
                let chosen = self.choose_branch(&name, cursor, &mut lines).map_err(refuse)?;
                self.run_nested(chosen)?;
            } else if opens_block(&name) {
                let (body, rest) = split_block(lines).map_err(refuse)?;
                lines = &rest[1..];
                let expansion = self.block(&name, &mut cursor, body).map_err(refuse)?;
                self.run_nested(&statements(&expansion))?;
            } else if let Some(called) = self.state.definitions.macros.get(word).cloned() {
                let expansion = self.call(called, cursor.take_rest()).map_err(refuse)?;
                self.run_nested(&statements(&expansion))?;
            } else if name == ".purgem" {
                self.state.definitions.macros.remove(cursor.take_rest());
            } else {
                self.statement(&name, &mut cursor).map_err(refuse)?;
            }
        }
        Ok(())
    }

    pub(super) fn charge(&mut self, bytes: usize) -> Parsed {
        self.state.work = self.state.work.saturating_add(bytes);
        if self.state.work > WORK_LIMIT { Err("an expansion to more than 256 MiB".to_owned()) } else { Ok(()) }
    }

    fn run_nested(&mut self, lines: &Lines) -> Result<(), Refusal> {
        if self.depth == DEPTH_LIMIT {
            return Err(Refusal::new(format_args!(
                "macros and blocks of assembly nested more than {DEPTH_LIMIT} deep"
            )));
        }
        self.depth += 1;
        self.run(lines)?;
        self.depth -= 1;
        Ok(())
    }

    /// Takes all up to `.endif`, and returns the statements that are to run.
    fn choose_branch<'l>(&mut self, name: &str, mut cursor: Cursor, lines: &mut &'l Lines) -> Parsed<&'l Lines> {
        let mut holds = self.condition(name, &mut cursor)?;
        let mut chosen = None;
        loop {
            let (body, rest) = split_block(lines)?;
            *lines = &rest[1..];
            chosen = chosen.or(holds.then_some(body));
            let mut cursor = Cursor(&rest[0]);
            holds = match &*lower_case(cursor.word().unwrap_or_default()) {
                ".endif" => return Ok(chosen.unwrap_or_default()),
                ".else" => true,
                ".elseif" => chosen.is_none() && self.number(&mut cursor)? != 0,
                _ => return Err("an .if without its .endif".to_owned()),
            };
        }
    }

    fn condition(&mut self, name: &str, cursor: &mut Cursor) -> Parsed<bool> {
        Ok(match name {
            ".if" | ".ifne" => self.number(cursor)? != 0,
            ".ifeq" => self.number(cursor)? == 0,
            ".ifgt" => self.number(cursor)? > 0,
            ".ifge" => self.number(cursor)? >= 0,
            ".iflt" => self.number(cursor)? < 0,
            ".ifle" => self.number(cursor)? <= 0,
            ".ifb" | ".ifnb" => cursor.is_at_end() == (name == ".ifb"),
            ".ifc" | ".ifnc" => {
                let mut sides = cursor.take_rest().splitn(2, |&byte| byte == b',').map(<[u8]>::trim_ascii);
                (sides.next() == sides.next()) == (name == ".ifc")
            }
            // Functions are assembled apart from each other, so only the module's assembly knows what comes before it.
            ".ifdef" | ".ifndef" if self.state.function.is_none() => {
                let symbol = self.m.sym(cursor.name()?);
                let is_defined = self.state.named_labels.contains_key(&symbol)
                    || self.state.definitions.constants.contains_key(&symbol);
                is_defined == (name == ".ifdef")
            }
            _ => return Err(format!("the directive {name}")),
        })
    }

    /// The text that a block stands for.
    fn block(&mut self, name: &str, cursor: &mut Cursor, body: &Lines) -> Parsed<Vec<u8>> {
        if name == ".rept" {
            let count = self.number(cursor)?.max(0) as usize;
            let once = self.substitute(body, &[])?;
            self.charge(once.len().saturating_mul(count))?;
            return Ok(once.repeat(count));
        }
        let first = cursor.name()?;
        cursor.eat(",");
        let arguments = split_arguments(cursor.take_rest());
        if name == ".macro" {
            let is_variadic = arguments.last().is_some_and(|last| last.ends_with(b":vararg"));
            let parameter = |text: &Vec<u8>| {
                let default = text.splitn(2, |&byte| byte == b'=').nth(1).unwrap_or_default();
                (Cursor(text).word().unwrap_or_default().to_vec(), default.to_vec())
            };
            let parameters = arguments.iter().map(parameter).collect();
            self.state.definitions.macros.insert(first, Macro { parameters, is_variadic, body: body.to_vec() });
            return Ok(Vec::new());
        }
        let values =
            if name == ".irpc" { arguments.concat().into_iter().map(|byte| vec![byte]).collect() } else { arguments };
        let rounds = values.into_iter().map(|value| self.substitute(body, &[(first.clone(), value)]));
        Ok(rounds.collect::<Parsed<Vec<_>>>()?.concat())
    }

    fn call(&mut self, mut called: Macro, arguments: &[u8]) -> Parsed<Vec<u8>> {
        let mut arguments = split_arguments(arguments);
        let count = called.parameters.len();
        if called.is_variadic && arguments.len() > count {
            let rest = arguments.split_off(count - 1).join(&b',');
            arguments.push(rest);
        }
        for (position, argument) in arguments.into_iter().enumerate().filter(|(_, argument)| !argument.is_empty()) {
            let mut cursor = Cursor(&argument);
            let key = cursor.word();
            match called.parameters.iter().position(|parameter| Some(&*parameter.0) == key) {
                Some(named) if cursor.eat("=") => called.parameters[named].1 = cursor.take_rest().to_vec(),
                _ if position < count => called.parameters[position].1 = argument,
                _ => return Err("more arguments than the macro has".to_owned()),
            }
        }
        self.state.expansion_count += 1;
        self.substitute(&called.body, &called.parameters)
    }

    fn substitute(&mut self, body: &Lines, values: &[(Vec<u8>, Vec<u8>)]) -> Parsed<Vec<u8>> {
        let mut out = Vec::new();
        for line in body {
            let mut parts = line.split(|&byte| byte == b'\\');
            out.extend_from_slice(parts.next().unwrap_or_default());
            for part in parts {
                let (word, rest) = part.split_at(part.iter().take_while(|&&byte| is_word_byte(byte)).count());
                match (values.iter().find(|entry| entry.0 == word), part) {
                    (Some((_, value)), _) => {
                        self.charge(value.len())?;
                        out.extend(value.iter().chain(rest));
                    }
                    (None, [b'(', b')', rest @ ..]) if !values.is_empty() => out.extend_from_slice(rest),
                    (None, [b'@', rest @ ..]) => {
                        // Functions count apart from each other, and must still not make the same label twice.
                        let function =
                            self.state.function.map(|id| format!("{}0000", id.index() + 1)).unwrap_or_default();
                        out.extend(
                            format!("{function}{}", self.state.expansion_count.saturating_sub(1))
                                .as_bytes()
                                .iter()
                                .chain(rest),
                        );
                    }
                    (None, _) => out.extend(b"\\".iter().chain(part)),
                }
            }
            out.push(b'\n');
            self.charge(line.len())?;
        }
        Ok(out)
    }
}
