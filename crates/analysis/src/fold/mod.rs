//! Constant folding. A result never depends on the host.

mod address;
mod by_name;
mod cast;
mod compare;
mod constrained;
mod elementary;
mod float;
mod int;
mod intrinsic;
mod memory;
mod structure;
mod targets;

pub use constrained::constrained;
pub(crate) use elementary::elementary;
pub use float::float_binary;
use inbounds_ir::{Module, Opcode, Operation, Type, Value};
pub use int::int_binary;
pub use intrinsic::call as intrinsic;
pub use memory::{constant_string, load, load_at};
use smallvec::SmallVec;

/// Integers wider than this are left alone, since arithmetic on them takes long.
pub const WIDTH_LIMIT: u32 = 1 << 13;
/// Aggregates and vectors with more members than this are not spelt out.
pub const MEMBER_LIMIT: u64 = 1 << 12;
const EXPRESSION_DEPTH: u32 = 5;

/// The constant that an instruction on constant operands gives. Where it has undefined behaviour, that is poison.
pub fn operation(m: &Module, operation: &Operation, operands: &[Value]) -> Option<Value> {
    debug_assert!(operands.iter().all(|operand| !operand.is_local()));
    if m.scalar_type(operation.ty).int_width().is_some_and(|width| width > WIDTH_LIMIT) {
        return None;
    }
    let scalar = Operation::with_type(*operation, m.scalar_type(operation.ty));
    match operation.opcode {
        opcode if opcode.is_int_division() && has_bad_divisor(m, operands[1]) => Some(m.poison(operation.ty)),
        opcode if opcode.is_int_binary() => {
            lanewise(m, operation.ty, operands, |lanes| int::binary(m, &scalar, lanes[0], lanes[1]))
        }
        opcode if opcode.is_binary() => {
            lanewise(m, operation.ty, operands, |lanes| float::binary(m, &scalar, lanes[0], lanes[1]))
        }
        Opcode::FNeg => lanewise(m, operation.ty, operands, |lanes| float::negate(m, lanes[0])),
        Opcode::BitCast => cast::bitcast(m, operands[0], operation.ty),
        opcode if opcode.is_cast() => lanewise(m, operation.ty, operands, |lanes| cast::convert(m, &scalar, lanes[0])),
        Opcode::ICmp => {
            lanewise(m, operation.ty, operands, |lanes| compare::ints(m, operation.predicate(), lanes[0], lanes[1]))
        }
        Opcode::FCmp => lanewise(m, operation.ty, operands, |lanes| {
            compare::floats(m, operation.float_predicate(), lanes[0], lanes[1])
        }),
        Opcode::Select => structure::select(m, operation.ty, operands),
        Opcode::Gep => memory::gep(m, operation, operands),
        Opcode::ExtractElement => structure::extract_element(m, operation.ty, operands[0], operands[1]),
        Opcode::InsertElement => structure::insert_element(m, operation.ty, operands),
        Opcode::ShuffleVector => structure::shuffle(m, operation.ty, operands),
        Opcode::ExtractValue => {
            operands[1..].iter().try_fold(operands[0], |value, &index| m.member(value, m.as_u64(index)?))
        }
        Opcode::InsertValue => structure::insert_value(m, operands[0], operands[1], &operands[2..]),
        Opcode::Freeze => is_well_defined(m, operands[0]).then_some(operands[0]),
        Opcode::Load if !operation.is_volatile() => load(m, operands[0], operation.ty),
        Opcode::Call => {
            let callee = m.global(operands[0].as_global()?);
            let is_plain = callee.value_type == m.call_sig(operation.sig()).function_type
                && operands.len() == 1 + operation.arg_count();
            let is_strict = m.function_attrs(m.call_sig(operation.sig()).attrs).has(inbounds_ir::AttrKind::StrictFp);
            if !is_plain || is_strict {
                return None;
            }
            let known = callee.as_function()?.intrinsic?;
            intrinsic::call(m, known, operation.ty, &operands[1..]).or_else(|| {
                let name = m.text(callee.name);
                match inbounds_ir::IntrinsicSpec::find(name) {
                    Some(spec) => by_name::call(m, spec.stem, operation.ty, &operands[1..]),
                    None => targets::call(m, std::str::from_utf8(name).ok()?, operation.ty, &operands[1..]),
                }
            })
        }
        _ => None,
    }
}

/// A constant with all the expressions in it folded as far as the data layout allows.
pub fn normalized(m: &Module, constant: Value) -> Value {
    use inbounds_ir::Constant::{Aggregate, Expr, Splat};
    let each = |parts: &[Value]| parts.iter().map(|&part| normalized(m, part)).collect::<SmallVec<[Value; 4]>>();
    if !constant.may_have_parts() {
        return constant;
    }
    match m.constant(constant) {
        Some(Expr(expr)) if expr.in_range.is_none() => {
            operation(m, &expr.operation, &each(&expr.operands)).unwrap_or(constant)
        }
        Some(Splat(lane)) => m.splat(m.constant_type(constant), normalized(m, lane)),
        Some(Aggregate(members)) => {
            let new = each(members);
            if *new == *members { constant } else { m.aggregate(m.constant_type(constant), &new) }
        }
        _ => constant,
    }
}

/// A constant expression, unless it would nest deeply: a long chain of instructions must stay one.
fn expression(m: &Module, operation: Operation, operands: &[Value]) -> Option<Value> {
    fn fits(m: &Module, operands: &[Value], depth: u32) -> bool {
        depth > 0
            && operands.iter().all(|&operand| match m.constant(m.splat_lane(operand)) {
                Some(inbounds_ir::Constant::Expr(expr)) => fits(m, &expr.operands, depth - 1),
                Some(inbounds_ir::Constant::Aggregate(lanes)) => fits(m, lanes, depth - 1),
                _ => true,
            })
    }
    fits(m, operands, EXPRESSION_DEPTH)
        .then(|| m.const_expr(inbounds_ir::ConstExpr { operation, operands: operands.into(), in_range: None }))
}

/// Whether some lane of a divisor is zero, undef or poison.
pub fn has_bad_divisor(m: &Module, divisor: Value) -> bool {
    let is_bad = |lane: Value| lane.is_zero() || lane.is_undef_or_poison();
    match m.constant(divisor) {
        Some(inbounds_ir::Constant::Aggregate(lanes)) => lanes.iter().copied().any(is_bad),
        _ => is_bad(divisor),
    }
}

/// Whether a constant is sure to hold neither undef nor poison.
pub fn is_well_defined(m: &Module, constant: Value) -> bool {
    use inbounds_ir::Constant::*;
    let is_plain =
        |value: Value| !matches!(m.constant(value), None | Some(Undef | Poison | Expr(_) | Aggregate(_) | Splat(_)));
    match m.constant(constant) {
        Some(Aggregate(members)) => members.iter().copied().all(is_plain),
        Some(Splat(lane)) => is_plain(lane),
        _ => is_plain(constant),
    }
}

/// Applies `fold` to scalars, or to each lane of vectors. Scalar operands go to every lane.
#[inline]
fn lanewise(m: &Module, ty: Type, operands: &[Value], fold: impl Fn(&[Value]) -> Option<Value>) -> Option<Value> {
    if !ty.is_vector() {
        return fold(operands);
    }
    if operands.is_empty() {
        return None;
    }
    let lanes_at = |lane: u64| -> Option<SmallVec<[Value; 4]>> {
        operands
            .iter()
            .map(|&operand| if m.constant_type(operand).is_vector() { m.member(operand, lane) } else { Some(operand) })
            .collect()
    };
    if !operands.iter().any(|&operand| matches!(m.constant(operand), Some(inbounds_ir::Constant::Aggregate(_)))) {
        return Some(m.splat(ty, fold(&lanes_at(0)?)?));
    }
    build(m, ty, |lane| fold(&lanes_at(lane)?))
}

/// An aggregate or a fixed vector, member by member.
pub fn build(m: &Module, ty: Type, member: impl FnMut(u64) -> Option<Value>) -> Option<Value> {
    let count = m.member_count(ty).filter(|&count| count <= MEMBER_LIMIT)?;
    Some(m.aggregate(ty, &(0..count).map(member).collect::<Option<SmallVec<[Value; 8]>>>()?))
}
