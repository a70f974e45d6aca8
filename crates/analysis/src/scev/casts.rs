//! Changes of width, pointers as integers, and values after a number of iterations.

use inbounds_ir::{Flags, Type};

use super::expr::Operands;
use super::{Evolution, Expr, Kind};
use crate::known_bits::{KnownBits, low_mask};
use crate::loops::Loop;

/// The inverse of an odd number, modulo any power of two.
pub(super) fn odd_inverse(odd: u128) -> u128 {
    // Newton's iteration doubles the number of right bits, and an odd number is its own inverse in three.
    (0..6).fold(odd, |guess, _| guess.wrapping_mul(2_u128.wrapping_sub(odd.wrapping_mul(guess))))
}

impl Evolution<'_> {
    /// Truncates or extends an integer.
    pub fn resize(&mut self, expr: Expr, width: u32, signed: bool) -> Expr {
        let own = self.width(expr);
        if own == width {
            return expr;
        } else if let Some(bits) =
            if signed { self.as_signed(expr).map(|value| value as u128) } else { self.as_constant(expr) }
        {
            return self.constant(bits, width);
        }
        let simpler = self
            .nested(|this| if width < own { this.narrowed(expr, width) } else { this.widened(expr, width, signed) });
        let kind = if width < own {
            Kind::Trunc
        } else if signed {
            Kind::SExt
        } else {
            Kind::ZExt
        };
        simpler.flatten().unwrap_or_else(|| self.intern(kind, Type::int(width), &[expr]))
    }

    fn resize_all(&mut self, operands: &[Expr], width: u32, signed: bool) -> Operands {
        operands.iter().map(|&operand| self.resize(operand, width, signed)).collect()
    }

    fn narrowed(&mut self, expr: Expr, width: u32) -> Option<Expr> {
        let kind = self.kind(expr);
        let operands = self.operands(expr);
        match kind {
            Kind::Trunc | Kind::ZExt | Kind::SExt => Some(self.resize(operands[0], width, kind == Kind::SExt)),
            Kind::Add | Kind::Mul => {
                let parts = self.resize_all(&operands, width, false);
                let casts = parts.iter().filter(|&&part| self.kind(part) == Kind::Trunc).count();
                (casts < 2).then(|| if kind == Kind::Add { self.sum(&parts) } else { self.product(&parts) })
            }
            Kind::Recurrence(of, _) => {
                let parts = self.resize_all(&operands, width, false);
                Some(self.recurrence(&parts, of, Flags::empty()))
            }
            _ => (self.trailing_zeros(expr) >= width).then(|| self.constant(0, width)),
        }
    }

    fn widened(&mut self, expr: Expr, width: u32, signed: bool) -> Option<Expr> {
        let kind = self.kind(expr);
        let operands = self.operands(expr);
        let flag = if signed { Flags::NSW } else { Flags::NUW };
        match (kind, signed) {
            (Kind::ZExt, _) | (Kind::SExt, true) => return Some(self.resize(operands[0], width, kind == Kind::SExt)),
            (Kind::Trunc, _) => {
                let source = self.range(operands[0]);
                let kept = source.trunc(self.width(expr));
                let loses_nothing = if signed {
                    (kept.smin, kept.smax) == (source.smin, source.smax)
                } else {
                    kept.umax == source.umax
                };
                if loses_nothing {
                    return Some(self.resize(operands[0], width, signed));
                }
            }
            (Kind::Add | Kind::Mul, _) if self.no_wrap(expr).contains(flag) => {
                let parts = self.resize_all(&operands, width, signed);
                return Some(if kind == Kind::Add { self.sum(&parts) } else { self.product(&parts) });
            }
            (Kind::Recurrence(of, _), _) if operands.len() == 2 => {
                if self.no_wrap(expr).contains(flag) {
                    let parts = self.resize_all(&operands, width, signed);
                    return Some(self.recurrence(&parts, of, flag | Flags::NSW));
                } else if !signed && self.as_affine(expr).is_some_and(|affine| self.stays_within(affine, false)) {
                    let parts = [self.resize(operands[0], width, false), self.resize(operands[1], width, true)];
                    return Some(self.recurrence(&parts, of, Flags::NSW));
                }
            }
            (Kind::UDiv, false) => {
                let parts = self.resize_all(&operands, width, false);
                return Some(self.quotient(parts[0], parts[1]));
            }
            (Kind::UMin | Kind::UMax, false) | (Kind::SMin | Kind::SMax, true) => {
                let parts = self.resize_all(&operands, width, signed);
                return Some(self.extreme(kind, &parts));
            }
            _ => {}
        }
        (signed && self.range(expr).smin >= 0).then(|| self.resize(expr, width, false))
    }

    /// An integer as it is, and a pointer as its address, if offsets reach all of its bits.
    pub fn as_integer(&mut self, expr: Expr) -> Option<Expr> {
        let Some(space) = self.node(expr).ty.address_space() else { return Some(expr) };
        let width = self.width(expr);
        if self.m.layout.is_non_integral(space) || self.m.layout.pointer_bits(space) != width {
            return None;
        }
        match self.kind(expr) {
            Kind::Unknown(value) if value.is_zero() => Some(self.constant(0, width)),
            Kind::Unknown(_) => Some(self.intern(Kind::PtrToInt, Type::int(width), &[expr])),
            _ => {
                let integer = self.rebuild(expr, |this, operand| this.as_integer(operand).unwrap_or(operand));
                self.node(integer).ty.is_int().then_some(integer)
            }
        }
    }

    /// The value of a recurrence with these operands after `iterations` back edges.
    pub fn after_iterations(&mut self, operands: &[Expr], iterations: Expr) -> Option<Expr> {
        let mut terms: Operands = smallvec::smallvec![operands[0]];
        for (degree, &operand) in operands.iter().enumerate().skip(1) {
            let weight = self.binomial(iterations, degree as u32, self.width(operand))?;
            terms.push(self.mul(operand, weight));
        }
        Some(self.sum(&terms))
    }

    /// `n` choose `k`, modulo `2^width`. The twos of `k!` are divided out in a wider type, and the rest is inverted.
    fn binomial(&mut self, n: Expr, k: u32, width: u32) -> Option<Expr> {
        let factorial = (1..=u128::from(k)).try_fold(1, u128::checked_mul)?;
        let twos = factorial.trailing_zeros();
        let wide = width + twos;
        if wide > KnownBits::MAX_WIDTH {
            return None;
        }
        let n = self.resize(n, wide, false);
        let factors: Operands = (0..k).map(|less| self.plus(n, -i128::from(less))).collect();
        let falling = self.product(&factors);
        let divisor = self.constant(1 << twos, wide);
        if !self.is_small(falling) {
            return None;
        }
        let halved = self.quotient(falling, divisor);
        let halved = self.resize(halved, width, false);
        let inverse = self.constant(odd_inverse(factorial >> twos) & low_mask(width), width);
        Some(self.mul(inverse, halved))
    }

    /// The expression as a block of `scope` sees it: recurrences of counted loops that have ended have their last
    /// value.
    pub fn seen_from(&mut self, expr: Expr, scope: Option<Loop>) -> Expr {
        let expr = self.rebuild(expr, |this, operand| this.seen_from(operand, scope));
        let Kind::Recurrence(of, _) = self.kind(expr) else { return expr };
        if scope.is_some_and(|scope| self.loops.encloses(of, scope)) {
            return expr;
        }
        let last = self.nested(|this| {
            let iterations = this.counts(of)?.exact?;
            let iterations = this.seen_from(iterations, scope);
            this.after_iterations(&this.operands(expr), iterations)
        });
        last.flatten().filter(|&last| self.is_small(last)).unwrap_or(expr)
    }
}
