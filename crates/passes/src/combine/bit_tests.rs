//! Single bits of one value, joined by `or` or by `and`: one masked comparison tests them all.
//!
//! ```text
//! (x | x >> 2 | x >> 5) & 1    =>    zext ((x & 0b100101) != 0)
//! ```

use inbounds_ir::{Inst, IntPredicate, Opcode, Value};

use super::Combiner;
use crate::edit::Build;

const DEPTH_LIMIT: u32 = 10;
/// Fewer bits than this are as cheap to test one by one.
const MIN_BITS: u32 = 3;

/// Some bits of one value.
#[derive(Default)]
struct Bits {
    source: Option<Value>,
    mask: u128,
}

impl Combiner<'_> {
    /// Adds to `found` the bits that bit `index` of `value` is joined from. Whether all are of one source.
    fn gather_bits(&self, value: Value, index: u32, joint: Opcode, depth: u32, found: &mut Bits) -> bool {
        if self.int_width(value).is_none_or(|width| index >= width.min(128)) {
            return false;
        }
        if depth > 0
            && let Some(inst) = value.as_inst()
        {
            let constant = |value: Value| self.int(value).and_then(|int| int.to_u128());
            let mut descend = |value, index| self.gather_bits(value, index, joint, depth - 1, found);
            match (self.f.opcode(inst), self.f.operands(inst)) {
                (Opcode::And, &[x, mask]) if constant(mask).is_some_and(|mask| mask >> index & 1 == 1) => {
                    return descend(x, index);
                }
                (opcode, &[a, b]) if opcode == joint && self.f.has_one_use(value) => {
                    return descend(a, index) && descend(b, index);
                }
                (Opcode::LShr, &[x, amount]) if let Some(amount @ 0..128) = constant(amount) => {
                    return descend(x, index + amount as u32);
                }
                (Opcode::ZExt | Opcode::Trunc, &[x]) => return descend(x, index),
                _ => {}
            }
        }
        found.mask |= 1 << index;
        *found.source.get_or_insert(value) == value
    }

    pub(super) fn test_bits_at_once(&mut self, inst: Inst) -> Option<Value> {
        // The bits may be joined first, and the lowest picked out afterwards.
        let top = match self.f.matching(inst.into(), Opcode::And) {
            Some([joined, mask]) if self.int(mask).is_some_and(|mask| mask.is_one()) => self.sole(joined)?,
            _ => inst,
        };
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
        let mut found = Bits::default();
        if !operands.iter().all(|&operand| self.gather_bits(operand, 0, joint, DEPTH_LIMIT, &mut found)) {
            return None;
        }
        let source = found.source?;
        let mask = found.mask;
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
