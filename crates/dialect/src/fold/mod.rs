//! Builds constant expressions, folding what LLVM's reader folds. None of it depends on the sizes in a layout.
//! The operands may have typed pointers.

mod retired;

use inbounds_ir::{
    ConstExpr, Constant, Flags, Float, FloatKind, Int, Module, Opcode, Operation, Type, TypeKind, Value,
};

use inbounds_ir::typing::is_valid_cast;

/// A longer vector is folded lane by lane only if the source already spells out its lanes.
const MAX_EXPANDED_LANES: u64 = 1 << 12;

fn expression(module: &Module, operation: Operation, operands: &[Value]) -> Value {
    module.const_expr(ConstExpr { operation, operands: operands.into(), in_range: None })
}

/// Folding may repeat a lane, so lanes with vectors inside are left alone: nesting them would double the text each time.
fn can_repeat_lanes(module: &Module, vector: Value) -> bool {
    let mut is_flat = true;
    module.for_each_part(vector, |lane| is_flat = is_flat && !module.involves_vector(lane));
    is_flat
}

fn lanes(module: &Module, vector: Value) -> Option<Vec<Value>> {
    let ty = module.constant_type(vector);
    if !ty.is_vector() || !can_repeat_lanes(module, vector) {
        return None;
    }
    if let Some(Constant::Aggregate(lanes)) = module.constant(vector) {
        return Some(lanes.to_vec());
    }
    let len = module.member_count(ty).filter(|&len| len <= MAX_EXPANDED_LANES)?;
    (0..len).map(|lane| module.member(vector, lane)).collect()
}

fn only_lane(module: &Module, vector: Value) -> Option<Value> {
    Some(module.splat_lane(vector)).filter(|&lane| lane != vector)
}

/// Any operation that has ever been a constant expression.
pub fn operation(module: &Module, operation: Operation, operands: Vec<Value>) -> Value {
    use Opcode::*;
    match operation.opcode {
        Gep => gep(module, operation, operands, None),
        opcode @ (Add | Sub | Xor) => binary(module, opcode, operation.flags, operands[0], operands[1]),
        opcode @ (Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast) => {
            cast(module, opcode, operands[0], operation.ty)
        }
        opcode @ (ExtractElement | InsertElement | ShuffleVector) => {
            vector_operation(module, opcode, operation.ty, &operands)
        }
        _ => retired::operation(module, operation, &operands),
    }
}

/// `add`, `sub` or `xor`.
pub fn binary(module: &Module, opcode: Opcode, flags: Flags, left: Value, right: Value) -> Value {
    let ty = module.constant_type(left);
    match () {
        _ if right.is_zero() => return left,
        _ if left.is_zero() && opcode != Opcode::Sub => return right,
        _ if left.is_poison() || right.is_poison() => return module.poison(ty),
        _ if left.is_undef() && right.is_undef() && opcode == Opcode::Xor => return module.zero(ty),
        _ if left.is_undef() || right.is_undef() => return module.undef(ty),
        _ => {}
    }
    let lane = |left, right| binary(module, opcode, Flags::empty(), left, right);
    match (module.as_int(left), module.as_int(right)) {
        (Some(a), Some(b)) if opcode == Opcode::Add => return module.const_int(a.add(&b)),
        (Some(a), Some(b)) if opcode == Opcode::Sub => return module.const_int(a.sub(&b)),
        (Some(a), Some(b)) => return module.const_int(a.xor(&b)),
        (Some(_), None) if opcode != Opcode::Sub => return lane(right, left),
        _ => {}
    }
    if let (Some(a), Some(b)) = (only_lane(module, left), only_lane(module, right)) {
        return module.splat(ty, lane(a, b));
    }
    if let (Some(a), Some(b)) = (lanes(module, left), lanes(module, right)) {
        return module.aggregate(ty, &a.into_iter().zip(b).map(|(a, b)| lane(a, b)).collect::<Vec<_>>());
    }
    if let Some(inner) = module.as_expr(left).filter(|inner| inner.operation.opcode == opcode && opcode != Opcode::Sub)
        && module.as_int(inner.operands[1]).is_some()
        && module.as_int(right).is_some()
    {
        return lane(inner.operands[0], lane(inner.operands[1], right));
    }
    expression(module, Operation::new(opcode, ty).with_flags(flags), &[left, right])
}

pub fn cast(module: &Module, opcode: Opcode, value: Value, to: Type) -> Value {
    let from = module.constant_type(value);
    match () {
        _ if from == to => return value,
        _ if value.is_poison() => return module.poison(to),
        _ if value.is_undef() => return module.undef(to),
        _ if value.is_zero() && opcode != Opcode::AddrSpaceCast && to != Type::X86_AMX => return module.zero(to),
        _ => {}
    }
    if let Some(inner) = module.as_expr(value)
        && let Some(merged) = merged_cast(module, inner, opcode, to)
    {
        return cast(module, merged, inner.operands[0], to);
    }
    let element = module.scalar_type(to);
    if to.is_vector() && module.with_scalar_type(from, element) == to {
        if let Some(lane) = only_lane(module, value) {
            return module.splat(to, cast(module, opcode, lane, element));
        }
        if let Some(lanes) = lanes(module, value) {
            return module
                .aggregate(to, &lanes.into_iter().map(|lane| cast(module, opcode, lane, element)).collect::<Vec<_>>());
        }
    }
    let folded = match opcode {
        Opcode::Trunc => {
            module.as_int(value).zip(to.int_width()).map(|(int, width)| module.const_int(int.trunc(width)))
        }
        Opcode::BitCast => bitcast(module, value, from, to),
        Opcode::PtrToInt if module.layout.is_unknown => retired::measure(module, value, to),
        _ => None,
    };
    folded.unwrap_or_else(|| expression(module, Operation::new(opcode, to), &[value]))
}

/// The one cast that does the work of `inner` and then `outer`.
fn merged_cast(module: &Module, inner: &ConstExpr, outer: Opcode, to: Type) -> Option<Opcode> {
    use Opcode::*;
    let from = module.constant_type(*inner.operands.first()?);
    let merged = match (inner.operation.opcode, outer) {
        (first @ (Trunc | PtrToInt), Trunc) => first,
        (BitCast, BitCast) => BitCast,
        (IntToPtr, BitCast) => IntToPtr,
        (BitCast, PtrToInt) if from.is_ptr() => PtrToInt,
        (AddrSpaceCast, AddrSpaceCast) if from == to => BitCast,
        (AddrSpaceCast, AddrSpaceCast) => AddrSpaceCast,
        _ => return None,
    };
    is_valid_cast(module, merged, from, to).then_some(merged)
}

fn bitcast(module: &Module, value: Value, from: Type, to: Type) -> Option<Value> {
    let bits_of = |value| module.as_int(value).or_else(|| module.as_float(value).map(Float::to_int_bits));
    let pair = Some(FloatKind::PpcDoubleDouble);
    let element = module.scalar_type(to);
    // Which double of a pair comes first depends on the byte order.
    if module.scalar_type(from).float_kind() == pair || element.float_kind() == pair {
        return None;
    }
    let with_bits = |bits: Int| match module.kind(element) {
        TypeKind::Int(_) => Some(module.const_int(bits)),
        TypeKind::Float(kind) => Some(module.const_float(Float::from_bits(kind, bits.to_u128()?))),
        _ => None,
    };
    let bits = bits_of(module.splat_lane(value))?;
    if bits.is_all_ones() {
        let width = element.int_width().or(element.float_kind().map(FloatKind::bits))?;
        return Some(module.splat(to, with_bits(Int::all_ones(width))?));
    }
    match (from.is_vector(), to.is_vector()) {
        (false, false) => with_bits(bits),
        (false, true) => {
            Some(cast(module, Opcode::BitCast, module.splat(module.vector_type(from, 1, false), value), to))
        }
        _ => None,
    }
}

pub fn gep(module: &Module, operation: Operation, mut operands: Vec<Value>, in_range: Option<(Int, Int)>) -> Value {
    let (base, ty) = (operands[0], operation.ty);
    match () {
        _ if operands.len() == 1 => return base,
        _ if base.is_poison() => return module.poison(ty),
        _ if base.is_undef() => return module.undef(ty),
        // With typed pointers, such a step changes the type.
        _ if module.scalar_type(ty).is_typed_ptr() && module.constant_type(base) != ty => {}
        _ if in_range.is_none() && operands[1..].iter().all(|index| index.is_zero() || index.is_undef_or_poison()) => {
            return if module.constant_type(base) == ty { base } else { module.splat(ty, base) };
        }
        _ => {}
    }
    // In a vector expression, a struct's index is a scalar and every other index a vector.
    let mut indexed: Option<Type> = None;
    for index in operands[1..].iter_mut().filter(|_| ty.is_vector()) {
        let index_type = module.constant_type(*index);
        if indexed.is_some_and(Type::is_struct) {
            *index = module.splat_lane(*index);
        } else if !index_type.is_vector() {
            *index = module.splat(module.with_scalar_type(ty, index_type), *index);
        }
        indexed = match indexed {
            None => Some(operation.element_type()),
            Some(outer) => module.member_type(outer, module.as_u64(*index).unwrap_or(0)),
        };
    }
    module.const_expr(ConstExpr { operation, operands: operands.into(), in_range })
}

/// `extractelement`, `insertelement` or `shufflevector`.
pub fn vector_operation(module: &Module, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
    let folded = match (opcode, operands) {
        (Opcode::ExtractElement, &[vector, index]) => extract(module, ty, vector, index),
        (Opcode::InsertElement, &[vector, element, index]) => insert(module, ty, vector, element, index),
        (_, &[first, second, mask]) => shuffle(module, ty, [first, second], mask),
        _ => None,
    };
    folded.unwrap_or_else(|| expression(module, Operation::new(opcode, ty), operands))
}

fn extract(module: &Module, ty: Type, vector: Value, index: Value) -> Option<Value> {
    if vector.is_poison() || index.is_undef_or_poison() {
        return Some(module.poison(ty));
    }
    if vector.is_undef() {
        return Some(module.undef(ty));
    }
    let index = module.as_int(index)?.to_u64().unwrap_or(u64::MAX);
    if module.member_count(module.constant_type(vector)).is_some_and(|len| index >= len) {
        return Some(module.poison(ty));
    }
    match module.as_expr(vector) {
        Some(inner) if inner.operation.opcode == Opcode::InsertElement => {
            (module.as_u64(inner.operands[2]) == Some(index)).then(|| inner.operands[1])
        }
        _ => module.member(vector, index),
    }
}

fn insert(module: &Module, ty: Type, vector: Value, element: Value, index: Value) -> Option<Value> {
    if index.is_undef_or_poison() {
        return Some(module.poison(ty));
    }
    if vector.is_zero() && element.is_zero() {
        return Some(vector);
    }
    let index = module.as_int(index)?.to_u64().unwrap_or(u64::MAX);
    if index >= module.member_count(ty)? {
        return Some(module.poison(ty));
    }
    let mut lanes = lanes(module, vector)?;
    lanes[index as usize] = element;
    Some(module.aggregate(ty, &lanes))
}

fn shuffle(module: &Module, ty: Type, sources: [Value; 2], mask: Value) -> Option<Value> {
    let element = module.scalar_type(ty);
    if mask.is_poison() {
        return Some(module.poison(ty));
    }
    // The releases with typed pointers had no other way to write the splat of a scalable vector.
    if mask.is_zero() && !(module.form.typed_pointers && ty.is_scalable_vector()) {
        return Some(module.splat(ty, extract(module, element, sources[0], module.zero(Type::I32))?));
    }
    if !sources.iter().all(|&source| can_repeat_lanes(module, source)) {
        return None;
    }
    let len = module.member_count(module.constant_type(sources[0]))?;
    let pick = |lane: Value| match module.as_u64(lane) {
        Some(lane) => module.member(sources[(lane / len) as usize], lane % len),
        None => Some(module.undef(element)),
    };
    Some(module.aggregate(ty, &lanes(module, mask)?.into_iter().map(pick).collect::<Option<Vec<_>>>()?))
}
