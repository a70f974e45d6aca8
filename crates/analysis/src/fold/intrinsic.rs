//! Intrinsics on constant arguments.

use std::cmp::Ordering;

use inbounds_ir::num::Rounding;
use inbounds_ir::{Flags, Float, Int, Intrinsic, Module, Opcode, Type, Value};

use super::float::portable;
use super::{int_binary, lanewise};

pub fn call(m: &Module, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Value> {
    use Intrinsic::*;
    let scalar = m.scalar_type(ty);
    match intrinsic {
        IsConstant => is_manifest(m, args[0]).then_some(Value::TRUE),
        Expect | ExpectWithProbability => Some(args[0]),
        SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow | SMulWithOverflow
        | UMulWithOverflow => {
            let part = |index: u64| {
                let part_type = m.member_type(ty, index)?;
                lanewise(m, part_type, args, |lanes| {
                    with_ints(m, m.scalar_type(part_type), lanes, |ints| {
                        let (result, overflows) = with_overflow(intrinsic, &ints[0], &ints[1])?;
                        Some(if index == 0 { result } else { Int::from_bool(overflows) })
                    })
                })
            };
            super::build(m, ty, part)
        }
        Abs | SMax | SMin | UMax | UMin | SCmp | UCmp | Ctpop | Ctlz | Cttz | Bswap | BitReverse | Fshl | Fshr
        | SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat => lanewise(m, ty, args, |lanes| {
            with_ints(m, scalar, lanes, |ints| integer(intrinsic, scalar.int_width()?, ints))
        }),
        ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMax | ReduceSMin | ReduceUMax
        | ReduceUMin => {
            let len = m.member_count(m.constant_type(args[0])).filter(|&len| len <= super::MEMBER_LIMIT)?;
            let lanes: Vec<Value> = (0..len).map(|lane| m.member(args[0], lane)).collect::<Option<_>>()?;
            with_ints(m, ty, &lanes, |ints| {
                ints[1..].iter().try_fold(ints[0].clone(), |total, lane| reduce_step(intrinsic, total, lane))
            })
        }
        FAbs | CopySign | Fma | FMulAdd | Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt | MinNum
        | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum | FpToSiSat | FpToUiSat | Sqrt | Canonicalize => {
            lanewise(m, ty, args, |lanes| floating(m, intrinsic, scalar, lanes))
        }
        VectorReverse => super::build(m, ty, |lane| m.member(args[0], m.member_count(ty)? - 1 - lane)),
        _ => None,
    }
}

/// Whether a constant is known without the linker.
fn is_manifest(m: &Module, value: Value) -> bool {
    let mut is_plain = value.as_global().is_none();
    m.for_each_part(value, |part| {
        is_plain &= part.as_global().is_none()
            && (!part.may_have_parts() || m.as_int(part).is_some() || m.as_float(part).is_some())
    });
    is_plain
}

/// Runs `fold` on integer arguments; `None` from it is poison. Undef is taken to be zero.
fn with_ints(m: &Module, ty: Type, args: &[Value], fold: impl FnOnce(&[Int]) -> Option<Int>) -> Option<Value> {
    if args.iter().any(|arg| arg.is_poison()) {
        return Some(m.poison(ty));
    }
    let int =
        |&arg: &Value| if arg.is_undef() { m.constant_type(arg).int_width().map(Int::zero) } else { m.as_int(arg) };
    let ints: smallvec::SmallVec<[Int; 3]> =
        args.iter().map(|arg| int(arg).filter(|int| int.width() <= super::WIDTH_LIMIT)).collect::<Option<_>>()?;
    Some(fold(&ints).map_or_else(|| m.poison(ty), |result| m.const_int(result)))
}

fn with_overflow(intrinsic: Intrinsic, a: &Int, b: &Int) -> Option<(Int, bool)> {
    let (opcode, flag) = crate::intrinsics::checked_operation(intrinsic)?;
    Some((int_binary(opcode, Flags::empty(), a, b)?, int_binary(opcode, flag, a, b).is_none()))
}

fn reduce_step(intrinsic: Intrinsic, total: Int, lane: &Int) -> Option<Int> {
    use Intrinsic::*;
    let pick = |intrinsic| integer(intrinsic, lane.width(), &[total.clone(), lane.clone()]);
    match intrinsic {
        ReduceAdd => Some(total.add(lane)),
        ReduceMul => Some(total.mul(lane)),
        ReduceAnd => Some(total.and(lane)),
        ReduceOr => Some(total.or(lane)),
        ReduceXor => Some(total.xor(lane)),
        ReduceSMax => pick(SMax),
        ReduceSMin => pick(SMin),
        ReduceUMax => pick(UMax),
        _ => pick(UMin),
    }
}

/// `None` for poison.
fn integer(intrinsic: Intrinsic, width: u32, args: &[Int]) -> Option<Int> {
    use Intrinsic::*;
    let a = &args[0];
    let b = args.get(1).unwrap_or(&args[0]);
    let count = |count: u32| Int::new(width, count.into());
    let toward_sign_of_a = || if a.is_negative() { Int::signed_min(width) } else { Int::signed_max(width) };
    let exact = |opcode, flag| int_binary(opcode, flag, a, b);
    Some(match intrinsic {
        Abs if a.is_signed_min() && !b.is_zero() => return None,
        Ctlz | Cttz if a.is_zero() && !b.is_zero() => return None,
        SShlSat | UShlSat if exact(Opcode::Shl, Flags::empty()).is_none() => return None,
        Abs => a.abs(),
        SMax | SMin | UMax | UMin => {
            if crate::intrinsics::min_max_predicate(intrinsic)?.evaluate(a, b) { a } else { b }.clone()
        }
        SCmp => Int::from_i64(width, a.scmp(b) as i64),
        UCmp => Int::from_i64(width, a.ucmp(b) as i64),
        Ctpop => count(a.count_ones()),
        Ctlz => count(a.leading_zeros()),
        Cttz => count(a.trailing_zeros()),
        Bswap => a.swap_bytes(),
        BitReverse => a.reverse_bits(),
        Fshl | Fshr => {
            let amount =
                args[2].zext_or_trunc(width.max(32)).urem(&Int::new(width.max(32), width.into()))?.low_word() as u32;
            let left = if intrinsic == Fshl { amount } else { width - amount };
            a.shl(left).or(&b.lshr(width - left))
        }
        SAddSat => exact(Opcode::Add, Flags::NSW).unwrap_or_else(toward_sign_of_a),
        SSubSat => exact(Opcode::Sub, Flags::NSW).unwrap_or_else(toward_sign_of_a),
        SShlSat => exact(Opcode::Shl, Flags::NSW).unwrap_or_else(toward_sign_of_a),
        UAddSat => exact(Opcode::Add, Flags::NUW).unwrap_or_else(|| Int::all_ones(width)),
        UShlSat => exact(Opcode::Shl, Flags::NUW).unwrap_or_else(|| Int::all_ones(width)),
        USubSat => exact(Opcode::Sub, Flags::NUW).unwrap_or_else(|| Int::zero(width)),
        _ => unreachable!("not an integer intrinsic"),
    })
}

fn floating(m: &Module, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Value> {
    use Intrinsic::*;
    if args.iter().any(|arg| arg.is_poison()) {
        return Some(m.poison(ty));
    }
    let only_moves_bits = matches!(intrinsic, FAbs | CopySign);
    let float = |index: usize| match args[index] {
        arg if only_moves_bits && !arg.is_undef() => {
            m.as_float(arg).filter(|float| float.kind() != inbounds_ir::FloatKind::PpcDoubleDouble)
        }
        arg if arg.is_undef() => m.constant_type(arg).float_kind().map(Float::zero),
        arg => portable(m, arg),
    };
    let a = float(0)?;
    let result = match intrinsic {
        FAbs => a.abs(),
        CopySign => a.copysign(float(1)?),
        Fma | FMulAdd => a.fma(float(1)?, float(2)?),
        Floor => a.round_to_integral(Rounding::Down),
        Ceil => a.round_to_integral(Rounding::Up),
        Trunc => a.round_to_integral(Rounding::TowardZero),
        Round => a.round_to_integral(Rounding::NearestAway),
        RoundEven | Rint | NearbyInt => a.round_to_integral(Rounding::NearestEven),
        Canonicalize if a.is_nan() || a.kind() == inbounds_ir::FloatKind::X87 => return None,
        Canonicalize => a,
        // IEEE 754 fixes the square root exactly, and a double has enough bits to round once more.
        Sqrt if a.kind().bits() <= 64 && !a.is_nan() && (a.is_zero() || !a.is_negative()) => {
            Float::from_f64(a.kind(), a.to_f64().sqrt())
        }
        Sqrt => return None,
        FpToSiSat | FpToUiSat => return Some(m.const_int(saturate(a, ty.int_width()?, intrinsic == FpToSiSat))),
        _ => min_max(intrinsic, a, float(1)?)?,
    };
    (only_moves_bits || !result.is_denormal()).then(|| m.const_float(result))
}

fn saturate(value: Float, width: u32, signed: bool) -> Int {
    value.to_int(width, signed).unwrap_or_else(|| match (signed, value.is_negative()) {
        _ if value.is_nan() => Int::zero(width),
        (true, true) => Int::signed_min(width),
        (true, false) => Int::signed_max(width),
        (false, true) => Int::zero(width),
        (false, false) => Int::all_ones(width),
    })
}

fn min_max(intrinsic: Intrinsic, a: Float, b: Float) -> Option<Float> {
    use Intrinsic::*;
    if a.is_signaling() || b.is_signaling() {
        return match intrinsic {
            MinNum | MaxNum => None,
            MinimumNum | MaximumNum if a.is_nan() != b.is_nan() => Some(if a.is_nan() { b } else { a }),
            _ => Some(a.add(b)),
        };
    }
    let Some(order) = a.compare(b) else {
        return Some(if a.is_nan() == matches!(intrinsic, Minimum | Maximum) { a } else { b });
    };
    let wanted = if matches!(intrinsic, MinNum | Minimum | MinimumNum) { Ordering::Less } else { Ordering::Greater };
    Some(if order.then(b.is_negative().cmp(&a.is_negative())) == wanted { a } else { b })
}
