//! Integers of more than 64 bits, limb by limb. Products and variable shifts are done for up to 128 bits.

use inbounds_ir::{Inst, IntPredicate, Opcode, Type, Value};

use super::build::Source;
use super::compare::condition_of;
use super::extend::{Sign, bits_of};
use super::integers::count_in_cl;
use super::{Selected, Selector, Vars};
use crate::Refusal;
use crate::machine::{Class, Recipe, Var};
use crate::x86::instruction::{Condition, Mnemonic};

impl Selector<'_> {
    /// The limbs of any integer, of which the last is extended to 64 bits.
    pub(super) fn limbs(&mut self, value: Value, sign: Sign) -> Vars {
        let bits = bits_of(self.ty(value));
        if bits <= 64 {
            return smallvec::smallvec![self.extended(value, sign, 8)];
        }
        let mut limbs = self.vars(value);
        if let Some(top) = limbs.last_mut()
            && !bits.is_multiple_of(64)
        {
            *top = self.extend((*top).into(), bits % 64, sign, 8);
        }
        limbs
    }

    /// What lies above the last limb.
    fn filler(&mut self, limbs: &[Var], sign: Sign) -> Var {
        if sign == Sign::Signed { self.alu(Mnemonic::Sar, 8, limbs[limbs.len() - 1], 63) } else { self.integer(0) }
    }

    pub(super) fn wide_extension(&mut self, value: Value, sign: Sign) {
        let mut limbs = self.limbs(value, sign);
        let count = self.own_vars(self.root.into()).len();
        if limbs.len() < count {
            let filler = self.filler(&limbs, sign);
            limbs.resize(count, filler);
        }
        self.define_parts(&limbs);
    }

    /// A limb as an immediate, if it is a small constant.
    fn limb_source(&self, limb: Var) -> Source {
        match self.out.code.recipe(limb) {
            Some(Recipe::Integer(number)) if i32::try_from(number).is_ok() => Source::Immediate(number),
            _ => Source::Var(limb),
        }
    }

    /// The limbs of an operand. Those that an extension or a shift fills with zeros are seen to be constants.
    fn operand_limbs(&mut self, value: Value) -> Vars {
        let count = bits_of(self.ty(value)).div_ceil(64) as usize;
        let as_limb = |value| {
            self.f.matching(value, Opcode::ZExt).map(|[narrow]| narrow).filter(|&narrow| bits_of(self.ty(narrow)) == 64)
        };
        let shifted = self.f.matching(value, Opcode::Shl).filter(|&[_, amount]| self.m.as_u64(amount) == Some(64));
        let mut limbs = match (as_limb(value), shifted.and_then(|[limb, _]| as_limb(limb))) {
            (Some(low), _) => self.vars(low),
            (_, Some(high)) => smallvec::smallvec![self.integer(0), self.var(high)],
            _ => self.vars(value),
        };
        let zero = self.integer(0);
        limbs.resize(count, zero);
        limbs
    }

    /// A sum or a difference. The flags are those of the last limb.
    pub(super) fn carry_chain(&mut self, [first, rest]: [Mnemonic; 2], left: &[Var], right: &[Var]) -> Vars {
        let step = |(index, (&left, &right)): (usize, (&Var, &Var))| {
            let right = self.limb_source(right);
            self.op(if index == 0 { first } else { rest }).update(left, 8).source(right, 8).emit()
        };
        left.iter().zip(right).enumerate().map(step).collect()
    }

    pub(super) fn wide_binary(&mut self, inst: Inst) -> Selected {
        let f = self.f;
        let opcode = f.opcode(inst);
        let bits = bits_of(f.result_type(inst));
        let [left, right] = [f.operand(inst, 0), f.operand(inst, 1)];
        let limbs = match opcode {
            Opcode::Add | Opcode::Sub => {
                let [left, right] = [left, right].map(|value| self.operand_limbs(value));
                self.carry_chain(
                    if opcode == Opcode::Add { [Mnemonic::Add, Mnemonic::Adc] } else { [Mnemonic::Sub, Mnemonic::Sbb] },
                    &left,
                    &right,
                )
            }
            Opcode::And | Opcode::Or | Opcode::Xor => {
                let [left, right] = [left, right].map(|value| self.operand_limbs(value));
                left.into_iter().zip(right).map(|(left, right)| self.limb_logic(opcode, left, right)).collect()
            }
            Opcode::Mul if bits <= 128 => self.wide_product(left, right),
            _ if opcode.is_shift()
                && let Some(amount) = self.m.as_int(right) =>
            {
                self.wide_shift(
                    opcode,
                    left,
                    amount.to_u64().filter(|&amount| amount < bits.into()).unwrap_or(0) as usize,
                )
            }
            _ if opcode.is_shift() && bits <= 128 => self.wide_variable_shift(opcode, left, right),
            _ => return Err(Refusal::new(format_args!("{} of {bits} bits", opcode.name()))),
        };
        self.define_parts(&limbs);
        Ok(())
    }

    fn limb_logic(&mut self, opcode: Opcode, left: Var, right: Var) -> Var {
        let [left, right] = if self.limb_source(left) == Source::Var(left) { [left, right] } else { [right, left] };
        match (opcode, self.limb_source(right)) {
            (Opcode::Or | Opcode::Xor, Source::Immediate(0)) | (Opcode::And, Source::Immediate(-1)) => left,
            (Opcode::And, Source::Immediate(0)) => right,
            (Opcode::And, right) => self.alu(Mnemonic::And, 8, left, right),
            (Opcode::Or, right) => self.alu(Mnemonic::Or, 8, left, right),
            (_, right) => self.alu(Mnemonic::Xor, 8, left, right),
        }
    }

    fn wide_product(&mut self, left: Value, right: Value) -> Vars {
        let narrow = |value: Value| match self.f.matching(value, Opcode::SExt) {
            Some([narrow]) if bits_of(self.ty(narrow)) <= 64 => Some(narrow),
            _ => self.m.as_i64(value).map(|number| self.m.int(Type::I64, number)),
        };
        if let (Some(left), Some(right)) = (narrow(left), narrow(right)) {
            let [left, right] = [left, right].map(|value| self.extended(value, Sign::Signed, 8));
            return self.full_product(Sign::Signed, 8, left, right).into();
        }
        let [left, right] = [left, right].map(|value| self.operand_limbs(value));
        let [low, mut high] = self.full_product(Sign::Unsigned, 8, left[0], right[0]);
        for [upper, lower] in [[left[1], right[0]], [right[1], left[0]]] {
            if self.limb_source(upper) != Source::Immediate(0) {
                let cross = self.alu(Mnemonic::Imul, 8, upper, lower);
                high = self.alu(Mnemonic::Add, 8, high, cross);
            }
        }
        smallvec::smallvec![low, high]
    }

    fn wide_shift(&mut self, opcode: Opcode, value: Value, amount: usize) -> Vars {
        let sign = if opcode == Opcode::AShr { Sign::Signed } else { Sign::Unsigned };
        let limbs = if opcode == Opcode::Shl { self.vars(value) } else { self.limbs(value, sign) };
        let whole = amount / 64;
        let bits = (amount % 64) as i64;
        let filler = if whole > 0 { self.filler(&limbs, sign) } else { Var::NONE };
        let mut shifted = Vars::new();
        for index in 0..limbs.len() {
            let (own, neighbour, mnemonics) = if opcode == Opcode::Shl {
                (index.checked_sub(whole), index.checked_sub(whole + 1), [Mnemonic::Shl, Mnemonic::Shld])
            } else {
                (
                    Some(index + whole),
                    Some(index + whole + 1),
                    [if sign == Sign::Signed { Mnemonic::Sar } else { Mnemonic::Shr }, Mnemonic::Shrd],
                )
            };
            shifted.push(match [own, neighbour].map(|index| limbs.get(index?).copied()) {
                [None, _] => filler,
                [Some(own), _] if bits == 0 => own,
                [Some(own), None] => self.alu(mnemonics[0], 8, own, bits),
                [Some(own), Some(neighbour)] => {
                    self.op(mnemonics[1]).update(own, 8).read(neighbour, 8).immediate(bits).emit()
                }
            });
        }
        shifted
    }

    fn wide_variable_shift(&mut self, opcode: Opcode, value: Value, amount: Value) -> Vars {
        let sign = if opcode == Opcode::AShr { Sign::Signed } else { Sign::Unsigned };
        let mut limbs = if opcode == Opcode::Shl { self.vars(value) } else { self.limbs(value, sign) };
        let filler = self.filler(&limbs, sign);
        let count = self.vars(amount)[0];
        let (single, double) = match opcode {
            Opcode::Shl => (Mnemonic::Shl, Mnemonic::Shld),
            Opcode::LShr => (Mnemonic::Shr, Mnemonic::Shrd),
            _ => (Mnemonic::Sar, Mnemonic::Shrd),
        };
        // The bits move from the first limb into the second.
        if opcode != Opcode::Shl {
            limbs.reverse();
        }
        let second = self.op(double).update(limbs[1], 8).read(limbs[0], 8).operand(count_in_cl(count)).emit();
        let first = self.shift_by(single, 8, limbs[0], count);
        self.op(Mnemonic::Test).read(count, 1).immediate(64).emit();
        let second = self.move_if(Condition::NotEqual, 8, first, second);
        let first = self.move_if(Condition::NotEqual, 8, filler, first);
        if opcode == Opcode::Shl { smallvec::smallvec![first, second] } else { smallvec::smallvec![second, first] }
    }

    pub(super) fn wide_compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Condition {
        use IntPredicate::*;
        // After a chain of subtractions, the zero flag is only that of the last limb.
        if matches!(predicate, Ugt | Ule | Sgt | Sle) {
            return self.wide_compare(predicate.swapped(), right, left);
        }
        let sign = if predicate.is_signed() { Sign::Signed } else { Sign::Unsigned };
        let [left, right] = [left, right].map(|value| self.limbs(value, sign));
        if predicate.is_equality() {
            let differences: Vars =
                left.into_iter().zip(right).map(|(left, right)| self.limb_logic(Opcode::Xor, left, right)).collect();
            differences.into_iter().reduce(|any, next| self.op(Mnemonic::Or).update(any, 8).source(next, 8).emit());
        } else {
            self.op(Mnemonic::Cmp).read(left[0], 8).source(right[0], 8).emit();
            self.carry_chain([Mnemonic::Sbb; 2], &left[1..], &right[1..]);
        }
        condition_of(predicate)
    }

    /// A `bitcast` between a float and an integer.
    pub(super) fn reinterpret(&mut self, inst: Inst) {
        let value = self.f.operand(inst, 0);
        let to = self.f.result_type(inst);
        let vars = self.vars(value);
        if to.is_float() {
            let bits = bits_of(self.ty(value));
            let mut result = self.move_to_vector(vars[0], if bits <= 32 { 4 } else { 8 });
            if let Some(&high) = vars.get(1) {
                let high = self.move_to_vector(high, 8);
                result = self.sse_update(Mnemonic::Punpcklqdq, result, 16).read(high, 16).emit();
            }
            return self.define(result);
        }
        let low = self.move_to_general(vars[0], if bits_of(to) <= 32 { 4 } else { 8 });
        if bits_of(to) <= 64 {
            return self.define(low);
        }
        let upper = self.sse(Mnemonic::Pshufd).def(Class::Vector, 16).source(vars[0], 16).immediate(0xee).emit();
        let high = self.move_to_general(upper, 8);
        self.define_parts(&[low, high]);
    }
}
