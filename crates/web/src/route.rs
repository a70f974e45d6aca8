//! From an address to its page.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use hyper::StatusCode;
use inbounds_search::{Entry, open_within};
use percent_encoding::percent_decode_str;

use crate::contents::text_of;
use crate::frame::{Answer, Page};
use crate::links::Parameters;
use crate::source::Source;
use crate::{folder, function, help, results, symbol};

const MAX_FILE_BYTES: u64 = 256 << 20;

/// The status and the page for a path with its query, as a worker hands them to the server.
/// `cache` is the folder of indexes.
pub fn answer(root: &Path, cache: Option<&Path>, target: &str) -> String {
    route(root, cache, target).unwrap_or_else(|page| page).encode()
}

fn route(root: &Path, cache: Option<&Path>, target: &str) -> Answer {
    let (address, parameters) = target.split_once('?').unwrap_or((target, ""));
    let parameters = Parameters(parameters);
    let path: Vec<u8> = match address {
        "/search" => return Ok(results::page(root, cache, parameters)),
        "/help" => return Ok(help::page()),
        "/" => Vec::new(),
        _ => percent_decode_str(address.strip_prefix("/source/").ok_or_else(not_found)?).collect(),
    };
    let contents = match open_within(root, &path).map_err(unreadable)? {
        Entry::Folder { folders, files } => return Ok(folder::page(&path, &folders, &files)),
        Entry::File(file) => read(file).map_err(unreadable)?,
    };
    if let Some(name) = parameters.bytes("function") {
        return function::page(&path, &contents, &name, parameters.text("passes"));
    }
    let text = text_of(&path, &contents)?;
    let numerals = std::cell::OnceCell::new();
    let source = Source::new(&path, &text, &numerals);
    match parameters.text("symbol") {
        Some(place) => symbol::page(&source, &place).ok_or_else(|| {
            Page::error(StatusCode::NOT_FOUND, "There is no symbol at this place. The file may have changed.")
        }),
        None => Ok(source.page(parameters.text("line").and_then(|line| line.parse().ok()).unwrap_or(1))),
    }
}

fn not_found() -> Page {
    Page::error(StatusCode::NOT_FOUND, "There is no such page. Links and hidden files are not served.")
}

fn unreadable(error: io::Error) -> Page {
    match error.kind() {
        ErrorKind::PermissionDenied | ErrorKind::FileTooLarge => Page::error(StatusCode::FORBIDDEN, error.to_string()),
        _ => not_found(),
    }
}

fn read(file: File) -> io::Result<Vec<u8>> {
    if file.metadata()?.len() > MAX_FILE_BYTES {
        return Err(io::Error::new(
            ErrorKind::FileTooLarge,
            format!("The file is larger than the limit of {} MiB.", MAX_FILE_BYTES >> 20),
        ));
    }
    let mut contents = Vec::new();
    file.take(MAX_FILE_BYTES).read_to_end(&mut contents).map(|_| contents)
}
