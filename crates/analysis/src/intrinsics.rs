//! How intrinsics relate to plain instructions.

use inbounds_ir::{Flags, IntPredicate, Intrinsic, Opcode};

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
