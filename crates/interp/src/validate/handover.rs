//! The pointers that an external function is handed, and what it may do with them.

use inbounds_ir::{Access, AttrKind, Capture, MemoryKind};

use crate::library::only_reads_arguments;
use crate::machine::{Machine, Site};
use crate::stop::{Res, undefined};

impl Machine<'_> {
    /// What the call may do with the memory behind one argument.
    pub(super) fn argument_access(&self, site: &Site, index: usize) -> Access {
        let mut access = site.call.param_access(index) & site.call.memory().get(MemoryKind::Argument);
        if site.call.target.is_some_and(|id| only_reads_arguments(self.module.name(id))) {
            access &= Access::READ;
        }
        if self.arg_type(site, index).is_ptr() { access } else { Access::empty() }
    }

    /// Holds the function's promises against all that the callee may do.
    pub(super) fn hand_over_pointers(&mut self, site: &Site) -> Res<()> {
        for (index, arg) in site.args.iter().enumerate().filter(|it| !site.call.param_has(it.0, AttrKind::ByVal)) {
            let (Some(pointer), access) = (arg.scalar(), self.argument_access(site, index)) else { continue };
            if site.call.param_captures(index).other.intersects(Capture::PROVENANCE) && site.call.memory().writes() {
                self.note_capture(arg);
            }
            if access.contains(Access::WRITE) {
                self.note_external_write(pointer);
            }
            if !access.is_empty() && self.is_tail_call_with_stack(site, pointer) {
                return undefined("a 'tail' call is handed a pointer to the caller's stack");
            }
        }
        Ok(())
    }
}
