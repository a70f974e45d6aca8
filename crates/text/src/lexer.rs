//! Splits borrowed bytes into tokens, with one token of lookahead. Words are not looked up here: the reader
//! compares their bytes, since it always knows which few it expects.

use std::borrow::Cow;

use wide::u8x16;

use crate::diagnostic::{Error, Result, excerpt};

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Token {
    End,
    /// Bytes that start no token.
    Invalid,
    Word,
    /// `name:` or `"name":`
    Label,
    /// `12:`
    LabelNumber,
    LocalName,
    LocalNumber,
    GlobalName,
    GlobalNumber,
    ComdatName,
    MetadataName,
    MetadataNumber,
    /// `#12`
    GroupNumber,
    /// `#dbg_value`
    RecordName,
    /// `^12`
    SummaryNumber,
    String,
    /// Decimal digits whose value is in `number`.
    Natural,
    /// A minus sign and decimal digits whose magnitude is in `number`.
    Negative,
    /// A decimal integer with too many digits for `number`.
    LongInteger,
    Decimal,
    /// `0x...`, the bits of a floating-point number.
    HexFloat,
    Exclamation,
    Equals,
    Comma,
    Colon,
    Star,
    Bar,
    Ellipsis,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Less,
    Greater,
}

const WORD: u8 = 1;
const NAME: u8 = 2;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => WORD | NAME,
            b'-' | b'$' | b'.' => NAME,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// The tokens of one byte.
const PUNCTUATION: [Token; 256] = {
    let mut tokens = [Token::Invalid; 256];
    let mut byte = 0;
    while byte < 256 {
        tokens[byte] = match byte as u8 {
            b',' => Token::Comma,
            b'=' => Token::Equals,
            b'(' => Token::OpenParen,
            b')' => Token::CloseParen,
            b'[' => Token::OpenBracket,
            b']' => Token::CloseBracket,
            b'{' => Token::OpenBrace,
            b'}' => Token::CloseBrace,
            b'<' => Token::Less,
            b'>' => Token::Greater,
            b'*' => Token::Star,
            b'|' => Token::Bar,
            b':' => Token::Colon,
            _ => Token::Invalid,
        };
        byte += 1;
    }
    tokens
};

#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    CLASSES[byte as usize] & NAME != 0
}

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
        while position + 16 <= self.source.len() {
            match self.short_run_end(position, class) {
                Some(end) => return end,
                None => position += 16,
            }
        }
        while position < self.source.len() && CLASSES[self.source[position] as usize] & class != 0 {
            position += 1;
        }
        position
    }

    /// Where a run of `class` ends, if that is within 16 bytes. It has no branch on the length to mispredict.
    #[inline(always)]
    fn short_run_end(&self, start: usize, class: u8) -> Option<usize> {
        let bytes = u8x16::from_array(*self.source.get(start..)?.first_chunk()?);
        let is = |byte: u8| bytes.simd_eq(u8x16::splat(byte));
        let within = |bytes: u8x16, low: u8, high: u8| {
            let offset = bytes - u8x16::splat(low);
            offset.min(u8x16::splat(high - low)).simd_eq(offset)
        };
        let mut members = within(bytes | u8x16::splat(0x20), b'a', b'z') | within(bytes, b'0', b'9') | is(b'_');
        if class == NAME {
            members |= within(bytes, b'-', b'.') | is(b'$');
        }
        let len = members.to_bitmask().trailing_ones() as usize;
        (len < 16).then_some(start + len)
    }

    /// Reads one to seven digits into `number` all at once, and returns where they end.
    #[inline(always)]
    fn short_digits(&mut self, start: usize) -> Option<usize> {
        const EACH: u64 = 0x0101_0101_0101_0101;
        let values = u64::from_le_bytes(*self.source.get(start..)?.first_chunk()?) ^ (EACH * b'0' as u64);
        let len = ((values.wrapping_add(EACH * 0x76) | values) & (EACH * 0x80)).trailing_zeros() / 8;
        if !(1..8).contains(&len) {
            return None;
        }
        let pairs = (values << (64 - 8 * len)).wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
        let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
        self.number = fours.wrapping_mul(10_000 << 32 | 1) >> 32;
        Some(start + len as usize)
    }

    #[inline(always)]
    fn finish(&mut self, token: Token, end: usize) {
        self.token = token;
        self.position = end;
    }

    /// Moves to the next token. The short, common ones are found here, in code that needs no stack frame.
    pub fn advance(&mut self) {
        let mut at = self.position;
        let byte = loop {
            let Some(&[first, second, third, ..]) = self.source.get(at..) else { return self.any_token(at) };
            match first {
                b'\n' if [second, third] == *b"  " => at += 3,
                _ if first == b' ' => {
                    at += 1;
                    break second;
                }
                _ => break first,
            }
        };
        self.start = at;
        let punctuation = PUNCTUATION[usize::from(byte)];
        if punctuation != Token::Invalid {
            return self.finish(punctuation, at + 1);
        }
        if self.short_token(at, byte).is_none() {
            self.any_token(at);
        }
    }

    #[inline(always)]
    fn short_token(&mut self, at: usize, first: u8) -> Option<()> {
        let (token, text_start, end) = if first.is_ascii_lowercase() {
            let end = self.short_run_end(at, WORD)?;
            match self.byte(end) {
                b':' => {
                    self.text = self.source.get(at..end)?;
                    self.finish(Token::Label, end + 1);
                    return Some(());
                }
                b'.' | b'-' | b'$' => return None,
                _ => (Token::Word, at, end),
            }
        } else if first == b'%' {
            match self.short_digits(at + 1) {
                Some(end) => (Token::LocalNumber, at + 1, end),
                None if self.byte(at + 1) > b'9' => (Token::LocalName, at + 1, self.short_run_end(at + 1, NAME)?),
                None => return None,
            }
        } else if first == b'!' {
            match self.short_digits(at + 1) {
                Some(end) => (Token::MetadataNumber, at + 1, end),
                None if self.byte(at + 1) > b'9' => {
                    let end = self.short_run_end(at + 1, NAME).filter(|&end| self.byte(end) != b'\\')?;
                    (Token::MetadataName, at + 1, end)
                }
                None => return None,
            }
        } else {
            (Token::Natural, at, self.short_digits(at).filter(|&end| matches!(self.byte(end), 0..=b' ' | b',' | b')'))?)
        };
        self.text = self.source.get(text_start..end).filter(|text| !text.is_empty())?;
        self.finish(token, end);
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

#[cold]
fn long_number(digits: &[u8]) -> Option<u64> {
    digits.iter().try_fold(0u64, |number, digit| number.checked_mul(10)?.checked_add((digit - b'0').into()))
}

/// Where the comment that starts at `start` ends, if one does start there and is closed.
#[inline(never)]
pub fn comment_end(source: &[u8], start: usize) -> Option<usize> {
    match &source[start..] {
        [b';', rest @ ..] => Some(start + 1 + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
        [b'/', b'*', rest @ ..] => Some(start + 4 + memchr::memmem::find(rest, b"*/")?),
        _ => None,
    }
}

/// Decodes `\\` and `\XX`. Any other backslash stands for itself.
pub fn unescape(mut text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', text).is_none() {
        return Cow::Borrowed(text);
    }
    let hex = |byte: &u8| (*byte as char).to_digit(16).unwrap_or(0) as u8;
    let mut decoded = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match text {
            [] => return Cow::Owned(decoded),
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (hex(high) << 4 | hex(low), rest)
            }
            [byte, rest @ ..] => (*byte, rest),
        };
        decoded.push(byte);
        text = rest;
    }
}

impl Token {
    fn description(self) -> &'static str {
        match self {
            Token::End => "the end of the input",
            Token::Invalid | Token::Word => "a keyword",
            Token::Label | Token::LabelNumber => "a label",
            Token::LocalName | Token::LocalNumber => "a local name",
            Token::GlobalName | Token::GlobalNumber => "a global name",
            Token::ComdatName => "a comdat name",
            Token::MetadataName => "a metadata name",
            Token::MetadataNumber => "a metadata number",
            Token::GroupNumber => "an attribute group number",
            Token::RecordName => "a debug record",
            Token::SummaryNumber => "a summary number",
            Token::String => "a string",
            Token::Natural | Token::Negative | Token::LongInteger => "an integer",
            Token::Decimal | Token::HexFloat => "a floating-point number",
            Token::Exclamation => "'!'",
            Token::Equals => "'='",
            Token::Comma => "','",
            Token::Colon => "':'",
            Token::Star => "'*'",
            Token::Bar => "'|'",
            Token::Ellipsis => "'...'",
            Token::OpenParen => "'('",
            Token::CloseParen => "')'",
            Token::OpenBracket => "'['",
            Token::CloseBracket => "']'",
            Token::OpenBrace => "'{'",
            Token::CloseBrace => "'}'",
            Token::Less => "'<'",
            Token::Greater => "'>'",
        }
    }
}
