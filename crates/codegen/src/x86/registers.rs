//! The registers by name. The vector registers follow the general ones.

use super::instruction::{Register, RegisterKind};
use crate::machine::{Reg, RegSet};

pub const RAX: Reg = Reg(0);
pub const RCX: Reg = Reg(1);
pub const RDX: Reg = Reg(2);
pub const RBX: Reg = Reg(3);
pub const RSP: Reg = Reg(4);
pub const RBP: Reg = Reg(5);
pub const RSI: Reg = Reg(6);
pub const RDI: Reg = Reg(7);
pub const R8: Reg = Reg(8);
pub const R9: Reg = Reg(9);
pub const R10: Reg = Reg(10);
pub const R11: Reg = Reg(11);

pub const GENERAL: RegSet = RegSet(0xffff & !RSP.bit().0);
pub const VECTOR: RegSet = RegSet(0xffff << 16);
/// `rbx`, `rbp` and `r12` to `r15`.
pub const CALLEE_SAVED: RegSet = RegSet(0xf000 | RBX.bit().0 | RBP.bit().0);

/// The numbers of segment registers.
pub const FS: u8 = 4;
pub const GS: u8 = 5;

pub const fn xmm(number: u8) -> Reg {
    Reg(16 + number)
}

/// The name of so many bytes of a register.
#[inline]
pub fn named(reg: Reg, width: u8) -> Register {
    let kind = match width {
        32 => RegisterKind::Ymm,
        _ if VECTOR.contains(reg) => RegisterKind::Xmm,
        1 => RegisterKind::Byte,
        2 => RegisterKind::Word,
        4 => RegisterKind::Dword,
        _ => RegisterKind::Qword,
    };
    Register { kind, number: reg.0 % 16 }
}
