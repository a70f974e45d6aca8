//! `lower-atomic`: for a program with one thread and no signals, makes atomic operations plain ones.
//!
//! ```text
//! %old = atomicrmw add ptr %p, i32 1 seq_cst    =>    %old = load i32, ptr %p
//!                                                     %new = add i32 %old, 1
//!                                                     store i32 %new, ptr %p
//! ```

use inbounds_ir::{
    AtomicOrdering, Flags, Function, Inst, IntPredicate, Intrinsic, Mark, Module, Opcode, Operation, RmwOp, Sym, Type,
    Value,
};

use crate::context::PassContext;
use crate::edit::{Build, Builder};

pub fn run(f: &mut Function, cx: &mut PassContext) {
    for inst in f.all_insts().collect::<Vec<_>>() {
        let operation = *f.operation(inst);
        match operation.opcode {
            Opcode::Fence => f.erase(inst),
            Opcode::Load | Opcode::Store if operation.ordering() != AtomicOrdering::NotAtomic => {
                f.set_operation(inst, operation.with_ordering(AtomicOrdering::NotAtomic, Sym::EMPTY))
            }
            Opcode::AtomicRmw | Opcode::CmpXchg => lower_update(cx.m, f, inst),
            _ => continue,
        }
        cx.count("operations lowered", 1);
    }
}

fn lower_update(m: &Module, f: &mut Function, inst: Inst) {
    let operation = *f.operation(inst);
    let operands = f.operands(inst).to_vec();
    let marks = operation.marks() & Mark::VOLATILE;
    let ty = f.type_of(m, operands[1]);
    let builder = &mut Builder::before(m, f, inst);
    let old = builder.insert(Operation::load(ty, operation.align()).with_marks(marks), &operands[..1]).into();
    let mut result = old;
    let new = if operation.opcode == Opcode::AtomicRmw {
        updated_value(builder, operation.rmw_op(), old, operands[1])
    } else {
        let is_expected = builder.compare(IntPredicate::Eq, old, operands[1]);
        let pair = Operation::new(Opcode::InsertValue, operation.ty);
        result = builder.build(pair, &[m.poison(operation.ty), old, m.int(Type::I32, 0)]);
        result = builder.build(pair, &[result, is_expected, m.int(Type::I32, 1)]);
        builder.select(is_expected, operands[2], old)
    };
    builder.insert(Operation::store(operation.align()).with_marks(marks), &[new, operands[0]]);
    f.replace_and_erase(inst, result);
}

/// What an `atomicrmw` stores.
pub fn updated_value<'a>(builder: &mut impl Build<'a>, op: RmwOp, old: Value, operand: Value) -> Value {
    let m = builder.module();
    let ty = builder.ty(old);
    let mut apply = |intrinsic| builder.intrinsic(intrinsic, Flags::empty(), ty, &[old, operand]);
    match op {
        RmwOp::Xchg => operand,
        RmwOp::Max => apply(Intrinsic::SMax),
        RmwOp::Min => apply(Intrinsic::SMin),
        RmwOp::UMax => apply(Intrinsic::UMax),
        RmwOp::UMin => apply(Intrinsic::UMin),
        RmwOp::FMax => apply(Intrinsic::MaxNum),
        RmwOp::FMin => apply(Intrinsic::MinNum),
        RmwOp::FMaximum => apply(Intrinsic::Maximum),
        RmwOp::FMinimum => apply(Intrinsic::Minimum),
        RmwOp::USubSat => apply(Intrinsic::USubSat),
        RmwOp::Add => builder.binary(Opcode::Add, old, operand),
        RmwOp::Sub => builder.binary(Opcode::Sub, old, operand),
        RmwOp::And => builder.binary(Opcode::And, old, operand),
        RmwOp::Or => builder.binary(Opcode::Or, old, operand),
        RmwOp::Xor => builder.binary(Opcode::Xor, old, operand),
        RmwOp::FAdd => builder.binary(Opcode::FAdd, old, operand),
        RmwOp::FSub => builder.binary(Opcode::FSub, old, operand),
        RmwOp::Nand => {
            let both = builder.binary(Opcode::And, old, operand);
            builder.not(both)
        }
        RmwOp::USubCond => {
            let fits = builder.compare(IntPredicate::Uge, old, operand);
            let difference = builder.binary(Opcode::Sub, old, operand);
            builder.select(fits, difference, old)
        }
        RmwOp::UIncWrap => {
            let wraps = builder.compare(IntPredicate::Uge, old, operand);
            let next = builder.binary(Opcode::Add, old, m.int(ty, 1));
            builder.select(wraps, m.zero(ty), next)
        }
        RmwOp::UDecWrap => {
            // Below zero, the previous number is the largest.
            let previous = builder.binary(Opcode::Sub, old, m.int(ty, 1));
            builder.intrinsic(Intrinsic::UMin, Flags::empty(), ty, &[previous, operand])
        }
    }
}
