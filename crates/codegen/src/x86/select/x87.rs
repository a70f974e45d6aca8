//! `x86_fp80`. Its values are kept in vector registers like any others, and visit the x87 stack through memory. A tree of
//! operations that feed only each other stays on that stack.

use inbounds_ir::{Align, FloatKind, Inst, Intrinsic, Opcode, Type, Value};

use super::floats::{signed_width, sse_width};
use super::parts::Part;
use super::{Selected, Selector};
use crate::Refusal;
use crate::machine::{Address, Anchor, Class, Op, Operand, Position, Role, SlotKind, Var};
use crate::x86::Sequence;
use crate::x86::instruction::Mnemonic;
use crate::x86::registers::RCX;

/// The stack has eight registers, and a comparison needs two trees.
const DEPTH_LIMIT: u32 = 5;
const ROUND_TO_ZERO: i64 = 0xc00;

impl Selector<'_> {
    /// 32 bytes through which values pass.
    fn x87_scratch(&mut self) -> Address {
        let code = &mut self.out.code;
        Address::at(Anchor::Slot(
            *self.x87_slot.get_or_insert_with(|| code.add_slot(32, Align::from_log2(4), SlotKind::Spill)),
        ))
    }

    /// An operation on the x87 stack that only the root needs.
    pub(super) fn as_x87_step(&self, value: Value) -> Option<Inst> {
        let inst = value.as_inst().filter(|&inst| self.f.result_type(inst) == Type::float(FloatKind::X87))?;
        let is_step = match self.f.opcode(inst) {
            Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv => true,
            Opcode::FpExt => sse_width(self.ty(self.f.operand(inst, 0))).is_some(),
            _ => false,
        };
        // A call in between might change the rounding mode.
        (is_step
            && self.f.has_one_use(inst)
            && self.f.block_of(inst) == self.block
            && self.epochs[inst] == self.epochs[self.root])
            .then_some(inst)
    }

    pub(super) fn push_x87_var(&mut self, var: Var) {
        let scratch = self.x87_scratch();
        self.sse(Mnemonic::Movaps).memory(scratch, 16).read(var, 16).emit();
        self.op(Mnemonic::Fld).memory(scratch, 10).emit();
    }

    pub(super) fn pop_x87(&mut self) -> Var {
        let scratch = self.x87_scratch();
        self.op(Mnemonic::Fstp).memory(scratch, 10).emit();
        self.load_x87(scratch)
    }

    /// Exactly ten bytes, in two pieces that a store of them can be forwarded to.
    pub(super) fn load_x87(&mut self, address: Address) -> Var {
        let low = self.sse(Mnemonic::Movq).def(Class::Vector, 8).memory(address, 8).emit();
        self.sse_update(Mnemonic::Pinsrw, low, 16).memory(address.plus(8), 2).immediate(4).emit()
    }

    pub(super) fn store_x87(&mut self, address: Address, var: Var) {
        self.sse(Mnemonic::Movq).memory(address, 8).read(var, 8).emit();
        let high = self.sse(Mnemonic::Pextrw).def(Class::General, 4).read(var, 16).immediate(4).emit();
        self.op(Mnemonic::Mov).memory(address.plus(8), 2).read(high, 2).emit();
    }

    /// Pushes a `float`, a `double` or an `x86_fp80`.
    pub(super) fn push_x87(&mut self, value: Value, depth: u32) {
        let ty = self.ty(value);
        let width = sse_width(ty).unwrap_or(10);
        if let Some(step) = self.as_x87_step(value)
            && depth < DEPTH_LIMIT
        {
            return self.push_result(step, depth + 1);
        }
        let address = match (self.m.as_float(value), self.folded_address(value)) {
            (Some(float), _) => self.pool(&float.to_bits().to_le_bytes()),
            (_, Some(address)) => address,
            _ => {
                let var = self.var(value);
                if width == 10 {
                    return self.push_x87_var(var);
                }
                let scratch = self.x87_scratch();
                self.store_part(Part::scalar(ty), scratch, var, Align::ONE);
                scratch
            }
        };
        self.op(Mnemonic::Fld).memory(address, width).emit();
    }

    fn push_result(&mut self, inst: Inst, depth: u32) {
        let f = self.f;
        f.operands(inst).iter().for_each(|&operand| self.push_x87(operand, depth));
        // Each computes `st(1) = st(1) op st(0)`, and pops.
        let mnemonic = match f.opcode(inst) {
            Opcode::FAdd => Mnemonic::Faddp,
            Opcode::FSub => Mnemonic::Fsubp,
            Opcode::FMul => Mnemonic::Fmulp,
            Opcode::FDiv => Mnemonic::Fdivp,
            Opcode::FNeg => Mnemonic::Fchs,
            _ => return,
        };
        self.op(mnemonic).emit();
    }

    pub(super) fn compare_x87(&mut self, left: Value, right: Value) {
        self.push_x87(right, 0);
        self.push_x87(left, 0);
        self.build(Op::Sequence(Sequence::CompareX87)).emit();
    }

    pub(super) fn x87_intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Var> {
        if ty.float_kind() != Some(FloatKind::X87) || !matches!(intrinsic, Intrinsic::Sqrt | Intrinsic::FMulAdd) {
            return None;
        }
        self.push_x87(args[0], 0);
        if intrinsic == Intrinsic::Sqrt {
            self.op(Mnemonic::Fsqrt).emit();
        }
        for (&arg, mnemonic) in args[1..].iter().zip([Mnemonic::Fmulp, Mnemonic::Faddp]) {
            self.push_x87(arg, 0);
            self.op(mnemonic).emit();
        }
        Some(self.pop_x87())
    }

    pub(super) fn x87(&mut self, inst: Inst) -> Selected {
        let f = self.f;
        let opcode = f.opcode(inst);
        let value = f.operand(inst, 0);
        let to = f.result_type(inst);
        let scratch = self.x87_scratch();
        let result = match opcode {
            Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv | Opcode::FNeg => {
                self.push_result(inst, 1);
                self.pop_x87()
            }
            Opcode::FpExt if sse_width(self.ty(value)).is_some() => {
                self.push_x87(value, 0);
                self.pop_x87()
            }
            Opcode::FpTrunc if let Some(width) = sse_width(to) => {
                self.push_x87(value, 0);
                self.op(Mnemonic::Fstp).memory(scratch, width).emit();
                self.load_part(Part::scalar(to), scratch, Align::ONE)
            }
            Opcode::SiToFp | Opcode::UiToFp if let Some((var, width)) = self.signed_operand(opcode, value) => {
                self.op(Mnemonic::Mov).memory(scratch, width).read(var, width).emit();
                self.op(Mnemonic::Fild).memory(scratch, width).emit();
                self.pop_x87()
            }
            Opcode::FpToSi | Opcode::FpToUi if let Some(width) = signed_width(opcode, to) => {
                self.push_x87(value, 0);
                self.truncate_x87(scratch, width);
                self.op(Mnemonic::Mov).def(Class::General, width).memory(scratch, width).emit()
            }
            _ => return Err(Refusal::new(format_args!("{} of these types", opcode.name()))),
        };
        self.define(result);
        Ok(())
    }

    /// The rounding mode, as C's `FLT_ROUNDS` numbers it.
    pub(super) fn rounding_direction(&mut self) -> Var {
        /// Two bits each for the control word's modes: to nearest (1), down (3), up (2) and towards zero (0).
        const NUMBERS: i64 = 0b00_10_11_01;
        let scratch = self.x87_scratch();
        self.op(Mnemonic::Fnstcw).memory(scratch, 2).emit();
        let control = self.load_bytes(scratch, 2);
        let field = self.alu(Mnemonic::And, 4, control, ROUND_TO_ZERO);
        let place = self.alu(Mnemonic::Shr, 4, field, 9);
        let numbers = self.integer(NUMBERS);
        let shift = self.op(Mnemonic::Shr).update(numbers, 4);
        let number =
            shift.operand(Operand { reg: RCX, ..Operand::new(place, Role::Use, Position::Explicit, 1) }).emit();
        self.alu(Mnemonic::And, 4, number, 3)
    }

    /// Pops an integer, rounded towards zero.
    fn truncate_x87(&mut self, scratch: Address, width: u8) {
        if self.cpu.sse3 {
            self.op(Mnemonic::Fisttp).memory(scratch, width).emit();
            return;
        }
        let [old, new] = [scratch.plus(16), scratch.plus(18)];
        self.op(Mnemonic::Fnstcw).memory(old, 2).emit();
        let control = self.op(Mnemonic::Movzx).def(Class::General, 4).memory(old, 2).emit();
        let control = self.alu(Mnemonic::Or, 4, control, ROUND_TO_ZERO);
        self.op(Mnemonic::Mov).memory(new, 2).read(control, 2).emit();
        self.op(Mnemonic::Fldcw).memory(new, 2).emit();
        self.op(Mnemonic::Fistp).memory(scratch, width).emit();
        self.op(Mnemonic::Fldcw).memory(old, 2).emit();
    }
}
