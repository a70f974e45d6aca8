//! A buffer of text, with the spellings of numbers, names and strings.

use std::io::{self, Write};

const HEX: &[u8; 16] = b"0123456789ABCDEF";

#[derive(Default)]
pub struct Output {
    /// The text, and zeros or old text beyond it. Writing into bytes that exist lets short copies be inlined.
    buffer: Vec<u8>,
    len: usize,
}

impl Output {
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn flush_to(&mut self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(&self.buffer[..std::mem::take(&mut self.len)])
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.bytes(&[byte]);
    }

    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        let end = self.len + bytes.len();
        match self.buffer.get_mut(self.len..end) {
            Some(room) => room.copy_from_slice(bytes),
            None => self.grow_with(bytes),
        }
        self.len = end;
    }

    #[cold]
    #[inline(never)]
    fn grow_with(&mut self, bytes: &[u8]) {
        self.buffer.truncate(self.len);
        self.buffer.extend_from_slice(bytes);
        self.buffer.resize(self.buffer.len() + self.buffer.len().clamp(64, 1 << 16), 0);
    }

    /// Writes the first `len` bytes of `source`. A short text is copied with a fixed size, which needs no call.
    #[inline(always)]
    pub fn prefix_of(&mut self, source: &[u8], len: usize) {
        match source.first_chunk::<16>() {
            Some(chunk) if len <= 16 => {
                self.bytes(chunk);
                self.len -= 16 - len;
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

    fn long_number(&mut self, number: u64) {
        if number >= 100_000_000 {
            return self.text(itoa::Buffer::new().format(number));
        }
        // Splits the number into two, four and then eight lanes, most significant first.
        let fours = (number / 10_000) | (number % 10_000) << 32;
        let hundreds = (fours * 10_486) >> 20 & 0x7f_0000_007f;
        let pairs = hundreds | (fours - hundreds * 100) << 16;
        let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
        let digits = tens | (pairs - tens * 10) << 8;
        let zeros = digits.trailing_zeros() / 8;
        self.bytes(&((digits | 0x3030_3030_3030_3030) >> (8 * zeros)).to_le_bytes());
        self.len -= zeros as usize;
    }

    #[inline]
    pub fn signed(&mut self, number: i64) {
        self.text_if(number < 0, "-");
        self.number(number.unsigned_abs());
    }

    /// The lowest `digits` hexadecimal digits.
    pub fn hex(&mut self, number: u64, digits: u32) {
        (0..digits).rev().for_each(|digit| self.byte(HEX[(number >> (4 * digit)) as usize & 15]));
    }

    fn escape(&mut self, byte: u8) {
        self.bytes(&[b'\\', HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 15)]]);
    }

    pub fn string(&mut self, mut text: &[u8]) {
        self.byte(b'"');
        let is_plain = |byte: &u8| (b' '..=b'~').contains(byte) & (*byte != b'"') & (*byte != b'\\');
        // Without an early exit, this test is vectorized.
        let has_escapes = !text.iter().fold(true, |all, byte| all & is_plain(byte));
        while has_escapes && let Some(index) = text.iter().position(|byte| !is_plain(byte)) {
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
            && name.iter().all(|&byte| crate::lexer::is_name_byte(byte) && byte != b'$');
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
