//! How far away the next use of a variable is to be expected.
//!
//! A use counts half as much for each 16 instructions before it, and each path counts by its probability. The distance
//! is the one at which a certain use would count the same. The bits of a float serve as its logarithm.

use inbounds_ir::HandleMap;

use super::liveness::Liveness;
use crate::machine::{BlockId, Function, Op, Var, span};

pub const FARTHEST: u16 = 1500;
/// A call counts as this many instructions, since a register is seldom kept across it.
const CALL_LENGTH: u32 = 12;
const ONE: u32 = 1.0_f32.to_bits();
const STEP_SHIFT: u32 = f32::MANTISSA_DIGITS - 1 - 4;

#[inline]
pub fn nearness_of(distance: u16) -> f32 {
    f32::from_bits(ONE - (u32::from(distance) << STEP_SHIFT))
}

#[inline]
pub fn distance_of(nearness: f32) -> u16 {
    (ONE.saturating_sub(nearness.to_bits()) >> STEP_SHIFT).min(FARTHEST.into()) as u16
}

pub fn estimate(f: &Function, live: &mut Liveness) {
    live.live_in.items.iter_mut().for_each(|entry| entry.1 = FARTHEST);
    let mut found = HandleMap::filled(f.var_count(), 0);
    for &block in f.order.iter().rev() {
        update(f, live, block, &mut found);
    }
    // What lies beyond a back edge is known only now.
    for &block in f.order.iter().rev().filter(|&&block| f.blocks[block].in_loop.is_some()) {
        update(f, live, block, &mut found);
    }
}

fn update(f: &Function, live: &mut Liveness, block: BlockId, found: &mut HandleMap<Var, u32>) {
    if live.incoming(block).is_empty() {
        return;
    }
    let insts = &f.insts[span(&f.blocks[block].insts)];
    let length_of = |op| if op == Op::Call { CALL_LENGTH } else { 1 };
    let mut offset: u32 = insts.iter().map(|inst| length_of(inst.op)).sum();
    for &(var, distance) in live.outgoing(f, block) {
        found[var] = offset + u32::from(distance);
    }
    for inst in insts.iter().rev() {
        offset -= length_of(inst.op);
        f.operands_of(inst).iter().for_each(|operand| found[operand.var] = offset);
    }
    let range = live.live_in.range(block);
    for (var, distance) in &mut live.live_in.items[range] {
        *distance = found[*var].min(FARTHEST.into()) as u16;
    }
}
