//! Integer arithmetic and shifts.

use inbounds_ir::{Flags, Int, IntPredicate, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use crate::pointer::Decomposed;
use crate::{Query, fold};

/// A sum of values times constants, in wrapping arithmetic.
pub(super) struct LinearSum {
    pub constant: Int,
    pub terms: SmallVec<[(Value, Int); 4]>,
}

impl LinearSum {
    /// Looks this many instructions deep.
    const DEPTH: u32 = 2;

    /// `a + b` or `a - b`, as `opcode` says.
    pub fn of(q: Query<'_>, opcode: Opcode, a: Value, b: Value) -> Option<LinearSum> {
        let width = q.m.scalar_type(q.ty(a)).int_width().filter(|&width| width <= 128)?;
        let mut sum = LinearSum { constant: Int::zero(width), terms: SmallVec::new() };
        sum.add(q, a, Int::one(width), Self::DEPTH);
        sum.add(q, b, Int::from_i64(width, if opcode == Opcode::Sub { -1 } else { 1 }), Self::DEPTH);
        sum.terms.retain(|(_, factor)| !factor.is_zero());
        Some(sum)
    }

    fn add(&mut self, q: Query<'_>, value: Value, factor: Int, depth: u32) {
        if let Some(constant) = q.int(value) {
            self.constant = self.constant.add(&constant.mul(&factor));
            return;
        }
        if depth > 0
            && let Some(inst) = value.as_inst()
            && let &[a, b] = q.f.operands(inst)
        {
            match q.f.opcode(inst) {
                opcode @ (Opcode::Add | Opcode::Sub) => {
                    self.add(q, b, if opcode == Opcode::Sub { factor.neg() } else { factor.clone() }, depth - 1);
                    return self.add(q, a, factor, depth - 1);
                }
                Opcode::Xor if q.is_all_ones(b) => {
                    self.constant = self.constant.sub(&factor);
                    return self.add(q, a, factor.neg(), depth - 1);
                }
                opcode @ (Opcode::Mul | Opcode::Shl) => {
                    if let Some(scaled) =
                        q.int(b).and_then(|amount| fold::int_binary(opcode, Flags::empty(), &factor, &amount))
                    {
                        return self.add(q, a, scaled, depth - 1);
                    }
                }
                _ => {}
            }
        }
        match self.terms.iter_mut().find(|(term, _)| *term == value) {
            Some((_, total)) => *total = total.add(&factor),
            None => self.terms.push((value, factor)),
        }
    }
}

impl Query<'_> {
    pub(super) fn simplify_int_binary(self, operation: &Operation, a: Value, b: Value) -> Option<Value> {
        let opcode = operation.opcode;
        let ty = operation.ty;
        let (a, b) = if opcode.is_commutative() && a.is_constant() { (b, a) } else { (a, b) };
        let is_bool = self.m.scalar_type(ty) == Type::I1;
        match opcode {
            Opcode::And | Opcode::Or | Opcode::Xor => self.simplify_logic(opcode, a, b, ty),
            Opcode::Add | Opcode::Sub if is_bool => {
                self.simplify_sum(operation, a, b).or_else(|| self.simplify_logic(Opcode::Xor, a, b, ty))
            }
            Opcode::Add | Opcode::Sub => self.simplify_sum(operation, a, b),
            Opcode::Mul if is_bool && operation.flags.contains(Flags::NSW) => Some(self.m.zero(ty)),
            Opcode::Mul if is_bool => self.simplify_logic(Opcode::And, a, b, ty),
            Opcode::Mul => self.simplify_product(a, b, ty),
            _ if opcode.is_shift() => self.simplify_shift(operation, a, b),
            _ => self.simplify_division(operation, a, b),
        }
    }

    fn simplify_sum(self, operation: &Operation, a: Value, b: Value) -> Option<Value> {
        let ty = operation.ty;
        let subtract = operation.opcode == Opcode::Sub;
        let nuw = operation.flags.contains(Flags::NUW);
        if a.is_undef() || b.is_undef() {
            return Some(self.m.undef(ty));
        }
        if self.is_zero(b) {
            return Some(a);
        }
        if subtract && self.is_zero(a) {
            let bits = self.known_bits(b)?;
            if nuw || bits.unsigned_max() & !bits.sign_bit() == 0 {
                return Some(if nuw || operation.flags.contains(Flags::NSW) { self.m.zero(ty) } else { b });
            }
        }
        if nuw && !subtract && self.is_all_ones(b) {
            return Some(b);
        }
        if subtract && let Some(distance) = self.pointer_distance(a, b) {
            return Some(self.m.int(ty, distance));
        }
        if !subtract
            && self.int(b).is_some_and(|int| int.is_signed_min())
            && let Some([x, flipped]) = self.f.matching(a, Opcode::Xor)
            && self.int(flipped) == self.int(b)
        {
            return Some(x);
        }
        let sum = LinearSum::of(self, operation.opcode, a, b)?;
        match &sum.terms[..] {
            [] => Some(self.m.int_like(ty, sum.constant)),
            [(value, factor)] if factor.is_one() && sum.constant.is_zero() => Some(*value),
            _ => None,
        }
    }

    /// The constant `a - b`, for the addresses of two pointers into one object.
    fn pointer_distance(self, a: Value, b: Value) -> Option<i64> {
        let pointer = |value: Value| {
            let of_constant = || {
                self.m
                    .as_expr(value)
                    .filter(|expr| expr.operation.opcode == Opcode::PtrToInt)
                    .map(|expr| expr.operands[0])
            };
            self.f.matching(value, Opcode::PtrToInt).map(|[pointer]| pointer).or_else(of_constant)
        };
        let first = pointer(a)?;
        let second = pointer(b)?;
        let first = Decomposed::new(self.m, self.f, first);
        let second = Decomposed::new(self.m, self.f, second);
        (first.base == second.base && first.terms == second.terms && self.width(a)? <= first.width)
            .then(|| first.offset.wrapping_sub(second.offset))
    }

    fn simplify_product(self, a: Value, b: Value, ty: Type) -> Option<Value> {
        if b.is_undef() || self.is_zero(b) {
            return Some(self.m.zero(ty));
        }
        if self.int(b).is_some_and(|factor| factor.is_one()) {
            return Some(a);
        }
        [(a, b), (b, a)].into_iter().find_map(|(quotient, factor)| {
            let inst = quotient.as_inst().filter(|&inst| matches!(self.f.opcode(inst), Opcode::UDiv | Opcode::SDiv))?;
            (self.f.operation(inst).flags.contains(Flags::EXACT) && self.f.operand(inst, 1) == factor)
                .then(|| self.f.operand(inst, 0))
        })
    }

    /// `x`, if `value` is `x opcode amount` with all of `flags`.
    fn operand_beside(self, value: Value, opcode: Opcode, flags: Flags, amount: Value) -> Option<Value> {
        let inst = self.f.defined_by(value, opcode).filter(|&inst| self.f.operation(inst).flags.contains(flags))?;
        let a = self.f.operand(inst, 0);
        let b = self.f.operand(inst, 1);
        if b == amount { Some(a) } else { (a == amount && opcode.is_commutative()).then_some(b) }
    }

    fn simplify_shift(self, operation: &Operation, value: Value, amount: Value) -> Option<Value> {
        let opcode = operation.opcode;
        let flags = operation.flags;
        let ty = operation.ty;
        if amount.is_undef() {
            return Some(self.m.poison(ty));
        }
        if self.is_zero(value) || (opcode != Opcode::Shl && value == amount) || (value.is_undef() && flags.is_empty()) {
            return Some(self.m.zero(ty));
        }
        let is_zero_or_too_large =
            self.f.matching(amount, Opcode::SExt).is_some_and(|[source]| self.width(source) == Some(1));
        if self.is_zero(amount) || value.is_undef() || is_zero_or_too_large {
            return Some(value);
        }
        let shifted_ones = self.operand_beside(value, Opcode::Shl, Flags::empty(), amount).unwrap_or(value);
        if opcode == Opcode::AShr && self.is_all_ones(shifted_ones) {
            return Some(self.m.int(ty, -1));
        }
        let undone = match opcode {
            Opcode::Shl => [Opcode::LShr, Opcode::AShr]
                .into_iter()
                .find_map(|inner| self.operand_beside(value, inner, Flags::EXACT, amount)),
            Opcode::LShr => {
                self.operand_beside(value, Opcode::Shl, Flags::NUW, amount).or_else(|| self.high_part(value, amount))
            }
            _ => self.operand_beside(value, Opcode::Shl, Flags::NSW, amount),
        };
        if undone.is_some() {
            return undone;
        }
        let counts = self.known_bits(amount)?;
        let bits = self.known_bits(value)?;
        let width = bits.width;
        let least = self.range(amount)?.umin.max(counts.unsigned_min());
        // The most that the flags allow the value to be shifted.
        let most = match opcode {
            Opcode::Shl if flags.contains(Flags::NUW) => (bits.ones.leading_zeros() - (128 - width)).min(width - 1),
            Opcode::LShr | Opcode::AShr if flags.contains(Flags::EXACT) => bits.ones.trailing_zeros().min(width - 1),
            _ => width - 1,
        };
        if least > most.into() {
            return Some(self.m.poison(ty));
        }
        if most == 0
            || counts.trailing_zeros() >= 32 - most.leading_zeros()
            || (opcode == Opcode::AShr && self.sign_bits(value) == width)
        {
            return Some(value);
        }
        Some(self.m.int_like(ty, bits.shifted(opcode, flags, counts).constant()?))
    }

    /// `x`, if `value` is `(x << amount) | low` with nothing lost and `low` below the shifted part.
    pub(super) fn high_part(self, value: Value, amount: Value) -> Option<Value> {
        let [a, b] = self.f.matching(value, Opcode::Or)?;
        [(a, b), (b, a)].into_iter().find_map(|(shifted, low)| {
            let x = self.operand_beside(shifted, Opcode::Shl, Flags::NUW, amount)?;
            (self.known_bits(low)?.unsigned_max().checked_shr(self.int(amount)?.to_u64()?.try_into().ok()?)? == 0)
                .then_some(x)
        })
    }

    fn simplify_division(self, operation: &Operation, a: Value, b: Value) -> Option<Value> {
        let opcode = operation.opcode;
        let ty = operation.ty;
        let signed = matches!(opcode, Opcode::SDiv | Opcode::SRem);
        let is_quotient = matches!(opcode, Opcode::UDiv | Opcode::SDiv);
        let result = |quotient: Value, remainder: Value| Some(if is_quotient { quotient } else { remainder });
        let zero = self.m.zero(ty);
        if fold::has_bad_divisor(self.m, b) {
            return Some(self.m.poison(ty));
        }
        if a.is_undef() || self.is_zero(a) {
            return Some(zero);
        }
        if a == b {
            return result(self.m.int(ty, 1), zero);
        }
        let no_wrap = if signed { Flags::NSW } else { Flags::NUW };
        if let Some(factor) = self.operand_beside(a, Opcode::Mul, no_wrap, b) {
            return result(factor, zero);
        }
        if let Some(factor) = self.operand_beside(a, Opcode::Mul, Flags::empty(), b)
            && self
                .operand_beside(factor, if signed { Opcode::SDiv } else { Opcode::UDiv }, Flags::empty(), b)
                .is_some()
        {
            return result(factor, zero);
        }
        if self.operand_beside(a, if signed { Opcode::SRem } else { Opcode::URem }, Flags::empty(), b).is_some() {
            return result(zero, a);
        }
        let has_no_wrap = |value: Value| {
            self.f.defined_by(value, Opcode::Sub).is_some_and(|inst| self.f.operation(inst).flags.contains(Flags::NSW))
        };
        let are_opposite =
            || self.as_neg(a) == Some(b) && has_no_wrap(a) || self.as_neg(b) == Some(a) && has_no_wrap(b);
        if opcode == Opcode::SDiv && are_opposite() {
            return Some(self.m.int(ty, -1));
        }
        if !is_quotient && self.is_multiple(a, b, signed) {
            return Some(zero);
        }
        let dividend = self.range(a)?;
        let divisor = self.range(b)?;
        if divisor.umax <= 1 {
            return if divisor.umax == 0 { Some(self.m.poison(ty)) } else { result(a, zero) };
        }
        if signed && !is_quotient && divisor.smin >= -1 && divisor.smax <= 1 {
            return Some(zero);
        }
        let is_smaller = if signed {
            let least = if divisor.smin > 0 { divisor.smin.unsigned_abs() } else { divisor.smax.min(0).unsigned_abs() };
            dividend.smin.unsigned_abs().max(dividend.smax.unsigned_abs()) < least
        } else {
            self.deeper().is_some_and(|inner| inner.decide_comparison(IntPredicate::Ult, a, b) == Some(true))
        };
        if is_smaller {
            return result(zero, a);
        }
        if operation.flags.contains(Flags::EXACT)
            && self.known_bits(a)?.ones.trailing_zeros() < self.known_bits(b)?.trailing_zeros()
        {
            return Some(self.m.poison(ty));
        }
        Some(self.m.int_like(ty, dividend.binary(opcode, operation.flags, divisor).constant()?))
    }

    fn is_multiple(self, a: Value, b: Value, signed: bool) -> bool {
        if signed
            && LinearSum::of(self, Opcode::Add, a, b).is_some_and(|sum| sum.terms.is_empty() && sum.constant.is_zero())
        {
            return true;
        }
        let no_wrap = if signed { Flags::NSW } else { Flags::NUW };
        let Some(inst) = a.as_inst().filter(|&inst| self.f.operation(inst).flags.contains(no_wrap)) else {
            return false;
        };
        match (self.f.opcode(inst), self.f.operands(inst)) {
            (Opcode::Shl, &[x, _]) => x == b,
            (Opcode::Mul, &[_, factor]) => self.int(factor).zip(self.int(b)).is_some_and(|(factor, divisor)| {
                if signed { factor.srem(&divisor) } else { factor.urem(&divisor) }.is_some_and(|rest| rest.is_zero())
            }),
            _ => false,
        }
    }
}
