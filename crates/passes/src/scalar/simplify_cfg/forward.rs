//! Blocks that hold only phis and a jump.

use inbounds_ir::{Block, Function, Inst, Opcode, Sym, Use, Value};
use smallvec::SmallVec;

use super::Simplifier;
use crate::edit::branches::{drop_progress, loop_properties};
use crate::edit::debug_info::move_records_as_unknown;

/// Forwarding may add this many operands to the target's phis, beyond those that the block's own phis have.
const GROWTH_LIMIT: usize = 1000;

/// What `value` is when `block` is entered from `predecessor`.
pub fn seen_from(f: &Function, value: Value, block: Block, predecessor: Block) -> Value {
    match f.defined_by(value, Opcode::Phi) {
        Some(phi) if f.block_of(phi) == block => f.incoming_value(phi, predecessor),
        _ => value,
    }
}

/// Whether every use of `inst` is in its own block, or by a phi on an edge that leaves that.
pub fn is_block_local(f: &Function, inst: Inst) -> bool {
    let block = f.block_of(inst);
    f.uses(inst).all(|entry| {
        f.use_block(entry) == block && (f.opcode(entry.user) != Opcode::Phi || f.block_of(entry.user) != block)
    })
}

/// Whether a terminator's targets can be changed freely.
pub fn can_redirect(f: &Function, terminator: Inst) -> bool {
    matches!(f.opcode(terminator), Opcode::Br | Opcode::CondBr | Opcode::Switch | Opcode::Invoke)
}

impl Simplifier<'_> {
    /// Sends the block's predecessors straight to its target, as far as the phis there allow.
    pub(super) fn forward_empty_block(&mut self, f: &mut Function, block: Block) -> bool {
        let jump = f.terminator(block);
        let Some(target) = f.jump_target(block).filter(|&target| target != block && block != f.entry()) else {
            return false;
        };
        if f.previous_inst(jump).is_some_and(|inst| f.opcode(inst) != Opcode::Phi) || f.address_label(block).is_some() {
            return false;
        }
        // Such a block is the one way into a loop, or back to its start, which loop passes and code layout want.
        let borders_loop = self.loop_headers.contains(block) || self.loop_headers.contains(target);
        if (self.options.keeps_loops && borders_loop && !f.has_one_use(block))
            || !f.phis(block).all(|phi| is_block_local(f, phi))
        {
            return false;
        }
        let edges: SmallVec<[Use; 4]> = f.uses(block).collect();
        let forwarded: SmallVec<[(Inst, Value); 4]> =
            f.phis(target).map(|phi| (phi, f.incoming_value(phi, block))).collect();
        if forwarded.len().saturating_sub(f.phis(block).count()) * edges.len().saturating_sub(1) > GROWTH_LIMIT {
            return false;
        }
        let loop_id = f.attachment(self.m, jump, Sym::LOOP);
        let has_properties = loop_properties(self.m, f, jump).is_some();
        // A branch that closes one loop must not come to close another, to which its properties would then apply.
        let leads_to_header = self.loop_headers.contains(target);
        let agrees = |edge: &Use| {
            let predecessor = f.block_of(edge.user);
            let is_shared = || forwarded.first().is_some_and(|&(phi, _)| has_edge(f, predecessor, phi));
            can_redirect(f, edge.user)
                && !((has_properties || leads_to_header) && loop_properties(self.m, f, edge.user).is_some())
                && (!is_shared()
                    || forwarded.iter().all(|&(phi, value)| {
                        f.incoming_value(phi, predecessor) == seen_from(f, value, block, predecessor)
                    }))
        };
        if !edges.iter().all(agrees) {
            if self.options.effort.is_quick() || borders_loop || loop_id.is_some() || !f.has_phis(block) {
                return false;
            }
            // With one edge left, the block needs no phis.
            let (moving, staying): (Vec<Use>, Vec<Use>) = edges.iter().copied().partition(agrees);
            if staying.len() != 1 || moving.is_empty() {
                return false;
            }
            for edge in moving {
                let predecessor = f.block_of(edge.user);
                for &(phi, value) in &forwarded {
                    f.add_incoming(phi, seen_from(f, value, block, predecessor), predecessor);
                }
                f.remove_incoming(block, predecessor);
                f.set_use(edge, target.into());
                self.dirty.insert(predecessor);
            }
            self.simplify_phis(f, block);
            self.touch(f, target);
            return true;
        }
        if leads_to_header && self.loop_headers.contains(block) {
            // Two loops become one.
            for branch in f.users(target).collect::<Vec<_>>() {
                drop_progress(self.m, f, branch);
            }
        }
        for &edge in edges.iter().rev() {
            let predecessor = f.block_of(edge.user);
            for &(phi, value) in &forwarded {
                f.add_incoming(phi, seen_from(f, value, block, predecessor), predecessor);
            }
            f.set_use(edge, target.into());
            if loop_id.is_some() && loop_properties(self.m, f, edge.user).is_none() {
                f.set_attachment(self.m, edge.user, Sym::LOOP, loop_id);
            }
            self.dirty.insert(predecessor);
        }
        if f.has_debug_records()
            && let Some(first) = f.insertion_point(target)
        {
            move_records_as_unknown(self.m, f, jump, first);
        }
        if self.loop_headers.contains(block) {
            self.loop_headers.insert(target);
        }
        self.touch(f, target);
        f.remove_incoming(target, block);
        f.erase_block(block);
        true
    }
}

/// Whether a phi has a value for `predecessor`, found from the side that has fewer entries.
pub fn has_edge(f: &Function, predecessor: Block, phi: Inst) -> bool {
    let mut from_block = f.phi_uses(predecessor);
    let mut from_phi = f.incoming(phi);
    loop {
        match (from_block.next(), from_phi.next()) {
            (Some(entry), Some((_, other))) if entry.user == phi || other == predecessor => return true,
            (Some(_), Some(_)) => {}
            _ => return false,
        }
    }
}
