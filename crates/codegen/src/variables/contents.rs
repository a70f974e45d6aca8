//! Which registers and slots hold which of the selected variables, along all paths through allocated code.

use std::collections::BTreeSet;
use std::ops::Range;

use inbounds_ir::HandleMap;
use smallvec::SmallVec;

use super::{Entries, Selected, SelectedValues};
use crate::lists::Lists;
use crate::machine::{BlockId, EdgeCopy, Function, Home, Reg, RegSet, SlotId, Step, Var, span};

/// Beyond so many, the oldest facts are forgotten, so that the work for each step is bounded.
const FACT_LIMIT: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Reg(Reg),
    Slot(SlotId),
}

#[derive(Clone, Default)]
pub struct Contents {
    facts: Vec<(Place, Var)>,
    /// The variables that have gained or lost a place since this was last cleared.
    pub changed: SmallVec<[Var; 4]>,
}

impl Contents {
    pub fn places_of(&self, var: Var) -> impl Iterator<Item = Place> {
        self.facts.iter().filter(move |fact| fact.1 == var).map(|fact| fact.0)
    }

    pub fn forget(&mut self, is_lost: impl Fn(Place, Var) -> bool) {
        self.changed.extend(self.facts.extract_if(.., |fact| is_lost(fact.0, fact.1)).map(|fact| fact.1));
    }

    pub fn clobber(&mut self, regs: RegSet) {
        if !regs.is_empty() {
            self.forget(|place, _| matches!(place, Place::Reg(reg) if regs.contains(reg)));
        }
    }

    fn add(&mut self, place: Place, var: Var) {
        if self.facts.len() == FACT_LIMIT {
            self.changed.push(self.facts.remove(0).1);
        }
        self.facts.push((place, var));
        self.changed.push(var);
    }

    fn copy(&mut self, to: Place, from: Place) {
        let vars: SmallVec<[Var; 4]> = self.facts.iter().filter(|fact| fact.0 == from).map(|fact| fact.1).collect();
        self.forget(|place, _| place == to);
        vars.into_iter().for_each(|var| self.add(to, var));
    }

    pub fn step(&mut self, f: &Function, is_followed: &HandleMap<Var, bool>, step: Step) {
        let home = |var: Var| if let Home::Stack(slot) = f.vars[var].home { slot.map(Place::Slot) } else { None };
        let define = |contents: &mut Contents, reg: Reg, var: Var| {
            contents.clobber(reg.bit());
            if is_followed.get(var) == Some(&true) {
                contents.add(Place::Reg(reg), var);
            }
        };
        match step {
            Step::Move { to, from, .. } => self.copy(Place::Reg(to), Place::Reg(from)),
            Step::Load { to, var } => match home(var) {
                Some(slot) => self.copy(Place::Reg(to), slot),
                None => define(self, to, var),
            },
            Step::Store { from, var } => home(var).into_iter().for_each(|slot| self.copy(slot, Place::Reg(from))),
            Step::Inst(index) => {
                let inst = &f.insts[index as usize];
                self.clobber(inst.clobbers);
                for operand in f.operands_of(inst).iter().filter(|operand| !operand.is_use()) {
                    self.forget(|place, var| {
                        var == operand.original || (operand.is_in_memory() && Some(place) == home(operand.var))
                    });
                    if !operand.is_in_memory() {
                        define(self, operand.reg, operand.original);
                    }
                }
            }
        }
    }

    fn run(&mut self, f: &Function, is_followed: &HandleMap<Var, bool>, block: BlockId) {
        for &step in &f.steps[span(&f.blocks[block].steps)] {
            self.step(f, is_followed, step);
            self.changed.clear();
        }
    }

    /// The copies of an edge give new names to what is there.
    fn rename(&mut self, copies: &[EdgeCopy], is_followed: &HandleMap<Var, bool>) {
        let copies = || copies.iter().filter(|copy| is_followed[copy.to]);
        let named: Vec<_> = copies().flat_map(|copy| self.places_of(copy.from).map(|place| (place, copy.to))).collect();
        copies().for_each(|copy| self.forget(|_, var| var == copy.to));
        named.into_iter().for_each(|(place, var)| self.add(place, var));
        self.changed.clear();
    }

    /// Keeps what both know. Returns whether that is less than before.
    fn meet(known: &mut Option<Contents>, arriving: &Contents) -> bool {
        let Some(known) = known else { return known.replace(arriving.clone()).is_none() };
        let count = known.facts.len();
        known.facts.retain(|fact| arriving.facts.contains(fact));
        known.facts.len() < count
    }
}

/// The copies of the phis, from before allocation joins their variables.
pub struct SelectedEdges {
    copies: Vec<EdgeCopy>,
    /// For each block, those of each edge.
    ranges: Vec<SmallVec<[Range<u32>; 2]>>,
}

impl SelectedEdges {
    pub fn of(f: &Function) -> SelectedEdges {
        let ranges = f.blocks.values().iter().map(|block| block.edges.iter().map(|edge| edge.copies.clone()).collect());
        SelectedEdges { copies: f.copies.clone(), ranges: ranges.collect() }
    }

    /// Those that records name, and those that become them through phis.
    fn followed(&self, f: &Function, values: &SelectedValues) -> HandleMap<Var, bool> {
        let sources =
            Lists::group(f.var_count(), &self.copies.iter().map(|copy| (copy.to, copy.from)).collect::<Vec<_>>());
        let mut is_followed = HandleMap::filled(f.var_count(), false);
        let var_of = |selected: &Selected| if let Selected::Var(var, _) = *selected { Some(var) } else { None };
        let mut pending: Vec<Var> = values.values().filter_map(var_of).collect();
        while let Some(var) = pending.pop() {
            if !std::mem::replace(&mut is_followed[var], true) {
                pending.extend_from_slice(sources.of(var));
            }
        }
        is_followed
    }

    /// For the function just as allocation leaves it, while each edge is still the one that was selected.
    pub fn follow(&self, f: &Function, values: &SelectedValues) -> Entries {
        let is_followed = self.followed(f, values);
        let mut contents = HandleMap::filled(f.block_count(), None);
        let mut ranks = HandleMap::filled(f.block_count(), 0);
        f.order.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
        contents[f.order[0]] = Some(Contents::default());
        let mut pending = BTreeSet::from([0]);
        while let Some(rank) = pending.pop_first() {
            let block = f.order[rank];
            let mut exit = contents[block].clone().unwrap_or_default();
            exit.run(f, &is_followed, block);
            for (edge, copies) in f.blocks[block].edges.iter().zip(&self.ranges[block.0 as usize]) {
                let mut arriving = exit.clone();
                let mut to = edge.to;
                let holds_only_moves = to.0 as usize >= self.ranges.len();
                if holds_only_moves {
                    Contents::meet(&mut contents[to], &arriving);
                    arriving.run(f, &is_followed, to);
                    to = f.blocks[to].edges[0].to;
                }
                arriving.rename(&self.copies[span(copies)], &is_followed);
                if Contents::meet(&mut contents[to], &arriving) {
                    pending.insert(ranks[to]);
                }
            }
        }
        Entries { contents, is_followed }
    }
}
