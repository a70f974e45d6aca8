//! The order of instructions within blocks.

use super::{Function, NIL, Place, link};
use crate::{Block, Inst, Opcode};

/// The gap between the ranks of neighbours after renumbering.
pub(super) const RANK_GAP: u64 = 1 << 36;
/// Insertions come in runs, so each takes only this much of a gap.
const RANK_STEP: u64 = 1 << 17;

impl Function {
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        debug_assert!(self.is_live(inst));
        Block(self.insts[inst.index()].block)
    }

    /// Whether the instruction is in a block.
    #[inline]
    pub fn is_live(&self, inst: Inst) -> bool {
        self.insts[inst.index()].block != NIL
    }

    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        link(self.blocks[block.index()].first).map(Inst)
    }

    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        link(self.blocks[block.index()].last).map(Inst)
    }

    /// The last instruction of a block that is complete.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        Inst(self.blocks[block.index()].last)
    }

    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        link(self.places[inst.index()].next).map(Inst)
    }

    #[inline]
    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        link(self.places[inst.index()].previous).map(Inst)
    }

    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        std::iter::successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    /// The instructions above `inst` in its block, nearest first.
    #[inline]
    pub fn insts_above(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone {
        std::iter::successors(self.previous_inst(inst), |&inst| self.previous_inst(inst))
    }

    /// The instructions below `inst` in its block, nearest first.
    #[inline]
    pub fn insts_below(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone {
        std::iter::successors(self.next_inst(inst), |&inst| self.next_inst(inst))
    }

    /// Every instruction, in the order of the text.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + Clone {
        self.blocks().flat_map(|block| self.insts(block))
    }

    /// Every instruction in order of creation, which is quicker than `all_insts` and just as repeatable.
    #[inline]
    pub fn insts_by_id(&self) -> impl DoubleEndedIterator<Item = Inst> + Clone {
        self.insts.iter().enumerate().filter(|(_, data)| data.block != NIL).map(|(index, _)| Inst::from_index(index))
    }

    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        self.insts(block).take_while(|&inst| self.opcode(inst) == Opcode::Phi)
    }

    #[inline]
    pub fn has_phis(&self, block: Block) -> bool {
        self.phis(block).next().is_some()
    }

    /// Of a block that is complete.
    #[inline]
    pub fn first_non_phi(&self, block: Block) -> Inst {
        self.insts(block).find(|&inst| self.opcode(inst) != Opcode::Phi).expect("a terminator")
    }

    /// The first instruction before which others may stand. A `catchswitch` block has none.
    pub fn insertion_point(&self, block: Block) -> Option<Inst> {
        let first = self.first_non_phi(block);
        if self.opcode(first).is_eh_pad() { self.next_inst(first) } else { Some(first) }
    }

    /// For two instructions of one block.
    #[inline]
    pub fn comes_before(&self, a: Inst, b: Inst) -> bool {
        self.rank(a) < self.rank(b)
    }

    /// A number that grows along the block. Any insertion may change it.
    #[inline]
    pub fn rank(&self, inst: Inst) -> u64 {
        self.places[inst.index()].rank
    }

    /// Puts an instruction that has no place between two neighbours.
    #[inline]
    pub(super) fn place(&mut self, inst: Inst, block: Block, previous: u32, next: u32) {
        let low = link(previous).map_or(0, |previous| self.places[previous as usize].rank);
        let rank = if next == NIL {
            low.saturating_add(RANK_GAP)
        } else {
            let high = self.places[next as usize].rank;
            let step = ((high - low) / 2).min(RANK_STEP);
            // Stay close to the newer neighbour: the run will go on from there.
            if step == 0 || (previous != NIL && previous > next) { low + step } else { high - step }
        };
        self.insts[inst.index()].block = block.0;
        self.places[inst.index()] = Place { previous, next, rank };
        *self.next_link(block, previous) = inst.0;
        *self.previous_link(block, next) = inst.0;
        if rank == low {
            self.renumber(block);
        }
        self.live_insts += 1;
        self.version += 1;
    }

    #[inline]
    pub(super) fn unplace(&mut self, inst: Inst) {
        let block = self.block_of(inst);
        let Place { previous, next, .. } = self.places[inst.index()];
        *self.next_link(block, previous) = next;
        *self.previous_link(block, next) = previous;
        self.insts[inst.index()].block = NIL;
        self.live_insts -= 1;
        self.version += 1;
    }

    #[inline]
    fn next_link(&mut self, block: Block, inst: u32) -> &mut u32 {
        if inst == NIL { &mut self.blocks[block.index()].first } else { &mut self.places[inst as usize].next }
    }

    #[inline]
    fn previous_link(&mut self, block: Block, inst: u32) -> &mut u32 {
        if inst == NIL { &mut self.blocks[block.index()].last } else { &mut self.places[inst as usize].previous }
    }

    #[cold]
    fn renumber(&mut self, block: Block) {
        let mut inst = self.blocks[block.index()].first;
        let mut rank = 0;
        while inst != NIL {
            rank += RANK_GAP;
            self.places[inst as usize].rank = rank;
            inst = self.places[inst as usize].next;
        }
    }
}
