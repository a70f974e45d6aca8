//! The rarer intrinsics: constrained floating point, fixed point, parts of vectors, and masks.

use inbounds_ir::{Flags, Intrinsic, Opcode, Operation, Type, Value};

use crate::constrained::{Constrained, Exceptions, Plain};
use crate::intrinsics::stem_of;
use crate::{Query, fold};

impl Query<'_> {
    /// For an intrinsic that [`Intrinsic`] has no name for.
    pub(super) fn simplify_rare(self, operation: &Operation, callee: Value, args: &[Value]) -> Option<Value> {
        let ty = operation.ty;
        let stem = stem_of(self.m, callee)?;
        let first = *args.first()?;
        let inner = |wanted: &str| {
            let call = self.f.defined_by(first, Opcode::Call)?;
            (crate::intrinsics::rare_stem(self.m, self.f, call)? == wanted).then(|| self.f.call_args(call))
        };
        match stem {
            "smul.fix" | "smul.fix.sat" | "umul.fix" | "umul.fix.sat" => [(first, args[1]), (args[1], first)]
                .into_iter()
                .find_map(|(value, factor)| self.fixed_product(stem, value, factor, args[2])),
            "clmul" => [first, args[1]].into_iter().any(|factor| self.is_zero(factor)).then(|| self.m.zero(ty)),
            "arithmetic.fence" => inner(stem).map(|_| first),
            "exp10" if operation.flags.contains(Flags::REASSOC) => self.first_argument(first, Intrinsic::Log10),
            "vector.splice.left" if args[2].is_zero() => Some(first),
            "vector.splice.right" if args[2].is_zero() => Some(args[1]),
            "experimental.vp.reverse" => {
                let undone = inner(stem)?;
                (self.is_all_ones(args[1]) && undone[1..] == args[1..]).then_some(undone[0])
            }
            "masked.expandload" => self.is_zero(args[1]).then_some(args[2]),
            "ptrauth.auth" => inner("ptrauth.sign").filter(|signed| signed[1..] == args[1..]).map(|signed| signed[0]),
            _ => self.simplify_constrained(operation, &Constrained::called(self.m, callee, args)?),
        }
    }

    fn fixed_product(self, stem: &str, value: Value, factor: Value, scale: Value) -> Option<Value> {
        if factor.is_undef_or_poison() || self.is_zero(factor) {
            return Some(self.m.zero(self.ty(value)));
        }
        let factor = self.int(factor)?;
        let is_one = factor.is_power_of_two() && Some(factor.trailing_zeros().into()) == self.m.as_u64(scale);
        (is_one && !(stem.starts_with('s') && factor.is_negative())).then_some(value)
    }

    /// A strict call stays for the sake of its exceptions, even if its result is known.
    fn simplify_constrained(self, operation: &Operation, call: &Constrained) -> Option<Value> {
        let ty = operation.ty;
        let flags = operation.flags;
        if let Some(folded) = fold::constrained(self.m, call, ty) {
            return Some(folded.value);
        }
        if call.args.iter().any(|arg| arg.is_poison()) {
            return Some(self.m.poison(ty));
        }
        let is_arithmetic = matches!(call.plain, Plain::Call(Intrinsic::Fma | Intrinsic::FMulAdd))
            || matches!(call.plain, Plain::Inst(opcode) if opcode.is_binary());
        if is_arithmetic && let Some(result) = self.with_bad_operand(flags, ty, call.args) {
            return Some(result);
        }
        let (Plain::Inst(opcode), &[a, b]) = (call.plain, call.args) else { return None };
        // Where exceptions count, a signaling NaN must come out quiet.
        if call.exceptions != Exceptions::Ignored && !flags.contains(Flags::NNAN) {
            return None;
        }
        let constant = self.float(if opcode.is_commutative() && a.is_constant() { a } else { b });
        let is_exact = constant.is_some_and(|constant| match opcode {
            Opcode::FAdd | Opcode::FSub => constant.is_zero() && (!call.may_round_down() || flags.contains(Flags::NSZ)),
            Opcode::FMul | Opcode::FDiv => constant == inbounds_ir::Float::one(constant.kind()),
            _ => false,
        });
        // Adding +0.0 changes nothing but -0.0, however it is rounded.
        let adds_zero = constant.is_some_and(|zero| zero.is_zero() && zero.is_negative() == (opcode == Opcode::FSub))
            && matches!(opcode, Opcode::FAdd | Opcode::FSub);
        if !call.rounds_to_nearest() && (!(is_exact || adds_zero) || (a.is_constant() && b.is_constant())) {
            return None;
        }
        self.simplify_float_binary(&Operation::new(opcode, ty).with_flags(flags), a, b)
    }

    pub(super) fn simplify_lanes_or_bits(self, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Value> {
        use Intrinsic::*;
        match (intrinsic, args) {
            (VectorExtract, &[whole, start]) => match self.as_intrinsic(whole) {
                _ if self.ty(whole) == ty => Some(whole),
                Some((VectorInsert, &[_, part, at])) if at == start && self.ty(part) == ty => Some(part),
                _ => None,
            },
            (VectorInsert, &[rest, part, start]) => match self.as_intrinsic(part) {
                _ if self.ty(part) == ty => Some(part),
                Some((VectorExtract, &[whole, at])) if at == start && self.ty(whole) == ty => {
                    (whole == rest || rest.is_poison() || (rest.is_undef() && self.is_not_poison(whole)))
                        .then_some(whole)
                }
                _ => None,
            },
            (MaskedLoad | MaskedGather, &[_, mask, passthru]) => {
                (mask.is_zero() || mask.is_undef()).then_some(passthru)
            }
            (PtrMask, &[pointer, mask]) => self.simplify_pointer_mask(pointer, mask, ty),
            (SShlSat | UShlSat, &[value, amount]) => (self.is_zero(amount) || self.is_zero(value)).then_some(value),
            _ => None,
        }
    }

    fn simplify_pointer_mask(self, pointer: Value, mask: Value, ty: Type) -> Option<Value> {
        if pointer.is_poison() || mask.is_poison() {
            return Some(self.m.poison(ty));
        }
        if pointer.is_undef() || pointer.is_zero() {
            return Some(self.m.zero(ty));
        }
        let is_repeated = matches!(self.as_intrinsic(pointer), Some((Intrinsic::PtrMask, &[_, same])) if same == mask);
        let keeps_all = || {
            let kept = self.known_bits(mask)?;
            Some((self.known_bits(pointer)?.zeros | kept.ones) & kept.mask() == kept.mask())
        };
        let is_own_address = self.f.matching(mask, Opcode::PtrToInt) == Some([pointer]);
        (is_repeated || is_own_address || mask.is_undef() || keeps_all() == Some(true)).then_some(pointer)
    }
}
