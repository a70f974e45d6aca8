//! Vectors that are seen in another type.
//!
//! ```text
//! trunc (lshr (bitcast <4 x i32> v to i128), 32) to i32    =>    extractelement v, 1
//! ```

use inbounds_ir::{Inst, IntPredicate, Opcode, Type, Value};

use super::MAX_LANES;
use crate::combine::Combiner;
use crate::edit::Build;

impl Combiner<'_> {
    /// The lane at `place` of `count`, counted from the low bits.
    fn lane_at(&self, place: u64, count: u64) -> Option<u64> {
        let layout = &self.m.layout;
        (!layout.is_unknown && place < count).then(|| if layout.big_endian { count - 1 - place } else { place })
    }

    /// The source of a `bitcast` that keeps the number of lanes.
    fn recast_lanes(&self, value: Value) -> Option<Value> {
        let [source] = self.f.matching(value, Opcode::BitCast)?;
        let from = self.ty(source);
        (self.m.with_scalar_type(self.ty(value), self.m.scalar_type(from)) == from).then_some(source)
    }

    /// The truncation to `ty` of a vector's bits, which may be shifted.
    pub(in crate::combine) fn lane_of_bits(&mut self, bits: Value, ty: Type) -> Option<Value> {
        let (whole, shift) = match self.f.matching(bits, Opcode::LShr) {
            Some([whole, by]) => (whole, self.m.as_u64(by)?),
            None => (bits, 0),
        };
        let [vector] = self.f.matching(whole, Opcode::BitCast).filter(|&[vector]| self.ty(vector).is_vector())?;
        let width = u64::from(ty.int_width()?);
        let total = u64::from(self.int_width(whole)?);
        let is_lane = shift.is_multiple_of(width) && total.is_multiple_of(width) && total / width <= MAX_LANES;
        if !is_lane || width < 8 || !self.f.has_one_use(bits) {
            return None;
        }
        let lane = self.lane_at(shift / width, total / width)?;
        let lanes = self.cast(Opcode::BitCast, vector, self.m.vector_type(ty, (total / width) as u32, false));
        Some(self.build_extract(lanes, self.m.int(Type::I64, lane as i64)))
    }

    /// A lane is inserted before both it and the vector are cast.
    pub(super) fn insert_before_cast(&mut self, inst: Inst) -> Option<Value> {
        let [vector, scalar, index] = self.f.matching(inst.into(), Opcode::InsertElement)?;
        let lane = self.recast_lanes(self.sole(scalar)?.into())?;
        let ty = self.m.with_scalar_type(self.ty(vector), self.ty(lane));
        let source = if vector.is_poison() { self.m.poison(ty) } else { self.recast_lanes(vector)? };
        if self.ty(source) != ty {
            return None;
        }
        let inserted = self.rebuild(inst, ty, &[source, lane, index]);
        Some(self.cast(Opcode::BitCast, inserted, self.ty(inst)))
    }

    pub(in crate::combine) fn shuffle_of_casts(&mut self, inst: Inst) -> Option<Value> {
        let (first, second, mask) = self.as_shuffle(inst.into())?;
        let [source] = self.f.matching(first, Opcode::BitCast)?;
        if let Some(other) = self.recast_lanes(second).filter(|&other| self.ty(other) == self.ty(source))
            && self.f.has_one_use(first)
            && self.f.has_one_use(second)
        {
            let shuffled = self.build_shuffle(source, other, &mask);
            return Some(self.cast(Opcode::BitCast, shuffled, self.ty(inst)));
        }
        // The low part of each wider lane is its truncation.
        let ratio = u64::from(self.int_width(source)? / self.int_width(first)?);
        let low = self.lane_at(0, ratio)?;
        let is_truncation = ratio > 1
            && self.lane_count(source) == Some(mask.len() as u64)
            && self.lane_count(first) == Some(ratio * mask.len() as u64)
            && (0..).zip(&mask).all(|(wide, lane)| lane.is_none_or(|lane| lane == wide * ratio + low));
        is_truncation.then(|| self.cast(Opcode::Trunc, source, self.ty(inst)))
    }

    /// The bits of a splat equal a repeated constant if its lane equals one repetition.
    pub(in crate::combine) fn compare_splat_bits(&mut self, inst: Inst) -> Option<Value> {
        let (predicate @ (IntPredicate::Eq | IntPredicate::Ne), bits, constant) = self.f.as_icmp(inst.into())? else {
            return None;
        };
        let [vector] = self.f.matching(bits, Opcode::BitCast)?;
        let (source, _, mask) = self.as_shuffle(vector)?;
        let lane = mask[0].filter(|&lane| Some(lane) < self.lane_count(source))?;
        let pattern = self.m.as_int(constant)?;
        let piece = pattern.trunc(self.int_width(vector).filter(|&width| width < pattern.width())?);
        let repeated = self.m.splat(self.ty(vector), self.m.const_int(piece.clone()));
        if mask.iter().any(|&other| other != Some(lane))
            || self.cast(Opcode::BitCast, repeated, self.ty(bits)) != constant
        {
            return None;
        }
        let scalar = self.build_extract(source, self.m.int(Type::I64, lane as i64));
        Some(self.compare(predicate, scalar, self.m.const_int(piece)))
    }
}
