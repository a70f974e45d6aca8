//! The constant expressions that later releases removed, and the sizes that only they could multiply.

use inbounds_ir::{Flags, Float, Int, IntPredicate, Linkage, Module, Opcode, Operation, Type, Value};

use super::{expression, lanes};

/// Arithmetic on wider integers takes long, and is left as it is.
const WIDTH_LIMIT: u32 = 1 << 13;

pub(super) fn operation(m: &Module, operation: Operation, operands: &[Value]) -> Value {
    let folded = match operation.opcode {
        Opcode::ExtractValue => operands[1..].iter().try_fold(operands[0], |whole, &at| m.member(whole, m.as_u64(at)?)),
        Opcode::InsertValue => insert_value(m, operands[0], operands[1], &operands[2..]),
        Opcode::Select if !m.constant_type(operands[0]).is_vector() => select(m, operands),
        _ if operation.ty.is_vector() => lanewise(m, operation, operands),
        _ => scalar(m, operation, operands),
    };
    folded.unwrap_or_else(|| expression(m, operation, operands))
}

fn lanewise(m: &Module, whole: Operation, operands: &[Value]) -> Option<Value> {
    let columns: Vec<Vec<Value>> = operands.iter().map(|&operand| lanes(m, operand)).collect::<Option<_>>()?;
    let scalar = whole.with_type(m.scalar_type(whole.ty));
    let lane = |at: usize| operation(m, scalar, &columns.iter().map(|column| column[at]).collect::<Vec<_>>());
    Some(m.aggregate(whole.ty, &(0..columns[0].len()).map(lane).collect::<Vec<_>>()))
}

fn insert_value(m: &Module, whole: Value, member: Value, path: &[Value]) -> Option<Value> {
    let Some((&first, rest)) = path.split_first() else { return Some(member) };
    let (ty, first) = (m.constant_type(whole), m.as_u64(first)?);
    let count = m.member_count(ty).filter(|&count| count <= super::MAX_EXPANDED_LANES)?;
    let each = |at| {
        m.member(whole, at).and_then(|old| if at == first { insert_value(m, old, member, rest) } else { Some(old) })
    };
    Some(m.aggregate(ty, &(0..count).map(each).collect::<Option<Vec<_>>>()?))
}

fn select(m: &Module, operands: &[Value]) -> Option<Value> {
    match operands[0].as_bool() {
        Some(holds) => Some(operands[if holds { 1 } else { 2 }]),
        None if operands[0].is_poison() => Some(m.poison(m.constant_type(operands[1]))),
        None if operands[0].is_undef() && operands[1].is_undef() => Some(operands[1]),
        None => (operands[0].is_undef() || operands[1] == operands[2]).then_some(operands[2]),
    }
}

fn scalar(m: &Module, operation: Operation, operands: &[Value]) -> Option<Value> {
    let ty = operation.ty;
    if operands.iter().any(|operand| operand.is_poison()) {
        return Some(m.poison(ty));
    }
    if operands.iter().any(|&operand| m.constant_type(operand).int_width().is_some_and(|width| width > WIDTH_LIMIT)) {
        return None;
    }
    // Zero is one of the values that undef may be. Where more of them remain, the expression keeps them.
    if operands.iter().any(|operand| operand.is_undef()) {
        return with_undef(m, operation, operands);
    }
    match (operation.opcode, operands) {
        (Opcode::FNeg, &[value]) => Some(m.const_float(m.as_float(value)?.neg())),
        (opcode, &[value]) => convert(m, opcode, value, ty),
        (Opcode::ICmp, &[a, b]) => compare(m, operation.predicate(), a, b).map(Value::bool),
        (Opcode::FCmp, &[a, b]) => {
            Some(Value::bool(operation.float_predicate().holds_for(m.as_float(a)?.compare(m.as_float(b)?))))
        }
        (opcode, &[a, b]) if opcode.is_int_binary() => integers(m, operation, a, b),
        (opcode, &[a, b]) => {
            let apply =
                [Float::add, Float::sub, Float::mul, Float::div, Float::rem][opcode as usize - Opcode::FAdd as usize];
            Some(m.const_float(apply(m.as_float(a)?, m.as_float(b)?)))
        }
        _ => None,
    }
}

fn with_undef(m: &Module, operation: Operation, operands: &[Value]) -> Option<Value> {
    use Opcode::*;
    let (ty, all_undef) = (operation.ty, operands.iter().all(|operand| operand.is_undef()));
    Some(match operation.opcode {
        UDiv | SDiv | URem | SRem | Shl | LShr | AShr if operands[1].is_undef() || operands[1].is_zero() => m.undef(ty),
        FpTrunc | FpExt | FpToUi | FpToSi | FNeg => m.undef(ty),
        And | Or | Mul | FAdd | FSub | FMul | FDiv | FRem | ICmp if all_undef => m.undef(ty),
        ICmp if operation.predicate().is_equality() => m.undef(ty),
        ICmp => Value::bool(operation.predicate().holds_for(std::cmp::Ordering::Equal)),
        FCmp => Value::bool(operation.float_predicate().holds_for(None)),
        FAdd | FSub | FMul | FDiv | FRem => m.const_float(Float::nan(ty.float_kind()?)),
        Or => m.int(ty, -1),
        _ => m.zero(ty),
    })
}

fn convert(m: &Module, opcode: Opcode, value: Value, ty: Type) -> Option<Value> {
    Some(match opcode {
        Opcode::ZExt => m.const_int(m.as_int(value)?.zext(ty.int_width()?)),
        Opcode::SExt => m.const_int(m.as_int(value)?.sext(ty.int_width()?)),
        Opcode::FpTrunc | Opcode::FpExt => m.const_float(m.as_float(value)?.convert(ty.float_kind()?).0),
        Opcode::UiToFp | Opcode::SiToFp => {
            m.const_float(Float::from_int(ty.float_kind()?, &m.as_int(value)?, opcode == Opcode::SiToFp))
        }
        _ => {
            let int = m
                .as_float(value)?
                .to_int(ty.int_width().filter(|&width| width <= WIDTH_LIMIT)?, opcode == Opcode::FpToSi);
            int.map_or_else(|| m.poison(ty), |int| m.const_int(int))
        }
    })
}

fn compare(m: &Module, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
    if let (Some(a), Some(b)) = (m.as_int(a), m.as_int(b)) {
        return Some(predicate.evaluate(&a, &b));
    }
    let is_object = |value: Value| {
        let global = value.as_global().map(|id| m.global(id));
        global.is_some_and(|global| {
            (global.as_variable().is_some() || global.as_function().is_some())
                && global.address_space == 0
                && global.linkage != Linkage::ExternWeak
        })
    };
    // While a reader runs, a global may be a stub that does not know its linkage yet.
    let is_complete = |value: Value| value.as_global().is_some_and(|id| !m.global(id).value_type.is_void());
    let is_above_null =
        |a, b: Value| b.is_zero() && !predicate.is_signed() && !m.form.typed_pointers && is_complete(a) && is_object(a);
    let order = match () {
        _ if a == b => std::cmp::Ordering::Equal,
        _ if is_above_null(a, b) => std::cmp::Ordering::Greater,
        _ if is_above_null(b, a) => std::cmp::Ordering::Less,
        _ => return None,
    };
    Some(predicate.holds_for(order))
}

fn integers(m: &Module, operation: Operation, a: Value, b: Value) -> Option<Value> {
    use Opcode::*;
    let (opcode, ty) = (operation.opcode, operation.ty);
    let right = match (m.as_int(a), m.as_int(b)) {
        (Some(a), Some(b)) => {
            return Some(evaluate(opcode, &a, &b).map_or_else(|| m.poison(ty), |int| m.const_int(int)));
        }
        (Some(_), None) if opcode.is_commutative() => return Some(self::operation(m, operation, &[b, a])),
        (Some(_), None) if opcode.is_shift() && a.is_zero() => return Some(a),
        (_, right) => right?,
    };
    match opcode {
        Mul | And if right.is_zero() => Some(b),
        Or if right.is_all_ones() => Some(b),
        And if right.is_all_ones() => Some(a),
        Or | Shl | LShr | AShr if right.is_zero() => Some(a),
        Mul | UDiv | SDiv if right.is_one() => Some(a),
        URem | SRem if right.is_one() => Some(m.zero(ty)),
        Mul | And | Or => {
            let inner = m.as_expr(a).filter(|inner| inner.operation.opcode == opcode)?;
            let merged = m.const_int(evaluate(opcode, &m.as_int(inner.operands[1])?, &right)?);
            Some(self::operation(m, operation.with_flags(Flags::empty()), &[inner.operands[0], merged]))
        }
        _ => None,
    }
}

/// `None` for poison.
fn evaluate(opcode: Opcode, a: &Int, b: &Int) -> Option<Int> {
    let amount = || b.to_u64().filter(|&amount| amount < a.width().into()).map(|amount| amount as u32);
    match opcode {
        Opcode::Mul => Some(a.mul(b)),
        Opcode::And => Some(a.and(b)),
        Opcode::Or => Some(a.or(b)),
        Opcode::UDiv => a.udiv(b),
        Opcode::SDiv => a.sdiv(b),
        Opcode::URem => a.urem(b),
        Opcode::SRem => a.srem(b),
        Opcode::Shl => Some(a.shl(amount()?)),
        Opcode::LShr => Some(a.lshr(amount()?)),
        _ => Some(a.ashr(amount()?)),
    }
}

/// An address that is counted from `null` as an integer: a multiple of the simplest measure.
pub(super) fn measure(m: &Module, address: Value, ty: Type) -> Option<Value> {
    let (count, measure) = m.address_as_measure(address).filter(|_| ty.int_width().is_some_and(|width| width <= 64))?;
    let (factor, unit) = m.simplify_measure(measure);
    // A negative address is extended with zeros from a width that is not known.
    let factor = m.int(ty, i64::try_from(factor.checked_mul(u64::try_from(count).ok()?)?).ok()?);
    let product = |unit| operation(m, Operation::new(Opcode::Mul, ty), &[m.measure_constant(unit, ty), factor]);
    Some(unit.map_or(factor, product))
}
