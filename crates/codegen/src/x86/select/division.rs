//! Quotients and remainders. A constant divisor becomes a product with its reciprocal, after Granlund and Montgomery,
//! "Division by Invariant Integers using Multiplication".

use crate::prepare::inverse_of_odd;
use inbounds_ir::{Flags, Inst, Opcode, Type};

use super::Selector;
use super::extend::{Sign, bits_of, width_of};
use crate::machine::{Class, Var};
use crate::x86::instruction::{Condition, Mnemonic};
use crate::x86::registers::{RAX, RDX};

/// The least shift `s`, and `ceil(2^(64 + s) / divisor)` or the same with 32, such that the product with that gives the
/// quotient of all numbers below `2^bits`.
fn reciprocal(divisor: u64, bits: u32, word: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let found = (0..64).find_map(|shift| {
        let power = 1_u128 << (word + shift);
        let factor = power.div_ceil(divisor);
        // The error, times the largest dividend, must stay below one unit.
        (factor * divisor - power <= power >> bits).then_some((factor, shift))
    });
    found.expect("a divisor below 2^63")
}

impl Selector<'_> {
    pub(super) fn divide(&mut self, inst: Inst) -> Var {
        let f = self.f;
        let opcode = f.opcode(inst);
        let bits = bits_of(f.result_type(inst));
        let width = width_of(f.result_type(inst));
        let sign = if matches!(opcode, Opcode::SDiv | Opcode::SRem) { Sign::Signed } else { Sign::Unsigned };
        let wants_quotient = matches!(opcode, Opcode::SDiv | Opcode::UDiv);
        let dividend = self.extended(f.operand(inst, 0), sign, width);
        let constant = match sign {
            Sign::Signed => self.m.as_i64(f.operand(inst, 1)).filter(|&divisor| divisor != i64::MIN),
            Sign::Unsigned => self.m.as_u64(f.operand(inst, 1)).and_then(|divisor| i64::try_from(divisor).ok()),
        };
        let Some(divisor) = constant.filter(|divisor| divisor.abs() > 1) else {
            let divisor = self.extended(f.operand(inst, 1), sign, width);
            return self.divide_by_register(sign, width, dividend, divisor)[usize::from(!wants_quotient)];
        };
        let quotient = match sign {
            _ if f.operation(inst).flags.contains(Flags::EXACT) && matches!(bits, 32 | 64) => {
                self.exact_quotient(sign, width, dividend, divisor)
            }
            Sign::Unsigned => self.unsigned_quotient(bits, width, dividend, divisor as u64),
            Sign::Signed => self.signed_quotient(width, dividend, divisor),
        };
        if wants_quotient {
            return quotient;
        }
        let product = self.multiply_by(width, quotient, if width == 4 { i64::from(divisor as i32) } else { divisor });
        self.alu(Mnemonic::Sub, width, dividend, product)
    }

    /// The quotient and the remainder.
    fn divide_by_register(&mut self, sign: Sign, width: u8, dividend: Var, divisor: Var) -> [Var; 2] {
        let (mnemonic, high) = if sign == Sign::Signed {
            let spread = if width == 4 { Mnemonic::Cdq } else { Mnemonic::Cqo };
            (Mnemonic::Idiv, self.op(spread).fixed_def(Class::General, width, RDX).fixed_use(dividend, RAX).emit())
        } else {
            (Mnemonic::Div, self.passed_vars(self.m.int(Type::I32, 0))[0])
        };
        let division = self.op(mnemonic).source(divisor, width).fixed_use(dividend, RAX).fixed_use(high, RDX);
        let results = division.fixed_def(Class::General, width, RAX).fixed_def(Class::General, width, RDX).emit_all();
        [results[0], results[1]]
    }

    /// The low and the high half of a product of 128 bits.
    pub(super) fn full_product(&mut self, sign: Sign, width: u8, left: Var, right: Var) -> [Var; 2] {
        let mnemonic = if sign == Sign::Signed { Mnemonic::Imul } else { Mnemonic::Mul };
        let product = self.op(mnemonic).source(right, width).fixed_use(left, RAX);
        let halves = product.fixed_def(Class::General, width, RAX).fixed_def(Class::General, width, RDX).emit_all();
        [halves[0], halves[1]]
    }

    fn shift_right(&mut self, sign: Sign, width: u8, var: Var, amount: u32) -> Var {
        if amount == 0 {
            var
        } else {
            self.alu(if sign == Sign::Signed { Mnemonic::Sar } else { Mnemonic::Shr }, width, var, i64::from(amount))
        }
    }

    fn exact_quotient(&mut self, sign: Sign, width: u8, dividend: Var, divisor: i64) -> Var {
        let twos = divisor.trailing_zeros();
        let odd = divisor >> twos;
        let inverse = inverse_of_odd(odd);
        let shifted = self.shift_right(sign, width, dividend, twos);
        if odd == 1 {
            return shifted;
        }
        self.multiply_by(width, shifted, if width == 4 { i64::from(inverse as i32) } else { inverse })
    }

    fn unsigned_quotient(&mut self, bits: u32, width: u8, dividend: Var, divisor: u64) -> Var {
        if divisor.is_power_of_two() {
            return self.shift_right(Sign::Unsigned, width, dividend, divisor.ilog2());
        }
        let dividend = if width == 4 { self.extend(dividend.into(), 32, Sign::Unsigned, 8) } else { dividend };
        if bits <= 32
            && let (factor, shift @ ..32) = reciprocal(divisor, bits, 32)
            && factor < 1 << (64 - bits)
        {
            let product = self.multiply_by(8, dividend, factor as i64);
            return self.shift_right(Sign::Unsigned, 8, product, 32 + shift);
        }
        let (factor, shift) = reciprocal(divisor, bits, 64);
        let low = self.integer(factor as i64);
        let [_, high] = self.full_product(Sign::Unsigned, 8, dividend, low);
        if factor >> 64 == 0 {
            return self.shift_right(Sign::Unsigned, 8, high, shift);
        }
        // The factor has 65 bits. Its top bit adds the dividend, which is done by halves lest the sum overflow.
        let gap = self.alu(Mnemonic::Sub, 8, dividend, high);
        let half = self.shift_right(Sign::Unsigned, 8, gap, 1);
        let mean = self.alu(Mnemonic::Add, 8, half, high);
        self.shift_right(Sign::Unsigned, 8, mean, shift - 1)
    }

    fn signed_quotient(&mut self, width: u8, dividend: Var, divisor: i64) -> Var {
        let size = divisor.unsigned_abs();
        let bits = 8 * u32::from(width);
        let quotient = if size.is_power_of_two() {
            // A shift rounds down, so a negative number is first raised to just below the next multiple.
            let raised = match i32::try_from(size - 1) {
                Ok(bias) => self.alu(Mnemonic::Add, width, dividend, i64::from(bias)),
                Err(_) => {
                    let bias = self.integer(size as i64 - 1);
                    self.alu(Mnemonic::Add, width, dividend, bias)
                }
            };
            self.op(Mnemonic::Test).read(dividend, width).read(dividend, width).emit();
            let chosen = self.move_if(Condition::Sign, width, raised, dividend);
            self.shift_right(Sign::Signed, width, chosen, size.ilog2())
        } else {
            let (factor, shift) = reciprocal(size, bits - 1, bits);
            let floor = if width == 4 {
                let wide = self.extend(dividend.into(), 32, Sign::Signed, 8);
                let product = self.multiply_by(8, wide, factor as i64);
                self.shift_right(Sign::Signed, 8, product, 32 + shift)
            } else {
                let low = self.integer(factor as i64);
                let [_, high] = self.full_product(Sign::Signed, 8, dividend, low);
                // As a signed number, the factor was too small by 2^64.
                let high = if (factor as i64) < 0 { self.alu(Mnemonic::Add, 8, high, dividend) } else { high };
                self.shift_right(Sign::Signed, 8, high, shift)
            };
            let is_negative = self.shift_right(Sign::Unsigned, width, dividend, bits - 1);
            self.alu(Mnemonic::Add, width, floor, is_negative)
        };
        if divisor < 0 { self.unary(Mnemonic::Neg, width, quotient) } else { quotient }
    }
}
