//! Loads, stores and copies, and the bytes of values.

use inbounds_ir::{Access, Capture, Inst, Type};

use super::operation::any_poison;
use super::pointer::{is_local, locals_of};
use super::{Encoder, lane_types};
use crate::smt::{Op, Term};
use crate::world::{Byte, Change, Contents, Lane, Res, Side, local_index, unsupported};

const DEAD_STACK: &str = "a stack object is read outside its lifetime";
const COPIED_AS_INTEGER: &str = "memory that holds pointers or some poison is copied as an integer";

impl Encoder<'_> {
    pub(super) fn store_size(&self, ty: Type) -> Res<u64> {
        self.m.store_size(ty).map_or_else(|| unsupported("a type of no fixed size"), Ok)
    }

    pub(super) fn size(&self, bytes: u64) -> Term {
        Term::int(self.world.pointer_bits, bytes)
    }

    pub(super) fn is_dereferenceable(&mut self, pointer: Lane, size: Term) -> Term {
        self.world.is_in_bounds(pointer, size) & (self.is_alive(pointer) | self.is_on_stack(pointer))
    }

    pub(super) fn is_writable(&self, pointer: Lane) -> Term {
        let is_writable =
            |object| if local_index(object).is_some() { Term::bool(true) } else { !self.world.is_constant(object) };
        pointer.object.map_leaves(is_writable)
    }

    /// Checks an access by `inst` through a pointer that is known to be defined. One of no bytes is always allowed.
    pub(super) fn touch(&mut self, inst: Inst, pointer: Lane, size: Term, access: Access) -> Res<()> {
        let is_inside = self.world.is_in_bounds(pointer, size);
        let is_allowed = if access == Access::WRITE {
            self.is_alive(pointer) & self.is_writable(pointer)
        } else {
            self.world.read_objects.extend(pointer.object.leaves());
            let is_dead_stack = self.is_on_stack(pointer) & !self.is_alive(pointer);
            let is_strict = if is_dead_stack.is_false() { is_dead_stack } else { self.world.disputed(DEAD_STACK) };
            self.is_alive(pointer) | (is_dead_stack & !is_strict)
        };
        self.undefined_if(!size.is(0) & !(is_inside & is_allowed));
        self.check_promises(inst, pointer, size, access)
    }

    pub(super) fn is_on_stack(&self, pointer: Lane) -> Term {
        let on_stack = locals_of(pointer).into_iter().filter(|&(index, _)| !self.world.locals[index].is_heap);
        Term::any(on_stack.map(|(_, is_it)| is_it))
    }

    /// The offset and the type of each scalar.
    fn scalars_in_memory(&self, ty: Type, start: u64, found: &mut Vec<(u64, Type)>) -> Res<()> {
        if ty.is_aggregate() {
            for index in 0..self.m.member_count(ty).unwrap_or(0) {
                let (Some(member), Some(offset)) = (self.m.member_type(ty, index), self.m.member_offset(ty, index))
                else {
                    return unsupported("a type of no fixed size");
                };
                self.scalars_in_memory(member, start + offset, found)?;
            }
            return Ok(());
        }
        let lanes = lane_types(self.m, ty)?;
        let width = self.width(lanes[0]);
        if ty.is_vector() && !width.is_multiple_of(8) {
            return unsupported("a vector in memory whose lanes are not whole bytes");
        }
        found.extend(lanes.into_iter().zip(0..).map(|(lane, index)| (start + index * u64::from(width / 8), lane)));
        Ok(())
    }

    /// `spare` gives the bits that fill up the last byte of a scalar.
    pub(super) fn bytes_of(&mut self, lanes: &[Lane], ty: Type, spare: fn(&mut Self, u32) -> Term) -> Res<Vec<Byte>> {
        let mut scalars = Vec::new();
        self.scalars_in_memory(ty, 0, &mut scalars)?;
        let mut bytes = vec![Byte::uninitialized(); self.store_size(ty)? as usize];
        for (&lane, (offset, _)) in lanes.iter().zip(scalars) {
            let (mut bits, count) = (lane.bits.exact(), lane.bits.width().div_ceil(8));
            let is_undef = matches!(bits.node().op, Op::Choice { is_undef: true, .. }) && lane.poison.is_false();
            if bits.width() < 8 * count {
                bits = spare(self, 8 * count - bits.width()).concat(bits);
            }
            for index in (0..count).filter(|_| !is_undef) {
                let place = if self.m.layout.big_endian { count - 1 - index } else { index };
                bytes[offset as usize + place as usize] = Byte::of(Lane { bits: bits.extract(8 * index, 8), ..lane });
            }
        }
        Ok(bytes)
    }

    /// A byte as an integer, without a check of the access.
    pub(super) fn read_byte(&mut self, pointer: Lane) -> Lane {
        let Byte { mut lane, is_uninitialized } = self.world.read(self.state.memory, pointer);
        if !is_uninitialized.is_false() {
            lane.bits = is_uninitialized.select(self.undef(8), lane.bits);
        }
        lane
    }

    pub(super) fn read_scalar(&mut self, pointer: Lane, ty: Type) -> Lane {
        let width = self.width(ty);
        let mut places: Vec<Lane> = (0..width.div_ceil(8)).map(|index| pointer.advanced(index.into())).collect();
        if self.m.layout.big_endian {
            places.reverse();
        }
        let is_blank = |&place: &Lane| self.world.read(self.state.memory, place).is_uninitialized.is_true();
        if places.iter().all(is_blank) {
            return Lane::defined(self.undef(width));
        }
        let bytes: Vec<Lane> = places.into_iter().map(|place| self.read_byte(place)).collect();
        let bits = bytes[1..].iter().fold(bytes[0].bits, |low, high| high.bits.concat(low)).extract(0, width);
        let value = Lane::new(bits, any_poison(&bytes));
        if ty.is_ptr() {
            let Lane { object, param, .. } = bytes[0];
            let is_whole =
                Term::all(bytes.iter().map(|byte| byte.object.equals(object))) & (!object.is(0) | bits.is(0));
            if is_whole.is_true() {
                return Lane { object, param, ..value };
            }
            let is_forged = !is_whole & !value.poison;
            self.doubt_if(is_forged, "a pointer is loaded from bytes that hold none");
            let is_strict = self.world.disputed("a pointer is loaded from bytes that hold none");
            return Lane::select(
                is_whole,
                Lane { object, param, ..value },
                self.with_any_provenance(value).or_poison(is_strict),
            );
        }
        let has_pointer = Term::any(bytes.iter().map(|byte| !byte.object.is(0) & !byte.poison));
        if self.side == Side::Target {
            let is_spoilt = value.poison & !Term::all(bytes.iter().map(|byte| byte.poison));
            self.doubt_if(is_spoilt, COPIED_AS_INTEGER);
        }
        self.doubt_if(has_pointer, COPIED_AS_INTEGER);
        for &byte in &bytes {
            // Only this function's own pointers can be news to anyone.
            let has_own_pointer = is_local(byte) | !byte.param.is(0);
            self.escape_if(has_own_pointer, byte);
        }
        let mut is_punned = Term::bool(false);
        if !has_pointer.is_false() {
            is_punned |= has_pointer & self.world.disputed(COPIED_AS_INTEGER);
        }
        if !width.is_multiple_of(8) {
            let is_own_store =
                matches!(bytes[bytes.len() - 1].bits.matching(&Op::Concat), Some([_, low]) if low.width() == width % 8);
            is_punned |=
                !Term::bool(is_own_store) & self.world.disputed("an integer of odd width is loaded from another");
        }
        value.or_poison(is_punned)
    }

    fn checked_pointer(&mut self, inst: Inst, index: usize, ty: Type, access: Access) -> Res<Lane> {
        let size = self.size(self.store_size(ty)?);
        if size.is_false() {
            self.doubt("an access of no bytes is not checked");
            return Ok(self.operand(self.f.operand(inst, index))?[0]);
        }
        let pointer = self.definite_operand(self.f.operand(inst, index))?;
        self.undefined_if(!self.world.is_aligned(pointer, self.f.operation(inst).align().bytes()));
        self.touch(inst, pointer, size, access)?;
        Ok(pointer)
    }

    pub(super) fn load_instruction(&mut self, inst: Inst) -> Res<Vec<Lane>> {
        let ty = self.f.result_type(inst);
        lane_types(self.m, ty)?;
        let mut scalars = Vec::new();
        self.scalars_in_memory(ty, 0, &mut scalars)?;
        let pointer = self.checked_pointer(inst, 0, ty, Access::READ)?;
        let lanes = scalars.into_iter().map(|(offset, ty)| self.read_scalar(pointer.advanced(offset), ty)).collect();
        self.apply_metadata(inst, lanes)
    }

    pub(super) fn store_instruction(&mut self, inst: Inst) -> Res<()> {
        let value = self.f.operand(inst, 0);
        let (ty, lanes) = (self.type_of(value), self.operand(value)?);
        let pointer = self.checked_pointer(inst, 1, ty, Access::WRITE)?;
        let mut bytes = self.bytes_of(&lanes, ty, Self::undef)?;
        let size = self.size(bytes.len() as u64);
        if ty.is_aggregate() && bytes.contains(&Byte::uninitialized()) {
            let is_strict = !self.world.disputed("padding may be taken for poison");
            for byte in bytes.iter_mut().filter(|byte| **byte == Byte::uninitialized()) {
                *byte = Byte { lane: byte.lane.or_poison(is_strict), is_uninitialized: !is_strict };
            }
        }
        let is_outside = self.is_seen_outside(pointer);
        for &lane in &lanes {
            self.note_capture(lane, Capture::all(), is_outside, true);
            self.note_capture(lane, Capture::all(), !is_outside, false);
            self.escape_if(is_outside, lane);
            if !is_outside.is_true() {
                locals_of(lane).into_iter().for_each(|(index, _)| self.world.locals[index].is_stored = true);
                self.has_stored_param |= !lane.param.is_false();
            }
        }
        if self.side == Side::Source {
            for (index, is_it) in locals_of(pointer) {
                let is_part = Term::bool(lanes.len() > 1) | !self.world.locals[index].size.equals(size);
                let is_spreading = is_it & is_part & any_poison(&lanes) & !Term::bool(self.world.locals[index].is_heap);
                self.doubt_if(is_spreading, "poison spreads within a stack object that becomes one integer");
            }
        }
        self.write(pointer, size, Contents::Bytes(bytes.into()))
    }

    fn is_seen_outside(&self, pointer: Lane) -> Term {
        pointer
            .object
            .map_leaves(|object| local_index(object).map_or(Term::bool(true), |index| self.has_escaped(index)))
    }

    pub(super) fn write(&mut self, pointer: Lane, size: Term, contents: Contents) -> Res<()> {
        if !size.is_false() {
            self.state.memory =
                self.world.change(Change::Write { before: self.state.memory, pointer, size, contents })?;
        }
        Ok(())
    }

    /// A pointer that must be defined unless no bytes are accessed through it.
    pub(super) fn touch_range(&mut self, inst: Inst, pointer: Lane, size: Term, access: Access) -> Res<Lane> {
        let is_reached = self.state.is_reached;
        self.state.is_reached = is_reached & !size.is(0);
        let pointer = self.require_defined(&[pointer])[0];
        self.state.is_reached = is_reached;
        self.touch(inst, pointer, size, access)?;
        Ok(pointer)
    }

    /// A number of bytes, at the width of pointers.
    pub(super) fn length(&mut self, lane: Lane) -> Term {
        let bits = self.require_defined(&[lane])[0].bits;
        let length = bits.zext(self.world.pointer_bits);
        self.undefined_if(!length.zext(bits.width()).equals(bits));
        length
    }

    pub(super) fn copy(&mut self, inst: Inst, args: &[Lane], may_overlap: bool) -> Res<()> {
        let size = self.length(args[2]);
        let from = self.touch_range(inst, args[1], size, Access::READ)?;
        let to = self.touch_range(inst, args[0], size, Access::WRITE)?;
        if !may_overlap {
            let is_near = (to.bits - from.bits).ult(size) | (from.bits - to.bits).ult(size);
            self.undefined_if(to.object.equals(from.object) & !to.bits.equals(from.bits) & is_near);
        }
        self.escape_stored_if(is_local(from) & self.is_seen_outside(to));
        self.write(to, size, Contents::Copy(from))
    }

    pub(super) fn fill(&mut self, inst: Inst, args: &[Lane]) -> Res<()> {
        let size = self.length(args[2]);
        let to = self.touch_range(inst, args[0], size, Access::WRITE)?;
        let byte = self.bytes_of(&args[1..2], Type::I8, Self::undef)?[0];
        self.write(to, size, Contents::Fill(byte))
    }
}
