//! The constraints of inline assembly: what each operand may be.

use smallvec::SmallVec;

use crate::machine::{Class, Reg, RegSet};
use crate::x86::instruction::{Condition, Register, RegisterKind};
use crate::x86::registers::{RAX, RBX, RCX, RDI, RDX, RSI, RSP, xmm};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Code {
    /// Any register of a class.
    Register(Class),
    /// One of a few.
    Among(RegSet),
    /// `rdx` and `rax`, for an integer of 128 bits.
    Pair,
    StackPointer,
    /// A register of the x87 stack, or any of them.
    X87(Option<u8>),
    Flag(Condition),
    /// The same place as the output with this number.
    Tie(usize),
    Memory,
    Address,
    /// A constant, by the letter that says which.
    Immediate(u8),
    Anything,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Direction {
    Output,
    Input,
    Label,
}

pub struct Constraint<'a> {
    pub text: &'a str,
    pub direction: Direction,
    pub is_early: bool,
    /// Whether the argument is the address of the operand.
    pub is_indirect: bool,
    /// For each alternative, the codes that are known here.
    pub alternatives: SmallVec<[SmallVec<[Code; 3]>; 1]>,
}

#[derive(Default)]
pub struct Constraints<'a> {
    pub operands: Vec<Constraint<'a>>,
    pub clobbers: RegSet,
    /// A bit for each x87 register that the assembly pops.
    pub popped: u8,
}

/// `rax`, `rcx`, `rdx` and `rbx`, which have a second byte.
pub const WITH_HIGH_BYTE: RegSet = RegSet::of(&[RAX, RCX, RDX, RBX]);

fn named(name: &str) -> Option<Code> {
    let name = name.to_ascii_lowercase().replace("zmm", "ymm");
    if let Some(condition) = name.strip_prefix("@cc") {
        return Condition::from_name(condition).map(Code::Flag);
    } else if let [b's', b't', b'(', digit @ b'0'..=b'7', b')'] = name.as_bytes() {
        return Some(Code::X87(Some(digit - b'0')));
    }
    let Register { kind, number } = Register::from_name(&name)?;
    match kind {
        RegisterKind::Xmm | RegisterKind::Ymm => Some(Code::Among(xmm(number).bit())),
        RegisterKind::X87 => Some(Code::X87(Some(0))),
        RegisterKind::Segment | RegisterKind::Rip => None,
        _ if Reg(number) == RSP => Some(Code::StackPointer),
        _ => Some(Code::Among(Reg(number).bit())),
    }
}

fn lettered(letters: &str) -> Option<Code> {
    Some(match letters {
        "r" | "q" | "l" | "^jr" | "^jR" => Code::Register(Class::General),
        "x" | "v" | "^Yi" | "^Yt" | "^Y2" => Code::Register(Class::Vector),
        "Q" => Code::Among(WITH_HIGH_BYTE),
        "R" => Code::Among(WITH_HIGH_BYTE | RSI.bit() | RDI.bit()),
        "a" => Code::Among(RAX.bit()),
        "b" => Code::Among(RBX.bit()),
        "c" => Code::Among(RCX.bit()),
        "d" => Code::Among(RDX.bit()),
        "S" => Code::Among(RSI.bit()),
        "D" => Code::Among(RDI.bit()),
        "^Yz" => Code::Among(xmm(0).bit()),
        "A" => Code::Pair,
        "t" => Code::X87(Some(0)),
        "u" => Code::X87(Some(1)),
        "f" => Code::X87(None),
        "m" | "o" | "V" => Code::Memory,
        "p" => Code::Address,
        "i" | "n" | "s" | "e" | "Z" | "I" | "J" | "K" | "L" | "M" | "N" | "O" => Code::Immediate(letters.as_bytes()[0]),
        "^Ws" => Code::Immediate(b's'),
        "X" | "g" => Code::Anything,
        _ => return None,
    })
}

fn codes(mut text: &str) -> SmallVec<[Code; 3]> {
    let mut codes = SmallVec::new();
    while let Some(first) = text.chars().next() {
        let length = match first {
            '{' => text.find('}').map_or(text.len(), |end| end + 1),
            '^' => 3,
            '0'..='9' => text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()),
            _ => first.len_utf8(),
        };
        let Some((code, rest)) = text.split_at_checked(length) else { break };
        text = rest;
        codes.extend(match first {
            '{' => named(code.trim_matches(['{', '}'])),
            '0'..='9' => code.parse().ok().map(Code::Tie),
            _ => lettered(code),
        });
    }
    codes
}

impl Constraints<'_> {
    pub fn parse(text: &str) -> Constraints<'_> {
        let mut constraints = Constraints::default();
        for text in text.split_terminator(',') {
            let body = text.trim_start_matches(['=', '~', '!', '*', '&', '%']);
            let marks = &text[..text.len() - body.len()];
            let direction = match marks.as_bytes() {
                [b'=', ..] => Direction::Output,
                [b'!', ..] => Direction::Label,
                [b'~', ..] => {
                    // Memory and the flags are always taken to change, and no value is kept in other registers.
                    match codes(body)[..] {
                        [Code::Among(regs)] => constraints.clobbers |= regs,
                        [Code::X87(Some(number))] => constraints.popped |= 1 << number,
                        _ => {}
                    }
                    continue;
                }
                _ => Direction::Input,
            };
            let alternatives = body.split('|').map(codes).collect();
            constraints.operands.push(Constraint {
                text,
                direction,
                is_early: marks.contains('&'),
                is_indirect: marks.contains('*'),
                alternatives,
            });
        }
        constraints
    }
}

impl Constraint<'_> {
    pub fn codes(&self, alternative: usize) -> &[Code] {
        self.alternatives.get(alternative).unwrap_or(&self.alternatives[0])
    }
}
