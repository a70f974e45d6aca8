//! Recognizing the intrinsics of coroutines, and the parts of a switched frame that all code agrees on.

use inbounds_analysis::call_graph::references;
use inbounds_ir::{Align, CallSig, Function, GlobalId, Inst, Intrinsic, Module, Opcode, Operation, Type, Value};

use crate::edit::{Build, Builder};

/// `fastcc`, the convention of the functions in a switched frame.
pub const FAST_CONVENTION: u16 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coro {
    Align,
    Alloc,
    AllocaAlloc,
    AllocaFree,
    AllocaGet,
    AsyncResume,
    AsyncSizeReplace,
    AwaitBool,
    AwaitHandle,
    AwaitVoid,
    Begin,
    BeginCustom,
    Destroy,
    Done,
    End,
    EndAsync,
    EndResults,
    Frame,
    Free,
    Id,
    IdAsync,
    IdRetcon,
    IdRetconOnce,
    IsInRamp,
    Noop,
    Prepare,
    Promise,
    Resume,
    Save,
    Size,
    SubfnAddr,
    Suspend,
    SuspendAsync,
    SuspendRetcon,
}

impl Coro {
    fn declared_as(m: &Module, id: GlobalId) -> Option<Coro> {
        use Coro::*;
        let name = m.name(id);
        if !name.starts_with(b"llvm.coro.") {
            return None;
        }
        Some(match &inbounds_ir::IntrinsicSpec::find(name)?.stem["coro.".len()..] {
            "align" => Align,
            "alloc" => Alloc,
            "alloca.alloc" => AllocaAlloc,
            "alloca.free" => AllocaFree,
            "alloca.get" => AllocaGet,
            "async.resume" => AsyncResume,
            "async.size.replace" => AsyncSizeReplace,
            "await.suspend.bool" => AwaitBool,
            "await.suspend.handle" => AwaitHandle,
            "await.suspend.void" => AwaitVoid,
            "begin" => Begin,
            "begin.custom.abi" => BeginCustom,
            "destroy" => Destroy,
            "done" => Done,
            "end" => End,
            "end.async" => EndAsync,
            "end.results" => EndResults,
            "frame" => Frame,
            "free" => Free,
            "id" => Id,
            "id.async" => IdAsync,
            "id.retcon" => IdRetcon,
            "id.retcon.once" => IdRetconOnce,
            "is_in_ramp" => IsInRamp,
            "noop" => Noop,
            "prepare.async" | "prepare.retcon" => Prepare,
            "promise" => Promise,
            "resume" => Resume,
            "save" => Save,
            "size" => Size,
            "subfn.addr" => SubfnAddr,
            "suspend" => Suspend,
            "suspend.async" => SuspendAsync,
            "suspend.retcon" => SuspendRetcon,
            _ => return None,
        })
    }

    pub fn of(m: &Module, f: &Function, inst: Inst) -> Option<Coro> {
        if f.intrinsic(m, inst) != Some(Intrinsic::Other) {
            return None;
        }
        Coro::declared_as(m, f.callee(inst).as_global()?)
    }

    pub fn is_id(self) -> bool {
        matches!(self, Coro::Id | Coro::IdAsync | Coro::IdRetcon | Coro::IdRetconOnce)
    }

    pub fn is_suspend(self) -> bool {
        matches!(self, Coro::Suspend | Coro::SuspendAsync | Coro::SuspendRetcon)
    }

    pub fn is_end(self) -> bool {
        matches!(self, Coro::End | Coro::EndAsync)
    }
}

/// In the order of the text.
pub fn calls(m: &Module, f: &Function) -> Vec<(Inst, Coro)> {
    f.all_insts().filter_map(|inst| Some((inst, Coro::of(m, f, inst)?))).collect()
}

pub fn calls_of(m: &Module, f: &Function, wanted: impl Fn(Coro) -> bool) -> Vec<Inst> {
    f.all_insts().filter(|&inst| Coro::of(m, f, inst).is_some_and(&wanted)).collect()
}

/// The functions that call one of these intrinsics. No body is looked at unless the module declares one.
pub fn callers(m: &Module) -> Vec<GlobalId> {
    let is_intrinsic = |&id: &GlobalId| Coro::declared_as(m, id).is_some();
    if !m.globals().iter().any(is_intrinsic) {
        return Vec::new();
    }
    m.definitions().filter(|&id| m.body(id).is_some_and(|f| references(m, f).iter().any(is_intrinsic))).collect()
}

/// The `llvm.coro.begin` of a function that is a coroutine still to be split. That of a switched one stays after
/// the split, and then its id lists the parts.
pub fn unsplit_begins(m: &Module, f: &Function) -> Vec<Inst> {
    let mut begins = calls_of(m, f, |kind| matches!(kind, Coro::Begin | Coro::BeginCustom));
    begins.retain(|&begin| f.call_arg(begin, 0).as_inst().is_none_or(|id| listed_parts(m, f, id).is_none()));
    begins
}

/// The array of functions that `coro-split` has put into a call of `llvm.coro.id`.
pub fn listed_parts(m: &Module, f: &Function, id: Inst) -> Option<Value> {
    if Coro::of(m, f, id) != Some(Coro::Id) {
        return None;
    }
    let list = m.global(f.call_arg(id, 3).as_global()?).as_variable()?.initializer?;
    m.constant_type(list).is_array().then_some(list)
}

/// Whether a call of `llvm.coro.end` is on the way of an exception.
pub fn is_unwinding(f: &Function, end: Inst) -> bool {
    f.call_args(end).get(1) == Some(&Value::TRUE)
}

/// The start of every switched frame: the function that resumes it, the one that destroys it, and then the promise.
#[derive(Clone, Copy)]
pub struct Header {
    pub pointer_size: u64,
    pub align: Align,
}

impl Header {
    pub const RESUME: u64 = 0;
    pub const DESTROY: u64 = 1;
    /// Only in the list of parts: it destroys a frame without freeing it.
    pub const CLEANUP: u64 = 2;

    pub fn of(m: &Module) -> Header {
        let pointer_size = u64::from(m.layout.pointer_bits(0).div_ceil(8));
        Header { pointer_size, align: m.abi_align(Type::PTR).unwrap_or_default() }
    }

    pub fn size(self) -> u64 {
        2 * self.pointer_size
    }

    pub fn promise_offset(self, align: Align) -> u64 {
        self.size().next_multiple_of(align.bytes())
    }

    pub fn load(self, builder: &mut Builder, frame: Value, index: u64) -> Value {
        let address = builder.offset_pointer(frame, index * self.pointer_size);
        builder.load(Type::PTR, address, self.align).into()
    }

    pub fn store(self, builder: &mut Builder, frame: Value, index: u64, function: Value) {
        let address = builder.offset_pointer(frame, index * self.pointer_size);
        builder.store(function, address, self.align);
    }
}

/// The type of the functions in a switched frame.
pub fn part_type(m: &Module) -> Type {
    m.function_type(Type::VOID, &[Type::PTR], false)
}

pub fn call(builder: &mut Builder, sig: CallSig, callee: Value, args: &[Value]) -> Inst {
    let result = builder.m.signature(sig.function_type).result;
    let operation = Operation::call(Opcode::Call, builder.m.intern_call_sig(sig), args.len(), result);
    builder.insert(operation, &[&[callee], args].concat())
}

/// A call with the callee's own type and convention.
pub fn call_function(builder: &mut Builder, callee: GlobalId, args: &[Value]) -> Inst {
    let convention = builder.m.function_info(callee).convention;
    let sig = CallSig { convention, ..CallSig::plain(builder.m.global(callee).value_type) };
    call(builder, sig, callee.into(), args)
}

/// A call or an `invoke` like `old`, with its bundles and targets, of another function. `old` is erased.
pub fn redirect(m: &Module, f: &mut Function, old: Inst, sig: CallSig, callee: Value, arg_count: usize) -> Inst {
    let operation = *f.operation(old);
    let result = m.signature(sig.function_type).result;
    let rest = &f.operands(old)[1 + operation.arg_count()..];
    let operands = [&[callee], &f.call_args(old)[..arg_count], rest].concat();
    let new = f.insert(old, Operation::call(operation.opcode, m.intern_call_sig(sig), arg_count, result), &operands);
    f.take_name(new, old);
    f.replace_and_erase(old, new);
    new
}
