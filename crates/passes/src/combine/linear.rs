//! Sums of multiples: collects equal terms and constants, and rebuilds the sum if that takes fewer instructions.
//!
//! ```text
//! (x * 3 + y) - (y - x)    =>    x * 4
//! ```

use inbounds_ir::{Flags, Inst, Int, Opcode, Value};
use smallvec::SmallVec;

use super::Combiner;
use super::builder::Values;
use crate::edit::Build;

const MAX_DEPTH: u32 = 4;

/// Which instructions of a sum are taken apart.
#[derive(Clone, Copy, PartialEq)]
enum Opening {
    All,
    Unshared,
}

struct Sum {
    terms: SmallVec<[(Value, Int); 6]>,
    constant: Int,
    /// How many instructions were taken apart.
    opened: usize,
}

impl Sum {
    fn cost(&self) -> usize {
        let scaled = self.terms.iter().filter(|(_, scale)| !scale.is_one() && !scale.is_all_ones()).count();
        let needs_start = !self.constant.is_zero() || self.terms.iter().all(|(_, scale)| scale.is_all_ones());
        (self.terms.len() + usize::from(needs_start)).saturating_sub(1) + scaled
    }
}

impl Combiner<'_> {
    fn collect(&self, sum: &mut Sum, value: Value, scale: Int, depth: u32, opening: Opening) {
        use Opcode::*;
        if let Some(constant) = self.int(value) {
            sum.constant = sum.constant.add(&constant.mul(&scale));
            return;
        }
        if let Some(inst) =
            value.as_inst().filter(|&inst| depth == 0 || opening == Opening::All || self.f.has_one_use(inst))
            && let &[a, b] = self.f.operands(inst)
            && depth < MAX_DEPTH
        {
            let operation = self.f.operation(inst);
            let scales = match (operation.opcode, self.int(b)) {
                (Add, _) => Some((scale.clone(), Some(scale.clone()))),
                (Or, _) if operation.flags.contains(Flags::DISJOINT) => Some((scale.clone(), Some(scale.clone()))),
                (Sub, _) => Some((scale.clone(), Some(scale.neg()))),
                (Mul, Some(factor)) => Some((scale.mul(&factor), None)),
                (Shl, Some(by)) => {
                    by.to_u64().filter(|&by| by < scale.width().into()).map(|by| (scale.shl(by as u32), None))
                }
                (Xor, Some(ones)) if ones.is_all_ones() => Some((scale.neg(), Some(scale.clone()))),
                _ => None,
            };
            if let Some((left, right)) = scales {
                sum.opened += 1;
                self.collect(sum, a, left, depth + 1, opening);
                if let Some(right) = right {
                    self.collect(sum, b, right, depth + 1, opening);
                }
                return;
            }
        }
        match sum.terms.iter_mut().find(|(term, _)| *term == value) {
            Some((_, total)) => *total = total.add(&scale),
            None => sum.terms.push((value, scale)),
        }
    }

    pub(super) fn linear(&mut self, inst: Inst) -> Option<Value> {
        let width = self.int_width(inst).filter(|width| (2..=128).contains(width))?;
        let is_operator = |operand: &Value| operand.as_inst().is_some_and(|inner| self.f.opcode(inner).is_int_binary());
        if !self.f.operands(inst).iter().any(is_operator) {
            return None;
        }
        let sum = [Opening::All, Opening::Unshared].into_iter().find_map(|opening| {
            let mut sum = Sum { terms: SmallVec::new(), constant: Int::zero(width), opened: 0 };
            self.collect(&mut sum, inst.into(), Int::one(width), 0, opening);
            sum.terms.retain(|(_, scale)| !scale.is_zero());
            let kept: Values = sum.terms.iter().map(|&(value, _)| value).collect();
            let cost = sum.cost();
            (cost < sum.opened && (cost <= 1 || cost < self.dying(inst, &kept))).then_some(sum)
        })?;
        Some(self.build_sum(inst, sum))
    }

    fn build_sum(&mut self, inst: Inst, mut sum: Sum) -> Value {
        let ty = self.ty(inst);
        sum.terms.sort_by_key(|(_, scale)| scale.is_all_ones());
        let mut constant = Some(self.m.int_like(ty, sum.constant));
        let mut total = None;
        for (value, scale) in sum.terms {
            total = Some(if scale.is_all_ones() {
                let start = total.or_else(|| constant.take()).unwrap_or(value);
                self.binary(Opcode::Sub, start, value)
            } else {
                let term =
                    if scale.is_one() { value } else { self.binary(Opcode::Mul, value, self.m.int_like(ty, scale)) };
                total.map_or(term, |total| self.binary(Opcode::Add, total, term))
            });
        }
        match (total, constant) {
            (Some(total), Some(constant)) if !constant.is_zero() => self.binary(Opcode::Add, total, constant),
            _ => total.or(constant).unwrap_or(self.m.zero(ty)),
        }
    }
}
