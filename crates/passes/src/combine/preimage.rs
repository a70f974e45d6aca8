//! For which values of an integer a condition holds, followed back through monotone operations with constants.
//!
//! ```text
//! (x >>u 4) == 2    holds for x in 32..=47, so it is    (x - 32) <u 16
//! ```

use inbounds_analysis::interval::Interval;
use inbounds_analysis::intrinsics::min_max_predicate;
use inbounds_ir::{Flags, IntPredicate, Intrinsic, Opcode, Value};
use smallvec::SmallVec;

use super::Combiner;
use crate::edit::Build;

/// Arithmetic is done in `i128`, which leaves room for sums of these.
const MAX_WIDTH: u32 = 64;

/// The values from `first` to `last`, both included.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
struct Span {
    first: i128,
    last: i128,
}

impl Span {
    fn len(self) -> i128 {
        self.last - self.first + 1
    }
}

/// Sorted spans of unsigned values, which do not touch.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Set {
    spans: SmallVec<[Span; 3]>,
}

impl Set {
    /// Adds `first..=last`, taken modulo `size`.
    pub fn add(&mut self, first: i128, last: i128, size: i128) {
        if first > last {
            return;
        }
        let start = first & (size - 1);
        let end = start + (last - first).min(size - 1);
        self.spans.push(Span { first: start, last: end.min(size - 1) });
        if end >= size {
            self.spans.push(Span { first: 0, last: end - size });
        }
        self.merge();
    }

    pub fn run_count(&self) -> usize {
        self.spans.len()
    }

    fn merge(&mut self) {
        self.spans.sort_unstable();
        self.spans.dedup_by(|next, kept| {
            let touches = next.first <= kept.last + 1;
            if touches {
                kept.last = kept.last.max(next.last);
            }
            touches
        });
    }

    pub fn union(&self, other: &Set) -> Set {
        let mut all = Set { spans: self.spans.iter().chain(&other.spans).copied().collect() };
        all.merge();
        all
    }

    pub fn intersection(&self, other: &Set) -> Set {
        let common = |a: &Span, b: &Span| Span { first: a.first.max(b.first), last: a.last.min(b.last) };
        let pairs = self.spans.iter().flat_map(|a| other.spans.iter().map(|b| common(a, b)));
        Set { spans: pairs.filter(|span| span.first <= span.last).collect() }
    }

    fn hull(&self) -> Option<Span> {
        Some(Span { first: self.spans.first()?.first, last: self.spans.last()?.last })
    }

    fn shifted(&self, by: i128, size: i128) -> Set {
        let mut moved = Set::default();
        for span in &self.spans {
            moved.add(span.first + by, span.last + by, size);
        }
        moved
    }

    fn avoids(&self, other: Span) -> bool {
        self.spans.iter().all(|span| span.last < other.first || span.first > other.last)
    }
}

/// The values of `subject` for which a condition holds and fails. For the rest it is poison, or they do not occur.
#[derive(Clone, Debug)]
pub struct Outcomes {
    pub subject: Value,
    pub width: u32,
    pub holds: Set,
    pub fails: Set,
    /// Which kind of comparison to choose if both would do.
    pub is_signed: bool,
}

/// A way to test for [`Outcomes`].
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Test {
    Always(bool),
    Compare(IntPredicate, i128),
    /// An operation with a constant, and a comparison of its result.
    After(Opcode, i128, IntPredicate, i128),
    /// Whether the value lies in a run once `mask` has cleared one bit.
    Paired {
        mask: i128,
        first: i128,
        len: i128,
        is_inside: bool,
    },
}

impl Test {
    pub fn cost(self) -> usize {
        match self {
            Test::Always(_) => 0,
            Test::Compare(..) => 1,
            Test::After(..) => 2,
            Test::Paired { .. } => 3,
        }
    }
}

impl Outcomes {
    pub fn negated(self) -> Outcomes {
        Outcomes { holds: self.fails, fails: self.holds, ..self }
    }

    pub fn test(&self) -> Option<Test> {
        use IntPredicate::*;
        let size = 1_i128 << self.width;
        let (Some(holds), Some(fails)) = (self.holds.hull(), self.fails.hull()) else {
            return Some(Test::Always(!self.holds.spans.is_empty()));
        };
        let ordered = |is_signed: bool| {
            let bias = if is_signed { size / 2 } else { 0 };
            let holds = self.holds.shifted(bias, size).hull()?;
            let fails = self.fails.shifted(bias, size).hull()?;
            let [less, greater] = if is_signed { [Slt, Sgt] } else { [Ult, Ugt] };
            if holds.last < fails.first {
                return Some(Test::Compare(less, holds.last + 1 - bias));
            }
            (fails.last < holds.first).then_some(Test::Compare(greater, fails.last - bias))
        };
        let non_negative = [Span { first: 0, last: size / 2 - 1 }];
        let prefers_signed =
            self.is_signed || self.fails.spans[..] == non_negative || self.holds.spans[..] == non_negative;
        let two_points = |set: &Set, predicate| match set.spans[..] {
            [a, b] if a.len() == 1 && b.len() == 1 && (a.first ^ b.first).count_ones() == 1 => {
                Some(Test::After(Opcode::And, !(a.first ^ b.first), predicate, a.first))
            }
            _ => None,
        };
        if holds.len() == 1 {
            return Some(Test::Compare(Eq, holds.first));
        }
        if fails.len() == 1 {
            return Some(Test::Compare(Ne, fails.first));
        }
        if let Some(test) = ordered(prefers_signed).or_else(|| ordered(!prefers_signed)) {
            return Some(test);
        }
        if self.fails.avoids(holds) {
            return Some(Test::After(Opcode::Add, -holds.first, Ult, holds.len()));
        }
        if self.holds.avoids(fails) {
            return Some(Test::After(Opcode::Add, -fails.last - 1, Ult, size - fails.len()));
        }
        let two_runs = |set: &Set, is_inside| {
            let &[low, high] = &set.spans[..] else { return None };
            let bit = low.first ^ high.first;
            let are_alike =
                bit.count_ones() == 1 && low.last ^ high.last == bit && low.len() == high.len() && low.len() <= bit;
            are_alike.then_some(Test::Paired { mask: !bit, first: low.first, len: low.len(), is_inside })
        };
        two_points(&self.holds, Eq)
            .or_else(|| two_points(&self.fails, Ne))
            .or_else(|| two_runs(&self.holds, true))
            .or_else(|| two_runs(&self.fails, false))
    }

    /// Adds to `into` the outcomes of the inputs `first..=last`, on which `function` is monotone.
    fn pull_back(&self, into: &mut Outcomes, (first, last): (i128, i128), function: &dyn Fn(i128) -> i128) {
        if first > last {
            return;
        }
        let sign = if function(first) <= function(last) { 1 } else { -1 };
        let rising = |x: i128| function(if sign > 0 { x } else { first + last - x });
        let least = rising(first);
        let most = rising(last);
        let reaching = |goal: i128| {
            let mut low = if goal > most { last + 1 } else { first };
            let mut high = if goal <= least { first } else { last + 1 };
            while low < high {
                let middle = low + (high - low) / 2;
                if rising(middle) >= goal { high = middle } else { low = middle + 1 }
            }
            low
        };
        let size = 1_i128 << self.width;
        let input_size = 1_i128 << into.width;
        for (results, inputs) in [(&self.holds, &mut into.holds), (&self.fails, &mut into.fails)] {
            for (span, shift) in results.spans.iter().flat_map(|span| [-size, 0, size].map(|shift| (span, shift))) {
                let start = reaching(span.first + shift);
                let end = reaching(span.last + shift + 1) - 1;
                let (start, end) = if sign > 0 { (start, end) } else { (first + last - end, first + last - start) };
                inputs.add(start, end, input_size);
            }
        }
    }
}

impl Combiner<'_> {
    /// For a comparison with a constant.
    pub(super) fn outcomes(&self, condition: Value) -> Option<Outcomes> {
        let (predicate, subject, bound) = self.f.as_icmp(condition)?;
        let bound = self.int(bound).filter(|bound| bound.width() <= MAX_WIDTH)?;
        let set = |predicate| {
            let mut set = Set::default();
            if let Some(interval) = Interval::of_comparison(predicate, &bound) {
                set.add(interval.first as i128, (interval.first + interval.span()) as i128, 1 << bound.width());
            }
            set
        };
        Some(Outcomes {
            subject,
            width: bound.width(),
            holds: set(predicate),
            fails: set(predicate.inverse()),
            is_signed: predicate.is_signed(),
        })
    }

    /// Leaves out the values that the subject cannot have here.
    pub(super) fn within_range(&self, outcomes: Outcomes) -> Outcomes {
        let Some(range) = self.q().range(outcomes.subject).filter(|range| !range.is_full()) else { return outcomes };
        let mut unsigned = Set::default();
        let mut signed = Set::default();
        let size = 1 << outcomes.width;
        unsigned.add(range.umin as i128, range.umax as i128, size);
        signed.add(range.smin, range.smax, size);
        let possible = unsigned.intersection(&signed);
        Outcomes {
            holds: outcomes.holds.intersection(&possible),
            fails: outcomes.fails.intersection(&possible),
            ..outcomes
        }
    }

    /// The same condition in terms of the subject's variable operand.
    pub(super) fn preimage(&self, outer: &Outcomes) -> Option<Outcomes> {
        use Opcode::*;
        let inst = outer.subject.as_inst()?;
        let opcode = self.f.opcode(inst);
        let flags = self.f.operation(inst).flags;
        let operands = match opcode {
            Call => self.f.intrinsic(self.m, inst).map(|_| self.f.call_args(inst))?,
            _ if opcode.is_int_binary() || matches!(opcode, ZExt | SExt | Trunc) => self.f.operands(inst),
            _ => return None,
        };
        if opcode == And
            && let Some(inner) = self.masked_shift_preimage(outer, inst)
        {
            return Some(inner);
        }
        let is_reversed = operands.first()?.is_constant();
        let subject = *operands.get(usize::from(is_reversed))?;
        let width = self.int_width(subject).filter(|&width| width <= MAX_WIDTH)?;
        let constant = operands
            .get(usize::from(!is_reversed))
            .map_or(Some(inbounds_ir::Int::zero(1)), |&other| self.int(other))?;
        let u = constant.to_u128()? as i128;
        let s = constant.to_i128()?;
        let size = 1_i128 << width;
        let result_size = 1_i128 << outer.width;
        let umax = size - 1;
        let smin = -size / 2;
        let smax = size / 2 - 1;
        let unsigned = (0, umax);
        let signed = (smin, smax);
        let mut inner =
            Outcomes { subject, width, holds: Set::default(), fails: Set::default(), is_signed: outer.is_signed };
        let mut piece = |domain, function: &dyn Fn(i128) -> i128| outer.pull_back(&mut inner, domain, function);
        let uses_nsw = flags.contains(Flags::NSW) && (outer.is_signed || !flags.contains(Flags::NUW));
        let is_amount = u < width.into();
        match (opcode, is_reversed) {
            (Add, false) if uses_nsw => piece((smin.max(smin - s), smax.min(smax - s)), &|x| x + s),
            (Add, false) if flags.contains(Flags::NUW) => piece((0, size - 1 - u), &|x| x + u),
            (Add, false) => piece(unsigned, &|x| x + u),
            (Or, false) if flags.contains(Flags::DISJOINT) => piece((0, size - 1 - u), &|x| x + u),
            (Sub, true) if uses_nsw => piece((smin.max(s - smax), smax.min(s - smin)), &|x| s - x),
            (Sub, true) => piece(if flags.contains(Flags::NUW) { (0, u) } else { unsigned }, &|x| u - x),
            (Xor, false) if s == -1 || s == smax => piece(unsigned, &|x| u - x),
            (Xor, false) if s == smin => piece(unsigned, &|x| x + u),
            (Mul | Shl, false) if !flags.is_empty() && u != 0 && (opcode == Mul || is_amount) => {
                let factor = if opcode == Shl {
                    1 << u
                } else if uses_nsw {
                    s
                } else {
                    u
                };
                let (low, high) = if uses_nsw { (smin / factor, smax / factor) } else { (0, umax / factor) };
                piece((low.min(high), low.max(high).min(if uses_nsw { smax } else { umax })), &|x| x * factor);
            }
            (UDiv, false) if u != 0 => piece(unsigned, &|x| x / u),
            (SDiv, false) if s != 0 && s != -1 => piece(signed, &|x| x / s),
            (LShr, false) if is_amount => piece(unsigned, &|x| x >> u),
            (AShr, false) if is_amount => piece(signed, &|x| x >> u),
            (And, false) if (size - u).count_ones() == 1 => piece(unsigned, &|x| x & u),
            (Or, false) if (u + 1).count_ones() == 1 => piece(unsigned, &|x| x | u),
            (UDiv, true) => piece((1, size - 1), &|x| u / x),
            (LShr, true) => piece((0, i128::from(width) - 1), &|x| u >> x),
            (AShr, true) => piece((0, i128::from(width) - 1), &|x| s >> x),
            (Shl, true) => {
                for x in 0..width.into() {
                    piece((x, x), &|_| (u as u128).wrapping_shl(x as u32) as i128 & umax);
                }
            }
            (ZExt, false) => piece(unsigned, &|x| x),
            (SExt, false) => piece(signed, &|x| x),
            (Trunc, false) if uses_nsw => piece((-result_size / 2, result_size / 2 - 1), &|x| x),
            (Trunc, false) if flags.contains(Flags::NUW) => piece((0, result_size - 1), &|x| x),
            (Call, false) => match self.f.intrinsic(self.m, inst)? {
                Intrinsic::UAddSat => piece(unsigned, &|x| (x + u).min(umax)),
                Intrinsic::USubSat => piece(unsigned, &|x| (x - u).max(0)),
                Intrinsic::SAddSat => piece(signed, &|x| (x + s).clamp(smin, smax)),
                Intrinsic::Ctlz => piece((u, size - 1), &|x| i128::from(x.leading_zeros() + width) - 128),
                Intrinsic::Abs => {
                    piece((smin + u, -1), &i128::abs);
                    piece((0, smax), &i128::abs);
                }
                intrinsic => {
                    let order = min_max_predicate(intrinsic)?;
                    let (domain, limit) = if order.is_signed() { (signed, s) } else { (unsigned, u) };
                    piece(domain, &|x| if order.holds_for(x.cmp(&limit)) { x } else { limit });
                }
            },
            _ => return None,
        }
        inner.is_signed &= !matches!(opcode, ZExt | LShr | UDiv) && !is_reversed || opcode == Sub;
        Some(inner)
    }

    /// The same for a masked shift of a constant, by trying each amount.
    fn masked_shift_preimage(&self, outer: &Outcomes, and: inbounds_ir::Inst) -> Option<Outcomes> {
        let shift = self.f.operand(and, 0).as_inst().filter(|&shift| self.f.opcode(shift).is_shift())?;
        let value = self.int(self.f.operand(shift, 0))?;
        let mask = self.int(self.f.operand(and, 1))?;
        let operation = self.f.operation(shift);
        let subject = self.f.operand(shift, 1);
        let mut inner =
            Outcomes { subject, width: outer.width, holds: Set::default(), fails: Set::default(), is_signed: false };
        for amount in 0..outer.width {
            let by = inbounds_ir::Int::new(outer.width, amount.into());
            let Some(shifted) = inbounds_analysis::fold::int_binary(operation.opcode, operation.flags, &value, &by)
            else {
                continue;
            };
            let result = shifted.and(&mask).low_word().into();
            for (results, amounts) in [(&outer.holds, &mut inner.holds), (&outer.fails, &mut inner.fails)] {
                if !results.avoids(Span { first: result, last: result }) {
                    amounts.add(amount.into(), amount.into(), 1 << outer.width);
                }
            }
        }
        Some(inner)
    }

    pub(super) fn build_test(&mut self, subject: Value, test: Test) -> Value {
        let ty = self.ty(subject);
        let (value, predicate, bound) = match test {
            Test::Always(holds) => return self.bits(self.bool_type(ty), holds.into()),
            Test::Compare(predicate, bound) => (subject, predicate, bound),
            Test::Paired { mask, first, len, is_inside } => {
                let cleared = self.with_bits(Opcode::And, subject, mask as u128);
                let predicate = if is_inside { IntPredicate::Ult } else { IntPredicate::Uge };
                (self.with_bits(Opcode::Add, cleared, -first as u128), predicate, len)
            }
            Test::After(opcode, with, predicate, bound) => {
                (self.with_bits(opcode, subject, with as u128), predicate, bound)
            }
        };
        self.compare(predicate, value, self.bits(ty, bound as u128))
    }
}
