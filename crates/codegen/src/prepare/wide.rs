//! Integers of more than 64 bits.

use inbounds_ir::{Int, IntPredicate, Opcode, Type, Value};
use inbounds_passes::edit::Build;

use super::{Expander, Expansion};

/// The code of a product grows with the square of this, and that of the rest with its product with its logarithm.
const BIT_LIMIT: u32 = 1 << 14;
const I128: Type = Type::int(128);

impl Expander<'_> {
    pub(super) fn wide_binary(&mut self) -> Expansion {
        use Opcode::*;
        let opcode = self.f.opcode(self.at);
        let [left, right] = [self.operand(0), self.operand(1)];
        let ty = self.ty(left);
        let bits = self.bits(ty);
        let power = self.m.as_int(right).filter(Int::is_power_of_two).map(|divisor| divisor.trailing_zeros());
        Some(match (opcode, power) {
            _ if bits > BIT_LIMIT => return None,
            (Mul, _) if bits > 128 => self.long_product(left, right),
            (Shl | LShr | AShr, _) if bits > 128 && self.m.as_int(right).is_none() => {
                self.staged_shift(opcode, left, right)
            }
            (UDiv, Some(power)) => self.by(LShr, left, power),
            (URem, Some(power)) => self.masked(left, Int::low_bits(bits, power)),
            (UDiv | URem | SDiv | SRem, _) if bits <= 128 => {
                let (name, extension) = match opcode {
                    UDiv => ("__udivti3", ZExt),
                    URem => ("__umodti3", ZExt),
                    SDiv => ("__divti3", SExt),
                    _ => ("__modti3", SExt),
                };
                let args = [left, right].map(|value| self.cast(extension, value, I128));
                let result = self.call(name, I128, &args);
                self.resize(result, ty)
            }
            (UDiv | URem, _) => self.long_division(left, right)[usize::from(opcode == URem)],
            (SDiv | SRem, _) => {
                let signs = [left, right].map(|value| self.by(AShr, value, bits - 1));
                let [dividend, divisor] = [self.negate_if(signs[0], left), self.negate_if(signs[1], right)];
                let [quotient, remainder] = self.long_division(dividend, divisor);
                let sign = if opcode == SDiv { self.binary(Xor, signs[0], signs[1]) } else { signs[0] };
                self.negate_if(sign, if opcode == SDiv { quotient } else { remainder })
            }
            _ => return None,
        })
    }

    /// `sign` is all ones or zero.
    pub(super) fn negate_if(&mut self, sign: Value, value: Value) -> Value {
        let flipped = self.binary(Opcode::Xor, value, sign);
        self.binary(Opcode::Sub, flipped, sign)
    }

    /// The pieces of 64 bits, the lowest first.
    pub(super) fn limbs(&mut self, value: Value) -> Vec<Value> {
        let starts = (0..self.bits(self.ty(value))).step_by(64);
        let limb = |start| {
            let shifted = self.by(Opcode::LShr, value, start);
            self.resize(shifted, Type::I64)
        };
        starts.map(limb).collect()
    }

    pub(super) fn join_limbs(&mut self, limbs: &[Value], ty: Type) -> Value {
        let mut whole = self.resize(limbs[0], ty);
        for (index, &limb) in (1..).zip(&limbs[1..]) {
            let wide = self.resize(limb, ty);
            let placed = self.by(Opcode::Shl, wide, 64 * index);
            whole = self.binary(Opcode::Or, whole, placed);
        }
        whole
    }

    fn long_product(&mut self, left: Value, right: Value) -> Value {
        let ty = self.ty(left);
        let [left, right] = [left, right].map(|value| self.limbs(value));
        let zero = self.m.zero(Type::I64);
        let mut sums = vec![zero; left.len()];
        for (row, &factor) in left.iter().enumerate() {
            let mut carry = zero;
            for (sum, &other) in sums[row..].iter_mut().zip(&right) {
                let [factor, other, old, carried] = [factor, other, *sum, carry].map(|limb| self.resize(limb, I128));
                let product = self.binary(Opcode::Mul, factor, other);
                let total = self.binary(Opcode::Add, product, old);
                let total = self.binary(Opcode::Add, total, carried);
                let halves = self.limbs(total);
                *sum = halves[0];
                carry = halves[1];
            }
        }
        self.join_limbs(&sums, ty)
    }

    /// One shift by a constant for each bit of the amount.
    fn staged_shift(&mut self, opcode: Opcode, mut value: Value, amount: Value) -> Value {
        let bits = self.bits(self.ty(value));
        let amount = self.resize(amount, Type::I32);
        for step in (0..=(bits - 1).ilog2()).map(|stage| 1_u32 << stage) {
            let bit = self.by(Opcode::And, amount, step);
            let is_set = self.compare_with(IntPredicate::Ne, bit, 0);
            let shifted = self.by(opcode, value, step);
            value = self.select(is_set, shifted, value);
        }
        value
    }

    /// The quotient and the remainder, bit by bit. The quotient takes the place of the dividend as that is shifted out.
    fn long_division(&mut self, dividend: Value, divisor: Value) -> [Value; 2] {
        let ty = self.ty(dividend);
        let bits = self.bits(ty);
        let start = [dividend, self.m.zero(ty), self.m.int(Type::I32, bits.into())];
        let [quotient, remainder, _] = self.repeat(start, |this, [rest, remainder, count]| {
            let overflows = this.compare_with(IntPredicate::Slt, remainder, 0);
            let next_bit = this.by(Opcode::LShr, rest, bits - 1);
            let doubled = this.by(Opcode::Shl, remainder, 1);
            let candidate = this.binary(Opcode::Or, doubled, next_bit);
            let fits = this.compare(IntPredicate::Uge, candidate, divisor);
            let fits = this.binary(Opcode::Or, fits, overflows);
            let reduced = this.binary(Opcode::Sub, candidate, divisor);
            let remainder = this.select(fits, reduced, candidate);
            let shifted = this.by(Opcode::Shl, rest, 1);
            let digit = this.resize(fits, ty);
            let rest = this.binary(Opcode::Or, shifted, digit);
            let count = this.by(Opcode::Add, count, -1);
            ([rest, remainder, count], this.compare_with(IntPredicate::Eq, count, 0))
        });
        [quotient, remainder]
    }

    /// Lets a `switch` test the number of its case.
    pub(super) fn wide_switch(&mut self) -> Expansion {
        let switch = self.at;
        let value = self.f.tested_value(switch);
        if self.bits(self.ty(value)) <= 64 {
            return None;
        }
        let mut operands = self.f.operands(switch).to_vec();
        operands[0] = self.m.zero(Type::I32);
        for (number, index) in (1..).zip((2..operands.len()).step_by(2)) {
            let is_case = self.compare(IntPredicate::Eq, value, operands[index]);
            operands[index] = self.m.int(Type::I32, number);
            operands[0] = self.select(is_case, operands[index], operands[0]);
        }
        self.f.set_operands(switch, &operands);
        None
    }
}
