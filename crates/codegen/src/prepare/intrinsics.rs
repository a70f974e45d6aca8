//! Finds the expansion of an intrinsic, and has those that belong to no family.

use inbounds_analysis::pointer::{object_size, strip_constant_offset};
use inbounds_ir::{Align, Constant, Intrinsic, IntrinsicSpec, Opcode, Operation, Type, Value};
use inbounds_passes::edit::Build;
use smallvec::SmallVec;

use super::conversions::mode;
use super::floats::{SINGLE, is_small};
use super::{Expander, Expansion};

/// The intrinsics that the C library has under the same name.
const MATH: [&str; 30] = [
    "acos",
    "asin",
    "atan",
    "atan2",
    "ceil",
    "cos",
    "cosh",
    "exp",
    "exp10",
    "exp2",
    "floor",
    "fma",
    "llrint",
    "llround",
    "log",
    "log10",
    "log2",
    "lrint",
    "lround",
    "nearbyint",
    "pow",
    "rint",
    "round",
    "roundeven",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "trunc",
];

impl Expander<'_> {
    /// The name of the intrinsic at hand, without `llvm.` and its types.
    pub(super) fn stem(&self) -> &'static str {
        let spec = self.f.callee(self.at).as_global().and_then(|id| IntrinsicSpec::find(self.m.name(id)));
        spec.map_or("", |spec| spec.stem)
    }

    pub(super) fn intrinsic_call(&mut self, intrinsic: Intrinsic) -> Expansion {
        use Intrinsic::*;
        if intrinsic.is_hint() || matches!(intrinsic, MemCpy | MemMove | MemSet | Expect) {
            return None;
        }
        let m = self.m;
        let args: SmallVec<[Value; 4]> = self.f.operands(self.at)[1..][..self.operation().arg_count()].into();
        let result = self.f.result_type(self.at);
        let ty = args.first().map_or(result, |&arg| self.ty(arg));
        match intrinsic {
            IsConstant => Some(Value::bool(matches!(
                m.constant(args[0]),
                Some(Constant::Int(_) | Constant::Float(_) | Constant::Zero)
            ))),
            ObjectSize => {
                let (base, offset) = strip_constant_offset(m, self.f, args[0]);
                let left = object_size(m, self.f, base)
                    .map(|size| u64::try_from(offset).map_or(0, |offset| size.saturating_sub(offset)));
                Some(m.int(result, left.map_or(-i64::from(args[1].is_zero()), |left| left as i64)))
            }
            PtrMask => {
                let address = self.cast(Opcode::PtrToInt, args[0], self.ty(args[1]));
                let masked = self.binary(Opcode::And, address, args[1]);
                Some(self.cast(Opcode::IntToPtr, masked, result))
            }
            WidenableCondition => Some(Value::TRUE),
            Other if let Some(value) = self.rare_intrinsic(&args) => Some(value),
            _ if result.is_vector() || args.iter().any(|&arg| self.ty(arg).is_vector()) => {
                self.vector_intrinsic(intrinsic, &args)
            }
            _ if args.is_empty() => None,
            _ if ty.is_int() && !self.is_native_on_integers(intrinsic, &args) => {
                self.integer_intrinsic(intrinsic, &args)
            }
            _ if self.is_native_on_floats(intrinsic, ty.float_kind()?) => None,
            _ => self.float_intrinsic(intrinsic, &args).or_else(|| self.library_math(&args)),
        }
    }

    fn library_math(&mut self, args: &[Value]) -> Expansion {
        let ty = self.ty(args[0]);
        let wide = if is_small(ty) { SINGLE } else { ty };
        match self.stem() {
            name if MATH.contains(&name) => self.call_math(name, args),
            name @ ("ldexp" | "powi") if name == "ldexp" || self.bits(self.ty(args[1])) <= 32 => {
                let mut exponent = args[1];
                if self.bits(self.ty(exponent)) > 32 {
                    // Beyond these, all exponents give the same.
                    for (bound, limit) in [(Intrinsic::SMin, i32::MAX), (Intrinsic::SMax, i32::MIN)] {
                        exponent = self.apply(bound, &[exponent, self.m.int(self.ty(exponent), limit.into())]);
                    }
                }
                let exponent = self.resize_with(Opcode::SExt, exponent, Type::I32);
                if name == "ldexp" {
                    return self.call_math(name, &[args[0], exponent]);
                }
                let base = self.cast(Opcode::FpExt, args[0], wide);
                let power = self.call(&format!("__powi{}2", mode(wide)), wide, &[base, exponent]);
                Some(self.cast(Opcode::FpTrunc, power, ty))
            }
            "sincos" => {
                let both = [Intrinsic::Sin, Intrinsic::Cos].map(|intrinsic| self.apply(intrinsic, args));
                Some(self.pair(both))
            }
            name @ ("frexp" | "modf") => {
                let second = if name == "frexp" { Type::I32 } else { wide };
                let (slot, align) = self.slot(second);
                let value = self.cast(Opcode::FpExt, args[0], wide);
                let first = self.call(&format!("{name}{}", super::floats::math_suffix(wide)?), wide, &[value, slot]);
                let first = self.cast(Opcode::FpTrunc, first, ty);
                let second = self.load(second, slot, align).into();
                let wanted = self.m.member_type(self.f.result_type(self.at), 1)?;
                let second = if wanted.is_int() {
                    self.resize_with(Opcode::SExt, second, wanted)
                } else {
                    self.cast(Opcode::FpTrunc, second, wanted)
                };
                Some(self.pair([first, second]))
            }
            _ => None,
        }
    }

    fn rare_intrinsic(&mut self, args: &[Value]) -> Expansion {
        Some(match self.stem() {
            "annotation" | "ptr.annotation" | "ssa.copy" | "arithmetic.fence" => args[0],
            // The processor keeps its instruction cache coherent.
            "var.annotation" | "codeview.annotation" | "clear_cache" | "allow.runtime.check" | "allow.ubsan.check" => {
                Value::TRUE
            }
            stem if let Some(name) = stem.strip_prefix("experimental.constrained.") => self.constrained(name, args)?,
            "eh.sjlj.setjmp" => self.set_jump(args[0])?,
            "eh.sjlj.longjmp" => self.long_jump(args[0])?,
            "stackguard" => self.load_guard().ok()?,
            "load.relative" => {
                let step = Operation::gep(Type::I8, Type::PTR);
                let entry = self.build(step, &args[..2]);
                let distance = self.load(Type::I32, entry, Align::from_log2(2)).into();
                self.build(step, &[args[0], distance])
            }
            _ => return None,
        })
    }
}
