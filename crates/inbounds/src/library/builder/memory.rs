//! Stack slots, addresses and accesses, atomic or not.

use inbounds_ir::{self as ir, AtomicOrdering, Flags, Opcode, Operation, RmwOp, Sym};

use super::Builder;
use crate::library::error::require;
use crate::library::flags::check_ordering;
use crate::library::keywords::member;
use crate::library::{AtomicOp, Error, Keyword, Ordering, Result, Type, Value};

impl Builder<'_> {
    /// A stack slot. Passes turn those of the entry block into values.
    pub fn alloca(&mut self, ty: Type) -> Result<Value> {
        self.alloca_array(ty, self.module.const_int(Type::I32, 1)?)
    }

    /// A stack slot for a number of elements that need not be constant.
    pub fn alloca_array(&mut self, element: Type, count: Value) -> Result<Value> {
        let element = self.module.check_sized(element)?;
        let (count_type, count) = self.operand(count)?;
        require(count_type.is_int(), "the count must be an integer")?;
        let pointer = ir::Type::ptr(self.module.ir.layout.alloca_address_space);
        self.add(Operation::alloca(element, self.align(element)?, pointer), &[count])
    }

    /// A `load` from an address that is aligned for the type. [`Module::set_ordering`](crate::Module::set_ordering)
    /// makes it atomic.
    pub fn load(&mut self, ty: Type, address: Value) -> Result<Value> {
        let ty = self.module.check_sized(ty)?;
        self.add(Operation::load(ty, self.align(ty)?), &[self.pointer(address)?])
    }

    /// A `store` to an address that is aligned for the value's type.
    pub fn store(&mut self, value: Value, address: Value) -> Result<Value> {
        let (ty, value) = self.operand(value)?;
        self.add(Operation::store(self.align(ty)?), &[value, self.pointer(address)?])
    }

    /// A `getelementptr`. The index of a struct's field is an `i32` constant.
    pub fn gep(&mut self, source: Type, base: Value, indices: &[Value]) -> Result<Value> {
        let operands =
            [&[base], indices].concat().into_iter().map(|it| self.operand(it)).collect::<Result<Vec<_>>>()?;
        let (operation, operands) = self.module.address_operation(source, &operands)?;
        self.add(operation, &operands)
    }

    /// The address of a field of the struct, or of an element of the array, that is at `base`.
    pub fn field_address(&mut self, whole: Type, base: Value, index: u32) -> Result<Value> {
        let (_, index) = self.part(self.module.check_sized(whole)?, index)?;
        let [zero, index] = [self.module.ir.int(ir::Type::I32, 0), index].map(|index| (ir::Type::I32, index));
        let (operation, operands) = self.module.address_operation(whole, &[self.operand(base)?, zero, index])?;
        self.add(operation.with_flags(Flags::INBOUNDS), &operands)
    }

    /// Copies bytes between ranges that do not overlap.
    pub fn memcpy(&mut self, to: Value, from: Value, size: Value) -> Result<Value> {
        self.call_intrinsic("memcpy", Type::VOID, &[to, from, size, self.module.const_bool(false)])
    }

    /// Copies bytes between ranges that may overlap.
    pub fn memmove(&mut self, to: Value, from: Value, size: Value) -> Result<Value> {
        self.call_intrinsic("memmove", Type::VOID, &[to, from, size, self.module.const_bool(false)])
    }

    /// Fills a range with an `i8`.
    pub fn memset(&mut self, to: Value, byte: Value, size: Value) -> Result<Value> {
        self.call_intrinsic("memset", Type::VOID, &[to, byte, size, self.module.const_bool(false)])
    }

    /// A `fence`.
    pub fn fence(&mut self, ordering: impl Keyword<Ordering>) -> Result<Value> {
        let ordering = check_ordering(Opcode::Fence, ordering)?;
        self.add(Operation::void(Opcode::Fence).with_ordering(ordering, Sym::EMPTY), &[])
    }

    /// An `atomicrmw`, which gives the old value.
    pub fn atomic_rmw(
        &mut self,
        op: impl Keyword<AtomicOp>,
        address: Value,
        value: Value,
        ordering: impl Keyword<Ordering>,
    ) -> Result<Value> {
        let op = member(op)?.to_ir();
        let (ty, value) = self.operand(value)?;
        let fits = match op {
            RmwOp::Xchg => ty.is_int() || ty.is_float() || ty.is_ptr(),
            _ if (RmwOp::FAdd..=RmwOp::FMinimum).contains(&op) => self.module.ir.scalar_type(ty).is_float(),
            _ => ty.is_int(),
        };
        require(fits, "the operation does not apply to this type")?;
        let operation = Operation::atomic_rmw(op, ty)
            .with_ordering(check_ordering(Opcode::AtomicRmw, ordering)?, Sym::EMPTY)
            .with_align(self.atomic_align(ty)?);
        self.add(operation, &[self.pointer(address)?, value])
    }

    /// A `cmpxchg`, which gives a struct of the old value and whether it was replaced.
    pub fn compare_exchange(
        &mut self,
        address: Value,
        expected: Value,
        new: Value,
        success: impl Keyword<Ordering>,
        failure: impl Keyword<Ordering>,
    ) -> Result<Value> {
        let (ty, [expected, new]) = self.pair(expected, new)?;
        require(ty.is_int() || ty.is_ptr(), "only integers and pointers can be exchanged")?;
        let failure = check_ordering(Opcode::Load, failure)?;
        require(failure != AtomicOrdering::Unordered, "a failure cannot be unordered")?;
        let operation = Operation::new(Opcode::CmpXchg, self.module.ir.struct_type(&[ty, ir::Type::I1], false))
            .with_ordering(check_ordering(Opcode::CmpXchg, success)?, Sym::EMPTY)
            .with_failure_ordering(failure)
            .with_align(self.atomic_align(ty)?);
        self.add(operation, &[self.pointer(address)?, expected, new])
    }

    fn align(&self, ty: ir::Type) -> Result<ir::Align> {
        self.module.ir.abi_align(ty).ok_or_else(|| Error::new("the type has no alignment"))
    }

    fn atomic_align(&self, ty: ir::Type) -> Result<ir::Align> {
        let align = self.module.ir.store_size(ty).and_then(ir::Align::new);
        align.ok_or_else(|| Error::new("the size of an atomic access must be a power of two"))
    }
}
