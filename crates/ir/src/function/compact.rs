//! Rebuilding a function's tables in the order of its text, without the erased entries.

use super::Function;
use crate::{Module, Value};

impl Function {
    /// Renumbers all instructions and blocks. Debug records of values that are gone become poison.
    pub fn compact(&mut self, module: &Module) {
        let params: Vec<_> = self.args.iter().map(|arg| arg.ty).collect();
        let mut new = Function::new(self.id, &params);
        let mut inst_map = vec![Value::NONE; self.insts.len()];
        let mut block_map = vec![Value::NONE; self.blocks.len()];
        let (mut operand_count, mut block_count) = (0, 0);
        for (index, inst) in self.all_insts().enumerate() {
            inst_map[inst.index()] = crate::Inst::from_index(index).into();
            operand_count += self.operands(inst).len();
            block_count += usize::from(self.next_inst(inst).is_none());
        }
        new.reserve(self.inst_count(), operand_count, block_count);
        for index in 0..params.len() {
            new.set_name(Value::arg(index), self.name(Value::arg(index)));
        }
        for block in self.blocks() {
            let copy = new.add_block(None);
            new.set_name(copy.into(), self.name(block.into()));
            new.set_address_label(copy, self.address_label(block));
            block_map[block.index()] = copy.into();
        }
        let map = |value: Value| match (value.as_inst(), value.as_block()) {
            (Some(inst), _) => inst_map[inst.index()],
            (_, Some(block)) => block_map[block.index()],
            _ => value,
        };
        let (mut operands, mut forward_uses) = (Vec::new(), Vec::new());
        for (index, block) in self.blocks().enumerate() {
            for inst in self.insts(block) {
                let next = crate::Inst::from_index(new.insts.len());
                operands.clear();
                for (position, &operand) in self.operands(inst).iter().enumerate() {
                    let mut mapped = map(operand);
                    assert!(!mapped.is_none(), "{:?} uses an erased value", self.opcode(inst));
                    if mapped.as_inst().is_some_and(|source| source.0 >= next.0) {
                        forward_uses.push((next, position, std::mem::replace(&mut mapped, Value::NONE)));
                    }
                    operands.push(mapped);
                }
                let copy = new.append(crate::Block::from_index(index), *self.operation(inst), &operands);
                new.notes[copy.index()] = self.notes[inst.index()];
                new.set_name(copy.into(), self.name(inst.into()));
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
        for (user, position, value) in forward_uses {
            new.set_operand(user, position, value);
        }
        new.is_settled = self.all_insts().map(|inst| self.is_settled(inst)).collect();
        (new.version, new.cfg_version) = (self.version, self.cfg_version + 1);
        *self = new;
    }
}
