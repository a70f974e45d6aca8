//! Bringing a coroutine into the form that the analysis of its frame expects: every way of suspending, resuming and
//! ending is an edge of its own, and whatever has a size is an `alloca`.

use inbounds_ir::{
    Align, AttrKind, Block, Function, Inst, Intrinsic, Mark, Module, Opcode, Operation, Sym, Type, Value,
};
use rustc_hash::FxHashSet;

use super::intrinsics::{self, Coro, is_unwinding};
use super::retcon::Retcon;
use super::shape::Suspend;
use crate::edit::branches::target_for;
use crate::edit::cleanup::clear_tail_marks;
use crate::edit::{Build, Builder};

/// Moves what is below a call into a block of its own, which is returned.
pub fn split_after(f: &mut Function, call: Inst) -> Block {
    let head = f.block_of(call);
    let tail = f.split_off_tail(f.next_inst(call).expect("a call is no terminator"));
    let jump = f.append_jump(head, tail);
    f.set_location(jump, f.location(call));
    tail
}

fn placeholder(m: &Module, f: &mut Function, before: Inst, ty: Type) -> Inst {
    f.insert(before, Operation::new(Opcode::Freeze, ty), &[m.poison(ty)])
}

/// For a suspend point that returns from the function at once.
pub fn isolate(m: &Module, f: &mut Function, call: Inst) -> Suspend {
    let resume = split_after(f, call);
    f.set_name(resume.into(), b"resume");
    let ty = f.result_type(call);
    let result = (!ty.is_void()).then(|| placeholder(m, f, f.first_non_phi(resume), ty));
    if let Some(result) = result {
        f.replace_uses(call, result);
    }
    Suspend { call, resume, result }
}

/// For `llvm.coro.suspend`, which goes on with -1 to suspend. Its block ends in a branch whose first target is the
/// resumption, and whose second is that way out.
pub fn isolate_switched(m: &Module, f: &mut Function, call: Inst) -> Suspend {
    let head = f.block_of(call);
    let suspended = m.int(Type::I8, -1);
    let next = f.next_inst(call).expect("a call is no terminator");
    let is_switched_on = f.single_use(call).is_some_and(|entry| entry.user == next);
    let known_way_out = if is_switched_on { target_for(m, f, next, suspended) } else { None };
    let point = isolate(m, f, call);
    let result = point.result.expect("an i8");
    let way_out = match known_way_out {
        Some(way_out) => {
            f.copy_incoming(way_out, point.resume, head);
            way_out
        }
        None => {
            let join = split_after(f, result);
            let phi = f.insert_phi(join, Type::I8, &[]);
            f.replace_uses(result, phi);
            f.add_incoming(phi, result.into(), point.resume);
            f.add_incoming(phi, suspended, head);
            join
        }
    };
    let targets = [m.poison(Type::I1), point.resume.into(), way_out.into()];
    f.rewrite(f.terminator(head), Operation::void(Opcode::CondBr), &targets);
    point
}

pub fn funclet_pad(m: &Module, f: &Function, call: Inst) -> Option<Value> {
    f.as_call(m, call)?.bundles().find(|&(tag, _)| tag == Sym::FUNCLET)?.1.first().copied()
}

/// What a call gives in any part but the ramp, if it tells the two apart. Before LLVM 22, `llvm.coro.end` did that.
pub fn answer_after_resuming(m: &Module, f: &Function, inst: Inst) -> Option<bool> {
    match Coro::of(m, f, inst)? {
        Coro::IsInRamp => Some(false),
        kind if kind.is_end() && f.result_type(inst) == Type::I1 => Some(true),
        _ => None,
    }
}

/// The edges that only the ramp can take.
pub fn isolate_ends(m: &Module, f: &mut Function) -> FxHashSet<(Block, Block)> {
    for end in intrinsics::calls_of(m, f, Coro::is_end) {
        if !is_unwinding(f, end) || funclet_pad(m, f, end).is_some() {
            split_after(f, end);
        }
    }
    let mut edges = FxHashSet::default();
    for block in f.blocks() {
        let last = f.previous_inst(f.terminator(block));
        if let Some(end) = last.filter(|&last| Coro::of(m, f, last).is_some_and(Coro::is_end))
            && (!is_unwinding(f, end) || funclet_pad(m, f, end).is_some())
        {
            edges.extend(f.successors(block).map(|next| (block, next)));
        } else if let Some(branch) = f.branch(block)
            && branch.if_true != branch.if_false
            && let Some(answer) = branch.condition.as_inst().and_then(|test| answer_after_resuming(m, f, test))
        {
            edges.insert((block, branch.target(!answer)));
        }
    }
    edges
}

/// The caller's copy of a `byval` argument is gone once the ramp returns.
pub fn copy_byval_arguments(m: &Module, f: &mut Function) {
    for index in 0..f.arg_count() {
        let argument = Value::arg(index);
        let attrs = m.param_attrs(m.function_info(f.id()).attrs, index);
        let Some(ty) = attrs.ty(AttrKind::ByVal) else { continue };
        let Some(size) = m.alloc_size(ty) else { continue };
        if !f.is_used(argument) {
            continue;
        }
        let align = attrs.align().or(m.abi_align(ty)).unwrap_or_default();
        let first = f.first_non_phi(f.entry());
        let pointer_type = f.type_of(m, argument);
        let builder = &mut Builder::before(m, f, first);
        let copy = builder.alloca(first, ty, align, pointer_type);
        builder.f.derive_name(copy.into(), argument, ".copy");
        builder.f.replace_uses(argument, copy);
        builder.memcpy((copy.into(), align), (argument, Align::ONE), m.int(Type::I64, size as i64));
        clear_tail_marks(f);
    }
}

pub fn is_swift_error_slot(f: &Function, alloca: Inst) -> bool {
    f.operation(alloca).marks().contains(Mark::SWIFTERROR)
}

/// A `swifterror` slot is a register in disguise and has no place in a frame, so its value is carried over instead.
pub fn carry_swift_errors(m: &Module, f: &mut Function, suspends: &[Suspend]) {
    let is_slot = |&inst: &Inst| f.opcode(inst) == Opcode::Alloca && is_swift_error_slot(f, inst);
    for slot in f.insts(f.entry()).filter(is_slot).collect::<Vec<_>>() {
        let operation = *f.operation(slot);
        f.move_before(slot, first_other(f, slot));
        for point in suspends {
            let error =
                Builder::before(m, f, point.call).load(operation.element_type(), slot.into(), operation.align());
            Builder::before(m, f, f.first_non_phi(point.resume)).store(error.into(), slot.into(), operation.align());
        }
    }
}

fn first_other(f: &Function, inst: Inst) -> Inst {
    f.insts(f.entry()).find(|&other| other != inst).expect("a terminator")
}

/// `llvm.coro.alloca.*`: memory of a size that is known only at run time. It is on the stack unless it lasts across a
/// suspend point, and then it comes from the coroutine's allocator.
pub fn lower_dynamic_allocas(m: &Module, f: &mut Function, allocator: Option<&Retcon>) -> Result<(), String> {
    for request in intrinsics::calls_of(m, f, |kind| kind == Coro::AllocaAlloc) {
        let size = f.call_arg(request, 0);
        let align = m.as_u64(f.call_arg(request, 1)).and_then(|bytes| Align::new(bytes.max(1)));
        let align = align.ok_or("llvm.coro.alloca.alloc needs a constant alignment")?;
        let users: Vec<Inst> = f.users(request).collect();
        let is_known = |&user: &Inst| matches!(Coro::of(m, f, user), Some(Coro::AllocaGet | Coro::AllocaFree));
        if !users.iter().all(is_known) {
            return Err("the token of llvm.coro.alloca.alloc is used by something else than get and free".to_owned());
        }
        let heap = match lasts_across_suspend(m, f, request) {
            true => Some(allocator.ok_or("this kind of coroutine has no allocator for llvm.coro.alloca.alloc")?),
            false => None,
        };
        let builder = &mut Builder::before(m, f, request);
        let (memory, released) = match heap {
            Some(heap) => {
                let memory = heap.allocate(builder, size);
                (memory, memory)
            }
            None => {
                let stack = builder.call_intrinsic(Intrinsic::StackSave, Type::PTR, &[]);
                (builder.insert(Operation::alloca(Type::I8, align, Type::PTR), &[size]).into(), stack.into())
            }
        };
        for user in users {
            if Coro::of(m, f, user) == Some(Coro::AllocaFree) {
                let builder = &mut Builder::before(m, f, user);
                match heap {
                    Some(heap) => heap.deallocate(builder, released),
                    None => _ = builder.call_intrinsic(Intrinsic::StackRestore, Type::VOID, &[released]),
                }
            }
            f.replace_and_erase(user, memory);
        }
        f.erase(request);
    }
    Ok(())
}

fn lasts_across_suspend(m: &Module, f: &Function, request: Inst) -> bool {
    let mut seen = f.block_set();
    let mut pending = Vec::from_iter(f.next_inst(request));
    while let Some(inst) = pending.pop() {
        match (Coro::of(m, f, inst), f.next_inst(inst)) {
            (Some(kind), _) if kind.is_suspend() => return true,
            (Some(Coro::AllocaFree), _) if f.call_arg(inst, 0) == request => {}
            (_, Some(next)) => pending.push(next),
            (_, None) => {
                let unseen = f.successors(f.block_of(inst)).filter(|&next| seen.insert(next));
                pending.extend(unseen.filter_map(|next| f.first_inst(next)));
            }
        }
    }
    false
}
