//! Changing the width of integers. The bits of a register above those of its value are unknown, unless the instruction
//! that made it is known to clear them.

use inbounds_ir::{AttrKind, Inst, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use super::build::Source;
use super::parts::{Part, is_scalar};
use crate::machine::{Class, Var};
use crate::x86::instruction::Mnemonic;

/// How many instructions are looked at to find that upper bits are clear.
const SEARCH_LIMIT: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Sign {
    Unsigned,
    Signed,
}

pub fn bits_of(ty: Type) -> u32 {
    ty.int_width().unwrap_or(64)
}

/// The bytes in which arithmetic on a type is done.
pub fn width_of(ty: Type) -> u8 {
    if bits_of(ty) <= 32 { 4 } else { 8 }
}

/// The bytes of a type that instructions have a form for.
pub fn exact_width(ty: Type) -> Option<u8> {
    matches!(bits_of(ty), 8 | 16 | 32 | 64).then(|| (bits_of(ty) / 8) as u8)
}

impl Selector<'_> {
    /// Whether the low `wanted` bits of a value's register are the value, extended with zeros.
    fn is_zero_extended(&self, value: Value, wanted: u32) -> bool {
        let f = self.f;
        let bits = bits_of(self.ty(value));
        let mut seen = SmallVec::<[Value; SEARCH_LIMIT]>::from_slice(&[value]);
        let mut next = 0;
        while let Some(&value) = seen.get(next) {
            next += 1;
            let Some(inst) = value.as_inst() else {
                // A caller in the Windows convention extends nothing past a byte.
                let extended_bits = if self.incoming.is_windows { 8 } else { 32 };
                let is_extended_arg = |index| {
                    wanted <= extended_bits
                        && self.m.param_attrs(self.m.function_info(f.id()).attrs, index).has(AttrKind::ZExt)
                };
                if self.m.as_int(value).is_none()
                    && !value.as_arg().is_some_and(|index| bits < 32 && is_extended_arg(index))
                {
                    return false;
                }
                continue;
            };
            let sources: &[Value] = match f.opcode(inst) {
                Opcode::Load
                    if f.operation(inst).is_simple() && (bits == 1 || exact_width(f.result_type(inst)).is_some()) =>
                {
                    &[]
                }
                Opcode::ZExt | Opcode::LShr | Opcode::UDiv | Opcode::URem => &[],
                Opcode::And if bits <= 32 && self.m.as_int(f.operand(inst, 1)).is_some() => &[],
                Opcode::ICmp | Opcode::FCmp if wanted <= 8 => &[],
                Opcode::Call
                    if bits == 1
                        && wanted <= 8
                        && f.as_call(self.m, inst)
                            .is_some_and(|call| call.intrinsic.is_none() && call.result_has(AttrKind::ZExt)) =>
                {
                    &[]
                }
                opcode if bits == 32 && (opcode.is_int_binary() || matches!(opcode, Opcode::SExt | Opcode::Select)) => {
                    &[]
                }
                Opcode::And | Opcode::Or | Opcode::Xor if bits == 1 => f.operands(inst),
                Opcode::Phi if self.optimizes => f.operands(inst),
                _ => return false,
            };
            for &source in sources.iter().filter(|source| source.as_block().is_none()) {
                if seen.len() == SEARCH_LIMIT {
                    return false;
                } else if !seen.contains(&source) {
                    seen.push(source);
                }
            }
        }
        true
    }

    /// A register whose low `width` bytes are a value, extended. A result of four bytes has zeros above them.
    pub(super) fn extended(&mut self, value: Value, sign: Sign, width: u8) -> Var {
        let bits = bits_of(self.ty(value));
        if bits >= 8 * u32::from(width)
            || (sign == Sign::Unsigned && self.is_zero_extended(value, 8 * u32::from(width)))
        {
            return self.var(value);
        } else if let Some(int) = self.m.as_int(value) {
            return self.integer(int.sext_or_trunc(8 * u32::from(width)).low_word() as i64);
        } else if bits == 1 && sign == Sign::Unsigned && self.is_zero_extended(value, 8) {
            let var = self.var(value);
            return self.extend(var.into(), 8, sign, width);
        }
        let source = match exact_width(self.ty(value)) {
            Some(_) => self.var_or_memory(value),
            None => self.var(value).into(),
        };
        self.extend(source, bits, sign, width)
    }

    /// The same for the low `bits` of a register, or for 8, 16 or 32 bits in memory.
    pub(super) fn extend(&mut self, source: Source, bits: u32, sign: Sign, width: u8) -> Var {
        let is_signed = sign == Sign::Signed;
        match (bits, source) {
            (_, Source::Var(var)) if bits >= 8 * u32::from(width) => var,
            (8 | 16, _) if is_signed => {
                self.op(Mnemonic::Movsx).def(Class::General, width.max(4)).source(source, bits as u8 / 8).emit()
            }
            (8 | 16, _) => self.op(Mnemonic::Movzx).def(Class::General, 4).source(source, bits as u8 / 8).emit(),
            (32, _) if is_signed => self.op(Mnemonic::Movsxd).def(Class::General, 8).source(source, 4).emit(),
            (32, _) => self.op(Mnemonic::Mov).def(Class::General, 4).source(source, 4).emit(),
            (..32, Source::Var(var)) if !is_signed => self.alu(Mnemonic::And, 4, var, (1_i64 << bits) - 1),
            (1, Source::Var(var)) => {
                let bit = self.alu(Mnemonic::And, 4, var, 1);
                self.unary(Mnemonic::Neg, width.max(4), bit)
            }
            (_, Source::Var(var)) => {
                let width = if bits > 32 { 8 } else { width.max(4) };
                let spare = i64::from(8 * u32::from(width) - bits);
                let high = self.alu(Mnemonic::Shl, width, var, spare);
                self.alu(if is_signed { Mnemonic::Sar } else { Mnemonic::Shr }, width, high, spare)
            }
            _ => unreachable!("only whole bytes are read from memory"),
        }
    }

    /// A cast between integers and pointers, or a `bitcast` of scalars.
    pub(super) fn convert(&mut self, inst: Inst) {
        let value = self.f.operand(inst, 0);
        let from = self.ty(value);
        let to = self.f.result_type(inst);
        let is_wide = |ty: Type| !is_scalar(ty) && !ty.is_ptr();
        if from.is_float() != to.is_float() {
            return self.reinterpret(inst);
        } else if from.is_float() || bits_of(to) <= bits_of(from) {
            let vars = self.vars(value);
            return self.define_parts(&vars);
        }
        let operation = self.f.operation(inst);
        let sign = if operation.opcode == Opcode::SExt { Sign::Signed } else { Sign::Unsigned };
        if is_wide(to) {
            return self.wide_extension(value, sign);
        }
        // A result must have zeros up to 64 bits, whatever an argument promises.
        let result = self.extended(value, sign, if sign == Sign::Unsigned { 8 } else { Part::scalar(to).width });
        self.define(result);
    }
}
