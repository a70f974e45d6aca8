//! What the branches and assumptions ahead of a loop say about the values that it starts with.

use std::rc::Rc;

use inbounds_ir::{Block, Flags, IntPredicate, Intrinsic, Opcode, Value};

use super::{Evolution, Expr, Kind};
use crate::known_bits::low_mask;
use crate::loops::Loop;
use crate::range::Range;

/// How many dominators, instructions in each, and conditions are looked at.
const BLOCK_LIMIT: usize = 16;
const INST_LIMIT: usize = 48;
const CONDITION_LIMIT: usize = 24;
const QUICK_CONDITION_LIMIT: usize = 3;
const ORIGIN_DEPTH: usize = 5;

/// Comparisons of integers that hold whenever a loop is entered, and the ranges that follow.
#[derive(Default)]
pub(super) struct Guards {
    facts: Vec<(IntPredicate, Expr, Expr)>,
    ranges: Vec<(Expr, Range)>,
}

impl Evolution<'_> {
    /// Whether a comparison of invariant integers holds whenever a loop is entered.
    pub fn holds_ahead_of(&mut self, of: Loop, predicate: IntPredicate, a: Expr, b: Expr) -> bool {
        let guards = self.guards(of);
        self.holds_on_entry(predicate, a, b, &guards)
    }

    pub(super) fn guards(&mut self, of: Loop) -> Rc<Guards> {
        if let Some((last, guards)) = &self.last_guards
            && *last == of
        {
            return guards.clone();
        }
        let guards = Rc::new(self.find_guards(of));
        self.last_guards = Some((of, guards.clone()));
        guards
    }

    fn find_guards(&mut self, of: Loop) -> Guards {
        let q = self.query();
        let mut conditions = self.conditions_ahead_of(self.loops.header(of));
        conditions.truncate(CONDITION_LIMIT);
        let origins = self.effort.is_quick().then(|| self.origins_of_tests(of));
        let mut guards = Guards::default();
        for _ in 0..2 * CONDITION_LIMIT {
            let Some((condition, holds)) = conditions.pop() else { break };
            if let Some(parts) = q.as_logic(condition, holds) {
                conditions.extend(parts.map(|part| (part, holds)));
            } else if let Some(fact) = q.as_fact(condition, holds)
                && origins.as_ref().is_none_or(|origins| {
                    [fact.left, fact.right].iter().any(|&side| origins.contains(&self.origin(side)))
                })
                && let Some((left, right)) = self.integer_of(fact.left).zip(self.integer_of(fact.right))
            {
                guards.facts.extend([(fact.predicate, left, right), (fact.predicate.swapped(), right, left)]);
            }
        }
        // The second round lets a range flow to the facts that came before it.
        for (predicate, left, right) in guards.facts.repeat(if guards.facts.len() > 2 { 2 } else { 1 }) {
            let limit = self.guarded_range(right, &guards);
            if let Some(range) = self.guarded_range(left, &guards).assuming(predicate, limit) {
                self.narrow(left, range, &mut guards);
            }
        }
        guards
    }

    /// The value that is left once casts and operations with constants are taken away.
    fn origin(&self, value: Value) -> Value {
        let inner = |value: &Value| {
            let inst = value.as_inst().filter(|&inst| self.f.opcode(inst).is_pure())?;
            let (&first, rest) = self.f.operands(inst).split_first()?;
            rest.iter().all(|operand| operand.is_constant()).then_some(first)
        };
        std::iter::successors(Some(value), inner).take(ORIGIN_DEPTH).last().unwrap_or(value)
    }

    /// Where the bounds of a loop's exits come from, and the starts of the counters that they test.
    fn origins_of_tests(&self, of: Loop) -> Vec<Value> {
        let f = self.f;
        let header = self.loops.header(of);
        let tests = self.loops.exiting_blocks(f, of).filter_map(|block| f.as_icmp(f.branch(block)?.condition));
        let mut origins: Vec<Value> = tests
            .take(CONDITION_LIMIT)
            .flat_map(|(_, left, right)| [left, right].map(|side| self.origin(side)))
            .collect();
        for index in 0..origins.len() {
            if let Some(phi) = f.defined_by(origins[index], Opcode::Phi).filter(|&phi| f.block_of(phi) == header) {
                origins.extend(f.incoming(phi).take(2).map(|(value, _)| self.origin(value)));
            }
        }
        origins.retain(|origin| origin.is_local());
        origins
    }

    fn conditions_ahead_of(&self, header: Block) -> Vec<(Value, bool)> {
        let f = self.f;
        let dom = self.dom;
        let mut conditions = Vec::new();
        for block in std::iter::successors(Some(header), |&block| dom.parent(block)).take(BLOCK_LIMIT) {
            let has_enough = self.effort.is_quick() && conditions.len() >= QUICK_CONDITION_LIMIT;
            if has_enough {
                break;
            }
            let Some(parent) = dom.parent(block) else { break };
            if let Some(branch) = f.branch(parent)
                && (branch.if_true == block) != (branch.if_false == block)
                && dom.edge_dominates(f, parent, block, block)
            {
                conditions.push((branch.condition, branch.if_true == block));
            }
            let insts = f.insts_above(f.terminator(parent)).take(if self.effort.is_quick() {
                INST_LIMIT / 8
            } else {
                INST_LIMIT
            });
            let assumptions = insts.filter(|&inst| f.intrinsic(self.m, inst) == Some(Intrinsic::Assume));
            conditions.extend(assumptions.map(|inst| (f.operand(inst, 1), true)));
        }
        conditions
    }

    /// Records the range of an expression, and what follows for its parts.
    fn narrow(&mut self, expr: Expr, range: Range, guards: &mut Guards) {
        match guards.ranges.iter_mut().find(|(guarded, _)| *guarded == expr) {
            Some((_, known)) => *known = known.both(range),
            None if self.as_constant(expr).is_some() => return,
            None => guards.ranges.push((expr, range)),
        }
        let kind = self.kind(expr);
        let full = Range::full(range.width);
        match (kind, &self.operands(expr)[..]) {
            (Kind::ZExt | Kind::SExt, &[inner]) => self.narrow(inner, range.trunc(self.width(inner)), guards),
            (Kind::Add, &[first, inner]) if let Some(bits) = self.as_constant(first) => {
                let amount = Range::exactly(bits.wrapping_neg() & low_mask(range.width), range.width);
                self.narrow(inner, range.binary(Opcode::Add, Flags::empty(), amount), guards);
            }
            (_, parts) => {
                let limit = match kind {
                    Kind::UMax => Range::unsigned(0, range.umax, range.width),
                    Kind::UMin => Range::unsigned(range.umin, full.umax, range.width),
                    Kind::SMax => Range::signed(full.smin, range.smax, range.width),
                    Kind::SMin => Range::signed(range.smin, full.smax, range.width),
                    _ => return,
                };
                for &part in parts {
                    self.narrow(part, limit, guards);
                }
            }
        }
    }

    fn is_guarded(&self, expr: Expr, guards: &Guards) -> bool {
        guards.ranges.iter().any(|(guarded, _)| *guarded == expr)
            || self.node(expr).operands.iter().any(|&operand| self.is_guarded(operand, guards))
    }

    pub(super) fn guarded_range(&mut self, expr: Expr, guards: &Guards) -> Range {
        let range = if !self.node(expr).operands.iter().any(|&operand| self.is_guarded(operand, guards)) {
            self.range(expr)
        } else {
            self.range_by(expr, &mut |this, operand| this.guarded_range(operand, guards))
        };
        guards.ranges.iter().find(|(guarded, _)| *guarded == expr).map_or(range, |&(_, known)| range.both(known))
    }

    /// Whether a comparison of invariant integers holds when the loop is entered.
    pub(super) fn holds_on_entry(&mut self, predicate: IntPredicate, a: Expr, b: Expr, guards: &Guards) -> bool {
        use std::cmp::Ordering::{Equal, Less};
        let mut range = |this: &mut Self, expr| this.guarded_range(expr, guards);
        if self.holds_by(predicate, a, b, &mut range) {
            return true;
        } else if !predicate.is_equality() && !predicate.holds_for(Less) {
            return self.holds_on_entry(predicate.swapped(), b, a, guards);
        }
        let width = self.width(a);
        guards.facts.iter().any(|&(known, left, right)| {
            if self.width(left) != width || (left != a && right != b) {
                return false;
            } else if predicate.is_equality() {
                let implies = known == predicate || (predicate == IntPredicate::Ne && !known.holds_for(Equal));
                return implies && (left, right) == (a, b);
            } else if known.is_equality() || known.is_signed() != predicate.is_signed() || !known.holds_for(Less) {
                return false;
            }
            // One side is shared, and the other is at most as close.
            let (lower, upper) = if left == a { (right, b) } else { (a, left) };
            let is_strict = !known.holds_for(Equal);
            let or_equal = if known.is_signed() { IntPredicate::Sle } else { IntPredicate::Ule };
            (is_strict && predicate == or_equal && self.constant_gap(upper, lower) == Some(1))
                || self.holds_by(if is_strict { or_equal } else { predicate }, lower, upper, &mut range)
        })
    }

    /// The trailing zeros of an invariant, with those that a test of its low bits has shown.
    pub(super) fn guarded_zeros(&mut self, expr: Expr, guards: &Guards) -> u32 {
        let zero_bits = |&(low, range): &(Expr, Range)| {
            let is_low_part = self.kind(low) == Kind::Trunc && self.node(low).operands[0] == expr;
            (is_low_part && range.umax == 0).then(|| self.width(low))
        };
        let tested = guards.ranges.iter().filter_map(zero_bits).max();
        let parts = self.operands(expr).into_iter();
        let by_parts = match self.kind(expr) {
            Kind::Mul => parts.map(|part| self.guarded_zeros(part, guards)).sum(),
            Kind::Add | Kind::ZExt | Kind::SExt => {
                parts.map(|part| self.guarded_zeros(part, guards)).min().unwrap_or(0)
            }
            _ => self.trailing_zeros(expr),
        };
        by_parts.max(tested.unwrap_or(0)).min(self.width(expr))
    }
}
