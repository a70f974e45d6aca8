//! The allocators of C and C++.

use inbounds_ir::Type;

use super::errno::Errno;
use crate::machine::{Machine, Site, offset_in};
use crate::memory::{Byte, Origin};
use crate::object_id::ObjectId;
use crate::stop::{Res, undefined, unsupported};
use crate::value::Val;

pub const HEAP_ALIGN: u64 = 16;

/// The mangled types of the optional parameters of `operator new` and `delete`.
const ALIGNMENT: &str = "St11align_val_t";
const NOTHROW: &str = "RKSt9nothrow_t";

/// The name of a replaceable `operator new` or `delete` without its optional parameters.
fn plain_operator(name: &str) -> &str {
    let name = name.strip_suffix(NOTHROW).unwrap_or(name);
    name.strip_suffix(ALIGNMENT).unwrap_or(name)
}

impl Machine<'_> {
    pub(super) fn allocation(&mut self, name: &str, shape: &str, site: &Site) -> Res<Option<Val>> {
        let args = &site.args;
        Ok(Some(match (plain_operator(name), shape) {
            ("malloc", "p:i") => self.malloc(self.count(&args[0])?, HEAP_ALIGN, site)?,
            ("_Znwm" | "_Znam" | "_Znwj" | "_Znaj", "p:i" | "p:ii" | "p:ip" | "p:iip") => {
                let size = self.count(&args[0])?;
                let align = if shape.starts_with("p:ii") { self.alignment(&args[1])? } else { HEAP_ALIGN };
                if name.ends_with(NOTHROW) {
                    self.malloc(size, align, site)?
                } else {
                    let object = self.allocate(Origin::Heap, size, align)?;
                    self.pointer_to(object, site.result)?
                }
            }
            ("aligned_alloc" | "memalign", "p:ii") => {
                self.malloc(self.count(&args[1])?, self.alignment(&args[0])?, site)?
            }
            ("posix_memalign", "i:pii") => {
                let object = self.allocate(Origin::Heap, self.count(&args[2])?, self.alignment(&args[1])?)?;
                self.store(&args[0], &self.pointer_to(object, Type::PTR)?, Type::PTR, 1)?;
                self.integer_result(site, 0)?
            }
            ("calloc", "p:ii") => {
                let size = self.count(&args[0])?.saturating_mul(self.count(&args[1])?);
                let pointer = self.malloc(size, HEAP_ALIGN, site)?;
                if let Some(pointer) = pointer.scalar().filter(|pointer| pointer.object.is_some()) {
                    self.memory[pointer.object].bytes.fill(Byte::known(0));
                }
                pointer
            }
            ("realloc", "p:pi") => {
                let old = self.heap_object(&args[0])?;
                let size = self.count(&args[1])?;
                let pointer = self.malloc(size, HEAP_ALIGN, site)?;
                if let Some(old) = old
                    && pointer.scalar().is_some_and(|new| !new.is_null())
                {
                    self.copy(&pointer, &args[0], size.min(self.memory[old].size), false)?;
                    self.memory.release(old);
                }
                pointer
            }
            ("free", "v:p") => self.free(&args[0])?,
            ("_ZdlPv" | "_ZdaPv" | "_ZdlPvm" | "_ZdaPvm" | "_ZdlPvj" | "_ZdaPvj", _) if shape.starts_with("v:p") => {
                self.free(&args[0])?
            }
            _ => return Ok(None),
        }))
    }

    fn alignment(&self, value: &Val) -> Res<u64> {
        match self.count(value)? {
            align if align.is_power_of_two() && align < 1 << 32 => Ok(align.max(HEAP_ALIGN)),
            align => unsupported(format!("an allocation with the alignment {align}")),
        }
    }

    pub(super) fn malloc(&mut self, size: u64, align: u64, site: &Site) -> Res<Val> {
        // No system has half of the address space to give, so a program may count on that failing.
        if !self.is_validating() && !self.memory.has_room(size) && size >= 1 << 62 {
            self.set_errno(site, Errno::OutOfMemory)?;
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
}
