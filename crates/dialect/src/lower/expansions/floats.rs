//! Intrinsics on floating-point numbers, at every format.

use inbounds_ir::{
    Float, FloatKind, FloatPredicate, FunctionInfo, Global, GlobalKind, Int, IntPredicate, Intrinsic, Opcode,
    Operation, Type, Value,
};
use inbounds_target::Triple;
use inbounds_target::library::math_suffix;

use super::Expansion;

impl Expansion<'_> {
    pub(super) fn of_floats(&mut self, stem: &str, ty: Type, args: &[Value]) -> Option<Value> {
        use Opcode::*;
        Some(match (stem, args) {
            ("fmuladd", &[a, b, addend]) => {
                let product = self.binary(FMul, a, b);
                self.binary(FAdd, product, addend)
            }
            ("minimum" | "maximum" | "minimumnum" | "maximumnum", &[a, b]) => self.extremum(stem, a, b)?,
            ("roundeven", _) => self.apply(Intrinsic::NearbyInt, "nearbyint", ty, args)?,
            ("is.fpclass", &[value, classes]) => self.is_class(value, self.m.as_u64(classes)?, ty)?,
            ("fptosi.sat" | "fptoui.sat", &[value]) => self.saturating_conversion(stem == "fptosi.sat", value, ty)?,
            ("arithmetic.fence", &[value]) => self.through_memory(value)?,
            ("powi", &[base, exponent]) => {
                let exponent =
                    self.cast(SiToFp, exponent, self.m.with_scalar_type(self.ty(exponent), self.m.scalar_type(ty)));
                let exponent = if self.ty(exponent) == ty { exponent } else { self.splat(ty, exponent) };
                self.apply(Intrinsic::Pow, "pow", ty, &[base, exponent])?
            }
            ("sincos", _) => {
                let number = self.ty(args[0]);
                let sine = self.apply(Intrinsic::Sin, "sin", number, args)?;
                let cosine = self.apply(Intrinsic::Cos, "cos", number, args)?;
                self.structure(ty, &[sine, cosine])
            }
            ("sincospi", _) => {
                let number = self.ty(args[0]);
                let sine = self.by_library("sinpi", number, args)?;
                let cosine = self.by_library("cospi", number, args)?;
                self.structure(ty, &[sine, cosine])
            }
            ("minnum", _) => self.by_library("fmin", ty, args)?,
            ("maxnum", _) => self.by_library("fmax", ty, args)?,
            ("lround" | "lrint", _) => self.by_library(&format!("l{stem}"), ty, args)?,
            (
                "tan" | "asin" | "acos" | "atan" | "atan2" | "sinh" | "cosh" | "tanh" | "exp10" | "fabs" | "floor"
                | "ceil" | "trunc" | "rint" | "nearbyint" | "round" | "copysign" | "ldexp" | "frexp" | "modf"
                | "llround" | "llrint",
                _,
            ) => self.by_library(stem, ty, args)?,
            _ => return None,
        })
    }

    /// By the function of the C library that a code generator would call. `name` is that for `double`.
    fn by_library(&mut self, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
        let number = self.ty(args[0]);
        if number.is_vector() {
            return self.lane_by_lane(ty, args, |this, ty, lanes| this.by_library(name, ty, lanes));
        }
        // The library has nothing narrower than `float`.
        let is_narrow = matches!(number.float_kind()?, FloatKind::Half | FloatKind::BFloat);
        let wide = if is_narrow { Type::float(FloatKind::Single) } else { number };
        let in_c = |ty: Type| if ty.is_float() { wide } else { Type::I32 };
        let mut c_args = Vec::new();
        for &arg in args {
            c_args.push(self.convert(arg, in_c(self.ty(arg)))?);
        }
        if !ty.is_struct() {
            let result = self.library_call(name, if ty.is_int() { Type::I64 } else { wide }, &c_args)?;
            return self.convert(result, ty);
        }
        // `frexp` and `modf` store their second result.
        let second_type = self.m.member_type(ty, 1)?;
        let (slot, align) = self.slot(in_c(second_type))?;
        let pointer = if self.ty(slot) == Type::PTR { slot } else { self.cast(Opcode::AddrSpaceCast, slot, Type::PTR) };
        let first = self.library_call(name, wide, &[c_args[0], pointer])?;
        let second = self.build(Operation::load(in_c(second_type), align), &[slot]);
        let results = [self.convert(first, number)?, self.convert(second, second_type)?];
        Some(self.structure(ty, &results))
    }

    fn library_call(&mut self, name: &str, result: Type, args: &[Value]) -> Option<Value> {
        let m = self.m;
        let suffix = math_suffix(Triple::of(m), self.ty(args[0]).float_kind()?);
        let name = m.sym(format!("{name}{suffix}"));
        if m.lookup(name).is_some_and(|id| m.global(id).linkage.is_local() || id == self.body.id()) {
            return None;
        }
        let declare =
            |ty| m.request_global(name, || Global::new(name, ty, GlobalKind::Function(FunctionInfo::default())));
        Some(self.call(result, args, declare))
    }

    /// A scalar at another width. An integer that does not fit is clamped.
    fn convert(&mut self, value: Value, to: Type) -> Option<Value> {
        let m = self.m;
        let from = self.ty(value);
        let grows = m.bit_size(from)? < m.bit_size(to)?;
        Some(match to.int_width() {
            _ if from == to => value,
            None => self.cast(if grows { Opcode::FpExt } else { Opcode::FpTrunc }, value, to),
            Some(_) if grows => self.cast(Opcode::SExt, value, to),
            Some(width) => {
                let clamped = self.clamp_signed(value, width)?;
                self.cast(Opcode::Trunc, clamped, to)
            }
        })
    }

    /// The bits of a number as sign, exponent and fraction, and how many the fraction has.
    fn fields(&mut self, value: Value) -> Option<(Value, u32)> {
        let m = self.m;
        let source = self.ty(value);
        let kind = m.scalar_type(source).float_kind()?;
        if kind == FloatKind::PpcDoubleDouble {
            // The larger half has the sign and the class of the whole.
            let high = self.cast(Opcode::FpTrunc, value, m.with_scalar_type(source, Type::float(FloatKind::Double)));
            return self.fields(high);
        }
        let ty = m.with_scalar_type(source, Type::int(kind.bits()));
        let bits = self.cast(Opcode::BitCast, value, ty);
        Some((bits, if kind == FloatKind::X87 { 64 } else { kind.precision() - 1 }))
    }

    /// x87 stores the bit before the point. This clears it, and turns the encodings in which it is wrong into a NaN.
    fn without_integer_bit(&mut self, bits: Value) -> Value {
        let m = self.m;
        let ty = self.ty(bits);
        let integer_bit = Int::bit(80, 63);
        let exponent_bits = Int::bit(80, 79).sub(&Int::bit(80, 64));
        let exponent = self.binary(Opcode::And, bits, m.int_like(ty, exponent_bits.clone()));
        let stored = self.binary(Opcode::And, bits, m.int_like(ty, integer_bit));
        let should_be_set = self.compare(IntPredicate::Ne, exponent, m.zero(ty));
        let is_set = self.compare(IntPredicate::Ne, stored, m.zero(ty));
        let is_valid = self.compare(IntPredicate::Eq, is_set, should_be_set);
        let cleared = self.binary(Opcode::Xor, bits, stored);
        self.select(is_valid, cleared, m.int_like(ty, exponent_bits.add(&Int::one(80))))
    }

    /// Each class is an interval of the bits without the sign.
    fn is_class(&mut self, value: Value, classes: u64, ty: Type) -> Option<Value> {
        let m = self.m;
        let (mut bits, fraction_bits) = self.fields(value)?;
        let mut quiet_bit = fraction_bits - 1;
        if m.scalar_type(self.ty(value)).float_kind() == Some(FloatKind::X87) {
            bits = self.without_integer_bit(bits);
            quiet_bit -= 1;
        }
        let int_type = self.ty(bits);
        let width = self.width(int_type)?;
        let sign = Int::signed_min(width);
        let least_normal = Int::bit(width, fraction_bits);
        let infinity = sign.sub(&least_normal);
        let signaling = infinity.add(&Int::one(width));
        let quiet = infinity.or(&Int::bit(width, quiet_bit));
        let starts = [Int::zero(width), Int::one(width), least_normal, infinity, signaling, quiet, sign.clone()];
        let mut result = None;
        // The bits of `classes` for zero, subnormal, normal, infinite, signaling and quiet values of each sign.
        for (base, class_bits) in [(Int::zero(width), [6, 7, 8, 9, 0, 1]), (sign, [5, 4, 3, 2, 0, 1])] {
            for (bounds, _) in starts.windows(2).zip(class_bits).filter(|entry| classes >> entry.1 & 1 != 0) {
                let distance = self.binary(Opcode::Sub, bits, m.int_like(int_type, base.add(&bounds[0])));
                let is_inside =
                    self.compare(IntPredicate::Ult, distance, m.int_like(int_type, bounds[1].sub(&bounds[0])));
                result = Some(result.map_or(is_inside, |so_far| self.binary(Opcode::Or, so_far, is_inside)));
            }
        }
        Some(result.unwrap_or_else(|| m.zero(ty)))
    }

    /// `minimum` and `maximum` give a NaN if either operand is one, and their `num` forms only if both are.
    fn extremum(&mut self, stem: &str, a: Value, b: Value) -> Option<Value> {
        let is_minimum = stem.starts_with("min");
        let a_wins = self.compare_floats(if is_minimum { FloatPredicate::Olt } else { FloatPredicate::Ogt }, a, b);
        // Equal numbers differ at most in the sign of a zero.
        let (bits, _) = self.fields(a)?;
        let wanted_sign = if is_minimum { IntPredicate::Slt } else { IntPredicate::Sge };
        let a_wins_tie = self.compare(wanted_sign, bits, self.m.zero(self.ty(bits)));
        let is_tie = self.compare_floats(FloatPredicate::Oeq, a, b);
        let takes_a = self.select(is_tie, a_wins_tie, a_wins);
        let mut result = self.select(takes_a, a, b);
        let gives_nan = if stem.ends_with("num") {
            let b_is_nan = self.compare_floats(FloatPredicate::Uno, b, b);
            result = self.select(b_is_nan, a, result);
            self.compare_floats(FloatPredicate::Uno, result, result)
        } else {
            self.compare_floats(FloatPredicate::Uno, a, b)
        };
        let quiet_nan = self.binary(Opcode::FAdd, a, b);
        Some(self.select(gives_nan, quiet_nan, result))
    }

    fn saturating_conversion(&mut self, is_signed: bool, value: Value, ty: Type) -> Option<Value> {
        let m = self.m;
        let source = self.ty(value);
        let width = self.width(ty)?;
        let kind = m.scalar_type(source).float_kind()?;
        let (least, most) = if is_signed {
            (Int::signed_min(width), Int::signed_max(width))
        } else {
            (Int::zero(width), Int::all_ones(width))
        };
        // Both bounds are zero or powers of two, so they are exact or infinite.
        let low = Float::from_int(kind, &least, is_signed);
        let high = Float::from_int(kind, &Int::bit(width + 1, width - u32::from(is_signed)), false);
        let mut result = self.cast(if is_signed { Opcode::FpToSi } else { Opcode::FpToUi }, value, ty);
        let cases = [
            (FloatPredicate::Ole, low, least),
            (FloatPredicate::Oge, high, most),
            (FloatPredicate::Uno, low, Int::zero(width)),
        ];
        for (predicate, bound, limit) in cases {
            let is_beyond = self.compare_floats(predicate, value, m.splat(source, m.const_float(bound)));
            result = self.select(is_beyond, m.int_like(ty, limit), result);
        }
        Some(result)
    }
}
