//! The moves that take the registers from the end of one block to the start of the next, and where those stand.

use smallvec::SmallVec;

use super::moves::{Move, Place};
use super::{Allocator, EdgeId, EdgeSteps};
use crate::lists::Lists;
use crate::machine::{BlockId, Edge, Inst, Op, Reg, RegSet, Step, Var, span};

/// The moves of an edge that is taken this often may stand ahead of its branch.
const LIKELY: f32 = 0.6;

impl Allocator<'_> {
    /// The variables that an edge must store, since its target does not expect them to be dirty.
    pub(super) fn stores_on(&self, id: EdgeId) -> SmallVec<[(Reg, Var); 4]> {
        let edge = self.edge(id);
        let exit = self.exits[id.0].as_ref().expect("a finished block");
        let entry = &self.entries[edge.to];
        let mut stores = SmallVec::new();
        for reg in exit.dirty.iter() {
            let var = exit.holders[reg.index()];
            let stays_dirty = || {
                (entry.holders[reg.index()] == var && entry.dirty.contains(reg))
                    || !(entry.regs_of(var) & entry.dirty).is_empty()
            };
            let is_replaced = || self.f.copies_of(edge).iter().any(|copy| copy.to == var);
            if !stays_dirty()
                && self.live.is_live_in(var, edge.to)
                && !is_replaced()
                && exit.regs_of(var).first() == Some(reg)
            {
                stores.push((reg, var));
            }
        }
        stores
    }

    pub(super) fn connect_edges(&mut self) -> EdgeSteps {
        let mut pairs = Vec::new();
        for index in 0..self.f.order.len() {
            let from = self.f.order[index];
            for edge in 0..self.f.blocks[from].edges.len() as u32 {
                let first = self.steps.len() as u32;
                self.connect((from, edge));
                pairs.push((from, (first, self.steps.len() as u32)));
            }
        }
        Lists::group(self.f.block_count(), &pairs)
    }

    fn connect(&mut self, id: EdgeId) {
        let edge = self.edge(id);
        let copies = self.f.copies_of(edge);
        let exit = self.exits[id.0].as_ref().expect("a finished block");
        let entry = &self.entries[edge.to];
        let place_of = |var: Var| exit.regs_of(var).first().map_or(Place::Home(var), Place::Reg);
        let mut moves = SmallVec::<[Move; 8]>::new();
        for (reg, var) in self.stores_on(id).into_iter().filter(|&(_, var)| !self.spills.is_stored_at_definition(var)) {
            moves.push(Move { to: Place::Home(var), from: Place::Reg(reg), var });
        }
        for copy in copies.iter().filter(|copy| self.live.is_live_in(copy.to, edge.to)) {
            if (entry.regs_of(copy.to) & entry.dirty).is_empty() || self.spills.is_stored_at_definition(copy.to) {
                moves.push(Move { to: Place::Home(copy.to), from: place_of(copy.from), var: copy.from });
            }
        }
        for reg in entry.occupied.iter() {
            let own = entry.holders[reg.index()];
            let var = copies.iter().find(|copy| copy.to == own).map_or(own, |copy| copy.from);
            if exit.holders[reg.index()] != var {
                moves.push(Move { to: Place::Reg(reg), from: place_of(var), var });
            }
        }
        if !moves.is_empty() {
            self.emit_moves(moves, entry.occupied | self.pinned_at(edge.to));
        }
    }

    /// The registers whose contents an edge takes along.
    fn carried_by(&self, id: EdgeId) -> RegSet {
        let edge = self.edge(id);
        let exit = self.exits[id.0].as_ref().expect("a finished block");
        let is_carried =
            |var: Var| self.live.is_live_in(var, edge.to) || self.f.copies_of(edge).iter().any(|copy| copy.from == var);
        exit.occupied
            .iter()
            .filter(|reg| is_carried(exit.holders[reg.index()]))
            .fold(RegSet::EMPTY, |regs, reg| regs | reg.bit())
    }

    /// Whether the moves of an edge stand ahead of the terminator.
    fn runs_early(&self, (from, index): EdgeId, moves: &[Step]) -> bool {
        match self.f.terminator(from).op {
            Op::Jump => true,
            Op::Branch => {
                let edge = self.edge((from, index));
                let is_harmless = |step: &Step| match *step {
                    Step::Move { to, .. } | Step::Load { to, .. } => !self.carried_by((from, 1 - index)).contains(to),
                    _ => false,
                };
                // One move costs less than the jump that a block of its own would need.
                let other = self.edge((from, 1 - index));
                let is_first_choice =
                    edge.probability > other.probability || (edge.probability == other.probability && index == 0);
                let is_only_choice = self.predecessors.of(other.to).len() == 1
                    && moves.len() == 1
                    && edge.probability > 1.0 - LIKELY - 0.1;
                self.predecessors.of(edge.to).len() > 1
                    && ((is_first_choice && (edge.probability >= LIKELY || moves.len() == 1)) || is_only_choice)
                    && moves.iter().all(is_harmless)
            }
            _ => false,
        }
    }

    /// Puts the moves of each edge into its source, its target, or a block of its own.
    pub(super) fn splice(&mut self, edge_steps: &EdgeSteps) {
        let moves_of = |(from, index): EdgeId| {
            let (start, end) = edge_steps.of(from)[index as usize];
            &self.steps[start as usize..end as usize]
        };
        let mut steps = Vec::with_capacity(self.steps.len());
        let mut ranges = Vec::with_capacity(self.f.order.len());
        let mut split = Vec::new();
        for &block in &self.f.order {
            let first = steps.len() as u32;
            if let &[only] = self.predecessors.of(block)
                && self.f.terminator(only.0).op != Op::Jump
            {
                steps.extend_from_slice(moves_of(only));
            }
            let (&last, rest) = self.steps[span(&self.f.blocks[block].steps)].split_last().expect("a terminator");
            steps.extend_from_slice(rest);
            for (index, edge) in (0..).zip(&self.f.blocks[block].edges) {
                let moves = moves_of((block, index));
                if moves.is_empty() {
                    continue;
                } else if self.runs_early((block, index), moves) {
                    steps.extend_from_slice(moves);
                } else if self.predecessors.of(edge.to).len() > 1 {
                    split.push((block, index));
                }
            }
            steps.push(last);
            ranges.push(first..steps.len() as u32);
        }
        let jump = self.f.insts.len() as u32;
        let mut shared = rustc_hash::FxHashMap::<BlockId, SmallVec<[BlockId; 2]>>::default();
        let mut added = Vec::new();
        for id in split {
            let moves = moves_of(id);
            let frequency = self.edge_frequency(id);
            let to = self.edge(id).to;
            let twins = shared.entry(to).or_default();
            let is_twin = |&twin: &BlockId| {
                steps[span(&self.f.blocks[twin].steps)].split_last().is_some_and(|(_, own)| own == moves)
            };
            let between = match twins.iter().rev().take(8).copied().find(is_twin) {
                Some(twin) => twin,
                None => {
                    let between = self.f.add_block(0.0, self.f.blocks[to].in_loop.min(self.f.blocks[id.0].in_loop));
                    let first = steps.len() as u32;
                    steps.extend_from_slice(moves);
                    steps.push(Step::Inst(jump));
                    let block = &mut self.f.blocks[between];
                    block.steps = first..steps.len() as u32;
                    block.insts = jump..jump + 1;
                    block.edges.push(Edge { to, probability: 1.0, copies: 0..0 });
                    twins.push(between);
                    added.push((id.0, between));
                    between
                }
            };
            self.f.blocks[between].frequency += frequency;
            self.f.blocks[id.0].edges[id.1 as usize].to = between;
        }
        self.f.insts.push(Inst::new(Op::Jump));
        let mut added = added.into_iter().peekable();
        for (block, range) in std::mem::take(&mut self.f.order).into_iter().zip(ranges) {
            self.f.blocks[block].steps = range;
            self.f.order.push(block);
            self.f
                .order
                .extend(std::iter::from_fn(|| added.next_if(|&(from, _)| from == block)).map(|(_, between)| between));
        }
        self.f.steps = steps;
    }
}
