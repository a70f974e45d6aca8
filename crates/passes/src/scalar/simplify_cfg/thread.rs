//! Branches whose outcome is known on some of the edges into their block.

use inbounds_analysis::Query;
use inbounds_ir::{Block, Function, Inst, Opcode, Use, Value};
use smallvec::SmallVec;

use super::Simplifier;
use super::forward::{can_redirect, has_edge, is_block_local, seen_from};
use crate::edit::branches::target_for;
use crate::edit::debug_info::move_records_as_unknown;

/// How many instructions may compute the condition from the phis.
const COMPUTATION_LIMIT: usize = 4;

impl Simplifier<'_> {
    /// Lets edges bypass a block that does nothing but choose a target from its phis.
    pub(super) fn thread_known_edges(&mut self, f: &mut Function, block: Block) -> bool {
        let terminator = f.terminator(block);
        if !matches!(f.opcode(terminator), Opcode::CondBr | Opcode::Switch)
            || !f.has_phis(block)
            || self.loop_headers.contains(block)
        {
            return false;
        }
        let mut steps: SmallVec<[Inst; COMPUTATION_LIMIT + 1]> = f
            .insts_above(terminator)
            .take_while(|&inst| f.opcode(inst) != Opcode::Phi)
            .take(COMPUTATION_LIMIT + 1)
            .collect();
        steps.reverse();
        let is_step = |&inst: &Inst| f.opcode(inst).is_pure() && f.opcode(inst) != Opcode::Freeze;
        if steps.len() > COMPUTATION_LIMIT
            || !steps.iter().all(is_step)
            || !f.insts(block).all(|inst| is_block_local(f, inst))
        {
            return false;
        }
        let mut changed = false;
        for edge in f.uses(block).collect::<SmallVec<[Use; 4]>>() {
            changed |= self.thread_edge(f, block, &steps, edge).is_some();
        }
        changed
    }

    fn thread_edge(&mut self, f: &mut Function, block: Block, steps: &[Inst], edge: Use) -> Option<()> {
        let m = self.m;
        let predecessor = f.block_of(edge.user);
        let terminator = f.terminator(block);
        let mut results: SmallVec<[Option<Value>; COMPUTATION_LIMIT]> = SmallVec::new();
        let translate = |results: &[Option<Value>], value: Value| match steps.iter().position(|&step| value == step) {
            Some(index) => *results.get(index)?,
            None => Some(seen_from(f, value, block, predecessor)),
        };
        for &step in steps {
            let operands: Option<SmallVec<[Value; 3]>> =
                f.operands(step).iter().map(|&operand| translate(&results, operand)).collect();
            results.push(operands.and_then(|operands| Query::new(m, f).simplify(f.operation(step), &operands)));
        }
        let target = target_for(m, f, terminator, translate(&results, f.tested_value(terminator))?)?;
        let values: SmallVec<[(Inst, Value); 4]> = f
            .phis(target)
            .map(|phi| Some((phi, translate(&results, f.incoming_value(phi, block))?)))
            .collect::<Option<_>>()?;
        let is_shared = values.first().is_some_and(|&(phi, _)| has_edge(f, predecessor, phi));
        let conflicts = is_shared && values.iter().any(|&(phi, value)| f.incoming_value(phi, predecessor) != value);
        if conflicts
            || target == block
            || predecessor == block
            || !can_redirect(f, edge.user)
            || self.loop_headers.contains(target)
        {
            return None;
        }
        values.into_iter().for_each(|(phi, value)| f.add_incoming(phi, value, predecessor));
        f.remove_incoming(block, predecessor);
        f.set_use(edge, target.into());
        if f.has_debug_records()
            && let Some(first) = f.insertion_point(target)
        {
            steps.iter().chain([&terminator]).for_each(|&inst| move_records_as_unknown(m, f, inst, first));
        }
        self.dirty.insert(predecessor);
        self.touch(f, target);
        self.pending.push(block);
        Some(())
    }
}
