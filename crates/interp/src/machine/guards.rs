//! Which restricted parameters a pointer is based on.
//!
//! A parameter that restricts accesses or captures gets a number, its guard, which all pointers made from it carry. The
//! number is odd if those pointers allow no access once the function has returned.

use std::ops::Range;

use inbounds_ir::{Access, AttrKind, AttrSetData, Capture, Function, MemoryKind};

use super::Machine;
use super::unwritten::Unwritten;
use crate::eval::Mode;
use crate::object_id::ObjectId;
use crate::stop::Res;
use crate::value::{Scalar, Val};

/// The guard of a pointer that was made from an integer, and so may be based on any parameter.
pub const UNKNOWN_GUARD: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Based,
    NotBased,
    Unknown,
}

struct Guard {
    number: u32,
    /// The guard of the pointer that was passed.
    parent: u32,
    allowed: Access,
    object: ObjectId,
    /// Whether the parameter is `noalias`.
    is_exclusive: bool,
    unwritten: Unwritten,
    /// The nearest guard above this one that waited for writes when this was made, or 0.
    unwritten_parent: u32,
}

#[derive(Default)]
pub struct Guards {
    /// Those of the running functions, by rising number.
    active: Vec<Guard>,
    last_number: u32,
}

fn is_uncaptured(guard: u32) -> bool {
    guard % 2 == 1 && guard != UNKNOWN_GUARD
}

impl Guards {
    fn find(&self, number: u32) -> Option<&Guard> {
        self.active.binary_search_by_key(&number, |guard| guard.number).ok().map(|at| &self.active[at])
    }

    pub fn count(&self) -> usize {
        self.active.len()
    }

    pub fn allowed(&self, number: u32) -> Access {
        let afterwards = if is_uncaptured(number) { Access::empty() } else { Access::READ_WRITE };
        self.find(number).map_or(afterwards, |guard| guard.allowed)
    }

    /// Whether a load of these addresses finds poison, since they have to be written through the pointer first.
    #[inline]
    pub fn hides(&self, number: u32, bytes: &Range<u64>) -> bool {
        number != 0 && self.find(number).is_some_and(|guard| guard.unwritten.overlaps(bytes))
    }

    #[inline]
    pub fn note_write(&mut self, mut number: u32, bytes: &Range<u64>) {
        if number == UNKNOWN_GUARD {
            self.active.iter_mut().for_each(|guard| guard.unwritten.remove(bytes));
        }
        while let Ok(at) = self.active.binary_search_by_key(&number, |guard| guard.number) {
            self.active[at].unwritten.remove(bytes);
            number = self.active[at].unwritten_parent;
        }
    }

    /// Whether a pointer with the guard `number` is based on the parameter with the guard `parameter`.
    pub fn basis(&self, mut number: u32, parameter: u32) -> Basis {
        while number > parameter {
            let Some(guard) = self.find(number) else { return Basis::Unknown };
            number = guard.parent;
        }
        if number == parameter { Basis::Based } else { Basis::NotBased }
    }

    /// The objects of the `noalias` parameters, less those among the first `skipped` guards.
    pub fn exclusive_objects(&self, skipped: usize) -> impl Iterator<Item = ObjectId> {
        self.active.iter().skip(skipped).filter(|guard| guard.is_exclusive).map(|guard| guard.object)
    }

    /// Gives a result back the guard that it had before all but the first `kept` guards were made.
    pub fn unwrap_result(&self, result: &mut Val, kept: usize) {
        let Val::Scalar(pointer) = result else { return };
        for guard in self.active[kept..].iter().rev() {
            if guard.number == pointer.guard {
                pointer.guard = guard.parent;
            }
        }
    }
}

impl Machine<'_> {
    /// Applies the attributes of the parameter `index` of a function that is being entered.
    pub(super) fn guard_argument(
        &mut self,
        pointer: &mut Scalar,
        function: &Function,
        index: usize,
        sets: &[&AttrSetData],
    ) {
        let has = |kind| sets.iter().any(|set| set.has(kind));
        let inherited = self.guards.allowed(pointer.guard);
        let mut allowed = match () {
            () if has(AttrKind::ReadNone) => Access::empty(),
            () if has(AttrKind::ReadOnly) => inherited & Access::READ,
            () => inherited,
        };
        let effects = self.module.function_attrs(self.module.function_info(function.id()).attrs).memory();
        let on_arguments = effects.get(MemoryKind::Argument);
        // What is only written may be read back. Releases differ on whether a copy counts as an argument's memory.
        if !on_arguments.contains(Access::WRITE) && (!has(AttrKind::ByVal) || self.eval.mode == Mode::Source) {
            allowed &= on_arguments;
        }
        let captures = |set: &&AttrSetData| set.captures().other | set.captures().returned;
        let is_uncaptured = sets.iter().any(|set| !captures(set).intersects(Capture::PROVENANCE));
        if let Some(world) = &mut self.world {
            world.has_unchecked_attribute |= has(AttrKind::Captures);
        }
        let is_exclusive = has(AttrKind::NoAlias)
            && self.memory.get(pointer.object).is_some()
            && !self.was_exclusive_before(function, index);
        let unwritten = Unwritten::new(pointer.bits.low_word(), sets);
        let is_restricted = allowed != inherited || is_exclusive || is_uncaptured || !unwritten.is_empty();
        if !is_restricted || self.guards.last_number >= UNKNOWN_GUARD - 3 {
            return;
        }
        self.guards.last_number += 2;
        let number = self.guards.last_number + u32::from(is_uncaptured);
        let above = self.guards.find(pointer.guard);
        let unwritten_parent =
            above.map_or(0, |it| if it.unwritten.is_empty() { it.unwritten_parent } else { it.number });
        let (parent, object) = (pointer.guard, pointer.object);
        self.guards.active.push(Guard { number, parent, allowed, object, is_exclusive, unwritten, unwritten_parent });
        pointer.guard = number;
        if is_exclusive {
            self.begin_exclusive(pointer.object, number);
        }
    }

    /// Whether this is the new module, and the parameter was `noalias` in the old one too. It has then been checked
    /// there, and a load that an optimizer has speculated since does no harm.
    fn was_exclusive_before(&self, function: &Function, index: usize) -> bool {
        let Some(world) = self.world.as_ref().filter(|_| self.eval.mode == Mode::Target) else { return false };
        let before = world.before;
        let old = before.lookup(before.sym(self.module.name(function.id()))).and_then(|id| before.body(id));
        old.is_some_and(|old| before.param_attrs(before.function_info(old.id()).attrs, index).has(AttrKind::NoAlias))
    }

    /// The LangRef does not say what follows from a capture that a parameter forbids, so such a run shows nothing.
    pub fn note_capture(&mut self, value: &Val) {
        if let Some(world) = &mut self.world {
            world.may_be_undefined |= value.any_leaf(&|leaf| leaf.scalar().is_some_and(|it| is_uncaptured(it.guard)));
        }
    }

    /// Takes it that an external function writes all that the pointer leads to.
    pub fn note_external_write(&mut self, pointer: &Scalar) {
        self.guards.note_write(pointer.guard, &(0..u64::MAX));
    }

    /// At a return, makes `undef` what the parameters after the first `kept` guards were to initialize and have not.
    pub(super) fn spoil_uninitialized(&mut self, kept: usize) -> Res<()> {
        for at in kept..self.guards.active.len() {
            let Guard { object, ref unwritten, .. } = self.guards.active[at];
            for range in unwritten.neglected().to_vec() {
                let Some(base) = self.memory.get(object).filter(|it| !it.is_constant).map(|it| it.base) else {
                    continue;
                };
                self.fill(object)?;
                let (byte, object) = (self.uninitialized(), &mut self.memory[object]);
                let offset = |address: u64| address.saturating_sub(base).min(object.size) as usize;
                let bytes = offset(range.start)..offset(range.end);
                object.bytes.get_mut(bytes).unwrap_or_default().fill(byte);
                object.is_written = true;
            }
        }
        Ok(())
    }

    /// Ends all but the first `kept` guards.
    pub(super) fn release_guards(&mut self, kept: usize) {
        while self.guards.active.len() > kept {
            if let Some(Guard { is_exclusive: true, object, .. }) = self.guards.active.pop() {
                self.end_exclusive(object);
            }
        }
    }
}
