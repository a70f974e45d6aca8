//! Adds the flags that ranges and known bits justify, and makes signed operations on non-negative values unsigned.
//!
//! ```text
//! add (x & 15), 1    =>    add nuw nsw (x & 15), 1
//! ```

use inbounds_ir::{Flags, Inst, Opcode, Operation, Value};

use super::Combiner;
use crate::edit::Build;

const NO_WRAP: Flags = Flags::NUW.union(Flags::NSW);

impl Combiner<'_> {
    /// Which of `nuw` and `nsw` an `add`, a `sub` or a `mul` would keep here.
    pub(super) fn no_wrap(&self, opcode: Opcode, a: Value, b: Value) -> Flags {
        let q = self.q();
        let Some(left) = q.range(a).filter(|range| !range.is_full() || opcode == Opcode::Sub) else {
            return Flags::empty();
        };
        q.range(b).map_or(Flags::empty(), |right| left.no_wrap(opcode, right))
    }

    pub(super) fn infer_flags(&mut self, inst: Inst) -> Option<Value> {
        use Opcode::*;
        let Operation { opcode, flags, ty, .. } = *self.f.operation(inst);
        let q = self.q();
        let operands = self.f.operands(inst);
        let a = *operands.first()?;
        let b = *operands.last()?;
        let when = |holds: bool, flag: Flags| if holds { flag } else { Flags::empty() };
        let found = match opcode {
            Add if q.are_disjoint(a, b) => return Some(self.flagged(Or, Flags::DISJOINT, a, b)),
            Xor if !q.is_all_ones(b) && q.are_disjoint(a, b) => return Some(self.flagged(Or, Flags::DISJOINT, a, b)),
            Add | Sub | Mul if !flags.contains(NO_WRAP) => self.no_wrap(opcode, a, b),
            Or if flags.is_empty() => when(q.are_disjoint(a, b), Flags::DISJOINT),
            Shl if !flags.contains(NO_WRAP) => {
                let most = q.known_bits(b)?.unsigned_max().min((q.width(a)? - 1).into()) as u32;
                when(q.known_bits(a)?.leading_zeros() >= most, Flags::NUW) | when(q.sign_bits(a) > most, Flags::NSW)
            }
            LShr | AShr => {
                let bits = q.known_bits(a)?;
                if opcode == AShr && bits.is_non_negative() {
                    return Some(self.flagged(LShr, flags, a, b));
                }
                when(
                    bits.trailing_zeros() > 0 && u128::from(bits.trailing_zeros()) >= q.known_bits(b)?.unsigned_max(),
                    Flags::EXACT,
                )
            }
            SDiv | SRem if q.is_non_negative(b) && q.is_non_negative(a) => {
                return Some(self.flagged(if opcode == SDiv { UDiv } else { URem }, flags, a, b));
            }
            Trunc if !flags.contains(NO_WRAP) => {
                let dropped = q.width(a)? - q.width(inst.into())?;
                when(q.known_bits(a)?.leading_zeros() >= dropped, Flags::NUW)
                    | when(q.sign_bits(a) > dropped, Flags::NSW)
            }
            ZExt | UiToFp if flags.is_empty() => when(self.int_width(a)? > 1 && q.is_non_negative(a), Flags::NNEG),
            SExt | SiToFp if q.is_non_negative(a) => {
                let unsigned = Operation::new(if opcode == SExt { ZExt } else { UiToFp }, ty);
                return Some(self.build(unsigned.with_flags(Flags::NNEG), &[a]));
            }
            _ => return None,
        };
        if flags.contains(found) {
            return None;
        }
        self.f.set_flags(inst, flags | found);
        Some(inst.into())
    }
}
