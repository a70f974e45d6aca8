//! Integer arithmetic and comparison.

use inbounds_ir::{Flags, Int, IntPredicate, Opcode};

use super::{Evaluator, Mode};
use crate::stop::{Res, undefined};
use crate::value::{Doubt, Scalar, Val};

/// `None` is poison. A division is known not to trap.
#[inline]
fn compute(opcode: Opcode, flags: Flags, a: &Int, b: &Int) -> Option<Int> {
    use Opcode::*;
    let (nuw, nsw, exact) = (flags.contains(Flags::NUW), flags.contains(Flags::NSW), flags.contains(Flags::EXACT));
    let amount = || b.to_u64().filter(|&amount| amount < a.width().into()).map(|amount| amount as u32);
    let (result, broken) = match opcode {
        Add => (a.add(b), nuw && a.uadd_overflows(b) || nsw && a.sadd_overflows(b)),
        Sub => (a.sub(b), nuw && a.usub_overflows(b) || nsw && a.ssub_overflows(b)),
        Mul => (a.mul(b), nuw && a.umul_overflows(b) || nsw && a.smul_overflows(b)),
        UDiv => (a.udiv(b)?, exact && !a.urem(b)?.is_zero()),
        SDiv => (a.sdiv(b)?, exact && !a.srem(b)?.is_zero()),
        URem => (a.urem(b)?, false),
        SRem => (a.srem(b)?, false),
        Shl => (a.shl(amount()?), nuw && a.leading_zeros() < amount()? || nsw && a.sign_bits() <= amount()?),
        LShr => (a.lshr(amount()?), exact && a.trailing_zeros() < amount()?),
        AShr => (a.ashr(amount()?), exact && a.trailing_zeros() < amount()?),
        And => (a.and(b), false),
        Or => (a.or(b), flags.contains(Flags::DISJOINT) && !a.and(b).is_zero()),
        _ => (a.xor(b), false),
    };
    (!broken).then_some(result)
}

impl Evaluator<'_> {
    #[inline]
    pub fn int_binary(&self, opcode: Opcode, flags: Flags, left: &Val, right: &Val) -> Res<Val> {
        if opcode.is_int_division() {
            self.check_division(opcode, left, right)?;
        }
        let (Val::Scalar(a), Val::Scalar(b)) = (left, right) else { return Ok(Val::Poison) };
        if a.is_known() && b.is_known() {
            return Ok(compute(opcode, flags, &a.bits, &b.bits).map_or(Val::Poison, Val::from));
        }
        Ok(self.unknown_binary(opcode, flags, a, b))
    }

    fn check_division(&self, opcode: Opcode, left: &Val, right: &Val) -> Res<()> {
        let Val::Scalar(divisor) = right else { return undefined("the divisor is poison") };
        if divisor.known_ones().is_zero() {
            return if divisor.is_known() {
                undefined("division by zero")
            } else {
                self.doubtful("the divisor is undef")
            };
        }
        if matches!(opcode, Opcode::UDiv | Opcode::URem) || !divisor.possible_ones().is_all_ones() {
            return Ok(());
        }
        let overflow = "signed division of the smallest number by -1";
        match left {
            Val::Scalar(a) if !a.bits.xor(&Int::signed_min(a.width())).and(&a.mask().not()).is_zero() => Ok(()),
            Val::Scalar(a) if !a.is_known() => self.doubtful(overflow),
            _ if !divisor.is_known() => self.doubtful(overflow),
            Val::Scalar(_) => undefined(overflow),
            _ => undefined("signed division of poison by -1"),
        }
    }

    #[cold]
    fn unknown_binary(&self, opcode: Opcode, flags: Flags, a: &Scalar, b: &Scalar) -> Val {
        use Opcode::*;
        let width = a.width();
        if opcode.is_shift() && !b.is_known() || self.mode != Mode::Run && !flags.is_empty() {
            return Val::any(width, self.risk());
        }
        let Some(bits) = compute(opcode, Flags::empty(), &a.bits, &b.bits) else { return Val::Poison };
        if opcode == Sub && a.object.is_some() && a.object == b.object {
            return bits.into();
        }
        let (mask_a, mask_b) = (a.mask(), b.mask());
        let either = mask_a.or(&mask_b);
        let mask = match opcode {
            And => either.and(&a.possible_ones()).and(&b.possible_ones()),
            Or => either.and(&a.known_ones().or(&b.known_ones()).not()),
            Xor => either,
            Shl | LShr | AShr => compute(opcode, Flags::empty(), &mask_a, &b.bits).unwrap_or(either),
            Mul if a.is_null() || b.is_null() => Int::zero(width),
            Add | Sub | Mul => Int::high_bits(width, width - either.trailing_zeros()),
            _ => Int::all_ones(width),
        };
        let mut result = Scalar::masked(bits, mask, a.doubt().max(b.doubt()));
        // An address with a known distance added still belongs to its object.
        if matches!(opcode, Add | Sub) && b.is_known() {
            result.object = a.object;
        } else if opcode == Add && a.is_known() {
            result.object = b.object;
        }
        result.into()
    }
}

#[inline]
pub fn compare(predicate: IntPredicate, flags: Flags, left: &Val, right: &Val) -> Val {
    let (Val::Scalar(a), Val::Scalar(b)) = (left, right) else { return Val::Poison };
    if !a.is_known() || !b.is_known() {
        return compare_unknown(predicate, flags, a, b);
    }
    if flags.contains(Flags::SAMESIGN) && a.bits.is_negative() != b.bits.is_negative() {
        return Val::Poison;
    }
    Val::bool(predicate.evaluate(&a.bits, &b.bits))
}

#[cold]
fn compare_unknown(predicate: IntPredicate, flags: Flags, a: &Scalar, b: &Scalar) -> Val {
    let doubt = if flags.is_empty() { a.doubt().max(b.doubt()) } else { Doubt::Poison };
    let is_decided = if predicate.is_equality() {
        !a.bits.xor(&b.bits).and(&a.mask().or(&b.mask()).not()).is_zero()
    } else {
        // Flipping the sign bit turns the signed order into the unsigned one.
        let flip = if predicate.is_signed() { Int::signed_min(a.width()) } else { Int::zero(a.width()) };
        let bounds = |x: &Scalar| (x.bits.xor(&flip).and(&x.mask().not()), x.bits.xor(&flip).or(&x.mask()));
        let ((low_a, high_a), (low_b, high_b)) = (bounds(a), bounds(b));
        predicate.holds_for(low_a.ucmp(&high_b)) == predicate.holds_for(high_a.ucmp(&low_b))
    };
    Scalar::masked(Int::from_bool(predicate.evaluate(&a.bits, &b.bits)), Int::from_bool(!is_decided), doubt).into()
}
