//! Constant addresses, and loads from constant memory in either byte order.

use inbounds_ir::{ConstExpr, Constant, Flags, GlobalKind, Int, Module, Opcode, Operation, Type, TypeKind, Value};

use super::address::{NESTING_LIMIT, known_address, split_constant};
use super::cast::{from_bits, to_bits};
use crate::pointer::{Gep, wrap};

/// The most bytes that one load reinterprets.
const LOAD_LIMIT: u64 = 256;

fn moved_pointer(m: &Module, base: Value, offset: i64, is_inbounds: bool) -> Value {
    let ty = m.constant_type(base);
    let width = m.index_width(ty);
    if offset == 0 {
        return base;
    }
    if let Some(address) = known_address(m, base).filter(|address| address.width() == width)
        && let Some(moved) = from_bits(m, &address.add(&Int::from_i64(width, offset)), ty)
    {
        return moved;
    }
    let global =
        base.as_global().map(|id| m.global(id)).filter(|global| global.linkage != inbounds_ir::Linkage::ExternWeak);
    let size =
        global.filter(|global| global.as_variable().is_some()).and_then(|global| m.store_size(global.value_type));
    let is_inside = size.is_some_and(|size| u64::try_from(offset).is_ok_and(|offset| offset <= size));
    let operation = Operation::gep(Type::I8, ty).with_flags(if is_inside || (is_inbounds && offset > 0) {
        Flags::INBOUNDS | Flags::NUW
    } else {
        Flags::empty()
    });
    m.const_expr(ConstExpr { operation, operands: [base, m.int(Type::int(width), offset)].into(), in_range: None })
}

pub(super) fn gep(m: &Module, operation: &Operation, operands: &[Value]) -> Option<Value> {
    let gep = Gep::new(operation, operands);
    let ty = operation.ty;
    if operands.iter().any(|operand| operand.is_poison()) {
        return Some(m.poison(ty));
    }
    if gep.base.is_undef() {
        return Some(m.undef(ty));
    }
    if gep.indices.iter().all(|index| index.is_zero() || index.is_undef()) {
        return Some(if m.constant_type(gep.base) == ty { gep.base } else { m.splat(ty, gep.base) });
    }
    let width = m.index_width(ty);
    let offset = if ty.is_ptr() { gep.constant_offset(m, width) } else { None };
    let Some(offset) = offset else {
        let is_sized = m.alloc_size(gep.source).is_some();
        return if is_sized { super::expression(m, *operation, operands) } else { None };
    };
    let (base, inner) = split_constant(m, gep.base);
    let mut chain = std::iter::successors(Some(gep), |step| Gep::of_constant(m, step.base));
    let is_inbounds = chain.all(|step| step.flags.contains(Flags::INBOUNDS));
    Some(moved_pointer(m, base, wrap(inner.wrapping_add(offset), width), is_inbounds))
}

/// The initializer of the constant global that `pointer` points into, and the offset.
fn constant_object(m: &Module, mut pointer: Value) -> Option<(Value, i64)> {
    let mut total = 0_i64;
    for _ in 0..NESTING_LIMIT {
        let (base, offset) = split_constant(m, pointer);
        let id = base.as_global()?;
        total = total.checked_add(offset)?;
        match &m.global(id).kind {
            GlobalKind::Alias(target) if !m.is_interposable(id) => pointer = *target,
            GlobalKind::Variable(variable) if variable.is_constant => {
                return Some((m.definitive_initializer(id)?, total));
            }
            _ => break,
        }
    }
    None
}

/// The value that a load through a constant pointer gives.
pub fn load(m: &Module, pointer: Value, ty: Type) -> Option<Value> {
    if m.layout.is_unknown {
        return load_member(m, pointer, ty);
    }
    let (initializer, offset) = constant_object(m, pointer)?;
    load_at(m, initializer, offset, ty)
}

/// Without sizes, only an address that names a member of a constant by its own types tells what is there.
fn load_member(m: &Module, pointer: Value, ty: Type) -> Option<Value> {
    let gep = Gep::of_constant(m, pointer);
    let id = gep.map_or(pointer, |gep| gep.base).as_global()?;
    let mut value =
        m.global(id).as_variable().filter(|variable| variable.is_constant).and(m.definitive_initializer(id))?;
    if let Some(gep) = gep {
        let (first, path) = gep.indices.split_first()?;
        if !first.is_zero() || gep.source != m.constant_type(value) {
            return None;
        }
        value = path.iter().try_fold(value, |whole, &index| m.member(whole, u64::try_from(m.as_i64(index)?).ok()?))?;
    }
    while m.constant_type(value) != ty {
        if !m.constant_type(value).is_aggregate() {
            return None;
        }
        value = m.member(value, 0)?;
    }
    Some(value)
}

/// The bytes from `pointer` to the end of a constant array of `i8`.
pub fn constant_string(m: &Module, pointer: Value) -> Option<&[u8]> {
    static ZEROS: [u8; 256] = [0; 256];
    if !pointer.is_constant() {
        return None;
    }
    let (initializer, offset) = constant_object(m, pointer)?;
    let bytes = match m.constant(initializer)? {
        Constant::Bytes(bytes) => bytes,
        Constant::Zero => ZEROS.get(..usize::try_from(m.alloc_size(m.constant_type(initializer))?).ok()?)?,
        _ => return None,
    };
    bytes.get(usize::try_from(offset).ok()?..)
}

/// The value of type `ty` that lies `offset` bytes into `object`.
pub fn load_at(m: &Module, object: Value, offset: i64, ty: Type) -> Option<Value> {
    if ty == Type::X86_AMX || ty.is_target() {
        return None;
    }
    let size = m.store_size(ty)?;
    let whole = m.alloc_size(m.constant_type(object))?;
    let Some(mut offset) = u64::try_from(offset).ok().filter(|offset| offset.saturating_add(size) <= whole) else {
        return (size > 0 && u64::try_from(offset).is_ok_and(|offset| offset >= whole)).then(|| m.poison(ty));
    };
    // Go down to the smallest member that holds all the bytes.
    let mut value = object;
    loop {
        let value_type = m.constant_type(value);
        if offset == 0 && value_type == ty {
            return Some(value);
        }
        if value.is_zero() || value.is_undef_or_poison() {
            return Some(if value.is_zero() { m.zero(ty) } else { m.undef(ty) });
        }
        match member_at(m, value, offset) {
            Some((member, start)) if offset - start + size <= m.store_size(m.constant_type(member))? => {
                value = member;
                offset -= start;
            }
            _ => break,
        }
    }
    if ty.is_aggregate() {
        if size > LOAD_LIMIT {
            return None;
        }
        return super::build(m, ty, |index| {
            load_at(m, value, (offset + m.member_offset(ty, index)?) as i64, m.member_type(ty, index)?)
        });
    }
    let from = m.constant_type(value);
    if offset == 0
        && m.as_int(value).is_none()
        && m.bit_size(from) == m.bit_size(ty)
        && (from.is_ptr() && ty.is_int() || from.is_int() && ty.is_ptr())
    {
        let space = from.address_space().or(ty.address_space())?;
        let opcode = if ty.is_int() { Opcode::PtrToInt } else { Opcode::IntToPtr };
        if m.layout.is_non_integral(space) {
            return None;
        }
        return super::cast::convert(m, &Operation::new(opcode, ty), value);
    }
    if size > LOAD_LIMIT || m.bit_size(ty)? != 8 * size {
        return None;
    }
    let mut bytes = vec![0; size as usize];
    if !read_bytes(m, value, offset, &mut bytes) {
        return None;
    }
    if m.layout.big_endian {
        bytes.reverse();
    }
    from_bits(m, &Int::from_le_bytes(8 * size as u32, &bytes), ty)
}

/// The member of an aggregate that starts at or last before `offset`, and its start.
fn member_at(m: &Module, value: Value, offset: u64) -> Option<(Value, u64)> {
    let ty = m.constant_type(value);
    let index = match m.kind(ty) {
        TypeKind::Struct(_) => m.field_offsets(ty).partition_point(|&start| start <= offset).checked_sub(1)? as u64,
        TypeKind::Array { element, .. } => offset.checked_div(m.alloc_size(element)?)?,
        _ => return None,
    };
    Some((m.member(value, index)?, m.member_offset(ty, index)?))
}

/// Fills `out`, which starts as zeros, with the bytes of `value` from `offset` on. Padding stays zero.
/// Whether all of them are known.
fn read_bytes(m: &Module, value: Value, offset: u64, out: &mut [u8]) -> bool {
    let ty = m.constant_type(value);
    if value.is_zero() || value.is_undef_or_poison() {
        return true;
    }
    if !ty.is_aggregate() {
        let Some(bits) = to_bits(m, value).filter(|bits| bits.width() % 8 == 0) else { return false };
        let mut bytes = bits.to_le_bytes();
        if m.layout.big_endian {
            bytes.reverse();
        }
        for (to, from) in out.iter_mut().zip(bytes.iter().skip(offset as usize)) {
            *to = *from;
        }
        return true;
    }
    let mut done = 0;
    let Some(end) = m.store_size(ty) else { return false };
    while done < out.len() && offset + (done as u64) < end {
        let at = offset + done as u64;
        let Some((member, start)) = member_at(m, value, at) else { return false };
        let Some(size) = m.store_size(m.constant_type(member)) else { return false };
        let left = (start + size).saturating_sub(at);
        let count = left.min((out.len() - done) as u64) as usize;
        if !read_bytes(m, member, at - start, &mut out[done..done + count]) {
            return false;
        }
        done += count.max(1);
    }
    true
}
