//! How text falls into words. The scan and the index must agree on this, so both ask here.

use std::ops::Range;

/// A NUL byte this early makes a file binary.
const SNIFFED_BYTES: usize = 1024;

/// Whether a file that starts so is neither text nor bitcode.
pub fn is_binary(contents: &[u8]) -> bool {
    let start = inbounds_encoding::to_utf8(&contents[..contents.len().min(SNIFFED_BYTES)]);
    memchr::memchr(0, &start).is_some() && !inbounds_bitcode::is_bitcode(contents)
}

pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

const IS_NAME_BYTE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    IS_NAME_BYTE[usize::from(byte)]
}

/// Whether `text` starts with a character of a word, and the length of that character.
#[inline]
fn first_char(text: &[u8]) -> (bool, usize) {
    if text[0].is_ascii() {
        return (is_name_byte(text[0]), 1);
    }
    let (c, length) = bstr::decode_utf8(text);
    (c.is_some_and(is_word_char), length)
}

/// Runs of letters, digits and `_`, in any script. Each is valid UTF-8.
pub fn words(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    let mut skip = move |wanted: bool| {
        while let Some((_, length)) = (at < text.len()).then(|| first_char(&text[at..])).filter(|c| c.0 == wanted) {
            at += length;
        }
        at
    };
    std::iter::from_fn(move || Some(skip(false)..skip(true)).filter(|word| !word.is_empty()))
}

/// The matches of `[A-Za-z_][A-Za-z0-9_]+`.
pub fn identifiers(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + text[at..].iter().position(|&byte| is_name_byte(byte) && !byte.is_ascii_digit())?;
            at = start + text[start..].iter().take_while(|&&byte| is_name_byte(byte)).count();
            if at - start > 1 {
                return Some(start..at);
            }
        }
    })
}

/// Writes a word in lower case. No other character becomes ASCII, as the Kelvin sign would.
pub fn fold(word: &[u8], folded: &mut Vec<u8>) {
    folded.clear();
    if word.is_ascii() {
        return folded.extend(word.iter().map(u8::to_ascii_lowercase));
    }
    for c in bstr::ByteSlice::chars(word) {
        let lower = c.to_lowercase().next().filter(|lower| lower.is_ascii() == c.is_ascii()).unwrap_or(c);
        folded.extend(lower.encode_utf8(&mut [0; 4]).bytes());
    }
}
