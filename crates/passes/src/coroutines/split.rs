//! `coro-split`: turns a coroutine into a frame, a ramp that runs until it first suspends, and functions that go on
//! from there.
//!
//! ```text
//! define ptr @g(i32 %n) {             define ptr @g(i32 %n) {
//!   %h = coro.begin                     %h = coro.begin
//!   suspend                     =>      store @g.resume, @g.destroy and %n into %h
//!   call void @put(i32 %n)              ret ptr %h
//!   ...                               }
//! }                                   define void @g.resume(ptr %h) { call void @put(load %n from %h) ... }
//! ```

use inbounds_ir::{AttrKind, DomTree, Function, GlobalId, Module, Opcode, Value};

use super::crossing::Flow;
use super::debug::{self, FramePointer, Variables};
use super::frame::Plan;
use super::intrinsics::{self, Coro};
use super::parts::{self, ATTRS_OF_THE_WHOLE, Role, Template};
use super::prepare;
use super::retcon::swift_error_argument;
use super::shape::{Abi, Shape, Suspend};
use crate::edit::branches::remove_unwind_edge;
use crate::edit::cleanup::{erase_unreachable_blocks, replace_by_poison};
use crate::ipo::program::{body, edit_body};
use crate::log::Log;
use crate::pipeline::Pipeline;

crate::pipeline::options! {
    pub struct Options {
        /// Let stack slots that are never alive at once share a field of the frame
        reuses_storage: bool = false => "reuse-storage",
        /// Run sroa on each coroutine first, so that the frame holds only the values that are live
        promotes: bool = false => "sroa",
    }
}

pub fn run(m: &mut Module, log: &mut Log, options: &Options) {
    let callers = intrinsics::callers(m);
    let is_marked = |&id: &GlobalId| m.attr_digest(m.function_info(id).attrs).function_has(AttrKind::PresplitCoroutine);
    let is_unsplit = |&id: &GlobalId| !is_marked(&id) && !intrinsics::unsplit_begins(m, body(m, id)).is_empty();
    let coroutines: Vec<GlobalId> =
        m.definitions().filter(is_marked).chain(callers.iter().copied().filter(is_unsplit)).collect();
    if options.promotes && !coroutines.is_empty() {
        crate::manager::run_on(m, &Pipeline::parse("sroa").expect("a pass"), &coroutines);
    }
    for id in coroutines {
        // A coroutine that cannot be split stays as it was.
        let mut f = Box::new(body(m, id).clone());
        let first_new = m.global_capacity();
        if let Err(cause) = split(m, &mut f, log, options) {
            m.retain_globals(|id| id.index() < first_new);
            log.failure = Some(format!("cannot split @{}: {cause}", String::from_utf8_lossy(m.name(id))));
            return;
        }
        m.set_body(f);
        m.function_info_mut(id).attrs = m.edit_attr_list(m.function_info(id).attrs, |sets| {
            sets.function = m.without_attrs(sets.function, ATTRS_OF_THE_WHOLE);
        });
    }
    for id in callers {
        edit_body(m, id, expose_ramps);
    }
}

/// `llvm.coro.prepare.*` hides a coroutine from the inliner until it is split.
fn expose_ramps(m: &Module, f: &mut Function) {
    for prepare in intrinsics::calls_of(m, f, |kind| kind == Coro::Prepare) {
        if f.opcode(prepare) == Opcode::Call {
            f.replace_and_erase(prepare, f.call_arg(prepare, 0));
        }
    }
}

fn split(m: &mut Module, f: &mut Function, log: &mut Log, options: &Options) -> Result<(), String> {
    tidy(m, f);
    let Some(Shape { id, begin, suspends, mut abi }) = Shape::of(m, f)? else {
        disarm(m, f);
        return Ok(());
    };
    for frame in intrinsics::calls_of(m, f, |kind| kind == Coro::Frame) {
        f.replace_and_erase(frame, begin);
    }
    let mut demands = match &mut abi {
        Abi::Switched(abi) => {
            abi.lower_awaits(m, f);
            abi.demands(m)
        }
        Abi::Retcon(abi) => abi.demands(),
        Abi::Async(abi) => {
            abi.declare_continuations(m, f, &suspends);
            abi.demands()
        }
    };
    demands.reuses_storage = options.reuses_storage;
    demands.exempt.push(id.into());
    demands.exempt.extend(swift_error_argument(m, f.id()).map(Value::arg));
    let is_constant_later = |kind| matches!(kind, Coro::Size | Coro::Align | Coro::Save | Coro::IsInRamp);
    demands.exempt.extend(intrinsics::calls_of(m, f, is_constant_later).into_iter().map(Value::from));

    let switched = if let Abi::Switched(abi) = &abi { Some(abi) } else { None };
    prepare::lower_dynamic_allocas(m, f, if let Abi::Retcon(abi) = &abi { Some(abi) } else { None })?;
    prepare::copy_byval_arguments(m, f);
    let isolate = if switched.is_some() { prepare::isolate_switched } else { prepare::isolate };
    let suspends: Vec<Suspend> = suspends.into_iter().map(|call| isolate(m, f, call)).collect();
    prepare::carry_swift_errors(m, f, &suspends);
    let ramp_only = prepare::isolate_ends(m, f);
    let flow = Flow::new(f, &suspends, ramp_only);

    let plan = Plan::new(m, f, &flow, begin, &suspends, &demands)?;
    let pointer = if options.reuses_storage { FramePointer::InRegister } else { FramePointer::InMemory };
    let variables = Variables::take(m, f, &plan.frame, switched, pointer);
    debug::restate_values(m, f, begin, &suspends, &plan.frame);
    let frame = plan.apply(m, f, &flow, begin, &suspends)?;
    for (inst, kind) in intrinsics::calls(m, f) {
        if matches!(kind, Coro::Size | Coro::Align) {
            let bytes = if kind == Coro::Size { frame.size } else { frame.align.bytes() };
            f.replace_and_erase(inst, m.int(f.result_type(inst), bytes as i64));
        }
    }
    let name = String::from_utf8_lossy(m.name(f.id()));
    let message =
        format_args!("split '{name}', with a frame of {} bytes aligned to {}", frame.size, frame.align.bytes());
    log.remark(m, f, begin, true, message);
    log.count("coroutines split", 1);

    let template = Template { begin, suspends, frame, variables };
    match &abi {
        Abi::Switched(abi) => abi.split(m, f, id, &template),
        Abi::Retcon(abi) => abi.split(m, f, id, &template),
        Abi::Async(abi) => abi.split(m, f, id, &template),
    }
    parts::settle(m, f, &template, Role::Ramp);
    crate::manager::settle(m, f);
    if switched.is_none() {
        // It now returns continuations, and null.
        m.function_info_mut(f.id()).attrs = m.edit_attr_list(m.function_info(f.id()).attrs, |sets| {
            sets.result = m.without_attrs(sets.result, &[AttrKind::NoAlias, AttrKind::NonNull, AttrKind::NoUndef]);
        });
    }
    Ok(())
}

/// Erases unreachable blocks, second names of pointers, and the unwind edges of the intrinsics that only give a coroutine its structure.
fn tidy(m: &Module, f: &mut Function) {
    for (inst, kind) in intrinsics::calls(m, f) {
        let may_unwind =
            matches!(kind, Coro::Resume | Coro::Destroy | Coro::AwaitVoid | Coro::AwaitBool | Coro::AwaitHandle);
        if f.opcode(inst) == Opcode::Invoke && !may_unwind {
            remove_unwind_edge(m, f, inst);
        }
    }
    let dom = DomTree::new(f);
    let unreachable: Vec<_> = f.blocks().filter(|&block| !dom.is_reachable(block)).collect();
    erase_unreachable_blocks(m, f, &unreachable);
    for inst in f.all_insts().filter(|&inst| f.result_type(inst).is_ptr()).collect::<Vec<_>>() {
        let same = match f.opcode(inst) {
            Opcode::BitCast => Some(f.operand(inst, 0)),
            Opcode::Phi => f.incoming(inst).all(|(value, _)| value == f.operand(inst, 0)).then(|| f.operand(inst, 0)),
            _ => None,
        };
        if let Some(same) = same {
            f.replace_and_erase(inst, same);
        }
    }
}

/// For a coroutine whose `llvm.coro.begin` is never reached: it has no frame, and cannot suspend.
fn disarm(m: &Module, f: &mut Function) {
    for (inst, kind) in intrinsics::calls(m, f) {
        let needs_frame = matches!(kind, Coro::Frame | Coro::Save | Coro::Size | Coro::Align | Coro::EndResults);
        if kind == Coro::IsInRamp {
            f.replace_and_erase(inst, Value::TRUE);
        } else if kind.is_end() {
            f.replace_and_erase(inst, Value::FALSE);
        } else if f.result_type(inst) == inbounds_ir::Type::TOKEN && needs_frame {
            f.replace_and_erase(inst, m.zero(inbounds_ir::Type::TOKEN));
        } else if matches!(kind, Coro::Size | Coro::Align) {
            f.replace_and_erase(inst, m.int(f.result_type(inst), 1));
        } else if needs_frame || kind.is_suspend() {
            replace_by_poison(m, f, inst);
            f.erase(inst);
        }
    }
}
