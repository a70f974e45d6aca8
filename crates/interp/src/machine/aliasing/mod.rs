//! What `!tbaa`, alias scopes and `noalias` parameters promise: that certain accesses never touch the same bytes.
//!
//! An access has the metadata of the instruction that is being executed, so that of a library function has its call's.

mod arguments;
mod history;
mod scopes;
mod types;

use std::ops::Range;

use inbounds_ir::{Access, Attachments, Md, Sym};
use smallvec::SmallVec;

pub use self::scopes::Scopes;
pub use self::types::Tags;
use super::{Frame, Machine};
use crate::object_id::ObjectId;
use crate::stop::Res;
use crate::value::Scalar;

/// How many of the innermost promises of one kind an access is checked against, so that it takes constant time.
const CHECKED_LEVELS: usize = 4;

/// What is remembered of the accesses to one object.
#[derive(Default)]
pub struct Shadow {
    /// The tag of the last store to each byte. Empty until a store has one.
    tags: Vec<Option<Md>>,
    scoped: history::History<scopes::ScopedAccess>,
    /// The guards of the `noalias` parameters of running functions that point to the object.
    exclusive: SmallVec<[u32; 2]>,
    guarded: history::History<arguments::GuardedAccess>,
}

impl Shadow {
    /// For an object whose lifetime starts anew.
    pub fn forget_accesses(&mut self) {
        *self = Shadow { exclusive: std::mem::take(&mut self.exclusive), ..Shadow::default() };
    }
}

/// One access to memory.
struct Touch {
    object: ObjectId,
    bytes: Range<usize>,
    writes: bool,
}

impl Machine<'_> {
    #[inline]
    pub(super) fn check_aliasing(&mut self, pointer: &Scalar, bytes: Range<usize>, access: Access) -> Res<()> {
        let Some(&Frame { function, inst, .. }) = self.frames.last() else { return Ok(()) };
        let attachments = function.attachments(inst);
        let object = &self.memory[pointer.object];
        let is_plain = attachments == Attachments::NONE && object.shadow.is_none() && !self.scopes.is_in_scoped_call();
        if is_plain || object.is_constant || !object.is_alive {
            return Ok(());
        }
        let touch = Touch { object: pointer.object, bytes, writes: access.contains(Access::WRITE) };
        self.check_type(&touch)?;
        self.check_scopes(&touch)?;
        self.check_exclusive_arguments(&touch, pointer.guard)
    }

    /// Tells the validator that the run may be undefined, by a promise that could not be checked.
    fn doubt_promise(&mut self) {
        if let Some(world) = &mut self.world {
            world.may_be_undefined = true;
        }
    }

    /// Tells the validator of the promises that the accesses of an external function may break.
    pub fn note_promises_about_outside(&mut self) {
        let Frame { function, inst, .. } = *self.frame();
        let has = |kind| self.module.attachment(function.attachments(inst), kind).is_some();
        let is_scoped = self.scopes.is_in_scoped_call() || has(Sym::NOALIAS) || has(Sym::ALIAS_SCOPE);
        let inner_guards = self.frames.get(1).map_or(usize::MAX, |frame| frame.guards);
        let (mut has_exclusive, mut has_exclusive_variable) = (false, false);
        for object in self.guards.exclusive_objects(inner_guards) {
            has_exclusive = true;
            has_exclusive_variable |= self.memory.get(object).is_some_and(|object| object.is_global());
        }
        let world = self.outside();
        world.assumes_no_overlap |= is_scoped || has_exclusive;
        world.assumes_no_change |= is_scoped;
        world.may_be_undefined |= has_exclusive_variable;
    }

    /// Tells the validator of an instruction's promises about memory that are not checked.
    #[inline]
    pub(super) fn note_unchecked_metadata(&mut self, attachments: Attachments) {
        let Some(world) = &mut self.world else { return };
        for &(kind, node) in self.module.attached(attachments) {
            world.assumes_no_change |= matches!(kind, Sym::INVARIANT_LOAD | Sym::INVARIANT_GROUP)
                || kind == Sym::TBAA && types::is_immutable(self.module, node);
        }
    }
}
