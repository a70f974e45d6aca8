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
    let spelling = source.text[symbol.range.clone()].to_str_lossy();
    let contents = html! {
        (heading(source.path))
        h2 { code { (spelling) } @if let Some(function) = symbol.function { span.faint { " in @" (function.as_bstr()) } } }
        p {
            @if is_function_definition(symbol) { a href=(links::function(symbol.name)) { "Graph and passes" } " · " }
            @for (what, query) in tree_queries(symbol) { a href=(links::search(&query)) { (what) " in all files" } " · " }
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

/// The searches for a name that means something outside its file.
fn tree_queries(symbol: &Symbol) -> Vec<(&'static str, String)> {
    let sigil = match symbol.kind {
        Kind::Function | Kind::Global => '@',
        Kind::Type => '%',
        _ => return Vec::new(),
    };
    let name = symbol.name.to_str_lossy().replace('\\', "\\\\");
    let first_valid = |queries: &[String]| queries.iter().find(|query| Query::parse(query).is_ok()).cloned();
    let definitions = first_valid(&[format!("defs:\"{sigil}{name}\"")]);
    let uses = first_valid(&[format!("refs:\"{name}\""), format!("full:\"{name}\"")]);
    [("Definitions", definitions), ("Uses", uses)]
        .into_iter()
        .filter_map(|(what, query)| Some((what, query?)))
        .collect()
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
