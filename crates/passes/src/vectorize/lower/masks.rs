//! Branches as conditions on lanes.

use inbounds_ir::{Block, Inst, IntPredicate, Opcode, Operation, Type, Value};

use super::Lowering;
use crate::vectorize::body::{Carried, Kind, NodeId};
use crate::vectorize::refusal::{Refusal, UNCOUNTED};

impl Lowering<'_, '_, '_> {
    /// The lanes in which a block runs. `None` for all.
    pub(super) fn mask(&mut self, block: Block) -> Result<Option<NodeId>, Refusal> {
        if self.always_runs(block) {
            return Ok(None);
        } else if let Some(&mask) = self.masks.get(&block) {
            return Ok(Some(mask));
        }
        let mut mask = None;
        for from in self.t.f.predecessors(block) {
            let Some(edge) = self.edge_mask(from, block)? else { return Ok(None) };
            mask =
                Some(if let Some(mask) = mask { self.operation(Opcode::Or, Type::I1, &[mask, edge])? } else { edge });
        }
        if let Some(mask) = mask {
            self.masks.insert(block, mask);
        }
        Ok(mask)
    }

    /// The lanes that a switch leads to a block, or for its default, those that it does not.
    fn switch_test(&mut self, switch: Inst, to: Block) -> Result<(NodeId, bool), Refusal> {
        let f = self.t.f;
        let tested = self.value(f.tested_value(switch))?;
        let is_default = f.default_target(switch) == to;
        let mut any = None;
        for (case, _) in f.cases(switch).filter(|&(_, target)| (target == to) != is_default) {
            let inputs = [tested, self.value(case)?];
            let hit = self.push(Type::I1, Kind::Operation(Operation::icmp(IntPredicate::Eq, Type::I1)), &inputs)?;
            any = Some(if let Some(any) = any { self.operation(Opcode::Or, Type::I1, &[any, hit])? } else { hit });
        }
        Ok((any.map_or_else(|| self.value(Value::FALSE), Ok)?, is_default))
    }

    /// No vector iteration takes an exit.
    pub(super) fn edge_mask(&mut self, from: Block, to: Block) -> Result<Option<NodeId>, Refusal> {
        let f = self.t.f;
        let loops = &self.t.nest.loops;
        let of = self.t.shape.of;
        let mask = self.mask(from)?;
        let branch =
            f.branch(from).filter(|branch| branch.if_true != branch.if_false && !loops.is_exiting(f, of, from));
        let (mut taken, is_inverted) = match branch {
            Some(branch) => (self.value(branch.condition)?, branch.if_true != to),
            None if f.opcode(f.terminator(from)) == Opcode::Switch => self.switch_test(f.terminator(from), to)?,
            None => return Ok(mask),
        };
        if is_inverted {
            let ones = self.value(Value::TRUE)?;
            taken = self.operation(Opcode::Xor, Type::I1, &[taken, ones])?;
        }
        // Unlike `and`, a select hides the poison of lanes that do not reach the branch.
        let Some(mask) = mask else { return Ok(Some(taken)) };
        let never = self.value(Value::FALSE)?;
        self.operation(Opcode::Select, Type::I1, &[mask, taken, never]).map(Some)
    }

    /// In a search, the lanes that would take an exit without a count.
    pub(super) fn lower_exits(&mut self) -> Result<(), Refusal> {
        let Some((counted, _)) = self.setting.search else { return Ok(()) };
        let f = self.t.f;
        let loops = &self.t.nest.loops;
        let of = self.t.shape.of;
        // The original loop repeats the last group of iterations, so those must have left no trace.
        if !self.body.carried.iter().all(|carried| matches!(carried, Carried::Induction(_))) {
            return Err(UNCOUNTED);
        }
        let mut any = None;
        for block in loops.exiting_blocks(f, of).filter(|&block| block != counted) {
            let branch = f.branch(block).ok_or(UNCOUNTED)?;
            if !self.always_runs(block) {
                return Err(UNCOUNTED);
            }
            let mut leaves = self.value(branch.condition)?;
            if loops.contains(of, branch.if_true) {
                let ones = self.value(Value::TRUE)?;
                leaves = self.operation(Opcode::Xor, Type::I1, &[leaves, ones])?;
            }
            // What lies behind the first exit that is taken may be poison.
            leaves = self.operation(Opcode::Freeze, Type::I1, &[leaves])?;
            any = Some(match any {
                Some(any) => self.operation(Opcode::Or, Type::I1, &[any, leaves])?,
                None => leaves,
            });
        }
        self.push(Type::I1, Kind::Exit, &[any.ok_or(UNCOUNTED)?]).map(drop)
    }
}
