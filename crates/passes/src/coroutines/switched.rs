//! The switched form, which C++20 uses. The frame starts with two functions, which resume and destroy the coroutine.
//! Each of them switches on an index in the frame to find the suspend point.

use inbounds_analysis::pointer::strip_constant_offset;
use inbounds_ir::{
    Align, Attr, AttrKind, CallSig, DomTree, Function, Global, GlobalId, GlobalKind, Inst, IntPredicate, Linkage,
    Module, Opcode, Operation, TailKind, Type, Value, Variable,
};
use inbounds_target::intrinsics::can_require_tail_call;

use super::frame::Demands;
use super::intrinsics::{self, Coro, FAST_CONVENTION, Header, is_unwinding, part_type};
use super::parts::{self, Part, Template, end_block_at};
use super::shape::require;
use crate::edit::branches::split_edge;
use crate::edit::debug_info::start_location;
use crate::edit::symbols::unused_name;
use crate::edit::{Build, Builder};

pub struct Switched {
    pub promise: Option<Inst>,
    /// The `llvm.coro.alloc` that says whether the frame is on the heap. Without one, it always is.
    is_on_heap: Option<Inst>,
    align_limit: Align,
    pub index_type: Type,
    is_final: Vec<bool>,
    /// The calls that resume another coroutine in place of returning.
    transfers: Vec<Inst>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Resume,
    Destroy,
    /// To destroy a frame that is not on the heap.
    Cleanup,
}

impl Switched {
    pub fn new(
        m: &Module,
        f: &Function,
        dom: &DomTree,
        id: Inst,
        begin: Inst,
        suspends: &[Inst],
    ) -> Result<Switched, String> {
        let stated = m.as_u64(f.call_arg(id, 0)).ok_or("llvm.coro.id needs a constant alignment")?;
        let stated = Align::new(if stated == 0 { Header::of(m).size().next_power_of_two() } else { stated });
        let stated = stated.ok_or("the alignment of llvm.coro.id must be a power of two")?;
        let asks_for_align = !intrinsics::calls_of(m, f, |kind| kind == Coro::Align).is_empty();
        let (designated, offset) = strip_constant_offset(m, f, f.call_arg(id, 1));
        let promise = f.defined_by(designated, Opcode::Alloca);
        require(designated.is_zero() || (promise.is_some() && offset == 0), "the promise must be an alloca")?;
        let is_question = |&user: &Inst| Coro::of(m, f, user) == Some(Coro::Alloc);
        let is_final = suspends.iter().map(|&suspend| f.call_arg(suspend, 1).as_bool()).collect::<Option<_>>();
        Ok(Switched {
            promise,
            is_on_heap: f.users(id).filter(is_question).find(|&user| dom.is_available_at(f, user.into(), begin)),
            align_limit: if asks_for_align { Align::MAX } else { stated },
            index_type: if suspends.len() <= 1 << 8 { Type::I8 } else { Type::I32 },
            is_final: is_final.ok_or("whether a suspend point is final must be a constant")?,
            transfers: Vec::new(),
        })
    }

    pub fn demands(&self, m: &Module) -> Demands {
        let header = Header::of(m);
        Demands {
            reserved: (header.size(), header.align),
            promise: self.promise,
            index: Some(self.index_type),
            ..Demands::with_align_limit(self.align_limit)
        }
    }

    /// Turns `llvm.coro.await.suspend.*` into calls of their wrappers.
    pub fn lower_awaits(&mut self, m: &Module, f: &mut Function) {
        for (inst, kind) in intrinsics::calls(m, f) {
            let result = match kind {
                Coro::AwaitVoid => Type::VOID,
                Coro::AwaitBool => Type::I1,
                Coro::AwaitHandle => Type::PTR,
                _ => continue,
            };
            let wrapper = f.call_arg(inst, 2);
            let old = m.call_sig(f.operation(inst).sig());
            let sig = CallSig {
                function_type: m.function_type(result, &[Type::PTR; 2], false),
                attrs: m.edit_attr_list(old.attrs, |sets| sets.params.truncate(2)),
                convention: wrapper.as_global().and_then(|id| m.global(id).as_function()).map_or(0, |it| it.convention),
                bundles: old.bundles.clone(),
            };
            let next = intrinsics::redirect(m, f, inst, sig, wrapper, 2);
            if f.location(next).is_none() {
                f.set_location(next, start_location(m, f.id()));
            }
            if kind == Coro::AwaitHandle {
                self.transfers.push(resume_next(m, f, next));
            }
        }
    }

    /// Records the suspend point where the coroutine gets ready to be resumed.
    fn save_states(&self, m: &Module, f: &mut Function, template: &Template) {
        for (number, point) in template.suspends.iter().enumerate() {
            let is_own_save = |&save: &Inst| Coro::of(m, f, save) == Some(Coro::Save) && f.has_one_use(save);
            let save = f.call_arg(point.call, 0).as_inst().filter(is_own_save).unwrap_or(point.call);
            let builder = &mut Builder::before(m, f, save);
            self.store_index(builder, template, number);
            if self.is_final[number] {
                mark_done(builder, template);
            }
        }
        // An exception that leaves the coroutine completes it.
        let dom = DomTree::new(f);
        for end in intrinsics::calls_of(m, f, Coro::is_end) {
            if is_unwinding(f, end) && dom.is_available_at(f, template.begin.into(), end) {
                let builder = &mut Builder::before(m, f, end);
                mark_done(builder, template);
                if let Some(number) = self.is_final.iter().position(|&is_final| is_final) {
                    self.store_index(builder, template, number);
                }
            }
        }
        for point in &template.suspends {
            let head = f.block_of(point.call);
            f.keep_only_successor(head, f.branch(head).map(|branch| branch.if_false));
            f.erase(point.call);
        }
        for save in intrinsics::calls_of(m, f, |kind| kind == Coro::Save) {
            f.replace_and_erase(save, m.zero(Type::TOKEN));
        }
    }

    fn store_index(&self, builder: &mut Builder, template: &Template, number: usize) {
        let place = template.frame.index;
        let address = place.address(builder, template.begin.into());
        builder.store(builder.m.int(self.index_type, number as i64), address, place.align);
    }

    /// Makes the other parts, and leaves `f` as the ramp.
    pub fn split(&self, m: &mut Module, f: &mut Function, id: Inst, template: &Template) {
        f.set_call_arg(id, 1, m.zero(Type::PTR));
        self.save_states(m, f, template);
        let frame = &template.frame;
        let attrs = m.attr_set([
            Attr::Flag(AttrKind::NoUndef),
            Attr::Flag(AttrKind::NonNull),
            Attr::align(frame.align),
            Attr::Int(AttrKind::Dereferenceable, frame.size),
        ]);
        let purposes = [(Purpose::Resume, ".resume"), (Purpose::Destroy, ".destroy"), (Purpose::Cleanup, ".cleanup")];
        let purposes = &purposes[..if self.is_on_heap.is_some() { 3 } else { 2 }];
        let attrs = parts::parameter_attrs(m, [attrs]);
        let ty = part_type(m);
        let ids: Vec<GlobalId> =
            purposes.iter().map(|(_, suffix)| parts::declare(m, f.id(), suffix, ty, FAST_CONVENTION, attrs)).collect();
        let functions: Vec<Value> = ids.iter().map(|&id| id.into()).collect();
        let destroy = functions[Header::DESTROY as usize];
        for (&(purpose, _), &own) in purposes.iter().zip(&ids) {
            let mut part = Part::new(m, f, own);
            self.enter(m, &mut part, f.id(), template, purpose);
            self.leave(m, &mut part.f, id, purpose, destroy);
            part.finish(m, template, f.id());
        }

        let list = define_list(m, f.id(), &functions);
        f.set_call_arg(id, 3, list);
        let begin = template.begin;
        let builder = &mut Builder::before(m, f, f.next_inst(begin).expect("a call is no terminator"));
        let cleanup = functions.get(Header::CLEANUP as usize).zip(self.is_on_heap);
        let destroy =
            cleanup.map_or(destroy, |(&cleanup, is_on_heap)| builder.select(is_on_heap.into(), destroy, cleanup));
        Header::of(m).store(builder, begin.into(), Header::RESUME, functions[Header::RESUME as usize]);
        Header::of(m).store(builder, begin.into(), Header::DESTROY, destroy);
        template.variables.describe(builder, begin.into());
    }

    fn enter(&self, m: &Module, part: &mut Part, ramp: GlobalId, template: &Template, purpose: Purpose) {
        let frame = part.args[0];
        part.f.set_name(frame, b"frame");
        part.set_frame(m, template, frame);
        let only_when_complete =
            m.function_attrs(m.function_info(ramp).attrs).has(AttrKind::CoroDestroyOnlyWhenComplete);
        let result = m.int(Type::I8, i64::from(purpose != Purpose::Resume));
        let mut targets = Vec::new();
        for (number, point) in template.suspends.iter().enumerate() {
            part.f.replace_and_erase(point.result.expect("an i8"), result);
            let is_final = self.is_final[number];
            if if purpose == Purpose::Resume { !is_final } else { is_final || !only_when_complete } {
                targets.push([m.int(self.index_type, number as i64), point.resume.into()]);
            }
        }
        let builder = &mut part.builder(m);
        match &targets[..] {
            [] => builder.insert(Operation::void(Opcode::Unreachable), &[]),
            [[_, only]] => builder.insert(Operation::void(Opcode::Br), &[*only]),
            [cases @ .., [_, last]] => {
                let address = template.frame.index.address(builder, frame);
                let index = builder.load(self.index_type, address, template.frame.index.align);
                builder.f.set_name(index.into(), b"index");
                builder
                    .insert(Operation::void(Opcode::Switch), &[&[index.into(), *last], cases.as_flattened()].concat())
            }
        };
    }

    fn leave(&self, m: &Module, f: &mut Function, id: Inst, purpose: Purpose, destroy: Value) {
        for (inst, kind) in intrinsics::calls(m, f) {
            if !f.is_live(inst) {
                continue;
            } else if kind.is_end() && !is_unwinding(f, inst) {
                end_block_at(m, f, inst, Opcode::Ret, &[]);
            } else if kind == Coro::Free && f.call_arg(inst, 0) == id {
                let memory = self.memory_to_free(m, f, inst, purpose, destroy);
                f.replace_and_erase(inst, memory);
            }
        }
        let can_require = can_require_tail_call(m, m.function_attrs(m.function_info(f.id()).attrs));
        for &transfer in &self.transfers {
            if f.is_live(transfer) {
                let kind = if can_require { TailKind::MustTail } else { TailKind::Tail };
                f.set_operation(transfer, f.operation(transfer).with_tail(kind));
                end_block_at(m, f, f.next_inst(transfer).expect("a call is no terminator"), Opcode::Ret, &[]);
            }
        }
    }

    /// A coroutine that runs to its end frees itself. Which function would destroy it shows whether it is on the heap.
    fn memory_to_free(&self, m: &Module, f: &mut Function, free: Inst, purpose: Purpose, destroy: Value) -> Value {
        let frame = f.call_arg(free, 1);
        match purpose {
            Purpose::Cleanup => m.zero(Type::PTR),
            Purpose::Resume if self.is_on_heap.is_some() => {
                let builder = &mut Builder::before(m, f, free);
                let stored = Header::of(m).load(builder, frame, Header::DESTROY);
                let is_on_heap = builder.compare(IntPredicate::Eq, stored, destroy);
                builder.select(is_on_heap, frame, m.zero(Type::PTR))
            }
            Purpose::Resume | Purpose::Destroy => frame,
        }
    }
}

fn mark_done(builder: &mut Builder, template: &Template) {
    let m = builder.m;
    Header::of(m).store(builder, template.begin.into(), Header::RESUME, m.zero(Type::PTR));
}

/// Resumes the coroutine that a call has returned, right after that call.
fn resume_next(m: &Module, f: &mut Function, next: Inst) -> Inst {
    let before = f.next_inst(next).unwrap_or_else(|| {
        let edge = split_edge(f, f.block_of(next), f.invoke_targets(next).0);
        f.terminator(edge)
    });
    let builder = &mut Builder::before(m, f, before);
    builder.location = builder.f.location(next);
    let resume = Header::of(m).load(builder, next.into(), Header::RESUME);
    let sig = CallSig { convention: FAST_CONVENTION, ..CallSig::plain(part_type(m)) };
    intrinsics::call(builder, sig, resume, &[next.into()])
}

/// The array by which `coro-elide` finds the parts.
fn define_list(m: &mut Module, ramp: GlobalId, functions: &[Value]) -> GlobalId {
    let ty = m.array_type(Type::PTR, functions.len() as u64);
    let variable = Variable { initializer: Some(m.aggregate(ty, functions)), is_constant: true, ..Variable::default() };
    let list = Global::new(unused_name(m, &[m.name(ramp), b".resumers"].concat()), ty, GlobalKind::Variable(variable));
    m.add_global(Global { linkage: Linkage::Private, dso_local: true, ..list })
}
