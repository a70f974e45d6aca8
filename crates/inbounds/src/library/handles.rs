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
    /// `i16`
    pub const I16: Type = Type::universal(ir::Type::I16);
    /// `i32`
    pub const I32: Type = Type::universal(ir::Type::I32);
    /// `i64`
    pub const I64: Type = Type::universal(ir::Type::I64);
    /// `i128`
    pub const I128: Type = Type::universal(ir::Type::int(128));
    /// `float`
    pub const F32: Type = Type::universal(ir::Type::float(ir::FloatKind::Single));
    /// `double`
    pub const F64: Type = Type::universal(ir::Type::float(ir::FloatKind::Double));
    /// `token`
    pub const TOKEN: Type = Type::universal(ir::Type::TOKEN);
    /// `metadata`, which only the parameters of intrinsics have.
    pub const METADATA: Type = Type::universal(ir::Type::METADATA);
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
    body: u32,
    pub(super) id: ir::Block,
}

/// An instruction, a parameter, a constant or the address of a global. Equal constants have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Value {
    stamp: Stamp,
    /// The function of an instruction or a parameter.
    pub(super) owner: Option<ir::GlobalId>,
    /// How many bodies of that function had been removed.
    body: u32,
    pub(super) id: ir::Value,
}

/// A node of metadata, such as a part of the debug information.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Metadata {
    stamp: Stamp,
    id: ir::Md,
}

impl Block {
    /// The function that it is in.
    pub fn function(self) -> Function {
        self.function
    }
}

impl From<Function> for Value {
    fn from(function: Function) -> Value {
        Value { stamp: function.stamp, owner: None, body: 0, id: function.id.into() }
    }
}

impl Module {
    pub(super) fn type_handle(&self, id: ir::Type) -> Type {
        let is_universal = [ir::Type::VOID, ir::Type::TOKEN, ir::Type::METADATA].contains(&id)
            || id.is_int()
            || id.is_ptr()
            || id.is_float();
        Type { module: if is_universal { Stamp::ANY } else { self.identity }, id }
    }

    pub(super) fn function_handle(&self, id: ir::GlobalId) -> Function {
        Function { stamp: self.stamp, id }
    }

    pub(super) fn constant_handle(&self, id: ir::Value) -> Value {
        Value { stamp: self.stamp, owner: None, body: 0, id }
    }

    pub(super) fn value_handle(&self, f: &ir::Function, id: impl Into<ir::Value>) -> Value {
        let id = id.into();
        if !id.is_local() {
            return self.constant_handle(id);
        }
        Value { stamp: self.stamp, owner: Some(f.id()), body: self.body_number(f.id()), id }
    }

    pub(super) fn block_handle(&self, function: ir::GlobalId, id: ir::Block) -> Block {
        Block { function: self.function_handle(function), body: self.body_number(function), id }
    }

    pub(super) fn metadata_handle(&self, id: ir::Md) -> Metadata {
        Metadata { stamp: self.stamp, id: self.replacement(id) }
    }

    pub(super) fn check_metadata(&self, node: Metadata) -> Result<ir::Md> {
        self.check_stamp(node.stamp).map(|()| self.replacement(node.id))
    }

    fn body_number(&self, function: ir::GlobalId) -> u32 {
        self.notes.removed_bodies.get(&function).copied().unwrap_or(0)
    }

    fn check_body(&self, function: ir::GlobalId, number: u32) -> Result<&ir::Function> {
        require(number == self.body_number(function), "the function's body has been removed")?;
        self.body(function)
    }

    pub(super) fn check_type(&self, ty: Type) -> Result<ir::Type> {
        require([Stamp::ANY, self.identity].contains(&ty.module), "the type belongs to another module")?;
        Ok(ty.id)
    }

    fn check_stamp(&self, stamp: Stamp) -> Result<()> {
        require(stamp == self.stamp, "the handle belongs to another module, or dates from before a pass")
    }

    pub(super) fn check_function(&self, function: Function) -> Result<ir::GlobalId> {
        self.check_global(function.into())
    }

    pub(super) fn check_global(&self, global: Value) -> Result<ir::GlobalId> {
        self.check_value(global)?;
        global.id.as_global().ok_or_else(|| Error::new("the value is not a global"))
    }

    pub(super) fn is_assembly(&self, value: ir::Value) -> bool {
        value.may_have_parts() && matches!(self.ir.constant(value), Some(ir::Constant::InlineAsm(_)))
    }

    pub(super) fn check_constant(&self, value: Value) -> Result<(ir::Type, ir::Value)> {
        self.check_value(value)?;
        require(value.id.is_constant() && !self.is_assembly(value.id), "the value must be a constant")?;
        Ok((self.ir.constant_type(value.id), value.id))
    }

    pub(super) fn body(&self, id: ir::GlobalId) -> Result<&ir::Function> {
        self.ir.body(id).ok_or_else(|| Error::new("the function has no blocks"))
    }

    pub(super) fn body_mut(&mut self, id: ir::GlobalId) -> Result<&mut ir::Function> {
        self.is_edited = true;
        self.ir.body_mut(id).ok_or_else(|| Error::new("the function has no blocks"))
    }

    pub(super) fn check_block(&self, block: Block) -> Result<&ir::Function> {
        let f = self.check_body(self.check_function(block.function)?, block.body)?;
        require(f.has_block(block.id), "the block has been removed").map(|()| f)
    }

    /// Returns the function of a local value.
    pub(super) fn check_value(&self, value: Value) -> Result<Option<&ir::Function>> {
        self.check_stamp(value.stamp)?;
        let Some(owner) = value.owner else {
            let is_stale = self.notes.has_removals && self.refers_to_removed(value.id);
            return require(!is_stale, "the value has been removed, or refers to something that has").map(|()| None);
        };
        let f = self.check_body(owner, value.body)?;
        require(value.id.as_inst().is_none_or(|inst| f.is_live(inst)), "the instruction has been erased")?;
        Ok(Some(f))
    }

    pub(super) fn check_instruction(&self, value: Value) -> Result<(&ir::Function, ir::Inst)> {
        self.check_value(value)?.zip(value.id.as_inst()).ok_or_else(|| Error::new("the value is not an instruction"))
    }

    /// A value that any instruction of the function `user` may take, and its type.
    pub(super) fn check_operand(&self, user: ir::GlobalId, value: Value) -> Result<(ir::Type, ir::Value)> {
        let (ty, value) = self.check_argument(user, value)?;
        require(self.ir.is_sized(ty), "the value cannot be an operand")?;
        Ok((ty, value))
    }

    /// The same for a call, which also takes tokens and metadata.
    pub(super) fn check_argument(&self, user: ir::GlobalId, value: Value) -> Result<(ir::Type, ir::Value)> {
        let ty = self.type_of(value)?.id;
        require(value.owner.is_none_or(|owner| owner == user), "the value belongs to another function")?;
        require(!ty.is_void() && !self.is_assembly(value.id), "the value cannot be an operand")?;
        Ok((ty, value.id))
    }
}
