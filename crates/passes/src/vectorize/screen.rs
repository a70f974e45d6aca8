//! The checks that need no analysis, and that most loops fail.

use inbounds_analysis::effects::is_speculatable;
use inbounds_analysis::pointer::{dereferenceable_bytes, underlying_object};
use inbounds_ir::{Function, Intrinsic, Module, Opcode};

use super::lanes::lane_wise;
use super::refusal::{NO_VECTOR_FORM, Refusal, UNCOUNTED};
use crate::loops::nest::{Nest, Shape};

/// These also bound the depth of the recursion in `lower`.
const INST_LIMIT: usize = 256;
const BLOCK_LIMIT: usize = 24;
const CASE_LIMIT: usize = 8;

/// The checks that need no analysis.
pub fn check_instructions(m: &Module, f: &Function, nest: &Nest, shape: Shape) -> Result<(), Refusal> {
    for (index, inst) in nest.insts(f, shape.of).enumerate() {
        match f.opcode(inst) {
            _ if index >= INST_LIMIT => return Err("it is too large"),
            Opcode::Load | Opcode::Store if !f.operation(inst).is_simple() => {
                return Err("an access is volatile or atomic");
            }
            Opcode::Load | Opcode::Store | Opcode::Phi | Opcode::Br | Opcode::CondBr => {}
            Opcode::Switch
                if f.cases(inst).len() <= CASE_LIMIT && !nest.loops.is_exiting(f, shape.of, f.block_of(inst)) => {}
            Opcode::Call => match f.intrinsic(m, inst) {
                Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl) => {}
                Some(intrinsic) if lane_wise(intrinsic).is_some() || is_speculatable(m, f, inst) => {}
                _ => return Err("it has a call with no vector form"),
            },
            opcode if opcode.is_terminator() => return Err("it has control flow other than branches"),
            opcode if !opcode.is_pure() => return Err(NO_VECTOR_FORM),
            _ => {}
        }
    }
    if nest.loops.blocks(shape.of).len() > BLOCK_LIMIT {
        return Err("it is too large");
    }
    if !nest.is_reducible(f, shape.of) {
        return Err("it has a cycle inside");
    }
    if !nest.may_be_counted(f, shape.of) && !may_be_search(m, f, nest, shape) {
        return Err(UNCOUNTED);
    }
    Ok(())
}

/// Whether a loop only reads, and only from objects of a known size, so that it may look past the place where it stops.
pub fn may_be_search(m: &Module, f: &Function, nest: &Nest, shape: Shape) -> bool {
    nest.insts(f, shape.of).all(|inst| match f.opcode(inst) {
        Opcode::Store => false,
        Opcode::Load => {
            let object = underlying_object(m, f, f.address(inst));
            f.defined_by(object, Opcode::Phi).is_some() || dereferenceable_bytes(m, f, object) > 0
        }
        _ => true,
    })
}
