//! The shape of a function: its blocks, its phis, and that each value is defined before it is used.

use super::seen::Seen;
use super::{Check, VerifyError, attachments, calls, exceptions, instructions, require};
use crate::{Attachments, Block, DomTree, Function, Inst, Module, Opcode, Type, Value};

pub fn error_at(f: &Function, inst: Inst, message: impl Into<String>) -> VerifyError {
    VerifyError {
        instruction: f.all_insts().position(|other| other == inst),
        ..VerifyError::new(message, Some(f.id()))
    }
}

pub fn check(m: &Module, f: &Function, seen: &mut Seen) -> Result<(), VerifyError> {
    let is_complete = |block| f.last_inst(block).is_some_and(|last| f.opcode(last).is_terminator());
    if f.blocks().next().is_none() || !f.blocks().all(is_complete) {
        return Err(VerifyError::new("a function needs blocks, and each must end in a terminator", Some(f.id())));
    }
    if let Some(branch) = f.users(f.entry()).next() {
        return Err(error_at(f, branch, "the entry block must have no predecessors"));
    }
    for terminator in f.blocks().map(|block| f.terminator(block)) {
        if f.successors(f.block_of(terminator)).any(|target| !f.has_block(target)) {
            return Err(error_at(f, terminator, "the target is not a block of this function"));
        }
    }
    let dom = DomTree::new(f);
    let mut predecessors = Vec::new();
    let mut incoming = Vec::new();
    for block in f.blocks() {
        predecessors.clear();
        for inst in f.insts(block) {
            let mut check_inst = || {
                check_place(m, f, &dom, inst)?;
                if f.opcode(inst) == Opcode::Phi {
                    check_phi(f, block, inst, &mut predecessors, &mut incoming)?;
                }
                instructions::check(m, f, inst, seen)?;
                calls::check(m, f, inst, seen)?;
                exceptions::check(m, f, inst)?;
                let key = (f.attachments(inst), f.opcode(inst), f.result_type(inst));
                if key.0 != Attachments::NONE && (key.1.is_terminator() || !seen.attachments.contains(&key)) {
                    attachments::check(m, f, inst, &mut seen.access_types)?;
                    seen.attachments.insert(key);
                }
                Check::Ok(())
            };
            check_inst().map_err(|message| error_at(f, inst, message))?;
        }
    }
    Ok(())
}

#[inline]
fn check_place(m: &Module, f: &Function, dom: &DomTree, inst: Inst) -> Check {
    let opcode = f.opcode(inst);
    require!(
        !opcode.is_terminator() || f.next_inst(inst).is_none(),
        "a terminator must be the last instruction of its block"
    );
    require!(
        opcode != Opcode::Phi || f.previous_inst(inst).is_none_or(|above| f.opcode(above) == Opcode::Phi),
        "phis must come first in their block"
    );
    for &operand in f.operands(inst) {
        require!(!operand.is_none(), "an operand is missing");
        require!(operand.as_inst().is_none_or(|source| f.is_live(source)), "an operand has been erased");
        require!(
            operand.as_block().is_none() || opcode.is_terminator() || opcode == Opcode::Phi,
            "only terminators and phis may name a block"
        );
        if let Some(id) = operand.as_global() {
            require!(!m.global(id).is_erased(), "an operand is a global that has been erased");
        }
    }
    let is_metadata_use = |user: Inst, index: usize| {
        f.opcode(user).is_call_like()
            && m.signature(m.call_sig(f.operation(user).sig()).function_type).params.get(index.wrapping_sub(1))
                == Some(&Type::METADATA)
    };
    for entry in f.uses(inst) {
        let is_fine =
            dom.is_available_for(f, inst.into(), entry) || is_metadata_use(entry.user, f.operand_index(entry));
        require!(is_fine, "this instruction does not dominate all its uses");
    }
    Ok(())
}

fn check_phi(
    f: &Function,
    block: Block,
    phi: Inst,
    predecessors: &mut Vec<usize>,
    incoming: &mut Vec<(usize, Value)>,
) -> Check {
    if predecessors.is_empty() {
        predecessors.extend(f.predecessors(block).map(Block::index));
        predecessors.sort_unstable();
    }
    incoming.clear();
    incoming.extend(f.incoming(phi).map(|(value, from)| (from.index(), value)));
    incoming.sort_unstable_by_key(|entry| entry.0);
    require!(
        incoming.iter().map(|entry| entry.0).eq(predecessors.iter().copied()),
        "a phi needs one value for each edge into its block"
    );
    require!(
        incoming.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1),
        "a phi has two values for one predecessor"
    );
    Ok(())
}
