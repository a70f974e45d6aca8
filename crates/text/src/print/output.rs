//! A buffer of text, with the spellings of numbers, names and strings.

use std::io::{self, Write};

const HEX: &[u8; 16] = b"0123456789ABCDEF";

const fn table(is_name: bool) -> [bool; 256] {
    let mut table = [false; 256];
    let mut index = 0;
    while index < 256 {
        let byte = index as u8;
        table[index] = match is_name {
            true => byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_'),
            false => matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\',
        };
        index += 1;
    }
    table
}

/// The bytes that need no quotes in a name.
const BARE: [bool; 256] = table(true);
/// The bytes that need no escape in a string.
const PLAIN: [bool; 256] = table(false);

#[derive(Default)]
pub struct Output(Vec<u8>);

impl Output {
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn flush_to(&mut self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(&self.0)?;
        self.0.clear();
        Ok(())
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.0.push(byte);
    }

    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// Writes the first `len` bytes of `source`. A short text is copied with a fixed size, which needs no call.
    #[inline(always)]
    pub fn prefix_of(&mut self, source: &[u8], len: usize) {
        match source.first_chunk::<16>() {
            Some(chunk) if len <= 16 => {
                let end = self.0.len() + len;
                self.0.extend_from_slice(chunk);
                self.0.truncate(end);
            }
            _ => self.bytes(&source[..len]),
        }
    }

    #[inline(always)]
    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    #[inline(always)]
    pub fn text_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.text(text);
        }
    }

    /// A word and a space, unless the word is empty.
    pub fn word(&mut self, word: &str) {
        if !word.is_empty() {
            self.text(word);
            self.byte(b' ');
        }
    }

    #[inline]
    pub fn number(&mut self, number: impl Into<u64>) {
        match number.into() {
            digit @ 0..10 => self.byte(b'0' + digit as u8),
            two @ 10..100 => self.bytes(&[b'0' + (two / 10) as u8, b'0' + (two % 10) as u8]),
            number => self.long_number(number),
        }
    }

    fn long_number(&mut self, mut number: u64) {
        if number >= 100_000_000 {
            return self.text(itoa::Buffer::new().format(number));
        }
        let (mut digits, mut len) = (0u64, 0);
        while number != 0 {
            digits = digits << 8 | (u64::from(b'0') + number % 10);
            (number, len) = (number / 10, len + 1);
        }
        self.prefix_of(&u128::from(digits).to_le_bytes(), len);
    }

    #[inline]
    pub fn signed(&mut self, number: i64) {
        self.text_if(number < 0, "-");
        self.number(number.unsigned_abs());
    }

    /// The lowest `digits` hexadecimal digits.
    pub fn hex(&mut self, number: u64, digits: u32) {
        self.0.extend((0..digits).rev().map(|digit| HEX[(number >> (4 * digit)) as usize & 15]));
    }

    fn escape(&mut self, byte: u8) {
        self.bytes(&[b'\\', HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 15)]]);
    }

    pub fn string(&mut self, mut text: &[u8]) {
        self.byte(b'"');
        while let Some(index) = text.iter().position(|&byte| !PLAIN[usize::from(byte)]) {
            self.bytes(&text[..index]);
            if text[index] == b'\\' {
                self.text("\\\\")
            } else {
                self.escape(text[index])
            }
            text = &text[index + 1..];
        }
        self.bytes(text);
        self.byte(b'"');
    }

    /// The name of a value, a type or a comdat, in quotes if it needs them.
    #[inline]
    pub fn name(&mut self, name: &[u8]) {
        let is_bare = name.first().is_some_and(|first| !first.is_ascii_digit())
            && name.iter().all(|&byte| BARE[usize::from(byte)]);
        if is_bare { self.bytes(name) } else { self.string(name) }
    }

    /// The name of a kind of attachment or of named metadata. It has escapes but no quotes.
    pub fn metadata_name(&mut self, name: &[u8]) {
        self.byte(b'!');
        for (index, &byte) in name.iter().enumerate() {
            let is_bare = crate::lexer::is_name_byte(byte) && (index > 0 || !byte.is_ascii_digit());
            if is_bare { self.byte(byte) } else { self.escape(byte) }
        }
    }
}
