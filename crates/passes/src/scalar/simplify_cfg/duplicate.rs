//! Jump threading: the edges on which a block's branch is known get a copy of the block that jumps straight on.

use inbounds_analysis::paths::Paths;
use inbounds_analysis::{Fact, Query};
use inbounds_ir::{Block, Function, Inst, Intrinsic, Module, Opcode, Operation, Type, Use, Value};
use inbounds_target::cost::threaded_size;
use inbounds_target::intrinsics::must_stay_single;
use smallvec::SmallVec;

use super::Simplifier;
use super::forward::can_redirect;
use crate::edit::branches::target_for;
use crate::edit::cleanup::erase_if_dead;
use crate::edit::cloner::{Cloner, Operands};
use crate::edit::repair::join_definitions;

/// How many instructions a copy may add, and how many it may hold with the free ones.
const COST_LIMIT: usize = 6;
const SIZE_LIMIT: usize = 48;
const EDGE_LIMIT: usize = 128;
/// How many instructions deep a condition is evaluated, and how many blocks a question about an edge looks at.
const DEPTH: u32 = 4;
const PATH_BUDGET: usize = 12;

/// What `value` is when `block` is entered from `above`, if that is a value that exists already.
fn value_on_edge(m: &Module, f: &Function, value: Value, (above, block): (Block, Block), depth: u32) -> Option<Value> {
    let query = Query::new(m, f);
    let mut paths = Paths::new(query, PATH_BUDGET);
    let Some(inst) = value.as_inst().filter(|&inst| f.block_of(inst) == block) else { return Some(value) };
    if f.opcode(inst) == Opcode::Phi {
        return Some(f.incoming_value(inst, above));
    }
    if !f.opcode(inst).is_pure() || f.opcode(inst) == Opcode::Freeze {
        return None;
    }
    let depth = depth.checked_sub(1)?;
    let seen = |&operand: &Value| {
        let seen = if f.type_of(m, operand) == Type::I1 {
            constant_on_edge(m, f, operand, (above, block), depth)
        } else {
            None
        };
        seen.or_else(|| value_on_edge(m, f, operand, (above, block), depth))
    };
    let operands: SmallVec<[Option<Value>; 3]> = f.operands(inst).iter().map(seen).collect();
    if let Some(is_and) = [true, false].into_iter().find(|&is_and| query.as_logic(value, is_and).is_some()) {
        let parts = [operands[0], operands[if is_and { 1 } else { operands.len() - 1 }]];
        if parts.contains(&Some(Value::bool(!is_and))) {
            return Some(Value::bool(!is_and));
        }
    }
    let operands: SmallVec<[Value; 3]> = operands.into_iter().collect::<Option<_>>()?;
    let is_translated = operands[..] != *f.operands(inst);
    is_translated.then(|| query.shallow().simplify(f.operation(inst), &operands)).flatten().or_else(|| {
        let predicate = f.as_icmp(value)?.0;
        paths.decide_on_edge(Fact { predicate, left: operands[0], right: operands[1] }, above, block).map(Value::bool)
    })
}

fn constant_on_edge(m: &Module, f: &Function, value: Value, edge: (Block, Block), depth: u32) -> Option<Value> {
    let value = value_on_edge(m, f, value, edge, depth)?;
    if value.is_constant() {
        return Some(value);
    }
    let mut paths = Paths::new(Query::new(m, f), PATH_BUDGET);
    let is_tested = f.operands(f.terminator(edge.0)).first() == Some(&value);
    match f.as_icmp(value) {
        Some((predicate, left, right)) if !is_tested => {
            paths.decide_on_edge(Fact { predicate, left, right }, edge.0, edge.1).map(Value::bool)
        }
        _ => {
            paths.width(value)?;
            Some(m.const_int(paths.range_on_edge(value, edge.0, edge.1)?.constant()?))
        }
    }
}

fn is_cheap_to_copy(m: &Module, f: &Function, block: Block) -> bool {
    let terminator = f.terminator(block);
    let mut cost = 0;
    for (count, inst) in f.insts(block).enumerate().filter(|entry| entry.1 != terminator) {
        let is_unique = f
            .as_call(m, inst)
            .is_some_and(|call| must_stay_single(m, &call) || call.intrinsic == Some(Intrinsic::NoAliasScopeDecl));
        // The condition folds away in the copy.
        let is_free =
            f.tested_value(terminator) == inst && (f.opcode(inst) != Opcode::Call || f.intrinsic(m, inst).is_some());
        cost += if is_free { 0 } else { threaded_size(m, f, inst) };
        if is_unique
            || f.opcode(inst) == Opcode::Alloca
            || f.result_type(inst) == Type::TOKEN
            || cost > COST_LIMIT
            || count > SIZE_LIMIT
        {
            return false;
        }
    }
    true
}

impl Simplifier<'_> {
    pub(super) fn thread_by_copy(&mut self, f: &mut Function, block: Block) -> bool {
        let m = self.m;
        let terminator = f.terminator(block);
        // Threading through the head of a loop, or into it, would give the loop a second way in.
        if !matches!(f.opcode(terminator), Opcode::CondBr | Opcode::Switch)
            || self.copy_budget == 0
            || self.loop_headers.contains(block)
            || !(2..=EDGE_LIMIT).contains(&f.uses(block).take(EDGE_LIMIT + 1).count())
            || f.is_eh_pad(block)
            || f.address_label(block).is_some()
            || !is_cheap_to_copy(m, f, block)
        {
            return false;
        }
        let known = |edge: Use| {
            let above = Some(f.block_of(edge.user)).filter(|&above| above != block && can_redirect(f, edge.user))?;
            let target = target_for(
                m,
                f,
                terminator,
                constant_on_edge(m, f, f.tested_value(terminator), (above, block), DEPTH)?,
            )?;
            (target != block && !self.loop_headers.contains(target)).then_some((edge, target))
        };
        let mut edges: SmallVec<[(Use, Block); 4]> = f.uses(block).filter_map(known).collect();
        let Some(&(_, target)) = edges.iter().max_by_key(|one| edges.iter().filter(|other| other.1 == one.1).count())
        else {
            return false;
        };
        edges.retain(|edge| edge.1 == target);
        if edges.len() == f.uses(block).count() {
            self.lose_edges(f, block);
            crate::edit::branches::fold_terminator(m, f, block, Some(target));
        } else {
            self.copy_for(f, block, &edges.iter().map(|edge| edge.0).collect::<SmallVec<[Use; 4]>>(), target);
        }
        true
    }

    fn copy_for(&mut self, f: &mut Function, block: Block, edges: &[Use], target: Block) {
        let m = self.m;
        let copy = self.new_block(f, Some(block));
        f.derive_name(copy.into(), block.into(), ".thread");
        let sources: SmallVec<[Block; 4]> = edges.iter().map(|edge| f.block_of(edge.user)).collect();
        let originals: SmallVec<[Inst; 16]> = f.insts(block).collect();
        let mut cloner = Cloner::default();
        let mut made: SmallVec<[Inst; 16]> = SmallVec::new();
        for &inst in &originals {
            let mut operation = *f.operation(inst);
            let operands: Operands = match operation.opcode {
                Opcode::Phi => {
                    sources.iter().flat_map(|&above| [f.incoming_value(inst, above), above.into()]).collect()
                }
                opcode if opcode.is_terminator() => {
                    operation = Operation::void(Opcode::Br);
                    smallvec::smallvec![target.into()]
                }
                _ => cloner.operands(f, inst),
            };
            let new = f.append(copy, operation, &operands);
            cloner.adopt(m, f, inst, new);
            if operation.opcode == Opcode::Phi && operands.iter().step_by(2).all(|&value| value == operands[0]) {
                cloner.set(inst, operands[0]);
            } else if operation.opcode.is_pure()
                && let Some(simpler) = Query::new(m, f).shallow().simplify(&operation, &operands)
            {
                cloner.set(inst, simpler);
            }
            made.push(new);
        }
        f.edit_phis(target, |f, phi| f.add_incoming(phi, cloner.get(f.incoming_value(phi, block)), copy));
        for (&edge, &above) in edges.iter().zip(&sources) {
            f.remove_incoming(block, above);
            f.set_use(edge, copy.into());
            self.dirty.insert(above);
        }
        let first_new = f.inst_capacity();
        let steps: usize =
            originals.iter().map(|&inst| join_definitions(m, f, inst, (copy, cloner.get(inst.into())))).sum();
        self.copy_budget = self.copy_budget.saturating_sub(steps + originals.len() + edges.len());
        for phi in (first_new..f.inst_capacity()).map(Inst::from_index).filter(|&phi| f.is_live(phi)) {
            self.dirty.insert(f.block_of(phi));
        }
        made.into_iter().rev().for_each(|inst| _ = erase_if_dead(m, f, inst.into()));
        self.touch(f, target);
    }
}
