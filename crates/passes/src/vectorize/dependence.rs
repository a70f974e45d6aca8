//! Whether the accesses of several iterations may be grouped, so that each runs for all those iterations before the
//! next does.

use inbounds_analysis::alias::{AliasAnalysis, Location};
use inbounds_analysis::scev::Expr;
use inbounds_ir::{Function, IntPredicate, Opcode, Type, Value};

use super::body::{Access, Body, Kind, Place};
use super::refusal::Refusal;
use crate::edit::Build;
use crate::edit::Builder;
use crate::loops::expand::{Expander, Formula, Translator, advance};
use crate::loops::hints::Hints;
use crate::loops::memory::LoopMemory;

/// The most pairs of address ranges that are compared at run time.
const CHECK_LIMIT: usize = 10;
/// Accesses that are further apart are treated as unrelated.
const OFFSET_LIMIT: i64 = 1 << 32;
/// A load waits for a store that is fewer bytes back and covers only a part of it.
const FORWARDING_DISTANCE: i64 = 256;

/// Accesses that move together, at constant distances from the first.
struct Group {
    start: Expr,
    address: Formula,
    stride: i64,
    /// The bytes that the first iteration touches.
    low: i64,
    high: i64,
}

/// Two groups that may overlap.
struct Check {
    groups: [usize; 2],
    pairs: Vec<Pair>,
}

/// An access of each group, one of which is a store.
struct Pair {
    /// The offset of the access in the second group, less that of the one in the first.
    gap: i64,
    /// Of the earlier and of the later access.
    sizes: [i64; 2],
    second_is_later: bool,
}

#[derive(Default)]
pub struct Dependences {
    groups: Vec<Group>,
    /// One for each access.
    pub places: Vec<Place>,
    checks: Vec<Check>,
    /// The most iterations that may run at once.
    pub most_iterations: u64,
    /// The most lanes with which loads get whole vectors from the stores of earlier iterations.
    pub most_lanes: u64,
    /// Whether the source says that no iteration depends on another.
    pub is_parallel: bool,
}

/// The distances from an earlier access to a later one, ends included, at which the later one touches what the earlier
/// one does up to `iterations - 1` iterations on.
fn conflicts(stride: i64, [earlier_size, later_size]: [i64; 2], iterations: i64) -> (i64, i64) {
    let near = stride;
    let far = stride * (iterations - 1);
    (near.min(far) - later_size + 1, near.max(far) + earlier_size - 1)
}

impl Dependences {
    pub fn new(t: &mut Translator, aliases: &mut AliasAnalysis, body: &Body) -> Result<Dependences, Refusal> {
        let m = t.m;
        let f = t.f;
        let mut found = Dependences { most_iterations: u64::MAX, most_lanes: u64::MAX, ..Dependences::default() };
        for access in &body.accesses {
            found.place(t, access);
        }
        if !body.accesses.iter().any(|access| access.is_store) {
            return Ok(found);
        }
        let memory = LoopMemory::new(m, f, t.nest, t.shape.of);
        let extents: Vec<_> = body.accesses.iter().map(|access| memory.extent(m, f, access.inst)).collect();
        // An earlier access moves up past the later ones of the iterations before. Only a load may do that by its type.
        let moved = |(access, extent): (&Access, &Location)| {
            if access.is_store { extent.clone().without_type(m) } else { extent.clone() }
        };
        let moved_extents: Vec<_> = body.accesses.iter().zip(&extents).map(moved).collect();
        let hints = Hints::of(m, f, t.shape.latch.expect("one back edge"));
        found.is_parallel = memory.readers.iter().chain(&memory.writers).all(|&inst| hints.is_parallel(f, inst));
        for node in &body.nodes {
            let Kind::Gather(gather) = node.kind else { continue };
            let table = memory.extent(m, f, gather.inst).without_type(m);
            let mut stores = body.accesses.iter().zip(&extents).filter(|(access, _)| access.is_store);
            if !found.is_parallel && stores.any(|(_, extent)| aliases.may_alias(m, f, &table, extent)) {
                return Err("a store may change a table that it reads");
            }
        }
        for (second, later) in body.accesses.iter().enumerate() {
            for (first, earlier) in body.accesses[..second].iter().enumerate() {
                if !earlier.is_store && !later.is_store {
                    continue;
                }
                let Place { group: own, offset: from } = found.places[first];
                let Place { group: other, offset: to } = found.places[second];
                // A load that does not move goes ahead of the loop, and so passes the stores of its own iteration.
                let is_vouched_for = found.is_parallel && earlier.stride != 0 && later.stride != 0;
                if own == other {
                    found.limit_by_distance(earlier, later, to - from)?;
                } else if !is_vouched_for && aliases.may_alias(m, f, &moved_extents[first], &extents[second]) {
                    let second_is_later = own < other;
                    let gap = if second_is_later { to - from } else { from - to };
                    let pair = Pair { gap, sizes: [earlier.size, later.size], second_is_later };
                    found.check([own.min(other), own.max(other)]).pairs.push(pair);
                }
            }
        }
        if found.checks.len() > CHECK_LIMIT {
            Err("too many pointers would have to be compared at run time")
        } else {
            Ok(found)
        }
    }

    fn place(&mut self, t: &mut Translator, access: &Access) {
        let mut offset_in = |group: &Group| {
            let own = t.scev.as_integer(access.start)?;
            let other = t.scev.as_integer(group.start)?;
            let distance = t.scev.sub(own, other);
            t.as_i64(distance).filter(|offset| (-OFFSET_LIMIT..OFFSET_LIMIT).contains(offset))
        };
        let mut alike = self.groups.iter().enumerate().filter(|(_, group)| group.stride == access.stride);
        let (index, offset) =
            alike.find_map(|(index, group)| Some((index, offset_in(group)?))).unwrap_or((self.groups.len(), 0));
        if index == self.groups.len() {
            self.groups.push(Group {
                start: access.start,
                address: access.address.clone(),
                stride: access.stride,
                low: 0,
                high: 0,
            });
        }
        let group = &mut self.groups[index];
        group.low = group.low.min(offset);
        group.high = group.high.max(offset + access.size);
        self.places.push(Place { group: index, offset });
    }

    fn check(&mut self, groups: [usize; 2]) -> &mut Check {
        let index = self.checks.iter().position(|check| check.groups == groups).unwrap_or_else(|| {
            self.checks.push(Check { groups, pairs: Vec::new() });
            self.checks.len() - 1
        });
        &mut self.checks[index]
    }

    fn limit_by_distance(&mut self, earlier: &Access, later: &Access, distance: i64) -> Result<(), Refusal> {
        let stride = earlier.stride;
        // Members of an array of records never overlap.
        let within = distance.rem_euclid(stride.abs());
        if within >= earlier.size && within + later.size <= stride.abs() {
            return Ok(());
        }
        let is_safe = |iterations: i64| {
            let (least, most) = conflicts(stride, [earlier.size, later.size], iterations);
            !(least..=most).contains(&distance)
        };
        let most_iterations = (1..=10).map(|log| 1 << log).take_while(|&iterations| is_safe(iterations)).last();
        self.most_iterations = self
            .most_iterations
            .min(most_iterations.ok_or("a turn depends on memory that the one before it accesses")? as u64);
        let ahead = distance * stride.signum();
        let reads_back = if earlier.is_store { !later.is_store && ahead < 0 } else { ahead > 0 };
        if reads_back && ahead.abs() < FORWARDING_DISTANCE {
            self.most_lanes = self.most_lanes.min(1 << (ahead.abs() / stride.abs()).max(1).trailing_zeros());
        }
        Ok(())
    }

    pub fn check_count(&self) -> usize {
        self.checks.len()
    }

    /// The address of each group in the first iteration.
    pub fn addresses(&self) -> impl Iterator<Item = &Formula> {
        self.groups.iter().map(|group| &group.address)
    }

    /// Whether an index wraps, a stride is not as assumed, or any two groups are too close for `iterations` at once, in a loop of at least one and
    /// `trips` iterations.
    pub fn emit_checks(
        &self,
        f: &mut Function,
        expander: &mut Expander,
        body: &Body,
        trips: Value,
        iterations: u64,
    ) -> Option<Value> {
        let mut any = None;
        for index in &body.indices {
            let start = expander.expand(f, &index.start);
            let b = &mut expander.builder(f);
            let fails = super::wrapping::wraps(b, index, start, trips);
            any = Some(any.map_or(fails, |any| b.binary(Opcode::Or, any, fails)));
        }
        for assumed in &body.unit_strides {
            let step = expander.expand(f, &assumed.step);
            let b = &mut expander.builder(f);
            // The loop might never have used it.
            let step = b.freeze(step);
            let fails = b.compare(IntPredicate::Ne, step, b.m.int(b.ty(step), assumed.size));
            any = Some(any.map_or(fails, |any| b.binary(Opcode::Or, any, fails)));
        }
        for check in &self.checks {
            let groups = check.groups.map(|index| &self.groups[index]);
            let starts = groups.map(|group| expander.expand(f, &group.address));
            let b = &mut expander.builder(f);
            // The stores of a record change places with what lies between them, even within one iteration.
            let is_moved = |(access, place): (&Access, &Place)| {
                access.is_store && access.record.is_some() && check.groups.contains(&place.group)
            };
            let keep_distance =
                groups[0].stride == groups[1].stride && !body.accesses.iter().zip(&self.places).any(is_moved);
            let fails = if keep_distance {
                are_near(b, check, groups[0].stride, starts, iterations)
            } else {
                overlap(b, groups, starts, trips)
            };
            any = Some(any.map_or(fails, |any| b.binary(Opcode::Or, any, fails)));
        }
        any
    }
}

fn are_near(b: &mut Builder, check: &Check, stride: i64, starts: [Value; 2], iterations: u64) -> Value {
    let bad_distances = check.pairs.iter().map(|pair| {
        let (least, most) = conflicts(stride, pair.sizes, iterations as i64);
        let (least, most) = if pair.second_is_later { (least, most) } else { (-most, -least) };
        (least - pair.gap, most - pair.gap)
    });
    let (least, most) = bad_distances
        .reduce(|(least, most), (low, high)| (least.min(low), most.max(high)))
        .expect("a pair of accesses");
    let m = b.m;
    let ty = Type::int(b.m.layout.pointer_bits(0));
    let [first, second] = starts.map(|start| b.cast(Opcode::PtrToInt, start, ty));
    let distance = b.binary(Opcode::Sub, second, first);
    let shifted = b.binary(Opcode::Add, distance, m.int(ty, -least));
    b.compare(IntPredicate::Ult, shifted, m.int(ty, most - least + 1))
}

fn overlap(b: &mut Builder, groups: [&Group; 2], starts: [Value; 2], trips: Value) -> Value {
    let m = b.m;
    let ty = Type::int(b.m.index_width(Type::PTR));
    let trips = b.resize(trips, ty);
    let [first, second] = [0, 1].map(|index| {
        let &Group { stride, low, high, .. } = groups[index];
        let start = starts[index];
        let span = b.binary(Opcode::Mul, trips, m.int(ty, stride));
        let (near, far) = if stride < 0 { (high, low) } else { (low, high) };
        let last = b.binary(Opcode::Add, span, m.int(ty, far - stride));
        let ends = [advance(b, start, m.int(ty, near)), advance(b, start, last)];
        if stride < 0 { [ends[1], ends[0]] } else { ends }
    });
    let one = b.compare(IntPredicate::Ult, first[0], second[1]);
    let other = b.compare(IntPredicate::Ult, second[0], first[1]);
    b.binary(Opcode::And, one, other)
}
