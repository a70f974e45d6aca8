//! Intrinsics on fixed vectors: shuffles, and work on one lane after another.

use inbounds_ir::{IntPredicate, Intrinsic, Opcode, Operation, Type, Value};

use super::Expansion;

/// The longest vector that is taken apart.
const MAX_LANES: u64 = 1 << 10;

impl Expansion<'_> {
    pub(super) fn of_vectors(&mut self, stem: &str, ty: Type, args: &[Value]) -> Option<Value> {
        let m = self.m;
        if let Some(operation) = stem.strip_prefix("vector.reduce.") {
            let (&vector, start) = args.split_last()?;
            return self.reduce(operation, start.first().copied(), vector);
        }
        if stem.starts_with("vector.interleave") {
            let parts: Vec<Vec<Value>> = args.iter().map(|&part| self.lanes(part)).collect::<Option<_>>()?;
            let lanes: Vec<Value> = (0..parts[0].len()).flat_map(|at| parts.iter().map(move |part| part[at])).collect();
            return Some(self.vector(ty, &lanes));
        }
        if stem.starts_with("vector.deinterleave") {
            let factor = m.member_count(ty)?;
            let count = self.lane_count(self.ty(args[0]))?;
            let part = |first| self.shuffle(args[0], None, (first..count).step_by(factor as usize));
            let parts: Vec<Value> = (0..factor).map(part).collect();
            return Some(self.structure(ty, &parts));
        }
        Some(match (stem, args) {
            ("stepvector", _) => self.steps(ty)?,
            ("vector.reverse", &[vector]) => self.shuffle(vector, None, (0..self.lane_count(ty)?).rev()),
            ("vector.extract", &[vector, start]) => {
                self.lane_count(self.ty(vector))?;
                let start = m.as_u64(start)?;
                self.shuffle(vector, None, start..start + self.lane_count(ty)?)
            }
            ("vector.insert", &[whole, part, start]) => {
                let mut result = whole;
                self.lane_count(ty)?;
                for (index, lane) in (m.as_u64(start)?..).zip(self.lanes(part)?) {
                    result = self.with_lane(result, index, lane);
                }
                result
            }
            ("vector.splice.left" | "vector.splice.right", &[first, second, offset]) => {
                let count = self.lane_count(ty)?;
                let offset = m.as_u64(offset).filter(|&offset| offset <= count)?;
                let start = if stem.ends_with("left") { offset } else { count - offset };
                self.shuffle(first, Some(second), start..start + count)
            }
            ("vector.partial.reduce.add" | "vector.partial.reduce.fadd", &[start, vector]) => {
                let opcode = if stem.ends_with("fadd") { Opcode::FAdd } else { Opcode::Add };
                let count = self.lane_count(ty)?;
                let mut total = start;
                for first in (0..self.lane_count(self.ty(vector))?).step_by(count as usize) {
                    let part = self.shuffle(vector, None, first..first + count);
                    total = self.binary(opcode, total, part);
                }
                total
            }
            ("get.active.lane.mask", &[base, bound]) => {
                let indices = m.with_scalar_type(ty, self.ty(base));
                let steps = self.steps(indices)?;
                let left = self.of_integers("usub.sat", self.ty(base), &[bound, base])?;
                let left = self.splat(indices, left);
                self.compare(IntPredicate::Ult, steps, left)
            }
            ("experimental.cttz.elts", &[vector, _]) => {
                let lanes = self.lanes(vector)?;
                let mut count = m.int(ty, lanes.len() as i64);
                for (index, &lane) in lanes.iter().enumerate().rev() {
                    let is_set = self.compare(IntPredicate::Ne, lane, m.zero(self.ty(lane)));
                    count = self.select(is_set, m.int(ty, index as i64), count);
                }
                count
            }
            ("experimental.vector.extract.last.active", &[vector, mask, otherwise]) => {
                let mut last = otherwise;
                for (lane, is_active) in self.lanes(vector)?.into_iter().zip(self.lanes(mask)?) {
                    last = self.select(is_active, lane, last);
                }
                last
            }
            ("experimental.vector.match", &[vector, needles, mask]) => {
                let mut found = m.zero(ty);
                for needle in self.lanes(needles)? {
                    let needle = self.splat(self.ty(vector), needle);
                    let is_equal = self.compare(IntPredicate::Eq, vector, needle);
                    found = self.binary(Opcode::Or, found, is_equal);
                }
                self.select(mask, found, m.zero(ty))
            }
            ("experimental.vector.compress", &[vector, mask, rest]) => {
                let mut result = rest;
                let mut place = m.zero(Type::I32);
                for (lane, is_active) in self.lanes(vector)?.into_iter().zip(self.lanes(mask)?) {
                    let with_lane = self.build(Operation::new(Opcode::InsertElement, ty), &[result, lane, place]);
                    result = self.select(is_active, with_lane, result);
                    let step = self.cast(Opcode::ZExt, is_active, Type::I32);
                    place = self.binary(Opcode::Add, place, step);
                }
                result
            }
            _ => return None,
        })
    }

    fn lane_count(&self, ty: Type) -> Option<u64> {
        self.m.member_count(ty).filter(|&count| count <= MAX_LANES)
    }

    fn lanes(&mut self, vector: Value) -> Option<Vec<Value>> {
        let m = self.m;
        let extract = Operation::new(Opcode::ExtractElement, m.scalar_type(self.ty(vector)));
        let count = self.lane_count(self.ty(vector))?;
        Some((0..count).map(|index| self.build(extract, &[vector, m.int(Type::I32, index as i64)])).collect())
    }

    fn with_lane(&mut self, vector: Value, index: u64, lane: Value) -> Value {
        let index = self.m.int(Type::I32, index as i64);
        self.build(Operation::new(Opcode::InsertElement, self.ty(vector)), &[vector, lane, index])
    }

    fn vector(&mut self, ty: Type, lanes: &[Value]) -> Value {
        (0..).zip(lanes).fold(self.m.undef(ty), |vector, (index, &lane)| self.with_lane(vector, index, lane))
    }

    pub(super) fn splat(&mut self, ty: Type, lane: Value) -> Value {
        let m = self.m;
        let first = self.with_lane(m.undef(ty), 0, lane);
        let mask = m.zero(m.with_scalar_type(ty, Type::I32));
        self.build(Operation::new(Opcode::ShuffleVector, ty), &[first, m.undef(ty), mask])
    }

    fn shuffle(&mut self, first: Value, second: Option<Value>, indices: impl Iterator<Item = u64>) -> Value {
        let m = self.m;
        let source = self.ty(first);
        let indices: Vec<Value> = indices.map(|index| m.int(Type::I32, index as i64)).collect();
        let mask_type = m.vector_type(Type::I32, indices.len() as u32, false);
        let shuffle = Operation::new(Opcode::ShuffleVector, m.with_scalar_type(mask_type, m.scalar_type(source)));
        self.build(shuffle, &[first, second.unwrap_or(m.undef(source)), m.aggregate(mask_type, &indices)])
    }

    /// 0, 1, 2 and so on.
    fn steps(&self, ty: Type) -> Option<Value> {
        let m = self.m;
        let lanes: Vec<Value> = (0..self.lane_count(ty)?).map(|at| m.int(m.scalar_type(ty), at as i64)).collect();
        Some(m.aggregate(ty, &lanes))
    }

    /// `ty` is a vector or a struct of vectors, and `scalar` gets the same with scalars. A scalar operand serves all lanes.
    pub(super) fn lane_by_lane(
        &mut self,
        ty: Type,
        args: &[Value],
        mut scalar: impl FnMut(&mut Self, Type, &[Value]) -> Option<Value>,
    ) -> Option<Value> {
        let m = self.m;
        let count = self.lane_count(self.ty(args[0]))? as usize;
        let mut operands = Vec::new();
        for &arg in args {
            operands.push(if self.ty(arg).is_vector() { self.lanes(arg)? } else { vec![arg; count] });
        }
        let lane_type = match ty.is_struct() {
            true => crate::erase::with_type_parts(m, ty, |part| m.scalar_type(part)),
            false => m.scalar_type(ty),
        };
        let mut results = Vec::new();
        for at in 0..count {
            let lanes: Vec<Value> = operands.iter().map(|lanes| lanes[at]).collect();
            results.push(scalar(self, lane_type, &lanes)?);
        }
        if !ty.is_struct() {
            return Some(self.vector(ty, &results));
        }
        let mut fields = Vec::new();
        for (index, field) in (0..).zip(m.type_parts(ty)) {
            let extract = Operation::new(Opcode::ExtractValue, m.scalar_type(field));
            let lanes: Vec<Value> =
                results.iter().map(|&result| self.build(extract, &[result, m.int(Type::I32, index)])).collect();
            fields.push(self.vector(field, &lanes));
        }
        Some(self.structure(ty, &fields))
    }

    fn reduce(&mut self, operation: &str, start: Option<Value>, vector: Value) -> Option<Value> {
        let ty = self.m.scalar_type(self.ty(vector));
        let mut values = start.into_iter().chain(self.lanes(vector)?);
        let mut total = values.next()?;
        for lane in values {
            let pair = [total, lane];
            total = match operation {
                _ if let Some(opcode) = Opcode::from_name(operation.as_bytes()) => self.binary(opcode, total, lane),
                "fmax" => self.apply(Intrinsic::MaxNum, "maxnum", ty, &pair)?,
                "fmin" => self.apply(Intrinsic::MinNum, "minnum", ty, &pair)?,
                "fmaximum" => self.expand("maximum", ty, &pair)?,
                "fminimum" => self.expand("minimum", ty, &pair)?,
                _ => self.expand(operation, ty, &pair)?,
            };
        }
        Some(total)
    }
}
