//! Which bits of an integer are known, and how operations carry that along.

use inbounds_ir::{Flags, Int, Opcode};

/// For a vector, what holds in every lane. Of a value that is poison, anything may be said.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct KnownBits {
    pub zeros: u128,
    pub ones: u128,
    pub width: u32,
}

/// The lowest `count` bits.
#[inline]
pub fn low_mask(count: u32) -> u128 {
    u128::MAX.unbounded_shr(128 - count.min(128))
}

/// The signed value of the low `width` bits.
#[inline]
pub fn sign_extend(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

impl KnownBits {
    pub const MAX_WIDTH: u32 = 128;

    #[inline]
    pub fn unknown(width: u32) -> KnownBits {
        KnownBits { zeros: 0, ones: 0, width }
    }

    #[inline]
    pub fn exactly(bits: u128, width: u32) -> KnownBits {
        KnownBits { zeros: !bits & low_mask(width), ones: bits & low_mask(width), width }
    }

    /// What all values from `low` to `high`, unsigned, have in common.
    pub fn between(low: u128, high: u128, width: u32) -> KnownBits {
        KnownBits::exactly(low, width).only(!low_mask(128 - (low ^ high).leading_zeros()))
    }

    #[inline]
    pub fn mask(self) -> u128 {
        low_mask(self.width)
    }

    #[inline]
    pub fn sign_bit(self) -> u128 {
        1 << (self.width - 1)
    }

    /// Forgets all bits but `kept`.
    #[inline]
    pub fn only(self, kept: u128) -> KnownBits {
        KnownBits { zeros: self.zeros & kept, ones: self.ones & kept, ..self }
    }

    pub fn is_unknown(self) -> bool {
        self.zeros | self.ones == 0
    }

    #[inline]
    pub fn constant(self) -> Option<Int> {
        (self.zeros ^ self.ones == self.mask()).then(|| Int::from_u128(self.width, self.ones))
    }

    pub fn is_negative(self) -> bool {
        self.ones & self.sign_bit() != 0
    }

    pub fn is_non_negative(self) -> bool {
        self.zeros & self.sign_bit() != 0
    }

    #[inline]
    pub fn unsigned_min(self) -> u128 {
        self.ones
    }

    #[inline]
    pub fn unsigned_max(self) -> u128 {
        !self.zeros & self.mask()
    }

    pub fn signed_min(self) -> i128 {
        sign_extend(self.ones | self.sign_bit() & !self.zeros, self.width)
    }

    pub fn signed_max(self) -> i128 {
        sign_extend(self.unsigned_max() & !(self.sign_bit() & !self.ones), self.width)
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    pub fn leading_zeros(self) -> u32 {
        (self.zeros << (128 - self.width)).leading_ones()
    }

    pub fn leading_ones(self) -> u32 {
        self.not().leading_zeros()
    }

    /// How many of the top bits are sure to equal the sign.
    pub fn sign_bits(self) -> u32 {
        self.leading_zeros().max(self.leading_ones()).max(1)
    }

    /// For a value that is one of the two.
    #[inline]
    pub fn either(self, other: KnownBits) -> KnownBits {
        KnownBits { zeros: self.zeros & other.zeros, ones: self.ones & other.ones, ..self }
    }

    /// For a value of which both hold. If they disagree, the value is poison or never computed.
    #[inline]
    pub fn both(self, other: KnownBits) -> KnownBits {
        let zeros = self.zeros | other.zeros;
        KnownBits { zeros, ones: (self.ones | other.ones) & !zeros, ..self }
    }

    pub fn with_zeros(self, zeros: u128) -> KnownBits {
        self.both(KnownBits { zeros: zeros & self.mask(), ones: 0, ..self })
    }

    pub fn with_ones(self, ones: u128) -> KnownBits {
        self.not().with_zeros(ones).not()
    }

    pub fn with_leading_zeros(self, count: u32) -> KnownBits {
        self.with_zeros(!low_mask(self.width.saturating_sub(count)))
    }

    #[inline]
    #[expect(clippy::should_implement_trait, reason = "named after the instruction, like its neighbours")]
    pub fn not(self) -> KnownBits {
        KnownBits { zeros: self.ones, ones: self.zeros, ..self }
    }

    pub fn and(self, other: KnownBits) -> KnownBits {
        KnownBits { zeros: self.zeros | other.zeros, ones: self.ones & other.ones, ..self }
    }

    pub fn or(self, other: KnownBits) -> KnownBits {
        self.not().and(other.not()).not()
    }

    pub fn xor(self, other: KnownBits) -> KnownBits {
        KnownBits::exactly(self.ones ^ other.ones, self.width)
            .only((self.zeros | self.ones) & (other.zeros | other.ones))
    }

    /// A bit of a sum is known if both its inputs are, and the least and the greatest sum carry alike into it.
    fn sum_with_carry(self, other: KnownBits, carry: u128) -> KnownBits {
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let greatest = self.unsigned_max().wrapping_add(other.unsigned_max()).wrapping_add(carry);
        KnownBits::exactly(least, self.width)
            .only((self.zeros | self.ones) & (other.zeros | other.ones) & !(least ^ greatest))
    }

    pub fn plus(self, other: KnownBits) -> KnownBits {
        self.sum_with_carry(other, 0)
    }

    pub fn minus(self, other: KnownBits) -> KnownBits {
        self.sum_with_carry(other.not(), 1)
    }

    pub fn times(self, other: KnownBits) -> KnownBits {
        let known_low = |bits: KnownBits| (bits.zeros | bits.ones).trailing_ones();
        let exact_low = (known_low(self) + other.trailing_zeros()).min(known_low(other) + self.trailing_zeros());
        let product = KnownBits::exactly(self.ones.wrapping_mul(other.ones), self.width).only(low_mask(exact_low));
        match self.unsigned_max().checked_mul(other.unsigned_max()).filter(|&most| most <= self.mask()) {
            Some(most) => product.both(KnownBits::between(0, most, self.width)),
            None => product,
        }
    }

    /// `amount` is below the width, here and in the other shifts.
    pub fn shift_left(self, amount: u32) -> KnownBits {
        KnownBits { zeros: self.zeros << amount | low_mask(amount), ones: self.ones << amount, ..self }
            .only(self.mask())
    }

    pub fn shift_right(self, amount: u32) -> KnownBits {
        KnownBits { zeros: self.zeros >> amount, ones: self.ones >> amount, ..self }.with_leading_zeros(amount)
    }

    pub fn shift_right_signed(self, amount: u32) -> KnownBits {
        let shift = |bits| (sign_extend(bits, self.width) >> amount) as u128;
        KnownBits { zeros: shift(self.zeros), ones: shift(self.ones), ..self }.only(self.mask())
    }

    /// Any of the three shifts, by an amount that is only partly known.
    pub fn shifted(self, opcode: Opcode, flags: Flags, amount: KnownBits) -> KnownBits {
        let shift = |bits: KnownBits, count: u128| match opcode {
            Opcode::Shl => bits.shift_left(count as u32),
            Opcode::LShr => bits.shift_right(count as u32),
            _ => bits.shift_right_signed(count as u32),
        };
        let least = amount.unsigned_min();
        let most = amount.unsigned_max().min(u128::from(self.width - 1));
        let bits = if most.saturating_sub(least) > 16 {
            // Only the run of bits at the end where more of them come in survives every amount.
            let run = match opcode {
                Opcode::Shl => low_mask(self.trailing_zeros()),
                Opcode::LShr => !low_mask(self.width - self.leading_zeros()),
                _ => !low_mask(self.width - self.sign_bits()),
            };
            Some(shift(self.only(run), least))
        } else {
            let possible =
                (least..=most).filter(|count| count & amount.zeros == 0 && count & amount.ones == amount.ones);
            possible.map(|count| shift(self, count)).reduce(KnownBits::either)
        };
        let keeps_sign = opcode == Opcode::Shl && flags.contains(Flags::NSW);
        bits.unwrap_or(self.only(0)).both(self.only(if keeps_sign { self.sign_bit() } else { 0 }))
    }

    pub fn zext_or_trunc(self, width: u32) -> KnownBits {
        KnownBits { zeros: self.zeros | !self.mask(), ones: self.ones, width }.only(low_mask(width))
    }

    pub fn sext_or_trunc(self, width: u32) -> KnownBits {
        let extend = |bits| sign_extend(bits, self.width) as u128;
        KnownBits { zeros: extend(self.zeros), ones: extend(self.ones), width }.only(low_mask(width))
    }
}
