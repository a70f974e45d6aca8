//! The instructions and intrinsics whose result depends on their operands alone.

mod cast;
mod float;
mod int;
mod intrinsic;

use std::cell::Cell;

pub use cast::Packed;
pub use float::{class_of, to_float};
use inbounds_ir::{Context, Flags, Int, Opcode, Operation, Type, TypeKind};
pub use int::compare;
use smallvec::SmallVec;

use crate::stop::{Res, Stop, undefined, unsupported};
use crate::value::{Doubt, Scalar, Val};

/// The most scalars in one value.
const MAX_LEAVES: u64 = 1 << 20;

/// How the choices that the language leaves open are made.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mode {
    /// Any choice will do. Only `undef` is tracked, to report the uses of it that are undefined.
    Run,
    /// The code before a transformation: every open choice gives unknown bits.
    Source,
    /// The code after it: one seeded choice is enough to show that it is wrong.
    Target,
}

pub struct Evaluator<'m> {
    pub context: &'m Context,
    pub mode: Mode,
    /// Whether denormal numbers may be flushed to zero.
    pub may_flush: bool,
    seed: u64,
    choices: Cell<u64>,
}

impl<'m> Evaluator<'m> {
    #[inline]
    pub fn new(context: &'m Context, mode: Mode, seed: u64) -> Self {
        Evaluator { context, mode, may_flush: false, seed, choices: Cell::new(seed) }
    }

    pub fn choose(&self, width: u32) -> Int {
        let mut rng = fastrand::Rng::with_seed(self.choices.get());
        self.choices.set(rng.u64(..));
        match rng.u8(..4) {
            0 => Int::zero(width),
            1 => Int::all_ones(width),
            _ => Int::new(width, rng.u64(..)),
        }
    }

    /// What uninitialized memory holds. It is rarely read, so it does not count as a choice.
    pub fn garbage(&self) -> u8 {
        (self.seed >> 32) as u8 | 1
    }

    /// Whether other choices than those made could have given another outcome.
    pub fn has_chosen(&self) -> bool {
        self.choices.get() != self.seed
    }

    /// Stops because unknown bits decide whether behaviour is defined.
    pub fn doubtful<T>(&self, reason: &str) -> Res<T> {
        if self.mode == Mode::Run { undefined(reason) } else { Stop::Uncertain.err() }
    }

    /// The doubt of a result that some choice of the unknown bits would make poison.
    pub fn risk(&self) -> Doubt {
        if self.mode == Mode::Run { Doubt::Undef } else { Doubt::Poison }
    }

    /// A value that must be neither poison nor unknown, as `role` says.
    #[inline]
    pub fn definite<'v>(&self, value: &'v Val, role: &str) -> Res<&'v Scalar> {
        match value {
            Val::Scalar(scalar) if scalar.is_known() => Ok(scalar),
            Val::Scalar(_) => self.doubtful(&format!("{role} is undef")),
            _ => undefined(format!("{role} is poison")),
        }
    }

    /// The bits of a scalar type.
    #[inline]
    pub fn width(&self, ty: Type) -> Res<u32> {
        if let Some(width) = ty.int_width() {
            Ok(width)
        } else if let Some(space) = ty.address_space() {
            let width = self.context.layout.pointer_bits(space);
            if width > 64 { unsupported("pointers of more than 64 bits") } else { Ok(width) }
        } else {
            ty.float_kind().map_or_else(|| unsupported("a value of a target's own type"), |kind| Ok(kind.bits()))
        }
    }

    /// The number of members of a vector or an aggregate. `vscale` is 1.
    pub fn len(&self, ty: Type) -> Option<u64> {
        match self.context.kind(ty) {
            TypeKind::Vector { len, .. } => Some(len.into()),
            _ => self.context.member_count(ty),
        }
    }

    /// A value of any type, from its scalars.
    pub fn build(&self, ty: Type, leaf: &mut dyn FnMut(Type, u32) -> Res<Val>) -> Res<Val> {
        self.build_within(ty, leaf, &mut { MAX_LEAVES })
    }

    fn build_within(&self, ty: Type, leaf: &mut dyn FnMut(Type, u32) -> Res<Val>, room: &mut u64) -> Res<Val> {
        if matches!(ty, Type::VOID | Type::TOKEN | Type::METADATA | Type::LABEL) {
            return Ok(Val::NOTHING);
        }
        let Some(len) = self.len(ty) else { return leaf(ty, self.width(ty)?) };
        let Some(left) = room.checked_sub(len) else { return Stop::Limit("the size of one value").err() };
        *room = left;
        let member = |index| self.build_within(self.context.member_type(ty, index).unwrap_or(ty), leaf, room);
        Ok(Val::List((0..len).map(member).collect::<Res<_>>()?))
    }

    pub fn poison(&self, ty: Type) -> Res<Val> {
        self.build(ty, &mut |_, _| Ok(Val::Poison))
    }

    pub fn undef(&self, ty: Type) -> Res<Val> {
        self.build(ty, &mut |_, width| {
            Ok(if self.mode == Mode::Target { self.choose(width).into() } else { Val::any(width, Doubt::Undef) })
        })
    }

    pub fn unknown(&self, ty: Type, doubt: Doubt) -> Res<Val> {
        self.build(ty, &mut |_, width| Ok(Val::any(width, doubt)))
    }

    /// Applies `scalar` to each lane. Operands that are not vectors take part in every lane.
    #[inline]
    pub fn lanewise(operands: &[Val], mut scalar: impl FnMut(&[Val]) -> Res<Val>) -> Res<Val> {
        let Some(vector) = operands.iter().find(|operand| matches!(operand, Val::List(_))) else {
            return scalar(operands);
        };
        let lane = |index| scalar(&operands.iter().map(|all| all.lane(index).clone()).collect::<SmallVec<[_; 4]>>());
        Ok(Val::List((0..vector.lanes().len()).map(lane).collect::<Res<_>>()?))
    }

    /// A pure instruction, short of those that need to know about objects. `from` is the first operand's type.
    pub fn instruction(&self, operation: &Operation, operands: &[Val], from: Type) -> Res<Val> {
        use Opcode::*;
        let Operation { opcode, flags, ty, .. } = *operation;
        let scalar_type = |ty| self.context.scalar_type(ty);
        match opcode {
            _ if opcode.is_int_binary() => {
                Self::lanewise(operands, |lane| self.int_binary(opcode, flags, &lane[0], &lane[1]))
            }
            FAdd | FSub | FMul | FDiv | FRem | FNeg => {
                Self::lanewise(operands, |lane| Ok(self.float_arithmetic(opcode, flags, scalar_type(ty), lane)))
            }
            BitCast => self.bit_cast(&operands[0], from, ty),
            _ if opcode.is_cast() => {
                Self::lanewise(operands, |lane| self.cast(opcode, flags, &lane[0], scalar_type(from), scalar_type(ty)))
            }
            ICmp => Self::lanewise(operands, |lane| Ok(compare(operation.predicate(), flags, &lane[0], &lane[1]))),
            FCmp => Self::lanewise(operands, |lane| {
                Ok(self.float_compare(operation.float_predicate(), flags, scalar_type(from), lane))
            }),
            Select => {
                let chosen = match &operands[0] {
                    Val::List(_) => Self::lanewise(operands, |lane| self.select(lane, scalar_type(ty)))?,
                    _ => self.select(operands, ty)?,
                };
                Ok(self.with_fast_math(chosen, flags, ty))
            }
            Freeze => self.freeze(&operands[0], ty),
            ExtractElement => match &operands[1] {
                Val::Scalar(index) if !index.is_known() => self.unknown(ty, self.risk()),
                index => Ok(position(index, &operands[0]).map_or(Val::Poison, |at| operands[0].lane(at).clone())),
            },
            InsertElement => match &operands[2] {
                Val::Scalar(index) if !index.is_known() => self.unknown(ty, self.risk()),
                index => match position(index, &operands[0]) {
                    Some(at) => Ok(replaced(&operands[0], &[at], &operands[1])),
                    None => self.poison(ty),
                },
            },
            ShuffleVector => {
                let (first, second) = (operands[0].lanes(), operands[1].lanes());
                let pick = |index: &Val| {
                    let index = index.scalar().filter(|index| index.is_known())?.bits.low_word() as usize;
                    first.get(index).or_else(|| second.get(index - first.len())).cloned()
                };
                Ok(Val::List(operands[2].lanes().iter().map(|index| pick(index).unwrap_or(Val::Poison)).collect()))
            }
            ExtractValue => Ok(path(&operands[1..]).iter().fold(&operands[0], |value, &at| value.lane(at)).clone()),
            InsertValue => Ok(replaced(&operands[0], &path(&operands[2..]), &operands[1])),
            _ => unsupported(format!("the instruction '{}'", opcode.name())),
        }
    }

    fn select(&self, operands: &[Val], ty: Type) -> Res<Val> {
        let Val::Scalar(condition) = &operands[0] else { return self.poison(ty) };
        if condition.is_known() {
            return Ok(operands[if condition.bits.is_zero() { 2 } else { 1 }].clone());
        }
        match (&operands[1], &operands[2]) {
            (Val::Scalar(a), Val::Scalar(b)) => {
                let doubt = condition.doubt().max(a.doubt()).max(b.doubt());
                if a.object != b.object || (a.object.is_some() && a.bits != b.bits) || doubt == Doubt::Poison {
                    return self.unknown(ty, doubt);
                }
                let mask = a.mask().or(&b.mask()).or(&a.bits.xor(&b.bits));
                Ok(Scalar { object: a.object, ..Scalar::masked(a.bits.clone(), mask, doubt) }.into())
            }
            _ => self.unknown(ty, self.risk()),
        }
    }

    fn freeze(&self, value: &Val, ty: Type) -> Res<Val> {
        Ok(match (value, self.mode) {
            (Val::List(members), _) => {
                let freeze = |(member, index)| self.freeze(member, self.context.member_type(ty, index).unwrap_or(ty));
                Val::List(members.iter().zip(0..).map(freeze).collect::<Res<_>>()?)
            }
            (Val::Poison, Mode::Run) => Val::int(self.width(ty)?, 0),
            (Val::Poison, Mode::Source) => Val::any(self.width(ty)?, Doubt::Bits),
            (Val::Poison, Mode::Target) => self.choose(self.width(ty)?).into(),
            (Val::Scalar(scalar), Mode::Run) => Scalar { unknown: None, ..scalar.clone() }.into(),
            (Val::Scalar(scalar), _) if scalar.doubt() == Doubt::Bits => value.clone(),
            (Val::Scalar(scalar), _) => Scalar::masked(scalar.bits.clone(), scalar.mask(), Doubt::Bits).into(),
        })
    }

    /// Applies the fast-math flags of a `select`, a `phi` or a call to the value that passes through it.
    #[inline]
    pub fn with_fast_math(&self, value: Val, flags: Flags, ty: Type) -> Val {
        if !flags.intersects(Flags::NNAN | Flags::NINF | Flags::NSZ) {
            return value;
        }
        match (&value, ty.float_kind()) {
            (Val::Scalar(scalar), Some(kind)) => self.flagged(scalar.clone(), flags, kind),
            (Val::List(members), _) => {
                let ty = self.context.member_type(ty, 0).unwrap_or(ty);
                Val::List(members.iter().map(|member| self.with_fast_math(member.clone(), flags, ty)).collect())
            }
            _ => value,
        }
    }
}

fn position(index: &Val, vector: &Val) -> Option<usize> {
    usize::try_from(index.scalar()?.bits.to_u64()?).ok().filter(|&at| at < vector.lanes().len())
}

fn path(indices: &[Val]) -> SmallVec<[usize; 4]> {
    indices.iter().filter_map(Val::scalar).map(|index| index.bits.low_word() as usize).collect()
}

fn replaced(whole: &Val, path: &[usize], member: &Val) -> Val {
    let Some((&at, rest)) = path.split_first() else { return member.clone() };
    let keep_or_replace =
        |(index, old): (usize, &Val)| if index == at { replaced(old, rest, member) } else { old.clone() };
    Val::List(whole.lanes().iter().enumerate().map(keep_or_replace).collect())
}
