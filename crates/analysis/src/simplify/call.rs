//! Calls of intrinsics.

use inbounds_ir::{Intrinsic, Operation, Type, Value};

use crate::Query;
use crate::intrinsics::{checked_operation, min_max_predicate};

impl Query<'_> {
    pub(super) fn simplify_call(self, operation: &Operation, operands: &[Value]) -> Option<Value> {
        use Intrinsic::*;
        let intrinsic = self.m.global(operands[0].as_global()?).as_function()?.intrinsic?;
        let args = &operands[1..=operation.arg_count()];
        let ty = operation.ty;
        let inner_arg = |wanted: Intrinsic| self.first_argument(args[0], wanted);
        let direct = match (intrinsic, args) {
            (VectorReverse, &[x]) if self.is_uniform(x) => return Some(x),
            (Bswap | BitReverse | VectorReverse, _) => return inner_arg(intrinsic),
            (Abs, &[x, _]) => (inner_arg(Abs).is_some() || self.is_non_negative(x)).then_some(x),
            (SMax | SMin | UMax | UMin, &[a, b]) => self.simplify_extreme(intrinsic, a, b, ty),
            (UAddSat | SAddSat | USubSat | SSubSat, &[a, b]) => self.simplify_saturating(intrinsic, a, b, ty),
            (Ctpop, &[x]) if self.is_power_of_two(x) => Some(self.m.int(ty, 1)),
            (Ctpop, &[x]) => self.known_bits(x).is_some_and(|bits| bits.unsigned_max() <= 1).then_some(x),
            (Ctlz | Cttz, _) => None,
            (Other, _) => return self.simplify_rare(operation, operands[0], args),
            (VScale, _) => {
                return Some(self.m.int_like(
                    ty,
                    self.intrinsic_range(VScale, args, ty.int_width().filter(|&width| width <= 128)?)?.constant()?,
                ));
            }
            (VectorExtract | VectorInsert | MaskedLoad | MaskedGather | PtrMask | SShlSat | UShlSat, _) => {
                return self.simplify_lanes_or_bits(intrinsic, ty, args);
            }
            (Fshl | Fshr, &[high, low, amount]) => {
                let is_full_rotation =
                    self.int(amount).and_then(|amount| Some(amount.to_u128()? % u128::from(amount.width()) == 0));
                if amount.is_undef() || is_full_rotation == Some(true) {
                    return Some(if intrinsic == Fshl { high } else { low });
                }
                let is_uniform = |value| self.is_zero(value) || self.is_all_ones(value);
                return (is_uniform(high) && self.int(high) == self.int(low))
                    .then(|| self.m.splat(ty, self.lane(high)));
            }
            (SCmp | UCmp, &[a, b]) => {
                use inbounds_ir::IntPredicate::{Eq, Ugt, Ult};
                let holds = |&(predicate, _): &(inbounds_ir::IntPredicate, i64)| {
                    self.decide_comparison(if intrinsic == SCmp { predicate.to_signed() } else { predicate }, a, b)
                        == Some(true)
                };
                return [(Eq, 0), (Ult, -1), (Ugt, 1)]
                    .into_iter()
                    .find(holds)
                    .map(|(_, result)| self.m.int(ty, result));
            }
            (_, &[a, b]) if let Some((opcode, _)) = checked_operation(intrinsic) => {
                let is_zero = match opcode {
                    inbounds_ir::Opcode::Sub => a == b || a.is_undef() || b.is_undef(),
                    inbounds_ir::Opcode::Mul => {
                        [a, b].into_iter().any(|factor| self.is_zero(factor) || factor.is_undef())
                    }
                    _ => false,
                };
                return is_zero.then(|| self.m.zero(ty));
            }
            _ => return self.simplify_float_call(operation, intrinsic, args),
        };
        if args.iter().any(|arg| arg.is_poison()) {
            return Some(self.m.poison(ty));
        }
        direct.or_else(|| {
            Some(
                self.m.int_like(ty, self.deeper()?.intrinsic_range(intrinsic, args, self.width(args[0])?)?.constant()?),
            )
        })
    }

    /// `x`, if `value` is `wanted(x, ...)`.
    pub(super) fn first_argument(self, value: Value, wanted: Intrinsic) -> Option<Value> {
        let (intrinsic, args) = self.as_intrinsic(value)?;
        (intrinsic == wanted).then(|| args[0])
    }

    fn simplify_extreme(self, intrinsic: Intrinsic, a: Value, b: Value, ty: Type) -> Option<Value> {
        let wins = min_max_predicate(intrinsic)?;
        if a.is_undef() || b.is_undef() {
            let width = self.width(a)?;
            let full = crate::range::Range::full(width);
            let limit = match intrinsic {
                Intrinsic::UMax => full.umax,
                Intrinsic::UMin => full.umin,
                Intrinsic::SMax => full.smax as u128,
                _ => full.smin as u128,
            };
            return Some(self.m.int_like(ty, inbounds_ir::Int::from_u128(width, limit)));
        }
        [(a, b), (b, a)]
            .into_iter()
            .find(|&(kept, other)| self.decide_comparison(wins, other, kept) == Some(false))
            .map(|(kept, _)| kept)
    }

    fn simplify_saturating(self, intrinsic: Intrinsic, a: Value, b: Value, ty: Type) -> Option<Value> {
        let adds = matches!(intrinsic, Intrinsic::UAddSat | Intrinsic::SAddSat);
        if a.is_undef() || b.is_undef() || (!adds && a == b) {
            return Some(self.m.int(ty, -i64::from(adds)));
        }
        if self.is_zero(b) { Some(a) } else { (adds && self.is_zero(a)).then_some(b) }
    }
}
