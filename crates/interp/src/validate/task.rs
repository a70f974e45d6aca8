//! What is to be compared, and how thoroughly.

use inbounds_ir::{Function, Module, Type, TypeKind};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// Checks only the function of this name, whatever its linkage.
    pub only: Option<&'a [u8]>,
    /// Checks internal functions on any input. That is wrong after a pass that has looked at their callers.
    pub internal: bool,
    /// The runs for a function that has too many inputs to try them all.
    pub samples: u32,
    pub seed: u64,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Options { only: None, internal: false, samples: 400, seed: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Pair<'m> {
    pub before: &'m Module,
    pub after: &'m Module,
    pub old: &'m Function,
    pub new: &'m Function,
}

/// Whether two types have the same values, though they may belong to two contexts.
pub fn is_same_type(before: &Module, old: Type, after: &Module, new: Type) -> bool {
    let (mut pending, mut seen) = (vec![(old, new)], FxHashSet::default());
    while let Some((old, new)) = pending.pop() {
        if !seen.insert((old, new)) {
            continue;
        }
        let mut pair_up = |old: &[Type], new: &[Type]| {
            pending.extend(old.iter().copied().zip(new.iter().copied()));
            old.len() == new.len()
        };
        let is_same = match (before.kind(old), after.kind(new)) {
            (TypeKind::Function(old), TypeKind::Function(new)) => {
                pair_up(&[old.result], &[new.result]) && pair_up(&old.params, &new.params)
            }
            (TypeKind::Struct(old), TypeKind::Struct(new)) => pair_up(old.fields(), new.fields()),
            (TypeKind::Array { element: old, len: a }, TypeKind::Array { element: new, len: b }) => {
                a == b && pair_up(&[old], &[new])
            }
            (TypeKind::Vector { element: old, len: a, .. }, TypeKind::Vector { element: new, len: b, .. }) => {
                a == b && old == new
            }
            (TypeKind::Target(_), TypeKind::Target(_)) => true,
            _ => old == new,
        };
        if !is_same {
            return false;
        }
    }
    true
}
