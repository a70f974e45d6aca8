//! The dominator tree, by the semi-dominator method with nearest common ancestors.

use crate::{Block, Function, Inst, Opcode, Use, Value};

const NIL: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct TreeNode {
    parent: u32,
    depth: u32,
    /// The place in the tree's preorder; `NIL` for an unreachable block.
    start: u32,
    size: u32,
    rpo_index: u32,
}

#[derive(Clone, Default)]
pub struct DomTree {
    nodes: Vec<TreeNode>,
    rpo: Vec<Block>,
    preorder: Vec<Block>,
}

/// A vertex of the depth-first tree. Vertices are named by their depth-first number.
#[derive(Clone, Copy)]
struct Vertex {
    block: Block,
    dominator: u32,
    semi: u32,
    /// The compressed path upwards, and the least `semi` on the part that it skips.
    ancestor: u32,
    least_semi: u32,
}

impl DomTree {
    pub fn new(function: &Function) -> DomTree {
        let mut numbers = vec![NIL; function.block_capacity()];
        let (mut vertices, mut rpo) = depth_first(function, &mut numbers);
        find_dominators(function, &numbers, &mut vertices);
        rpo.reverse();

        let mut nodes = vec![TreeNode { parent: NIL, depth: 0, start: NIL, size: 1, rpo_index: NIL }; numbers.len()];
        for vertex in vertices[1..].iter().rev() {
            let parent = vertices[vertex.dominator as usize].block;
            nodes[vertex.block.index()].parent = parent.0;
            nodes[parent.index()].size += nodes[vertex.block.index()].size;
        }
        // Children get their places in reverse postorder, so a block's forward predecessors come before it.
        let mut preorder = rpo.clone();
        let mut next_free = numbers;
        for (rpo_index, &block) in rpo.iter().enumerate() {
            let TreeNode { parent, size, .. } = nodes[block.index()];
            let mut start = 0;
            let mut depth = 0;
            if parent != NIL {
                start = next_free[parent as usize];
                depth = nodes[parent as usize].depth + 1;
                next_free[parent as usize] += size;
            }
            nodes[block.index()] = TreeNode { parent, depth, start, size, rpo_index: rpo_index as u32 };
            next_free[block.index()] = start + 1;
            preorder[start as usize] = block;
        }
        DomTree { nodes, rpo, preorder }
    }

    /// The reachable blocks, in reverse postorder of the control-flow graph.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.rpo
    }

    /// The reachable blocks, each directly followed by those that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// `block` and all that it dominates, in preorder.
    pub fn subtree(&self, block: Block) -> &[Block] {
        let node = &self.nodes[block.index()];
        &self.preorder[node.start as usize..][..node.size as usize]
    }

    #[inline]
    pub fn rpo_index(&self, block: Block) -> usize {
        self.nodes[block.index()].rpo_index as usize
    }

    #[inline]
    pub fn preorder_index(&self, block: Block) -> usize {
        self.nodes[block.index()].start as usize
    }

    #[inline]
    pub fn depth(&self, block: Block) -> usize {
        self.nodes[block.index()].depth as usize
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes.get(block.index()).is_some_and(|node| node.start != NIL)
    }

    /// Blocks from this index on are newer than the tree.
    pub fn block_capacity(&self) -> usize {
        self.nodes.len()
    }

    /// The immediate dominator.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        Some(Block(self.nodes[block.index()].parent)).filter(|parent| parent.0 != NIL)
    }

    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        let mut rest = &self.subtree(block)[1..];
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.nodes[child.index()].size as usize..];
            Some(child)
        })
    }

    /// Every block dominates itself and all unreachable blocks.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let a = &self.nodes[a.index()];
        let b = &self.nodes[b.index()];
        b.start == NIL || (a.start <= b.start && b.start - a.start < a.size)
    }

    /// For two reachable blocks.
    pub fn common_dominator(&self, mut a: Block, b: Block) -> Block {
        while !self.dominates(a, b) {
            a = Block(self.nodes[a.index()].parent);
        }
        a
    }

    /// Whether every path to `block` goes along the one edge from `from` to `to`.
    pub fn edge_dominates(&self, function: &Function, from: Block, to: Block, block: Block) -> bool {
        let mut entries = function.predecessors(to).filter(|&other| other == from || !self.dominates(to, other));
        self.dominates(to, block) && entries.next() == Some(from) && entries.next().is_none()
    }

    /// Whether `value` is available on entry to `block`, ahead of its phis.
    pub fn is_available_in(&self, function: &Function, value: Value, block: Block) -> bool {
        let Some(inst) = value.as_inst() else { return true };
        let home = function.block_of(inst);
        match normal_target(function, inst) {
            Some(normal) => self.edge_dominates(function, home, normal, block),
            None => home != block && self.dominates(home, block),
        }
    }

    /// Whether `value` is available just before `at`.
    #[inline]
    pub fn is_available_at(&self, function: &Function, value: Value, at: Inst) -> bool {
        let Some(inst) = value.as_inst() else { return true };
        let block = function.block_of(at);
        if function.block_of(inst) == block {
            return function.comes_before(inst, at) || !self.is_reachable(block);
        }
        !self.is_reachable(block) || self.is_available_in(function, value, block)
    }

    /// Whether `value` could stand in the place of a use. A phi uses its values at the end of its predecessors.
    pub fn is_available_for(&self, function: &Function, value: Value, entry: Use) -> bool {
        if function.opcode(entry.user) != Opcode::Phi {
            return self.is_available_at(function, value, entry.user);
        }
        let terminator = function.terminator(function.use_block(entry));
        if value == terminator {
            let is_on_normal_edge = |normal| normal == function.block_of(entry.user);
            return normal_target(function, terminator).is_none_or(is_on_normal_edge)
                || !self.is_reachable(function.block_of(terminator));
        }
        self.is_available_at(function, value, terminator)
    }
}

/// An `invoke` has its result only on the edge to this block.
fn normal_target(function: &Function, inst: Inst) -> Option<Block> {
    (function.opcode(inst) == Opcode::Invoke).then(|| function.invoke_targets(inst).0)
}

/// The vertices in depth-first order, and their blocks in postorder.
fn depth_first(function: &Function, numbers: &mut [u32]) -> (Vec<Vertex>, Vec<Block>) {
    let vertex =
        |block, number, parent| Vertex { block, dominator: parent, semi: number, ancestor: parent, least_semi: number };
    let targets = |block| function.operands(function.terminator(block));
    let mut vertices = Vec::with_capacity(numbers.len());
    let mut postorder = Vec::with_capacity(numbers.len());
    vertices.push(vertex(function.entry(), 0, 0));
    numbers[function.entry().index()] = 0;
    let mut stack = Vec::with_capacity(numbers.len().min(256));
    stack.push((0, targets(function.entry())));
    while let Some((number, rest)) = stack.last_mut() {
        // The last target is visited first, so that reverse postorder has the targets in the order of the text.
        let Some(operand) = rest.split_off_last() else {
            postorder.push(vertices[*number as usize].block);
            stack.pop();
            continue;
        };
        if let Some(block) = operand.as_block().filter(|block| numbers[block.index()] == NIL) {
            let new = vertices.len() as u32;
            numbers[block.index()] = new;
            vertices.push(vertex(block, new, *number));
            stack.push((new, targets(block)));
        }
    }
    (vertices, postorder)
}

fn find_dominators(function: &Function, numbers: &[u32], vertices: &mut [Vertex]) {
    let mut path = Vec::new();
    for current in (1..vertices.len()).rev() {
        let mut semi = vertices[current].dominator;
        for predecessor in function.predecessors(vertices[current].block) {
            let from = numbers[predecessor.index()];
            if from as usize <= current || from == NIL {
                semi = semi.min(from);
                continue;
            }
            let mut top = from as usize;
            while vertices[top].ancestor as usize > current {
                path.push(top);
                top = vertices[top].ancestor as usize;
            }
            while let Some(below) = path.pop() {
                vertices[below].least_semi = vertices[below].least_semi.min(vertices[top].least_semi);
                vertices[below].ancestor = vertices[top].ancestor;
                top = below;
            }
            semi = semi.min(vertices[from as usize].least_semi);
        }
        vertices[current].semi = semi;
        vertices[current].least_semi = semi;
    }
    for current in 1..vertices.len() {
        let mut dominator = vertices[current].dominator;
        while dominator > vertices[current].semi {
            dominator = vertices[dominator as usize].dominator;
        }
        vertices[current].dominator = dominator;
    }
}
