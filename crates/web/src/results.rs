//! The page of a search.

use std::ops::ControlFlow;
use std::path::Path;

use bstr::ByteSlice;
use hyper::StatusCode;
use inbounds_search::{Budget, Event, Goal, Index, Line, Options, Pattern, Query, search};
use maud::{Markup, html};

use crate::frame::Page;
use crate::links::{self, Parameters};

const BUDGET: Budget = Budget { files: 2_000_000, bytes: 8 << 30, results: 2000 };
/// Parsing is that much slower than scanning.
const PATTERN_BYTES: u64 = 1 << 30;

fn parse(query: &str, pattern: &str) -> Result<Goal, String> {
    if query.is_empty() && pattern.is_empty() {
        return Err("Enter words, a pattern or both.".into());
    }
    Ok(Goal {
        query: (!query.is_empty())
            .then(|| Query::parse(query))
            .transpose()
            .map_err(|error| format!("In the words, {error}"))?,
        pattern: (!pattern.is_empty())
            .then(|| Pattern::parse(pattern))
            .transpose()
            .map_err(|error| format!("In the pattern: {error}"))?,
    })
}

pub fn page(root: &Path, cache: Option<&Path>, parameters: Parameters) -> Page {
    let [query, pattern] = ["q", "pattern"].map(|name| parameters.text(name).unwrap_or_default());
    let (status, contents) = match parse(&query, &pattern) {
        Ok(goal) => (StatusCode::OK, results(root, cache, &goal)),
        Err(message) => (StatusCode::BAD_REQUEST, html! { p.error { (message) } }),
    };
    Page { status, ..Page::after_search(format!("{query} {pattern}").trim(), &query, &pattern, contents) }
}

fn results(root: &Path, cache: Option<&Path>, goal: &Goal) -> Markup {
    let shortlist =
        cache.zip(goal.query.as_ref()).and_then(|(cache, query)| Index::covering(cache, root)?.shortlist(query).ok());
    let budget = Budget { bytes: if goal.pattern.is_some() { PATTERN_BYTES } else { BUDGET.bytes }, ..BUDGET };
    let (mut files, mut line_count, mut unreadable, mut invalid) = (Vec::new(), 0, 0, 0);
    let summary =
        search(goal, root, &Options { budget, shortlist: shortlist.as_ref(), path_prefix: Path::new("") }, |event| {
            match event {
                Event::Found(found) => {
                    let path = found.path.as_os_str().as_encoded_bytes();
                    line_count += found.lines.len();
                    files.push(
                        html! { h2 { a href=(links::source(path)) { (path.as_bstr()) } } (lines(path, &found.lines)) },
                    );
                }
                Event::Failed(..) => unreadable += 1,
                Event::Invalid(_) => invalid += 1,
            }
            ControlFlow::Continue(())
        });
    html! {
        h1 { @if files.is_empty() { "Nothing matches" } @else { (counted(line_count, "line")) " in " (counted(files.len(), "file")) } }
        @if summary.is_cut_short { p.error { "The search stopped at its limit. Narrow it with " code { "path:" } ", or run " code { "inbounds search" } "." } }
        @if unreadable > 0 { p.error { (counted(unreadable, "file")) " could not be read." } }
        @if invalid > 0 { p.faint { "Left out as not valid IR: " (counted(invalid, "file")) "." } }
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
                div {
                    @match &line.function {
                        Some(name) if line.number == 0 => a.number href={ (file) (links::function(name.as_bytes())) } { "@" (name) },
                        _ => a.number href={ (file) (links::line(line.number)) } { (line.number) },
                    }
                    @if cut.before { "…" }
                    @for (text, is_match) in line.pieces(&cut) { @if is_match { mark { (text.as_bstr()) } } @else { (text.as_bstr()) } }
                    @if cut.after { "…" }
                }
            }
        }
    }
}
