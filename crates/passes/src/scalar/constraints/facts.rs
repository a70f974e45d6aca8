//! What is known at one place, as a system about unsigned values and one about signed values.

use inbounds_analysis::{Fact, Query};
use inbounds_ir::{Flags, IntPredicate, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::system::{Linear, System, Variable};

/// How many instructions one fact or question may look through, side conditions included.
const FUEL: u32 = 96;
/// How many parts of an `and` or an `or` become facts.
const PART_LIMIT: usize = 32;

pub type Scope = [usize; 2];

#[derive(Default)]
pub struct Knowledge {
    /// The unsigned system, then the signed one.
    systems: [System; 2],
    variables: FxHashMap<(Value, bool), Variable>,
    /// The variables met so far whose instructions bound them. That holds only where they are not poison.
    pub(super) bounded: SmallVec<[Value; 4]>,
    pub(super) fuel: u32,
}

impl Knowledge {
    pub fn scope(&self) -> Scope {
        [self.systems[0].len(), self.systems[1].len()]
    }

    /// Forgets all that was learnt since `scope`.
    pub fn restore(&mut self, scope: Scope) {
        self.systems.iter_mut().zip(scope).for_each(|(system, len)| system.truncate(len));
    }

    pub fn prover<'a>(&'a mut self, q: Query<'a>) -> Prover<'a> {
        Prover { q, known: self }
    }
}

pub struct Prover<'a> {
    pub q: Query<'a>,
    pub known: &'a mut Knowledge,
}

impl Prover<'_> {
    pub(super) fn refuel(&mut self) {
        self.known.fuel = FUEL;
        self.known.bounded.clear();
    }

    pub(super) fn variable(&mut self, value: Value, signed: bool, is_non_negative: bool) -> Linear {
        let system = &mut self.known.systems[usize::from(signed)];
        let entry = self.known.variables.entry((value, signed));
        Linear::variable(*entry.or_insert_with(|| system.add_variable(is_non_negative || !signed)))
    }

    /// Learns that booleans, which are not poison, have the value `holds`.
    pub fn assume_conditions(&mut self, conditions: &[Value], holds: bool) {
        let mut parts: SmallVec<[(Value, bool); 8]> = conditions.iter().rev().map(|&part| (part, holds)).collect();
        let mut facts = SmallVec::<[Fact; 4]>::new();
        for _ in 0..conditions.len() + PART_LIMIT {
            let Some((part, holds)) = parts.pop() else { break };
            if let Some(fact) = self.q.as_fact(part, holds) {
                facts.push(fact);
                let flags = part.as_inst().map(|inst| self.q.f.operation(inst).flags);
                if flags.is_some_and(|flags| flags.contains(Flags::SAMESIGN)) && !fact.predicate.is_equality() {
                    facts.push(Fact { predicate: other_signedness(fact.predicate), ..fact });
                }
            } else if let Some([a, b]) = self.q.as_logic(part, holds) {
                parts.extend([(b, holds), (a, holds)]);
            } else if let Some(inner) = self.q.as_not(part) {
                parts.push((inner, !holds));
            }
        }
        // Constant bounds come first and addresses last, since each may let the later ones be taken apart.
        facts.sort_by_key(|fact| (self.q.ty(fact.left).is_ptr(), fact.right.is_local()));
        facts.into_iter().for_each(|fact| self.assume(fact));
    }

    /// Learns a comparison of values that are not poison.
    pub fn assume(&mut self, fact: Fact) {
        self.refuel();
        self.learn(fact);
        self.learn_bounds();
    }

    fn learn(&mut self, fact: Fact) {
        use IntPredicate::*;
        let fact = if matches!(fact.predicate, Ugt | Uge | Sgt | Sge) { fact.swapped() } else { fact };
        let Fact { predicate, left, right } = fact;
        let ty = self.q.ty(left);
        match predicate {
            Eq | Ne => {
                for signed in [false, true].into_iter().take(if ty.is_ptr() { 1 } else { 2 }) {
                    let Some(difference) = self.difference(left, right, signed) else { continue };
                    let system = &mut self.known.systems[usize::from(signed)];
                    for sign in [1, -1] {
                        // Of two values that differ, the one that is not greater is less.
                        if (predicate == Eq || system.refutes(&difference, -sign, 1))
                            && let Some(row) = difference.scaled(sign, (predicate == Ne).into())
                        {
                            system.push(row);
                        }
                    }
                }
            }
            _ => {
                self.record(fact);
                if ty.is_ptr() {
                    return;
                }
                let signed = predicate.is_signed();
                if self.is_non_negative(if signed { left } else { right }) {
                    if !signed {
                        self.record(Fact { predicate: Sle, left: self.q.m.zero(ty), right: left });
                    }
                    self.record(Fact { predicate: other_signedness(predicate), left, right });
                }
            }
        }
    }

    /// Adds the row of an ordering to its own system.
    fn record(&mut self, fact: Fact) {
        let (sign, slack) = row_shape(fact.predicate);
        let signed = fact.predicate.is_signed();
        if let Some(row) = self.difference(fact.left, fact.right, signed).and_then(|sum| sum.scaled(sign, slack)) {
            self.known.systems[usize::from(signed)].push(row);
        }
    }

    /// Returns whether there was anything to learn.
    fn learn_bounds(&mut self) -> bool {
        let mut next = 0;
        while let Some(&value) = self.known.bounded.get(next) {
            next += 1;
            for fact in self.bounds_of(value) {
                self.learn(fact);
            }
        }
        next > 0
    }

    pub(super) fn difference(&mut self, left: Value, right: Value, signed: bool) -> Option<Linear> {
        let sum = self.linear(left, signed)?;
        if right.is_zero() { Some(sum) } else { sum.combine(1, &self.linear(right, signed)?, -1) }
    }

    /// Whether an ordering follows within its own system.
    pub(super) fn proves(&mut self, predicate: IntPredicate, left: Value, right: Value) -> bool {
        let (sign, slack) = row_shape(predicate.inverse());
        let signed = predicate.is_signed();
        self.difference(left, right, signed)
            .is_some_and(|sum| self.known.systems[usize::from(signed)].refutes(&sum, sign, slack))
    }

    pub(super) fn is_non_negative(&mut self, value: Value) -> bool {
        if !value.is_local() {
            return self.q.int(value).is_some_and(|int| !int.is_negative());
        }
        self.linear(value, true).is_some_and(|sum| self.known.systems[1].refutes(&sum, 1, 1))
            || self.q.deeper_by(4).is_some_and(|shallow| shallow.is_non_negative(value))
    }

    /// The outcome of a comparison, unless an operand is poison.
    pub fn decide(&mut self, goal: Fact) -> Option<bool> {
        self.refuel();
        self.decide_as_known(goal).or_else(|| {
            let scope = self.known.scope();
            let outcome = if self.learn_bounds() { self.decide_as_known(goal) } else { None };
            self.known.restore(scope);
            outcome
        })
    }

    pub fn holds(&mut self, predicate: IntPredicate, left: Value, right: Value) -> bool {
        self.decide(Fact { predicate, left, right }) == Some(true)
    }

    fn decide_as_known(&mut self, goal: Fact) -> Option<bool> {
        let ty = self.q.ty(goal.left);
        let signed = goal.predicate.is_signed();
        self.decide_in(goal, signed).or_else(|| {
            if self.q.m.scalar_type(ty).is_ptr() {
                return None;
            }
            let outcome = self.decide_in(goal, !signed)?;
            if goal.predicate.is_equality() {
                return Some(outcome);
            }
            // The orders agree if the greater by the unsigned order, or the lesser by the signed one, is not negative.
            let left_is_lesser = (row_shape(goal.predicate).0 == 1) == outcome;
            self.is_non_negative(if left_is_lesser == signed { goal.right } else { goal.left }).then_some(outcome)
        })
    }

    /// The outcome if the comparison had the given signedness.
    fn decide_in(&mut self, goal: Fact, signed: bool) -> Option<bool> {
        let sum = self.difference(goal.left, goal.right, signed)?;
        let system = &mut self.known.systems[usize::from(signed)];
        if goal.predicate.is_equality() {
            let differ = system.refutes(&sum, 1, 0) || system.refutes(&sum, -1, 0);
            let is_decided = differ || (system.refutes(&sum, -1, 1) && system.refutes(&sum, 1, 1));
            return is_decided.then_some(differ == (goal.predicate == IntPredicate::Ne));
        }
        let (sign, slack) = row_shape(goal.predicate);
        if system.refutes(&sum, -sign, 1 - slack) {
            Some(true)
        } else {
            system.refutes(&sum, sign, slack).then_some(false)
        }
    }
}

/// An ordering says `(left - right) × sign + slack <= 0`.
fn row_shape(predicate: IntPredicate) -> (i64, i128) {
    use std::cmp::Ordering::{Equal, Less};
    (if predicate.holds_for(Less) { 1 } else { -1 }, (!predicate.holds_for(Equal)).into())
}

fn other_signedness(predicate: IntPredicate) -> IntPredicate {
    if predicate.is_signed() { predicate.to_unsigned() } else { predicate.to_signed() }
}
