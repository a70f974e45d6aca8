//! Bitwise logic on up to three values: finds its truth table, and from that the shortest formula.

use std::sync::LazyLock;

use inbounds_ir::{Inst, Opcode, Value};
use smallvec::SmallVec;

use super::Combiner;

const MAX_DEPTH: u32 = 5;
const LEAF_TABLES: [u8; 3] = [0xaa, 0xcc, 0xf0];

/// The cheapest way to make a table: an operator on two other tables.
#[derive(Clone, Copy)]
struct Recipe {
    cost: u8,
    opcode: Opcode,
    operands: [u8; 2],
}

fn apply(opcode: Opcode, a: u8, b: u8) -> u8 {
    match opcode {
        Opcode::And => a & b,
        Opcode::Or => a | b,
        _ => a ^ b,
    }
}

static RECIPES: LazyLock<[Recipe; 256]> = LazyLock::new(|| {
    let mut recipes = [Recipe { cost: u8::MAX, opcode: Opcode::Xor, operands: [0; 2] }; 256];
    let mut levels = vec![vec![0xff, LEAF_TABLES[0], LEAF_TABLES[1], LEAF_TABLES[2]]];
    levels[0].iter().chain(&[0]).for_each(|&table| recipes[usize::from(table)].cost = 0);
    while recipes.iter().any(|recipe| recipe.cost == u8::MAX) {
        let (cost, mut level) = (levels.len(), Vec::new());
        for (left, right) in levels.iter().rev().zip(&levels).take(cost.div_ceil(2)) {
            for (&b, &a) in right.iter().flat_map(|b| left.iter().map(move |a| (b, a))) {
                for opcode in [Opcode::And, Opcode::Or, Opcode::Xor] {
                    let table = apply(opcode, a, b);
                    if recipes[usize::from(table)].cost == u8::MAX {
                        recipes[usize::from(table)] = Recipe { cost: cost as u8, opcode, operands: [a, b] };
                        level.push(table);
                    }
                }
            }
        }
        levels.push(level);
    }
    recipes
});

#[derive(Default)]
struct Formula {
    leaves: SmallVec<[Value; 3]>,
    /// The leaves that make the whole poison when they are, as a set of bits.
    strict: u8,
    /// The instructions below the root that another formula may use, with their tables.
    inner: SmallVec<[(Value, u8); 8]>,
    opened: usize,
}

/// How often the recipe for `table` uses each leaf.
fn count_uses(table: u8, uses: &mut [u8; 3]) {
    let recipe = RECIPES[usize::from(table)];
    match LEAF_TABLES.iter().position(|&leaf| leaf == table) {
        Some(leaf) => uses[leaf] += 1,
        None if recipe.cost > 0 => recipe.operands.into_iter().for_each(|operand| count_uses(operand, uses)),
        None => {}
    }
}

impl Combiner<'_> {
    fn tabulate(&self, formula: &mut Formula, value: Value, depth: u32, is_strict: bool) -> Option<u8> {
        if let Some(int) = self.int(value).filter(|int| int.is_zero() || int.is_all_ones()) {
            return Some(if int.is_zero() { 0 } else { 0xff });
        }
        if let Some(inst) = value.as_inst().filter(|_| depth > 0 && !formula.leaves.contains(&value)) {
            let mut operand = |value, is_strict| self.tabulate(formula, value, depth - 1, is_strict);
            let table = match (self.f.opcode(inst), self.f.operands(inst)) {
                (opcode @ (Opcode::And | Opcode::Or | Opcode::Xor), &[a, b]) => {
                    Some(apply(opcode, operand(a, is_strict)?, operand(b, is_strict)?))
                }
                (Opcode::Select, &[condition, a, b]) if self.ty(condition) == self.ty(a) => {
                    let condition = operand(condition, is_strict)?;
                    Some(condition & operand(a, false)? | !condition & operand(b, false)?)
                }
                _ => None,
            };
            if let Some(table) = table {
                formula.opened += 1;
                formula.inner.extend(is_strict.then_some((value, table)));
                return Some(table);
            }
        }
        let leaf = formula.leaves.iter().position(|&leaf| leaf == value).unwrap_or(formula.leaves.len());
        if leaf == formula.leaves.len() {
            formula.leaves.extend((leaf < 3).then_some(value));
        }
        formula.strict |= u8::from(is_strict) << leaf;
        LEAF_TABLES.get(leaf).copied()
    }

    pub(super) fn minimize_logic(&mut self, inst: Inst) -> Option<Value> {
        let mut opened = usize::MAX;
        for depth in (2..=MAX_DEPTH).rev() {
            let mut formula = Formula::default();
            let Some(table) = self.tabulate(&mut formula, inst.into(), depth, true) else { continue };
            if formula.opened < 2
                || std::mem::replace(&mut opened, formula.opened) == formula.opened && formula.opened < depth as usize
            {
                return None;
            }
            formula.inner.pop();
            if let Some(value) = self.shorter_formula(inst, &formula, table) {
                return Some(value);
            }
        }
        None
    }

    fn shorter_formula(&mut self, inst: Inst, formula: &Formula, table: u8) -> Option<Value> {
        let (q, cost, mut uses) = (self.q(), usize::from(RECIPES[usize::from(table)].cost), [0; 3]);
        count_uses(table, &mut uses);
        let is_usable = |leaf: usize, uses: u8| {
            uses == 0
                || formula.leaves.get(leaf).is_some_and(|&value| {
                    (formula.strict >> leaf & 1 != 0 || q.is_not_poison(value)) && (uses == 1 || q.is_not_undef(value))
                })
        };
        if let Some(&(same, _)) = formula.inner.iter().find(|inner| inner.1 == table)
            && cost > 0
            && uses.iter().all(|&uses| uses <= 1)
            && formula.leaves.iter().all(|&leaf| q.is_not_undef(leaf))
        {
            return Some(same);
        }
        let kept: SmallVec<[Value; 3]> =
            formula.leaves.iter().zip(uses).filter(|leaf| leaf.1 > 0).map(|leaf| *leaf.0).collect();
        let is_shorter = cost < formula.opened && (cost <= 1 || cost < self.dying(inst, &kept));
        (is_shorter && (0..3).all(|leaf| is_usable(leaf, uses[leaf]))).then(|| self.build_table(inst, formula, table))
    }

    fn build_table(&mut self, inst: Inst, formula: &Formula, table: u8) -> Value {
        let recipe = RECIPES[usize::from(table)];
        match LEAF_TABLES.iter().position(|&leaf| leaf == table) {
            Some(leaf) => formula.leaves[leaf],
            None if recipe.cost == 0 => self.m.int(self.ty(inst), -i64::from(table != 0)),
            None => {
                let [a, b] = recipe.operands.map(|operand| self.build_table(inst, formula, operand));
                self.binary(recipe.opcode, a, b)
            }
        }
    }
}
