//! Loop-closed SSA form: outside its loop, a value is only used by phis of the loop's exit blocks.

use inbounds_analysis::loops::Loops;
use inbounds_ir::{Block, Function, Inst, Opcode, Type, Use, Value};
use smallvec::SmallVec;

use crate::context::PassContext;
use crate::edit::ssa::SsaBuilder;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let (m, dom) = (cx.m, cx.dom(f));
    let loops = Loops::new(f, &dom);
    let outermost = loops.all().filter(|&of| loops.parent(of).is_none());
    let mut pending: Vec<Inst> = outermost.flat_map(|of| loops.blocks(of)).flat_map(|&block| f.insts(block)).collect();
    let (mut exits, mut ssa, mut added) = (vec![None; loops.count()], None, 0);
    while let Some(inst) = pending.pop() {
        let (ty, Some(of)) = (f.result_type(inst), loops.of(f.block_of(inst))) else { continue };
        let is_outside = |block: Block| !loops.contains(of, block) && dom.is_reachable(block);
        let outside: SmallVec<[Use; 4]> = f.uses(inst).filter(|&entry| is_outside(f.use_block(entry))).collect();
        if outside.is_empty() || ty == Type::TOKEN {
            continue;
        }
        let exits = exits[of.index()].get_or_insert_with(|| loops.exit_blocks(f, of));
        let mut closing = SmallVec::<[(Block, Inst); 4]>::new();
        for &exit in exits.iter() {
            // The result of an `invoke` may exist only on the edge to the exit.
            let is_result = f.opcode(inst) == Opcode::Invoke && f.invoke_targets(inst).0 == exit && f.has_one_use(exit);
            if is_result || dom.is_available_in(f, inst.into(), exit) {
                closing.push((exit, f.insert_phi(exit, ty, &[])));
            }
        }
        let ssa = ssa.get_or_insert_with(|| SsaBuilder::new(m, f, &dom));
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
                pending.push(phi);
                added += 1;
            } else {
                f.erase(phi);
            }
        }
    }
    cx.count("phis added", added);
}
