//! The words of the language.

use inbounds_ir::{Flags, Intrinsic, Opcode};

use crate::{Op, STRICT, Test};

/// How the types of an operation's operands and result relate.
#[derive(Clone, Copy, PartialEq)]
pub enum Signature {
    Bits(u8),
    Numbers(u8),
    Floats(u8),
    /// Whether the operand, and whether the result, is a float.
    Cast(bool, bool),
    IntCompare,
    FloatCompare,
    Overflow,
    ThreeWay,
    Select,
    Freeze,
    /// Any number of operands of any types. Only a pattern has such operations.
    Open,
}

impl Signature {
    pub fn arity(self) -> u8 {
        match self {
            Signature::Bits(arity) | Signature::Numbers(arity) | Signature::Floats(arity) => arity,
            Signature::Cast(..) | Signature::Freeze => 1,
            Signature::Select => 3,
            _ => 2,
        }
    }
}

pub fn operation(word: &str) -> Option<Op> {
    let intrinsic = |name: &str| Intrinsic::from_name(format!("llvm.{name}").as_bytes());
    let op = match (Opcode::from_name(word.as_bytes()), word.strip_suffix(".overflow")) {
        (Some(opcode), _) => Op::Inst(opcode),
        (_, Some(stem)) => Op::Overflow(intrinsic(&format!("{stem}.with.overflow"))?),
        _ if word == "ftrunc" => Op::Call(Intrinsic::Trunc),
        _ => Op::Call(intrinsic(word)?),
    };
    signature(op).map(|_| op)
}

pub fn signature(op: Op) -> Option<Signature> {
    use Intrinsic::*;
    use Signature::*;
    Some(match op {
        Op::Inst(Opcode::And | Opcode::Or | Opcode::Xor) => Bits(2),
        Op::Inst(opcode) if opcode.is_int_binary() => Numbers(2),
        Op::Inst(opcode) if opcode.is_binary() => Floats(2),
        Op::Inst(Opcode::FNeg) => Floats(1),
        Op::Inst(Opcode::Trunc | Opcode::ZExt | Opcode::SExt) => Cast(false, false),
        Op::Inst(Opcode::FpTrunc | Opcode::FpExt) => Cast(true, true),
        Op::Inst(Opcode::FpToSi | Opcode::FpToUi) => Cast(true, false),
        Op::Inst(Opcode::SiToFp | Opcode::UiToFp) => Cast(false, true),
        Op::Inst(Opcode::ICmp) => IntCompare,
        Op::Inst(Opcode::FCmp) => FloatCompare,
        Op::Inst(Opcode::Select) => Select,
        Op::Inst(Opcode::Freeze) => Freeze,
        Op::Call(Abs | Ctpop | Ctlz | Cttz | Bswap | BitReverse) => Numbers(1),
        Op::Call(SMin | SMax | UMin | UMax | SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat) => Numbers(2),
        Op::Call(Fshl | Fshr) => Numbers(3),
        Op::Call(SCmp | UCmp) => ThreeWay,
        Op::Call(FAbs | Canonicalize | Sqrt | Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt) => Floats(1),
        Op::Call(CopySign | MinNum | MaxNum | Minimum | Maximum) => Floats(2),
        Op::Call(Fma | FMulAdd) => Floats(3),
        Op::Overflow(intrinsic) if intrinsic != Other => Overflow,
        _ => return None,
    })
}

pub fn flag(word: &str) -> Option<Flags> {
    match word {
        "nw" => Some(Flags::NUW | Flags::NSW),
        "strict" => Some(STRICT),
        _ => Flags::from_keyword(word),
    }
}

/// The flags that the verifier accepts on an operation.
pub fn allowed_flags(op: Op) -> Flags {
    match op {
        Op::Inst(opcode) => opcode.allowed_flags(),
        _ if op.takes_strict() => STRICT,
        _ if matches!(signature(op), Some(Signature::Floats(_))) => Flags::FAST,
        _ => Flags::empty(),
    }
}

pub fn test(word: &str) -> Option<(Test, u8)> {
    Some(match word {
        "pow2" => (Test::PowerOfTwo, 1),
        "pow2_or_zero" => (Test::PowerOfTwoOrZero, 1),
        "no_common_bits" => (Test::Disjoint, 2),
        "not_poison" => (Test::NotPoison, 1),
        "not_undef" => (Test::NotUndef, 1),
        "narrower" => (Test::Narrower, 2),
        "low_mask" => (Test::LowMask, 1),
        "invertible" => (Test::Invertible, 1),
        "varies" => (Test::Varies, 1),
        "prefers" => (Test::Prefers, 2),
        _ => return None,
    })
}

/// The slot of a predicate variable, and the set of integer predicates that it stands for.
pub fn predicate_variable(word: &str) -> Option<(u8, u16)> {
    const EQUALITY: u16 = 0b11;
    const UNSIGNED: u16 = 0b1111 << 2;
    const SIGNED: u16 = 0b1111 << 6;
    Some(match word {
        "P" => (0, u16::MAX),
        "Q" => (1, u16::MAX),
        "EQ" => (0, EQUALITY),
        "U" => (0, UNSIGNED),
        "S" => (0, SIGNED),
        "UE" => (0, UNSIGNED | EQUALITY),
        "SE" => (0, SIGNED | EQUALITY),
        _ => return None,
    })
}

/// The precedence of an infix operator, its instruction and its predicate.
pub fn infix(token: &str) -> Option<(u8, Opcode, &'static str)> {
    use Opcode::*;
    Some(match token {
        "||" => (1, Or, ""),
        "==" => (2, ICmp, "eq"),
        "!=" => (2, ICmp, "ne"),
        "<u" => (2, ICmp, "ult"),
        "<=u" => (2, ICmp, "ule"),
        ">u" => (2, ICmp, "ugt"),
        ">=u" => (2, ICmp, "uge"),
        "<s" => (2, ICmp, "slt"),
        "<=s" => (2, ICmp, "sle"),
        ">s" => (2, ICmp, "sgt"),
        ">=s" => (2, ICmp, "sge"),
        "|" => (3, Or, ""),
        "^" => (4, Xor, ""),
        "&" => (5, And, ""),
        "<<" => (6, Shl, ""),
        ">>u" => (6, LShr, ""),
        ">>s" => (6, AShr, ""),
        "+" => (7, Add, ""),
        "-" => (7, Sub, ""),
        "*" => (8, Mul, ""),
        "/u" => (8, UDiv, ""),
        "/s" => (8, SDiv, ""),
        "%u" => (8, URem, ""),
        "%s" => (8, SRem, ""),
        _ => return None,
    })
}
