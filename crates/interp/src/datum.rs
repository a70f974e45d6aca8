//! One instruction on given operands, without a module.

use inbounds_ir::{Context, Flags, Float, Int, Intrinsic, Operation, Type};
use smallvec::SmallVec;

use crate::eval::{Evaluator, Mode};
use crate::stop::{Res, Stop};
use crate::value::{Doubt, Val};

/// An operand or a result of [`evaluate`].
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Datum {
    Poison,
    Int(Int),
    /// A NaN that an operation makes is always [`Float::nan`], and stands for every NaN.
    Float(Float),
    /// One of several values, as `freeze poison` and fast-math flags give. Only a result.
    Unspecified,
    /// The struct that an intrinsic `with.overflow` returns. Only a result.
    WithOverflow(Int, bool),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum EvalError {
    UndefinedBehavior,
    /// The operation is not a pure one on scalars, or an operand can only be a result.
    Unsupported,
}

/// The result of a pure instruction on scalar integers and floating-point numbers.
pub fn evaluate(context: &Context, operation: &Operation, operands: &[Datum]) -> Result<Datum, EvalError> {
    let (values, ty) = lower(operands)?;
    lift(Evaluator::new(context, Mode::Source, 0).instruction(operation, &values, ty), operation.ty)
}

/// The result, of type `result`, of a pure intrinsic on scalars. `flags` are the call's fast-math flags.
pub fn evaluate_intrinsic(
    context: &Context,
    intrinsic: Intrinsic,
    flags: Flags,
    result: Type,
    operands: &[Datum],
) -> Result<Datum, EvalError> {
    let (values, ty) = lower(operands)?;
    let value = Evaluator::new(context, Mode::Source, 0).intrinsic(intrinsic, flags, result, &values, ty);
    lift(value.transpose().ok_or(EvalError::Unsupported)?, result)
}

/// The values, and the type of the first that has one.
fn lower(operands: &[Datum]) -> Result<(SmallVec<[Val; 3]>, Type), EvalError> {
    let (mut values, mut first) = (SmallVec::new(), None);
    for operand in operands {
        let (value, ty) = match operand {
            Datum::Poison => (Val::Poison, None),
            Datum::Int(int) => (int.clone().into(), Some(Type::int(int.width()))),
            Datum::Float(float) => (float.to_int_bits().into(), Some(Type::float(float.kind()))),
            Datum::Unspecified | Datum::WithOverflow(..) => return Err(EvalError::Unsupported),
        };
        values.push(value);
        first = first.or(ty);
    }
    Ok((values, first.unwrap_or(Type::I1)))
}

fn lift(result: Res<Val>, ty: Type) -> Result<Datum, EvalError> {
    let value = result.map_err(|stop| match *stop {
        Stop::Undefined(_) => EvalError::UndefinedBehavior,
        _ => EvalError::Unsupported,
    })?;
    Ok(match value {
        Val::Poison => Datum::Poison,
        Val::Scalar(scalar) => match (scalar.unknown.as_ref().map(|unknown| unknown.doubt), ty.float_kind()) {
            (None, None) => Datum::Int(scalar.bits),
            (None, Some(kind)) => Datum::Float(Float::from_bits(kind, scalar.bits.to_u128().unwrap_or(0))),
            (Some(Doubt::Nan), Some(kind)) => Datum::Float(Float::nan(kind)),
            (Some(_), _) => Datum::Unspecified,
        },
        Val::List(members) => match &*members {
            [Val::Scalar(value), Val::Scalar(flag)] => Datum::WithOverflow(value.bits.clone(), flag.bits.is_one()),
            _ => Datum::Poison,
        },
    })
}
