//! The values that an integer may have, as an unsigned and a signed interval at once.

use inbounds_ir::{Flags, Int, IntPredicate, Opcode};

use crate::known_bits::{KnownBits, low_mask, sign_extend};

/// A value lies in both intervals, whose ends are included. Widths go up to [`KnownBits::MAX_WIDTH`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Range {
    pub umin: u128,
    pub umax: u128,
    pub smin: i128,
    pub smax: i128,
    pub width: u32,
}

impl Range {
    #[inline]
    pub fn full(width: u32) -> Range {
        let smax = low_mask(width - 1) as i128;
        Range { umin: 0, umax: low_mask(width), smin: -smax - 1, smax, width }
    }

    #[inline]
    pub fn exactly(bits: u128, width: u32) -> Range {
        let signed = sign_extend(bits, width);
        Range { umin: bits, umax: bits, smin: signed, smax: signed, width }
    }

    pub fn of_int(int: &Int) -> Option<Range> {
        if int.width() > KnownBits::MAX_WIDTH {
            return None;
        }
        Some(Range::exactly(int.to_u128()?, int.width()))
    }

    pub fn unsigned(umin: u128, umax: u128, width: u32) -> Range {
        let umax = umax.min(low_mask(width));
        if umin <= umax { Range::wrapping(umin, umax, width) } else { Range::full(width) }
    }

    pub fn signed(smin: i128, smax: i128, width: u32) -> Range {
        let full = Range::full(width);
        let smin = smin.max(full.smin);
        let smax = smax.min(full.smax);
        match (smin <= smax, (smin < 0) == (smax < 0)) {
            (false, _) => full,
            (true, false) => Range { smin, smax, ..full },
            (true, true) => Range { umin: smin as u128 & full.umax, umax: smax as u128 & full.umax, smin, smax, width },
        }
    }

    /// From `first` up to `last`, going round through zero if need be.
    pub fn wrapping(first: u128, last: u128, width: u32) -> Range {
        let first = first & low_mask(width);
        let last = last & low_mask(width);
        let mut range = Range::full(width);
        if first <= last {
            range.umin = first;
            range.umax = last;
        }
        if sign_extend(first, width) <= sign_extend(last, width) {
            range.smin = sign_extend(first, width);
            range.smax = sign_extend(last, width);
        }
        range
    }

    pub fn from_bits(bits: KnownBits) -> Range {
        let umin = bits.unsigned_min();
        let umax = bits.unsigned_max();
        Range { umin, umax, smin: bits.signed_min(), smax: bits.signed_max(), width: bits.width }
    }

    pub fn to_bits(self) -> KnownBits {
        KnownBits::between(self.umin, self.umax, self.width)
    }

    pub fn is_full(self) -> bool {
        self == Range::full(self.width)
    }

    pub fn constant(self) -> Option<Int> {
        (self.umin == self.umax).then(|| Int::from_u128(self.width, self.umin))
    }

    pub fn contains(self, bits: u128) -> bool {
        (self.umin..=self.umax).contains(&bits) && (self.smin..=self.smax).contains(&sign_extend(bits, self.width))
    }

    /// For a value that is in one of the two.
    pub fn either(self, other: Range) -> Range {
        let umin = self.umin.min(other.umin);
        let umax = self.umax.max(other.umax);
        Range { umin, umax, smin: self.smin.min(other.smin), smax: self.smax.max(other.smax), ..self }
    }

    /// For a value that is in both. If there is none, either will do.
    pub fn both(self, other: Range) -> Range {
        self.intersect(other).unwrap_or(self)
    }

    /// `None` if no value is in both.
    #[inline]
    pub fn intersect(self, other: Range) -> Option<Range> {
        let umin = self.umin.max(other.umin);
        let umax = self.umax.min(other.umax);
        let smin = self.smin.max(other.smin);
        let smax = self.smax.min(other.smax);
        if umin > umax || smin > smax {
            return None;
        } else if self.is_tight_within(umin, umax, smin, smax) {
            return Some(Range { umin, umax, smin, smax, ..self });
        }
        // Within the non-negative values, and within the negative ones, the two orders agree.
        let half = |low: i128, high: i128| {
            let bits = |value: i128| value as u128 & low_mask(self.width);
            let first = bits(low).max(umin);
            let last = bits(high).min(umax);
            (low <= high && first <= last).then(|| Range::wrapping(first, last, self.width))
        };
        match (half(smin.max(0), smax), half(smin, smax.min(-1))) {
            (Some(upper), Some(lower)) => Some(upper.either(lower)),
            (upper, lower) => upper.or(lower),
        }
    }

    /// Whether each interval already says all that the other does, in the two most frequent ways.
    #[inline]
    fn is_tight_within(self, umin: u128, umax: u128, smin: i128, smax: i128) -> bool {
        let is_non_negative = smin >= 0 && (smin as u128, smax as u128) == (umin, umax);
        is_non_negative || (umin == 0 && umax == low_mask(self.width) && smin < 0 && smax >= 0)
    }

    /// What is left of this range once `self predicate other` is known. `None` if that cannot hold.
    pub fn assuming(self, predicate: IntPredicate, other: Range) -> Option<Range> {
        use IntPredicate::*;
        let mut limit = Range::full(self.width);
        match predicate {
            Eq => limit = other,
            Ne if other.umin == other.umax => {
                if self.umin == self.umax {
                    return (self.umin != other.umin).then_some(self);
                }
                limit.umin = self.umin + u128::from(self.umin == other.umin);
                limit.umax = self.umax - u128::from(self.umax == other.umin);
                limit.smin = self.smin + i128::from(self.smin == other.smin);
                limit.smax = self.smax - i128::from(self.smax == other.smin);
            }
            Ne => {}
            Ugt => limit.umin = other.umin.checked_add(1)?,
            Uge => limit.umin = other.umin,
            Ult => limit.umax = other.umax.checked_sub(1)?,
            Ule => limit.umax = other.umax,
            Sgt => limit.smin = other.smin.checked_add(1)?,
            Sge => limit.smin = other.smin,
            Slt => limit.smax = other.smax.checked_sub(1)?,
            Sle => limit.smax = other.smax,
        }
        self.intersect(limit)
    }

    /// The outcome of a comparison, if it is the same for all values.
    pub fn compare(self, predicate: IntPredicate, other: Range) -> Option<bool> {
        use IntPredicate::*;
        let decide = |always: bool, never: bool| (always || never).then_some(always);
        match predicate {
            Eq => decide(self.umin == self.umax && self == other, self.intersect(other).is_none()),
            Ult => decide(self.umax < other.umin, self.umin >= other.umax),
            Slt => decide(self.smax < other.smin, self.smin >= other.smax),
            Ugt | Sgt => other.compare(predicate.swapped(), self),
            _ => self.compare(predicate.inverse(), other).map(|holds| !holds),
        }
    }

    /// The least and the greatest exact result of `add`, `sub` or `mul` on the unsigned values, where `u128` has them.
    fn unsigned_extremes(self, opcode: Opcode, other: Range) -> (Option<u128>, Option<u128>) {
        match opcode {
            Opcode::Add => (self.umin.checked_add(other.umin), self.umax.checked_add(other.umax)),
            Opcode::Sub => (self.umin.checked_sub(other.umax), self.umax.checked_sub(other.umin)),
            _ => (self.umin.checked_mul(other.umin), self.umax.checked_mul(other.umax)),
        }
    }

    fn signed_extremes(self, opcode: Opcode, other: Range) -> Option<(i128, i128)> {
        Some(match opcode {
            Opcode::Add => (self.smin.checked_add(other.smin)?, self.smax.checked_add(other.smax)?),
            Opcode::Sub => (self.smin.checked_sub(other.smax)?, self.smax.checked_sub(other.smin)?),
            _ => {
                let product = |a: i128, b: i128| {
                    if self.width <= 64 { Some(i128::from(a as i64) * i128::from(b as i64)) } else { a.checked_mul(b) }
                };
                let a = product(self.smin, other.smin)?;
                let b = product(self.smin, other.smax)?;
                let c = product(self.smax, other.smin)?;
                let d = product(self.smax, other.smax)?;
                (a.min(b).min(c).min(d), a.max(b).max(c).max(d))
            }
        })
    }

    /// Which of `NUW` and `NSW` an `add`, `sub` or `mul` of the two keeps for all values.
    pub fn no_wrap(self, opcode: Opcode, other: Range) -> Flags {
        let full = Range::full(self.width);
        let mut flags = Flags::empty();
        flags.set(
            Flags::NUW,
            matches!(self.unsigned_extremes(opcode, other), (Some(_), Some(most)) if most <= full.umax),
        );
        flags.set(
            Flags::NSW,
            self.signed_extremes(opcode, other).is_some_and(|(least, most)| least >= full.smin && most <= full.smax),
        );
        flags
    }

    fn arithmetic(self, opcode: Opcode, flags: Flags, other: Range) -> Range {
        if opcode != Opcode::Mul && !flags.intersects(Flags::NUW | Flags::NSW) && (self.is_full() || other.is_full()) {
            return Range::full(self.width);
        }
        let width = self.width;
        let flags = flags | self.no_wrap(opcode, other);
        let mut result = Range::full(width);
        if flags.contains(Flags::NUW) {
            let (least, most) = self.unsigned_extremes(opcode, other);
            result = Range::unsigned(least.unwrap_or(0), most.unwrap_or(u128::MAX), width);
        }
        if let Some((least, most)) = self.signed_extremes(opcode, other) {
            if flags.contains(Flags::NSW) {
                result = result.both(Range::signed(least, most, width));
            } else if most.abs_diff(least) < low_mask(width) {
                result = result.both(Range::wrapping(least as u128, most as u128, width));
            }
        }
        if let (Opcode::Add, (Some(least), Some(most))) = (opcode, self.unsigned_extremes(opcode, other))
            && most - least < low_mask(width)
        {
            result = result.both(Range::wrapping(least, most, width));
        }
        result
    }

    /// The results of an integer operation, apart from poison.
    pub fn binary(self, opcode: Opcode, flags: Flags, other: Range) -> Range {
        let width = self.width;
        let least_shift = other.umin.min(u128::from(width - 1)) as u32;
        let most_shift = other.umax.min(u128::from(width - 1)) as u32;
        match opcode {
            Opcode::Add | Opcode::Sub | Opcode::Mul => self.arithmetic(opcode, flags, other),
            Opcode::Or if flags.contains(Flags::DISJOINT) => {
                self.arithmetic(Opcode::Add, Flags::NUW | Flags::NSW, other)
            }
            Opcode::Shl => {
                // A shift into the sign bit is no signed multiplication by a positive factor.
                let flags = if most_shift + 1 < width { flags } else { flags & Flags::NUW };
                let product =
                    self.arithmetic(Opcode::Mul, flags, Range::unsigned(1 << least_shift, 1 << most_shift, width));
                product.both(Range::unsigned(0, low_mask(width) & !low_mask(least_shift), width))
            }
            Opcode::LShr => Range::unsigned(self.umin >> most_shift, self.umax >> least_shift, width),
            Opcode::AShr => {
                let least = (self.smin >> least_shift).min(self.smin >> most_shift);
                Range::signed(least, (self.smax >> least_shift).max(self.smax >> most_shift), width)
            }
            Opcode::UDiv => Range::unsigned(self.umin / other.umax.max(1), self.umax / other.umin.max(1), width),
            Opcode::URem => Range::unsigned(0, self.umax.min(other.umax.saturating_sub(1)), width),
            Opcode::SDiv => self.signed_quotient(other).unwrap_or(Range::full(width)),
            Opcode::SRem => {
                let bound = other.smin.unsigned_abs().max(other.smax.unsigned_abs()).saturating_sub(1) as i128;
                Range::signed(self.smin.min(0).max(-bound), self.smax.max(0).min(bound), width)
            }
            Opcode::And => Range::unsigned(0, self.umax.min(other.umax), width)
                .both(Range::from_bits(self.to_bits().and(other.to_bits()))),
            Opcode::Or => Range::unsigned(self.umin.max(other.umin), u128::MAX, width)
                .both(Range::from_bits(self.to_bits().or(other.to_bits()))),
            _ => Range::from_bits(self.to_bits().xor(other.to_bits())),
        }
    }

    fn signed_quotient(self, other: Range) -> Option<Range> {
        // The extremes come from the ends of the dividend, and from the divisors that are furthest from and nearest to
        // 0.
        let divisors = [other.smin, other.smax, 1, -1]
            .into_iter()
            .filter(|divisor| *divisor != 0 && (other.smin..=other.smax).contains(divisor));
        let quotients =
            divisors.flat_map(|divisor| [self.smin.saturating_div(divisor), self.smax.saturating_div(divisor)]);
        Some(Range::signed(quotients.clone().min()?, quotients.max()?, self.width))
    }

    pub fn zext(self, width: u32) -> Range {
        Range::unsigned(self.umin, self.umax, width)
    }

    pub fn sext(self, width: u32) -> Range {
        Range::signed(self.smin, self.smax, width)
    }

    pub fn trunc(self, width: u32) -> Range {
        let span = |first: u128, last: u128| {
            if last.wrapping_sub(first) < low_mask(width) {
                Range::wrapping(first, last, width)
            } else {
                Range::full(width)
            }
        };
        span(self.umin, self.umax).both(span(self.smin as u128, self.smax as u128))
    }
}

impl KnownBits {
    /// The outcome of a comparison, if these bits decide it.
    pub fn compare(self, predicate: IntPredicate, other: KnownBits) -> Option<bool> {
        if predicate.is_equality() && (self.zeros & other.ones) | (self.ones & other.zeros) != 0 {
            return Some(predicate == IntPredicate::Ne);
        }
        Range::from_bits(self).compare(predicate, Range::from_bits(other))
    }
}
