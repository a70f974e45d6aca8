//! The machine IR: a flat list of the target's instructions, on variables in SSA form.
//!
//! The phis of the IR are copies on edges. Allocation writes a register into each operand, and gives each block the
//! [`Step`]s that are to be emitted. The processor's flags are no variable: an instruction that reads them follows the
//! one that sets them, and nothing that allocation adds changes them.

mod inst;
mod print;
mod registers;

use std::ops::Range;

use inbounds_ir::{Align, Handle, HandleMap};
pub use inst::{Address, Anchor, Inst, Memory, Op, Operand, Position, Role, Traits};
pub use print::Printed;
pub use registers::{Class, Reg, RegSet, RegisterFile};
use smallvec::SmallVec;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
        pub struct $name(pub u32);

        impl Handle for $name {
            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

handles! {
    /// A value that fits one register.
    Var;
    BlockId;
    LoopId;
    /// A place in the stack frame.
    SlotId;
}

impl Var {
    pub const NONE: Var = Var(u32::MAX);
}

#[derive(Clone, Copy, Debug)]
pub struct VarInfo {
    pub class: Class,
    /// The bytes that a move or a spill must keep. A move of four clears the upper half of a general register.
    pub width: u8,
    pub home: Home,
}

/// Where a variable comes from when no register holds it.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Home {
    /// An instruction or an edge defines it. It has a slot once allocation has found that it needs one.
    Stack(Option<SlotId>),
    /// It is made anew when it is needed, by an index into [`Function::recipes`], anywhere from a block on.
    Recipe(u32, BlockId),
}

/// How to make a value that needs no other variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Recipe {
    Undefined,
    /// For the vector class, 0 or all ones.
    Integer(i64),
    Address(Address),
    /// From memory that does not change.
    Load(Address),
}

#[derive(Clone, Copy, Debug)]
pub struct EdgeCopy {
    pub to: Var,
    pub from: Var,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub to: BlockId,
    pub probability: f32,
    /// In [`Function::copies`]. They happen all at once.
    pub copies: Range<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// In [`Function::insts`]. The last is the terminator, whose [`Op`] tells what the edges are.
    pub insts: Range<u32>,
    /// In [`Function::steps`], after allocation.
    pub steps: Range<u32>,
    pub edges: SmallVec<[Edge; 2]>,
    /// How often it runs for each call of the function.
    pub frequency: f32,
    pub in_loop: Option<LoopId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: BlockId,
    pub parent: Option<LoopId>,
    /// How many levels of loops it has, itself included.
    pub height: u32,
}

/// From the lowest addresses of a frame to the highest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum SlotKind {
    Spill,
    Scalar,
    Array,
    /// The stack protector's.
    Guard,
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub size: u64,
    pub align: Align,
    pub kind: SlotKind,
}

/// A piece of the allocated code.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Step {
    /// An index into [`Function::insts`].
    Inst(u32),
    Move {
        to: Reg,
        from: Reg,
        var: Var,
    },
    /// Into the variable's slot.
    Store {
        from: Reg,
        var: Var,
    },
    /// From the variable's home.
    Load {
        to: Reg,
        var: Var,
    },
}

#[derive(Default)]
pub struct Function {
    pub vars: HandleMap<Var, VarInfo>,
    pub recipes: Vec<Recipe>,
    pub insts: Vec<Inst>,
    pub operands: Vec<Operand>,
    pub copies: Vec<EdgeCopy>,
    pub blocks: HandleMap<BlockId, Block>,
    /// The blocks in reverse postorder.
    pub order: Vec<BlockId>,
    /// Each comes after the one around it.
    pub loops: HandleMap<LoopId, Loop>,
    pub slots: HandleMap<SlotId, Slot>,
    pub steps: Vec<Step>,
    /// Whether it calls something like `setjmp`, after which a slot must still hold what it did.
    pub may_return_twice: bool,
}

/// A range of a pool, as indices.
#[inline]
pub fn span(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Function {
    pub fn var_count(&self) -> usize {
        self.vars.values().len()
    }

    pub fn block_count(&self) -> usize {
        self.blocks.values().len()
    }

    pub fn add_var(&mut self, class: Class, width: u8) -> Var {
        self.vars.push(VarInfo { class, width, home: Home::Stack(None) });
        Var(self.var_count() as u32 - 1)
    }

    pub fn add_block(&mut self, frequency: f32, in_loop: Option<LoopId>) -> BlockId {
        self.blocks.push(Block { frequency, in_loop, ..Block::default() });
        BlockId(self.block_count() as u32 - 1)
    }

    /// A block of allocated code that only jumps. It has no place in the order yet.
    pub fn add_jump_block(&mut self, to: BlockId, frequency: f32) -> BlockId {
        let id = self.add_block(frequency, None);
        let inst = self.insts.len() as u32;
        let step = self.steps.len() as u32;
        self.insts.push(Inst::new(Op::Jump));
        self.steps.push(Step::Inst(inst));
        let block = &mut self.blocks[id];
        block.insts = inst..inst + 1;
        block.steps = step..step + 1;
        block.edges.push(Edge { to, probability: 1.0, copies: 0..0 });
        id
    }

    /// Takes the blocks out of the order that neither the entry nor one of `kept` leads to.
    pub fn drop_unreached_blocks(&mut self, kept: &[BlockId]) {
        let mut is_reached = HandleMap::filled(self.block_count(), false);
        let mut pending: Vec<BlockId> = kept.iter().copied().chain([self.order[0]]).collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_reached[block], true) {
                pending.extend(self.blocks[block].edges.iter().map(|edge| edge.to));
            }
        }
        self.order.retain(|&block| is_reached[block]);
    }

    pub fn add_slot(&mut self, size: u64, align: Align, kind: SlotKind) -> SlotId {
        self.slots.push(Slot { size, align, kind });
        SlotId(self.slots.values().len() as u32 - 1)
    }

    #[inline]
    pub fn operands_of(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.operands()]
    }

    #[inline]
    pub fn copies_of(&self, edge: &Edge) -> &[EdgeCopy] {
        &self.copies[span(&edge.copies)]
    }

    #[inline]
    pub fn recipe(&self, var: Var) -> Option<Recipe> {
        match self.vars[var].home {
            Home::Recipe(index, _) => Some(self.recipes[index as usize]),
            Home::Stack(_) => None,
        }
    }

    #[inline]
    pub fn has_recipe(&self, var: Var) -> bool {
        matches!(self.vars[var].home, Home::Recipe(..))
    }

    pub fn terminator(&self, block: BlockId) -> &Inst {
        &self.insts[self.blocks[block].insts.end as usize - 1]
    }

    /// The loop that a block is the header of.
    pub fn loop_at(&self, block: BlockId) -> Option<LoopId> {
        self.blocks[block].in_loop.filter(|&of| self.loops[of].header == block)
    }
}
