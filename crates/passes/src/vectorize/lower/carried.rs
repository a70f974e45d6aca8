//! The phis of the header: what each iteration passes to the next.

use inbounds_ir::{Inst, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Lowering;
use crate::loops::expand::Formula;
use crate::vectorize::body::{Carried, Kind, NodeId, Rank};
use crate::vectorize::extremum::Extremum;
use crate::vectorize::reduction::{Members, NOT_A_REDUCTION, Reduction};
use crate::vectorize::refusal::Refusal;

impl Lowering<'_, '_, '_> {
    pub(super) fn classify_phis(&mut self) -> Result<(), Refusal> {
        let m = self.t.m;
        let f = self.t.f;
        let nest = self.t.nest;
        let shape = self.t.shape;
        let mut extrema = SmallVec::<[(usize, Extremum); 1]>::new();
        for (index, phi) in f.phis(shape.header).enumerate() {
            let next = f.incoming_value(phi, self.latch);
            let step = self.t.progression(phi.into()).and_then(|walk| self.t.formula(walk.step));
            let carried = if let Some(step) = step {
                Carried::Induction(step)
            } else if let Some((start, step)) = self.last_match(phi, next) {
                Carried::LastMatch { start, step, node: 0, rank: None }
            } else if let Some(extremum) = Extremum::of(m, f, nest, shape, phi, next) {
                extrema.push((index, extremum));
                self.start_reduction(index, extremum.reduction, Members::from_slice(&[phi, extremum.next]))?
            } else if let Some((reduction, members)) = Reduction::of(m, f, nest, shape, phi, next, self.setting.order)?
            {
                self.start_reduction(index, reduction, members)?
            } else {
                self.delayed.push(phi);
                Carried::Delay(0)
            };
            self.body.carried.push(carried);
        }
        extrema.into_iter().try_for_each(|(index, extremum)| self.rank_matches(index, extremum))
    }

    fn start_reduction(&mut self, index: usize, reduction: Reduction, members: Members) -> Result<Carried, Refusal> {
        let phi = self.phis[index];
        let ty = self.t.f.result_type(phi);
        let node = self.push(ty, Kind::Partial(index), &[])?;
        self.nodes.insert((phi.into(), ty), Some(node));
        self.accumulating.extend(members);
        Ok(Carried::Reduction(reduction, node))
    }

    /// The test of an extremum means something else in a lane. It may only choose the places that go with the extremum.
    fn rank_matches(&mut self, extreme: usize, extremum: Extremum) -> Result<(), Refusal> {
        let f = self.t.f;
        for user in f.users(extremum.test).filter(|&user| user != extremum.next) {
            let index = self.phis.iter().position(|&phi| f.incoming_value(phi, self.latch) == user);
            let index = index.ok_or(NOT_A_REDUCTION)?;
            let kept = if extremum.holds_if_better { 2 } else { 1 };
            let Carried::LastMatch { rank, .. } = &mut self.body.carried[index] else { return Err(NOT_A_REDUCTION) };
            if f.operand(user, 0) != extremum.test || f.operand(user, kept) != self.phis[index] {
                return Err(NOT_A_REDUCTION);
            }
            *rank = Some(Rank { extreme, takes_first: extremum.is_strict });
        }
        Ok(())
    }

    pub(super) fn lower_carried(&mut self) -> Result<(), Refusal> {
        for index in 0..self.phis.len() {
            let next = self.t.f.incoming_value(self.phis[index], self.latch);
            let found = match self.body.carried[index] {
                Carried::Induction(_) => continue,
                Carried::LastMatch { ref step, .. } => {
                    let is_fixed = matches!(step, Formula::Value(step) if step.is_zero());
                    self.matching_iteration(index, next, is_fixed)?
                }
                _ => self.value(next)?,
            };
            if let Carried::Reduction(_, node) | Carried::Delay(node) | Carried::LastMatch { node, .. } =
                &mut self.body.carried[index]
            {
                *node = found;
            }
        }
        Ok(())
    }

    /// The start and the step of what a phi takes in the iterations in which a condition holds.
    fn last_match(&mut self, phi: Inst, next: Value) -> Option<(Formula, Formula)> {
        let f = self.t.f;
        let nest = self.t.nest;
        let of = self.t.shape.of;
        let [_, if_true, if_false] = f.matching(next, Opcode::Select)?;
        let has_one_user =
            |value: Value| f.users(value).filter(|&user| nest.loops.contains(of, f.block_of(user))).count() == 1;
        let taken = if if_true == phi {
            if_false
        } else if if_false == phi {
            if_true
        } else {
            return None;
        };
        if !has_one_user(phi.into()) || !has_one_user(next) {
            return None;
        }
        let walk = self.t.progression(taken)?;
        self.t.formula(walk.start).zip(self.t.formula(walk.step))
    }

    /// If the value that is taken `is_fixed`, any iteration is as good as the last.
    fn matching_iteration(&mut self, index: usize, next: Value, is_fixed: bool) -> Result<NodeId, Refusal> {
        let m = self.t.m;
        let f = self.t.f;
        let [condition, if_true, _] = f.matching(next, Opcode::Select).expect("a select");
        let most = self.t.scev.counts(self.t.shape.of).and_then(|counts| counts.constant_max);
        let ty = match most {
            _ if is_fixed => Type::I8,
            Some(..0xffff_ffff) => Type::I32,
            _ => Type::I64,
        };
        let iteration = self.push(ty, Kind::Counter(Formula::Value(m.int(ty, 1)), (!is_fixed).into()), &[])?;
        let earlier = self.push(ty, Kind::Partial(index), &[])?;
        let condition = self.value(condition)?;
        // A later match would have replaced the poison of one lane.
        let condition = self.operation(Opcode::Freeze, Type::I1, &[condition])?;
        let arms = if if_true == self.phis[index] { [earlier, iteration] } else { [iteration, earlier] };
        self.operation(Opcode::Select, ty, &[condition, arms[0], arms[1]])
    }
}
