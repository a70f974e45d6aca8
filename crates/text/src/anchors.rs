//! Takes a text through the reader and the printer without losing what nothing uses, or the numbers of its metadata.
//!
//! Declarations and a list of metadata, the anchors, are appended to use every type, attribute group and node. Once the
//! module is printed, the list tells which number each node has got, and the anchors are taken out again.

use std::collections::{HashMap, HashSet};
use std::io::Write;

use crate::diagnostic::{BYTE_ORDER_MARK, Diagnostic, Result, fail};
use crate::lexer::{Lexer, Token};
use crate::read::outline::{Outline, Span};

const NAME: &str = "inbounds.anchor";

pub struct Anchored {
    text: Vec<u8>,
    /// The numbers of the source's nodes, in the order of the list.
    node_numbers: Vec<u32>,
    /// Items that the reader drops and that have only one spelling: comdats, summaries and aliases of types.
    verbatim: Vec<(Vec<u8>, Vec<u8>)>,
}

/// The tokens of an item, each with its text.
fn tokens(text: &[u8], span: Span) -> Vec<(Token, &[u8])> {
    let mut lexer = Lexer::new(&text[..span.end as usize], span.start as usize);
    let mut tokens = Vec::new();
    while lexer.token != Token::End {
        tokens.push((lexer.token, &text[lexer.start..lexer.end()]));
        lexer.advance();
    }
    tokens
}

fn defines_struct(tokens: &[(Token, &[u8])]) -> bool {
    matches!(tokens, [_, _, _, (_, b"{" | b"opaque"), ..] | [_, _, _, (_, b"<"), (_, b"{"), ..])
}

fn bytes(text: &[u8], span: Span) -> &[u8] {
    &text[span.start as usize..span.end as usize]
}

impl Anchored {
    pub fn new(source: &[u8]) -> std::result::Result<Anchored, Diagnostic> {
        Anchored::of(source).map_err(|error| error.into_diagnostic(source))
    }

    fn of(source: &[u8]) -> Result<Anchored> {
        let mut lexer = Lexer::new(source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source), 0);
        while lexer.token != Token::End {
            if lexer.at_word("uselistorder") || lexer.at_word("uselistorder_bb") {
                return fail(lexer.start, "the order of a use list would be lost");
            }
            lexer.advance();
        }
        let outline = Outline::new(source)?;
        let mut verbatim = [&outline.comdats[..], &outline.annotations].concat();
        let mut signatures = Vec::new();
        let (structs, aliases): (Vec<Span>, Vec<Span>) =
            outline.types.iter().partition(|&&span| defines_struct(&tokens(source, span)));
        let structs: Vec<&[u8]> = structs.into_iter().map(|span| tokens(source, span)[0].1).collect();
        signatures.extend(structs.iter().map(|name| [b"(", *name, b")"].concat()));
        // An alias of a pointer is only a spelling, and goes with it. So may one that names another alias.
        let structs: HashSet<&[u8]> = structs.into_iter().collect();
        let is_respelt = |&(token, text): &(Token, &[u8])| match token {
            Token::LocalName | Token::LocalNumber => !structs.contains(text),
            _ => matches!(text, b"*" | b"ptr"),
        };
        verbatim.extend(aliases.into_iter().filter(|&span| !tokens(source, span)[1..].iter().any(is_respelt)));
        for &span in &outline.attribute_groups {
            signatures.extend(tokens(source, span).get(1).map(|group| [b"() ", group.1].concat()));
        }

        let mut text = source.to_vec();
        for (index, signature) in signatures.iter().enumerate() {
            let _ = write!(text, "\ndeclare void @{NAME}.{index}");
            text.extend(signature);
        }
        let nodes: Vec<String> = outline.node_numbers.iter().map(|number| format!("!{number}")).collect();
        let _ = writeln!(text, "\n!{NAME} = !{{{}}}", nodes.join(", "));
        let named = |span| (tokens(source, span)[0].1.to_vec(), bytes(source, span).to_vec());
        Ok(Anchored { text, node_numbers: outline.node_numbers, verbatim: verbatim.into_iter().map(named).collect() })
    }

    /// The source with its anchors.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The items of the printed module without the anchors, and with the source's numbers for its nodes.
    pub fn release(&self, printed: &[u8]) -> std::result::Result<Vec<u8>, Diagnostic> {
        let outline = Outline::new(printed).map_err(|error| error.into_diagnostic(printed))?;
        let is_anchor = |span| {
            let names = |(token, text): &(Token, &[u8])| {
                matches!(token, Token::GlobalName | Token::MetadataName) && text[1..].starts_with(NAME.as_bytes())
            };
            tokens(printed, span).iter().any(names)
        };
        let list = outline.named_metadata.iter().copied().find(|&span| is_anchor(span));
        let entries = list.map(|span| list_entries(printed, span)).unwrap_or_default();
        if entries.len() != self.node_numbers.len() {
            return Err(Diagnostic::at(&self.text, 0, "some of the metadata would be lost"));
        }

        let nodes: HashMap<&[u8], Span> =
            outline.nodes.iter().map(|&span| (tokens(printed, span)[0].1, span)).collect();
        let mut numbers: HashMap<&[u8], u64> = HashMap::new();
        // Equal nodes have become one, and an expression is printed where it is used.
        let mut copies = Vec::new();
        for (&entry, &number) in entries.iter().zip(&self.node_numbers) {
            let definition = nodes.get(entry).map(|&span| &bytes(printed, span)[entry.len() + " = ".len()..]);
            if definition.is_some() && !numbers.contains_key(entry) {
                numbers.insert(entry, number.into());
            } else {
                copies.push((number, definition.unwrap_or(entry)));
            }
        }
        let mut unused_numbers = self.node_numbers.iter().max().map_or(0, |&last| u64::from(last) + 1)..;
        for &span in &outline.nodes {
            numbers.entry(tokens(printed, span)[0].1).or_insert_with(|| unused_numbers.next().unwrap_or_default());
        }

        let mut out = Vec::with_capacity(printed.len());
        let before_comdats = [&outline.properties, &outline.types, &outline.comdats];
        let others = [&outline.globals, &outline.attribute_groups, &outline.named_metadata, &outline.nodes];
        for &span in before_comdats.into_iter().chain(others).flatten().filter(|&&span| !is_anchor(span)) {
            renumber(bytes(printed, span), &numbers, &mut out);
        }
        for (number, definition) in copies {
            let _ = write!(out, "\n!{number} = ");
            renumber(definition, &numbers, &mut out);
        }
        let comdats: HashSet<&[u8]> = outline.comdats.iter().map(|&span| tokens(printed, span)[0].1).collect();
        for (_, item) in self.verbatim.iter().filter(|(name, _)| !comdats.contains(&name[..])) {
            out.push(b'\n');
            out.extend(item);
        }
        Ok(out)
    }
}

/// The text of each operand of `!name = !{...}`.
fn list_entries(text: &[u8], span: Span) -> Vec<&[u8]> {
    let mut lexer = Lexer::new(&text[..span.end as usize], span.start as usize);
    let mut entries = Vec::new();
    let mut depth = 0;
    let mut start = 0;
    while lexer.token != Token::End {
        match lexer.token {
            Token::OpenParen => depth += 1,
            Token::CloseParen => depth -= 1,
            Token::OpenBrace => start = lexer.end(),
            Token::Comma | Token::CloseBrace if depth == 0 && start < lexer.start => {
                entries.push(text[start..lexer.start].trim_ascii());
                start = lexer.end();
            }
            _ => {}
        }
        lexer.advance();
    }
    entries
}

fn renumber(text: &[u8], numbers: &HashMap<&[u8], u64>, out: &mut Vec<u8>) {
    let mut lexer = Lexer::new(text, 0);
    let mut copied = 0;
    while lexer.token != Token::End {
        if lexer.token == Token::MetadataNumber
            && let Some(number) = numbers.get(&text[lexer.start..lexer.end()])
        {
            out.extend(&text[copied..lexer.start]);
            let _ = write!(out, "!{number}");
            copied = lexer.end();
        }
        lexer.advance();
    }
    out.extend(&text[copied..]);
}
