//! For which values of an integer a condition holds, followed back through monotone operations with constants.

use inbounds_analysis::interval::Interval;
use inbounds_analysis::intrinsics::min_max_predicate;
use inbounds_ir::{Flags, IntPredicate, Intrinsic, Opcode, Value};
use smallvec::SmallVec;

use super::Combiner;
use crate::edit::Build;

/// Arithmetic is done in `i128`, which leaves room for sums of these.
const MAX_WIDTH: u32 = 64;

/// Sorted ranges of unsigned values, which include both ends and do not touch.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Set(SmallVec<[(i128, i128); 3]>);

impl Set {
    /// Adds `first..=last`, taken modulo `size`.
    fn add(&mut self, first: i128, last: i128, size: i128) {
        let start = first & (size - 1);
        let end = start + (last - first).min(size - 1);
        if first <= last {
            self.0.push((start, end.min(size - 1)));
            self.0.extend((end >= size).then_some((0, end - size)));
            self.merge();
        }
    }

    fn merge(&mut self) {
        self.0.sort_unstable();
        self.0.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1 + 1;
            kept.1 = if touches { kept.1.max(next.1) } else { kept.1 };
            touches
        });
    }

    pub fn union(&self, other: &Set) -> Set {
        let mut all = Set(self.0.iter().chain(&other.0).copied().collect());
        all.merge();
        all
    }

    pub fn intersection(&self, other: &Set) -> Set {
        let pairs = self.0.iter().flat_map(|a| other.0.iter().map(|b| (a.0.max(b.0), a.1.min(b.1))));
        Set(pairs.filter(|(first, last)| first <= last).collect())
    }

    fn hull(&self) -> Option<(i128, i128)> {
        Some((self.0.first()?.0, self.0.last()?.1))
    }

    fn shifted(&self, by: i128, size: i128) -> Set {
        let mut moved = Set::default();
        self.0.iter().for_each(|(first, last)| moved.add(first + by, last + by, size));
        moved
    }

    fn avoids(&self, (first, last): (i128, i128)) -> bool {
        self.0.iter().all(|range| range.1 < first || range.0 > last)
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
}

impl Test {
    pub fn cost(self) -> usize {
        match self {
            Test::Always(_) => 0,
            Test::Compare(..) => 1,
            Test::After(..) => 2,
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
            return Some(Test::Always(!self.holds.0.is_empty()));
        };
        let ordered = |is_signed: bool| {
            let bias = if is_signed { size / 2 } else { 0 };
            let holds = self.holds.shifted(bias, size).hull()?;
            let fails = self.fails.shifted(bias, size).hull()?;
            let [less, greater] = if is_signed { [Slt, Sgt] } else { [Ult, Ugt] };
            let below = (holds.1 < fails.0).then_some(Test::Compare(less, holds.1 + 1 - bias));
            below.or((fails.1 < holds.0).then_some(Test::Compare(greater, fails.1 - bias)))
        };
        let prefers_signed =
            self.is_signed || self.fails.0[..] == [(0, size / 2 - 1)] || self.holds.0[..] == [(0, size / 2 - 1)];
        let two_points = |set: &Set, predicate| match set.0[..] {
            [(a, a_end), (b, b_end)] if a == a_end && b == b_end && (a ^ b).count_ones() == 1 => {
                Some(Test::After(Opcode::And, !(a ^ b), predicate, a))
            }
            _ => None,
        };
        (holds.0 == holds.1)
            .then_some(Test::Compare(Eq, holds.0))
            .or((fails.0 == fails.1).then_some(Test::Compare(Ne, fails.0)))
            .or_else(|| ordered(prefers_signed))
            .or_else(|| ordered(!prefers_signed))
            .or_else(|| {
                self.fails.avoids(holds).then_some(Test::After(Opcode::Add, -holds.0, Ult, holds.1 - holds.0 + 1))
            })
            .or_else(|| {
                self.holds.avoids(fails).then_some(Test::After(
                    Opcode::Add,
                    -fails.1 - 1,
                    Ult,
                    size - (fails.1 - fails.0 + 1),
                ))
            })
            .or_else(|| two_points(&self.holds, Eq))
            .or_else(|| two_points(&self.fails, Ne))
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
            for (range, shift) in results.0.iter().flat_map(|range| [-size, 0, size].map(|shift| (range, shift))) {
                let start = reaching(range.0 + shift);
                let end = reaching(range.1 + shift + 1) - 1;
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
        let unsigned = (0, size - 1);
        let signed = (-size / 2, size / 2 - 1);
        let mut inner =
            Outcomes { subject, width, holds: Set::default(), fails: Set::default(), is_signed: outer.is_signed };
        let mut piece = |domain, function: &dyn Fn(i128) -> i128| outer.pull_back(&mut inner, domain, function);
        let uses_nsw = flags.contains(Flags::NSW) && (outer.is_signed || !flags.contains(Flags::NUW));
        let is_amount = u < width.into();
        match (opcode, is_reversed) {
            (Add, false) if uses_nsw => piece((signed.0.max(signed.0 - s), signed.1.min(signed.1 - s)), &|x| x + s),
            (Add, false) if flags.contains(Flags::NUW) => piece((0, size - 1 - u), &|x| x + u),
            (Add, false) => piece(unsigned, &|x| x + u),
            (Or, false) if flags.contains(Flags::DISJOINT) => piece((0, size - 1 - u), &|x| x + u),
            (Sub, true) if uses_nsw => piece((signed.0.max(s - signed.1), signed.1.min(s - signed.0)), &|x| s - x),
            (Sub, true) => piece(if flags.contains(Flags::NUW) { (0, u) } else { unsigned }, &|x| u - x),
            (Xor, false) if s == -1 || s == signed.1 => piece(unsigned, &|x| u - x),
            (Xor, false) if s == signed.0 => piece(unsigned, &|x| x + u),
            (Mul | Shl, false) if !flags.is_empty() && u != 0 && (opcode == Mul || is_amount) => {
                let factor = if opcode == Shl {
                    1 << u
                } else if uses_nsw {
                    s
                } else {
                    u
                };
                let (low, high) =
                    if uses_nsw { (signed.0 / factor, signed.1 / factor) } else { (0, unsigned.1 / factor) };
                piece((low.min(high), low.max(high).min(if uses_nsw { signed.1 } else { unsigned.1 })), &|x| {
                    x * factor
                });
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
            (Shl, true) => (0..width.into())
                .for_each(|x| piece((x, x), &|_| (u as u128).wrapping_shl(x as u32) as i128 & (size - 1))),
            (ZExt, false) => piece(unsigned, &|x| x),
            (SExt, false) => piece(signed, &|x| x),
            (Trunc, false) if uses_nsw => piece((-result_size / 2, result_size / 2 - 1), &|x| x),
            (Trunc, false) if flags.contains(Flags::NUW) => piece((0, result_size - 1), &|x| x),
            (Call, false) => match self.f.intrinsic(self.m, inst)? {
                Intrinsic::UAddSat => piece(unsigned, &|x| (x + u).min(unsigned.1)),
                Intrinsic::USubSat => piece(unsigned, &|x| (x - u).max(0)),
                Intrinsic::SAddSat => piece(signed, &|x| (x + s).clamp(signed.0, signed.1)),
                Intrinsic::Ctlz => piece((u, size - 1), &|x| i128::from(x.leading_zeros() + width) - 128),
                Intrinsic::Abs => {
                    [(signed.0 + u, -1), (0, signed.1)].into_iter().for_each(|half| piece(half, &i128::abs))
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

    pub(super) fn build_test(&mut self, subject: Value, test: Test) -> Value {
        let ty = self.ty(subject);
        let (value, predicate, bound) = match test {
            Test::Always(holds) => return self.bits(self.bool_type(ty), holds.into()),
            Test::Compare(predicate, bound) => (subject, predicate, bound),
            Test::After(opcode, with, predicate, bound) => {
                (self.with_bits(opcode, subject, with as u128), predicate, bound)
            }
        };
        self.compare(predicate, value, self.bits(ty, bound as u128))
    }
}
