//! Erasing what is no longer needed, and keeping only the flags and metadata that still hold.

use inbounds_analysis::effects::is_dead;
use inbounds_ir::{AttrKind, AttrSet, CallSig, Function, Inst, Module, Opcode, Sym, Value};
use smallvec::SmallVec;

/// Erases `value` if it is a dead instruction, then whatever that leaves dead. Returns how many went.
pub fn erase_if_dead(m: &Module, f: &mut Function, value: Value) -> usize {
    match value.as_inst() {
        Some(inst) if f.is_live(inst) && is_dead(m, f, inst) => erase_with_operands(m, f, inst),
        _ => 0,
    }
}

/// Erases an unused instruction, then whatever that leaves dead. Returns how many went.
pub fn erase_with_operands(m: &Module, f: &mut Function, inst: Inst) -> usize {
    let mut erased: SmallVec<[Inst; 8]> = smallvec::smallvec![inst];
    let mut count = 0;
    f.erase(inst);
    while let Some(user) = erased.pop() {
        count += 1;
        for index in 0..f.operands(user).len() {
            if let Some(operand) =
                f.operand(user, index).as_inst().filter(|&operand| f.is_live(operand) && is_dead(m, f, operand))
            {
                f.erase(operand);
                erased.push(operand);
            }
        }
    }
    count
}

/// Whether the breach of this metadata on a load or a call gives poison, and not undefined behaviour.
fn only_gives_poison(kind: Sym) -> bool {
    matches!(kind, Sym::RANGE | Sym::NONNULL | Sym::ALIGN | Sym::FPMATH)
}

/// Whether an instruction has metadata that can make its result poison.
pub fn may_add_poison(m: &Module, f: &Function, inst: Inst) -> bool {
    m.attached(f.attachments(inst)).iter().any(|entry| only_gives_poison(entry.0))
}

/// One of the first `others`, which are phis of the same block, that always has the value of `phi`.
pub fn twin_phi(f: &Function, phi: Inst, others: impl Iterator<Item = Inst>) -> Option<Inst> {
    const SEARCH_LIMIT: usize = 16;
    others.take(SEARCH_LIMIT).find(|&other| {
        let agrees = |(value, above)| {
            [value, if value == phi { other.into() } else { value }].contains(&f.incoming_value(other, above))
        };
        other != phi && f.operation(other) == f.operation(phi) && f.incoming(phi).all(agrees)
    })
}

/// Prepares `kept`, which has run by then, to stand for `dropped` too.
pub fn intersect_annotations(m: &Module, f: &mut Function, kept: Inst, dropped: Inst) {
    f.set_flags(kept, f.operation(kept).flags & f.operation(dropped).flags);
    if f.opcode(kept) == Opcode::Call && f.opcode(dropped) == Opcode::Call {
        super::attributes::intersect(m, f, kept, dropped);
    }
    let own = f.attachments(kept);
    let other = f.attachments(dropped);
    // With `!noundef`, a breach would have been undefined behaviour before `dropped` is reached.
    if own != other && m.attachment(own, Sym::NOUNDEF).is_none() {
        let merged = m.map_attachments(own, |kind, node| {
            (!only_gives_poison(kind) || m.attachment(other, kind) == Some(node)).then_some(node)
        });
        f.set_attachments(kept, merged);
    }
}

/// Prepares `kept` to run in the place of `dropped` too, which did the same on another path.
pub fn merge_twins(m: &Module, f: &mut Function, kept: Inst, dropped: Inst) {
    f.set_flags(kept, f.operation(kept).flags & f.operation(dropped).flags);
    let other = f.attachments(dropped);
    let shared =
        m.map_attachments(f.attachments(kept), |kind, node| (m.attachment(other, kind) == Some(node)).then_some(node));
    f.set_attachments(kept, shared);
    if f.location(kept) != f.location(dropped) {
        let location = f.location(kept).or(f.location(dropped));
        f.set_location(kept, location.map(|location| super::debug_info::without_line(m, location)));
    }
}

/// Prepares an instruction to run where it did not before.
pub fn drop_ub_implying_annotations(m: &Module, f: &mut Function, inst: Inst) {
    // Before LLVM 17, a breach of that metadata was undefined behaviour too.
    let is_kept = |kind| only_gives_poison(kind) && m.output_dialect.release >= inbounds_ir::Release::v(17);
    f.set_attachments(inst, m.map_attachments(f.attachments(inst), |kind, node| is_kept(kind).then_some(node)));
    let Some(call) = f.as_call(m, inst) else {
        return f.set_location(inst, None);
    };
    let attrs = m.edit_attr_list(call.sig.attrs, |sets| {
        let strip = |set: &mut AttrSet| {
            *set =
                m.without_attrs(*set, &[AttrKind::NoUndef, AttrKind::Dereferenceable, AttrKind::DereferenceableOrNull])
        };
        sets.params.iter_mut().chain([&mut sets.result]).for_each(strip);
    });
    let sig = m.intern_call_sig(CallSig { attrs, ..call.sig.clone() });
    f.set_operation(inst, f.operation(inst).with_sig(sig));
    f.set_location(inst, f.location(inst).map(|location| super::debug_info::without_line(m, location)));
}

/// Erases a block that is never entered. Other such blocks may still use its values.
pub fn erase_unreachable_block(m: &Module, f: &mut Function, block: inbounds_ir::Block) {
    detach_block(m, f, block);
    f.erase_block(block);
}

/// Takes a block's edges out of its successors' phis, and its values away from their users.
fn detach_block(m: &Module, f: &mut Function, block: inbounds_ir::Block) {
    for successor in f.successors(block).collect::<SmallVec<[_; 4]>>() {
        f.remove_incoming(successor, block);
    }
    let mut next = f.first_inst(block);
    while let Some(inst) = next {
        next = f.next_inst(inst);
        replace_by_poison(m, f, inst);
    }
}

pub fn replace_by_poison(m: &Module, f: &mut Function, inst: Inst) {
    if f.is_used(inst) {
        f.replace_uses(inst, m.poison(f.result_type(inst)));
    }
}

/// Erases blocks that only each other can enter.
pub fn erase_unreachable_blocks(m: &Module, f: &mut Function, blocks: &[inbounds_ir::Block]) {
    blocks.iter().for_each(|&block| detach_block(m, f, block));
    blocks.iter().for_each(|&block| f.erase_block(block));
}

/// For a function that gets a stack slot which callees may touch: `tail` promises that they touch none.
pub fn clear_tail_marks(f: &mut Function) {
    use inbounds_ir::TailKind;
    let is_marked = |&inst: &Inst| f.opcode(inst) == Opcode::Call && f.operation(inst).tail() == TailKind::Tail;
    for call in f.insts_by_id().filter(is_marked).collect::<Vec<_>>() {
        f.set_operation(call, f.operation(call).with_tail(TailKind::None));
    }
}
