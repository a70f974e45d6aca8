//! Where spilled variables are stored, and in which slots.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use inbounds_ir::{Align, HandleMap};

use super::Allocator;
use crate::machine::{Class, Function, Home, SlotId, SlotKind, Step, Var, span};

/// With this many stores, one at a definition outside of loops is taken for its size, however seldom they run.
const MANY_STORES: u32 = 4;

#[derive(Clone, Copy)]
struct Record {
    /// How often it is defined, and how often it would be stored if that waited until it lost its register.
    definitions: f32,
    stores: f32,
    store_count: u32,
    /// The first and the last index of an instruction at which it is live.
    first: u32,
    last: u32,
    needs_slot: bool,
    is_stored_at_definition: bool,
}

pub struct Spills {
    records: HandleMap<Var, Record>,
    /// Two for each class, to which moves step aside.
    temporaries: [[Option<Var>; 2]; 2],
    widest: u8,
}

impl Spills {
    pub fn new(f: &Function) -> Spills {
        let record = Record {
            definitions: 0.0,
            stores: 0.0,
            store_count: 0,
            first: u32::MAX,
            last: 0,
            needs_slot: false,
            is_stored_at_definition: false,
        };
        let widest = f.vars.values().iter().map(|info| info.width).max().unwrap_or(0).max(16);
        Spills { records: HandleMap::filled(f.var_count(), record), temporaries: Default::default(), widest }
    }

    #[inline]
    pub fn touch(&mut self, var: Var, position: u32) {
        let record = &mut self.records[var];
        record.first = record.first.min(position);
        record.last = record.last.max(position);
    }

    #[inline]
    pub fn note_definition(&mut self, var: Var, frequency: f32) {
        self.records[var].definitions += frequency;
    }

    pub fn note_store(&mut self, var: Var, frequency: f32) {
        let record = &mut self.records[var];
        record.stores += frequency;
        record.store_count += 1;
        record.needs_slot = true;
    }

    pub fn note_load(&mut self, var: Var) {
        if let Some(record) = self.records.get_mut(var) {
            record.needs_slot = true;
        }
    }

    #[inline]
    pub fn is_stored_at_definition(&self, var: Var) -> bool {
        self.records[var].is_stored_at_definition
    }

    /// A variable with a slot of its own, which can hold any of the class of `like`.
    pub fn temporary(&mut self, f: &mut Function, like: Var, number: usize) -> Var {
        let class = f.vars[like].class;
        let width = if class == Class::General { 8 } else { self.widest };
        *self.temporaries[class as usize][number].get_or_insert_with(|| {
            let var = f.add_var(class, width);
            f.vars[var].home = Home::Stack(Some(add_slot(f, width)));
            var
        })
    }
}

/// A wide vector is moved without regard to alignment.
fn add_slot(f: &mut Function, width: u8) -> SlotId {
    f.add_slot(width.into(), Align::from_log2(width.min(16).ilog2()), SlotKind::Spill)
}

impl Allocator<'_> {
    /// Moves the stores of a variable to its definitions, if they run no more often there.
    pub(super) fn choose_store_places(&mut self) {
        for index in 0..self.f.order.len() {
            let from = self.f.order[index];
            for id in (0..self.f.blocks[from].edges.len() as u32).map(|edge| (from, edge)) {
                let frequency = self.edge_frequency(id);
                self.stores_on(id).into_iter().for_each(|(_, var)| self.spills.note_store(var, frequency));
                let edge = &self.f.blocks[from].edges[id.1 as usize];
                let entry = &self.entries[edge.to];
                for copy in
                    self.f.copies_of(edge).iter().filter(|copy| !(entry.regs_of(copy.to) & entry.dirty).is_empty())
                {
                    self.spills.note_definition(copy.to, frequency);
                }
            }
        }
        let mut is_any_moved = false;
        for record in self.spills.records.values_mut().iter_mut().filter(|record| record.store_count > 0) {
            let saves_code = record.store_count >= MANY_STORES && record.definitions <= 1.0;
            let saves_time = record.stores > record.definitions
                || (record.store_count > 1 && 2.0 * record.stores > record.definitions);
            record.is_stored_at_definition = saves_code || saves_time;
            is_any_moved |= record.is_stored_at_definition;
        }
        if is_any_moved {
            self.move_stores();
        }
    }

    fn move_stores(&mut self) {
        let mut steps = Vec::with_capacity(self.steps.len());
        let is_moved = |var: Var| self.spills.records.get(var).is_some_and(|record| record.is_stored_at_definition);
        for &block in &self.f.order {
            let first = steps.len() as u32;
            for &step in &self.steps[span(&self.f.blocks[block].steps)] {
                match step {
                    Step::Store { var, .. } if is_moved(var) => {}
                    Step::Inst(index) => {
                        steps.push(step);
                        let defined = self
                            .f
                            .operands_of(&self.f.insts[index as usize])
                            .iter()
                            .filter(|operand| !operand.is_use());
                        let moved = defined.filter(|operand| is_moved(operand.var));
                        steps.extend(moved.map(|operand| Step::Store { from: operand.reg, var: operand.var }));
                    }
                    _ => steps.push(step),
                }
            }
            self.f.blocks[block].steps = first..steps.len() as u32;
        }
        self.steps = steps;
    }

    /// Variables of one width share a slot if one's life is over before the other's begins.
    pub(super) fn assign_slots(&mut self) {
        let f = &mut *self.f;
        let records = (0..).map(Var).zip(self.spills.records.values());
        let mut spilled: Vec<(Var, &Record)> =
            records.filter(|&(var, record)| record.needs_slot && !f.has_recipe(var)).collect();
        spilled.sort_by_key(|(_, record)| record.first);
        let mut in_use: [BinaryHeap<Reverse<(u32, SlotId)>>; 6] = Default::default();
        for (var, record) in spilled {
            let width = f.vars[var].width;
            let slots = &mut in_use[width.ilog2() as usize];
            let is_free = !f.may_return_twice && slots.peek().is_some_and(|&Reverse((last, _))| last < record.first);
            let slot = if is_free && let Some(Reverse((_, slot))) = slots.pop() { slot } else { add_slot(f, width) };
            slots.push(Reverse((record.last, slot)));
            f.vars[var].home = Home::Stack(Some(slot));
        }
    }
}
