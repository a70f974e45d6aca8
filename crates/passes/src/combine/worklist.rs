//! What is left to visit, and the budgets that end the pass even if transforms undo each other.

use std::ops::Range;

use inbounds_ir::{AttrKind, Function, HandleMap, Inst, Module, Opcode, Value};

/// How long a chain of instructions, each made while visiting the last, may get.
const MAX_GENERATION: u8 = 24;
const MAX_VISITS: u8 = 24;
/// Visits in all, for each instruction that the function had.
const VISITS_PER_INST: usize = 32;

#[derive(Clone, Copy)]
struct Entry {
    /// On the stack, or not yet reached by the walk over the blocks.
    is_pending: bool,
    generation: u8,
    visits: u8,
}

#[derive(Default)]
pub struct Worklist {
    stack: Vec<Inst>,
    entries: HandleMap<Inst, Entry>,
    visits_left: usize,
    pub refused: usize,
}

impl Worklist {
    pub fn new(f: &Function) -> Worklist {
        let entries = f.inst_map(Entry { is_pending: true, generation: 0, visits: 0 });
        Worklist { stack: Vec::new(), entries, visits_left: VISITS_PER_INST * (f.inst_count() + 16), refused: 0 }
    }

    /// Leaves out the instructions that an earlier run has settled, unless they are close below a change.
    pub fn skip_settled(&mut self, m: &Module, f: &Function) {
        let is_new = |operand: &Value| operand.as_inst().is_some_and(|inst| !f.is_settled(inst));
        for inst in f.insts_by_id().filter(|&inst| f.is_settled(inst)) {
            // A slot or a heap block can go once its readers have.
            let is_block = || f.as_call(m, inst).is_some_and(|call| call.result_has(AttrKind::NoAlias));
            let is_object = f.result_type(inst).is_ptr() && (f.opcode(inst) == Opcode::Alloca || is_block());
            self.entries[inst].is_pending = is_object || f.operands(inst).iter().any(is_new);
        }
    }

    pub fn start(&mut self, inst: Inst) {
        if self.entries[inst].is_pending {
            self.stack.push(inst);
        }
    }

    /// An instruction that the current visit made is left to [`Worklist::adopt`].
    pub fn push(&mut self, inst: Inst) {
        if let Some(entry) = self.entries.get_mut(inst)
            && !std::mem::replace(&mut entry.is_pending, true)
        {
            self.stack.push(inst);
        }
    }

    pub fn pop(&mut self) -> Option<Inst> {
        let inst = self.stack.pop()?;
        self.entries[inst].is_pending = false;
        Some(inst)
    }

    /// For an instruction in a block that has not been reached yet.
    pub fn leave_to_walk(&mut self, inst: Inst) {
        self.entries[inst].is_pending = true;
    }

    pub fn may_visit(&mut self, inst: Inst) -> bool {
        let entry = &mut self.entries[inst];
        let allowed = entry.visits < MAX_VISITS && entry.generation < MAX_GENERATION && self.visits_left > 0;
        entry.visits += u8::from(allowed);
        self.visits_left -= usize::from(allowed);
        self.refused += usize::from(!allowed);
        allowed
    }

    /// Schedules the instructions that a visit of `parent` made, the first of them first.
    pub fn adopt(&mut self, parent: Inst, made: Range<usize>) {
        if !made.is_empty() {
            let generation = self.entries[parent].generation + 1;
            self.entries.grow(made.end, Entry { is_pending: true, generation, visits: 0 });
            self.stack.extend(made.rev().map(Inst::from_index));
        }
    }
}
