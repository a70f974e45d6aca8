//! A small C library. It has no access to the host beyond the two output streams.

mod format;
mod names;
mod strings;

use inbounds_ir::{AttrKind, GlobalId, Intrinsic, Opcode, Type};
pub use names::is_library_name;

use crate::machine::{Machine, Reply, Site, Stream, offset_in};
use crate::memory::{Byte, ObjectId, Origin};
use crate::stop::{Res, Stop, undefined, unsupported};
use crate::value::{Doubt, Val};

const HEAP_ALIGN: u64 = 16;

/// The `FILE *` of standard error. Any other stream counts as standard output.
const STDERR: u64 = 2;

impl Machine<'_> {
    /// `None` for a function that is not part of the library.
    pub fn call_library(&mut self, site: &Site, id: GlobalId) -> Res<Option<Reply>> {
        let Ok(name) = std::str::from_utf8(self.module.name(id)) else { return Ok(None) };
        if !self.is_validating() {
            if let Some(reply) = self.call_exception_runtime(name, &site.args)? {
                return Ok(Some(reply));
            }
        } else if !is_library_name(name.as_bytes()) && !site.call.has(AttrKind::AllocKind) {
            return Ok(None);
        }
        // A letter for each type, so that a call with the wrong prototype matches nothing.
        let letter = |ty: Type| match () {
            () if ty.is_ptr() => 'p',
            () if ty.int_width().is_some_and(|width| (8..=64).contains(&width)) => 'i',
            () if ty.is_float() => 'f',
            () if ty.is_void() => 'v',
            () => '?',
        };
        let params = self.module.signature(self.module.global(id).value_type).params.len();
        let types = (0..site.args.len().min(params)).map(|index| letter(self.arg_type(site, index)));
        let shape: String = [letter(site.result), ':'].into_iter().chain(types).collect();
        for family in [Self::general, Self::allocation, Self::strings, Self::output, Self::math] {
            if let Some(result) = family(self, name, &shape, site)? {
                return Ok(Some(Reply::Return(result)));
            }
        }
        if self.is_validating() { unsupported(format!("the library function @{name}")) } else { Ok(None) }
    }

    pub fn initialize_library_variable(&mut self, id: GlobalId, object: ObjectId) -> Res<()> {
        let stream = match self.module.name(id) {
            b"stdout" => 1,
            b"stderr" => STDERR,
            _ => return unsupported(format!("the external variable {}", self.global_name(id))),
        };
        self.encode(object, 0, &Val::int(self.eval.width(Type::PTR)?, stream), Type::PTR)
    }

    fn integer_result(&self, site: &Site, value: u64) -> Res<Val> {
        Ok(Val::int(self.eval.width(site.result)?, value))
    }

    fn signed_argument(&self, value: &Val) -> Res<i64> {
        Ok(self.eval.definite(value, "the argument")?.bits.to_i64().unwrap_or(0))
    }

    fn general(&mut self, name: &str, shape: &str, site: &Site) -> Res<Option<Val>> {
        let args = &site.args;
        let value = match (name, shape) {
            ("exit", "v:i") => return Stop::Exit(self.signed_argument(&args[0])? as i32).err(),
            ("_exit" | "_Exit", "v:i") => {
                self.exit_handlers.clear();
                return Stop::Exit(self.signed_argument(&args[0])? as i32).err();
            }
            ("abort", _) => return Stop::Abort("abort is called").err(),
            ("__assert_fail", _) => return Stop::Abort("an assertion failed").err(),
            ("atexit", "i:p") | ("__cxa_atexit", "i:ppp") => {
                self.exit_handlers.push((args[0].clone(), args.get(1).cloned().into_iter().collect()));
                0
            }
            ("__cxa_guard_acquire", "i:p") => {
                let state = self.load(&args[0], Type::I8, 1)?;
                u64::from(self.signed_argument(&state)? == 0)
            }
            ("__cxa_guard_release" | "__cxa_guard_abort", "v:p") => {
                self.store(&args[0], &Val::int(8, name.ends_with("release").into()), Type::I8, 1)?;
                return Ok(Some(Val::NOTHING));
            }
            ("abs" | "labs" | "llabs", "i:i") if site.result == self.arg_type(site, 0) => {
                let (operands, ty) = ([args[0].clone(), Val::bool(true)], site.result);
                return self.eval.intrinsic(Intrinsic::Abs, Default::default(), ty, &operands, ty);
            }
            ("isdigit", "i:i") => (48..58).contains(&self.signed_argument(&args[0])?).into(),
            ("isascii", "i:i") => (0..128).contains(&self.signed_argument(&args[0])?).into(),
            ("toascii", "i:i") => self.signed_argument(&args[0])? as u64 & 127,
            ("ffs" | "ffsl" | "ffsll", "i:i") => u64::from(self.signed_argument(&args[0])?.trailing_zeros() + 1) % 65,
            _ => return Ok(None),
        };
        self.integer_result(site, value).map(Some)
    }

    fn allocation(&mut self, name: &str, shape: &str, site: &Site) -> Res<Option<Val>> {
        let args = &site.args;
        Ok(Some(match (name, shape) {
            ("malloc", "p:i") => self.malloc(self.count(&args[0])?, HEAP_ALIGN, site)?,
            ("_Znwm" | "_Znam" | "_Znwj" | "_Znaj", "p:i") => {
                let object = self.allocate(Origin::Heap, self.count(&args[0])?, HEAP_ALIGN)?;
                self.pointer_to(object, site.result)?
            }
            ("aligned_alloc", "p:ii") if self.count(&args[0])?.is_power_of_two() && self.count(&args[0])? < 1 << 32 => {
                self.malloc(self.count(&args[1])?, self.count(&args[0])?.max(HEAP_ALIGN), site)?
            }
            ("calloc", "p:ii") => {
                let pointer =
                    self.malloc(self.count(&args[0])?.saturating_mul(self.count(&args[1])?), HEAP_ALIGN, site)?;
                if let Some(pointer) = pointer.scalar().filter(|pointer| pointer.object.is_some()) {
                    self.memory[pointer.object].bytes.fill(Byte::known(0));
                }
                pointer
            }
            ("realloc", "p:pi") => {
                let (old, size) = (self.heap_object(&args[0])?, self.count(&args[1])?);
                let pointer = self.malloc(size, HEAP_ALIGN, site)?;
                if let Some(old) = old.filter(|_| pointer.scalar().is_some_and(|new| !new.is_null())) {
                    self.copy(&pointer, &args[0], size.min(self.memory[old].size), false)?;
                    self.memory.release(old);
                }
                pointer
            }
            ("free" | "_ZdlPv" | "_ZdaPv", "v:p") | ("_ZdlPvm" | "_ZdaPvm", "v:pi") => self.free(&args[0])?,
            _ => return Ok(None),
        }))
    }

    fn malloc(&mut self, size: u64, align: u64, site: &Site) -> Res<Val> {
        // No system has half of the address space to give, so a program may count on that failing.
        if !self.is_validating() && !self.memory.has_room(size) && size >= 1 << 62 {
            return self.integer_result(site, 0);
        }
        let object = self.allocate(Origin::Heap, size, align)?;
        self.pointer_to(object, site.result)
    }

    /// `None` for a null pointer.
    fn heap_object(&self, pointer: &Val) -> Res<Option<ObjectId>> {
        let pointer = self.eval.definite(pointer, "the pointer")?;
        match self.memory.get(pointer.object) {
            _ if pointer.is_null() => Ok(None),
            Some(object) if object.origin == Origin::Heap && offset_in(object, pointer) == 0 => {
                Ok(Some(pointer.object))
            }
            Some(object) if matches!(object.origin, Origin::Input(_)) => unsupported("freeing the caller's memory"),
            None if pointer.object.is_some() => undefined("memory is freed twice"),
            _ => undefined("the freed pointer does not come from an allocation"),
        }
    }

    pub fn free(&mut self, pointer: &Val) -> Res<Val> {
        if let Some(object) = self.heap_object(pointer)? {
            self.memory.release(object);
        }
        Ok(Val::NOTHING)
    }

    fn emit(&mut self, file: Option<&Val>, text: &[u8]) -> Res<()> {
        self.spend_on_bytes(text.len() as u64)?;
        let is_error = file.map(|file| self.signed_argument(file)).transpose()? == Some(STDERR as i64);
        if let Some(world) = &mut self.world {
            world.output.extend_from_slice(text);
        } else if let Some(sink) = &mut self.sink {
            sink(if is_error { Stream::Error } else { Stream::Output }, text);
        }
        Ok(())
    }

    fn output(&mut self, name: &str, shape: &str, site: &Site) -> Res<Option<Val>> {
        let args = &site.args;
        let result = match (name, shape) {
            ("putchar", "i:i") | ("putc" | "fputc", "i:ip") => {
                let byte = self.signed_argument(&args[0])? as u8;
                self.emit(args.get(1), &[byte])?;
                byte.into()
            }
            ("puts", "i:p") | ("fputs", "i:pp") => {
                let mut text = self.string(&args[0], u64::MAX)?;
                text.extend((name == "puts").then_some(b'\n'));
                self.emit(args.get(1), &text)?;
                text.len() as u64
            }
            ("fwrite", "i:piip") => {
                let (size, count) = (self.count(&args[1])?, self.count(&args[2])?);
                let text =
                    (0..size.saturating_mul(count)).map(|at| self.byte_at(&args[0], at)).collect::<Res<Vec<_>>>()?;
                self.emit(Some(&args[3]), &text)?;
                if size == 0 { 0 } else { count }
            }
            ("fflush", "i:p") => 0,
            ("printf", "i:p") | ("vprintf" | "fprintf", "i:pp") | ("vfprintf", "i:ppp") => {
                let at = usize::from(name.ends_with("fprintf"));
                let text = self.format(site, at, name.starts_with('v'))?;
                self.emit(args[..at].first(), &text)?;
                text.len() as u64
            }
            ("sprintf", "i:pp") | ("vsprintf", "i:ppp") | ("snprintf", "i:pip") | ("vsnprintf", "i:pipp") => {
                if let Some(world) = &mut self.world {
                    world.assumes_no_overlap = true;
                }
                let is_bounded = name.ends_with("snprintf");
                let room = if is_bounded { self.count(&args[1])? } else { u64::MAX };
                let text = self.format(site, 1 + usize::from(is_bounded), name.starts_with('v'))?;
                if room > 0 {
                    self.put_string(&args[0], &text[..(text.len() as u64).min(room - 1) as usize])?;
                }
                text.len() as u64
            }
            _ => return Ok(None),
        };
        self.integer_result(site, result).map(Some)
    }

    fn math(&mut self, name: &str, shape: &str, site: &Site) -> Res<Option<Val>> {
        let Some(stem) = names::math_stem(name).filter(|_| !shape.contains('p')) else { return Ok(None) };
        let (ty, flags) = (site.result, site.function.operation(site.inst).flags);
        let is_uniform = (0..site.args.len()).all(|index| self.arg_type(site, index) == ty);
        let which = match (stem, shape) {
            ("ldexp" | "scalbn", "f:fi") if self.arg_type(site, 0) == ty => Some(Intrinsic::LdExp),
            _ if !is_uniform => None,
            ("fmod", "f:ff") => return Ok(Some(self.eval.float_arithmetic(Opcode::FRem, flags, ty, &site.args))),
            ("fmin", "f:ff") => Some(Intrinsic::MinNum),
            ("fmax", "f:ff") => Some(Intrinsic::MaxNum),
            ("pow" | "copysign", "f:ff") | ("fma", "f:fff") => Intrinsic::from_name(format!("llvm.{stem}").as_bytes()),
            ("pow" | "copysign" | "fma" | "ldexp", _) => None,
            (_, "f:f") => Intrinsic::from_name(format!("llvm.{stem}").as_bytes()),
            _ => None,
        };
        match which.map(|which| self.eval.intrinsic(which, flags, ty, &site.args, ty)).transpose()?.flatten() {
            None if self.is_validating() => self.eval.unknown(ty, Doubt::Poison).map(Some),
            result => Ok(result),
        }
    }
}
