//! Lets the paths that need no frame run without one. A frame that has been set up stays until the function returns.

use inbounds_ir::HandleMap;

use super::Framing;
use crate::machine::{Address, Anchor, BlockId, Edge, Function, Op, Recipe, RegSet, Step, Var, span};

/// Each copy of the prologue costs code.
const PROLOGUE_LIMIT: usize = 2;
/// The share of the calls that must get by without a frame.
const LEAST_GAIN: f32 = 0.1;

fn needs_frame(f: &Function, block: BlockId, saved: RegSet) -> bool {
    let is_in_frame =
        |address: Address| matches!(address.anchor, Anchor::Slot(_) | Anchor::Outgoing | Anchor::AboveOutgoing);
    let has_home_in_frame = |var: Var| match f.recipe(var) {
        Some(Recipe::Address(address) | Recipe::Load(address)) => is_in_frame(address),
        recipe => recipe.is_none(),
    };
    f.steps[span(&f.blocks[block].steps)].iter().any(|step| match *step {
        Step::Move { to, from, .. } => saved.contains(to) || saved.contains(from),
        Step::Store { .. } => true,
        Step::Load { to, var } => saved.contains(to) || has_home_in_frame(var),
        Step::Inst(index) => {
            let inst = &f.insts[index as usize];
            matches!(inst.op, Op::Call | Op::Assembly(_) | Op::Sequence(_))
                || !(inst.clobbers & saved).is_empty()
                || inst.memory.is_some_and(|memory| is_in_frame(memory.address))
                || f.operands_of(inst).iter().any(|operand| {
                    saved.contains(operand.reg) || (operand.is_in_memory() && has_home_in_frame(operand.var))
                })
        }
    })
}

pub fn run(f: &mut Function, saved: RegSet, framing: &mut HandleMap<BlockId, Framing>) {
    let entry = f.order[0];
    if needs_frame(f, entry, saved) {
        return;
    }
    let mut is_framed = HandleMap::filled(f.block_count(), false);
    let mut pending = Vec::new();
    for &block in &f.order {
        if !is_framed[block] && needs_frame(f, block, saved) {
            pending.push(block);
        }
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_framed[block], true) {
                pending.extend(f.blocks[block].edges.iter().map(|edge| edge.to));
            }
        }
    }
    // The framed blocks that are entered from outside, and how often.
    let mut doors: Vec<(BlockId, f32)> = Vec::new();
    for block in f.order.iter().filter(|&&block| !is_framed[block]).map(|&block| &f.blocks[block]) {
        for edge in block.edges.iter().filter(|edge| is_framed[edge.to]) {
            let frequency = block.frequency * edge.probability;
            match doors.iter().position(|door| door.0 == edge.to) {
                Some(index) => doors[index].1 += frequency,
                None if doors.len() == PROLOGUE_LIMIT => return,
                None => doors.push((edge.to, frequency)),
            }
        }
    }
    if doors.iter().map(|door| door.1).sum::<f32>() > 1.0 - LEAST_GAIN {
        return;
    }
    for &block in &f.order {
        framing[block] = if is_framed[block] { Framing::Within } else { Framing::Without };
    }
    for (door, frequency) in doors {
        let between = f.add_jump_block(door, frequency);
        framing.push(Framing::Begins);
        for &block in f.order.iter().filter(|&&block| framing[block] == Framing::Without) {
            f.blocks[block]
                .edges
                .iter_mut()
                .filter(|edge| edge.to == door)
                .for_each(|edge: &mut Edge| edge.to = between);
        }
        let place = f.order.iter().position(|&block| block == door).expect("a block in the order");
        f.order.insert(place, between);
    }
}
