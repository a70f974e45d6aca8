//! The identity of an object in memory, which each pointer carries.

pub const SLOT_BITS: u32 = 22;

/// A slot of the table of objects and, above it, how often the slot was used before.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ObjectId(u32);

impl ObjectId {
    pub const NONE: ObjectId = ObjectId(0);

    #[inline]
    pub fn is_some(self) -> bool {
        self != ObjectId::NONE
    }

    #[inline]
    pub fn slot(self) -> usize {
        ((self.0 & ((1 << SLOT_BITS) - 1)) as usize).wrapping_sub(1)
    }

    /// For the first object in a slot.
    pub fn first_in(slot: usize) -> ObjectId {
        ObjectId(slot as u32 + 1)
    }

    /// For the next object in the same slot. `None` once the slot is worn out.
    pub fn successor(self) -> Option<ObjectId> {
        self.0.checked_add(1 << SLOT_BITS).map(ObjectId)
    }
}
