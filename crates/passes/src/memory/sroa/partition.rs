//! Where a slot is cut, and in what form each part is held.

use inbounds_ir::{Inst, Module, Type, TypeKind};

use super::slices::Slice;
use crate::memory::convert::is_plain;

/// The widest integer that holds a part whose bytes are accessed in several ways.
const WIDEST_INT_BYTES: u64 = 16;
/// Splitting may turn the copies of a slot into this many more accesses, and no more.
const EXTRA_PIECE_LIMIT: usize = 2048;

pub struct Partition {
    pub start: u64,
    pub end: u64,
    /// The type in which the part becomes a value; `None` if it stays in memory.
    pub ty: Option<Type>,
    pub is_read: bool,
    pub is_written: bool,
    pub is_pinned: bool,
    /// The new slot, once it exists. A part in memory that nothing reads, or nothing writes, gets none.
    pub slot: Option<Inst>,
}

impl Partition {
    pub fn size(&self) -> u64 {
        self.end - self.start
    }

    pub fn is_needed(&self) -> bool {
        self.ty.is_some() || self.is_pinned || (self.is_read && self.is_written)
    }
}

/// The indices of the partitions that a slice touches.
pub fn touched(partitions: &[Partition], slice: &Slice) -> std::ops::Range<usize> {
    partitions.partition_point(|part| part.end <= slice.start)
        ..partitions.partition_point(|part| part.start < slice.end)
}

/// `None` if nothing is gained.
pub fn plan(m: &Module, slot_type: Type, size: u64, slices: &[Slice]) -> Option<Vec<Partition>> {
    let cuts = cut_points(m, size, slices);
    let blank = |pair: &[u64]| Partition {
        start: pair[0],
        end: pair[1],
        ty: None,
        is_read: false,
        is_written: false,
        is_pinned: false,
        slot: None,
    };
    let mut partitions: Vec<Partition> = cuts.windows(2).map(blank).collect();
    let mut pieces: Vec<(usize, &Slice)> = Vec::with_capacity(slices.len());
    for slice in slices {
        pieces.extend(touched(&partitions, slice).map(|index| (index, slice)));
        if pieces.len() > 4 * slices.len() + EXTRA_PIECE_LIMIT {
            return None;
        }
    }
    pieces.sort_by_key(|piece| piece.0);
    for group in pieces.chunk_by(|a, b| a.0 == b.0) {
        let part = &mut partitions[group[0].0];
        let slices = group.iter().map(|piece| piece.1);
        part.is_read = slices.clone().any(|slice| slice.reads);
        part.is_written = slices.clone().any(|slice| !slice.reads);
        part.is_pinned = slices.clone().any(|slice| slice.is_pinned);
        part.ty = if part.is_pinned { None } else { value_type(m, slot_type, part, slices) };
    }
    let is_unchanged =
        matches!(&partitions[..], [only] if only.size() == size && only.ty.is_none() && only.is_needed());
    (!is_unchanged).then_some(partitions)
}

/// The ends of all slices, apart from those inside a load or a store that must stay in one piece.
fn cut_points(m: &Module, size: u64, slices: &[Slice]) -> Vec<u64> {
    let mut typed: Vec<&Slice> = slices.iter().filter(|slice| slice.ty.is_some() || slice.is_pinned).collect();
    typed.sort_unstable_by_key(|slice| (slice.start, slice.end));
    let mut ranges: Vec<(u64, u64)> = typed.iter().map(|slice| (slice.start, slice.end)).collect();
    ranges.dedup();
    // A number that moves the whole slot, or several of its fields at once, is taken apart.
    let moves_fields = |slice: &Slice| {
        let from_start = ranges[ranges.partition_point(|range| range.0 < slice.start)..]
            .iter()
            .take_while(|range| range.0 < slice.end);
        let mut inside =
            from_start.take(16).filter(|range| range.1 <= slice.end && **range != (slice.start, slice.end));
        inside
            .next()
            .is_some_and(|first| (slice.start, slice.end) == (0, size) || inside.any(|other| other.0 >= first.1))
    };
    let is_divisible = |slice: &Slice| {
        !slice.is_pinned
            && slice.ty.is_some_and(|ty| (ty.is_int() || ty.is_float()) && is_plain(m, ty))
            && moves_fields(slice)
    };
    let mut solid: Vec<(u64, u64)> = Vec::new();
    for slice in typed.into_iter().filter(|slice| !is_divisible(slice)) {
        match solid.last_mut() {
            Some(last) if slice.start < last.1 => last.1 = last.1.max(slice.end),
            _ => solid.push((slice.start, slice.end)),
        }
    }
    let is_inside_solid =
        |cut: u64| solid.get(solid.partition_point(|range| range.1 <= cut)).is_some_and(|range| range.0 < cut);
    let mut cuts: Vec<u64> = slices.iter().flat_map(|slice| [slice.start, slice.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    cuts.retain(|&cut| !is_inside_solid(cut));
    cuts
}

fn value_type<'a>(
    m: &Module,
    slot_type: Type,
    part: &Partition,
    slices: impl Iterator<Item = &'a Slice> + Clone,
) -> Option<Type> {
    let size = part.size();
    let is_exact = |slice: &&Slice| (slice.start, slice.end) == (part.start, part.end);
    let whole = slices.clone().filter(is_exact).filter_map(|slice| slice.ty);
    let partial = slices.clone().filter(|slice| slice.start > part.start || slice.end < part.end);
    let first = whole.clone().next();
    if first.is_some() && slices.clone().all(|slice| is_exact(&slice) && slice.ty == first) {
        return first;
    }
    // A type with no bits of its own to show can still be copied whole.
    let is_opaque = |ty: Type| (ty.is_target() || ty.is_ptr()) && !is_plain(m, ty);
    if first.is_some_and(is_opaque) && partial.clone().next().is_none() {
        let is_whole = |slice: &Slice| slice.ty.map_or(!slice.is_fill, |ty| Some(ty) == first && is_exact(&slice));
        return slices.clone().all(is_whole).then_some(first?);
    }
    if !slices.clone().filter_map(|slice| slice.ty).all(|ty| is_plain(m, ty)) {
        return None;
    }
    let as_int = || Type::int(8 * size as u32);
    if partial.clone().next().is_none() {
        // A pointer keeps its provenance only as a pointer.
        let rank = |ty: &Type| [!ty.is_ptr(), !ty.is_vector(), !ty.is_int()];
        let fits_register = size <= 8 && size.is_power_of_two();
        let is_split_int = slices.clone().any(|slice| slice.ty.is_some());
        let declared =
            || scalar_at(m, slot_type, part.start).filter(|&ty| m.store_size(ty) == Some(size) && is_plain(m, ty));
        return whole.min_by_key(rank).or_else(declared).or_else(|| (fits_register || is_split_int).then(as_int));
    }
    let has_whole_lanes = |&vector: &Type| {
        if !is_plain(m, m.scalar_type(vector)) {
            return false;
        }
        let lane = m.store_size(m.scalar_type(vector));
        let is_lanes = |lane: u64, slice: &Slice| {
            (slice.start.max(part.start) - part.start).is_multiple_of(lane)
                && (part.end - slice.end.min(part.end)).is_multiple_of(lane)
        };
        vector.is_vector() && lane.is_some_and(|lane| partial.clone().all(|slice| is_lanes(lane, slice)))
    };
    let fits_int = size <= 8 || (size <= WIDEST_INT_BYTES && whole.clone().next().is_some());
    // A vector can also be held in lanes of the type that its parts are accessed in.
    let in_other_lanes = || {
        let lane = m.scalar_type(partial.clone().find_map(|slice| slice.ty)?);
        if !whole.clone().any(Type::is_vector) {
            return None;
        }
        let lane_size = m.store_size(lane).filter(|&lane_size| size.is_multiple_of(lane_size) && is_plain(m, lane))?;
        Some(m.vector_type(lane, (size / lane_size) as u32, false)).filter(has_whole_lanes)
    };
    // A part that is one lane needs no shuffles.
    let has_single_lanes = |vector: &Type| {
        let lane = m.store_size(m.scalar_type(*vector));
        has_whole_lanes(vector) && partial.clone().all(|slice| Some(slice.end - slice.start) == lane)
    };
    whole
        .clone()
        .find(has_single_lanes)
        .or_else(|| whole.clone().find(has_whole_lanes))
        .or_else(in_other_lanes)
        .or_else(|| fits_int.then(as_int))
}

/// The scalar that starts at `offset` in a type. Arrays of bytes stand for any type, so they say nothing.
fn scalar_at(m: &Module, mut ty: Type, mut offset: u64) -> Option<Type> {
    while ty.is_aggregate() {
        let index = match m.kind(ty) {
            TypeKind::Array { element, .. } => offset.checked_div(m.alloc_size(element)?)?,
            _ => m.field_offsets(ty).partition_point(|&start| start <= offset).checked_sub(1)? as u64,
        };
        offset -= m.member_offset(ty, index)?;
        ty = m.member_type(ty, index)?;
    }
    (offset == 0).then_some(ty)
}
