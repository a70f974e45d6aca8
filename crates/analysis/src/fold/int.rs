//! Integer arithmetic on scalar constants.

use inbounds_ir::{Flags, Int, Module, Opcode, Operation, Value};

use super::address::split_constant;

/// `None` where the result is poison or the behaviour undefined.
#[inline]
pub fn int_binary(opcode: Opcode, flags: Flags, a: &Int, b: &Int) -> Option<Int> {
    let breaks = |flag: Flags, test: &dyn Fn() -> bool| flags.contains(flag) && test();
    let wraps = |unsigned: fn(&Int, &Int) -> bool, signed: fn(&Int, &Int) -> bool| {
        breaks(Flags::NUW, &|| unsigned(a, b)) || breaks(Flags::NSW, &|| signed(a, b))
    };
    let amount = || b.to_u64().filter(|&amount| amount < a.width().into()).map(|amount| amount as u32);
    match opcode {
        Opcode::Add => (!wraps(Int::uadd_overflows, Int::sadd_overflows)).then(|| a.add(b)),
        Opcode::Sub => (!wraps(Int::usub_overflows, Int::ssub_overflows)).then(|| a.sub(b)),
        Opcode::Mul => (!wraps(Int::umul_overflows, Int::smul_overflows)).then(|| a.mul(b)),
        Opcode::UDiv => a.udiv(b).filter(|quotient| !breaks(Flags::EXACT, &|| quotient.mul(b) != *a)),
        Opcode::SDiv => a.sdiv(b).filter(|quotient| !breaks(Flags::EXACT, &|| quotient.mul(b) != *a)),
        Opcode::URem => a.urem(b),
        Opcode::SRem => a.srem(b),
        Opcode::Shl => {
            let amount = amount()?;
            let loses =
                breaks(Flags::NUW, &|| amount > a.leading_zeros()) || breaks(Flags::NSW, &|| amount >= a.sign_bits());
            (!loses).then(|| a.shl(amount))
        }
        Opcode::LShr | Opcode::AShr => {
            let amount = amount().filter(|&amount| !breaks(Flags::EXACT, &|| amount > a.trailing_zeros()))?;
            Some(if opcode == Opcode::LShr { a.lshr(amount) } else { a.ashr(amount) })
        }
        Opcode::And => Some(a.and(b)),
        Opcode::Or => (!breaks(Flags::DISJOINT, &|| !a.and(b).is_zero())).then(|| a.or(b)),
        Opcode::Xor => Some(a.xor(b)),
        _ => unreachable!("not an integer operation"),
    }
}

pub(super) fn binary(m: &Module, operation: &Operation, a: Value, b: Value) -> Option<Value> {
    let opcode = operation.opcode;
    let ty = operation.ty;
    if let (Some(a), Some(b)) = (m.as_int(a), m.as_int(b)) {
        return Some(
            int_binary(opcode, operation.flags, &a, &b).map_or_else(|| m.poison(ty), |result| m.const_int(result)),
        );
    }
    if a.is_poison() || b.is_poison() {
        return Some(m.poison(ty));
    }
    if a.is_undef() || b.is_undef() {
        return Some(with_undef(m, operation, a, b));
    }
    symbolic(m, operation, a, b)
}

fn with_undef(m: &Module, operation: &Operation, a: Value, b: Value) -> Value {
    let ty = operation.ty;
    let other = if a.is_undef() { b } else { a };
    let constant = m.as_int(other);
    match operation.opcode {
        Opcode::Xor if other.is_undef() => m.zero(ty),
        Opcode::Add | Opcode::Sub | Opcode::Xor => m.undef(ty),
        Opcode::And | Opcode::Or | Opcode::Mul if other.is_undef() => other,
        Opcode::Or if other.is_zero() => m.undef(ty),
        Opcode::Or => m.int(ty, -1),
        Opcode::And if constant.as_ref().is_some_and(Int::is_all_ones) => m.undef(ty),
        Opcode::Mul if constant.as_ref().is_some_and(|factor| factor.get_bit(0)) => m.undef(ty),
        Opcode::And | Opcode::Mul => m.zero(ty),
        _ if b.is_undef() => m.poison(ty),
        Opcode::UDiv | Opcode::SDiv if constant.as_ref().is_some_and(Int::is_one) => a,
        opcode if opcode.is_shift() && b.is_zero() => a,
        _ => m.zero(ty),
    }
}

/// With an operand that is only known at link time.
fn symbolic(m: &Module, operation: &Operation, a: Value, b: Value) -> Option<Value> {
    let opcode = operation.opcode;
    let ty = operation.ty;
    let (a, b) = if opcode.is_commutative() && m.as_int(a).is_some() { (b, a) } else { (a, b) };
    let address = |value: Value| {
        let expr = m.as_expr(value).filter(|expr| expr.operation.opcode == Opcode::PtrToInt)?;
        let pointer_type = m.constant_type(expr.operands[0]);
        (ty.int_width()? <= m.index_width(pointer_type)).then(|| split_constant(m, expr.operands[0]))
    };
    if let Some(constant) = m.as_int(b) {
        match opcode {
            Opcode::Mul | Opcode::And if constant.is_zero() => return Some(b),
            Opcode::Or if constant.is_all_ones() => return Some(b),
            Opcode::And if constant.is_all_ones() => return Some(a),
            Opcode::Mul | Opcode::UDiv | Opcode::SDiv if constant.is_one() => return Some(a),
            Opcode::URem | Opcode::SRem if constant.is_one() => return Some(m.zero(ty)),
            _ if constant.is_zero() => return Some(a),
            Opcode::And => {
                let (base, offset) = address(a)?;
                let global = m.global(base.as_global()?);
                let align = global.as_variable().and(global.align)?;
                return (constant.to_u64()? < align.bytes()).then(|| m.int(ty, offset & constant.low_word() as i64));
            }
            _ => {}
        }
    }
    if let (Opcode::Sub, Some((base_a, offset_a)), Some((base_b, offset_b))) = (opcode, address(a), address(b))
        && base_a == base_b
    {
        return Some(m.int(ty, offset_a.wrapping_sub(offset_b)));
    }
    // The other operators are no longer constant expressions.
    match opcode {
        Opcode::Add | Opcode::Sub | Opcode::Xor => super::expression(m, *operation, &[a, b]),
        _ => None,
    }
}
