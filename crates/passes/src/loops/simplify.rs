//! `loop-simplify`: gives each loop a preheader, one back edge, and exit blocks that only the loop leads to.
//!
//! ```text
//! br i1 %c, label %loop, label %done    =>    br i1 %c, label %loop.preheader, label %done
//!                                             loop.preheader:
//!                                               br label %loop
//! ```
//!
//! The new blocks hold only phis and a jump, so every path does what it did.

use inbounds_analysis::loops::Loops;
use inbounds_ir::{Block, Function, HandleMap, Inst, Module, Opcode, Sym, Use, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::context::PassContext;
use crate::edit::branches::loop_properties;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let dom = cx.dom(f);
    let loops = Loops::new(f, &dom);
    // A new block is in the loops of the old block that it maps to, or in none.
    let mut stand_ins = FxHashMap::<Block, Option<Block>>::default();
    let mut added = 0;
    let exits: Vec<_> = loops.all().map(|of| loops.exit_blocks(f, of)).collect();
    let exits = HandleMap::from(exits);
    for of in loops.all().rev() {
        let is_inside = |stand_ins: &FxHashMap<Block, Option<Block>>, block| {
            stand_ins.get(&block).copied().unwrap_or(Some(block)).is_some_and(|old| loops.contains(of, old))
        };
        for &exit in &exits[of] {
            let (inside, outside) = edges_into(f, exit, |from| is_inside(&stand_ins, from));
            if !inside.is_empty()
                && !outside.is_empty()
                && let Some(block) = redirect(m, f, exit, &inside, ".loopexit")
            {
                let mut around = std::iter::successors(loops.parent(of), |&inner| loops.parent(inner));
                stand_ins
                    .insert(block, around.find(|&outer| loops.contains(outer, exit)).map(|outer| loops.header(outer)));
                added += 1;
            }
        }
    }
    // Exits come first, since the exit of one loop may be the header of another.
    for of in loops.all() {
        let header = loops.header(of);
        let is_inside =
            |block| stand_ins.get(&block).copied().unwrap_or(Some(block)).is_some_and(|old| loops.contains(of, old));
        let (back, entering) = edges_into(f, header, is_inside);
        if !matches!(entering[..], [only] if f.opcode(only.user) == Opcode::Br) {
            added += usize::from(redirect(m, f, header, &entering, ".preheader").is_some());
        }
        if back.len() > 1 {
            added += usize::from(redirect(m, f, header, &back, ".backedge").is_some());
        }
    }
    cx.count("blocks added", added);
}

type Edges = SmallVec<[Use; 4]>;

fn edges_into(f: &Function, block: Block, test: impl Fn(Block) -> bool) -> (Edges, Edges) {
    f.uses(block).partition(|edge| test(f.block_of(edge.user)))
}

/// Leads edges into `target` through a new block. Edges of exceptions and of computed jumps cannot be moved.
pub(super) fn redirect(m: &Module, f: &mut Function, target: Block, edges: &[Use], suffix: &str) -> Option<Block> {
    if f.is_eh_pad(target)
        || edges.iter().any(|edge| matches!(f.opcode(edge.user), Opcode::IndirectBr | Opcode::CallBr))
    {
        return None;
    }
    let is_back_edge = suffix == ".backedge";
    let block = f.add_block(if is_back_edge { f.next_block(f.block_of(edges[0].user)) } else { Some(target) });
    f.derive_name(block.into(), target.into(), suffix);
    edges.iter().for_each(|&edge| f.set_use(edge, block.into()));
    let jump = f.append_jump(block, target);
    f.set_location(jump, f.location(edges[0].user));
    if is_back_edge {
        // The properties of a loop belong on its back edge, and hold only if all back edges have them.
        let properties = f.attachment(m, edges[0].user, Sym::LOOP);
        if edges.iter().all(|edge| loop_properties(m, f, edge.user) == loop_properties(m, f, edges[0].user)) {
            f.set_attachment(m, jump, Sym::LOOP, properties);
        }
        edges.iter().for_each(|edge| f.set_attachment(m, edge.user, Sym::LOOP, None));
    }
    let sources: rustc_hash::FxHashSet<Value> = edges.iter().map(|edge| f.block_of(edge.user).into()).collect();
    for phi in f.phis(target).collect::<SmallVec<[Inst; 8]>>() {
        let (moved, kept): (Vec<&[Value]>, Vec<_>) =
            f.operands(phi).chunks_exact(2).partition(|pair| sources.contains(&pair[1]));
        let moved = moved.concat();
        let mut kept = kept.concat();
        let mut value = moved[0];
        if moved.iter().step_by(2).any(|&other| other != value) {
            value = f.insert_phi(block, f.result_type(phi), &moved).into();
            f.derive_name(value, phi.into(), if is_back_edge { ".be" } else { ".ph" });
        }
        kept.extend([value, block.into()]);
        f.set_operands(phi, &kept);
    }
    Some(block)
}
