//! The handles, and the checks that turn them into the IR's own ids.

use std::sync::atomic::{AtomicU64, Ordering};

use inbounds_ir as ir;

use super::error::require;
use super::{Error, Module, Result};

/// Tells one module, or one state of a module, from all others.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) struct Stamp(u64);

impl Stamp {
    const ANY: Stamp = Stamp(0);

    pub fn fresh() -> Stamp {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Stamp(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A type. Equal types have equal handles, which last as long as their module. The constants work in every module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Type {
    module: Stamp,
    id: ir::Type,
}

impl Type {
    /// `void`
    pub const VOID: Type = Type::universal(ir::Type::VOID);
    /// `i1`
    pub const I1: Type = Type::universal(ir::Type::I1);
    /// `i8`
    pub const I8: Type = Type::universal(ir::Type::I8);
    /// `i32`
    pub const I32: Type = Type::universal(ir::Type::I32);
    /// `i64`
    pub const I64: Type = Type::universal(ir::Type::I64);
    /// `ptr`
    pub const PTR: Type = Type::universal(ir::Type::PTR);

    const fn universal(id: ir::Type) -> Type {
        Type { module: Stamp::ANY, id }
    }

    /// The number of bits, if this is an integer type.
    pub fn int_width(self) -> Option<u32> {
        self.id.int_width()
    }
}

/// A function, defined or only declared. As a [`Value`] it is its address.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Function {
    pub(super) stamp: Stamp,
    pub(super) id: ir::GlobalId,
}

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Block {
    pub(super) function: Function,
    pub(super) id: ir::Block,
}

/// An instruction, a parameter, a constant or the address of a global. Equal constants have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Value {
    stamp: Stamp,
    /// The function of an instruction or a parameter.
    pub(super) owner: Option<ir::GlobalId>,
    pub(super) id: ir::Value,
}

impl From<Function> for Value {
    fn from(function: Function) -> Value {
        Value { stamp: function.stamp, owner: None, id: function.id.into() }
    }
}

impl Module {
    pub(super) fn type_handle(&self, id: ir::Type) -> Type {
        let is_universal = id.is_void() || id.is_int() || id.is_ptr() || id.is_float();
        Type { module: if is_universal { Stamp::ANY } else { self.identity }, id }
    }

    pub(super) fn function_handle(&self, id: ir::GlobalId) -> Function {
        Function { stamp: self.stamp, id }
    }

    pub(super) fn constant_handle(&self, id: ir::Value) -> Value {
        Value { stamp: self.stamp, owner: None, id }
    }

    pub(super) fn value_handle(&self, f: &ir::Function, id: impl Into<ir::Value>) -> Value {
        let id = id.into();
        Value { stamp: self.stamp, owner: id.is_local().then(|| f.id()), id }
    }

    pub(super) fn check_type(&self, ty: Type) -> Result<ir::Type> {
        require([Stamp::ANY, self.identity].contains(&ty.module), "the type belongs to another module")?;
        Ok(ty.id)
    }

    fn check_stamp(&self, stamp: Stamp) -> Result<()> {
        require(stamp == self.stamp, "the handle belongs to another module, or dates from before a pass")
    }

    pub(super) fn check_function(&self, function: Function) -> Result<ir::GlobalId> {
        self.check_stamp(function.stamp).map(|()| function.id)
    }

    pub(super) fn body(&self, id: ir::GlobalId) -> Result<&ir::Function> {
        self.ir.body(id).ok_or_else(|| Error::new("the function has no blocks"))
    }

    pub(super) fn body_mut(&mut self, id: ir::GlobalId) -> Result<&mut ir::Function> {
        self.is_edited = true;
        self.ir.body_mut(id).ok_or_else(|| Error::new("the function has no blocks"))
    }

    pub(super) fn check_block(&self, block: Block) -> Result<&ir::Function> {
        self.body(self.check_function(block.function)?)
    }

    /// Returns the function of a local value.
    pub(super) fn check_value(&self, value: Value) -> Result<Option<&ir::Function>> {
        self.check_stamp(value.stamp)?;
        let Some(owner) = value.owner else { return Ok(None) };
        let f = self.body(owner)?;
        require(value.id.as_inst().is_none_or(|inst| f.is_live(inst)), "the instruction has been erased")?;
        Ok(Some(f))
    }

    pub(super) fn check_instruction(&self, value: Value) -> Result<(&ir::Function, ir::Inst)> {
        self.check_value(value)?.zip(value.id.as_inst()).ok_or_else(|| Error::new("the value is not an instruction"))
    }

    /// A value that any instruction of the function `user` may take, and its type.
    pub(super) fn check_operand(&self, user: ir::GlobalId, value: Value) -> Result<(ir::Type, ir::Value)> {
        let ty = self.type_of(value)?.id;
        require(value.owner.is_none_or(|owner| owner == user), "the value belongs to another function")?;
        let is_assembly = matches!(self.ir.constant(value.id), Some(ir::Constant::InlineAsm(_)));
        require(self.ir.is_sized(ty) && !is_assembly, "the value cannot be an operand")?;
        Ok((ty, value.id))
    }
}
