//! Values as exact linear sums of other values. A sum is right unless its value is poison.

use inbounds_analysis::Fact;
use inbounds_analysis::intrinsics::min_max_predicate;
use inbounds_analysis::pointer::Decomposed;
use inbounds_ir::{Flags, Inst, IntPredicate, Intrinsic, Opcode, Value};
use smallvec::{SmallVec, smallvec};

use super::facts::Prover;
use super::induction::Induction;
use super::system::Linear;

/// How many variables one fact or question takes the bounds of.
const BOUNDED_LIMIT: usize = 6;

impl Prover<'_> {
    /// `None` for `undef`, which is no one number, and for a constant that is too large.
    pub(super) fn linear(&mut self, value: Value, signed: bool) -> Option<Linear> {
        let q = self.q;
        if !value.is_local() {
            if value.is_zero() {
                return Some(Linear::constant(0));
            } else if let Some(int) = q.m.as_splat_int(value) {
                let number = if signed { int.to_i128() } else { int.to_u128().and_then(|bits| bits.try_into().ok()) };
                return number.map(Linear::constant);
            } else if value.is_undef_or_poison() || q.ty(value).is_vector() {
                return None;
            }
        }
        if value.as_arg().is_none() && q.f.defined_by(value, Opcode::Load).is_none() && self.known.fuel > 0 {
            self.known.fuel -= 1;
            let sum = match value.as_inst() {
                Some(inst) if q.f.opcode(inst) != Opcode::Gep => self.computed(inst, signed),
                _ if signed => None,
                _ => self.address(value),
            };
            if sum.is_some() {
                return sum;
            }
            let bounded = &self.known.bounded;
            if bounded.len() < BOUNDED_LIMIT && !bounded.contains(&value) && !self.bounds_of(value).is_empty() {
                self.known.bounded.push(value);
            }
        }
        Some(self.variable(value, signed, q.f.defined_by(value, Opcode::ZExt).is_some()))
    }

    fn computed(&mut self, inst: Inst, signed: bool) -> Option<Linear> {
        let q = self.q;
        let operation = q.f.operation(inst);
        let operands = q.f.operands(inst);
        let flags = operation.flags;
        let is_exact = operation.flags.contains(if signed { Flags::NSW } else { Flags::NUW });
        let has_nsw = flags.contains(Flags::NSW);
        match (operation.opcode, operands) {
            (Opcode::ZExt, &[a]) if !signed || flags.contains(Flags::NNEG) => self.linear(a, signed),
            (Opcode::SExt, &[a]) if signed || self.is_non_negative(a) => self.linear(a, signed),
            (Opcode::Trunc, &[a]) if is_exact || (has_nsw && self.is_non_negative(a)) => self.linear(a, signed),
            (Opcode::BitCast, &[a]) if operation.ty.is_ptr() && q.ty(a).is_ptr() => self.linear(a, signed),
            (Opcode::Or, &[a, b]) if flags.contains(Flags::DISJOINT) => self.sum(a, b, 1, signed),
            (Opcode::Add, &[a, b]) if is_exact => self.sum(a, b, 1, signed),
            (Opcode::Add, &[a, b]) if !signed => match q.int(b).filter(|int| int.is_negative()) {
                Some(amount) => {
                    let amount = q.m.int_like(operation.ty, amount.neg());
                    self.proves(IntPredicate::Uge, a, amount).then(|| self.sum(a, amount, -1, false))?
                }
                None => {
                    (has_nsw && self.is_non_negative(a) && self.is_non_negative(b)).then(|| self.sum(a, b, 1, false))?
                }
            },
            (Opcode::Sub, &[a, b]) if is_exact || (!signed && self.proves(IntPredicate::Uge, a, b)) => {
                self.sum(a, b, -1, signed)
            }
            (Opcode::Mul | Opcode::Shl, &[a, b]) => {
                let int = q.m.as_splat_int(b)?;
                let factor = match operation.opcode {
                    Opcode::Shl => 1 << int.to_u64().filter(|&amount| amount < u64::from(int.width().min(63)))?,
                    _ if signed => int.to_i64()?,
                    _ => int.to_u64()?.try_into().ok()?,
                };
                (is_exact || (has_nsw && !int.is_negative() && self.is_non_negative(a)))
                    .then(|| self.linear(a, signed)?.scaled(factor, 0))?
            }
            _ => None,
        }
    }

    fn sum(&mut self, a: Value, b: Value, factor: i64, signed: bool) -> Option<Linear> {
        self.linear(a, signed)?.combine(1, &self.linear(b, signed)?, factor)
    }

    /// The unsigned address of one `getelementptr` that does not wrap.
    fn address(&mut self, pointer: Value) -> Option<Linear> {
        let q = self.q;
        let parts = Decomposed::until(q.m, q.f, pointer, |step| step != pointer);
        let has_nuw = parts.flags.contains(Flags::NUW) || (parts.offset == 0 && parts.terms.is_empty());
        if parts.base == pointer || !(parts.flags.contains(Flags::NUSW) || (has_nuw && parts.offset >= 0)) {
            return None;
        }
        let mut sum = Linear::constant(parts.offset.into());
        for &(index, scale) in &parts.terms {
            let is_unsigned = has_nuw && (parts.flags.contains(Flags::NUSW) || q.width(index) == Some(parts.width));
            if !is_unsigned && !self.is_non_negative(index) {
                return None;
            }
            sum = sum.combine(1, &self.linear(index, false)?, scale)?;
        }
        sum.combine(1, &self.linear(parts.base, false)?, 1)
    }

    /// How an instruction that is not linear compares with its operands.
    pub(super) fn bounds_of(&self, value: Value) -> SmallVec<[Fact; 2]> {
        use IntPredicate::*;
        let q = self.q;
        let bound = |predicate, right| Fact { predicate, left: value, right };
        if let Some(phi) = q.f.defined_by(value, Opcode::Phi) {
            let Some(induction) = Induction::of(q, phi) else { return smallvec![] };
            return induction.directions().map(|predicate| bound(predicate, induction.start)).collect();
        }
        match q.as_intrinsic(value) {
            Some((Intrinsic::Abs, &[a, Value::TRUE])) => smallvec![bound(Sge, q.m.zero(q.ty(a))), bound(Sge, a)],
            Some((Intrinsic::Abs, &[a, _])) => smallvec![bound(Sge, a)],
            Some((Intrinsic::USubSat, &[a, _])) => smallvec![bound(Ule, a)],
            Some((Intrinsic::UAddSat, &[a, b])) => smallvec![bound(Uge, a), bound(Uge, b)],
            Some((intrinsic, &[a, b])) if let Some(strict) = min_max_predicate(intrinsic) => {
                let predicate = strict.swapped().inverse();
                smallvec![bound(predicate, a), bound(predicate, b)]
            }
            _ => smallvec![],
        }
    }
}
