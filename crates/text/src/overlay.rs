//! Lays a module's printed text over the source that it came from, so that the comments and the layout of that survive.
//!
//! The result always has exactly the printed code. Matching it with the source only decides where comments go.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use inbounds_ir::{IntrinsicSpec, Opcode};

use crate::diagnostic::{BYTE_ORDER_MARK, Diagnostic, Result};
use crate::lexer::{Lexer, Token};
use crate::read::outline::{Outline, Span};

/// How far ahead a statement's counterpart is looked for.
const WINDOW: usize = 16;

/// The lines of one top-level item or instruction, or a label, or a function's header or closing brace.
struct Statement<'a> {
    /// The bytes between the tokens are white space and comments.
    tokens: Vec<(Token, Range<usize>)>,
    text: &'a [u8],
}

struct Item<'a> {
    /// Its place in [`KINDS`].
    kind: usize,
    key: Vec<u8>,
    statements: Vec<Statement<'a>>,
}

/// In the order in which they are printed.
const KINDS: [fn(&Outline) -> &Vec<Span>; 8] = [
    |outline| &outline.properties,
    |outline| &outline.types,
    |outline| &outline.comdats,
    |outline| &outline.globals,
    |outline| &outline.attribute_groups,
    |outline| &outline.named_metadata,
    |outline| &outline.nodes,
    |outline| &outline.annotations,
];
const PROPERTIES: usize = 0;

impl<'a> Statement<'a> {
    fn range(&self) -> Range<usize> {
        self.tokens[0].1.start..self.tokens[self.tokens.len() - 1].1.end
    }

    fn words(&self) -> impl Iterator<Item = &'a [u8]> {
        self.tokens.iter().map(|token| &self.text[token.1.clone()])
    }

    /// A name if it defines one, and otherwise the opcode. Numbers shift, so they do not count.
    fn key(&self) -> &'a [u8] {
        self.words().nth(if self.tokens[0].0 == Token::LocalNumber { 2 } else { 0 }).unwrap_or_default()
    }

    /// Leaves out the alignment of an access, which the printer adds.
    fn without_alignment(&mut self) {
        let is_plain_access = |word: &[u8]| matches!(word, b"load" | b"store" | b"alloca" | b"cmpxchg" | b"atomicrmw");
        let words: Vec<&[u8]> = self.words().collect();
        if let [.., b",", b"align", _] = *words
            && words.iter().take(3).any(|word| is_plain_access(word))
            && !words.contains(&&b"atomic"[..])
        {
            self.tokens.truncate(words.len() - 3);
        }
    }
}

fn statements(text: &[u8], span: Span) -> Vec<Statement<'_>> {
    let mut lexer = Lexer::new(&text[..span.end as usize], span.start as usize);
    let is_definition = lexer.at_word("define");
    let (mut list, mut depth, mut previous) = (Vec::<Statement>::new(), 0i32, (Token::End, 0));
    while lexer.token != Token::End {
        let starts_line = text[previous.1.min(lexer.start)..lexer.start].contains(&b'\n');
        let may_start = match lexer.token {
            Token::Label | Token::LabelNumber | Token::CloseBrace | Token::RecordName => true,
            Token::LocalName | Token::LocalNumber => lexer.next_token() == Token::Equals,
            Token::Word => {
                Opcode::from_name(lexer.text).is_some()
                    || matches!(lexer.text, b"tail" | b"musttail" | b"notail" | b"volatile" | b"uselistorder")
            }
            _ => false,
        };
        let is_in_body = is_definition && depth == 1 && previous.0 != Token::Equals;
        if list.is_empty() || (is_in_body && may_start && (starts_line || previous.0 == Token::Label)) {
            list.push(Statement { tokens: Vec::new(), text });
        }
        match lexer.token {
            Token::OpenParen | Token::OpenBrace | Token::OpenBracket => depth += 1,
            Token::CloseParen | Token::CloseBrace | Token::CloseBracket => depth -= 1,
            _ => {}
        }
        list.last_mut()
            .into_iter()
            .for_each(|statement| statement.tokens.push((lexer.token, lexer.start..lexer.end())));
        previous = (lexer.token, lexer.end());
        lexer.advance();
    }
    list
}

fn items(text: &[u8]) -> Result<Vec<Item<'_>>> {
    let outline = Outline::new(text)?;
    let mut items = Vec::new();
    for (kind, spans) in KINDS.iter().enumerate() {
        for &span in spans(&outline) {
            let statements = statements(text, span);
            let first = &statements[0];
            let key = match first.words().next().unwrap_or_default() {
                b"define" | b"declare" => {
                    let name = first.words().find(|word| word.starts_with(b"@")).unwrap_or(b"@");
                    // The types in the name of an intrinsic change.
                    IntrinsicSpec::find(&name[1..]).map_or(name, |spec| spec.stem.as_bytes()).to_vec()
                }
                _ => first.words().take(2).flatten().copied().collect(),
            };
            items.push(Item { kind, key, statements });
        }
    }
    items.sort_by_key(|item| item.statements[0].range().start);
    Ok(items)
}

struct Merger<'a> {
    source: &'a [u8],
    /// How much of the source has been dealt with.
    done: usize,
    out: Vec<u8>,
    newline: &'static [u8],
    /// Whether an alignment that the source leaves out means the same if it is left out again.
    may_imply_alignment: bool,
}

impl Merger<'_> {
    fn copy_to(&mut self, end: usize) {
        self.out.extend(&self.source[self.done.min(end)..end]);
        self.done = self.done.max(end);
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.source[from..]).map_or(self.source.len(), |at| from + at + 1)
    }

    /// What follows a statement on its line, with the line's end, if that is only a comment.
    fn rest_of_line(&self) -> Option<&[u8]> {
        let rest = &self.source[self.done..self.line_end(self.done)];
        matches!(rest.trim_ascii_start(), [] | [b';', ..]).then_some(rest)
    }

    fn push_code(&mut self, statement: &Statement) {
        for (index, line) in statement.text[statement.range()].split(|&byte| byte == b'\n').enumerate() {
            self.out.extend(if index > 0 { self.newline } else { b"" });
            self.out.extend(line);
        }
    }

    /// Moves past a statement of the source. The comments inside it go above what takes its place.
    fn skip(&mut self, old: &Statement) {
        self.copy_to(old.range().start);
        for pair in old.tokens.windows(2) {
            let gap = self.source[pair[0].1.end..pair[1].1.start].trim_ascii();
            if !gap.is_empty() {
                self.out.extend([gap, self.newline].concat());
            }
        }
        self.done = old.range().end;
    }

    fn replace(&mut self, old: &Statement, new: &mut Statement) {
        if self.may_imply_alignment
            && !old.words().any(|word| word == b"align")
            && old.words().any(|word| Some(word) == new.words().find(|word| Opcode::from_name(word).is_some()))
        {
            new.without_alignment();
        }
        if old.words().eq(new.words()) {
            return self.copy_to(old.range().end);
        }
        self.skip(old);
        self.push_code(new);
    }

    fn remove(&mut self, old: &Statement) {
        self.skip(old);
        let indented = self.out.iter().rposition(|&byte| byte != b' ' && byte != b'\t').map_or(0, |at| at + 1);
        let is_alone = self.out[..indented].last().is_none_or(|&byte| byte == b'\n');
        if let Some(len) = self.rest_of_line().filter(|rest| is_alone && rest.trim_ascii().is_empty()).map(<[u8]>::len)
        {
            self.out.truncate(indented);
            self.done += len;
        }
    }

    /// On a line of its own, below the current one.
    fn insert(&mut self, new: &Statement, indent: &[u8]) {
        let is_at_line_start = |out: &[u8]| out.last().is_none_or(|&byte| byte == b'\n') || out == BYTE_ORDER_MARK;
        if let Some(len) = self.rest_of_line().filter(|_| !is_at_line_start(&self.out)).map(<[u8]>::len) {
            self.copy_to(self.done + len);
        }
        if !is_at_line_start(&self.out) {
            self.out.extend(self.newline);
        }
        let is_outdented = matches!(new.tokens[0].0, Token::Label | Token::LabelNumber | Token::CloseBrace);
        self.out.extend(if is_outdented { b"" } else { indent });
        self.push_code(new);
        self.out.extend(self.newline);
    }

    fn insert_item(&mut self, item: &Item) {
        item.statements
            .iter()
            .enumerate()
            .for_each(|(index, new)| self.insert(new, if index == 0 { b"" } else { b"  " }));
    }

    fn merge(&mut self, mut old: &[Statement], mut new: &mut [Statement]) {
        while let [first, rest @ ..] = old
            && !new.is_empty()
        {
            let ahead = |list: &[Statement], key: &[u8]| list.iter().take(WINDOW).position(|other| other.key() == key);
            let (added, removed) = (ahead(new, first.key()), ahead(old, new[0].key()));
            // Of two ways to get in step again, the shorter counts.
            if removed > Some(0) && added.is_none_or(|added| Some(added) > removed) {
                self.remove(first);
                old = rest;
                continue;
            }
            match added {
                Some(1..) => self.insert(&new[0], b"  "),
                _ => {
                    self.replace(first, &mut new[0]);
                    old = rest;
                }
            }
            new = &mut new[1..];
        }
        old.iter().for_each(|statement| self.remove(statement));
        new.iter().for_each(|statement| self.insert(statement, b"  "));
    }
}

/// The code of `printed` in the order, and with the comments and the white space, of `source`. The source name and the
/// layout that the reader supplied are left out again.
pub fn overlay(source: &[u8], printed: &[u8]) -> std::result::Result<Vec<u8>, Diagnostic> {
    let old = items(source).map_err(|error| error.into_diagnostic(source))?;
    let new = items(printed).map_err(|error| error.into_diagnostic(printed))?;
    let mut places: HashMap<&[u8], VecDeque<usize>> = HashMap::new();
    new.iter().enumerate().for_each(|(place, item)| places.entry(&item.key).or_default().push_back(place));
    let partners: Vec<Option<usize>> = old.iter().map(|item| places.get_mut(&*item.key)?.pop_front()).collect();
    let mut new: Vec<Option<Item>> = new.into_iter().map(Some).collect();
    let partners: Vec<Option<Item>> = partners.into_iter().map(|place| new[place?].take()).collect();
    let mut unmatched: VecDeque<Item> =
        new.into_iter().flatten().filter(|item| item.kind != PROPERTIES || item.key == b"moduleasm").collect();

    let states = |key: &[u8]| old.iter().any(|item| item.key == key);
    let has_crlf = memchr::memchr(b'\n', source).is_some_and(|at| source[..at].ends_with(b"\r"));
    let newline: &[u8] = if has_crlf { b"\r\n" } else { b"\n" };
    let may_imply_alignment = states(b"targetdatalayout") || !states(b"targettriple");
    let mut merger = Merger { source, done: 0, out: Vec::new(), newline, may_imply_alignment };
    // What is new goes below the last item of its kind or of an earlier one. Types come before their first use.
    let last_up_to: Vec<_> = (0..KINDS.len()).map(|kind| old.iter().rposition(|item| item.kind <= kind)).collect();
    for (place, (item, partner)) in old.iter().zip(partners).enumerate() {
        while let Some(added) = unmatched
            .pop_front_if(|added| added.kind < item.kind && (added.kind < 3 || last_up_to[added.kind] < Some(place)))
        {
            if place == 0 {
                merger.copy_to(item.statements[0].range().start);
            }
            merger.insert_item(&added);
        }
        merger.merge(&item.statements, &mut partner.map_or(Vec::new(), |partner| partner.statements));
    }
    unmatched.iter().for_each(|added| merger.insert_item(added));
    merger.copy_to(source.len());
    Ok(merger.out)
}
