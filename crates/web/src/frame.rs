//! What all pages share: a status, the search box, and the path above the contents.

use bstr::ByteSlice;
use hyper::StatusCode;
use maud::{Markup, html};

use crate::links;

pub struct Page {
    pub status: StatusCode,
    pub html: String,
}

/// A page, or the one that says why there is none.
pub type Answer = Result<Page, Page>;

impl Page {
    pub fn new(title: &str, contents: Markup) -> Page {
        Page::after_search(title, "", "", contents)
    }

    pub fn after_search(title: &str, query: &str, pattern: &str, contents: Markup) -> Page {
        let body = html! {
            header {
                a href="/" { "inbounds" }
                form action="/search" role="search" {
                    input name="q" value=(query) aria-label="Words" placeholder="Words: refs:memcpy path:loops" spellcheck="false";
                    input name="pattern" value=(pattern) aria-label="Pattern" placeholder="Pattern: lshr (shl x, C), C" spellcheck="false";
                    button { "Search" }
                }
                a href="/help" { "Help" }
            }
            main { (contents) }
        };
        Page { status: StatusCode::OK, html: inbounds_report::page(title, body) }
    }

    pub fn error(status: StatusCode, message: impl AsRef<str>) -> Page {
        let title = status.canonical_reason().unwrap_or_default();
        Page { status, ..Page::new(title, html! { h1 { (title) } p.error { (message.as_ref()) } }) }
    }

    /// For the way from a worker to the server.
    pub fn encode(&self) -> String {
        [self.status.as_str(), &self.html].concat()
    }

    pub fn decode(bytes: Vec<u8>) -> Option<Page> {
        let (status, html) = bytes.split_at_checked(3)?;
        Some(Page { status: StatusCode::from_bytes(status).ok()?, html: html.to_str().ok()?.to_owned() })
    }
}

/// A message, in which what stands between backticks is code.
pub fn prose(message: &str) -> Markup {
    let parts: Vec<&str> = message.split('`').collect();
    // The user's own text may have had one.
    if parts.len().is_multiple_of(2) {
        return html! { (message) };
    }
    html! { @for (index, part) in parts.iter().enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// A path in which each part is a link.
pub fn heading(path: &[u8]) -> Markup {
    let steps: Vec<&[u8]> = path.split_str("/").filter(|step| !step.is_empty()).collect();
    html! {
        h1.path {
            a href="/" { "Top" }
            @for (index, step) in steps.iter().enumerate() {
                " / " a href=(links::source(&steps[..=index].join(&b'/'))) { (step.as_bstr()) }
            }
        }
    }
}
