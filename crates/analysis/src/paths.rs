//! What holds of a value on an edge or in a block, from the conditions along all paths that lead there.

use inbounds_ir::{Block, Inst, IntPredicate, Opcode, Value};
use smallvec::SmallVec;

use crate::intrinsics::checked_operation;
use crate::pointer::null_is_valid;
use crate::range::Range;
use crate::{Fact, Query};

/// How deep one question nests.
const DEPTH_LIMIT: usize = 24;
/// How deep `and`s and `or`s in a condition are taken apart.
const CONDITION_DEPTH: u32 = 4;
/// How many uses of a pointer are searched for an access.
const USE_LIMIT: usize = 16;

/// One question, with its budget. A range of `None` says that the place is never reached, or the value is poison.
pub struct Paths<'a> {
    query: Query<'a>,
    budget: usize,
    open: SmallVec<[(Value, Block); DEPTH_LIMIT]>,
}

fn either(a: Option<Range>, b: Option<Range>) -> Option<Range> {
    a.zip(b).map(|(a, b)| a.either(b)).or(a).or(b)
}

impl<'a> Paths<'a> {
    pub fn new(query: Query<'a>, budget: usize) -> Paths<'a> {
        Paths { query: query.anywhere(), budget, open: SmallVec::new() }
    }

    fn spend(&mut self, amount: usize) -> bool {
        if amount > self.budget || self.open.len() >= DEPTH_LIMIT {
            return false;
        }
        self.budget -= amount;
        true
    }

    fn edge_count(&self, block: Block) -> usize {
        self.query.f.predecessors(block).take(self.budget + 1).count()
    }

    /// The width of a value, or of its lanes, that ranges can describe.
    pub fn width(&self, value: Value) -> Option<u32> {
        self.query.width(value)
    }

    /// For a value that has a [`Paths::width`], as in all questions below.
    pub fn range_at(&mut self, value: Value, at: Inst) -> Option<Range> {
        let known = self.query.at(at).range(value)?;
        self.range_in(value, self.query.f.block_of(at))?.intersect(known)
    }

    fn known_range(&self, value: Value) -> Option<Range> {
        if value.is_poison() {
            return None;
        }
        let range = self.query.range(value)?;
        let is_non_null = self.query.ty(value).is_ptr() && self.query.is_non_zero(value);
        if is_non_null { range.assuming(IntPredicate::Ne, Range::exactly(0, range.width)) } else { Some(range) }
    }

    fn range_in(&mut self, value: Value, block: Block) -> Option<Range> {
        let f = self.query.f;
        let home = value.as_inst().map_or(f.entry(), |inst| f.block_of(inst));
        let is_here = block == home;
        if let Some(first) = self.open.iter().position(|&entry| entry == (value, block)) {
            // A cycle that leaves the value alone brings nothing new. One through its own block defines it anew.
            let is_idle = self.open[first..].iter().all(|&(asked, place)| asked == value && place != home);
            return if is_idle { None } else { self.known_range(value) };
        }
        let phi = if is_here { f.defined_by(value, Opcode::Phi) } else { None };
        let cost = if is_here && phi.is_none() { 1 } else { self.edge_count(block) };
        if !value.is_local() || !self.spend(cost) {
            return self.known_range(value);
        }
        self.open.push((value, block));
        let range = if let Some(phi) = phi {
            f.incoming(phi).fold(None, |all, (value, above)| either(all, self.range_on_edge(value, above, block)))
        } else if is_here {
            self.computed_range(value, block)
        } else {
            let along_paths =
                f.predecessors(block).fold(None, |all, above| either(all, self.range_on_edge(value, above, block)));
            // What was learnt about the operands since the value was computed holds too.
            if self.open.len() == 1 {
                along_paths.and_then(|range| range.intersect(self.computed_range(value, block)?))
            } else {
                along_paths
            }
        };
        self.open.pop();
        range
    }

    fn computed_range(&mut self, value: Value, block: Block) -> Option<Range> {
        let f = self.query.f;
        let known = self.known_range(value)?;
        let Some(inst) = value.as_inst() else { return Some(known) };
        let operation = f.operation(inst);
        let operands = f.operands(inst);
        if operation.opcode == Opcode::ExtractValue
            && operands[1].is_zero()
            && let Some((intrinsic, &[a, b])) = self.query.as_intrinsic(operands[0])
            && let Some((opcode, flag)) = checked_operation(intrinsic)
        {
            let a = self.range_in(a, block)?;
            let b = self.range_in(b, block)?;
            return a.binary(opcode, a.no_wrap(opcode, b) & flag, b).intersect(known);
        } else if !operation.opcode.is_pure() || operands.iter().any(|&operand| self.width(operand).is_none()) {
            return Some(known);
        }
        let mut operand = |index: usize| self.range_in(operands[index], block);
        let computed = match operation.opcode {
            opcode if opcode.is_int_binary() => operand(0)?.binary(opcode, operation.flags, operand(1)?),
            Opcode::ZExt => operand(0)?.zext(known.width),
            Opcode::SExt => operand(0)?.sext(known.width),
            Opcode::Trunc => operand(0)?.trunc(known.width),
            Opcode::ICmp => {
                let outcome = operand(0)?.compare(operation.predicate(), operand(1)?);
                outcome.map_or(known, |outcome| Range::exactly(outcome.into(), 1))
            }
            Opcode::Select => {
                let select = f.as_select(inst)?;
                let mut arm = |arm: Value, holds: bool| {
                    if !self.range_in(select.condition, block)?.contains(holds.into()) {
                        return None;
                    }
                    let range = self.range_in(arm, block)?;
                    // A test that is undefined for one use may be so in another way for the next.
                    let is_steady = self.query.is_not_undef(arm) || self.query.as_extreme(value).is_some();
                    if is_steady {
                        self.narrow(arm, range, select.condition, holds, block, CONDITION_DEPTH)
                    } else {
                        Some(range)
                    }
                };
                either(arm(select.if_true, true), arm(select.if_false, false))?
            }
            _ => known,
        };
        computed.intersect(known)
    }

    pub fn range_on_edge(&mut self, value: Value, from: Block, to: Block) -> Option<Range> {
        let m = self.query.m;
        let f = self.query.f;
        let mut range = self.range_in(value, from)?;
        if self.is_dereferenced_in(value, from) {
            range = range.assuming(IntPredicate::Ne, Range::exactly(0, range.width))?;
        }
        let terminator = f.terminator(from);
        match f.branch(from) {
            Some(branch) if branch.if_true != branch.if_false => {
                self.narrow(value, range, branch.condition, to == branch.if_true, from, CONDITION_DEPTH)
            }
            None if f.opcode(terminator) == Opcode::Switch
                && f.tested_value(terminator) == value
                && self.spend(f.cases(terminator).len() / 8) =>
            {
                let cases =
                    f.cases(terminator).filter_map(|(case, target)| Some((Range::of_int(&m.as_int(case)?)?, target)));
                if f.default_target(terminator) == to {
                    let mut elsewhere = cases.filter(|&(_, target)| target != to);
                    elsewhere.try_fold(range, |range, (case, _)| range.assuming(IntPredicate::Ne, case))
                } else {
                    let here = cases.filter(|&(_, target)| target == to);
                    here.fold(None, |all, (case, _)| either(all, range.intersect(case)))
                }
            }
            _ => Some(range),
        }
    }

    /// The range of a value wherever one arm of a `select` is taken.
    pub fn range_in_arm(&mut self, value: Value, select: Inst, holds: bool) -> Option<Range> {
        let f = self.query.f;
        let range = self.range_at(value, select)?;
        self.narrow(value, range, f.operand(select, 0), holds, f.block_of(select), CONDITION_DEPTH)
    }

    fn is_dereferenced_in(&self, pointer: Value, block: Block) -> bool {
        let m = self.query.m;
        let f = self.query.f;
        let ty = self.query.ty(pointer);
        let accesses = |entry: inbounds_ir::Use| {
            matches!((f.opcode(entry.user), f.operand_index(entry)), (Opcode::Load, 0) | (Opcode::Store, 1))
                && f.block_of(entry.user) == block
                && !f.operation(entry.user).is_volatile()
        };
        ty.is_ptr() && f.uses(pointer).take(USE_LIMIT).any(accesses) && !null_is_valid(m, f, ty)
    }

    /// What is left of a value's range once `condition`, which is tested in `block`, has the value `holds`.
    fn narrow(
        &mut self,
        value: Value,
        range: Range,
        condition: Value,
        holds: bool,
        block: Block,
        depth: u32,
    ) -> Option<Range> {
        let query = self.query;
        if condition == value {
            return range.intersect(Range::exactly(holds.into(), 1));
        }
        if depth == 0 || !value.is_local() {
            return Some(range);
        }
        let depth = depth - 1;
        if let Some(fact) = query.as_fact(condition, holds) {
            return self.narrow_by_fact(value, range, if fact.right == value { fact.swapped() } else { fact }, block);
        } else if let Some(negated) = query.as_not(condition) {
            return self.narrow(value, range, negated, !holds, block, depth);
        } else if let Some([a, b]) = query.as_logic(condition, holds) {
            let range = self.narrow(value, range, a, holds, block, depth)?;
            return self.narrow(value, range, b, holds, block, depth);
        } else if let Some([a, b]) = query.as_logic(condition, !holds) {
            let first = self.narrow(value, range, a, holds, block, depth);
            return either(first, self.narrow(value, range, b, holds, block, depth));
        }
        self.overflow_region(value, condition, holds).map_or(Some(range), |region| range.intersect(region))
    }

    fn narrow_by_fact(&mut self, value: Value, range: Range, fact: Fact, block: Block) -> Option<Range> {
        let query = self.query;
        let f = self.query.f;
        if fact.left == value {
            return range.assuming(fact.predicate, self.range_in(fact.right, block)?);
        } else if let Some((subject, interval)) = query.interval_of(fact)
            && subject == value
        {
            return range.intersect(interval.to_range());
        }
        let Some(inst) =
            fact.left.as_inst().filter(|&inst| f.opcode(inst).is_pure() && f.operands(inst).contains(&value))
        else {
            return Some(range);
        };
        let Some(outer) = self
            .width(fact.left)
            .and_then(|width| Range::full(width).assuming(fact.predicate, query.range(fact.right)?))
        else {
            return Some(range);
        };
        let width = range.width;
        let bound = match f.opcode(inst) {
            Opcode::ZExt => outer.intersect(range.zext(outer.width))?.trunc(width),
            Opcode::SExt => outer.intersect(range.sext(outer.width))?.trunc(width),
            Opcode::Or => Range::unsigned(0, outer.umax, width),
            Opcode::And if fact.predicate == IntPredicate::Eq && f.operand(inst, 0) == value => {
                let mask = query.int(f.operand(inst, 1)).and_then(|mask| mask.to_u128());
                let kept = if outer.constant().is_some() { mask } else { None };
                Range::from_bits(crate::known_bits::KnownBits::exactly(outer.umin, width).only(kept.unwrap_or(0)))
            }
            Opcode::And | Opcode::Trunc => Range::unsigned(outer.umin, Range::full(width).umax, width),
            Opcode::URem | Opcode::UDiv | Opcode::LShr if f.operand(inst, 0) == value => {
                Range::unsigned(outer.umin, Range::full(width).umax, width)
            }
            _ => range,
        };
        range.intersect(bound)
    }

    /// The values for which a checked operation with a constant reports `overflows`, if `condition` is that report.
    fn overflow_region(&self, value: Value, condition: Value, overflows: bool) -> Option<Range> {
        let [pair, _] = self.query.f.matching(condition, Opcode::ExtractValue).filter(|parts| !parts[1].is_zero())?;
        let (intrinsic, args) = self.query.as_intrinsic(pair)?;
        let (opcode, flag) = checked_operation(intrinsic)?;
        if args[0] != value {
            return None;
        }
        let amount = self.query.int(args[1]).filter(|amount| amount.width() <= 64)?;
        let all = Range::full(amount.width());
        let is_signed = flag == inbounds_ir::Flags::NSW;
        let (low, high, step) = if is_signed {
            (all.smin, all.smax, amount.to_i128()?)
        } else {
            (0, all.umax as i128, amount.to_u128()? as i128)
        };
        let (first, last) = match opcode {
            Opcode::Add => (low - step, high - step),
            Opcode::Sub => (low + step, high + step),
            _ if step > 0 => (low / step, high / step),
            _ => return None,
        };
        let first = first.max(low);
        let last = last.min(high);
        let (first, last) = if overflows { (last + 1, first - 1) } else { (first, last) };
        Some(Range::wrapping(first as u128 & all.umax, last as u128 & all.umax, all.width))
    }

    /// Whether a comparison of two values that are available at the end of `from` holds on the edge.
    pub fn decide_on_edge(&mut self, goal: Fact, from: Block, to: Block) -> Option<bool> {
        let query = self.query;
        let f = self.query.f;
        self.width(goal.left)?;
        let mut edge = (from, to);
        for _ in 0..DEPTH_LIMIT.min(self.budget / 4) {
            let (from, to) = edge;
            if let Some(outcome) = self.implied_by_edge(goal, from, to) {
                return Some(outcome);
            }
            let Some(above) = f.single_predecessor(from) else { break };
            let defines = |value: Value| value.as_inst().is_some_and(|inst| f.block_of(inst) == from);
            if defines(goal.left) || defines(goal.right) {
                break;
            }
            edge = (above, from);
        }
        let left = self.range_on_edge(goal.left, from, to)?;
        let left = if query.dom.is_some() { left.both(query.at(f.terminator(from)).range(goal.left)?) } else { left };
        left.compare(goal.predicate, self.range_on_edge(goal.right, from, to)?)
    }

    fn implied_by_edge(&self, goal: Fact, from: Block, to: Block) -> Option<bool> {
        let query = self.query;
        let f = self.query.f;
        let terminator = f.terminator(from);
        if f.opcode(terminator) == Opcode::Switch
            && f.tested_value(terminator) == goal.left
            && goal.predicate.is_equality()
        {
            let elsewhere =
                f.cases(terminator).take(8 * self.budget).any(|(case, target)| case == goal.right && target != to);
            return elsewhere.then_some(goal.predicate == IntPredicate::Ne);
        }
        let branch = f.branch(from).filter(|branch| branch.if_true != branch.if_false)?;
        let holds = to == branch.if_true;
        let parts = query.as_logic(branch.condition, holds).unwrap_or([branch.condition, Value::NONE]);
        parts.into_iter().find_map(|part| query.fact_implies(query.as_fact(part, holds)?, goal))
    }

    /// Whether a comparison holds at an instruction.
    pub fn decide_at(&mut self, goal: Fact, at: Inst) -> Option<bool> {
        let f = self.query.f;
        let block = self.query.f.block_of(at);
        self.width(goal.left)?;
        let budget = self.budget;
        if let Some(outcome) = self.range_at(goal.left, at)?.compare(goal.predicate, self.range_at(goal.right, at)?) {
            return Some(outcome);
        }
        // Each edge may decide it though no one range does.
        self.budget = budget;
        if !self.spend(self.edge_count(block)) {
            return None;
        }
        let on_edge = |above: Block| {
            let seen = |value: Value| match value.as_inst().filter(|&inst| f.block_of(inst) == block) {
                Some(inst) => (f.opcode(inst) == Opcode::Phi).then(|| f.incoming_value(inst, above)),
                None => Some(value),
            };
            self.decide_on_edge(Fact { left: seen(goal.left)?, right: seen(goal.right)?, ..goal }, above, block)
        };
        let mut outcomes = f.predecessors(block).map(on_edge);
        let first = outcomes.next()??;
        outcomes.all(|outcome| outcome == Some(first)).then_some(first)
    }
}
