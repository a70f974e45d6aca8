//! Casts of constants.

use inbounds_ir::{Flags, Float, Int, Module, Opcode, Operation, Type, Value};

use super::address::known_address;
use super::float::portable;

/// Any cast of a scalar but `bitcast`.
pub(super) fn convert(m: &Module, operation: &Operation, value: Value) -> Option<Value> {
    let opcode = operation.opcode;
    let ty = operation.ty;
    if value.is_poison() {
        return Some(m.poison(ty));
    }
    if value.is_undef() {
        let reaches_all = !matches!(opcode, Opcode::ZExt | Opcode::SExt | Opcode::UiToFp | Opcode::SiToFp);
        return Some(if reaches_all { m.undef(ty) } else { m.zero(ty) });
    }
    if value.is_zero() && opcode != Opcode::AddrSpaceCast {
        return Some(m.zero(ty));
    }
    if let Some(int) = m.as_int(value).filter(|int| opcode != Opcode::IntToPtr && int.width() <= super::WIDTH_LIMIT) {
        return Some(from_int(m, operation, &int).unwrap_or_else(|| m.poison(ty)));
    }
    match opcode {
        Opcode::FpToUi | Opcode::FpToSi => {
            let int = m.as_float(value)?.to_int(ty.int_width()?, opcode == Opcode::FpToSi);
            Some(int.map_or_else(|| m.poison(ty), |int| m.const_int(int)))
        }
        Opcode::FpTrunc | Opcode::FpExt => {
            let (result, _) = portable(m, value)?.convert(ty.float_kind()?);
            (!result.is_denormal()).then(|| m.const_float(result))
        }
        Opcode::ZExt | Opcode::SExt | Opcode::UiToFp | Opcode::SiToFp => None,
        _ => undo_cast(m, opcode, value, ty).or_else(|| super::expression(m, Operation::new(opcode, ty), &[value])),
    }
}

/// `None` for poison.
fn from_int(m: &Module, operation: &Operation, int: &Int) -> Option<Value> {
    let flags = operation.flags;
    let width = operation.ty.int_width().unwrap_or(0);
    if flags.contains(Flags::NNEG) && int.is_negative() {
        return None;
    }
    Some(match operation.opcode {
        Opcode::Trunc => {
            let dropped = int.width() - width;
            let loses = (flags.contains(Flags::NUW) && int.leading_zeros() < dropped)
                || (flags.contains(Flags::NSW) && int.sign_bits() <= dropped);
            if loses {
                return None;
            }
            m.const_int(int.trunc(width))
        }
        Opcode::ZExt => m.const_int(int.zext(width)),
        Opcode::SExt => m.const_int(int.sext(width)),
        opcode => m.const_float(Float::from_int(operation.ty.float_kind()?, int, opcode == Opcode::SiToFp)),
    })
}

/// A cast of a constant expression that goes back to where that came from.
fn undo_cast(m: &Module, opcode: Opcode, value: Value, ty: Type) -> Option<Value> {
    let pointer_bits = |ty: Type| {
        ty.address_space().filter(|&space| !m.layout.is_non_integral(space)).map(|space| m.layout.pointer_bits(space))
    };
    let inner = m.as_expr(value)?;
    let source = inner.operands[0];
    match (opcode, inner.operation.opcode) {
        (Opcode::IntToPtr, Opcode::PtrToInt) => {
            (m.constant_type(source) == ty && inner.operation.ty.int_width()? >= pointer_bits(ty)?).then_some(source)
        }
        (Opcode::Trunc, Opcode::PtrToInt | Opcode::Trunc) => {
            convert(m, &Operation::new(inner.operation.opcode, ty), source)
        }
        (Opcode::PtrToInt, Opcode::IntToPtr) if m.as_int(source).is_none() => {
            (m.constant_type(source) == ty && ty.int_width()? <= pointer_bits(inner.operation.ty)?).then_some(source)
        }
        (Opcode::PtrToInt, _) => Some(m.const_int(known_address(m, value)?.zext_or_trunc(ty.int_width()?))),
        _ => None,
    }
}

pub(super) fn bitcast(m: &Module, value: Value, ty: Type) -> Option<Value> {
    let from = m.constant_type(value);
    if from == ty {
        Some(value)
    } else if ty == Type::X86_AMX || from == Type::X86_AMX {
        None
    } else if value.is_undef_or_poison() {
        Some(if value.is_undef() { m.undef(ty) } else { m.poison(ty) })
    } else if value.is_zero() {
        Some(m.zero(ty))
    } else if m.layout.is_unknown && m.member_count(from) != m.member_count(ty) {
        // The order of the lanes is that of the bytes.
        None
    } else {
        from_bits(m, &to_bits(m, value)?, ty)
    }
}

/// The place of a lane's lowest bit when a vector is read as one integer.
fn lane_shift(m: &Module, lane: u64, lane_bits: u32, total_bits: u32) -> u32 {
    let from_start = lane as u32 * lane_bits;
    if m.layout.big_endian { total_bits - lane_bits - from_start } else { from_start }
}

fn width_of(m: &Module, ty: Type) -> Option<u32> {
    let is_double_pair = m.scalar_type(ty).float_kind() == Some(inbounds_ir::FloatKind::PpcDoubleDouble);
    m.bit_size(ty).filter(|&bits| bits <= super::WIDTH_LIMIT.into() && !is_double_pair).map(|bits| bits as u32)
}

/// A scalar or a vector as one integer. Undef and poison read as zero.
pub(super) fn to_bits(m: &Module, value: Value) -> Option<Int> {
    let ty = m.constant_type(value);
    let width = width_of(m, ty)?;
    if value.is_zero() || value.is_undef_or_poison() {
        return Some(Int::zero(width));
    }
    if !ty.is_vector() {
        return m
            .as_int(value)
            .or_else(|| m.as_float(value).map(Float::to_int_bits))
            .or_else(|| known_address(m, value));
    }
    (0..m.member_count(ty)?).try_fold(Int::zero(width), |bits, lane| {
        let part = to_bits(m, m.member(value, lane)?)?;
        Some(bits.or(&part.zext_or_trunc(width).shl(lane_shift(m, lane, part.width(), width))))
    })
}

pub(super) fn from_bits(m: &Module, bits: &Int, ty: Type) -> Option<Value> {
    let width = width_of(m, m.scalar_type(ty))?;
    if ty.is_vector() {
        let lane_bits = |lane| bits.lshr(lane_shift(m, lane, width, bits.width())).zext_or_trunc(width);
        super::build(m, ty, |lane| from_bits(m, &lane_bits(lane), m.scalar_type(ty)))
    } else if let Some(kind) = ty.float_kind() {
        Some(m.const_float(Float::from_bits(kind, bits.to_u128()?)))
    } else if let Some(space) = ty.address_space() {
        if !bits.is_zero() && m.layout.is_non_integral(space) {
            return None;
        }
        convert(m, &Operation::new(Opcode::IntToPtr, ty), m.const_int(bits.clone()))
    } else {
        ty.is_int().then(|| m.const_int(bits.clone()))
    }
}
