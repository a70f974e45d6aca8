//! What instructions cost, as rough counts of simple machine instructions. Each decision has its own measure, since
//! it weighs size against time in its own way.

mod vector;

use inbounds_ir::{Function, Inst, Module, Opcode, Type};
pub use vector::{VectorCosts, scalar_time};

/// The size of an instruction in a loop that is to be copied.
pub fn size(m: &Module, f: &Function, inst: Inst) -> usize {
    match f.opcode(inst) {
        Opcode::Phi | Opcode::Br | Opcode::Trunc | Opcode::BitCast | Opcode::Freeze => 0,
        Opcode::PtrToInt | Opcode::IntToPtr | Opcode::ExtractValue => 0,
        // One index fits into an addressing mode.
        Opcode::Gep => f.operands(inst)[1..].iter().filter(|index| !index.is_constant()).count().saturating_sub(1),
        Opcode::Call => match f.intrinsic(m, inst) {
            Some(intrinsic) if intrinsic.is_hint() => 0,
            Some(_) if !f.result_type(inst).is_void() => 1,
            _ => f.operands(inst).len() + 1,
        },
        Opcode::Switch => f.operands(inst).len(),
        _ => 1,
    }
}

/// The size of an instruction in a block that jump threading copies.
pub fn threaded_size(m: &Module, f: &Function, inst: Inst) -> usize {
    match f.opcode(inst) {
        Opcode::Phi | Opcode::Trunc | Opcode::BitCast | Opcode::ExtractValue => 0,
        Opcode::Gep if f.operands(inst)[1..].iter().all(|index| index.is_constant()) => 0,
        Opcode::Call => match f.intrinsic(m, inst) {
            Some(intrinsic) => usize::from(!intrinsic.is_hint()),
            None => 4,
        },
        _ => 1,
    }
}

/// The time that an instruction wastes on a path that does not need it.
pub fn speculated_time(m: &Module, f: &Function, inst: Inst) -> usize {
    match f.opcode(inst) {
        Opcode::Trunc | Opcode::BitCast | Opcode::PtrToInt | Opcode::IntToPtr => 0,
        Opcode::ExtractValue | Opcode::Freeze => 0,
        Opcode::FDiv | Opcode::FRem | Opcode::Load => 4,
        opcode if opcode.is_int_division() => 4,
        Opcode::Call if !m.scalar_type(f.result_type(inst)).is_int() => 4,
        _ => 1,
    }
}

/// What a call adds besides its arguments: the jump, the return, and the registers that it clobbers.
const CALL_OVERHEAD: usize = 6;

/// The size of a call that stays one.
pub fn call_size(arg_count: usize) -> usize {
    CALL_OVERHEAD + arg_count
}

/// The size of an instruction once it is inlined, unless what is known at the call removes it.
pub fn inlined_size(m: &Module, f: &Function, inst: Inst) -> usize {
    match f.opcode(inst) {
        Opcode::Call | Opcode::Invoke | Opcode::CallBr => match f.intrinsic(m, inst) {
            Some(intrinsic) => usize::from(!intrinsic.is_hint()),
            None => call_size(f.operation(inst).arg_count()),
        },
        Opcode::Switch => {
            let cases = f.cases(inst).len();
            (2 * cases).min(cases + 4).min(1 << 20)
        }
        Opcode::ZExt | Opcode::SExt if f.defined_by(f.operand(inst, 0), Opcode::Load).is_some() => 0,
        Opcode::Gep if is_address_mode(m, f, inst) => 0,
        Opcode::Br | Opcode::Ret | Opcode::Unreachable | Opcode::Phi | Opcode::Alloca => 0,
        Opcode::ExtractValue | Opcode::InsertValue | Opcode::Freeze => 0,
        Opcode::Trunc | Opcode::BitCast | Opcode::PtrToInt | Opcode::IntToPtr => 0,
        _ => 1,
    }
}

/// Whether one instruction of the machine gives both the quotient and the remainder of this type.
pub fn divides_with_remainder(m: &Module, ty: Type) -> bool {
    crate::Triple::of(m).arch.is_x86() && ty.int_width().is_some_and(|width| m.layout.is_native_int(width))
}

/// Whether a `getelementptr` is a base and a scaled index that its only user, an access, can take as they are.
fn is_address_mode(m: &Module, f: &Function, gep: Inst) -> bool {
    let is_access = |entry: inbounds_ir::Use| {
        matches!((f.opcode(entry.user), f.operand_index(entry)), (Opcode::Load, 0) | (Opcode::Store, 1))
    };
    f.operands(gep).len() == 2
        && f.single_use(gep).is_some_and(is_access)
        && matches!(m.alloc_size(f.operation(gep).element_type()), Some(1 | 2 | 4 | 8))
}
