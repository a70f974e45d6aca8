//! Dead instructions and blocks. The pass empties a dead block but leaves the edges alone.
//!
//! ```text
//! br i1 true, %a, %b    ; if no other edge leads to %b, its instructions go, and phis take poison from it
//! ```

use inbounds_analysis::effects::is_dead;
use inbounds_ir::{Block, Inst, Opcode, Type};
use smallvec::SmallVec;

use super::Combiner;
use crate::edit::branches::target_for;

impl Combiner<'_> {
    /// Runs first, so that counts of uses mean something.
    pub(super) fn erase_dead_code(&mut self) {
        let dom = self.dom;
        if self.f.blocks().count() != dom.reverse_postorder().len() {
            let unreachable: Vec<Block> = self.f.blocks().filter(|&block| !dom.is_reachable(block)).collect();
            for block in unreachable {
                self.empty_block(block);
            }
        }
        for &block in dom.reverse_postorder().iter().rev() {
            let mut next = self.f.last_inst(block);
            while let Some(inst) = next {
                next = self.f.previous_inst(inst);
                if is_dead(self.m, self.f, inst) {
                    self.f.erase(inst);
                }
            }
        }
    }

    /// The only successor that a branch on a constant can reach, or none at all for a branch on `undef`.
    fn settled_target(&self, block: Block) -> Option<Option<Block>> {
        let last = self.f.terminator(block);
        if !matches!(self.f.opcode(last), Opcode::CondBr | Opcode::Switch) {
            return None;
        }
        let tested = self.f.tested_value(last);
        if tested.is_undef_or_poison() {
            return Some(None);
        }
        self.m.as_int(tested).and_then(|_| target_for(self.m, self.f, last, tested)).map(Some)
    }

    /// Whether the block can run, as far as the blocks before it tell.
    pub(super) fn enter_block(&mut self, block: Block) -> bool {
        let dom = self.dom;
        let is_live = block == self.f.entry()
            || self.live_blocks.contains(block)
            || self.f.predecessors(block).any(|from| {
                dom.is_reachable(from) && dom.rpo_index(from) > dom.rpo_index(block) && !dom.dominates(block, from)
            });
        if is_live {
            self.live_blocks.insert(block);
        } else {
            self.empty_block(block);
        }
        is_live
    }

    pub(super) fn leave_block(&mut self, block: Block) {
        let settled = self.settled_target(block);
        for successor in self.f.successors(block).filter(|&to| settled.is_none_or(|kept| kept == Some(to))) {
            self.live_blocks.insert(successor);
        }
        if let Some(kept) = settled {
            self.poison_edges(block, kept);
        }
    }

    fn poison_edges(&mut self, block: Block, kept: Option<Block>) {
        for entry in self.f.phi_uses(block).collect::<SmallVec<[_; 4]>>() {
            let phi = entry.user;
            let index = self.f.operand_index(entry) - 1;
            if Some(self.f.block_of(phi)) != kept && !self.f.operand(phi, index).is_poison() {
                self.set_operand(phi, index, self.m.poison(self.f.result_type(phi)));
            }
        }
    }

    fn empty_block(&mut self, block: Block) {
        let insts: SmallVec<[Inst; 8]> = self.f.insts(block).collect();
        for &inst in insts.iter().rev() {
            let opcode = self.f.opcode(inst);
            let ty = self.f.result_type(inst);
            let is_pinned =
                opcode.is_terminator() || opcode.is_eh_pad() || ty == Type::TOKEN || self.f.is_must_tail(inst);
            if !is_pinned && opcode != Opcode::Alloca {
                if self.f.is_used(inst) {
                    self.revisit_users(inst);
                    self.f.replace_uses(inst, self.m.poison(ty));
                }
                self.erase(inst);
            }
        }
        self.poison_edges(block, None);
    }
}
