//! Masked loads and stores, where one access has all the lanes of another.

use inbounds_analysis::Query;
use inbounds_analysis::extent::MaskedAccess;
use inbounds_ir::{Access, Function, Inst, Module, Type};

use super::memory::MemoryState;
use crate::edit::cleanup::{erase_with_operands, intersect_annotations};
use crate::edit::{Build, Builder};

/// The type in the keys of masked accesses, which no plain access has.
const MASKED: Type = Type::TOKEN;

impl MemoryState {
    /// Erases the access if it is redundant, or an earlier store that it hides. Returns whether it did.
    pub fn visit_masked(&mut self, m: &Module, f: &mut Function, inst: Inst, access: MaskedAccess) -> bool {
        let key = MemoryState::key(m, f, access.pointer, MASKED);
        let covering = self.recall_masked(m, f, key, access).and_then(|earlier| MaskedAccess::of(m, f, earlier));
        match (covering.filter(|earlier| earlier.covers(m, f, &access)), access.passthru) {
            (Some(earlier), Some(passthru)) => {
                if let Some(load) = earlier.passthru.and(earlier.value.as_inst()) {
                    intersect_annotations(m, f, load, inst);
                }
                let agrees_elsewhere = passthru.is_poison()
                    || (earlier.mask, earlier.passthru) == (access.mask, access.passthru)
                    || (passthru.is_undef() && Query::new(m, f).is_not_poison(earlier.value));
                let value = match agrees_elsewhere {
                    true => earlier.value,
                    false => Builder::before(m, f, inst).select(access.mask, earlier.value, passthru),
                };
                f.replace_uses(inst, value);
                erase_with_operands(m, f, inst);
                true
            }
            (Some(earlier), None) if earlier.value == access.value => {
                erase_with_operands(m, f, inst);
                true
            }
            (_, Some(_)) => {
                self.note(m, f, inst, Access::READ);
                self.remember(key, inst);
                false
            }
            (_, None) => {
                let is_hidden = |f: &Function, store| {
                    MaskedAccess::of(m, f, store).is_some_and(|earlier| access.covers(m, f, &earlier))
                };
                self.overwrite(m, f, key, inst, is_hidden)
            }
        }
    }
}
