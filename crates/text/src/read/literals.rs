//! Integer and floating-point literals.

use inbounds_ir::{Float, FloatKind, Int};

use super::reader::Reader;
use crate::diagnostic::{Result, fail};
use crate::lexer::Token;

fn hex_value(digits: &[u8]) -> Option<u128> {
    digits
        .iter()
        .try_fold(0u128, |value, &digit| Some(value.checked_mul(16)? | u128::from((digit as char).to_digit(16)?)))
}

/// A double as a narrower number, if nothing is lost. A NaN keeps its payload, and stays signaling if it was.
fn narrowed(double: Float, kind: FloatKind) -> Option<Float> {
    if !double.is_nan() {
        let (narrow, lossless) = double.convert(kind);
        return lossless.then_some(narrow);
    }
    let dropped = FloatKind::Double.precision() - kind.precision();
    let payload = double.to_bits() & ((1 << 52) - 1);
    let nan = Float::from_bits(kind, Float::infinity(kind).to_bits() | payload >> dropped);
    (payload.trailing_zeros() >= dropped).then(|| nan.copysign(double))
}

impl Reader<'_> {
    pub fn at_int(&self) -> bool {
        matches!(self.lexer.token, Token::Natural | Token::Negative | Token::LongInteger)
            || matches!(self.lexer.peek_word(), [b'u' | b's', b'0', b'x', _, ..])
    }

    /// An integer, truncated to `width` bits.
    #[inline]
    pub fn int(&mut self, width: u32) -> Result<Int> {
        match self.lexer.token {
            Token::Natural => Ok(self.take(Int::new(width, self.lexer.number))),
            Token::Negative => Ok(self.take(Int::new(width, self.lexer.number).neg())),
            _ => Ok(self.whole_int()?.sext_or_trunc(width)),
        }
    }

    /// An integer, with enough bits to hold it as a signed number.
    pub fn whole_int(&mut self) -> Result<Int> {
        let text = self.lexer.text;
        if !self.at_int() {
            return Err(self.lexer.unexpected("an integer"));
        }
        let width = u32::try_from(text.len() * 4 + 1).ok().filter(|&width| width <= 2 * Int::MAX_WIDTH);
        let int = width.and_then(|width| match text {
            [b'u', b'0', b'x', digits @ ..] => Int::parse_hex(width, digits),
            // The highest bit that is set is the sign.
            [b's', b'0', b'x', digits @ ..] => {
                Int::parse_hex(width, digits).map(|int| int.trunc((width - int.leading_zeros()).max(1)))
            }
            _ => Int::parse_decimal(width, text),
        });
        let int = int.ok_or_else(|| self.lexer.unexpected("an integer that some type can hold"))?;
        Ok(self.take(int))
    }

    /// An integer that fits `width` bits, with or without a sign.
    pub fn exact_int(&mut self, width: u32) -> Result<Int> {
        let start = self.lexer.start;
        let int = self.whole_int()?;
        if int.width() - int.sign_bits() + u32::from(int.is_negative()) > width {
            return fail(start, format!("this integer does not fit in {width} bits"));
        }
        Ok(int.sext_or_trunc(width))
    }

    pub fn float(&mut self, kind: FloatKind) -> Result<Float> {
        let with_bits = |kind: FloatKind, digits: &[u8]| {
            hex_value(digits)
                .filter(|bits| 128 - bits.leading_zeros() <= kind.bits())
                .map(|bits| Float::from_bits(kind, bits))
        };
        // The two halves of a 128-bit number are written low half first.
        let swapped = |kind, digits: &[u8]| {
            let (low, high) = digits.split_at(if digits.len() < 16 { 0 } else { 16 });
            (high.len() <= 16).then(|| Some(Float::from_bits(kind, hex_value(low)? | hex_value(high)? << 64)))?
        };
        let written = match self.lexer.text {
            [b'0', b'x', b'H', digits @ ..] => with_bits(FloatKind::Half, digits),
            [b'0', b'x', b'R', digits @ ..] => with_bits(FloatKind::BFloat, digits),
            [b'0', b'x', b'K', digits @ ..] => with_bits(FloatKind::X87, digits),
            [b'0', b'x', b'L', digits @ ..] => swapped(FloatKind::Quad, digits),
            [b'0', b'x', b'M', digits @ ..] => swapped(FloatKind::PpcDoubleDouble, digits),
            [b'0', b'x', digits @ ..] => with_bits(FloatKind::Double, digits),
            text => {
                let value = str::from_utf8(text).ok().and_then(|text| text.parse().ok());
                value.map(|value| Float::from_f64(FloatKind::Double, value))
            }
        };
        let float = written.and_then(|written| match written.kind() {
            same if same == kind => Some(written),
            FloatKind::Double if kind.bits() < 64 => narrowed(written, kind),
            _ => None,
        });
        match float {
            Some(float) => Ok(self.take(float)),
            None => fail(self.lexer.start, "this floating-point constant is not exactly a value of its type"),
        }
    }
}
