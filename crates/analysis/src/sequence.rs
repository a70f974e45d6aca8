//! Which instructions can run after which, answered in constant time and erring towards yes.

use inbounds_ir::{Block, DomTree, Function, HandleMap, Inst, Module};

use crate::effects::calls_returns_twice;

#[derive(Clone, Copy)]
struct Place {
    /// The block's place in reverse postorder.
    rank: u32,
    /// The lowest rank that back edges can lead to, if the block may be on a cycle.
    returns_to: Option<u32>,
    /// The lowest rank that can be reached from the end of the block.
    leads_to: u32,
}

/// Holds while no edit adds a path between the blocks that it has seen.
pub struct Sequence {
    places: HandleMap<Block, Option<Place>>,
}

impl Sequence {
    pub fn new(m: &Module, f: &Function, dom: &DomTree) -> Sequence {
        if calls_returns_twice(m, f) {
            return Sequence { places: HandleMap::default() };
        }
        let order = dom.reverse_postorder();
        // The spans of back edges, joined where they overlap.
        let mut spans: Vec<(usize, usize)> = Vec::new();
        for (rank, &block) in order.iter().enumerate() {
            if let Some(mut start) = f.successors(block).map(|next| dom.rpo_index(next)).min().filter(|&to| to <= rank)
            {
                while let Some((first, _)) = spans.pop_if(|(_, last)| *last >= start) {
                    start = start.min(first);
                }
                spans.push((start, rank));
            }
        }
        let mut places = f.block_map(None);
        let mut spans = spans.into_iter().peekable();
        for (rank, &block) in order.iter().enumerate() {
            spans.next_if(|&(_, last)| last < rank);
            let returns_to = match spans.peek() {
                Some(&(first, _)) if first <= rank => Some(first as u32),
                _ => None,
            };
            places[block] = Some(Place { rank: rank as u32, returns_to, leads_to: 0 });
        }
        for &block in order {
            let lowest = |next: Block| places[next].map(|place: Place| place.returns_to.unwrap_or(place.rank));
            let leads_to = f.successors(block).filter_map(lowest).min().unwrap_or(u32::MAX);
            if let Some(place) = &mut places[block] {
                place.leads_to = leads_to;
            }
        }
        Sequence { places }
    }

    /// Whether control moves only along the edges of the graph, and not also by `longjmp`.
    pub fn follows_edges(&self) -> bool {
        !self.places.values().is_empty()
    }

    fn place(&self, block: Block) -> Option<Place> {
        *self.places.get(block)?
    }

    pub fn may_repeat(&self, block: Block) -> bool {
        self.place(block).is_none_or(|place| place.returns_to.is_some())
    }

    /// Whether `later` may run after `earlier` has, in one call of the function.
    pub fn may_follow(&self, f: &Function, earlier: Inst, later: Inst) -> bool {
        let place = |inst| if f.is_live(inst) { self.place(f.block_of(inst)) } else { None };
        let Some((from, to)) = place(earlier).zip(place(later)) else { return true };
        match from.returns_to {
            Some(start) => start <= to.rank,
            None => from.leads_to <= to.rank || (from.rank == to.rank && f.comes_before(earlier, later)),
        }
    }
}
