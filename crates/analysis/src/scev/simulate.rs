//! Counts a short loop by running its exit condition on constants.

use inbounds_ir::{Inst, Opcode, Value};
use smallvec::SmallVec;

use super::Evolution;
use crate::fold;
use crate::loops::{Loop, only};

const ITERATION_LIMIT: u32 = 128;
/// How many instructions the condition may depend on.
const SLICE_LIMIT: usize = 32;

impl Evolution<'_> {
    /// The first iteration in which `condition` is `exit_if`.
    pub(super) fn simulate(&self, condition: Value, exit_if: bool, of: Loop) -> Option<u32> {
        let f = self.f;
        let slice = self.slice(condition, of)?;
        let mut state = vec![Value::NONE; slice.len()];
        let read =
            |state: &[Value], value: Value| slice.iter().position(|&inst| value == inst).map_or(value, |at| state[at]);
        for iteration in 0..ITERATION_LIMIT {
            let previous = state.clone();
            for (at, &inst) in slice.iter().enumerate() {
                state[at] = if f.opcode(inst) == Opcode::Phi {
                    let edges = f.incoming(inst).filter(|&(_, from)| self.loops.contains(of, from) == (iteration > 0));
                    read(&previous, only(edges.map(|(value, _)| value))?)
                } else {
                    let operands: SmallVec<[Value; 4]> =
                        f.operands(inst).iter().map(|&operand| read(&state, operand)).collect();
                    fold::operation(self.m, f.operation(inst), &operands)?
                };
                if !fold::is_well_defined(self.m, state[at]) {
                    return None;
                }
            }
            if read(&state, condition).as_bool()? == exit_if {
                return Some(iteration);
            }
        }
        None
    }

    /// The instructions that `condition` depends on, in the order that they run, if all else is constant.
    fn slice(&self, condition: Value, of: Loop) -> Option<Vec<Inst>> {
        let f = self.f;
        let mut slice = Vec::new();
        let mut pending = vec![condition];
        while let Some(value) = pending.pop() {
            if value.is_constant() && !value.is_undef_or_poison() {
                continue;
            }
            if !self.loops.defines(f, of, value) {
                return None;
            }
            let inst = value.as_inst()?;
            if slice.contains(&inst) {
                continue;
            }
            let is_phi = f.opcode(inst) == Opcode::Phi;
            if slice.len() == SLICE_LIMIT
                || f.operands(inst).len() > SLICE_LIMIT
                || (is_phi && f.block_of(inst) != self.loops.header(of))
            {
                return None;
            }
            slice.push(inst);
            pending.extend(f.operands(inst).iter().step_by(if is_phi { 2 } else { 1 }));
        }
        slice.sort_by_key(|&inst| (self.dom.rpo_index(f.block_of(inst)), f.rank(inst)));
        Some(slice)
    }
}
