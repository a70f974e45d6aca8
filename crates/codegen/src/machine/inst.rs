//! Instructions and their operands.

use std::ops::Range;

use super::{Reg, RegSet, SlotId, Var};
use crate::listing::{Modifier, Reference, Target};
use crate::x86::instruction::{Condition, Mnemonic};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Op {
    /// Its operands in Intel's order are the explicit ones, with the memory in its place, and then the immediate.
    Machine(Mnemonic),
    /// No code. At the start of a block, it names what arrives in fixed registers.
    Define,
    /// What is left of an instruction that has been removed.
    Nothing,
    /// The first operand is tied to the second, and gets the third if the condition holds. For vector registers.
    MoveIf,
    /// To the explicit operand or the memory. As a terminator, its edges are the normal one and the one that unwinds.
    Call,
    /// Inline assembly, by its index. As a terminator, its edges are the normal one and those of `asm goto`.
    Assembly(u32),
    /// A sequence of the target's that must stay together.
    Sequence(crate::x86::Sequence),
    Jump,
    /// The first edge is taken if the condition holds.
    Branch,
    /// To the address in its operand, from a jump table.
    TableJump,
    /// To a `blockaddress`.
    IndirectJump,
    Return,
    TailCall,
    Unreachable,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Traits: u16 {
        /// The operands 1 and 2 may change places.
        const COMMUTES = 1;
        /// The target has a form that needs no tie, as `lea` is for `add`.
        const UNTIES = 1 << 1;
        const LOCK = 1 << 2;
        const REP = 1 << 3;
        /// A branch or a conditional move that also acts if the operands of a comparison were unordered.
        const OR_PARITY = 1 << 4;
        /// A call that may unwind.
        const UNWINDS = 1 << 5;
        const RETURNS_TWICE = 1 << 6;
        /// A call to the address of its memory, and not to what is stored there.
        const DIRECT = 1 << 7;
        /// A call that passes or returns nothing in the upper half of a vector register.
        const NO_WIDE_VECTORS = 1 << 8;
        /// An indirect call whose target need not begin with `endbr64`.
        const NO_TRACK = 1 << 9;
        /// When its operands change places, its condition is inverted.
        const CHOOSES = 1 << 10;
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    Use,
    /// Written after all operands have been read.
    Def,
    /// May be written before that.
    EarlyDef,
    /// Written in the register of the operand with this index.
    Tied(u8),
}

/// How an operand shows in the instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Position {
    Explicit,
    /// Explicit, and the instruction has a form with memory in its place.
    RegisterOrMemory,
    Implicit,
    Base,
    Index,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// Allocation joins variables, and puts the one that stands for all here.
    pub var: Var,
    /// The variable as it was selected.
    pub original: Var,
    /// Set from the start if the operand must be in that register. [`Reg::NONE`] in the end if it is in memory.
    pub reg: Reg,
    pub role: Role,
    pub position: Position,
    /// The bytes that the instruction reads or writes. Up to 16 of a vector variable are an `xmm` register.
    pub width: u8,
}

impl Operand {
    pub fn new(var: Var, role: Role, position: Position, width: u8) -> Operand {
        Operand { var, original: var, reg: Reg::NONE, role, position, width }
    }

    /// Once registers have been allocated.
    #[inline]
    pub fn is_in_memory(&self) -> bool {
        self.reg == Reg::NONE
    }

    #[inline]
    pub fn is_use(&self) -> bool {
        self.role == Role::Use
    }
}

/// What an address starts from, besides registers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Anchor {
    #[default]
    None,
    Slot(SlotId),
    /// The arguments that this function has got on the stack.
    Incoming,
    /// Those that it passes.
    Outgoing,
    /// The end of the area for those, above which memory is allocated at run time.
    AboveOutgoing,
    /// Relative to the instruction pointer, unless the address has a register or a segment.
    Symbol(Target, Modifier),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Address {
    pub anchor: Anchor,
    pub displacement: i32,
    /// The variables are only read when an instruction is built. From then on they are among its operands.
    pub base: Var,
    pub index: Var,
    pub scale: u8,
    /// The number of a segment register, or 0.
    pub segment: u8,
}

impl Address {
    pub const ZERO: Address =
        Address { anchor: Anchor::None, displacement: 0, base: Var::NONE, index: Var::NONE, scale: 1, segment: 0 };

    pub fn at(anchor: Anchor) -> Address {
        Address { anchor, ..Address::ZERO }
    }

    pub fn of(base: Var) -> Address {
        Address { base, ..Address::ZERO }
    }

    pub fn symbol(target: Target, modifier: Modifier) -> Address {
        Address::at(Anchor::Symbol(target, modifier))
    }

    /// Selection keeps displacements far enough from their limits for the parts of any value.
    pub fn plus(self, offset: i32) -> Address {
        Address { displacement: self.displacement + offset, ..self }
    }

    pub fn reference(self) -> Option<Reference> {
        if let Anchor::Symbol(target, modifier) = self.anchor { Some(Reference { target, modifier }) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Memory {
    pub address: Address,
    /// 0 for `lea`.
    pub width: u8,
    /// How many explicit operands come before it.
    pub position: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub condition: Condition,
    pub traits: Traits,
    pub first_operand: u32,
    pub operand_count: u16,
    pub memory: Option<Memory>,
    pub immediate: Option<i64>,
    /// The registers that it destroys besides those that it defines.
    pub clobbers: RegSet,
    /// The instruction of the IR that it was selected for.
    pub origin: Option<inbounds_ir::Inst>,
}

impl Inst {
    pub fn new(op: Op) -> Inst {
        Inst {
            op,
            condition: Condition::default(),
            traits: Traits::empty(),
            first_operand: 0,
            operand_count: 0,
            memory: None,
            immediate: None,
            clobbers: RegSet::EMPTY,
            origin: None,
        }
    }

    /// Its place in [`super::Function::operands`].
    #[inline]
    pub fn operands(&self) -> Range<usize> {
        self.first_operand as usize..self.first_operand as usize + usize::from(self.operand_count)
    }
}
