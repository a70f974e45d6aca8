//! Conversions between integers and floats that lose nothing, and arithmetic that is the same in a narrower format.
//!
//! ```text
//! fptosi (sitofp i16 x to float) to i32    =>    sext i16 x to i32
//! ```

use std::cmp::Ordering;

use inbounds_analysis::fold;
use inbounds_ir::{Flags, Float, FloatKind, FloatPredicate, Inst, Int, IntPredicate, Opcode, Operation, Type, Value};

use super::Combiner;
use crate::edit::Build;

impl Combiner<'_> {
    fn float_kind(&self, value: impl Into<Value>) -> Option<FloatKind> {
        self.m
            .scalar_type(self.ty(value))
            .float_kind()
            .filter(|&kind| kind != FloatKind::PpcDoubleDouble && self.has_plain_floats)
    }

    /// The integer, and whether it is signed, if `value` is its conversion.
    fn as_converted_int(&self, value: Value) -> Option<(Value, bool)> {
        let inst = value.as_inst()?;
        let opcode = self.f.opcode(inst);
        matches!(opcode, Opcode::SiToFp | Opcode::UiToFp).then(|| (self.f.operand(inst, 0), opcode == Opcode::SiToFp))
    }

    /// The same, if the conversion is exact.
    fn as_exact_int(&self, value: Value) -> Option<(Value, bool)> {
        let (int, is_signed) = self.as_converted_int(value)?;
        let spare = if is_signed { self.q().sign_bits(int) } else { self.q().known_bits(int)?.leading_zeros() };
        (self.int_width(int)? - spare <= self.float_kind(value)?.precision()).then_some((int, is_signed))
    }

    pub(super) fn float_cast(&mut self, opcode: Opcode, source: Value, ty: Type) -> Option<Value> {
        use Opcode::*;
        if let Some((int, is_signed)) = self.as_exact_int(source) {
            return Some(match opcode {
                FpToSi | FpToUi => self.resize_with(if is_signed { SExt } else { ZExt }, int, ty),
                _ => self.cast(if is_signed { SiToFp } else { UiToFp }, int, ty),
            });
        }
        if opcode == FpTrunc
            && let Some(narrow) = self.narrow_math_call(source, ty)
        {
            return Some(narrow);
        }
        // Rounding twice is harmless if the wide format has more than twice the digits, and its range is no limit.
        let inner = self
            .sole(source)
            .filter(|&inner| opcode == FpTrunc && matches!(self.f.opcode(inner), FAdd | FSub | FMul | FDiv | FRem))?;
        let narrow = self.m.scalar_type(ty).float_kind()?;
        let wide = self.float_kind(source)?;
        let operands = [self.f.operand(inner, 0), self.f.operand(inner, 1)];
        if narrow == FloatKind::BFloat || wide.precision() < 2 * narrow.precision() + 2 {
            return None;
        }
        let sources = [self.narrow_source(operands[0], ty)?, self.narrow_source(operands[1], ty)?];
        let [a, b] = sources.map(|source| self.cast(FpExt, source, ty));
        Some(self.flagged(self.f.opcode(inner), self.f.operation(inner).flags - Flags::NINF, a, b))
    }

    /// The same number as `value`, in the type `ty` or in one that it holds.
    pub(super) fn narrow_source(&self, value: Value, ty: Type) -> Option<Value> {
        let kind = self.m.scalar_type(ty).float_kind()?;
        if let Some([source]) = self.f.matching(value, Opcode::FpExt) {
            return (self.ty(source) == ty || self.float_kind(source)?.bits() < kind.bits()).then_some(source);
        }
        if !self.is_immediate(value) {
            return None;
        }
        let convert = |opcode, ty, value| fold::operation(self.m, &Operation::new(opcode, ty), &[value]);
        let narrow = convert(Opcode::FpTrunc, ty, value)?;
        (convert(Opcode::FpExt, self.ty(value), narrow)? == value).then_some(narrow)
    }

    /// Arithmetic on converted integers is done on the integers, if that is exact on both sides.
    pub(super) fn arithmetic_of_ints(&mut self, inst: Inst) -> Option<Value> {
        let opcode = match self.f.opcode(inst) {
            Opcode::FAdd => Opcode::Add,
            Opcode::FSub => Opcode::Sub,
            Opcode::FMul => Opcode::Mul,
            _ => return None,
        };
        let [a, b] = self.f.matching(inst.into(), self.f.opcode(inst))?;
        let (x, _) = self.as_converted_int(a)?;
        let ty = self.ty(x);
        let width = self.int_width(x).filter(|width| (2..=32).contains(width))?;
        let precision = self.float_kind(inst)?.precision().min(64);
        // An operand as an integer, and its least and its greatest value as a number.
        let as_int = |value: Value| {
            let (int, is_signed) = match self.q().float(value) {
                Some(constant) => {
                    let int = constant
                        .to_int(width, true)
                        .filter(|int| Float::from_int(constant.kind(), int, true) == constant)?;
                    (self.m.int_like(ty, int), true)
                }
                None => {
                    self.as_converted_int(value).filter(|&(int, _)| self.ty(int) == ty && self.f.has_one_use(value))?
                }
            };
            let range = self.q().range(int)?;
            let ends = if is_signed { [range.smin, range.smax] } else { [range.umin as i128, range.umax as i128] };
            ends.iter().all(|end| end.abs() <= 1 << precision).then_some((int, ends))
        };
        let (x, [x_least, x_most]) = as_int(a)?;
        let (y, [y_least, y_most]) = as_int(b)?;
        let ends = match opcode {
            Opcode::Add => [x_least + y_least, x_most + y_most, x_least + y_least, x_most + y_most],
            Opcode::Sub => [x_least - y_most, x_most - y_least, x_least - y_most, x_most - y_least],
            _ => [x_least * y_least, x_least * y_most, x_most * y_least, x_most * y_most],
        };
        // Zero times a negative number is -0.0, which no integer gives.
        let may_be_zero = |least, most| (least..=most).contains(&0);
        if opcode == Opcode::Mul
            && ((may_be_zero(x_least, x_most) && y_least < 0) || (may_be_zero(y_least, y_most) && x_least < 0))
        {
            return None;
        }
        let fits = |least: i128| ends.iter().all(|end| (least..least + (1 << width)).contains(end));
        let conversion = match (fits(-1 << (width - 1)), fits(0)) {
            (true, _) => Opcode::SiToFp,
            (_, true) => Opcode::UiToFp,
            _ => return None,
        };
        let result = self.binary(opcode, x, y);
        Some(self.cast(conversion, result, self.ty(inst)))
    }

    /// A converted integer compared with a constant is compared as an integer.
    pub(super) fn compare_converted_int(&mut self, inst: Inst) -> Option<Value> {
        let Operation { ty, .. } = *self.f.operation(inst);
        let predicate = self.f.operation(inst).float_predicate();
        let [value, bound] = self.f.matching(inst.into(), Opcode::FCmp)?;
        let (int, is_signed) = self.as_converted_int(value)?;
        let bound = self.m.as_float(self.q().lane(bound))?;
        if bound.is_nan() {
            return None;
        }
        let kind = self.float_kind(value)?;
        let width = self.int_width(int).filter(|&width| width <= 64)?;
        let (least, end): (i128, i128) =
            if is_signed { (-1 << (width - 1), 1 << (width - 1)) } else { (0, 1 << width) };
        // The conversion is monotone, so the integers that compare less, equal and greater form three runs.
        let first_where = |order: FloatPredicate| {
            let mut low = least;
            let mut high = end;
            while low < high {
                let middle = low + (high - low) / 2;
                let converted = Float::from_int(kind, &Int::from_i128(width, middle), is_signed);
                if order.holds_for(converted.compare(bound)) { high = middle } else { low = middle + 1 }
            }
            low
        };
        let equal = first_where(FloatPredicate::Oge);
        let greater = first_where(FloatPredicate::Ogt);
        // A predicate that holds for less is handled as the inverse of one that does not.
        let is_inverted = predicate.holds_for(Some(Ordering::Less));
        let holds = |order| predicate.holds_for(Some(order)) != is_inverted;
        let (start, stop) = match (holds(Ordering::Equal), holds(Ordering::Greater)) {
            (true, false) => (equal, greater),
            (false, true) => (greater, end),
            (true, true) => (equal, end),
            (false, false) => (end, end),
        };

        let test = match stop - start {
            count if count == 0 || count == end - least => {
                return Some(self.bits(ty, ((count != 0) != is_inverted).into()));
            }
            1 => IntPredicate::Eq,
            _ if stop != end => return None,
            _ if is_signed => IntPredicate::Sge,
            _ => IntPredicate::Uge,
        };
        Some(self.compare(if is_inverted { test.inverse() } else { test }, int, self.bits(self.ty(int), start as u128)))
    }

    /// The bits of a converted integer tell whether that is zero or negative.
    pub(super) fn compare_converted_bits(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        use IntPredicate::*;
        let [float] = self.f.matching(a, Opcode::BitCast)?;
        let (int, is_signed) = self.as_converted_int(float)?;
        let bound = self.int(b)?.to_i64()?;
        let is_lanewise = self.bool_type(self.ty(int)) == self.bool_type(self.ty(a))
            && self.float_kind(float).is_some()
            && self.int_width(int)? > 1;
        let tests_zero = matches!((predicate, bound), (Eq | Ne, 0));
        let tests_sign = is_signed && matches!((predicate, bound), (Slt, 0 | 1) | (Sgt, 0 | -1));
        (is_lanewise && (tests_zero || tests_sign))
            .then(|| self.compare(predicate, int, self.m.int(self.ty(int), bound)))
    }
}
