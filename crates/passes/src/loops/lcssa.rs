//! `lcssa`: loop-closed SSA form. Outside its loop, a value is only used by phis of the loop's exit blocks.
//!
//! ```text
//! exit:             =>    exit:
//!   ret i32 %sum            %sum.lcssa = phi i32 [ %sum, %loop ]
//!                           ret i32 %sum.lcssa
//! ```
//!
//! The phis only pass values on. A pass that copies the loop then has one place to add what leaves the copy.

use inbounds_analysis::loops::{Loop, Loops};
use inbounds_ir::{Block, DomTree, Function, HandleMap, HandleSet, Inst, Module, Opcode, Type, Use, Value};
use smallvec::SmallVec;

use super::nest::Nest;
use crate::context::PassContext;
use crate::edit::ssa::SsaBuilder;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let dom = cx.dom(f);
    let loops = Loops::new(f, &dom);
    let outermost = loops.all().filter(|&of| loops.parent(of).is_none());
    let blocks: Vec<Block> = outermost.flat_map(|of| loops.blocks(of)).copied().collect();
    let added = close(m, f, &dom, &loops, &blocks, |_| true);
    cx.count("phis added", added);
}

/// Closes some loops of a nest, each of which comes ahead of those inside it.
pub(super) fn close_loops(m: &Module, f: &mut Function, nest: &Nest, chosen: impl Iterator<Item = Loop>) {
    let mut blocks = Vec::new();
    let mut chosen_loops = HandleSet::with_capacity(nest.loops.count());
    for of in chosen {
        if !chosen_loops.contains(of) {
            blocks.extend(nest.loops.blocks(of));
            chosen_loops.extend(nest.loops.nest(of));
        }
    }
    close(m, f, &nest.dom, &nest.loops, &blocks, |block| {
        nest.loops.of(block).is_some_and(|of| chosen_loops.contains(of))
    });
}

/// Closes the values of `blocks`, and the new phis in blocks that `is_wanted`. Returns the number of those.
pub(super) fn close(
    m: &Module,
    f: &mut Function,
    dom: &DomTree,
    loops: &Loops,
    blocks: &[Block],
    is_wanted: impl Fn(Block) -> bool,
) -> usize {
    let mut pending: Vec<Inst> = blocks.iter().flat_map(|&block| f.insts(block)).collect();
    let mut exits = HandleMap::filled(loops.count(), None);
    let mut ssa = None;
    let mut added = 0;
    while let Some(inst) = pending.pop() {
        let Some(of) = loops.of(f.block_of(inst)) else { continue };
        let ty = f.result_type(inst);
        let is_outside = |block: Block| !loops.contains(of, block) && dom.is_reachable(block);
        let outside: SmallVec<[Use; 4]> = f.uses(inst).filter(|&entry| is_outside(f.use_block(entry))).collect();
        if outside.is_empty() || ty == Type::TOKEN {
            continue;
        }
        let exits = exits[of].get_or_insert_with(|| loops.exit_blocks(f, of));
        let mut closing = SmallVec::<[(Block, Inst); 4]>::new();
        for &exit in exits.iter() {
            // The result of an `invoke` may exist only on the edge to the exit.
            let is_result = f.opcode(inst) == Opcode::Invoke && f.invoke_targets(inst).0 == exit && f.has_one_use(exit);
            if is_result || dom.is_available_in(f, inst.into(), exit) {
                closing.push((exit, f.insert_phi(exit, ty, &[])));
            }
        }
        let ssa = ssa.get_or_insert_with(|| SsaBuilder::new(m, f, dom));
        ssa.start(ty, closing.iter().copied());
        for entry in outside {
            let value = ssa.value_at_end(f, f.use_block(entry));
            f.set_use(entry, value);
        }
        for &(exit, phi) in &closing {
            for from in f.predecessors(exit).collect::<SmallVec<[Block; 4]>>() {
                let value = if loops.contains(of, from) { Value::from(inst) } else { ssa.value_at_end(f, from) };
                f.add_incoming(phi, value, from);
            }
        }
        ssa.finish(f);
        for phi in closing.iter().map(|entry| entry.1).chain(ssa.phis.iter().copied()) {
            if f.is_used(phi) {
                f.derive_name(phi.into(), inst.into(), ".lcssa");
                pending.extend(is_wanted(f.block_of(phi)).then_some(phi));
                added += 1;
            } else {
                f.erase(phi);
            }
        }
    }
    added
}
