//! Which addresses are constants that the linker can put into data.

use inbounds_ir::{DllStorage, GlobalId, Module, ThreadLocal};

use crate::{Arch, System, Triple};

/// Whether the address of a global may stand in a new constant table.
pub fn fits_constant_table(m: &Module, id: GlobalId) -> bool {
    let triple = Triple::of(m);
    let has_relocations = match triple.arch {
        // Shared memory gets its address when a kernel starts, and the loaders relocate little else.
        arch if arch.is_gpu() => false,
        Arch::Bpf => false,
        // Code for bare metal may be built as ROPI or RWPI, which the IR does not show.
        Arch::Arm => triple.system() != System::Other,
        _ => true,
    };
    let global = m.global(id);
    // The linker may drop such a symbol with its comdat, and keep the table.
    let may_be_discarded = global.comdat.is_some() && global.linkage.is_local();
    has_relocations
        && global.thread_local == ThreadLocal::No
        && global.dll_storage != DllStorage::Import
        && !may_be_discarded
}
