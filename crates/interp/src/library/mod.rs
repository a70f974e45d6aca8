//! A small C library. It has no access to the host beyond the two output streams.

mod allocation;
mod errno;
mod format;
mod math;
mod names;
mod numerals;
mod strings;

pub use errno::can_read_errno;
use inbounds_ir::{AttrKind, GlobalId, Intrinsic, IntrinsicSpec, Type};
pub use names::{is_library_name, only_reads_arguments};

use crate::machine::{Machine, Reply, Site, Stream};
use crate::object_id::ObjectId;
use crate::stop::{Res, Stop, unsupported};
use crate::value::Val;

/// The `FILE *` of standard error. Any other stream counts as standard output.
const STDERR: u64 = 2;

impl Machine<'_> {
    /// `None` for a function that is not part of the library.
    pub fn call_library(&mut self, site: &Site, id: GlobalId) -> Res<Option<Reply>> {
        let Ok(name) = std::str::from_utf8(self.module.name(id)) else { return Ok(None) };
        if let Some(result) = self.call_jump_function(name, site)? {
            return Ok(Some(Reply::Return(result)));
        }
        if errno::ACCESSORS.contains(&name) && site.args.is_empty() && site.result.is_ptr() {
            let object = self.errno_object()?;
            return Ok(Some(Reply::Return(self.pointer_to(object, site.result)?)));
        }
        if !self.is_validating() {
            if let Some(reply) = self.call_exception_runtime(name, &site.args)? {
                return Ok(Some(reply));
            }
        } else if !is_library_name(name.as_bytes()) && !site.call.has(AttrKind::AllocKind) {
            return Ok(None);
        }
        let shape = self.shape(site, id);
        for family in [Self::general, Self::allocation, Self::strings, Self::numerals, Self::output, Self::math] {
            if let Some(result) = family(self, name, &shape, site)? {
                return Ok(Some(Reply::Return(result)));
            }
        }
        if self.is_validating() { unsupported(format!("the library function @{name}")) } else { Ok(None) }
    }

    /// An intrinsic that does what a library function does. `None` for any other.
    pub fn call_library_intrinsic(&mut self, site: &Site) -> Res<Option<Val>> {
        let Some(id) = site.call.target else { return Ok(None) };
        let Some(spec) = IntrinsicSpec::find(self.module.name(id)) else { return Ok(None) };
        match spec.stem {
            "eh.sjlj.setjmp" | "eh.sjlj.longjmp" => self.call_jump_function(&format!("llvm.{}", spec.stem), site),
            // `__builtin_setjmp` saves it, and nothing reads it back.
            "frameaddress" if !self.is_validating() => self.integer_result(site, 0).map(Some),
            stem => self.math(stem, &self.shape(site, id), site),
        }
    }

    /// A letter for the result's type and for each argument's, so that a call with the wrong prototype matches nothing.
    fn shape(&self, site: &Site, id: GlobalId) -> String {
        let letter = |ty: Type| match () {
            () if ty.is_ptr() => 'p',
            () if ty.int_width().is_some_and(|width| (8..=64).contains(&width)) => 'i',
            () if ty.is_float() => 'f',
            () if ty.is_void() => 'v',
            () => '?',
        };
        let params = self.module.signature(self.module.global(id).value_type).params.len();
        let types = (0..site.args.len().min(params)).map(|index| letter(self.arg_type(site, index)));
        [letter(site.result), ':'].into_iter().chain(types).collect()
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
            ("toupper" | "tolower", "i:i") => match u8::try_from(self.signed_argument(&args[0])?) {
                Ok(byte) if name == "toupper" => byte.to_ascii_uppercase().into(),
                Ok(byte) => byte.to_ascii_lowercase().into(),
                Err(_) => return Ok(Some(args[0].clone())),
            },
            ("toascii", "i:i") => self.signed_argument(&args[0])? as u64 & 127,
            ("ffs" | "ffsl" | "ffsll", "i:i") => u64::from(self.signed_argument(&args[0])?.trailing_zeros() + 1) % 65,
            _ => return Ok(None),
        };
        self.integer_result(site, value).map(Some)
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
}
