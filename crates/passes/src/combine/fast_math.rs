//! Floating point where flags, or the users of a result, allow more than IEEE 754 does.
//!
//! ```text
//! exp(x) * exp(y)    =>    exp(x + y)    ; with reassoc
//! ```

use inbounds_ir::{AttrKind, Flags, Float, FloatPredicate, Inst, Intrinsic, Opcode, Operation, Type, Value};

use super::Combiner;
use crate::edit::Build;

impl Combiner<'_> {
    /// The intrinsic that makes a value which nothing else uses, and its first and last argument.
    fn sole_call(&self, value: Value) -> Option<(Intrinsic, Value, Value)> {
        let (intrinsic, args) = self.q().as_intrinsic(self.sole(value)?.into())?;
        Some((intrinsic, *args.first()?, *args.last()?))
    }

    /// Products and quotients of powers.
    pub(super) fn join_math_calls(&mut self, inst: Inst) -> Option<Value> {
        use Intrinsic::*;
        let Operation { opcode, flags, ty, .. } = *self.f.operation(inst);
        let is_product = opcode == Opcode::FMul;
        if !flags.contains(Flags::REASSOC) || !(is_product || opcode == Opcode::FDiv) || !self.has_plain_floats {
            return None;
        }
        let [a, b] = self.f.matching(inst.into(), opcode)?;
        let on_exponents = if is_product { Opcode::FAdd } else { Opcode::FSub };
        // An exponent or a base that is infinite or a NaN need not make the result so.
        let inner = flags - Flags::NINF - Flags::NNAN;
        let one = self.m.splat(ty, self.m.const_float(Float::one(self.m.scalar_type(ty).float_kind()?)));
        let (intrinsic, args) = match (self.sole_call(a), self.sole_call(b)) {
            (Some((kind @ (Exp | Exp2), x, _)), Some((other, y, _))) if kind == other => {
                (kind, vec![self.flagged(on_exponents, inner, x, y)])
            }
            (Some((Pow, x, y)), Some((Pow, z, w))) if x == z => (Pow, vec![x, self.flagged(on_exponents, inner, y, w)]),
            (Some((Pow, x, y)), Some((Pow, z, w))) if y == w => (Pow, vec![self.flagged(opcode, inner, x, z), y]),
            (Some((Pow, x, y)), _) if x == b => (Pow, vec![x, self.flagged(on_exponents, inner, y, one)]),
            (_, Some((Pow, x, y))) if x == a && is_product => (Pow, vec![x, self.flagged(Opcode::FAdd, inner, y, one)]),
            _ => return None,
        };
        Some(self.intrinsic(intrinsic, inner, ty, &args))
    }

    /// A call on widened arguments whose result is narrowed again is made in the narrow type, if it may be approximate.
    pub(super) fn narrow_math_call(&mut self, call: Value, ty: Type) -> Option<Value> {
        use Intrinsic::*;
        let (intrinsic, x, _) = self.sole_call(call)?;
        let flags = self.f.operation(call.as_inst()?).flags - Flags::NINF;
        let [wide, narrow] =
            [self.ty(call), ty].map(|ty| self.m.scalar_type(ty).float_kind().map(|kind| kind.precision()));
        let is_allowed = match intrinsic {
            Sqrt => wide? >= 2 * narrow? + 2,
            Sin | Cos | Exp | Exp2 | Log | Log2 | Log10 => flags.contains(Flags::AFN),
            _ => false,
        };
        let source = self.narrow_source(x, ty).filter(|&source| self.ty(source) == ty)?;
        (is_allowed && self.has_plain_floats).then(|| self.intrinsic(intrinsic, flags, ty, &[source]))
    }

    /// Whether a user gives the same for either sign of a zero, and whether it does for either sign of a NaN.
    fn ignored_signs(&self, user: Inst, value: Inst) -> [bool; 2] {
        use Intrinsic::*;
        let operation = self.f.operation(user);
        let has_nsz = operation.flags.contains(Flags::NSZ);
        match operation.opcode {
            Opcode::FCmp | Opcode::FpToSi | Opcode::FpToUi => [true; 2],
            Opcode::FAdd
            | Opcode::FSub
            | Opcode::FMul
            | Opcode::FDiv
            | Opcode::FRem
            | Opcode::FpTrunc
            | Opcode::FpExt => [has_nsz && operation.opcode != Opcode::FDiv, true],
            Opcode::Ret => {
                let attrs = self.m.result_attrs(self.m.function_info(self.f.id()).attrs);
                [false, attrs.int(AttrKind::NoFpClass).is_some_and(|excluded| excluded & 3 == 3)]
            }
            Opcode::Call => match self.f.intrinsic(self.m, user) {
                Some(FAbs) => [true; 2],
                Some(CopySign) => [self.f.call_arg(user, 1) != value; 2],
                Some(
                    Sqrt | Fma | FMulAdd | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum | Pow | PowI
                    | Exp | Exp2 | Log | Log2 | Log10 | Sin | Cos | Floor | Ceil | Trunc | Round | RoundEven | Rint
                    | NearbyInt | Canonicalize,
                ) => [false, true],
                _ => [false; 2],
            },
            _ => [false; 2],
        }
    }

    /// `x < 0 ? -x : x` is `fabs(x)` but for the signs of zeros and NaNs, which its users may not see.
    pub(super) fn select_as_magnitude(&mut self, inst: Inst, condition: Value, a: Value, b: Value) -> Option<Value> {
        use FloatPredicate::*;
        let (x, negates_if_true) = match (self.f.matching(a, Opcode::FNeg), self.f.matching(b, Opcode::FNeg)) {
            (Some([x]), _) if x == b => (x, true),
            (_, Some([x])) if x == a => (x, false),
            _ => return None,
        };
        let ty = self.ty(x);
        let tests_negative = match self.q().as_fcmp(condition) {
            Some((predicate, tested, zero)) => {
                if tested != x || !self.q().float(zero)?.is_zero() || !self.has_plain_floats {
                    return None;
                }
                let flags = self.f.operation(inst).flags;
                let user = self.f.single_use(inst).map(|entry| entry.user);
                let [ignores_zeros, ignores_nans] = user.map_or([false; 2], |user| self.ignored_signs(user, inst));
                if !(ignores_zeros || flags.contains(Flags::NSZ)) || !(ignores_nans || flags.contains(Flags::NNAN)) {
                    return None;
                }
                match predicate {
                    Olt | Ole | Ult | Ule => true,
                    Ogt | Oge | Ugt | Uge => false,
                    _ => return None,
                }
            }
            None => {
                let test = self.as_bit_test(condition)?.negated_if(false);
                let width = self.m.scalar_type(ty).float_kind().map(|kind| kind.bits()).filter(|&width| width <= 64)?;
                let is_sign = self.f.matching(test.subject, Opcode::BitCast) == Some([x])
                    && self.int_width(test.subject) == Some(width)
                    && test.mask == 1 << (width - 1);
                if !is_sign {
                    return None;
                }
                test.bits != 0
            }
        };
        let magnitude = self.intrinsic(Intrinsic::FAbs, Flags::empty(), ty, &[x]);
        if tests_negative == negates_if_true {
            return Some(magnitude);
        }
        Some(self.build(Operation::new(Opcode::FNeg, ty), &[magnitude]))
    }
}
