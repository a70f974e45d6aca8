//! The types and keywords of each instruction, calls and exception handling apart.

use super::seen::Seen;
use super::{Check, require};
use crate::{AtomicOrdering, AttrKind, Function, Inst, Mark, Module, Opcode, RmwOp, Type, TypeKind, Value};

#[inline]
pub fn check(m: &Module, f: &Function, inst: Inst, seen: &mut Seen) -> Check {
    let operation = f.operation(inst);
    let operands = f.operands(inst);
    let ty = operation.ty;
    let operand = |index: usize| f.type_of(m, operands[index]);
    let scalar = |ty| m.scalar_type(ty);
    match operation.opcode {
        opcode if opcode.is_binary() => {
            require!(operand(0) == ty && operand(1) == ty, "the operands and the result must have one type");
            require!(
                if opcode.is_int_binary() { scalar(ty).is_int() } else { scalar(ty).is_float() },
                "the operation does not apply to this type"
            );
        }
        opcode if opcode.is_cast() => {
            require!(crate::typing::is_valid_cast(m, opcode, operand(0), ty), "the cast does not apply to these types");
            require!(
                opcode != Opcode::PtrToAddr || scalar(ty).int_width() == Some(m.index_width(operand(0))),
                "the result of ptrtoaddr must be as wide as an address"
            );
        }
        Opcode::ICmp | Opcode::FCmp => require!(
            operand(0) == operand(1) && ty == m.with_scalar_type(operand(0), Type::I1),
            "a comparison needs two operands of one type"
        ),
        Opcode::Select => {
            require!(
                operand(0) == Type::I1 || operand(0) == m.with_scalar_type(ty, Type::I1),
                "the condition of a select must be i1, or a vector of that"
            );
            require!(
                operand(1) == ty && operand(2) == ty && ty != Type::TOKEN,
                "the arms of a select must have the type of its result, which is not token"
            );
        }
        Opcode::Phi => require!(
            ty != Type::TOKEN && f.incoming(inst).all(|(value, _)| f.type_of(m, value) == ty),
            "the values of a phi must have the type of its result, which is not token"
        ),
        Opcode::Ret => {
            let result = m.signature(m.global(f.id()).value_type).result;
            require!(
                operands.first().map_or(Type::VOID, |_| operand(0)) == result,
                "the returned value does not have the function's result type"
            );
        }
        Opcode::CondBr => require!(operand(0) == Type::I1, "the condition of a branch must be i1"),
        Opcode::Switch => {
            let mut cases = rustc_hash::FxHashSet::default();
            require!(
                f.cases(inst).all(|(case, _)| m.as_int(case).is_some()
                    && f.type_of(m, case) == operand(0)
                    && cases.insert(case)),
                "the cases of a switch must be different constants of the tested type"
            );
        }
        Opcode::Gep => {
            require!(
                scalar(operand(0)).is_ptr() && scalar(ty) == scalar(operand(0)),
                "getelementptr needs a pointer of the type of its result"
            );
            let source = operation.element_type();
            require!(
                !is_scalable_struct(m, source, seen),
                "getelementptr cannot index a struct that holds scalable vectors"
            );
        }
        Opcode::Alloca => {
            let allocated = operation.element_type();
            require!(
                m.is_sized(allocated) && !mixes_scalable(m, allocated, seen) && operand(0).is_int(),
                "alloca needs a sized type and an integer count"
            );
            require!(
                !holds_target_type(m, allocated, &|name| !is_known_target_type(name) || name.starts_with(b"amdgcn.")),
                "this target type cannot be on the stack"
            );
            if operation.marks().contains(Mark::SWIFTERROR) {
                require!(
                    allocated.is_ptr() && m.as_u64(operands[0]) == Some(1),
                    "a swifterror alloca must hold one pointer"
                );
                check_swift_error_uses(m, f, inst.into())?;
            }
        }
        Opcode::Load | Opcode::Store => {
            let is_load = operation.opcode == Opcode::Load;
            let accessed = if is_load { ty } else { operand(0) };
            require!(
                operand(usize::from(!is_load)).is_ptr() && m.is_sized(accessed) && !mixes_scalable(m, accessed, seen),
                "a load or a store needs a pointer and a sized type"
            );
            if operation.ordering() != AtomicOrdering::NotAtomic {
                let wrong = if is_load { AtomicOrdering::Release } else { AtomicOrdering::Acquire };
                require!(
                    ![wrong, AtomicOrdering::AcqRel].contains(&operation.ordering()),
                    "a load cannot release, and a store cannot acquire"
                );
                require!(
                    scalar(accessed).is_int() || scalar(accessed).is_ptr() || scalar(accessed).is_float(),
                    "an atomic access needs integers, pointers or floats"
                );
                check_atomic_size(m, accessed)?;
            }
        }
        Opcode::CmpXchg => {
            require!(operand(1).is_int() || operand(1).is_ptr(), "cmpxchg needs an integer or a pointer");
            check_atomic_size(m, operand(1))?;
        }
        Opcode::AtomicRmw => {
            let fits = match operation.rmw_op() {
                RmwOp::Xchg => ty.is_int() || ty.is_ptr() || ty.is_float(),
                op if (RmwOp::FAdd..=RmwOp::FMinimum).contains(&op) => scalar(ty).is_float(),
                _ => ty.is_int(),
            };
            require!(fits, "this atomicrmw operation does not apply to the type");
            check_atomic_size(m, ty)?;
        }
        Opcode::ExtractValue | Opcode::InsertValue => {
            let is_insert = operation.opcode == Opcode::InsertValue;
            let member = operands[1 + usize::from(is_insert)..]
                .iter()
                .try_fold(operand(0), |ty, &index| m.member_type(ty, m.as_u64(index)?));
            require!(
                member == Some(if is_insert { operand(1) } else { ty }),
                "the indices do not lead to a member of this type"
            );
        }
        _ => {}
    }
    for (index, id) in operands.iter().enumerate().filter_map(|(index, operand)| Some((index, operand.as_global()?))) {
        let is_intrinsic = m.global(id).as_function().is_some_and(|info| info.intrinsic.is_some());
        let is_allowed = operation.opcode.is_call_like() && (index == 0 || index > operation.arg_count());
        require!(!is_intrinsic || is_allowed, "an intrinsic has no address");
    }
    Ok(())
}

fn check_atomic_size(m: &Module, ty: Type) -> Check {
    require!(
        (ty.is_ptr() && m.layout.is_unknown) || m.bit_size(ty).is_some_and(|bits| bits >= 8 && bits.is_power_of_two()),
        "an atomic access needs a size that is a power of two, in bytes"
    );
    Ok(())
}

pub fn check_swift_error_uses(m: &Module, f: &Function, value: Value) -> Check {
    for entry in f.uses(value) {
        let index = f.operand_index(entry);
        let is_fine = match f.opcode(entry.user) {
            Opcode::Load => true,
            Opcode::Store => index == 1,
            _ => f
                .as_call(m, entry.user)
                .is_some_and(|call| index > 0 && call.param_has(index - 1, AttrKind::SwiftError)),
        };
        require!(is_fine, "a swifterror value may only be loaded from, stored to and passed as swifterror");
    }
    Ok(())
}

pub fn is_known_target_type(name: &[u8]) -> bool {
    [&b"spirv."[..], b"dx.", b"aarch64.svcount", b"riscv.vector.tuple", b"amdgcn.named.barrier"]
        .iter()
        .any(|known| name.starts_with(known))
}

/// Whether `test` holds for a type or for any of its members. Each distinct member is looked at once.
fn holds(m: &Module, ty: Type, test: &dyn Fn(Type) -> bool) -> bool {
    if !ty.is_aggregate() {
        return test(ty);
    }
    let mut pending = smallvec::SmallVec::<[Type; 8]>::from_slice(&[ty]);
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(ty) = pending.pop() {
        match m.kind(ty) {
            TypeKind::Struct(data) => pending
                .extend(data.fields().iter().copied().filter(|&field| !field.is_aggregate() || seen.insert(field))),
            TypeKind::Array { element, .. } => pending.push(element),
            _ if test(ty) => return true,
            _ => {}
        }
    }
    false
}

fn is_scalable_struct(m: &Module, ty: Type, seen: &mut Seen) -> bool {
    if !ty.is_struct() || m.bit_size(ty).is_some() || seen.fixed_structs.contains(&ty) {
        return false;
    }
    let is_scalable = holds_scalable(m, ty);
    if !is_scalable {
        seen.fixed_structs.insert(ty);
    }
    is_scalable
}

/// A struct may hold scalable vectors only if all its fields have one type.
fn mixes_scalable(m: &Module, ty: Type, seen: &mut Seen) -> bool {
    is_scalable_struct(m, ty, seen)
        && matches!(m.kind(ty), TypeKind::Struct(data) if data.fields().windows(2).any(|pair| pair[0] != pair[1]))
}

pub fn holds_scalable(m: &Module, ty: Type) -> bool {
    m.bit_size(ty).is_none()
        && holds(m, ty, &|ty| ty.is_scalable_vector() || (ty.is_target() && m.is_sized(ty) && m.bit_size(ty).is_none()))
}

pub fn holds_target_type(m: &Module, ty: Type, test: &dyn Fn(&[u8]) -> bool) -> bool {
    (ty.is_target() || !m.is_sized(ty))
        && holds(m, ty, &|ty| matches!(m.kind(ty), TypeKind::Target(data) if test(m.text(data.name))))
}
