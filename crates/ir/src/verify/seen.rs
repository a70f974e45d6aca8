//! What the verifier remembers between instructions.

use rustc_hash::FxHashSet;

use crate::{Attachments, AttrList, CallSigId, Opcode, Type};

/// What has passed already. Most calls and most metadata repeat.
#[derive(Default)]
pub struct Seen {
    pub signatures: FxHashSet<CallSigId>,
    /// The attributes and the types of functions.
    pub headers: FxHashSet<(AttrList, Type)>,
    pub intrinsics: FxHashSet<crate::GlobalId>,
    /// The structs of unknown size that hold no scalable vector.
    pub fixed_structs: FxHashSet<Type>,
    pub access_types: super::access_tags::CheckedTypes,
    pub attachments: FxHashSet<(Attachments, Opcode, Type)>,
}
