//! Pointer arithmetic, comparison and conversion.

use inbounds_ir::{Flags, Int, IntPredicate, Opcode, Operation, Type, UnnamedAddr};

use super::Machine;
use super::guards::UNKNOWN_GUARD;
use crate::eval::{Mode, compare};
use crate::memory::{Object, Origin};
use crate::object_id::ObjectId;
use crate::stop::{Res, unsupported};
use crate::value::{Doubt, Scalar, Val};

/// The distance of a pointer from the start of an object. One below the start is huge.
#[inline]
pub fn offset_in(object: &Object, pointer: &Scalar) -> u64 {
    pointer.bits.low_word().wrapping_sub(object.base)
}

impl Machine<'_> {
    pub fn pointer_to(&self, object: ObjectId, ty: Type) -> Res<Val> {
        let (width, Object { base, size, .. }) = (self.eval.width(ty)?, &self.memory[object]);
        if width < 64 && (base + size) >> width != 0 {
            return unsupported(format!("an address beyond the range of {width}-bit pointers"));
        }
        Ok(Scalar { object, ..Scalar::new(Int::new(width, *base)) }.into())
    }

    /// Whether the validator must not rely on the object's address.
    #[inline]
    pub fn is_floating(&self, id: ObjectId) -> bool {
        self.is_validating()
            && id.is_some()
            && self.memory.get(id).is_none_or(|object| !matches!(object.origin, Origin::Input(_)))
    }

    /// One lane of a `getelementptr`.
    pub(super) fn element_pointer(&mut self, operation: &Operation, ty: Type, lane: &[Val]) -> Res<Val> {
        if lane.iter().any(|operand| operand.scalar().is_none()) {
            return Ok(Val::Poison);
        }
        let mut scalars = lane.iter().filter_map(Val::scalar);
        let Some(base) = scalars.clone().next() else { return Ok(Val::Poison) };
        let flags = operation.flags;
        if let Some(doubt) = scalars.clone().filter(|scalar| !scalar.is_known()).map(Scalar::doubt).max() {
            return Ok(Val::any(base.width(), if flags.is_empty() { doubt } else { self.eval.risk() }));
        }
        scalars.next();
        let (nuw, nusw) = (flags.contains(Flags::NUW), flags.contains(Flags::NUSW));
        let width = self.module.index_width(ty);
        let object = self.memory.get(base.object);
        let mut address = base.bits.zext_or_trunc(width);
        let (mut total, mut indexed) = (Int::zero(width), None::<Type>);
        let (mut wraps, mut address_wraps, mut moves) = (false, false, false);
        let mut distance = object.map_or(0, |object| offset_in(object, base));
        let mut is_outside = object.is_some_and(|object| distance > object.size);
        for Scalar { bits: index, .. } in scalars {
            let step = match indexed {
                Some(outer) if outer.is_struct() => {
                    indexed = self.module.member_type(outer, index.low_word());
                    Int::new(width, self.member_offset(outer, index.low_word())? as u64)
                }
                _ => {
                    let is_lane = indexed.is_some_and(Type::is_vector);
                    let element = indexed.and_then(|outer| self.module.member_type(outer, 0));
                    let element = *indexed.insert(element.unwrap_or(operation.element_type()));
                    if index.is_zero() {
                        continue;
                    }
                    let dropped = index.width().saturating_sub(width);
                    let stride = if is_lane { self.store_size(element)? } else { self.size_of(element)? };
                    let (count, size) = (index.sext_or_trunc(width), Int::new(width, stride));
                    wraps |= nusw && (index.sign_bits() <= dropped || count.smul_overflows(&size));
                    wraps |= nuw && (index.leading_zeros() < dropped || count.umul_overflows(&size));
                    count.mul(&size)
                }
            };
            moves |= !step.is_zero() || self.eval.mode == Mode::Source && !index.is_zero();
            wraps |= nusw && total.sadd_overflows(&step) || nuw && total.uadd_overflows(&step);
            let carries = address.uadd_overflows(&step);
            address_wraps |= nuw && carries || nusw && carries != step.is_negative();
            (total, address) = (total.add(&step), address.add(&step));
            distance = distance.wrapping_add(step.to_i64().unwrap_or(0) as u64);
            is_outside |= object.is_some_and(|object| distance > object.size);
        }
        let in_bounds = flags.contains(Flags::INBOUNDS) && moves;
        let is_null = base.is_null() && ty == Type::PTR;
        if wraps || in_bounds && (is_outside || is_null) {
            return Ok(Val::Poison);
        }
        // Without the object's bounds or its true address, the promise can be neither confirmed nor refuted.
        let is_open = in_bounds && object.is_none() || (nuw || nusw) && is_outside && self.is_floating(base.object);
        if is_open && self.is_validating() {
            return Ok(Val::any(base.width(), Doubt::Poison));
        }
        if address_wraps {
            return Ok(Val::Poison);
        }
        let kept = base.bits.and(&Int::high_bits(base.width(), base.width().saturating_sub(width)));
        Ok(Scalar { bits: kept.or(&address.zext_or_trunc(base.width())), ..base.clone() }.into())
    }

    pub fn compare_pointers(&self, predicate: IntPredicate, flags: Flags, ty: Type, left: &Val, right: &Val) -> Val {
        let (Val::Scalar(a), Val::Scalar(b)) = (left, right) else { return Val::Poison };
        if !self.is_floating(a.object) && !self.is_floating(b.object) {
            return compare(predicate, flags, left, right);
        }
        let within = |pointer: &Scalar, slack: u64| {
            let object = self.memory.get(pointer.object)?;
            let is_weak = matches!(object.origin, Origin::Global(id) if self.is_missing(id));
            (offset_in(object, pointer) < object.size + slack && !is_weak).then_some(object)
        };
        let may_merge = |object: &Object| match object.origin {
            Origin::Global(id) => {
                self.module.global(id).unnamed_addr != UnnamedAddr::No || self.module.is_interposable(id)
            }
            _ => !object.is_alive,
        };
        let is_distinct = |pointer| within(pointer, 0).is_some_and(|object| !may_merge(object));
        let is_decided = if !a.is_known() || !b.is_known() || !flags.is_empty() || predicate.is_signed() {
            false
        } else if a.object == b.object {
            predicate.is_equality() || within(a, 1).is_some() && within(b, 1).is_some()
        } else if a.is_null() || b.is_null() {
            ty == Type::PTR && (within(a, 1).is_some() || within(b, 1).is_some())
        } else {
            predicate.is_equality() && is_distinct(a) && is_distinct(b)
        };
        match () {
            () if is_decided => compare(predicate, flags, left, right),
            () if flags.is_empty() => Val::any(1, a.doubt().max(b.doubt())),
            () => Val::any(1, Doubt::Poison),
        }
    }

    pub(super) fn cast_pointer(&mut self, opcode: Opcode, value: &Val, from: Type, to: Type) -> Res<Val> {
        let Val::Scalar(scalar) = value else { return Ok(Val::Poison) };
        if matches!(opcode, Opcode::PtrToInt | Opcode::PtrToAddr) {
            self.note_capture(value);
        }
        let width = self.eval.width(to)?;
        let resized = |scalar: Scalar| {
            if scalar.width() == width { scalar } else { scalar.rearranged(|bits| bits.zext_or_trunc(width)) }
        };
        Ok(match opcode {
            Opcode::IntToPtr => self.as_pointer(resized(scalar.clone()))?,
            Opcode::AddrSpaceCast => {
                let keeps_object = self.memory.get(scalar.object).is_some_and(|object| {
                    offset_in(object, scalar) <= object.size && scalar.bits.leading_zeros() + width > scalar.width()
                });
                if self.is_validating() && !keeps_object {
                    return Ok(Val::any(width, scalar.doubt()));
                }
                Scalar { object: scalar.object, guard: scalar.guard, ..resized(scalar.clone()) }
            }
            Opcode::PtrToAddr if self.module.index_width(from) < scalar.width() => {
                let address_width = self.module.index_width(from);
                resized(self.as_integer(scalar.clone()).rearranged(|bits| bits.trunc(address_width)))
            }
            _ => resized(self.as_integer(scalar.clone())),
        }
        .into())
    }

    /// The address of a pointer. It keeps the provenance, since optimizers copy pointers as integers.
    pub fn as_integer(&mut self, pointer: Scalar) -> Scalar {
        let Scalar { object, .. } = pointer;
        self.memory.expose(object);
        let guard = if pointer.guard == 0 { 0 } else { UNKNOWN_GUARD };
        if !self.is_floating(object) || !pointer.is_known() {
            return Scalar { guard, ..pointer };
        }
        let known = self.memory.get(object).map_or(0, |object| object.align.trailing_zeros()).min(pointer.width() - 1);
        Scalar {
            object,
            guard,
            ..Scalar::masked(pointer.bits.clone(), Int::low_bits(pointer.width(), known).not(), Doubt::Bits)
        }
    }

    pub fn as_pointer(&mut self, integer: Scalar) -> Res<Scalar> {
        if integer.object.is_some() {
            return Ok(Scalar { unknown: None, ..integer });
        }
        if !integer.is_known() || integer.bits.is_zero() {
            return Ok(integer);
        }
        let address = integer.bits.low_word();
        let object = if self.is_validating() { self.input_at(address)? } else { self.memory.exposed_at(address) };
        let guard = if self.guards.count() == 0 { 0 } else { UNKNOWN_GUARD };
        Ok(Scalar { object: object.unwrap_or(ObjectId::NONE), guard, ..integer })
    }

    /// Whether a pointer has the alignment wherever its object lies.
    #[inline]
    pub fn is_aligned(&self, pointer: &Scalar, align: u64) -> bool {
        pointer.bits.low_word() & (align - 1) == 0
            && (!self.is_floating(pointer.object) || self.memory.get(pointer.object).is_none_or(|it| it.align >= align))
    }

    pub(super) fn mask_pointer(&self, pointer: &Val, mask: &Val) -> Val {
        let (Val::Scalar(pointer), Val::Scalar(mask)) = (pointer, mask) else { return Val::Poison };
        let cleared = mask.bits.not().zext_or_trunc(pointer.width());
        let align = self.memory.get(pointer.object).map_or(1, |object| object.align);
        if !pointer.is_known() || !mask.is_known() || self.is_floating(pointer.object) && cleared.low_word() >= align {
            return Val::any(pointer.width(), pointer.doubt().max(mask.doubt()));
        }
        Scalar { bits: pointer.bits.and(&cleared.not()), ..pointer.clone() }.into()
    }

    /// `pointer` moved by some bytes, with no promises.
    pub fn advanced(pointer: &Val, bytes: u64) -> Val {
        let Val::Scalar(pointer) = pointer else { return Val::Poison };
        Scalar { bits: pointer.bits.add(&Int::new(pointer.width(), bytes)), ..pointer.clone() }.into()
    }
}
