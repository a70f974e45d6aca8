//! `drop-unnecessary-assumes`: erases the assumptions about values that nothing else uses.
//!
//! ```text
//! %c = icmp ne i32 %otherwise_unused, 0    =>    (nothing)
//! call void @llvm.assume(i1 %c)
//! ```
//!
//! An assumption only makes some executions undefined, so it can always go.

use inbounds_ir::{Function, Inst, Intrinsic, Value};

use crate::context::PassContext;
use crate::edit::cleanup::erase_with_operands;

/// How many instructions deep a condition is followed.
const DEPTH_LIMIT: u32 = 4;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let is_idle = |&inst: &Inst| {
        f.intrinsic(m, inst) == Some(Intrinsic::Assume)
            && f.operands(inst)[1..].iter().all(|&operand| serves_one_user(f, operand, DEPTH_LIMIT))
    };
    let idle: Vec<Inst> = f.insts_by_id().filter(is_idle).collect();
    cx.count("assumptions erased", idle.len());
    for assumption in idle {
        if f.is_live(assumption) {
            erase_with_operands(m, f, assumption);
        }
    }
}

fn serves_one_user(f: &Function, value: Value, depth: u32) -> bool {
    let sources = value.as_inst().filter(|&inst| f.opcode(inst).is_pure()).map_or(&[][..], |inst| f.operands(inst));
    !value.is_local()
        || (f.has_one_use(value) && depth > 0 && sources.iter().all(|&source| serves_one_user(f, source, depth - 1)))
}
