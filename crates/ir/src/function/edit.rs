//! Creating, changing, moving and erasing instructions.

use super::uses::{Link, Use};
use super::{Function, InstData, NIL, Notes, Place};
use crate::{Block, Flags, Inst, Opcode, Operation, Value};

impl Function {
    #[inline]
    fn create(&mut self, operation: Operation, operands: &[Value]) -> Inst {
        let inst = Inst::from_index(self.insts.len());
        let operands_start = self.operands.len() as u32;
        let operand_count = operands.len() as u32;
        self.insts.push(InstData { operation, operands_start, operand_count, first_use: NIL, block: NIL });
        self.places.push(Place { previous: NIL, next: NIL, rank: 0 });
        self.notes.push(Notes::default());
        self.is_settled.push(false);
        self.push_slots(inst, operands);
        inst
    }

    #[inline]
    fn push_slots(&mut self, user: Inst, values: &[Value]) {
        for &value in values {
            let link = self.link_at_head(self.operands.len() as u32, user, value);
            self.operands.push(value);
            self.links.push(link);
        }
    }

    /// Adds an instruction at the end of `block`. An operand may be [`Value::NONE`] for now.
    #[inline]
    pub fn append(&mut self, block: Block, operation: Operation, operands: &[Value]) -> Inst {
        let inst = self.create(operation, operands);
        self.place(inst, block, self.blocks[block.index()].last, NIL);
        self.debug.adopt_trailing(block, inst);
        inst
    }

    /// Adds an instruction above `before`, with the debug location of that.
    #[inline]
    pub fn insert(&mut self, before: Inst, operation: Operation, operands: &[Value]) -> Inst {
        let inst = self.create(operation, operands);
        self.place(inst, self.block_of(before), self.places[before.index()].previous, before.0);
        self.set_location(inst, self.location(before));
        if operation.opcode != Opcode::Phi {
            self.debug.move_to_front(before, inst);
        }
        inst
    }

    /// Adds a phi at the top of `block`.
    pub fn insert_phi(&mut self, block: Block, ty: crate::Type, operands: &[Value]) -> Inst {
        let inst = self.create(Operation::new(Opcode::Phi, ty), operands);
        self.place(inst, block, NIL, self.blocks[block.index()].first);
        inst
    }

    /// The debug records above an instruction stay where they are when it leaves.
    #[inline]
    fn vacate(&mut self, inst: Inst) {
        self.debug.leave(inst, self.next_inst(inst), self.block_of(inst));
        self.unplace(inst);
    }

    pub fn move_before(&mut self, inst: Inst, before: Inst) {
        self.vacate(inst);
        self.place(inst, self.block_of(before), self.places[before.index()].previous, before.0);
    }

    pub fn move_to_end(&mut self, inst: Inst, block: Block) {
        self.vacate(inst);
        self.place(inst, block, self.blocks[block.index()].last, NIL);
        self.debug.adopt_trailing(block, inst);
        self.cfg_version += u64::from(self.opcode(inst).is_terminator());
    }

    /// Erases an instruction. Any users that it still has must be erased or changed too.
    #[inline]
    pub fn erase(&mut self, inst: Inst) {
        self.unlink_operands(inst, 0);
        self.vacate(inst);
    }

    pub fn replace_and_erase(&mut self, inst: Inst, value: impl Into<Value>) {
        self.replace_uses(inst, value);
        self.erase(inst);
    }

    #[inline]
    fn unlink_operands(&mut self, inst: Inst, from: usize) {
        let InstData { operands_start, operand_count, .. } = self.insts[inst.index()];
        for slot in operands_start + from as u32..operands_start + operand_count {
            self.unlink_slot(slot);
        }
    }

    /// Changes what an instruction does, but not whether it is a phi.
    #[inline]
    pub fn set_operation(&mut self, inst: Inst, operation: Operation) {
        debug_assert_eq!(self.opcode(inst) == Opcode::Phi, operation.opcode == Opcode::Phi);
        self.version += u64::from(*self.operation(inst) != operation);
        self.is_settled[inst.index()] &= *self.operation(inst) == operation;
        self.insts[inst.index()].operation = operation;
    }

    #[inline]
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.set_operation(inst, self.operation(inst).with_flags(flags));
    }

    #[inline]
    pub fn set_operand(&mut self, inst: Inst, index: usize, value: impl Into<Value>) {
        debug_assert!(index < self.operands(inst).len());
        let slot = self.insts[inst.index()].operands_start + index as u32;
        self.set_use(Use { user: inst, slot }, value.into());
    }

    pub fn swap_operands(&mut self, inst: Inst, a: usize, b: usize) {
        let first = self.operand(inst, a);
        let second = self.operand(inst, b);
        self.set_operand(inst, a, second);
        self.set_operand(inst, b, first);
    }

    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.truncate_operands(inst, 0);
        self.push_operands(inst, operands);
    }

    /// Turns an instruction into another in place. It keeps its uses, name, location and attachments.
    pub fn rewrite(&mut self, inst: Inst, operation: Operation, operands: &[Value]) {
        self.truncate_operands(inst, 0);
        self.insts[inst.index()].operation = operation;
        self.push_operands(inst, operands);
    }

    pub fn truncate_operands(&mut self, inst: Inst, count: usize) {
        self.unlink_operands(inst, count);
        self.insts[inst.index()].operand_count = count as u32;
        self.is_settled[inst.index()] = false;
        self.version += 1;
    }

    /// Takes constant time for each operand, on average.
    pub fn push_operands(&mut self, inst: Inst, more: &[Value]) {
        let InstData { operands_start, operand_count, .. } = self.insts[inst.index()];
        let end = (operands_start + operand_count) as usize;
        // The slots behind an instruction's operands are its spare room if they name it as their user.
        let has_room =
            self.links.get(end..end + more.len()).is_some_and(|room| room.iter().all(|link| link.user == inst));
        if has_room {
            for (slot, &value) in (end as u32..).zip(more) {
                self.link_slot(slot, inst, value);
            }
        } else if end == self.operands.len() {
            self.push_slots(inst, more);
        } else {
            self.unlink_operands(inst, 0);
            self.insts[inst.index()].operands_start = self.operands.len() as u32;
            for slot in operands_start as usize..end {
                self.push_slots(inst, &[self.operands[slot]]);
            }
            self.push_slots(inst, more);
            let size = self.operands.len() + operand_count as usize;
            self.operands.resize(size, Value::NONE);
            self.links.resize(size, Link { user: inst, previous: NIL, next: NIL });
        }
        self.insts[inst.index()].operand_count += more.len() as u32;
        self.is_settled[inst.index()] = false;
        self.version += 1;
    }

    /// Whether the instruction has kept its operation and its operands since it was settled. That lets a pass that
    /// runs again look only at what is new.
    #[inline]
    pub fn is_settled(&self, inst: Inst) -> bool {
        self.is_settled[inst.index()]
    }

    #[inline]
    pub fn settle(&mut self, inst: Inst) {
        self.is_settled[inst.index()] = true;
    }

    pub fn settle_all(&mut self) {
        self.is_settled.fill(true);
    }

    /// Removes the pair of operands that starts at `index`, moving the last pair into its place.
    pub fn swap_remove_pair(&mut self, inst: Inst, index: usize) {
        let last = self.operands(inst).len() - 2;
        if index != last {
            self.set_operand(inst, index, self.operand(inst, last));
            self.set_operand(inst, index + 1, self.operand(inst, last + 1));
        }
        self.truncate_operands(inst, last);
    }
}
