//! Views that name the operands of loads, stores, branches, selects and calls, so that no pass counts positions.

use super::Function;
use crate::{Block, Inst, Module, Opcode, Type, Value};

#[derive(Clone, Copy)]
pub struct Load {
    pub inst: Inst,
    pub pointer: Value,
    pub ty: Type,
}

#[derive(Clone, Copy)]
pub struct Store {
    pub inst: Inst,
    pub value: Value,
    pub pointer: Value,
}

/// A conditional branch.
#[derive(Clone, Copy)]
pub struct Branch {
    pub condition: Value,
    pub if_true: Block,
    pub if_false: Block,
}

impl Branch {
    /// Where it goes when the condition is `holds`.
    #[inline]
    pub fn target(self, holds: bool) -> Block {
        if holds { self.if_true } else { self.if_false }
    }
}

#[derive(Clone, Copy)]
pub struct Select {
    pub condition: Value,
    pub if_true: Value,
    pub if_false: Value,
}

impl Function {
    #[inline]
    pub fn as_load(&self, value: impl Into<Value>) -> Option<Load> {
        let inst = self.defined_by(value.into(), Opcode::Load)?;
        Some(Load { inst, pointer: self.operand(inst, 0), ty: self.result_type(inst) })
    }

    #[inline]
    pub fn as_store(&self, inst: Inst) -> Option<Store> {
        let [value, pointer] = self.matching(inst.into(), Opcode::Store)?;
        Some(Store { inst, value, pointer })
    }

    #[inline]
    pub fn as_select(&self, value: impl Into<Value>) -> Option<Select> {
        let [condition, if_true, if_false] = self.matching(value.into(), Opcode::Select)?;
        Some(Select { condition, if_true, if_false })
    }

    /// The terminator of a block, if that is a conditional branch.
    #[inline]
    pub fn branch(&self, block: Block) -> Option<Branch> {
        let [condition, if_true, if_false] = self.matching(self.terminator(block).into(), Opcode::CondBr)?;
        Some(Branch { condition, if_true: Block(if_true.payload()), if_false: Block(if_false.payload()) })
    }

    /// What a conditional branch, a switch or an `indirectbr` chooses its target by.
    #[inline]
    pub fn tested_value(&self, terminator: Inst) -> Value {
        self.operand(terminator, 0)
    }

    #[inline]
    pub fn set_tested_value(&mut self, terminator: Inst, value: impl Into<Value>) {
        self.set_operand(terminator, 0, value);
    }

    /// Redirects an unconditional branch. The phis of both targets are left to the caller.
    #[inline]
    pub fn set_jump_target(&mut self, jump: Inst, target: Block) {
        self.set_operand(jump, 0, target);
    }

    #[inline]
    pub fn default_target(&self, switch: Inst) -> Block {
        self.block_operand(switch, 1)
    }

    #[inline]
    pub fn callee(&self, call: Inst) -> Value {
        self.operand(call, 0)
    }

    #[inline]
    pub fn set_callee(&mut self, call: Inst, callee: impl Into<Value>) {
        self.set_operand(call, 0, callee);
    }

    #[inline]
    pub fn call_arg(&self, call: Inst, index: usize) -> Value {
        self.operand(call, 1 + index)
    }

    #[inline]
    pub fn set_call_arg(&mut self, call: Inst, index: usize, value: impl Into<Value>) {
        self.set_operand(call, 1 + index, value);
    }

    #[inline]
    fn address_index(&self, access: Inst) -> usize {
        usize::from(self.opcode(access) == Opcode::Store)
    }

    /// The pointer of a load, a store, an `atomicrmw` or a `cmpxchg`.
    #[inline]
    pub fn address(&self, access: Inst) -> Value {
        self.operand(access, self.address_index(access))
    }

    #[inline]
    pub fn set_address(&mut self, access: Inst, pointer: impl Into<Value>) {
        self.set_operand(access, self.address_index(access), pointer);
    }

    /// The result of a load, or the value of a store.
    #[inline]
    pub fn accessed_value(&self, access: Inst) -> Value {
        self.as_store(access).map_or(access.into(), |store| store.value)
    }

    #[inline]
    pub fn accessed_type(&self, module: &Module, access: Inst) -> Type {
        self.type_of(module, self.accessed_value(access))
    }

    #[inline]
    pub fn stored_value(&self, store: Inst) -> Value {
        self.operand(store, 0)
    }

    #[inline]
    pub fn set_stored_value(&mut self, store: Inst, value: impl Into<Value>) {
        self.set_operand(store, 0, value);
    }
}
