//! The interned tables that all functions of a module share.

use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashMap;

use crate::attribute::{AttrDigest, AttrListData, AttrSetData};
use crate::constant::StoredConstant;
use crate::intern::Interner;
use crate::types::{StructNames, TypeEntry};
use crate::{CallSig, DataLayout, Intrinsic, Md, Node, Sym, Type, symbol};

/// Types, constants, attributes and metadata. Everything is added through `&self`, from any thread.
///
/// Several modules may share one context, and a handle then means the same in all. The exception is a
/// [`crate::GlobalId`], which counts within its own module, also where a constant or a metadata node holds it.
pub struct Context {
    pub layout: DataLayout,
    pub(crate) symbols: Interner<Box<[u8]>>,
    pub(crate) types: Interner<TypeEntry>,
    pub(crate) struct_names: Mutex<StructNames>,
    pub(crate) constants: Interner<(Type, StoredConstant)>,
    pub(crate) attr_sets: Interner<AttrSetData>,
    pub(crate) attr_lists: Interner<(AttrListData, AttrDigest)>,
    pub(crate) call_sigs: Interner<CallSig>,
    pub(crate) nodes: Interner<OnceLock<Node>>,
    /// The full name of each intrinsic that has been asked for, by its type.
    pub(crate) intrinsic_names: Mutex<FxHashMap<(Intrinsic, Type), Sym>>,
    pub(crate) attachments: Interner<Box<[(Sym, Md)]>>,
}

impl Context {
    pub fn new(layout: DataLayout) -> Context {
        let context = Context {
            layout,
            symbols: Interner::default(),
            types: Interner::default(),
            struct_names: Mutex::default(),
            constants: Interner::default(),
            attr_sets: Interner::default(),
            attr_lists: Interner::default(),
            call_sigs: Interner::default(),
            nodes: Interner::default(),
            intrinsic_names: Mutex::default(),
            attachments: Interner::default(),
        };
        // The empty entries take index 0, so that their handles are constants.
        for text in symbol::WELL_KNOWN {
            context.sym(text);
        }
        context.attr_sets.intern(AttrSetData::default());
        context.attr_list(AttrListData::default());
        context.attachments.intern_slice(&[]);
        context
    }
}
