//! Tests whether a number is a multiple of a constant, without dividing.
//!
//! ```text
//! icmp eq (urem i32 %x, 3), 0    =>    icmp ule (mul i32 %x, 0xAAAAAAAB), 0x55555555
//! ```
//!
//! The product with the inverse of an odd divisor takes its multiples to their quotients, and so all other numbers
//! elsewhere. A rotation then moves any low bit that the even part forbids to the top.

use inbounds_ir::{IntPredicate, Intrinsic, Opcode};
use inbounds_passes::edit::Build;

use super::{Expander, Expansion};

/// Modulo 2^64, and so modulo each lower power of two.
pub fn inverse_of_odd(odd: i64) -> i64 {
    (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2_i64.wrapping_sub(odd.wrapping_mul(inverse))))
}

impl Expander<'_> {
    pub(super) fn test_for_multiple(&mut self) -> Expansion {
        let (predicate, remainder, zero) = self.f.as_icmp(self.at.into())?;
        let division = remainder.as_inst()?;
        let opcode = self.f.opcode(division);
        if !matches!(opcode, Opcode::URem | Opcode::SRem) || !predicate.is_equality() || !zero.is_zero() {
            return None;
        }
        let ty = self.ty(remainder);
        let bits = ty.int_width().filter(|bits| matches!(bits, 32 | 64))?;
        let divisor = self.m.as_i64(self.f.operand(division, 1)).filter(|&divisor| divisor > 0)?;
        if divisor.count_ones() == 1 || !self.f.has_one_use(division) {
            return None;
        }
        let twos = divisor.trailing_zeros();
        let mut quotient = self.by(Opcode::Mul, self.f.operand(division, 0), inverse_of_odd(divisor >> twos));
        let mut largest = (u64::MAX >> (64 - bits)) / divisor as u64;
        if opcode == Opcode::SRem {
            // The quotients go as far down as up, and are raised to start at 0.
            let reach = (i64::MAX >> (64 - bits)) / divisor;
            quotient = self.by(Opcode::Add, quotient, reach << twos);
            largest = 2 * reach as u64;
        }
        if twos > 0 {
            quotient = self.apply(Intrinsic::Fshr, &[quotient, quotient, self.m.int(ty, twos.into())]);
        }
        let order = if predicate == IntPredicate::Eq { IntPredicate::Ule } else { IntPredicate::Ugt };
        Some(self.compare_with(order, quotient, largest as i64))
    }
}
