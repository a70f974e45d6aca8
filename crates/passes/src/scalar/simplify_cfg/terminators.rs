//! Branches, switches and invokes with fewer real targets than they name.

use inbounds_analysis::Query;
use inbounds_analysis::effects::is_removable_call;
use inbounds_ir::{Block, Branch, Constant, Function, Inst, IntPredicate, Opcode, Operation, Type, Value};

use super::Simplifier;
use super::unreachable::is_dead_end;
use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::branches::{
    fold_terminator, never_unwinds, remove_unwind_edge, retain_cases, set_weights, swap_arms, target_for, weights,
};
use crate::edit::cleanup::erase_if_dead;

impl Simplifier<'_> {
    pub(super) fn simplify_terminator(&mut self, f: &mut Function, block: Block) -> bool {
        let m = self.m;
        let terminator = f.terminator(block);
        let only_target = match f.opcode(terminator) {
            Opcode::CondBr | Opcode::Switch | Opcode::IndirectBr => self.only_target(f, block),
            Opcode::Br => f.jump_target(block).filter(|&target| is_dead_end(f, target)).map(|_| None),
            Opcode::Invoke => return self.simplify_invoke(f, terminator),
            Opcode::Unreachable => return self.trim_before_unreachable(f, terminator),
            _ => None,
        };
        if let Some(kept) = only_target {
            self.lose_edges(f, block);
            fold_terminator(m, f, block, kept);
            return true;
        }
        match f.opcode(terminator) {
            Opcode::Switch | Opcode::IndirectBr if self.branch_on_choice(f, block).is_some() => true,
            Opcode::Switch => self.simplify_switch(f, terminator),
            Opcode::CondBr => {
                let condition = f.tested_value(terminator);
                let Some(negated) = Query::new(m, f).as_not(condition).filter(|&negated| negated != condition) else {
                    return false;
                };
                f.set_tested_value(terminator, negated);
                swap_arms(m, f, terminator);
                erase_if_dead(m, f, condition);
                true
            }
            _ => false,
        }
    }

    /// A switch or an `indirectbr` on a choice between two constants is a branch on that choice.
    fn branch_on_choice(&mut self, f: &mut Function, block: Block) -> Option<()> {
        let m = self.m;
        let terminator = f.terminator(block);
        let choice = f.tested_value(terminator);
        let [condition, a, b] = f.matching(choice, Opcode::Select)?;
        let target = |arm: Value| target_for(m, f, terminator, arm).or_else(|| self.addressed_target(f, block, arm)?);
        let targets = [target(a)?, target(b)?];
        self.lose_edges(f, block);
        targets.iter().for_each(|&target| f.copy_incoming(target, block, block));
        f.successors(block).collect::<Vec<_>>().into_iter().for_each(|target| f.remove_incoming(target, block));
        // An undefined condition picks one arm, while a branch on it is undefined behaviour.
        let condition = if a == b { Value::TRUE } else { condition };
        f.rewrite(terminator, Operation::void(Opcode::CondBr), &[condition, targets[0].into(), targets[1].into()]);
        set_weights(m, f, terminator, None);
        erase_if_dead(m, f, choice);
        Some(())
    }

    /// Where an `indirectbr` goes for a constant address: `Some(None)` if that is none of its targets.
    pub(super) fn addressed_target(&self, f: &Function, block: Block, address: Value) -> Option<Option<Block>> {
        if f.opcode(f.terminator(block)) != Opcode::IndirectBr {
            return None;
        }
        let Constant::BlockAddress { function, label } = self.m.constant(address)? else {
            return None;
        };
        Some(f.successors(block).find(|&target| function == f.id() && f.address_label(target) == Some(label)))
    }

    /// The one target that can be taken, if there is at most one.
    fn only_target(&self, f: &Function, block: Block) -> Option<Option<Block>> {
        let m = self.m;
        let terminator = f.terminator(block);
        let tested = f.tested_value(terminator);
        if tested.is_undef_or_poison() {
            return Some(None);
        }
        if let Some(target) = self.addressed_target(f, block, tested) {
            return Some(target);
        }
        if let Some(target) = target_for(m, f, terminator, self.implied_value(f, block, tested).unwrap_or(tested)) {
            return Some(Some(target));
        }
        let mut live = f.successors(block).filter(|&target| !is_dead_end(f, target));
        let first = live.next();
        live.all(|target| Some(target) == first).then_some(first)
    }

    /// What the branch into `block` says about a condition.
    fn implied_value(&self, f: &Function, block: Block, tested: Value) -> Option<Value> {
        let Branch { condition, if_true, .. } =
            f.branch(f.single_predecessor(block).filter(|&above| above != block && tested.is_local())?)?;
        // Two comparisons that share no operand almost never decide each other, and asking is slow.
        let are_strangers = f.as_icmp(condition).zip(f.as_icmp(tested)).is_some_and(|((_, a, b), (_, x, y))| {
            self.options.effort.is_quick() && [a, b].iter().all(|value| value.is_constant() || ![x, y].contains(value))
        });
        if are_strangers {
            return None;
        }
        Query::new(self.m, f).implies(condition, if_true == block, tested).map(Value::bool)
    }

    fn simplify_switch(&mut self, f: &mut Function, switch: Inst) -> bool {
        let m = self.m;
        let block = f.block_of(switch);
        let default = f.default_target(switch);
        let tested = f.tested_value(switch);
        let query = Query::new(m, f).at(switch);
        let range = query.range(tested);
        let bits = query.known_bits(tested);
        let is_possible = |case: Value| {
            range.zip(m.as_int(case).and_then(|case| case.to_u128())).is_none_or(|(range, case)| {
                range.contains(case) && bits.is_none_or(|bits| case & bits.zeros == 0 && !case & bits.ones == 0)
            })
        };
        let is_needed =
            |&(case, target): &(Value, Block)| target != default && !is_dead_end(f, target) && is_possible(case);
        let needed: Vec<bool> = f.cases(switch).map(|case| is_needed(&case)).collect();
        let cases: Vec<(Value, Block)> = f.cases(switch).collect();
        if needed.contains(&false) {
            self.lose_edges(f, block);
            retain_cases(m, f, switch, &needed);
            return true;
        } else if self.merge_equal_arms(f, switch) || self.replace_switch(f, switch) {
            return true;
        }
        let open_bits = bits.map(|bits| (bits.mask() & !bits.zeros & !bits.ones).count_ones());
        let is_covered = range.is_some_and(|range| range.umax - range.umin < cases.len() as u128)
            || open_bits.is_some_and(|count| count <= cases.len().checked_ilog2().unwrap_or(0) && !cases.is_empty());
        let (case, target, otherwise, weight_index) = match cases[..] {
            [(case, target)] => (case, target, default, 0),
            [(case, target), (_, otherwise)] if is_covered || is_dead_end(f, default) => {
                self.lose_edges(f, block);
                f.remove_incoming(default, block);
                (case, target, otherwise, 2)
            }
            _ if is_covered && !is_dead_end(f, default) => {
                self.lose_edges(f, block);
                let dead_end = self.new_block(f, Some(default));
                f.append(dead_end, Operation::void(Opcode::Unreachable), &[]);
                f.remove_incoming(default, block);
                f.set_operand(switch, 1, dead_end);
                return true;
            }
            _ => return false,
        };
        let condition =
            Builder::before(m, f, switch).build(Operation::icmp(IntPredicate::Eq, Type::I1), &[tested, case]);
        let pair = weights(m, f, switch).and_then(|all| Some([*all.get(1)?, *all.get(weight_index)?]));
        f.rewrite(switch, Operation::void(Opcode::CondBr), &[condition, target.into(), otherwise.into()]);
        set_weights(m, f, switch, pair.as_ref().map(|pair| &pair[..]));
        true
    }

    /// Decides a comparison that opens the default target of a switch, and asks for one of its cases again.
    pub(super) fn decide_in_default(&mut self, f: &mut Function, block: Block) -> bool {
        let Some(test) = f.first_inst(block).filter(|&first| f.opcode(first) == Opcode::ICmp) else { return false };
        let Some(edge) = f.single_use(block).filter(|edge| f.opcode(edge.user) == Opcode::Switch) else { return false };
        let Some((predicate, subject, constant)) = f.as_icmp(test.into()) else { return false };
        let is_excluded = predicate.is_equality()
            && subject == f.tested_value(edge.user)
            && f.default_target(edge.user) == block
            && f.cases(edge.user).any(|case| case.0 == constant);
        if is_excluded {
            f.replace_and_erase(test, Value::bool(predicate == IntPredicate::Ne));
            self.touch_successors(f, block);
        }
        is_excluded
    }

    fn simplify_invoke(&mut self, f: &mut Function, invoke: Inst) -> bool {
        let m = self.m;
        let block = f.block_of(invoke);
        if !never_unwinds(m, f, self.personality, invoke)
            && !super::unreachable::is_idle_pad(m, f, f.invoke_targets(invoke).1)
        {
            return false;
        }
        self.lose_edges(f, block);
        remove_unwind_edge(m, f, invoke);
        if is_removable_call(m, f, invoke) {
            erase_if_dead(m, f, invoke.into());
        }
        true
    }
}
