//! A minimum or a maximum whose comparison also notes where it was found.
//!
//! ```text
//! if (a[i] < least) { least = a[i]; at = i; }
//! ```
//!
//! Each lane keeps its own extreme and the iteration that brought it. Of the lanes that hold the extreme of all, a
//! strict comparison would have kept the earliest, and any other the latest.

use std::cmp::Ordering;

use inbounds_ir::{Flags, Function, Inst, Intrinsic, Module, Opcode, Value};

use super::reduction::{Combination, Reduction};
use crate::loops::nest::{Nest, Shape};

#[derive(Clone, Copy)]
pub struct Extremum {
    pub reduction: Reduction,
    /// The extreme at the end of an iteration.
    pub next: Inst,
    /// The comparison of the candidate with the extreme so far.
    pub test: Inst,
    pub holds_if_better: bool,
    /// Whether an equal candidate counts as no better.
    pub is_strict: bool,
}

impl Extremum {
    pub fn of(m: &Module, f: &Function, nest: &Nest, shape: Shape, phi: Inst, next: Value) -> Option<Extremum> {
        let next = next.as_inst()?;
        let users = |inst: Inst| f.users(inst).filter(|&user| nest.loops.contains(shape.of, f.block_of(user)));
        let test = users(phi).find(|&user| user != next)?;
        if !f.result_type(phi).is_int() || users(phi).count() != 2 || users(next).count() != 1 {
            return None;
        }
        let (predicate, candidate) = match f.as_icmp(test.into())? {
            (predicate, _, _) if predicate.is_equality() => return None,
            (predicate, left, right) if right == phi => (predicate, left),
            (predicate, _, right) => (predicate.swapped(), right),
        };
        let holds_if_less = predicate.holds_for(Ordering::Less);
        let [least, greatest] =
            if predicate.is_signed() { [Intrinsic::SMin, Intrinsic::SMax] } else { [Intrinsic::UMin, Intrinsic::UMax] };
        let own = Value::from(phi);
        let holds_if_better = match f.matching(next.into(), Opcode::Select) {
            Some(operands) if operands == [test.into(), candidate, own] => true,
            Some(operands) if operands == [test.into(), own, candidate] => false,
            Some(_) => return None,
            None => {
                let intrinsic = f.intrinsic(m, next).filter(|intrinsic| [least, greatest].contains(intrinsic))?;
                if f.call_args(next) != [own, candidate] && f.call_args(next) != [candidate, own] {
                    return None;
                }
                (intrinsic == least) == holds_if_less
            }
        };
        // A lane compares other values than the loop did, of which a flag says nothing.
        if !f.operation(test).flags.is_empty() {
            return None;
        }
        let intrinsic = if holds_if_better == holds_if_less { least } else { greatest };
        let reduction = Reduction { combination: Combination::Extreme(intrinsic), flags: Flags::empty() };
        let is_strict = predicate.holds_for(Ordering::Equal) != holds_if_better;
        Some(Extremum { reduction, next, test, holds_if_better, is_strict })
    }
}
