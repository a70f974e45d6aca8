//! The order of the blocks. The hottest edges become fall-throughs, and cold code goes last.

use inbounds_ir::HandleMap;

use crate::machine::{BlockId, Function, Op};

/// A chain of blocks that run less often for each call comes after the others.
const COLD: f32 = 0.002;
/// How many empty blocks in a row an edge is led past.
const FORWARD_LIMIT: usize = 8;

/// Leads edges past the blocks that only jump, and drops those that nothing reaches then, unless they are to be `kept`.
pub fn skip_empty_blocks(f: &mut Function, kept: &[BlockId]) {
    let next = |f: &Function, block: BlockId| {
        (f.blocks[block].steps.len() == 1 && f.terminator(block).op == Op::Jump).then(|| f.blocks[block].edges[0].to)
    };
    for index in 0..f.order.len() {
        let from = f.order[index];
        // The second edge of a call leads to a landing pad, which may be empty like any other block.
        for edge in 0..f.blocks[from].edges.len() {
            let path = std::iter::successors(Some(f.blocks[from].edges[edge].to), |&block| next(f, block));
            let to = path.take(FORWARD_LIMIT).last().expect("a target");
            f.blocks[from].edges[edge].to = to;
        }
    }
    f.drop_unreached_blocks(kept);
}

/// Joins blocks into chains along their edges, the hottest first.
pub fn arrange(f: &mut Function) {
    let mut ranks = HandleMap::filled(f.block_count(), 0);
    let mut entering = HandleMap::filled(f.block_count(), 0_u32);
    for (rank, &block) in (0..).zip(&f.order) {
        ranks[block] = rank;
        f.blocks[block].edges.iter().for_each(|edge| entering[edge.to] += 1);
    }
    let mut edges = Vec::with_capacity(2 * f.order.len());
    for &from in &f.order {
        let block = &f.blocks[from];
        let op = f.terminator(from).op;
        let candidates = match op {
            Op::Branch => &block.edges[..],
            Op::Jump | Op::Call | Op::Assembly(_) => &block.edges[..1],
            _ => &[],
        };
        for edge in candidates.iter().filter(|edge| edge.to != from && edge.to != f.order[0]) {
            let is_back_edge = ranks[edge.to] <= ranks[from];
            // A branch that is taken costs no instruction, but a jump does. And if a branch falls through to a join, its
            // other side needs a jump to get there.
            let factor = match op {
                Op::Branch if is_back_edge => continue,
                Op::Branch if entering[edge.to] > 1 => 0.4,
                Op::Branch => 0.99,
                _ => 1.0,
            };
            edges.push((block.frequency * edge.probability * factor, from, edge.to));
        }
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut next = HandleMap::filled(f.block_count(), None);
    let mut is_follower = HandleMap::filled(f.block_count(), false);
    // For the first and the last block of a chain, the other one.
    let mut other_end: HandleMap<BlockId, BlockId> =
        (0..f.block_count() as u32).map(BlockId).collect::<Vec<_>>().into();
    for (_, from, to) in edges {
        // Cold code does not come between hot blocks.
        let is_intrusion = f.blocks[from].frequency < COLD * f.blocks[to].frequency.min(1.0) && f.loop_at(to).is_none();
        if next[from].is_none() && !is_follower[to] && other_end[from] != to && !is_intrusion {
            next[from] = Some(to);
            is_follower[to] = true;
            let [head, tail] = [other_end[from], other_end[to]];
            other_end[head] = tail;
            other_end[tail] = head;
        }
    }
    let chain = |head: BlockId| std::iter::successors(Some(head), |&block| next[block]);
    let mut heads: Vec<BlockId> = f.order.iter().copied().filter(|&block| !is_follower[block]).collect();
    heads[1..].sort_by_cached_key(|&head| {
        (chain(head).all(|block| f.blocks[block].frequency < COLD), chain(head).map(|block| ranks[block]).min())
    });
    f.order = heads.into_iter().flat_map(chain).collect();
}
