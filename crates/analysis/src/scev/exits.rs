//! How many iterations pass until one comparison ends a loop.
//!
//! A comparison that is branched on is not poison, so the flags of its recurrences hold in every iteration that tests
//! it.

use inbounds_ir::{AttrKind, Flags, Int, IntPredicate, Opcode, Value};

use super::casts::odd_inverse;
use super::expr::Affine;
use super::guards::Guards;
use super::{Evolution, Expr, Kind};
use crate::intrinsics::checked_operation;
use crate::known_bits::{KnownBits, low_mask};
use crate::loops::Loop;
use crate::pointer::Decomposed;
use crate::range::Range;

const STEP_LIMIT: u128 = 1024;

#[derive(Clone, Copy, Default)]
pub(super) struct Limit {
    pub exact: Option<Expr>,
    pub max: Option<Expr>,
}

impl Limit {
    pub fn exactly(iterations: Expr) -> Limit {
        Limit { exact: Some(iterations), max: None }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub of: Loop,
    pub guards: &'a Guards,
    /// Whether nothing but the comparison at hand can end the loop.
    pub is_only_way_out: bool,
    /// Whether going round for ever is undefined behaviour.
    pub must_end: bool,
}

impl Setting<'_> {
    fn is_taken_in_the_end(self) -> bool {
        self.is_only_way_out && self.must_end
    }
}

/// The ends of a range, counted from the value that a recurrence moves away from. Then every case looks like an
/// unsigned count upwards.
fn progress(range: Range, signed: bool, is_upward: bool) -> (u128, u128) {
    let full = Range::full(range.width);
    let (least, most) = if signed {
        (range.smin.abs_diff(full.smin), range.smax.abs_diff(full.smin))
    } else {
        (range.umin, range.umax)
    };
    if is_upward { (least, most) } else { (full.umax - most, full.umax - least) }
}

impl Evolution<'_> {
    pub(super) fn limit_of_test(&mut self, condition: Value, exit_if: bool, setting: Setting) -> Option<Limit> {
        let q = self.query();
        if let Some(fact) = q.as_fact(condition, !exit_if) {
            // A comparison that no value passes is a constant, and its count has the type of that.
            if let Some(bound) = q.int(fact.right).and_then(|bound| Range::of_int(&bound))
                && Range::full(bound.width).compare(fact.predicate, bound) == Some(false)
            {
                return Some(Limit::exactly(self.constant(0, 1)));
            }
            return self.limit_of_values(fact.predicate, fact.left, fact.right, setting);
        }
        // A checked addition or subtraction of a constant overflows beyond a fixed bound.
        let [pair, _] = self.f.matching(condition, Opcode::ExtractValue).filter(|parts| !parts[1].is_zero())?;
        let (intrinsic, args) = q.as_intrinsic(pair)?;
        let (opcode, flag) = checked_operation(intrinsic).filter(|&(opcode, _)| opcode != Opcode::Mul)?;
        let amount = q.int(args[1])?;
        let signed = flag == Flags::NSW;
        let width = amount.width();
        let is_upward = (opcode == Opcode::Add) != (signed && amount.is_negative());
        let least = if signed { Int::signed_min(width) } else { Int::zero(width) };
        let (end, fits) = if is_upward { (least.not(), IntPredicate::Ule) } else { (least, IntPredicate::Uge) };
        let bound = if opcode == Opcode::Add { end.sub(&amount) } else { end.add(&amount) };
        let fits = if signed { fits.to_signed() } else { fits };
        self.limit_of_values(if exit_if { fits } else { fits.inverse() }, args[0], self.m.const_int(bound), setting)
    }

    /// For a loop that goes on while `left stays right`.
    pub(super) fn limit_of_values(
        &mut self,
        stays: IntPredicate,
        left: Value,
        right: Value,
        setting: Setting,
    ) -> Option<Limit> {
        if let Some(limit) = self.until_pointers_meet(stays, left, right, setting.of) {
            return Some(limit);
        }
        let left = self.tested(left, setting.of)?;
        let right = self.tested(right, setting.of)?;
        if self.is_invariant(left, setting.of) {
            self.limit_of_comparison(stays.swapped(), right, left, setting)
        } else {
            self.limit_of_comparison(stays, left, right, setting)
        }
    }

    /// The expression of a value that is not poison from the first iteration on, so that a recurrence keeps its flags
    /// when an invariant is added.
    fn tested(&mut self, value: Value, of: Loop) -> Option<Expr> {
        let mut expr = self.of(value)?;
        let inst =
            value.as_inst().filter(|&inst| matches!(self.f.opcode(inst), Opcode::Add | Opcode::Sub | Opcode::Gep));
        if let Some((inst, new)) = inst.zip(self.as_affine(expr)).filter(|(_, new)| new.of == of)
            && let Some(old) = self.of(self.f.operand(inst, 0)).and_then(|base| self.as_affine(base))
            && (old.of, old.step) == (of, new.step)
        {
            let from = self.as_integer(old.start)?;
            let to = self.as_integer(new.start)?;
            let amount = self.sub(to, from);
            let flags = self.step_flags(value, self.f.operand(inst, 0), amount) & old.flags;
            expr = self.with_flags(expr, flags);
        }
        if self.is_rising_address(value, of) {
            expr = self.with_flags(expr, Flags::NUW);
        }
        let expr = self.seen_from(expr, Some(of));
        self.as_integer(expr)
    }

    /// Whether a pointer is a fixed base with an index that only grows, where no part of the sum wraps.
    fn is_rising_address(&mut self, pointer: Value, of: Loop) -> bool {
        let parts = Decomposed::until(self.m, self.f, pointer, |step| step != pointer);
        let [(index, 1..)] = parts.terms[..] else { return false };
        let index = self.of(index).and_then(|index| self.as_affine(index));
        parts.flags.contains(Flags::NUSW)
            && self.of(parts.base).is_some_and(|base| self.is_invariant(base, of))
            && index.is_some_and(|index| {
                index.of == of && index.flags.contains(Flags::NSW) && self.range(index.step).smin > 0
            })
    }

    fn limit_of_comparison(&mut self, stays: IntPredicate, left: Expr, right: Expr, setting: Setting) -> Option<Limit> {
        let of = setting.of;
        let guards = setting.guards;
        let first = |this: &Self, expr| {
            if this.recurs_in(expr, of) {
                Some(this.node(expr).operands[0])
            } else {
                this.is_invariant(expr, of).then_some(expr)
            }
        };
        let ends_at_once = first(self, left)
            .zip(first(self, right))
            .is_some_and(|(a, b)| self.holds_on_entry(stays.inverse(), a, b, guards));
        if ends_at_once || self.always_holds(stays.inverse(), left, right) {
            return Some(Limit::exactly(self.constant_like(0, left)));
        }
        if matches!(self.kind(left), Kind::ZExt | Kind::SExt) && self.is_invariant(right, of) {
            return self.limit_of_extended(stays, left, right, setting);
        }
        if self.recurs_in(left, of) && self.node(left).operands.len() > 2 {
            return self.until_stepped_to(left, stays, right);
        }
        if !stays.is_equality() {
            let affine = self.as_affine(left).filter(|affine| affine.of == of)?;
            if let Some(limit) = self.until_crossing(affine, stays, right) {
                return Some(limit);
            }
            // An index that falls by one passes its bounds check until it wraps.
            if stays == IntPredicate::Ult
                && self.as_signed(affine.step) == Some(-1)
                && self.is_invariant(right, of)
                && self.holds_on_entry(stays, affine.start, right, guards)
            {
                return Some(Limit::exactly(self.plus(affine.start, 1)));
            }
            return self.until_past(affine, stays, right, setting);
        }
        let distance = self.sub(left, right);
        let mut affine = self.as_affine(distance).filter(|affine| affine.of == of)?;
        if stays == IntPredicate::Eq {
            let one = self.constant_like(1, left);
            let differs = self.extreme(Kind::UMin, &[one, affine.start]);
            return (self.guarded_range(affine.step, guards).umin > 0).then(|| Limit::exactly(self.sub(one, differs)));
        }
        affine.flags = match self.as_affine(left) {
            Some(own) if self.is_invariant(right, of) => own.flags,
            _ => Flags::empty(),
        };
        self.until_zero(affine, setting)
    }

    /// Compares in the narrow type, if the invariant side fits into it.
    fn limit_of_extended(&mut self, stays: IntPredicate, left: Expr, right: Expr, setting: Setting) -> Option<Limit> {
        let signed = self.kind(left) == Kind::SExt;
        let inner = self.node(left).operands[0];
        let width = self.width(left);
        let narrow = Range::full(self.width(inner));
        let bound = self.guarded_range(right, setting.guards);
        let fits =
            if signed { bound.smin >= narrow.smin && bound.smax <= narrow.smax } else { bound.umax <= narrow.umax };
        // A bound that is out of reach would keep the loop going for ever.
        let must_be_reached =
            stays == IntPredicate::Ne || (!signed && matches!(stays, IntPredicate::Ult | IntPredicate::Ule));
        if !(fits || (must_be_reached && setting.is_taken_in_the_end())) {
            return None;
        }
        let right = self.resize(right, narrow.width, false);
        let limit =
            self.limit_of_comparison(if signed { stays } else { stays.to_unsigned() }, inner, right, setting)?;
        let mut widen = |iterations| self.resize(iterations, width.max(self.width(iterations)), false);
        Some(Limit { exact: limit.exact.map(&mut widen), max: limit.max.map(widen) })
    }

    /// The first iteration in which a recurrence is zero. Its flags are those of a recurrence with the same step.
    fn until_zero(&mut self, affine: Affine, setting: Setting) -> Option<Limit> {
        let Affine { start, step, flags, .. } = affine;
        let width = self.width(start);
        let steps = self.guarded_range(step, setting.guards);
        let (distance, stride) = if steps.smax < 0 { (start, self.negate(step)) } else { (self.negate(start), step) };
        // It cannot come round again, so it must hit zero on its first way there.
        if !flags.is_empty()
            && setting.is_only_way_out
            && (steps.smin > 0 || (steps.smax < 0 && (flags.contains(Flags::NSW) || steps.umin == steps.umax)))
        {
            return Some(Limit::exactly(self.quotient(distance, stride)));
        }
        if setting.is_taken_in_the_end() && (steps.smin > 0 || steps.smax < 0) && self.is_power_of_two(stride) {
            return Some(Limit::exactly(self.quotient(distance, stride)));
        }
        let stride = self.as_constant(stride)?;
        let twos = stride.trailing_zeros();
        let is_reached =
            twos == 0 || self.guarded_zeros(distance, setting.guards) >= twos || setting.is_taken_in_the_end();
        if !is_reached {
            return None;
        }
        let inverse = self.constant(odd_inverse(stride >> twos) & low_mask(width - twos), width);
        let scaled = self.mul(inverse, distance);
        let power = self.constant(1 << twos, width);
        Some(Limit::exactly(self.quotient(scaled, power)))
    }

    /// For two signed recurrences that move towards each other, and go on while one is strictly less.
    fn until_crossing(&mut self, own: Affine, stays: IntPredicate, other: Expr) -> Option<Limit> {
        let other = self.as_affine(other).filter(|other| other.of == own.of)?;
        let (low, high) = match stays {
            _ if !(own.flags & other.flags).contains(Flags::NSW) => return None,
            IntPredicate::Slt => (own, other),
            IntPredicate::Sgt => (other, own),
            _ => return None,
        };
        (self.range(low.step).smin > 0 && self.range(high.step).smax < 0).then(|| {
            let end = self.extreme(Kind::SMax, &[low.start, high.start]);
            let distance = self.sub(end, low.start);
            let stride = self.sub(low.step, high.step);
            Limit::exactly(self.quotient_up(distance, stride))
        })
    }

    /// The same for two addresses, each of which is the step of its own phi and does not wrap.
    fn until_pointers_meet(&mut self, stays: IntPredicate, left: Value, right: Value, of: Loop) -> Option<Limit> {
        let f = self.f;
        let pointers = match stays {
            IntPredicate::Ult => [left, right],
            IntPredicate::Ugt => [right, left],
            _ => return None,
        };
        let [low, high] = pointers.map(|pointer| {
            let step =
                f.defined_by(pointer, Opcode::Gep).filter(|&gep| f.operation(gep).flags.contains(Flags::NUSW))?;
            let phi = f.defined_by(f.operand(step, 0), Opcode::Phi)?;
            if f.block_of(phi) != self.loops.header(of) || f.incoming_value(phi, self.loops.latch(f, of)?) != pointer {
                return None;
            }
            let address = self.integer_of(pointer)?;
            self.as_affine(address).filter(|affine| affine.of == of)
        });
        let (low, high) = low.zip(high)?;
        // Two places in one object are in the order of their offsets.
        let origins = pointers.map(|pointer| {
            let phi = f.defined_by(f.operand(pointer.as_inst()?, 0), Opcode::Phi)?;
            let origin = Decomposed::new(self.m, f, f.incoming_value(phi, self.loops.entering_block(f, of)?));
            origin.flags.contains(Flags::NUSW).then_some(origin.base)
        });
        let gap = self.sub(high.start, low.start);
        let gap = if origins[0].is_some() && origins[0] == origins[1] { self.as_signed(gap) } else { None };
        (self.range(low.step).smin > 0 && self.range(high.step).smax < 0).then(|| {
            let end = self.extreme(Kind::UMax, &[low.start, high.start]);
            let distance = match gap {
                Some(gap) => self.constant_like(gap.max(0), low.start),
                None => self.sub(end, low.start),
            };
            let stride = self.sub(low.step, high.step);
            Limit::exactly(self.quotient_up(distance, stride))
        })
    }

    /// Steps through a recurrence of constants that is not linear.
    fn until_stepped_to(&mut self, recurrence: Expr, stays: IntPredicate, bound: Expr) -> Option<Limit> {
        let width = self.width(bound);
        let constant = |expr| Some(Int::from_u128(width, self.as_constant(expr)?));
        let mut state = self.operands(recurrence).into_iter().map(constant).collect::<Option<Vec<_>>>()?;
        let bound = constant(bound)?;
        for iterations in 0..=low_mask(width).min(STEP_LIMIT) {
            if !stays.evaluate(&state[0], &bound) {
                return Some(Limit::exactly(self.constant(iterations, width)));
            }
            for at in 1..state.len() {
                state[at - 1] = state[at - 1].add(&state[at]);
            }
        }
        None
    }

    /// The first iteration in which a recurrence no longer `stays` on its side of `bound`.
    fn until_past(&mut self, affine: Affine, stays: IntPredicate, mut bound: Expr, setting: Setting) -> Option<Limit> {
        use std::cmp::Ordering::{Equal, Less};
        let guards = setting.guards;
        let width = self.width(bound);
        let signed = stays.is_signed();
        let is_upward = stays.holds_for(Less);
        let top = low_mask(width);
        let is_fixed = self.is_invariant(bound, setting.of);
        let is_taken = is_fixed && setting.is_taken_in_the_end();
        let has_flag = match (signed, is_upward) {
            (true, _) => affine.flags.contains(Flags::NSW),
            (false, true) => self.affine_flags(affine).contains(Flags::NUW),
            (false, false) => false,
        };
        let mut stride = if is_upward { affine.step } else { self.negate(affine.step) };
        let mut strides = self.guarded_range(stride, guards);
        let is_forward = if has_flag && !signed { strides.umin > 0 } else { strides.smin > 0 };
        if !is_forward {
            // With a stride of zero or less, the loop ends in its first iteration or never. The least stride is its own
            // negation, so it has no direction.
            if !(has_flag && is_taken && (is_upward || !strides.contains(1 << (width - 1)))) {
                return None;
            }
            let one = self.constant(1, width);
            stride = self.extreme(Kind::UMax, &[one, stride]);
            strides = Range::unsigned(1, top, width);
        }
        let (mut nearest, mut furthest) = progress(self.guarded_range(bound, guards), signed, is_upward);
        if stays.holds_for(Equal) {
            if furthest == top && !(is_taken || (is_fixed && has_flag && is_forward && setting.is_only_way_out)) {
                if !has_flag || !is_forward || 2 * width > KnownBits::MAX_WIDTH {
                    return None;
                }
                let [start, step, bound] =
                    [affine.start, affine.step, bound].map(|part| self.resize(part, 2 * width, signed));
                let flags = if signed { Flags::NSW } else { Flags::NUW };
                return self.until_past(Affine { start, step, flags, ..affine }, stays, bound, setting);
            }
            bound = self.plus(bound, if is_upward { 1 } else { -1 });
            nearest = nearest.min(top - 1) + 1;
            furthest = furthest.min(top - 1) + 1;
        }
        // After a wrap, a stride that is a power of two meets the same values again, so the loop would never end.
        let repeats = is_taken && self.is_power_of_two(stride);
        if !(has_flag || repeats || strides.umax - 1 <= top - furthest) {
            return None;
        }
        let (earliest, latest) = progress(self.guarded_range(affine.start, guards), signed, is_upward);
        let max = Some(self.constant(furthest.saturating_sub(earliest).div_ceil(strides.umin), width));
        if !is_fixed {
            return Some(Limit { exact: None, max });
        }
        let (kind, not_past) = match (signed, is_upward) {
            (false, true) => (Kind::UMax, IntPredicate::Ule),
            (false, false) => (Kind::UMin, IntPredicate::Uge),
            (true, true) => (Kind::SMax, IntPredicate::Sle),
            (true, false) => (Kind::SMin, IntPredicate::Sge),
        };
        let starts_short = latest <= nearest || self.holds_on_entry(not_past, affine.start, bound, guards);
        let end = if starts_short { bound } else { self.extreme(kind, &[bound, affine.start]) };
        let distance = if is_upward { self.sub(end, affine.start) } else { self.sub(affine.start, end) };
        let padding_fits = strides.umax - 1 <= top - furthest.saturating_sub(earliest);
        let exact = if padding_fits {
            let padded = self.add(distance, stride);
            let padded = self.plus(padded, -1);
            self.quotient(padded, stride)
        } else {
            self.quotient_up(distance, stride)
        };
        Some(Limit { exact: Some(exact), max })
    }

    /// For an expression that is not zero.
    fn is_power_of_two(&self, expr: Expr) -> bool {
        match self.kind(expr) {
            Kind::Constant(bits) => bits.is_power_of_two(),
            Kind::VScale => self.m.function_attrs(self.m.function_info(self.f.id()).attrs).has(AttrKind::VScaleRange),
            Kind::Mul | Kind::ZExt => self.node(expr).operands.iter().all(|&part| self.is_power_of_two(part)),
            Kind::Unknown(value) => self.query().is_power_of_two_or_zero(value),
            _ => false,
        }
    }
}
