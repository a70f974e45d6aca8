//! Writing and reading addresses. Names of files and of functions need not be UTF-8.

use bstr::ByteSlice;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn source(path: &[u8]) -> String {
    format!("/source/{}", percent_encode(path, ESCAPED))
}

/// Like the next two, it follows the address of a file.
pub fn line(number: usize) -> String {
    format!("?line={number}#L{number}")
}

pub fn symbol(line: usize, column: usize) -> String {
    format!("?symbol={line}:{column}")
}

pub fn function(name: &[u8]) -> String {
    format!("?function={}", percent_encode(name, ESCAPED))
}

pub fn search(query: &str) -> String {
    format!("/search?q={}", percent_encode(query.as_bytes(), ESCAPED))
}

pub fn search_both(query: &str, pattern: &str) -> String {
    format!("{}&pattern={}", search(query), percent_encode(pattern.as_bytes(), ESCAPED))
}

pub fn passes(function_name: &[u8], passes: &str) -> String {
    format!("{}&passes={}", function(function_name), percent_encode(passes.as_bytes(), ESCAPED))
}

/// What follows the `?` of an address.
#[derive(Clone, Copy)]
pub struct Parameters<'a>(pub &'a str);

impl Parameters<'_> {
    pub fn bytes(self, name: &str) -> Option<Vec<u8>> {
        let value = self.0.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
        Some(percent_decode(value.replace('+', " ").as_bytes()).collect())
    }

    pub fn text(self, name: &str) -> Option<String> {
        self.bytes(name).map(|bytes| bytes.to_str_lossy().trim().to_owned())
    }
}
