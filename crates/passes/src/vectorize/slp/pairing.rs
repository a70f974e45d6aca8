//! Ordering the operands of commutative operations, so that like values come into one vector.

use inbounds_analysis::pointer::strip_constant_offset;
use inbounds_ir::{Function, Module, Opcode, Value};

/// How many levels of operands are compared.
const DEPTH: u32 = 2;

/// Swaps the two operands of each lane where they then look more like those of the lane before.
pub fn line_up(m: &Module, f: &Function, left: &mut [Value], right: &mut [Value], may_swap: impl Fn(usize) -> bool) {
    for lane in (1..left.len()).filter(|&lane| may_swap(lane)) {
        let score = |a, b| likeness(m, f, left[lane - 1], a, DEPTH) + likeness(m, f, right[lane - 1], b, DEPTH);
        if score(right[lane], left[lane]) > score(left[lane], right[lane]) {
            std::mem::swap(&mut left[lane], &mut right[lane]);
        }
    }
}

/// How cheap two values would be as neighbours in a vector.
fn likeness(m: &Module, f: &Function, first: Value, second: Value, depth: u32) -> u32 {
    if first == second || (first.is_constant() && second.is_constant()) {
        return 3;
    }
    let Some((a, b)) = first.as_inst().zip(second.as_inst()) else { return 0 };
    match f.opcode(a) {
        opcode if opcode != f.opcode(b) => 0,
        Opcode::Load => {
            let [(base, low), (other, high)] = [a, b].map(|load| strip_constant_offset(m, f, f.address(load)));
            let is_next = m.store_size(f.result_type(a)) == Some(high.wrapping_sub(low) as u64);
            if base != other {
                1
            } else if is_next {
                5
            } else {
                2
            }
        }
        Opcode::ExtractElement if f.operand(a, 0) == f.operand(b, 0) => 5,
        opcode if depth > 0 && opcode.is_pure() => {
            let score = |(&x, &y): (&Value, &Value)| likeness(m, f, x, y, depth - 1);
            let straight: u32 = f.operands(a).iter().zip(f.operands(b)).take(3).map(score).sum();
            let crossed = if opcode.is_commutative() {
                f.operands(a).iter().zip(f.operands(b).iter().rev()).map(score).sum()
            } else {
                0
            };
            1 + straight.max(crossed) / 2
        }
        _ => 1,
    }
}
