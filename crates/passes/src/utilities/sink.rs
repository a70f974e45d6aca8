//! `sink`: moves instructions down to the paths that need them.
//!
//! ```text
//!       %q = fdiv float %a, %b                 br i1 %c, label %use, label %other
//!       br i1 %c, label %use, label %other  => use: %q = fdiv float %a, %b
//! use:  ret float %q                                ret float %q
//! ```
//!
//! An instruction without effects may run less often. It never enters a loop, and one that reads memory moves by only
//! one edge, with no write on the way.

use inbounds_analysis::effects::{is_removable, may_write, memory_access};
use inbounds_analysis::loops::Loops;
use inbounds_ir::{Block, DomTree, Function, Inst, Module, Opcode, Type};
use inbounds_target::intrinsics::is_convergent;

use crate::context::PassContext;
use crate::edit::debug_info::without_line;

/// How many dominators of the uses are tried.
const SEARCH_LIMIT: usize = 64;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let dom = cx.dom(f);
    let loops = Loops::new(f, &dom);
    // Users move before their operands.
    for &block in dom.reverse_postorder().iter().rev() {
        if f.successors(block).nth(1).is_none() {
            continue;
        }
        let mut is_written_below = false;
        for inst in f.insts(block).collect::<Vec<_>>().into_iter().rev() {
            let reads = !memory_access(m, f, inst).is_empty();
            is_written_below |= may_write(m, f, inst);
            if (reads && is_written_below) || !is_movable(m, f, inst) {
                continue;
            }
            // Each run of a `freeze` may choose anew, so it must not enter even a cycle that is no loop.
            let moves_by_one_edge = reads || f.opcode(inst) == Opcode::Freeze;
            let is_fit = |&target: &Block| {
                let enters_loop = loops.of(target).is_some_and(|inner| !loops.contains(inner, block));
                !f.is_eh_pad(target)
                    && !enters_loop
                    && (!moves_by_one_edge || f.single_predecessor(target) == Some(block))
            };
            let candidates = std::iter::successors(lowest_place(f, &dom, inst), |&below| dom.parent(below));
            let Some(target) = candidates.take_while(|&it| it != block).take(SEARCH_LIMIT).find(is_fit) else {
                continue;
            };
            f.move_before(inst, f.first_non_phi(target));
            f.set_location(inst, f.location(inst).map(|location| without_line(m, location)));
            cx.count("instructions sunk", 1);
        }
    }
}

fn is_movable(m: &Module, f: &Function, inst: Inst) -> bool {
    let is_bound = f.as_call(m, inst).is_some_and(|call| is_convergent(m, &call) || !call.sig.bundles.is_empty());
    !matches!(f.opcode(inst), Opcode::Phi | Opcode::Alloca)
        && f.result_type(inst) != Type::TOKEN
        && !is_bound
        && !may_write(m, f, inst)
        && is_removable(m, f, inst)
}

fn lowest_place(f: &Function, dom: &DomTree, inst: Inst) -> Option<Block> {
    let places = f.uses(inst).map(|entry| f.use_block(entry)).filter(|&block| dom.is_reachable(block));
    places.reduce(|a, b| dom.common_dominator(a, b))
}
