//! Unwinding, and the part of the Itanium C++ ABI that throws and catches.

use inbounds_ir::{AttrKind, Function, Inst, Mark, Opcode, Type};

use super::{Frame, Machine, Reply};
use crate::memory::Origin;
use crate::object_id::ObjectId;
use crate::stop::{Res, Stop, undefined, unsupported};
use crate::value::{Doubt, Val};

/// How many single base classes are searched for a handler's type.
const MAX_BASES: usize = 64;

struct Thrown {
    pointer: Val,
    type_info: Val,
    destructor: Val,
    handlers: u32,
    is_in_flight: bool,
}

#[derive(Default)]
pub struct Exceptions {
    thrown: Vec<Thrown>,
    caught: Vec<ObjectId>,
    /// The types that have a selector, which is their position plus one.
    types: Vec<ObjectId>,
    /// The pointer and the selector for the landing pad that is being entered.
    landing: Option<(Val, Val)>,
}

fn object_of(pointer: &Val) -> ObjectId {
    pointer.scalar().map_or(ObjectId::NONE, |pointer| pointer.object)
}

impl Machine<'_> {
    pub(super) fn type_id(&mut self, type_info: &Val) -> Val {
        if self.is_validating() {
            return Val::any(32, Doubt::Bits);
        }
        let (types, object) = (&mut self.exceptions.types, object_of(type_info));
        if !types.contains(&object) {
            types.push(object);
        }
        Val::int(32, types.iter().take_while(|&&other| other != object).count() as u64 + 1)
    }

    pub(super) fn resume(&mut self, exception: Val) -> Res<()> {
        let pointer = exception.lanes().first().cloned().unwrap_or(Val::Poison);
        self.unwind(pointer)
    }

    /// Unwinds from the instruction that the top frame is at, to the nearest landing pad that wants the exception.
    pub(super) fn unwind(&mut self, exception: Val) -> Res<()> {
        while let Some(&Frame { function, inst, base, .. }) = self.frames.last() {
            if function.as_call(self.module, inst).is_some_and(|call| call.has(AttrKind::NoUnwind)) {
                return undefined("a 'nounwind' call unwinds");
            }
            if function.opcode(inst) == Opcode::Invoke {
                let target = function.invoke_targets(inst).1;
                if let Some(selector) = self.selector(function, function.first_non_phi(target), &exception)? {
                    self.exceptions.landing = Some((exception, selector));
                    self.frame_mut().inst = self.jump(function, base, function.block_of(inst), target)?;
                    return Ok(());
                }
            }
            if self.module.function_attrs(self.module.function_info(function.id()).attrs).has(AttrKind::NoUnwind) {
                return undefined("a 'nounwind' function unwinds");
            }
            self.pop_frame();
        }
        Stop::Unwound.err()
    }

    /// `None` if the exception passes the landing pad by.
    fn selector(&mut self, function: &Function, pad: Inst, exception: &Val) -> Res<Option<Val>> {
        if function.opcode(pad) != Opcode::LandingPad {
            return unsupported("exception handling with funclets");
        }
        if self.is_validating() {
            return Ok(Some(Val::any(32, Doubt::Bits)));
        }
        let thrown = self.thrown(object_of(exception)).map_or(Val::Poison, |thrown| thrown.type_info.clone());
        for &clause in function.operands(pad) {
            let types = self.constant(clause)?;
            let mut matches = false;
            for handled in types.lanes() {
                matches |= self.catches(handled, thrown.clone())?;
            }
            match types {
                Val::List(_) if !matches => return Ok(Some(Val::int(32, u64::MAX))),
                Val::Scalar(_) if matches => return Ok(Some(self.type_id(&types))),
                _ => {}
            }
        }
        Ok(function.operation(pad).marks().contains(Mark::CLEANUP).then(|| Val::int(32, 0)))
    }

    fn catches(&mut self, handled: &Val, mut thrown: Val) -> Res<bool> {
        let word = self.store_size(Type::PTR)?;
        for _ in 0..MAX_BASES {
            if !object_of(handled).is_some() || object_of(handled) == object_of(&thrown) {
                return Ok(true);
            }
            let is_defined = |id| !self.module.global(id).is_declaration();
            if !self.global_at(&thrown).is_some_and(is_defined) || self.memory[object_of(&thrown)].size < 3 * word {
                break;
            }
            let table = self.load(&thrown, Type::PTR, 1)?;
            match self.global_at(&table).map(|id| self.module.name(id)) {
                Some(b"_ZTVN10__cxxabiv120__si_class_type_infoE") => {
                    thrown = self.load(&Self::advanced(&thrown, 2 * word), Type::PTR, 1)?;
                }
                Some(b"_ZTVN10__cxxabiv121__vmi_class_type_infoE") => {
                    return unsupported("catching a class with several or virtual bases");
                }
                _ => break,
            }
        }
        Ok(false)
    }

    fn global_at(&self, pointer: &Val) -> Option<inbounds_ir::GlobalId> {
        if let Origin::Global(id) = self.memory.get(object_of(pointer))?.origin { Some(id) } else { None }
    }

    pub(super) fn landed(&mut self, ty: Type) -> Res<Val> {
        let is_usual = self.module.member_count(ty) == Some(2)
            && self.module.member_type(ty, 0) == Some(Type::PTR)
            && self.module.member_type(ty, 1) == Some(Type::I32);
        match self.exceptions.landing.take() {
            Some((pointer, selector)) if is_usual => Ok(Val::pair(pointer, selector)),
            _ => self.eval.unknown(ty, self.eval.risk()),
        }
    }

    fn thrown(&mut self, object: ObjectId) -> Option<&mut Thrown> {
        self.exceptions.thrown.iter_mut().rev().find(|thrown| object_of(&thrown.pointer) == object)
    }

    pub fn call_exception_runtime(&mut self, name: &str, args: &[Val]) -> Res<Option<Reply>> {
        Ok(Some(match (name, args) {
            ("__cxa_allocate_exception", [size]) => {
                let object = self.allocate(Origin::Heap, self.count(size)?, 16)?;
                Reply::Return(self.pointer_to(object, Type::PTR)?)
            }
            ("__cxa_free_exception", [pointer]) => Reply::Return(self.free(pointer)?),
            ("__cxa_throw", [pointer, type_info, destructor]) => {
                let (type_info, destructor) = (type_info.clone(), destructor.clone());
                let thrown =
                    Thrown { pointer: pointer.clone(), type_info, destructor, handlers: 0, is_in_flight: true };
                self.exceptions.thrown.push(thrown);
                Reply::Throw(pointer.clone())
            }
            ("_Unwind_Resume", [pointer]) => Reply::Throw(pointer.clone()),
            ("__cxa_get_exception_ptr", [pointer]) => Reply::Return(pointer.clone()),
            ("__cxa_begin_catch", [pointer]) => {
                let Some(thrown) = self.thrown(object_of(pointer)) else { return undefined("this is no exception") };
                (thrown.handlers, thrown.is_in_flight) = (thrown.handlers + 1, false);
                let type_info = thrown.type_info.clone();
                self.exceptions.caught.push(object_of(pointer));
                // The handler of a thrown pointer gets that pointer, not its address.
                let is_pointer =
                    self.global_at(&type_info).is_some_and(|id| self.module.name(id).starts_with(b"_ZTIP"));
                Reply::Return(if is_pointer { self.load(pointer, Type::PTR, 1)? } else { pointer.clone() })
            }
            ("__cxa_rethrow", []) => {
                let current = self.exceptions.caught.last().copied().and_then(|object| self.thrown(object));
                let Some(thrown) = current else { return Stop::Abort("no exception to rethrow").err() };
                thrown.is_in_flight = true;
                Reply::Throw(thrown.pointer.clone())
            }
            ("__cxa_end_catch", []) => {
                let current = self.exceptions.caught.pop().and_then(|object| self.thrown(object));
                let Some(thrown) = current else { return undefined("no exception is being handled") };
                thrown.handlers -= 1;
                if thrown.handlers > 0 || thrown.is_in_flight {
                    return Ok(Some(Reply::Return(Val::NOTHING)));
                }
                let (pointer, destructor) = (thrown.pointer.clone(), thrown.destructor.clone());
                self.exceptions.thrown.retain(|other| object_of(&other.pointer) != object_of(&pointer));
                match object_of(&destructor).is_some() {
                    true => Reply::Forward(destructor, vec![pointer]),
                    false => Reply::Return(self.free(&pointer)?),
                }
            }
            ("_ZSt9terminatev" | "__cxa_call_unexpected" | "__cxa_pure_virtual", _) => {
                return Stop::Abort("std::terminate is called").err();
            }
            _ => return Ok(None),
        }))
    }
}
