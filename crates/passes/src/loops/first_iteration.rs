//! Which instructions are sure to run once their loop is entered.

use inbounds_analysis::effects::always_continues;
use inbounds_ir::{Block, Function, Inst, Module};

use super::nest::{Nest, Shape};

pub(super) struct FirstIteration {
    last_common: Block,
    /// The first instruction, in reverse postorder, that may leave the loop, end the iteration or never end.
    pub barrier: Inst,
}

impl FirstIteration {
    pub fn new(m: &Module, f: &Function, nest: &Nest, shape: Shape) -> FirstIteration {
        let Nest { dom, loops, .. } = nest;
        let goes_on = |from, to| loops.of(to) == Some(shape.of) && dom.rpo_index(to) > dom.rpo_index(from);
        let barrier = nest.own_blocks(shape).iter().find_map(|&block| {
            let leaves = || (!f.successors(block).all(|to| goes_on(block, to))).then(|| f.terminator(block));
            f.insts(block).find(|&inst| !always_continues(m, f, inst)).or_else(leaves)
        });
        let latches = f.predecessors(shape.header).filter(|&from| loops.contains(shape.of, from));
        let last_common = latches.reduce(|a, b| dom.common_dominator(a, b));
        FirstIteration {
            last_common: last_common.unwrap_or(shape.header),
            barrier: barrier.unwrap_or(f.terminator(shape.header)),
        }
    }

    pub fn runs(&self, f: &Function, nest: &Nest, inst: Inst) -> bool {
        let block = f.block_of(inst);
        let last = f.block_of(self.barrier);
        let is_early = if block == last {
            f.comes_before(inst, self.barrier)
        } else {
            nest.dom.rpo_index(block) < nest.dom.rpo_index(last)
        };
        is_early && nest.dom.dominates(block, self.last_common)
    }
}
