//! Reinterpreting values, and taking bytes out of and putting them into wider ones.

use inbounds_ir::{Int, Module, Opcode, Operation, Type, Value};

use crate::edit::Build;
use crate::edit::Builder;

/// The most bytes that a value is reinterpreted in.
const SIZE_LIMIT: u64 = 512;

/// Whether a type is no more than its bytes, so that casts can stand for a store and a load. That takes a known
/// order of bytes.
pub fn is_plain(m: &Module, ty: Type) -> bool {
    let scalar = m.scalar_type(ty);
    let is_integral_pointer = scalar.address_space().is_some_and(|space| !m.layout.is_non_integral(space));
    (scalar.is_int() || scalar.is_float() || is_integral_pointer)
        && !m.layout.is_unknown
        && m.store_size(ty).is_some_and(|size| size <= SIZE_LIMIT && m.bit_size(ty) == Some(8 * size))
}

pub fn int_of_size(bytes: u64) -> Type {
    Type::int(8 * bytes as u32)
}

/// What a load of `ty` gives after a store of `value`, for plain types of one size.
pub fn reinterpret(builder: &mut Builder, value: Value, ty: Type) -> Value {
    let m = builder.m;
    let from = builder.ty(value);
    if from == ty {
        return value;
    }
    let without_pointers = |ty: Type| match m.scalar_type(ty).address_space() {
        Some(space) => m.with_scalar_type(ty, Type::int(m.layout.pointer_bits(space))),
        None => ty,
    };
    let value = builder.cast(Opcode::PtrToInt, value, without_pointers(from));
    let value = builder.cast(Opcode::BitCast, value, without_pointers(ty));
    builder.cast(Opcode::IntToPtr, value, ty)
}

fn size_of(m: &Module, ty: Type) -> u64 {
    m.store_size(ty).expect("a plain type")
}

/// How far the bytes `offset..offset + size` of an integer are from its lowest bit.
fn shift_amount(m: &Module, whole: Type, offset: u64, size: u64) -> u32 {
    8 * if m.layout.big_endian { size_of(m, whole) - size - offset } else { offset } as u32
}

fn shift(builder: &mut Builder, opcode: Opcode, value: Value, amount: u32) -> Value {
    if amount == 0 { value } else { builder.binary(opcode, value, builder.m.int(builder.ty(value), amount.into())) }
}

fn shuffle(
    builder: &mut Builder,
    first: Value,
    second: Option<Value>,
    lanes: impl Iterator<Item = Option<u64>>,
) -> Value {
    let m = builder.m;
    let source = builder.ty(first);
    let lanes: Vec<Value> =
        lanes.map(|lane| lane.map_or_else(|| m.poison(Type::I32), |lane| m.int(Type::I32, lane as i64))).collect();
    let shaped = |element| m.vector_type(element, lanes.len() as u32, false);
    let operands = [first, second.unwrap_or_else(|| m.poison(source)), m.aggregate(shaped(Type::I32), &lanes)];
    builder.build(Operation::new(Opcode::ShuffleVector, shaped(m.scalar_type(source))), &operands)
}

/// The value of type `ty` at `offset` in `whole`. In a vector, it must be made of whole lanes.
pub fn extract(builder: &mut Builder, whole: Value, offset: u64, ty: Type) -> Value {
    let m = builder.m;
    let whole_type = builder.ty(whole);
    let size = size_of(m, ty);
    let part = if size == size_of(m, whole_type) {
        whole
    } else if whole_type.is_vector() {
        let lane_type = m.scalar_type(whole_type);
        let first = offset / size_of(m, lane_type);
        let count = size / size_of(m, lane_type);
        match count {
            1 => builder
                .build(Operation::new(Opcode::ExtractElement, lane_type), &[whole, m.int(Type::I32, first as i64)]),
            _ => shuffle(builder, whole, None, (first..first + count).map(Some)),
        }
    } else {
        let whole = reinterpret(builder, whole, int_of_size(size_of(m, whole_type)));
        let shifted = shift(builder, Opcode::LShr, whole, shift_amount(m, whole_type, offset, size));
        builder.cast(Opcode::Trunc, shifted, int_of_size(size))
    };
    reinterpret(builder, part, ty)
}

/// `whole`, an integer or a vector, with the smaller `part` written at `offset`.
pub fn insert(builder: &mut Builder, whole: Value, offset: u64, part: Value) -> Value {
    let m = builder.m;
    let whole_type = builder.ty(whole);
    let size = size_of(m, builder.ty(part));
    if !whole_type.is_vector() {
        let amount = shift_amount(m, whole_type, offset, size);
        let width = 8 * size_of(m, whole_type) as u32;
        let part = reinterpret(builder, part, int_of_size(size));
        let part = builder.cast(Opcode::ZExt, part, whole_type);
        let part = shift(builder, Opcode::Shl, part, amount);
        let rest =
            builder.binary(Opcode::And, whole, m.const_int(Int::low_bits(width, 8 * size as u32).shl(amount).not()));
        return builder.binary(Opcode::Or, rest, part);
    }
    let lane_type = m.scalar_type(whole_type);
    let lane_size = size_of(m, lane_type);
    let first = offset / lane_size;
    let count = size / lane_size;
    let len = size_of(m, whole_type) / lane_size;
    if count == 1 {
        let lane = reinterpret(builder, part, lane_type);
        return builder
            .build(Operation::new(Opcode::InsertElement, whole_type), &[whole, lane, m.int(Type::I32, first as i64)]);
    }
    let part = reinterpret(builder, part, m.vector_type(lane_type, count as u32, false));
    let widened =
        shuffle(builder, part, None, (0..len).map(|lane| lane.checked_sub(first).filter(|&lane| lane < count)));
    let is_new = |lane: &u64| (first..first + count).contains(lane);
    shuffle(builder, whole, Some(widened), (0..len).map(|lane| Some(if is_new(&lane) { len + lane } else { lane })))
}

/// The value of type `ty` in which every byte is `byte`.
pub fn repeat_byte(builder: &mut Builder, byte: Value, ty: Type) -> Value {
    let m = builder.m;
    if byte.is_zero() {
        return m.zero(ty);
    }
    let size = size_of(m, ty);
    let widened = builder.cast(Opcode::ZExt, byte, int_of_size(size));
    let repeated =
        builder.binary(Opcode::Mul, widened, m.const_int(Int::from_le_bytes(8 * size as u32, &vec![1; size as usize])));
    reinterpret(builder, repeated, ty)
}
