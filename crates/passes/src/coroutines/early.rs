//! `coro-early`: lowers what code does with the handle of a switched coroutine, for which the start of the frame is
//! all that must be known.
//!
//! ```text
//! call void @llvm.coro.resume(ptr %h)    =>    %f = call ptr @llvm.coro.subfn.addr(ptr %h, i8 0)
//!                                              call fastcc void %f(ptr %h)
//! ```
//!
//! The function stays hidden behind an intrinsic, so that `coro-elide` can see which calls end the frame's life.

use inbounds_ir::{
    Align, Attr, AttrKind, AttrListData, CallSig, Flags, Function, FunctionInfo, Global, GlobalId, GlobalKind, Inst,
    IntPredicate, IntrinsicSpec, Linkage, Module, Opcode, Operation, Type, Value, Variable,
};

use super::intrinsics::{self, Coro, FAST_CONVENTION, Header, part_type};
use crate::edit::symbols::unused_name;
use crate::edit::{Build, Builder};
use crate::ipo::program::{body, edit_body};
use crate::log::Log;

pub fn run(m: &mut Module, log: &mut Log) {
    let mut noop = None;
    for id in intrinsics::callers(m) {
        let calls = intrinsics::calls(m, body(m, id));
        if noop.is_none() && calls.iter().any(|&(_, kind)| kind == Coro::Noop) {
            noop = Some(define_noop_frame(m, id));
        }
        if !intrinsics::unsplit_begins(m, body(m, id)).is_empty() {
            m.function_info_mut(id).attrs = m.edit_attr_list(m.function_info(id).attrs, |sets| {
                sets.function = m.with_attrs(sets.function, [Attr::Flag(AttrKind::PresplitCoroutine)]);
            });
        }
        let outcome = edit_body(m, id, |m, f| calls.iter().try_for_each(|&(inst, kind)| lower(m, f, inst, kind, noop)));
        if let Err(cause) = outcome {
            log.failure = Some(format!("in @{}: {cause}", String::from_utf8_lossy(m.name(id))));
            return;
        }
    }
}

fn lower(m: &Module, f: &mut Function, inst: Inst, kind: Coro, noop: Option<Value>) -> Result<(), &'static str> {
    match kind {
        Coro::Resume => call_part(m, f, inst, Header::RESUME),
        Coro::Destroy => call_part(m, f, inst, Header::DESTROY),
        Coro::Done | Coro::Promise | Coro::Noop => {
            if f.opcode(inst) == Opcode::Invoke {
                crate::edit::branches::remove_unwind_edge(m, f, inst);
            }
            let value = match kind {
                Coro::Done => is_done(m, f, inst),
                Coro::Promise => promise_address(m, f, inst)?,
                _ => noop.expect("defined before its first use"),
            };
            f.replace_and_erase(inst, value);
        }
        _ => {}
    }
    Ok(())
}

fn call_part(m: &Module, f: &mut Function, inst: Inst, index: u64) {
    let spec = IntrinsicSpec::find(b"llvm.coro.subfn.addr").expect("in the table");
    let lookup = m.declare_by_spec(spec, m.function_type(Type::PTR, &[Type::PTR, Type::I8], false)).expect("its type");
    let args = [f.call_arg(inst, 0), m.int(Type::I8, index as i64)];
    let part = intrinsics::call_function(&mut Builder::before(m, f, inst), lookup, &args);
    let sig = CallSig { convention: FAST_CONVENTION, ..m.call_sig(f.operation(inst).sig()).clone() };
    f.set_operation(inst, f.operation(inst).with_sig(m.intern_call_sig(sig)));
    f.set_callee(inst, part);
}

/// At its final suspend point, a coroutine has no function to resume it.
fn is_done(m: &Module, f: &mut Function, inst: Inst) -> Value {
    let frame = f.call_arg(inst, 0);
    let builder = &mut Builder::before(m, f, inst);
    let resume = Header::of(m).load(builder, frame, Header::RESUME);
    builder.compare(IntPredicate::Eq, resume, m.zero(Type::PTR))
}

fn promise_address(m: &Module, f: &mut Function, inst: Inst) -> Result<Value, &'static str> {
    const NOT_CONSTANT: &str = "llvm.coro.promise needs a constant alignment and a constant direction";
    let align = m.as_u64(f.call_arg(inst, 1)).and_then(|bytes| Align::new(bytes.max(1))).ok_or(NOT_CONSTANT)?;
    let is_from_promise = f.call_arg(inst, 2).as_bool().ok_or(NOT_CONSTANT)?;
    let offset = Header::of(m).promise_offset(align) as i64;
    let offset = m.int(Type::int(m.index_width(Type::PTR)), if is_from_promise { -offset } else { offset });
    let operands = [f.call_arg(inst, 0), offset];
    Ok(Builder::before(m, f, inst).build(Operation::gep(Type::I8, Type::PTR).with_flags(Flags::INBOUNDS), &operands))
}

/// A frame whose two functions do nothing.
fn define_noop_frame(m: &mut Module, user: GlobalId) -> Value {
    // It is called through a pointer, so it needs the landing marks that the target's other functions have.
    let protects_branches = |attr: &&Attr| matches!(attr, Attr::String(key, _) if m.text(*key).starts_with(b"branch-"));
    let protection = m.function_attrs(m.function_info(user).attrs).all().iter().filter(protects_branches).cloned();
    let function = m.attr_set(protection.chain([Attr::Flag(AttrKind::NoUnwind)]));
    let attrs = m.attr_list(AttrListData { function, ..AttrListData::default() });
    let info = FunctionInfo { attrs, convention: FAST_CONVENTION, ..FunctionInfo::default() };
    let nothing = Global::new(unused_name(m, b"coro.noop.resume"), part_type(m), GlobalKind::Function(info));
    let nothing = m.add_global(Global { linkage: Linkage::Internal, dso_local: true, ..nothing });
    let mut f = Function::new(nothing, &[Type::PTR]);
    let entry = f.add_block(None);
    f.append(entry, Operation::void(Opcode::Ret), &[]);
    m.set_body(Box::new(f));

    let ty = m.struct_type(&[Type::PTR; 2], false);
    let initializer = Some(m.aggregate(ty, &[nothing.into(); 2]));
    let variable = Variable { initializer, is_constant: true, ..Variable::default() };
    let frame = Global::new(unused_name(m, b"coro.noop.frame"), ty, GlobalKind::Variable(variable));
    m.add_global(Global { linkage: Linkage::Private, dso_local: true, ..frame }).into()
}
