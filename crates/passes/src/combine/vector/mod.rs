//! Lanes: `extractelement`, `insertelement`, `shufflevector`, and the operations that they can move across.
//!
//! ```text
//! extractelement (add v, <1, 2>), 1    =>    add (extractelement v, 1), 2
//! ```

mod bitcasts;
mod demanded_lanes;
mod shuffle;

use inbounds_ir::{Inst, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use super::Combiner;
use super::builder::Values;
use crate::edit::Build;

/// Sets of lanes are the bits of a `u64`. Longer vectors are left alone.
const MAX_LANES: u64 = 64;
const MAX_DEPTH: u32 = 4;

/// For each lane of a shuffle, which lane of its two operands it takes. `None` is poison.
type Mask = SmallVec<[Option<u64>; 16]>;

impl Combiner<'_> {
    fn lane_count(&self, value: impl Into<Value>) -> Option<u64> {
        let ty = self.ty(value);
        self.m.member_count(ty).filter(|&count| ty.is_vector() && !ty.is_scalable_vector() && count <= MAX_LANES)
    }

    fn as_shuffle(&self, value: Value) -> Option<(Value, Value, Mask)> {
        let [first, second, mask] = self.f.matching(value, Opcode::ShuffleVector)?;
        self.lane_count(first)?;
        let lanes =
            (0..self.lane_count(value)?).map(|lane| self.m.member(mask, lane).map(|index| self.m.as_u64(index)));
        Some((first, second, lanes.collect::<Option<_>>()?))
    }

    /// The vector whose lanes `value` has, each once and in any order.
    pub(super) fn permuted_source(&self, value: Value) -> Option<Value> {
        if let Some((inbounds_ir::Intrinsic::VectorReverse, &[source])) = self.q().as_intrinsic(value) {
            return Some(source);
        }
        let (source, _, mut mask) = self.as_shuffle(value)?;
        mask.sort_unstable();
        mask.into_iter().eq((0..self.lane_count(source)?).map(Some)).then_some(source)
    }

    fn vector_of(&self, like: Value, count: usize) -> Type {
        self.m.vector_type(self.m.scalar_type(self.ty(like)), count as u32, false)
    }

    fn build_shuffle(&mut self, first: Value, second: Value, mask: &[Option<u64>]) -> Value {
        let indices: Vec<Value> = mask
            .iter()
            .map(|lane| lane.map_or(self.m.poison(Type::I32), |lane| self.m.int(Type::I32, lane as i64)))
            .collect();
        let indices = self.m.aggregate(self.m.vector_type(Type::I32, mask.len() as u32, false), &indices);
        self.build(Operation::new(Opcode::ShuffleVector, self.vector_of(first, mask.len())), &[first, second, indices])
    }

    fn build_extract(&mut self, vector: Value, index: Value) -> Value {
        let operation = Operation::new(Opcode::ExtractElement, self.m.scalar_type(self.ty(vector)));
        self.q().simplify(&operation, &[vector, index]).unwrap_or_else(|| self.build(operation, &[vector, index]))
    }

    /// The operation of a lane-wise instruction, on other operands and with a result of type `ty`.
    fn rebuild(&mut self, like: Inst, ty: Type, operands: &[Value]) -> Value {
        let operation = *self.f.operation(like);
        match self.f.intrinsic(self.m, like) {
            Some(intrinsic) => self.intrinsic(intrinsic, operation.flags, ty, &operands[1..]),
            None => self.build(operation.with_type(ty), operands),
        }
    }

    /// Whether taking one lane of the value needs no more instructions than it frees.
    fn has_free_lane(&self, value: Value, index: Value, depth: u32) -> bool {
        let extract = Operation::new(Opcode::ExtractElement, self.m.scalar_type(self.ty(value)));
        self.q().simplify(&extract, &[value, index]).is_some()
            || self.sole(value).is_some_and(|inst| {
                depth < MAX_DEPTH && self.is_lanewise(inst) && self.paid_lanes(inst, index, depth + 1) == 0
            })
    }

    fn paid_lanes(&self, inst: Inst, index: Value, depth: u32) -> usize {
        let vectors = self.f.operands(inst).iter().filter(|&&operand| self.ty(operand).is_vector());
        vectors.filter(|&&operand| !self.has_free_lane(operand, index, depth)).count()
    }

    pub(super) fn extract_element(&mut self, inst: Inst) -> Option<Value> {
        let [vector, index] = self.f.matching(inst.into(), Opcode::ExtractElement)?;
        if let Some([source, _, _]) =
            self.f.matching(vector, Opcode::ShuffleVector).filter(|[_, _, mask]| mask.is_zero())
        {
            return Some(self.build_extract(source, self.m.zero(Type::I64)));
        }
        if !index.is_constant() {
            let (source, _, mask) = self.as_shuffle(vector)?;
            let lane = mask.iter().flatten().copied().next().filter(|&lane| Some(lane) < self.lane_count(source))?;
            let is_splat = mask.iter().flatten().all(|&other| other == lane);
            return is_splat.then(|| self.build_extract(source, self.m.int(Type::I64, lane as i64)));
        }
        let lane = self.m.as_u64(index).filter(|&lane| Some(lane) < self.lane_count(vector) || lane == 0)?;
        if self.ty(index) != Type::I64 {
            return Some(self.set_operand(inst, 1, self.m.int(Type::I64, lane as i64)));
        }
        if let (source, Some(lane)) = self.q().trace_lane(vector, lane)
            && source != vector
        {
            return Some(self.build_extract(source, self.m.int(Type::I64, lane as i64)));
        }
        if let Some(made) = self.sole(vector).filter(|&made| {
            (self.is_lanewise(made) || self.f.opcode(made) == Opcode::Gep) && self.paid_lanes(made, index, 0) <= 1
        }) {
            let (_, operands) = self.parts(made);
            let lanes: Values = operands
                .iter()
                .map(|&operand| if self.ty(operand).is_vector() { self.build_extract(operand, index) } else { operand })
                .collect();
            return Some(self.rebuild(made, self.ty(inst), &lanes));
        }
        if let Some([whole]) = self
            .f
            .matching(vector, Opcode::BitCast)
            .filter(|&[whole]| self.ty(whole).is_int() && self.ty(inst).is_int())
            && !self.m.layout.is_unknown
            && lane == if self.m.layout.big_endian { self.lane_count(vector)? - 1 } else { 0 }
        {
            return Some(self.cast(Opcode::Trunc, whole, self.ty(inst)));
        }
        if let Some(part) = self.part_of_wider_lane(vector, lane) {
            return Some(part);
        }
        let simpler = self.demand_lanes(vector, 1 << lane, 0)?;
        Some(self.set_operand(inst, 0, simpler))
    }

    /// A lane of a `bitcast` from wider lanes, of which the one that holds it was inserted as a scalar.
    fn part_of_wider_lane(&mut self, vector: Value, lane: u64) -> Option<Value> {
        let [wide] = self.f.matching(self.sole(vector)?.into(), Opcode::BitCast)?;
        let count = self.lane_count(vector)?;
        let ratio = self.lane_count(wide).filter(|&wider| count.is_multiple_of(wider)).map(|wider| count / wider)?;
        let width = self.int_width(vector)?;
        if self.int_width(wide).is_none() || self.m.layout.is_unknown || !self.f.has_one_use(wide) {
            return None;
        }
        let (scalar, None) = self.q().trace_lane(wide, lane / ratio) else { return None };
        let place = if self.m.layout.big_endian { ratio - 1 - lane % ratio } else { lane % ratio };
        let shifted = self.with_bits(Opcode::LShr, scalar, u128::from(place) * u128::from(width));
        Some(self.cast(Opcode::Trunc, shifted, Type::int(width)))
    }

    pub(super) fn insert_element(&mut self, inst: Inst) -> Option<Value> {
        if let Some(cast) = self.insert_before_cast(inst) {
            return Some(cast);
        }
        let [vector, _, index] = self.f.matching(inst.into(), Opcode::InsertElement)?;
        let lane = self.m.as_u64(index).filter(|&lane| Some(lane) < self.lane_count(vector))?;
        if self.ty(index) != Type::I64 {
            return Some(self.set_operand(inst, 2, self.m.int(Type::I64, lane as i64)));
        }
        if self.f.single_use(inst).is_some_and(|entry| self.f.opcode(entry.user) == Opcode::InsertElement) {
            return None;
        }
        self.gather_lanes(inst).or_else(|| self.splat_of_insertions(inst)).or_else(|| {
            let simpler = self.demand_lanes(vector, !(1 << lane), 0)?;
            Some(self.set_operand(inst, 0, simpler))
        })
    }

    /// Insertions of one value into a vector of poison become one insertion and a shuffle.
    fn splat_of_insertions(&mut self, inst: Inst) -> Option<Value> {
        let scalar = self.f.operand(inst, 1);
        let ty = self.ty(inst);
        let traced = (0..self.lane_count(inst)?).map(|lane| match self.q().trace_lane(inst.into(), lane) {
            (found, None) if found == scalar => Some(Some(0)),
            (found, _) => found.is_poison().then_some(None),
        });
        let mask: Mask = traced.collect::<Option<_>>()?;
        let splats_already = self.f.defined_by(self.f.operand(inst, 0), Opcode::ShuffleVector).is_some();
        let least_dying = if splats_already { 2 } else { 3 };
        if self.dying(inst, &[scalar]) < least_dying {
            return None;
        }
        let poison = self.m.poison(ty);
        let first = self.build(Operation::new(Opcode::InsertElement, ty), &[poison, scalar, self.m.zero(Type::I64)]);
        Some(self.build_shuffle(first, poison, &mask))
    }

    /// An operation on equal shuffles becomes a shuffle of the operation.
    pub(super) fn unshuffle_operands(&mut self, inst: Inst) -> Option<Value> {
        if !self.ty(inst).is_vector()
            || !self.is_lanewise(inst)
            || self.f.opcode(inst).is_int_division()
            || self.f.opcode(inst).is_cast()
        {
            return None;
        }
        let (_, mut operands) = self.parts(inst);
        let (source, _, mask) = operands.iter().find_map(|&operand| self.as_shuffle(operand))?;
        let count = self.lane_count(source)?;
        let mut shuffles = 0;
        for operand in operands.iter_mut().filter(|operand| self.ty(**operand).is_vector()) {
            *operand = match self.as_shuffle(*operand) {
                Some((plain, rest, own))
                    if own == mask && rest.is_poison() && self.lane_count(plain) == Some(count) =>
                {
                    shuffles += 1;
                    plain
                }
                _ => self.unshuffled_constant(*operand, &mask, count)?,
            };
        }
        // Shuffles move into a `select` with a constant arm, whose lanes are not poison where the mask is.
        let stays = self.f.opcode(inst) == Opcode::Select
            && (shuffles == 1 || mask.iter().any(|lane| lane.is_none_or(|lane| lane >= count)));
        let widens = shuffles <= 1 && count > mask.len() as u64;
        if stays || widens || self.dying(inst, &operands) < 2 {
            return None;
        }
        let ty = self.vector_of(inst.into(), count as usize);
        let result = self.rebuild(inst, ty, &operands);
        Some(self.build_shuffle(result, self.m.poison(ty), &mask))
    }

    /// A constant of `count` lanes that `mask` turns into `value`.
    fn unshuffled_constant(&self, value: Value, mask: &Mask, count: u64) -> Option<Value> {
        if !self.is_immediate(value) {
            return None;
        }
        let poison = self.m.poison(self.m.scalar_type(self.ty(value)));
        let mut lanes = vec![poison; count as usize];
        for (lane, from) in (0..).zip(mask) {
            if let Some(slot) = from.and_then(|from| lanes.get_mut(from as usize)) {
                let wanted = self.m.member(value, lane)?;
                if *slot != poison && *slot != wanted {
                    return None;
                }
                *slot = wanted;
            }
        }
        Some(self.m.aggregate(self.vector_of(value, lanes.len()), &lanes))
    }
}
