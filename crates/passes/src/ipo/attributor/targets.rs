//! The places that one pointer may point to, and a table of those for all values of a module.

use inbounds_ir::{Function, GlobalId, HandleMap, Module, Value};
use smallvec::SmallVec;

use crate::ipo::program::slot;

/// The most targets of one pointer, and the most offsets into one object among them.
pub const TARGET_LIMIT: usize = 8;
const OFFSET_LIMIT: usize = 3;

/// An object, and the offset if that is known.
pub type Target = (usize, Option<i64>);

#[derive(Clone, Default)]
pub struct Targets {
    pub known: SmallVec<[Target; 2]>,
    pub unknown: bool,
    /// There were too many, so each that arrives escapes.
    is_saturated: bool,
}

pub const UNKNOWN: Targets = Targets { known: SmallVec::new_const(), unknown: true, is_saturated: false };

impl Targets {
    pub fn only(object: usize) -> Targets {
        Targets { known: smallvec::smallvec![(object, Some(0))], ..Targets::default() }
    }

    pub fn moved(mut self, distance: Option<i64>) -> Targets {
        // Larger offsets could wrap in a narrow address space.
        let step =
            |offset: Option<i64>| offset?.checked_add(distance?).filter(|offset| i16::try_from(offset >> 8).is_ok());
        self.known.iter_mut().for_each(|target| target.1 = step(target.1));
        self
    }

    /// Returns whether anything was new. Objects that no longer fit are added to `lost`.
    pub fn absorb(&mut self, other: &Targets, lost: &mut Vec<usize>) -> bool {
        let mut changed = other.unknown && !std::mem::replace(&mut self.unknown, true);
        for &(object, offset) in &other.known {
            if self.is_saturated {
                lost.push(object);
            } else if !self.known.contains(&(object, offset)) && !self.known.contains(&(object, None)) {
                changed = true;
                let offset_count = self.known.iter().filter(|target| target.0 == object).count();
                let offset = if offset_count < OFFSET_LIMIT { offset } else { None };
                self.known.retain(|target| offset.is_some() || target.0 != object);
                self.known.push((object, offset));
                if self.known.len() > TARGET_LIMIT {
                    lost.extend(self.known.drain(..).map(|target| target.0));
                    self.unknown = true;
                    self.is_saturated = true;
                }
            }
        }
        changed
    }

    pub fn has(&self, object: usize) -> bool {
        self.known.iter().any(|target| target.0 == object)
    }
}

/// Most pointers are simply unknown, and take no room beyond their index.
pub struct TargetTable {
    /// Where each function's part of `indices` starts.
    starts: HandleMap<GlobalId, usize>,
    indices: Vec<u32>,
    sets: Vec<Targets>,
}

const EMPTY_INDEX: u32 = 0;
const UNKNOWN_INDEX: u32 = 1;

impl TargetTable {
    pub fn new(m: &Module) -> TargetTable {
        let mut starts = m.global_map(0);
        let mut size = 0;
        for f in m.definitions().filter_map(|id| m.body(id)) {
            starts[f.id()] = size;
            size += 1 + f.arg_count() + f.inst_capacity();
        }
        TargetTable { starts, indices: vec![EMPTY_INDEX; size], sets: vec![Targets::default(), UNKNOWN] }
    }

    /// [`Value::NONE`] stands for the function's result.
    fn place(&self, f: &Function, value: Value) -> usize {
        self.starts[f.id()] + slot(f, value).unwrap_or(0)
    }

    pub fn get(&self, f: &Function, value: Value) -> &Targets {
        &self.sets[self.indices[self.place(f, value)] as usize]
    }

    /// As [`Targets::absorb`].
    pub fn add(&mut self, f: &Function, value: Value, more: &Targets, lost: &mut Vec<usize>) -> bool {
        let place = self.place(f, value);
        let index = &mut self.indices[place];
        if *index <= UNKNOWN_INDEX {
            if more.known.is_empty() {
                return more.unknown && std::mem::replace(index, UNKNOWN_INDEX) == EMPTY_INDEX;
            }
            self.sets.push(self.sets[*index as usize].clone());
            *index = self.sets.len() as u32 - 1;
        }
        self.sets[*index as usize].absorb(more, lost)
    }
}
