//! The intrinsics on integers.

use inbounds_ir::{Int, IntPredicate, Intrinsic, Opcode, Value};
use inbounds_passes::edit::Build;

use super::{Expander, Expansion};

impl Expander<'_> {
    /// Whether selection has instructions for an intrinsic on scalars.
    pub(super) fn is_native_on_integers(&self, intrinsic: Intrinsic, args: &[Value]) -> bool {
        use Intrinsic::*;
        let bits = self.bits(self.ty(args[0]));
        let is_exact = matches!(bits, 8 | 16 | 32 | 64);
        match intrinsic {
            SMin | SMax | UMin | UMax | Abs | Ctlz | Cttz => bits <= 64,
            Ctpop => bits <= 64 && self.cpu.popcnt,
            Bswap | SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow => is_exact,
            Fshl | Fshr => is_exact && (bits >= 32 || args[0] == args[1]),
            SMulWithOverflow | UMulWithOverflow => is_exact && bits >= 32,
            _ => false,
        }
    }

    pub(super) fn integer_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Expansion {
        use IntPredicate::*;
        use Intrinsic::*;
        let ty = self.ty(args[0]);
        let bits = self.bits(ty);
        Some(match (intrinsic, args) {
            (SMin | SMax | UMin | UMax, &[left, right]) => {
                let predicate = match intrinsic {
                    SMin => Slt,
                    SMax => Sgt,
                    UMin => Ult,
                    _ => Ugt,
                };
                let is_left = self.compare(predicate, left, right);
                self.select(is_left, left, right)
            }
            (Abs, &[value, _]) => {
                let sign = self.by(Opcode::AShr, value, bits - 1);
                self.negate_if(sign, value)
            }
            (SCmp | UCmp, &[left, right]) => {
                let result = self.f.result_type(self.at);
                let predicate = if intrinsic == SCmp { Sgt } else { Ugt };
                let tests = [predicate, predicate.swapped()].map(|predicate| self.compare(predicate, left, right));
                let narrow = if ty.is_vector() { result } else { self.with_bits(result, 8) };
                let [above, below] = tests.map(|test| self.resize(test, narrow));
                let order = self.binary(Opcode::Sub, above, below);
                self.resize_with(Opcode::SExt, order, result)
            }
            (Ctpop, &[value]) if bits <= 64 || !ty.is_vector() => self.count_ones(value),
            (Ctlz | Cttz, &[value, _]) if !ty.is_vector() => self.count_zeros(intrinsic, value),
            (Bswap, &[value]) if !ty.is_vector() => self.swap_bytes(value),
            (BitReverse, &[value]) => self.reverse_bits(value),
            (Fshl | Fshr, &[high, low, amount]) => self.funnel_shift(intrinsic, [high, low, amount]),
            (SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow, &[left, right]) => {
                let both = self.checked_sum(intrinsic, left, right);
                self.pair(both)
            }
            (SMulWithOverflow | UMulWithOverflow, &[left, right]) => {
                let extension = if intrinsic == SMulWithOverflow { Opcode::SExt } else { Opcode::ZExt };
                let wide = self.with_bits(ty, 2 * bits);
                let [left, right] = [left, right].map(|value| self.cast(extension, value, wide));
                let whole = self.binary(Opcode::Mul, left, right);
                let product = self.resize(whole, ty);
                let restored = self.cast(extension, product, wide);
                let overflows = self.compare(Ne, restored, whole);
                self.pair([product, overflows])
            }
            (UAddSat | USubSat, &[left, right]) => {
                let checked = if intrinsic == UAddSat { UAddWithOverflow } else { USubWithOverflow };
                let [result, overflows] = self.checked_sum(checked, left, right);
                self.select(overflows, self.m.int(ty, -i64::from(intrinsic == UAddSat)), result)
            }
            (SAddSat | SSubSat, &[left, right]) => {
                let checked = if intrinsic == SAddSat { SAddWithOverflow } else { SSubWithOverflow };
                let [result, overflows] = self.checked_sum(checked, left, right);
                let limit = self.limit_towards(left);
                self.select(overflows, limit, result)
            }
            (SShlSat | UShlSat, &[value, amount]) => {
                let shifted = self.binary(Opcode::Shl, value, amount);
                let restored =
                    self.binary(if intrinsic == SShlSat { Opcode::AShr } else { Opcode::LShr }, shifted, amount);
                let overflows = self.compare(Ne, restored, value);
                let limit = if intrinsic == SShlSat { self.limit_towards(value) } else { self.m.int(ty, -1) };
                self.select(overflows, limit, shifted)
            }
            _ => return None,
        })
    }

    /// The least or the greatest signed number, whichever has the sign of `value`.
    fn limit_towards(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let bits = self.bits(ty);
        let sign = self.by(Opcode::AShr, value, bits - 1);
        self.binary(Opcode::Xor, sign, self.m.int_like(ty, Int::signed_max(bits)))
    }

    /// A sum or a difference, and whether it overflows.
    fn checked_sum(&mut self, intrinsic: Intrinsic, left: Value, right: Value) -> [Value; 2] {
        let ty = self.ty(left);
        if !ty.is_vector() && self.is_native_on_integers(intrinsic, &[left, right]) {
            let both = self.m.struct_type(&[ty, self.with_bits(ty, 1)], false);
            let both = self.call_intrinsic(intrinsic, both, &[left, right]);
            return self.members(both.into());
        }
        let is_sum = matches!(intrinsic, Intrinsic::SAddWithOverflow | Intrinsic::UAddWithOverflow);
        let result = self.binary(if is_sum { Opcode::Add } else { Opcode::Sub }, left, right);
        let overflows = match intrinsic {
            Intrinsic::UAddWithOverflow => self.compare(IntPredicate::Ult, result, left),
            Intrinsic::USubWithOverflow => self.compare(IntPredicate::Ult, left, right),
            _ => {
                // The sign has changed where the operands could not have changed it.
                let changed = self.binary(Opcode::Xor, result, left);
                let unexpected = self.binary(Opcode::Xor, right, if is_sum { result } else { left });
                let both = self.binary(Opcode::And, changed, unexpected);
                self.compare_with(IntPredicate::Slt, both, 0)
            }
        };
        [result, overflows]
    }
}
