//! `gvn`: removes values and loads that are redundant on all paths, or on all but one.
//!
//! ```text
//! if (c) *p = 1; else *p = 2;    =>    if (c) *p = 1; else *p = 2;
//! return *p;                           return c ? 1 : 2;    // a phi
//! ```
//!
//! Each path brings the value that the instruction would have computed. The one path that lacks it gets a copy, if the
//! instruction was sure to run after it or cannot trap.

use inbounds_analysis::Effort;
use inbounds_analysis::Query;
use inbounds_analysis::effects::is_speculatable;
use inbounds_ir::{Block, DomTree, Flags, Function, Inst, Module, Opcode, Value};
use smallvec::SmallVec;

use super::early_cse::Equalities;
use super::{early_cse, simplify_cfg};
use crate::context::PassContext;
use crate::edit::cleanup::{erase_with_operands, intersect_annotations};
use crate::memory::loads::{self, PartlyKnown};
use crate::pipeline::options;

/// Equal values uncover equal addresses, and known loads uncover equal values.
const ROUNDS: usize = 4;
/// How many users of an operand are searched for an equal instruction.
const USER_LIMIT: usize = 32;
/// Values are not traced into more predecessors than this.
const EDGE_LIMIT: usize = 8;

options! {
    pub struct Options {
        /// Search for the value of a load with smaller budgets
        effort: Effort = Effort::Thorough => "quick",
        /// Reuse values other than loads, and fold constant branches
        numbers_values: bool = true => "values",
        /// Move a value to the one path that lacks it
        moves_values: bool = true => "pre",
        /// Reuse loads
        reuses_loads: bool = true => "memdep",
        /// Move a load to the one path that lacks it
        moves_loads: bool = true => "load-pre",
    }
    already {
        "no-split-backedge-load-pre" => "no back edge is split for a load",
    }
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    let partly_known = if options.moves_loads { PartlyKnown::Moves } else { PartlyKnown::Stays };
    let reuse_loads = |f: &mut Function, cx: &mut PassContext| {
        if options.reuses_loads {
            loads::eliminate(f, cx, options.effort, partly_known);
        }
    };
    if !options.numbers_values {
        return reuse_loads(f, cx);
    }
    for _ in 0..ROUNDS {
        let version = f.version();
        simplify_cfg::fold_constant_branches(cx.m, f);
        early_cse::number_values(f, cx, &Default::default(), Equalities::All);
        reuse_loads(f, cx);
        if options.moves_values {
            let count = remove_partial_redundancy(cx.m, &cx.dom(f), f);
            cx.count("values taken from predecessors", count);
        }
        if f.version() == version {
            break;
        }
    }
}

fn remove_partial_redundancy(m: &Module, dom: &DomTree, f: &mut Function) -> usize {
    let mut count = 0;
    for &block in dom.reverse_postorder() {
        let edges: SmallVec<[Block; 4]> = f.predecessors(block).take(EDGE_LIMIT + 1).collect();
        let is_forward = |&above: &Block| dom.is_reachable(above) && dom.rpo_index(above) < dom.rpo_index(block);
        if !(2..=EDGE_LIMIT).contains(&edges.len()) || !edges.iter().all(is_forward) || f.is_eh_pad(block) {
            continue;
        }
        for inst in f.insts(block).collect::<Vec<_>>() {
            count += usize::from(f.is_live(inst) && take_from_predecessors(m, dom, f, inst, &edges).is_some());
        }
    }
    count
}

/// Replaces an instruction by a phi, if at most one predecessor has yet to compute it.
fn take_from_predecessors(m: &Module, dom: &DomTree, f: &mut Function, inst: Inst, edges: &[Block]) -> Option<()> {
    let operation = *f.operation(inst);
    let block = f.block_of(inst);
    // A comparison or an address is cheaper next to its use than in a register.
    let is_worthwhile = !matches!(operation.opcode, Opcode::ICmp | Opcode::FCmp | Opcode::Gep | Opcode::Freeze);
    if !operation.opcode.is_pure() || !is_worthwhile || !f.is_used(inst) {
        return None;
    }
    let operands_from = |f: &Function, above: Block| -> Option<SmallVec<[Value; 3]>> {
        let seen = |&operand: &Value| match f.defined_by(operand, Opcode::Phi).filter(|&phi| f.block_of(phi) == block) {
            Some(phi) => Some(f.incoming_value(phi, above)),
            None => dom.is_available_in(f, operand, block).then_some(operand),
        };
        f.operands(inst).iter().map(seen).collect()
    };
    let mut values: SmallVec<[Option<Value>; 4]> = SmallVec::new();
    for &above in edges {
        let operands = operands_from(f, above)?;
        let end = f.terminator(above);
        let is_equal = |&other: &Inst| {
            let is_swapped = operation.opcode.is_commutative() && f.operands(other).iter().eq(operands.iter().rev());
            f.operation(other).with_flags(Flags::empty()) == operation.with_flags(Flags::empty())
                && (f.operands(other) == &operands[..] || is_swapped)
                && dom.is_available_at(f, other.into(), end)
        };
        let local = operands.iter().copied().find(|operand| operand.is_local());
        let equal = local.and_then(|local| f.users(local).take(USER_LIMIT).find(is_equal)).map(Value::from);
        values.push(
            equal.or_else(|| Query::new(m, f).simplify(&operation, &operands).filter(|value| value.is_constant())),
        );
    }
    if let Some(missing) = values.iter().position(Option::is_none) {
        let is_only_one =
            values[missing + 1..].iter().all(Option::is_some) && values.iter().flatten().any(|value| value.is_local());
        if !is_only_one || f.jump_target(edges[missing]).is_none() || !is_speculatable(m, f, inst) {
            return None;
        }
        let copy = f.insert(f.terminator(edges[missing]), operation, &operands_from(f, edges[missing])?);
        values[missing] = Some(copy.into());
    }
    values
        .iter()
        .flatten()
        .filter_map(|value| value.as_inst())
        .for_each(|kept| intersect_annotations(m, f, kept, inst));
    let operands: Vec<Value> =
        values.iter().flatten().zip(edges).flat_map(|(&value, &above)| [value, above.into()]).collect();
    let phi = f.insert_phi(block, operation.ty, &operands);
    f.take_name(phi, inst);
    f.replace_uses(inst, phi);
    erase_with_operands(m, f, inst);
    Some(())
}
