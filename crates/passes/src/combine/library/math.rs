//! The functions of `math.h` that never set `errno`, and the powers that need no call.
//!
//! ```text
//! pow(x, 2.0)    =>    fmul x, x    ; if the call does not write errno
//! ```

use inbounds_ir::{Float, Inst, Opcode, Value};

use crate::combine::Combiner;
use crate::edit::Build;

impl Combiner<'_> {
    pub(super) fn math_call(&mut self, inst: Inst, stem: &str, args: &[Value]) -> Option<Value> {
        if stem == "pow" {
            return self.power(inst, args[0], args[1]);
        }
        let operation = *self.f.operation(inst);
        Some(self.intrinsic(inbounds_analysis::exact_math_intrinsic(stem)?, operation.flags, operation.ty, args))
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
        } else {
            (is_pure && is(exponent, -1.0)).then(|| self.flagged(Opcode::FDiv, flags, one, base))
        }
    }
}
