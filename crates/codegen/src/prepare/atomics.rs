//! Atomic operations that no one instruction does become loops of `cmpxchg`, or calls of libatomic.

use inbounds_ir::{Align, AtomicOrdering, IntPredicate, Opcode, Operation, RmwOp, Type, Value};
use inbounds_passes::edit::Build;
use inbounds_passes::updated_value;

use super::{Expander, Expansion};

/// `memory_order_seq_cst`, which serves for any other order.
const SEQUENTIAL: i64 = 5;

impl Expander<'_> {
    fn size_of(&self, ty: Type) -> u64 {
        self.m.store_size(ty).unwrap_or(0)
    }

    /// Whether the processor can make an access of this type atomic.
    fn is_lock_free(&self, ty: Type) -> bool {
        let size = self.size_of(ty);
        size.is_power_of_two() && size <= if self.cpu.cx16 { 16 } else { 8 } && self.operation().align().bytes() >= size
    }

    /// The type in which `cmpxchg` compares values of `ty`.
    fn compared_type(&self, ty: Type) -> Type {
        if ty.is_ptr() { ty } else { Type::int(self.m.bit_size(ty).unwrap_or(8) as u32) }
    }

    /// Gives the old value, and whether it was the expected one.
    fn exchange(&mut self, pointer: Value, expected: Value, new: Value) -> [Value; 2] {
        let own = self.operation();
        let ty = self.m.struct_type(&[self.ty(new), Type::I1], false);
        let operation = Operation::new(Opcode::CmpXchg, ty)
            .with_align(own.align())
            .with_ordering(AtomicOrdering::SeqCst, own.sync_scope());
        let both = self.insert(operation.with_failure_ordering(AtomicOrdering::SeqCst), &[pointer, expected, new]);
        self.members(both.into())
    }

    fn update_in_loop(&mut self, op: RmwOp, pointer: Value, operand: Value) -> Value {
        let ty = self.ty(operand);
        let compared = self.compared_type(ty);
        // Only a guess, which the exchange checks.
        let guess = self.load(compared, pointer, Align::ONE).into();
        let [old] = self.repeat([guess], |this, [expected]| {
            let old = this.cast(Opcode::BitCast, expected, ty);
            let new = updated_value(this, op, old, operand);
            let new = this.cast(Opcode::BitCast, new, compared);
            let [found, is_done] = this.exchange(pointer, expected, new);
            ([found], is_done)
        });
        self.cast(Opcode::BitCast, old, ty)
    }

    pub(super) fn atomic_update(&mut self) -> Expansion {
        let operation = self.operation();
        let is_native = match operation.rmw_op() {
            RmwOp::Xchg | RmwOp::Add | RmwOp::Sub => true,
            RmwOp::And | RmwOp::Or | RmwOp::Xor => !self.f.is_used(self.at),
            _ => false,
        };
        let is_integer = operation.ty.is_ptr() || operation.ty.int_width().is_some_and(|bits| bits <= 64);
        if is_native && is_integer && self.is_lock_free(operation.ty) {
            return None;
        }
        Some(self.update_in_loop(operation.rmw_op(), self.operand(0), self.operand(1)))
    }

    /// A copy of a value in memory.
    fn spilled(&mut self, value: Value) -> Value {
        let (slot, align) = self.slot(self.ty(value));
        self.store(value, slot, align);
        slot
    }

    pub(super) fn compare_exchange(&mut self) -> Expansion {
        let ty = self.ty(self.operand(1));
        if self.is_lock_free(ty) {
            return None;
        }
        let size = self.m.int(Type::I64, self.size_of(ty) as i64);
        let order = self.m.int(Type::I32, SEQUENTIAL);
        let [expected, new] = [1, 2].map(|index| self.spilled(self.operand(index)));
        let status =
            self.call("__atomic_compare_exchange", Type::I8, &[size, self.operand(0), expected, new, order, order]);
        let is_done = self.compare_with(IntPredicate::Ne, status, 0);
        let old = self.load(ty, expected, Align::ONE).into();
        Some(self.pair([old, is_done]))
    }

    /// A `load` or a `store`.
    #[inline]
    pub(super) fn access(&mut self) -> Expansion {
        let operation = self.f.operation(self.at);
        let stored = (operation.opcode == Opcode::Store).then(|| self.f.stored_value(self.at));
        let ty = stored.map_or(operation.ty, |value| self.ty(value));
        if operation.ordering() == AtomicOrdering::NotAtomic {
            return if ty.is_vector() { self.vector_access(ty, stored) } else { None };
        } else if self.is_lock_free(ty) && self.size_of(ty) <= 8 {
            return None;
        }
        let pointer = self.f.address(self.at);
        if let Some(value) = stored {
            return Some(self.update_in_loop(RmwOp::Xchg, pointer, value));
        } else if self.is_lock_free(ty) {
            let zero = self.m.zero(self.compared_type(ty));
            let [old, _] = self.exchange(pointer, zero, zero);
            return Some(self.cast(Opcode::BitCast, old, ty));
        }
        let (slot, align) = self.slot(ty);
        let size = self.m.int(Type::I64, self.size_of(ty) as i64);
        self.call("__atomic_load", Type::VOID, &[size, pointer, slot, self.m.int(Type::I32, SEQUENTIAL)]);
        Some(self.load(ty, slot, align).into())
    }
}
