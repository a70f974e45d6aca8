//! How far apart two pointers with one base are.

use inbounds_ir::{Flags, Function, Inst, Module, Opcode, Value};
use smallvec::SmallVec;

use super::Location;
use crate::Query;
use crate::pointer::{Decomposed, wrap};

/// How many operations an index is taken apart through.
const INDEX_DEPTH: usize = 5;

type Terms = SmallVec<[(Value, i64); 4]>;

/// `index × scale` as a simpler index, its scale and a constant, modulo `2^width`.
pub fn expand_index(m: &Module, f: &Function, (mut index, mut scale): (Value, i64), width: u32) -> (Value, i64, i64) {
    let mut constant = 0_i64;
    for _ in 0..INDEX_DEPTH {
        let Some(inst) = index.as_inst() else { break };
        let operation = f.operation(inst);
        let operands = f.operands(inst);
        // A narrow index is sign-extended, which only arithmetic without signed overflow survives.
        let is_exact = operation.ty.int_width() >= Some(width) || operation.flags.contains(Flags::NSW);
        let amount = operands.get(1).and_then(|&amount| m.as_i64(amount));
        match (operation.opcode, amount) {
            (Opcode::SExt, _) => {}
            (Opcode::ZExt, _) if operation.flags.contains(Flags::NNEG) => {}
            (Opcode::ZExt, _) if let Some((sibling, amount)) = widened_sum(m, f, inst) => {
                constant = constant.wrapping_add(scale.wrapping_mul(amount));
                index = sibling.into();
                continue;
            }
            (Opcode::Add, Some(amount)) if is_exact => constant = constant.wrapping_add(scale.wrapping_mul(amount)),
            (Opcode::Or, Some(amount)) if operation.flags.contains(Flags::DISJOINT) => {
                constant = constant.wrapping_add(scale.wrapping_mul(amount))
            }
            (Opcode::Mul, Some(amount)) if is_exact => scale = scale.wrapping_mul(amount),
            (Opcode::Shl, Some(amount @ 0..63)) if is_exact => scale = scale.wrapping_mul(1 << amount),
            _ => break,
        }
        index = operands[0];
    }
    match m.as_i64(index) {
        Some(number) => (index, 0, constant.wrapping_add(scale.wrapping_mul(number))),
        None => (index, scale, constant),
    }
}

/// An existing `zext x` and `C`, if `wide` is `zext (add nuw x, C)`.
fn widened_sum(m: &Module, f: &Function, wide: Inst) -> Option<(Inst, i64)> {
    const USER_LIMIT: usize = 6;
    let sum =
        f.defined_by(f.operand(wide, 0), Opcode::Add).filter(|&sum| f.operation(sum).flags.contains(Flags::NUW))?;
    let amount = i64::try_from(m.as_u64(f.operand(sum, 1))?).ok()?;
    let sibling = f.users(f.operand(sum, 0)).take(USER_LIMIT).find(|&user| f.operation(user) == f.operation(wide))?;
    Some((sibling, amount))
}

/// `to - from` as a constant and the terms that do not cancel.
#[inline]
fn difference(m: &Module, f: &Function, from: &Decomposed, to: &Decomposed) -> (i64, Terms) {
    let mut constant = to.offset.wrapping_sub(from.offset);
    let mut terms = Terms::new();
    if from.terms != to.terms {
        let negated = from.terms.iter().map(|&(index, scale)| (index, scale.wrapping_neg()));
        for term in negated.chain(to.terms.iter().copied()) {
            let (index, scale, added) = expand_index(m, f, term, from.width);
            constant = constant.wrapping_add(added);
            match terms.iter_mut().find(|(other, _)| *other == index) {
                Some((_, total)) => *total = total.wrapping_add(scale),
                None => terms.push((index, scale)),
            }
        }
        terms.retain(|(_, scale)| wrap(*scale, from.width.min(64)) != 0);
    }
    (wrap(constant, from.width.min(64)), terms)
}

/// `to - from` in bytes, if that is a constant.
#[inline]
pub fn distance(m: &Module, f: &Function, from: &Decomposed, to: &Decomposed) -> Option<i64> {
    if from.base != to.base {
        return None;
    }
    let (constant, terms) = difference(m, f, from, to);
    terms.is_empty().then_some(constant)
}

/// For two locations with one base. `None` if their offsets do not tell.
pub fn overlap(m: &Module, f: &Function, a: &Location, b: &Location) -> Option<bool> {
    let a_size = a.size?;
    let b_size = b.size?;
    let (constant, terms) = difference(m, f, &a.pointer, &b.pointer);
    // Addresses wrap, so the distance is known modulo a power of two, and is taken both ways round.
    let bits = terms.iter().map(|(_, scale)| scale.trailing_zeros()).fold(a.pointer.width.min(64), u32::min);
    let residue = |number: i64| number as u64 & u64::MAX.checked_shr(64 - bits).unwrap_or(0);
    let may_overlap = residue(constant) < a_size || residue(constant.wrapping_neg()) < b_size;
    if terms.is_empty() || !may_overlap {
        return Some(may_overlap);
    }
    [(a, b), (b, a)]
        .iter()
        .any(|(low, high)| lies_below(m, f, low, high) || stays_below(m, f, low, high))
        .then_some(false)
}

/// Whether `high` is at a fixed offset that the one index of `low` is too small to reach.
fn stays_below(m: &Module, f: &Function, low: &Location, high: &Location) -> bool {
    let (&[(index, scale @ 1..)], []) = (&low.pointer.terms[..], &high.pointer.terms[..]) else { return false };
    let gap = i128::from(high.pointer.offset) - i128::from(low.pointer.offset);
    let Some((low_size, high_size)) = low.size.zip(high.size) else { return false };
    // All of it lies within half the address space, so nothing wraps.
    gap > 0
        && (gap + i128::from(high_size)) >> (low.pointer.width.min(64) - 1) == 0
        && Query::new(m, f).range(index).is_some_and(|range| {
            range.smin >= 0 && range.smax.saturating_mul(scale.into()) <= gap - i128::from(low_size)
        })
}

/// Whether `low` is at a fixed offset and ends before `high`, whose indices only move it up.
fn lies_below(m: &Module, f: &Function, low: &Location, high: &Location) -> bool {
    let end = low.size.and_then(|size| low.pointer.offset.checked_add_unsigned(size));
    let moves_up = |&(index, scale): &(Value, i64)| scale > 0 && Query::new(m, f).is_non_negative(index);
    low.pointer.terms.is_empty()
        && (low.pointer.flags & high.pointer.flags).contains(Flags::INBOUNDS)
        && end.is_some_and(|end| end <= high.pointer.offset)
        && high.pointer.terms.iter().all(moves_up)
}
