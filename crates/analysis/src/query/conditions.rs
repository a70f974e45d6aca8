//! What branches and assumptions say about values, and what one condition says about another.

use inbounds_ir::{Block, Inst, IntPredicate, Intrinsic, Opcode, Value};

use super::Query;
use crate::effects::always_continues;
use crate::interval::Interval;

/// How many uses the search for facts about one value looks at.
const USE_BUDGET: usize = 24;
/// How far below the place of a query an assumption may stand.
const ASSUME_DISTANCE: usize = 12;

/// A comparison that holds.
#[derive(Clone, Copy, Debug)]
pub struct Fact {
    pub predicate: IntPredicate,
    pub left: Value,
    pub right: Value,
}

impl Fact {
    pub fn swapped(self) -> Fact {
        Fact { predicate: self.predicate.swapped(), left: self.right, right: self.left }
    }
}

/// The orders of two values that a predicate allows: equal, then the four pairs of an unsigned and a signed order.
fn outcomes(predicate: IntPredicate) -> u8 {
    [0b00001, 0b11110, 0b00110, 0b00111, 0b11000, 0b11001, 0b01010, 0b01011, 0b10100, 0b10101][predicate as usize]
}

impl Query<'_> {
    /// The comparison that `condition` makes hold by having the value `holds`, with any constant on the right.
    pub fn as_fact(self, condition: Value, holds: bool) -> Option<Fact> {
        let (predicate, left, right) = self.f.as_icmp(condition)?;
        let fact = Fact { predicate: if holds { predicate } else { predicate.inverse() }, left, right };
        Some(if left.is_constant() { fact.swapped() } else { fact })
    }

    /// What a `select`'s condition says about the value of one of its arms.
    pub(super) fn arm_fact(self, condition: Value, holds: bool, arm: Value) -> Option<Fact> {
        if !arm.is_local() {
            return None;
        }
        let Some(fact) = self.as_fact(condition, holds) else {
            // Both sides of an `and` that holds do, and neither side of an `or` that fails.
            let inner = self.deeper()?;
            let parts = self.as_logic(condition, holds)?;
            let about = |part| inner.arm_fact(part, holds, arm).filter(|fact| fact.right.is_constant());
            return parts.into_iter().find_map(about);
        };
        let fact = if fact.right == arm { fact.swapped() } else { fact };
        let is_about_arm =
            fact.left == arm || fact.left.as_inst().is_some_and(|inst| self.f.operands(inst).first() == Some(&arm));
        (is_about_arm && self.is_not_undef(arm)).then_some(fact)
    }

    /// Calls `visit` on the comparisons that hold at the query's place and have on their left `value`, or a simple
    /// operation on it and a constant.
    #[inline]
    pub fn for_each_fact(self, value: Value, mut visit: impl FnMut(Fact)) {
        if self.at.is_some() {
            self.search_facts(value, true, &mut USE_BUDGET.clone(), &mut visit);
        }
    }

    /// Only what is computed ahead of the query's place, or in its block, can be part of a condition that holds there.
    fn may_be_tested(self, inst: Inst) -> bool {
        let is_ahead = |at| self.dom.is_none() || self.block_dominates(self.f.block_of(inst), self.f.block_of(at));
        self.at.is_some_and(|at| at != inst && is_ahead(at))
    }

    fn search_facts(self, value: Value, look_further: bool, budget: &mut usize, visit: &mut dyn FnMut(Fact)) {
        for user in self.f.users(value) {
            let Some(left) = budget.checked_sub(1) else { return };
            *budget = left;
            match self.f.opcode(user) {
                Opcode::ICmp | Opcode::Add | Opcode::And | Opcode::Or | Opcode::Trunc if !self.may_be_tested(user) => {}
                Opcode::ICmp => {
                    if let Some(fact) =
                        self.truth_from_uses(user.into(), budget).and_then(|holds| self.as_fact(user.into(), holds))
                    {
                        visit(if fact.left == value { fact } else { fact.swapped() });
                    }
                }
                Opcode::Trunc if look_further && self.f.result_type(user) == inbounds_ir::Type::I1 => {
                    let is_whole = self.f.operation(user).flags.contains(inbounds_ir::Flags::NUW);
                    if is_whole && let Some(holds) = self.truth_from_uses(user.into(), budget) {
                        let right = self.m.int(self.ty(value), holds.into());
                        visit(Fact { predicate: IntPredicate::Eq, left: value, right });
                    }
                }
                Opcode::Add | Opcode::And | Opcode::Or | Opcode::Trunc
                    if look_further
                        && (self.f.has_one_use(user)
                            || self.f.operands(user).last().is_some_and(|last| last.is_constant()))
                        && (self.f.opcode(user) != Opcode::Add || self.f.operand(user, 1).is_constant()) =>
                {
                    self.search_facts(user.into(), false, budget, visit);
                }
                _ => {}
            }
        }
    }

    /// The value that a boolean must have at the query's place, since a branch or an assumption tests it.
    pub fn known_truth(self, condition: Value) -> Option<bool> {
        self.truth_from_uses(condition, &mut USE_BUDGET.clone())
    }

    fn truth_from_uses(self, condition: Value, budget: &mut usize) -> Option<bool> {
        let at = self.at?;
        for user in self.f.users(condition) {
            *budget = budget.checked_sub(1)?;
            let truth = match self.f.opcode(user) {
                Opcode::CondBr if self.f.block_of(user) == self.f.block_of(at) => None,
                Opcode::CondBr => {
                    let from = self.f.block_of(user);
                    let branch = self.f.branch(from).filter(|branch| branch.condition == condition)?;
                    [true, false]
                        .into_iter()
                        .find(|&holds| self.edge_leads_to(from, branch.target(holds), self.f.block_of(at)))
                }
                Opcode::Call if self.f.intrinsic(self.m, user) == Some(Intrinsic::Assume) => {
                    (self.f.operand(user, 1) == condition && self.assumption_applies(user, at)).then_some(true)
                }
                Opcode::Call if self.f.intrinsic(self.m, user) == Some(Intrinsic::Guard) => {
                    (self.f.operand(user, 1) == condition && user != at && self.has_run(user, at)).then_some(true)
                }
                Opcode::Xor if self.as_not(user.into()).is_some() => {
                    self.truth_from_uses(user.into(), budget).map(|holds| !holds)
                }
                Opcode::And | Opcode::Or | Opcode::Select => [true, false].into_iter().find(|&is_and| {
                    self.as_logic(user.into(), is_and).is_some()
                        && self.truth_from_uses(user.into(), budget) == Some(is_and)
                }),
                _ => None,
            };
            if truth.is_some() {
                return truth;
            }
        }
        None
    }

    fn edge_leads_to(self, from: Block, to: Block, block: Block) -> bool {
        self.f.has_one_use(to) && self.f.single_predecessor(to) == Some(from) && self.block_dominates(to, block)
    }

    pub(super) fn block_dominates(self, a: Block, b: Block) -> bool {
        a == b || self.dom.is_some_and(|dom| dom.is_reachable(a) && dom.is_reachable(b) && dom.dominates(a, b))
    }

    /// Whether every execution of `at` comes with one of `assume`.
    pub(super) fn assumption_applies(self, assume: Inst, at: Inst) -> bool {
        let f = self.f;
        let block = self.f.block_of(assume);
        if block != f.block_of(at) {
            return self.block_dominates(block, f.block_of(at));
        }
        if f.comes_before(assume, at) {
            return true;
        }
        // What only serves to compute the assumption must not be simplified by it, or the assumption is lost.
        let feeds_only_tests = |inst: Inst| {
            f.result_type(inst) == inbounds_ir::Type::I1
                || f.users(inst).take(4).all(|user| f.block_of(user) == block && f.comes_before(user, assume))
        };
        let mut between = std::iter::once(at).chain(f.insts_below(at)).take(ASSUME_DISTANCE);
        assume != at
            && !feeds_only_tests(at)
            && between.find(|&inst| inst == assume || !always_continues(self.m, f, inst)) == Some(assume)
    }

    /// The value that a comparison with a constant is about, apart from a constant that is added, and its exact set.
    pub fn interval_of(self, fact: Fact) -> Option<(Value, Interval)> {
        let interval = Interval::of_comparison(fact.predicate, &self.int(fact.right)?)?;
        let offset =
            self.f.matching(fact.left, Opcode::Add).and_then(|[x, amount]| Some((x, self.int(amount)?.to_u128()?)));
        Some(offset.map_or((fact.left, interval), |(x, amount)| (x, interval.minus(amount))))
    }

    /// What `goal` must be if `condition` has the value `holds`.
    pub fn implies(self, condition: Value, holds: bool, goal: Value) -> Option<bool> {
        if condition == goal {
            return Some(holds);
        }
        let inner = self.deeper_by(2)?;
        if self.ty(condition) != self.ty(goal) {
            return None;
        }
        if let Some(fact) = self.as_fact(goal, true) {
            if let Some(result) = self.implies_fact(condition, holds, fact) {
                return Some(result);
            }
        } else if let Some(result) = inner.float_implies(condition, holds, goal) {
            return Some(result);
        } else if let Some(negated) = self.as_not(goal) {
            return inner.implies(condition, holds, negated).map(|result| !result);
        }
        if let Some(negated) = self.as_not(condition) {
            return inner.implies(negated, !holds, goal);
        }
        let from_part = self
            .as_logic(condition, holds)
            .and_then(|parts| parts.into_iter().find_map(|part| inner.implies(part, holds, goal)));
        from_part.or_else(|| {
            [true, false].into_iter().find_map(|is_and| {
                let results = self.as_logic(goal, is_and)?.map(|part| inner.implies(condition, holds, part));
                if results.contains(&Some(!is_and)) {
                    Some(!is_and)
                } else {
                    (results == [Some(is_and); 2]).then_some(is_and)
                }
            })
        })
    }

    fn implies_fact(self, condition: Value, holds: bool, goal: Fact) -> Option<bool> {
        let known = self.as_fact(condition, holds)?;
        self.fact_implies(known, goal).or_else(|| {
            // With `samesign`, the signed and the unsigned comparison both hold.
            let has_same_sign = self.f.operation(condition.as_inst()?).flags.contains(inbounds_ir::Flags::SAMESIGN);
            if !has_same_sign {
                return None;
            }
            let flipped =
                if known.predicate.is_signed() { known.predicate.to_unsigned() } else { known.predicate.to_signed() };
            self.fact_implies(Fact { predicate: flipped, ..known }, goal)
        })
    }

    /// Whether `goal` holds, if `known` decides that.
    pub fn fact_implies(self, known: Fact, goal: Fact) -> Option<bool> {
        if self.ty(known.left) != self.ty(goal.left) {
            return None;
        }
        let without_difference =
            |fact: Fact| match self.f.matching(fact.left, Opcode::Sub).or(self.f.matching(fact.left, Opcode::Xor)) {
                Some([left, right]) if fact.predicate.is_equality() && fact.right.is_zero() => {
                    Fact { left, right, ..fact }
                }
                _ => fact,
            };
        let (known, goal) =
            if known.left == goal.left { (known, goal) } else { (without_difference(known), without_difference(goal)) };
        let known = if known.left == goal.right || known.right == goal.left { known.swapped() } else { known };
        if (known.left, known.right) == (goal.left, goal.right) {
            let possible = outcomes(known.predicate);
            let wanted = outcomes(goal.predicate);
            return if possible & !wanted == 0 { Some(true) } else { (possible & wanted == 0).then_some(false) };
        }
        if let Some(((subject, possible), (goal_subject, wanted))) = self.interval_of(known).zip(self.interval_of(goal))
            && subject == goal_subject
        {
            return if wanted.includes(possible) { Some(true) } else { (!wanted.overlaps(possible)).then_some(false) };
        }
        for (known, goal) in [(known, goal), (known.swapped(), goal.swapped())] {
            if known.left == goal.left
                && let Some(inner) = self.anywhere().deeper_by(3)
                && let Some((bound, other)) = inner.range(known.right).zip(inner.range(goal.right))
                && let Some(result) = crate::range::Range::full(bound.width)
                    .assuming(known.predicate, bound)?
                    .compare(goal.predicate, other)
            {
                return Some(result);
            }
        }
        if let Some(result) = self.follows_through_operation(known, goal) {
            return Some(result);
        }
        let inverse = Fact { predicate: goal.predicate.inverse(), ..goal };
        if self.follows_by_order(known, goal) {
            Some(true)
        } else {
            self.follows_by_order(known, inverse).then_some(false)
        }
    }

    /// For a `goal` about an operation on a constant and the value that `known` bounds.
    fn follows_through_operation(self, known: Fact, goal: Fact) -> Option<bool> {
        use crate::range::Range;
        let inst = goal.left.as_inst().filter(|&inst| self.f.opcode(inst).is_int_binary())?;
        if self.f.operand(inst, 0) != known.left {
            return None;
        }
        let constant = |value| Range::of_int(&self.int(value)?);
        let bound = constant(known.right)?;
        let operand = Range::full(bound.width).assuming(known.predicate, bound)?;
        let result =
            operand.binary(self.f.opcode(inst), self.f.operation(inst).flags, constant(self.f.operand(inst, 1))?);
        result.compare(goal.predicate, constant(goal.right)?)
    }

    /// Whether `a <= x < y <= b` shows `a < b`, or the like.
    fn follows_by_order(self, known: Fact, goal: Fact) -> bool {
        use IntPredicate::*;
        let ascending =
            |fact: Fact| if matches!(fact.predicate, Ugt | Uge | Sgt | Sge) { fact.swapped() } else { fact };
        let signed = known.predicate.is_signed();
        let known = ascending(known);
        let goal = ascending(goal);
        let spans = |low: Value, high: Value| {
            let inner = self.anywhere();
            inner.is_at_most(low, known.left, signed) && inner.is_at_most(known.right, high, signed)
        };
        match (known.predicate, goal.predicate) {
            (Ult, Ult | Ule) | (Ule, Ule) | (Slt, Slt | Sle) | (Sle, Sle) => spans(goal.left, goal.right),
            (Ult | Slt, Ne) => spans(goal.left, goal.right) || spans(goal.right, goal.left),
            _ => false,
        }
    }
}
