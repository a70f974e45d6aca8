//! Sums, products, quotients and extremes in their canonical form.

use inbounds_ir::{Flags, IntPredicate, Opcode, Type};
use smallvec::{SmallVec, smallvec};

use super::expr::Operands;
use super::{Evolution, Expr, Kind};
use crate::known_bits::low_mask;
use crate::loops::Loop;
use crate::range::Range;

/// The most operands that a product of recurrences may have.
const DEGREE_LIMIT: usize = 8;

impl Evolution<'_> {
    pub fn add(&mut self, a: Expr, b: Expr) -> Expr {
        self.sum(&[a, b])
    }

    pub fn mul(&mut self, a: Expr, b: Expr) -> Expr {
        self.product(&[a, b])
    }

    pub fn negate(&mut self, expr: Expr) -> Expr {
        let factor = self.constant_like(-1, expr);
        self.mul(factor, expr)
    }

    /// For integers.
    pub fn sub(&mut self, a: Expr, b: Expr) -> Expr {
        let negated = self.negate(b);
        self.add(a, negated)
    }

    pub fn plus(&mut self, expr: Expr, amount: i128) -> Expr {
        let amount = self.constant_like(amount, expr);
        self.add(amount, expr)
    }

    fn flattened(&self, kind: Kind, operands: &[Expr]) -> Operands {
        let parts = |expr: &Expr| if self.kind(*expr) == kind { self.operands(*expr) } else { smallvec![*expr] };
        operands.iter().flat_map(parts).collect()
    }

    /// Interns a commutative operation, unless it has only one operand.
    fn sorted(&mut self, kind: Kind, mut operands: Operands) -> Expr {
        if let [only] = operands[..] {
            return only;
        }
        operands.sort_by(|&a, &b| self.order(a, b));
        let pointer = operands.iter().map(|&operand| self.node(operand).ty).find(|ty| ty.is_ptr());
        self.intern(kind, pointer.unwrap_or(self.node(operands[0]).ty), &operands)
    }

    /// A term as a constant factor and the rest.
    pub(super) fn split_factor(&mut self, term: Expr) -> (u128, Expr) {
        let node = self.node(term);
        match node.operands.first().and_then(|&first| self.as_constant(first)) {
            Some(factor) if node.kind == Kind::Mul => (factor, self.sorted(Kind::Mul, node.operands[1..].into())),
            _ => (1, term),
        }
    }

    /// Of the loops that operands recur in, the one that is entered last.
    fn latest_loop(&self, operands: &[Expr]) -> Option<Loop> {
        let loops = operands.iter().filter_map(|&operand| match self.kind(operand) {
            Kind::Recurrence(of, _) => Some(of),
            _ => None,
        });
        loops.max_by_key(|&of| self.dom.rpo_index(self.loops.header(of)))
    }

    pub(super) fn recurs_in(&self, expr: Expr, of: Loop) -> bool {
        matches!(self.kind(expr), Kind::Recurrence(own, _) if own == of)
    }

    pub fn sum(&mut self, operands: &[Expr]) -> Expr {
        let width = self.width(operands[0]);
        let mut constant = 0_u128;
        let mut scaled = SmallVec::<[(u128, Expr); 4]>::new();
        for term in self.flattened(Kind::Add, operands) {
            if let Some(bits) = self.as_constant(term) {
                constant = constant.wrapping_add(bits);
                continue;
            }
            let (factor, rest) = self.split_factor(term);
            match scaled.iter_mut().find(|(_, other)| *other == rest) {
                Some((total, _)) => *total = total.wrapping_add(factor) & low_mask(width),
                None => scaled.push((factor, rest)),
            }
        }
        let mut terms = Operands::new();
        for (factor, rest) in scaled.into_iter().filter(|&(factor, _)| factor != 0) {
            let factor_expr = self.constant(factor, width);
            terms.push(if factor == 1 { rest } else { self.mul(factor_expr, rest) });
        }
        if constant & low_mask(width) != 0 || terms.is_empty() {
            terms.push(self.constant(constant, width));
        }
        self.merge_recurrences(&terms).unwrap_or_else(|| self.sorted(Kind::Add, terms))
    }

    /// Adds up the recurrences of one loop and what is invariant in it, if that leaves fewer terms.
    fn merge_recurrences(&mut self, terms: &[Expr]) -> Option<Expr> {
        let of = self.latest_loop(terms)?;
        let (merged, mut rest): (Operands, Operands) =
            terms.iter().copied().partition(|&term| self.recurs_in(term, of) || self.is_invariant(term, of));
        if merged.len() < 2 {
            return None;
        }
        let mut columns = SmallVec::<[Operands; 2]>::new();
        for term in merged {
            let row = if self.recurs_in(term, of) { self.operands(term) } else { smallvec![term] };
            columns.resize(columns.len().max(row.len()), Operands::new());
            for (column, operand) in columns.iter_mut().zip(row) {
                column.push(operand);
            }
        }
        let operands: Operands = columns.iter().map(|column| self.sum(column)).collect();
        rest.push(self.recurrence(&operands, of, Flags::empty()));
        Some(if rest.len() == 1 { rest[0] } else { self.sum(&rest) })
    }

    pub fn product(&mut self, operands: &[Expr]) -> Expr {
        let width = self.width(operands[0]);
        let mut factors = self.flattened(Kind::Mul, operands);
        let constant =
            factors.iter().filter_map(|&factor| self.as_constant(factor)).fold(1, u128::wrapping_mul) & low_mask(width);
        factors.retain(|factor| self.as_constant(*factor).is_none());
        let scale = self.constant(constant, width);
        match factors[..] {
            _ if constant == 0 => return scale,
            [] => return scale,
            [only] if constant == 1 => return only,
            [only] if self.kind(only) == Kind::Add => {
                let terms: Operands = self.operands(only).into_iter().map(|term| self.mul(scale, term)).collect();
                return self.sum(&terms);
            }
            _ if constant != 1 => factors.push(scale),
            _ => {}
        }
        self.multiply_recurrences(&factors).unwrap_or_else(|| self.sorted(Kind::Mul, factors))
    }

    fn multiply_recurrences(&mut self, factors: &[Expr]) -> Option<Expr> {
        let of = self.latest_loop(factors)?;
        let mut rest: Operands = factors.into();
        let first = rest.remove(rest.iter().position(|&factor| self.recurs_in(factor, of))?);
        let other = rest.iter().position(|&factor| self.recurs_in(factor, of) || self.is_invariant(factor, of))?;
        let other = rest.remove(other);
        let left = self.operands(first);
        let right = if self.recurs_in(other, of) { self.operands(other) } else { smallvec![other] };
        if left.len() + right.len() > DEGREE_LIMIT + 1 || !self.is_small(first) || !self.is_small(other) {
            return None;
        }
        // C(n, i) C(n, j) is the sum over k of C(k, i) C(i, k - j) C(n, k).
        let choose = |n: usize, k: usize| (0..k).fold(1, |all, step| all * (n - step) / (step + 1));
        let mut columns = vec![Operands::new(); left.len() + right.len() - 1];
        for (i, &a) in left.iter().enumerate() {
            for (j, &b) in right.iter().enumerate() {
                for (k, column) in columns.iter_mut().enumerate().take(i + j + 1).skip(i.max(j)) {
                    let weight = self.constant_like((choose(k, i) * choose(i, k - j)) as i128, a);
                    column.push(self.product(&[weight, a, b]));
                }
            }
        }
        let operands: Operands = columns.iter().map(|column| self.sum(column)).collect();
        rest.push(self.recurrence(&operands, of, Flags::empty()));
        Some(self.product(&rest))
    }

    /// All operands are invariant in the loop.
    pub fn recurrence(&mut self, operands: &[Expr], of: Loop, flags: Flags) -> Expr {
        let len = operands.iter().rposition(|&operand| self.as_constant(operand) != Some(0)).map_or(1, |last| last + 1);
        if len == 1 {
            return operands[0];
        }
        let flags = if operands.len() == 2 { flags & (Flags::NUW | Flags::NSW) } else { Flags::empty() };
        self.intern(Kind::Recurrence(of, flags), self.node(operands[0]).ty, &operands[..len])
    }

    /// The unsigned quotient, rounded down.
    pub fn quotient(&mut self, dividend: Expr, divisor: Expr) -> Expr {
        let width = self.width(dividend);
        match (self.as_constant(dividend), self.as_constant(divisor)) {
            (Some(0), _) | (_, Some(1)) => return dividend,
            (Some(a), Some(b @ 1..)) => return self.constant(a / b, width),
            (_, Some(b @ 1..)) => {
                let (factor, rest) = self.split_factor(dividend);
                let fits = |own: Range| Range::exactly(factor, width).no_wrap(Opcode::Mul, own).contains(Flags::NUW);
                if factor.is_multiple_of(b) && fits(self.range(rest)) {
                    let factor = self.constant(factor / b, width);
                    return self.mul(factor, rest);
                }
                if let (Kind::UDiv, &[inner, first]) = (self.kind(dividend), &self.operands(dividend)[..])
                    && let Some(both) = self.as_constant(first).and_then(|first| first.checked_mul(b))
                    && both <= low_mask(width)
                {
                    let both = self.constant(both, width);
                    return self.quotient(inner, both);
                }
            }
            _ => {}
        }
        self.intern(Kind::UDiv, Type::int(width), &[dividend, divisor])
    }

    /// The unsigned quotient, rounded up. Adding `divisor - 1` first is only right where that cannot wrap.
    pub(super) fn quotient_up(&mut self, dividend: Expr, divisor: Expr) -> Expr {
        let padding = self.plus(divisor, -1);
        if self.range(dividend).no_wrap(Opcode::Add, self.range(padding)).contains(Flags::NUW) {
            let padded = self.add(dividend, padding);
            return self.quotient(padded, divisor);
        }
        let one = self.constant_like(1, dividend);
        let first = self.extreme(Kind::UMin, &[one, dividend]);
        let rest = self.sub(dividend, first);
        let rest = self.quotient(rest, divisor);
        self.add(first, rest)
    }

    /// A minimum or a maximum of integers.
    pub fn extreme(&mut self, kind: Kind, operands: &[Expr]) -> Expr {
        let wins = match kind {
            Kind::UMax => IntPredicate::Uge,
            Kind::SMax => IntPredicate::Sge,
            Kind::UMin => IntPredicate::Ule,
            _ => IntPredicate::Sle,
        };
        let mut kept = Operands::new();
        for operand in self.flattened(kind, operands) {
            if !kept.iter().any(|&other| self.always_holds(wins, other, operand)) {
                kept.retain(|other| !self.always_holds(wins, operand, *other));
                kept.push(operand);
            }
        }
        self.sorted(kind, kept)
    }

    /// The unsigned minimum, where `second` may be poison if `first` is zero.
    pub fn sequential_min(&mut self, first: Expr, second: Expr) -> Expr {
        if first == second || self.range(first).umax == 0 {
            return first;
        }
        let q = self.query();
        // Poison in a part of `first` makes that poison too, unless the part is guarded in the same way.
        let is_strict = !self.has_part(first, &|kind| kind == Kind::SequentialUMin);
        let may_be_poison = |kind| match kind {
            Kind::Unknown(value) => {
                !(q.is_not_poison(value) || (is_strict && self.has_part(first, &|own| own == kind)))
            }
            Kind::Recurrence(_, flags) => !flags.is_empty(),
            _ => kind == Kind::UDiv,
        };
        if !self.has_part(second, &may_be_poison) || self.range(first).umin > 0 {
            return self.extreme(Kind::UMin, &[first, second]);
        }
        self.intern(Kind::SequentialUMin, self.node(first).ty, &[first, second])
    }
}
