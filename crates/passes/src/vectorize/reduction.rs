//! Phis that only accumulate, so that each lane can keep a partial result.

use inbounds_ir::{Flags, Float, FloatPredicate, Function, Inst, Intrinsic, Module, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use super::refusal::Refusal;
use crate::edit::Build;
use crate::edit::Builder;
use crate::loops::nest::{Nest, Shape};

#[derive(Clone, Copy, PartialEq)]
pub enum Combination {
    Binary(Opcode),
    Extreme(Intrinsic),
}

#[derive(Clone, Copy)]
pub struct Reduction {
    pub combination: Combination,
    /// The fast-math flags that all steps have.
    pub flags: Flags,
}

pub type Members = SmallVec<[Inst; 8]>;

/// Whether a loop's sums and products of floats must be computed as written, unless their flags say otherwise.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    AsWritten,
    /// The source asks for vectors, and so for another order.
    Any,
}

pub const NOT_A_REDUCTION: Refusal = "a value that is carried from turn to turn is neither a counter nor a reduction";
const IS_ORDERED: Refusal = "the floating-point operations of a reduction may not be reordered";

/// `minnum` or `maxnum`, for a select between the two sides of its own comparison.
fn float_extreme(f: &Function, select: Inst) -> Option<Intrinsic> {
    use FloatPredicate::*;
    let [condition, if_true, if_false] = f.matching(select.into(), Opcode::Select)?;
    let test = f.defined_by(condition, Opcode::FCmp).filter(|&test| f.has_one_use(test))?;
    let predicate = f.operation(test).float_predicate();
    let predicate = match f.operands(test) {
        sides if sides == [if_true, if_false] => predicate,
        sides if sides == [if_false, if_true] => predicate.swapped(),
        _ => return None,
    };
    match predicate {
        Olt | Ole | Ult | Ule => Some(Intrinsic::MinNum),
        Ogt | Oge | Ugt | Uge => Some(Intrinsic::MaxNum),
        _ => None,
    }
}

/// How a member adds to the running value. `None` for one that only chooses among running values.
fn step(m: &Module, f: &Function, inst: Inst, members: &Members) -> Result<Option<Combination>, Refusal> {
    use Intrinsic::*;
    let is_member = |value: &Value| value.as_inst().is_some_and(|inst| members.contains(&inst));
    let opcode = f.opcode(inst);
    let operands = f.operands(inst);
    let is_single = operands.iter().filter(|operand| is_member(operand)).count() == 1;
    Ok(Some(match opcode {
        Opcode::Phi if operands.iter().step_by(2).all(is_member) => return Ok(None),
        Opcode::Select if !is_member(&operands[0]) && operands[1..].iter().all(is_member) => return Ok(None),
        Opcode::FCmp if is_single && f.users(inst).all(|user| float_extreme(f, user).is_some()) => return Ok(None),
        Opcode::Select if is_member(&operands[0]) => {
            Combination::Extreme(float_extreme(f, inst).ok_or(NOT_A_REDUCTION)?)
        }
        _ if !is_single => return Err(NOT_A_REDUCTION),
        Opcode::Add | Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor | Opcode::FAdd | Opcode::FMul => {
            Combination::Binary(opcode)
        }
        Opcode::Sub if is_member(&operands[0]) => Combination::Binary(Opcode::Add),
        Opcode::FSub if is_member(&operands[0]) => Combination::Binary(Opcode::FAdd),
        _ => match f.intrinsic(m, inst) {
            Some(extreme @ (SMin | SMax | UMin | UMax | MinNum | MaxNum)) => Combination::Extreme(extreme),
            Some(FMulAdd) if is_member(&operands[3]) => Combination::Binary(Opcode::FAdd),
            _ => return Err(NOT_A_REDUCTION),
        },
    }))
}

impl Reduction {
    /// The reduction and all instructions of the loop that depend on `phi`. `None` if its next value is not among them.
    pub fn of(
        m: &Module,
        f: &Function,
        nest: &Nest,
        shape: Shape,
        phi: Inst,
        next: Value,
        order: Order,
    ) -> Result<Option<(Reduction, Members)>, Refusal> {
        let mut members = Members::from_slice(&[phi]);
        let mut index = 0;
        while let Some(&member) = members.get(index) {
            for user in f.users(member).filter(|&user| nest.loops.contains(shape.of, f.block_of(user))) {
                if !members.contains(&user) {
                    members.push(user);
                }
            }
            index += 1;
        }
        if !members.iter().any(|&member| next == member) {
            return Ok(None);
        }
        let mut combination = None;
        let mut flags = Flags::FAST;
        let mut compares_floats = false;
        for &member in &members[1..] {
            if let Some(own) = step(m, f, member, &members)? {
                if combination.replace(own).is_some_and(|other| other != own) {
                    return Err(NOT_A_REDUCTION);
                }
                flags &= f.operation(member).flags;
                compares_floats |= f.opcode(member) == Opcode::Select;
            }
        }
        let combination = combination.ok_or(NOT_A_REDUCTION)?;
        let needed = match combination {
            _ if !f.result_type(phi).is_float() => Flags::empty(),
            Combination::Binary(_) => Flags::REASSOC,
            Combination::Extreme(_) if compares_floats => Flags::NNAN | Flags::NSZ,
            // `minnum` and `maxnum` pass over NaNs in any order.
            Combination::Extreme(_) => flags & (Flags::NNAN | Flags::NSZ),
        };
        if order == Order::Any {
            flags |= Flags::REASSOC;
        }
        if flags.contains(needed) {
            Ok(Some((Reduction { combination, flags: needed }, members)))
        } else {
            Err(IS_ORDERED)
        }
    }

    /// What the other lanes start with, where they cannot all start with the first value.
    pub fn identity(self, m: &Module, ty: Type) -> Option<Value> {
        let float = |make: fn(_) -> Float| ty.float_kind().map(|kind| m.const_float(make(kind)));
        match self.combination {
            Combination::Binary(Opcode::Add | Opcode::Xor) => Some(m.zero(ty)),
            Combination::Binary(Opcode::Mul) => Some(m.int(ty, 1)),
            Combination::Binary(Opcode::FAdd) => float(|kind| Float::zero(kind).neg()),
            Combination::Binary(Opcode::FMul) => float(Float::one),
            _ => None,
        }
    }

    /// Combines the lanes of all `parts`.
    pub fn finish(self, b: &mut Builder, ty: Type, parts: &[Value]) -> Value {
        use Intrinsic::*;
        let vector = b.ty(parts[0]);
        let whole = parts[1..].iter().fold(parts[0], |so_far, &part| {
            let inst = match self.combination {
                Combination::Binary(opcode) => b.insert(Operation::new(opcode, vector), &[so_far, part]),
                Combination::Extreme(intrinsic) => b.call_intrinsic(intrinsic, vector, &[so_far, part]),
            };
            b.f.set_flags(inst, self.flags);
            inst.into()
        });
        let intrinsic = match self.combination {
            Combination::Binary(Opcode::Add) => ReduceAdd,
            Combination::Binary(Opcode::Mul) => ReduceMul,
            Combination::Binary(Opcode::And) => ReduceAnd,
            Combination::Binary(Opcode::Or) => ReduceOr,
            Combination::Binary(Opcode::Xor) => ReduceXor,
            Combination::Binary(Opcode::FAdd) => ReduceFAdd,
            Combination::Binary(_) => ReduceFMul,
            Combination::Extreme(SMin) => ReduceSMin,
            Combination::Extreme(SMax) => ReduceSMax,
            Combination::Extreme(UMin) => ReduceUMin,
            Combination::Extreme(UMax) => ReduceUMax,
            Combination::Extreme(MinNum) => ReduceFMin,
            Combination::Extreme(_) => ReduceFMax,
        };
        let start = if ty.is_float() { self.identity(b.m, ty) } else { None };
        let result =
            b.call_intrinsic(intrinsic, ty, &start.into_iter().chain([whole]).collect::<SmallVec<[Value; 2]>>());
        b.f.set_flags(result, self.flags);
        result.into()
    }
}
