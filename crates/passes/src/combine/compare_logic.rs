//! Two conditions joined by `and`, `or` or `xor`, which one test can replace.
//!
//! ```text
//! (x > 3) & (x < 10)    =>    (x - 4) <u 6
//! ```

use inbounds_analysis::known_bits::low_mask;
use inbounds_ir::{FloatPredicate, Inst, IntPredicate, Opcode, Operation, Value};
use smallvec::SmallVec;

use super::Combiner;
use super::preimage::Outcomes;
use crate::edit::Build;

/// Whether `subject & mask` is `bits`.
#[derive(Clone, Copy)]
pub struct BitTest {
    pub subject: Value,
    pub mask: u128,
    pub bits: u128,
    pub is_equal: bool,
}

impl BitTest {
    /// A test of one bit can always be an equality.
    pub fn negated_if(self, negate: bool) -> BitTest {
        match self.is_equal != negate {
            false if self.mask.is_power_of_two() => BitTest { bits: self.bits ^ self.mask, is_equal: true, ..self },
            is_equal => BitTest { is_equal, ..self },
        }
    }
}

/// The orders that a predicate accepts: 1 for equal, 2 for greater and 4 for less.
fn orders(predicate: IntPredicate) -> u8 {
    [1, 6, 2, 3, 4, 5, 2, 3, 4, 5][predicate as usize]
}

pub fn join<T: std::ops::BitAnd<Output = T> + std::ops::BitOr<Output = T> + std::ops::BitXor<Output = T>>(
    opcode: Opcode,
    a: T,
    b: T,
) -> T {
    match opcode {
        Opcode::And => a & b,
        Opcode::Or => a | b,
        _ => a ^ b,
    }
}

impl Combiner<'_> {
    fn as_junction(&self, value: Value) -> Option<(Opcode, [Value; 2])> {
        match self.f.matching(value, Opcode::Xor) {
            Some(sides) => (self.int_width(value) == Some(1)).then_some((Opcode::Xor, sides)),
            None => self.as_and_or(value),
        }
    }

    pub(super) fn join_conditions(&mut self, inst: Inst) -> Option<Value> {
        let (opcode, [a, b]) = self.as_junction(inst.into())?;
        if let Some(joined) = self.join_pair(opcode, a, b, inst) {
            return Some(joined);
        }
        // One side may be a junction of the same kind, with a part that the other side joins.
        for (nested, other) in [(a, b), (b, a)] {
            let Some((inner, parts)) = self.as_junction(nested) else { continue };
            if inner != opcode || !self.f.has_one_use(nested) {
                continue;
            }
            let is_nested_lazy = self.f.defined_by(nested, Opcode::Select).is_some();
            let is_lazy = is_nested_lazy || self.f.opcode(inst) == Opcode::Select;
            for side in 0..2 {
                // With a `select`, a condition must not come to be looked at before one that guarded it.
                if is_lazy && (nested == b || (!is_nested_lazy && side == 0)) {
                    continue;
                }
                if let Some(joined) = self.join_pair(opcode, parts[side], other, inst) {
                    let [first, second] = if side == 0 { [joined, parts[1]] } else { [parts[0], joined] };
                    let settled = self.bits(self.ty(inst), (opcode == Opcode::Or).into());
                    return Some(match opcode {
                        Opcode::And if is_lazy => self.select(first, second, settled),
                        Opcode::Or if is_lazy => self.select(first, settled, second),
                        _ => self.binary(opcode, first, second),
                    });
                }
            }
        }
        None
    }

    /// One side of an `and` matters only where the other holds, and one of an `or` only where the other fails.
    pub(super) fn simplify_other_side(&mut self, inst: Inst) -> Option<Value> {
        let (opcode, [a, b]) = self.as_and_or(inst.into())?;
        let is_and = opcode == Opcode::And;
        [(a, b), (b, a)].into_iter().find_map(|(guard, other)| {
            self.sole(other)
                .filter(|&made| matches!(self.f.opcode(made), Opcode::Select | Opcode::And | Opcode::Or))?;
            let simpler = self.assuming(other, guard, is_and, 1)?;
            let settled = self.bits(self.ty(inst), (!is_and).into());
            Some(if is_and { self.select(guard, simpler, settled) } else { self.select(guard, settled, simpler) })
        })
    }

    /// The result is poison only where `a` is, so it also serves for a `select`.
    fn join_pair(&mut self, opcode: Opcode, a: Value, b: Value, root: Inst) -> Option<Value> {
        self.join_orders(opcode, a, b)
            .or_else(|| self.join_ranges(opcode, a, b, root))
            .or_else(|| self.join_bit_tests(opcode, a, b, root))
            .or_else(|| self.join_classes(opcode, a, b))
            .or_else(|| self.join_parts(opcode, a, b, root))
    }

    fn join_orders(&mut self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        let a = a.as_inst()?;
        let b = b.as_inst()?;
        let first = *self.f.operation(a);
        let mut second = *self.f.operation(b);
        let &[x, y] = self.f.operands(a) else { return None };
        let others = self.f.operands(b);
        if others == [y, x] {
            second = second.swapped();
        } else if others != [x, y] {
            return None;
        }
        match (first.opcode, second.opcode) {
            (Opcode::FCmp, Opcode::FCmp) => {
                let predicate = FloatPredicate::ALL
                    [join(opcode, first.float_predicate() as usize, second.float_predicate() as usize)];
                Some(self.build(Operation::fcmp(predicate, first.ty).with_flags(first.flags & second.flags), &[x, y]))
            }
            (Opcode::ICmp, Opcode::ICmp) => {
                let p = first.predicate();
                let q = second.predicate();
                let wanted = join(opcode, orders(p), orders(q));
                let is_signed = p.is_signed() || q.is_signed();
                if is_signed && (p.is_unsigned() || q.is_unsigned()) {
                    return None;
                }
                Some(match IntPredicate::ALL.iter().find(|&&found| orders(found) == wanted) {
                    Some(found) => self.compare(if is_signed { found.to_signed() } else { *found }, x, y),
                    None => self.bits(first.ty, (wanted != 0).into()),
                })
            }
            _ => None,
        }
    }

    fn outcome_chain(&self, condition: Value) -> SmallVec<[Outcomes; 3]> {
        std::iter::successors(self.outcomes(condition), |outer| self.preimage(outer)).take(3).collect()
    }

    fn join_ranges(&mut self, opcode: Opcode, a: Value, b: Value, root: Inst) -> Option<Value> {
        let (_, _, bound) = self.f.as_icmp(b)?;
        if self.f.as_icmp(a).is_none() || !bound.is_constant() {
            return None;
        }
        let left = self.outcome_chain(a);
        let right = self.outcome_chain(b);
        let (a, b) =
            left.iter().find_map(|a| Some((a.clone(), right.iter().find(|b| b.subject == a.subject)?.clone())))?;
        let both = |a: Outcomes, b: Outcomes| Outcomes {
            holds: a.holds.intersection(&b.holds),
            fails: a.fails.union(&b.fails),
            ..a
        };
        let joined = match opcode {
            Opcode::And => both(a, b),
            Opcode::Or => both(a.negated(), b.negated()).negated(),
            _ => Outcomes {
                holds: a.holds.intersection(&b.fails).union(&a.fails.intersection(&b.holds)),
                fails: a.holds.intersection(&b.holds).union(&a.fails.intersection(&b.fails)),
                ..a
            },
        };
        let test = joined.test().filter(|test| test.cost() <= self.dying(root, &[joined.subject]))?;
        Some(self.build_test(joined.subject, test))
    }

    pub(super) fn as_bit_test(&self, condition: Value) -> Option<BitTest> {
        use IntPredicate::*;
        if let Some([subject]) =
            self.f.matching(condition, Opcode::Trunc).filter(|&[wide]| self.int_width(wide) <= Some(128))
        {
            return Some(BitTest { subject, mask: 1, bits: 1, is_equal: true });
        }
        let (predicate, mut subject, bound) = self.f.as_icmp(condition)?;
        let bound = self.int(bound).filter(|bound| bound.width() <= 128)?;
        let all = low_mask(bound.width());
        let value = bound.to_u128()?;
        let sign = all ^ all >> 1;
        let above = value.wrapping_add(1) & all;
        let is_high_mask = |mask: u128| (mask.wrapping_neg() & all).is_power_of_two();
        let (mut mask, bits, is_equal) = match predicate {
            Eq | Ne => (all, value, predicate == Eq),
            Slt if value == 0 => (sign, sign, true),
            Sgt if value == all => (sign, 0, true),
            Ult if value.is_power_of_two() => (all & !(value - 1), 0, true),
            Ugt if above.is_power_of_two() => (all & !value, 0, false),
            Ult if is_high_mask(value) => (value, value, false),
            Ugt if is_high_mask(above) => (above, above, true),
            _ => return None,
        };
        if let Some([inner, kept]) = self.f.matching(subject, Opcode::And)
            && let Some(kept) = self.int(kept)
        {
            subject = inner;
            mask &= kept.to_u128()?;
        }
        if let Some([wide]) =
            self.f.matching(subject, Opcode::Trunc).filter(|&[wide]| self.int_width(wide) <= Some(128))
        {
            subject = wide;
        }
        (bits & !mask == 0 && mask != 0).then_some(BitTest { subject, mask, bits, is_equal })
    }

    fn join_bit_tests(&mut self, opcode: Opcode, a: Value, b: Value, root: Inst) -> Option<Value> {
        let is_or = opcode == Opcode::Or;
        let a = self.as_bit_test(a)?.negated_if(is_or);
        let b = self.as_bit_test(b)?.negated_if(is_or);
        if a.subject != b.subject || opcode == Opcode::Xor {
            return None;
        }
        let (a, b) = if a.is_equal { (a, b) } else { (b, a) };
        let conflicts = (a.bits ^ b.bits) & a.mask & b.mask != 0;
        let rest = b.mask & !a.mask;
        let (mask, bits, is_equal) = match (a.is_equal, b.is_equal) {
            (true, true) if conflicts => return Some(self.bits(self.ty(root), is_or.into())),
            (true, true) => (a.mask | b.mask, a.bits | b.bits, true),
            (true, false) if conflicts => (a.mask, a.bits, true),
            (true, false) if rest == 0 => return Some(self.bits(self.ty(root), is_or.into())),
            (true, false) if rest.is_power_of_two() => (a.mask | rest, a.bits | rest & !b.bits, true),
            (false, false) if a.mask == b.mask && (a.bits ^ b.bits).is_power_of_two() => {
                (a.mask ^ a.bits ^ b.bits, a.bits & b.bits, false)
            }
            (false, false) if !conflicts && rest == 0 => (b.mask, b.bits, false),
            (false, false) if !conflicts && a.mask & !b.mask == 0 => (a.mask, a.bits, false),
            _ => return None,
        };
        if self.dying(root, &[a.subject]) < 2 {
            return None;
        }
        let masked = self.with_bits(Opcode::And, a.subject, mask);
        let predicate = if is_equal != is_or { IntPredicate::Eq } else { IntPredicate::Ne };
        Some(self.compare(predicate, masked, self.bits(self.ty(masked), bits)))
    }
}
