//! `shufflevector`: merges it with what makes its operands, and drops the lanes that it does not take.
//!
//! ```text
//! shufflevector (add v, <1, 2>), (add v, <3, 4>), <0, 3>    =>    add v, <1, 4>
//! ```

use inbounds_ir::{Flags, Inst, Opcode, Operation, Value};
use smallvec::SmallVec;

use super::Mask;
use crate::combine::Combiner;
use crate::edit::Build;

/// One side of a blend, as an operation with a constant.
#[derive(Clone, Copy)]
struct Side {
    opcode: Opcode,
    flags: Flags,
    variable: Value,
    constant: Value,
    is_constant_first: bool,
}

impl Combiner<'_> {
    pub(in crate::combine) fn shuffle(&mut self, inst: Inst) -> Option<Value> {
        let (first, second, mask) = self.as_shuffle(inst.into())?;
        let count = self.lane_count(first)?;
        let wanted = |start: u64| {
            mask.iter()
                .flatten()
                .filter(|&&lane| (start..start + count).contains(&lane))
                .fold(0, |set, lane| set | 1 << (lane - start))
        };
        let poison = self.m.poison(self.ty(first));
        if first == second && !first.is_poison() || wanted(0) == 0 && wanted(count) != 0 {
            let mask: Mask = mask.iter().map(|lane| lane.map(|lane| lane % count)).collect();
            return Some(self.build_shuffle(second, poison, &mask));
        }
        if let Some(value) = self.blend_of_operations(first, second, &mask, inst).or_else(|| self.gather_lanes(inst)) {
            return Some(value);
        }
        for (index, operand, lanes) in [(0, first, wanted(0)), (1, second, wanted(count))] {
            if let Some(simpler) = self.demand_lanes(operand, lanes, 0) {
                return Some(self.set_operand(inst, index, simpler));
            }
        }
        self.shuffle_as_insertion(inst)
    }

    /// A tree of shuffles and insertions whose lanes come from two vectors becomes one shuffle.
    pub(super) fn gather_lanes(&mut self, inst: Inst) -> Option<Value> {
        let mut sources = SmallVec::<[Value; 2]>::new();
        let mut mask = Mask::new();
        let is_shuffle = self.f.opcode(inst) == Opcode::ShuffleVector;
        for lane in 0..self.lane_count(inst)? {
            let (source, from) = match self.q().trace_lane(inst.into(), lane) {
                (found, _) if found.is_poison() => {
                    mask.push(None);
                    continue;
                }
                (vector, Some(from)) => (vector, from),
                (scalar, None) => self
                    .f
                    .matching(scalar, Opcode::ExtractElement)
                    .and_then(|[vector, index]| Some((vector, self.m.as_u64(index)?)))?,
            };
            let count = self.lane_count(source).filter(|&count| from < count && source != inst)?;
            let position = sources.iter().position(|&known| known == source).unwrap_or(sources.len());
            if position == sources.len() {
                if position == 2 || sources.iter().any(|&known| self.ty(known) != self.ty(source)) {
                    return None;
                }
                sources.push(source);
            }
            mask.push(Some(position as u64 * count + from));
        }
        let first = *sources.first()?;
        // Back ends choose instructions by the masks that they are given, so two shuffles only merge into a simple one.
        let count = self.lane_count(first)?;
        let is_simple = (0..).zip(&mask).all(|(lane, from)| from.is_none_or(|from| from % count == lane))
            || mask.iter().flatten().all(|&from| Some(from) == mask[0]);
        let is_subvector = is_shuffle
            && self
                .as_shuffle(inst.into())
                .is_some_and(|(_, _, own)| (0..).zip(&own).all(|(lane, from)| from.is_none_or(|from| from == lane)));
        (self.dying(inst, &sources) >= 2 && (!is_shuffle || is_simple || is_subvector))
            .then(|| self.build_shuffle(first, sources.get(1).copied().unwrap_or(self.m.poison(self.ty(first))), &mask))
    }

    /// A shuffle that only moves an inserted scalar into a vector becomes an insertion.
    fn shuffle_as_insertion(&mut self, inst: Inst) -> Option<Value> {
        let mut base = None;
        let mut inserted = None;
        for lane in 0..self.lane_count(inst)? {
            match self.q().trace_lane(inst.into(), lane) {
                (found, _) if found.is_poison() => {}
                (vector, Some(from)) if from == lane && base.is_none_or(|base| base == vector) => base = Some(vector),
                (scalar, None) if inserted.is_none() => inserted = Some((scalar, lane)),
                _ => return None,
            }
        }
        let (scalar, lane) = inserted?;
        let ty = self.ty(inst);
        let base = base.unwrap_or(self.m.poison(ty));
        if self.ty(base) != ty || base == inst {
            return None;
        }
        Some(self.build(
            Operation::new(Opcode::InsertElement, ty),
            &[base, scalar, self.m.int(inbounds_ir::Type::I64, lane as i64)],
        ))
    }

    fn as_side(&self, value: Value) -> Option<Side> {
        let inst = value.as_inst().filter(|&inst| self.f.opcode(inst).is_binary())?;
        let Operation { opcode, flags, .. } = *self.f.operation(inst);
        let a = self.f.operand(inst, 0);
        let b = self.f.operand(inst, 1);
        let is_constant_first = !self.is_immediate(b);
        let (variable, constant) = if is_constant_first { (b, a) } else { (a, b) };
        self.is_immediate(constant).then_some(Side { opcode, flags, variable, constant, is_constant_first })
    }

    /// The same value as an `add` or a `mul`, or a plain `value` as `like` with a neutral constant.
    fn restated(&self, value: Value, like: Side) -> Option<Side> {
        use Opcode::*;
        let ty = self.ty(value);
        if value == like.variable && !like.is_constant_first {
            let neutral = match like.opcode {
                Add | Sub | Or | Xor | Shl | LShr | AShr => 0,
                Mul | UDiv | SDiv => 1,
                And => -1,
                _ => return None,
            };
            return Some(Side { constant: self.m.int(ty, neutral), ..like });
        }
        let side = self.as_side(value)?;
        let restated = |constant| {
            Some(Side { opcode: like.opcode, flags: Flags::empty(), constant, is_constant_first: false, ..side })
        };
        match (side.opcode, like.opcode, side.is_constant_first) {
            _ if side.opcode == like.opcode => Some(side),
            (Or, Add, false) if side.flags.contains(Flags::DISJOINT) => restated(side.constant),
            (Shl, Mul, false) => restated(inbounds_analysis::fold::operation(
                self.m,
                &Operation::new(Shl, ty),
                &[self.m.int(ty, 1), side.constant],
            )?),
            (Sub, Mul, true) if side.constant.is_zero() => restated(self.m.int(ty, -1)),
            _ => None,
        }
    }

    /// A shuffle that keeps each lane in place and chooses between two like operations chooses their constants instead.
    fn blend_of_operations(&mut self, first: Value, second: Value, mask: &Mask, inst: Inst) -> Option<Value> {
        let count = self.lane_count(first).filter(|&count| count == mask.len() as u64)?;
        if !(0..).zip(mask).all(|(lane, from)| from.is_none_or(|from| from % count == lane)) {
            return None;
        }
        let like_first = || {
            let a = self.as_side(first)?;
            Some((a, self.restated(second, a)?))
        };
        let like_second = || {
            let b = self.as_side(second)?;
            Some((self.restated(first, b)?, b))
        };
        let (a, b) = like_first().or_else(like_second)?;
        if a.is_constant_first != b.is_constant_first
            || (a.variable != b.variable && self.dying(inst, &[a.variable, b.variable]) < 2)
        {
            return None;
        }
        // A lane that was poison takes the first operation, which ran on it anyway.
        let full: Mask = (0..).zip(mask).map(|(lane, from)| from.or(Some(lane))).collect();
        let constant = self.build_shuffle(a.constant, b.constant, &full);
        let variable =
            if a.variable == b.variable { a.variable } else { self.build_shuffle(a.variable, b.variable, &full) };
        let (left, right) = if a.is_constant_first { (constant, variable) } else { (variable, constant) };
        Some(self.flagged(a.opcode, a.flags & b.flags, left, right))
    }

    /// A `select` on constant lanes is a shuffle.
    pub(in crate::combine) fn select_as_shuffle(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if !condition.is_constant() {
            return None;
        }
        let count = self.lane_count(condition)?;
        let pick = |lane| {
            self.m.member(condition, lane)?.as_bool().map(|is_first| Some(if is_first { lane } else { lane + count }))
        };
        let mask: Mask = (0..count).map(pick).collect::<Option<_>>()?;
        Some(self.build_shuffle(a, b, &mask))
    }
}
