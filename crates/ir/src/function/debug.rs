//! Debug records. They hang between instructions and are not uses, so they never change what a pass does.
//!
//! A record may go on naming an instruction that has been erased. [`Function::debug_stand_in`] then says what
//! replaced it, and compaction brings the records up to date.

use smallvec::SmallVec;

use super::{Function, NIL, link};
use crate::{Block, Inst, Md, Value};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RecordKind {
    Value,
    Declare,
    DeclareValue,
    Assign(Assignment),
    Label,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Assignment {
    pub id: Md,
    pub address: Value,
    pub address_expression: Md,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct DebugRecord {
    pub kind: RecordKind,
    /// One value, which may be a metadata node; any number if `is_list`; none for a label.
    pub values: SmallVec<[Value; 2]>,
    /// Whether the values are a `!DIArgList`.
    pub is_list: bool,
    /// The variable, or the label.
    pub variable: Md,
    /// `None` for a label.
    pub expression: Option<Md>,
    pub location: Md,
}

impl DebugRecord {
    /// Its values, and the address of an assignment.
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let address =
            if let RecordKind::Assign(assignment) = &mut self.kind { Some(&mut assignment.address) } else { None };
        self.values.iter_mut().chain(address)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct RecordId(u32);

#[derive(Clone, Copy)]
pub(super) struct Chain {
    first: u32,
    last: u32,
}

const EMPTY: Chain = Chain { first: NIL, last: NIL };

#[derive(Clone, Default)]
pub(super) struct Records {
    /// Each record, unless it was removed, and the next in its chain.
    entries: Vec<(Option<DebugRecord>, u32)>,
    /// The records directly above each instruction. Grown on demand, like `stand_ins`.
    above: Vec<Chain>,
    /// The records at the end of blocks that have no terminator for now.
    trailing: Vec<(Block, Chain)>,
    stand_ins: Vec<Value>,
}

impl Records {
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.entries.iter_mut().filter_map(|entry| entry.0.as_mut()).flat_map(DebugRecord::operands_mut)
    }

    fn chain_mut(&mut self, inst: Inst) -> &mut Chain {
        if self.above.len() <= inst.index() {
            self.above.resize(inst.index() + 1, EMPTY);
        }
        &mut self.above[inst.index()]
    }

    #[inline]
    fn take(&mut self, inst: Inst) -> Option<Chain> {
        self.above.get_mut(inst.index()).filter(|chain| chain.first != NIL).map(|chain| std::mem::replace(chain, EMPTY))
    }

    fn join(&mut self, front: Chain, back: Chain) -> Chain {
        if front.first == NIL || back.first == NIL {
            return if front.first == NIL { back } else { front };
        }
        self.entries[front.last as usize].1 = back.first;
        Chain { first: front.first, last: back.last }
    }

    fn prepend(&mut self, inst: Inst, front: Chain) {
        let back = *self.chain_mut(inst);
        *self.chain_mut(inst) = self.join(front, back);
    }

    fn single(&mut self, record: DebugRecord) -> Chain {
        self.entries.push((Some(record), NIL));
        let index = self.entries.len() as u32 - 1;
        Chain { first: index, last: index }
    }

    #[inline]
    pub fn move_to_front(&mut self, from: Inst, to: Inst) {
        if let Some(chain) = self.take(from) {
            self.prepend(to, chain);
        }
    }

    #[inline]
    pub fn leave(&mut self, inst: Inst, next: Option<Inst>, block: Block) {
        let Some(chain) = self.take(inst) else { return };
        match next {
            Some(next) => self.prepend(next, chain),
            None => {
                let later = self.drop_trailing(block).unwrap_or(EMPTY);
                let joined = self.join(chain, later);
                self.trailing.push((block, joined));
            }
        }
    }

    #[inline]
    pub fn drop_trailing(&mut self, block: Block) -> Option<Chain> {
        let index = self.trailing.iter().position(|entry| entry.0 == block)?;
        Some(self.trailing.swap_remove(index).1)
    }

    #[inline]
    pub fn adopt_trailing(&mut self, block: Block, inst: Inst) {
        if let Some(chain) = self.drop_trailing(block) {
            self.prepend(inst, chain);
        }
    }

    #[inline]
    pub fn note_replacement(&mut self, old: Inst, new: Value) {
        if self.entries.is_empty() {
            return;
        }
        if self.stand_ins.len() <= old.index() {
            self.stand_ins.resize(old.index() + 1, Value::NONE);
        }
        self.stand_ins[old.index()] = new;
        // `new` stands for itself again, which also rules out cycles.
        if let Some(entry) = new.as_inst().and_then(|inst| self.stand_ins.get_mut(inst.index())) {
            *entry = Value::NONE;
        }
    }
}

impl Function {
    #[inline]
    pub fn has_debug_records(&self) -> bool {
        !self.debug.entries.is_empty()
    }

    /// The records directly above an instruction, top first.
    #[inline]
    pub fn records(&self, inst: Inst) -> impl Iterator<Item = (RecordId, &DebugRecord)> {
        let first = self.debug.above.get(inst.index()).and_then(|chain| link(chain.first));
        std::iter::successors(first, |&index| link(self.debug.entries[index as usize].1))
            .filter_map(|index| Some((RecordId(index), self.debug.entries[index as usize].0.as_ref()?)))
    }

    /// `None` once the record is removed.
    pub fn record_mut(&mut self, id: RecordId) -> Option<&mut DebugRecord> {
        self.notes_version += 1;
        self.debug.entries[id.0 as usize].0.as_mut()
    }

    /// Adds a record directly above `inst`, below the records that are there.
    pub fn push_record(&mut self, inst: Inst, record: DebugRecord) -> RecordId {
        self.notes_version += 1;
        let front = *self.debug.chain_mut(inst);
        let back = self.debug.single(record);
        *self.debug.chain_mut(inst) = self.debug.join(front, back);
        RecordId(back.first)
    }

    /// Adds a record above `inst` and above the records that are there.
    pub fn push_record_front(&mut self, inst: Inst, record: DebugRecord) -> RecordId {
        self.notes_version += 1;
        let front = self.debug.single(record);
        self.debug.prepend(inst, front);
        RecordId(front.first)
    }

    pub fn remove_record(&mut self, id: RecordId) -> Option<DebugRecord> {
        self.notes_version += 1;
        self.debug.entries[id.0 as usize].0.take()
    }

    /// Moves the records above `from` to above `to`, ahead of those that are there.
    pub fn move_records(&mut self, from: Inst, to: Inst) {
        self.notes_version += 1;
        self.debug.move_to_front(from, to);
    }

    /// Forgets the records directly above an instruction.
    pub fn drop_records(&mut self, inst: Inst) {
        self.notes_version += 1;
        self.debug.take(inst);
    }

    /// Follows replacements from an erased instruction. The result may be erased too, if nothing replaced that.
    pub fn debug_stand_in(&self, mut value: Value) -> Value {
        while let Some(inst) = value.as_inst().filter(|&inst| !self.is_live(inst)) {
            match self.debug.stand_ins.get(inst.index()) {
                Some(&next) if !next.is_none() => value = next,
                _ => break,
            }
        }
        value
    }
}
