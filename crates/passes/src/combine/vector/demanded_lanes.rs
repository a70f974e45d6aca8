//! Simplifies a vector when only some of its lanes matter.
//!
//! ```text
//! insertelement (insertelement v, x, 0), y, 0    =>    insertelement v, y, 0
//! ```

use inbounds_ir::{Opcode, Value};

use super::{MAX_DEPTH, Mask};
use crate::combine::Combiner;
use crate::edit::Build;

impl Combiner<'_> {
    /// A simpler value that agrees in the `wanted` lanes. The others may become poison.
    pub(super) fn demand_lanes(&mut self, value: Value, wanted: u64, depth: u32) -> Option<Value> {
        if value.is_poison() {
            return None;
        }
        let count = self.lane_count(value)?;
        let wanted = wanted & u64::MAX >> (64 - count);
        let is_wanted = |lane: u64| wanted >> lane & 1 != 0;
        if wanted == 0 {
            return Some(self.m.poison(self.ty(value)));
        }
        if depth > 2 * MAX_DEPTH {
            return None;
        }
        let inst = value.as_inst()?;
        let (operation, mut operands) = self.parts(inst);
        let mut demands = [wanted; 5];
        match operation.opcode {
            Opcode::InsertElement => {
                let lane = self.m.as_u64(operands[2]).filter(|&lane| lane < count)?;
                if !is_wanted(lane) {
                    return Some(operands[0]);
                }
                demands[0] &= !(1 << lane);
            }
            Opcode::ShuffleVector => {
                let (first, second, mask) = self.as_shuffle(value)?;
                let inputs = self.lane_count(first)?;
                let needed: Mask =
                    (0..).zip(&mask).map(|(lane, &from)| if is_wanted(lane) { from } else { None }).collect();
                for (source, start) in [(first, 0), (second, inputs)] {
                    if inputs == count
                        && (0..).zip(&needed).all(|(lane, from)| from.is_none_or(|from| from == lane + start))
                    {
                        return Some(source);
                    }
                }
                let is_splat = mask.iter().all(|&from| from == mask[0]);
                return (needed != mask && !is_splat && self.f.has_one_use(inst))
                    .then(|| self.build_shuffle(first, second, &needed));
            }
            // Poison in a lane of a division can be undefined behaviour.
            opcode if self.is_lanewise(inst) && !opcode.is_int_division() => {}
            _ => return None,
        }
        if !self.f.has_one_use(inst)
            || (wanted.count_ones() == count as u32 && operation.opcode != Opcode::InsertElement)
        {
            return None;
        }
        let (index, simpler) = (0..operands.len())
            .find_map(|index| Some((index, self.demand_lanes(operands[index], demands[index], depth + 1)?)))?;
        operands[index] = simpler;
        Some(self.rebuild(inst, operation.ty, &operands))
    }
}
