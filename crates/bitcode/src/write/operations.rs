//! The codes of operations, which instructions and constant expressions have in common.

use inbounds_ir::{Flags, Opcode, Operation};

use super::plan::Plan;
use crate::codes::{self};

pub fn binary_code(opcode: Opcode) -> u64 {
    codes::BINARY.iter().position(|pair| pair.contains(&opcode)).expect("a binary operation") as u64
}

pub fn predicate(operation: &Operation) -> u64 {
    match operation.opcode {
        Opcode::ICmp => codes::FIRST_INT_PREDICATE + operation.predicate() as u64,
        _ => operation.float_predicate() as u64,
    }
}

#[inline]
pub fn flag_bits(plan: &Plan, operation: &Operation) -> u64 {
    if operation.flags.is_empty() {
        return 0;
    }
    // The one bit for all fast-math flags is from before they could stand apart.
    let is_set = |&flag: &Flags| flag != Flags::FAST && operation.flags.contains(flag);
    let bits =
        codes::flag_bits(operation.opcode).iter().rev().fold(0, |bits, flag| bits << 1 | u64::from(is_set(flag)));
    if operation.opcode == Opcode::Gep && plan.before(19) { bits & 1 } else { bits }
}
