//! Members of vectors and aggregates.

use inbounds_ir::{Opcode, Operation, Value};

use crate::Query;

/// How many insertions and shuffles a search for one member follows.
const CHAIN_LIMIT: usize = 64;

impl Query<'_> {
    pub(super) fn simplify_structure(self, operation: &Operation, operands: &[Value]) -> Option<Value> {
        let ty = operation.ty;
        match (operation.opcode, operands) {
            (Opcode::ExtractValue, &[aggregate, ref path @ ..]) => self.find_member(aggregate, path),
            (Opcode::InsertValue, &[aggregate, member, ref path @ ..]) => {
                if member.is_poison() || (member.is_undef() && self.is_not_poison(aggregate)) {
                    return Some(aggregate);
                }
                let (&source, taken) =
                    self.f.operands(self.f.defined_by(member, Opcode::ExtractValue)?).split_first()?;
                let is_rest_open = aggregate.is_poison() || (aggregate.is_undef() && self.is_not_poison(source));
                (taken == path && self.ty(source) == ty && (source == aggregate || is_rest_open)).then_some(source)
            }
            (Opcode::ExtractElement, &[vector, index]) => {
                if vector.is_poison() || self.is_bad_index(vector, index) {
                    return Some(self.m.poison(ty));
                }
                if let Some([_, lane, _]) =
                    self.f.matching(vector, Opcode::InsertElement).filter(|parts: &[Value; 3]| parts[2] == index)
                {
                    return Some(lane);
                }
                self.splat_source(vector).or_else(|| {
                    let (source, lane) = self.trace_lane(vector, self.m.as_u64(index)?);
                    lane.map_or(Some(source), |lane| self.m.member(source, lane))
                })
            }
            (Opcode::InsertElement, &[vector, lane, index]) => {
                if self.is_bad_index(vector, index) {
                    return Some(self.m.poison(ty));
                }
                let changes_nothing = lane.is_poison()
                    || (lane.is_undef() && self.is_not_poison(vector))
                    || self.f.matching(lane, Opcode::ExtractElement) == Some([vector, index])
                    || (vector.is_constant() && self.m.splat_lane(vector) == lane);
                changes_nothing.then_some(vector)
            }
            (Opcode::ShuffleVector, &[first, second, mask]) => self.simplify_shuffle(ty, first, second, mask),
            _ => None,
        }
    }

    fn is_bad_index(self, vector: Value, index: Value) -> bool {
        let is_beyond = |(index, len): (inbounds_ir::Int, u64)| index.to_u64().is_none_or(|index| index >= len);
        index.is_undef_or_poison()
            || self.m.as_int(index).zip(self.m.member_count(self.ty(vector))).is_some_and(is_beyond)
    }

    /// The value that an `insertvalue` put at `path`, or the constant that is there.
    pub fn find_member(self, mut aggregate: Value, mut path: &[Value]) -> Option<Value> {
        for _ in 0..CHAIN_LIMIT {
            if path.is_empty() {
                return Some(aggregate);
            }
            let Some(inst) = self.f.defined_by(aggregate, Opcode::InsertValue) else {
                return path.iter().try_fold(aggregate, |value, &index| self.m.member(value, self.m.as_u64(index)?));
            };
            let &[rest, member, ref place @ ..] = self.f.operands(inst) else { return None };
            match path.strip_prefix(place) {
                Some(inside) => {
                    aggregate = member;
                    path = inside;
                }
                None if place.starts_with(path) => return None,
                None => aggregate = rest,
            }
        }
        None
    }

    /// The scalar in every lane of a vector that is not poison.
    pub fn splat_source(self, vector: Value) -> Option<Value> {
        if vector.is_undef() {
            return Some(self.m.undef(self.m.scalar_type(self.ty(vector))));
        }
        if vector.is_constant() {
            return Some(self.lane(vector)).filter(|&lane| lane != vector);
        }
        let [first, _, _] =
            self.f.matching(vector, Opcode::ShuffleVector).filter(|&[_, _, mask]| self.is_zero(mask))?;
        self.f.matching(first, Opcode::InsertElement).filter(|&[_, _, index]| index.is_zero()).map(|[_, lane, _]| lane)
    }

    /// Whether all lanes are the same, and none is poison on its own.
    pub fn is_uniform(self, vector: Value) -> bool {
        if vector.is_constant() {
            return self.m.splat_lane(vector) != vector;
        }
        self.f.matching(vector, Opcode::ShuffleVector).is_some_and(|[_, _, mask]| mask.is_zero())
    }

    /// Where a lane comes from: a lane of another vector, or a scalar.
    pub fn trace_lane(self, mut vector: Value, mut lane: u64) -> (Value, Option<u64>) {
        for _ in 0..CHAIN_LIMIT {
            if let Some([rest, inserted, index]) = self.f.matching(vector, Opcode::InsertElement)
                && let Some(index) = self.m.as_u64(index)
            {
                if index == lane {
                    return (inserted, None);
                }
                vector = rest;
            } else if let Some([first, second, mask]) = self.f.matching(vector, Opcode::ShuffleVector)
                && let Some(found) = self.shuffled_lane(first, second, mask, lane)
            {
                let (source, Some(source_lane)) = found else { return found };
                vector = source;
                lane = source_lane;
            } else {
                break;
            }
        }
        (vector, Some(lane))
    }

    fn shuffled_lane(self, first: Value, second: Value, mask: Value, lane: u64) -> Option<(Value, Option<u64>)> {
        let len = self.m.member_count(self.ty(first))?;
        Some(match self.m.as_u64(self.m.member(mask, lane)?) {
            None => (self.m.poison(self.m.scalar_type(self.ty(first))), None),
            Some(index) if index < len => (first, Some(index)),
            Some(index) => (second, Some(index - len)),
        })
    }

    fn simplify_shuffle(self, ty: inbounds_ir::Type, first: Value, second: Value, mask: Value) -> Option<Value> {
        if mask.is_undef_or_poison() {
            return Some(self.m.poison(ty));
        }
        if ty.is_scalable_vector() {
            let lane = self.f.matching(first, Opcode::InsertElement).filter(|[_, _, index]| index.is_zero());
            return match lane {
                Some([_, lane, _]) if lane.is_constant() => Some(self.m.splat(ty, lane)),
                _ => (self.ty(first) == ty && self.is_uniform(first)).then_some(first),
            };
        }
        let len = self.m.member_count(ty).filter(|&len| len <= CHAIN_LIMIT as u64)?;
        let lanes: Vec<_> =
            (0..len).map(|lane| self.shuffled_lane(first, second, mask, lane)).collect::<Option<_>>()?;
        let trace =
            |&(source, lane): &(Value, Option<u64>)| lane.map_or((source, None), |lane| self.trace_lane(source, lane));
        let origins: Vec<_> = lanes.iter().map(trace).collect();
        let as_constant = |&(source, lane): &(Value, Option<u64>)| {
            lane.map_or(Some(source), |lane| self.m.member(source, lane)).filter(|value| value.is_constant())
        };
        if let Some(members) = origins.iter().map(as_constant).collect::<Option<Vec<_>>>() {
            return Some(self.m.aggregate(ty, &members));
        }
        // A vector whose lanes have the same origins.
        let first_origin = origins.iter().find_map(|&(source, lane)| lane.is_some().then_some(source));
        let candidates = [first, second].into_iter().chain(first_origin);
        candidates.filter(|&candidate| self.ty(candidate) == ty).find(|&candidate| {
            (0..)
                .zip(&origins)
                .all(|(lane, &(source, from))| source.is_poison() || (source, from) == self.trace_lane(candidate, lane))
        })
    }
}
