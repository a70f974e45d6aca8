//! Checked loads and stores, and the bytes of values.

use inbounds_ir::{Access, Int, Type};
use smallvec::SmallVec;

use super::Machine;
use super::pointers::offset_in;
use crate::eval::{Mode, Packed};
use crate::memory::{Byte, Origin};
use crate::object_id::ObjectId;
use crate::stop::{Res, Stop, undefined};
use crate::value::{Doubt, Scalar, Val};

/// The bytes of a scalar, lowest first.
type Bytes = SmallVec<[Byte; 16]>;

fn gather(bytes: &[Byte], width: u32, part: impl Fn(&Byte) -> u8) -> Int {
    if width <= 64 {
        return Int::new(width, bytes.iter().rev().fold(0, |word, byte| word << 8 | u64::from(part(byte))));
    }
    Int::from_le_bytes(width, &bytes.iter().map(part).collect::<Vec<_>>())
}

fn scatter(int: &Int, bytes: &mut [Byte], set: impl Fn(&mut Byte, u8)) {
    if int.width() <= 64 {
        bytes.iter_mut().zip(int.low_word().to_le_bytes()).for_each(|(byte, part)| set(byte, part));
    } else {
        bytes.iter_mut().zip(int.to_le_bytes()).for_each(|(byte, part)| set(byte, part));
    }
}

fn addresses(pointer: &Scalar, size: u64) -> std::ops::Range<u64> {
    pointer.bits.low_word()..pointer.bits.low_word().saturating_add(size)
}

impl Machine<'_> {
    pub fn uninitialized(&self) -> Byte {
        if self.eval.mode == Mode::Target { Byte::known(self.eval.garbage()) } else { Byte::UNDEF }
    }

    /// An uninitialized object on the stack or the heap.
    pub fn allocate(&mut self, origin: Origin, size: u64, align: u64) -> Res<ObjectId> {
        self.memory.reserve(size)?;
        self.spend_on_bytes(size)?;
        let object = self.memory.allocate(origin, size, align)?;
        self.memory[object].bytes = vec![self.uninitialized(); size as usize];
        if origin == Origin::Stack {
            self.stack.push(object);
        }
        Ok(object)
    }

    /// The object and the offset of `size` bytes, if they are there.
    #[inline]
    pub(super) fn locate(&self, pointer: &Val, size: u64, what: &str) -> Res<(ObjectId, usize)> {
        let pointer = self.eval.definite(pointer, "the pointer")?;
        let Some(object) = self.memory.get(pointer.object) else {
            return match () {
                () if pointer.object.is_some() => undefined(format!("{what} memory that is no longer allocated")),
                () if pointer.is_null() => undefined(format!("{what} a null pointer")),
                () => self.eval.doubtful(&format!("{what} address {:#x}, in no object", pointer.bits.low_word())),
            };
        };
        let offset = offset_in(object, pointer);
        if offset > object.size || size > object.size - offset {
            let name = match object.origin {
                Origin::Stack => "a stack object".to_owned(),
                Origin::Heap => "a heap object".to_owned(),
                Origin::Global(id) => self.global_name(id),
                Origin::Errno => "errno".to_owned(),
                Origin::Label | Origin::Input(_) => "an object".to_owned(),
            };
            let (offset, total) = (offset as i64, object.size);
            return undefined(format!("{what} {size} bytes at offset {offset} of {name} of {total} bytes"));
        }
        Ok((pointer.object, offset as usize))
    }

    /// Checks an access, and makes its bytes ready.
    #[inline]
    pub fn reach(&mut self, pointer: &Val, size: u64, align: u64, access: Access) -> Res<(ObjectId, usize)> {
        let writes = access.contains(Access::WRITE);
        let (id, offset) = self.locate(pointer, size, if writes { "write to" } else { "read of" })?;
        if let Val::Scalar(pointer) = pointer {
            if !self.is_aligned(pointer, align) {
                return undefined(format!("the pointer is not aligned to {align} bytes"));
            }
            self.check_promises(pointer, access)?;
        }
        let object = &mut self.memory[id];
        if writes {
            if object.is_constant {
                return undefined("write to a constant");
            }
            if !object.is_alive {
                return undefined("write to a stack object outside its lifetime");
            }
            object.is_written = true;
        }
        if object.bytes.len() as u64 != object.size {
            self.fill(id)?;
        }
        if writes {
            self.note_change_for_jumps(id);
        }
        if let Val::Scalar(pointer) = pointer {
            if writes && pointer.guard != 0 {
                self.guards.note_write(pointer.guard, &addresses(pointer, size));
            }
            self.check_aliasing(pointer, offset..offset + size as usize, access)?;
        }
        Ok((id, offset))
    }

    pub fn load(&mut self, pointer: &Val, ty: Type, align: u64) -> Res<Val> {
        let size = self.store_size(ty)?;
        if size == 0 {
            return self.eval.poison(ty);
        }
        let (object, offset) = self.reach(pointer, size, align, Access::READ)?;
        if !self.memory[object].is_alive
            || pointer.scalar().is_some_and(|it| self.guards.hides(it.guard, &addresses(it, size)))
        {
            return self.eval.poison(ty);
        }
        if ty.is_aggregate() {
            // Refuses a type with too many members before they are read one by one.
            self.eval.poison(ty)?;
        }
        self.note_load(object, offset, size);
        self.decode(object, offset, ty)
    }

    pub fn store(&mut self, pointer: &Val, value: &Val, ty: Type, align: u64) -> Res<()> {
        let size = self.store_size(ty)?;
        if size == 0 {
            return Ok(());
        }
        let (object, offset) = self.reach(pointer, size, align, Access::WRITE)?;
        if let Some(world) = &mut self.world
            && self.memory[object].origin == Origin::Stack
            && (size < self.memory[object].size || matches!(value, Val::List(_)))
        {
            // Optimizers may turn the whole object into one integer, over which the poison spreads.
            world.may_be_undefined |=
                value.any_leaf(&|leaf| leaf.scalar().is_none_or(|it| it.doubt() == Doubt::Poison));
        }
        if self.memory[object].origin != Origin::Stack {
            self.note_capture(value);
        }
        self.encode(object, offset, value, ty)
    }

    pub fn copy(&mut self, to: &Val, from: &Val, size: u64, may_overlap: bool) -> Res<()> {
        if size == 0 {
            return Ok(());
        }
        let (source, start) = self.reach(from, size, 1, Access::READ)?;
        let (target, at) = self.reach(to, size, 1, Access::WRITE)?;
        self.spend_on_bytes(size)?;
        let size = size as usize;
        if !may_overlap && source == target && start != at && start.abs_diff(at) < size {
            return undefined("the source and the destination overlap");
        }
        let bytes = Bytes::from_slice(&self.memory[source].bytes[start..][..size]);
        let is_alive = self.memory[source].is_alive;
        let place = &mut self.memory[target].bytes[at..][..size];
        if is_alive {
            place.copy_from_slice(&bytes)
        } else {
            place.fill(Byte::POISON)
        }
        Ok(())
    }

    pub fn set(&mut self, to: &Val, value: &Val, size: u64) -> Res<()> {
        if size > 0 {
            let (object, at) = self.reach(to, size, 1, Access::WRITE)?;
            self.spend_on_bytes(size)?;
            let low = value.scalar().map_or(Val::Poison, |value| value.rearranged(|bits| bits.zext_or_trunc(8)).into());
            self.encode(object, at, &low, Type::I8)?;
            let place = &mut self.memory[object].bytes[at..][..size as usize];
            place.fill(place[0]);
        }
        Ok(())
    }

    /// The members of an aggregate, or of a vector whose lanes are whole bytes, with their offsets.
    fn members(&mut self, ty: Type) -> Res<Option<Vec<(Type, usize)>>> {
        let (lane, len) = (self.module.scalar_type(ty), self.eval.len(ty).unwrap_or(0));
        if len > 1 << 20 {
            return Stop::Limit("the size of one value").err();
        }
        self.spend(len)?;
        if ty.is_vector() {
            let width = self.eval.width(lane)? as usize;
            return Ok(width.is_multiple_of(8).then(|| (0..len as usize).map(|at| (lane, at * width / 8)).collect()));
        }
        let member = |index| Ok((self.module.member_type(ty, index).unwrap_or(ty), self.member_offset(ty, index)?));
        (0..len).map(member).collect::<Res<_>>().map(Some)
    }

    fn decode(&mut self, object: ObjectId, offset: usize, ty: Type) -> Res<Val> {
        if !ty.is_aggregate() && !ty.is_vector() {
            return self.decode_scalar(object, offset, ty, self.eval.width(ty)?);
        }
        if let Some(members) = self.members(ty)? {
            let members = members.into_iter().map(|(ty, at)| self.decode(object, offset + at, ty));
            return Ok(Val::List(members.collect::<Res<_>>()?));
        }
        let width = self.module.bit_size(ty).unwrap_or(1) as u32;
        let Val::Scalar(whole) = self.decode_scalar(object, offset, ty, width)? else { return self.eval.poison(ty) };
        let packed = Packed { unknown: whole.mask(), doubt: whole.doubt(), poison: Int::zero(width), bits: whole.bits };
        self.eval.unpack(&packed, ty)
    }

    #[inline]
    fn decode_scalar(&mut self, object: ObjectId, offset: usize, ty: Type, width: u32) -> Res<Val> {
        let stored = &self.memory[object].bytes[offset..][..width.div_ceil(8) as usize];
        if self.eval.mode == Mode::Source && ty.is_int() && !width.is_multiple_of(8) && self.memory[object].is_written {
            // It is specified only after a store of the same type, which leaves the spare bits unknown.
            let last = stored[if self.module.layout.big_endian { 0 } else { stored.len() - 1 }];
            if last.mask >> 7 == 0 {
                return Ok(Val::any(width, Doubt::Undef));
            }
        }
        if !self.module.layout.big_endian && stored.iter().all(|byte| byte.mask == 0 && !byte.object.is_some()) {
            let scalar = Scalar::new(gather(stored, width, |byte| byte.bits));
            return Ok(if ty.is_ptr() { self.as_pointer(scalar)? } else { scalar }.into());
        }
        let mut bytes = Bytes::from_slice(stored);
        if self.module.layout.big_endian {
            bytes.reverse();
        }
        let bits = gather(&bytes, width, |byte| byte.bits);
        if let Some(object) = whole_pointer(&bytes).filter(|_| ty.is_ptr() || ty.is_int()) {
            let pointer = Scalar { object, guard: bytes[0].guard, ..Scalar::new(bits) };
            return Ok(if ty.is_ptr() { pointer } else { self.as_integer(pointer) }.into());
        }
        // Optimizers copy memory as wide integers, so one poison byte spoils the rest only in the source.
        let poison = bytes.iter().filter(|byte| byte.doubt.is_none()).count();
        if poison == bytes.len() || poison > 0 && self.eval.mode == Mode::Source {
            return Ok(Val::Poison);
        }
        let mut doubt = Doubt::Bits;
        for byte in &mut bytes {
            self.memory.expose(byte.object);
            if self.is_floating(byte.object) {
                byte.mask = 0xff;
            } else if byte.mask != 0 {
                doubt = doubt.max(byte.doubt.unwrap_or(Doubt::Undef));
            }
        }
        let scalar = Scalar::masked(bits, gather(&bytes, width, |byte| byte.mask), doubt);
        Ok(if ty.is_ptr() { self.as_pointer(scalar)? } else { scalar }.into())
    }

    pub fn encode(&mut self, object: ObjectId, offset: usize, value: &Val, ty: Type) -> Res<()> {
        let size = self.store_size(ty)? as usize;
        let Val::List(values) = value else {
            self.encode_scalar(object, offset, size, value);
            return Ok(());
        };
        let Some(members) = self.members(ty)? else {
            // A byte cannot be poison in part.
            let Packed { bits, unknown, poison, doubt } = self.eval.pack(value, ty)?;
            let doubt = if poison.is_zero() { doubt } else { self.eval.risk() };
            self.encode_scalar(object, offset, size, &Scalar::masked(bits, unknown.or(&poison), doubt).into());
            return Ok(());
        };
        if self.eval.mode != Mode::Target {
            self.memory[object].bytes[offset..][..size].fill(Byte::UNDEF);
        }
        members.into_iter().zip(&**values).try_for_each(|((ty, at), value)| self.encode(object, offset + at, value, ty))
    }

    #[inline]
    fn encode_scalar(&mut self, object: ObjectId, offset: usize, size: usize, value: &Val) {
        let bytes = &mut self.memory[object].bytes[offset..][..size];
        let Val::Scalar(scalar) = value else { return bytes.fill(Byte::POISON) };
        scatter(&scalar.bits, bytes, |byte, bits| *byte = Byte::known(bits));
        if scalar.object.is_some() {
            for (byte, left) in bytes.iter_mut().zip((0..size as u8).rev()) {
                *byte = Byte { object: scalar.object, guard: scalar.guard, part: (size as u8) << 4 | left, ..*byte };
            }
        } else if let Some(unknown) = &scalar.unknown {
            scatter(&unknown.mask, bytes, |byte, mask| (byte.mask, byte.doubt) = (mask, Some(scalar.doubt())));
        }
        if !scalar.width().is_multiple_of(8) && self.eval.mode == Mode::Source {
            bytes[size - 1].mask |= 0xff << (scalar.width() % 8);
        }
        if self.module.layout.big_endian {
            bytes.reverse();
        }
    }
}

/// The object that `bytes`, lowest first, point to, if they are all of one pointer and in order.
pub fn whole_pointer(bytes: &[Byte]) -> Option<ObjectId> {
    let (object, size) = (bytes[0].object, bytes.len());
    let is_in_place =
        |(byte, left): (&Byte, usize)| byte.object == object && usize::from(byte.part) == size << 4 | left;
    (object.is_some() && bytes.iter().zip((0..size).rev()).all(is_in_place)).then_some(object)
}
