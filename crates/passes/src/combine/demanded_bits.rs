//! Simplifies a value when only some of its bits matter.
//!
//! ```text
//! (x | 0x100) & 0xff    =>    x & 0xff
//! ```

use inbounds_analysis::known_bits::{KnownBits, low_mask};
use inbounds_ir::{Flags, Inst, IntPredicate, Intrinsic, Opcode, Operation, Value};

use super::Combiner;
use crate::edit::Build;

const MAX_DEPTH: u32 = 5;

impl Combiner<'_> {
    pub(super) fn demand_operands(&mut self, inst: Inst) -> Option<Value> {
        use Opcode::*;
        let opcode = self.f.opcode(inst);
        let first = *self.f.operands(inst).first()?;
        if !matches!(opcode, And | Or | Xor | Shl | LShr | AShr | Trunc | ICmp) {
            return None;
        }
        let width = self.int_width(first).filter(|&width| width > 1 && width <= KnownBits::MAX_WIDTH)?;
        if opcode == ICmp {
            let bound = self.int(self.f.operand(inst, 1))?;
            let ignored = match self.f.operation(inst).predicate() {
                IntPredicate::Slt if bound.is_zero() => width - 1,
                IntPredicate::Sgt if bound.is_all_ones() => width - 1,
                IntPredicate::Ult => bound.trailing_zeros(),
                IntPredicate::Ugt => bound.trailing_ones(),
                _ => 0,
            };
            if ignored == 0 {
                return None;
            }
            let value = self.demand(first, low_mask(width) & !low_mask(ignored), 1)?;
            return Some(self.set_operand(inst, 0, value));
        }
        self.demand_inst(inst, low_mask(self.int_width(inst)?), 0)
    }

    /// A simpler value that has the same bits under `mask`.
    fn demand(&mut self, value: Value, mask: u128, depth: u32) -> Option<Value> {
        if depth > MAX_DEPTH {
            return None;
        }
        let inst = value.as_inst()?;
        let width = self.int_width(value).filter(|&width| width <= KnownBits::MAX_WIDTH)?;
        let opcode = self.f.opcode(inst);
        if mask == low_mask(width) || !(opcode.is_pure() || opcode == Opcode::Call) {
            return None;
        }
        let known = self.q().known_bits(value)?;
        if mask & !(known.zeros | known.ones) == 0 {
            return Some(self.bits(self.ty(value), known.ones));
        }
        self.demand_inst(inst, mask, depth)
    }

    fn demand_inst(&mut self, inst: Inst, mask: u128, depth: u32) -> Option<Value> {
        use Opcode::*;
        let (operation, operands) = self.parts(inst);
        let opcode = operation.opcode;
        let ty = operation.ty;
        let width = self.int_width(inst)?;
        let a = operands[0];
        let b = *operands.last()?;
        let all = low_mask(width);
        let is_private = depth == 0 || self.f.has_one_use(inst);
        let constant = self.int(b).and_then(|int| int.to_u128());
        let amount = constant.filter(|&amount| amount < width.into()).map(|amount| amount as u32);
        let up_to_top = low_mask(128 - mask.leading_zeros());
        let mut masks = [all; 3];
        match opcode {
            And | Or | Xor => {
                let left = self.q().known_bits(a)?;
                let right = self.q().known_bits(b)?;
                let neutral = |bits: KnownBits| if opcode == And { bits.ones } else { bits.zeros };
                let absorbing = |bits: KnownBits| match opcode {
                    And => bits.zeros,
                    Or => bits.ones,
                    _ => 0,
                };
                if mask & !(neutral(right) | absorbing(left)) == 0 {
                    return Some(a);
                }
                if mask & !(neutral(left) | absorbing(right)) == 0 {
                    return Some(b);
                }
                masks = [mask & !absorbing(right), mask & !absorbing(left), 0];
                if is_private && let Some(bits) = constant {
                    let shrunk = if opcode == Xor && bits & mask == mask { all } else { bits & masks[1] };
                    if shrunk != bits {
                        return Some(self.with_bits(opcode, a, shrunk));
                    }
                }
            }
            Add | Sub | Mul => {
                let is_nothing = |value| self.q().known_bits(value).is_some_and(|bits| up_to_top & !bits.zeros == 0);
                match opcode {
                    Add | Sub if is_nothing(b) => return Some(a),
                    Add if is_nothing(a) => return Some(b),
                    Sub if mask == 1 && a.is_zero() => return Some(b),
                    Mul if constant.is_some_and(|factor| factor & up_to_top == 1) || (mask == 1 && a == b) => {
                        return Some(a);
                    }
                    _ => masks = [up_to_top; 3],
                }
            }
            Shl => match amount {
                Some(amount) => {
                    if mask & low_mask(amount) == 0
                        && let Some([x, by]) = self.f.matching(a, LShr).or(self.f.matching(a, AShr))
                        && by == b
                    {
                        return Some(x);
                    }
                    // At the root the flags stay, and with them the bits that they speak of.
                    masks[0] = if depth == 0 && !operation.flags.is_empty() { all } else { mask >> amount };
                }
                None => masks[0] = up_to_top,
            },
            LShr | AShr => {
                let amount = amount?;
                let wants_fill = mask & !(all >> amount) != 0;
                if !wants_fill && let Some([x, _]) = self.f.matching(a, Shl).filter(|&[_, by]| by == b) {
                    return Some(x);
                }
                if opcode == AShr && mask == 1 << (width - 1) {
                    return Some(a);
                }
                if opcode == AShr && !wants_fill && is_private {
                    return Some(self.flagged(LShr, operation.flags, a, b));
                }
                masks[0] = mask << amount & all | u128::from(opcode == AShr && wants_fill) << (width - 1);
            }
            Trunc if depth == 0 && !operation.flags.is_empty() && self.int_width(inst) == Some(1) => return None,
            Trunc => masks[0] = mask,
            ZExt | SExt => {
                let narrow = low_mask(self.int_width(a)?);
                if opcode == SExt && mask & !narrow == 0 && is_private {
                    return Some(self.cast(ZExt, a, ty));
                }
                masks[0] = mask & narrow | if opcode == SExt { narrow ^ narrow >> 1 } else { 0 };
            }
            SRem if constant.is_some_and(|divisor| divisor.is_power_of_two() && mask < divisor) => return Some(a),
            Select => masks = [1, mask, mask],
            Call => return self.demand_call(inst, mask, width),
            _ => return None,
        }
        if !is_private {
            return None;
        }
        let first = usize::from(opcode == Select);
        let last = if opcode.is_shift() { 1 } else { operands.len() };
        (first..last).find_map(|index| {
            let mut changed = operands.clone();
            changed[index] = self.demand(operands[index], masks[index], depth + 1)?;
            Some(match opcode {
                Select => self.select_like(inst, changed[1], changed[2]),
                _ => self.build(Operation::new(opcode, ty), &changed),
            })
        })
    }

    fn demand_call(&mut self, inst: Inst, mask: u128, width: u32) -> Option<Value> {
        let (intrinsic, args) = self.q().as_intrinsic(inst.into())?;
        let x = *args.first()?;
        let is_private = self.f.has_one_use(inst);
        match intrinsic {
            Intrinsic::Abs if mask == 1 => Some(x),
            // With an even width, the ones and the zeros have the same parity.
            Intrinsic::Ctpop if mask == 1 && is_private && width.is_multiple_of(2) => {
                let plain = self.q().as_not(x)?;
                Some(self.intrinsic(intrinsic, Flags::empty(), self.ty(x), &[plain]))
            }
            Intrinsic::UMax if mask.trailing_zeros() >= width - self.int(args[1])?.leading_zeros() => Some(x),
            Intrinsic::UMin if mask.trailing_zeros() >= width - self.int(args[1])?.leading_ones() => Some(x),
            Intrinsic::Bswap if is_private && mask >> (mask.trailing_zeros() & !7) < 256 => {
                let to = mask.trailing_zeros() & !7;
                let from = width - 8 - to;
                Some(self.with_bits(if from > to { Opcode::LShr } else { Opcode::Shl }, x, from.abs_diff(to).into()))
            }
            Intrinsic::Fshl if is_private => {
                let low = args[1];
                let amount = self.int(args[2])?.to_u64().filter(|&by| by > 0 && by < width.into())? as u32;
                if mask & low_mask(amount) == 0 {
                    return Some(self.flagged(Opcode::Shl, Flags::empty(), x, self.bits(self.ty(x), amount.into())));
                }
                (mask >> amount == 0).then(|| self.with_bits(Opcode::LShr, low, (width - amount).into()))
            }
            _ => None,
        }
    }
}
