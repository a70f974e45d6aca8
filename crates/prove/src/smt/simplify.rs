//! Folds constants and applies local identities as terms are made. Division and shifts are total, as in SMT-LIB.

use inbounds_ir::{Float, FloatKind, Int};
use smallvec::SmallVec;

use super::term::{FloatOp, Op, Term};

pub fn make(op: Op, args: &[Term], width: u32) -> Term {
    if matches!(op, Op::Constant(_) | Op::Input(_) | Op::Choice { .. }) {
        return Term::intern(op, args, width);
    }
    let mut args = SmallVec::<[Term; 3]>::from_slice(args);
    if matches!(op, Op::Float(float, _) if float != FloatOp::FromSigned) {
        args.iter_mut().for_each(|arg| *arg = arg.number());
    }
    if let Some(ints) = args.iter().map(|arg| arg.as_int()).collect::<Option<SmallVec<[Int; 3]>>>() {
        return Term::constant(fold(&op, &ints, width));
    }
    let commutes = matches!(op, Op::And | Op::Or | Op::Xor | Op::Add | Op::Mul | Op::Eq)
        || matches!(op, Op::Float(FloatOp::Add | FloatOp::Mul | FloatOp::Fma, _));
    if commutes {
        args[..2].sort_by_key(|&arg| (arg.as_int().is_some(), arg));
    }
    let simpler = match (&op, &args[..]) {
        (Op::Not, &[a]) => a.matching(&Op::Not).map(|[inner]| inner),
        (Op::And | Op::Or | Op::Xor, &[a, b]) => logic(&op, a, b),
        (Op::Eq, &[a, b]) => equality(a, b),
        (Op::Ite, &[condition, a, b]) => selection(condition, a, b),
        (Op::Concat, &[high, low]) => concatenation(high, low),
        (&Op::Extract { low }, &[a]) => extraction(a, low, width),
        (Op::SameNumber, &[a, b]) => (a == b || a.as_int().is_some()).then_some(a),
        (Op::Float(..), _) => None,
        (_, &[a, b]) => arithmetic(&op, a, b),
        _ => None,
    };
    simpler.unwrap_or_else(|| Term::intern(op, &args, width))
}

fn fold(op: &Op, args: &[Int], width: u32) -> Int {
    let (a, b) = (&args[0], &args[args.len().min(2) - 1]);
    let amount = b.to_u64().filter(|&amount| amount < width.into()).map(|amount| amount as u32);
    let quotient = |a: &Int, b: &Int| a.udiv(b).unwrap_or(Int::all_ones(width));
    let remainder = |a: &Int, b: &Int| a.urem(b).unwrap_or(a.clone());
    let negated_if = |is_negative: bool, value: Int| if is_negative { value.neg() } else { value };
    match *op {
        Op::Not => a.not(),
        Op::And => a.and(b),
        Op::Or => a.or(b),
        Op::Xor => a.xor(b),
        Op::Add => a.add(b),
        Op::Sub => a.sub(b),
        Op::Mul => a.mul(b),
        Op::UDiv => quotient(a, b),
        Op::URem => remainder(a, b),
        Op::SDiv => negated_if(a.is_negative() != b.is_negative(), quotient(&a.abs(), &b.abs())),
        Op::SRem => negated_if(a.is_negative(), remainder(&a.abs(), &b.abs())),
        Op::Shl => amount.map_or(Int::zero(width), |amount| a.shl(amount)),
        Op::LShr => amount.map_or(Int::zero(width), |amount| a.lshr(amount)),
        Op::AShr => a.ashr(amount.unwrap_or(width - 1)),
        Op::Eq => Int::from_bool(a == b),
        Op::Ult => Int::from_bool(a.ult(b)),
        Op::Slt => Int::from_bool(a.slt(b)),
        Op::Ite => args[if a.is_zero() { 2 } else { 1 }].clone(),
        Op::Concat => a.zext(width).shl(b.width()).or(&b.zext(width)),
        Op::Extract { low } => a.lshr(low).zext_or_trunc(width),
        Op::SignExtend => a.sext(width),
        Op::Float(op, kind) => fold_float(op, kind, args),
        Op::SameNumber | Op::Constant(_) | Op::Input(_) | Op::Choice { .. } => a.clone(),
    }
}

fn fold_float(op: FloatOp, kind: FloatKind, args: &[Int]) -> Int {
    let read = |kind, index: usize| Float::from_bits(kind, args[index].to_u128().unwrap_or(0));
    let x = |index| read(kind, index);
    let result = match op {
        FloatOp::Add => x(0).add(x(1)),
        FloatOp::Mul => x(0).mul(x(1)),
        FloatOp::Div => x(0).div(x(1)),
        FloatOp::Fma => x(0).fma(x(1), x(2)),
        // A double has over twice the digits of the narrower formats, so rounding twice does no harm.
        FloatOp::Sqrt => Float::from_f64(kind, x(0).to_f64().sqrt()),
        FloatOp::From(from) => read(from, 0).convert(kind).0,
        FloatOp::FromSigned => Float::from_int(kind, &args[0], true),
        _ => x(0).round_to_integral(op.rounding().expect("all others round")),
    };
    if result.is_nan() { Float::nan(kind) } else { result }.to_int_bits()
}

fn are_opposite(a: Term, b: Term) -> bool {
    a.matching(&Op::Not) == Some([b]) || b.matching(&Op::Not) == Some([a])
}

fn logic(op: &Op, a: Term, b: Term) -> Option<Term> {
    let has_operand = |outer: Term, inner| outer.matching::<2>(op).is_some_and(|args| args.contains(&inner));
    Some(match op {
        Op::Xor if a == b => a.like(0),
        Op::Xor | Op::Or if b.is_false() => a,
        Op::Xor if b.is_true() => !a,
        Op::Xor => return None,
        _ if a == b || has_operand(a, b) => a,
        _ if has_operand(b, a) => b,
        Op::And if b.is_true() => a,
        Op::And if b.is_false() || are_opposite(a, b) => a.like(0),
        Op::Or if b.is_true() || are_opposite(a, b) => a.like(-1),
        Op::Or => {
            // Where the arms of a branch meet again.
            let ([p, q], [r, s]) = (a.matching(&Op::And)?, b.matching(&Op::And)?);
            let orders = [(p, q, r, s), (p, q, s, r), (q, p, r, s), (q, p, s, r)];
            orders.into_iter().find(|&(p, q, r, s)| p == r && are_opposite(q, s))?.0
        }
        _ => return None,
    })
}

/// A term as a sum of another and a constant.
fn split_offset(term: Term) -> (Term, Int) {
    match term.matching(&Op::Add) {
        Some([base, offset]) if let Some(offset) = offset.as_int() => (base, offset),
        _ => (term, Int::zero(term.width())),
    }
}

fn arithmetic(op: &Op, a: Term, b: Term) -> Option<Term> {
    let ((base_a, offset_a), (base_b, offset_b)) = (split_offset(a), split_offset(b));
    let has_offset = base_a != a || base_b != b;
    let constant = b.as_int();
    Some(match op {
        Op::Add | Op::Sub | Op::Shl | Op::LShr | Op::AShr if b.is_false() => a,
        Op::Add if let Some(constant) = constant => {
            if !has_offset {
                return None;
            }
            base_a + Term::constant(offset_a.add(&constant))
        }
        Op::Add if has_offset => (base_a + base_b) + Term::constant(offset_a.add(&offset_b)),
        Op::Sub if let Some(constant) = constant => a + Term::constant(constant.neg()),
        Op::Sub if a == b => a.like(0),
        Op::Sub if has_offset => (base_a - base_b) + Term::constant(offset_a.sub(&offset_b)),
        Op::Sub => match a.matching(&Op::Add)? {
            [x, y] | [y, x] if x == b => y,
            _ => return None,
        },
        Op::Mul if b.is_false() => b,
        Op::Mul | Op::UDiv | Op::URem => {
            let shift = b.like(constant.filter(Int::is_power_of_two)?.trailing_zeros().into());
            match op {
                Op::Mul => a << shift,
                Op::UDiv => a >> shift,
                _ => a & (b + b.like(-1)),
            }
        }
        Op::Shl | Op::LShr => {
            let amount = constant?.to_u64().filter(|&amount| amount < a.width().into())? as u32;
            let kept = a.width() - amount;
            if *op == Op::Shl {
                a.extract(0, kept).concat(Term::int(amount, 0))
            } else {
                a.extract(amount, kept).zext(a.width())
            }
        }
        Op::Ult | Op::Slt if a == b => Term::bool(false),
        Op::Ult if b.is_false() => Term::bool(false),
        _ => return None,
    })
}

fn equality(a: Term, b: Term) -> Option<Term> {
    if a == b {
        return Some(Term::bool(true));
    }
    if a.width() == 1 {
        return Some(!(a ^ b));
    }
    let ((base_a, offset_a), (base_b, offset_b)) = (split_offset(a), split_offset(b));
    if let Some(constant) = b.as_int() {
        if base_a != a {
            return Some(base_a.equals(Term::constant(constant.sub(&offset_a))));
        }
        if let Some([condition, then, otherwise]) = a.matching(&Op::Ite)
            && then.as_int().is_some()
            && otherwise.as_int().is_some()
        {
            return Some(condition.select(then.equals(b), otherwise.equals(b)));
        }
        let [high, low] = a.matching(&Op::Concat).filter(|parts| parts.iter().any(|part| part.as_int().is_some()))?;
        return Some(high.equals(b.extract(low.width(), high.width())) & low.equals(b.extract(0, low.width())));
    }
    if base_a == a && base_b == b {
        return None;
    }
    // All bytes of two accesses then share one subtraction.
    Some(match () {
        () if offset_a == offset_b => base_a.equals(base_b),
        () if base_a < base_b => (base_a - base_b).equals(Term::constant(offset_b.sub(&offset_a))),
        () => (base_b - base_a).equals(Term::constant(offset_a.sub(&offset_b))),
    })
}

fn selection(condition: Term, a: Term, b: Term) -> Option<Term> {
    Some(match () {
        () if a == b || condition.is_true() => a,
        () if condition.is_false() => b,
        () if let Some([inverse]) = condition.matching(&Op::Not) => inverse.select(b, a),
        () if a.width() == 1 && a.is_true() => condition | b,
        () if a.width() == 1 && a.is_false() => !condition & b,
        () if a.width() == 1 && b.is_true() => !condition | a,
        () if a.width() == 1 && b.is_false() => condition & a,
        () => match (a.matching(&Op::Ite), b.matching(&Op::Ite)) {
            (Some([inner, then, _]), _) if inner == condition => condition.select(then, b),
            (_, Some([inner, _, otherwise])) if inner == condition => condition.select(a, otherwise),
            _ => return None,
        },
    })
}

/// What a term is a run of bits of, and where that run starts.
fn as_part(term: Term) -> Option<(Term, u32)> {
    let node = term.node();
    if let Op::Extract { low } = node.op { Some((node.args[0], low)) } else { None }
}

fn concatenation(high: Term, low: Term) -> Option<Term> {
    let (whole, start) = as_part(high)?;
    let below = start.checked_sub(low.width())?;
    (whole.extract(below, low.width()) == low).then(|| whole.extract(below, high.width() + low.width()))
}

fn extraction(a: Term, low: u32, width: u32) -> Option<Term> {
    let node = a.node();
    Some(match (&node.op, &node.args[..]) {
        _ if width == node.width => a,
        (Op::Extract { low: start }, &[whole]) => whole.extract(start + low, width),
        (Op::Concat, &[_, below]) if low + width <= below.width() => below.extract(low, width),
        (Op::Concat, &[above, below]) if low >= below.width() => above.extract(low - below.width(), width),
        (Op::SignExtend, &[narrow]) if low + width <= narrow.width() => narrow.extract(low, width),
        _ => return None,
    })
}

#[test]
fn simplified_terms_keep_their_values() {
    use super::term::{Substitution, substitute};
    let ops = [Op::And, Op::Or, Op::Xor, Op::Add, Op::Sub, Op::Mul, Op::UDiv, Op::URem, Op::Shl, Op::LShr, Op::AShr];
    for seed in 0..3000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let inputs: Substitution =
            ["x", "y"].map(|name| (Term::input(name, &[], 4), Term::int(4, rng.u64(..16)))).into_iter().collect();
        // Each term beside its value, which only ever meets constants.
        let mut terms: Vec<(Term, Term)> = inputs.iter().map(|(&term, &value)| (term, value)).collect();
        terms.extend([rng.u64(..16), rng.u64(..3)].map(|value| (Term::int(4, value), Term::int(4, value))));
        for _ in 0..12 {
            let [a, b, c] = [(); 3].map(|()| terms[rng.usize(..terms.len())]);
            let (shape, cut) = (rng.usize(..ops.len() + 7), rng.u32(1..4));
            let build = |a: Term, b: Term, c: Term| match shape.checked_sub(ops.len()) {
                None => a.binary(ops[shape].clone(), b),
                Some(0) => !a,
                Some(1) => a.equals(b).select(b, c),
                Some(2) => a.extract(cut, 4 - cut).concat(b.extract(0, cut)),
                Some(3) => (!a.ult(b)).select(a.sign(), c.is(1)).zext(4),
                Some(4) => a.extract(0, cut).sext(4),
                Some(5) => (a & b) | (!b & c),
                Some(_) => a.plus(cut.into()),
            };
            terms.push((build(a.0, b.0, c.0), build(a.1, b.1, c.1)));
        }
        let (symbolic, values): (Vec<Term>, Vec<Term>) = terms.into_iter().unzip();
        assert_eq!(substitute(&symbolic, &inputs), values, "seed {seed}");
    }
}
