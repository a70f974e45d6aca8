//! Splits borrowed bytes into tokens, with one token of lookahead. Words are not looked up here: the reader
//! compares their bytes, since it always knows which few it expects.

mod scan;
mod token;

use std::borrow::Cow;

use wide::u8x16;

pub use scan::{comment_end, is_name_byte};
pub use token::Token;

use crate::diagnostic::{Error, Result, excerpt};
use scan::{CLASSES, NAME, WORD, long_number, run_length, short_number, unescape};
use token::PUNCTUATION;

#[derive(Clone)]
pub struct Lexer<'a> {
    source: &'a [u8],
    /// Where the current token ends.
    position: usize,
    pub token: Token,
    /// Where the current token starts.
    pub start: usize,
    /// The token without its sigil, quotes or colon. Escapes are not yet decoded.
    pub text: &'a [u8],
    pub number: u64,
}

impl<'a> Lexer<'a> {
    /// Reads from `position` to the end of `source`.
    pub fn new(source: &'a [u8], position: usize) -> Lexer<'a> {
        let mut lexer = Lexer { source, position, token: Token::End, start: position, text: b"", number: 0 };
        lexer.advance();
        lexer
    }

    pub fn seek(&mut self, position: usize) {
        self.position = position;
        self.advance();
    }

    /// Where the current token ends.
    pub fn end(&self) -> usize {
        self.position
    }

    /// The source from the current token on, up to the first of two bytes, if that comes within `limit`.
    #[inline]
    pub fn text_before(&self, stops: [u8; 2], limit: usize) -> Option<&'a [u8]> {
        let rest = &self.source[self.start..];
        let mut blocks = rest.as_chunks().0.iter().take(limit / 16).enumerate();
        blocks.find_map(|(index, &block)| {
            let [first, second] = stops.map(|stop| u8x16::from_array(block).simd_eq(u8x16::splat(stop)));
            let found = (first | second).to_bitmask();
            (found != 0).then(|| &rest[..index * 16 + found.trailing_zeros() as usize])
        })
    }

    /// The current token as it is written.
    pub fn spelling(&self) -> &'a [u8] {
        &self.source[self.start..self.position]
    }

    #[inline(always)]
    fn byte(&self, position: usize) -> u8 {
        self.source.get(position).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn run_end(&self, mut position: usize, class: u8) -> usize {
        while let Some(block) = self.source.get(position..).and_then(<[u8]>::first_chunk) {
            match run_length(block, class) {
                16 => position += 16,
                len => return position + len,
            }
        }
        while position < self.source.len() && CLASSES[self.source[position] as usize] & class != 0 {
            position += 1;
        }
        position
    }

    #[inline(always)]
    fn finish(&mut self, token: Token, end: usize) {
        self.token = token;
        self.position = end;
    }

    /// Moves to the next token. The short, common ones are found here, in a window that needs no bounds checks.
    pub fn advance(&mut self) {
        let Some(window) = self.source.get(self.position..).and_then(<[u8]>::first_chunk::<24>) else {
            return self.any_token(self.position);
        };
        let gap = if window.starts_with(b"\n  ") { 3 } else { usize::from(window[0] == b' ' || window[0] == b'\n') };
        self.start = self.position + gap;
        if window[gap..].first_chunk().and_then(|window| self.short_token(window)).is_none() {
            self.any_token(self.start);
        }
    }

    #[inline(always)]
    fn short_token(&mut self, window: &'a [u8; 20]) -> Option<()> {
        #[inline(always)]
        fn run(bytes: &[u8], class: u8) -> Option<usize> {
            Some(run_length(bytes.first_chunk()?, class)).filter(|len| (1..16).contains(len))
        }
        #[inline(always)]
        fn digits(bytes: &[u8], number: &mut u64) -> Option<usize> {
            let len;
            (*number, len) = short_number(bytes.first_chunk()?)?;
            Some(len)
        }
        let (token, len) = match window[0] {
            b'a'..=b'z' => {
                let len = run(window, WORD)?;
                self.text = &window[..len];
                match window[len] {
                    b':' => (Token::Label, len + 1),
                    next if is_name_byte(next) => return None,
                    _ => (Token::Word, len),
                }
            }
            sigil @ (b'%' | b'!') if window[1].is_ascii_digit() => (
                if sigil == b'%' { Token::LocalNumber } else { Token::MetadataNumber },
                digits(&window[1..], &mut self.number)? + 1,
            ),
            sigil @ (b'%' | b'!') => {
                let len = run(&window[1..], NAME).filter(|&len| window[len + 1] != b'\\')?;
                self.text = &window[1..len + 1];
                (if sigil == b'%' { Token::LocalName } else { Token::MetadataName }, len + 1)
            }
            b'#' if window[1].is_ascii_digit() => (Token::GroupNumber, digits(&window[1..], &mut self.number)? + 1),
            b'0'..=b'9' => {
                let len = digits(window, &mut self.number).filter(|&len| window[len] <= b',')?;
                self.text = &window[..len];
                (Token::Natural, len)
            }
            other => (Some(PUNCTUATION[usize::from(other)]).filter(|&token| token != Token::Invalid)?, 1),
        };
        self.finish(token, self.start + len);
        Some(())
    }

    #[inline(never)]
    fn any_token(&mut self, mut at: usize) {
        loop {
            self.start = at;
            let Some(&byte) = self.source.get(at) else { return self.finish(Token::End, at) };
            let token = match byte {
                b' ' | b'\n' | b'\t' | b'\r' | 0 => {
                    at += 1;
                    continue;
                }
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => return self.word(at),
                b'%' => return self.variable(at + 1, Token::LocalName, Token::LocalNumber),
                b'@' => return self.variable(at + 1, Token::GlobalName, Token::GlobalNumber),
                b'0'..=b'9' => return self.numeral(at, Token::Natural),
                b'!' => return self.exclamation(at + 1),
                _ if PUNCTUATION[usize::from(byte)] != Token::Invalid => PUNCTUATION[usize::from(byte)],
                b';' | b'/' => match comment_end(self.source, at) {
                    Some(end) => {
                        at = end;
                        continue;
                    }
                    None => Token::Invalid,
                },
                _ => return self.rare_token(at, byte),
            };
            return self.finish(token, at + 1);
        }
    }

    #[inline(always)]
    fn word(&mut self, start: usize) {
        let end = self.run_end(start + 1, WORD);
        self.text = &self.source[start..end];
        match self.byte(end) {
            b':' => self.finish(Token::Label, end + 1),
            b'.' | b'-' | b'$' if self.label(start) => {}
            _ => self.finish(Token::Word, end),
        }
    }

    /// Takes the name at `start` as a label, if a colon follows it.
    #[inline(never)]
    fn label(&mut self, start: usize) -> bool {
        let end = self.run_end(start, NAME);
        let found = self.byte(end) == b':';
        if found {
            self.text = &self.source[start..end];
            self.finish(Token::Label, end + 1);
        }
        found
    }

    /// Reads digits into `number`, which saturates, and returns where they end.
    #[inline(always)]
    fn digits(&mut self, start: usize) -> usize {
        let (mut end, mut number) = (start, 0u64);
        while let digit @ 0..=9 = self.byte(end).wrapping_sub(b'0') {
            number = number.wrapping_mul(10).wrapping_add(digit.into());
            end += 1;
        }
        self.number = if end - start > 19 { long_number(&self.source[start..end]).unwrap_or(u64::MAX) } else { number };
        end
    }

    #[inline(always)]
    fn variable(&mut self, start: usize, named: Token, numbered: Token) {
        match self.byte(start) {
            b'0'..=b'9' => {
                let end = self.digits(start);
                self.finish(numbered, end);
            }
            b'"' => self.quoted(start, named),
            _ => {
                let end = self.run_end(start, NAME);
                self.text = &self.source[start..end];
                self.finish(if end > start { named } else { Token::Invalid }, end);
            }
        }
    }

    #[inline(never)]
    fn quoted(&mut self, quote: usize, token: Token) {
        let rest = &self.source[quote + 1..];
        match memchr::memchr(b'"', rest) {
            Some(length) => {
                self.text = &rest[..length];
                self.finish(token, quote + length + 2);
            }
            None => self.finish(Token::Invalid, quote + 1),
        }
    }

    #[inline(always)]
    fn exclamation(&mut self, start: usize) {
        if self.byte(start).is_ascii_digit() {
            let end = self.digits(start);
            return self.finish(Token::MetadataNumber, end);
        }
        let mut end = self.run_end(start, NAME);
        while self.byte(end) == b'\\' {
            end = self.run_end(end + 1, NAME);
        }
        self.text = &self.source[start..end];
        self.finish(if end > start { Token::MetadataName } else { Token::Exclamation }, end);
    }

    #[inline(always)]
    fn numeral(&mut self, first_digit: usize, token: Token) {
        let end = self.digits(first_digit);
        self.text = &self.source[self.start..end];
        let next = self.byte(end);
        if next == b':' && token == Token::Natural {
            self.finish(Token::LabelNumber, end + 1);
        } else if next == b':' || is_name_byte(next) || end - first_digit > 19 {
            self.rare_numeral(first_digit, end, token);
        } else {
            self.finish(token, end);
        }
    }

    #[inline(never)]
    fn rare_numeral(&mut self, first_digit: usize, mut end: usize, mut token: Token) {
        if self.label(self.start) {
            return;
        }
        let skip = |mut position: usize, wanted: fn(&u8) -> bool| {
            while wanted(&self.byte(position)) {
                position += 1;
            }
            position
        };
        if self.byte(end) == b'.' {
            token = Token::Decimal;
            end = skip(end + 1, u8::is_ascii_digit);
            let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
            if matches!(self.byte(end), b'e' | b'E') && self.byte(exponent).is_ascii_digit() {
                end = skip(exponent, u8::is_ascii_digit);
            }
        } else if self.text == b"0" && self.byte(end) == b'x' {
            let digits = end + 1 + usize::from(b"KLMHR".contains(&self.byte(end + 1)));
            end = skip(digits, u8::is_ascii_hexdigit);
            token = if end > digits { Token::HexFloat } else { Token::Invalid };
        } else if long_number(&self.source[first_digit..end]).is_none() {
            token = Token::LongInteger;
        }
        self.text = &self.source[self.start..end];
        self.finish(token, end);
    }

    #[inline(never)]
    fn rare_token(&mut self, at: usize, byte: u8) {
        let digit_follows = self.byte(at + 1).is_ascii_digit();
        match byte {
            b'"' => {
                self.quoted(at, Token::String);
                if self.token == Token::String && self.byte(self.position) == b':' {
                    self.finish(Token::Label, self.position + 1);
                }
            }
            b'#' => self.variable(at + 1, Token::RecordName, Token::GroupNumber),
            b'^' => self.variable(at + 1, Token::Invalid, Token::SummaryNumber),
            b'-' if digit_follows => self.numeral(at + 1, Token::Negative),
            b'+' if digit_follows => self.numeral(at + 1, Token::Invalid),
            b'-' | b'.' | b'$' if self.label(at) => {}
            b'$' => self.variable(at + 1, Token::ComdatName, Token::Invalid),
            b'.' if self.source[at..].starts_with(b"...") => self.finish(Token::Ellipsis, at + 3),
            _ => self.finish(Token::Invalid, at + 1),
        }
    }

    /// The current token if it is a word, and otherwise nothing.
    #[inline(always)]
    pub fn peek_word(&self) -> &'a [u8] {
        if self.token == Token::Word { self.text } else { b"" }
    }

    #[inline(always)]
    pub fn at_word(&self, word: &str) -> bool {
        self.token == Token::Word && self.text == word.as_bytes()
    }

    pub fn next_token(&self) -> Token {
        Lexer::new(self.source, self.position).token
    }

    /// Takes a comma that is directly followed by `text`, which ends where a token does.
    #[inline(always)]
    pub fn eat_comma_and(&mut self, text: &str) -> bool {
        let found = self.token == Token::Comma && self.source[self.position..].starts_with(text.as_bytes());
        if found {
            self.seek(self.position + text.len());
        }
        found
    }

    /// Takes a comma, unless it starts an instruction's metadata.
    #[inline]
    pub fn eat_operand_comma(&mut self) -> bool {
        self.token == Token::Comma
            && match (self.byte(self.position), self.byte(self.position + 1)) {
                (b' ', b'a'..=b'z' | b'0'..=b'9' | b'[') => true,
                (b' ', b'!') => false,
                _ => self.next_token() != Token::MetadataName,
            }
            && self.eat(Token::Comma)
    }

    #[inline(always)]
    pub fn eat(&mut self, token: Token) -> bool {
        let found = self.token == token;
        if found {
            self.advance();
        }
        found
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.at_word(word);
        if found {
            self.advance();
        }
        found
    }

    /// Takes the current word if `lookup` knows it.
    #[inline(always)]
    pub fn eat_keyword<T>(&mut self, lookup: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let found = if self.token == Token::Word { lookup(self.text) } else { None }?;
        self.advance();
        Some(found)
    }

    #[inline(always)]
    pub fn expect(&mut self, token: Token) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(token.description())) }
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.missing_word(word)) }
    }

    #[cold]
    fn missing_word(&self, word: &str) -> Error {
        self.unexpected(&format!("'{word}'"))
    }

    /// The error for finding the current token in place of what is `wanted`.
    #[cold]
    pub fn unexpected(&self, wanted: &str) -> Error {
        let found = match (self.token, self.spelling()) {
            (Token::End, _) => "the end of the input".to_owned(),
            (Token::Invalid, [.., b'"']) => "a string that is never closed".to_owned(),
            (Token::Invalid, [byte]) if !byte.is_ascii_graphic() => format!("the byte {byte:#04x}"),
            (_, spelling) => format!("'{}'", excerpt(spelling)),
        };
        Error::new(self.start, format!("expected {wanted}, but found {found}"))
    }

    /// A number from 0 to `limit`.
    #[inline]
    pub fn natural(&mut self, limit: u64) -> Result<u64> {
        if self.token != Token::Natural || self.number > limit {
            return self.rare_natural(limit);
        }
        let number = self.number;
        self.advance();
        Ok(number)
    }

    #[cold]
    fn rare_natural(&mut self, limit: u64) -> Result<u64> {
        let hex = |word: &[u8]| u64::from_str_radix(str::from_utf8(word.strip_prefix(b"u0x")?).ok()?, 16).ok();
        self.eat_keyword(|word| hex(word).filter(|&number| number <= limit))
            .ok_or_else(|| self.unexpected(&format!("a number from 0 to {limit}")))
    }

    #[inline]
    pub fn natural_u32(&mut self) -> Result<u32> {
        Ok(self.natural(u32::MAX.into())? as u32)
    }

    pub fn signed(&mut self) -> Result<i64> {
        let value = match self.token {
            Token::Natural => i64::try_from(self.number).ok(),
            Token::Negative => 0i64.checked_sub_unsigned(self.number),
            _ => None,
        };
        let value = value.ok_or_else(|| self.unexpected("a signed number of at most 64 bits"))?;
        self.advance();
        Ok(value)
    }

    /// The current name or string with its escapes decoded.
    #[inline]
    pub fn decoded(&self) -> Cow<'a, [u8]> {
        let may_escape = self.token == Token::MetadataName || self.position - self.start > self.text.len() + 1;
        if may_escape { unescape(self.text) } else { Cow::Borrowed(self.text) }
    }

    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        let text = self.text;
        self.expect(Token::String)?;
        Ok(unescape(text))
    }
}
