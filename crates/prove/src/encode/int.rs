//! Integer arithmetic. Each function gives the result, and whether a flag or a shift makes that poison.

use inbounds_ir::{Flags, Int, IntPredicate, Intrinsic, Opcode};

use crate::smt::{Op, Term};
use crate::world::Lane;

fn when(flags: Flags, flag: Flags, condition: impl FnOnce() -> Term) -> Term {
    if flags.contains(flag) { condition() } else { Term::bool(false) }
}

pub fn signed_min(like: Term) -> Term {
    Term::constant(Int::signed_min(like.width()))
}

fn width_of(value: Term) -> Term {
    Term::int(value.width(), value.width().into())
}

pub fn overflows_unsigned(opcode: Opcode, a: Term, b: Term) -> Term {
    let width = a.width();
    match opcode {
        Opcode::Add => (a + b).ult(a),
        Opcode::Sub => a.ult(b),
        _ => match (a.as_int(), b.as_int()) {
            (_, Some(factor)) => {
                Int::all_ones(width).udiv(&factor).map_or(Term::bool(false), |most| Term::constant(most).ult(a))
            }
            (Some(_), None) => overflows_unsigned(opcode, b, a),
            _ => !(a.zext(2 * width) * b.zext(2 * width)).extract(width, width).is(0),
        },
    }
}

pub fn overflows_signed(opcode: Opcode, a: Term, b: Term) -> Term {
    let width = a.width();
    match (opcode, b.as_int()) {
        (Opcode::Add, _) => !(a.sign() ^ b.sign()) & (a.sign() ^ (a + b).sign()),
        (Opcode::Sub, _) => (a.sign() ^ b.sign()) & (a.sign() ^ (a - b).sign()),
        (_, Some(factor)) if !factor.is_negative() && !factor.is_zero() => {
            let limit = |extreme: Int| Term::constant(extreme.sdiv(&factor).expect("a positive divisor"));
            a.slt(limit(Int::signed_min(width))) | limit(Int::signed_max(width)).slt(a)
        }
        _ => {
            let product = a.sext(2 * width) * b.sext(2 * width);
            !product.equals(product.extract(0, width).sext(2 * width))
        }
    }
}

pub fn division_traps(opcode: Opcode, a: Lane, b: Lane) -> Term {
    let is_signed = Term::bool(matches!(opcode, Opcode::SDiv | Opcode::SRem));
    b.poison | b.bits.is(0) | (is_signed & b.bits.is(-1) & (a.poison | a.bits.equals(signed_min(a.bits))))
}

pub fn binary(opcode: Opcode, flags: Flags, a: Term, b: Term) -> (Term, Term) {
    use Opcode::*;
    let wraps = || {
        when(flags, Flags::NUW, || overflows_unsigned(opcode, a, b))
            | when(flags, Flags::NSW, || overflows_signed(opcode, a, b))
    };
    let leaves_rest = |op| when(flags, Flags::EXACT, || !a.binary(op, b).is(0));
    let is_too_far = || width_of(a).ule(b);
    let never = Term::bool(false);
    match opcode {
        Add => (a + b, wraps()),
        Sub => (a - b, wraps()),
        Mul => (a * b, wraps()),
        UDiv => (a.binary(Op::UDiv, b), leaves_rest(Op::URem)),
        SDiv => (a.binary(Op::SDiv, b), leaves_rest(Op::SRem)),
        URem => (a.binary(Op::URem, b), never),
        SRem => (a.binary(Op::SRem, b), never),
        Shl => {
            let loses = |flag, back| when(flags, flag, || !(a << b).binary(back, b).equals(a));
            (a << b, is_too_far() | loses(Flags::NUW, Op::LShr) | loses(Flags::NSW, Op::AShr))
        }
        LShr | AShr => {
            let result = a.binary(if opcode == LShr { Op::LShr } else { Op::AShr }, b);
            (result, is_too_far() | when(flags, Flags::EXACT, || !(result << b).equals(a)))
        }
        And => (a & b, never),
        Or => (a | b, when(flags, Flags::DISJOINT, || !(a & b).is(0))),
        _ => (a ^ b, never),
    }
}

pub fn compare(predicate: IntPredicate, a: Term, b: Term) -> Term {
    use IntPredicate::*;
    match predicate {
        Eq => a.equals(b),
        Ult => a.ult(b),
        Slt => a.slt(b),
        Ugt | Sgt => compare(predicate.swapped(), b, a),
        Ne | Uge | Ule | Sge | Sle => !compare(predicate.inverse(), a, b),
    }
}

pub fn cast(opcode: Opcode, flags: Flags, a: Term, width: u32) -> (Term, Term) {
    let result = if opcode == Opcode::SExt { a.sext(width) } else { a.zext(width) };
    let is_broken = when(flags, Flags::NNEG, || a.sign())
        | when(flags, Flags::NUW, || !result.zext(a.width()).equals(a))
        | when(flags, Flags::NSW, || !result.sext(a.width()).equals(a));
    (result, is_broken)
}

/// The arithmetic of an intrinsic `with.overflow` or `sat`, and whether that overflows.
pub fn with_overflow(which: Intrinsic, a: Term, b: Term) -> Option<(Term, Term)> {
    use Intrinsic::*;
    let opcode = match which {
        SAddWithOverflow | UAddWithOverflow | SAddSat | UAddSat => Opcode::Add,
        SSubWithOverflow | USubWithOverflow | SSubSat | USubSat => Opcode::Sub,
        SMulWithOverflow | UMulWithOverflow => Opcode::Mul,
        _ => return None,
    };
    let is_signed = matches!(which, SAddWithOverflow | SSubWithOverflow | SMulWithOverflow | SAddSat | SSubSat);
    Some(binary(opcode, if is_signed { Flags::NSW } else { Flags::NUW }, a, b))
}

/// The pieces of a value in the opposite order.
fn reversed(a: Term, piece: u32) -> Term {
    (1..a.width() / piece).fold(a.extract(0, piece), |high, index| high.concat(a.extract(index * piece, piece)))
}

pub fn trailing_zeros(a: Term) -> Term {
    (0..a.width()).rev().fold(width_of(a), |above, bit| a.extract(bit, 1).select(a.like(bit.into()), above))
}

/// One lane of an intrinsic on integers whose result has `width` bits. `None` for any other.
pub fn intrinsic(which: Intrinsic, width: u32, args: &[Term]) -> Option<(Term, Term)> {
    use Intrinsic::*;
    let (a, b) = (*args.first()?, args[args.len().min(2) - 1]);
    let signed_limit = || a.sign().select(signed_min(a), !signed_min(a));
    let order = |less: Term, greater: Term| less.select(!Term::int(width, 0), greater.zext(width));
    let result = match which {
        Abs => return Some((a.sign().select(a.like(0) - a, a), b & a.equals(signed_min(a)))),
        Ctlz => return Some((trailing_zeros(reversed(a, 1)), b & a.is(0))),
        Cttz => return Some((trailing_zeros(a), b & a.is(0))),
        SShlSat | UShlSat => {
            let (flag, limit) = if which == SShlSat { (Flags::NSW, signed_limit()) } else { (Flags::NUW, a.like(-1)) };
            let (shifted, overflows) = binary(Opcode::Shl, flag, a, b);
            return Some((overflows.select(limit, shifted), width_of(a).ule(b)));
        }
        SMax => a.slt(b).select(b, a),
        SMin => a.slt(b).select(a, b),
        UMax => a.ult(b).select(b, a),
        UMin => a.ult(b).select(a, b),
        SCmp => order(a.slt(b), b.slt(a)),
        UCmp => order(a.ult(b), b.ult(a)),
        Ctpop => {
            let narrow = width.ilog2() + 1;
            (0..width).fold(Term::int(narrow, 0), |sum, bit| sum + a.extract(bit, 1).zext(narrow)).zext(width)
        }
        Bswap => reversed(a, 8),
        BitReverse => reversed(a, 1),
        Fshl | Fshr => {
            let amount = args[2].binary(Op::URem, width_of(a)).zext(2 * width);
            if which == Fshl {
                (a.concat(b) << amount).extract(width, width)
            } else {
                (a.concat(b) >> amount).extract(0, width)
            }
        }
        SAddSat | SSubSat | UAddSat | USubSat => {
            let (result, overflows) = with_overflow(which, a, b)?;
            let limit = match which {
                UAddSat => a.like(-1),
                USubSat => a.like(0),
                _ => signed_limit(),
            };
            overflows.select(limit, result)
        }
        _ => return None,
    };
    Some((result, Term::bool(false)))
}
