//! Single bits of one value, joined by `or` or by `and`: one masked comparison tests them all.

use inbounds_ir::{Inst, IntPredicate, Opcode, Value};

use super::Combiner;
use crate::edit::Build;

const DEPTH_LIMIT: u32 = 10;
/// Fewer bits than this are as cheap to test one by one.
const MIN_BITS: u32 = 3;

impl Combiner<'_> {
    /// Adds to `found` the bits that bit `index` of `value` is joined from. They must all be of one source.
    fn gather_bits(
        &self,
        value: Value,
        index: u32,
        joint: Opcode,
        depth: u32,
        found: &mut (Value, u128),
    ) -> Option<()> {
        if index >= self.int_width(value)?.min(128) {
            return None;
        }
        let parts = value.as_inst().filter(|_| depth > 0).map(|inst| (self.f.opcode(inst), self.f.operands(inst)));
        let constant = |value: Value| self.int(value).and_then(|int| int.to_u128());
        let mut descend = |value, index| self.gather_bits(value, index, joint, depth - 1, found);
        match parts {
            Some((Opcode::And, &[x, mask])) if constant(mask).is_some_and(|mask| mask >> index & 1 == 1) => {
                descend(x, index)
            }
            Some((opcode, &[a, b])) if opcode == joint && self.f.has_one_use(value) => {
                descend(a, index).and_then(|()| descend(b, index))
            }
            Some((Opcode::LShr, &[x, amount])) if let Some(amount @ 0..128) = constant(amount) => {
                descend(x, index + amount as u32)
            }
            Some((Opcode::ZExt | Opcode::Trunc, &[x])) => descend(x, index),
            _ => (found.0.is_none() || found.0 == value).then(|| *found = (value, found.1 | 1 << index)),
        }
    }

    pub(super) fn test_bits_at_once(&mut self, inst: Inst) -> Option<Value> {
        // The bits may be joined first, and the lowest picked out afterwards.
        let picked = self
            .f
            .matching::<2>(inst.into(), Opcode::And)
            .filter(|parts| self.int(parts[1]).is_some_and(|mask| mask.is_one()));
        let top = picked.map_or(Some(inst), |parts| self.sole(parts[0]))?;
        let joint = self.f.opcode(top);
        let operands = self.f.operands(top);
        let is_nested =
            |operand: &Value| self.f.defined_by(*operand, joint).is_some_and(|inner| self.f.has_one_use(inner));
        let is_last = || self.f.single_use(inst).is_none_or(|entry| self.f.opcode(entry.user) != joint);
        if !matches!(joint, Opcode::And | Opcode::Or)
            || !operands.iter().any(is_nested)
            || !is_last()
            || self.int_width(inst)? <= 1
        {
            return None;
        }
        let mut found = (Value::NONE, 0);
        operands.iter().try_for_each(|&operand| self.gather_bits(operand, 0, joint, DEPTH_LIMIT, &mut found))?;
        let (source, mask) = found;
        if mask.count_ones() < MIN_BITS || self.q().known_bits(inst.into())?.unsigned_max() > 1 {
            return None;
        }
        let masked = self.with_bits(Opcode::And, source, mask);
        let test = match joint {
            Opcode::Or => self.compare(IntPredicate::Ne, masked, self.m.zero(self.ty(source))),
            _ => self.compare(IntPredicate::Eq, masked, self.bits(self.ty(source), mask)),
        };
        Some(self.cast(Opcode::ZExt, test, self.ty(inst)))
    }
}
