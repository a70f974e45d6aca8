//! Bounds of phis that move by a constant on each iteration of a loop.

use inbounds_analysis::pointer::Decomposed;
use inbounds_analysis::{Fact, Query};
use inbounds_ir::{Block, Branch, Flags, Inst, IntPredicate, Opcode, Value};

use super::facts::Prover;

pub struct Induction {
    phi: Inst,
    pub start: Value,
    next: Value,
    latch: Block,
    step: i64,
    /// Which of the unsigned and the signed value only move in the direction of `step`.
    monotonic: Flags,
}

impl Induction {
    pub fn of(q: Query, phi: Inst) -> Option<Induction> {
        let f = q.f;
        let dom = q.dom?;
        let &[a, from_a, b, from_b] = f.operands(phi) else { return None };
        let from_a = from_a.as_block()?;
        let from_b = from_b.as_block()?;
        let (start, next, latch) = match [from_a, from_b].map(|from| dom.dominates(f.block_of(phi), from)) {
            [false, true] => (a, b, from_b),
            [true, false] => (b, a, from_a),
            _ => return None,
        };
        let operation = f.operation(next.as_inst()?);
        let (step, mut monotonic) = if operation.opcode == Opcode::Gep {
            let parts = Decomposed::until(q.m, f, next, |step| step == phi);
            if parts.base != phi || !parts.terms.is_empty() || q.width(next) != Some(parts.width) {
                return None;
            }
            let is_monotonic =
                parts.flags.contains(Flags::NUSW) || (parts.flags.contains(Flags::NUW) && parts.offset > 0);
            (parts.offset, if is_monotonic { Flags::NUW } else { Flags::empty() })
        } else {
            let (_, _, amount) = q.as_recurrence(phi).filter(|found| next == found.1)?;
            let amount = q.m.as_i64(amount)?;
            let flags = if amount < 0 { operation.flags & Flags::NSW } else { operation.flags };
            match operation.opcode {
                Opcode::Add => (amount, flags),
                Opcode::Sub => (amount.checked_neg()?, flags),
                _ => return None,
            }
        };
        monotonic &= Flags::NUW | Flags::NSW;
        (step != 0).then_some(Induction { phi, start, next, latch, step, monotonic })
    }

    /// How a later value compares with an earlier one, if nothing wraps.
    fn onwards(&self, signed: bool) -> IntPredicate {
        let predicate = if self.step > 0 { IntPredicate::Uge } else { IntPredicate::Ule };
        if signed { predicate.to_signed() } else { predicate }
    }

    /// How the phi compares with its start, by the flags of the step.
    pub fn directions(&self) -> impl Iterator<Item = IntPredicate> {
        let orders = [(Flags::NUW, false), (Flags::NSW, true)].into_iter();
        orders.filter(|order| self.monotonic.contains(order.0)).map(|order| self.onwards(order.1))
    }
}

impl Prover<'_> {
    /// If `block` lets a loop go on only while an induction differs from a limit that it cannot step over, then the
    /// induction lies between its start and that limit.
    pub fn assume_induction_limit(&mut self, block: Block) -> Option<()> {
        let q = self.q;
        let f = self.q.f;
        let dom = self.q.dom?;
        let Branch { condition, if_true, if_false } = f.branch(block)?;
        let (predicate, left, right) = f.as_icmp(condition).filter(|test| test.0.is_equality())?;
        let onward = if predicate == IntPredicate::Ne { if_true } else { if_false };
        let (induction, tested, limit) = [(left, right), (right, left)].into_iter().find_map(|(tested, limit)| {
            let inst = tested.as_inst()?;
            let phi = if matches!(f.opcode(inst), Opcode::Add | Opcode::Gep) { f.operand(inst, 0) } else { tested };
            let induction = Induction::of(q, f.defined_by(phi, Opcode::Phi)?)?;
            let is_fixed = dom.is_available_in(f, limit, f.block_of(induction.phi));
            (is_fixed && (tested == phi || tested == induction.next)).then_some((induction, tested, limit))
        })?;
        let phi = Value::from(induction.phi);
        let start = induction.start;
        let is_back_edge = block == induction.latch && onward == f.block_of(induction.phi);
        if if_true == if_false || !(is_back_edge || dom.edge_dominates(f, block, onward, induction.latch)) {
            return None;
        }
        for signed in [false, true].into_iter().take(if q.ty(phi).is_ptr() { 1 } else { 2 }) {
            let onwards = induction.onwards(signed);
            let ahead = if tested == phi { onwards } else { onwards.swapped().inverse() };
            if self.holds(ahead, limit, start) && self.is_whole_steps(start, limit, induction.step, signed) {
                self.assume(Fact { predicate: onwards, left: phi, right: start });
                self.assume(Fact { predicate: ahead, left: limit, right: phi });
            }
        }
        Some(())
    }

    fn is_whole_steps(&mut self, start: Value, limit: Value, step: i64, signed: bool) -> bool {
        let q = self.q;
        let size = step.unsigned_abs();
        let low_bits = |value| q.known_bits(value)?.zext_or_trunc(size.trailing_zeros()).constant();
        self.refuel();
        size == 1
            || (size.is_power_of_two() && low_bits(start).is_some_and(|bits| Some(bits) == low_bits(limit)))
            || self.difference(limit, start, signed).is_some_and(|distance| {
                distance.constant.unsigned_abs().is_multiple_of(size.into())
                    && distance.terms.iter().all(|term| term.1.unsigned_abs().is_multiple_of(size))
            })
    }
}
