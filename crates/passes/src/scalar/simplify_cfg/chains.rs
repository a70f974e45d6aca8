//! Tests in a row: comparisons of one value become a switch, and branches with a common target become one.

use inbounds_analysis::Query;
use inbounds_analysis::effects::is_speculatable;
use inbounds_analysis::interval::Interval;
use inbounds_ir::{Block, Branch, Function, Inst, Int, IntPredicate, Module, Opcode, Operation, Sym, Type, Value};
use smallvec::SmallVec;

use super::Simplifier;
use super::forward::{has_edge, is_block_local};
use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::branches::{drop_progress, loop_properties, set_weights, weights};
use crate::edit::cleanup::{drop_ub_implying_annotations, erase_if_dead};
use crate::edit::debug_info::move_records_as_unknown;

/// The most cases that joining tests may give a switch.
const CASE_LIMIT: usize = 128;
/// The most values that one comparison is spelt out as.
const SPAN_LIMIT: u128 = 8;
/// How many comparisons are taken from one condition.
const COMPARISON_LIMIT: usize = 32;
/// How many phis may get a `select` when two branches become one.
const SELECT_LIMIT: usize = 3;

/// A terminator that picks its target by which constant a value is.
struct Dispatch {
    subject: Value,
    default: Block,
    cases: SmallVec<[(Value, Block); 4]>,
}

impl Dispatch {
    fn of(m: &Module, f: &Function, block: Block) -> Option<Dispatch> {
        let terminator = f.terminator(block);
        if f.opcode(terminator) == Opcode::Switch {
            let cases = (f.cases(terminator).len() <= CASE_LIMIT).then(|| f.cases(terminator).collect())?;
            return Some(Dispatch {
                subject: f.tested_value(terminator),
                default: f.default_target(terminator),
                cases,
            });
        }
        let Branch { condition, if_true, if_false } =
            f.branch(block).filter(|branch| f.has_one_use(branch.condition))?;
        let (predicate, subject, constant) =
            f.as_icmp(condition).filter(|test| test.0.is_equality() && m.as_int(test.2).is_some())?;
        let (target, default) = if predicate == IntPredicate::Eq { (if_true, if_false) } else { (if_false, if_true) };
        Some(Dispatch { subject, default, cases: smallvec::smallvec![(constant, target)] })
    }

    fn targets(&self) -> impl Iterator<Item = Block> + Clone {
        std::iter::once(self.default).chain(self.cases.iter().map(|case| case.1))
    }

    fn target_for(&self, constant: Value) -> Block {
        self.cases.iter().find(|case| case.0 == constant).map_or(self.default, |case| case.1)
    }

    fn operands(&self) -> Vec<Value> {
        let cases = self.cases.iter().flat_map(|&(constant, target)| [constant, target.into()]);
        [self.subject, self.default.into()].into_iter().chain(cases).collect()
    }
}

/// Whether `target`'s phis take the same from both blocks, if both lead there.
fn phis_agree(f: &Function, target: Block, first: Block, second: Block) -> bool {
    f.phis(target).next().is_none_or(|phi| !has_edge(f, first, phi))
        || f.phis(target).all(|phi| f.incoming_value(phi, first) == f.incoming_value(phi, second))
}

/// The value that `part` is about, and the few constants for which it has the value `holds`.
fn spelt_out(query: Query, part: Value, holds: bool) -> Option<(Value, SmallVec<[Value; 8]>)> {
    let m = query.m;
    let fact = query.as_fact(part, holds)?;
    if fact.predicate == IntPredicate::Eq
        && let Some([value, mask]) = query.f.matching(fact.left, Opcode::And)
        && let Some((ignored, low)) = m.as_int(mask).map(|mask| mask.not()).zip(m.as_int(fact.right))
        && ignored.is_power_of_two()
        && low.and(&ignored).is_zero()
    {
        return Some((value, smallvec::smallvec![fact.right, m.const_int(low.or(&ignored))]));
    }
    let (value, interval): (Value, Interval) = query.interval_of(fact)?;
    let width = query.ty(value).int_width()?;
    let nth = |step| m.const_int(Int::from_u128(width, interval.first.wrapping_add(step)));
    (interval.span() < SPAN_LIMIT).then(|| (value, (0..=interval.span()).map(nth).collect()))
}

/// The weights of a branch that goes to `shared` if either of two did. Each pair has the weight of that edge first.
fn joined_weights([outer_shared, outer_on]: [u64; 2], [inner_shared, inner_other]: [u64; 2]) -> [u64; 2] {
    let total = u128::from(inner_shared) + u128::from(inner_other);
    let shared = u128::from(outer_shared) * total + u128::from(outer_on) * u128::from(inner_shared);
    let other = u128::from(outer_on) * u128::from(inner_other);
    let excess = (u128::BITS - shared.max(other).leading_zeros()).saturating_sub(u32::BITS);
    [shared, other].map(|weight| (weight >> excess) as u64)
}

impl Simplifier<'_> {
    pub(super) fn join_tests(&mut self, f: &mut Function, block: Block) -> bool {
        matches!(f.opcode(f.terminator(block)), Opcode::CondBr | Opcode::Switch)
            && (self.absorb_dispatch(f, block).is_some()
                || self.switch_on_comparisons(f, block).is_some()
                || self.absorb_branch(f, block).is_some())
    }

    /// Gives a block the terminator `new`. Each of its targets is one of the block's own, or else one of `other`'s.
    fn dispatch_anew(&mut self, f: &mut Function, block: Block, other: Block, new: &Dispatch) {
        let m = self.m;
        let terminator = f.terminator(block);
        let condition = f.tested_value(terminator);
        let old = f.successors(block).collect::<SmallVec<[Block; 4]>>();
        self.lose_edges(f, block);
        new.targets()
            .for_each(|target| f.copy_incoming(target, if old.contains(&target) { block } else { other }, block));
        old.iter().for_each(|&target| f.remove_incoming(target, block));
        f.rewrite(terminator, Operation::void(Opcode::Switch), &new.operands());
        set_weights(m, f, terminator, None);
        self.touch_successors(f, block);
        erase_if_dead(m, f, condition);
    }

    /// Takes in a successor that does nothing but test the same value.
    fn absorb_dispatch(&mut self, f: &mut Function, block: Block) -> Option<()> {
        let m = self.m;
        let outer = Dispatch::of(self.m, f, block)?;
        let is_bare = |next: Block| {
            let first = f.first_inst(next);
            let last = f.terminator(next);
            first == Some(last)
                || first.is_some_and(|test| {
                    f.next_inst(test) == Some(last)
                        && f.opcode(test) == Opcode::ICmp
                        && f.operands(last).first() == Some(&test.into())
                })
        };
        let (next, inner) = outer.targets().find_map(|next| {
            if next == block || self.loop_headers.contains(next) || !is_bare(next) {
                return None;
            }
            let inner = Dispatch::of(m, f, next).filter(|inner| inner.subject == outer.subject)?;
            // Weights tell more than a switch without them would.
            let is_weighed =
                [block, next].iter().any(|&block| f.attachment(m, f.terminator(block), Sym::PROF).is_some());
            let fits = inner.targets().all(|target| target != next && phis_agree(f, target, block, next));
            (fits
                && !(is_weighed && self.options.effort.is_quick())
                && loop_properties(m, f, f.terminator(next)).is_none())
            .then_some((next, inner))
        })?;
        let resolved = |&(constant, target): &(Value, Block)| {
            (constant, if target == next { inner.target_for(constant) } else { target })
        };
        let mut new = Dispatch { cases: outer.cases.iter().map(resolved).collect(), ..outer };
        if outer.default == next {
            new.default = inner.default;
            new.cases.extend(inner.cases.iter().filter(|case| outer.cases.iter().all(|own| own.0 != case.0)).copied());
        }
        if new.cases.len() > CASE_LIMIT {
            return None;
        }
        // The branch may come to close other loops.
        drop_progress(m, f, f.terminator(block));
        self.dispatch_anew(f, block, next, &new);
        Some(())
    }

    /// A branch on whether a value is one of several constants becomes a switch.
    fn switch_on_comparisons(&mut self, f: &mut Function, block: Block) -> Option<()> {
        let m = self.m;
        let query = Query::new(self.m, f);
        let Branch { condition, if_true, if_false } =
            f.branch(block).filter(|branch| f.has_one_use(branch.condition))?;
        // The outcome that each comparison brings about alone.
        let decisive = [true, false].into_iter().find(|&holds| query.as_logic(condition, !holds).is_some())?;
        let mut pending = SmallVec::<[Value; 8]>::from_elem(condition, 1);
        let mut subject = None;
        let mut comparisons = 0;
        // One part may be about something else, and is then tested first.
        let mut extra = None;
        let mut constants: SmallVec<[Value; 8]> = SmallVec::new();
        for _ in 0..2 * COMPARISON_LIMIT {
            let Some(part) = pending.pop() else { break };
            if let Some(parts) = query.as_logic(part, !decisive) {
                pending.extend(parts.into_iter().rev());
                continue;
            }
            match spelt_out(query, part, decisive) {
                Some((value, found)) if *subject.get_or_insert(value) == value => {
                    comparisons += 1;
                    for constant in found {
                        constants.extend((!constants.contains(&constant)).then_some(constant));
                    }
                }
                _ if extra.is_none() && !self.options.effort.is_quick() => extra = Some(part),
                _ => return None,
            }
        }
        let (target, default) = if decisive { (if_true, if_false) } else { (if_false, if_true) };
        let has_weights = f.attachment(m, f.terminator(block), Sym::PROF).is_some();
        let subject = subject.filter(|&subject| {
            pending.is_empty() && !(has_weights && self.options.effort.is_quick()) && !subject.is_constant()
        })?;
        let new =
            Dispatch { subject, default, cases: constants.into_iter().map(|constant| (constant, target)).collect() };
        let Some(extra) = extra else {
            self.dispatch_anew(f, block, block, &new);
            return Some(());
        };
        let branch = f.terminator(block);
        if comparisons < 2 || target == default || f.attachment(m, branch, Sym::LOOP).is_some() {
            return None;
        }
        // The part may have been one that a `select` ignored.
        let early = Builder::before(m, f, branch).freeze(extra);
        let rest = f.split_off_tail(branch);
        self.dirty.insert(rest);
        let [if_true, if_false] = if decisive { [target, rest] } else { [rest, target] };
        let test = f.append(block, Operation::void(Opcode::CondBr), &[early, if_true.into(), if_false.into()]);
        f.set_location(test, f.location(branch));
        f.copy_incoming(target, rest, block);
        self.dispatch_anew(f, rest, rest, &new);
        Some(())
    }

    /// Joins the branch of a successor that computes little and shares the block's other target.
    fn absorb_branch(&mut self, f: &mut Function, block: Block) -> Option<()> {
        let m = self.m;
        let branch = f.terminator(block);
        let Branch { condition: outer, if_true, if_false } = f.branch(block)?;
        if !self.options.speculates {
            return None;
        }
        let (next, shared, Branch { condition: inner, if_true: inner_true, if_false: inner_false }) =
            [(if_true, if_false), (if_false, if_true)].into_iter().find_map(|(next, shared)| {
                let inner = f.branch(next)?;
                let shares_one_target = (inner.if_true == shared) != (inner.if_false == shared);
                let is_loop = inner.if_true == next || inner.if_false == next || next == block;
                let is_private = f.has_one_use(next) && !f.has_phis(next) && f.address_label(next).is_none();
                (shares_one_target && !is_loop && is_private).then_some((next, shared, inner))
            })?;
        let extra_limit = self.options.bonus_threshold as usize;
        let moved: SmallVec<[Inst; 4]> =
            f.insts(next).take(extra_limit + 3).filter(|&inst| inst != f.terminator(next)).collect();
        let extras = moved.iter().filter(|&&inst| inner != inst).count();
        let can_move = |&inst: &Inst| {
            is_speculatable(m, f, inst)
                && self.cost(f, inst).is_some_and(|cost| cost <= 1)
                && (inner == inst || is_block_local(f, inst) || !self.options.effort.is_quick())
        };
        let both = [branch, f.terminator(next)];
        let is_quick = self.options.effort.is_quick();
        let has_notes =
            |&inst: &Inst| loop_properties(m, f, inst).is_some() || (is_quick && weights(m, f, inst).is_some());
        if extras > extra_limit || both.iter().any(has_notes) || !moved.iter().all(can_move) {
            return None;
        }
        // Where the two edges bring different values, the first condition chooses.
        let needs_selects = !phis_agree(f, shared, block, next);
        if needs_selects && (is_quick || !moved.is_empty() || f.phis(shared).nth(SELECT_LIMIT).is_some()) {
            return None;
        }
        let shared_first = |inst, first_target| match weights(m, f, inst).as_deref() {
            Some(&[a, b]) => Some(if first_target == shared { [a, b] } else { [b, a] }),
            _ => None,
        };
        let odds = [shared_first(both[0], if_true), shared_first(both[1], inner_true)];
        if odds[0].is_some_and(|[skips, goes_on]| skips > goes_on * super::speculate::PREDICTABLE_RATIO) {
            return None;
        }
        if needs_selects {
            for phi in f.phis(shared).collect::<Vec<_>>() {
                let [direct, indirect] = [block, next].map(|source| f.incoming_value(phi, source));
                let [a, b] = if if_true == shared { [direct, indirect] } else { [indirect, direct] };
                let chosen = Builder::before(m, f, branch).select(outer, a, b);
                f.set_operand(phi, f.incoming_index(phi, block)?, chosen);
            }
        }
        let other = if inner_true == shared { inner_false } else { inner_true };
        if f.has_debug_records()
            && let Some(first) = f.insertion_point(other)
        {
            moved.iter().chain([&f.terminator(next)]).for_each(|&inst| move_records_as_unknown(m, f, inst, first));
        }
        for inst in moved {
            f.move_before(inst, branch);
            drop_ub_implying_annotations(m, f, inst);
        }
        // The joined condition keeps the sense of the inner one.
        let shares_on = inner_true == shared;
        let builder = &mut Builder::before(m, f, branch);
        let first = if (if_true == shared) == shares_on { outer } else { builder.negation(outer) };
        let arms = if shares_on { [Value::TRUE, inner] } else { [inner, Value::FALSE] };
        let joined = builder.build(Operation::new(Opcode::Select, Type::I1), &[first, arms[0], arms[1]]);
        self.lose_edges(f, block);
        f.copy_incoming(other, next, block);
        f.set_operands(branch, &[joined, inner_true.into(), inner_false.into()]);
        if odds != [None; 2] {
            let [to_shared, to_other] = joined_weights(odds[0].unwrap_or([1, 1]), odds[1].unwrap_or([1, 1]));
            set_weights(m, f, branch, Some(&if shares_on { [to_shared, to_other] } else { [to_other, to_shared] }));
        }
        erase_if_dead(m, f, outer);
        self.touch_successors(f, block);
        Some(())
    }
}
