//! Allocated objects and their bytes.

use std::collections::BTreeMap;

use inbounds_ir::GlobalId;

use crate::machine::Shadow;
use crate::object_id::{ObjectId, SLOT_BITS};
use crate::stop::{Res, Stop};
use crate::value::Doubt;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Byte {
    pub bits: u8,
    /// The bits that are not known. All are set in a poison byte.
    pub mask: u8,
    /// `None` for poison.
    pub doubt: Option<Doubt>,
    /// In a pointer to `object`: its size, in the high four bits, and how many of its bytes are above this one.
    pub part: u8,
    pub object: ObjectId,
    /// That of the pointer.
    pub guard: u32,
}

impl Byte {
    pub const POISON: Byte = Byte { mask: 0xff, doubt: None, ..Byte::known(0) };
    pub const UNDEF: Byte = Byte { mask: 0xff, doubt: Some(Doubt::Undef), ..Byte::known(0) };

    #[inline]
    pub const fn known(bits: u8) -> Byte {
        Byte { bits, mask: 0, doubt: Some(Doubt::Bits), part: 0, object: ObjectId::NONE, guard: 0 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Origin {
    Stack,
    Heap,
    Global(GlobalId),
    /// The target of a `blockaddress`.
    Label,
    Errno,
    /// Memory that the validator hands to a function. Only these objects have the same address on both sides.
    Input(u32),
}

pub struct Object {
    id: ObjectId,
    pub origin: Origin,
    pub base: u64,
    pub size: u64,
    pub align: u64,
    /// Counts up with each allocation.
    pub serial: u64,
    /// Globals and inputs get their bytes at the first access.
    pub bytes: Vec<Byte>,
    pub is_constant: bool,
    /// False for a stack object outside its lifetime markers.
    pub is_alive: bool,
    pub is_written: bool,
    /// How often `setjmp` had been called before the last write that was not volatile.
    pub changed_after_jumps: u64,
    pub shadow: Option<Box<Shadow>>,
    is_exposed: bool,
}

impl Object {
    pub fn is_global(&self) -> bool {
        matches!(self.origin, Origin::Global(_))
    }

    pub fn forget_accesses(&mut self) {
        if let Some(shadow) = &mut self.shadow {
            shadow.forget_accesses();
        }
    }
}

pub struct Memory {
    objects: Vec<Object>,
    free: Vec<ObjectId>,
    /// The objects that an integer can be turned into a pointer to, by their addresses.
    exposed: BTreeMap<u64, ObjectId>,
    pub serial: u64,
    pub stack_top: u64,
    heap_top: u64,
    room: u64,
}

/// Inputs lie below the stack, and the heap and the globals above it.
pub const STACK_START: u64 = 0x2000_0000;
const HEAP_START: u64 = 0x6000_0000;

impl Memory {
    pub fn new(room: u64) -> Memory {
        let (objects, free, exposed) = Default::default();
        Memory { objects, free, exposed, serial: 0, stack_top: STACK_START, heap_top: HEAP_START, room }
    }

    pub fn has_room(&self, size: u64) -> bool {
        size <= self.room
    }

    /// Counts `size` bytes against the limit.
    pub fn reserve(&mut self, size: u64) -> Res<()> {
        let Some(room) = self.room.checked_sub(size) else { return Stop::Limit("memory").err() };
        self.room = room;
        Ok(())
    }

    /// An object that has an address but no bytes yet.
    pub fn allocate(&mut self, origin: Origin, size: u64, align: u64) -> Res<ObjectId> {
        let (top, end) = match origin {
            Origin::Stack => (&mut self.stack_top, HEAP_START),
            _ => (&mut self.heap_top, 1 << 62),
        };
        let base = top.next_multiple_of(align);
        // The gap keeps the end of one object from being the start of the next.
        match base.checked_add(size).filter(|&last| last < end) {
            Some(last) => *top = last + 1,
            None => return Stop::Limit("memory").err(),
        }
        self.allocate_at(origin, base, size, align)
    }

    pub fn allocate_at(&mut self, origin: Origin, base: u64, size: u64, align: u64) -> Res<ObjectId> {
        let id = self.free.pop().unwrap_or(ObjectId::first_in(self.objects.len()));
        if self.objects.len() + 2 >= 1 << SLOT_BITS {
            return Stop::Limit("the number of objects").err();
        }
        self.serial += 1;
        let object = Object {
            id,
            origin,
            base,
            size,
            align,
            serial: self.serial,
            bytes: Vec::new(),
            is_constant: false,
            is_alive: true,
            is_written: false,
            changed_after_jumps: 0,
            shadow: None,
            is_exposed: false,
        };
        match self.objects.get_mut(id.slot()) {
            Some(slot) => *slot = object,
            None => self.objects.push(object),
        }
        Ok(id)
    }

    pub fn release(&mut self, id: ObjectId) {
        let Some(object) = self.objects.get_mut(id.slot()).filter(|object| object.id == id) else { return };
        object.id = ObjectId::NONE;
        object.shadow = None;
        self.room += std::mem::take(&mut object.bytes).len() as u64;
        if object.is_exposed {
            self.exposed.remove(&object.base);
        }
        // A slot whose count is used up is retired, so that no dangling pointer ever comes back to life.
        self.free.extend(id.successor());
    }

    /// Makes a global get its bytes anew at the next access.
    pub fn forget_bytes(&mut self, id: ObjectId) {
        self.room += std::mem::take(&mut self[id].bytes).len() as u64;
        self[id].is_written = false;
        self[id].forget_accesses();
    }

    /// `None` once the object is released.
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.objects.get(id.slot()).filter(|object| object.id == id)
    }

    pub fn expose(&mut self, id: ObjectId) {
        if self.get(id).is_some_and(|object| !object.is_exposed) {
            self[id].is_exposed = true;
            self.exposed.insert(self[id].base, id);
        }
    }

    pub fn exposed_at(&self, address: u64) -> Option<ObjectId> {
        let (base, &id) = self.exposed.range(..=address).next_back()?;
        (address - base <= self[id].size).then_some(id)
    }

    pub fn live(&self) -> impl Iterator<Item = (ObjectId, &Object)> {
        self.objects.iter().filter(|object| object.id.is_some()).map(|object| (object.id, object))
    }
}

/// For an object that is known not to be released.
impl std::ops::Index<ObjectId> for Memory {
    type Output = Object;

    #[inline]
    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id.slot()]
    }
}

impl std::ops::IndexMut<ObjectId> for Memory {
    #[inline]
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.slot()]
    }
}
