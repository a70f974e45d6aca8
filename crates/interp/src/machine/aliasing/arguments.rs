//! `noalias` parameters. Bytes that are written during the call are reached either through the parameter or without it.

use super::history::Relation;
use super::{CHECKED_LEVELS, Touch};
use crate::machine::Machine;
use crate::machine::guards::Basis;
use crate::object_id::ObjectId;
use crate::stop::{Res, undefined};

#[derive(Clone, Copy, PartialEq)]
pub struct GuardedAccess {
    guard: u32,
    basis: Basis,
    writes: bool,
}

impl Machine<'_> {
    pub(in crate::machine) fn begin_exclusive(&mut self, object: ObjectId, guard: u32) {
        self.memory[object].shadow.get_or_insert_default().exclusive.push(guard);
    }

    /// Ends the latest promise about the object.
    pub(in crate::machine) fn end_exclusive(&mut self, object: ObjectId) {
        if self.memory.get(object).is_some()
            && let Some(shadow) = &mut self.memory[object].shadow
        {
            shadow.exclusive.pop();
        }
    }

    pub(super) fn check_exclusive_arguments(&mut self, touch: &Touch, pointer_guard: u32) -> Res<()> {
        let Some(shadow) = &mut self.memory[touch.object].shadow else { return Ok(()) };
        let mut is_doubtful = shadow.exclusive.len() > CHECKED_LEVELS;
        for &guard in shadow.exclusive.iter().rev().take(CHECKED_LEVELS) {
            let basis = self.guards.basis(pointer_guard, guard);
            let access = GuardedAccess { guard, basis, writes: touch.writes };
            let relate = |earlier: &GuardedAccess| {
                if shadow.exclusive.binary_search(&earlier.guard).is_err() {
                    Relation::Expired
                } else if earlier.guard == guard && earlier.basis != basis && (earlier.writes || access.writes) {
                    Relation::Conflicts
                } else {
                    Relation::Unrelated
                }
            };
            let Some(earlier) = shadow.guarded.add(&touch.bytes, access, relate) else { continue };
            if basis != Basis::Unknown && earlier.basis != Basis::Unknown {
                return undefined(
                    "memory that is written is reached both through a 'noalias' parameter and without it",
                );
            }
            is_doubtful = true;
        }
        if is_doubtful {
            self.doubt_promise();
        }
        Ok(())
    }
}
