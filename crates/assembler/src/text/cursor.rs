//! Cuts text into statements, and those into words.

use super::Parsed;

/// Without comments, and without those that are empty.
pub fn statements(text: &[u8]) -> Vec<Vec<u8>> {
    let mut statements = vec![Vec::new()];
    let mut rest = text;
    loop {
        let skipped = match rest {
            [] => break,
            [b'\n' | b';', ..] => {
                statements.push(Vec::new());
                rest = &rest[1..];
                continue;
            }
            [b'#', ..] | [b'/', b'/', ..] => rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len()),
            [b'/', b'*', inner @ ..] => {
                inner.windows(2).position(|pair| pair == b"*/").map_or(rest.len(), |end| end + 4)
            }
            _ => 0,
        };
        let length = if skipped > 0 { skipped } else { token_length(rest) };
        statements.last_mut().expect("a statement").extend_from_slice(if skipped > 0 { b" " } else { &rest[..length] });
        rest = &rest[length..];
    }
    statements.retain(|statement| !statement.trim_ascii().is_empty());
    statements
}

/// Of a string or a character with its quotes, or else 1.
pub fn token_length(text: &[u8]) -> usize {
    match text {
        [b'\'', b'\\', _, b'\'', ..] => 4,
        [b'\'', _, b'\'', ..] => 3,
        [b'"', ..] => {
            let mut end = 1;
            while text.get(end).is_some_and(|&byte| byte != b'"') {
                end += if text[end] == b'\\' { 2 } else { 1 };
            }
            text.len().min(end + 1)
        }
        _ => 1,
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..)
}

pub fn lower_case(word: &[u8]) -> String {
    String::from_utf8_lossy(word).to_ascii_lowercase()
}

/// What is left of a statement. Each method skips the space before what it reads.
#[derive(Clone, Copy)]
pub struct Cursor<'t>(pub &'t [u8]);

impl<'t> Cursor<'t> {
    pub fn peek(&mut self) -> Option<u8> {
        self.0 = self.0.trim_ascii_start();
        self.0.first().copied()
    }

    pub fn is_at_end(&mut self) -> bool {
        self.peek().is_none()
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let rest = self.0.trim_ascii_start().strip_prefix(text.as_bytes());
        self.0 = rest.unwrap_or(self.0);
        rest.is_some()
    }

    pub fn expect(&mut self, text: &str) -> Parsed {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected()) }
    }

    pub fn unexpected(&mut self) -> String {
        match self.take_rest() {
            [] => "a statement that ends too soon".to_owned(),
            rest => format!("the text '{}'", String::from_utf8_lossy(rest)),
        }
    }

    pub fn take_rest(&mut self) -> &'t [u8] {
        std::mem::take(&mut self.0).trim_ascii()
    }

    pub fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> Option<&'t [u8]> {
        self.peek()?;
        let (word, rest) = self.0.split_at(self.0.iter().take_while(|&&byte| is_wanted(byte)).count());
        self.0 = rest;
        (!word.is_empty()).then_some(word)
    }

    pub fn word(&mut self) -> Option<&'t [u8]> {
        self.take_while(is_word_byte)
    }

    /// Takes a word if it is this one, in either case.
    pub fn eat_word(&mut self, word: &str) -> bool {
        let mut ahead = *self;
        let is_next = ahead.word().is_some_and(|next| next.eq_ignore_ascii_case(word.as_bytes()));
        if is_next {
            *self = ahead;
        }
        is_next
    }

    /// A word, or anything in quotes.
    pub fn name(&mut self) -> Parsed<Vec<u8>> {
        if self.peek() == Some(b'"') {
            self.string()
        } else {
            self.word().map(<[u8]>::to_vec).ok_or_else(|| self.unexpected())
        }
    }

    pub fn string(&mut self) -> Parsed<Vec<u8>> {
        self.expect("\"")?;
        let mut bytes = Vec::new();
        while self.0.first() != Some(&b'"') {
            bytes.push(self.character()?);
        }
        self.0 = &self.0[1..];
        Ok(bytes)
    }

    /// One byte within quotes, which may be an escape.
    pub fn character(&mut self) -> Parsed<u8> {
        let digits = |text: &[u8], radix: u32, limit: usize| {
            let digits = text.iter().take(limit).map_while(|&byte| (byte as char).to_digit(radix));
            digits.fold((0_u8, 0), |(value, count), digit| {
                (value.wrapping_mul(radix as u8).wrapping_add(digit as u8), count + 1)
            })
        };
        let (byte, length) = match *self.0 {
            [] | [b'\\'] => return Err("a string that is not closed".to_owned()),
            [b'\\', b'0'..=b'7', ..] => {
                let (byte, count) = digits(&self.0[1..], 8, 3);
                (byte, 1 + count)
            }
            [b'\\', b'x' | b'X', ..] => {
                let (byte, count) = digits(&self.0[2..], 16, usize::MAX);
                (byte, 2 + count)
            }
            [b'\\', b'b', ..] => (8, 2),
            [b'\\', b'f', ..] => (12, 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', other, ..] => (other, 2),
            [byte, ..] => (byte, 1),
        };
        self.0 = &self.0[length..];
        Ok(byte)
    }
}
