//! Edits of terminators that keep phis and branch weights right.

use inbounds_analysis::effects::{is_lifetime_marker, may_unwind};
use inbounds_analysis::loops::{must_progress, property_name};
use inbounds_ir::{Block, Field, Function, Inst, Md, Module, NodeKind, Opcode, Operation, Sym, Type, Value};

use super::cleanup::{erase_if_dead, replace_by_poison};

/// The weight of each successor of a terminator, or of each arm of a `select`.
pub fn weights(m: &Module, f: &Function, inst: Inst) -> Option<Vec<u64>> {
    let (&tag, rest) = m.node(f.attachment(m, inst, Sym::PROF)?).fields.split_first()?;
    (tag == Field::Str(Sym::BRANCH_WEIGHTS)).then(|| rest.iter().filter_map(|&field| m.field_u64(field)).collect())
}

pub fn set_weights(m: &Module, f: &mut Function, inst: Inst, weights: Option<&[u64]>) {
    let node = weights.map(|weights| {
        let numbers = weights.iter().map(|&weight| Field::Value(m.int(Type::I32, weight.min(u32::MAX.into()) as i64)));
        m.tuple(&std::iter::once(Field::Str(Sym::BRANCH_WEIGHTS)).chain(numbers).collect::<Vec<_>>())
    });
    f.set_attachment(m, inst, Sym::PROF, node);
}

/// Exchanges the targets of a conditional branch, or the arms of a `select`.
pub fn swap_arms(m: &Module, f: &mut Function, inst: Inst) {
    f.swap_operands(inst, 1, 2);
    if let Some(&[first, second]) = weights(m, f, inst).as_deref() {
        set_weights(m, f, inst, Some(&[second, first]));
    }
}

/// Makes a block jump to one of its successors, or end in `unreachable`.
pub fn fold_terminator(m: &Module, f: &mut Function, block: Block, kept: Option<Block>) {
    let terminator = f.terminator(block);
    let condition = f.operands(terminator).first().copied();
    replace_by_poison(m, f, terminator);
    let was_a_choice = matches!(f.opcode(terminator), Opcode::CondBr | Opcode::Switch);
    f.keep_only_successor(block, kept);
    let terminator = f.terminator(block);
    // The edge that is left may close another loop than the one that `mustprogress` was about.
    if was_a_choice {
        drop_progress(m, f, terminator);
    }
    let attachments = m
        .map_attachments(f.attachments(terminator), |kind, node| (kind == Sym::LOOP && kept.is_some()).then_some(node));
    f.set_attachments(terminator, attachments);
    if let Some(condition) = condition {
        erase_if_dead(m, f, condition);
    }
}

/// Replaces `first` and all below it by `unreachable`.
pub fn cut_off(m: &Module, f: &mut Function, first: Inst) {
    let block = f.block_of(first);
    let terminator = f.terminator(block);
    let doomed: Vec<Inst> =
        std::iter::once(first).chain(f.insts_below(first)).take_while(|&inst| inst != terminator).collect();
    for inst in doomed {
        replace_by_poison(m, f, inst);
        f.erase(inst);
    }
    fold_terminator(m, f, block, None);
}

/// Turns an `invoke` into a call and a jump.
pub fn remove_unwind_edge(m: &Module, f: &mut Function, invoke: Inst) {
    let block = f.block_of(invoke);
    let (normal, unwind) = f.invoke_targets(invoke);
    let old = *f.operation(invoke);
    f.remove_incoming(unwind, block);
    f.truncate_operands(invoke, f.operands(invoke).len() - 2);
    f.set_operation(invoke, Operation::call(Opcode::Call, old.sig(), old.arg_count(), old.ty).with_flags(old.flags));
    f.set_attachment(m, invoke, Sym::PROF, None);
    let jump = f.append_jump(block, normal);
    f.set_location(jump, f.location(invoke));
    if let Some(node) = f.attachment(m, invoke, Sym::LOOP) {
        f.set_attachment(m, invoke, Sym::LOOP, None);
        f.set_attachment(m, jump, Sym::LOOP, Some(node));
    }
}

/// The target that a conditional branch or a switch takes when it tests the constant `value`.
pub fn target_for(m: &Module, f: &Function, terminator: Inst, value: Value) -> Option<Block> {
    match f.opcode(terminator) {
        Opcode::CondBr => Some(f.block_operand(terminator, if value.as_bool()? { 1 } else { 2 })),
        Opcode::Switch if m.as_int(value).is_some() => {
            Some(f.cases(terminator).find(|case| case.0 == value).map_or(f.default_target(terminator), |case| case.1))
        }
        _ => None,
    }
}

/// Whether nothing can unwind out of an `invoke`. Asynchronous exceptions can come from any call.
pub fn never_unwinds(m: &Module, f: &Function, personality: Option<Value>, invoke: Inst) -> bool {
    let name = personality.and_then(Value::as_global).map_or(&[][..], |id| m.name(id));
    !may_unwind(m, f, invoke)
        && !matches!(name, b"__C_specific_handler" | b"_except_handler3" | b"_except_handler4")
        && m.flag("eh-asynch").is_none()
}

/// Whether only lifetime markers stand between `inst` and the end of its block.
pub fn is_last_before_terminator(m: &Module, f: &Function, inst: Inst) -> bool {
    f.insts_below(inst).all(|below| f.opcode(below).is_terminator() || is_lifetime_marker(m, f, below))
}

/// Puts a new block on the one edge from `from` to `to`, which a branch or a switch makes.
pub fn split_edge(f: &mut Function, from: Block, to: Block) -> Block {
    let terminator = f.terminator(from);
    let middle = f.add_block(Some(to));
    let index = f.operands(terminator).iter().position(|&operand| operand == Value::from(to)).expect("an edge");
    f.set_operand(terminator, index, middle);
    f.replace_incoming_block(to, from, middle);
    let jump = f.append_jump(middle, to);
    f.set_location(jump, f.location(terminator));
    middle
}

/// Removes the cases of a switch for which `is_kept` is false.
pub fn retain_cases(m: &Module, f: &mut Function, switch: Inst, is_kept: &[bool]) {
    let mut operands = f.operands(switch)[..2].to_vec();
    for ((case, target), &is_kept) in f.cases(switch).collect::<Vec<_>>().into_iter().zip(is_kept) {
        if is_kept { operands.extend([case, target.into()]) } else { f.remove_incoming(target, f.block_of(switch)) }
    }
    f.set_operands(switch, &operands);
    let keep = |all: Vec<u64>| {
        all.into_iter()
            .zip([&true].into_iter().chain(is_kept))
            .filter(|pair| *pair.1)
            .map(|pair| pair.0)
            .collect::<Vec<_>>()
    };
    set_weights(m, f, switch, weights(m, f, switch).map(keep).as_deref());
}

/// The `!llvm.loop` of a branch, unless that holds only source locations, by which nothing may be decided.
pub fn loop_properties(m: &Module, f: &Function, branch: Inst) -> Option<Md> {
    let is_property = |field: &Field| field.as_node().is_some_and(|node| m.node(node).kind == NodeKind::Tuple);
    f.attachment(m, branch, Sym::LOOP).filter(|&id| m.node(id).fields.iter().skip(1).any(is_property))
}

/// Takes `mustprogress` out of a branch's `!llvm.loop`.
pub fn drop_progress(m: &Module, f: &mut Function, branch: Inst) {
    let Some(old) = f.attachment(m, branch, Sym::LOOP) else { return };
    if must_progress(m, f, branch) {
        let is_kept = |field: &Field| property_name(m, *field) != Some(b"llvm.loop.mustprogress");
        let kept = m.node(old).fields[1..].iter().copied().filter(is_kept);
        let new = m.distinct_node(NodeKind::Tuple, |own| std::iter::once(Field::Node(own)).chain(kept).collect());
        f.set_attachment(m, branch, Sym::LOOP, Some(new));
    }
}
