//! Turning short, harmless sides of a branch into `select`s.

use inbounds_analysis::effects::{is_speculatable, may_write};
use inbounds_ir::{Block, Branch, Flags, Function, Inst, Intrinsic, Opcode, Operation, Sym, Type, Value};
use inbounds_target::cost::speculated_time;
use smallvec::SmallVec;

use super::Simplifier;
use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::branches::{fold_terminator, weights};
use crate::edit::cleanup::{drop_ub_implying_annotations, erase_if_dead};
use crate::edit::debug_info::move_records_as_unknown;

/// What the instructions of both sides and the new `select`s may cost together.
const BUDGET: usize = 5;
/// The most instructions on one side, free ones included.
const SIDE_LIMIT: usize = 6;
/// A branch that goes one way this many times as often is cheaper than any `select`.
pub(super) const PREDICTABLE_RATIO: u64 = 99;

impl Simplifier<'_> {
    pub(super) fn speculate(&mut self, f: &mut Function, block: Block) -> bool {
        self.try_speculate(f, block).is_some()
    }

    fn try_speculate(&mut self, f: &mut Function, block: Block) -> Option<()> {
        let m = self.m;
        let branch = f.terminator(block);
        let Branch { condition, if_true, if_false } = f.branch(block)?;
        let goes_on_to = |side: Block| {
            let target = f.jump_target(side)?;
            (f.has_one_use(side) && !f.has_phis(side) && f.address_label(side).is_none()).then_some(target)
        };
        // The block where the two paths meet, and the block from which each enters it.
        let (join, sources) = match (goes_on_to(if_true), goes_on_to(if_false)) {
            (Some(a), Some(b)) if a == b => (a, [if_true, if_false]),
            (Some(a), _) if a == if_false => (a, [if_true, block]),
            (_, Some(b)) if b == if_true => (b, [block, if_false]),
            _ => return None,
        };
        let sides = sources.into_iter().filter(|&side| side != block);
        let hoisted: SmallVec<[Inst; 8]> = sides
            .clone()
            .flat_map(|side| f.insts(side).take(SIDE_LIMIT + 1))
            .filter(|&inst| f.opcode(inst) != Opcode::Br)
            .collect();
        let is_predictable =
            matches!(weights(m, f, branch).as_deref(), Some(&[a, b]) if a.max(b) > a.min(b) * PREDICTABLE_RATIO);
        let store = match hoisted.last() {
            Some(&last) if sources.contains(&block) => self.value_kept_by(f, last, branch).map(|kept| (last, kept)),
            _ => None,
        };
        let is_assumption = |inst: Inst| f.intrinsic(m, inst) == Some(Intrinsic::Assume);
        let price = |&inst: &Inst| {
            if is_assumption(inst) || store.is_some_and(|store| store.0 == inst) { Some(1) } else { self.cost(f, inst) }
        };
        let mut cost = hoisted.iter().map(price).sum::<Option<usize>>()?;
        let mut choices: SmallVec<[(Inst, [Value; 2]); 4]> = SmallVec::new();
        for phi in f.phis(join) {
            let values = sources.map(|source| f.incoming_value(phi, source));
            cost += usize::from(values[0] != values[1]) * if f.result_type(phi).is_aggregate() { BUDGET } else { 1 };
            choices.push((phi, values));
        }
        let is_favoured = self.options.favours_unpredictable && f.attachment(m, branch, Sym::UNPREDICTABLE).is_some();
        let budget = if is_favoured { 2 * BUDGET } else { BUDGET };
        if hoisted.len() > SIDE_LIMIT || cost > budget || (is_predictable && cost > 0) || join == block {
            return None;
        }
        let brings_constant = |(_, [a, b]): &(Inst, [Value; 2])| a != b && (a.is_constant() || b.is_constant());
        // A condition that is used elsewhere is such a constant too.
        let is_telling = || !f.has_one_use(condition) || choices.iter().any(brings_constant);
        if !self.options.speculates_constants && cost > 0 && is_telling() {
            self.postponed.push(block);
            return None;
        }
        if f.has_debug_records() {
            for side in sides.clone() {
                let first = f.insertion_point(join)?;
                for inst in f.insts(side).collect::<Vec<_>>() {
                    move_records_as_unknown(m, f, inst, first);
                }
            }
        }
        let mut dropped: SmallVec<[Value; 2]> = SmallVec::new();
        for &inst in &hoisted {
            f.move_before(inst, branch);
            drop_ub_implying_annotations(m, f, inst);
        }
        if let Some((store, old)) = store {
            let new = f.stored_value(store);
            let (a, b) = if sources[0] == block { (old, new) } else { (new, old) };
            let value = Builder::before(m, f, store).select(condition, a, b);
            f.set_stored_value(store, value);
        }
        for inst in hoisted {
            if f.is_live(inst) && f.intrinsic(m, inst) == Some(Intrinsic::Assume) {
                let assumed = f.call_arg(inst, 0);
                f.erase(inst);
                dropped.push(assumed);
            }
        }
        let hints = m.map_attachments(f.attachments(branch), |kind, node| {
            matches!(kind, Sym::PROF | Sym::UNPREDICTABLE).then_some(node)
        });
        for (phi, [a, b]) in choices {
            let operation =
                Operation::new(Opcode::Select, f.result_type(phi)).with_flags(f.operation(phi).flags & Flags::FAST);
            let first_new = f.inst_capacity();
            let chosen = Builder::before(m, f, branch).build(operation, &[condition, a, b]);
            if let Some(select) = chosen.as_inst().filter(|select| select.index() >= first_new) {
                f.set_attachments(select, hints);
                f.derive_name(chosen, phi.into(), "");
            }
            for source in sources {
                f.set_operand(phi, f.incoming_index(phi, source)?, chosen);
            }
        }
        self.lose_edges(f, block);
        self.touch(f, join);
        fold_terminator(m, f, block, Some(if sources[1] == block { if_false } else { if_true }));
        dropped.into_iter().for_each(|assumed| _ = erase_if_dead(m, f, assumed));
        Some(())
    }

    /// What the place that `store` writes holds at `branch`, if a store just above shows that writing it is harmless.
    fn value_kept_by(&self, f: &Function, store: Inst, branch: Inst) -> Option<Value> {
        let operation =
            Some(f.operation(store)).filter(|operation| operation.opcode == Opcode::Store && operation.is_simple())?;
        let mut above = f.insts_above(branch).take(SIDE_LIMIT);
        let earlier =
            above.find(|&inst| may_write(self.m, f, inst)).filter(|&earlier| f.operation(earlier) == operation)?;
        let [old, new] = [earlier, store].map(|store| f.stored_value(store));
        (f.address(earlier) == f.address(store) && f.type_of(self.m, old) == f.type_of(self.m, new)).then_some(old)
    }

    /// `None` for an instruction that must stay behind its branch.
    pub(super) fn cost(&self, f: &Function, inst: Inst) -> Option<usize> {
        let can_move = is_speculatable(self.m, f, inst) && f.result_type(inst) != Type::TOKEN;
        can_move.then(|| speculated_time(self.m, f, inst))
    }
}
