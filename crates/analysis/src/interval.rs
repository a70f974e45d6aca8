//! The exact set of values for which a comparison with a constant holds.

use inbounds_ir::{Int, IntPredicate};

use crate::known_bits::{KnownBits, low_mask};
use crate::range::Range;

/// From `first` up to `last`, going round through zero if need be. Never empty.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Interval {
    pub first: u128,
    pub last: u128,
    pub width: u32,
}

impl Interval {
    pub fn new(first: u128, last: u128, width: u32) -> Interval {
        Interval { first: first & low_mask(width), last: last & low_mask(width), width }
    }

    /// The `x` for which `x predicate bound` holds. `None` if there are none, or if the type is too wide.
    pub fn of_comparison(predicate: IntPredicate, bound: &Int) -> Option<Interval> {
        use IntPredicate::*;
        let width = bound.width();
        if width > KnownBits::MAX_WIDTH {
            return None;
        }
        let bound = bound.to_u128()?;
        let least: u128 = if predicate.is_signed() { 1 << (width - 1) } else { 0 };
        let most = least.wrapping_sub(1) & low_mask(width);
        let (first, last) = match predicate {
            Eq => (bound, bound),
            Ne => (bound.wrapping_add(1), bound.wrapping_sub(1)),
            Ult | Slt if bound != least => (least, bound.wrapping_sub(1)),
            Ugt | Sgt if bound != most => (bound.wrapping_add(1), most),
            Ule | Sle => (least, bound),
            Uge | Sge => (bound, most),
            _ => return None,
        };
        Some(Interval::new(first, last, width))
    }

    /// The distance of `value` from `first`, counting upwards.
    fn position(self, value: u128) -> u128 {
        value.wrapping_sub(self.first) & low_mask(self.width)
    }

    /// One less than the number of values.
    pub fn span(self) -> u128 {
        self.position(self.last)
    }

    pub fn is_full(self) -> bool {
        self.span() == low_mask(self.width)
    }

    pub fn contains(self, value: u128) -> bool {
        self.position(value) <= self.span()
    }

    pub fn includes(self, other: Interval) -> bool {
        self.is_full() || (self.contains(other.last) && self.position(other.first) <= self.position(other.last))
    }

    pub fn overlaps(self, other: Interval) -> bool {
        self.contains(other.first) || other.contains(self.first)
    }

    /// Every value with `amount` taken away.
    pub fn minus(self, amount: u128) -> Interval {
        Interval::new(self.first.wrapping_sub(amount), self.last.wrapping_sub(amount), self.width)
    }

    pub fn to_range(self) -> Range {
        Range::wrapping(self.first, self.last, self.width)
    }
}
