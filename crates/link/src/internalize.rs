//! Hiding definitions from the code outside a module.

use inbounds_ir::{Comdat, ComdatKind, DllStorage, GlobalId, Linkage, Module, Visibility};
use inbounds_target::{Arch, Triple};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::remap::globals_in;
use crate::resolve::is_undefined;

/// The code generator refers to these by name, after the optimizer could have removed them.
const CODE_GENERATOR_NEEDS: &[&str] =
    &["__ssp_canary_word", "__stack_chk_fail", "__stack_chk_guard", "bcmp", "memcmp", "memcpy", "memmove", "memset"];

/// The globals in an array such as `@llvm.used`.
pub fn listed_globals(m: &Module, list: &str) -> Vec<GlobalId> {
    let mut found = Vec::new();
    for array in m.lookup(m.sym(list)).into_iter().flat_map(|id| m.global(id).operands()) {
        globals_in(m, array, &mut FxHashSet::default(), &mut |id| found.push(id));
    }
    found
}

/// Gives internal linkage to the definitions among `candidates`, apart from those that `is_public` names or that must
/// be visible. A comdat is hidden whole or not at all. Returns how many there were.
pub fn internalize(m: &mut Module, candidates: &[GlobalId], is_public: impl Fn(&Module, GlobalId) -> bool) -> usize {
    let stays = |id| {
        let global = m.global(id);
        let name = m.name(id);
        !global.linkage.is_local()
            && (is_undefined(global)
                || global.linkage == Linkage::Appending
                || global.dll_storage == DllStorage::Export
                || global.as_variable().is_some_and(|variable| variable.externally_initialized)
                || name.starts_with(b"llvm.")
                || CODE_GENERATOR_NEEDS.iter().any(|needed| needed.as_bytes() == name)
                || is_public(m, id))
    };
    let mut visible_comdats = FxHashSet::default();
    let mut comdat_sizes = FxHashMap::<Comdat, usize>::default();
    let mut hidden = Vec::new();
    for &id in candidates {
        if stays(id) {
            visible_comdats.extend(m.comdat_of(id));
        } else {
            hidden.push(id);
        }
        if let Some(comdat) = m.global(id).comdat {
            *comdat_sizes.entry(comdat).or_default() += 1;
        }
    }
    hidden.retain(|&id| m.comdat_of(id).is_none_or(|comdat| !visible_comdats.contains(&comdat)));
    // WebAssembly has only one kind of comdat.
    let kind = if Triple::of(m).arch == Arch::Wasm { ComdatKind::Any } else { ComdatKind::NoDeduplicate };
    let mut count = 0;
    for id in hidden {
        let global = m.global_mut(id);
        // The members still go together, but another file's must not replace them.
        global.comdat = global.comdat.filter(|comdat| comdat_sizes[comdat] > 1).map(|comdat| Comdat { kind, ..comdat });
        if !global.linkage.is_local() {
            global.linkage = Linkage::Internal;
            global.visibility = Visibility::Default;
            global.dso_local = true;
            count += 1;
        }
    }
    count
}
