//! Ranges, trailing zeros and no-wrap flags of expressions.

use inbounds_ir::{AttrKind, Flags, IntPredicate, Opcode};

use super::expr::Affine;
use super::{Evolution, Expr, Kind};
use crate::known_bits::low_mask;
use crate::range::Range;

impl Evolution<'_> {
    /// The values that an expression can have anywhere.
    pub fn range(&mut self, expr: Expr) -> Range {
        if let Some(range) = self.ranges[expr] {
            return range;
        }
        let range = self.range_by(expr, &mut Self::range);
        // The range of a recurrence gets better once its loop is counted.
        if !self.has_part(expr, &|kind| matches!(kind, Kind::Recurrence(of, _) if !self.is_settled(of))) {
            self.ranges[expr] = Some(range);
        }
        range
    }

    /// The range that follows from those which `part` gives for the operands.
    pub(super) fn range_by(&mut self, expr: Expr, part: &mut dyn FnMut(&mut Self, Expr) -> Range) -> Range {
        let kind = self.kind(expr);
        let width = self.width(expr);
        let full = Range::full(width);
        let ranges: smallvec::SmallVec<[Range; 3]> =
            self.operands(expr).into_iter().map(|operand| part(self, operand)).collect();
        let fold = |combine: &dyn Fn(Range, Range) -> Range| ranges.iter().copied().reduce(combine).unwrap_or(full);
        let range = match kind {
            Kind::Constant(bits) => return Range::exactly(bits, width),
            Kind::VScale => {
                let attrs = self.m.function_attrs(self.m.function_info(self.f.id()).attrs);
                let limits = attrs.int(AttrKind::VScaleRange).map(|packed| (packed >> 32, packed as u32));
                match limits {
                    Some((least, most @ 1..)) if u128::from(most) <= full.umax => {
                        Range::unsigned(least.into(), most.into(), width)
                    }
                    _ => Range::unsigned(1, full.umax, width),
                }
            }
            Kind::Trunc => ranges[0].trunc(width),
            Kind::ZExt => ranges[0].zext(width),
            Kind::SExt => ranges[0].sext(width),
            Kind::PtrToInt => ranges[0],
            Kind::Add => fold(&|a, b| a.binary(Opcode::Add, Flags::empty(), b)),
            Kind::Mul => fold(&|a, b| a.binary(Opcode::Mul, Flags::empty(), b)),
            Kind::UDiv => ranges[0].binary(Opcode::UDiv, Flags::empty(), ranges[1]),
            Kind::UMax => fold(&|a, b| a.either(b).both(Range::unsigned(a.umin.max(b.umin), full.umax, width))),
            Kind::SMax => fold(&|a, b| a.either(b).both(Range::signed(a.smin.max(b.smin), full.smax, width))),
            Kind::SMin => fold(&|a, b| a.either(b).both(Range::signed(full.smin, a.smax.min(b.smax), width))),
            Kind::UMin | Kind::SequentialUMin => {
                fold(&|a, b| a.either(b).both(Range::unsigned(0, a.umax.min(b.umax), width)))
            }
            Kind::Recurrence(of, flags) if ranges.len() == 2 => {
                recurrence_range(ranges[0], ranges[1], flags, self.counts(of).and_then(|counts| counts.constant_max))
            }
            Kind::Recurrence(..) => full,
            Kind::Unknown(value) => {
                let q = self.query();
                let found = [q.range(value), q.known_bits(value).map(Range::from_bits)];
                return found.into_iter().flatten().filter(|range| range.width == width).fold(full, Range::both);
            }
        };
        let zeros = low_mask(self.trailing_zeros(expr).min(width - 1));
        range.both(Range { umax: range.umax & !zeros, smax: range.smax & !(zeros as i128), ..range })
    }

    pub fn trailing_zeros(&self, expr: Expr) -> u32 {
        if let Some(zeros) = self.zeros[expr].get() {
            return zeros;
        }
        let node = self.node(expr);
        let width = self.width(expr);
        let parts = node.operands.iter().map(|&operand| self.trailing_zeros(operand));
        let zeros = match node.kind {
            Kind::Constant(bits) => bits.trailing_zeros(),
            Kind::Unknown(value) => self.query().known_bits(value).map_or(0, |bits| bits.trailing_zeros()),
            Kind::VScale | Kind::UDiv => 0,
            Kind::Mul => parts.sum(),
            _ => parts.min().unwrap_or(0),
        };
        self.zeros[expr].set(Some(zeros.min(width)));
        zeros.min(width)
    }

    /// Which of `NUW` and `NSW` hold for a sum, a product or a recurrence.
    pub fn no_wrap(&mut self, expr: Expr) -> Flags {
        let operands = self.operands(expr);
        let opcode = match self.kind(expr) {
            Kind::Add => Opcode::Add,
            Kind::Mul => Opcode::Mul,
            _ => return self.as_affine(expr).map_or(Flags::empty(), |affine| self.affine_flags(affine)),
        };
        let mut flags = Flags::NUW | Flags::NSW;
        let mut partial = self.range(operands[0]);
        for &operand in &operands[1..] {
            let next = self.range(operand);
            flags &= partial.no_wrap(opcode, next);
            partial = partial.binary(opcode, Flags::empty(), next);
        }
        flags
    }

    pub(super) fn affine_flags(&mut self, affine: Affine) -> Flags {
        let mut flags = affine.flags;
        if !flags.contains(Flags::NSW) && self.stays_within(affine, true) {
            flags |= Flags::NSW;
        }
        if !flags.contains(Flags::NUW)
            && self.range(affine.step).smin >= 0
            && ((flags.contains(Flags::NSW) && self.range(affine.start).smin >= 0) || self.stays_within(affine, false))
        {
            flags |= Flags::NUW;
        }
        flags
    }

    /// Whether the loop ends before signed steps can carry the recurrence out of the signed, or the unsigned, values.
    pub(super) fn stays_within(&mut self, affine: Affine, signed: bool) -> bool {
        let Some(iterations) = self.counts(affine.of).and_then(|counts| counts.constant_max) else { return false };
        let start = self.range(affine.start);
        let step = self.range(affine.step);
        swept(start, step, iterations, signed).is_some()
    }

    /// Whether a comparison of integers holds wherever both are defined.
    pub fn always_holds(&mut self, predicate: IntPredicate, a: Expr, b: Expr) -> bool {
        self.holds_by(predicate, a, b, &mut Self::range)
    }

    pub(super) fn holds_by(
        &mut self,
        predicate: IntPredicate,
        a: Expr,
        b: Expr,
        range: &mut dyn FnMut(&mut Self, Expr) -> Range,
    ) -> bool {
        use IntPredicate::*;
        if a == b {
            return predicate.holds_for(std::cmp::Ordering::Equal);
        } else if matches!(predicate, Ugt | Uge | Sgt | Sge) {
            return self.holds_by(predicate.swapped(), b, a, range);
        }
        let left = range(self, a);
        let right = range(self, b);
        if let Some(outcome) = left.compare(predicate, right) {
            return outcome;
        }
        let is_among = |part, whole, kind| self.kind(whole) == kind && self.node(whole).operands.contains(&part);
        match predicate {
            Ule if is_among(a, b, Kind::UMax) || is_among(b, a, Kind::UMin) => return true,
            Sle if is_among(a, b, Kind::SMax) || is_among(b, a, Kind::SMin) => return true,
            _ => {}
        }
        let Some(gap) = self.constant_gap(a, b) else { return false };
        if predicate.is_equality() || gap == 0 {
            return predicate.holds_for(0.cmp(&gap));
        }
        let gap = Range::exactly(gap, left.width);
        let flag = if predicate.is_signed() { Flags::NSW } else { Flags::NUW };
        (!predicate.is_signed() || gap.smin > 0)
            && (left.no_wrap(Opcode::Add, gap) | right.no_wrap(Opcode::Sub, gap)).contains(flag)
    }

    /// `b - a`, if the two differ only in a constant term.
    pub(super) fn constant_gap(&self, a: Expr, b: Expr) -> Option<u128> {
        let left = self.node(a);
        let right = self.node(b);
        if let (Kind::Recurrence(x, _), Kind::Recurrence(y, _)) = (left.kind, right.kind) {
            if x != y || left.operands[1..] != right.operands[1..] {
                return None;
            }
            return self.constant_gap(left.operands[0], right.operands[0]);
        }
        let [(own, left), (other, right)] = [&a, &b].map(|expr| {
            let node = self.node(*expr);
            let terms = if node.kind == Kind::Add { &node.operands[..] } else { std::slice::from_ref(expr) };
            self.as_constant(terms[0]).map_or((0, terms), |constant| (constant, &terms[1..]))
        });
        (left == right).then(|| other.wrapping_sub(own) & low_mask(self.width(a)))
    }
}

/// The values that up to `iterations` signed steps reach, if they never wrap in the signed, or the unsigned, order.
fn swept(start: Range, step: Range, iterations: u128, signed: bool) -> Option<Range> {
    let up = step.smax.max(0).unsigned_abs().checked_mul(iterations)?;
    let down = step.smin.min(0).unsigned_abs().checked_mul(iterations)?;
    let full = Range::full(start.width);
    if signed {
        let least = start.smin.checked_sub_unsigned(down)?;
        let most = start.smax.checked_add_unsigned(up)?;
        (least >= full.smin && most <= full.smax).then(|| Range::signed(least, most, start.width))
    } else {
        let least = start.umin.checked_sub(down)?;
        let most = start.umax.checked_add(up)?;
        (most <= full.umax).then(|| Range::unsigned(least, most, start.width))
    }
}

fn recurrence_range(start: Range, step: Range, flags: Flags, iterations: Option<u128>) -> Range {
    let width = start.width;
    let mut range = Range::full(start.width);
    if flags.contains(Flags::NUW) {
        range = Range::unsigned(start.umin, range.umax, width);
    }
    if flags.contains(Flags::NSW) {
        let least = if step.smin >= 0 { start.smin } else { range.smin };
        range = range.both(Range::signed(least, if step.smax <= 0 { start.smax } else { range.smax }, width));
    }
    [false, true].into_iter().filter_map(|signed| swept(start, step, iterations?, signed)).fold(range, Range::both)
}
