//! Floating-point arithmetic, comparisons and intrinsics.

use inbounds_ir::{AttrKind, Flags, Float, FloatPredicate, Intrinsic, Opcode, Operation, Type, Value};

use crate::float_classes::{Classes, Flush};
use crate::query::excluded_by;
use crate::{Query, Refinement, fold};

impl Query<'_> {
    fn float_like(self, ty: Type, value: Float) -> Value {
        self.m.splat(ty, self.m.const_float(value))
    }

    /// `x`, if `value` is `-x`.
    pub fn as_fneg(self, value: Value) -> Option<Value> {
        let is_zero = |inst, zero: Float| {
            zero.is_zero() && (zero.is_negative() || self.f.operation(inst).flags.contains(Flags::NSZ))
        };
        let inst = value.as_inst()?;
        match (self.f.opcode(inst), self.f.operands(inst)) {
            (Opcode::FNeg, &[x]) => Some(x),
            (Opcode::FSub, &[zero, x]) if self.float(zero).is_some_and(|zero| is_zero(inst, zero)) => Some(x),
            _ => None,
        }
    }

    /// The result, if an operand is a NaN or undef, or breaks the flags.
    pub(super) fn with_bad_operand(self, flags: Flags, ty: Type, operands: &[Value]) -> Option<Value> {
        let excluded = excluded_by(flags);
        let constants = operands.iter().copied().filter(|operand| operand.is_constant());
        if constants.clone().any(|constant| {
            excluded.contains(self.float_classes(constant)) || (constant.is_undef() && !excluded.is_empty())
        }) {
            return Some(self.m.poison(ty));
        }
        let nan = Float::nan(self.m.scalar_type(ty).float_kind()?);
        let bad = constants
            .clone()
            .find(|&constant| constant.is_undef() || Classes::NAN.contains(self.float_classes(constant)))?;
        Some(self.float_like(ty, self.float(bad).map_or(nan, |bad| bad.add(bad))))
    }

    /// The constant as arithmetic sees it.
    fn flushed_operand(self, value: Value) -> Option<Float> {
        let float = self.float(value).filter(|float| float.kind() != inbounds_ir::FloatKind::PpcDoubleDouble)?;
        Flush::modes(self.m, self.f, float.kind())[1].apply(float)
    }

    fn flushed_result(self, ty: Type, value: Float) -> Option<Value> {
        Some(self.float_like(ty, Flush::modes(self.m, self.f, value.kind())[0].apply(value)?))
    }

    pub(super) fn simplify_float_binary(self, operation: &Operation, a: Value, b: Value) -> Option<Value> {
        let opcode = operation.opcode;
        let flags = operation.flags;
        let ty = operation.ty;
        if let Some(result) = self.with_bad_operand(flags, ty, &[a, b]) {
            return Some(result);
        }
        if let Some((a, b)) = self.flushed_operand(a).zip(self.flushed_operand(b)) {
            return self.flushed_result(ty, fold::float_binary(opcode, a, b));
        }
        let (a, b) = if opcode.is_commutative() && a.is_constant() { (b, a) } else { (a, b) };
        let kind = self.m.scalar_type(ty).float_kind()?;
        let nnan = flags.contains(Flags::NNAN);
        let nsz = flags.contains(Flags::NSZ);
        let reassoc = flags.contains(Flags::REASSOC);
        let zero = Float::zero(kind);
        let one = Float::one(kind);
        let left = self.float(a);
        let right = self.float(b);
        let classes = || self.operand_classes(a) - excluded_by(flags);
        let are_opposite = || self.as_fneg(a) == Some(b) || self.as_fneg(b) == Some(a);
        // `x`, if `value` is `x inner other`, or the reverse where that commutes.
        let undone = |value: Value, inner: Opcode, other: Value| {
            let [x, y] = self.f.matching(value, inner)?;
            if y == other { Some(x) } else { (x == other && inner.is_commutative()).then_some(y) }
        };
        match opcode {
            Opcode::FAdd | Opcode::FSub if right.is_some_and(Float::is_zero) => {
                let adds_negative_zero = right?.is_negative() == (opcode == Opcode::FAdd);
                (adds_negative_zero || nsz || !classes().contains(Classes::NEG_ZERO)).then_some(a)
            }
            Opcode::FAdd | Opcode::FSub if nnan && right.is_some_and(Float::is_infinite) => {
                Some(self.float_like(ty, if opcode == Opcode::FAdd { right? } else { right?.neg() }))
            }
            Opcode::FAdd
                if nnan
                    && (are_opposite()
                        || [(a, b), (b, a)].iter().any(|&(x, y)| {
                            self.f.matching(x, Opcode::FSub).is_some_and(|[from, z]| z == y && self.is_zero(from))
                        })) =>
            {
                Some(self.m.zero(ty))
            }
            Opcode::FAdd if reassoc && nsz => undone(a, Opcode::FSub, b).or_else(|| undone(b, Opcode::FSub, a)),
            Opcode::FSub if nnan && a == b => Some(self.m.zero(ty)),
            Opcode::FSub if nnan && left.is_some_and(Float::is_infinite) => Some(a),
            Opcode::FSub if left.is_some_and(|left| left.is_zero() && (left.is_negative() || nsz)) => {
                self.as_fneg(b).or_else(|| {
                    self.f.matching(b, Opcode::FSub).filter(|&[from, _]| nsz && self.is_zero(from)).map(|[_, x]| x)
                })
            }
            Opcode::FSub if reassoc && nsz => {
                let from_itself = || self.f.matching(b, Opcode::FSub).filter(|&[from, _]| from == a).map(|[_, x]| x);
                undone(a, Opcode::FAdd, b).or_else(from_itself)
            }
            Opcode::FMul | Opcode::FDiv if right == Some(one) => Some(a),
            Opcode::FMul if right.is_some_and(Float::is_zero) => {
                let classes = if nnan { classes() - Classes::INF } else { classes() };
                if classes.intersects(Classes::NAN | Classes::INF) {
                    None
                } else if nsz || Classes::POSITIVE.contains(classes) {
                    Some(self.float_like(ty, right?))
                } else if Classes::NEGATIVE.contains(classes) {
                    Some(self.float_like(ty, right?.neg()))
                } else {
                    None
                }
            }
            Opcode::FMul if a == b && reassoc && nnan && nsz => self.first_argument(a, Intrinsic::Sqrt),
            Opcode::FDiv if nnan && nsz && left.is_some_and(Float::is_zero) => Some(self.float_like(ty, zero)),
            Opcode::FDiv if nnan && (a == b || are_opposite()) => {
                Some(self.float_like(ty, if a == b { one } else { one.neg() }))
            }
            Opcode::FDiv if nnan && flags.contains(Flags::NINF) && right.is_some_and(Float::is_zero) => {
                Some(self.m.poison(ty))
            }
            Opcode::FDiv if nnan && reassoc => undone(a, Opcode::FMul, b),
            Opcode::FRem if nnan && left.is_some_and(Float::is_zero) => Some(self.float_like(ty, left?)),
            _ => None,
        }
    }

    pub(super) fn simplify_fcmp(self, operation: &Operation, a: Value, b: Value) -> Option<Value> {
        let predicate = operation.float_predicate();
        let (predicate, a, b) = if a.is_constant() { (predicate.swapped(), b, a) } else { (predicate, a, b) };
        let outcomes = if a.is_undef() || b.is_undef() {
            FloatPredicate::Uno as u8
        } else if let Some((a, b)) = self.flushed_operand(a).zip(self.flushed_operand(b)) {
            return Some(self.bool_like(operation.ty, predicate.holds_for(a.compare(b))));
        } else {
            let [left, right] = [a, b].map(|operand| self.operand_classes(operand) - excluded_by(operation.flags));
            let by_form =
                if a == b { FloatPredicate::Ueq as u8 } else { self.outcomes_by_bound(a, b).unwrap_or(u8::MAX) };
            left.outcomes(right, self.float(b)) & by_form
        };
        let wanted = predicate as u8;
        (outcomes & wanted == 0 || outcomes & !wanted == 0)
            .then(|| self.bool_like(operation.ty, outcomes & wanted != 0))
    }

    /// How a minimum or a maximum with a constant can compare with another constant.
    fn outcomes_by_bound(self, value: Value, constant: Value) -> Option<u8> {
        use Intrinsic::*;
        let (intrinsic, &[_, bound]) = self.as_intrinsic(value)? else { return None };
        let normal = |value| self.float(value).filter(|float| !float.is_denormal());
        let order = normal(bound)?.compare(normal(constant)?)?;
        let (beyond, outcome) = match intrinsic {
            MaxNum | Maximum | MaximumNum => (order, FloatPredicate::Ugt),
            MinNum | Minimum | MinimumNum => (order.reverse(), FloatPredicate::Ult),
            _ => return None,
        };
        beyond.is_ge().then_some(outcome as u8 | u8::from(beyond.is_eq()))
    }

    /// What the comparison `goal` must be if another comparison of floats has the value `holds`.
    pub(crate) fn float_implies(self, condition: Value, holds: bool, goal: Value) -> Option<bool> {
        let (known, x, y) = self.as_fcmp(condition)?;
        let (wanted, a, b) = self.as_fcmp(goal)?;
        let known = if holds { known } else { known.inverse() };
        let outcomes = if (x, y) == (a, b) || (x, y) == (b, a) {
            (if x == a { known } else { known.swapped() }) as u8
        } else {
            let subject = |value: Value| self.first_argument(value, Intrinsic::FAbs).unwrap_or(value);
            if ![x, y].into_iter().any(|told| told.is_local() && [a, b].map(subject).contains(&subject(told))) {
                return None;
            }
            let classes = |value: Value| {
                let inner = self
                    .first_argument(value, Intrinsic::FAbs)
                    .map(|signed| self.classes_if(condition, holds, signed).magnitudes());
                let classes = self.float_classes(value)
                    & self.classes_if(condition, holds, value)
                    & inner.unwrap_or(Classes::all());
                if self.may_flush(value) { classes.flushed() } else { classes }
            };
            classes(a).outcomes(classes(b), self.float(b))
        };
        (outcomes & wanted as u8 == 0 || outcomes & !(wanted as u8) == 0).then_some(outcomes & wanted as u8 != 0)
    }

    /// A `select` whose arms agree wherever its condition says that a value equals a constant.
    pub(super) fn select_on_float(
        self,
        flags: Flags,
        condition: Value,
        if_true: Value,
        if_false: Value,
    ) -> Option<Value> {
        let (predicate, a, b) = self.as_fcmp(condition)?;
        let never_nan = self.f.operation(condition.as_inst()?).flags.contains(Flags::NNAN);
        let (when_equal, otherwise) = match predicate {
            FloatPredicate::Oeq => (if_true, if_false),
            FloatPredicate::Une => (if_false, if_true),
            FloatPredicate::Ueq if never_nan => (if_true, if_false),
            FloatPredicate::One if never_nan => (if_false, if_true),
            _ => return None,
        };
        // Only the zeros are equal without being the same.
        let is_exact = self
            .m
            .as_float(self.m.splat_lane(b))
            .is_some_and(|constant| !constant.is_zero() && !constant.is_denormal() && constant.kind().bits() <= 64);
        let swaps_sides = [when_equal, otherwise] == [a, b] || [when_equal, otherwise] == [b, a];
        let agrees = || {
            self.deeper_by(2).and_then(|inner| inner.substituted(when_equal, a, b, Refinement::Allowed))
                == Some(otherwise)
        };
        // Where subnormal operands are flushed, they are equal to zero too.
        let only_sign_differs = || flags.contains(Flags::NSZ) && !self.may_flush(a);
        (if swaps_sides { is_exact || only_sign_differs() } else { is_exact && agrees() }).then_some(otherwise)
    }

    pub(super) fn simplify_float_call(
        self,
        operation: &Operation,
        intrinsic: Intrinsic,
        args: &[Value],
    ) -> Option<Value> {
        use Intrinsic::*;
        let flags = operation.flags;
        let ty = operation.ty;
        let x = *args.first()?;
        if self.m.function_attrs(self.m.call_sig(operation.sig()).attrs).has(AttrKind::StrictFp)
            && !matches!(intrinsic, FAbs | CopySign | IsFpClass)
        {
            return None;
        }
        let inner = self.as_intrinsic(x);
        let rounds = |intrinsic| matches!(intrinsic, Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt);
        let is_converted_int =
            x.as_inst().is_some_and(|inst| matches!(self.f.opcode(inst), Opcode::SiToFp | Opcode::UiToFp));
        match (intrinsic, args) {
            _ if rounds(intrinsic) => (is_converted_int || inner.is_some_and(|(inner, _)| rounds(inner))).then_some(x),
            (FAbs, _) => (inner.is_some_and(|(inner, _)| inner == FAbs)
                || Classes::POSITIVE.contains(self.float_classes(x) - excluded_by(flags)))
            .then_some(x),
            (Canonicalize, _) if inner.is_some_and(|(inner, _)| inner == Canonicalize) => Some(x),
            (Canonicalize, _) => self.flushed_result(
                ty,
                self.flushed_operand(x)
                    .filter(|x| !x.is_nan() && (x.is_zero() || x.kind() != inbounds_ir::FloatKind::X87))?,
            ),
            (Exp | Exp2 | Log | Log2 | Log10, _) if flags.contains(Flags::REASSOC) => {
                let (inverse, args) = inner?;
                let base = match intrinsic {
                    Log2 => 2.0,
                    Log10 => 10.0,
                    _ => f64::NAN,
                };
                if inverse == Pow && self.float(args[0]).is_some_and(|known| known.to_f64() == base) {
                    return Some(args[1]);
                }
                if intrinsic == Log10 {
                    let call = x.as_inst()?;
                    return (crate::intrinsics::rare_stem(self.m, self.f, call)? == "exp10").then(|| args[0]);
                }
                matches!((intrinsic, inverse), (Exp, Log) | (Log, Exp) | (Exp2, Log2) | (Log2, Exp2)).then(|| args[0])
            }
            (CopySign, &[_, sign])
                if sign == x
                    || self.f.matching(x, Opcode::FNeg) == Some([sign])
                    || self.f.matching(sign, Opcode::FNeg) == Some([x]) =>
            {
                Some(sign)
            }
            (PowI, &[_, power]) if power.is_zero() => {
                Some(self.float_like(ty, Float::one(self.m.scalar_type(ty).float_kind()?)))
            }
            (PowI, &[_, power]) => (self.m.as_i64(power) == Some(1)).then_some(x),
            (LdExp, &[_, power]) => {
                let stays = self.is_zero(power)
                    || power.is_undef_or_poison()
                    || self.float(x).is_some_and(|x| x.is_zero() || x.is_infinite());
                self.with_bad_operand(flags, ty, &[x]).or(stays.then_some(x))
            }
            (Fma | FMulAdd, _) => self.with_bad_operand(flags, ty, args),
            (Sin | Cos | Exp | Exp2 | Log | Log2 | Log10 | Pow | Sqrt, _) if args.iter().any(|arg| arg.is_poison()) => {
                Some(self.m.poison(ty))
            }
            (IsFpClass, &[_, mask]) => {
                let classes = self.float_classes(x);
                let mask = Classes::from_bits_truncate(self.m.as_u64(mask)? as u16);
                (mask.contains(classes) || !mask.intersects(classes))
                    .then(|| self.bool_like(ty, mask.contains(classes)))
            }
            (MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum, &[_, y]) => [(x, y), (y, x)]
                .into_iter()
                .find_map(|(value, other)| self.float_extreme(intrinsic, flags, value, other)),
            _ => None,
        }
    }

    fn float_extreme(self, intrinsic: Intrinsic, flags: Flags, value: Value, other: Value) -> Option<Value> {
        use Intrinsic::*;
        let repeats = self.as_intrinsic(value).is_some_and(|(inner, args)| inner == intrinsic && args.contains(&other));
        if value == other || other.is_undef_or_poison() || repeats {
            return Some(value);
        }
        let keeps_nan = matches!(intrinsic, Minimum | Maximum);
        let is_max = matches!(intrinsic, MaxNum | Maximum | MaximumNum);
        let constant = self.float(other)?;
        if constant.is_signaling() {
            let quiet = self.float_like(self.ty(other), constant.add(constant));
            return match intrinsic {
                MinimumNum | MaximumNum if !value.is_constant() => Some(value),
                _ => keeps_nan.then_some(quiet),
            };
        }
        if constant.is_nan() {
            return Some(if keeps_nan { other } else { value });
        }
        let classes = self.float_classes(value) - excluded_by(flags);
        let outcomes = (classes - Classes::NAN).outcomes(Classes::of(constant), Some(constant));
        let above = FloatPredicate::Ogt as u8;
        let below = FloatPredicate::Olt as u8;
        let (wins, loses) = if is_max { (above, below) } else { (below, above) };
        let is_never_nan = !classes.intersects(Classes::NAN);
        if constant.is_zero() || constant.is_denormal() {
            return None;
        }
        if outcomes & wins == 0 && (is_never_nan || !keeps_nan) {
            return Some(other);
        }
        (outcomes & loses == 0 && (is_never_nan || keeps_nan)).then_some(value)
    }
}
