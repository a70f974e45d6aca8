//! Vectors.

use inbounds_ir::{Align, Call, Inst, Module, Type, Value};

use super::parts::{Part, Parts};
use super::{Selected, Selector, Vars};
use crate::Refusal;
use crate::machine::{Address, Var};
use crate::x86::cpu::Cpu;

/// The registers of a fixed vector.
pub fn parts_of(_m: &Module, _cpu: Cpu, _ty: Type) -> Result<Parts, Refusal> {
    Err(Refusal::new("vectors"))
}

impl Selector<'_> {
    /// An instruction whose result or first operand is a vector.
    pub(super) fn vector(&mut self, _inst: Inst) -> Selected {
        Err(Refusal::new("vectors"))
    }

    /// An intrinsic on vectors, or one of the target's.
    pub(super) fn vector_intrinsic(&mut self, _inst: Inst, call: &Call) -> Selected {
        Err(self.unknown(call))
    }

    pub(super) fn vector_constant(&mut self, _value: Value, parts: &Parts) -> Vars {
        parts.iter().map(|_| self.refuse("vectors")).collect()
    }

    pub(super) fn load_vector(&mut self, _part: Part, _address: Address, _align: Align) -> Var {
        self.refuse("vectors")
    }

    pub(super) fn store_vector(&mut self, _part: Part, _address: Address, _var: Var, _align: Align) {
        self.refuse("vectors");
    }
}
