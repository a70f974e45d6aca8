//! Landing pads, funclets, and the edges that lead to them.

use super::{Check, require};
use crate::{Block, Function, Inst, Mark, Module, Opcode, Value};

/// The target that a terminator unwinds to, if it is a block.
fn unwind_target(f: &Function, terminator: Inst) -> Option<Block> {
    let has_target = match f.opcode(terminator) {
        Opcode::Invoke | Opcode::CleanupRet => true,
        Opcode::CatchSwitch => f.operation(terminator).marks().contains(Mark::UNWINDS_TO_BLOCK),
        _ => false,
    };
    f.operands(terminator).last().filter(|_| has_target)?.as_block()
}

#[inline]
pub fn check(m: &Module, f: &Function, inst: Inst) -> Check {
    let opcode = f.opcode(inst);
    if !opcode.is_eh_pad() && !matches!(opcode, Opcode::Invoke | Opcode::Resume | Opcode::CleanupRet | Opcode::CatchRet)
    {
        return Ok(());
    }
    let block = f.block_of(inst);
    let operands = f.operands(inst);
    let is_from =
        |value: Value, opcodes: &[Opcode]| value.as_inst().is_some_and(|pad| opcodes.contains(&f.opcode(pad)));
    if let Some(target) = unwind_target(f, inst) {
        let pad = f.opcode(f.first_non_phi(target));
        require!(
            pad.is_eh_pad() && pad != Opcode::CatchPad && (pad != Opcode::LandingPad || opcode == Opcode::Invoke),
            "the unwind target does not start with a pad of the right kind"
        );
    }
    require!(
        opcode == Opcode::Invoke || m.function_info(f.id()).personality.is_some(),
        "exception handling needs a function with a personality"
    );
    if opcode.is_eh_pad() {
        require!(
            f.first_non_phi(block) == inst && block != f.entry(),
            "a pad must be the first instruction of its block, phis apart, and not in the entry block"
        );
        let enters_properly = |entry: crate::Use| match opcode {
            Opcode::CatchPad => operands[0] == entry.user && unwind_target(f, entry.user) != Some(block),
            _ => {
                unwind_target(f, entry.user) == Some(block)
                    && f.operand_index(entry) + 1 == f.operands(entry.user).len()
            }
        };
        require!(f.uses(block).all(enters_properly), "a pad may only be entered by unwinding");
    }
    match opcode {
        Opcode::LandingPad => {
            require!(
                !operands.is_empty() || f.operation(inst).marks().contains(Mark::CLEANUP),
                "a landingpad needs a clause or 'cleanup'"
            );
            let is_clause = |&clause: &Value| {
                clause.is_constant() && (f.type_of(m, clause).is_ptr() || f.type_of(m, clause).is_array())
            };
            require!(operands.iter().all(is_clause), "a clause must be a constant pointer or array");
        }
        Opcode::CatchPad => {
            require!(is_from(operands[0], &[Opcode::CatchSwitch]), "a catchpad must be within a catchswitch")
        }
        Opcode::CleanupPad | Opcode::CatchSwitch => {
            require!(
                operands[0].is_zero()
                    || (operands[0] != inst && is_from(operands[0], &[Opcode::CatchPad, Opcode::CleanupPad])),
                "the parent must be none, a catchpad or a cleanuppad"
            );
            let handlers = f
                .successors(block)
                .filter(|&target| opcode == Opcode::CatchSwitch && Some(target) != unwind_target(f, inst));
            require!(
                handlers.into_iter().all(|handler| f.opcode(f.first_non_phi(handler)) == Opcode::CatchPad),
                "each handler must start with a catchpad"
            );
        }
        Opcode::CatchRet => require!(is_from(operands[0], &[Opcode::CatchPad]), "catchret needs a catchpad"),
        Opcode::CleanupRet => require!(is_from(operands[0], &[Opcode::CleanupPad]), "cleanupret needs a cleanuppad"),
        _ => {}
    }
    Ok(())
}
