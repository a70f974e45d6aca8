//! Which instructions can run after which, answered in constant time and erring towards yes.

use inbounds_ir::{Block, DomTree, Function, Inst, Module};

use crate::effects::calls_returns_twice;

#[derive(Clone, Copy)]
struct Place {
    /// The block's place in reverse postorder.
    rank: u32,
    /// The lowest rank that back edges can lead to, if the block may be on a cycle.
    returns_to: Option<u32>,
}

/// Holds while no edit adds a path between the blocks that it has seen.
pub struct Sequence(Vec<Option<Place>>);

impl Sequence {
    pub fn new(m: &Module, f: &Function, dom: &DomTree) -> Sequence {
        if calls_returns_twice(m, f) {
            return Sequence(Vec::new());
        }
        let order = dom.reverse_postorder();
        // The spans of back edges, joined where they overlap.
        let mut spans: Vec<(usize, usize)> = Vec::new();
        for (rank, &block) in order.iter().enumerate() {
            if let Some(mut start) = f.successors(block).map(|next| dom.rpo_index(next)).min().filter(|&to| to <= rank)
            {
                while let Some(span) = spans.pop_if(|span| span.1 >= start) {
                    start = start.min(span.0);
                }
                spans.push((start, rank));
            }
        }
        let mut places = vec![None; f.block_capacity()];
        let mut spans = spans.into_iter().peekable();
        for (rank, block) in order.iter().enumerate() {
            spans.next_if(|span| span.1 < rank);
            let returns_to = spans.peek().filter(|span| span.0 <= rank).map(|span| span.0 as u32);
            places[block.index()] = Some(Place { rank: rank as u32, returns_to });
        }
        Sequence(places)
    }

    /// Whether control moves only along the edges of the graph, and not also by `longjmp`.
    pub fn follows_edges(&self) -> bool {
        !self.0.is_empty()
    }

    fn place(&self, block: Block) -> Option<Place> {
        *self.0.get(block.index())?
    }

    pub fn may_repeat(&self, block: Block) -> bool {
        self.place(block).is_none_or(|place| place.returns_to.is_some())
    }

    /// Whether `later` may run after `earlier` has, in one call of the function.
    pub fn may_follow(&self, f: &Function, earlier: Inst, later: Inst) -> bool {
        let place = |inst| f.is_live(inst).then(|| self.place(f.block_of(inst))).flatten();
        let Some((from, to)) = place(earlier).zip(place(later)) else { return true };
        match from.returns_to {
            Some(start) => start <= to.rank,
            None => from.rank < to.rank || (from.rank == to.rank && f.comes_before(earlier, later)),
        }
    }
}
