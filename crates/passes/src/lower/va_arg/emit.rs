//! The steps that the ABIs have in common.

use inbounds_ir::{Align, Function, Inst, IntPredicate, Intrinsic, Module, Opcode, Operation, Type, Value};

use super::argument::Argument;
use crate::edit::Build;
use crate::edit::Builder;

pub struct Emitter<'a> {
    pub b: Builder<'a>,
    list: Value,
}

/// A part of an argument: its type, where it is now, and its offset in the whole.
pub type Piece = (Type, Value, u64);

impl<'a> Emitter<'a> {
    pub fn new(m: &'a Module, f: &'a mut Function, va_arg: Inst) -> Emitter<'a> {
        Emitter { list: f.operand(va_arg, 0), b: Builder::before(m, f, va_arg) }
    }

    /// The address of a field of the list.
    pub fn field(&mut self, offset: u64) -> Value {
        self.b.offset_pointer(self.list, offset)
    }

    /// Slots and fields are aligned to at least 8 bytes, or to their size.
    fn align(&self, ty: Type) -> Align {
        self.b.m.abi_align(ty).unwrap_or(Align::ONE).min(Align::from_log2(3))
    }

    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.b.load(ty, address, self.align(ty)).into()
    }

    pub fn store(&mut self, value: Value, address: Value) {
        self.b.store(value, address, self.align(self.b.ty(value)));
    }

    /// Stores `new` if `condition` holds, and otherwise `old` again.
    pub fn update(&mut self, address: Value, condition: Value, new: Value, old: Value) {
        let value = self.b.select(condition, new, old);
        self.store(value, address);
    }

    pub fn arithmetic(&mut self, opcode: Opcode, value: Value, constant: i64) -> Value {
        self.b.binary(opcode, value, self.b.m.int(Type::I32, constant))
    }

    pub fn compare(&mut self, predicate: IntPredicate, value: Value, constant: i64) -> Value {
        self.b.compare(predicate, value, self.b.m.int(Type::I32, constant))
    }

    /// Not `inbounds`, since addresses are computed for the place that the argument is not in, too.
    pub fn index(&mut self, pointer: Value, offset: Value) -> Value {
        self.b.build(Operation::gep(Type::I8, Type::PTR), &[pointer, offset])
    }

    pub fn step(&mut self, pointer: Value, bytes: u64) -> Value {
        self.index(pointer, self.b.m.int(Type::I64, bytes as i64))
    }

    /// Where an argument starts if the stack has been read up to `cursor`, and where the next one may.
    pub fn stack_slot(&mut self, cursor: Value, size: u64, align: u64) -> (Value, Value) {
        let mut start = cursor;
        if align > 8 {
            let args = [self.step(cursor, align - 1), self.b.m.int(Type::I64, -(align as i64))];
            start = self.b.call_intrinsic(Intrinsic::PtrMask, Type::PTR, &args).into();
        }
        (start, self.step(start, size.div_ceil(8).wrapping_mul(8)))
    }

    /// Puts together an argument whose parts may lie in registers that were not saved side by side.
    pub fn gather(&mut self, argument: &Argument, pieces: &[Piece]) -> Value {
        if let &[(_, address, 0)] = pieces {
            return self.load(argument.ty, address);
        }
        let m = self.b.m;
        let f = &*self.b.f;
        let top = f.first_non_phi(f.entry());
        let room = m.array_type(Type::I64, argument.size.div_ceil(8));
        let slot = self.b.alloca(top, room, Align::from_log2(3), Type::ptr(m.layout.alloca_address_space)).into();
        for &(ty, address, offset) in pieces {
            let value = self.load(ty, address);
            let place = self.b.offset_pointer(slot, offset);
            self.store(value, place);
        }
        self.load(argument.ty, slot)
    }
}
