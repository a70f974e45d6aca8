//! Dead code elimination.

use inbounds_analysis::effects::{is_lifetime_marker, is_removable};
use inbounds_ir::{Function, Inst, Opcode};

use crate::context::PassContext;
use crate::edit::cleanup::erase_if_dead;

/// `dce`: erases instructions that are unused and have no effect.
pub fn unused(f: &mut Function, cx: &mut PassContext) {
    let count = (0..f.inst_capacity()).rev().map(|index| erase_if_dead(cx.m, f, Inst::from_index(index).into())).sum();
    cx.count("instructions erased", count);
}

/// `adce`: erases all that no effect and no branch needs, which includes cycles of phis.
pub fn unneeded(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let is_marker = |f: &Function, inst| f.opcode(inst) == Opcode::Call && is_lifetime_marker(m, f, inst);
    let mut pending: Vec<Inst> =
        f.insts_by_id().filter(|&inst| !is_removable(m, f, inst) && !is_marker(f, inst)).collect();
    let mut is_needed = vec![false; f.inst_capacity()];
    pending.iter().for_each(|inst| is_needed[inst.index()] = true);
    while let Some(inst) = pending.pop() {
        let operands = f.operands(inst).iter().filter_map(|operand| operand.as_inst());
        pending.extend(operands.filter(|operand| !std::mem::replace(&mut is_needed[operand.index()], true)));
    }
    let marks_needed_slot =
        |inst| is_marker(f, inst) && f.operand(inst, 1).as_inst().is_some_and(|slot| is_needed[slot.index()]);
    let dead: Vec<Inst> =
        f.insts_by_id().filter(|&inst| !is_needed[inst.index()] && !marks_needed_slot(inst)).collect();
    cx.count("instructions erased", dead.len());
    dead.into_iter().for_each(|inst| f.erase(inst));
}
