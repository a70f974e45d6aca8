//! What the registers hold at the start of a block.

use smallvec::SmallVec;

use super::state::Snapshot;
use super::{Allocator, DEAD, EdgeId};
use crate::lists::Lists;
use crate::machine::{
    BlockId, Class, Edge, Function, Home, LoopId, Op, Position, Recipe, Reg, RegSet, Role, Var, span,
};

/// A loop with more levels inside is entered like any other block, so that no block is looked at more often.
const HEIGHT_LIMIT: u32 = 8;
/// A variable is loaded on the edges that lack it if its use is this near, or if they are this rare.
const NEAR: u32 = 14;
const RARE_SHARE: f32 = 0.15;
/// Registers are left for the temporaries of all but the blocks that together run so seldom in an iteration.
const CROWDED_SHARE: f32 = 0.3;
/// In a loop with fewer calls in an iteration, no variable needs a callee-saved register.
const FEW_CALLS: f32 = 0.04;

pub fn loop_blocks(f: &Function) -> Lists<BlockId> {
    let mut pairs = Vec::new();
    for &block in &f.order {
        let around = std::iter::successors(f.blocks[block].in_loop, |&of| f.loops[of].parent);
        pairs.extend(around.take_while(|&of| f.loops[of].height <= HEIGHT_LIMIT).map(|of| (of, block)));
    }
    Lists::group(f.loops.values().len(), &pairs)
}

/// What a loop asks of the registers.
struct Demand {
    /// In each iteration.
    calls: f32,
    /// For each class, how many variables are live besides those that the loop begins with: in its hot blocks, and in any.
    temporaries: [u32; 2],
    most_temporaries: [u32; 2],
    across_calls: u32,
}

impl Allocator<'_> {
    pub(super) fn edge(&self, (from, index): EdgeId) -> &Edge {
        &self.f.blocks[from].edges[index as usize]
    }

    pub(super) fn edge_frequency(&self, id: EdgeId) -> f32 {
        self.f.blocks[id.0].frequency * self.edge(id).probability
    }

    /// The registers in which something arrives that the block itself names.
    pub(super) fn pinned_at(&self, block: BlockId) -> RegSet {
        let first = &self.f.insts[self.f.blocks[block].insts.start as usize];
        let operands = if first.op == Op::Define { self.f.operands_of(first) } else { &[] };
        operands
            .iter()
            .filter(|operand| operand.position == Position::Implicit && operand.role == Role::Def)
            .fold(RegSet::EMPTY, |regs, operand| regs | operand.reg.bit())
    }

    pub(super) fn enter_block(&mut self, block: BlockId) {
        if self.live.incoming(block).is_empty() {
            return;
        }
        let known = self.predecessors.of(block).iter().copied().filter(|&(from, _)| self.exits[from].is_some());
        let Some(hottest) = known.rev().max_by(|&a, &b| self.edge_frequency(a).total_cmp(&self.edge_frequency(b)))
        else {
            return;
        };
        let exit = self.exits[hottest.0].expect("a finished block");
        self.inherit(&exit, hottest, block);
        if self.predecessors.of(block).len() == 1 {
            return;
        }
        match self.f.loop_at(block).filter(|&of| self.optimizes && !self.loop_blocks.of(of).is_empty()) {
            Some(of) => self.enter_loop(of, block),
            None => self.drop_unshared(block),
        }
        for reg in self.regs.now.occupied.iter() {
            self.preferred[self.regs.holder(reg)] = reg;
        }
        // The joins inside a loop do not change where its variables belong.
        if let Some(of) = self.f.blocks[block].in_loop.filter(|&of| self.f.loops[of].header != block) {
            let start = &self.entries[self.f.loops[of].header];
            start.occupied.iter().for_each(|reg| self.preferred[start.holders[reg.index()]] = reg);
        }
    }

    fn is_live_in(&self, var: Var) -> bool {
        self.next_use[var] != DEAD
    }

    /// A recipe has a next use at the start of its own block too, without being live before it.
    fn begins_in(&self, var: Var, block: BlockId) -> bool {
        matches!(self.f.vars[var].home, Home::Recipe(_, home) if home == block)
    }

    /// Takes the registers as they are at the end of an edge.
    fn inherit(&mut self, exit: &Snapshot, id: EdgeId, block: BlockId) {
        let copies: SmallVec<[_; 8]> = self.f.copies_of(self.edge(id)).into();
        let pinned = self.pinned_at(block);
        let redefined = copies.iter().fold(RegSet::EMPTY, |regs, copy| regs | exit.regs_of(copy.to));
        // A copy in a callee-saved register is the one to keep.
        let held = exit.occupied - pinned - redefined;
        for reg in (held & self.file.callee_saved).iter().chain((held - self.file.callee_saved).iter()) {
            let var = exit.holders[reg.index()];
            if self.is_live_in(var) && self.regs.of(var).is_empty() && !self.begins_in(var, block) {
                self.regs.assign(reg, var, exit.dirty.contains(reg));
            }
        }
        let mut waiting = SmallVec::<[Var; 8]>::new();
        for copy in copies {
            let source = exit.regs_of(copy.from);
            match (source - self.regs.now.occupied - pinned).first() {
                _ if !self.is_live_in(copy.to) => {}
                Some(reg) => self.regs.assign(reg, copy.to, true),
                None if !source.is_empty() || self.f.has_recipe(copy.from) || self.is_near(copy.to) => {
                    waiting.push(copy.to)
                }
                None => {}
            }
        }
        waiting.sort_by_key(|&var| self.next_use[var]);
        for var in waiting {
            let free = self.class_regs(var) - self.regs.now.occupied - pinned;
            if let Some(reg) = self.best_of(var, free & self.affordable(var)) {
                self.regs.assign(reg, var, true);
            }
        }
    }

    fn is_near(&self, var: Var) -> bool {
        self.next_use[var] - self.position <= NEAR
    }

    /// Empties the registers that other edges would have to fill for nothing.
    fn drop_unshared(&mut self, block: BlockId) {
        let mut lacking = [0.0; Reg::COUNT];
        let mut total = 0.0;
        for &id in self.predecessors.of(block) {
            let Some(exit) = &self.exits[id.0] else { continue };
            let frequency = self.edge_frequency(id);
            total += frequency;
            let copies = self.f.copies_of(self.edge(id));
            for reg in self.regs.now.occupied.iter() {
                let var = self.regs.holder(reg);
                let source = copies.iter().find(|copy| copy.to == var).map_or(var, |copy| copy.from);
                let regs = if exit.holders[reg.index()] == source { reg.bit() } else { exit.regs_of(source) };
                if regs.is_empty() && source == var {
                    lacking[reg.index()] += frequency;
                } else if source != var || !(regs & exit.dirty).is_empty() {
                    self.regs.now.dirty |= reg.bit();
                }
            }
        }
        for reg in self.regs.now.occupied.iter() {
            let var = self.regs.holder(reg);
            // An edge would have to store what it no longer keeps.
            let share = if self.regs.is_dirty(var) { 0.5 } else { RARE_SHARE };
            if lacking[reg.index()] > share * total && !self.is_near(var) {
                self.regs.release(reg.bit());
            }
        }
    }

    /// Adds up in `weights` how often a loop uses each variable, and lists those in `touched`. Those that it defines
    /// come into `defined`.
    fn survey(&mut self, of: LoopId, touched: &mut Vec<Var>, defined: &mut Vec<Var>) -> Demand {
        let f = &*self.f;
        let header = f.loops[of].header;
        let mut carried = [0_u32; 2];
        for &(var, _) in self.live.incoming(header) {
            carried[f.vars[var].class as usize] += 1;
        }
        let mut demand = Demand { calls: 0.0, temporaries: [0; 2], most_temporaries: [0; 2], across_calls: 0 };
        let mut crowded = [[0.0_f32; Reg::COUNT]; 2];
        for &id in self.loop_blocks.of(of) {
            let block = &f.blocks[id];
            let share = block.frequency / f.blocks[header].frequency;
            let mut touch = |var: Var, is_definition: bool| {
                if self.next_use[var] != DEAD {
                    touched.extend((self.weights[var] == 0.0).then_some(var));
                    self.weights[var] += share.max(f32::MIN_POSITIVE);
                    defined.extend(is_definition.then_some(var));
                }
            };
            for inst in &f.insts[span(&block.insts)] {
                f.operands_of(inst).iter().for_each(|operand| touch(operand.var, !operand.is_use()));
            }
            for copy in block.edges.iter().flat_map(|edge| f.copies_of(edge)) {
                touch(copy.from, false);
                touch(copy.to, true);
            }
            let pressure = self.usage.pressure[id];
            demand.calls += f32::from(pressure.calls) * share;
            demand.across_calls = demand.across_calls.max(pressure.across_calls.into());
            for class in 0..2 {
                let more = u32::from(pressure.most[class]).saturating_sub(carried[class]);
                demand.most_temporaries[class] = demand.most_temporaries[class].max(more);
                crowded[class][(more as usize).min(Reg::COUNT - 1)] += share;
            }
        }
        demand.temporaries = crowded.map(|shares| {
            let mut sum = 0.0;
            shares
                .iter()
                .rposition(|share| {
                    sum += share;
                    sum > CROWDED_SHARE
                })
                .unwrap_or(0) as u32
        });
        demand
    }

    /// Gives the registers to the variables that a loop uses most.
    fn enter_loop(&mut self, of: LoopId, block: BlockId) {
        let mut touched = Vec::new();
        let mut defined = Vec::new();
        let demand = self.survey(of, &mut touched, &mut defined);
        defined.sort_unstable();
        defined.dedup();
        let before = self.regs.now;
        self.regs.clear();
        let worth = |var: Var| match self.f.recipe(var) {
            Some(Recipe::Undefined) => 0.0,
            Some(_) => self.weights[var] / 2.0,
            None => self.weights[var],
        };
        let mut ranked: Vec<(f32, Var)> = self.live.incoming(block).iter().map(|&(var, _)| (worth(var), var)).collect();
        ranked.retain(|&(worth, var)| self.is_live_in(var) && (worth > 0.0 || !before.regs_of(var).is_empty()));
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        touched.into_iter().for_each(|var| self.weights[var] = 0.0);
        for class in [Class::General, Class::Vector] {
            let own: SmallVec<[(f32, Var); 16]> =
                ranked.iter().copied().filter(|&(_, var)| self.f.vars[var].class == class).collect();
            let chosen = self.choose_for_loop(class, &own, &demand, &before);
            // Those that can stay where they are come first.
            for stays in [true, false] {
                for &(var, allowed) in &chosen {
                    let free = allowed - self.regs.now.occupied - self.pinned_at(block);
                    let old = before.regs_of(var);
                    let reg = match (self.regs.of(var).is_empty(), stays) {
                        (false, _) => None,
                        (true, true) => (old & free).first(),
                        (true, false) => self.best_of(var, free),
                    };
                    if let Some(reg) = reg {
                        self.regs.assign(
                            reg,
                            var,
                            !(old & before.dirty).is_empty() || defined.binary_search(&var).is_ok(),
                        );
                    }
                }
            }
        }
        self.loop_regs[of] = self.regs.now.occupied;
    }

    /// The variables of one class that get a register, each with the registers that would do.
    fn choose_for_loop(
        &self,
        class: Class,
        ranked: &[(f32, Var)],
        demand: &Demand,
        before: &Snapshot,
    ) -> SmallVec<[(Var, RegSet); 16]> {
        let all = self.file.of(class);
        let saved = all & self.file.callee_saved;
        let has_calls = demand.calls >= FEW_CALLS;
        let room_with =
            |temporaries: [u32; 2]| all.len() - temporaries[class as usize].saturating_add(1).min(all.len() / 2 + 1);
        let mut chosen = SmallVec::<[(Var, RegSet); 16]>::new();
        let mut saved_count = 0;
        for &(worth, var) in ranked {
            let count = chosen.len() as u32;
            let is_saved = !(before.regs_of(var) & saved).is_empty();
            let allowed = if worth == 0.0 {
                // A variable that the loop does not use stays only where nothing will push it out.
                let is_safe = if demand.calls > 0.0 { is_saved && demand.across_calls <= saved.len() } else { true };
                let has_room = count + demand.most_temporaries[class as usize] < all.len()
                    && (!has_calls || saved_count < saved.len());
                if !is_safe || !has_room {
                    continue;
                }
                if has_calls { saved } else { all }
            } else if count >= room_with(demand.temporaries) {
                break;
            } else if !has_calls {
                all
            } else if saved_count < saved.len() && (!self.f.has_recipe(var) || demand.across_calls <= saved.len()) {
                saved
            } else if worth > demand.calls && count - saved_count < (all - saved).len() - 2 {
                all - saved
            } else {
                continue;
            };
            saved_count += u32::from(has_calls && allowed == saved);
            chosen.push((var, allowed));
        }
        chosen
    }
}
