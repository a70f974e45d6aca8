//! Single instructions against Rust's own arithmetic, on every pair of bytes.

use inbounds_interp::{Datum, EvalError, evaluate, evaluate_intrinsic};
use inbounds_ir::{Context, DataLayout, Flags, Float, FloatKind, Int, Intrinsic, Opcode, Operation, Type};

fn byte(value: u8) -> Datum {
    Datum::Int(Int::new(8, value.into()))
}

fn context() -> Context {
    Context::new(DataLayout::parse("").unwrap())
}

#[test]
fn flags_give_poison_exactly_when_broken() {
    let context = context();
    for (a, b) in (0..=255u8).flat_map(|a| (0..=255u8).map(move |b| (a, b))) {
        let (x, y, amount) = (a as i8, b as i8, u32::from(b));
        let cases = [
            (Opcode::Add, Flags::NUW, a.checked_add(b)),
            (Opcode::Sub, Flags::NSW, x.checked_sub(y).map(i8::cast_unsigned)),
            (Opcode::Mul, Flags::NSW, x.checked_mul(y).map(i8::cast_unsigned)),
            (Opcode::Shl, Flags::NUW, a.checked_shl(amount).filter(|result| result >> b == a)),
            (Opcode::Shl, Flags::NSW, x.checked_shl(amount).filter(|result| result >> b == x).map(i8::cast_unsigned)),
            (Opcode::LShr, Flags::EXACT, a.checked_shr(amount).filter(|result| result << b == a)),
            (Opcode::Or, Flags::DISJOINT, (a & b == 0).then_some(a | b)),
        ];
        for (opcode, flags, expected) in cases {
            let result = evaluate(&context, &Operation::new(opcode, Type::I8).with_flags(flags), &[byte(a), byte(b)]);
            assert_eq!(result, Ok(expected.map_or(Datum::Poison, byte)), "{opcode:?} {flags:?} {a} {b}");
        }
        let quotient = x.checked_div(y).map(|result| byte(result as u8)).ok_or(EvalError::UndefinedBehavior);
        assert_eq!(evaluate(&context, &Operation::new(Opcode::SDiv, Type::I8), &[byte(a), byte(b)]), quotient);
        let call = |which, args: &[Datum]| evaluate_intrinsic(&context, which, Flags::empty(), Type::I8, args);
        assert_eq!(call(Intrinsic::SSubSat, &[byte(a), byte(b)]), Ok(byte(x.saturating_sub(y) as u8)));
        assert_eq!(call(Intrinsic::Fshr, &[byte(a), byte(a), byte(b)]), Ok(byte(a.rotate_right(amount))));
    }
}

#[test]
fn open_results_are_told_apart() {
    let (context, kind) = (context(), FloatKind::Single);
    let divide = |flags| {
        let operands = [Datum::Float(Float::zero(kind)), Datum::Float(Float::zero(kind))];
        evaluate(&context, &Operation::new(Opcode::FDiv, Type::float(kind)).with_flags(flags), &operands)
    };
    assert_eq!(divide(Flags::empty()), Ok(Datum::Float(Float::nan(kind))));
    assert_eq!(divide(Flags::NNAN), Ok(Datum::Poison));
    assert_eq!(divide(Flags::ARCP), Ok(Datum::Unspecified));
    assert_eq!(evaluate(&context, &Operation::new(Opcode::Freeze, Type::I8), &[Datum::Poison]), Ok(Datum::Unspecified));
}
