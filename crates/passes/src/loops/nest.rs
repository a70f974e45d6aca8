//! The loops of a function as the loop passes share them.

use std::sync::Arc;

use inbounds_analysis::Effort;
use inbounds_analysis::effects::always_continues;
use inbounds_analysis::loops::{Loop, Loops};
use inbounds_analysis::scev::Evolution;
use inbounds_ir::{Block, DomTree, Function, Inst, Module, Opcode, Use, Value};
use smallvec::SmallVec;

use crate::edit::debug_info::salvage;
use crate::edit::scopes;

const CROWD_LIMIT: usize = 128;

#[derive(Clone)]
pub struct Nest {
    pub dom: Arc<DomTree>,
    pub loops: Arc<Loops>,
    /// The loops that have a preheader and are not too high, each ahead of those inside it.
    pub shapes: Arc<[Shape]>,
    pub effort: Effort,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub of: Loop,
    pub header: Block,
    pub preheader: Block,
    /// The source of the back edge, if there is only one.
    pub latch: Option<Block>,
    pub is_innermost: bool,
}

pub type Edges = SmallVec<[Use; 4]>;

impl Nest {
    /// The blocks of a loop that are in no loop inside it, in reverse postorder.
    pub fn own_blocks(&self, shape: Shape) -> &[Block] {
        let blocks = self.loops.blocks(shape.of);
        &blocks[..blocks.partition_point(|&block| self.loops.of(block) == Some(shape.of))]
    }

    pub fn evolution<'a>(&'a self, m: &'a Module, f: &'a Function) -> Evolution<'a> {
        Evolution::new(m, f, &self.dom, &self.loops).with_effort(self.effort)
    }

    pub fn innermost(&self) -> impl DoubleEndedIterator<Item = Shape> {
        self.shapes.iter().copied().filter(|shape| shape.is_innermost)
    }

    pub fn insts<'a>(&'a self, f: &'a Function, of: Loop) -> impl Iterator<Item = Inst> + Clone + 'a {
        self.loops.blocks(of).iter().flat_map(|&block| f.insts(block))
    }

    /// For loops that are about to be copied, bypassed or deleted.
    pub fn forget_scopes(&self, m: &Module, f: &mut Function, loops: impl Iterator<Item = Loop>) {
        scopes::forget(m, f, scopes::declared_in(m, f, loops.flat_map(|of| self.loops.blocks(of))));
    }

    /// For loops that are about to be copied. A debug record of an erased value would lose its meaning in the copy.
    pub fn prepare_copies(&self, m: &Module, f: &mut Function, loops: impl Iterator<Item = Loop> + Clone) {
        if loops.clone().next().is_some() {
            salvage(m, f);
        }
        self.forget_scopes(m, f, loops);
    }

    pub fn is_invariant(&self, f: &Function, of: Loop, value: Value) -> bool {
        !self.loops.defines(f, of, value)
    }

    /// The edges that leave a loop, each with its target.
    pub fn exit_edges<'a>(&'a self, f: &'a Function, of: Loop) -> impl Iterator<Item = (Block, Block)> + 'a {
        let edges = self.loops.blocks(of).iter().flat_map(|&from| f.successors(from).map(move |to| (from, to)));
        edges.filter(move |edge| !self.loops.contains(of, edge.1))
    }

    /// The target of the only exit, if that is a conditional branch in the latch.
    pub fn exit_at_latch(&self, f: &Function, shape: Shape) -> Option<Block> {
        let mut edges = self.exit_edges(f, shape.of);
        let (from, to) = edges.next()?;
        (Some(from) == shape.latch && f.branch(from).is_some() && edges.next().is_none()).then_some(to)
    }

    /// Whether an instruction outside the loop, a phi included, uses `inst`.
    pub fn escapes(&self, f: &Function, of: Loop, inst: Inst) -> bool {
        f.users(inst).any(|user| !self.loops.contains(of, f.block_of(user)))
    }

    /// Whether every cycle within the loop is a loop, and so is entered through a block that dominates it.
    pub fn is_reducible(&self, f: &Function, of: Loop) -> bool {
        let is_regular = |from, to| {
            !self.loops.contains(of, to)
                || self.dom.rpo_index(to) > self.dom.rpo_index(from)
                || self.dom.dominates(to, from)
        };
        self.loops.blocks(of).iter().all(|&from| f.successors(from).all(|to| is_regular(from, to)))
    }

    /// Whether an iteration of an innermost loop ends only by its branches.
    pub fn runs_through(&self, m: &Module, f: &Function, of: Loop) -> bool {
        self.insts(f, of).all(|inst| always_continues(m, f, inst)) && self.is_reducible(f, of)
    }

    /// The instruction that adds a fixed amount to a phi of the header for the next iteration, and that amount.
    pub fn step_of(&self, f: &Function, shape: Shape, phi: Inst) -> Option<(Inst, Value)> {
        let next = f.incoming_value(phi, shape.latch?).as_inst()?;
        let step = match (f.opcode(next), f.operands(next)) {
            (Opcode::Add | Opcode::Sub | Opcode::Gep, &[own, step]) if own == phi => step,
            (Opcode::Add, &[step, own]) if own == phi => step,
            _ => return None,
        };
        self.is_invariant(f, shape.of, step).then_some((next, step))
    }

    /// A quick test that spares most loops without a count the cost of scalar evolution.
    pub fn may_be_counted(&self, f: &Function, of: Loop) -> bool {
        !self.effort.is_quick() || self.loops.exiting_blocks(f, of).all(|block| self.loops.tests_counter(f, of, block))
    }
}

/// Whether so many edges lead to a block that each loop which splits one of them would take too long.
pub fn is_crowded(f: &Function, block: Block) -> bool {
    f.uses(block).nth(CROWD_LIMIT).is_some()
}
