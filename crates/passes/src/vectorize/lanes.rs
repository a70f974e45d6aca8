//! What can stand in the lanes of a vector, and moving values between lanes.

use inbounds_ir::{FloatKind, Intrinsic, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use crate::edit::{Build, Builder};

/// Whether an intrinsic works lane by lane, and if so, whether its last argument stays scalar.
pub fn lane_wise(intrinsic: Intrinsic) -> Option<bool> {
    use Intrinsic::*;
    match intrinsic {
        Abs | Ctlz | Cttz => Some(true),
        SMax | SMin | UMax | UMin | Ctpop | Bswap | BitReverse | Fshl | Fshr | SAddSat | UAddSat | SSubSat
        | USubSat | FAbs | CopySign | Sqrt | Fma | FMulAdd | Floor | Ceil | Trunc | Rint | NearbyInt | RoundEven
        | MinNum | MaxNum | Minimum | Maximum => Some(false),
        _ => None,
    }
}

pub fn fits_lane(ty: Type) -> bool {
    matches!(ty.int_width(), Some(1 | 8 | 16 | 32 | 64))
        || matches!(ty.float_kind(), Some(FloatKind::Single | FloatKind::Double))
        || ty == Type::PTR
}

/// Whether an intrinsic works lane by lane only by calls of a library, which the code generator chooses.
pub fn needs_library(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, Sin | Cos | Exp | Exp2 | Log | Log2 | Log10 | Pow)
}

/// A vector whose lanes come from these places in `first` and `second`.
pub fn shuffle(b: &mut Builder, first: Value, second: Option<Value>, sources: impl IntoIterator<Item = u32>) -> Value {
    let m = b.m;
    let ty = b.ty(first);
    let sources: SmallVec<[Value; 16]> = sources.into_iter().map(|source| m.int(Type::I32, source.into())).collect();
    let len = sources.len() as u32;
    let mask = m.aggregate(m.vector_type(Type::I32, len, false), &sources);
    let operation = Operation::new(Opcode::ShuffleVector, m.vector_type(m.scalar_type(ty), len, false));
    b.insert(operation, &[first, second.unwrap_or(m.poison(ty)), mask]).into()
}
