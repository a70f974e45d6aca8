//! Casts that undo each other, and `getelementptr`s that go nowhere.

use inbounds_ir::{Flags, Opcode, Operation, Type, Value};

use crate::Query;
use crate::pointer::{Decomposed, Gep, GepStep, underlying_object};

impl Query<'_> {
    pub(super) fn simplify_cast(self, operation: &Operation, value: Value) -> Option<Value> {
        let ty = operation.ty;
        let middle = self.ty(value);
        if operation.opcode == Opcode::BitCast && middle == ty {
            return Some(value);
        }
        if operation.opcode == Opcode::PtrToInt
            && let Some(address) = self.address_stepped_to(value, ty)
        {
            return Some(address);
        }
        let inner = value.as_inst().filter(|&inst| self.f.opcode(inst).is_cast())?;
        let source = self.f.operand(inner, 0);
        if self.ty(source) != ty {
            return None;
        }
        let is_integral = |pointer| {
            self.m.scalar_type(pointer).address_space().is_some_and(|space| !self.m.layout.is_non_integral(space))
        };
        let keeps_bits = || self.width(source).zip(self.width(value)).is_some_and(|(outer, middle)| outer <= middle);
        let inner_flags = self.f.operation(inner).flags;
        let cancels = match (self.f.opcode(inner), operation.opcode) {
            (Opcode::ZExt | Opcode::SExt, Opcode::Trunc) | (Opcode::FpExt, Opcode::FpTrunc) => true,
            (Opcode::BitCast, Opcode::BitCast) => middle != inbounds_ir::Type::X86_AMX,
            (Opcode::Trunc, Opcode::ZExt) => inner_flags.contains(Flags::NUW),
            (Opcode::Trunc, Opcode::SExt) => inner_flags.contains(Flags::NSW),
            (Opcode::PtrToInt, Opcode::IntToPtr) => is_integral(ty) && keeps_bits(),
            (Opcode::IntToPtr, Opcode::PtrToInt) => is_integral(middle) && keeps_bits(),
            _ => false,
        };
        cancels.then_some(source)
    }

    /// `address`, if `pointer` is `base + (address - base)`.
    fn address_stepped_to(self, pointer: Value, ty: Type) -> Option<Value> {
        let [base, step] = self.f.matching(pointer, Opcode::Gep)?;
        let [address, start] = self.f.matching(step, Opcode::Sub)?;
        let width = self.width(pointer)?;
        let is_whole =
            self.ty(address) == ty && self.width(address) == Some(width) && self.m.index_width(self.ty(base)) == width;
        let is_bytes = self.f.operation(pointer.as_inst()?).element_type() == Type::I8;
        let is_integral = !self.m.layout.is_non_integral(self.m.scalar_type(self.ty(base)).address_space()?);
        (is_whole && is_bytes && is_integral && self.f.matching(start, Opcode::PtrToInt) == Some([base]))
            .then_some(address)
    }

    pub(super) fn simplify_gep(self, operation: &Operation, operands: &[Value]) -> Option<Value> {
        let gep = Gep::new(operation, operands);
        let ty = operation.ty;
        if operands.iter().any(|operand| operand.is_poison()) {
            return Some(self.m.poison(ty));
        }
        if gep.base.is_undef() {
            return Some(self.m.undef(ty));
        }
        if self.ty(gep.base) != ty {
            return None;
        }
        if gep.indices.iter().all(|&index| self.is_zero(index)) {
            return Some(gep.base);
        }
        let &[index] = gep.indices else { return None };
        let GepStep::Element { stride, .. } = gep.steps(self.m).next()?? else { return None };
        if stride == 0 {
            return Some(gep.base);
        }
        if let Some(steps) = self.m.as_i64(index) {
            // A step back to where the base came from.
            if steps >= 0 || !ty.is_ptr() {
                return None;
            }
            let inner = Gep::of(self.m, self.f, gep.base)?;
            let back = Decomposed::until(self.m, self.f, gep.base, |pointer| pointer == inner.base);
            return (back.base == inner.base
                && back.terms.is_empty()
                && i128::from(back.offset) == -i128::from(steps) * i128::from(stride))
            .then_some(inner.base);
        }
        // `base + (end - base)` is `end`, if both belong to one object.
        let is_stride = |inst, opcode, amount: u64| {
            self.f.opcode(inst) == opcode
                && self.f.operation(inst).flags.contains(Flags::EXACT)
                && self.m.as_u64(self.f.operand(inst, 1)) == Some(amount)
        };
        let scaled = |&inst: &_| {
            is_stride(inst, Opcode::SDiv, stride)
                || (stride.is_power_of_two() && is_stride(inst, Opcode::AShr, stride.ilog2().into()))
        };
        let distance = if stride == 1 { index } else { self.f.operand(index.as_inst().filter(scaled)?, 0) };
        let [end, start] = self.f.matching(distance, Opcode::Sub)?;
        let [end] = self.f.matching(end, Opcode::PtrToInt)?;
        let [start] = self.f.matching(start, Opcode::PtrToInt)?;
        let is_whole = self.width(index) == self.width(end) && self.width(index) == Some(self.m.index_width(ty));
        (start == gep.base
            && is_whole
            && self.ty(end) == ty
            && underlying_object(self.m, self.f, end) == underlying_object(self.m, self.f, start))
        .then_some(end)
    }
}
