//! Small trees of bitwise operations, decided by trying all inputs.

use inbounds_ir::{Opcode, Type, Value};
use smallvec::SmallVec;

use crate::Query;

/// One bit for each way in which four leaves can be 0, 1 or poison.
#[derive(Clone, Copy)]
struct Table {
    ones: u128,
    poison: u128,
}

const ROWS: u32 = 81;
const ALL: u128 = (1 << ROWS) - 1;
const LEAVES: [Table; 4] = {
    let mut leaves = [Table { ones: 0, poison: 0 }; 4];
    let mut cell = 0;
    while cell < 4 * ROWS {
        let leaf = cell / ROWS;
        let row = cell % ROWS;
        let digit = row / 3_u32.pow(leaf) % 3;
        leaves[leaf as usize].ones |= ((digit == 1) as u128) << row;
        leaves[leaf as usize].poison |= ((digit == 2) as u128) << row;
        cell += 1;
    }
    leaves
};

struct Tables<'a> {
    q: Query<'a>,
    nodes: SmallVec<[(Value, Table); 12]>,
    leaves: usize,
}

impl Tables<'_> {
    fn apply(&mut self, opcode: Opcode, operands: &[Value], depth: u32) -> Option<Table> {
        let a = self.table(operands[0], depth)?;
        let b = self.table(operands[1], depth)?;
        let ones = match opcode {
            Opcode::And => a.ones & b.ones,
            Opcode::Or => a.ones | b.ones,
            Opcode::Xor => a.ones ^ b.ones,
            _ => {
                let c = self.table(operands[2], depth)?;
                return Some(Table {
                    ones: a.ones & b.ones | !a.ones & c.ones,
                    poison: a.poison | a.ones & b.poison | !a.ones & c.poison,
                });
            }
        };
        Some(Table { ones, poison: a.poison | b.poison })
    }

    fn table(&mut self, value: Value, depth: u32) -> Option<Table> {
        let q = self.q;
        if let Some(&(_, table)) = self.nodes.iter().find(|&&(node, _)| node == value) {
            return Some(table);
        }
        let exact = |value| q.m.as_splat_int(value);
        // A `select` may hide a poison lane. Anything else passes it on, so that the whole is poison there.
        let lenient = if q.m.scalar_type(q.ty(value)) == Type::I1 { exact(value) } else { q.int(value) };
        if let Some(uniform) = lenient.filter(|int| int.is_zero() || int.is_all_ones()) {
            return Some(Table { ones: if uniform.is_zero() { 0 } else { ALL }, poison: 0 });
        }
        let inverse =
            self.nodes.iter().find(|&&(node, _)| exact(value).zip(exact(node)).is_some_and(|(a, b)| a == b.not()));
        let table = match value.as_inst() {
            Some(inst) if depth > 0 && is_logic(q, value) => {
                self.apply(q.f.opcode(inst), q.f.operands(inst), depth - 1)?
            }
            _ if let Some((_, inverse)) = inverse => Table { ones: ALL & !inverse.ones, poison: 0 },
            _ => {
                self.leaves += 1;
                let leaf = *LEAVES.get(self.leaves - 1)?;
                if exact(value).is_some() { Table { poison: 0, ..leaf } } else { leaf }
            }
        };
        self.nodes.push((value, table));
        Some(table)
    }
}

fn is_logic(q: Query<'_>, value: Value) -> bool {
    value.as_inst().is_some_and(|inst| match q.f.opcode(inst) {
        // A broken `disjoint` is poison that the table would not show.
        Opcode::And | Opcode::Or | Opcode::Xor => q.f.operation(inst).flags.is_empty(),
        Opcode::Select => q.ty(q.f.operand(inst, 0)) == q.f.result_type(inst),
        _ => false,
    })
}

impl Query<'_> {
    /// A constant or a part of the tree that can stand for an `and`, `or`, `xor` or boolean `select`.
    pub(super) fn by_truth_table(self, opcode: Opcode, operands: &[Value], ty: Type) -> Option<Value> {
        let depths = if operands.iter().any(|&operand| is_logic(self, operand)) { &[1, 3][..] } else { &[0] };
        depths.iter().find_map(|&depth| {
            let mut tables = Tables { q: self, nodes: SmallVec::new(), leaves: 0 };
            let root = tables.apply(opcode, operands, depth)?;
            let refines = |table: Table| (table.poison | (table.ones ^ root.ones)) & ALL & !root.poison == 0;
            let uniform = [0, ALL].into_iter().find(|&ones| refines(Table { ones, poison: 0 }));
            uniform
                .map(|ones| self.m.int(ty, -i64::from(ones != 0)))
                .or_else(|| tables.nodes.iter().find_map(|&(node, table)| refines(table).then_some(node)))
        })
    }
}
