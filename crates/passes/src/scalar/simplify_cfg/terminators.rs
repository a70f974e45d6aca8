//! Branches, switches and invokes with fewer real targets than they name.

use inbounds_analysis::Query;
use inbounds_analysis::effects::is_removable_call;
use inbounds_ir::{Block, Constant, Function, Inst, IntPredicate, Opcode, Operation, Type, Value};

use super::Simplifier;
use super::unreachable::is_dead_end;
use crate::edit::Builder;
use crate::edit::branches::{
    fold_terminator, never_unwinds, remove_unwind_edge, set_weights, swap_arms, target_for, weights,
};
use crate::edit::cleanup::erase_if_dead;

impl Simplifier<'_> {
    pub(super) fn simplify_terminator(&mut self, f: &mut Function, block: Block) -> bool {
        let (m, terminator) = (self.m, f.terminator(block));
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
            Opcode::Switch => self.simplify_switch(f, terminator),
            Opcode::CondBr => {
                let condition = f.operand(terminator, 0);
                let Some(negated) = Query::new(m, f).as_not(condition).filter(|&negated| negated != condition) else {
                    return false;
                };
                f.set_operand(terminator, 0, negated);
                swap_arms(m, f, terminator);
                erase_if_dead(m, f, condition);
                true
            }
            _ => false,
        }
    }

    /// The one target that can be taken, if there is at most one.
    fn only_target(&self, f: &Function, block: Block) -> Option<Option<Block>> {
        let (m, terminator) = (self.m, f.terminator(block));
        let tested = f.operand(terminator, 0);
        if tested.is_undef_or_poison() {
            return Some(None);
        }
        if let Some(Constant::BlockAddress { function, label }) =
            m.constant(tested).filter(|_| f.opcode(terminator) == Opcode::IndirectBr)
        {
            return Some(
                f.successors(block).find(|&target| function == f.id() && f.address_label(target) == Some(label)),
            );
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
        let (condition, if_true, _) =
            f.cond_branch(f.single_predecessor(block).filter(|&above| above != block && tested.is_local())?)?;
        Query::new(self.m, f).implies(condition, if_true == block, tested).map(Value::bool)
    }

    fn simplify_switch(&mut self, f: &mut Function, switch: Inst) -> bool {
        let (m, block, default) = (self.m, f.block_of(switch), f.block_operand(switch, 1));
        let tested = f.operand(switch, 0);
        let range = Query::new(m, f).range(tested);
        let is_possible = |case: Value| {
            range.zip(m.as_int(case).and_then(|case| case.to_u128())).is_none_or(|(range, case)| range.contains(case))
        };
        let is_needed =
            |&(case, target): &(Value, Block)| target != default && !is_dead_end(f, target) && is_possible(case);
        let needed: Vec<bool> = f.cases(switch).map(|case| is_needed(&case)).collect();
        let cases: Vec<(Value, Block)> = f.cases(switch).collect();
        if needed.contains(&false) {
            self.lose_edges(f, block);
            let mut operands = vec![tested, default.into()];
            for (&(case, target), &is_needed) in cases.iter().zip(&needed) {
                if is_needed { operands.extend([case, target.into()]) } else { f.remove_incoming(target, block) }
            }
            f.set_operands(switch, &operands);
            let kept = weights(m, f, switch).map(|all| {
                all.into_iter()
                    .zip([&true].into_iter().chain(&needed))
                    .filter(|pair| *pair.1)
                    .map(|pair| pair.0)
                    .collect::<Vec<_>>()
            });
            set_weights(m, f, switch, kept.as_deref());
            return true;
        }
        let is_covered = range.is_some_and(|range| range.umax - range.umin < cases.len() as u128);
        let (case, target, otherwise, weight_index) = match cases[..] {
            [(case, target)] => (case, target, default, 0),
            [(case, target), (_, otherwise)] if is_covered || is_dead_end(f, default) => {
                self.lose_edges(f, block);
                f.remove_incoming(default, block);
                (case, target, otherwise, 2)
            }
            _ => return false,
        };
        let condition =
            Builder::before(m, f, switch).value(Operation::icmp(IntPredicate::Eq, Type::I1), &[tested, case]);
        let pair = weights(m, f, switch).and_then(|all| Some([*all.get(1)?, *all.get(weight_index)?]));
        f.rewrite(switch, Operation::void(Opcode::CondBr), &[condition, target.into(), otherwise.into()]);
        set_weights(m, f, switch, pair.as_ref().map(|pair| &pair[..]));
        true
    }

    fn simplify_invoke(&mut self, f: &mut Function, invoke: Inst) -> bool {
        let (m, block) = (self.m, f.block_of(invoke));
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
