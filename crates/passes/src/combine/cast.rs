//! Casts: computing a whole expression in another width, and casts of pointers and bit patterns.
//!
//! ```text
//! trunc (add (zext i8 x to i32), 1) to i8    =>    add i8 x, 1
//! ```

use inbounds_analysis::known_bits::low_mask;
use inbounds_analysis::pointer::Decomposed;
use inbounds_ir::{Flags, Inst, Opcode, Operation, Type, Value};

use super::Combiner;
use super::builder::Values;
use crate::edit::Build;

const MAX_DEPTH: u32 = 6;
const PHI_LIMIT: usize = 8;

impl Combiner<'_> {
    /// Whether moving work from one type to another leaves the back end no worse off.
    pub(super) fn prefers(&self, from: Type, to: Type) -> bool {
        let (Some(from), Some(to)) = (from.int_width(), to.int_width()) else { return from.is_vector() };
        let is_native = |width| width == 1 || self.m.layout.is_native_int(width);
        let is_common = |width| matches!(width, 8 | 16 | 32);
        (to < from && is_common(to)) || is_native(to) || (!is_native(from) && !is_common(from) && to <= from)
    }

    pub(super) fn visit_cast(&mut self, inst: Inst) -> Option<Value> {
        use Opcode::*;
        let Operation { opcode, ty, .. } = *self.f.operation(inst);
        let source = self.f.operand(inst, 0);
        let address_type = |c: &Self, pointer: Type| {
            let space = c.m.scalar_type(pointer).address_space().filter(|&space| !c.m.layout.is_non_integral(space))?;
            Some(c.m.with_scalar_type(pointer, Type::int(c.m.layout.pointer_bits(space))))
        };
        match opcode {
            Trunc => self.lane_of_bits(source, ty).or_else(|| self.change_width(opcode, source, ty)),
            ZExt | SExt => self.change_width(opcode, source, ty),
            PtrToInt => {
                let native = address_type(self, self.ty(source))?;
                if native == ty {
                    return self
                        .f
                        .matching(source, IntToPtr)
                        .map(|[int]| self.resize_with(ZExt, int, ty))
                        .or_else(|| self.address_of_gep(source, ty));
                }
                let address = self.cast(PtrToInt, source, native);
                Some(self.resize_with(ZExt, address, ty))
            }
            IntToPtr => {
                let native = address_type(self, ty).filter(|&native| native != self.ty(source))?;
                let address = self.resize_with(ZExt, source, native);
                Some(self.cast(IntToPtr, address, ty))
            }
            BitCast => self.bitcast(source, ty),
            FpToSi | FpToUi | FpExt | FpTrunc => self.float_cast(opcode, source, ty),
            _ => None,
        }
    }

    fn address_of_gep(&mut self, pointer: Value, ty: Type) -> Option<Value> {
        if !ty.is_int() || self.f.opcode(self.sole(pointer)?) != Opcode::Gep {
            return None;
        }
        let parts = Decomposed::until(self.m, self.f, pointer, |step| step != pointer && !self.f.has_one_use(step));
        let start = match self.f.matching(parts.base, Opcode::IntToPtr) {
            Some([int]) => int,
            None if parts.base.is_zero() => self.m.zero(ty),
            None => return None,
        };
        if self.ty(start) != ty || Some(parts.width) != ty.int_width() || parts.terms.len() > 1 {
            return None;
        }
        let offset = self.build_offset(&parts, Flags::empty());
        Some(self.binary(Opcode::Add, start, offset))
    }

    fn bitcast(&mut self, source: Value, ty: Type) -> Option<Value> {
        use Opcode::*;
        let inner = source.as_inst()?;
        let (operation, operands) = self.parts(inner);
        if operation.opcode == BitCast && ty != Type::X86_AMX && operation.ty != Type::X86_AMX {
            return Some(self.cast(BitCast, operands[0], ty));
        }
        let is_undone =
            |value| self.sole(value).and(self.f.matching(value, BitCast)).is_some_and(|[plain]| self.ty(plain) == ty);
        // Lanes that are poison would spread in a type with wider ones.
        let keeps_lanes =
            self.m.member_count(ty).unwrap_or(1).is_multiple_of(self.m.member_count(operation.ty).unwrap_or(1))
                || !ty.is_vector();
        let first = match operation.opcode {
            And | Or | Xor
                if ty.is_vector() && self.m.scalar_type(ty).is_int() && operation.ty.is_vector() && keeps_lanes =>
            {
                0
            }
            Select if self.ty(operands[0]) == Type::I1 && ty.is_vector() == operation.ty.is_vector() => 1,
            _ => return None,
        };
        if !self.f.has_one_use(inner) || !operands[first..].iter().any(|&operand| is_undone(operand)) {
            return None;
        }
        let [a, b] = [first, first + 1].map(|index| self.cast(BitCast, operands[index], ty));
        Some(if first == 1 { self.select_like(inner, a, b) } else { self.binary(operation.opcode, a, b) })
    }

    fn change_width(&mut self, opcode: Opcode, source: Value, ty: Type) -> Option<Value> {
        let inner = self.sole(source).filter(|&inner| !self.f.opcode(inner).is_cast())?;
        let from = self.int_width(source)?;
        let to = self.m.scalar_type(ty).int_width()?;
        if from.max(to) > 128
            || from.min(to) == 1
            || !self.prefers(self.ty(inner), ty)
            || !self.has_low_bits_in(source, ty, 0)
        {
            return None;
        }
        let result = self.evaluate_in(source, ty);
        Some(match opcode {
            Opcode::ZExt => self.with_bits(Opcode::And, result, low_mask(from)),
            Opcode::SExt if self.q().sign_bits(result) <= to - from => {
                let raised = self.with_bits(Opcode::Shl, result, (to - from).into());
                self.with_bits(Opcode::AShr, raised, (to - from).into())
            }
            _ => result,
        })
    }

    /// Whether the expression can be computed in `ty`, with no more instructions, and agree in the bits that both have.
    fn has_low_bits_in(&self, value: Value, ty: Type, depth: u32) -> bool {
        use Opcode::*;
        let Some(inst) = value.as_inst() else { return self.is_immediate(value) };
        let opcode = self.f.opcode(inst);
        let operands = self.f.operands(inst);
        let is_resize = matches!(opcode, ZExt | SExt | Trunc);
        if is_resize && self.ty(operands[0]) == ty {
            return true;
        }
        let (Some(from), Some(to)) = (self.int_width(value), self.m.scalar_type(ty).int_width()) else { return false };
        if !self.f.has_one_use(inst) || depth == MAX_DEPTH {
            return false;
        }
        let q = self.q().at(inst);
        let inner = |value| self.has_low_bits_in(value, ty, depth + 1);
        let fits = |value| to < from && q.known_bits(value).is_some_and(|bits| bits.leading_zeros() >= from - to);
        let is_short = |amount| q.known_bits(amount).is_some_and(|bits| bits.unsigned_max() < from.min(to).into());
        match (opcode, operands) {
            (Add | Sub | Mul | And | Or | Xor, &[a, b]) | (Select, &[_, a, b]) => inner(a) && inner(b),
            (UDiv | URem, &[a, b]) => inner(a) && inner(b) && fits(a) && fits(b),
            (Shl | LShr | AShr, &[a, b]) => {
                (to < from || b.is_constant())
                    && inner(a)
                    && inner(b)
                    && is_short(b)
                    && (opcode == Shl
                        || (opcode == LShr && fits(a))
                        || (opcode == AShr && to < from && q.sign_bits(a) > from - to))
            }
            (Phi, _) => operands.len() <= 2 * PHI_LIMIT && self.f.incoming(inst).all(|(value, _)| inner(value)),
            _ => is_resize,
        }
    }

    fn evaluate_in(&mut self, value: Value, ty: Type) -> Value {
        use Opcode::*;
        let Some(inst) = value.as_inst() else { return self.resize_with(ZExt, value, ty) };
        let (operation, mut operands): (Operation, Values) = self.parts(inst);
        self.above(inst, |c| match operation.opcode {
            ZExt | SExt | Trunc => c.resize_with(if operation.opcode == SExt { SExt } else { ZExt }, operands[0], ty),
            Select => {
                let a = c.evaluate_in(operands[1], ty);
                let b = c.evaluate_in(operands[2], ty);
                c.select_like(inst, a, b)
            }
            opcode => {
                for operand in operands.iter_mut().filter(|operand| operand.as_block().is_none()) {
                    *operand = c.evaluate_in(*operand, ty);
                }
                if opcode == Phi {
                    c.insert(Operation::new(Phi, ty), &operands).into()
                } else {
                    c.binary(opcode, operands[0], operands[1])
                }
            }
        })
    }
}
