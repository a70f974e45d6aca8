//! The classes that a floating-point value may be in.

use inbounds_ir::{AttrKind, Constant, Flags, Float, FloatKind, FloatPredicate, Inst, Intrinsic, Opcode, Value};

use super::Query;
use crate::constrained::{Constrained, Plain};
use crate::float_classes::{Classes, Flush};

/// How many uses are searched for comparisons that are known to hold.
const USE_BUDGET: usize = 8;

/// The classes that fast-math flags rule out, for operands and results alike.
pub fn excluded_by(flags: Flags) -> Classes {
    let when = |flag, classes| if flags.contains(flag) { classes } else { Classes::empty() };
    when(Flags::NNAN, Classes::NAN) | when(Flags::NINF, Classes::INF)
}

impl Query<'_> {
    /// A floating-point constant, or the one in all lanes that are not poison.
    pub fn float(self, value: Value) -> Option<Float> {
        if value.is_local() { None } else { self.m.as_float(self.lane(value)) }
    }

    fn float_kind(self, value: Value) -> Option<FloatKind> {
        self.m.scalar_type(self.ty(value)).float_kind()
    }

    /// Whether arithmetic may take a subnormal value of this type for zero.
    pub fn may_flush(self, value: Value) -> bool {
        self.float_kind(value).is_none_or(|kind| Flush::modes(self.m, self.f, kind) != [Flush::Never; 2])
    }

    /// The classes of an operand as arithmetic sees it.
    pub fn operand_classes(self, value: Value) -> Classes {
        let classes = self.float_classes(value);
        if classes.intersects(Classes::SUBNORMAL) && self.may_flush(value) { classes.flushed() } else { classes }
    }

    pub fn float_classes(self, value: Value) -> Classes {
        if !value.is_local() {
            return match self.m.constant(self.m.splat_lane(value)) {
                Some(Constant::Float(float)) => Classes::of(float),
                Some(Constant::Poison) => Classes::empty(),
                Some(Constant::Aggregate(lanes)) if self.ty(value).is_vector() => {
                    lanes.iter().map(|&lane| self.float_classes(lane)).collect()
                }
                _ => Classes::all(),
            };
        }
        let mut classes = Classes::all();
        if let Some(inst) = value.as_inst() {
            let flags = self.f.operation(inst).flags;
            classes =
                self.deeper().and_then(|inner| inner.computed_classes(inst)).unwrap_or(classes) - excluded_by(flags);
            if flags.contains(Flags::NSZ) {
                classes = classes.with_if(Classes::ZERO, Classes::ZERO);
            }
        }
        for excluded in self.attributes(value).filter_map(|set| set.int(AttrKind::NoFpClass)) {
            classes -= Classes::from_bits_truncate(excluded as u16);
        }
        if self.at.is_some() && self.depth <= 2 { classes & self.tested_classes(value, true) } else { classes }
    }

    /// What the tests of `value` that are known to hold leave.
    fn tested_classes(self, value: Value, look_further: bool) -> Classes {
        self.f.users(value).take(USE_BUDGET).filter(|&user| Some(user) != self.at).fold(
            Classes::all(),
            |classes, user| {
                let allowed = match self.f.intrinsic(self.m, user) {
                    Some(Intrinsic::FAbs) if look_further => {
                        Some(self.tested_classes(user.into(), false).difference(Classes::NEGATIVE).with_either_sign())
                    }
                    None if self.f.opcode(user) != Opcode::FCmp => None,
                    _ => self.known_truth(user.into()).map(|holds| self.classes_if(user.into(), holds, value)),
                };
                classes & allowed.unwrap_or(classes)
            },
        )
    }

    /// The classes that `value` may be in if `condition` has the value `holds`.
    pub fn classes_if(self, condition: Value, holds: bool, value: Value) -> Classes {
        if let Some((Intrinsic::IsFpClass, &[tested, mask])) = self.as_intrinsic(condition) {
            let mask = Classes::from_bits_truncate(self.m.as_u64(mask).unwrap_or(0) as u16);
            return if tested != value {
                Classes::all()
            } else if holds {
                mask
            } else {
                !mask
            };
        }
        let Some((predicate, left, right)) = self.as_fcmp(condition) else { return Classes::all() };
        let predicate = if holds { predicate } else { predicate.inverse() };
        let (predicate, left, right) =
            if right == value { (predicate.swapped(), right, left) } else { (predicate, left, right) };
        let allowed = match self.float(right) {
            Some(constant) => Classes::satisfying(predicate, constant, self.may_flush(value)),
            None if predicate.holds_for(None) => Classes::all(),
            None => !Classes::NAN,
        };
        match self.as_intrinsic(left) {
            _ if left == value => allowed,
            Some((Intrinsic::FAbs, &[inner])) if inner == value => (allowed - Classes::NEGATIVE).with_either_sign(),
            _ => Classes::all(),
        }
    }

    pub fn as_fcmp(self, value: Value) -> Option<(FloatPredicate, Value, Value)> {
        let inst = self.f.defined_by(value, Opcode::FCmp)?;
        Some((self.f.operation(inst).float_predicate(), self.f.operand(inst, 0), self.f.operand(inst, 1)))
    }

    fn computed_classes(self, inst: Inst) -> Option<Classes> {
        let operation = self.f.operation(inst);
        let operands = self.f.operands(inst);
        let classes = match operation.opcode {
            Opcode::FNeg => return Some(self.float_classes(operands[0]).negated()),
            Opcode::Select => {
                let arm = |value: Value, holds| {
                    self.float_classes(value)
                        & if self.is_not_undef(value) {
                            self.classes_if(operands[0], holds, value)
                        } else {
                            Classes::all()
                        }
                };
                return Some(arm(operands[1], true) | arm(operands[2], false));
            }
            Opcode::Phi => {
                let incoming = self.f.incoming(inst);
                if incoming.len() > super::bits::PHI_LIMIT {
                    return None;
                }
                return incoming
                    .filter(|&(value, _)| value != inst)
                    .map(|(value, from)| Some(self.across_edge(from)?.float_classes(value)))
                    .collect();
            }
            Opcode::ExtractElement => return Some(self.float_classes(operands[0])),
            Opcode::InsertElement | Opcode::ShuffleVector => {
                return Some(self.float_classes(operands[0]) | self.float_classes(operands[1]));
            }
            Opcode::UiToFp | Opcode::SiToFp => {
                let kind = self.float_kind(inst.into())?;
                let signed = operation.opcode == Opcode::SiToFp;
                let magnitude_bits = self.m.scalar_type(self.ty(operands[0])).int_width()? - u32::from(signed);
                let fits = magnitude_bits < if kind == FloatKind::Half { 16 } else { 128 };
                let magnitudes = Classes::POS_NORMAL | if fits { Classes::empty() } else { Classes::POS_INF };
                return Some(Classes::POS_ZERO | if signed { magnitudes.with_either_sign() } else { magnitudes });
            }
            Opcode::FpExt => self
                .operand_classes(operands[0])
                .with_if(Classes::POS_SUBNORMAL, Classes::POS_NORMAL)
                .with_if(Classes::NEG_SUBNORMAL, Classes::NEG_NORMAL),
            Opcode::FpTrunc => any_size(self.operand_classes(operands[0])),
            Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv | Opcode::FRem => {
                let a = self.operand_classes(operands[0]);
                let b = self.operand_classes(operands[1]);
                let is_square =
                    operation.opcode == Opcode::FMul && operands[0] == operands[1] && self.is_not_undef(operands[0]);
                if is_square { Classes::POSITIVE | a & Classes::NAN } else { arithmetic(operation.opcode, a, b) }
            }
            Opcode::Call => match self.as_intrinsic(inst.into())? {
                (Intrinsic::FAbs, &[x]) => return Some(self.float_classes(x).magnitudes()),
                (Intrinsic::CopySign, &[x, sign]) => {
                    let magnitudes = self.float_classes(x).magnitudes();
                    let sign = self.float_classes(sign);
                    let side = |wanted: Classes, classes| {
                        if sign.intersects(wanted | Classes::NAN) { classes } else { Classes::empty() }
                    };
                    return Some(side(Classes::POSITIVE, magnitudes) | side(Classes::NEGATIVE, magnitudes.negated()));
                }
                (Intrinsic::VectorReverse, &[x]) => return Some(self.float_classes(x)),
                (Intrinsic::Other, args) => self.rare_classes(inst, args)?,
                (intrinsic, args) => self.intrinsic_classes(intrinsic, args)?,
            },
            _ => return None,
        };
        let classes = classes.with_if(Classes::NAN, Classes::NAN);
        Some(if self.may_flush(inst.into()) { classes.flushed() } else { classes })
    }

    fn rare_classes(self, inst: Inst, args: &[Value]) -> Option<Classes> {
        if let Some(call) = Constrained::of(self.m, self.f, inst) {
            return match call.plain {
                Plain::Inst(Opcode::UiToFp) => Some(Classes::POSITIVE - Classes::POS_SUBNORMAL),
                Plain::Inst(Opcode::SiToFp) => Some(!(Classes::NAN | Classes::SUBNORMAL | Classes::NEG_ZERO)),
                Plain::Inst(opcode) if opcode.is_binary() && call.rounds_to_nearest() => {
                    Some(arithmetic(opcode, self.operand_classes(args[0]), self.operand_classes(args[1])))
                }
                Plain::Call(Intrinsic::Sqrt) => self.intrinsic_classes(Intrinsic::Sqrt, call.args),
                _ => None,
            };
        }
        match crate::intrinsics::rare_stem(self.m, self.f, inst)? {
            "arithmetic.fence" => Some(self.float_classes(args[0])),
            "exp10" | "cosh" => self.intrinsic_classes(Intrinsic::Exp, args),
            _ => None,
        }
    }

    fn intrinsic_classes(self, intrinsic: Intrinsic, args: &[Value]) -> Option<Classes> {
        use Intrinsic::*;
        let x = self.operand_classes(*args.first().filter(|&&arg| self.float_kind(arg).is_some())?);
        let nan_if = |test: Classes| if x.intersects(test | Classes::NAN) { Classes::NAN } else { Classes::empty() };
        let numbers = !Classes::NAN;
        Some(match intrinsic {
            Canonicalize => x,
            Sqrt => {
                (x - Classes::BELOW_ZERO).with_if(Classes::POS_SUBNORMAL, Classes::POS_NORMAL)
                    | nan_if(Classes::BELOW_ZERO)
            }
            Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt => {
                (any_size(x - Classes::INF) - Classes::SUBNORMAL - Classes::INF) | x & Classes::INF
            }
            Exp | Exp2 => Classes::POSITIVE | nan_if(Classes::empty()),
            Log | Log2 | Log10 => {
                let ends = x & Classes::POS_INF
                    | if x.intersects(Classes::ZERO) { Classes::NEG_INF } else { Classes::empty() };
                (numbers - Classes::INF) | ends | nan_if(Classes::BELOW_ZERO)
            }
            Sin | Cos => (numbers - Classes::INF) | nan_if(Classes::INF),
            LdExp => any_size(x),
            PowI if self.int(args[1]).is_some_and(|power| !power.get_bit(0)) || !x.intersects(Classes::NEGATIVE) => {
                Classes::POSITIVE | Classes::NAN
            }
            Fma | FMulAdd => {
                let is_square = args[0] == args[1] && self.is_not_undef(args[0]);
                let product = if is_square {
                    Classes::POSITIVE | nan_if(Classes::empty())
                } else {
                    arithmetic(Opcode::FMul, x, self.operand_classes(args[1]))
                };
                // The product is not rounded first, so a sum just below zero can underflow.
                arithmetic(Opcode::FAdd, product, self.operand_classes(args[2]))
                    .with_if(Classes::BELOW_ZERO, Classes::NEG_ZERO)
            }
            MinNum | MaxNum | MinimumNum | MaximumNum | Minimum | Maximum => {
                let y = self.operand_classes(args[1]);
                let keeps_nan = matches!(intrinsic, Minimum | Maximum);
                let is_max = matches!(intrinsic, MaxNum | MaximumNum | Maximum);
                let beaten = |by: Classes| {
                    let loses = |class: &Classes| {
                        class.outcomes(by - Classes::NAN, None)
                            == if is_max { FloatPredicate::Olt } else { FloatPredicate::Ogt } as u8
                    };
                    if keeps_nan || !by.intersects(Classes::NAN) {
                        numbers.iter().filter(loses).collect()
                    } else {
                        Classes::empty()
                    }
                };
                let may_be_nan = if keeps_nan {
                    (x | y).intersects(Classes::NAN)
                } else {
                    x.intersects(Classes::NAN) && y.intersects(Classes::NAN)
                };
                (x | y) - beaten(x) - beaten(y) - if may_be_nan { Classes::empty() } else { Classes::NAN }
            }
            _ => return None,
        })
    }
}

/// The same signs, with any magnitude that scaling or rounding may give.
fn any_size(classes: Classes) -> Classes {
    let finite = Classes::POS_NORMAL | Classes::POS_SUBNORMAL;
    classes.with_if(finite, Classes::POSITIVE).with_if(finite.negated(), Classes::NEGATIVE)
}

fn arithmetic(opcode: Opcode, a: Classes, b: Classes) -> Classes {
    let both = |first: Classes, second: Classes| a.intersects(first) && b.intersects(second);
    let when = |holds: bool, classes: Classes| if holds { classes } else { Classes::empty() };
    let (invalid, results) = match opcode {
        Opcode::FSub => return arithmetic(Opcode::FAdd, a, b.negated()),
        Opcode::FAdd => {
            let signs = Classes::POSITIVE | when((a | b).intersects(Classes::BELOW_ZERO), Classes::BELOW_ZERO);
            let signs = signs
                - when(
                    !(a | b).intersects(Classes::POSITIVE - Classes::POS_ZERO),
                    Classes::POSITIVE - Classes::POS_ZERO,
                );
            (
                both(Classes::POS_INF, Classes::NEG_INF) || both(Classes::NEG_INF, Classes::POS_INF),
                signs | a & b & Classes::NEG_ZERO,
            )
        }
        Opcode::FRem => (a.intersects(Classes::INF) || b.intersects(Classes::ZERO), any_size(a) - Classes::INF),
        _ => {
            let positive = Classes::POSITIVE;
            let negative = Classes::NEGATIVE;
            let signs = when(both(positive, positive) || both(negative, negative), positive)
                | when(both(positive, negative) || both(negative, positive), negative);
            let (with_zero, with_inf) =
                if opcode == Opcode::FMul { (Classes::INF, Classes::ZERO) } else { (Classes::ZERO, Classes::INF) };
            (both(Classes::ZERO, with_zero) || both(Classes::INF, with_inf), signs)
        }
    };
    results | when(invalid || (a | b).intersects(Classes::NAN), Classes::NAN)
}
