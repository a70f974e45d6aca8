//! The functions of `math.h` that never set `errno`, and the powers that need no call.

use inbounds_ir::{Float, FloatKind, Inst, Intrinsic, Opcode, Type, Value};

use crate::combine::Combiner;

const FUNCTIONS: [(&str, Intrinsic); 12] = {
    use Intrinsic::*;
    [
        ("fabs", FAbs),
        ("floor", Floor),
        ("ceil", Ceil),
        ("trunc", Trunc),
        ("round", Round),
        ("roundeven", RoundEven),
        ("rint", Rint),
        ("nearbyint", NearbyInt),
        ("copysign", CopySign),
        ("fmin", MinNum),
        ("fmax", MaxNum),
        ("pow", Pow),
    ]
};

/// The intrinsic, and the letter that names the type.
fn find(name: &[u8]) -> Option<(Intrinsic, &[u8])> {
    FUNCTIONS.iter().find_map(|&(stem, intrinsic)| {
        name.strip_prefix(stem.as_bytes())
            .filter(|suffix| matches!(*suffix, b"" | b"f" | b"l"))
            .map(|suffix| (intrinsic, suffix))
    })
}

pub fn prototype(name: &[u8]) -> Option<&'static [u8]> {
    use Intrinsic::*;
    Some(if matches!(find(name)?.0, CopySign | MinNum | MaxNum | Pow) { b"fff" } else { b"ff" })
}

pub fn has_type(name: &[u8], ty: Type) -> bool {
    use FloatKind::*;
    matches!(
        (find(name).map(|found| found.1), ty.float_kind()),
        (Some(b""), Some(Double)) | (Some(b"f"), Some(Single)) | (Some(b"l"), Some(Double | X87 | Quad))
    )
}

impl Combiner<'_> {
    pub(super) fn math_call(&mut self, inst: Inst, name: &[u8], args: &[Value]) -> Option<Value> {
        let (intrinsic, operation) = (find(name)?.0, *self.f.operation(inst));
        if intrinsic != Intrinsic::Pow {
            return Some(self.intrinsic(intrinsic, operation.flags, operation.ty, args));
        }
        self.power(inst, args[0], args[1])
    }

    pub(in crate::combine) fn power(&mut self, inst: Inst, base: Value, exponent: Value) -> Option<Value> {
        let (flags, ty) = (self.f.operation(inst).flags, self.ty(inst));
        let kind = self.m.scalar_type(ty).float_kind().filter(|_| self.has_plain_floats)?;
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
