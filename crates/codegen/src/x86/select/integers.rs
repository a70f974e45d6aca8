//! Arithmetic on integers of up to 64 bits. It is done in 32 or 64 bits, by an instruction that writes all of those.

use inbounds_ir::{Flags, Inst, Opcode, Type, Value};

use super::Selector;
use super::build::Source;
use super::extend::{Sign, bits_of, exact_width, width_of};
use crate::machine::{Address, Class, Operand, Position, Role, Var};
use crate::x86::instruction::Mnemonic;
use crate::x86::registers::RCX;

impl Selector<'_> {
    /// A constant that an instruction can hold.
    #[inline]
    pub(super) fn immediate(&self, value: Value) -> Option<i64> {
        let number = match value.as_bool() {
            Some(holds) => holds.into(),
            None if value.is_zero() => 0,
            None => self.m.as_i64(value)?,
        };
        i32::try_from(number).is_ok().then_some(number)
    }

    /// The second operand of an instruction of `width` bytes.
    #[inline]
    pub(super) fn source(&mut self, value: Value, width: u8) -> Source {
        match self.immediate(value) {
            Some(number) => Source::Immediate(number),
            None if exact_width(self.ty(value)) == Some(width) => self.var_or_memory(value),
            None => Source::Var(self.var(value)),
        }
    }

    /// The operands of a commutative operation, a constant or a load last.
    pub(super) fn in_order(&self, first: Value, second: Value) -> [Value; 2] {
        let swaps = first.is_constant()
            || (!second.is_constant() && self.foldable_load(first).is_some() && self.foldable_load(second).is_none());
        if swaps { [second, first] } else { [first, second] }
    }

    pub(super) fn binary(&mut self, inst: Inst) {
        let f = self.f;
        let opcode = f.opcode(inst);
        let width = width_of(f.result_type(inst));
        let [left, right] = [f.operand(inst, 0), f.operand(inst, 1)];
        let [left, right] = if opcode.is_commutative() { self.in_order(left, right) } else { [left, right] };
        let result = match opcode {
            Opcode::Add => self.sum(width, left, right),
            Opcode::Or
                if f.operation(inst).flags.contains(Flags::DISJOINT)
                    && bits_of(f.result_type(inst)) >= 32
                    && self.is_scaled(left, right) =>
            {
                self.sum(width, left, right)
            }
            Opcode::Sub if left.is_zero() => {
                let var = self.var(right);
                self.unary(Mnemonic::Neg, width, var)
            }
            Opcode::Xor if self.immediate(right) == Some(-1) => {
                let var = self.var(left);
                self.unary(Mnemonic::Not, width, var)
            }
            Opcode::Sub => self.plain(Mnemonic::Sub, width, left, right),
            Opcode::Or => self.plain(Mnemonic::Or, width, left, right),
            Opcode::Xor if let Some(place) = self.highest_bit(left, right) => place,
            Opcode::Xor => self.plain(Mnemonic::Xor, width, left, right),
            Opcode::And => self.and(width, left, right),
            Opcode::Mul => match self.m.as_i64(right) {
                Some(factor) => {
                    let var = self.var(left);
                    self.multiply_by(width, var, factor)
                }
                None => self.plain(Mnemonic::Imul, width, left, right),
            },
            Opcode::Shl | Opcode::LShr | Opcode::AShr => self.shift(opcode, left, right),
            _ => self.divide(inst),
        };
        self.define(result);
    }

    fn plain(&mut self, mnemonic: Mnemonic, width: u8, left: Value, right: Value) -> Var {
        let first = self.var(left);
        let second = match self.source(right, width) {
            Source::Immediate(_) if mnemonic == Mnemonic::Imul => Source::Var(self.var(right)),
            second => second,
        };
        self.alu(mnemonic, width, first, second)
    }

    /// A shift by one to three bits that an address can do: what is shifted, and the factor.
    fn as_scaled(&self, value: Value) -> Option<(Value, u8)> {
        let shift = self.sole(value, Opcode::Shl)?;
        let amount = self.m.as_u64(self.f.operand(shift, 1)).filter(|amount| (1..=3).contains(amount))?;
        Some((self.f.operand(shift, 0), 1 << amount))
    }

    fn is_scaled(&self, left: Value, right: Value) -> bool {
        self.as_scaled(left).or(self.as_scaled(right)).is_some() || self.immediate(right).is_some()
    }

    fn sum(&mut self, width: u8, left: Value, right: Value) -> Var {
        let f = self.f;
        let mut terms = [left, right];
        let mut displacement = 0;
        if let Some(number) = self.immediate(right) {
            let inner = self.sole(left, Opcode::Add).filter(|&inner| f.block_of(inner) == self.block);
            match inner.map(|inner| [f.operand(inner, 0), f.operand(inner, 1)]) {
                Some(inner) if inner.iter().all(|&term| !term.is_constant() && self.foldable_load(term).is_none()) => {
                    terms = inner
                }
                _ if let Some((index, scale)) = self.as_scaled(left) => {
                    let index = self.var(index);
                    let address = if scale == 2 {
                        Address { index, ..Address::of(index) }
                    } else {
                        Address { index, scale, ..Address::ZERO }
                    };
                    return self.lea(width, address.plus(number as i32));
                }
                _ => return self.plain(Mnemonic::Add, width, left, right),
            }
            displacement = number as i32;
        }
        if self.as_scaled(terms[0]).is_some() {
            terms.swap(0, 1);
        }
        let (index, scale) = self.as_scaled(terms[1]).unwrap_or((terms[1], 1));
        if scale == 1 && displacement == 0 {
            return self.plain(Mnemonic::Add, width, terms[0], terms[1]);
        }
        let address =
            Address { base: self.var(terms[0]), index: self.var(index), scale, displacement, ..Address::ZERO };
        self.lea(width, address)
    }

    fn and(&mut self, width: u8, left: Value, right: Value) -> Var {
        let f = self.f;
        if let Some(mask) = self.m.as_u64(right) {
            let var = self.var(left);
            return match mask {
                0xff | 0xffff | 0xffff_ffff => self.extend(var.into(), mask.count_ones(), Sign::Unsigned, 8),
                ..=0xffff_ffff => self.alu(Mnemonic::And, 4, var, i64::from(mask as i32)),
                _ => {
                    let second = self.source(right, width);
                    self.alu(Mnemonic::And, width, var, second)
                }
            };
        }
        if !self.cpu.bmi || bits_of(self.ty(left)) == 1 {
            return self.plain(Mnemonic::And, width, left, right);
        }
        for [one, other] in [[left, right], [right, left]] {
            let with_ones =
                |opcode| self.sole(one, opcode).filter(|&inner| self.immediate(f.operand(inner, 1)) == Some(-1));
            if let Some(not) = with_ones(Opcode::Xor) {
                let [inverted, kept] = [f.operand(not, 0), other].map(|value| self.var(value));
                return self
                    .op(Mnemonic::Andn)
                    .def(Class::General, width)
                    .read(inverted, width)
                    .source(kept, width)
                    .emit();
            } else if with_ones(Opcode::Add).is_some_and(|less| f.operand(less, 0) == other) {
                let var = self.var(other);
                return self.op(Mnemonic::Blsr).def(Class::General, width).source(var, width).emit();
            }
        }
        self.plain(Mnemonic::And, width, left, right)
    }

    pub(super) fn multiply_by(&mut self, width: u8, var: Var, factor: i64) -> Var {
        let twos = factor.trailing_zeros();
        let times = |this: &mut Self, var: Var, factor: i64| {
            this.lea(width, Address { index: var, scale: factor as u8 - 1, ..Address::of(var) })
        };
        match factor.checked_shr(twos) {
            Some(1) if factor == 2 => self.alu(Mnemonic::Add, width, var, var),
            Some(1) if twos > 0 => self.alu(Mnemonic::Shl, width, var, i64::from(twos)),
            Some(3 | 5 | 9) if twos == 0 => times(self, var, factor),
            Some(odd @ (3 | 5 | 9)) => {
                let product = times(self, var, odd);
                self.multiply_by(width, product, 1 << twos)
            }
            // A shift and a sum are done sooner than a product.
            _ if self.optimizes
                && factor > 2
                && factor < 1 << 20
                && ((factor as u64 + 1).is_power_of_two() || (factor as u64 - 1).is_power_of_two()) =>
            {
                let is_below = (factor as u64 + 1).is_power_of_two();
                let power = self.alu(Mnemonic::Shl, width, var, i64::from((factor + 1).ilog2()));
                self.alu(if is_below { Mnemonic::Sub } else { Mnemonic::Add }, width, power, var)
            }
            _ if i32::try_from(factor).is_ok() => {
                self.op(Mnemonic::Imul).def(Class::General, width).source(var, width).immediate(factor).emit()
            }
            _ => {
                let factor = self.integer(factor);
                self.alu(Mnemonic::Imul, width, var, factor)
            }
        }
    }

    /// The amount of a shift of `bits` bits, of which the instruction takes only five or six.
    pub(super) fn shift_count(&mut self, mut amount: Value, bits: u32) -> Var {
        let f = self.f;
        if let Some([narrow]) = f.matching(amount, Opcode::ZExt).filter(|&[narrow]| bits_of(self.ty(narrow)) >= 8) {
            amount = narrow;
        }
        if let Some([whole, mask]) = f.matching(amount, Opcode::And)
            && matches!(bits, 32 | 64)
            && self.m.as_u64(mask) == Some(u64::from(bits) - 1)
        {
            amount = whole;
        }
        if bits_of(self.ty(amount)) < 8 { self.extended(amount, Sign::Unsigned, 4) } else { self.vars(amount)[0] }
    }

    /// A shift or a rotation by the count in `cl`.
    pub(super) fn shift_by(&mut self, mnemonic: Mnemonic, width: u8, var: Var, count: Var) -> Var {
        let free_form = match mnemonic {
            Mnemonic::Shl => Some(Mnemonic::Shlx),
            Mnemonic::Shr => Some(Mnemonic::Shrx),
            Mnemonic::Sar => Some(Mnemonic::Sarx),
            _ => None,
        };
        match free_form {
            Some(mnemonic) if self.cpu.bmi2 => {
                self.op(mnemonic).def(Class::General, width).source(var, width).read(count, width).emit()
            }
            _ => self.op(mnemonic).update(var, width).operand(count_in_cl(count)).emit(),
        }
    }

    fn shift(&mut self, opcode: Opcode, value: Value, amount: Value) -> Var {
        let ty: Type = self.ty(value);
        let width = width_of(ty);
        let (mnemonic, var) = match opcode {
            Opcode::Shl => (Mnemonic::Shl, self.var(value)),
            Opcode::LShr => (Mnemonic::Shr, self.extended(value, Sign::Unsigned, width)),
            _ => (Mnemonic::Sar, self.extended(value, Sign::Signed, width)),
        };
        match self.m.as_u64(amount).map(|amount| (amount % (8 * u64::from(width))) as i64) {
            Some(1) if opcode == Opcode::Shl => self.alu(Mnemonic::Add, width, var, var),
            Some(amount) => self.alu(mnemonic, width, var, amount),
            None => {
                let count = self.shift_count(amount, bits_of(ty));
                self.shift_by(mnemonic, width, var, count)
            }
        }
    }
}

pub fn count_in_cl(count: Var) -> Operand {
    Operand { reg: RCX, ..Operand::new(count, Role::Use, Position::Explicit, 1) }
}
