//! Removes the comparisons whose outcome the flags already tell.
//!
//! ```text
//! sub a, 1        sub a, 1            add a, b        add a, b
//! test a, a   =>  jne next            seto c      =>  jo fail
//! jne next                            test c, 1
//!                                     jne fail
//! ```

use inbounds_ir::HandleMap;

use super::instruction::{Condition, Mnemonic};
use crate::machine::{Function, Inst, Op, Traits, Var, span};

pub fn reads_flags(inst: &Inst) -> bool {
    match inst.op {
        Op::Machine(mnemonic) => mnemonic.reads_flags(),
        op => matches!(op, Op::Branch | Op::MoveIf),
    }
}

pub fn writes_flags(inst: &Inst) -> bool {
    match inst.op {
        Op::Machine(mnemonic) => mnemonic.writes_flags(),
        op => matches!(op, Op::Call | Op::Assembly(_) | Op::Sequence(_)),
    }
}

pub fn reuse(f: &mut Function) {
    // The bytes that a `setcc` has made, with the instruction whose flags they tell.
    let mut told = Vec::new();
    let mut is_any_bypassed = false;
    for rank in 0..f.order.len() {
        let range = span(&f.blocks[f.order[rank]].insts);
        let mut setter = None;
        for index in range.clone() {
            let inst = f.insts[index];
            if inst.op == Op::Machine(Mnemonic::Setcc) && inst.memory.is_none() {
                told.push((f.operands_of(&inst)[0].var, inst.condition));
            } else if writes_flags(&inst) {
                let readers = index + 1..range.end;
                let is_known = setter
                    .is_some_and(|setter| repeats(f, setter, &inst) || tests_result(f, setter, &inst, readers.clone()));
                let is_bypassed = !is_known && bypass(f, &told, &inst, readers);
                is_any_bypassed |= is_bypassed;
                if is_known || is_bypassed {
                    remove(&mut f.insts[index]);
                } else {
                    setter = Some(index);
                    told.clear();
                }
            }
        }
        told.clear();
    }
    if is_any_bypassed {
        remove_unused_bytes(f);
    }
}

fn remove(inst: &mut Inst) {
    inst.op = Op::Nothing;
    inst.operand_count = 0;
}

/// The instructions at the start of `insts` that see the flags as they are there. Each must name a condition.
fn all_readers(insts: &[Inst], accepts: impl Fn(Condition) -> bool) -> bool {
    for inst in insts {
        let has_condition =
            matches!(inst.op, Op::Branch | Op::MoveIf | Op::Machine(Mnemonic::Setcc | Mnemonic::Cmovcc));
        if reads_flags(inst) && !(has_condition && accepts(inst.condition)) {
            return false;
        } else if writes_flags(inst) {
            break;
        }
    }
    true
}

fn repeats(f: &Function, setter: usize, inst: &Inst) -> bool {
    use Mnemonic::*;
    let earlier = &f.insts[setter];
    let inputs = |inst| f.operands_of(inst).iter().map(|operand| (operand.var, operand.width));
    matches!(inst.op, Op::Machine(Cmp | Test | Ucomiss | Ucomisd | Vucomiss | Vucomisd))
        && earlier.op == inst.op
        && earlier.memory.is_none()
        && inst.memory.is_none()
        && earlier.immediate == inst.immediate
        && inputs(earlier).eq(inputs(inst))
}

/// Whether `inst` compares with zero what the setter has computed, and the setter's flags say the same.
fn tests_result(f: &mut Function, setter: usize, inst: &Inst, readers: std::ops::Range<usize>) -> bool {
    use Condition::*;
    let earlier = &f.insts[setter];
    let ([first, second], [result, ..]) = (f.operands_of(inst), f.operands_of(earlier)) else { return false };
    let is_same = [first, second].iter().all(|operand| operand.var == result.var && operand.width == result.width);
    if inst.op != Op::Machine(Mnemonic::Test) || inst.memory.is_some() || result.is_use() || !is_same {
        return false;
    }
    let agrees = match earlier.op {
        Op::Machine(Mnemonic::And | Mnemonic::Or | Mnemonic::Xor) => true,
        Op::Machine(Mnemonic::Add | Mnemonic::Sub | Mnemonic::Neg) => {
            all_readers(&f.insts[readers], |condition| matches!(condition, Equal | NotEqual | Sign | NoSign))
        }
        _ => false,
    };
    if agrees {
        f.insts[setter].traits -= Traits::UNTIES;
    }
    agrees
}

/// If `inst` tests a byte that the flags have given, lets its readers ask those flags.
fn bypass(f: &mut Function, told: &[(Var, Condition)], inst: &Inst, readers: std::ops::Range<usize>) -> bool {
    let [byte] = f.operands_of(inst) else { return false };
    let Some(&(_, condition)) = told.iter().find(|entry| entry.0 == byte.var) else { return false };
    let is_plain = inst.op == Op::Machine(Mnemonic::Test) && inst.immediate == Some(1) && inst.memory.is_none();
    let readers = &mut f.insts[readers];
    if !is_plain || !all_readers(readers, |own| matches!(own, Condition::Equal | Condition::NotEqual)) {
        return false;
    }
    for reader in readers.iter_mut().take_while(|reader| !writes_flags(reader)) {
        if reads_flags(reader) {
            reader.condition = if reader.condition == Condition::NotEqual { condition } else { condition.inverse() };
        }
    }
    true
}

fn remove_unused_bytes(f: &mut Function) {
    let mut is_used = HandleMap::filled(f.var_count(), false);
    for operand in f.insts.iter().flat_map(|inst| f.operands_of(inst)) {
        is_used[operand.var] |= operand.is_use();
    }
    for copy in &f.copies {
        is_used[copy.from] = true;
    }
    for inst in &mut f.insts {
        if inst.op == Op::Machine(Mnemonic::Setcc)
            && inst.memory.is_none()
            && !is_used[f.operands[inst.first_operand as usize].var]
        {
            remove(inst);
        }
    }
}
