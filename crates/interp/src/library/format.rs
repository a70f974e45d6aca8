//! The formats of `printf`.

use inbounds_ir::{FloatKind, Type};

use crate::eval::to_float;
use crate::machine::{Machine, Site};
use crate::stop::{Res, Stop, undefined, unsupported};
use crate::value::{Scalar, Val};

/// The largest field width and precision.
const MAX_FIELD: u64 = 1 << 15;

enum Arguments {
    /// The index of the call's next argument.
    Direct(usize),
    /// The address of the next one of a `va_list`.
    Listed(Val),
}

#[derive(Default)]
struct Field<'a> {
    flags: &'a [u8],
    width: i64,
    precision: Option<usize>,
}

impl Field<'_> {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match () {
            () if is_negative => "-",
            () if self.has(b'+') => "+",
            () if self.has(b' ') => " ",
            () => "",
        }
    }

    fn pad(&self, prefix: &str, body: &[u8], allows_zeros: bool) -> Vec<u8> {
        let room = (self.width.unsigned_abs() as usize).saturating_sub(prefix.len() + body.len());
        match () {
            () if self.has(b'-') || self.width < 0 => [prefix.as_bytes(), body, &vec![b' '; room]].concat(),
            () if self.has(b'0') && allows_zeros => [prefix.as_bytes(), &vec![b'0'; room], body].concat(),
            () => [&vec![b' '; room], prefix.as_bytes(), body].concat(),
        }
    }

    fn integer(&self, conversion: u8, value: u64, bits: u32) -> Vec<u8> {
        let (unsigned, signed) = (value << (64 - bits) >> (64 - bits), (value as i64) << (64 - bits) >> (64 - bits));
        let marked = |prefix| if self.has(b'#') && unsigned != 0 { prefix } else { "" };
        let (prefix, digits) = match conversion {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{}{unsigned:o}", marked("0"))),
            b'x' => (marked("0x"), format!("{unsigned:x}")),
            _ => (marked("0X"), format!("{unsigned:X}")),
        };
        let digits = if unsigned == 0 { "" } else { &digits };
        self.pad(prefix, format!("{digits:0>0$}", self.precision.unwrap_or(1)).as_bytes(), self.precision.is_none())
    }

    fn float(&self, conversion: u8, value: f64) -> Vec<u8> {
        let (magnitude, precision) = (value.abs(), self.precision.unwrap_or(6));
        let scientific = |precision: usize| {
            let text = format!("{magnitude:.precision$e}");
            let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
            (digits.to_owned(), exponent.parse::<i64>().unwrap_or(0))
        };
        let trimmed = |digits: String| match digits.contains('.') && !self.has(b'#') {
            true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => digits,
        };
        let mut text = match conversion.to_ascii_lowercase() {
            _ if value.is_nan() => "nan".to_owned(),
            _ if value.is_infinite() => "inf".to_owned(),
            b'f' => format!("{magnitude:.precision$}"),
            b'e' => format!("{}e{:+03}", scientific(precision).0, scientific(precision).1),
            _ => match (scientific(precision.max(1) - 1), precision.max(1) as i64) {
                ((_, exponent), digits) if (-4..digits).contains(&exponent) => {
                    trimmed(format!("{magnitude:.*}", (digits - 1 - exponent) as usize))
                }
                ((digits, exponent), _) => format!("{}e{exponent:+03}", trimmed(digits)),
            },
        };
        if conversion.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        self.pad(self.sign(value.is_sign_negative()), text.as_bytes(), value.is_finite())
    }
}

fn take_while<'a>(text: &mut &'a [u8], wanted: &[u8]) -> &'a [u8] {
    text.split_off(..text.iter().take_while(|byte| wanted.contains(byte)).count()).unwrap_or_default()
}

impl Machine<'_> {
    fn next_to_format(&mut self, site: &Site, arguments: &mut Arguments, ty: Type) -> Res<Scalar> {
        let value = match arguments {
            Arguments::Listed(cursor) => self.next_argument(cursor, ty)?,
            Arguments::Direct(next) => {
                let given = self.arg_type(site, *next);
                let Some(value) = site.args.get(*next) else { return undefined("the format lacks an argument") };
                if given != ty && !(given.is_int() && ty.is_int()) && !(given.is_ptr() && ty.is_ptr()) {
                    return undefined("an argument has another type than the format says");
                }
                *next += 1;
                value.clone()
            }
        };
        self.eval.definite(&value, "a printed value").cloned()
    }

    /// A width or a precision.
    fn field_number(&mut self, site: &Site, arguments: &mut Arguments, rest: &mut &[u8]) -> Res<i64> {
        let number = if take_while(rest, b"*").is_empty() {
            let digits = take_while(rest, b"0123456789").iter();
            digits.fold(0i64, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()))
        } else {
            (self.next_to_format(site, arguments, Type::I32)?.bits.low_word() as i32).into()
        };
        if number.unsigned_abs() > MAX_FIELD { Stop::Limit("the width of a printed field").err() } else { Ok(number) }
    }

    /// The text for the format in argument `at`, which the values or a `va_list` of them follow.
    pub(super) fn format(&mut self, site: &Site, at: usize, is_listed: bool) -> Res<Vec<u8>> {
        let format = self.string(&site.args[at], u64::MAX)?;
        let arguments = &mut match is_listed {
            true => Arguments::Listed(self.passed_va_list(&site.args[at + 1])?),
            false => Arguments::Direct(at + 1),
        };
        let (mut rest, mut text) = (&format[..], Vec::new());
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'%' {
                text.push(byte);
                continue;
            }
            let mut field = Field { flags: take_while(&mut rest, b"-+ #0"), ..Field::default() };
            field.width = self.field_number(site, arguments, &mut rest)?;
            if !take_while(&mut rest, b".").is_empty() {
                field.precision = self.field_number(site, arguments, &mut rest)?.try_into().ok();
            }
            let length = take_while(&mut rest, b"hljztL");
            let piece =
                self.convert(site, arguments, &field, length, rest.split_off_first().copied().unwrap_or(b'?'))?;
            self.spend(piece.len() as u64)?;
            text.extend(piece);
            if !self.memory.has_room(text.len() as u64) {
                return Stop::Limit("memory").err();
            }
        }
        Ok(text)
    }

    fn convert(&mut self, site: &Site, from: &mut Arguments, field: &Field, length: &[u8], how: u8) -> Res<Vec<u8>> {
        Ok(match (how, length) {
            (b'%', _) => vec![b'%'],
            (b'd' | b'i' | b'u' | b'o' | b'x' | b'X', _) => {
                let bits = match length {
                    b"hh" => 8,
                    b"h" => 16,
                    b"" => 32,
                    b"l" | b"z" | b"t" => self.eval.width(Type::PTR)?,
                    _ => 64,
                };
                field.integer(how, self.next_to_format(site, from, Type::int(bits.max(32)))?.bits.low_word(), bits)
            }
            (b'c', b"") => field.pad("", &[self.next_to_format(site, from, Type::I32)?.bits.low_word() as u8], false),
            (b's', b"") => {
                let pointer = self.next_to_format(site, from, Type::PTR)?.into();
                field.pad("", &self.string(&pointer, field.precision.map_or(u64::MAX, |most| most as u64))?, false)
            }
            (b'p', b"") => {
                let pointer = self.next_to_format(site, from, Type::PTR)?;
                let address = self.as_integer(pointer).into();
                match self.count(&address)? {
                    0 => field.pad("", b"(nil)", false),
                    address => field.pad("0x", format!("{address:x}").as_bytes(), true),
                }
            }
            (b'f' | b'F' | b'e' | b'E' | b'g' | b'G', _) => {
                let kind = if length == b"L" { FloatKind::X87 } else { FloatKind::Double };
                field.float(how, to_float(&self.next_to_format(site, from, Type::float(kind))?, kind).to_f64())
            }
            _ => return unsupported(format!("the conversion '%{}{}'", length.escape_ascii(), how.escape_ascii())),
        })
    }
}
