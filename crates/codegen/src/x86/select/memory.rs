//! Loads, stores and memory that is allocated at run time.

use inbounds_ir::{Align, AtomicOrdering, FloatKind, Inst, Opcode, Type, Value};

use super::build::Source;
use super::extend::{Sign, bits_of, exact_width};
use super::parts::{Part, Parts, is_scalar};
use super::vector::has_plain_layout;
use super::{Selector, Vars};
use crate::machine::{Address, Anchor, Class, Op, Var};
use crate::x86::Sequence;
use crate::x86::instruction::Mnemonic;

impl Selector<'_> {
    /// A load that the root may do itself: it has no other user, and nothing has been written since.
    #[inline]
    pub(super) fn foldable_load(&self, value: Value) -> Option<Inst> {
        let f = self.f;
        let load = f.defined_by(value, Opcode::Load)?;
        let is_unchanged = f.block_of(load) == self.block && self.epochs[load] == self.epochs[self.root];
        (self.folds_loads && is_unchanged && f.has_one_use(load) && f.operation(load).is_simple()).then_some(load)
    }

    pub(super) fn folded_address(&mut self, value: Value) -> Option<Address> {
        let load = self.foldable_load(value)?;
        Some(self.address(self.f.address(load)))
    }

    /// For an instruction that reads no more bytes than the value has, with any alignment.
    #[inline]
    pub(super) fn var_or_memory(&mut self, value: Value) -> Source {
        self.folded_address(value).map_or_else(|| Source::Var(self.var(value)), Source::Memory)
    }

    pub(super) fn load(&mut self, inst: Inst) {
        let operation = self.f.operation(inst);
        let address = self.address(self.f.address(inst));
        if is_scalar(operation.ty) {
            let result = self.load_part(Part::scalar(operation.ty), address, operation.align());
            return self.define(result);
        } else if operation.ordering() != AtomicOrdering::NotAtomic && !operation.ty.is_ptr() {
            self.refuse("an atomic load of more than 64 bits");
        }
        let vars = self.load_parts(operation.ty, address, operation.align());
        self.define_parts(&vars);
    }

    /// Preparation has seen to the vectors that are accessed by themselves.
    fn parts_in_memory(&mut self, ty: Type) -> Parts {
        let parts = self.parts(ty);
        if !parts.is_empty() && !has_plain_layout(self.m, ty) {
            self.refuse("a vector whose lanes are no whole bytes, in an aggregate in memory");
        }
        parts
    }

    pub(super) fn load_parts(&mut self, ty: Type, address: Address, align: Align) -> Vars {
        let parts = self.parts_in_memory(ty);
        parts
            .into_iter()
            .map(|part| self.load_part(part, address.plus(part.offset as i32), align.at_offset(part.offset.into())))
            .collect()
    }

    /// 1, 2, 4 or 8 bytes, extended with zeros.
    pub(super) fn load_bytes(&mut self, address: Address, size: u8) -> Var {
        self.op(if size < 4 { Mnemonic::Movzx } else { Mnemonic::Mov })
            .def(Class::General, size.max(4))
            .memory(address, size)
            .emit()
    }

    /// 1 to 8 bytes.
    pub(super) fn load_any_bytes(&mut self, address: Address, size: u8) -> Var {
        let first = 1 << size.ilog2();
        let low = self.load_bytes(address, first);
        if first == size {
            return low;
        }
        let rest = self.load_any_bytes(address.plus(first.into()), size - first);
        let high = self.alu(Mnemonic::Shl, 8, rest, 8 * i64::from(first));
        self.alu(Mnemonic::Or, 8, high, low)
    }

    pub(super) fn store_any_bytes(&mut self, address: Address, var: Var, size: u8) {
        let first = 1 << size.ilog2();
        self.op(Mnemonic::Mov).memory(address, first).read(var, first).emit();
        if first != size {
            let rest = self.alu(Mnemonic::Shr, 8, var, 8 * i64::from(first));
            self.store_any_bytes(address.plus(first.into()), rest, size - first);
        }
    }

    pub(super) fn load_part(&mut self, part: Part, address: Address, align: Align) -> Var {
        match part.ty.float_kind() {
            _ if part.ty.is_vector() => self.load_vector(part, address, align),
            None => self.load_any_bytes(address, bits_of(part.ty).div_ceil(8) as u8),
            Some(FloatKind::X87) => self.load_x87(address),
            Some(FloatKind::Half | FloatKind::BFloat) => {
                let bits = self.load_bytes(address, 2);
                self.move_to_vector(bits, 4)
            }
            Some(_) => {
                self.sse(vector_move(part.width)).def(Class::Vector, part.width).memory(address, part.width).emit()
            }
        }
    }

    pub(super) fn store_part(&mut self, part: Part, address: Address, var: Var, align: Align) {
        match part.ty.float_kind() {
            _ if part.ty.is_vector() => self.store_vector(part, address, var, align),
            None => {
                let size = bits_of(part.ty).div_ceil(8) as u8;
                let var = if bits_of(part.ty).is_multiple_of(8) {
                    var
                } else {
                    self.extend(var.into(), bits_of(part.ty), Sign::Unsigned, 8)
                };
                self.store_any_bytes(address, var, size);
            }
            Some(FloatKind::X87) => self.store_x87(address, var),
            Some(FloatKind::Half | FloatKind::BFloat) => {
                let bits = self.move_to_general(var, 4);
                self.store_any_bytes(address, bits, 2);
            }
            Some(_) => _ = self.sse(vector_move(part.width)).memory(address, part.width).read(var, part.width).emit(),
        }
    }

    pub(super) fn store(&mut self, inst: Inst) {
        let f = self.f;
        let operation = f.operation(inst);
        let value = f.stored_value(inst);
        let ty = self.ty(value);
        if operation.ordering() != AtomicOrdering::NotAtomic && self.m.store_size(ty).is_none_or(|size| size > 8) {
            self.refuse("an atomic store of more than 64 bits");
        } else if operation.ordering() == AtomicOrdering::SeqCst {
            return self.ordered_store(inst);
        } else if operation.is_simple() && (value.is_undef_or_poison() || self.update_in_place(inst).is_some()) {
            return;
        }
        let address = self.address(f.address(inst));
        self.store_value(value, address, operation.align());
    }

    pub(super) fn store_value(&mut self, value: Value, address: Address, align: Align) {
        let ty = self.ty(value);
        let float =
            self.m.as_float(value).filter(|float| matches!(float.kind(), FloatKind::Single | FloatKind::Double));
        let value = float.map_or(value, |float| self.m.const_int(float.to_int_bits()));
        let ty = if float.is_some() { self.ty(value) } else { ty };
        if (ty.is_int() || ty.is_ptr())
            && let Some(width) = exact_width(ty).or((ty == Type::I1).then_some(1))
        {
            if let Some(number) = self.immediate(value) {
                self.op(Mnemonic::Mov).memory(address, width).immediate(number).emit();
            } else {
                let var = self.extended(value, Sign::Unsigned, width);
                self.op(Mnemonic::Mov).memory(address, width).read(var, width).emit();
            }
        } else if self.as_x87_step(value).is_some() {
            self.push_x87(value, 0);
            self.op(Mnemonic::Fstp).memory(address, 10).emit();
        } else {
            for (part, var) in self.parts_in_memory(ty).into_iter().zip(self.vars(value)) {
                self.store_part(part, address.plus(part.offset as i32), var, align.at_offset(part.offset.into()));
            }
        }
    }

    /// A load, an operation and a store to the same place, as one instruction.
    fn update_in_place(&mut self, store: Inst) -> Option<()> {
        let f = self.f;
        let step =
            f.stored_value(store).as_inst().filter(|&step| f.has_one_use(step) && f.result_type(step).is_int())?;
        let mnemonic = match f.opcode(step) {
            Opcode::Add => Mnemonic::Add,
            Opcode::Sub => Mnemonic::Sub,
            Opcode::And => Mnemonic::And,
            Opcode::Or => Mnemonic::Or,
            Opcode::Xor => Mnemonic::Xor,
            _ => return None,
        };
        let width = exact_width(f.result_type(step))?;
        let is_old = |value| self.foldable_load(value).is_some_and(|load| f.address(load) == f.address(store));
        let amount = match [f.operand(step, 0), f.operand(step, 1)] {
            [old, amount] if is_old(old) => amount,
            [amount, old] if is_old(old) && mnemonic != Mnemonic::Sub => amount,
            _ => return None,
        };
        let address = self.address(f.address(store));
        match (mnemonic, self.immediate(amount)) {
            (Mnemonic::Add, Some(1)) => self.op(Mnemonic::Inc).memory(address, width).emit(),
            (Mnemonic::Add, Some(-1)) => self.op(Mnemonic::Dec).memory(address, width).emit(),
            (_, Some(number)) => self.op(mnemonic).memory(address, width).immediate(number).emit(),
            (_, None) => {
                let var = self.var(amount);
                self.op(mnemonic).memory(address, width).read(var, width).emit()
            }
        };
        Some(())
    }

    /// For an `alloca` that has no slot. Its memory lies just above the area for outgoing arguments.
    pub(super) fn alloca(&mut self, inst: Inst) {
        let operation = self.f.operation(inst);
        let Some(size) = self.m.alloc_size(operation.element_type()) else {
            self.refuse("scalable vectors");
            return;
        };
        self.out.needs.moves_stack_pointer = true;
        let count = self.limbs(self.f.operand(inst, 0), Sign::Unsigned)[0];
        let bytes = if size == 1 { count } else { self.multiply_by(8, count, size as i64) };
        let align = operation.align().bytes().clamp(16, 1 << 30) as i64;
        let padded = self.alu(Mnemonic::Add, 8, bytes, align - 1);
        let padded = self.alu(Mnemonic::And, 8, padded, -16);
        let old = self.stack_pointer();
        let new = self.alu(Mnemonic::Sub, 8, old, padded);
        let sequence =
            if self.out.needs.probe_interval.is_some() { Sequence::ProbeStack } else { Sequence::WriteStackPointer };
        self.build(Op::Sequence(sequence)).read(new, 8).emit();
        let start = self.lea(8, Address::at(Anchor::AboveOutgoing).plus(align as i32 - 16));
        let result = if align > 16 { self.alu(Mnemonic::And, 8, start, -align) } else { start };
        self.define(result);
    }

    pub(super) fn stack_pointer(&mut self) -> Var {
        self.build(Op::Sequence(Sequence::ReadStackPointer)).def(Class::General, 8).emit()
    }
}

/// Between a vector register and memory of any alignment.
pub fn vector_move(width: u8) -> Mnemonic {
    match width {
        4 => Mnemonic::Movss,
        8 => Mnemonic::Movsd,
        _ => Mnemonic::Movups,
    }
}
