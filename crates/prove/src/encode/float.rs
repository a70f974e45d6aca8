//! Floating-point operations on the bits of IEEE numbers, with the freedom that NaNs and fast-math flags leave.

use inbounds_ir::{AttrKind, Flags, Float, FloatKind, FloatPredicate, Int, Intrinsic, Opcode, Operation, Sym, Type};

use super::{Encoder, int, lane_types};
use crate::smt::{FloatOp, Term};
use crate::world::{Lane, Origin, Res, unsupported};

/// The flags that allow another result than the exact one.
const INEXACT: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

#[derive(Clone, Copy)]
pub(super) struct Number {
    pub bits: Term,
    pub kind: FloatKind,
}

impl Number {
    pub fn of(bits: Term, ty: Type) -> Res<Number> {
        match ty.float_kind() {
            Some(FloatKind::X87 | FloatKind::PpcDoubleDouble) | None => {
                unsupported("a floating-point format that is not IEEE's")
            }
            Some(kind) => Ok(Number { bits, kind }),
        }
    }

    fn with(self, bits: Term) -> Number {
        Number { bits, ..self }
    }

    fn fraction_bits(self) -> u32 {
        self.kind.precision() - 1
    }

    fn fraction(self) -> Term {
        self.bits.exact().extract(0, self.fraction_bits())
    }

    fn exponent(self) -> Term {
        self.bits.number().extract(self.fraction_bits(), self.kind.bits() - self.kind.precision())
    }

    /// Of a NaN, it tells only that it is one.
    fn magnitude(self) -> Term {
        self.bits.number().extract(0, self.kind.bits() - 1)
    }

    fn infinity(self) -> Term {
        Term::constant(Float::infinity(self.kind).to_int_bits().trunc(self.kind.bits() - 1))
    }

    fn is_nan(self) -> Term {
        self.infinity().ult(self.magnitude())
    }

    fn is_signaling(self) -> Term {
        self.is_nan() & !self.fraction().sign()
    }

    fn is_infinite(self) -> Term {
        self.magnitude().equals(self.infinity())
    }

    fn is_zero(self) -> Term {
        self.magnitude().is(0)
    }

    fn is_negative(self) -> Term {
        self.bits.number().sign()
    }

    fn with_sign(self, sign: impl Fn(Term) -> Term) -> Number {
        let change = |bits: Term| sign(bits.sign()).concat(bits.extract(0, bits.width() - 1));
        self.with(change(self.bits.exact()).same_number(change(self.bits.number())))
    }

    /// For numbers that are no NaNs. -0 is less than +0.
    fn is_below(self, other: Number) -> Term {
        let (a, b) = (self.magnitude(), other.magnitude());
        self.is_negative().select(!other.is_negative() | b.ult(a), !other.is_negative() & a.ult(b))
    }

    fn compare(self, predicate: FloatPredicate, other: Number) -> Term {
        let is_unordered = self.is_nan() | other.is_nan();
        let is_equal = self.bits.number().equals(other.bits.number()) | (self.is_zero() & other.is_zero());
        let [equal, greater, less, unordered] = [1, 2, 4, 8].map(|member| Term::bool(predicate as u8 & member != 0));
        is_unordered.select(unordered, is_equal.select(equal, self.is_below(other).select(less, greater)))
    }

    /// `classes` is the mask of `llvm.is.fpclass` and `nofpclass`.
    pub fn is_in(self, classes: u64) -> Term {
        let is_tiny = self.exponent().is(0);
        let is_normal = !is_tiny & !self.exponent().is(-1);
        let has = |bit: u32| Term::bool(classes >> bit & 1 != 0);
        let sizes = [self.is_zero(), is_tiny & !self.is_zero(), is_normal, self.is_infinite()];
        let is_number = sizes
            .into_iter()
            .zip(0..)
            .map(|(is_it, rank)| is_it & self.is_negative().select(has(5 - rank), has(6 + rank)));
        Term::any(is_number) | (self.is_nan() & self.fraction().sign().select(has(1), has(0)))
    }

    fn breaks(self, flags: Flags) -> Term {
        (Term::bool(flags.contains(Flags::NNAN)) & self.is_nan())
            | (Term::bool(flags.contains(Flags::NINF)) & self.is_infinite())
    }

    /// The integer part, and whether it fits.
    fn to_int(self, width: u32, is_signed: bool) -> (Term, Term) {
        let wide = width + self.kind.precision() + 17;
        let bias = (1 << (self.exponent().width() - 1)) - 1;
        let power = self.exponent().zext(wide) - Term::int(wide, bias);
        let significand = Term::bool(true).concat(self.bits.number().extract(0, self.fraction_bits())).zext(wide);
        let shifted = (significand << power).extract(self.fraction_bits(), width);
        let magnitude = power.sign().select(shifted.like(0), shifted);
        let is_small = power.slt(power.like(width.into())) & !self.exponent().is(-1);
        let fits = if is_signed {
            !magnitude.sign() | (self.is_negative() & magnitude.equals(int::signed_min(magnitude)))
        } else {
            !self.is_negative() | magnitude.is(0)
        };
        (self.is_negative().select(magnitude.like(0) - magnitude, magnitude), is_small & fits)
    }
}

impl Encoder<'_> {
    fn require_default_environment(&self) -> Res<()> {
        let attrs = self.m.function_attrs(self.attrs());
        let has_mode = [Sym::DENORMAL_MATH, Sym::DENORMAL_MATH_F32].iter().any(|&key| attrs.string(key).is_some());
        if has_mode || attrs.has(AttrKind::StrictFp) {
            unsupported("a floating-point environment of its own")
        } else {
            Ok(())
        }
    }

    /// A choice in computing with `operands`. Each value that an `undef` gives them gets a choice of its own.
    fn choose_for(&mut self, origin: Origin, width: u32, operands: &[Number]) -> Term {
        if operands.iter().any(|operand| operand.bits.has_undef()) {
            self.world.choices.undef(self.side, origin, Term::int(width, 0))
        } else {
            self.choose(origin, width)
        }
    }

    fn either(&mut self, operands: &[Number]) -> Term {
        self.choose_for(Origin::Either, 1, operands)
    }

    /// With `nsz`, a zero may have either sign.
    fn loosened(&mut self, number: Number, flags: Flags) -> Number {
        if !flags.contains(Flags::NSZ) || number.is_zero().is_false() {
            return number;
        }
        let flips = number.is_zero() & self.either(&[number]);
        number.with_sign(|sign| sign ^ flips)
    }

    /// Lets a NaN be any that the operands allow: the preferred one or one of theirs, quieted or not, with any sign.
    fn with_any_nan(&mut self, result: Number, operands: &[Number]) -> Number {
        if result.is_nan().is_false() {
            return result;
        }
        let chosen = result.with(self.choose_for(Origin::Nan, result.kind.bits(), operands));
        let (payload, width) = (chosen.fraction(), result.fraction_bits());
        let quiet = int::signed_min(payload);
        let is_inherited = |operand: &Number| {
            let padded = operand.fraction().concat(Term::int(width, 0));
            let old = padded.extract(operand.fraction_bits(), width);
            operand.is_nan() & (payload.equals(old) | payload.equals(old | quiet))
        };
        let is_allowed = chosen.is_nan() & (payload.equals(quiet) | Term::any(operands.iter().map(is_inherited)));
        let nan = is_allowed.select(chosen.bits, Term::constant(Float::nan(result.kind).to_int_bits()));
        result.with(result.is_nan().select(nan, result.bits.exact()).same_number(result.bits.number()))
    }

    /// A result that is only known to be a function of the operands.
    fn approximation(&mut self, name: &str, kind: FloatKind, operands: &[Number]) -> Term {
        self.doubt("floating-point results that may be approximate are not encoded");
        let canonical = |number: &Number| number.is_nan().select(number.bits.like(-1), number.bits.number());
        let args: Vec<Term> = operands.iter().map(canonical).collect();
        let kinds: Vec<FloatKind> = operands.iter().map(|operand| operand.kind).collect();
        Term::input(&format!("{name} {kind:?} {kinds:?}"), &args, kind.bits())
    }

    /// Applies the flags around `compute`, and gives the result and whether it is poison.
    fn with_flags(
        &mut self,
        name: &str,
        flags: Flags,
        operands: &[Number],
        compute: impl FnOnce(&mut Self, &[Number]) -> Number,
    ) -> (Term, Term) {
        let loose: Vec<Number> = operands.iter().map(|&operand| self.loosened(operand, flags)).collect();
        let mut result = compute(self, &loose);
        if flags.intersects(INEXACT) {
            let mut ordered = loose.clone();
            if matches!(name, "fadd" | "fmul") {
                ordered.sort_by_key(|number| number.bits);
            }
            let other = self.approximation(&format!("{name} {:?}", flags & INEXACT), result.kind, &ordered);
            result = result.with(self.either(operands).select(other, result.bits));
        }
        let result = self.loosened(result, flags);
        (result.bits, Term::any(operands.iter().chain([&result]).map(|number| number.breaks(flags))))
    }

    fn arithmetic(&mut self, op: FloatOp, kind: FloatKind, operands: &[Number]) -> Number {
        self.with_any_nan(Number { bits: compute(op, kind, operands), kind }, operands)
    }

    /// Applies the flags of a `select`, a `phi` or a call to the value that passes through it.
    pub(super) fn with_fast_math(&mut self, lanes: Vec<Lane>, operation: &Operation) -> Res<Vec<Lane>> {
        let flags = operation.flags;
        if !flags.intersects(Flags::NNAN | Flags::NINF | Flags::NSZ) {
            return Ok(lanes);
        }
        let types = lane_types(self.m, operation.ty)?;
        let flagged = |(lane, ty): (Lane, Type)| {
            let number = Number::of(lane.bits, ty)?;
            Ok(Lane::new(self.loosened(number, flags).bits, lane.poison | number.breaks(flags)))
        };
        lanes.into_iter().zip(types).map(flagged).collect()
    }

    pub(super) fn float_operation(
        &mut self,
        operation: &Operation,
        from: Type,
        to: Type,
        a: Term,
        b: Term,
    ) -> Res<(Term, Term)> {
        use Opcode::*;
        let Operation { opcode, flags, .. } = *operation;
        if opcode != FNeg {
            self.require_default_environment()?;
        }
        if matches!(opcode, UiToFp | SiToFp) {
            let (kind, wide) = (Number::of(a, to)?.kind, a.width().max(32) + 1);
            let value = if opcode == SiToFp { a.sext(wide) } else { a.zext(wide) };
            return Ok((
                Term::float(FloatOp::FromSigned, kind, &[value]),
                Term::bool(flags.contains(Flags::NNEG)) & a.sign(),
            ));
        }
        let (x, y) = (Number::of(a, from)?, Number::of(b, from)?);
        let name = opcode.name();
        Ok(match opcode {
            FpToUi | FpToSi => {
                let (value, fits) = x.to_int(self.width(to), opcode == FpToSi);
                (value, !fits)
            }
            FCmp => {
                if flags.intersects(INEXACT) {
                    self.doubt("floating-point results that may be approximate are not encoded");
                }
                (x.compare(operation.float_predicate(), y), x.breaks(flags) | y.breaks(flags))
            }
            FNeg => self.with_flags(name, flags, &[x], |_, x| x[0].with_sign(|sign| !sign)),
            FpTrunc | FpExt => {
                let kind = Number::of(a, to)?.kind;
                self.with_flags(name, flags, &[x], |this, x| this.arithmetic(FloatOp::From(x[0].kind), kind, x))
            }
            _ => self.with_flags(name, flags, &[x, y], |this, both| match opcode {
                FAdd => this.arithmetic(FloatOp::Add, x.kind, both),
                FSub => this.arithmetic(FloatOp::Add, x.kind, &[both[0], both[1].with_sign(|sign| !sign)]),
                FMul => this.arithmetic(FloatOp::Mul, x.kind, both),
                FDiv => this.arithmetic(FloatOp::Div, x.kind, both),
                _ => this.remainder(both),
            }),
        })
    }

    /// SMT-LIB's remainder is IEEE's, and not C's.
    fn remainder(&mut self, both: &[Number]) -> Number {
        let kind = both[0].kind;
        let known = |number: Number| Some(Float::from_bits(kind, number.bits.as_int()?.to_u128()?));
        let bits = match (known(both[0]), known(both[1])) {
            (Some(a), Some(b)) => Term::constant(a.rem(b).to_int_bits()),
            _ => self.approximation("frem", kind, both),
        };
        self.with_any_nan(Number { bits, kind }, both)
    }

    /// One lane of an intrinsic whose first operand has the floating-point type `from`. `None` for any other.
    pub(super) fn float_intrinsic(
        &mut self,
        which: Intrinsic,
        flags: Flags,
        (from, to): (Type, Type),
        args: &[Term],
    ) -> Res<Option<(Term, Term)>> {
        use Intrinsic::*;
        let x = Number::of(args[0], from)?;
        let numbers: Vec<Number> = args.iter().map(|&bits| x.with(bits)).collect();
        let name = &format!("{which:?}");
        if !matches!(which, FAbs | CopySign | IsFpClass) {
            self.require_default_environment()?;
        }
        let op = match which {
            Fma => FloatOp::Fma,
            Sqrt if x.kind != FloatKind::Quad => FloatOp::Sqrt,
            Floor => FloatOp::Floor,
            Ceil => FloatOp::Ceil,
            Trunc => FloatOp::Trunc,
            Round => FloatOp::Round,
            RoundEven | Rint | NearbyInt => FloatOp::RoundEven,
            IsFpClass => return Ok(args[1].as_u64().map(|classes| (x.is_in(classes), Term::bool(false)))),
            FpToSiSat | FpToUiSat => {
                return Ok(Some((saturated(x, self.width(to), which == FpToSiSat), Term::bool(false))));
            }
            FAbs | CopySign | Canonicalize | FMulAdd | MinNum | MaxNum | Minimum | Maximum | MinimumNum
            | MaximumNum => {
                return Ok(Some(self.with_flags(name, flags, &numbers, |this, x| this.composite(which, x))));
            }
            _ => return Ok(None),
        };
        Ok(Some(self.with_flags(name, flags, &numbers, |this, operands| this.arithmetic(op, x.kind, operands))))
    }

    fn composite(&mut self, which: Intrinsic, x: &[Number]) -> Number {
        use Intrinsic::*;
        let (a, b) = (x[0], x[x.len().min(2) - 1]);
        match which {
            FAbs => a.with_sign(|sign| sign.like(0)),
            CopySign => a.with_sign(|_| b.bits.exact().sign()),
            Canonicalize => {
                // It must quiet a NaN, where other operations may.
                let result = self.with_any_nan(a, x);
                let quiet = Term::constant(Int::bit(a.kind.bits(), a.fraction_bits() - 1));
                a.with(a.is_nan().select(result.bits.exact() | quiet, a.bits.exact()).same_number(a.bits.number()))
            }
            FMulAdd => {
                let product = a.with(compute(FloatOp::Mul, a.kind, &[a, b]));
                let fused = Term::float(FloatOp::Fma, a.kind, &[a.bits, b.bits, x[2].bits]);
                let result = self.either(x).select(fused, compute(FloatOp::Add, a.kind, &[product, x[2]]));
                self.with_any_nan(a.with(result), x)
            }
            _ => {
                let wants_least = matches!(which, MinNum | Minimum | MinimumNum);
                let mut takes_first = if wants_least { a.is_below(b) } else { b.is_below(a) };
                let mut gives_nan = Term::bool(matches!(which, Minimum | Maximum));
                if matches!(which, MinNum | MaxNum) {
                    // Any operation may take a signaling NaN for a quiet one, and releases differ on zeros.
                    gives_nan = (a.is_signaling() | b.is_signaling()) & self.either(x);
                    self.doubt_if(gives_nan, "releases of LLVM differ on the least of a number and a signaling NaN");
                    let is_loose = self.world.disputed("releases of LLVM differ on the least of two zeros");
                    takes_first = takes_first ^ (is_loose & a.is_zero() & b.is_zero() & self.either(x));
                }
                let takes_first = a.is_nan().select(gives_nan, b.is_nan().select(!gives_nan, takes_first));
                self.with_any_nan(a.with(takes_first.select(a.bits.number(), b.bits.number())), x)
            }
        }
    }
}

/// Any NaN stands for all. Signs and neutral operands stay out of the operation, which then is often one term in both
/// functions, and so needs no circuit.
fn compute(op: FloatOp, kind: FloatKind, operands: &[Number]) -> Term {
    let known = |number: Number| Some(Float::from_bits(kind, number.bits.as_int()?.to_u128()?));
    let one = Float::one(kind);
    match (op, operands) {
        (FloatOp::Add, &[a, b] | &[b, a]) if known(b) == Some(Float::zero(kind).neg()) => a.bits.number(),
        (FloatOp::Div, &[a, b])
            if let Some(divisor) = known(b).filter(|_| b.fraction().is_false())
                && is_normal(divisor)
                && is_normal(one.div(divisor)) =>
        {
            compute(FloatOp::Mul, kind, &[a, b.with(Term::constant(one.div(divisor).to_int_bits()))])
        }
        (FloatOp::Mul | FloatOp::Div | FloatOp::From(_), _) => {
            let sign = operands.iter().fold(Term::bool(false), |sign, operand| sign ^ operand.is_negative());
            let positive: Vec<Term> = operands.iter().map(|it| it.magnitude().zext(it.kind.bits())).collect();
            let result = match positive[..] {
                [a, b] | [b, a] if op == FloatOp::Mul && b.as_int() == Some(one.to_int_bits()) => a,
                _ => Term::float(op, kind, &positive),
            };
            sign.concat(result.extract(0, kind.bits() - 1))
        }
        _ => Term::float(op, kind, &operands.iter().map(|operand| operand.bits).collect::<Vec<_>>()),
    }
}

fn is_normal(float: Float) -> bool {
    !(float.is_zero() || float.is_denormal() || float.is_infinite() || float.is_nan())
}

fn saturated(x: Number, width: u32, is_signed: bool) -> Term {
    let (value, fits) = x.to_int(width, is_signed);
    let least = if is_signed { int::signed_min(value) } else { value.like(0) };
    fits.select(value, x.is_nan().select(value.like(0), x.is_negative().select(least, !least)))
}
