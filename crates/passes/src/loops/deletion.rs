//! `loop-deletion`: removes loops that end and have no effect, and computes their results directly.
//!
//! ```text
//! for (i = 0; i < 100; i++) sum += 3;    =>    sum += 300;
//! ```
//!
//! Never ending is an effect. So the loop must have a count, or `mustprogress` must make an endless one undefined.

use inbounds_analysis::effects::{is_hint, is_removable};
use inbounds_analysis::loops::Loop;
use inbounds_ir::{Block, Function, Inst, Intrinsic, Module, Opcode, Value};

use super::expand::{Expander, Formula, Translator};
use super::nest::{Nest, Shape};
use crate::context::PassContext;
use crate::edit::cleanup::erase_unreachable_blocks;
use crate::edit::debug_info::move_records_as_unknown;
use crate::pipeline::EffortOptions;

/// The most instructions that a result may take.
const RESULT_COST_LIMIT: usize = 24;

struct Plan {
    shape: Shape,
    /// One of the edges to the only exit.
    edge: (Block, Block),
    results: Vec<(Inst, Formula)>,
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &EffortOptions) {
    let Some(nest) = Nest::with_effort(f, cx, options.effort) else { return };
    let m = cx.m;
    let mut plans = Vec::<Plan>::new();
    let mut scev = nest.evolution(m, f);
    for &shape in nest.shapes.iter() {
        let is_covered = plans.last().is_some_and(|outer| nest.loops.encloses(outer.shape.of, shape.of));
        if !is_covered && has_no_effect(m, f, &nest, shape.of) {
            plans.extend(plan(&mut Translator { m, f, nest: &nest, scev: &mut scev, shape }));
        }
    }
    cx.count("loops deleted", plans.len());
    nest.forget_scopes(m, f, plans.iter().map(|plan| plan.shape.of));
    plans.iter().rev().for_each(|plan| delete(m, f, &nest, plan));
}

pub(super) fn has_no_effect(m: &Module, f: &Function, nest: &Nest, of: Loop) -> bool {
    nest.insts(f, of).all(|inst| match f.opcode(inst) {
        Opcode::Br | Opcode::CondBr | Opcode::Switch => f.address_label(f.block_of(inst)).is_none(),
        Opcode::Call if is_hint(m, f, inst) => {
            matches!(f.intrinsic(m, inst), Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl))
        }
        _ => is_removable(m, f, inst),
    })
}

/// What the instruction has computed last when the loop is left.
pub(super) fn last_value(t: &mut Translator, inst: Inst) -> Option<Formula> {
    let expr = t.scev.of(inst.into())?;
    let last = t.scev.seen_from(expr, t.nest.loops.parent(t.shape.of));
    t.formula(last).filter(|formula| formula.cost() <= RESULT_COST_LIMIT)
}

fn plan(t: &mut Translator) -> Option<Plan> {
    let f = t.f;
    let nest = t.nest;
    let shape = t.shape;
    let edge = nest.exit_edges(f, shape.of).next()?;
    let is_alike = |(from, to): (Block, Block)| {
        to == edge.1 && f.phis(to).all(|phi| f.incoming_value(phi, from) == f.incoming_value(phi, edge.0))
    };
    if !nest.exit_edges(f, shape.of).all(is_alike) || !nest.is_reducible(f, shape.of) {
        return None;
    }
    let escaping = nest.insts(f, shape.of).filter(|&inst| nest.escapes(f, shape.of, inst));
    let results = escaping.map(|inst| Some((inst, last_value(t, inst)?))).collect::<Option<_>>()?;
    t.scev.cannot_spin(shape.of).then_some(Plan { shape, edge, results })
}

fn delete(m: &Module, f: &mut Function, nest: &Nest, &Plan { shape, edge: (from, exit), ref results }: &Plan) {
    let mut expander = Expander::new(m, shape.preheader);
    for (inst, formula) in results {
        let value = expander.expand(f, formula);
        f.replace_uses_if(Value::from(*inst), value, |f, entry| !nest.loops.contains(shape.of, f.block_of(entry.user)));
    }
    let jump = f.terminator(shape.preheader);
    if f.has_debug_records() {
        for inst in nest.insts(f, shape.of).collect::<Vec<_>>() {
            move_records_as_unknown(m, f, inst, f.first_non_phi(exit));
        }
    }
    f.copy_incoming(exit, from, shape.preheader);
    f.set_jump_target(jump, exit);
    erase_unreachable_blocks(m, f, nest.loops.blocks(shape.of));
}
