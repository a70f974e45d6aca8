//! Rebuilding a function's tables in the order of its text, without the erased entries.

use super::order::RANK_GAP;
use super::uses::Link;
use super::{Arg, BlockData, Function, InstData, NIL, Place};
use crate::{Block, Inst, Module, Value};

impl Function {
    /// Renumbers all instructions and blocks. Debug records of values that are gone become poison.
    pub fn compact(&mut self, module: &Module) {
        let mut new = Function::new(self.id, &[]);
        let mut inst_map = vec![Value::NONE; self.insts.len()];
        let mut block_map = vec![Value::NONE; self.blocks.len()];
        let mut order = Vec::with_capacity(self.inst_count());
        let mut operand_count = 0;
        let block_count = self.blocks().count() as u32;
        new.reserve(self.inst_count(), 0, block_count as usize);
        for (index, block) in (0u32..).zip(self.blocks()) {
            block_map[block.index()] = Block(index).into();
            let first = order.len() as u32;
            let mut previous = NIL;
            let mut rank = 0u64;
            for inst in self.insts(block) {
                let copy = order.len() as u32;
                let data = self.insts[inst.index()];
                inst_map[inst.index()] = Inst(copy).into();
                order.push(inst);
                rank += RANK_GAP;
                new.insts.push(InstData { operands_start: operand_count, first_use: NIL, block: index, ..data });
                new.places.push(Place { previous, next: self.next_inst(inst).map_or(NIL, |_| copy + 1), rank });
                operand_count += data.operand_count;
                previous = copy;
            }
            new.blocks.push(BlockData {
                first: if previous == NIL { NIL } else { first },
                last: previous,
                previous: index.checked_sub(1).unwrap_or(NIL),
                next: if index + 1 == block_count { NIL } else { index + 1 },
                first_use: NIL,
                first_phi_use: NIL,
                ..self.blocks[block.index()]
            });
        }
        if block_count > 0 {
            new.first_block = 0;
            new.last_block = block_count - 1;
        }
        new.args.extend(self.args.iter().map(|&arg| Arg { first_use: NIL, ..arg }));
        new.notes.extend(order.iter().map(|inst| self.notes[inst.index()]));
        new.is_settled.extend(order.iter().map(|inst| self.is_settled[inst.index()]));

        let map = |value: Value| match (value.as_inst(), value.as_block()) {
            (Some(inst), _) => inst_map[inst.index()],
            (_, Some(block)) => block_map[block.index()],
            _ => value,
        };
        new.reserve(0, operand_count as usize, 0);
        for (user, &inst) in (0..).map(Inst).zip(&order) {
            for &operand in self.operands(inst) {
                let mut mapped = operand;
                let mut link = Link { user, previous: NIL, next: NIL };
                if operand.is_local() {
                    mapped = map(operand);
                    assert!(!mapped.is_none(), "{:?} uses an erased value", self.opcode(inst));
                    link = new.link_at_head(new.operands.len() as u32, user, mapped);
                }
                new.operands.push(mapped);
                new.links.push(link);
            }
        }
        if self.has_debug_records() || !self.written.is_empty() {
            for (copy, &inst) in (0..).map(Inst).zip(&order) {
                if let Some(written) = self.written(inst) {
                    new.set_written(copy, written.clone());
                }
                for (_, record) in self.records(inst) {
                    let mut record = record.clone();
                    for value in record.operands_mut() {
                        let mapped = map(self.debug_stand_in(*value));
                        *value = if mapped.is_none() { module.poison(self.type_of(module, *value)) } else { mapped };
                    }
                    new.push_record(copy, record);
                }
            }
        }
        // The names of erased values stay behind in the buffer, which costs less than copying the others.
        new.names = std::mem::take(&mut self.names);
        new.live_insts = self.live_insts;
        new.version = self.version;
        new.notes_version = self.notes_version;
        new.cfg_version = self.cfg_version + 1;
        *self = new;
    }
}
