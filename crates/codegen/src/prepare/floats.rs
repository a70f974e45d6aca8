//! Floats that the processor does not compute with, and the intrinsics on floats that it has no instruction for.

use inbounds_ir::{
    Flags, Float, FloatKind, FloatPredicate, Int, IntPredicate, Intrinsic, Opcode, Operation, Type, Value,
};
use inbounds_passes::edit::Build;

use super::{Expander, Expansion};

pub const SINGLE: Type = Type::float(FloatKind::Single);
pub const DOUBLE: Type = Type::float(FloatKind::Double);

pub fn is_small(ty: Type) -> bool {
    matches!(ty.float_kind(), Some(FloatKind::Half | FloatKind::BFloat))
}

/// What the C library adds to the name of a function for a type.
pub fn math_suffix(ty: Type) -> Option<&'static str> {
    match ty.float_kind()? {
        FloatKind::Single => Some("f"),
        FloatKind::Double => Some(""),
        FloatKind::X87 => Some("l"),
        FloatKind::Quad => Some("f128"),
        _ => None,
    }
}

impl Expander<'_> {
    /// Of a float, or of each lane.
    pub(super) fn kind(&self, ty: Type) -> FloatKind {
        self.m.scalar_type(ty).float_kind().expect("a float")
    }

    /// The function of the C library whose form for `double` has this name. Its result has the type of the instruction's.
    pub(super) fn call_math(&mut self, name: &str, args: &[Value]) -> Expansion {
        let ty = self.ty(args[0]);
        let result = self.f.result_type(self.at);
        let wide = match name {
            _ if !is_small(ty) => ty,
            // A `float` would round the sum before the small type does.
            "fma" => DOUBLE,
            _ => SINGLE,
        };
        let name = format!("{name}{}", math_suffix(wide)?);
        let widen = |&arg: &Value| if self.ty(arg) == ty { self.cast(Opcode::FpExt, arg, wide) } else { arg };
        let args: Vec<Value> = args.iter().map(widen).collect();
        let value = self.call(&name, if result == ty { wide } else { result }, &args);
        Some(self.cast(Opcode::FpTrunc, value, result))
    }

    pub(super) fn float_binary(&mut self) -> Expansion {
        let Operation { opcode, ty, .. } = self.operation();
        let args = [self.operand(0), self.operand(1)];
        if opcode == Opcode::FRem {
            return self.call_math("fmod", &args);
        } else if is_small(ty) {
            let [left, right] = args.map(|arg| self.cast(Opcode::FpExt, arg, SINGLE));
            let result = self.binary(opcode, left, right);
            return Some(self.cast(Opcode::FpTrunc, result, ty));
        } else if ty.float_kind() != Some(FloatKind::Quad) {
            return None;
        }
        Some(self.call(&format!("__{}tf3", &opcode.name()[1..]), ty, &args))
    }

    pub(super) fn float_compare(&mut self) -> Expansion {
        use FloatPredicate::*;
        let predicate = self.operation().float_predicate();
        let args = [self.operand(0), self.operand(1)];
        let ty = self.ty(args[0]);
        if is_small(ty) {
            let [left, right] = args.map(|arg| self.cast(Opcode::FpExt, arg, SINGLE));
            return Some(self.compare_floats(predicate, left, right));
        } else if ty.float_kind() != Some(FloatKind::Quad) {
            return None;
        }
        // Each routine gives a number that stands to zero as its operands do, and one that fails its own test for a NaN.
        let (name, test) = match predicate {
            False | True => return Some(Value::bool(predicate == True)),
            One | Ueq => {
                let [below, above] = [Olt, Ogt].map(|predicate| self.compare_floats(predicate, args[0], args[1]));
                let differs = self.binary(Opcode::Or, below, above);
                return Some(if predicate == One { differs } else { self.not(differs) });
            }
            Oeq => ("__eqtf2", IntPredicate::Eq),
            Une => ("__netf2", IntPredicate::Ne),
            Ord => ("__unordtf2", IntPredicate::Eq),
            Uno => ("__unordtf2", IntPredicate::Ne),
            Olt => ("__lttf2", IntPredicate::Slt),
            Uge => ("__lttf2", IntPredicate::Sge),
            Ole => ("__letf2", IntPredicate::Sle),
            Ugt => ("__letf2", IntPredicate::Sgt),
            Ogt => ("__gttf2", IntPredicate::Sgt),
            Ule => ("__gttf2", IntPredicate::Sle),
            Oge => ("__getf2", IntPredicate::Sge),
            Ult => ("__getf2", IntPredicate::Slt),
        };
        let order = self.call(name, Type::I32, &args);
        Some(self.compare_with(test, order, 0))
    }

    /// Whether selection has instructions for an intrinsic on floats of this type, or on vectors of them.
    pub(super) fn is_native_on_floats(&self, intrinsic: Intrinsic, kind: FloatKind) -> bool {
        use Intrinsic::*;
        let is_sse = matches!(kind, FloatKind::Single | FloatKind::Double);
        match intrinsic {
            FAbs | CopySign => true,
            Sqrt | FMulAdd => is_sse || kind == FloatKind::X87,
            Fma => is_sse && self.cpu.fma,
            Floor | Ceil | Trunc | RoundEven | Rint | NearbyInt => is_sse && self.cpu.sse41,
            _ => false,
        }
    }

    /// What is done with other operations, for any shape.
    pub(super) fn float_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Expansion {
        use Intrinsic::*;
        let ty = self.ty(args[0]);
        Some(match (intrinsic, args) {
            (FMulAdd, &[left, right, addend]) => {
                let product = self.binary(Opcode::FMul, left, right);
                self.binary(Opcode::FAdd, product, addend)
            }
            (MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum, &[left, right]) => {
                self.extremum(intrinsic, left, right)
            }
            (Canonicalize, &[value]) => {
                self.binary(Opcode::FMul, value, self.float_like(ty, Float::one(self.kind(ty))))
            }
            (IsFpClass, &[value, classes]) => self.is_of_class(value, self.m.as_u64(classes)?),
            (FpToSiSat | FpToUiSat, &[value]) => self.saturate(intrinsic, value),
            (PowI, &[base, exponent]) if let Some(exponent @ -32..=32) = self.m.as_i64(exponent) => {
                self.power(base, exponent)
            }
            _ => return None,
        })
    }

    fn power(&mut self, base: Value, exponent: i64) -> Value {
        let ty = self.ty(base);
        let one = self.float_like(ty, Float::one(self.kind(ty)));
        let mut product = None;
        let mut square = base;
        for bit in 0..u64::BITS - exponent.unsigned_abs().leading_zeros() {
            if bit > 0 {
                square = self.binary(Opcode::FMul, square, square);
            }
            if exponent.unsigned_abs() >> bit & 1 == 1 {
                product = Some(product.map_or(square, |product| self.binary(Opcode::FMul, product, square)));
            }
        }
        let product = product.unwrap_or(one);
        if exponent < 0 { self.binary(Opcode::FDiv, one, product) } else { product }
    }

    fn float_bits(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        self.cast(Opcode::BitCast, value, self.with_bits(ty, self.kind(ty).bits()))
    }

    fn extremum(&mut self, intrinsic: Intrinsic, left: Value, right: Value) -> Value {
        use Intrinsic::*;
        let flags = self.operation().flags;
        let is_least = matches!(intrinsic, MinNum | Minimum | MinimumNum);
        let is_number = |this: &Self, value| {
            flags.contains(Flags::NNAN)
                || this.m.as_float(this.m.splat_lane(value)).is_some_and(|float| !float.is_nan())
        };
        let spreads_nan = matches!(intrinsic, Minimum | Maximum);
        let [left, right] = if is_number(self, left) { [right, left] } else { [left, right] };
        // This gives `right` if either is a NaN.
        let is_left =
            self.compare_floats(if is_least { FloatPredicate::Olt } else { FloatPredicate::Ogt }, left, right);
        let mut result = self.select(is_left, left, right);
        if !matches!(intrinsic, MinNum | MaxNum) && !flags.contains(Flags::NSZ) {
            // Equal values differ at most in the sign of zero.
            let [first, second] = [left, right].map(|value| self.float_bits(value));
            let merged = self.binary(if is_least { Opcode::Or } else { Opcode::And }, first, second);
            let merged = self.cast(Opcode::BitCast, merged, self.ty(left));
            let are_equal = self.compare_floats(FloatPredicate::Oeq, left, right);
            result = self.select(are_equal, merged, result);
        }
        let tested = if spreads_nan { left } else { right };
        if is_number(self, tested) {
            return result;
        }
        let is_nan = self.compare_floats(FloatPredicate::Uno, tested, tested);
        self.select(is_nan, left, result)
    }

    /// By the bits, in which the classes of one sign follow each other.
    fn is_of_class(&mut self, value: Value, classes: u64) -> Value {
        let kind = self.kind(self.ty(value));
        let width = kind.bits();
        let bits = self.float_bits(value);
        let ty = self.ty(bits);
        let size = self.masked(bits, Int::signed_max(width));
        let infinity = Float::infinity(kind).to_int_bits();
        let one = Int::one(width);
        let least_normal = match kind {
            FloatKind::X87 => Int::bit(width, 64),
            _ => Int::bit(width, infinity.trailing_zeros()),
        };
        let least_quiet = Float::nan(kind).abs().to_int_bits();
        // Where each range begins, and the bits that ask for it with a positive and with a negative sign.
        let ranges = [
            (Int::zero(width), 6, 5),
            (one.clone(), 7, 4),
            (least_normal, 8, 3),
            (infinity.clone(), 9, 2),
            (infinity.add(&one), 0, 0),
            (least_quiet, 1, 1),
        ];
        let wanted = |index: usize| {
            ranges.get(index).map(|&(_, positive, negative)| [positive, negative].map(|bit| classes >> bit & 1 == 1))
        };
        let mut found = None;
        let mut first = 0;
        while let Some(signs) = wanted(first) {
            let end = (first..).find(|&index| wanted(index) != Some(signs)).expect("an end");
            let low = ranges[first].0.clone();
            let high = ranges.get(end).map_or(Int::signed_min(width), |range| range.0.clone());
            first = end;
            let (tested, start) = match signs {
                [false, false] => continue,
                [true, true] => (size, low.clone()),
                [true, false] => (bits, low.clone()),
                [false, true] => (bits, low.or(&Int::signed_min(width))),
            };
            let offset = self.binary(Opcode::Sub, tested, self.m.int_like(ty, start));
            let is_inside = self.compare(IntPredicate::Ult, offset, self.m.int_like(ty, high.sub(&low)));
            found = Some(found.map_or(is_inside, |earlier| self.binary(Opcode::Or, earlier, is_inside)));
        }
        found.unwrap_or(self.m.zero(self.with_bits(ty, 1)))
    }
}
