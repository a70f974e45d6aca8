//! Recognizing runs of bytes: names, numbers, comments and escapes.

use std::borrow::Cow;

use wide::u8x16;

pub const WORD: u8 = 1;
pub const NAME: u8 = 2;

pub const CLASSES: [u8; 256] = {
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

#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    CLASSES[byte as usize] & NAME != 0
}

/// How many of the bytes are of `class` before one is not. It has no branch on the length to mispredict.
#[inline(always)]
pub fn run_length(block: &[u8; 16], class: u8) -> usize {
    let bytes = u8x16::from_array(*block);
    let is = |byte: u8| bytes.simd_eq(u8x16::splat(byte));
    let within = |bytes: u8x16, low: u8, high: u8| {
        let offset = bytes - u8x16::splat(low);
        offset.min(u8x16::splat(high - low)).simd_eq(offset)
    };
    let mut members = within(bytes | u8x16::splat(0x20), b'a', b'z') | within(bytes, b'0', b'9') | is(b'_');
    if class == NAME {
        members |= within(bytes, b'-', b'.') | is(b'$');
    }
    members.to_bitmask().trailing_ones() as usize
}

/// The value and the length of one to seven leading digits, read all at once.
#[inline(always)]
pub fn short_number(bytes: &[u8; 8]) -> Option<(u64, usize)> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let values = u64::from_le_bytes(*bytes) ^ (EACH * b'0' as u64);
    let len = ((values.wrapping_add(EACH * 0x76) | values) & (EACH * 0x80)).trailing_zeros() / 8;
    if !(1..8).contains(&len) {
        return None;
    }
    let pairs = (values << (64 - 8 * len)).wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32, len as usize))
}

#[cold]
pub fn long_number(digits: &[u8]) -> Option<u64> {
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
