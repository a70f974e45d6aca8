//! Shifts and masks that together reverse the bytes or the bits of a value.
//!
//! ```text
//! (x << 8) | (x >>u 8)    =>    bswap i16 x
//! ```

use inbounds_ir::{Flags, Inst, Intrinsic, Opcode, Type, Value};

use super::Combiner;
use crate::edit::Build;

const MAX_WIDTH: usize = 128;
/// How many instructions one search looks at.
const BUDGET: u32 = 160;

/// For each bit, which bit of the source it is, or `None` for a zero.
type Origins = Vec<Option<u8>>;

impl Combiner<'_> {
    fn origins(&self, value: Value, source: &mut Option<Value>, budget: &mut u32) -> Option<Origins> {
        use Opcode::*;
        *budget = budget.checked_sub(1)?;
        let width = self.int_width(value).map(|width| width as usize).filter(|&width| width <= MAX_WIDTH)?;
        let amount = |by| self.int(by)?.to_u64().map(|by| by as usize).filter(|&by| by < width);
        let mut of = |value| self.origins(value, source, budget);
        let window =
            |bits: Origins, start: isize| (0..width).map(|bit| *bits.get(bit.checked_add_signed(start)?)?).collect();
        match value.as_inst().map(|inst| (self.f.opcode(inst), self.f.operands(inst), self.f.intrinsic(self.m, inst))) {
            Some((Or, &[a, b], _)) if !b.is_constant() => of(a)?
                .into_iter()
                .zip(of(b)?)
                .map(|(a, b)| (a.is_none() || b.is_none() || a == b).then_some(a.or(b)))
                .collect(),
            Some((And, &[a, b], _)) if let Some(mask) = self.int(b) => {
                Some((0..).zip(of(a)?).map(|(bit, from)| if mask.get_bit(bit) { from } else { None }).collect())
            }
            Some((Shl, &[a, b], _)) if let Some(by) = amount(b) => Some(window(of(a)?, -(by as isize))),
            Some((LShr, &[a, b], _)) if let Some(by) = amount(b) => Some(window(of(a)?, by as isize)),
            Some((ZExt | Trunc, &[a], _)) => Some(window(of(a)?, 0)),
            Some((_, &[_, a], Some(Intrinsic::Bswap))) => Some(of(a)?.chunks(8).rev().flatten().copied().collect()),
            Some((_, &[_, a], Some(Intrinsic::BitReverse))) => Some(of(a)?.into_iter().rev().collect()),
            Some((_, &[_, a, b, by], Some(Intrinsic::Fshl))) if let Some(by) = amount(by) => {
                let high = of(a)?;
                Some(window([if a == b { high.clone() } else { of(b)? }, high].concat(), (width - by) as isize))
            }
            _ => (*source.get_or_insert(value) == value).then(|| (0..width as u8).map(Some).collect()),
        }
    }

    /// For an `or` or a funnel shift.
    pub(super) fn reversal(&mut self, inst: Inst) -> Option<Value> {
        let ty = self.ty(inst);
        let is_moved = |operand: &Value| {
            operand
                .as_inst()
                .is_some_and(|made| !matches!(self.f.opcode(made), Opcode::Load | Opcode::Phi | Opcode::ICmp))
        };
        if self.f.opcode(inst) == Opcode::Or && !self.f.operands(inst).iter().all(is_moved) {
            return None;
        }
        let mut source = None;
        let origins = self.origins(inst.into(), &mut source, &mut { BUDGET })?;
        let source = source?;
        let width = origins.iter().rposition(Option::is_some)? + 1;
        let follows = |place: &dyn Fn(usize) -> usize| {
            origins.iter().enumerate().all(|(bit, from)| from.is_none_or(|from| usize::from(from) == place(bit)))
        };
        let intrinsic = if width % 16 == 0 && follows(&|bit| width - 8 - bit / 8 * 8 + bit % 8) {
            Intrinsic::Bswap
        } else if width > 2 && follows(&|bit| width - 1 - bit) {
            Intrinsic::BitReverse
        } else {
            return None;
        };
        let narrow = self.m.with_scalar_type(ty, Type::int(width as u32));
        let has_holes = origins[..width].contains(&None);
        let cost = 1 + usize::from(has_holes) + usize::from(narrow != ty) + usize::from(narrow != self.ty(source));
        if cost > self.dying(inst, &[source]) {
            return None;
        }
        let input = self.resize_with(Opcode::ZExt, source, narrow);
        let reversed = self.intrinsic(intrinsic, Flags::empty(), narrow, &[input]);
        let mask = origins.iter().rev().fold(0, |mask, from| mask << 1 | u128::from(from.is_some()));
        let masked = if has_holes { self.with_bits(Opcode::And, reversed, mask) } else { reversed };
        Some(self.resize(masked, ty))
    }
}
