//! Conversions.

use inbounds_ir::{Flags, Float, FloatKind, Int, Opcode, Type};

use super::Evaluator;
use crate::stop::{Res, Stop};
use crate::value::{Doubt, Scalar, Val};

/// Packing lanes takes quadratic time.
const MAX_PACKED_BITS: u64 = 1 << 16;

/// The lanes of a value side by side, as `bitcast` sees them.
pub struct Packed {
    pub bits: Int,
    pub unknown: Int,
    pub poison: Int,
    pub doubt: Doubt,
}

impl Evaluator<'_> {
    pub fn cast(&self, opcode: Opcode, flags: Flags, value: &Val, from: Type, to: Type) -> Res<Val> {
        use Opcode::*;
        let Val::Scalar(scalar) = value else { return Ok(Val::Poison) };
        let (bits, width) = (&scalar.bits, self.width(to)?);
        if let Some(kind) = from.float_kind() {
            let number = match self.numbers(std::slice::from_ref(value), flags, kind, width) {
                Ok(numbers) => numbers[0],
                Err(Val::Scalar(_)) if to.is_int() => return Ok(Val::any(width, self.risk())),
                Err(forced) => return Ok(forced),
            };
            return Ok(match to.float_kind() {
                Some(kind) => self.computed(number.convert(kind).0, flags),
                None => number.to_int(width, opcode == FpToSi).map_or(Val::Poison, Val::from),
            });
        }
        if !flags.is_empty() {
            if !scalar.is_known() {
                return Ok(Val::any(width, self.risk()));
            }
            let dropped = bits.width().saturating_sub(width);
            if flags.contains(Flags::NNEG) && bits.is_negative()
                || flags.contains(Flags::NUW) && bits.leading_zeros() < dropped
                || flags.contains(Flags::NSW) && bits.sign_bits() <= dropped
            {
                return Ok(Val::Poison);
            }
        }
        Ok(match opcode {
            UiToFp | SiToFp if !scalar.is_known() => Val::any(width, scalar.doubt()),
            UiToFp | SiToFp => {
                let kind = to.float_kind().unwrap_or(FloatKind::Double);
                self.computed(Float::from_int(kind, bits, opcode == SiToFp), Flags::empty())
            }
            SExt => scalar.rearranged(|bits| bits.sext(width)).into(),
            _ => scalar.rearranged(|bits| bits.zext_or_trunc(width)).into(),
        })
    }

    pub fn bit_cast(&self, value: &Val, from: Type, to: Type) -> Res<Val> {
        if self.len(from) != self.len(to) {
            return self.unpack(&self.pack(value, from)?, to);
        }
        if from == to || !self.context.scalar_type(to).is_float() && !self.context.scalar_type(from).is_float() {
            return Ok(value.clone());
        }
        self.width(self.context.scalar_type(to))?;
        // What is a NaN in one format need not be one in another.
        let plain = |lane: &Val| lane.scalar().map_or(Val::Poison, |scalar| scalar.rearranged(Int::clone).into());
        Self::lanewise(std::slice::from_ref(value), |lane| Ok(plain(&lane[0])))
    }

    /// The width of a lane, and the position of each lane's lowest bit.
    fn lane_positions(&self, ty: Type) -> Res<(u32, impl ExactSizeIterator<Item = u32>)> {
        let (width, len) = (self.width(self.context.scalar_type(ty))?, self.len(ty).unwrap_or(1));
        if u64::from(width) * len > MAX_PACKED_BITS {
            return Stop::Limit("the size of one value").err();
        }
        let (len, big_endian) = (len as u32, self.context.layout.big_endian);
        Ok((width, (0..len).map(move |index| width * if big_endian { len - 1 - index } else { index })))
    }

    pub fn pack(&self, value: &Val, ty: Type) -> Res<Packed> {
        let (width, positions) = self.lane_positions(ty)?;
        let total = width * positions.len() as u32;
        let zero = Int::zero(total);
        let mut packed = Packed { bits: zero.clone(), unknown: zero.clone(), poison: zero, doubt: Doubt::Bits };
        for (lane, position) in value.lanes().iter().zip(positions) {
            let put = |whole: &mut Int, part: &Int| *whole = whole.or(&part.zext(total).shl(position));
            let Val::Scalar(lane) = lane else {
                put(&mut packed.poison, &Int::all_ones(width));
                continue;
            };
            put(&mut packed.bits, &lane.bits);
            if !lane.is_known() {
                put(&mut packed.unknown, &lane.mask());
                packed.doubt = packed.doubt.max(lane.doubt());
            }
        }
        Ok(packed)
    }

    pub fn unpack(&self, packed: &Packed, ty: Type) -> Res<Val> {
        let (width, mut positions) = self.lane_positions(ty)?;
        self.build(ty, &mut |_, _| {
            let position = positions.next().unwrap_or(0);
            let take = |whole: &Int| whole.lshr(position).trunc(width);
            let mask = take(&packed.unknown);
            Ok(match () {
                () if !take(&packed.poison).is_zero() => Val::Poison,
                () if mask.is_zero() => take(&packed.bits).into(),
                () => Scalar::masked(take(&packed.bits), mask, packed.doubt).into(),
            })
        })
    }
}
