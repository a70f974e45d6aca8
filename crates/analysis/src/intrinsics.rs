//! How intrinsics relate to plain instructions.

use inbounds_ir::{Flags, Function, Inst, IntPredicate, Intrinsic, IntrinsicSpec, Module, Opcode, Value};

/// The operation of a `with.overflow` intrinsic, and the flag whose breach it reports.
pub fn checked_operation(intrinsic: Intrinsic) -> Option<(Opcode, Flags)> {
    Some(match intrinsic {
        Intrinsic::SAddWithOverflow => (Opcode::Add, Flags::NSW),
        Intrinsic::UAddWithOverflow => (Opcode::Add, Flags::NUW),
        Intrinsic::SSubWithOverflow => (Opcode::Sub, Flags::NSW),
        Intrinsic::USubWithOverflow => (Opcode::Sub, Flags::NUW),
        Intrinsic::SMulWithOverflow => (Opcode::Mul, Flags::NSW),
        Intrinsic::UMulWithOverflow => (Opcode::Mul, Flags::NUW),
        _ => return None,
    })
}

/// The strict comparison under which an integer minimum or maximum gives its first argument.
pub fn min_max_predicate(intrinsic: Intrinsic) -> Option<IntPredicate> {
    Some(match intrinsic {
        Intrinsic::SMax => IntPredicate::Sgt,
        Intrinsic::SMin => IntPredicate::Slt,
        Intrinsic::UMax => IntPredicate::Ugt,
        Intrinsic::UMin => IntPredicate::Ult,
        _ => return None,
    })
}

/// Whether the first two arguments may change places.
pub fn is_commutative(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    min_max_predicate(intrinsic).is_some()
        || checked_operation(intrinsic).is_some_and(|(opcode, _)| opcode.is_commutative())
        || matches!(
            intrinsic,
            SAddSat | UAddSat | Fma | FMulAdd | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum
        )
}

/// The name, without `llvm.` and its types, of the target-independent intrinsic that `callee` is.
pub fn stem_of(m: &Module, callee: Value) -> Option<&'static str> {
    Some(IntrinsicSpec::find(m.name(callee.as_global()?))?.stem)
}

/// The same for a call of an intrinsic that [`Intrinsic`] has no name for.
#[inline]
pub fn rare_stem(m: &Module, f: &Function, inst: Inst) -> Option<&'static str> {
    if f.intrinsic(m, inst)? != Intrinsic::Other {
        return None;
    }
    stem_of(m, f.callee(inst))
}

/// Whether the first two arguments of a call may change places.
pub fn has_commuting_arguments(m: &Module, f: &Function, call: Inst) -> bool {
    f.intrinsic(m, call).is_some_and(is_commutative)
        || matches!(rare_stem(m, f, call), Some("smul.fix" | "smul.fix.sat" | "umul.fix" | "umul.fix.sat" | "clmul"))
}

/// The pointer that a barrier for `!invariant.group` was given, which has the same address and object.
#[inline]
pub fn behind_barrier(m: &Module, f: &Function, pointer: Value) -> Option<Value> {
    let call = f.defined_by(pointer, Opcode::Call)?;
    let is_barrier = matches!(f.intrinsic(m, call)?, Intrinsic::LaunderInvariantGroup | Intrinsic::StripInvariantGroup);
    is_barrier.then(|| f.call_arg(call, 0))
}

/// The operand that points into the same object as `pointer`, at an address that need not be the same.
pub fn same_object(m: &Module, f: &Function, pointer: Inst) -> Option<usize> {
    use Intrinsic::*;
    match f.opcode(pointer) {
        Opcode::AddrSpaceCast => Some(0),
        Opcode::Call => matches!(
            f.intrinsic(m, pointer)?,
            PtrMask | ThreadLocalAddress | LaunderInvariantGroup | StripInvariantGroup
        )
        .then_some(1),
        _ => None,
    }
}
