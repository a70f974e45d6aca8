//! Use lists: doubly linked through the operand pool, newest use first.

use super::{Function, NIL, link};
use crate::{Block, Inst, Opcode, Value};

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub user: Inst,
    pub previous: u32,
    pub next: u32,
}

/// One operand of one instruction. It stays valid until that instruction gains or loses operands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Use {
    pub user: Inst,
    pub(super) slot: u32,
}

impl Function {
    #[inline]
    fn list_head(&mut self, value: Value, user: Inst) -> Option<&mut u32> {
        if let Some(inst) = value.as_inst() {
            Some(&mut self.insts[inst.index()].first_use)
        } else if !value.is_local() {
            None
        } else if let Some(block) = value.as_block() {
            let in_phi = self.opcode(user) == Opcode::Phi;
            self.cfg_version += u64::from(!in_phi);
            let data = &mut self.blocks[block.index()];
            Some(if in_phi { &mut data.first_phi_use } else { &mut data.first_use })
        } else {
            Some(&mut self.args[value.as_arg()?].first_use)
        }
    }

    /// Writes `value` into a slot that is in no list.
    #[inline]
    pub(super) fn link_slot(&mut self, slot: u32, user: Inst, value: Value) {
        self.operands[slot as usize] = value;
        self.links[slot as usize] = self.link_at_head(slot, user, value);
    }

    #[inline]
    pub(super) fn link_at_head(&mut self, slot: u32, user: Inst, value: Value) -> Link {
        let next = self.list_head(value, user).map_or(NIL, |head| std::mem::replace(head, slot));
        if next != NIL {
            self.links[next as usize].previous = slot;
        }
        Link { user, previous: NIL, next }
    }

    #[inline]
    pub(super) fn unlink_slot(&mut self, slot: u32) {
        let value = self.operands[slot as usize];
        if !value.is_local() {
            return;
        }
        let Link { user, previous, next } = self.links[slot as usize];
        if let Some(head) = self.list_head(value, user).filter(|_| previous == NIL) {
            *head = next;
        } else {
            self.links[previous as usize].next = next;
        }
        if next != NIL {
            self.links[next as usize].previous = previous;
        }
    }

    #[inline]
    fn first_slot(&self, value: Value) -> u32 {
        if let Some(inst) = value.as_inst() {
            self.insts[inst.index()].first_use
        } else if let Some(block) = value.as_block() {
            self.blocks[block.index()].first_use
        } else {
            value.as_arg().map_or(NIL, |index| self.args[index].first_use)
        }
    }

    #[inline]
    fn uses_from(&self, mut slot: u32) -> impl Iterator<Item = Use> + Clone {
        std::iter::from_fn(move || {
            let current = link(slot)?;
            let entry = &self.links[current as usize];
            slot = entry.next;
            Some(Use { user: entry.user, slot: current })
        })
    }

    /// Constants have no use lists. A block's uses are those by terminators. Debug records are not uses.
    #[inline]
    pub fn uses(&self, value: impl Into<Value>) -> impl Iterator<Item = Use> + Clone {
        self.uses_from(self.first_slot(value.into()))
    }

    /// The places where phis name `block` as a predecessor.
    pub fn phi_uses(&self, block: Block) -> impl Iterator<Item = Use> + Clone {
        self.uses_from(self.blocks[block.index()].first_phi_use)
    }

    /// An instruction appears once for each of its operands that is `value`.
    #[inline]
    pub fn users(&self, value: impl Into<Value>) -> impl Iterator<Item = Inst> + Clone {
        self.uses(value).map(|entry| entry.user)
    }

    #[inline]
    pub fn is_used(&self, value: impl Into<Value>) -> bool {
        self.first_slot(value.into()) != NIL
    }

    #[inline]
    pub fn single_use(&self, value: impl Into<Value>) -> Option<Use> {
        let mut uses = self.uses(value);
        uses.next().filter(|_| uses.next().is_none())
    }

    #[inline]
    pub fn has_one_use(&self, value: impl Into<Value>) -> bool {
        self.single_use(value).is_some()
    }

    /// Which of its user's operands a use is.
    #[inline]
    pub fn operand_index(&self, entry: Use) -> usize {
        (entry.slot - self.insts[entry.user.index()].operands_start) as usize
    }

    /// The block in which the value must be available: for a phi, the predecessor.
    #[inline]
    pub fn use_block(&self, entry: Use) -> Block {
        match self.opcode(entry.user) {
            Opcode::Phi => self.block_operand(entry.user, self.operand_index(entry) | 1),
            _ => self.block_of(entry.user),
        }
    }

    #[inline]
    pub fn set_use(&mut self, entry: Use, value: Value) {
        self.unlink_slot(entry.slot);
        self.link_slot(entry.slot, entry.user, value);
        self.is_settled[entry.user.index()] = false;
        self.version += 1;
    }

    /// Makes every user of `old` use `new`. Debug records follow once `old` is erased.
    pub fn replace_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let old = old.into();
        let new = new.into();
        if old == new {
            return;
        }
        while let Some(slot) = link(self.first_slot(old)) {
            self.set_use(Use { user: self.links[slot as usize].user, slot }, new);
        }
        if let Some(inst) = old.as_inst() {
            self.debug.note_replacement(inst, new);
        }
    }

    /// Replaces the uses that `should_replace` picks, and returns their number.
    pub fn replace_uses_if(
        &mut self,
        old: Value,
        new: Value,
        should_replace: impl FnMut(&Function, Use) -> bool,
    ) -> usize {
        self.replace_in_list(self.first_slot(old), new, should_replace)
    }

    /// Makes phis that name `old` as a predecessor name `new`.
    pub fn replace_phi_uses(&mut self, old: Block, new: Block) {
        self.replace_in_list(self.blocks[old.index()].first_phi_use, new.into(), |_, _| true);
    }

    fn replace_in_list(&mut self, mut slot: u32, new: Value, mut pick: impl FnMut(&Function, Use) -> bool) -> usize {
        let mut count = 0;
        while slot != NIL {
            let Link { user, next, .. } = self.links[slot as usize];
            if pick(self, Use { user, slot }) {
                self.set_use(Use { user, slot }, new);
                count += 1;
            }
            slot = next;
        }
        count
    }
}
