//! The page of one symbol: its definition and its uses in a file.

use bstr::ByteSlice;
use inbounds_search::{Kind, Line, Query, Role, Symbol};
use maud::html;

use crate::frame::{Page, heading};
use crate::source::{Source, is_function_definition};
use crate::{links, results};

const MAX_USES: usize = 5000;

/// `place` is a line and a column, with a colon between them.
pub fn page(source: &Source, place: &str) -> Option<Page> {
    let (line, column) = place.split_once(':')?;
    let offset = source.line(line.parse().ok()?)?.start.checked_add(column.parse::<usize>().ok()?.checked_sub(1)?)?;
    let origin = source.origins[source.symbols.iter().position(|symbol| symbol.range.contains(&offset))?];
    let symbol = &source.symbols[origin];
    let same = source.symbols.iter().zip(&source.origins).filter(|entry| *entry.1 == origin).map(|entry| entry.0);
    let (uses, definitions): (Vec<_>, Vec<_>) = same.partition(|symbol| symbol.role == Role::Use);
    let written = source.text[symbol.range.clone()].to_str_lossy();
    let spelling = match symbol.kind {
        _ if !is_numbered(source, symbol) => written.into_owned(),
        Kind::Function | Kind::Global => format!("@{}", symbol.name.as_bstr()),
        Kind::Value | Kind::Label => format!("%{}", symbol.name.as_bstr()),
        _ => written.into_owned(),
    };
    let contents = html! {
        (heading(source.path))
        h2 { code { (spelling) } @if let Some(function) = symbol.function { span.faint { " in @" (function.as_bstr()) } } }
        p {
            @if is_function_definition(symbol) { a href=(links::function(symbol.name)) { "Graph and passes" } " · " }
            @for (what, query) in tree_queries(source, symbol) { a href=(links::search(&query)) { (what) " in all files" } " · " }
            (results::counted(uses.len(), "use")) " in this file"
        }
        @if !definitions.is_empty() {
            h2 { @if symbol.role == Role::Definition { "Definition" } @else { "Declaration" } }
            (results::lines(source.path, &lines(source, &definitions)))
        }
        @if !uses.is_empty() {
            h2 { @if uses.len() > MAX_USES { "The first " (MAX_USES) " uses" } @else { "Uses" } }
            (results::lines(source.path, &lines(source, &uses)))
        }
    };
    Some(Page::new(&spelling, contents))
}

/// A name in quotes is a name, even if it has only digits.
pub fn is_numbered(source: &Source, symbol: &Symbol) -> bool {
    let is_quoted = source.text[symbol.range.clone()].ends_with(&[symbol.name, b"\""].concat());
    symbol.name.iter().all(u8::is_ascii_digit) && !is_quoted
}

/// The searches for a name that means something outside its file.
fn tree_queries(source: &Source, symbol: &Symbol) -> Vec<(&'static str, String)> {
    let sigil = match symbol.kind {
        _ if is_numbered(source, symbol) => return Vec::new(),
        Kind::Function | Kind::Global => '@',
        Kind::Type => '%',
        _ => return Vec::new(),
    };
    let name = symbol.name.to_str_lossy().replace('\\', "\\\\");
    let queries =
        [("Definitions", "defs"), ("Uses", "uses")].map(|(what, field)| (what, format!("{field}:\"{sigil}{name}\"")));
    queries.into_iter().filter(|(_, query)| Query::parse(query).is_ok()).collect()
}

fn lines(source: &Source, symbols: &[&Symbol]) -> Vec<Line> {
    let on_one_line = symbols[..symbols.len().min(MAX_USES)].chunk_by(|a, b| source.line_of(a) == source.line_of(b));
    let line = |symbols: &[&Symbol]| {
        let number = source.line_of(symbols[0]);
        let bytes = source.line(number)?;
        let matches =
            symbols.iter().map(|symbol| symbol.range.start - bytes.start..symbol.range.end - bytes.start).collect();
        Some(Line { number, text: source.text[bytes].to_vec(), matches, function: None })
    };
    on_one_line.filter_map(line).collect()
}
