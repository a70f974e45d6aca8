//! `instsimplify`: replaces instructions by constants and by values that already exist.
//!
//! ```text
//! %same = and i32 %x, -1    =>    ret i32 %x
//! ret i32 %same
//! ```
//!
//! The answers come from `Query::simplify_inst`, and from the peephole rules that make no instruction. Each equals the
//! instruction wherever that is not poison or undefined.

use inbounds_analysis::Query;
use inbounds_ir::{Function, HandleSet, Inst};

use crate::combine::existing_value;
use crate::context::PassContext;
use crate::edit::cleanup::erase_if_dead;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let dom = cx.dom(f);
    let mut pending: Vec<Inst> = dom.reverse_postorder().iter().flat_map(|&block| f.insts(block)).collect();
    pending.reverse();
    let mut queued = HandleSet::full(f.inst_capacity());
    let mut count = 0;
    while let Some(inst) = pending.pop() {
        queued.remove(inst);
        if f.is_live(inst)
            && f.is_used(inst)
            && let Some(value) =
                Query::new(m, f).with_dom(&dom).simplify_inst(inst).or_else(|| existing_value(m, f, &dom, inst))
        {
            // Unreachable users count as pending for good.
            pending.extend(f.users(inst).filter(|&user| queued.insert(user)));
            f.replace_uses(inst, value);
            count += 1;
        }
        erase_if_dead(m, f, inst.into());
    }
    cx.count("instructions simplified", count);
}
