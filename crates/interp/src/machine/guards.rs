//! Which restricted parameters a pointer is based on.
//!
//! A `readonly`, `readnone` or `noalias` parameter gets a number, its guard, which all pointers made from it carry.

use inbounds_ir::{Access, AttrKind, AttrSetData, Function};

use super::Machine;
use crate::eval::Mode;
use crate::object_id::ObjectId;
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
    /// The object that a `noalias` parameter points to.
    exclusive: Option<ObjectId>,
}

#[derive(Default)]
pub struct Guards {
    /// Those of the running functions, by rising number.
    active: Vec<Guard>,
    last_number: u32,
}

impl Guards {
    fn find(&self, number: u32) -> Option<&Guard> {
        self.active.binary_search_by_key(&number, |guard| guard.number).ok().map(|at| &self.active[at])
    }

    pub fn count(&self) -> usize {
        self.active.len()
    }

    pub fn allowed(&self, number: u32) -> Access {
        self.find(number).map_or(Access::READ_WRITE, |guard| guard.allowed)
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
        self.active.iter().skip(skipped).filter_map(|guard| guard.exclusive)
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
        // A read of `writeonly` memory is allowed where nobody can observe it.
        let allowed = match () {
            () if has(AttrKind::ReadNone) => Access::empty(),
            () if has(AttrKind::ReadOnly) => inherited & Access::READ,
            () => inherited,
        };
        if let Some(world) = &mut self.world {
            world.has_unchecked_attribute |=
                has(AttrKind::WriteOnly) || has(AttrKind::Captures) || has(AttrKind::Initializes);
        }
        let is_exclusive = has(AttrKind::NoAlias)
            && self.memory.get(pointer.object).is_some()
            && !self.was_exclusive_before(function, index);
        if allowed == inherited && !is_exclusive || self.guards.last_number == UNKNOWN_GUARD - 1 {
            return;
        }
        self.guards.last_number += 1;
        let number = self.guards.last_number;
        let exclusive = is_exclusive.then_some(pointer.object);
        self.guards.active.push(Guard { number, parent: pointer.guard, allowed, exclusive });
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

    /// Ends all but the first `kept` guards.
    pub(super) fn release_guards(&mut self, kept: usize) {
        while self.guards.active.len() > kept {
            if let Some(Guard { exclusive: Some(object), .. }) = self.guards.active.pop() {
                self.end_exclusive(object);
            }
        }
    }
}
