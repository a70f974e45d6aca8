//! The `with.overflow` intrinsics.
//!
//! ```text
//! umul.with.overflow x, 8    =>    { shl x, 3; x >u MAX / 8 }
//! ```

use inbounds_ir::{Flags, Inst, Int, IntPredicate, Intrinsic, Opcode, Operation, Type, Value};

use super::Combiner;
use crate::edit::Build;

impl Combiner<'_> {
    /// An intrinsic whose overflow is known, or is one comparison, becomes the plain operation.
    pub(super) fn checked_arithmetic(&mut self, inst: Inst, opcode: Opcode, flag: Flags) -> Option<Value> {
        let &[a, b] = self.f.call_args(inst) else { return None };
        if opcode != Opcode::Sub && a.is_constant() && !b.is_constant() {
            self.f.swap_operands(inst, 1, 2);
            return Some(inst.into());
        }
        let flag_type = self.bool_type(self.ty(a));
        let constant = self.int(b).filter(|constant| constant.width() > 1);
        let is_neutral =
            constant.as_ref().is_some_and(|b| if opcode == Opcode::Mul { b.is_one() } else { b.is_zero() });
        if is_neutral || self.no_wrap(opcode, a, b).contains(flag) {
            let result = self.flagged(opcode, flag, a, b);
            return Some(self.pair(inst, result, self.m.zero(flag_type)));
        }
        if flag == Flags::NUW && self.always_wraps(opcode, a, b) {
            let result = self.binary(opcode, a, b);
            return Some(self.pair(inst, result, self.bits(flag_type, 1)));
        }
        let constant = constant?;
        if opcode == Opcode::Add {
            return self.join_constants(inst, flag, a, &constant);
        }
        let is_taken_apart = self.f.users(inst).all(|user| self.f.opcode(user) == Opcode::ExtractValue);
        if opcode != Opcode::Mul || !is_taken_apart {
            return None;
        }
        let ty = self.ty(a);
        let (predicate, bound) = match flag {
            Flags::NUW => (IntPredicate::Ugt, Int::all_ones(constant.width()).udiv(&constant)?),
            _ if constant.is_all_ones() => (IntPredicate::Eq, Int::signed_min(constant.width())),
            _ => return None,
        };
        // The product and the test must see the same value.
        let is_settled = self.f.has_one_use(inst) || self.q().is_not_undef(a);
        let a = if is_settled { a } else { self.insert(Operation::new(Opcode::Freeze, ty), &[a]).into() };
        let result = self.binary(opcode, a, b);
        let overflows = self.compare(predicate, a, self.m.int_like(ty, bound));
        Some(self.pair(inst, result, overflows))
    }

    fn pair(&mut self, like: Inst, result: Value, overflows: Value) -> Value {
        let operation = Operation::new(Opcode::InsertValue, self.ty(like));
        let flagged = self.build(operation, &[self.m.poison(operation.ty), overflows, self.m.int(Type::I32, 1)]);
        self.build(operation, &[flagged, result, self.m.int(Type::I32, 0)])
    }

    fn always_wraps(&self, opcode: Opcode, a: Value, b: Value) -> bool {
        let Some((a, b)) = self.q().range(a).zip(self.q().range(b)) else { return false };
        let most = inbounds_analysis::known_bits::low_mask(a.width);
        match opcode {
            Opcode::Sub => a.umax < b.umin,
            Opcode::Add => a.umin.checked_add(b.umin).is_none_or(|least| least > most),
            _ => a.umin.checked_mul(b.umin).is_none_or(|least| least > most),
        }
    }

    /// A constant that is added without wrapping joins the one whose sum is checked.
    fn join_constants(&mut self, inst: Inst, flag: Flags, sum: Value, outer: &Int) -> Option<Value> {
        let add = self.f.defined_by(sum, Opcode::Add).filter(|&add| self.f.operation(add).flags.contains(flag))?;
        let inner = self.int(self.f.operand(add, 1))?;
        let total = inbounds_analysis::fold::int_binary(Opcode::Add, flag, &inner, outer)?;
        let args = [self.f.operand(add, 0), self.m.int_like(self.ty(sum), total)];
        Some(self.intrinsic(self.f.intrinsic(self.m, inst)?, Flags::empty(), self.ty(inst), &args))
    }

    /// A checked sum that is below one of its terms has overflowed.
    pub(super) fn compare_checked_sum(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        let (sum, term) = match predicate {
            IntPredicate::Ult => (a, b),
            IntPredicate::Ugt => (b, a),
            _ => return None,
        };
        let [pair, _] = self.f.matching(sum, Opcode::ExtractValue).filter(|[_, index]| index.is_zero())?;
        let (intrinsic, terms) = self.q().as_intrinsic(pair)?;
        if intrinsic != Intrinsic::UAddWithOverflow || !terms.contains(&term) {
            return None;
        }
        let flag = Operation::new(Opcode::ExtractValue, self.bool_type(self.ty(a)));
        Some(self.build(flag, &[pair, self.m.int(Type::I32, 1)]))
    }
}
