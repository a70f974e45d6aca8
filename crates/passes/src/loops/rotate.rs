//! `loop-rotate`: moves the test at the top of a loop to its bottom, and puts a copy of it ahead of the loop.
//!
//! ```text
//! while (i < n) body();    =>    if (i < n)
//!                                    do body(); while (i < n);
//! ```
//!
//! The header's invariants are first hoisted, as in `licm`. Then every path runs the same instructions in the same order.
//! The gain is that the body is sure to run once the loop is entered, which the other loop passes need.

use inbounds_analysis::Query;
use inbounds_analysis::alias::AliasAnalysis;
use inbounds_analysis::loops::must_progress;
use inbounds_ir::{
    AttrKind, Block, Branch, DebugRecord, Flags, Function, Inst, IntPredicate, Module, Opcode, RecordKind, Sym, Use,
};
use inbounds_target::cost;
use smallvec::SmallVec;

use super::copy::{Folding, can_copy, copy_inst, simplify_all};
use super::lcssa::close;
use super::licm::hoist_from_header;
use super::nest::{Nest, Shape};
use crate::context::PassContext;
use crate::edit::Position;
use crate::edit::branches::loop_properties;
use crate::edit::branches::{fold_terminator, target_for};
use crate::edit::cloner::Cloner;
use crate::edit::debug_info::salvage;
use crate::edit::scopes;
use crate::pipeline::options;

const HEADER_SIZE_LIMIT: usize = 16;

options! {
    pub struct Options {
        /// Copy the test of a loop. Without that, no loop is rotated
        duplicates_header: bool = true => "header-duplication",
        /// Copy no call that link-time optimization may yet inline
        prepares_for_lto: bool = false => "prepare-for-lto",
    }
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    if !options.duplicates_header || cx.function_has(AttrKind::MinSize) {
        return;
    }
    let Some(nest) = Nest::of(f, cx) else { return };
    let m = cx.m;
    let mut plans = Vec::new();
    let mut aliases = AliasAnalysis::default();
    for &shape in nest.shapes.iter() {
        let Some(body) = new_header(m, f, &nest, shape) else { continue };
        hoist_from_header(m, f, &nest, shape, &mut aliases);
        let may_be_inlined = |inst| {
            let call = f.as_call(m, inst);
            call.is_some_and(|call| call.target.is_some() && call.intrinsic.is_none() && !call.has(AttrKind::NoInline))
        };
        if f.insts(shape.header).all(|inst| can_copy(m, f, inst))
            && !(options.prepares_for_lto && f.insts(shape.header).any(may_be_inlined))
            && f.insts(shape.header).map(|inst| cost::size(m, f, inst)).sum::<usize>() <= HEADER_SIZE_LIMIT
        {
            plans.push((shape, body));
        }
    }
    let mut rotated = f.block_set();
    for &(shape, body) in &plans {
        rotated.insert(shape.header);
        note_bounded_steps(m, f, &nest, shape, body);
    }
    if !plans.is_empty() {
        salvage(m, f);
    }
    let headers: Vec<Block> = plans.iter().map(|plan| plan.0.header).collect();
    scopes::forget(m, f, scopes::declared_in(m, f, &headers));
    close(m, f, &nest.dom, &nest.loops, &headers, |block| rotated.contains(block));
    let mut affected = Vec::new();
    plans.iter().rev().for_each(|&(shape, body)| rotate(m, f, &nest, shape, body, &mut affected));
    simplify_all(m, f, affected);
    cx.count("loops rotated", plans.len());
}

/// The block after the header, if the loop is tested at its top.
fn new_header(m: &Module, f: &Function, nest: &Nest, shape: Shape) -> Option<Block> {
    let Branch { if_true, if_false, .. } = f.branch(shape.header)?;
    let body = match [if_true, if_false].map(|target| nest.loops.contains(shape.of, target)) {
        [true, false] => if_true,
        [false, true] => if_false,
        _ => return None,
    };
    let is_rotated = shape.latch.is_some_and(|latch| nest.loops.is_exiting(f, shape.of, latch));
    // The properties on such a branch could not move with the back edge.
    let shares_latch = nest
        .loops
        .latches(f, shape.of)
        .any(|latch| must_progress(m, f, f.terminator(latch)) && nest.loops.closes_inner_loop(f, shape.of, latch));
    (!is_rotated && !shares_latch && f.has_one_use(body)).then_some(body)
}

/// A counter that has just passed `i < n` can grow by one. That is plain to see only before the rotation.
fn note_bounded_steps(m: &Module, f: &mut Function, nest: &Nest, shape: Shape, body: Block) {
    let Some(Branch { condition, if_true, .. }) = f.branch(shape.header) else { return };
    let Some((predicate, left, right)) = f.as_icmp(condition) else { return };
    let (counter, flag) = match if if_true == body { predicate } else { predicate.inverse() } {
        IntPredicate::Ult => (left, Flags::NUW),
        IntPredicate::Slt => (left, Flags::NSW),
        IntPredicate::Ugt => (right, Flags::NUW),
        IntPredicate::Sgt => (right, Flags::NSW),
        _ => return,
    };
    if let Some(phi) = f.defined_by(counter, Opcode::Phi).filter(|&phi| f.block_of(phi) == shape.header)
        && let Some((next, step)) = nest.step_of(f, shape, phi)
        && f.opcode(next) == Opcode::Add
        && f.block_of(next) != shape.header
        && m.as_i64(step) == Some(1)
    {
        f.set_flags(next, f.operation(next).flags | flag);
    }
}

/// Adds to `affected` the casts whose phi has given way to what the back edge brings.
fn rotate(m: &Module, f: &mut Function, nest: &Nest, shape: Shape, body: Block, affected: &mut Vec<Inst>) {
    let Shape { header, preheader: guard, .. } = shape;
    let insts = f.insts(header).collect::<SmallVec<[Inst; 16]>>();
    let test = f.terminator(header);
    let preheader = f.add_block(Some(body));
    f.derive_name(preheader.into(), body.into(), ".preheader");
    let jump = f.append_jump(preheader, body);
    f.set_location(jump, f.location(test));

    let mut copies = Cloner::default();
    copies.enter(f, header, guard);
    copies.set(body, preheader);
    f.erase(f.terminator(guard));
    f.remove_incoming(header, guard);
    for &inst in &insts {
        if f.opcode(inst) != Opcode::Phi {
            copy_inst(m, f, &mut copies, inst, Position::End(guard), Folding::Constants);
        }
    }
    for target in f.successors(header).collect::<SmallVec<[Block; 2]>>() {
        let source = if target == body { preheader } else { guard };
        f.edit_phis(target, |f, phi| f.add_incoming(phi, copies.get(f.incoming_value(phi, header)), source));
    }

    let mut merged = Cloner::default();
    for &inst in &insts {
        let later: SmallVec<[Use; 8]> = f.uses(inst).filter(|&entry| f.use_block(entry) != header).collect();
        if !later.is_empty() {
            let operands = [copies.get(inst.into()), preheader.into(), inst.into(), header.into()];
            let phi = f.insert_phi(body, f.result_type(inst), &operands);
            f.take_name(phi, inst);
            later.into_iter().for_each(|entry| f.set_use(entry, phi.into()));
            merged.set(inst, phi);
        }
    }
    if f.has_debug_records() {
        // The body now begins the loop, so it repeats what the header says of the variables.
        let said = f.insts(header).flat_map(|inst| f.records(inst)).map(|(_, record)| record.clone());
        let said: Vec<DebugRecord> = said.filter(|record| record.kind == RecordKind::Value).collect();
        if let Some(first) = f.insertion_point(body) {
            said.into_iter().rev().for_each(|record| _ = f.push_record_front(first, record));
        }
        update_records(m, f, nest.loops.blocks(shape.of), header, &merged);
    }
    move_properties(m, f, header);
    if let Some(latch) = f.single_predecessor(header).filter(|&latch| f.jump_target(latch).is_some()) {
        f.edit_phis(header, |f, phi| {
            affected.extend(f.users(phi).filter(|&user| f.opcode(user).is_cast()));
            f.replace_and_erase(phi, f.operand(phi, 0));
        });
        f.erase(f.terminator(latch));
        f.absorb_block(latch, header);
    }
    simplify_guard(m, f, guard, preheader);
}

/// Debug records below the header follow its values to their phis.
fn update_records(m: &Module, f: &mut Function, blocks: &[Block], header: Block, merged: &Cloner) {
    let blocks = blocks.iter().filter(|&&block| block != header && f.has_block(block));
    let ids = blocks.flat_map(|&block| f.insts(block)).flat_map(|inst| f.records(inst));
    for (id, mut record) in ids.map(|(id, record)| (id, record.clone())).collect::<Vec<_>>() {
        for value in record.operands_mut() {
            let current = f.debug_stand_in(*value);
            if current.as_inst().is_some_and(|inst| f.is_live(inst) && f.block_of(inst) == header) {
                let phi = merged.get(current);
                *value = if phi == current { m.poison(f.type_of(m, current)) } else { phi };
            }
        }
        f.record_mut(id).into_iter().for_each(|old| *old = record.clone());
    }
}

/// The old header now has the back edge.
fn move_properties(m: &Module, f: &mut Function, header: Block) {
    let edges: SmallVec<[Inst; 4]> = f.users(header).collect();
    let properties = edges.first().and_then(|&edge| f.attachment(m, edge, Sym::LOOP));
    if edges.iter().all(|&edge| loop_properties(m, f, edge) == loop_properties(m, f, edges[0])) {
        f.set_attachment(m, f.terminator(header), Sym::LOOP, properties);
        edges.iter().for_each(|&edge| f.set_attachment(m, edge, Sym::LOOP, None));
    }
}

/// Many loops are sure to be entered.
fn simplify_guard(m: &Module, f: &mut Function, guard: Block, preheader: Block) {
    let branch = f.terminator(guard);
    f.set_attachment(m, branch, Sym::LOOP, None);
    let condition = f.tested_value(branch);
    let test = f.defined_by(condition, Opcode::ICmp).filter(|&test| f.block_of(test) == guard);
    let known = test.and_then(|test| Query::new(m, f).shallow().simplify_inst(test)).unwrap_or(condition);
    if target_for(m, f, branch, known) == Some(preheader) {
        fold_terminator(m, f, guard, Some(preheader));
    } else if let Some(test) = test.filter(|&test| f.operand(test, 0).is_constant()) {
        f.swap_operands(test, 0, 1);
        f.set_operation(test, f.operation(test).with_predicate(f.operation(test).predicate().swapped()));
    }
}
