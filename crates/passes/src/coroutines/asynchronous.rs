//! The async form, which Swift uses. The frame is the tail of a context that the caller allocates. Each suspend point
//! makes a tail call, and whoever gets that calls the function that goes on from there.

use inbounds_ir::{Align, Attr, AttrKind, AttrSet, Function, GlobalId, Inst, Module, Opcode, TailKind, Type, Value};

use super::frame::Demands;
use super::intrinsics::{self, Coro, call_function, is_unwinding};
use super::parts::{self, Part, Template, end_block_at};
use super::retcon::{adopt_swift_error, function_argument, pack, types_of};
use super::shape::{flatten, require};
use crate::edit::cloner::{Cloner, Unchanged};
use crate::edit::{Build, Builder};

/// The arguments of `llvm.coro.suspend.async`: the places of the continuation's arguments, the continuation, the
/// function that finds the context, and the function to call with the rest.
const PLACES: usize = 0;
const CONTINUATION: usize = 1;
const PROJECTION: usize = 2;
const SUSPEND_CALLEE: usize = 3;
const END_CALLEE: usize = 2;

pub struct Async {
    /// What the front end needs of the context.
    header_size: u64,
    context_align: Align,
    context_argument: usize,
    /// The global that tells callers the size of the context.
    descriptor: GlobalId,
    continuations: Vec<GlobalId>,
}

/// The size that the descriptor of an async function states.
pub fn context_size(m: &Module, descriptor: GlobalId) -> Option<u64> {
    m.as_u64(m.member(m.global(descriptor).as_variable()?.initializer?, 1)?)
}

pub fn set_context_size(m: &mut Module, descriptor: GlobalId, size: u64) -> Option<()> {
    context_size(m, descriptor)?;
    let old = m.global(descriptor).as_variable()?.initializer?;
    let ty = m.constant_type(old);
    let mut members: Vec<Value> = (0..m.member_count(ty)?).map(|index| m.member(old, index)).collect::<Option<_>>()?;
    members[1] = m.int(m.constant_type(members[1]), size as i64);
    let new = m.aggregate(ty, &members);
    m.global_mut(descriptor).as_variable_mut()?.initializer = Some(new);
    Some(())
}

/// Which arguments of a suspend point's continuation are the context, and Swift's `self` unless that is 0.
fn argument_places(m: &Module, f: &Function, suspend: Inst) -> Option<(usize, usize)> {
    let places = m.as_u64(f.call_arg(suspend, PLACES))? as usize;
    Some((places & 0xff, places >> 8))
}

fn check_callee(m: &Module, f: &Function, call: Inst, index: usize) -> Result<(), String> {
    let fits = function_argument(m, f, call, index).is_some_and(|callee| {
        let params = &m.signature(m.global(callee).value_type).params;
        let types = types_of(m, f, &f.call_args(call)[index + 1..]);
        params.len() == types.len() && params.iter().zip(types).all(|(&to, from)| conversion(m, from, to).is_some())
    });
    require(fits, "an async coroutine must name a function to call, with the arguments that it takes")
}

/// Arguments that pass through `...` may have lost the casts to their parameters' types.
fn conversion(m: &Module, from: Type, to: Type) -> Option<Opcode> {
    match (from.is_ptr(), to.is_ptr()) {
        _ if from == to => Some(Opcode::BitCast),
        (true, false) if to.is_int() => Some(Opcode::PtrToInt),
        (false, true) if from.is_int() => Some(Opcode::IntToPtr),
        (false, false) if !from.is_aggregate() && !to.is_aggregate() && m.bit_size(from) == m.bit_size(to) => {
            Some(Opcode::BitCast)
        }
        _ => None,
    }
}

impl Async {
    pub fn new(m: &Module, f: &Function, id: Inst, suspends: &[Inst]) -> Result<Async, String> {
        const NOT_CONSTANT: &str = "llvm.coro.id.async needs a constant size, alignment and number of an argument";
        let number = |index| m.as_u64(f.call_arg(id, index)).ok_or(NOT_CONSTANT);
        let abi = Async {
            header_size: number(0)?,
            context_align: Align::new(number(1)?).ok_or(NOT_CONSTANT)?,
            context_argument: number(2)? as usize,
            descriptor: f.call_arg(id, 3).as_global().ok_or("llvm.coro.id.async must name a global")?,
            continuations: Vec::new(),
        };
        let signature = m.signature(m.global(f.id()).value_type);
        require(signature.result.is_void(), "an async coroutine must return void")?;
        require(signature.params.get(abi.context_argument) == Some(&Type::PTR), "the context must be a pointer")?;
        require(context_size(m, abi.descriptor).is_some(), "the async function pointer must be defined with a size")?;
        for &suspend in suspends {
            let params = flatten(m, f.result_type(suspend));
            let has_places = argument_places(m, f, suspend)
                .is_some_and(|(context, own)| params.get(context) == Some(&Type::PTR) && own < params.len());
            require(has_places, "llvm.coro.suspend.async must say which of its results is the context")?;
            let projection = function_argument(m, f, suspend, PROJECTION).map(|id| m.global(id).value_type);
            let projects = projection == Some(m.function_type(Type::PTR, &[Type::PTR], false));
            require(projects, "the projection of a context must be a function from pointer to pointer")?;
            check_callee(m, f, suspend, SUSPEND_CALLEE)?;
        }
        for end in intrinsics::calls_of(m, f, |kind| kind == Coro::EndAsync) {
            if f.call_args(end).len() > END_CALLEE {
                check_callee(m, f, end, END_CALLEE)?;
            }
        }
        Ok(abi)
    }

    pub fn demands(&self) -> Demands {
        Demands::with_align_limit(self.context_align)
    }

    /// The body stores their addresses, which as constants need no place in the frame.
    pub fn declare_continuations(&mut self, m: &mut Module, f: &mut Function, suspends: &[Inst]) {
        let whole = m.function_info(f.id()).clone();
        let is_swift = m.param_attrs(whole.attrs, self.context_argument).has(AttrKind::SwiftAsync);
        for (number, &suspend) in suspends.iter().enumerate() {
            let params = flatten(m, f.result_type(suspend));
            let (context, own) = argument_places(m, f, suspend).expect("checked");
            let attrs = (0..params.len()).map(|index| match index {
                _ if is_swift && index == context => m.attr_set([Attr::Flag(AttrKind::SwiftAsync)]),
                1.. if is_swift && index == own => m.attr_set([Attr::Flag(AttrKind::SwiftSelf)]),
                _ => AttrSet::EMPTY,
            });
            let attrs = parts::parameter_attrs(m, attrs);
            let ty = m.function_type(Type::VOID, &params, false);
            let continuation = parts::declare(m, f.id(), &format!(".resume.{number}"), ty, whole.convention, attrs);
            self.continuations.push(continuation);
            if let Some(address) = f.call_arg(suspend, CONTINUATION).as_inst()
                && Coro::of(m, f, address) == Some(Coro::AsyncResume)
            {
                f.replace_and_erase(address, continuation);
            }
        }
    }

    /// Makes the other parts, and leaves `f` as the ramp.
    pub fn split(&self, m: &mut Module, f: &mut Function, id: Inst, template: &Template) {
        let offset = self.header_size.next_multiple_of(template.frame.align.bytes());
        let size = (offset + template.frame.size).next_multiple_of(self.context_align.bytes());
        set_context_size(m, self.descriptor, size);
        let mut entries = Vec::new();
        for point in &template.suspends {
            let projection = function_argument(m, f, point.call, PROJECTION).expect("checked");
            let (context, _) = argument_places(m, f, point.call).expect("checked");
            entries.push((projection, context, f.result_type(point.call)));
            leave(m, f, point.call, SUSPEND_CALLEE);
        }
        for end in intrinsics::calls_of(m, f, Coro::is_end) {
            if is_unwinding(f, end) {
                continue;
            } else if Coro::of(m, f, end) == Some(Coro::EndAsync) && f.call_args(end).len() > END_CALLEE {
                leave(m, f, end, END_CALLEE);
            } else {
                end_block_at(m, f, end, Opcode::Ret, &[]);
            }
        }
        for ((point, &own), (projection, context, ty)) in template.suspends.iter().zip(&self.continuations).zip(entries)
        {
            let mut part = Part::new(m, f, own);
            adopt_swift_error(m, &mut part, f.id());
            let args = part.args.clone();
            let builder = &mut part.builder(m);
            let context = expand(builder, projection, &[args[context]]);
            let frame = builder.offset_pointer(context, offset);
            let result = pack(builder, ty, &args);
            part.set_frame(m, template, frame);
            part.resume_at(point, result);
            part.finish(m, template, f.id());
        }

        let builder = &mut Builder::before(m, f, template.begin);
        let frame = builder.offset_pointer(Value::arg(self.context_argument), offset);
        template.variables.describe(builder, frame);
        f.replace_and_erase(template.begin, frame);
        f.replace_and_erase(id, m.zero(Type::TOKEN));
    }
}

/// Replaces an intrinsic by a tail call of its argument `index`, with the arguments after that.
fn leave(m: &Module, f: &mut Function, inst: Inst, index: usize) {
    let callee = function_argument(m, f, inst, index).expect("checked");
    let given = f.call_args(inst)[index + 1..].to_vec();
    let first_new = f.inst_capacity();
    let builder = &mut Builder::before(m, f, inst);
    let params = &m.signature(m.global(callee).value_type).params;
    let convert = |(value, &ty)| builder.cast(conversion(m, builder.ty(value), ty).expect("checked"), value, ty);
    let args: Vec<Value> = given.into_iter().zip(params).map(convert).collect();
    expand(builder, callee, &args);
    let last = f.previous_inst(inst).filter(|last| last.index() >= first_new);
    end_block_at(m, f, inst, Opcode::Ret, &[]);
    if let Some(last) = last.filter(|&last| f.opcode(last) == Opcode::Call && f.intrinsic(m, last).is_none()) {
        parts::mark_tail_call(m, f, last);
    }
}

/// Calls one of the front end's helpers. One that is a single block is copied in, since it may end in the very tail
/// call that has to be made.
fn expand(builder: &mut Builder, helper: GlobalId, args: &[Value]) -> Value {
    let m = builder.m;
    let is_simple = |body: &&Function| {
        let needs_own_frame = |inst| body.opcode(inst) == Opcode::Alloca || Coro::of(m, body, inst).is_some();
        body.opcode(body.terminator(body.entry())) == Opcode::Ret
            && !body.insts(body.entry()).any(needs_own_frame)
            && !m.is_interposable(helper)
            && !m.signature(m.global(helper).value_type).variadic
    };
    let Some(body) = m.body(helper).filter(is_simple) else {
        let call = call_function(builder, helper, args);
        let attrs = m.edit_attr_list(m.function_info(helper).attrs, |sets| sets.function = AttrSet::EMPTY);
        let sig = inbounds_ir::CallSig { attrs, ..m.call_sig(builder.f.operation(call).sig()).clone() };
        builder.f.set_operation(call, builder.f.operation(call).with_sig(m.intern_call_sig(sig)));
        return call.into();
    };
    let mut cloner = Cloner::from_function(body, args, Unchanged);
    let ret = body.terminator(body.entry());
    for inst in body.insts(body.entry()).filter(|&inst| inst != ret) {
        let mut operation = *body.operation(inst);
        if operation.opcode == Opcode::Call {
            operation = operation.with_tail(TailKind::None);
        }
        let copy = builder.insert(operation, &cloner.operands(builder.f, inst));
        cloner.set(inst, copy);
    }
    body.operands(ret).first().map_or(Value::NONE, |&result| cloner.get(result))
}
