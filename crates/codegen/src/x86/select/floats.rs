//! `float` and `double`, in the low lane of a vector register.

use inbounds_ir::{FloatKind, FloatPredicate, Inst, Intrinsic, Opcode, Type, Value};

use super::build::Source;
use super::extend::{Sign, bits_of, width_of};
use super::{Selected, Selector};
use crate::Refusal;
use crate::machine::{Class, Traits, Var};
use crate::x86::instruction::Mnemonic::{self, *};

/// 4 or 8, for the two types that SSE computes with.
pub fn sse_width(ty: Type) -> Option<u8> {
    match ty.float_kind()? {
        FloatKind::Single => Some(4),
        FloatKind::Double => Some(8),
        _ => None,
    }
}

fn by_width(width: u8, single: Mnemonic, double: Mnemonic) -> Mnemonic {
    if width == 4 { single } else { double }
}

impl Selector<'_> {
    /// The low 4 or 8 bytes of a general register in a vector register, and the other way round.
    pub(super) fn move_to_vector(&mut self, var: Var, width: u8) -> Var {
        self.sse(by_width(width, Movd, Movq)).def(Class::Vector, width).source(var, width).emit()
    }

    pub(super) fn move_to_general(&mut self, var: Var, width: u8) -> Var {
        self.sse(by_width(width, Movd, Movq)).def(Class::General, width).read(var, width).emit()
    }

    /// The scalar instructions that keep the upper lanes would wait for whatever last wrote their register.
    fn blank(&mut self) -> Var {
        self.passed_vars(self.m.zero(Type::float(FloatKind::Double)))[0]
    }

    /// A register with the same bits in each lane, of the size of a float.
    fn float_mask(&mut self, ty: Type, bits: u128) -> Var {
        let size = ty.float_kind().map_or(16, |kind| kind.bits().next_power_of_two() as usize / 8);
        self.vector_bytes(&bits.to_le_bytes()[..size].repeat(16 / size))
    }

    /// `andps` and its kin on a float of any type. They read all 16 bytes of memory.
    fn float_logic(&mut self, mnemonic: Mnemonic, first: Var, second: Var) -> Var {
        let traits = if mnemonic == Andnps { Traits::empty() } else { Traits::COMMUTES };
        self.sse_update(mnemonic, first, 16).source(second, 16).traits(traits).emit()
    }

    fn sign_bit(ty: Type) -> u128 {
        1 << (ty.float_kind().map_or(1, FloatKind::bits) - 1)
    }

    pub(super) fn float(&mut self, inst: Inst) -> Selected {
        let f = self.f;
        let opcode = f.opcode(inst);
        let value = f.operand(inst, 0);
        let [from, to] = [self.ty(value), f.result_type(inst)];
        if opcode == Opcode::FNeg && self.as_x87_step(value).is_none() {
            let [var, mask] = [self.var(value), self.float_mask(to, Self::sign_bit(to))];
            let result = self.float_logic(Xorps, var, mask);
            self.define(result);
            return Ok(());
        } else if [from, to].contains(&Type::float(FloatKind::X87)) {
            return self.x87(inst);
        }
        let result = match (opcode, sse_width(from), sse_width(to)) {
            (Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv, Some(width), _) => {
                self.float_binary(opcode, width, value, f.operand(inst, 1))
            }
            (Opcode::FpExt | Opcode::FpTrunc, Some(source), Some(width)) => {
                let var = self.var(value);
                self.sse_update(by_width(source, Cvtss2sd, Cvtsd2ss), var, width).read(var, source).emit()
            }
            (Opcode::SiToFp | Opcode::UiToFp, _, Some(width))
                if let Some((var, source)) = self.signed_operand(opcode, value) =>
            {
                let blank = self.blank();
                self.sse_update(by_width(width, Cvtsi2ss, Cvtsi2sd), blank, width).source(var, source).emit()
            }
            (Opcode::FpToSi | Opcode::FpToUi, Some(source), _) if let Some(width) = signed_width(opcode, to) => {
                let operand = self.var_or_memory(value);
                self.sse(by_width(source, Cvttss2si, Cvttsd2si))
                    .def(Class::General, width)
                    .source(operand, source)
                    .emit()
            }
            _ => return Err(Refusal::new(format_args!("{} of these types", opcode.name()))),
        };
        self.define(result);
        Ok(())
    }

    /// An integer as a signed one of 4 or 8 bytes, with that width.
    pub(super) fn signed_operand(&mut self, opcode: Opcode, value: Value) -> Option<(Var, u8)> {
        let width = signed_width(opcode, self.ty(value))?;
        Some((self.extended(value, if opcode == Opcode::SiToFp { Sign::Signed } else { Sign::Unsigned }, width), width))
    }

    fn float_binary(&mut self, opcode: Opcode, width: u8, left: Value, right: Value) -> Var {
        let [left, right] = if opcode.is_commutative() { self.in_order(left, right) } else { [left, right] };
        let first = self.var(left);
        let second = self.var_or_memory(right);
        self.float_step(opcode, width, first, second)
    }

    fn float_step(&mut self, opcode: Opcode, width: u8, first: Var, second: Source) -> Var {
        let (mnemonic, traits) = match opcode {
            Opcode::FAdd => (by_width(width, Addss, Addsd), Traits::COMMUTES),
            Opcode::FMul => (by_width(width, Mulss, Mulsd), Traits::COMMUTES),
            Opcode::FSub => (by_width(width, Subss, Subsd), Traits::empty()),
            _ => (by_width(width, Divss, Divsd), Traits::empty()),
        };
        self.sse_update(mnemonic, first, width).source(second, width).traits(traits).emit()
    }

    pub(super) fn compare_floats(&mut self, left: Value, right: Value) {
        let ty = self.ty(left);
        match sse_width(ty) {
            Some(width) => {
                let first = self.var(left);
                let second = if left == right { first.into() } else { self.var_or_memory(right) };
                self.sse(by_width(width, Ucomiss, Ucomisd)).read(first, width).source(second, width).emit();
            }
            None if ty.float_kind() == Some(FloatKind::X87) => self.compare_x87(left, right),
            None => _ = self.refuse("fcmp of this type"),
        }
    }

    /// A `select` of floats by a comparison of floats, without a branch.
    pub(super) fn choose_float(&mut self, inst: Inst) -> Option<Var> {
        use FloatPredicate::*;
        let f = self.f;
        let ty = f.result_type(inst);
        let width = sse_width(ty)?;
        let [condition, if_true, if_false] = f.matching(inst.into(), Opcode::Select)?;
        let test = f
            .defined_by(condition, Opcode::FCmp)
            .filter(|&test| self.ty(f.operand(test, 0)) == ty && self.is_near(test) && !self.is_strict)?;
        let mut sides = [f.operand(test, 0), f.operand(test, 1)];
        let mut arms = [if_true, if_false];
        let mut predicate = f.operation(test).float_predicate();
        if matches!(predicate, Ule | Uge | Ult | Ugt | Une | Ord) {
            predicate = predicate.inverse();
            arms.swap(0, 1);
        }
        if matches!(predicate, Ogt | Oge) {
            predicate = predicate.swapped();
            sides.swap(0, 1);
        }
        // `minsd` is `a < b ? a : b`, and `maxsd` is `a > b ? a : b`, with NaNs and zeros too.
        if predicate == Olt && (arms == sides || arms == [sides[1], sides[0]]) {
            let mnemonic = if arms == sides { by_width(width, Minss, Minsd) } else { by_width(width, Maxss, Maxsd) };
            let [first, second] = arms.map(|value| self.var(value));
            return Some(self.sse_update(mnemonic, first, width).source(second, width).emit());
        }
        let code = [Oeq, Olt, Ole, Uno].iter().position(|&known| known == predicate)?;
        let [left, right] = sides.map(|value| self.var(value));
        let mask = self
            .sse_update(by_width(width, Cmpss, Cmpsd), left, width)
            .source(right, width)
            .immediate(code as i64)
            .emit();
        let mut halves = [(Andps, arms[0]), (Andnps, arms[1])]
            .into_iter()
            .filter(|&(_, arm)| arm != self.m.zero(ty))
            .collect::<Vec<_>>()
            .into_iter();
        let mut half = |this: &mut Self| {
            let (mnemonic, arm) = halves.next()?;
            let var = this.var(arm);
            Some(this.float_logic(mnemonic, mask, var))
        };
        let first = half(self)?;
        Some(half(self).map_or(first, |second| self.float_logic(Orps, first, second)))
    }

    /// `None` if the processor has no instruction for it.
    pub(super) fn float_intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Var> {
        if matches!(intrinsic, Intrinsic::FAbs | Intrinsic::CopySign) {
            let [var, mask] = [self.var(args[0]), self.float_mask(ty, Self::sign_bit(ty) - 1)];
            let size = self.float_logic(Andps, var, mask);
            let Some(&signed) = args.get(1) else { return Some(size) };
            let [signed, mask] = [self.var(signed), self.float_mask(ty, Self::sign_bit(ty))];
            let sign = self.float_logic(Andps, signed, mask);
            return Some(self.float_logic(Orps, size, sign));
        }
        let Some(width) = sse_width(ty) else { return self.x87_intrinsic(intrinsic, ty, args) };
        Some(match intrinsic {
            Intrinsic::Sqrt => {
                let var = self.var(args[0]);
                self.sse_update(by_width(width, Sqrtss, Sqrtsd), var, width).read(var, width).emit()
            }
            Intrinsic::Fma | Intrinsic::FMulAdd if self.cpu.fma => {
                let [left, right] = self.in_order(args[0], args[1]);
                let [first, addend] = [left, args[2]].map(|value| self.var(value));
                let second = self.var_or_memory(right);
                self.op(by_width(width, Vfmadd231ss, Vfmadd231sd))
                    .update(addend, width)
                    .read(first, width)
                    .source(second, width)
                    .emit()
            }
            Intrinsic::FMulAdd => {
                let negated = |value| self.sole(value, Opcode::FNeg).map(|negation| self.f.operand(negation, 0));
                let (left, right, subtrahend) = (negated(args[0]), negated(args[1]), negated(args[2]));
                let product = self.float_binary(Opcode::FMul, width, left.unwrap_or(args[0]), right.unwrap_or(args[1]));
                if left.is_some() != right.is_some() {
                    let addend = self.var(args[2]);
                    return Some(self.float_step(Opcode::FSub, width, addend, product.into()));
                }
                let second = self.var_or_memory(subtrahend.unwrap_or(args[2]));
                self.float_step(if subtrahend.is_some() { Opcode::FSub } else { Opcode::FAdd }, width, product, second)
            }
            _ if self.cpu.sse41 => {
                let mode = rounding_mode(intrinsic)?;
                let var = self.var(args[0]);
                self.sse_update(by_width(width, Roundss, Roundsd), var, width).read(var, width).immediate(mode).emit()
            }
            _ => return None,
        })
    }
}

/// The immediate of `roundsd` and its kin.
pub fn rounding_mode(intrinsic: Intrinsic) -> Option<i64> {
    const QUIET: i64 = 8;
    const CURRENT: i64 = 4;
    match intrinsic {
        Intrinsic::RoundEven => Some(QUIET),
        Intrinsic::Floor => Some(QUIET | 1),
        Intrinsic::Ceil => Some(QUIET | 2),
        Intrinsic::Trunc => Some(QUIET | 3),
        Intrinsic::Rint => Some(CURRENT),
        Intrinsic::NearbyInt => Some(QUIET | CURRENT),
        _ => None,
    }
}

/// The bytes of a signed integer that holds all values of the integer side of a conversion.
pub fn signed_width(opcode: Opcode, ty: Type) -> Option<u8> {
    let bits = bits_of(ty) + u32::from(matches!(opcode, Opcode::UiToFp | Opcode::FpToUi));
    (bits <= 64).then(|| width_of(Type::int(bits)))
}
