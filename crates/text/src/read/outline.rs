//! Finds where each top-level item starts, without reading what is inside its brackets. The items can then be read
//! in the order that their references need, and on several threads.

use wide::u8x16;

use crate::diagnostic::{BYTE_ORDER_MARK, Error, Result};
use crate::lexer::{Lexer, Token, comment_end};

/// The fewest bytes of source that are worth a task.
pub const LEAST_BATCH: usize = 64 << 10;

/// An item's bytes, up to the start of the next item.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    /// Checks that reading the item has led exactly to the next one.
    pub fn expect_end(self, lexer: &Lexer) -> Result<()> {
        if lexer.start == self.end as usize { Ok(()) } else { Err(lexer.unexpected("a top-level definition")) }
    }
}

/// The items of each kind, in the order of the source.
#[derive(Default)]
pub struct Outline {
    /// The triple, the layout, the source name and module-level assembly.
    pub properties: Vec<Span>,
    pub types: Vec<Span>,
    pub comdats: Vec<Span>,
    /// Variables, aliases, ifuncs and functions.
    pub globals: Vec<Span>,
    pub attribute_groups: Vec<Span>,
    pub named_metadata: Vec<Span>,
    pub nodes: Vec<Span>,
    /// The number that each of `nodes` defines.
    pub node_numbers: Vec<u32>,
    /// Use-list orders and summary entries.
    pub annotations: Vec<Span>,
}

#[derive(Clone, Copy)]
enum Kind {
    Property,
    Type,
    Comdat,
    Global,
    AttributeGroup,
    NamedMetadata,
    Node(u32),
    Annotation,
}

impl Outline {
    pub fn new(source: &[u8]) -> Result<Outline> {
        let mut outline = Outline::default();
        let mut lexer = Lexer::new(source, if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
        let first = lexer.clone();
        // Whether a global has been named, and has not yet said what it is.
        let mut awaits_kind = false;
        let mut open: Option<(Kind, u32)> = None;
        while lexer.token != Token::End {
            let (token, mut start, word, number) = (lexer.token, lexer.start, lexer.peek_word(), lexer.number);
            match token {
                Token::OpenParen | Token::OpenBrace | Token::OpenBracket => {
                    lexer.seek(bracket_end(source, start).ok_or_else(|| unclosed_bracket(source, start))?);
                }
                Token::Invalid => return Err(lexer.unexpected("a token")),
                _ => lexer.advance(),
            }
            let kind = match token {
                Token::Word => match word {
                    b"define" | b"declare" => Kind::Global,
                    b"attributes" => Kind::AttributeGroup,
                    b"alias" | b"ifunc" => {
                        awaits_kind = false;
                        continue;
                    }
                    // Up to 3.6, a variable needed no name. It then starts with its line.
                    b"global" | b"constant" if !std::mem::take(&mut awaits_kind) => {
                        let from = open.map_or(first.start, |(_, previous)| previous as usize);
                        let line = memchr::memrchr(b'\n', &source[from..start])
                            .map(|at| Lexer::new(source, from + at).start.min(start));
                        start = line.unwrap_or(if open.is_some() { start } else { from });
                        Kind::Global
                    }
                    b"source_filename" | b"module" | b"deplibs" => Kind::Property,
                    b"target" if lexer.token != Token::OpenParen => Kind::Property,
                    b"uselistorder" | b"uselistorder_bb" => Kind::Annotation,
                    _ => continue,
                },
                _ if lexer.token != Token::Equals => continue,
                Token::MetadataNumber => {
                    Kind::Node(number.try_into().map_err(|_| Error::new(start, "the metadata number is too large"))?)
                }
                Token::GlobalName | Token::GlobalNumber => {
                    awaits_kind = true;
                    Kind::Global
                }
                Token::LocalName | Token::LocalNumber => Kind::Type,
                Token::ComdatName => Kind::Comdat,
                Token::MetadataName => Kind::NamedMetadata,
                Token::SummaryNumber => Kind::Annotation,
                _ => continue,
            };
            match open.replace((kind, start as u32)) {
                Some((kind, previous)) => outline.add(kind, Span { start: previous, end: start as u32 }),
                None if start != first.start => return Err(first.unexpected("a top-level definition")),
                None => {}
            }
        }
        match open {
            Some((kind, start)) => outline.add(kind, Span { start, end: source.len() as u32 }),
            None if first.token != Token::End => return Err(first.unexpected("a top-level definition")),
            None => {}
        }
        Ok(outline)
    }

    fn add(&mut self, kind: Kind, span: Span) {
        let list = match kind {
            Kind::Property => &mut self.properties,
            Kind::Type => &mut self.types,
            Kind::Comdat => &mut self.comdats,
            Kind::Global => &mut self.globals,
            Kind::AttributeGroup => &mut self.attribute_groups,
            Kind::NamedMetadata => &mut self.named_metadata,
            Kind::Annotation => &mut self.annotations,
            Kind::Node(number) => {
                self.node_numbers.push(number);
                &mut self.nodes
            }
        };
        list.push(span);
    }
}

/// The position after the bracket that closes the one at `start`. Only brackets of that shape are counted.
pub fn bracket_end(source: &[u8], start: usize) -> Option<usize> {
    let open = source[start];
    let close = if open == b'(' { b')' } else { open + 2 };
    let wanted = [open, close, b'"', b';', b'/'].map(u8x16::splat);
    let (mut at, mut depth) = (start + 1, 1u32);
    loop {
        let rest = source.get(at..).filter(|rest| !rest.is_empty())?;
        let block = u8x16::from_array(rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        }));
        let found = wanted.iter().fold(u8x16::splat(0), |found, &byte| found | block.simd_eq(byte)).to_bitmask();
        if found == 0 {
            at += 16;
            continue;
        }
        at += found.trailing_zeros() as usize;
        at = match source[at] {
            b'"' => at + 2 + memchr::memchr(b'"', &source[at + 1..])?,
            b';' | b'/' => comment_end(source, at)?,
            byte if byte == open => {
                depth += 1;
                at + 1
            }
            _ if depth == 1 => return Some(at + 1),
            _ => {
                depth -= 1;
                at + 1
            }
        };
    }
}

/// Finds, token by token, why the bracket at `start` has no end.
#[cold]
fn unclosed_bracket(source: &[u8], start: usize) -> Error {
    let mut lexer = Lexer::new(source, start);
    let mut open = Vec::new();
    loop {
        let innermost = open.last().copied().unwrap_or(start);
        match (lexer.token, source[innermost]) {
            (Token::OpenParen | Token::OpenBrace | Token::OpenBracket, _) => open.push(lexer.start),
            (Token::CloseParen, b'(') | (Token::CloseBrace, b'{') | (Token::CloseBracket, b'[') => _ = open.pop(),
            (Token::Invalid, _) => return lexer.unexpected("a token"),
            (Token::CloseParen | Token::CloseBrace | Token::CloseBracket | Token::End, bracket) => {
                return Error::new(innermost, format!("this '{}' is never closed", bracket as char));
            }
            _ => {}
        }
        lexer.advance();
    }
}
