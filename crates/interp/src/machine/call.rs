//! Calls and returns.

use std::ops::RangeInclusive;

use inbounds_ir::{AttrKind, AttrList, Call, Constant, Function, GlobalId, Inst, Opcode, Sym, TailKind, Type};

use super::step::Operands;
use super::{Frame, Machine, offset_in};
use crate::memory::Origin;
use crate::object_id::ObjectId;
use crate::stop::{Res, Stop, undefined, unsupported};
use crate::value::{Scalar, Val};

/// The registers of all frames together.
const MAX_REGISTERS: usize = 1 << 25;

/// A call that is being made.
pub struct Site<'m> {
    pub call: Call<'m>,
    pub function: &'m Function,
    pub inst: Inst,
    pub args: Operands,
    pub result: Type,
}

/// How a function without a body ends.
pub enum Reply {
    Return(Val),
    /// With the exception's pointer.
    Throw(Val),
    /// By handing over to a function of the module, whose result is not used.
    Forward(Val, Vec<Val>),
}

impl<'m> Machine<'m> {
    pub fn arg_type(&self, site: &Site, index: usize) -> Type {
        site.call.args.get(index).map_or(Type::VOID, |&arg| site.function.type_of(self.module, arg))
    }

    /// The function that a pointer points to.
    pub fn function_at(&self, pointer: &Val) -> Option<GlobalId> {
        let pointer = pointer.scalar().filter(|pointer| pointer.is_known())?;
        let object = self.memory.get(pointer.object).filter(|object| offset_in(object, pointer) == 0)?;
        let Origin::Global(id) = object.origin else { return None };
        self.module.global(id).as_function().map(|_| id)
    }

    pub(super) fn call(&mut self, function: &'m Function, inst: Inst, base: usize) -> Res<()> {
        let module = self.module;
        let call = function.as_call(module, inst).expect("a call");
        let args = self.operands(base, call.args)?;
        let mut site = Site { call, function, inst, args, result: function.result_type(inst) };
        for index in 0..site.args.len() {
            let (value, ty) = (std::mem::replace(&mut site.args[index], Val::NOTHING), self.arg_type(&site, index));
            let sets = call.param_attrs(index);
            let is_value = !matches!(ty, Type::METADATA | Type::TOKEN | Type::LABEL);
            site.args[index] = if is_value { self.apply_attributes(value, ty, &sets)? } else { value };
        }
        if let Some(world) = &mut self.world {
            // The tag of a call is not checked against what a function does.
            world.assumes_no_overlap |=
                call.intrinsic.is_none() && module.attachment(function.attachments(inst), Sym::TBAA).is_some();
        }
        let reply = if let Some(intrinsic) = call.intrinsic {
            Reply::Return(self.intrinsic(intrinsic, &site, base)?)
        } else if let Some(Constant::InlineAsm(asm)) = module.constant(call.callee) {
            match () {
                () if self.is_validating() => self.call_outside(&site, module.text(asm.text), &Val::int(1, 0))?,
                () if asm.text.is_empty() && site.result.is_void() => Reply::Return(Val::NOTHING),
                () => return unsupported("inline assembly"),
            }
        } else {
            let pointer = self.operand(base, call.callee)?;
            let Some(id) = self.function_at(&pointer) else {
                let is_null = self.eval.definite(&pointer, "the callee")?.is_null();
                if is_null || !self.is_validating() {
                    return undefined("the callee is not a function");
                }
                let reply = self.call_outside(&site, b"", &pointer)?;
                return self.answer(reply);
            };
            self.check_signature(&site, id)?;
            match module.body(id).filter(|_| !self.is_validating() || !self.may_be_replaced(&site, id)) {
                Some(body) => return self.enter(body, &site.args, Some(&site)),
                None => match self.call_library(&site, id)? {
                    Some(reply) => reply,
                    None if self.is_validating() => {
                        // An indirect call may be made direct, and then the callee's attributes count.
                        if call.target.is_none() && module.function_info(id).attrs != AttrList::EMPTY {
                            return Stop::Uncertain.err();
                        }
                        self.call_outside(&site, module.name(id), &Val::int(1, 0))?
                    }
                    None => return unsupported(format!("a call of the external function {}", self.global_name(id))),
                },
            }
        };
        self.answer(reply)
    }

    /// Whether an optimizer may assume that a call does something else than the body says.
    fn may_be_replaced(&self, site: &Site, id: GlobalId) -> bool {
        self.module.is_interposable(id) && !site.call.has(AttrKind::AlwaysInline)
            || !self.module.global(id).linkage.is_local() && crate::library::is_library_name(self.module.name(id))
    }

    fn check_signature(&self, site: &Site, id: GlobalId) -> Res<()> {
        let (global, info) = (self.module.global(id), self.module.function_info(id));
        if info.convention != site.call.sig.convention {
            return self.eval.doubtful("the call and the callee differ in their calling convention");
        }
        if global.value_type == site.call.sig.function_type {
            return Ok(());
        }
        // C without prototypes calls a function through a type with `...`.
        let signature = self.module.signature(global.value_type);
        let fits = signature.params.iter().enumerate().all(|(index, &ty)| self.arg_type(site, index) == ty)
            && (site.result == signature.result || site.result.is_void());
        if self.is_validating() || !fits && info.is_defined {
            return self.eval.doubtful("the call and the callee differ in their type");
        }
        Ok(())
    }

    fn answer(&mut self, reply: Reply) -> Res<()> {
        match reply {
            Reply::Return(value) => self.finish_call(value),
            Reply::Throw(exception) => self.unwind(exception),
            Reply::Forward(pointer, args) => match self.function_at(&pointer).and_then(|id| self.module.body(id)) {
                Some(body) if body.arg_count() == args.len() => self.enter(body, &args, None),
                _ => self.finish_call(Val::NOTHING),
            },
        }
    }

    pub(super) fn enter(&mut self, function: &'m Function, args: &[Val], site: Option<&Site>) -> Res<()> {
        let module = self.module;
        if self.frames.len() >= self.max_depth || self.registers.len() > MAX_REGISTERS {
            return Stop::Limit("call depth").err();
        }
        let (attrs, signature) = (module.function_info(function.id()).attrs, self.signature_of(function));
        let (stack, guards, last_serial) = (self.stack_mark(), self.guards.count(), self.memory.serial);
        let base = self.registers.len() + signature.params.len();
        self.registers.resize(base + function.inst_capacity(), Val::NOTHING);
        for (index, (&ty, arg)) in signature.params.iter().zip(args).enumerate() {
            let set = module.param_attrs(attrs, index);
            let is_applied = site.is_some_and(|site| site.call.target.is_some());
            let mut arg = if is_applied { arg.clone() } else { self.apply_attributes(arg.clone(), ty, &[set])? };
            let on_call = site.map(|site| module.param_attrs(site.call.sig.attrs, index));
            if let Some(copied) = set.ty(AttrKind::ByVal).or(on_call.and_then(|set| set.ty(AttrKind::ByVal))) {
                let size = self.size_of(copied)?;
                let align = set.align().or(module.preferred_align(copied)).map_or(1, |align| align.bytes());
                let object = self.allocate(Origin::Stack, size, align)?;
                let copy = self.pointer_to(object, ty)?;
                self.copy(&copy, &arg, size, false)?;
                arg = copy;
            }
            if let Val::Scalar(pointer) = &mut arg
                && ty.is_ptr()
            {
                match on_call {
                    Some(on_call) if !set.has(AttrKind::ByVal) => {
                        self.guard_argument(pointer, function, index, &[set, on_call]);
                    }
                    _ => self.guard_argument(pointer, function, index, &[set]),
                }
            }
            self.registers[base - 1 - index] = arg;
        }
        let variadic = match site {
            Some(site) if signature.variadic => self.lay_out_variadic(site, signature.params.len())?,
            _ => ObjectId::NONE,
        };
        let mut effects = site.map_or(module.function_attrs(attrs).memory(), |site| site.call.memory());
        if effects.writes() && self.eval.mode != crate::eval::Mode::Source {
            effects = effects | inbounds_ir::MemoryEffects(effects.0 >> 1 & 0x555);
        }
        self.promises.enter(self.frames.len(), last_serial, effects, args);
        if let Some(serials) = site.and_then(|site| self.forbidden_stack(site, stack.objects)) {
            self.promises.forbid_stack(self.frames.len(), serials);
        }
        let inst = function.first_non_phi(function.entry());
        if module.function_attrs(attrs).has(AttrKind::NoRecurse) {
            self.promises.forbid_recursion(function.id())?;
        }
        if let Some(site) = site {
            self.scopes.enter_call(module, self.frames.len() - 1, site.function.attachments(site.inst));
        }
        self.calls += 1;
        self.frames.push(Frame { function, inst, serial: self.calls, base, stack, guards, variadic });
        Ok(())
    }

    /// The serial numbers of the caller's stack objects, the last of which is below `end`, if the call is `tail`.
    fn forbidden_stack(&self, site: &Site, end: usize) -> Option<RangeInclusive<u64>> {
        let is_tail = site.function.opcode(site.inst) == Opcode::Call
            && site.function.operation(site.inst).tail() == TailKind::Tail;
        let objects = self.stack.get(self.frame().stack.objects..end).filter(|_| is_tail)?;
        Some(self.memory[*objects.first()?].serial..=self.memory[*objects.last()?].serial)
    }

    /// Whether a `tail` call is handed a pointer into the caller's stack.
    pub fn is_tail_call_with_stack(&self, site: &Site, pointer: &Scalar) -> bool {
        let object = self.memory.get(pointer.object).filter(|object| object.origin == Origin::Stack);
        object
            .zip(self.forbidden_stack(site, self.stack.len()))
            .is_some_and(|(object, serials)| serials.contains(&object.serial))
    }

    fn signature_of(&self, function: &Function) -> &'m inbounds_ir::FunctionType {
        self.module.signature(self.module.global(function.id()).value_type)
    }

    pub(super) fn pop_frame(&mut self) {
        if let Some(frame) = self.frames.pop() {
            self.registers.truncate(frame.base - frame.function.arg_count());
            self.release_stack(frame.stack);
            self.release_guards(frame.guards);
            self.promises.leave(self.frames.len(), frame.function.id());
            self.scopes.leave_call(self.frames.len());
            self.jumps.leave(self.frames.len());
        }
    }

    pub(super) fn leave(&mut self, value: Val) -> Res<()> {
        let Frame { function, base, guards, .. } = *self.frame();
        let (module, attrs) = (self.module, self.module.function_info(function.id()).attrs);
        if module.function_attrs(attrs).has(AttrKind::NoReturn) {
            return undefined("a 'noreturn' function returns");
        }
        let mut value =
            self.apply_attributes(value, self.signature_of(function).result, &[module.result_attrs(attrs)])?;
        if let Some(index) = (0..function.arg_count()).find(|&at| module.param_attrs(attrs, at).has(AttrKind::Returned))
            && let (Val::Scalar(arg), Val::Scalar(result)) = (&self.registers[base - 1 - index], &value)
            && arg.is_known()
            && result.is_known()
            && arg.bits != result.bits
        {
            return undefined("the result is not the 'returned' argument");
        }
        self.spoil_uninitialized(guards)?;
        if self.frames.len() == 1 {
            self.note_capture(&value);
        }
        self.guards.unwrap_result(&mut value, guards);
        self.pop_frame();
        if self.frames.is_empty() {
            self.result = value;
            return Ok(());
        }
        self.finish_call(value)
    }

    /// Goes on after the call that the top frame is at.
    fn finish_call(&mut self, mut value: Val) -> Res<()> {
        let Frame { function, inst, base, .. } = *self.frame();
        let (call, operation) = (function.as_call(self.module, inst).expect("a call"), function.operation(inst));
        if call.has(AttrKind::NoReturn) {
            return undefined("a 'noreturn' function returns");
        }
        if !operation.ty.is_void() {
            value = self.eval.with_fast_math(value, operation.flags, operation.ty);
            value = self.apply_attributes(value, operation.ty, &call.result_attrs())?;
        }
        self.registers[base + inst.index()] = self.apply_metadata(function, inst, value)?;
        self.frame_mut().inst = match operation.opcode {
            Opcode::Invoke => self.jump(function, base, function.block_of(inst), function.invoke_targets(inst).0)?,
            _ => function.next_inst(inst).expect("a block ends in a terminator"),
        };
        Ok(())
    }
}
