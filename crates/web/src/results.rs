//! The page of a search.

use std::ops::ControlFlow;
use std::path::Path;

use bstr::ByteSlice;
use hyper::StatusCode;
use inbounds_search::{Budget, Event, Goal, Index, Line, Options, Pattern, PatternError, Query, QueryError, search};
use maud::{Markup, html};

use crate::frame::{Page, prose};
use crate::help;
use crate::links::{self, Parameters};

const BUDGET: Budget = Budget { files: 2_000_000, bytes: 8 << 30, results: 2000 };
/// Parsing is that much slower than scanning.
const PATTERN_BYTES: u64 = 1 << 30;
/// Of those that cannot be searched.
const MAX_NAMED_FILES: usize = 200;

/// The text with a mark at a column, which counts characters from 1.
fn fault(field: &str, text: &str, column: usize, message: &str) -> Markup {
    let (before, rest) = text.split_at(text.char_indices().nth(column - 1).map_or(text.len(), |found| found.0));
    let word = rest.char_indices().skip(1).find(|found| !found.1.is_alphanumeric()).map_or(rest.len(), |found| found.0);
    html! {
        p.error { "In the " (field) ", column " (column) ": " (prose(message)) }
        pre.place { (before) mark { (&rest[..word]) @if rest.is_empty() { " " } } (&rest[word..]) }
    }
}

fn offer(question: &str, query: &str, pattern: &str, shown: &str) -> Markup {
    html! { p.hint { (question) " " a href=(links::search_both(query, pattern)) { code { (shown) } } "?" } }
}

/// For words that have operands, as an instruction has.
fn offer_as_pattern(query: &str) -> Markup {
    let pattern = if Pattern::parse(query).is_ok() { Some(query.to_owned()) } else { Pattern::suggest(query) };
    match pattern {
        Some(pattern) if query.contains([',', '(']) => {
            offer("These are words. Did you mean the pattern", "", &pattern, &pattern)
        }
        _ => html! {},
    }
}

fn parse(query: &str, pattern: &str) -> Result<Goal, Markup> {
    if query.is_empty() && pattern.is_empty() {
        return Err(html! { p.error { "Enter words, a pattern or both." } (help::examples()) });
    }
    let bad_query = |error: QueryError| {
        html! { (fault("words", query, error.column, &error.message)) (offer_as_pattern(query)) (help::examples()) }
    };
    let bad_pattern = |error: PatternError| {
        html! {
            (fault("pattern", &error.text, error.column, &error.message))
            @if let Some(meant) = Pattern::suggest(pattern) {
                (offer("Did you mean", query, &meant, &meant))
            } @else if query.is_empty() && Query::parse(pattern).is_ok() {
                (offer("Or search for the words", pattern, "", pattern))
            }
            (help::examples())
        }
    };
    Ok(Goal {
        query: (!query.is_empty()).then(|| Query::parse(query)).transpose().map_err(bad_query)?,
        pattern: (!pattern.is_empty()).then(|| Pattern::parse(pattern)).transpose().map_err(bad_pattern)?,
    })
}

pub fn page(root: &Path, cache: Option<&Path>, parameters: Parameters) -> Page {
    let [query, pattern] = ["q", "pattern"].map(|name| parameters.text(name).unwrap_or_default());
    let (status, contents) = match parse(&query, &pattern) {
        Ok(goal) => (StatusCode::OK, html! { (offer_as_pattern(&query)) (results(root, cache, &goal)) }),
        Err(complaint) => (StatusCode::BAD_REQUEST, complaint),
    };
    Page { status, ..Page::after_search(format!("{query} {pattern}").trim(), &query, &pattern, contents) }
}

/// Files that were left out, each with the reason.
#[derive(Default)]
struct Omitted {
    count: usize,
    named: Vec<Markup>,
}

impl Omitted {
    fn add(&mut self, path: &Path, message: &str) {
        self.count += 1;
        if self.count > MAX_NAMED_FILES {
            return;
        }
        let path = path.as_os_str().as_encoded_bytes();
        let message = message.lines().next().unwrap_or_default();
        let cause =
            message.strip_prefix(&*path.to_str_lossy()).map_or(message, |rest| rest.trim_start_matches([':', ' ']));
        let line = cause.split(':').next().and_then(|line| line.parse().ok()).map(links::line).unwrap_or_default();
        self.named
            .push(html! { a href={ (links::source(path)) (line) } { (path.as_bstr()) } " " span.faint { (cause) } });
    }

    fn view(&self, why: &str) -> Markup {
        html! {
            @if self.count > 0 {
                details open[self.count <= 5] {
                    summary { "Left out as " (why) ": " (counted(self.count, "file")) }
                    ul.faults { @for file in &self.named { li { (file) } } @if self.count > MAX_NAMED_FILES { li { "…" } } }
                }
            }
        }
    }
}

fn results(root: &Path, cache: Option<&Path>, goal: &Goal) -> Markup {
    let shortlist =
        cache.zip(goal.query.as_ref()).and_then(|(cache, query)| Index::covering(cache, root)?.shortlist(query).ok());
    let budget = Budget { bytes: if goal.pattern.is_some() { PATTERN_BYTES } else { BUDGET.bytes }, ..BUDGET };
    let (mut files, mut line_count) = (Vec::new(), 0);
    let (mut unreadable, mut invalid) = (Omitted::default(), Omitted::default());
    let summary = search(
        goal,
        root,
        &Options { budget, shortlist: shortlist.as_ref(), path_prefix: Path::new("") },
        |event| {
            match event {
                Event::Found(found) => {
                    let path = found.path.as_os_str().as_encoded_bytes();
                    line_count += found.lines.len();
                    files.push(
                        html! { section.file { h2 { a href=(links::source(path)) { (path.as_bstr()) } } (lines(path, &found.lines)) } },
                    );
                }
                Event::Failed(path, error) => unreadable.add(path, &error.to_string()),
                Event::Invalid(path, message) => invalid.add(path, message),
            }
            ControlFlow::Continue(())
        },
    );
    html! {
        h1 { @if files.is_empty() { "Nothing matches" } @else { @if line_count > 0 { (counted(line_count, "line")) " in " } (counted(files.len(), "file")) } }
        @if summary.is_cut_short { p.error { "The search stopped at its limit. Narrow it with " code { "path:" } ", or run " code { "inbounds search" } "." } }
        (unreadable.view("unreadable"))
        (invalid.view("not valid IR"))
        @for file in files { (file) }
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Each is cut to its matches, and links to its place.
pub fn lines(path: &[u8], lines: &[Line]) -> Markup {
    let file = links::source(path);
    html! {
        pre {
            @for line in lines {
                @let cut = line.cut();
                @let function = line.function.as_ref().filter(|_| line.number == 0);
                @let place = function.map_or_else(|| links::line(line.number), |name| links::function(name.as_bytes()));
                div {
                    a.hit href={ (file) (place) } {
                        span.number { @if let Some(name) = function { "@" (name) } @else { (line.number) } }
                        @if cut.before { "…" }
                        @for (text, is_match) in line.pieces(&cut) { @if is_match { mark { (text.as_bstr()) } } @else { (text.as_bstr()) } }
                        @if cut.after { "…" }
                    }
                }
            }
        }
    }
}
