//! A file's text, in which each symbol is a link.

use std::cell::OnceCell;
use std::ops::Range;

use bstr::ByteSlice;
use inbounds_search::{Kind, Role, Symbol, symbols_with_unnamed};
use maud::{Markup, html};
use rustc_hash::FxHashMap;

use crate::frame::{Page, heading};
use crate::links;

const PAGE_LINES: usize = 5000;
const MAX_LINE_BYTES: usize = 4000;
const MAX_LISTED_FUNCTIONS: usize = 5000;

pub struct Source<'a> {
    pub path: &'a [u8],
    pub text: &'a [u8],
    line_starts: Vec<usize>,
    pub symbols: Vec<Symbol<'a>>,
    /// For each symbol, the one that defines it, or else the first that declares or names it.
    pub origins: Vec<usize>,
}

/// A variable of FileCheck means its latest definition.
fn origins<'a>(symbols: &[Symbol<'a>]) -> Vec<usize> {
    let mut known = FxHashMap::default();
    for role in [Role::Definition, Role::Declaration, Role::Use] {
        for (index, symbol) in symbols.iter().enumerate().filter(|entry| entry.1.role == role) {
            known.entry((symbol.kind, symbol.function, symbol.name)).or_insert(index);
        }
    }
    let origin = |(index, symbol): (usize, &Symbol<'a>)| {
        let Some(origin) = known.get_mut(&(symbol.kind, symbol.function, symbol.name)) else { return index };
        if symbol.role == Role::Definition {
            *origin = index;
        }
        *origin
    };
    symbols.iter().enumerate().map(origin).collect()
}

/// Where a line's comment starts, or its length.
fn comment_start(line: &[u8]) -> usize {
    let mut is_quoted = false;
    let starts_comment = |&byte: &u8| {
        is_quoted ^= byte == b'"';
        byte == b';' && !is_quoted
    };
    line.iter().position(starts_comment).unwrap_or(line.len())
}

impl<'a> Source<'a> {
    pub fn new(path: &'a [u8], text: &'a [u8], numerals: &'a OnceCell<Vec<String>>) -> Source<'a> {
        let line_starts = [0]
            .into_iter()
            .chain(text.find_iter("\n").map(|end| end + 1))
            .filter(|&start| start < text.len())
            .collect();
        let symbols = symbols_with_unnamed(text, numerals);
        Source { path, text, line_starts, origins: origins(&symbols), symbols }
    }

    /// The bytes of a line, without its end. Lines count from 1.
    pub fn line(&self, number: usize) -> Option<Range<usize>> {
        let start = *self.line_starts.get(number.checked_sub(1)?)?;
        Some(start..start + self.text[start..].lines().next()?.len())
    }

    pub fn line_of(&self, symbol: &Symbol) -> usize {
        self.line_starts.partition_point(|&start| start <= symbol.range.start)
    }

    /// The part of the file that holds a line.
    pub fn page(&self, line: usize) -> Page {
        let count = self.line_starts.len();
        let first = (line.clamp(1, count.max(1)) - 1) / PAGE_LINES * PAGE_LINES + 1;
        let shown = first..(first + PAGE_LINES).min(count + 1);
        let functions: Vec<_> = self.symbols.iter().filter(|symbol| is_function_definition(symbol)).collect();
        let parts = html! {
            @if count > PAGE_LINES {
                p.faint {
                    "Lines " (first) " to " (shown.end - 1) " of " (count) ". "
                    @if first > 1 { a href=(links::line(first - 1)) { "Earlier" } " " }
                    @if shown.end <= count { a href=(links::line(shown.end)) { "Later" } }
                }
            }
        };
        let contents = html! {
            (heading(self.path))
            @if !functions.is_empty() {
                details {
                    summary.faint { (crate::results::counted(functions.len(), "function")) }
                    ul.names { @for symbol in functions.iter().take(MAX_LISTED_FUNCTIONS) { li { a href=(self.link_to(symbol, &shown)) { "@" (symbol.name.as_bstr()) } } } }
                }
            }
            (parts)
            pre { @for number in shown.clone() { (self.show_line(number, &shown)) } }
            (parts)
        };
        Page::new(&self.path.to_str_lossy(), contents)
    }

    fn link_to(&self, symbol: &Symbol, shown: &Range<usize>) -> String {
        let line = self.line_of(symbol);
        if shown.contains(&line) { format!("#L{line}") } else { links::line(line) }
    }

    fn show_line(&self, number: usize, shown: &Range<usize>) -> Markup {
        let Range { start, end: line_end } = self.line(number).unwrap_or_default();
        let end = line_end.min(start + MAX_LINE_BYTES);
        let has_comments = self.path.ends_with(b".ll") || self.path.ends_with(b".bc");
        let comment = if has_comments { start + comment_start(&self.text[start..end]) } else { end };
        let function = self.symbols[self.within(start..end)].iter().find(|symbol| is_function_definition(symbol));
        html! {
            div id={ "L" (number) } {
                a.number href={ "#L" (number) } { (number) }
                (self.show_span(start..comment, number, shown))
                @if comment < end { span.faint { (self.show_span(comment..end, number, shown)) } }
                @if end < line_end { span.faint { "… " (line_end - end) " more bytes" } }
                @if let Some(function) = function { a.tool href=(links::function(function.name)) { "graph and passes" } }
            }
        }
    }

    /// The symbols that lie wholly within these bytes.
    fn within(&self, bytes: Range<usize>) -> Range<usize> {
        let first = self.symbols.partition_point(|symbol| symbol.range.start < bytes.start);
        first..first + self.symbols[first..].partition_point(|symbol| symbol.range.end <= bytes.end)
    }

    /// A use leads to its definition, and that to a list of its uses.
    fn show_span(&self, bytes: Range<usize>, line: usize, shown: &Range<usize>) -> Markup {
        let mut at = bytes.start;
        html! {
            @for index in self.within(bytes.clone()).filter(|&index| !self.symbols[index].range.is_empty()) {
                @let (symbol, origin) = (&self.symbols[index], &self.symbols[self.origins[index]]);
                @let link = if symbol.role == Role::Use && origin.role != Role::Use {
                    self.link_to(origin, shown)
                } else {
                    links::symbol(line, symbol.range.start - self.line_starts[line - 1] + 1)
                };
                @let class = match symbol.kind {
                    Kind::Function | Kind::Global => Some("global"),
                    Kind::CheckVariable => Some("check"),
                    _ => None,
                };
                (self.text[std::mem::replace(&mut at, symbol.range.end)..symbol.range.start].as_bstr())
                a class=[class] href=(link) { (self.text[symbol.range.clone()].as_bstr()) }
            }
            (self.text[at..bytes.end].as_bstr())
        }
    }
}

pub fn is_function_definition(symbol: &Symbol) -> bool {
    (symbol.kind, symbol.role) == (Kind::Function, Role::Definition)
}
