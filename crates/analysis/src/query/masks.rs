//! Whether a value is a run of ones at one end.

use inbounds_ir::{Intrinsic, Opcode, Value};

use super::Query;

#[derive(Clone, Copy, PartialEq)]
enum End {
    Low,
    High,
}

impl Query<'_> {
    /// Whether each lane is `2^n - 1`, for some `n` from 0 to its width.
    pub fn is_low_mask(self, value: Value) -> bool {
        self.is_mask(value, End::Low)
    }

    fn is_mask(self, value: Value, end: End) -> bool {
        if let Some(int) = self.int(value) {
            let low = if end == End::Low { int } else { int.not() };
            return low.count_ones() == low.trailing_ones();
        }
        let Some((inst, inner)) = value.as_inst().zip(self.deeper()) else { return false };
        let opposite = if end == End::Low { End::High } else { End::Low };
        let same = |operand| inner.is_mask(operand, end);
        let is_decrement = |less: Value, x: Value| {
            self.f.matching(less, Opcode::Add).is_some_and(|[from, by]| from == x && self.is_all_ones(by))
                && self.is_not_undef(x)
        };
        match (self.f.opcode(inst), self.f.operands(inst), end) {
            (Opcode::ZExt, &[x], End::Low) | (Opcode::SExt | Opcode::Trunc, &[x], _) => same(x),
            (Opcode::LShr, &[x, _], End::Low) | (Opcode::Shl, &[x, _], End::High) | (Opcode::AShr, &[x, _], _) => {
                same(x)
            }
            (Opcode::And | Opcode::Or, &[a, b], _) | (Opcode::Select, &[_, a, b], _) => same(a) && same(b),
            (Opcode::Xor, &[x, ones], _) if self.is_all_ones(ones) => inner.is_mask(x, opposite),
            (Opcode::Xor, &[a, b], End::Low) => is_decrement(a, b) || is_decrement(b, a),
            (Opcode::Add, &[x, by], End::Low) => self.is_all_ones(by) && inner.is_power_of_two_or_zero(x),
            (Opcode::Sub, &[zero, x], End::High) => self.is_zero(zero) && inner.is_power_of_two_or_zero(x),
            _ => match self.as_intrinsic(value) {
                Some((Intrinsic::UMax | Intrinsic::UMin | Intrinsic::SMax | Intrinsic::SMin, &[a, b])) => {
                    same(a) && same(b)
                }
                Some((Intrinsic::BitReverse, &[x])) => inner.is_mask(x, opposite),
                _ => false,
            },
        }
    }
}
