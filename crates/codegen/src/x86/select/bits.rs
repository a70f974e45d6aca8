//! The intrinsics on integers that the processor has instructions for.

use inbounds_ir::{IntPredicate, Intrinsic, Opcode, Type, Value};

use super::extend::{Sign, bits_of, exact_width, width_of};
use super::integers::count_in_cl;
use super::{Selector, Vars};
use crate::machine::{Class, Traits, Var};
use crate::x86::instruction::{Condition, Mnemonic};

impl Selector<'_> {
    /// `None` for what preparation must have expanded. `ty` is that of the first argument, with up to 64 bits.
    pub(super) fn integer_intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Vars> {
        use Intrinsic::*;
        let width = width_of(ty);
        let result = match intrinsic {
            SMin | SMax | UMin | UMax => {
                let predicate = match intrinsic {
                    SMin => IntPredicate::Slt,
                    SMax => IntPredicate::Sgt,
                    UMin => IntPredicate::Ult,
                    _ => IntPredicate::Ugt,
                };
                let [first, second] = [args[0], args[1]].map(|arg| self.var(arg));
                self.folds_loads = false;
                let condition = self.compare_integers(predicate, args[0], args[1]);
                self.folds_loads = true;
                self.move_if(condition, width, first, second)
            }
            Abs => {
                let var = self.extended(args[0], Sign::Signed, width);
                let negated = self.unary(Mnemonic::Neg, width, var);
                self.move_if(Condition::Sign, width, var, negated)
            }
            Ctpop if self.cpu.popcnt => {
                let var = self.extended(args[0], Sign::Unsigned, width);
                self.count_bits(Mnemonic::Popcnt, width, var)
            }
            Ctlz => self.leading_zeros(args[0], args[1] == Value::TRUE),
            Cttz => self.trailing_zeros(args[0], args[1] == Value::TRUE),
            Bswap => {
                let var = self.var(args[0]);
                match exact_width(ty)? {
                    2 => self.alu(Mnemonic::Rol, 2, var, 8),
                    _ => self.unary(Mnemonic::Bswap, width, var),
                }
            }
            Fshl | Fshr => self.funnel_shift(intrinsic, exact_width(ty)?, args)?,
            SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow | SMulWithOverflow
            | UMulWithOverflow => {
                return self.with_overflow(intrinsic, exact_width(ty)?, args);
            }
            _ => return None,
        };
        Some(smallvec::smallvec![result])
    }

    fn count_bits(&mut self, mnemonic: Mnemonic, width: u8, var: Var) -> Var {
        self.op(mnemonic).def(Class::General, width).source(var, width).emit()
    }

    /// `63 ^ ctlz(x)` is the place of the highest bit, which is what `bsr` gives.
    pub(super) fn highest_bit(&mut self, count: Value, mask: Value) -> Option<Var> {
        let count = self.f.matching(count, Opcode::Trunc).map_or(count, |[wide]| wide);
        let call = self.f.defined_by(count, Opcode::Call).filter(|&call| self.is_near(call))?;
        if self.cpu.lzcnt || self.f.intrinsic(self.m, call) != Some(Intrinsic::Ctlz) {
            return None;
        }
        let &[value, Value::TRUE] = self.f.call_args(call) else { return None };
        let ty = self.ty(value);
        if !matches!((ty.int_width(), self.m.as_u64(mask)), (Some(32), Some(31)) | (Some(64), Some(63))) {
            return None;
        }
        let var = self.var(value);
        Some(self.count_bits(Mnemonic::Bsr, width_of(ty), var))
    }

    fn leading_zeros(&mut self, value: Value, is_zero_poison: bool) -> Var {
        let ty = self.ty(value);
        let width = width_of(ty);
        let bits = i64::from(bits_of(ty));
        let var = self.extended(value, Sign::Unsigned, width);
        if self.cpu.lzcnt {
            let count = self.count_bits(Mnemonic::Lzcnt, width, var);
            let spare = 8 * i64::from(width) - bits;
            return if spare == 0 { count } else { self.alu(Mnemonic::Add, width, count, -spare) };
        }
        let is_power = (bits as u64).is_power_of_two();
        let if_zero = self.integer(if is_power { 2 * bits - 1 } else { -1 });
        let mut place = self.count_bits(Mnemonic::Bsr, width, var);
        if !is_zero_poison {
            place = self.move_if(Condition::Equal, width, if_zero, place);
        }
        if is_power {
            return self.alu(Mnemonic::Xor, 4, place, bits - 1);
        }
        let top = self.integer(bits - 1);
        self.alu(Mnemonic::Sub, width, top, place)
    }

    fn trailing_zeros(&mut self, value: Value, is_zero_poison: bool) -> Var {
        let ty = self.ty(value);
        let bits = bits_of(ty);
        let var = self.var(value);
        // A processor without `tzcnt` runs it as `bsf`, which differs only for zero.
        if is_zero_poison || (self.cpu.bmi && matches!(bits, 32 | 64)) {
            return self.count_bits(Mnemonic::Tzcnt, width_of(ty), var);
        } else if bits < 64 {
            let stop = self.integer(1 << bits);
            let width = width_of(Type::int(bits + 1));
            let stopped = self.alu(Mnemonic::Or, width, var, stop);
            return self.count_bits(Mnemonic::Tzcnt, width, stopped);
        }
        let if_zero = self.integer(64);
        let place = self.count_bits(Mnemonic::Bsf, 8, var);
        self.move_if(Condition::Equal, 8, if_zero, place)
    }

    /// Of two different values, only for 32 and 64 bits.
    fn funnel_shift(&mut self, intrinsic: Intrinsic, width: u8, args: &[Value]) -> Option<Var> {
        let is_left = intrinsic == Intrinsic::Fshl;
        let bits = 8 * u32::from(width);
        let amount = self.m.as_u64(args[2]).map(|amount| (amount % u64::from(bits)) as i64);
        if args[0] != args[1] && width < 4 {
            return None;
        }
        let [high, low] = [args[0], args[1]].map(|arg| self.var(arg));
        let count = amount.is_none().then(|| count_in_cl(self.shift_count(args[2], bits)));
        let shift = match (args[0] == args[1], is_left) {
            (true, true) => self.op(Mnemonic::Rol).update(high, width),
            (true, false) => self.op(Mnemonic::Ror).update(high, width),
            (false, true) => self.op(Mnemonic::Shld).update(high, width).read(low, width),
            (false, false) => self.op(Mnemonic::Shrd).update(low, width).read(high, width),
        };
        Some(match count {
            Some(count) => shift.operand(count).emit(),
            None => shift.immediate(amount.unwrap_or(0)).emit(),
        })
    }

    /// Products only for 32 and 64 bits.
    fn with_overflow(&mut self, intrinsic: Intrinsic, width: u8, args: &[Value]) -> Option<Vars> {
        use Intrinsic::*;
        let (mnemonic, condition) = match intrinsic {
            SAddWithOverflow => (Mnemonic::Add, Condition::Overflow),
            UAddWithOverflow => (Mnemonic::Add, Condition::Below),
            SSubWithOverflow => (Mnemonic::Sub, Condition::Overflow),
            USubWithOverflow => (Mnemonic::Sub, Condition::Below),
            _ if width < 4 => return None,
            SMulWithOverflow => (Mnemonic::Imul, Condition::Overflow),
            _ => (Mnemonic::Mul, Condition::Overflow),
        };
        let first = self.var(args[0]);
        let result = if matches!(mnemonic, Mnemonic::Add | Mnemonic::Sub) {
            let second = self.source(args[1], width);
            let traits = if mnemonic == Mnemonic::Add { Traits::COMMUTES } else { Traits::empty() };
            self.op(mnemonic).update(first, width).source(second, width).traits(traits).emit()
        } else {
            let second = self.var(args[1]);
            if mnemonic == Mnemonic::Imul {
                self.alu(mnemonic, width, first, second)
            } else {
                self.full_product(Sign::Unsigned, width, first, second)[0]
            }
        };
        Some(smallvec::smallvec![result, self.set_if(condition)])
    }
}
