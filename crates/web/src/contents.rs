//! The text that pages show for a file.

use std::borrow::Cow;

use bstr::ByteSlice;
use hyper::StatusCode;
use inbounds_formats::Fault;
use maud::html;

use crate::frame::{Page, heading};
use crate::links;

/// Bitcode is shown as text.
pub fn text_of<'a>(path: &[u8], contents: &'a [u8]) -> Result<Cow<'a, [u8]>, Page> {
    if inbounds_search::is_binary(contents) {
        let contents = html! { (heading(path)) p { "This file is neither text nor bitcode." } };
        return Err(Page { status: StatusCode::UNPROCESSABLE_ENTITY, ..Page::new(&path.to_str_lossy(), contents) });
    }
    inbounds_formats::readable(contents, &path.to_str_lossy()).map_err(|fault| invalid(path, "cannot be shown", &fault))
}

/// `consequence` goes on from "it".
pub fn invalid(path: &[u8], consequence: &str, fault: &Fault) -> Page {
    let contents = html! {
        (heading(path))
        p { "This file is not valid IR, so it " (consequence) "." }
        pre.error { (fault.message) }
        @if let Some((line, _)) = fault.position {
            p { a href={ (links::source(path)) (links::line(line)) } { "Show line " (line) } }
        }
    };
    Page { status: StatusCode::UNPROCESSABLE_ENTITY, ..Page::new(&path.to_str_lossy(), contents) }
}
