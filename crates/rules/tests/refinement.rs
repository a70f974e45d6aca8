//! Runs both sides of every rule in the interpreter: on all inputs at small widths, and on boundary values at large ones.

use std::path::Path;

use inbounds_interp::{Datum, EvalError, evaluate, evaluate_intrinsic};
use inbounds_ir::{
    Context, DataLayout, Flags, Float, FloatKind, FloatPredicate, Int, IntPredicate, Intrinsic, Opcode, Operation, Type,
};
use inbounds_rules::{BOOL, Kind, Literal, MAX_TYPES, Op, Predicate, Rule, STRICT, Test, TypeClass, compile_file};
use rayon::prelude::*;

/// A choice of types with more cases than this is sampled.
const EXHAUSTIVE_LIMIT: usize = 40_000;
const SAMPLES: usize = 1_000;

/// One thing that a case chooses.
enum Axis {
    Value(usize, Vec<Datum>),
    Predicate(usize, Vec<u8>),
    OptionalFlag(Flags),
    /// A matched instruction may have flags that the rule does not mention, and so be poison more often.
    Poisoned(usize),
    /// The sign of the zeros that `nsz` leaves open in the target.
    FlipZeros,
}

impl Axis {
    fn len(&self) -> usize {
        match self {
            Axis::Value(_, values) => values.len(),
            Axis::Predicate(_, predicates) => predicates.len(),
            _ => 2,
        }
    }
}

struct Case<'a> {
    context: &'a Context,
    rule: &'a Rule,
    types: [Type; MAX_TYPES],
    values: Vec<Option<Datum>>,
    predicates: [u8; 2],
    optional: Flags,
    poisoned: u64,
    flips_zeros: bool,
}

enum Stop {
    Undefined,
    DoesNotApply,
    Invalid,
}

fn width(ty: Type) -> u32 {
    ty.int_width().or(ty.float_kind().map(FloatKind::bits)).unwrap()
}

/// Whether the verifier accepts an operation with a result of this width.
fn is_valid_at(kind: Kind, width: u32) -> bool {
    match kind {
        Kind::Apply(Op::Call(Intrinsic::Bswap)) => width.is_multiple_of(16),
        Kind::Apply(Op::Call(Intrinsic::SCmp | Intrinsic::UCmp)) => width >= 2,
        _ => true,
    }
}

fn truth(value: bool) -> Datum {
    Datum::Int(Int::from_bool(value))
}

impl Case<'_> {
    fn ty(&self, node: u8) -> Type {
        self.types[usize::from(self.rule.node(node).ty)]
    }

    fn value(&mut self, index: u8) -> Result<Datum, Stop> {
        if let Some(known) = &self.values[usize::from(index)] {
            return Ok(known.clone());
        }
        let node = *self.rule.node(index);
        let ty = self.ty(index);
        let mut args = [Datum::Poison, Datum::Poison, Datum::Poison];
        for (arg, &operand) in args.iter_mut().zip(node.operands()) {
            *arg = self.value(operand)?;
        }
        if !is_valid_at(node.kind, width(ty)) {
            return Err(Stop::Invalid);
        }
        let result = match node.kind {
            Kind::Variable => unreachable!("every variable has an axis"),
            Kind::Literal(Literal::Real(real)) => Ok(Datum::Float(Float::from_f64(ty.float_kind().unwrap(), real))),
            Kind::Literal(literal) => {
                let int = literal.to_int(width(ty), |other| width(self.types[usize::from(other)]));
                Ok(Datum::Int(int.ok_or(Stop::DoesNotApply)?))
            }
            Kind::Test(test) => Ok(truth(match (test, &args) {
                (Test::PowerOfTwo, [Datum::Int(x), ..]) => x.is_power_of_two(),
                (Test::PowerOfTwoOrZero, [Datum::Int(x), ..]) => x.count_ones() <= 1,
                (Test::Disjoint, [Datum::Int(x), Datum::Int(y), _]) => x.and(y).is_zero(),
                (Test::LowMask, [Datum::Int(x), ..]) => x.count_ones() == x.trailing_ones(),
                (Test::NotPoison, [x, ..]) => *x != Datum::Poison,
                (Test::Narrower, _) => width(self.ty(node.args[0])) < width(self.ty(node.args[1])),
                _ => true,
            })),
            Kind::Apply(op) => self.apply(index, op, args),
        };
        let result = match result {
            Err(EvalError::Unsupported) => panic!("the interpreter cannot run {:?}", node.kind),
            Err(_) | Ok(Datum::Poison) if node.is_constant => return Err(Stop::DoesNotApply),
            Err(_) => return Err(Stop::Undefined),
            Ok(_) if self.poisoned >> index & 1 != 0 => Datum::Poison,
            Ok(result) => result,
        };
        self.values[usize::from(index)] = Some(result.clone());
        Ok(result)
    }

    fn flags(&self, index: u8) -> Flags {
        let node = self.rule.node(index);
        node.flags | node.optional & self.optional
    }

    fn apply(&self, index: u8, op: Op, mut args: [Datum; 3]) -> Result<Datum, EvalError> {
        let node = self.rule.node(index);
        let ty = self.ty(index);
        let flags = self.flags(index) & Flags::POISON_GENERATING;
        let arity = node.operands().len();
        let result = match op {
            Op::Inst(opcode) => {
                let number = usize::from(node.predicate.resolve(opcode, self.predicates));
                let operation = match Op::for_widths(opcode, width(self.ty(node.args[0])), width(ty)) {
                    None => return Ok(args[0].clone()),
                    Some(Opcode::ICmp) => Operation::icmp(IntPredicate::ALL[number], ty),
                    Some(Opcode::FCmp) => Operation::fcmp(FloatPredicate::ALL[number], ty),
                    Some(actual) => Operation::new(actual, ty),
                };
                let flags = if operation.opcode == opcode { flags } else { Flags::empty() };
                evaluate(self.context, &operation.with_flags(flags), &args[..arity])?
            }
            Op::Call(intrinsic) if op.takes_strict() => {
                args[1] = truth(flags.contains(STRICT));
                evaluate_intrinsic(self.context, intrinsic, Flags::empty(), ty, &args[..2])?
            }
            // Fusing is one of the two results that `fmuladd` may have.
            Op::Call(Intrinsic::FMulAdd) => evaluate_intrinsic(self.context, Intrinsic::Fma, flags, ty, &args)?,
            Op::Call(intrinsic) => evaluate_intrinsic(self.context, intrinsic, flags, ty, &args[..arity])?,
            Op::Overflow(intrinsic) => {
                let pair = self.context.struct_type(&[self.ty(node.args[0]), Type::I1], false);
                match evaluate_intrinsic(self.context, intrinsic, flags, pair, &args[..2])? {
                    Datum::WithOverflow(_, overflows) => truth(overflows),
                    other => other,
                }
            }
        };
        let may_flip = self.flips_zeros && index > self.rule.source && self.flags(index).contains(Flags::NSZ);
        Ok(match result {
            Datum::Float(zero) if may_flip && zero.is_zero() => Datum::Float(zero.neg()),
            Datum::Unspecified if ty.is_float() => args[0].clone(),
            // Zero is one of the values that `freeze poison` may have.
            Datum::Unspecified => Datum::Int(Int::zero(width(ty))),
            result => result,
        })
    }

    /// Whether a NaN from this node could be any NaN, and is not just the bits of an input.
    fn makes_nan(&self, index: u8) -> bool {
        let node = self.rule.node(index);
        match node.kind {
            Kind::Apply(Op::Inst(Opcode::Select)) => self
                .makes_nan(node.args[if self.values[usize::from(node.args[0])] == Some(truth(true)) { 1 } else { 2 }]),
            Kind::Apply(Op::Inst(Opcode::FNeg) | Op::Call(Intrinsic::FAbs | Intrinsic::CopySign)) => {
                self.makes_nan(node.args[0])
            }
            kind => kind != Kind::Variable,
        }
    }

    /// Whether the rule applied, or what went wrong.
    fn check(&mut self) -> Result<bool, String> {
        for &guard in self.rule.guards.iter() {
            // What an analysis says about a value need not hold when that is poison.
            if !self.value(guard).is_ok_and(|holds| holds != truth(false)) {
                return Ok(false);
            }
        }
        let Ok(before) = self.value(self.rule.source) else { return Ok(false) };
        let after = match self.value(self.rule.target) {
            Ok(after) => after,
            Err(Stop::DoesNotApply) => return Ok(false),
            Err(Stop::Undefined) => return Err("the target has undefined behaviour".into()),
            Err(Stop::Invalid) => return Err("the target is invalid IR".into()),
        };
        let flags = self.flags(self.rule.source);
        let refines = match (&before, &after) {
            (Datum::Poison, _) => return Ok(false),
            (Datum::Float(a), Datum::Float(b)) => {
                (a == b && !(a.is_nan() && self.makes_nan(self.rule.target)))
                    || (a.is_nan() && b.is_nan() && self.makes_nan(self.rule.source))
                    || (a.is_zero() && b.is_zero() && flags.contains(Flags::NSZ))
                    || (is_inexact(self.rule) && (a.to_f64() - b.to_f64()).abs() < 1e-4)
            }
            _ => before == after,
        };
        if refines { Ok(true) } else { Err(format!("{} became {}", show(&before), show(&after))) }
    }
}

fn show(value: &Datum) -> String {
    match value {
        Datum::Int(int) => format!("i{} {}", int.width(), int.to_signed_string()),
        Datum::Float(float) => format!("{:?}", float.to_f64()),
        _ => "poison".into(),
    }
}

/// Such a rule holds for real numbers only, and is checked on tame values with a tolerance.
fn is_inexact(rule: &Rule) -> bool {
    rule.node(rule.source).flags.intersects(Flags::REASSOC | Flags::ARCP)
}

fn inputs(rule: &Rule, ty: Type) -> Vec<Datum> {
    if let Some(kind) = ty.float_kind() {
        let tame = [1.0, -1.0, 2.0, 0.5, -3.0, 7.25];
        let wild = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -f64::NAN, 65504.0, 6e-8, 0.1];
        let values = tame.iter().chain(wild.iter().filter(|_| !is_inexact(rule)));
        return values.map(|&value| Datum::Float(Float::from_f64(kind, value))).collect();
    }
    let bits = width(ty);
    if bits <= 5 {
        return (0..1 << bits).map(|value| Datum::Int(Int::new(bits, value))).collect();
    }
    let small = [0, 1, 2, 3, 7, 8, 255, -1, -2, -8, i64::from(bits / 2), i64::from(bits) - 1, bits.into()]
        .map(|n| Int::from_i64(bits, n));
    let min = Int::signed_min(bits);
    let max = Int::signed_max(bits);
    let large = [min.add(&Int::one(bits)), min.lshr(1), Int::low_bits(bits, bits / 2), min, max];
    small.into_iter().chain(large).map(Datum::Int).collect()
}

fn axes(rule: &Rule, types: [Type; MAX_TYPES]) -> Vec<Axis> {
    let mut axes = Vec::new();
    let mut optional = Flags::empty();
    let mut has_slot = [false; 2];
    for (index, node) in rule.nodes.iter().enumerate() {
        optional |= node.optional;
        if node.kind == Kind::Variable {
            let mut values = inputs(rule, types[usize::from(node.ty)]);
            values.extend((!node.is_constant).then_some(Datum::Poison));
            axes.push(Axis::Value(index, values));
        } else if rule.kept >> index & 1 != 0 && !node.is_constant {
            axes.push(Axis::Poisoned(index));
        }
        if let Predicate::Bound { slot, allowed, .. } = node.predicate
            && !std::mem::replace(&mut has_slot[usize::from(slot)], true)
        {
            axes.push(Axis::Predicate(slot.into(), (0..16).filter(|number| allowed >> number & 1 != 0).collect()));
        }
    }
    let telling = optional & (Flags::POISON_GENERATING | Flags::NSZ);
    axes.extend(
        (0..16)
            .map(|bit| Flags::from_bits_retain(1 << bit) & telling)
            .filter(|flag| !flag.is_empty())
            .map(Axis::OptionalFlag),
    );
    axes.extend(
        rule.nodes.iter().any(|node| (node.flags | node.optional).contains(Flags::NSZ)).then_some(Axis::FlipZeros),
    );
    axes
}

/// The choices of types for which the source is valid IR.
fn typings(rule: &Rule) -> Vec<[Type; MAX_TYPES]> {
    let mut all = vec![[Type::I1; MAX_TYPES]];
    let swaps_bytes = rule.nodes.iter().any(|node| node.kind == Kind::Apply(Op::Call(Intrinsic::Bswap)));
    for (index, class) in rule.types.iter().enumerate().skip(1) {
        let choices = match class {
            TypeClass::Unused => continue,
            TypeClass::Float if is_inexact(rule) => [FloatKind::Single, FloatKind::Double].map(Type::float).to_vec(),
            TypeClass::Float => [FloatKind::Half, FloatKind::Single, FloatKind::Double].map(Type::float).to_vec(),
            _ if swaps_bytes => [2, 8, 9, 16, 24, 32, 48, 64].map(Type::int).to_vec(),
            TypeClass::Number => [2, 3, 4, 5, 16, 32, 64].map(Type::int).to_vec(),
            TypeClass::Int | TypeClass::Any => [1, 2, 3, 4, 5, 16, 32, 64].map(Type::int).to_vec(),
        };
        let with = |mut types: [Type; MAX_TYPES], ty| {
            types[index] = ty;
            types
        };
        all = all.iter().flat_map(|&types| choices.iter().map(move |&ty| with(types, ty))).collect();
    }
    all.retain(|types| {
        rule.nodes.iter().enumerate().all(|(index, node)| {
            let [from, to] = [rule.node(node.args[0]).ty, node.ty].map(|ty| width(types[usize::from(ty)]));
            match node.kind {
                _ if index > rule.source.into() => true,
                Kind::Apply(Op::Inst(opcode)) => Op::for_widths(opcode, from, to) == Some(opcode),
                kind => is_valid_at(kind, to),
            }
        })
    });
    all
}

fn check(context: &Context, rule: &Rule) -> Result<(), String> {
    assert_eq!(rule.types[usize::from(BOOL)], TypeClass::Int);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut has_fired = false;
    for types in typings(rule) {
        let axes = axes(rule, types);
        let values = vec![None; rule.nodes.len()];
        let optional = Flags::empty();
        let mut case =
            Case { context, rule, types, values, predicates: [0; 2], optional, poisoned: 0, flips_zeros: false };
        let total: usize = axes.iter().map(Axis::len).product();
        let is_small = types.iter().all(|&ty| width(ty) <= 5 || ty == Type::float(FloatKind::Half));
        let is_exhaustive = total <= if is_small { EXHAUSTIVE_LIMIT } else { SAMPLES };
        for number in 0..if is_exhaustive {
            total
        } else if is_small {
            4 * SAMPLES
        } else {
            SAMPLES
        } {
            let mut rest = if is_exhaustive { number } else { rng.usize(..total) };
            case.values.fill(None);
            case.optional = optional;
            case.poisoned = 0;
            for axis in &axes {
                let choice = rest % axis.len();
                rest /= axis.len();
                match axis {
                    Axis::Value(node, values) => case.values[*node] = Some(values[choice].clone()),
                    Axis::Predicate(slot, predicates) => case.predicates[*slot] = predicates[choice],
                    Axis::OptionalFlag(flag) => case.optional.set(*flag, choice == 1),
                    Axis::Poisoned(node) => case.poisoned |= (choice as u64) << node,
                    Axis::FlipZeros => case.flips_zeros = choice == 1,
                }
            }
            has_fired |= case.check().map_err(|problem| {
                let variables = rule.nodes.iter().zip(&case.values).filter(|(node, _)| node.kind == Kind::Variable);
                let shown: Vec<String> = variables.filter_map(|(_, value)| value.as_ref().map(show)).collect();
                format!("{problem} for {} (predicates {:?}, {:?})", shown.join(", "), case.predicates, case.optional)
            })?;
        }
    }
    if has_fired { Ok(()) } else { Err("it never applies".into()) }
}

#[test]
fn every_rule_refines_its_source() {
    let context = Context::new(DataLayout::default());
    let mut problems = Vec::new();
    let mut count = 0;
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("../passes/rules").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().display();
        match compile_file(&std::fs::read_to_string(&path).unwrap()) {
            Err(errors) => {
                problems.extend(errors.iter().map(|error| format!("{name}:{}: {}", error.line, error.message)))
            }
            Ok(rules) => {
                count += rules.len();
                let verdicts: Vec<_> = rules.par_iter().map(|found| check(&context, &found.rule)).collect();
                let failures = rules.iter().zip(verdicts).filter_map(|(found, verdict)| Some((found, verdict.err()?)));
                problems
                    .extend(failures.map(|(found, why)| format!("{name}:{}: {}\n    {why}", found.line, found.text)));
            }
        }
    }
    assert!(problems.is_empty() && count > 0, "\n{}", problems.join("\n"));
}

#[test]
fn wrong_rules_are_caught() {
    let context = Context::new(DataLayout::default());
    for text in [
        "add x, y => add nsw x, y",
        "add nsw? (add nsw? x, C), D => add nsw? x, C + D",
        "land p, q => and p, q",
        "land p, q@(icmp eq x, 0) if not_poison(x) => and p, q",
        "udiv x, y => udiv x, (y & 1)",
        "icmp P (zext x), (zext y) => icmp P x, y",
        "fadd x, 0.0 => x",
        "select (fcmp ole x, 0.0), (fsub 0.0, x), x => fabs x",
        "and x, C if C != C => x",
        "trunc ((bswap (zext x)) >>u C) if C == width(C) - width(x) => bswap x",
    ] {
        assert!(check(&context, &compile_file(text).unwrap()[0].rule).is_err(), "{text}");
    }
}
