//! Finds a global or an instruction in the source again, so that later errors can point at it.

use inbounds_ir::Opcode;

use super::declarations::{find_name, skip};
use super::outline::{Outline, bracket_end};
use super::reader::Map;
use crate::diagnostic::Diagnostic;
use crate::lexer::{Lexer, Token};

/// A message about the global called `name` (for an unnamed one, its number), or about the instruction of that
/// function which has so many before it. `None` if the source does not define the global.
pub fn locate(source: &[u8], name: &[u8], instruction: Option<usize>, cause: &str) -> Option<Diagnostic> {
    let (name_start, starts) = Places::new(source).of(name)?;
    Some(Diagnostic::at(source, instruction.and_then(|index| Some(starts.get(index)?.0)).unwrap_or(name_start), cause))
}

/// Where the globals of a text are.
pub struct Places<'a> {
    source: &'a [u8],
    /// The offset of each name, and the end of its item. An unnamed global has its place among those for a key.
    globals: Map<Result<Vec<u8>, usize>, (usize, usize)>,
}

impl<'a> Places<'a> {
    pub fn new(source: &'a [u8]) -> Places<'a> {
        let spans = Outline::new(source).map(|outline| outline.globals).unwrap_or_default();
        let mut ordinals = 0..;
        let named = spans.iter().filter_map(|&span| {
            let lexer = find_name(source, span).ok()?;
            let is_unnamed = lexer.token == Token::GlobalNumber || lexer.decoded().is_empty();
            let key = if is_unnamed { Err(ordinals.next()?) } else { Ok(lexer.decoded().into()) };
            Some((key, (lexer.start, span.end as usize)))
        });
        Places { source, globals: named.collect() }
    }

    /// The offset of a global's name, and those of its instructions. Unnamed globals count from 0 without gaps.
    pub fn of(&self, name: &[u8]) -> Option<(usize, Vec<(usize, Opcode)>)> {
        let unnamed = || self.globals.get(&Err(str::from_utf8(name).ok()?.parse().ok()?));
        let &(name_start, end) = self.globals.get(&Ok(name.into())).or_else(unnamed)?;
        let mut lexer = Lexer::new(self.source, name_start);
        // The body is the item's last brace.
        let mut body = None;
        while lexer.start < end {
            body = Some(lexer.start).filter(|_| lexer.token == Token::OpenBrace).or(body);
            skip(&mut lexer, self.source);
        }
        Some((name_start, body.map(|body| instruction_starts(self.source, body)).unwrap_or_default()))
    }
}

fn instruction_starts(source: &[u8], body: usize) -> Vec<(usize, Opcode)> {
    let end = bracket_end(source, body).unwrap_or(source.len());
    let mut lexer = Lexer::new(&source[..end], body + 1);
    let mut starts = Vec::new();
    let (mut prefix_start, mut previous_start) = (None, 0);
    while lexer.token != Token::End {
        match (lexer.token, lexer.text) {
            (Token::Equals, _) => prefix_start = Some(previous_start),
            (Token::Word, b"tail" | b"musttail" | b"notail") => prefix_start = prefix_start.or(Some(lexer.start)),
            (Token::GlobalName, b"llvm.dbg.value" | b"llvm.dbg.declare" | b"llvm.dbg.assign" | b"llvm.dbg.label") => {
                starts.pop();
            }
            (Token::Word, word) if let Some(opcode) = instruction_at(&lexer) => {
                starts.push((prefix_start.take().unwrap_or(lexer.start), opcode));
                if word == b"atomicrmw" {
                    lexer.advance();
                    lexer.eat_word("volatile");
                }
            }
            _ => prefix_start = None,
        }
        previous_start = lexer.start;
        skip(&mut lexer, &source[..end]);
    }
    starts
}

/// An opcode starts an instruction unless parentheses follow it and its flags, as in a constant expression.
fn instruction_at(lexer: &Lexer) -> Option<Opcode> {
    let mut after = lexer.clone();
    after.advance();
    while matches!(after.peek_word(), b"inbounds" | b"nusw" | b"nuw" | b"nsw" | b"inrange") {
        after.advance();
    }
    Opcode::from_name(lexer.text).filter(|_| after.token != Token::OpenParen)
}
