//! Conditions. A comparison is made anew right before each instruction that acts on its flags.

use inbounds_ir::{Flags, FloatKind, FloatPredicate, Inst, IntPredicate, Opcode, Type, Value};

use super::build::Source;
use super::extend::{Sign, bits_of, exact_width, width_of};
use super::parts::is_scalar;
use super::{Selector, Vars};
use crate::machine::{Class, Op, Traits, Var};
use crate::x86::instruction::{Condition, Mnemonic};

/// What the flags must say for a condition to hold.
#[derive(Clone, Copy)]
pub struct Test {
    pub condition: Condition,
    /// It also holds if the parity flag is set.
    pub or_parity: bool,
    /// It holds if all that does not.
    pub is_inverted: bool,
}

impl From<Condition> for Test {
    fn from(condition: Condition) -> Test {
        Test { condition, or_parity: false, is_inverted: false }
    }
}

impl Test {
    pub fn inverse(self) -> Test {
        if self.or_parity { Test { is_inverted: !self.is_inverted, ..self } } else { self.condition.inverse().into() }
    }

    pub fn traits(self) -> Traits {
        if self.or_parity { Traits::OR_PARITY } else { Traits::empty() }
    }
}

pub fn condition_of(predicate: IntPredicate) -> Condition {
    use Condition::*;
    [Equal, NotEqual, Above, AboveOrEqual, Below, BelowOrEqual, Greater, GreaterOrEqual, Less, LessOrEqual]
        [predicate as usize]
}

impl Selector<'_> {
    /// Sets the flags by an `i1`. No code that changes them may be asked for until they have been used.
    pub(super) fn test(&mut self, condition: Value) -> Test {
        let f = self.f;
        let Some(inst) =
            condition.as_inst().filter(|&inst| self.is_near(inst) && (self.optimizes || f.has_one_use(inst)))
        else {
            return self.test_bit(condition);
        };
        let folded = self.folds_loads;
        self.folds_loads &= f.has_one_use(inst);
        let operands = f.operands(inst);
        let test = match f.opcode(inst) {
            Opcode::FCmp if self.is_strict => self.test_bit(condition),
            Opcode::ICmp | Opcode::FCmp if self.is_cheap_comparison(inst) || f.has_one_use(inst) => self.compare(inst),
            Opcode::Xor if operands[1] == Value::TRUE && f.defined_by(operands[0], Opcode::Xor).is_none() => {
                self.test(operands[0]).inverse()
            }
            Opcode::Trunc if is_scalar(self.ty(operands[0])) => self.test_bit(operands[0]),
            _ => self.test_bit(condition),
        };
        self.folds_loads = folded;
        test
    }

    fn is_cheap_comparison(&self, inst: Inst) -> bool {
        let ty = self.ty(self.f.operand(inst, 0));
        is_scalar(ty) && ty.float_kind() != Some(FloatKind::X87)
    }

    fn test_bit(&mut self, value: Value) -> Test {
        let source =
            if exact_width(self.ty(value)).is_some() { self.var_or_memory(value) } else { self.var(value).into() };
        self.op(Mnemonic::Test).source(source, 1).immediate(1).emit();
        Condition::NotEqual.into()
    }

    fn compare(&mut self, inst: Inst) -> Test {
        let operation = self.f.operation(inst);
        let [left, right] = [self.f.operand(inst, 0), self.f.operand(inst, 1)];
        if operation.opcode == Opcode::ICmp {
            return self.compare_integers(operation.predicate(), left, right).into();
        }
        use FloatPredicate::*;
        let predicate = operation.float_predicate();
        let (predicate, left, right) = if matches!(predicate, Olt | Ole | Ugt | Uge) {
            (predicate.swapped(), right, left)
        } else {
            (predicate, left, right)
        };
        if matches!(predicate, False | True) {
            return self.test_bit(Value::bool(predicate == True));
        }
        // A constant that is no NaN has no bearing on whether the two are ordered.
        let is_idle = matches!(predicate, Ord | Uno) && self.m.as_float(right).is_some_and(|float| !float.is_nan());
        self.compare_floats(left, if is_idle { left } else { right });
        // Unordered operands set the zero, the carry and the parity flag.
        let may_be_unordered = !operation.flags.contains(Flags::NNAN);
        match predicate {
            Ogt => Condition::Above.into(),
            Oge => Condition::AboveOrEqual.into(),
            Ult => Condition::Below.into(),
            Ule => Condition::BelowOrEqual.into(),
            Ord => Condition::NoParity.into(),
            Uno => Condition::Parity.into(),
            Oeq | Une if may_be_unordered => {
                Test { condition: Condition::NotEqual, or_parity: true, is_inverted: predicate == Oeq }
            }
            Oeq | Ueq => Condition::Equal.into(),
            _ => Condition::NotEqual.into(),
        }
    }

    pub(super) fn compare_integers(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Condition {
        let ty = self.ty(left);
        if bits_of(ty) > 64 {
            return self.wide_compare(predicate, left, right);
        } else if left.is_constant() && !right.is_constant() {
            return self.compare_integers(predicate.swapped(), right, left);
        }
        let condition = condition_of(predicate);
        if right.is_zero()
            && predicate.is_equality()
            && let Some(condition) = self.test_mask(left, condition)
        {
            return condition;
        }
        let Some(width) = exact_width(ty) else {
            let sign = if predicate.is_signed() { Sign::Signed } else { Sign::Unsigned };
            let [left, right] = [left, right].map(|value| self.extended(value, sign, width_of(ty)));
            self.op(Mnemonic::Cmp).read(left, width_of(ty)).source(right, width_of(ty)).emit();
            return condition;
        };
        let (second, condition) = match (predicate, self.immediate(right)) {
            (IntPredicate::Sgt, Some(-1)) => (Source::Immediate(0), Condition::NoSign),
            (IntPredicate::Slt, Some(0)) => (Source::Immediate(0), Condition::Sign),
            (IntPredicate::Slt, Some(1)) => (Source::Immediate(0), Condition::LessOrEqual),
            _ => (self.source(right, width), condition),
        };
        let first =
            if matches!(second, Source::Memory(_)) { Source::Var(self.var(left)) } else { self.var_or_memory(left) };
        match (first, second) {
            (Source::Var(var), Source::Immediate(0)) => {
                self.op(Mnemonic::Test).read(var, width).read(var, width).emit()
            }
            _ => self.op(Mnemonic::Cmp).source(first, width).source(second, width).emit(),
        };
        condition
    }

    /// For `(x & y) == 0`, or its opposite.
    fn test_mask(&mut self, masked: Value, condition: Condition) -> Option<Condition> {
        let f = self.f;
        let and = self.sole(masked, Opcode::And)?;
        let width = exact_width(self.ty(masked))?;
        let [left, right] = self.in_order(f.operand(and, 0), f.operand(and, 1));
        let is_one = |value| self.immediate(value) == Some(1);
        let shifted_one = |mask: Value| {
            f.matching(mask, Opcode::Shl).filter(|&[one, _]| is_one(one) && f.has_one_use(mask)).map(|[_, place]| place)
        };
        let bit = shifted_one(right).map(|place| (left, place)).or(shifted_one(left).map(|place| (right, place)));
        let bit = bit.or_else(|| {
            f.matching(left, Opcode::LShr)
                .filter(|&[_, place]| is_one(right) && !place.is_constant() && f.has_one_use(left))
                .map(|[bits, place]| (bits, place))
        });
        let carry = if condition == Condition::Equal { Condition::AboveOrEqual } else { Condition::Below };
        if let Some((bits, place)) = bit
            && width >= 4
        {
            let [bits, place] = [self.var(bits), self.shift_count(place, 8 * u32::from(width))];
            self.op(Mnemonic::Bt).read(bits, width).read(place, width).emit();
            return Some(carry);
        }
        match (self.m.as_u64(right), self.var_or_memory(left)) {
            (Some(mask @ 1..), Source::Memory(address))
                if let byte = mask.trailing_zeros() / 8
                    && mask >> (8 * byte) <= 0xff =>
            {
                self.op(Mnemonic::Test)
                    .memory(address.plus(byte as i32), 1)
                    .immediate((mask >> (8 * byte)) as i64)
                    .emit()
            }
            (Some(mask @ ..=0xff), first) => self.op(Mnemonic::Test).source(first, 1).immediate(mask as i64).emit(),
            (Some(mask @ ..=0xffff_ffff), first) => {
                let width = if matches!(first, Source::Var(_)) { 4 } else { width.min(4) };
                self.op(Mnemonic::Test).source(first, width).immediate(mask as i64).emit()
            }
            (_, first) if let Some(mask) = self.immediate(right) => {
                self.op(Mnemonic::Test).source(first, width).immediate(mask).emit()
            }
            (_, first) => {
                let mask = self.var(right);
                self.op(Mnemonic::Test).source(first, width).read(mask, width).emit()
            }
        };
        Some(condition)
    }

    /// A byte that is 1 if a test holds, and otherwise 0.
    pub(super) fn test_value(&mut self, test: Test) -> Var {
        if !test.or_parity {
            return self.set_if(test.condition);
        }
        let conditions = [test.condition, Condition::Parity];
        let [first, second] =
            conditions.map(|condition| self.set_if(if test.is_inverted { condition.inverse() } else { condition }));
        self.alu(if test.is_inverted { Mnemonic::And } else { Mnemonic::Or }, 1, first, second)
    }

    pub(super) fn compare_to_value(&mut self, inst: Inst) {
        self.folds_loads = self.f.has_one_use(inst);
        let test = self.compare(inst);
        self.folds_loads = true;
        let result = self.test_value(test);
        self.define(result);
    }

    /// A `select` with one condition for the whole value.
    pub(super) fn choose(&mut self, inst: Inst) {
        let [condition, if_true, if_false] = self.f.matching(inst.into(), Opcode::Select).expect("a select");
        let ty = self.f.result_type(inst);
        if ty == Type::I1 && (if_true == Value::TRUE || if_false == Value::FALSE) {
            let (mnemonic, other) =
                if if_true == Value::TRUE { (Mnemonic::Or, if_false) } else { (Mnemonic::And, if_true) };
            let [first, second] = [condition, other].map(|value| self.var(value));
            let result = self.alu(mnemonic, 4, first, second);
            return self.define(result);
        } else if let Some(result) = self.choose_float(inst) {
            return self.define(result);
        }
        let parts = self.parts(ty);
        let mut arms = [if_true, if_false].map(|value| self.vars(value));
        let test = self.test(condition);
        if test.is_inverted {
            arms.swap(0, 1);
        }
        let mut results = Vars::new();
        for ((part, &if_true), &if_false) in parts.iter().zip(&arms[0]).zip(&arms[1]) {
            results.push(if part.class == Class::Vector {
                self.build(Op::MoveIf)
                    .when(test.condition)
                    .traits(test.traits())
                    .update(if_false, part.width)
                    .read(if_true, part.width)
                    .emit()
            } else {
                let chosen = self.move_if(test.condition, part.width, if_true, if_false);
                if test.or_parity { self.move_if(Condition::Parity, part.width, if_true, chosen) } else { chosen }
            });
        }
        self.define_parts(&results);
    }
}
