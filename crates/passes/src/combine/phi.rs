//! Phis, and operations that move through them.
//!
//! ```text
//! phi [add x, 1], [add y, 1]    =>    add (phi [x], [y]), 1
//! ```

use inbounds_analysis::effects::{is_speculatable, may_write};
use inbounds_ir::{Block, Branch, Inst, Intrinsic, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use super::Combiner;
use super::builder::Values;
use crate::edit::Build;

/// Phis with more values than this are left alone.
const VALUE_LIMIT: usize = 64;
/// How many phis a search for a cycle or for a twin looks at.
const WEB_LIMIT: usize = 16;
const LOAD_DISTANCE: usize = 8;

impl Combiner<'_> {
    pub(super) fn phi(&mut self, phi: Inst) -> Option<Value> {
        if self.f.incoming(phi).len() > VALUE_LIMIT {
            return None;
        }
        self.dead_cycle(phi)
            .or_else(|| self.only_source(phi))
            .or_else(|| self.twin(phi))
            .or_else(|| self.phi_of_like_operations(phi))
            .or_else(|| self.phi_of_condition(phi))
            .or_else(|| self.dependent_recurrence(phi))
    }

    /// A phi that only feeds itself, through instructions without effects.
    fn dead_cycle(&mut self, phi: Inst) -> Option<Value> {
        let mut web: SmallVec<[Inst; WEB_LIMIT]> = smallvec::smallvec![phi];
        let mut next = 0;
        while let Some(&member) = web.get(next) {
            next += 1;
            for (count, user) in self.f.users(member).enumerate() {
                let opcode = self.f.opcode(user);
                if count.max(web.len()) == WEB_LIMIT
                    || !(opcode == Opcode::Phi || (opcode.is_pure() && !opcode.is_int_division() && member == phi))
                {
                    return None;
                }
                if !web.contains(&user) {
                    web.push(user);
                }
            }
        }
        // Debug records must not learn of the poison, so the uses are cut one by one.
        for member in web {
            while let Some(entry) = { self.f.uses(member).next() } {
                self.f.set_use(entry, self.m.poison(self.ty(member)));
            }
            self.erase(member);
        }
        Some(phi.into())
    }

    /// The one value that enters a group of phis which otherwise take each other.
    fn only_source(&self, phi: Inst) -> Option<Value> {
        let mut web: SmallVec<[Inst; WEB_LIMIT]> = smallvec::smallvec![phi];
        let mut next = 0;
        let mut source = None;
        while let Some(&member) = web.get(next) {
            next += 1;
            for (value, _) in self.f.incoming(member) {
                match self.f.defined_by(value, Opcode::Phi) {
                    Some(inner) if web.contains(&inner) => {}
                    Some(inner) if web.len() < WEB_LIMIT && self.f.incoming(inner).len() <= VALUE_LIMIT => {
                        web.push(inner)
                    }
                    _ if *source.get_or_insert(value) == value => {}
                    _ => return None,
                }
            }
        }
        source.filter(|&value| self.dom.is_available_at(self.f, value, phi))
    }

    fn twin(&self, phi: Inst) -> Option<Value> {
        let is_twin = |&other: &Inst| {
            self.f.operation(other) == self.f.operation(phi)
                && (self.f.operands(other) == self.f.operands(phi)
                    || self.f.incoming(phi).len() <= 4
                        && self.f.incoming(phi).all(|(value, from)| self.f.incoming_value(other, from) == value))
        };
        self.f.insts_above(phi).take(WEB_LIMIT).find(is_twin).map(Value::from)
    }

    /// Whether the edge from `from` to `to` is taken only after that from `head` to `arm`.
    pub(super) fn is_edge_under(&self, head: Block, arm: Block, from: Block, to: Block) -> bool {
        if from == head {
            arm == to
        } else {
            arm != to && self.dom.is_reachable(from) && self.dom.edge_dominates(self.f, head, arm, from)
        }
    }

    /// What a value that is used in `to` is at the end of `from`.
    pub(super) fn on_edge(&self, value: Value, from: Block, to: Block) -> Option<Value> {
        let Some(inst) = value.as_inst() else { return Some(value) };
        let home = self.f.block_of(inst);
        if home == to {
            return (self.f.opcode(inst) == Opcode::Phi).then(|| self.f.incoming_value(inst, from));
        }
        (self.dom.dominates(home, to) && !self.f.opcode(inst).is_terminator()).then_some(value)
    }

    /// A phi of constants that repeats the condition of the branch above it.
    fn phi_of_condition(&mut self, phi: Inst) -> Option<Value> {
        let block = self.f.block_of(phi);
        if self.ty(phi) != Type::I1 {
            return None;
        }
        let head = self.dom.parent(block)?;
        let Branch { condition, if_true, if_false } = self.f.branch(head)?;
        if if_true == if_false {
            return None;
        }
        let repeats = |arms: [Block; 2]| {
            self.f.incoming(phi).all(|(value, from)| {
                value.as_bool().is_some_and(|truth| self.is_edge_under(head, arms[usize::from(truth)], from, block))
            })
        };
        if repeats([if_false, if_true]) {
            return Some(condition);
        }
        if !repeats([if_true, if_false]) {
            return None;
        }
        let at = self.f.insertion_point(block)?;
        Some(self.above(at, |c| c.not(condition)))
    }

    fn can_sink_load(&self, load: Inst, from: Block) -> bool {
        let pointer = inbounds_analysis::pointer::underlying_object(self.m, self.f, self.f.address(load));
        let mut below = self.f.insts_below(load);
        // Loads of stack slots stay, so that the slots can still be promoted.
        self.f.operation(load).is_simple()
            && self.f.block_of(load) == from
            && self.f.defined_by(pointer, Opcode::Alloca).is_none()
            && pointer
                .as_arg()
                .is_none_or(|_| self.q().attributes(pointer).all(|set| !set.has(inbounds_ir::AttrKind::SwiftError)))
            && below.by_ref().take(LOAD_DISTANCE).all(|inst| !may_write(self.m, self.f, inst))
            && below.next().is_none()
    }

    /// Values that are one operation with one differing operand become that operation on a phi.
    fn phi_of_like_operations(&mut self, phi: Inst) -> Option<Value> {
        use Opcode::*;
        let first = self.f.operands(phi).first()?.as_inst()?;
        let block = self.f.block_of(phi);
        let opcode = self.f.opcode(first);
        if !(opcode.is_binary()
            || opcode.is_cast()
            || matches!(opcode, ICmp | FCmp | FNeg | Gep | Load | ExtractValue | InsertValue))
        {
            return None;
        }
        let (mut operation, mut operands) = self.parts(first);
        let mut differing = None;
        for (value, from) in self.f.incoming(phi) {
            let inst =
                value.as_inst().filter(|&inst| self.f.users(inst).take(VALUE_LIMIT + 1).all(|user| user == phi))?;
            let other = self.f.operation(inst);
            let others = self.f.operands(inst);
            if other.with_flags(operation.flags) != operation
                || others.len() != operands.len()
                || (opcode == Load && !self.can_sink_load(inst, from))
            {
                return None;
            }
            operation.flags &= other.flags;
            for index in (0..others.len()).filter(|&index| others[index] != operands[index]) {
                let is_fixed = matches!(opcode, Gep | ExtractValue | InsertValue)
                    && index > 0
                    && (others[index].is_constant() || operands[index].is_constant());
                let is_slot = opcode == Gep && self.f.defined_by(others[index], Alloca).is_some();
                if *differing.get_or_insert(index) != index
                    || self.ty(others[index]) != self.ty(operands[index])
                    || is_fixed
                    || is_slot
                {
                    return None;
                }
            }
        }
        let at = self.f.insertion_point(block)?;
        // A shared operand that this block defines would be one iteration of a loop ahead.
        let is_shared_here = |(index, operand): (usize, &Value)| {
            Some(index) != differing
                && operand.as_inst().is_some_and(|inst| {
                    !self.dom.is_reachable(self.f.block_of(inst)) || self.dom.dominates(block, self.f.block_of(inst))
                })
        };
        let is_int_cast = opcode.is_cast() && operation.ty.is_int() && self.ty(operands[0]).is_int();
        if operands.iter().enumerate().any(is_shared_here)
            || (is_int_cast && !self.prefers(operation.ty, self.ty(operands[0])))
        {
            return None;
        }
        if let Some(index) = differing {
            let operand = |value: Value| value.as_inst().map_or(value, |inst| self.f.operand(inst, index));
            let incoming: Values = self.f.operands(phi).iter().map(|&value| operand(value)).collect();
            operands[index] = self.insert(Operation::new(Phi, self.ty(operands[index])), &incoming).into();
        }
        let location = self.f.location(first).map(|location| crate::edit::debug_info::without_line(self.m, location));
        let common = self.f.attachments(first);
        let agree = self
            .f
            .incoming(phi)
            .all(|(value, _)| value.as_inst().is_some_and(|inst| self.f.attachments(inst) == common));
        let merged = self.f.insert(at, operation, &operands);
        self.f.set_location(merged, location);
        if agree {
            self.f.set_attachments(merged, common);
        }
        Some(merged.into())
    }

    /// Applies an operation to each value of a phi operand, if all but one of them simplify.
    pub(super) fn fold_into_phi(&mut self, inst: Inst) -> Option<Value> {
        let phi = self.f.operands(inst).iter().find_map(|&operand| self.f.defined_by(operand, Opcode::Phi))?;
        let block = self.f.block_of(phi);
        if self.f.incoming(phi).len() > VALUE_LIMIT || !self.f.users(phi).take(4).all(|user| user == inst) {
            return None;
        }
        let (operation, operands) = self.parts(inst);
        if operation.opcode == Opcode::Freeze
            || (operation.opcode.is_cast()
                && operation.ty.is_int()
                && self.ty(phi).is_int()
                && !self.prefers(self.ty(phi), operation.ty))
        {
            return None;
        }
        let mut incoming = Values::new();
        // The entries for which the operation is done ahead of the edge, and how many of those it makes longer.
        let mut remaining = Vec::new();
        let mut added = 0;
        for (value, from) in self.f.incoming(phi) {
            let there: Values =
                operands.iter().map(|&operand| self.on_edge(operand, from, block)).collect::<Option<_>>()?;
            let last = self.f.terminator(from);
            let may_simplify = value.is_constant()
                || there.iter().zip(&operands).any(|(new, old)| new != old && new.is_constant())
                || matches!(operation.opcode, Opcode::ICmp | Opcode::ExtractValue);
            let simplified = if may_simplify && self.dom.is_reachable(from) {
                self.q().at(last).simplify(&operation, &there)
            } else {
                None
            };
            if simplified.is_none() {
                let is_absorbed =
                    operation.opcode == Opcode::ICmp && there[1].is_constant() && self.is_sole_ordering(there[0]);
                added += usize::from(!is_absorbed);
                let can_move = (self.f.opcode(last) == Opcode::Br
                    || (is_absorbed && self.f.opcode(last) == Opcode::CondBr))
                    && self.dom.is_reachable(from)
                    && self.dom.rpo_index(from) < self.dom.rpo_index(block)
                    && self.f.block_of(inst) == block
                    && operation.opcode != Opcode::Call
                    && is_speculatable(self.m, self.f, inst);
                if !can_move || added > 1 {
                    return None;
                }
                remaining.push((incoming.len(), last, there));
            }
            incoming.extend([simplified.unwrap_or(Value::NONE), from.into()]);
        }
        for (index, last, there) in remaining {
            incoming[index] = self.above(last, |c| c.build(operation, &there));
        }
        Some(self.f.insert_phi(block, operation.ty, &incoming).into())
    }

    /// A three-way comparison with one use. With a test of its result, it becomes one plain comparison.
    fn is_sole_ordering(&self, value: Value) -> bool {
        let intrinsic = self.sole(value).and_then(|inst| self.f.intrinsic(self.m, inst));
        matches!(intrinsic, Some(Intrinsic::SCmp | Intrinsic::UCmp))
    }
}
