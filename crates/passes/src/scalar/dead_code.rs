//! `dce` and `adce`: dead code elimination.
//!
//! ```text
//! %unused = mul i32 %x, %y    =>    ret i32 %x
//! ret i32 %x
//! ```
//!
//! An instruction goes only if it has no effect, is sure to return, and nothing that stays uses its result.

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
    let mut needed = f.inst_set();
    needed.extend(pending.iter().copied());
    while let Some(inst) = pending.pop() {
        let operands = f.operands(inst).iter().filter_map(|operand| operand.as_inst());
        pending.extend(operands.filter(|&operand| needed.insert(operand)));
    }
    let marks_needed_slot =
        |inst| is_marker(f, inst) && f.call_arg(inst, 0).as_inst().is_some_and(|slot| needed.contains(slot));
    let dead: Vec<Inst> = f.insts_by_id().filter(|&inst| !needed.contains(inst) && !marks_needed_slot(inst)).collect();
    cx.count("instructions erased", dead.len());
    dead.into_iter().for_each(|inst| f.erase(inst));
}
