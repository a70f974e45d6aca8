//! Reading integers from text.

use inbounds_ir::{Int, Type};

use super::errno::Errno;
use crate::machine::{Machine, Site};
use crate::stop::Res;
use crate::value::Val;

struct Numeral {
    is_negative: bool,
    /// Saturated.
    magnitude: i128,
    /// The bytes that were read, or 0 if they hold no digit.
    length: usize,
}

fn parse(text: &[u8], base: u32) -> Numeral {
    let mut at = text.iter().take_while(|byte| b" \t\n\x0b\x0c\r".contains(byte)).count();
    let is_negative = text.get(at) == Some(&b'-');
    at += usize::from(matches!(text.get(at), Some(b'-' | b'+')));
    let base = match (base, &text[at..]) {
        (0 | 16, [b'0', b'x' | b'X', digit, ..]) if digit.is_ascii_hexdigit() => {
            at += 2;
            16
        }
        (0, [b'0', ..]) => 8,
        (0, _) => 10,
        _ => base,
    };
    let mut numeral = Numeral { is_negative, magnitude: 0, length: 0 };
    for digit in text[at..].iter().map_while(|&byte| char::from(byte).to_digit(base)) {
        numeral.magnitude = numeral.magnitude.saturating_mul(base.into()).saturating_add(digit.into());
        at += 1;
        numeral.length = at;
    }
    numeral
}

impl Machine<'_> {
    pub(super) fn numerals(&mut self, name: &str, shape: &str, site: &Site) -> Res<Option<Val>> {
        let args = &site.args;
        let base = match (name, shape) {
            ("atoi" | "atol" | "atoll", "i:p") => 10,
            ("strtol" | "strtoll" | "strtoul" | "strtoull", "i:ppi") => self.signed_argument(&args[2])?,
            _ => return Ok(None),
        };
        if !matches!(base, 0 | 2..=36) {
            self.set_errno(site, Errno::Invalid)?;
            return self.integer_result(site, 0).map(Some);
        }
        let Numeral { is_negative, magnitude, length } = parse(&self.string(&args[0], u64::MAX)?, base as u32);
        let mut value = if is_negative { -magnitude } else { magnitude };
        let width = self.eval.width(site.result)?;
        if let Some(end) = args.get(1) {
            if !self.eval.definite(end, "the pointer")?.is_null() {
                self.store(end, &Self::advanced(&args[0], length as u64), Type::PTR, 1)?;
            }
            let in_range = match name.starts_with("strtou") {
                true if magnitude >> width == 0 => value,
                true => -1,
                false => value.clamp(-1 << (width - 1), (1 << (width - 1)) - 1),
            };
            self.set_errno(site, if in_range == value { Errno::Unchanged } else { Errno::Range })?;
            value = in_range;
        }
        Ok(Some(Int::new(width, value as u64).into()))
    }
}
