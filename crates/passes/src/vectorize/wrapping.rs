//! Narrow indices that may wrap, as `unsigned` ones can. The vector loop runs only if they do not.

use inbounds_analysis::scev::{Expr, Kind};
use inbounds_ir::{Flags, IntPredicate, Opcode, Type, Value};

use super::body::Index;
use crate::edit::Build;
use crate::edit::Builder;
use crate::loops::expand::Translator;

/// Keeps the last value of an index far from the ends of 64 bits.
const STEP_LIMIT: u64 = 1 << 16;

/// Replaces each extension of a narrow recurrence by a wide recurrence, and notes what that assumes.
pub fn assume_no_wrap(t: &mut Translator, expr: Expr, assumed: &mut Vec<Index>) -> Expr {
    let kind = t.scev.kind(expr);
    let operands = t.scev.node(expr).operands.clone();
    if matches!(kind, Kind::Add | Kind::Mul) {
        let parts: Vec<Expr> = operands.iter().map(|&part| assume_no_wrap(t, part, assumed)).collect();
        return if kind == Kind::Add { t.scev.sum(&parts) } else { t.scev.product(&parts) };
    }
    if !matches!(kind, Kind::ZExt | Kind::SExt) || t.scev.width(expr) != 64 {
        return expr;
    }
    let narrow = operands[0];
    let mut widened = || {
        let walk = t.progression_of(narrow)?;
        let width = t.scev.width(narrow);
        let is_signed = kind == Kind::SExt;
        let step = t.as_i64(walk.step).filter(|step| width == 32 && (1..STEP_LIMIT).contains(&step.unsigned_abs()))?;
        let parts = [t.scev.resize(walk.start, 64, is_signed), t.scev.resize(walk.step, 64, true)];
        let index = Index { start: t.formula(parts[0])?, step, is_signed };
        if !assumed.contains(&index) {
            assumed.push(index);
        }
        Some(t.scev.recurrence(&parts, t.shape.of, Flags::empty()))
    };
    widened().unwrap_or(expr)
}

/// Whether an index that starts at `start` wraps within `trips` iterations, of which there is at least one.
pub fn wraps(b: &mut Builder, index: &Index, start: Value, trips: Value) -> Value {
    let m = b.m;
    let trips = b.resize(trips, Type::I64);
    let span = b.binary(Opcode::Mul, trips, m.int(Type::I64, index.step));
    let end = b.binary(Opcode::Add, start, span);
    let from_least = b.binary(Opcode::Add, end, m.int(Type::I64, (i64::from(index.is_signed) << 31) - index.step));
    let larger = b.binary(Opcode::Or, from_least, trips);
    b.compare(IntPredicate::Ugt, larger, m.int(Type::I64, u32::MAX.into()))
}
