//! The module's types, values and metadata, by their numbers in the file.

use inbounds_ir::{AttrList, Sym};

use super::constants::Slot;
use super::metadata::Item;
use crate::Map;

/// What the ids in a function's records refer to, beyond its own.
#[derive(Default)]
pub struct Tables {
    /// From version 1 on, instructions name values by their distance. From 2 on, names are in the string table.
    pub version: u64,
    pub types: Vec<inbounds_ir::Type>,
    pub attribute_lists: Vec<AttrList>,
    pub values: Vec<Slot>,
    pub metadata: Vec<Item>,
    pub metadata_kinds: Map<u64, Sym>,
    pub bundle_tags: Vec<Sym>,
    pub sync_scopes: Vec<Sym>,
    /// Whether a `dbg.declare` of an argument still spells out that it is indirect.
    pub has_explicit_derefs: bool,
}
