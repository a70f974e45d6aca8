//! The page of a folder.

use bstr::ByteSlice;
use maud::html;

use crate::frame::{Page, heading};
use crate::{help, links};

const MAX_ENTRIES: usize = 20_000;

pub fn page(path: &[u8], folders: &[Vec<u8>], files: &[Vec<u8>]) -> Page {
    let folder = path.trim_end_with(|c| c == '/');
    let link = |name: &[u8]| links::source(&if folder.is_empty() { name.to_vec() } else { [folder, name].join(&b'/') });
    let entries = folders.iter().map(|name| (name, "/")).chain(files.iter().map(|name| (name, "")));
    let count = folders.len() + files.len();
    let contents = html! {
        (heading(path))
        ul.names { @for (name, mark) in entries.take(MAX_ENTRIES) { li { a href=(link(name)) { (name.as_bstr()) (mark) } } } }
        @if count == 0 { p.faint { "The folder is empty." } }
        @if count > MAX_ENTRIES { p.faint { "These are the first " (MAX_ENTRIES) " of " (count) ". A search for " code { "path:" } " finds the others." } }
        @if folder.is_empty() { (help::examples()) }
    };
    Page::new(&if folder.is_empty() { "Top".into() } else { folder.to_str_lossy() }, contents)
}
