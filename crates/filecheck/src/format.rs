//! How a number is written: `%u`, `%#.8x` and the like.

use std::fmt;

use num_bigint::{BigInt, Sign};

use crate::source::{Error, error};
use crate::text::{self, eat};

const MAX_PRECISION: usize = 255;

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub conversion: u8,
    pub precision: usize,
    pub with_0x: bool,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%{}", char::from(self.conversion))
    }
}

impl Format {
    pub const UNSIGNED: Self = Self { conversion: b'u', precision: 0, with_0x: false };

    pub fn radix(self) -> u32 {
        if matches!(self.conversion, b'x' | b'X') { 16 } else { 10 }
    }

    /// A regular expression for any number in this format.
    pub fn wildcard(self) -> String {
        let (lead, letters) = match self.conversion {
            b'd' => ("-?", ""),
            b'x' => ("", "a-f"),
            b'X' => ("", "A-F"),
            _ => ("", ""),
        };
        let lead = if self.with_0x { "0x" } else { lead };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            digits => format!("{lead}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}"),
        }
    }

    /// Nothing if the value is negative and the format has no sign.
    pub fn print(self, value: &BigInt) -> Option<String> {
        let sign = match value.sign() {
            Sign::Minus => (self.conversion == b'd').then_some("-")?,
            _ => "",
        };
        let mut digits = value.magnitude().to_str_radix(self.radix());
        if self.conversion == b'X' {
            digits.make_ascii_uppercase();
        }
        Some(format!("{sign}{}{digits:0>1$}", if self.with_0x { "0x" } else { "" }, self.precision))
    }

    pub fn read(self, text: &[u8]) -> Option<BigInt> {
        BigInt::parse_bytes(text.get(if self.with_0x { 2 } else { 0 }..)?, self.radix())
    }

    pub fn parse<'a>(mut text: &'a [u8]) -> Result<(Option<u8>, usize, bool), Error<'a>> {
        const INVALID: &str = "invalid matching format specification in expression";
        if !eat(&mut text, "%") {
            return error(text, INVALID);
        }
        let flag = &text[..0];
        let with_0x = eat(&mut text, "#");
        let mut precision = 0;
        if eat(&mut text, ".") {
            let digits = text::take_while(&mut text, |byte| byte.is_ascii_digit());
            match text::number(digits).filter(|&digits| digits <= MAX_PRECISION) {
                Some(digits) => precision = digits,
                None => return error(text, "invalid precision in format specifier"),
            }
        }
        let conversion = text.first().copied();
        if conversion.is_some_and(|letter| !b"udxX".contains(&letter)) {
            return error(text, "invalid format specifier in expression");
        }
        if with_0x && !matches!(conversion, Some(b'x' | b'X')) {
            return error(flag, "alternate form only supported for hex values");
        }
        let rest = text::trim(&text[text.len().min(1)..]);
        if rest.is_empty() { Ok((conversion, precision, with_0x)) } else { error(rest, INVALID) }
    }
}
