//! What the registers hold. A live variable that none holds is at its home.

use inbounds_ir::HandleMap;

use crate::machine::{Reg, RegSet, Var};

#[derive(Clone, Copy)]
pub struct Snapshot {
    pub holders: [Var; Reg::COUNT],
    pub occupied: RegSet,
    /// The registers whose value is not in its variable's slot.
    pub dirty: RegSet,
}

impl Snapshot {
    pub const EMPTY: Snapshot =
        Snapshot { holders: [Var::NONE; Reg::COUNT], occupied: RegSet::EMPTY, dirty: RegSet::EMPTY };

    pub fn regs_of(&self, var: Var) -> RegSet {
        RegSet(
            self.holders.iter().enumerate().fold(0, |bits, (index, &holder)| bits | u32::from(holder == var) << index),
        )
    }
}

pub struct Registers {
    pub now: Snapshot,
    by_var: HandleMap<Var, RegSet>,
}

impl Registers {
    pub fn new(var_count: usize) -> Registers {
        Registers { now: Snapshot::EMPTY, by_var: HandleMap::filled(var_count, RegSet::EMPTY) }
    }

    #[inline]
    pub fn of(&self, var: Var) -> RegSet {
        self.by_var[var]
    }

    #[inline]
    pub fn holder(&self, reg: Reg) -> Var {
        self.now.holders[reg.index()]
    }

    #[inline]
    pub fn is_dirty(&self, var: Var) -> bool {
        !(self.of(var) & self.now.dirty).is_empty()
    }

    /// The register must be free.
    #[inline]
    pub fn assign(&mut self, reg: Reg, var: Var, is_dirty: bool) {
        debug_assert!(!self.now.occupied.contains(reg));
        self.now.holders[reg.index()] = var;
        self.now.occupied |= reg.bit();
        self.now.dirty |= if is_dirty { reg.bit() } else { RegSet::EMPTY };
        self.by_var[var] |= reg.bit();
    }

    #[inline]
    pub fn release(&mut self, regs: RegSet) {
        for reg in (regs & self.now.occupied).iter() {
            let var = std::mem::replace(&mut self.now.holders[reg.index()], Var::NONE);
            self.by_var[var] -= reg.bit();
        }
        self.now.occupied -= regs;
        self.now.dirty -= regs;
    }

    pub fn clear(&mut self) {
        self.release(RegSet::ALL);
    }
}
