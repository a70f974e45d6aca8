//! Counting and reordering bits.

use inbounds_ir::{Int, IntPredicate, Intrinsic, Opcode, Type, Value};
use inbounds_passes::edit::Build;

use super::Expander;

/// A number with this byte in each place.
fn repeated(bits: u32, byte: u8) -> Int {
    Int::from_le_bytes(bits, &vec![byte; bits.div_ceil(8) as usize])
}

impl Expander<'_> {
    pub(super) fn count_ones(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let bits = self.bits(ty);
        if bits > 64 && !ty.is_vector() {
            let counts: Vec<_> =
                self.limbs(value).into_iter().map(|limb| self.apply(Intrinsic::Ctpop, &[limb])).collect();
            let sum = counts.into_iter().reduce(|sum, count| self.binary(Opcode::Add, sum, count)).expect("a limb");
            return self.resize(sum, ty);
        }
        // Neighbouring fields are added until each byte holds its own count.
        let bits = bits.next_power_of_two().max(8);
        let value = self.resize(value, self.with_bits(ty, bits));
        let odd = self.by(Opcode::LShr, value, 1);
        let odd = self.masked(odd, repeated(bits, 0x55));
        let pairs = self.binary(Opcode::Sub, value, odd);
        let upper = self.by(Opcode::LShr, pairs, 2);
        let [lower, upper] = [pairs, upper].map(|half| self.masked(half, repeated(bits, 0x33)));
        let nibbles = self.binary(Opcode::Add, lower, upper);
        let upper = self.by(Opcode::LShr, nibbles, 4);
        let bytes = self.binary(Opcode::Add, nibbles, upper);
        let mut sum = self.masked(bytes, repeated(bits, 0x0f));
        if ty.is_vector() {
            for distance in (3..bits.ilog2()).map(|power| 1_u32 << power) {
                let moved = self.by(Opcode::Shl, sum, distance);
                sum = self.binary(Opcode::Add, sum, moved);
            }
        } else {
            sum = self.binary(Opcode::Mul, sum, self.m.const_int(repeated(bits, 1)));
        }
        let count = self.by(Opcode::LShr, sum, bits - 8);
        self.resize(count, ty)
    }

    /// `ctlz` or `cttz` of more than 64 bits.
    pub(super) fn count_zeros(&mut self, intrinsic: Intrinsic, value: Value) -> Value {
        let ty = self.ty(value);
        let bits = self.bits(ty);
        let mut limbs = self.limbs(value);
        let mut start = 0;
        if intrinsic == Intrinsic::Ctlz {
            limbs.reverse();
            start = i64::from(bits) - 64 * limbs.len() as i64;
        }
        let mut count = self.m.int(Type::I64, bits.into());
        for (index, &limb) in limbs.iter().enumerate().rev() {
            let own = self.apply(intrinsic, &[limb, Value::TRUE]);
            let total = self.by(Opcode::Add, own, start + 64 * index as i64);
            let is_zero = self.compare_with(IntPredicate::Eq, limb, 0);
            count = self.select(is_zero, count, total);
        }
        self.resize(count, ty)
    }

    pub(super) fn swap_bytes(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let bits = self.bits(ty);
        let padded = bits.next_multiple_of(64);
        let swapped: Vec<_> =
            self.limbs(value).into_iter().rev().map(|limb| self.apply(Intrinsic::Bswap, &[limb])).collect();
        let whole = self.join_limbs(&swapped, Type::int(padded));
        let lowered = self.by(Opcode::LShr, whole, padded - bits);
        self.resize(lowered, ty)
    }

    pub(super) fn reverse_bits(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let bits = self.bits(ty);
        let padded = if bits <= 8 { 8 } else { bits.next_multiple_of(16) };
        let mut value = self.resize(value, self.with_bits(ty, padded));
        if padded > 8 {
            value = self.apply(Intrinsic::Bswap, &[value]);
        }
        for (distance, mask) in [(4, 0x0f), (2, 0x33), (1, 0x55)] {
            let upper = self.by(Opcode::LShr, value, distance);
            let [lower, upper] = [value, upper].map(|half| self.masked(half, repeated(padded, mask)));
            let raised = self.by(Opcode::Shl, lower, distance);
            value = self.binary(Opcode::Or, raised, upper);
        }
        let lowered = self.by(Opcode::LShr, value, padded - bits);
        self.resize(lowered, ty)
    }

    pub(super) fn funnel_shift(&mut self, intrinsic: Intrinsic, [high, low, amount]: [Value; 3]) -> Value {
        let ty = self.ty(high);
        let bits = self.bits(ty);
        let is_left = intrinsic == Intrinsic::Fshl;
        let amount = if bits.is_power_of_two() {
            self.by(Opcode::And, amount, bits - 1)
        } else {
            self.by(Opcode::URem, amount, bits)
        };
        if bits == 1 || amount.is_zero() {
            return if is_left { high } else { low };
        }
        let (forward, backward, kept, entering) =
            if is_left { (Opcode::Shl, Opcode::LShr, high, low) } else { (Opcode::LShr, Opcode::Shl, low, high) };
        let kept = self.binary(forward, kept, amount);
        // In two steps, the shift is never by the whole width.
        let (entering, total) = if self.m.as_splat_int(amount).is_some() {
            (entering, bits)
        } else {
            (self.by(backward, entering, 1), bits - 1)
        };
        let rest = self.binary(Opcode::Sub, self.m.int(ty, total.into()), amount);
        let entered = self.binary(backward, entering, rest);
        self.binary(Opcode::Or, kept, entered)
    }
}
