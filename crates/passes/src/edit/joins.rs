//! Turning a block with very many predecessors into a tree of blocks with few.
//!
//! N variables that are each set on one of N ways into a block need N phis of N values there. In a tree, a variable
//! has phis only between its store and the root.

use inbounds_ir::{Block, DomTree, Function, Module, Opcode, Sym, Value};

/// A join is left alone unless it has this many edges, and its phis could have this many values.
const WIDE_JOIN: usize = 256;
const PHI_VALUES: usize = 250_000;
/// The predecessors of each block of a tree.
const FAN_IN: usize = 16;

/// For a function that is about to get phis for this many variables.
pub fn narrow_wide_joins(m: &Module, f: &mut Function, variables: usize) {
    let wide = WIDE_JOIN.max(PHI_VALUES / variables.max(1));
    if f.block_capacity() < wide {
        return;
    }
    let is_wide = |&block: &Block| f.users(block).nth(wide).is_some() && !f.is_eh_pad(block);
    let joins: Vec<Block> = f.blocks().filter(is_wide).collect();
    if joins.is_empty() {
        return;
    }
    let dom = DomTree::new(f);
    let mut trees = Vec::new();
    for join in joins {
        let can_redirect =
            |&block: &Block| matches!(f.opcode(f.terminator(block)), Opcode::Br | Opcode::CondBr | Opcode::Switch);
        let mut sources: Vec<Block> =
            f.predecessors(join).filter(|&block| dom.is_reachable(block)).filter(can_redirect).collect();
        // Neighbours in the dominator tree agree on most variables.
        sources.sort_unstable_by_key(|&block| dom.preorder_index(block));
        sources.dedup();
        // A loop must keep its one header.
        let (latches, entries): (Vec<Block>, Vec<Block>) =
            sources.iter().partition(|&&block| dom.dominates(join, block));
        trees.extend([(join, latches), (join, entries)]);
    }
    for (join, mut sources) in trees {
        while sources.len() > FAN_IN {
            sources = sources.chunks(FAN_IN).map(|group| gather(m, f, group, join)).collect();
        }
    }
}

/// Leads the edges from `sources` to `join` through a new block.
fn gather(m: &Module, f: &mut Function, sources: &[Block], join: Block) -> Block {
    let gathering = f.add_block(Some(join));
    let jump = f.append_jump(gathering, join);
    let loop_id = |&block: &Block| f.attachment(m, f.terminator(block), Sym::LOOP);
    if sources.iter().all(|source| f.jump_target(*source).is_some() && loop_id(source) == loop_id(&sources[0])) {
        f.set_attachment(m, jump, Sym::LOOP, loop_id(&sources[0]));
    }
    let mut edges = Vec::new();
    for &source in sources {
        let terminator = f.terminator(source);
        for index in 0..f.operands(terminator).len() {
            if f.operand(terminator, index) == Value::from(join) {
                f.set_operand(terminator, index, gathering);
                edges.push(source);
            }
        }
    }
    f.edit_phis(join, |f, phi| {
        let operands: Vec<Value> = edges.iter().flat_map(|&edge| [f.incoming_value(phi, edge), edge.into()]).collect();
        let part = f.insert_phi(gathering, f.result_type(phi), &operands);
        f.add_incoming(phi, part.into(), gathering);
    });
    edges.iter().for_each(|&edge| f.remove_incoming(join, edge));
    gathering
}
