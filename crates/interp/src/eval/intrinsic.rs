//! The pure intrinsics.

use inbounds_ir::{Flags, Int, Intrinsic, Opcode, Type};
use smallvec::SmallVec;

use super::Evaluator;
use crate::stop::Res;
use crate::value::{Doubt, Scalar, Val};

impl Evaluator<'_> {
    /// `None` if the intrinsic is not a pure one. `from` is the first operand's type.
    pub fn intrinsic(&self, which: Intrinsic, flags: Flags, ty: Type, args: &[Val], from: Type) -> Res<Option<Val>> {
        use Intrinsic::*;
        let (scalar, from) = (self.context.scalar_type(ty), self.context.scalar_type(from));
        Ok(Some(match which {
            Abs | SMax | SMin | UMax | UMin | SCmp | UCmp | Ctpop | Ctlz | Cttz | Bswap | BitReverse | Fshl | Fshr
            | SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat => {
                let width = self.width(scalar)?;
                Self::lanewise(args, |lane| Ok(self.int_intrinsic(which, width, lane)))?
            }
            SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow | SMulWithOverflow
            | UMulWithOverflow => {
                let opcode = match which {
                    SAddWithOverflow | UAddWithOverflow => Opcode::Add,
                    SSubWithOverflow | USubWithOverflow => Opcode::Sub,
                    _ => Opcode::Mul,
                };
                Val::pair(
                    Self::lanewise(args, |lane| self.int_binary(opcode, Flags::empty(), &lane[0], &lane[1]))?,
                    Self::lanewise(args, |lane| Ok(self.int_intrinsic(which, 1, lane)))?,
                )
            }
            FAbs | CopySign | Sqrt | Fma | FMulAdd | Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt
            | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum | Canonicalize | IsFpClass | FpToSiSat
            | FpToUiSat | Pow | PowI | Exp | Exp2 | Log | Log2 | Log10 | Sin | Cos | LdExp => {
                let width = self.width(scalar)?;
                Self::lanewise(args, |lane| Ok(self.float_intrinsic(which, flags, from, width, lane)))?
            }
            ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMax | ReduceSMin | ReduceUMax
            | ReduceUMin | ReduceFAdd | ReduceFMul | ReduceFMax | ReduceFMin => {
                let mut lanes = args.iter().flat_map(Val::lanes).cloned();
                let first = self.with_fast_math(lanes.next().unwrap_or(Val::Poison), flags, ty);
                lanes.try_fold(first, |sum, lane| self.reduce(which, flags, ty, [sum, lane]))?
            }
            VectorReverse => Val::List(args[0].lanes().iter().rev().cloned().collect()),
            Expect | ExpectWithProbability => args[0].clone(),
            _ => return Ok(None),
        }))
    }

    fn reduce(&self, which: Intrinsic, flags: Flags, ty: Type, pair: [Val; 2]) -> Res<Val> {
        use Intrinsic::*;
        let width = self.width(ty)?;
        let binary = |opcode| self.int_binary(opcode, Flags::empty(), &pair[0], &pair[1]);
        Ok(match which {
            ReduceAdd => binary(Opcode::Add)?,
            ReduceMul => binary(Opcode::Mul)?,
            ReduceAnd => binary(Opcode::And)?,
            ReduceOr => binary(Opcode::Or)?,
            ReduceXor => binary(Opcode::Xor)?,
            ReduceSMax => self.int_intrinsic(SMax, width, &pair),
            ReduceSMin => self.int_intrinsic(SMin, width, &pair),
            ReduceUMax => self.int_intrinsic(UMax, width, &pair),
            ReduceUMin => self.int_intrinsic(UMin, width, &pair),
            ReduceFAdd => self.float_arithmetic(Opcode::FAdd, flags, ty, &pair),
            ReduceFMul => self.float_arithmetic(Opcode::FMul, flags, ty, &pair),
            ReduceFMax => self.float_intrinsic(MaxNum, flags, ty, width, &pair),
            _ => self.float_intrinsic(MinNum, flags, ty, width, &pair),
        })
    }

    fn int_intrinsic(&self, which: Intrinsic, width: u32, lane: &[Val]) -> Val {
        use Intrinsic::*;
        let Some(args) = lane.iter().map(Val::scalar).collect::<Option<SmallVec<[&Scalar; 3]>>>() else {
            return Val::Poison;
        };
        let bits: SmallVec<[&Int; 3]> = args.iter().map(|arg| &arg.bits).collect();
        if args.iter().all(|arg| arg.is_known()) {
            return compute(which, width, &bits).map_or(Val::Poison, Val::from);
        }
        let doubt = args.iter().map(|arg| arg.doubt()).max().unwrap_or(Doubt::Bits);
        match which {
            Bswap => args[0].rearranged(Int::swap_bytes).into(),
            BitReverse => args[0].rearranged(Int::reverse_bits).into(),
            Abs | Ctlz | Cttz if bits[1].is_one() => Val::any(width, self.risk()),
            SShlSat | UShlSat => Val::any(width, self.risk()),
            _ => Val::any(width, doubt),
        }
    }
}

/// `None` is poison. Of an intrinsic `with.overflow` this is the flag.
fn compute(which: Intrinsic, width: u32, args: &[&Int]) -> Option<Int> {
    use Intrinsic::*;
    let (a, b) = (args[0], args[1.min(args.len() - 1)]);
    let pick = |first: bool| if first { a.clone() } else { b.clone() };
    let count = |count: u32| Int::new(width, count.into());
    let signed_limit = || if a.is_negative() { Int::signed_min(width) } else { Int::signed_max(width) };
    let amount = || b.to_u64().filter(|&amount| amount < width.into()).map(|amount| amount as u32);
    Some(match which {
        Abs if b.is_one() && a.is_signed_min() => return None,
        Ctlz | Cttz if b.is_one() && a.is_zero() => return None,
        Abs => a.abs(),
        SMax => pick(a.sgt(b)),
        SMin => pick(a.slt(b)),
        UMax => pick(a.ugt(b)),
        UMin => pick(a.ult(b)),
        SCmp => Int::from_i64(width, a.scmp(b) as i64),
        UCmp => Int::from_i64(width, a.ucmp(b) as i64),
        Ctpop => count(a.count_ones()),
        Ctlz => count(a.leading_zeros()),
        Cttz => count(a.trailing_zeros()),
        Bswap => a.swap_bytes(),
        BitReverse => a.reverse_bits(),
        Fshl | Fshr => match args[2].urem(&count(width))?.low_word() as u32 {
            0 => pick(which == Fshl),
            amount if which == Fshl => a.shl(amount).or(&b.lshr(width - amount)),
            amount => a.shl(width - amount).or(&b.lshr(amount)),
        },
        SAddSat if a.sadd_overflows(b) => signed_limit(),
        SSubSat if a.ssub_overflows(b) => signed_limit(),
        UAddSat if a.uadd_overflows(b) => Int::all_ones(width),
        USubSat if a.usub_overflows(b) => Int::zero(width),
        SAddSat | UAddSat => a.add(b),
        SSubSat | USubSat => a.sub(b),
        SShlSat if a.sign_bits() <= amount()? => signed_limit(),
        UShlSat if a.leading_zeros() < amount()? => Int::all_ones(width),
        SShlSat | UShlSat => a.shl(amount()?),
        SAddWithOverflow => Int::from_bool(a.sadd_overflows(b)),
        UAddWithOverflow => Int::from_bool(a.uadd_overflows(b)),
        SSubWithOverflow => Int::from_bool(a.ssub_overflows(b)),
        USubWithOverflow => Int::from_bool(a.usub_overflows(b)),
        SMulWithOverflow => Int::from_bool(a.smul_overflows(b)),
        _ => Int::from_bool(a.umul_overflows(b)),
    })
}
