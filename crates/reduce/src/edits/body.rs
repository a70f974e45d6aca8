//! Edits within one function.

use inbounds_ir::{
    AtomicOrdering, Block, CallSig, DomTree, Function, GlobalId, Inst, Mark, Module, Opcode, Operation, Sym, TailKind,
    Type, Value,
};

use super::globals::without_attribute;
use super::{BlockEdit, InstEdit};

/// `None` for a declaration.
pub fn with_body<T>(m: &mut Module, id: GlobalId, edit: impl FnOnce(&Module, &mut Function) -> T) -> Option<T> {
    let mut body = m.take_body(id)?;
    let result = edit(m, &mut body);
    m.set_body(body);
    Some(result)
}

pub fn result_type(m: &Module, id: GlobalId) -> Type {
    m.signature(m.global(id).value_type).result
}

/// Some types of targets have no zero.
pub fn zero(m: &Module, ty: Type) -> Value {
    if ty.is_target() { m.poison(ty) } else { m.zero(ty) }
}

pub fn erase(m: &Module, f: &mut Function, inst: Inst) {
    if !f.result_type(inst).is_void() {
        f.replace_uses(inst, zero(m, f.result_type(inst)));
    }
    f.erase(inst);
}

/// Replaces a block's terminator by a jump to a successor, or by `unreachable`.
pub fn keep_only_successor(m: &Module, f: &mut Function, block: Block, kept: Option<Block>) {
    let terminator = f.terminator(block);
    if !f.result_type(terminator).is_void() {
        f.replace_uses(terminator, zero(m, f.result_type(terminator)));
    }
    f.keep_only_successor(block, kept);
    let terminator = f.terminator(block);
    f.set_attachments(terminator, Default::default());
}

pub fn set_return(m: &Module, f: &mut Function, block: Block, value: Option<Value>) {
    keep_only_successor(m, f, block, None);
    f.rewrite(f.terminator(block), Operation::void(Opcode::Ret), value.as_slice());
}

pub fn edit_block(m: &Module, f: &mut Function, block: Block, edit: BlockEdit) -> Option<()> {
    let leads_to = |f: &Function, to| f.successors(block).any(|other| other == to);
    match edit {
        BlockEdit::Return => {
            let ty = result_type(m, f.id());
            set_return(m, f, block, (!ty.is_void()).then(|| zero(m, ty)));
        }
        BlockEdit::KeepSuccessor(to) if leads_to(f, to) => keep_only_successor(m, f, block, Some(to)),
        BlockEdit::Bypass(to) if leads_to(f, to) => bypass(m, f, block, to),
        BlockEdit::RemoveCase(value) if f.opcode(f.terminator(block)) == Opcode::Switch => {
            let switch = f.terminator(block);
            let (place, (_, to)) = f.cases(switch).enumerate().find(|(_, case)| case.0 == value)?;
            f.swap_remove_pair(switch, 2 + 2 * place);
            f.remove_incoming(to, block);
            f.set_attachments(switch, Default::default());
        }
        _ => {}
    }
    Some(())
}

fn bypass(m: &Module, f: &mut Function, block: Block, to: Block) {
    let predecessors: Vec<Block> = f.predecessors(block).filter(|&from| from != block).collect();
    let phis: Vec<Inst> = f.phis(to).collect();
    for &from in &predecessors {
        for &phi in &phis {
            let value = f.incoming_value(phi, block);
            let value = match value.as_inst().filter(|&inst| f.block_of(inst) == block) {
                _ if let Some(index) = f.incoming_index(phi, from) => f.operand(phi, index),
                Some(inner) if f.opcode(inner) == Opcode::Phi => f.incoming_value(inner, from),
                Some(inner) => zero(m, f.result_type(inner)),
                None => value,
            };
            f.add_incoming(phi, value, from);
        }
    }
    predecessors.into_iter().for_each(|from| f.remove_incoming(block, from));
    f.replace_uses_if(block.into(), to.into(), |f, entry| f.block_of(entry.user) != block);
}

pub fn remove_unreachable_blocks(m: &Module, f: &mut Function) {
    let dom = DomTree::new(f);
    let dead: Vec<Block> =
        f.blocks().filter(|&block| !dom.is_reachable(block) && f.address_label(block).is_none()).collect();
    dead.iter().for_each(|&block| keep_only_successor(m, f, block, None));
    for block in dead {
        if !f.is_used(block) {
            f.insts(block).collect::<Vec<_>>().into_iter().rev().for_each(|inst| erase(m, f, inst));
            f.erase_block(block);
        }
    }
}

/// Merges each block into its only predecessor, if that leads nowhere else.
pub fn join_blocks(m: &Module, f: &mut Function) {
    remove_unreachable_blocks(m, f);
    for block in f.blocks().collect::<Vec<_>>() {
        let Some(from) = f.single_predecessor(block) else { continue };
        if from == block || f.jump_target(from).is_none() || f.address_label(block).is_some() {
            continue;
        }
        f.edit_phis(block, |f, phi| match f.operand(phi, 0) {
            value if value == phi => erase(m, f, phi),
            value => f.replace_and_erase(phi, value),
        });
        f.erase(f.terminator(from));
        f.absorb_block(from, block);
    }
}

pub fn remove_dead_code(f: &mut Function) {
    let mut pending: Vec<Inst> = f.all_insts().collect();
    while let Some(inst) = pending.pop() {
        let opcode = f.opcode(inst);
        let is_removable = opcode.is_pure()
            || matches!(opcode, Opcode::Phi | Opcode::Alloca)
            || opcode == Opcode::Load && f.operation(inst).is_simple();
        if is_removable && f.is_live(inst) && !f.is_used(inst) {
            pending.extend(f.operands(inst).iter().filter_map(|value| value.as_inst()));
            f.erase(inst);
        }
    }
}

pub fn edit_call(m: &Module, f: &mut Function, inst: Inst, edit: impl FnOnce(&mut CallSig)) {
    let mut sig = m.call_sig(f.operation(inst).sig()).clone();
    edit(&mut sig);
    f.set_operation(inst, f.operation(inst).with_sig(m.intern_call_sig(sig)));
}

pub fn edit_inst(m: &Module, f: &mut Function, inst: Inst, edit: &InstEdit) {
    let operation = *f.operation(inst);
    match *edit {
        InstEdit::Replace(value) => f.replace_and_erase(inst, value),
        InstEdit::ReplaceByZero => erase(m, f, inst),
        InstEdit::SetOperand(index, value) => f.set_operand(inst, index, value),
        InstEdit::RemoveFlags(flags) => f.set_flags(inst, operation.flags - flags),
        InstEdit::RemoveAttachment(kind) => f.set_attachment(m, inst, kind, None),
        InstEdit::RemoveAttribute(place, ref attr) => {
            edit_call(m, f, inst, |sig| sig.attrs = without_attribute(m, sig.attrs, place, attr))
        }
        InstEdit::MakePlain if operation.opcode == Opcode::Call => {
            f.truncate_operands(inst, 1 + operation.arg_count());
            f.set_operation(inst, operation.with_tail(TailKind::None));
            edit_call(m, f, inst, |sig| sig.bundles.clear());
        }
        InstEdit::MakePlain if matches!(operation.opcode, Opcode::Load | Opcode::Store) => {
            f.set_operation(
                inst,
                operation.with_marks(Mark::empty()).with_ordering(AtomicOrdering::NotAtomic, Sym::EMPTY),
            );
        }
        InstEdit::MakePlain => f.set_operation(inst, operation.with_marks(Mark::empty())),
        InstEdit::ReplaceByArgument | InstEdit::ReturnResult => unreachable!("these change the function's type"),
    }
}
