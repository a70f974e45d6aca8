//! The functions of `math.h` that never set `errno`, and the powers that need no call.
//!
//! ```text
//! pow(x, 2.0)    =>    fmul x, x    ; if the call does not write errno
//! ```

use inbounds_ir::{Flags, Float, Inst, Intrinsic, Opcode, Operation, Type, Value};

use crate::combine::Combiner;
use crate::edit::Build;

impl Combiner<'_> {
    pub(super) fn math_call(&mut self, inst: Inst, stem: &str, args: &[Value]) -> Option<Value> {
        if stem == "pow" {
            return self.power(inst, args[0], args[1]);
        }
        let operation = *self.f.operation(inst);
        // A call that is known to leave `errno` alone is the intrinsic too.
        let is_pure = !self.f.as_call(self.m, inst)?.memory().writes();
        let quiet = match stem {
            "sqrt" if is_pure => Some(Intrinsic::Sqrt),
            "fma" if is_pure => Some(Intrinsic::Fma),
            _ => None,
        };
        let intrinsic = inbounds_analysis::exact_math_intrinsic(stem).or(quiet)?;
        Some(self.intrinsic(intrinsic, operation.flags, operation.ty, args))
    }

    pub(in crate::combine) fn power(&mut self, inst: Inst, base: Value, exponent: Value) -> Option<Value> {
        let flags = self.f.operation(inst).flags;
        let ty = self.ty(inst);
        if !self.has_plain_floats {
            return None;
        }
        let kind = self.m.scalar_type(ty).float_kind()?;
        let is = |value, wanted| self.m.as_float(self.m.splat_lane(value)) == Some(Float::from_f64(kind, wanted));
        let one = self.m.const_float(Float::one(kind));
        let one = if ty.is_vector() { self.m.splat(ty, one) } else { one };
        // A result that overflows sets `errno`, unless the call is known to leave memory alone.
        let is_pure = !self.f.as_call(self.m, inst)?.memory().writes();
        if is(base, 1.0) || is(exponent, 0.0) || is(exponent, -0.0) {
            Some(one)
        } else if is(exponent, 1.0) {
            Some(base)
        } else if is_pure && is(exponent, 2.0) {
            Some(self.flagged(Opcode::FMul, flags, base, base))
        } else if is_pure && is(exponent, -1.0) {
            Some(self.flagged(Opcode::FDiv, flags, one, base))
        } else if is_pure && is(exponent, 0.5) && flags.contains(Flags::NINF | Flags::NSZ) {
            Some(self.intrinsic(Intrinsic::Sqrt, flags, ty, &[base]))
        } else if is_pure {
            self.whole_power(inst, base, exponent, one)
        } else {
            None
        }
    }

    /// A power whose exponent is an integer.
    fn whole_power(&mut self, inst: Inst, base: Value, exponent: Value, one: Value) -> Option<Value> {
        let Operation { flags, ty, .. } = *self.f.operation(inst);
        let is_two = self.q().float(base).is_some_and(|base| base.to_f64() == 2.0);
        let converted =
            self.f.matching(exponent, Opcode::SiToFp).map(|[int]| int).filter(|&int| self.int_width(int) == Some(32));
        if is_two && self.f.intrinsic(self.m, inst).is_some() {
            return Some(self.intrinsic(Intrinsic::LdExp, flags, ty, &[one, converted?]));
        }
        let constant = || {
            let power = self.q().float(exponent)?;
            let int = power.to_int(32, true).filter(|int| Float::from_int(power.kind(), int, true) == power)?;
            Some(self.m.const_int(int))
        };
        let power = converted.filter(|&int| self.ty(int) == Type::I32).or_else(constant)?;
        // The library's `powi` takes an `int`.
        let has_wide_int = self.m.layout.pointer_bits(0) >= 32;
        (flags.contains(Flags::AFN) && has_wide_int).then(|| self.intrinsic(Intrinsic::PowI, flags, ty, &[base, power]))
    }
}
