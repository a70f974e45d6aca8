//! Which variables each block needs from those before it.

use inbounds_ir::HandleMap;

use super::EdgeId;
use super::distances::{distance_of, nearness_of};
use crate::lists::Lists;
use crate::machine::{BlockId, EdgeCopy, Function, Home, Var, VarInfo, span};

const NO_BLOCK: BlockId = BlockId(u32::MAX);

pub struct Liveness {
    /// In order, each with the distance to its next use. What a copy on the edges defines is among them.
    pub live_in: Lists<(Var, u16)>,
    /// What an edge copies to each variable, while that edge is looked at.
    sources: HandleMap<Var, Var>,
    nearness: HandleMap<Var, f32>,
    outgoing: Vec<(Var, u16)>,
}

impl Liveness {
    /// Walks up from each use to the definition. The copies to variables that nothing uses are dropped.
    pub fn new(f: &mut Function, predecessors: &Lists<EdgeId>) -> Liveness {
        let home = |info: &VarInfo| if let Home::Recipe(_, block) = info.home { block } else { NO_BLOCK };
        let mut defined_in: HandleMap<Var, BlockId> = f.vars.values().iter().map(home).collect::<Vec<_>>().into();
        let mut joined_at = HandleMap::filled(f.var_count(), NO_BLOCK);
        let mut uses = Vec::new();
        for &block in &f.order {
            for inst in &f.insts[span(&f.blocks[block].insts)] {
                for operand in f.operands_of(inst) {
                    if !operand.is_use() {
                        defined_in[operand.var] = block;
                    } else if defined_in[operand.var] != block {
                        uses.push((operand.var, block));
                    }
                }
            }
            for edge in &f.blocks[block].edges {
                for copy in f.copies_of(edge) {
                    joined_at[copy.to] = edge.to;
                    if defined_in[copy.from] != block {
                        uses.push((copy.from, block));
                    }
                }
            }
        }
        uses.sort_unstable();
        let mut marked = HandleMap::filled(f.block_count(), Var::NONE);
        let mut found = Vec::with_capacity(2 * uses.len());
        let mut is_live = HandleMap::filled(f.var_count(), false);
        let mut pending = Vec::new();
        for (var, block) in uses {
            is_live[var] = true;
            pending.push(block);
            while let Some(block) = pending.pop() {
                if defined_in[var] == block || std::mem::replace(&mut marked[block], var) == var {
                    continue;
                }
                found.push((block, (var, 0)));
                if joined_at[var] != block {
                    debug_assert!(block != f.order[0], "{var:?} is used and not defined");
                    pending.extend(predecessors.of(block).iter().map(|&(from, _)| from));
                }
            }
        }
        retain_copies(f, |copy| is_live[copy.to]);
        Liveness {
            live_in: Lists::group(f.block_count(), &found),
            sources: HandleMap::filled(f.var_count(), Var::NONE),
            nearness: HandleMap::filled(f.var_count(), 0.0),
            outgoing: Vec::new(),
        }
    }

    #[inline]
    pub fn incoming(&self, block: BlockId) -> &[(Var, u16)] {
        self.live_in.of(block)
    }

    pub fn is_live_in(&self, var: Var, block: BlockId) -> bool {
        self.incoming(block).binary_search_by_key(&var, |&(own, _)| own).is_ok()
    }

    /// Visits what each edge out of a block needs, with the distance to its use and the probability of the edge.
    #[inline]
    pub fn for_each_out(&mut self, f: &Function, block: BlockId, mut visit: impl FnMut(Var, u16, f32)) {
        for edge in &f.blocks[block].edges {
            let copies = f.copies_of(edge);
            copies.iter().for_each(|copy| self.sources[copy.to] = copy.from);
            for &(var, distance) in self.live_in.of(edge.to) {
                let source = if copies.is_empty() { Var::NONE } else { self.sources[var] };
                visit(if source == Var::NONE { var } else { source }, distance, edge.probability);
            }
            copies.iter().for_each(|copy| self.sources[copy.to] = Var::NONE);
        }
    }

    /// What is live at the end of a block, each once, with the distance that is to be expected.
    pub fn outgoing(&mut self, f: &Function, block: BlockId) -> &[(Var, u16)] {
        let mut outgoing = std::mem::take(&mut self.outgoing);
        let mut nearness = std::mem::take(&mut self.nearness);
        outgoing.clear();
        self.for_each_out(f, block, |var, distance, probability| {
            if nearness[var] == 0.0 {
                outgoing.push((var, 0));
            }
            nearness[var] += (probability * nearness_of(distance)).max(f32::MIN_POSITIVE);
        });
        for (var, distance) in &mut outgoing {
            *distance = distance_of(std::mem::take(&mut nearness[*var]));
        }
        self.nearness = nearness;
        self.outgoing = outgoing;
        &self.outgoing
    }
}

/// Each edge has copies of its own.
pub fn retain_copies(f: &mut Function, keeps: impl Fn(&EdgeCopy) -> bool) {
    for edge in f.blocks.values_mut().iter_mut().flat_map(|block| &mut block.edges) {
        let mut end = edge.copies.start;
        for index in span(&edge.copies) {
            if keeps(&f.copies[index]) {
                f.copies[end as usize] = f.copies[index];
                end += 1;
            }
        }
        edge.copies.end = end;
    }
}
