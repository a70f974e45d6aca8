//! Bitwise logic on up to three values: finds its truth table, and from that the shortest formula.
//!
//! ```text
//! (x | y) & ~(x & y)    =>    x ^ y
//! ```

use std::sync::LazyLock;

use inbounds_analysis::fold::int_binary;
use inbounds_ir::{Flags, Inst, Int, Opcode, Value};
use smallvec::SmallVec;

use super::Combiner;
use super::invert::inverse_comparison;
use crate::edit::Build;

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
    for &table in levels[0].iter().chain(&[0]) {
        recipes[usize::from(table)].cost = 0;
    }
    while recipes.iter().any(|recipe| recipe.cost == u8::MAX) {
        let cost = levels.len();
        let mut level = Vec::new();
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
        None if recipe.cost > 0 => {
            for operand in recipe.operands {
                count_uses(operand, uses);
            }
        }
        None => {}
    }
}

impl Combiner<'_> {
    fn tabulate(&self, formula: &mut Formula, value: Value, depth: u32, is_strict: bool) -> Option<u8> {
        if let Some(int) = self.int(value).filter(|int| int.is_zero() || int.is_all_ones()) {
            return Some(if int.is_zero() { 0 } else { 0xff });
        }
        if let Some(inst) = value.as_inst()
            && depth > 0
            && !formula.leaves.contains(&value)
        {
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
                if is_strict {
                    formula.inner.push((value, table));
                }
                return Some(table);
            }
        }
        if is_strict && let Some(leaf) = formula.leaves.iter().position(|&leaf| self.are_inverse(leaf, value)) {
            formula.opened += 1;
            return Some(!LEAF_TABLES[leaf]);
        }
        let leaf = formula.leaves.iter().position(|&leaf| leaf == value).unwrap_or(formula.leaves.len());
        let table = *LEAF_TABLES.get(leaf)?;
        if leaf == formula.leaves.len() {
            formula.leaves.push(value);
        }
        formula.strict |= u8::from(is_strict) << leaf;
        Some(table)
    }

    fn are_inverse(&self, a: Value, b: Value) -> bool {
        let (Some(a), Some(b)) = (self.f.defined_by(a, Opcode::ICmp), self.f.defined_by(b, Opcode::ICmp)) else {
            return false;
        };
        inverse_comparison(*self.f.operation(a)) == *self.f.operation(b) && self.f.operands(a) == self.f.operands(b)
    }

    /// The value in each row of the table, if booleans and constants alone decide it.
    fn rows(&self, formula: &mut Formula, value: Value, depth: u32) -> Option<[Int; 8]> {
        if let Some(int) = self.int(value) {
            return Some(std::array::from_fn(|_| int.clone()));
        }
        if depth == 0 {
            return None;
        }
        let inst = value.as_inst()?;
        let operation = self.f.operation(inst);
        let width = self.int_width(value)?;
        let (condition, arms) = match (operation.opcode, self.f.operands(inst)) {
            (opcode @ (Opcode::ZExt | Opcode::SExt), &[flag]) if self.int_width(flag) == Some(1) => {
                (flag, [Int::zero(width), Int::from_i64(width, if opcode == Opcode::ZExt { 1 } else { -1 })])
            }
            (Opcode::Select, &[flag, a, b]) if self.ty(flag) == self.bool_type(operation.ty) => {
                (flag, [self.int(b)?, self.int(a)?])
            }
            (opcode, &[a, b]) if opcode.is_int_binary() && !opcode.is_int_division() && width <= 128 => {
                let a = self.rows(formula, a, depth - 1)?;
                let b = self.rows(formula, b, depth - 1)?;
                let rows: Vec<Int> =
                    a.iter().zip(&b).map(|(a, b)| int_binary(opcode, Flags::empty(), a, b)).collect::<Option<_>>()?;
                return rows.try_into().ok();
            }
            _ => return None,
        };
        let table = self.tabulate(formula, condition, 0, true)?;
        Some(std::array::from_fn(|row| arms[usize::from(table >> row & 1)].clone()))
    }

    /// A comparison of numbers that are made from booleans becomes logic on those.
    pub(super) fn compare_as_logic(&mut self, inst: Inst) -> Option<Value> {
        let (predicate, a, b) = self.f.as_icmp(inst.into())?;
        let mut formula = Formula::default();
        let a = self.rows(&mut formula, a, 2)?;
        let b = self.rows(&mut formula, b, 2)?;
        let table = (0..8).fold(0, |table, row| table | u8::from(predicate.evaluate(&a[row], &b[row])) << row);
        formula.opened = usize::MAX;
        self.shorter_formula(inst, &formula, table)
    }

    pub(super) fn minimize_logic(&mut self, inst: Inst) -> Option<Value> {
        let mut opened = usize::MAX;
        for depth in (2..=MAX_DEPTH).rev() {
            let mut formula = Formula::default();
            let Some(table) = self.tabulate(&mut formula, inst.into(), depth, true) else { continue };
            let is_unchanged = formula.opened == opened && formula.opened < depth as usize;
            if formula.opened < 2 || is_unchanged {
                return None;
            }
            opened = formula.opened;
            formula.inner.pop();
            if let Some(value) = self.shorter_formula(inst, &formula, table) {
                return Some(value);
            }
        }
        None
    }

    fn shorter_formula(&mut self, inst: Inst, formula: &Formula, table: u8) -> Option<Value> {
        let q = self.q();
        let cost = usize::from(RECIPES[usize::from(table)].cost);
        let mut uses = [0; 3];
        count_uses(table, &mut uses);
        let is_usable = |leaf: usize, uses: u8| {
            uses == 0
                || formula.leaves.get(leaf).is_some_and(|&value| {
                    (formula.strict >> leaf & 1 != 0 || q.is_not_poison(value)) && (uses == 1 || q.is_not_undef(value))
                })
        };
        if let Some(&(same, _)) = formula.inner.iter().find(|&&(_, own)| own == table)
            && cost > 0
            && uses.iter().all(|&uses| uses <= 1)
            && formula.leaves.iter().all(|&leaf| q.is_not_undef(leaf))
        {
            return Some(same);
        }
        let kept: SmallVec<[Value; 3]> =
            formula.leaves.iter().zip(uses).filter_map(|(&leaf, uses)| (uses > 0).then_some(leaf)).collect();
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
