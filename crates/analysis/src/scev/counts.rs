//! How often the back edges of a loop are taken, from the counts of its exits.

use std::rc::Rc;

use inbounds_ir::{AttrKind, Block, Opcode, Value};

use super::exits::{Limit, Setting};
use super::{Evolution, Expr};
use crate::effects::{always_continues, may_write};
use crate::loops::Loop;
use crate::loops::must_progress;

/// How many exits of one loop are counted.
const EXIT_LIMIT: usize = 32;
/// How many parts of one exit's condition are looked at.
const CONDITION_BUDGET: u32 = 24;

/// An exit is not taken before the back edges have been taken `exact` times. If the loop gets that far, it is.
#[derive(Clone, Debug)]
pub struct ExitCount {
    pub exiting: Block,
    pub exact: Option<Expr>,
    pub symbolic_max: Option<Expr>,
}

/// Counts of back edges, for runs that are free of undefined behaviour. An exception or a call that never returns may
/// end the loop sooner.
#[derive(Clone, Debug, Default)]
pub struct Counts {
    pub exits: Vec<ExitCount>,
    pub exact: Option<Expr>,
    pub symbolic_max: Option<Expr>,
    pub constant_max: Option<u128>,
}

#[derive(Clone)]
pub(super) enum State {
    Unasked,
    Underway,
    Counted(Rc<Counts>),
}

impl Evolution<'_> {
    /// `None` only for a question that the analysis asks itself too early.
    pub fn counts(&mut self, of: Loop) -> Option<Rc<Counts>> {
        match &self.counts[of] {
            State::Counted(counts) => Some(counts.clone()),
            State::Unasked if self.effort.is_quick() && self.open_counts > 0 => None,
            // Deep in another question, there would be too little depth left for a good answer.
            State::Unasked if self.open_phis == 0 && self.depth < super::DEPTH_LIMIT / 2 => self.nested(|this| {
                this.counts[of] = State::Underway;
                this.open_counts += 1;
                let counts = Rc::new(this.count(of));
                this.open_counts -= 1;
                this.counts[of] = State::Counted(counts.clone());
                counts
            }),
            _ => None,
        }
    }

    /// Whether to keep what has been found without waiting for a count.
    pub(super) fn is_settled(&self, of: Loop) -> bool {
        match self.counts[of] {
            State::Counted(_) => true,
            State::Underway => false,
            State::Unasked => self.effort.is_quick() && self.open_counts > 0,
        }
    }

    /// A number that the runs of the header are a multiple of: their number, if that is a small constant.
    pub fn trip_multiple(&mut self, of: Loop) -> u32 {
        let Some(exact) = self.counts(of).and_then(|counts| counts.exact) else { return 1 };
        if let Some(trips) =
            self.as_constant(exact).and_then(|iterations| u32::try_from(iterations).ok()?.checked_add(1))
        {
            return trips;
        }
        let trips = self.plus(exact, 1);
        let guards = self.guards(of);
        1 << self.guarded_zeros(trips, &guards).min(31)
    }

    fn count(&mut self, of: Loop) -> Counts {
        let f = self.f;
        let dom = self.dom;
        let loops = self.loops;
        let mut exiting: Vec<Block> = loops.exiting_blocks(f, of).collect();
        exiting.sort_by_key(|&block| dom.rpo_index(block));
        if exiting.is_empty() {
            return Counts::default();
        }
        let Some(last_common) = loops.latches(f, of).reduce(|a, b| dom.common_dominator(a, b)) else {
            return Counts::default();
        };
        let is_worth_counting = |block| !self.effort.is_quick() || loops.tests_counter(f, of, block);
        let worth_counting: Vec<bool> =
            exiting.iter().take(EXIT_LIMIT).map(|&block| is_worth_counting(block)).collect();
        if !worth_counting.contains(&true) {
            return Counts::default();
        }
        // An exit whose branch never takes it does not count.
        let is_live = |block| {
            let Some(branch) = f.branch(block) else { return true };
            branch.condition.as_bool().is_none_or(|holds| !loops.contains(of, branch.target(holds)))
        };
        let insts = || loops.blocks(of).iter().flat_map(|&block| f.insts(block));
        let must_end = self.function_has(AttrKind::WillReturn)
            || (self.must_progress(of)
                && !insts().any(|inst| {
                    may_write(self.m, f, inst) && !(f.opcode(inst) == Opcode::Store && f.operation(inst).is_simple())
                }));
        // An iteration that never ends is another way to avoid the exit.
        let closes_inner_cycle = |&block: &Block| {
            f.successors(block).any(|next| {
                next != loops.header(of) && loops.contains(of, next) && dom.rpo_index(next) <= dom.rpo_index(block)
            })
        };
        let is_only_way_out = exiting.iter().filter(|&&block| is_live(block)).count() == 1
            && insts().all(|inst| always_continues(self.m, f, inst))
            && (must_end || !loops.blocks(of).iter().any(closes_inner_cycle));
        let guards = self.guards(of);
        let setting = Setting { of, guards: &guards, is_only_way_out, must_end };
        let mut counts = Counts::default();
        let mut total = None;
        for (index, block) in exiting.into_iter().enumerate() {
            let runs_once_an_iteration = worth_counting.get(index) == Some(&true)
                && loops.of(block) == Some(of)
                && dom.dominates(block, last_common);
            let mut limit = if runs_once_an_iteration && is_live(block) {
                self.limit_of_block(block, setting)
            } else {
                Limit::default()
            };
            limit.exact = limit.exact.filter(|&exact| self.is_small(exact) && self.is_invariant(exact, of));
            limit.max = limit.max.or(limit.exact).filter(|&max| self.is_small(max) && self.is_invariant(max, of));
            for bound in [limit.exact, limit.max].into_iter().flatten() {
                let most = self.guarded_range(bound, &guards).umax;
                counts.constant_max = Some(counts.constant_max.map_or(most, |other| other.min(most)));
            }
            limit.max = limit.exact.or(limit.max);
            counts.exits.push(ExitCount { exiting: block, exact: limit.exact, symbolic_max: limit.max });
            if is_live(block) {
                total = Some(total.map_or(limit, |earlier| self.first_of(earlier, limit, true)));
            }
        }
        let total = total.unwrap_or_default();
        Counts { exact: total.exact, symbolic_max: total.max, ..counts }
    }

    fn function_has(&self, kind: AttrKind) -> bool {
        self.m.function_attrs(self.m.function_info(self.f.id()).attrs).has(kind)
    }

    /// Whether going round for ever without any effect is undefined behaviour.
    pub fn must_progress(&self, of: Loop) -> bool {
        let f = self.f;
        let is_marked =
            |latch| must_progress(self.m, f, f.terminator(latch)) && !self.loops.closes_inner_loop(f, of, latch);
        self.function_has(AttrKind::MustProgress) || self.loops.latches(f, of).all(is_marked)
    }

    /// Whether neither the loop nor one inside it can go round for ever without an effect.
    pub fn cannot_spin(&mut self, of: Loop) -> bool {
        self.loops.nest(of).all(|inner| {
            self.must_progress(inner) || self.counts(inner).is_some_and(|counts| counts.constant_max.is_some())
        })
    }

    fn limit_of_block(&mut self, block: Block, setting: Setting) -> Limit {
        let f = self.f;
        let loops = self.loops;
        let leaves = |target| !loops.contains(setting.of, target);
        if let Some(branch) = f.branch(block) {
            return self.limit_of_condition(
                branch.condition,
                leaves(branch.if_true),
                setting,
                &mut CONDITION_BUDGET.clone(),
            );
        }
        let switch = f.terminator(block);
        if f.opcode(switch) != Opcode::Switch || leaves(f.default_target(switch)) {
            return Limit::default();
        }
        let case = crate::loops::only(f.cases(switch).filter(|&(_, target)| leaves(target)).map(|(case, _)| case));
        let limit = case.and_then(|case| {
            self.limit_of_values(inbounds_ir::IntPredicate::Ne, f.tested_value(switch), case, setting)
        });
        limit.unwrap_or_default()
    }

    /// For a loop that is left as soon as `condition` has the value `exit_if`.
    fn limit_of_condition(&mut self, condition: Value, exit_if: bool, setting: Setting, budget: &mut u32) -> Limit {
        let q = self.query();
        let Some(left) = budget.checked_sub(1) else { return Limit::default() };
        *budget = left;
        if let Some(holds) = condition.as_bool() {
            return if holds == exit_if { Limit::exactly(self.constant(0, 1)) } else { Limit::default() };
        } else if let Some(inner) = q.as_not(condition) {
            return self.limit_of_condition(inner, !exit_if, setting, budget);
        }
        let logic = [true, false].into_iter().find_map(|is_and| Some((is_and, q.as_logic(condition, is_and)?)));
        let mut limit = match logic {
            Some((is_and, parts)) if parts.contains(&Value::bool(!is_and)) => {
                return self.limit_of_condition(Value::bool(!is_and), exit_if, setting, budget);
            }
            Some((is_and, [a, b])) if a == Value::bool(is_and) || b == Value::bool(is_and) => {
                return self.limit_of_condition(if a == Value::bool(is_and) { b } else { a }, exit_if, setting, budget);
            }
            Some((is_and, parts)) => {
                let setting = Setting { is_only_way_out: false, ..setting };
                let [a, b] = parts.map(|part| self.limit_of_condition(part, exit_if, setting, budget));
                let is_select = self.f.defined_by(condition, Opcode::Select).is_some();
                if is_and != exit_if {
                    self.first_of(a, b, is_select)
                } else {
                    // Both sides must agree to leave, and neither does before its own count. But the second side of a
                    // `select` may have been poison in earlier iterations, which its count rules out.
                    let agree = !is_select && a.exact == b.exact;
                    Limit { exact: if agree { a.exact } else { None }, max: None }
                }
            }
            None => self.limit_of_test(condition, exit_if, setting).unwrap_or_default(),
        };
        if limit.exact.is_none()
            && let Some(iterations) = self.simulate(condition, exit_if, setting.of)
        {
            limit = Limit::exactly(self.constant(iterations.into(), 32));
        }
        limit
    }

    /// The limit of two exits together. If `is_ordered`, the second is only tested after the first.
    fn first_of(&mut self, a: Limit, b: Limit, is_ordered: bool) -> Limit {
        let mut least = |a: Expr, b: Expr| {
            let width = self.width(a).max(self.width(b));
            let a = self.resize(a, width, false);
            let b = self.resize(b, width, false);
            let least = if is_ordered { self.sequential_min(a, b) } else { self.extreme(super::Kind::UMin, &[a, b]) };
            self.is_small(least).then_some(least)
        };
        let exact = a.exact.zip(b.exact).and_then(|(a, b)| least(a, b));
        let own = a.exact.or(a.max);
        let other = b.exact.or(b.max);
        let max = own.zip(other).and_then(|(a, b)| least(a, b)).or(own).or(other);
        Limit { exact: exact.or(max.filter(|&max| self.as_constant(max) == Some(0))), max }
    }
}
