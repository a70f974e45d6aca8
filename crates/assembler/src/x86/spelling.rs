//! The names of registers and conditions, and where AT&T's names of instructions differ from Intel's.

use std::fmt;

use super::instruction::{Condition, Mnemonic, Operand, Register, RegisterKind};

const WORDS: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
const BYTES: [&str; 8] = ["al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"];
const HIGH_BYTES: [&str; 4] = ["ah", "ch", "dh", "bh"];
const SEGMENTS: [&str; 6] = ["es", "cs", "ss", "ds", "fs", "gs"];

/// The usual name of each comes first.
const CONDITIONS: [&[&str]; 16] = [
    &["o"],
    &["no"],
    &["b", "c", "nae"],
    &["ae", "nc", "nb"],
    &["e", "z"],
    &["ne", "nz"],
    &["be", "na"],
    &["a", "nbe"],
    &["s"],
    &["ns"],
    &["p", "pe"],
    &["np", "po"],
    &["l", "nge"],
    &["ge", "nl"],
    &["le", "ng"],
    &["g", "nle"],
];

impl Condition {
    pub fn name(self) -> &'static str {
        CONDITIONS[self as usize][0]
    }

    pub fn from_name(name: &str) -> Option<Condition> {
        CONDITIONS.iter().position(|names| names.contains(&name)).map(|index| Condition::ALL[index])
    }
}

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = self.number as usize;
        match self.kind {
            RegisterKind::Byte if number < 8 => out.write_str(BYTES[number]),
            RegisterKind::Word if number < 8 => out.write_str(WORDS[number]),
            RegisterKind::Dword if number < 8 => write!(out, "e{}", WORDS[number]),
            RegisterKind::Qword if number < 8 => write!(out, "r{}", WORDS[number]),
            RegisterKind::Byte => write!(out, "r{number}b"),
            RegisterKind::Word => write!(out, "r{number}w"),
            RegisterKind::Dword => write!(out, "r{number}d"),
            RegisterKind::Qword => write!(out, "r{number}"),
            RegisterKind::HighByte => out.write_str(HIGH_BYTES[number]),
            RegisterKind::Xmm => write!(out, "xmm{number}"),
            RegisterKind::Ymm => write!(out, "ymm{number}"),
            RegisterKind::X87 => write!(out, "st({number})"),
            RegisterKind::Segment => out.write_str(SEGMENTS[number]),
            RegisterKind::Rip => out.write_str("rip"),
        }
    }
}

impl Register {
    /// From a name in lower case. `st` is the top of the x87 stack.
    pub fn from_name(name: &str) -> Option<Register> {
        use RegisterKind::*;
        let lists: [(&str, &[&str], RegisterKind); 8] = [
            ("", &BYTES, Byte),
            ("", &HIGH_BYTES, HighByte),
            ("", &WORDS, Word),
            ("e", &WORDS, Dword),
            ("r", &WORDS, Qword),
            ("", &SEGMENTS, Segment),
            ("", &["rip"], Rip),
            ("", &["st"], X87),
        ];
        for (prefix, names, kind) in lists {
            if let Some(number) = names.iter().position(|&known| name.strip_prefix(prefix) == Some(known)) {
                return Some(Register { kind, number: number as u8 });
            }
        }
        let (prefix, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let (digits, suffix) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        let number: u8 = digits.parse().ok()?;
        let kind = match (prefix, number, suffix) {
            ("xmm", 0..16, "") => Xmm,
            ("ymm", 0..16, "") => Ymm,
            ("r", 8..16, "") => Qword,
            ("r", 8..16, "d") => Dword,
            ("r", 8..16, "w") => Word,
            ("r", 8..16, "b") => Byte,
            _ => return None,
        };
        Some(Register { kind, number })
    }

    /// The bytes of a general register.
    pub fn general_size(self) -> Option<u8> {
        match self.kind {
            RegisterKind::Byte | RegisterKind::HighByte => Some(1),
            RegisterKind::Word => Some(2),
            RegisterKind::Dword => Some(4),
            RegisterKind::Qword => Some(8),
            _ => None,
        }
    }

    /// Its number in the psABI's table for DWARF.
    pub fn dwarf_number(self) -> u8 {
        match self.kind {
            RegisterKind::Xmm | RegisterKind::Ymm => 17 + self.number,
            RegisterKind::X87 => 33 + self.number,
            RegisterKind::Segment => 50 + self.number,
            RegisterKind::Rip => 16,
            _ => [0, 2, 1, 3, 7, 6, 4, 5].get(self.number as usize).copied().unwrap_or(self.number),
        }
    }
}

#[rustfmt::skip]
pub(crate) const ATT_NAMES: [(&str, Mnemonic); 9] = {
    use Mnemonic::*;
    [
        ("cbtw", Cbw), ("cwtl", Cwde), ("cltq", Cdqe), ("cwtd", Cwd), ("cltd", Cdq), ("cqto", Cqo),
        ("stosl", Stosd), ("lodsl", Lodsd), ("scasl", Scasd),
    ]
};

/// The suffixes by which AT&T's syntax tells the size of an instruction's memory operand.
pub(crate) fn size_suffixes(mnemonic: Mnemonic) -> &'static [(&'static str, u8)] {
    use Mnemonic::*;
    match mnemonic {
        Fld | Fst | Fstp | Fadd | Fmul | Fsub | Fsubr | Fdiv | Fdivr | Fcom | Fcomp => &[("s", 4), ("l", 8), ("t", 10)],
        Fild | Fist | Fistp | Fisttp | Fiadd | Fimul | Fisub | Fisubr | Fidiv | Fidivr => {
            &[("s", 2), ("l", 4), ("ll", 8), ("q", 8)]
        }
        Vcvtpd2ps | Vcvtpd2dq | Vcvttpd2dq => &[("x", 16), ("y", 32)],
        _ => &[("b", 1), ("w", 2), ("l", 4), ("q", 8)],
    }
}

/// AT&T's syntax exchanges the plain and the reversed x87 operation where the result does not go to `st(0)`.
pub(crate) fn exchange_reversed(mnemonic: Mnemonic, operands: &[Operand]) -> Mnemonic {
    use Mnemonic::*;
    let is_below_top = matches!(operands, [Operand::Register(Register { number: 1.., .. }), _]);
    match mnemonic {
        Fsubp => Fsubrp,
        Fsubrp => Fsubp,
        Fdivp => Fdivrp,
        Fdivrp => Fdivp,
        Fsub if is_below_top => Fsubr,
        Fsubr if is_below_top => Fsub,
        Fdiv if is_below_top => Fdivr,
        Fdivr if is_below_top => Fdiv,
        _ => mnemonic,
    }
}
