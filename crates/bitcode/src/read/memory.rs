//! The instructions that allocate and access memory.

use inbounds_dialect::reading::{can_be_member, can_be_passed};
use inbounds_ir::AtomicOrdering::{self, *};
use inbounds_ir::{Align, Block, Mark, Opcode, Operation, Type};

use super::function::BodyReader;
use super::globals::alignment;
use super::stream::{Ops, pick};
use super::types::address_space;
use crate::codes::{self, alloca, inst::*};
use crate::error::{Result, require};

#[inline]
fn mark_if(is_set: u64, mark: Mark) -> Mark {
    if is_set != 0 { mark } else { Mark::empty() }
}

fn ordering(code: u64, forbidden: &[AtomicOrdering]) -> Result<AtomicOrdering> {
    let ordering = pick(AtomicOrdering::ALL, code, "ordering")?;
    require!(ordering != NotAtomic && !forbidden.contains(&ordering), "this instruction cannot have ordering {code}");
    Ok(ordering)
}

impl BodyReader<'_> {
    #[inline]
    fn pointer(&mut self, ops: &mut Ops) -> Result<Type> {
        let ty = self.operand(ops)?.0;
        if ty.is_ptr() { Ok(ty) } else { Err("an address is not a pointer".into()) }
    }

    /// For old records, which name no type.
    fn pointee(&self, pointer: Type) -> Result<Type> {
        Ok(self.m.pointee(pointer).filter(|&ty| can_be_passed(ty)).ok_or("an access to memory lacks its type")?)
    }

    /// The pointer and the value that it is to get.
    #[inline]
    fn pointer_and_value(&mut self, ops: &mut Ops, is_old: bool) -> Result<Type> {
        let pointer = self.pointer(ops)?;
        Ok(if is_old { self.operand_of(ops, self.pointee(pointer)?)? } else { self.operand(ops)? }.0)
    }

    fn atomic(&self, operation: Operation, ops: &mut Ops, forbidden: &[AtomicOrdering]) -> Result<Operation> {
        let ordering = ordering(ops.next()?, forbidden)?;
        Ok(operation.with_ordering(ordering, ops.pick(&self.tables.sync_scopes, "synchronization scope")?))
    }

    /// Old releases could leave the alignment to the target.
    #[inline]
    fn aligned(&self, operation: Operation, code: u64, implied: impl FnOnce() -> Option<Align>) -> Result<Operation> {
        if let Some(align) = alignment(code)? {
            return Ok(operation.with_align(align));
        }
        let marks = operation.marks() | mark_if(self.m.form.typed_pointers.into(), Mark::IMPLIED_ALIGN);
        Ok(operation.with_align(implied().ok_or("a type in memory has no size")?).with_marks(marks))
    }

    #[inline]
    fn access(&self, operation: Operation, ty: Type, ops: &mut Ops, is_atomic: bool) -> Result<Operation> {
        let (align, marks) = (ops.next()?, mark_if(ops.next()?, Mark::VOLATILE));
        let operation = self.aligned(operation.with_marks(marks), align, || self.m.abi_align(ty))?;
        if is_atomic { self.atomic(operation, ops, &[]) } else { Ok(operation) }
    }

    #[inline]
    pub fn load(&mut self, code: u32, ops: &mut Ops) -> Result<Operation> {
        let (pointer, is_atomic) = (self.pointer(ops)?, code == ATOMIC_LOAD);
        let states_type = ops.0.len() > if is_atomic { 4 } else { 2 };
        let ty = if states_type { self.value_type(ops)? } else { self.pointee(pointer)? };
        self.access(Operation::new(Opcode::Load, ty), ty, ops, is_atomic)
    }

    #[inline]
    pub fn store(&mut self, code: u32, ops: &mut Ops) -> Result<Operation> {
        let ty = self.pointer_and_value(ops, matches!(code, OLD_STORE | OLD_ATOMIC_STORE))?;
        self.operands.swap(0, 1);
        self.access(Operation::void(Opcode::Store), ty, ops, matches!(code, ATOMIC_STORE | OLD_ATOMIC_STORE))
    }

    pub fn alloca(&mut self, ops: &mut Ops) -> Result<Operation> {
        let (m, stated, count_type) = (self.m, self.ty(ops)?, self.ty(ops)?);
        let (count, bits) = (self.value(ops.next()? as u32, count_type)?, ops.next()?);
        self.operands.push(count);
        let ty = if bits & alloca::STATES_TYPE == 0 { self.pointee(stated)? } else { stated };
        require!(can_be_member(ty) && count_type.is_int(), "the types do not suit 'alloca'");
        let space = ops.optional().map_or(Ok(m.layout.alloca_address_space), address_space)?;
        let marks =
            mark_if(bits & alloca::INALLOCA, Mark::INALLOCA) | mark_if(bits & alloca::SWIFTERROR, Mark::SWIFTERROR);
        let operation = Operation::alloca(ty, Align::ONE, m.pointer_to(ty, space)).with_marks(marks);
        self.aligned(operation, bits & 31 | (bits >> 8 & 7) << 5, || m.preferred_align(ty))
    }

    pub fn fence(&mut self, ops: &mut Ops) -> Result<Operation> {
        self.atomic(Operation::void(Opcode::Fence), ops, &[Unordered, Monotonic])
    }

    /// An atomic operation is aligned to its size, unless it says otherwise.
    fn atomic_alignment(&self, code: u64, ty: Type) -> Result<Align> {
        let own = || self.m.store_size(ty).map_or_else(|| self.m.abi_align(ty), Align::new);
        Ok(alignment(code)?.or_else(own).ok_or("an atomic operation needs a size that is a power of two")?)
    }

    pub fn compare_exchange(&mut self, code: u32, ops: &mut Ops) -> Result<Operation> {
        let (m, ty) = (self.m, self.pointer_and_value(ops, code == OLD_CMPXCHG)?);
        require!(ty.is_int() || ty.is_ptr(), "'cmpxchg' needs an integer or a pointer");
        self.operand_of(ops, ty)?;
        let marks = mark_if(ops.next()?, Mark::VOLATILE);
        let operation =
            self.atomic(Operation::new(Opcode::CmpXchg, m.struct_type(&[ty, Type::I1], false)), ops, &[Unordered])?;
        let (failure, weak) = (ops.optional(), ops.optional());
        let operation = operation.with_marks(marks | mark_if(weak.unwrap_or(0), Mark::WEAK));
        let operation = operation.with_align(self.atomic_alignment(ops.or_zero(), ty)?);
        let failure = failure.map(|code| ordering(code, &[Unordered, Release, AcqRel])).transpose()?;
        if let (Some(failure), Some(_)) = (failure, weak) {
            return Ok(operation.with_failure_ordering(failure));
        }
        // Before 3.5, the result was only the old value.
        self.hide_awaited();
        let (function, block) = (&mut self.body.function, Block::from_index(self.block));
        let pair = match failure {
            Some(failure) => function.append(block, operation.with_failure_ordering(failure), &self.operands),
            None => inbounds_dialect::append_old_compare_exchange(function, block, operation, &self.operands),
        };
        self.operands = vec![pair.into(), m.zero(Type::I32)];
        Ok(Operation::new(Opcode::ExtractValue, ty))
    }

    pub fn read_modify_write(&mut self, code: u32, ops: &mut Ops) -> Result<Operation> {
        let ty = self.pointer_and_value(ops, code == OLD_RMW)?;
        let operation = Operation::atomic_rmw(ops.pick(&codes::RMW_OPERATIONS, "atomic operation")?, ty);
        let operation = self.atomic(operation.with_marks(mark_if(ops.next()?, Mark::VOLATILE)), ops, &[Unordered])?;
        Ok(operation.with_align(self.atomic_alignment(ops.or_zero(), ty)?))
    }
}
