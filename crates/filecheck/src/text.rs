//! Scanning byte slices. Every result is a part of its argument, so that it still locates a diagnostic.

use std::borrow::Cow;
use std::str::FromStr;

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Whether a byte can be part of a prefix.
pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

pub fn take<'a>(text: &mut &'a [u8], length: usize) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(length);
    taken
}

pub fn take_while<'a>(text: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    take(text, text.iter().position(|&byte| !wanted(byte)).unwrap_or(text.len()))
}

pub fn take_line<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    take(text, memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()))
}

pub fn eat(text: &mut &[u8], expected: &str) -> bool {
    text.strip_prefix(expected.as_bytes()).map(|rest| *text = rest).is_some()
}

pub fn skip_blanks(text: &mut &[u8]) {
    take_while(text, is_blank);
}

pub fn trim(mut text: &[u8]) -> &[u8] {
    skip_blanks(&mut text);
    &text[..text.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1)]
}

pub fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    text.iter().position(|&byte| byte == separator).map(|at| (&text[..at], &text[at + 1..]))
}

pub fn number<T: FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok()?.parse().ok()
}

pub fn show(text: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(text)
}
