//! Notes what has become of the values that debug records name, without asking for any.

use inbounds_ir::{RecordKind, Value};

use super::Selector;
use crate::machine::{Anchor, Var};
use crate::variables::Selected;

impl Selector<'_> {
    pub(super) fn note_debug_values(&mut self) {
        let f = self.f;
        for (_, record) in f.insts_by_id().flat_map(|inst| f.records(inst)) {
            let address =
                if let RecordKind::Assign(assignment) = record.kind { Some(assignment.address) } else { None };
            for value in record.values.iter().copied().chain(address).map(|value| f.debug_stand_in(value)) {
                if let Some(selected) = self.debug_value(value) {
                    self.out.debug_values.insert(value, selected);
                }
            }
        }
    }

    fn debug_value(&self, value: Value) -> Option<Selected> {
        self.f.value_index(value)?;
        if value.as_inst().is_some_and(|inst| !self.f.is_live(inst)) {
            return None;
        }
        let ty = self.ty(value);
        if ty.is_ptr()
            && let Some(address) = self.fixed_address(value)
        {
            return matches!(address.anchor, Anchor::Slot(_) | Anchor::Incoming).then_some(Selected::Address(address));
        }
        // The lanes of a vector may have another shape in a register than in memory.
        let mut vars = self.own_vars(value);
        if vars.len() != 1 || ty.is_vector() {
            return None;
        }
        let mut var = vars.next()?;
        while let Some(&next) = self.aliases.get(var.0 as usize).filter(|&&next| next != Var::NONE) {
            var = next;
        }
        Some(Selected::Var(var, self.m.bit_size(ty)? as u32))
    }
}
