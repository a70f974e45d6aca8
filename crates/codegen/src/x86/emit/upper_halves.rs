//! Where the upper halves of the vector registers may be in use. Code without AVX runs slowly until they are cleared.

use inbounds_ir::HandleMap;

use crate::machine::{BlockId, Function, Op, Step, Traits, span};
use crate::x86::cpu::Cpu;

#[inline]
pub fn is_wide(f: &Function, step: Step) -> bool {
    match step {
        Step::Move { var, .. } | Step::Load { var, .. } | Step::Store { var, .. } => f.vars[var].width > 16,
        Step::Inst(index) => f.operands_of(&f.insts[index as usize]).iter().any(|operand| operand.width > 16),
    }
}

/// Empty for a function without wide vectors.
pub fn dirty_entries(f: &Function, cpu: Cpu) -> HandleMap<BlockId, bool> {
    if !cpu.avx || f.vars.values().iter().all(|var| var.width <= 16) {
        return HandleMap::filled(0, false);
    }
    let is_narrow_call = |index: u32| {
        f.insts[index as usize].op == Op::Call && f.insts[index as usize].traits.contains(Traits::NO_WIDE_VECTORS)
    };
    let mut entries = HandleMap::filled(f.block_count(), false);
    let mut pending = f.order.clone();
    while let Some(block) = pending.pop() {
        let mut is_dirty = entries[block];
        for &step in &f.steps[span(&f.blocks[block].steps)] {
            let clears = matches!(step, Step::Inst(index) if is_narrow_call(index));
            is_dirty = (is_dirty && !clears) || is_wide(f, step);
        }
        for edge in &f.blocks[block].edges {
            if is_dirty && !std::mem::replace(&mut entries[edge.to], true) {
                pending.push(edge.to);
            }
        }
    }
    entries
}
