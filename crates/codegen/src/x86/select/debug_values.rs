//! What selection does for a debugger: it notes what has become of the values that debug records name.

use inbounds_ir::{Inst, Opcode, RecordKind, Type, Value};

use super::Selector;
use crate::machine::{Anchor, Op, Var};
use crate::variables::Selected;

/// How many addresses are kept, since each costs a load at every exit.
const KEPT_LIMIT: usize = 8;

impl Selector<'_> {
    /// The addresses of variables that have no slot: of an argument that is passed by a hidden pointer, and of an array of
    /// variable length. They are chosen with or without debug information, which must not change the code.
    pub(super) fn find_kept_addresses(&mut self) {
        let f = self.f;
        let is_saved = |value: Value| {
            f.insts(f.entry()).any(|inst| f.opcode(inst) == Opcode::Store && f.stored_value(inst) == value)
        };
        let args = (0..f.arg_count())
            .map(Value::arg)
            .filter(|&arg| self.ty(arg) == Type::PTR)
            .take(KEPT_LIMIT)
            .filter(|&arg| !is_saved(arg));
        let is_dynamic = |&inst: &Inst| f.opcode(inst) == Opcode::Alloca && f.is_used(inst);
        let arrays = f.blocks().flat_map(|block| f.insts(block)).filter(is_dynamic).map(Value::from);
        self.kept_addresses =
            args.chain(arrays).filter(|&value| self.fixed_address(value).is_none()).take(KEPT_LIMIT).collect();
    }

    /// Uses them at an exit of the function, so that a debugger finds the variables until then.
    pub(super) fn keep_addresses(&mut self) {
        for value in self.kept_addresses.clone() {
            if value.as_inst().is_none_or(|inst| self.dom.dominates(self.f.block_of(inst), self.block)) {
                let var = self.var(value);
                self.build(Op::Define).source(var, 8).emit();
            }
        }
    }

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
