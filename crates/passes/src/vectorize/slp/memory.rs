//! Which loads and stores can become one, and where that may stand.

use inbounds_analysis::alias::{Location, distance};
use inbounds_analysis::effects::{always_continues, is_unordered, memory_access};
use inbounds_analysis::pointer::Decomposed;
use inbounds_ir::{Access, Function, Inst, Module, Opcode, Type};
use smallvec::SmallVec;

use super::Vectorizer;
use super::tree::{Bundle, Form, first_of, last_of};
use crate::vectorize::lanes::fits_lane;

/// How many instructions an access may be moved past.
const DISTANCE_LIMIT: usize = 400;

#[inline]
pub fn is_packable(m: &Module, f: &Function, access: Inst) -> bool {
    let ty = f.accessed_type(m, access);
    f.operation(access).is_simple()
        && fits_lane(ty)
        && ty != Type::I1
        && m.bit_size(ty) == m.alloc_size(ty).map(|size| 8 * size)
}

/// Loads that together read adjacent values, in any order.
pub struct Span {
    /// For each lane, the place of its value among those.
    pub order: SmallVec<[u32; 8]>,
}

impl Span {
    pub fn of(m: &Module, f: &Function, loads: &[Inst]) -> Option<Span> {
        let size = m.store_size(f.result_type(loads[0]))? as i64;
        let first = Decomposed::new(m, f, f.address(loads[0]));
        let mut offsets: SmallVec<[i64; 8]> = smallvec::smallvec![0];
        for &load in &loads[1..] {
            let offset = distance(m, f, &first, &Decomposed::new(m, f, f.address(load)))?;
            if offset % size != 0
                || offset.unsigned_abs() >= loads.len() as u64 * size as u64
                || offsets.contains(&offset)
            {
                return None;
            }
            offsets.push(offset);
        }
        let lowest = *offsets.iter().min()?;
        let order: SmallVec<[u32; 8]> = offsets.iter().map(|offset| ((offset - lowest) / size) as u32).collect();
        order.iter().all(|&place| (place as usize) < loads.len()).then_some(Span { order })
    }

    pub fn is_in_order(&self) -> bool {
        self.order.is_sorted()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Up,
    Down,
}

impl Vectorizer<'_> {
    /// The first of the loads if the others can move up to it, or else the last. The stores of `root` end up below both.
    pub(super) fn place_for_loads(&mut self, f: &Function, loads: &[Inst], root: Option<&Bundle>) -> Option<Inst> {
        let stores = root.filter(|root| matches!(root.form, Form::Store)).map_or(&[][..], |root| &root.scalars);
        let last = last_of(f, loads);
        if self.can_move(f, loads, Direction::Up, |_| false) {
            return Some(first_of(f, loads));
        }
        // A load from an earlier iteration of a loop may stand below the stores.
        let is_later = |store: Inst| {
            stores.iter().any(|other| {
                other
                    .as_inst()
                    .is_some_and(|other| f.block_of(other) == f.block_of(store) && f.comes_before(last, other))
            })
        };
        self.can_move(f, loads, Direction::Down, |inst| stores.contains(&inst.into()) && is_later(inst)).then_some(last)
    }

    pub(super) fn stores_can_sink(&mut self, f: &Function, bundle: &Bundle) -> bool {
        let stores: SmallVec<[Inst; 8]> = bundle.insts().collect();
        self.can_move(f, &stores, Direction::Down, |_| false)
    }

    /// Whether all of `accesses` can move to the first or the last of them.
    fn can_move(
        &mut self,
        f: &Function,
        accesses: &[Inst],
        direction: Direction,
        is_exempt: impl Fn(Inst) -> bool,
    ) -> bool {
        let m = self.m;
        let is_store = f.opcode(accesses[0]) == Opcode::Store;
        let conflict = if is_store { Access::READ | Access::WRITE } else { Access::WRITE };
        let (start, end) = match direction {
            Direction::Down => (first_of(f, accesses), last_of(f, accesses)),
            Direction::Up => (last_of(f, accesses), first_of(f, accesses)),
        };
        let step = |&inst: &Inst| if direction == Direction::Down { f.next_inst(inst) } else { f.previous_inst(inst) };
        let mut moving = SmallVec::<[Inst; 8]>::new();
        let mut locations = SmallVec::<[Location; 4]>::new();
        for (count, inst) in std::iter::successors(Some(start), step).take_while(|&inst| inst != end).enumerate() {
            if count >= DISTANCE_LIMIT || self.spend(count % 8 / 7).is_none() {
                return false;
            } else if accesses.contains(&inst) {
                moving.push(inst);
                continue;
            } else if f.opcode(inst).is_pure() || is_exempt(inst) {
                continue;
            }
            let is_ordered = matches!(f.opcode(inst), Opcode::Load | Opcode::Store) && !is_unordered(f.operation(inst));
            if is_ordered || ((is_store || direction == Direction::Up) && !always_continues(m, f, inst)) {
                return false;
            } else if !memory_access(m, f, inst).intersects(conflict) {
                continue;
            }
            locations.extend(moving.drain(..).map(|access| Location::of_access(m, f, access)));
            // A tag only says that a load does not read what an earlier store of another type wrote.
            let trusts_types = if is_store { f.opcode(inst) == Opcode::Load } else { direction == Direction::Up };
            for location in &locations {
                let location = if trusts_types { location.clone() } else { location.clone().without_type(m) };
                if self.spend(1).is_none() || self.aliases.access(m, f, inst, &location).intersects(conflict) {
                    return false;
                }
            }
        }
        true
    }
}
