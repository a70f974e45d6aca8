//! `lower-constant-intrinsics`: gives `llvm.is.constant` and `llvm.objectsize` their final answers, once inlining can
//! reveal no more.
//!
//! ```text
//! %known = call i1 @llvm.is.constant.i32(i32 %x)    =>    false
//! ```
//!
//! Both intrinsics have an answer for "not known", which is always allowed.

use inbounds_analysis::pointer::{object_size, strip_constant_offset};
use inbounds_analysis::{Query, fold};
use inbounds_ir::{Function, Inst, Int, Intrinsic, Module, Opcode, Value};

use crate::context::PassContext;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let answers: Vec<(Inst, Value)> = f
        .insts_by_id()
        .filter(|&inst| f.opcode(inst) == Opcode::Call)
        .filter_map(|inst| Some((inst, answer(m, f, inst)?)))
        .collect();
    cx.count("intrinsics lowered", answers.len());
    answers.into_iter().for_each(|(inst, value)| f.replace_and_erase(inst, value));
}

/// `None` leaves the question to the code generator, which knows more ways to find a size.
fn answer(m: &Module, f: &Function, inst: Inst) -> Option<Value> {
    match Query::new(m, f).as_intrinsic(inst.into())? {
        (Intrinsic::IsConstant, &[value]) => Some(
            value
                .is_constant()
                .then(|| fold::operation(m, f.operation(inst), f.operands(inst)))
                .flatten()
                .unwrap_or(Value::FALSE),
        ),
        (Intrinsic::ObjectSize, &[pointer, ..]) => {
            let (base, offset) = strip_constant_offset(m, f, pointer);
            let size = object_size(m, f, base)?;
            let left = u64::try_from(offset).map_or(0, |offset| size.saturating_sub(offset));
            Some(Int::new(f.result_type(inst).int_width()?, left))
                .filter(|int| int.to_u64() == Some(left))
                .map(|int| m.const_int(int))
        }
        _ => None,
    }
}
