//! Variable arguments. All of them lie in memory, and a `va_list` says that the registers are used up.

use inbounds_ir::{AttrKind, Type};
use inbounds_target::{Arch, System, Triple};

use super::{Machine, Site};
use crate::memory::Origin;
use crate::object_id::ObjectId;
use crate::stop::{Res, unsupported};
use crate::value::Val;

impl Machine<'_> {
    /// The size of a `va_list`, and the offset in it of the pointer to the next argument.
    fn va_list_layout(&self) -> Res<(u64, u64)> {
        let triple = Triple::of(self.module);
        Ok(match (triple.arch, triple.system()) {
            (Arch::X86_64, system) if system != System::Windows => (24, 8),
            (Arch::AArch64, System::Linux) => (32, 0),
            _ => (self.store_size(Type::PTR)?, 0),
        })
    }

    /// The room and the alignment of an argument.
    fn slot(&self, ty: Type) -> Res<(u64, u64)> {
        let word = self.store_size(Type::PTR)?;
        let align = self.module.abi_align(ty).map_or(1, |align| align.bytes());
        Ok((self.size_of(ty)?.next_multiple_of(word), align.max(word)))
    }

    pub(super) fn lay_out_variadic(&mut self, site: &Site, fixed: usize) -> Res<ObjectId> {
        let (mut slots, mut size) = (Vec::new(), 0u64);
        for index in fixed..site.args.len() {
            let copied = site.call.param_attrs(index)[0].ty(AttrKind::ByVal);
            let (room, align) = self.slot(copied.unwrap_or(self.arg_type(site, index)))?;
            slots.push((index, size.next_multiple_of(align), copied));
            size = size.next_multiple_of(align).saturating_add(room).min(1 << 60);
        }
        let object = self.allocate(Origin::Stack, size, 64)?;
        let start = self.pointer_to(object, Type::PTR)?;
        for (index, offset, copied) in slots {
            let (place, arg) = (Self::advanced(&start, offset), &site.args[index]);
            match copied {
                Some(ty) => self.copy(&place, arg, self.size_of(ty)?, false)?,
                None => self.store(&place, arg, self.arg_type(site, index), 1)?,
            }
        }
        Ok(object)
    }

    pub(super) fn va_start(&mut self, list: &Val) -> Res<()> {
        let (area, (size, cursor)) = (self.frame().variadic, self.va_list_layout()?);
        if !area.is_some() {
            return unsupported("variable arguments from outside the module");
        }
        self.set(list, &Val::int(8, 0), size)?;
        if cursor > 0 {
            self.store(list, &Val::int(32, 48), Type::I32, 1)?;
            self.store(&Self::advanced(list, 4), &Val::int(32, 176), Type::I32, 1)?;
        }
        self.store(&Self::advanced(list, cursor), &self.pointer_to(area, Type::PTR)?, Type::PTR, 1)
    }

    pub(super) fn va_copy(&mut self, to: &Val, from: &Val) -> Res<()> {
        self.copy(to, from, self.va_list_layout()?.0, true)
    }

    pub(super) fn va_arg(&mut self, list: &Val, ty: Type) -> Res<Val> {
        let place = Self::advanced(list, self.va_list_layout()?.1);
        let mut cursor = self.load(&place, Type::PTR, 1)?;
        let value = self.next_argument(&mut cursor, ty)?;
        self.store(&place, &cursor, Type::PTR, 1)?;
        Ok(value)
    }

    /// The pointer to the next argument of a `va_list` that is passed to a library function.
    pub fn passed_va_list(&mut self, list: &Val) -> Res<Val> {
        match self.va_list_layout()? {
            (size, cursor) if size > 8 => self.load(&Self::advanced(list, cursor), Type::PTR, 1),
            _ => Ok(list.clone()),
        }
    }

    pub fn next_argument(&mut self, cursor: &mut Val, ty: Type) -> Res<Val> {
        let (room, align) = self.slot(ty)?;
        let padding = self.eval.definite(cursor, "the list of arguments")?.bits.low_word().wrapping_neg() % align;
        let value = self.load(&Self::advanced(cursor, padding), ty, 1)?;
        *cursor = Self::advanced(cursor, padding + room);
        Ok(value)
    }
}
