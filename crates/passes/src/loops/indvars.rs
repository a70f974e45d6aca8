//! `indvars`: simplifies counters, and the comparisons and exits that depend on them.
//!
//! ```text
//! for (i = 0; i < 8; i++)     =>    for (i = 0; i < 8; i++)
//!     if (i < 100) use(i);              use(i);
//! ```
//!
//! Scalar evolution gives each counter as a function of the iteration, and bounds the number of iterations. A
//! comparison is replaced only if it has one outcome on all of them.

use inbounds_analysis::Effort;
use inbounds_analysis::Query;
use inbounds_analysis::pointer::null_is_valid;
use inbounds_analysis::scev::{Expr, Kind};
use inbounds_ir::{Branch, Flags, Function, Inst, IntPredicate, Opcode, Value};
use smallvec::SmallVec;

use super::copy::simplify_all;
use super::deletion::{has_no_effect, last_value};
use super::expand::{Expander, Formula, Translator};
use super::nest::Nest;
use super::widen::widen_counters;
use crate::context::PassContext;
use crate::edit::branches::{fold_terminator, target_for};
use crate::edit::cleanup::erase_if_dead;
use crate::pipeline::options;

/// The most users of a counter that are looked at.
const USER_LIMIT: usize = 32;

enum Edit {
    AddFlags(Inst, Flags),
    Decide(Inst, bool),
    /// The branch stays in the loop, which it does on this condition.
    Stay(Inst, bool),
    SetPredicate(Inst, IntPredicate),
    UseAfterLoop(Inst, Formula),
}

options! {
    pub struct Options {
        /// Analyse only the loops that have counters of the usual form
        effort: Effort = Effort::Thorough => "quick",
        /// Compute the values that leave a loop ahead of it
        replaces_exit_values: bool = true => "exit-values",
        /// Widen the counters that are extended in every iteration
        widens: bool = true => "widen-indvars",
    }
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    let Some(nest) = Nest::with_effort(f, cx, options.effort) else { return };
    let m = cx.m;
    let mut plans = Vec::new();
    let mut scev = nest.evolution(m, f);
    for &shape in nest.shapes.iter() {
        let t = &mut Translator { m, f, nest: &nest, scev: &mut scev, shape };
        let mut edits = Vec::new();
        decide_null_tests(t, &mut edits);
        simplify_users(t, &mut edits);
        simplify_exits(t, &mut edits);
        if options.replaces_exit_values {
            replace_results(t, &mut edits);
        }
        plans.push((shape, edits));
    }
    let mut unused = Vec::<Value>::new();
    let mut affected = Vec::new();
    for (shape, edits) in plans.iter().rev() {
        let mut expander = Expander::new(m, shape.preheader);
        for edit in edits {
            match *edit {
                Edit::AddFlags(inst, flags) => f.set_flags(inst, f.operation(inst).flags | flags),
                Edit::SetPredicate(test, predicate) => {
                    f.set_operation(test, f.operation(test).with_predicate(predicate).with_flags(Flags::empty()))
                }
                Edit::Decide(test, holds) => {
                    affected.extend(f.users(test));
                    f.replace_uses(test, Value::bool(holds));
                    unused.push(test.into());
                }
                Edit::Stay(branch, condition) => {
                    unused.push(f.tested_value(branch));
                    f.set_tested_value(branch, Value::bool(condition));
                    affected.push(branch);
                }
                Edit::UseAfterLoop(inst, ref formula) => {
                    let value = expander.expand(f, formula);
                    f.replace_uses_if(inst.into(), value, |f, entry| {
                        !nest.loops.contains(shape.of, f.block_of(entry.user))
                    });
                    unused.push(inst.into());
                }
            }
        }
    }
    cx.count("values replaced", unused.len());
    let branches = simplify_all(m, f, affected);
    unused.into_iter().for_each(|value| _ = erase_if_dead(m, f, value));
    if options.widens {
        let widened = plans.iter().rev().map(|(shape, _)| widen_counters(m, f, &nest, *shape)).sum();
        cx.count("counters widened", widened);
    }
    for branch in branches {
        if let Some(target) = target_for(m, f, branch, f.tested_value(branch)) {
            fold_terminator(m, f, f.block_of(branch), Some(target));
        }
    }
}

/// Decides the tests for null that iterators over slices leave behind.
fn decide_null_tests(t: &Translator, edits: &mut Vec<Edit>) {
    let f = t.f;
    for phi in f.phis(t.shape.header).filter(|&phi| f.result_type(phi).is_ptr()) {
        for user in f.users(phi).take(USER_LIMIT) {
            if let Some((predicate, _, right)) = f.as_icmp(user.into())
                && predicate.is_equality()
                && right.is_zero()
                && is_never_null(t, phi)
            {
                edits.push(Edit::Decide(user, predicate == IntPredicate::Ne));
            }
        }
    }
}

/// Whether a pointer starts as no null, and only moves within its object, through any number of phis.
fn is_never_null(t: &Translator, phi: Inst) -> bool {
    let f = t.f;
    let query = Query::new(t.m, f).with_dom(&t.nest.dom);
    if null_is_valid(t.m, f, f.result_type(phi)) {
        return false;
    }
    let edges = |phi| f.incoming(phi).take(USER_LIMIT + 1).map(|(value, from)| (value, f.terminator(from)));
    let mut seen = SmallVec::<[Inst; 8]>::from_slice(&[phi]);
    let mut pending: SmallVec<[(Value, Inst); 8]> = edges(phi).collect();
    while let Some((value, user)) = pending.pop() {
        if seen.len() + pending.len() > USER_LIMIT {
            return false;
        } else if seen.iter().any(|&inst| value == inst) || query.at(user).is_non_zero(value) {
            continue;
        }
        let Some(inst) = value.as_inst() else { return false };
        match f.opcode(inst) {
            Opcode::Phi => pending.extend(edges(inst)),
            Opcode::Gep if f.operation(inst).flags.contains(Flags::INBOUNDS) => {
                pending.push((f.operand(inst, 0), inst))
            }
            _ => return false,
        }
        seen.push(inst);
    }
    true
}

/// Decides comparisons of counters, and finds the flags that let narrow ones be widened.
fn simplify_users(t: &mut Translator, edits: &mut Vec<Edit>) {
    let f = t.f;
    let nest = t.nest;
    let shape = t.shape;
    let is_extended = |inst| f.users(inst).any(|user| matches!(f.opcode(user), Opcode::ZExt | Opcode::SExt));
    for phi in f.phis(shape.header).filter(|&phi| f.result_type(phi).is_int()) {
        let Some((next, _)) = nest.step_of(f, shape, phi) else { continue };
        let users = f.users(phi).chain(f.users(next)).take(USER_LIMIT);
        let users = users.filter(|&user| nest.loops.contains(shape.of, f.block_of(user)));
        let has_fixed_start = f.incoming_value(phi, shape.preheader).is_constant();
        let is_index = is_extended(phi) || users.clone().any(is_extended);
        for user in users {
            let operation = f.operation(user);
            match operation.opcode {
                Opcode::ICmp
                    if !decides_back_edge(t, user)
                        && (!nest.effort.is_quick() || (has_fixed_start && f.operand(user, 1).is_constant())) =>
                {
                    let Some([left, right]) = operands(t, user) else { continue };
                    let predicates = [(operation.predicate(), true), (operation.predicate().inverse(), false)];
                    let known = predicates.into_iter().find(|entry| t.scev.always_holds(entry.0, left, right));
                    edits.extend(known.map(|entry| Edit::Decide(user, entry.1)));
                }
                Opcode::Add | Opcode::Sub | Opcode::Mul
                    if is_index
                        && !operation.flags.intersects(Flags::NSW | Flags::NUW)
                        && (user == next || is_extended(user)) =>
                {
                    let Some([left, right]) = operands(t, user) else { continue };
                    edits.push(Edit::AddFlags(user, t.scev.range(left).no_wrap(operation.opcode, t.scev.range(right))));
                }
                _ => {}
            }
        }
    }
}

fn operands(t: &mut Translator, inst: Inst) -> Option<[Expr; 2]> {
    Some([t.scev.of(t.f.operand(inst, 0))?, t.scev.of(t.f.operand(inst, 1))?])
}

fn decides_back_edge(t: &Translator, test: Inst) -> bool {
    t.f.single_use(test).is_some_and(|entry| Some(entry.user) == t.shape.latch.map(|latch| t.f.terminator(latch)))
}

/// Removes the exits that another one always comes ahead of, and lets a counter that meets its bound exactly be tested
/// for equality, which leaves the code generator free to count in another way.
fn simplify_exits(t: &mut Translator, edits: &mut Vec<Edit>) {
    let f = t.f;
    let nest = t.nest;
    let of = t.shape.of;
    let Some(latch) = t.shape.latch else { return };
    let may_meet_bound =
        f.branch(latch).and_then(|branch| f.as_icmp(branch.condition)).is_some_and(|(predicate, counter, bound)| {
            let is_unit_step = f.matching(counter, Opcode::Add).is_some_and(|[_, step]| t.m.as_i64(step) == Some(1));
            !predicate.is_equality() && (is_unit_step || !nest.effort.is_quick()) && nest.is_invariant(f, of, bound)
        });
    let counted = || {
        nest.loops
            .exiting_blocks(f, of)
            .filter(|&block| !nest.effort.is_quick() || nest.loops.tests_counter(f, of, block))
    };
    if counted().nth(1).is_none() && !(may_meet_bound && counted().next() == Some(latch)) {
        return;
    }
    let Some(counts) = t.scev.counts(of) else { return };
    for (index, exit) in counts.exits.iter().enumerate() {
        let Some(Branch { condition, if_true, .. }) = f.branch(exit.exiting) else { continue };
        let Some(own) = exit.exact else { continue };
        let stays_if = nest.loops.contains(of, if_true);
        let is_preceded = counts.exits.iter().enumerate().any(|(other_index, other)| {
            let Some(most) = other.symbolic_max else { return false };
            if other_index == index {
                return false;
            }
            let width = t.scev.width(own).max(t.scev.width(most));
            let [most, own] = [most, own].map(|count| t.scev.resize(count, width, false));
            t.scev.holds_ahead_of(
                of,
                if other_index < index { IntPredicate::Ule } else { IntPredicate::Ult },
                most,
                own,
            )
        });
        if is_preceded {
            edits.push(Edit::Stay(f.terminator(exit.exiting), stays_if));
        } else if let Some(test) = f.defined_by(condition, Opcode::ICmp)
            && decides_back_edge(t, test)
            && may_meet_bound
            && let Some([counter, bound]) = operands(t, test)
            && matches!(t.scev.kind(counter), Kind::Recurrence(own, _) if own == of)
            && t.scev.node(bound).ty.is_int()
            && t.scev.is_invariant(bound, of)
            && let &[start, step] = &t.scev.node(counter).operands[..]
            && t.as_i64(step) == Some(1)
            && t.scev.sub(bound, start) == own
        {
            edits.push(Edit::SetPredicate(test, if stays_if { IntPredicate::Ne } else { IntPredicate::Eq }));
        }
    }
}

/// Computes results ahead of the loop if that is free, or if it may leave the loop with nothing to do.
fn replace_results(t: &mut Translator, edits: &mut Vec<Edit>) {
    let f = t.f;
    let nest = t.nest;
    let of = t.shape.of;
    let may_go = has_no_effect(t.m, f, nest, of);
    for inst in nest.insts(f, of).filter(|&inst| nest.escapes(f, of, inst)) {
        let formula = last_value(t, inst).filter(|formula| may_go || formula.cost() == 0);
        edits.extend(formula.map(|formula| Edit::UseAfterLoop(inst, formula)));
    }
}
