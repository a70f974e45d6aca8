//! The returned-continuation forms. Each suspend point returns what it yields, with the function that goes on from
//! there. The frame is in the caller's buffer if it fits, and otherwise the buffer holds its address.

use inbounds_ir::{Align, AttrKind, Function, GlobalId, Inst, Mark, Module, Opcode, Operation, Type, Value};

use super::frame::Demands;
use super::intrinsics::{self, Coro, call_function, is_unwinding};
use super::parts::{self, Part, Role, Template, end_block_at};
use super::shape::{flatten, require};
use crate::edit::{Build, Builder};

pub struct Retcon {
    /// Whether the coroutine suspends exactly once.
    is_once: bool,
    buffer_size: u64,
    buffer_align: Align,
    prototype: GlobalId,
    allocate: GlobalId,
    deallocate: GlobalId,
}

pub fn function_argument(m: &Module, f: &Function, call: Inst, index: usize) -> Option<GlobalId> {
    f.call_args(call).get(index)?.as_global().filter(|&id| m.global(id).as_function().is_some())
}

pub fn types_of(m: &Module, f: &Function, values: &[Value]) -> Vec<Type> {
    values.iter().map(|&value| f.type_of(m, value)).collect()
}

/// The value of type `ty` that [`flatten`] would take apart into `members`. Those that are missing are poison.
pub fn pack(builder: &mut Builder, ty: Type, members: &[Value]) -> Value {
    let m = builder.m;
    if !ty.is_struct() {
        return members.first().copied().unwrap_or(Value::NONE);
    }
    let mut whole = m.poison(ty);
    for (index, &member) in members.iter().enumerate() {
        whole =
            builder.build(Operation::new(Opcode::InsertValue, ty), &[whole, member, m.int(Type::I32, index as i64)]);
    }
    whole
}

pub fn swift_error_argument(m: &Module, id: GlobalId) -> Option<usize> {
    let count = m.signature(m.global(id).value_type).params.len();
    (0..count).find(|&index| m.param_attrs(m.function_info(id).attrs, index).has(AttrKind::SwiftError))
}

/// The error that a `swifterror` argument holds is passed from part to part by whoever calls them.
pub fn adopt_swift_error(m: &Module, part: &mut Part, ramp: GlobalId) {
    let Some(old) = swift_error_argument(m, ramp) else { return };
    let new = match swift_error_argument(m, part.f.id()) {
        Some(index) => part.args[index],
        None => {
            let align = m.abi_align(Type::PTR).unwrap_or_default();
            let slot = Operation::alloca(Type::PTR, align, Type::PTR).with_marks(Mark::SWIFTERROR);
            part.builder(m).insert(slot, &[m.int(Type::I32, 1)]).into()
        }
    };
    part.f.replace_uses(Value::arg(old), new);
}

impl Retcon {
    pub fn new(m: &Module, f: &Function, id: Inst, suspends: &[Inst]) -> Result<Retcon, String> {
        const NOT_CONSTANT: &str = "the buffer of llvm.coro.id.retcon needs a constant size and alignment";
        let function =
            |index| function_argument(m, f, id, index).ok_or("llvm.coro.id.retcon must name three functions");
        let retcon = Retcon {
            is_once: Coro::of(m, f, id) == Some(Coro::IdRetconOnce),
            buffer_size: m.as_u64(f.call_arg(id, 0)).ok_or(NOT_CONSTANT)?,
            buffer_align: m.as_u64(f.call_arg(id, 1)).and_then(Align::new).ok_or(NOT_CONSTANT)?,
            prototype: function(3)?,
            allocate: function(4)?,
            deallocate: function(5)?,
        };
        let signature = |id| m.signature(m.global(id).value_type);
        let allocate = signature(retcon.allocate);
        let takes_size = matches!(*allocate.params, [size] if size.is_int());
        require(takes_size && allocate.result == Type::PTR, "the allocator must take an integer and return a pointer")?;
        require(*signature(retcon.deallocate).params == [Type::PTR], "the deallocator must take a pointer")?;
        let result = signature(f.id()).result;
        let results = flatten(m, result);
        require(results.first() == Some(&Type::PTR), "the first result of this coroutine must be its continuation")?;
        let prototype = signature(retcon.prototype);
        require(prototype.params.first() == Some(&Type::PTR), "a continuation must take the buffer first")?;
        require(retcon.is_once || prototype.result == result, "a continuation must return what its coroutine does")?;
        for &suspend in suspends {
            let yields = types_of(m, f, f.call_args(suspend));
            require(yields == results[1..], "a suspend point must yield the results of its coroutine")?;
            let ty = f.result_type(suspend);
            let fits = prototype.params[1..] == [ty] || prototype.params[1..] == flatten(m, ty);
            require(fits, "a suspend point must give the arguments of its continuation")?;
        }
        for results in intrinsics::calls_of(m, f, |kind| kind == Coro::EndResults) {
            let fits = retcon.is_once && types_of(m, f, f.call_args(results)) == flatten(m, prototype.result);
            require(fits, "llvm.coro.end.results must list the results of the continuation")?;
        }
        Ok(retcon)
    }

    pub fn demands(&self) -> Demands {
        Demands::with_align_limit(self.buffer_align)
    }

    pub fn allocate(&self, builder: &mut Builder, size: Value) -> Value {
        let m = builder.m;
        let size = builder.resize(size, m.signature(m.global(self.allocate).value_type).params[0]);
        call_function(builder, self.allocate, &[size]).into()
    }

    pub fn deallocate(&self, builder: &mut Builder, memory: Value) {
        call_function(builder, self.deallocate, &[memory]);
    }

    /// Makes the other parts, and leaves `f` as the ramp.
    pub fn split(&self, m: &mut Module, f: &mut Function, id: Inst, template: &Template) {
        let ty = m.global(self.prototype).value_type;
        let prototype = m.function_info(self.prototype).clone();
        let continuations: Vec<GlobalId> = (0..template.suspends.len())
            .map(|number| {
                parts::declare(m, f.id(), &format!(".resume.{number}"), ty, prototype.convention, prototype.attrs)
            })
            .collect();
        let is_inline = template.frame.size <= self.buffer_size;
        let dom = inbounds_ir::DomTree::new(f);
        for end in intrinsics::calls_of(m, f, Coro::is_end) {
            if !is_inline && dom.is_available_at(f, template.begin.into(), end) {
                self.deallocate(&mut Builder::before(m, f, end), template.begin.into());
            }
        }
        for (point, &own) in template.suspends.iter().zip(&continuations) {
            let mut part = Part::new(m, f, own);
            self.leave(m, &mut part.f, template, &continuations, Role::Resumed);
            adopt_swift_error(m, &mut part, f.id());
            let mut args = part.args.clone();
            // Such an argument is no value that could be passed on.
            if let Some(index) = swift_error_argument(m, own) {
                args[index] = m.poison(Type::PTR);
            }
            let builder = &mut part.builder(m);
            let frame = if is_inline { args[0] } else { builder.load(Type::PTR, args[0], self.buffer_align).into() };
            let result_type = builder.f.result_type(point.call);
            let is_whole = types_of(m, builder.f, &args[1..]) == [result_type];
            let result = if is_whole { args[1] } else { pack(builder, result_type, &args[1..]) };
            part.set_frame(m, template, frame);
            part.resume_at(point, result);
            part.finish(m, template, f.id());
        }

        self.leave(m, f, template, &continuations, Role::Ramp);
        let buffer = f.call_arg(id, 2);
        let builder = &mut Builder::before(m, f, template.begin);
        let mut frame = buffer;
        if !is_inline {
            frame = self.allocate(builder, m.int(Type::I64, template.frame.size as i64));
            builder.store(frame, buffer, self.buffer_align);
        }
        template.variables.describe(builder, frame);
        f.replace_and_erase(template.begin, frame);
        f.replace_and_erase(id, m.zero(Type::TOKEN));
    }

    fn leave(&self, m: &Module, f: &mut Function, template: &Template, continuations: &[GlobalId], role: Role) {
        let result_type = m.signature(m.global(f.id()).value_type).result;
        let is_last_part = self.is_once && role == Role::Resumed;
        for end in intrinsics::calls_of(m, f, Coro::is_end) {
            if is_unwinding(f, end) {
                continue;
            }
            let listed = f.call_args(end).get(2).and_then(|token| token.as_inst());
            let members = match listed {
                _ if !is_last_part => vec![m.zero(Type::PTR)],
                Some(listed) if Coro::of(m, f, listed) == Some(Coro::EndResults) => f.call_args(listed).to_vec(),
                _ => flatten(m, result_type).into_iter().map(|ty| m.poison(ty)).collect(),
            };
            return_at(m, f, end, result_type, &members);
        }
        for (point, &continuation) in template.suspends.iter().zip(continuations) {
            if is_last_part {
                end_block_at(m, f, point.call, Opcode::Unreachable, &[]);
            } else {
                let members = [&[continuation.into()], f.call_args(point.call)].concat();
                return_at(m, f, point.call, result_type, &members);
            }
        }
    }
}

fn return_at(m: &Module, f: &mut Function, inst: Inst, ty: Type, members: &[Value]) {
    let result = pack(&mut Builder::before(m, f, inst), ty, members);
    end_block_at(m, f, inst, Opcode::Ret, if ty.is_void() { &[] } else { std::slice::from_ref(&result) });
}
