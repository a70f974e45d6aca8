//! One instruction with real registers, its operands in Intel's order.

use smallvec::SmallVec;

pub use super::table::Mnemonic;
use crate::listing::Reference;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum RegisterKind {
    Byte,
    /// `ah`, `ch`, `dh` and `bh`, with the numbers 0 to 3.
    HighByte,
    Word,
    Dword,
    Qword,
    Xmm,
    Ymm,
    /// `st(i)`
    X87,
    /// `es`, `cs`, `ss`, `ds`, `fs` and `gs`, with the numbers 0 to 5.
    Segment,
    Rip,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Register {
    pub kind: RegisterKind,
    /// As it is encoded: `rax`, `rcx`, `rdx`, `rbx`, `rsp`, `rbp`, `rsi`, `rdi`, `r8` and so on.
    pub number: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Memory {
    pub segment: Option<Register>,
    pub base: Option<Register>,
    pub index: Option<Register>,
    pub scale: u8,
    pub displacement: i32,
    /// Added to the displacement. It is relative if the base is `rip`, and otherwise an absolute 32-bit value.
    pub reference: Option<Reference>,
    /// The bytes that are accessed. 0 where that does not matter, as for `lea`, or is not stated.
    pub size: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operand {
    Register(Register),
    Memory(Memory),
    /// It must fit the operand's size as a signed or as an unsigned number. The shortest encoding is chosen.
    Immediate(i64),
    /// The target of a jump or a call, or an address as an immediate, with an addend.
    Reference(Reference, i32),
}

/// In the order of their encodings.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Condition {
    #[default]
    Overflow,
    NoOverflow,
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

impl Condition {
    #[rustfmt::skip]
    pub const ALL: [Condition; 16] = {
        use Condition::*;
        [
            Overflow, NoOverflow, Below, AboveOrEqual, Equal, NotEqual, BelowOrEqual, Above,
            Sign, NoSign, Parity, NoParity, Less, GreaterOrEqual, LessOrEqual, Greater,
        ]
    };

    pub fn inverse(self) -> Condition {
        Condition::ALL[self as usize ^ 1]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Prefix {
    #[default]
    None,
    Lock,
    Rep,
    RepNe,
    NoTrack,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Instruction {
    pub mnemonic: Mnemonic,
    /// Only for `Jcc`, `Setcc` and `Cmovcc`.
    pub condition: Condition,
    pub prefix: Prefix,
    /// Those that Intel's syntax writes. The `cl` of a shift is one, and the `xmm0` of `pblendvb` is not.
    pub operands: SmallVec<[Operand; 3]>,
}
