//! Constrained operations on constants: the result in any rounding mode, and whether an exception is raised.

use std::cell::Cell;
use std::cmp::Ordering;

use inbounds_ir::num::Rounding;
use inbounds_ir::{Float, FloatKind, Intrinsic, Module, Opcode, Operation, Type, Value};

use super::float::{float_binary, portable};
use crate::constrained::{Constrained, Plain};

#[derive(Clone, Copy)]
pub struct Folded {
    pub value: Value,
    /// It may raise an exception, so a strict call must stay.
    pub may_raise: bool,
}

pub fn constrained(m: &Module, call: &Constrained, ty: Type) -> Option<Folded> {
    if !call.args.iter().all(|arg| arg.is_constant()) {
        return None;
    }
    let may_raise = Cell::new(false);
    let value = super::lanewise(m, ty, call.args, |lanes| {
        let lane = scalar(m, call, m.scalar_type(ty), lanes)?;
        may_raise.set(may_raise.get() || lane.may_raise);
        Some(lane.value)
    })?;
    Some(Folded { value, may_raise: may_raise.get() })
}

fn scalar(m: &Module, call: &Constrained, ty: Type, args: &[Value]) -> Option<Folded> {
    use Intrinsic::*;
    let float = |index: usize| portable(m, args[index]).filter(|float| float.kind().bits() <= 64);
    match call.plain {
        Plain::Compare { predicate, signals } => {
            let a = float(0)?;
            let b = float(1)?;
            let order = a.compare(b);
            let may_raise = a.is_signaling() || b.is_signaling() || (signals && order.is_none());
            Some(Folded { value: Value::bool(predicate.holds_for(order)), may_raise })
        }
        Plain::Inst(opcode) if opcode.is_binary() => arithmetic(m, call, opcode, float(0)?, float(1)?),
        Plain::Inst(opcode @ (Opcode::SiToFp | Opcode::UiToFp)) => {
            let int = m.as_int(args[0]).filter(|int| int.width() <= 64)?;
            narrowed(m, call, Float::from_int(FloatKind::Quad, &int, opcode == Opcode::SiToFp), ty)
        }
        Plain::Inst(Opcode::FpTrunc | Opcode::FpExt) => narrowed(m, call, exactly(float(0)?), ty),
        Plain::Inst(opcode) => {
            let x = float(0)?;
            let value = super::operation(m, &Operation::new(opcode, ty), args)?;
            let may_raise = x.round_to_integral(Rounding::TowardZero) != x;
            (!value.is_poison()).then_some(Folded { value, may_raise })
        }
        Plain::Call(intrinsic @ (Rint | NearbyInt)) => {
            let x = float(0).filter(|x| !x.is_signaling())?;
            let result = x.round_to_integral(call.rounding.unwrap_or(Rounding::TowardZero));
            if result != x && call.rounding.is_none() {
                return None;
            }
            Some(Folded { value: m.const_float(result), may_raise: intrinsic == Rint && result != x })
        }
        Plain::Call(intrinsic @ (Floor | Ceil | Trunc | Round | RoundEven)) => {
            Some(Folded { value: super::intrinsic(m, intrinsic, ty, args)?, may_raise: float(0)?.is_signaling() })
        }
        Plain::Call(intrinsic) if call.rounds_to_nearest() => {
            Some(Folded { value: super::intrinsic(m, intrinsic, ty, args)?, may_raise: true })
        }
        Plain::Call(_) => None,
    }
}

/// A format that holds the product of two `double`s.
fn exactly(number: Float) -> Float {
    number.convert(FloatKind::Quad).0
}

fn narrowed(m: &Module, call: &Constrained, exact: Float, ty: Type) -> Option<Folded> {
    let kind = ty.float_kind().filter(|kind| kind.bits() <= 64)?;
    let nearest = exact.convert(kind).0;
    rounded(m, call, nearest, exact.compare(exactly(nearest))?)
}

fn arithmetic(m: &Module, call: &Constrained, opcode: Opcode, a: Float, b: Float) -> Option<Folded> {
    let nearest = float_binary(opcode, a, b);
    let is_special = |number: Float| number.is_nan() || number.is_infinite();
    let divides_by_zero = matches!(opcode, Opcode::FDiv | Opcode::FRem) && b.is_zero();
    if is_special(a) || is_special(b) || divides_by_zero {
        let is_invalid = nearest.is_nan() && !a.is_nan() && !b.is_nan();
        let may_raise = divides_by_zero || is_invalid || a.is_signaling() || b.is_signaling();
        return Some(Folded { value: m.const_float(nearest), may_raise });
    }
    if nearest.is_infinite() {
        return call.rounds_to_nearest().then(|| Folded { value: m.const_float(nearest), may_raise: true });
    }
    let error = match opcode {
        Opcode::FAdd | Opcode::FSub => {
            let b = if opcode == Opcode::FSub { b.neg() } else { b };
            if nearest.is_zero() && a.is_negative() != b.is_negative() && call.may_round_down() {
                return None;
            }
            // With the larger operand first, both of these differences are exact.
            let (large, small) = if a.abs().compare(b.abs())?.is_ge() { (a, b) } else { (b, a) };
            small.compare(nearest.sub(large))?
        }
        Opcode::FMul => exactly(a).mul(exactly(b)).compare(exactly(nearest))?,
        Opcode::FDiv => {
            let order = exactly(a).compare(exactly(nearest).mul(exactly(b)))?;
            if b.is_negative() { order.reverse() } else { order }
        }
        _ => Ordering::Equal,
    };
    rounded(m, call, nearest, error)
}

/// `error` is how the exact result compares with `nearest`.
fn rounded(m: &Module, call: &Constrained, nearest: Float, error: Ordering) -> Option<Folded> {
    if nearest.is_denormal() {
        return None;
    }
    if error.is_eq() {
        return Some(Folded { value: m.const_float(nearest), may_raise: false });
    }
    if nearest.is_zero() || nearest.is_infinite() {
        return None;
    }
    let is_exact_larger = error.is_gt() != nearest.is_negative();
    let moves = match call.rounding? {
        Rounding::NearestEven => false,
        Rounding::NearestAway => return None,
        Rounding::Up => error.is_gt(),
        Rounding::Down => error.is_lt(),
        Rounding::TowardZero => !is_exact_larger,
    };
    let step = if is_exact_larger { i128::from(moves) } else { -i128::from(moves) };
    let result = Float::from_bits(nearest.kind(), nearest.to_bits().wrapping_add_signed(step));
    (!result.is_denormal()).then(|| Folded { value: m.const_float(result), may_raise: true })
}
