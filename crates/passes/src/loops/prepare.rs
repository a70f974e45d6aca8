//! Finding the loops of a function, and bringing them into the form that every loop pass expects.

use std::sync::Arc;

use inbounds_analysis::Effort;
use inbounds_analysis::loops::{Loop, Loops};
use inbounds_ir::{Block, Function, HandleMap, Opcode};

use super::nest::{Edges, Nest, Shape};
use super::simplify::redirect;
use crate::context::PassContext;
use crate::edit::cleanup::erase_unreachable_blocks;

/// A loop with more levels inside it is left alone, so that no pass visits a block more often than this.
const HEIGHT_LIMIT: u32 = 8;

/// Every cycle has an edge that goes up in the order of the blocks.
pub fn has_upward_edge(f: &Function) -> bool {
    let mut above_blocks = f.block_set();
    f.blocks().any(|block| {
        above_blocks.insert(block);
        f.successors(block).any(|to| above_blocks.contains(to))
    })
}

impl Nest {
    /// Erases unreachable blocks and gives the loops preheaders. `None` if there is no loop.
    ///
    /// The result is kept until blocks or edges change.
    pub fn of(f: &mut Function, cx: &mut PassContext) -> Option<Nest> {
        if cx.state.nest.as_ref().is_none_or(|cached| cached.0 != f.cfg_version()) {
            let nest = has_upward_edge(f).then(|| Nest::new(f, cx)).filter(|nest| !nest.shapes.is_empty());
            cx.state.nest = Some((f.cfg_version(), nest));
        }
        cx.state.nest.as_ref()?.1.clone()
    }

    /// The same, for a pass that asks for counts.
    pub fn with_effort(f: &mut Function, cx: &mut PassContext, effort: Effort) -> Option<Nest> {
        Some(Nest { effort, ..Nest::of(f, cx)? })
    }

    fn new(f: &mut Function, cx: &mut PassContext) -> Nest {
        let mut dom = cx.dom(f);
        // They could jump into the middle of a loop.
        let unreachable: Vec<Block> = f.blocks().filter(|&block| !dom.is_reachable(block)).collect();
        erase_unreachable_blocks(cx.m, f, &unreachable);
        let mut loops = Loops::new(f, &dom);
        let version = f.cfg_version();
        for of in loops.all() {
            let header = loops.header(of);
            let entering: Edges = f.uses(header).filter(|edge| !loops.contains(of, f.block_of(edge.user))).collect();
            if !matches!(entering[..], [only] if f.opcode(only.user) == Opcode::Br) {
                redirect(cx.m, f, header, &entering, ".preheader");
            }
        }
        if f.cfg_version() != version {
            dom = cx.dom(f);
            loops = Loops::new(f, &dom);
        }
        let mut heights = HandleMap::filled(loops.count(), 1);
        for of in loops.all().rev() {
            if let Some(parent) = loops.parent(of) {
                heights[parent] = heights[parent].max(heights[of] + 1);
            }
        }
        let shape = |of: Loop| {
            let header = loops.header(of);
            let height = heights[of];
            let preheader = loops.preheader(f, of)?;
            if height > HEIGHT_LIMIT {
                return None;
            }
            let has_one_back_edge = f.uses(header).nth(2).is_none();
            let latch = if has_one_back_edge { loops.latch(f, of) } else { None };
            Some(Shape { of, header, preheader, latch, is_innermost: height == 1 })
        };
        let shapes = loops.all().filter_map(shape).collect();
        Nest { dom, loops: Arc::new(loops), shapes, effort: Effort::Thorough }
    }
}
