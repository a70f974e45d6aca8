//! The values of constants, and the objects of globals.

use inbounds_ir::{Constant, GlobalId, GlobalKind, Type, Value};

use super::Machine;
use super::step::Operands;
use crate::memory::{Byte, Origin};
use crate::object_id::ObjectId;
use crate::stop::{Res, Stop, unsupported};
use crate::value::Val;

/// How deep constants and chains of aliases may nest.
const MAX_DEPTH: u32 = 256;

/// The size given to an external variable that is declared without one.
const OPEN_SIZE: u64 = 256;

impl Machine<'_> {
    #[inline]
    pub fn constant(&mut self, value: Value) -> Res<Val> {
        match self.module.as_int(value) {
            Some(int) => Ok(int.into()),
            None => self.nested_constant(value, 0),
        }
    }

    fn nested_constant(&mut self, value: Value, depth: u32) -> Res<Val> {
        if let Some(known) = self.constants.get(&value) {
            return Ok(known.clone());
        }
        if depth > MAX_DEPTH {
            return Stop::Limit("the nesting of constants").err();
        }
        let module = self.module;
        let Some(constant) = module.constant(value) else { return Ok(Val::NOTHING) };
        let ty = module.constant_type(value);
        let mut all = |parts: &[Value]| -> Res<Operands> {
            parts.iter().map(|&part| self.nested_constant(part, depth + 1)).collect()
        };
        let result = match constant {
            Constant::Int(int) => return Ok(int.into()),
            Constant::Float(float) => return Ok(float.to_int_bits().into()),
            Constant::Zero => self.eval.build(ty, &mut |_, width| Ok(Val::int(width, 0)))?,
            Constant::Undef => return self.eval.undef(ty),
            Constant::Poison => self.eval.poison(ty)?,
            Constant::Aggregate(members) => Val::List(all(members)?.into_iter().collect()),
            Constant::Bytes(bytes) => Val::List(bytes.iter().map(|&byte| Val::int(8, byte.into())).collect()),
            Constant::Splat(lane) => {
                let lane = self.nested_constant(lane, depth + 1)?;
                self.eval.build(ty, &mut |_, _| Ok(lane.clone()))?
            }
            Constant::Expr(expr) => {
                let operands = all(&expr.operands)?;
                self.pure(&expr.operation, &operands, module.constant_type(expr.operands[0]))?
            }
            Constant::Global(id) | Constant::DsoLocalEquivalent(id) | Constant::NoCfi(id) => {
                match module.global(id).kind {
                    GlobalKind::Alias(target) if !self.is_validating() || !module.is_interposable(id) => {
                        self.nested_constant(target, depth + 1)?
                    }
                    GlobalKind::IFunc(_) => return unsupported("an ifunc"),
                    _ if !self.is_validating() && self.is_missing(id) => Val::int(self.eval.width(ty)?, 0),
                    _ => {
                        let object = self.global_object(id)?;
                        self.pointer_to(object, ty)?
                    }
                }
            }
            Constant::BlockAddress { function, label } => {
                let object = self.memory.allocate(Origin::Label, 0, 1)?;
                self.labels.push((function, label, object));
                self.pointer_to(object, ty)?
            }
            Constant::InlineAsm(_) => return unsupported("inline assembly"),
            Constant::PtrAuth(_) => return unsupported("a signed pointer"),
        };
        self.constants.insert(value, result.clone());
        Ok(result)
    }

    /// Whether the global is a weak reference, which may be null.
    pub(super) fn is_missing(&self, id: GlobalId) -> bool {
        self.module.global(id).linkage == inbounds_ir::Linkage::ExternWeak
    }

    pub fn global_object(&mut self, id: GlobalId) -> Res<ObjectId> {
        if let Some(&object) = self.globals.get(&id) {
            return Ok(object);
        }
        let global = self.module.global(id);
        let (size, natural_align) = match self.module.alloc_size(global.value_type) {
            None if global.as_variable().is_none() => (0, 1),
            size => {
                let size = size.unwrap_or(0);
                let is_open = global.is_declaration() && (size == 0 || !self.is_validating());
                let align = self.module.preferred_align(global.value_type).map_or(1, |align| align.bytes());
                (if is_open { size.max(OPEN_SIZE) } else { size }, align.max(16))
            }
        };
        let align = global.align.map_or(natural_align, |align| align.bytes());
        let object = self.memory.allocate(Origin::Global(id), size, align)?;
        self.memory[object].is_constant = global.as_variable().map_or(size == 0, |variable| variable.is_constant);
        self.globals.insert(id, object);
        Ok(object)
    }

    /// Gives a global or an input its first contents.
    #[cold]
    pub fn fill(&mut self, object: ObjectId) -> Res<()> {
        let (origin, size) = (self.memory[object].origin, self.memory[object].size);
        if self.memory[object].bytes.len() as u64 == size {
            return Ok(());
        }
        self.memory.reserve(size)?;
        self.spend_on_bytes(size)?;
        if let Some(bytes) = self.outside_contents(origin, size) {
            self.memory[object].bytes = bytes;
            return Ok(());
        }
        let Origin::Global(id) = origin else { return Ok(()) };
        self.memory[object].bytes = vec![Byte::known(0); size as usize];
        match self.module.global(id).as_variable().and_then(|variable| variable.initializer) {
            Some(initializer) => self.initialize(object, 0, initializer, 0),
            None => self.initialize_library_variable(id, object),
        }
    }

    /// Writes a constant over zeros, without making a value of a whole aggregate.
    fn initialize(&mut self, object: ObjectId, offset: usize, value: Value, depth: u32) -> Res<()> {
        let ty = self.module.constant_type(value);
        if depth > MAX_DEPTH {
            return Stop::Limit("the nesting of constants").err();
        }
        match self.module.constant(value) {
            Some(Constant::Zero) => {}
            // Linkers put zeros there, and front ends rely on it for padding.
            Some(Constant::Undef) if !self.is_validating() => {}
            Some(constant @ (Constant::Undef | Constant::Poison)) => {
                let byte = if matches!(constant, Constant::Undef) { self.uninitialized() } else { Byte::POISON };
                let size = self.store_size(ty)? as usize;
                self.memory[object].bytes[offset..][..size].fill(byte);
            }
            Some(Constant::Bytes(bytes)) => {
                for (to, &from) in self.memory[object].bytes[offset..].iter_mut().zip(bytes) {
                    *to = Byte::known(from);
                }
            }
            Some(Constant::Aggregate(members)) if ty.is_aggregate() => {
                if ty.is_struct() && self.eval.mode == crate::eval::Mode::Source {
                    let size = self.store_size(ty)? as usize;
                    self.memory[object].bytes[offset..][..size].fill(Byte::UNDEF);
                }
                for (&member, index) in members.iter().zip(0..) {
                    let at = offset + self.member_offset(ty, index)?;
                    let size = self.store_size(self.module.constant_type(member))? as usize;
                    self.memory[object].bytes[at..][..size].fill(Byte::known(0));
                    self.initialize(object, at, member, depth + 1)?;
                }
            }
            _ => {
                let value = self.constant(value)?;
                self.encode(object, offset, &value, ty)?;
            }
        }
        Ok(())
    }

    pub fn size_of(&self, ty: Type) -> Res<u64> {
        self.module.alloc_size(ty).map_or_else(no_fixed_size, Ok)
    }

    #[inline]
    pub fn store_size(&self, ty: Type) -> Res<u64> {
        self.module.store_size(ty).map_or_else(no_fixed_size, Ok)
    }

    pub(super) fn member_offset(&self, ty: Type, index: u64) -> Res<usize> {
        self.module.member_offset(ty, index).map_or_else(no_fixed_size, |offset| Ok(offset as usize))
    }
}

fn no_fixed_size<T>() -> Res<T> {
    unsupported("a type of no fixed size in memory")
}
