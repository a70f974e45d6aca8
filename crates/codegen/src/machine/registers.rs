//! Registers, as allocation sees them.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Class {
    General,
    Vector,
}

/// Below [`Reg::COUNT`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Reg(pub u8);

impl Reg {
    pub const COUNT: usize = 32;
    pub const NONE: Reg = Reg(u8::MAX);

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    #[inline]
    pub const fn bit(self) -> RegSet {
        RegSet(1 << self.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct RegSet(pub u32);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);
    pub const ALL: RegSet = RegSet(u32::MAX);

    pub const fn of(mut regs: &[Reg]) -> RegSet {
        let mut bits = 0;
        while let [first, rest @ ..] = regs {
            bits |= first.bit().0;
            regs = rest;
        }
        RegSet(bits)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// False for [`Reg::NONE`].
    #[inline]
    pub fn contains(self, reg: Reg) -> bool {
        self.0.checked_shr(reg.0.into()).is_some_and(|bits| bits & 1 == 1)
    }

    #[inline]
    pub fn first(self) -> Option<Reg> {
        (self.0 != 0).then(|| Reg(self.0.trailing_zeros() as u8))
    }

    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || self.first().inspect(|_| self.0 &= self.0 - 1))
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;

    #[inline]
    fn sub(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }
}

impl BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: RegSet) {
        *self = *self | other;
    }
}

impl BitAndAssign for RegSet {
    #[inline]
    fn bitand_assign(&mut self, other: RegSet) {
        *self = *self & other;
    }
}

impl SubAssign for RegSet {
    #[inline]
    fn sub_assign(&mut self, other: RegSet) {
        *self = *self - other;
    }
}

/// The registers that one function may hand out. Lower numbers are taken first.
#[derive(Clone, Copy, Debug)]
pub struct RegisterFile {
    pub general: RegSet,
    pub vector: RegSet,
    /// Those that an ordinary call leaves alone, and that cost a save and a restore.
    pub callee_saved: RegSet,
}

impl RegisterFile {
    #[inline]
    pub fn of(&self, class: Class) -> RegSet {
        if class == Class::General { self.general } else { self.vector }
    }
}
