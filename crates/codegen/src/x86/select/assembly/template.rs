//! The text of inline assembly, with the places where its operands go.

use std::ops::Range;

use crate::Refusal;
use crate::listing::Reference;
use crate::machine::Address;
use crate::x86::instruction::Register;

/// What an operand has become.
#[derive(Clone, Debug)]
pub enum Binding {
    /// An index into the instruction's operands, and the bytes that the value has.
    Register(usize, u8),
    Literal(Register),
    /// The operands in the range are the registers of the address.
    Memory(Address, Range<usize>),
    Immediate(Option<Reference>, i64),
    /// The target of the edge with this index.
    Edge(usize),
    /// A flag or a pair of registers, which the text cannot name.
    Unnamed,
}

pub enum Segment {
    Text(Vec<u8>),
    /// The number of an operand, and the letter that says how it is written.
    Operand(usize, Option<u8>),
    /// A number that no other assembly in the module has.
    Unique,
}

pub struct Template {
    pub segments: Vec<Segment>,
    pub bindings: Vec<Binding>,
    pub is_intel: bool,
}

fn take_number(text: &mut &[u8]) -> Option<usize> {
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *text = rest;
    str::from_utf8(digits).ok()?.parse().ok()
}

/// `dialect` chooses among the variants in `$(first$|second$)`.
pub fn parse(whole: &[u8], dialect: usize) -> Result<Vec<Segment>, Refusal> {
    let refuse =
        || Refusal::new(format_args!("a '$' that starts no operand in the assembly '{}'", whole.escape_ascii()));
    let mut segments = Vec::new();
    let mut variant = None;
    let mut text = whole;
    while !text.is_empty() {
        let segment;
        (segment, text) = match text {
            [b'$', b'$', rest @ ..] => (Segment::Text(b"$".to_vec()), rest),
            [b'$', mark @ (b'(' | b'|' | b')'), rest @ ..] if variant.is_some() || *mark == b'(' => {
                variant = match mark {
                    b'(' => Some(0),
                    b'|' => variant.map(|index| index + 1),
                    _ => None,
                };
                text = rest;
                continue;
            }
            [b'$', b'|', rest @ ..] => (Segment::Text(b"|".to_vec()), rest),
            [b'$', b'{', rest @ ..] => {
                let end = rest.iter().position(|&byte| byte == b'}').ok_or_else(refuse)?;
                let mut inner = &rest[..end];
                let segment = match (take_number(&mut inner), inner) {
                    (None, b":uid") => Segment::Unique,
                    (None, b":comment") => Segment::Text(b"#".to_vec()),
                    (None, b":private") => Segment::Text(b".L".to_vec()),
                    (Some(number), []) => Segment::Operand(number, None),
                    (Some(number), &[b':', letter]) => Segment::Operand(number, Some(letter)),
                    _ => return Err(refuse()),
                };
                (segment, &rest[end + 1..])
            }
            [b'$', ..] => {
                let mut rest = &text[1..];
                (Segment::Operand(take_number(&mut rest).ok_or_else(refuse)?, None), rest)
            }
            _ => {
                let (plain, rest) = text.split_at(text.iter().position(|&byte| byte == b'$').unwrap_or(text.len()));
                (Segment::Text(plain.to_vec()), rest)
            }
        };
        if variant.is_none_or(|index| index == dialect) {
            segments.push(segment);
        }
    }
    Ok(segments)
}

impl Template {
    /// Refuses an operand that does not exist, or cannot be written as the text asks.
    pub fn check(&self) -> Result<(), Refusal> {
        for segment in &self.segments {
            let &Segment::Operand(number, letter) = segment else { continue };
            let letters: &[u8] = match self.bindings.get(number) {
                Some(Binding::Register(..)) => b"bhwkqxtVaAP",
                Some(Binding::Literal(_)) => b"kqV",
                Some(Binding::Memory(..)) => b"bhwkqaAHP",
                Some(Binding::Immediate(None, _)) => b"bhwkqacnpP",
                Some(Binding::Immediate(..)) => b"kqacpP",
                Some(Binding::Edge(_)) => b"lcP",
                Some(Binding::Unnamed) | None => {
                    return Err(Refusal::new(format_args!("the operand ${number} in this assembly")));
                }
            };
            if let Some(letter) = letter.filter(|letter| !letters.contains(letter)) {
                return Err(Refusal::new(format_args!(
                    "the modifier '{}' on the operand ${number} of assembly",
                    letter.escape_ascii()
                )));
            }
        }
        Ok(())
    }
}
