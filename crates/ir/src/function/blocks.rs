//! Blocks and the edges between them.

use smallvec::SmallVec;

use super::{BlockData, Function, NIL, Name, link};
use crate::{Block, Inst, Opcode, Operation, Value};

/// A phi with more operands than this is searched from the predecessor's side.
const SHORT_PHI: usize = 32;

impl Function {
    #[inline]
    pub fn entry(&self) -> Block {
        Block(self.first_block)
    }

    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        link(self.blocks[block.index()].next).map(Block)
    }

    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = Block> + Clone {
        std::iter::successors(link(self.first_block).map(Block), |&block| self.next_block(block))
    }

    /// Whether the block is part of the function.
    #[inline]
    pub fn has_block(&self, block: Block) -> bool {
        self.blocks[block.index()].is_placed
    }

    /// One for each edge, so a block may appear twice.
    #[inline]
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + Clone {
        self.operands(self.terminator(block)).iter().filter_map(|value| value.as_block())
    }

    /// One for each edge, so a block may appear twice.
    #[inline]
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.users(block).map(|terminator| self.block_of(terminator))
    }

    /// The source of the only edge into `block`.
    #[inline]
    pub fn single_predecessor(&self, block: Block) -> Option<Block> {
        Some(self.block_of(self.single_use(block)?.user))
    }

    /// The target of a block that ends in an unconditional branch.
    #[inline]
    pub fn jump_target(&self, block: Block) -> Option<Block> {
        let terminator = self.terminator(block);
        (self.opcode(terminator) == Opcode::Br).then(|| self.block_operand(terminator, 0))
    }

    pub fn is_eh_pad(&self, block: Block) -> bool {
        self.opcode(self.first_non_phi(block)).is_eh_pad()
    }

    /// A block that is not yet part of the function, though instructions may name it.
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockData {
            first: NIL,
            last: NIL,
            previous: NIL,
            next: NIL,
            first_use: NIL,
            first_phi_use: NIL,
            name: Name::default(),
            address_label: None,
            is_placed: false,
        });
        Block::from_index(self.blocks.len() - 1)
    }

    /// Puts a block, new or not, above `before`, or at the end.
    pub fn place_block(&mut self, block: Block, before: Option<Block>) {
        if self.has_block(block) {
            self.unplace_block(block);
        }
        let next = before.map_or(NIL, |before| before.0);
        let previous = std::mem::replace(self.previous_block_link(next), block.0);
        *self.next_block_link(previous) = block.0;
        let data = &mut self.blocks[block.index()];
        data.previous = previous;
        data.next = next;
        data.is_placed = true;
        self.cfg_version += 1;
        self.version += 1;
    }

    /// A new empty block above `before`, or at the end.
    pub fn add_block(&mut self, before: Option<Block>) -> Block {
        let block = self.create_block();
        self.place_block(block, before);
        block
    }

    fn unplace_block(&mut self, block: Block) {
        let BlockData { previous, next, .. } = self.blocks[block.index()];
        *self.next_block_link(previous) = next;
        *self.previous_block_link(next) = previous;
        self.blocks[block.index()].is_placed = false;
        self.cfg_version += 1;
        self.version += 1;
    }

    fn next_block_link(&mut self, block: u32) -> &mut u32 {
        if block == NIL { &mut self.first_block } else { &mut self.blocks[block as usize].next }
    }

    fn previous_block_link(&mut self, block: u32) -> &mut u32 {
        if block == NIL { &mut self.last_block } else { &mut self.blocks[block as usize].previous }
    }

    /// Erases a block with its instructions. Whatever still uses either must be erased or changed too.
    pub fn erase_block(&mut self, block: Block) {
        while let Some(inst) = self.first_inst(block) {
            self.erase(inst);
        }
        self.debug.drop_trailing(block);
        self.unplace_block(block);
    }

    /// Moves `first` and the instructions below it, up to but without `end`, with their debug records.
    fn move_run(&mut self, first: Inst, end: Option<Inst>, to: Block) {
        let mut next = Some(first);
        while let Some(inst) = next.filter(|_| next != end) {
            next = self.next_inst(inst);
            self.unplace(inst);
            self.place(inst, to, self.blocks[to.index()].last, NIL);
            self.debug.adopt_trailing(to, inst);
        }
        self.cfg_version += 1;
    }

    /// Moves `at` and all below it to a new block, which is returned. The old block is left without a terminator.
    pub fn split_off_tail(&mut self, at: Inst) -> Block {
        let head = self.block_of(at);
        let tail = self.add_block(self.next_block(head));
        self.move_run(at, None, tail);
        self.replace_phi_uses(head, tail);
        tail
    }

    /// Moves all above `at` to a new block, which takes over the name and the incoming edges, and is returned without
    /// a terminator. The cost is that of the part above.
    pub fn split_off_head(&mut self, at: Inst) -> Block {
        let tail = self.block_of(at);
        let head = self.add_block(Some(tail));
        self.move_run(Inst(self.blocks[tail.index()].first), Some(at), head);
        self.replace_uses(tail, head);
        self.blocks[head.index()].name = std::mem::take(&mut self.blocks[tail.index()].name);
        self.blocks[head.index()].address_label = self.blocks[tail.index()].address_label.take();
        head
    }

    /// Moves all of `from` to the end of `into`, which has no terminator, and erases `from`.
    pub fn absorb_block(&mut self, into: Block, from: Block) {
        if let Some(first) = self.first_inst(from) {
            self.move_run(first, None, into);
        }
        self.replace_phi_uses(from, into);
        self.erase_block(from);
    }

    pub fn append_jump(&mut self, block: Block, target: Block) -> Inst {
        self.append(block, Operation::void(Opcode::Br), &[target.into()])
    }

    /// The index of the operand that holds the value which a phi takes from `predecessor`.
    pub fn incoming_index(&self, phi: Inst, predecessor: Block) -> Option<usize> {
        let operands = self.operands(phi);
        if operands.len() > SHORT_PHI {
            // The phis of a block mostly list its predecessors in one order, so any of them shows the place.
            let mut places = self.phi_uses(predecessor).take(operands.len()).map(|entry| self.operand_index(entry));
            if let Some(place) = places.find(|&place| operands.get(place) == Some(&predecessor.into())) {
                return Some(place - 1);
            }
        }
        operands.chunks_exact(2).position(|pair| pair[1] == Value::from(predecessor)).map(|pair| 2 * pair)
    }

    /// The value that a phi takes from a block that is known to be a predecessor.
    pub fn incoming_value(&self, phi: Inst, predecessor: Block) -> Value {
        self.operand(phi, self.incoming_index(phi, predecessor).expect("a predecessor"))
    }

    pub fn add_incoming(&mut self, phi: Inst, value: Value, predecessor: Block) {
        self.push_operands(phi, &[value, predecessor.into()]);
    }

    /// Calls `edit` on each phi of `block`. It may erase that phi.
    pub fn edit_phis(&mut self, block: Block, mut edit: impl FnMut(&mut Function, Inst)) {
        let mut next = self.first_inst(block);
        while let Some(phi) = next.filter(|&inst| self.opcode(inst) == Opcode::Phi) {
            next = self.next_inst(phi);
            edit(self, phi);
        }
    }

    /// Tells the phis of `block` that one edge from `predecessor` is gone.
    pub fn remove_incoming(&mut self, block: Block, predecessor: Block) {
        self.edit_phis(block, |function, phi| {
            if let Some(index) = function.incoming_index(phi, predecessor) {
                function.swap_remove_pair(phi, index);
            }
        });
    }

    /// Tells the phis of `block` that one edge from `old` now comes from `new`.
    pub fn replace_incoming_block(&mut self, block: Block, old: Block, new: Block) {
        self.edit_phis(block, |function, phi| {
            if let Some(index) = function.incoming_index(phi, old) {
                function.set_operand(phi, index + 1, new);
            }
        });
    }

    /// Tells the phis of `block` of a new edge from `new` that brings what the edge from `like` brings.
    pub fn copy_incoming(&mut self, block: Block, like: Block, new: Block) {
        self.edit_phis(block, |function, phi| function.add_incoming(phi, function.incoming_value(phi, like), new));
    }

    /// Replaces a block's terminator by a jump to one of its successors, or by `unreachable`, and updates the phis.
    pub fn keep_only_successor(&mut self, block: Block, kept: Option<Block>) {
        let mut to_keep = kept;
        for successor in self.successors(block).collect::<SmallVec<[Block; 4]>>() {
            if to_keep == Some(successor) {
                to_keep = None;
            } else {
                self.remove_incoming(successor, block);
            }
        }
        let mut terminator = self.terminator(block);
        // Debug records may name the result of an `invoke`, so it must be erased and not turned into a jump.
        if !self.result_type(terminator).is_void() {
            let old = terminator;
            terminator = self.insert(old, Operation::void(Opcode::Unreachable), &[]);
            self.set_attachments(terminator, self.attachments(old));
            self.erase(old);
        }
        match kept {
            Some(target) => self.rewrite(terminator, Operation::void(Opcode::Br), &[target.into()]),
            None => self.rewrite(terminator, Operation::void(Opcode::Unreachable), &[]),
        }
    }
}
