//! Removing blocks, bodies and globals, and noticing the handles that this leaves behind.

use std::collections::HashSet;

use inbounds_ir::{self as ir, Constant};

use super::error::require;
use super::{Block, Error, Function, Module, Result, Value};

/// # Removing
///
/// What is still used is not removed. For a global, finding that out costs a walk of the module.
impl Module {
    /// Removes a function, finished or not, or a variable, an alias or an ifunc. Its name is free again.
    pub fn remove_global(&mut self, global: impl Into<Value>) -> Result<()> {
        let id = self.check_global(global.into())?;
        self.check_is_unused(Some(id), |constant| referent(constant) == Some(id))?;
        self.ir.retain_globals(|other| other != id);
        self.note_removal(id);
        Ok(())
    }

    /// Makes a function a declaration again, with external linkage, so that it can be given another body.
    pub fn remove_body(&mut self, function: Function) -> Result<()> {
        let id = self.check_function(function)?;
        if self.has_addressed_blocks(id) {
            self.check_is_unused(
                Some(id),
                |it| matches!(*it, Constant::BlockAddress { function, .. } if function == id),
            )?;
        }
        self.set_linkage(function, super::Linkage::External)?;
        self.ir.take_body(id);
        let info = self.ir.function_info_mut(id);
        (info.is_defined, info.personality, info.prefix, info.prologue) = (false, None, None, None);
        let global = self.ir.global_mut(id);
        global.metadata.clear();
        global.comdat = None;
        self.note_removal(id);
        Ok(())
    }

    /// Removes blocks of one function, with their instructions, which no other block may lead to or use. The phis of
    /// the blocks that stay lose their edges from these.
    pub fn remove_blocks(&mut self, blocks: &[Block]) -> Result<()> {
        let Some(&first) = blocks.first() else { return Ok(()) };
        let f = self.check_block(first)?;
        for &block in blocks {
            require(self.check_block(block)?.id() == f.id(), "the block belongs to another function")?;
        }
        let (owner, gone) = (f.id(), blocks.iter().map(|block| block.id).collect::<HashSet<_>>());
        let stays = |block: ir::Block| !gone.contains(&block);
        for &block in &gone {
            require(!f.predecessors(block).any(stays), "another block still leads to the block")?;
            let mut uses = f.insts(block).flat_map(|inst| f.uses(inst));
            require(!uses.any(|entry| stays(f.use_block(entry))), "an instruction of the block is still used")?;
            if let Some(own) = f.address_label(block) {
                self.check_is_unused(None, |constant| {
                    matches!(*constant, Constant::BlockAddress { function, label } if (function, label) == (owner, own))
                })?;
            }
        }
        if !f.blocks().any(stays) {
            return self.remove_body(first.function);
        }
        let f = self.body_mut(owner)?;
        for block in blocks.iter().map(|block| block.id) {
            while let Some(entry) = { f.phi_uses(block).next() } {
                f.swap_remove_pair(entry.user, f.operand_index(entry) - 1);
            }
            f.set_address_label(block, None);
        }
        for block in blocks {
            if f.has_block(block.id) {
                f.erase_block(block.id);
            }
        }
        self.notes.has_removals = true;
        Ok(())
    }

    fn note_removal(&mut self, id: ir::GlobalId) {
        *self.notes.removed_bodies.entry(id).or_default() += 1;
        self.notes.locations.remove(&id);
        self.notes.has_removals = true;
        self.is_edited = true;
    }

    pub(super) fn has_addressed_blocks(&self, id: ir::GlobalId) -> bool {
        self.ir.body(id).is_some_and(|f| f.blocks().any(|block| f.address_label(block).is_some()))
    }

    fn check_is_unused(&self, except: Option<ir::GlobalId>, is_use: impl Fn(&Constant) -> bool) -> Result<()> {
        let mut seen = HashSet::new();
        for &id in self.ir.globals().iter().filter(|&&id| Some(id) != except) {
            let in_body = self.ir.body(id).into_iter().flat_map(|f| f.all_insts().flat_map(|inst| f.operands(inst)));
            let mut operands = self.ir.global(id).operands().chain(in_body.copied());
            if operands.any(|operand| self.contains(operand, &mut seen, &is_use)) {
                let user = inbounds_formats::global_name(&self.ir, id);
                return Err(Error::new(format_args!("it is still used by @{}", String::from_utf8_lossy(&user))));
            }
        }
        Ok(())
    }

    pub(super) fn refers_to_removed(&self, value: ir::Value) -> bool {
        self.contains(value, &mut HashSet::new(), &|constant| match *constant {
            Constant::BlockAddress { function, label } => {
                !self.ir.body(function).is_some_and(|f| f.blocks().any(|block| f.address_label(block) == Some(label)))
            }
            _ => referent(constant).is_some_and(|id| self.ir.global(id).is_erased()),
        })
    }

    fn contains(
        &self,
        value: ir::Value,
        seen: &mut HashSet<ir::Value>,
        is_sought: &impl Fn(&Constant) -> bool,
    ) -> bool {
        if value.as_global().is_none() && !(value.may_have_parts() && seen.insert(value)) {
            return false;
        }
        let mut is_found = self.ir.constant(value).is_some_and(|constant| is_sought(&constant));
        if !matches!(self.ir.constant(value), Some(Constant::Global(_) | Constant::BlockAddress { .. })) {
            self.ir.for_each_part(value, |part| is_found = is_found || self.contains(part, seen, is_sought));
        }
        is_found
    }
}

fn referent(constant: &Constant) -> Option<ir::GlobalId> {
    match *constant {
        Constant::Global(id) | Constant::DsoLocalEquivalent(id) | Constant::NoCfi(id) => Some(id),
        Constant::BlockAddress { function, .. } => Some(function),
        _ => None,
    }
}
