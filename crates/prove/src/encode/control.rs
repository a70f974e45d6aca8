//! Branches, loops and the end of the function. States are merged where paths meet.

use std::collections::BTreeMap;

use inbounds_ir::{AttrKind, Block, DomTree, Inst, Opcode};

use super::{Encoder, Exit, State};
use crate::smt::{Term, term_count};
use crate::world::{Change, Lane, Reach, Res, Snapshot, unsupported};

const MAX_STEPS: usize = 4000;
const MAX_TERMS: usize = 150_000;

fn merge_flags(condition: Term, then: &[Term], otherwise: &[Term]) -> Vec<Term> {
    let flag = |flags: &[Term], index| flags.get(index).copied().unwrap_or(Term::bool(false));
    (0..then.len().max(otherwise.len()))
        .map(|index| condition.select(flag(then, index), flag(otherwise, index)))
        .collect()
}

fn merge_lanes(condition: Term, then: &[Lane], otherwise: &[Lane]) -> Vec<Lane> {
    then.iter().zip(otherwise).map(|(&then, &otherwise)| Lane::select(condition, then, otherwise)).collect()
}

impl Encoder<'_> {
    pub(super) fn execute_blocks(&mut self) -> Res<()> {
        let f = self.f;
        let dom = DomTree::new(f);
        // Taking the earliest block first lets a loop finish before what follows it starts.
        let mut pending = BTreeMap::from([(0, self.state.clone())]);
        let mut steps = 0;
        while let Some((index, state)) = pending.pop_first() {
            let block = dom.reverse_postorder()[index];
            self.state = state;
            let mut edges = Vec::new();
            for inst in f.insts(block).filter(|&inst| f.opcode(inst) != Opcode::Phi) {
                steps += 1;
                if steps > MAX_STEPS || term_count() > MAX_TERMS {
                    return unsupported("a function of this size");
                }
                if self.state.is_reached.is_false() {
                    break;
                } else if f.opcode(inst).is_terminator() {
                    edges = self.terminate(inst)?;
                } else {
                    let value = self.instruction(inst)?;
                    self.define(inst.into(), value);
                }
            }
            for (condition, to) in edges {
                let place = dom.rpo_index(to);
                let Some(mut state) = self.follow(condition, block, to, place <= index)? else { continue };
                if let Some(earlier) = pending.remove(&place) {
                    state = self.merge(earlier, state)?;
                }
                pending.insert(place, state);
            }
        }
        Ok(())
    }

    /// The edges out of a block, with their conditions.
    fn terminate(&mut self, inst: Inst) -> Res<Vec<(Term, Block)>> {
        let f = self.f;
        Ok(match f.opcode(inst) {
            Opcode::Br => vec![(Term::bool(true), f.block_operand(inst, 0))],
            Opcode::CondBr => {
                let condition = self.definite_operand(f.operand(inst, 0))?.bits;
                vec![(condition, f.block_operand(inst, 1)), (!condition, f.block_operand(inst, 2))]
            }
            Opcode::Switch => {
                let value = self.definite_operand(f.operand(inst, 0))?.bits;
                let mut edges = Vec::new();
                for (case, to) in f.cases(inst) {
                    edges.push((value.equals(self.operand(case)?[0].bits), to));
                }
                edges.push((!Term::any(edges.iter().map(|edge| edge.0)), f.block_operand(inst, 1)));
                edges
            }
            Opcode::Ret => {
                let result = self.result(f.operands(inst).first().copied())?;
                self.exits.push((State { values: Vec::new(), ..self.state.clone() }, Term::bool(false), result));
                Vec::new()
            }
            Opcode::Unreachable => {
                self.undefined_if(Term::bool(true));
                Vec::new()
            }
            opcode => return unsupported(format!("the instruction '{}'", opcode.name())),
        })
    }

    /// The state after the phis of `to`, unless the edge is not taken.
    fn follow(&mut self, condition: Term, from: Block, to: Block, goes_back: bool) -> Res<Option<State>> {
        let is_reached = self.state.is_reached & condition;
        if is_reached.is_false() {
            return Ok(None);
        }
        self.run.has_loop |= goes_back;
        let trips = if goes_back { self.state.trips[to.index()] + 1 } else { 0 };
        if trips > self.settings.unroll {
            self.run.is_cut_off |= is_reached;
            return Ok(None);
        }
        let mut state = State { is_reached, ..self.state.clone() };
        state.trips[to.index()] = trips;
        for phi in self.f.phis(to) {
            let value = self.operand(self.f.incoming_value(phi, from))?;
            let value = self.with_fast_math(value, self.f.operation(phi))?;
            state.values[self.f.value_index(phi.into()).expect("an instruction")] = Some(value.into());
        }
        Ok(Some(state))
    }

    fn merge(&mut self, a: State, b: State) -> Res<State> {
        let condition = a.is_reached;
        let merge_values = |pair| match pair {
            (Some(a), Some(b)) if a == b => Some(a),
            (Some::<std::rc::Rc<[Lane]>>(a), Some(b)) => Some(merge_lanes(condition, &a, &b).into()),
            _ => None,
        };
        let is_unchanged = a.memory == b.memory;
        Ok(State {
            is_reached: a.is_reached | b.is_reached,
            values: a.values.into_iter().zip(b.values).map(merge_values).collect(),
            memory: if is_unchanged {
                a.memory
            } else {
                self.world.change(Change::Merge(condition, a.memory, b.memory))?
            },
            calls: condition.select(a.calls, b.calls),
            is_alive: merge_flags(condition, &a.is_alive, &b.is_alive),
            has_escaped: merge_flags(condition, &a.has_escaped, &b.has_escaped),
            has_leaked: condition.select(a.has_leaked, b.has_leaked),
            trips: a.trips.iter().zip(&b.trips).map(|(&a, &b)| a.min(b)).collect(),
        })
    }

    /// An exception leaves the function if `condition` holds.
    pub(super) fn unwind_if(&mut self, condition: Term) {
        let is_reached = self.state.is_reached & condition;
        if self.m.function_attrs(self.attrs()).has(AttrKind::NoUnwind) {
            self.undefined_if(condition);
        } else if !is_reached.is_false() {
            let state = State { is_reached, values: Vec::new(), ..self.state.clone() };
            self.exits.push((state, Term::bool(true), Vec::new()));
        }
    }

    pub(super) fn join_exits(&mut self) -> Res<()> {
        let Some((mut state, mut unwinds, mut result)) = self.exits.pop() else { return Ok(()) };
        while let Some((other, other_unwinds, other_result)) = self.exits.pop() {
            unwinds = other.is_reached.select(other_unwinds, unwinds);
            if result.is_empty() {
                result = other_result;
            } else if !other_result.is_empty() {
                result = merge_lanes(other.is_reached, &other_result, &result);
            }
            state = self.merge(other, state)?;
        }
        self.state = state;
        let reach = Reach { is_open: true, objects: self.escaped_objects(|local| local.is_heap) };
        let snapshot = Snapshot { side: self.side, memory: self.state.memory, reach };
        self.run.exit = Some(Exit { is_reached: self.state.is_reached, unwinds, result, snapshot });
        Ok(())
    }
}
