//! Memory as the history of its changes. A read looks back through them, so the solver needs no arrays.

use std::rc::Rc;

use super::objects::{local_index, local_object, outside_object, public_object};
use super::{ANY_PARAM, Lane, OBJECT_BITS, Origin, PARAM_BITS, Res, Side, World, unsupported};
use crate::smt::Term;

/// Reads recurse over the history.
const MAX_CHANGES: usize = 600;

/// From the lowest: the byte, whether it is poison, and its provenance.
pub const OUTSIDE_BYTE_BITS: u32 = 9 + OBJECT_BITS;

#[derive(Clone, Copy, PartialEq)]
pub struct Byte {
    /// A byte of a pointer has that pointer's provenance.
    pub lane: Lane,
    pub is_uninitialized: Term,
}

impl Byte {
    pub fn of(lane: Lane) -> Byte {
        Byte { lane, is_uninitialized: Term::bool(false) }
    }

    pub fn zero() -> Byte {
        Byte::of(Lane::defined(Term::int(8, 0)))
    }

    pub fn uninitialized() -> Byte {
        Byte { is_uninitialized: Term::bool(true), ..Byte::zero() }
    }

    pub fn select(condition: Term, then: Byte, otherwise: Byte) -> Byte {
        Byte {
            lane: Lane::select(condition, then.lane, otherwise.lane),
            is_uninitialized: condition.select(then.is_uninitialized, otherwise.is_uninitialized),
        }
    }

    fn unpack(packed: Term, object: impl FnOnce(Term) -> Term, param: Term) -> Byte {
        let object = object(packed.extract(9, OBJECT_BITS));
        Byte::of(Lane { bits: packed.extract(0, 8), poison: packed.extract(8, 1), object, param })
    }
}

/// A state of memory. The default is that at the function's entry.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct MemoryId(usize);

#[derive(Clone)]
pub enum Contents {
    Bytes(Rc<[Byte]>),
    Fill(Byte),
    Copy(Lane),
}

/// The objects that code outside the function can read, or can write.
#[derive(Clone)]
pub struct Reach {
    /// Whether it reaches all objects outside the function.
    pub is_open: bool,
    /// Further objects, each with a condition.
    pub objects: Vec<(Term, Term)>,
}

impl Reach {
    fn includes(&self, object: Term) -> Term {
        if self.is_open && local_index(object).is_none() {
            return Term::bool(true);
        }
        Term::any(self.objects.iter().map(|&(condition, tree)| condition & is_object(tree, object)))
    }
}

#[derive(Clone)]
pub enum Change {
    Merge(Term, MemoryId, MemoryId),
    Write {
        before: MemoryId,
        pointer: Lane,
        size: Term,
        contents: Contents,
    },
    /// A local object starts a new life.
    Reset {
        before: MemoryId,
        object: Term,
        byte: Byte,
    },
    /// The call with this number may have written anything that it reaches, and pointers to what is `known`.
    Call {
        before: MemoryId,
        number: Term,
        reach: Rc<Reach>,
        known: Rc<[(usize, Term)]>,
        has_leaked: Term,
    },
}

/// What can be seen of memory from outside, at one point of a function.
#[derive(Clone)]
pub struct Snapshot {
    pub side: Side,
    pub memory: MemoryId,
    pub reach: Reach,
}

fn is_object(tree: Term, object: Term) -> Term {
    tree.map_leaves(|leaf| leaf.equals(object))
}

/// The byte at `offset`, which is within the list.
fn byte_at(bytes: &[Byte], offset: Term) -> Byte {
    if let Some(offset) = offset.as_u64() {
        return bytes.get(offset as usize).copied().unwrap_or(Byte::zero());
    }
    if bytes.len() <= 1 {
        return bytes.first().copied().unwrap_or(Byte::zero());
    }
    let bit = (bytes.len() - 1).ilog2();
    let (low, high) = bytes.split_at(1 << bit);
    Byte::select(offset.extract(bit.min(offset.width() - 1), 1), byte_at(high, offset), byte_at(low, offset))
}

impl World {
    pub fn change(&mut self, change: Change) -> Res<MemoryId> {
        if self.changes.len() >= MAX_CHANGES {
            return unsupported("so many writes to memory");
        }
        self.changes.push(change);
        Ok(MemoryId(self.changes.len()))
    }

    pub fn read(&mut self, memory: MemoryId, pointer: Lane) -> Byte {
        let mut byte = None;
        for object in pointer.object.leaves() {
            let found = self.read_object(memory, object, pointer.bits);
            let is_it = || pointer.object.map_leaves(|leaf| Term::bool(leaf == object));
            byte = Some(byte.map_or(found, |other| Byte::select(is_it(), found, other)));
        }
        byte.expect("a tree has a leaf")
    }

    fn read_object(&mut self, memory: MemoryId, object: Term, address: Term) -> Byte {
        if let Some(contents) = self.variable(object).and_then(|variable| variable.contents.clone())
            && let Some((offset, _)) = self.offset_and_size(object, address)
        {
            return byte_at(&contents, offset);
        }
        if let Some(&known) = self.reads.get(&(memory, object, address)) {
            return known;
        }
        let byte = match memory.0.checked_sub(1) {
            Some(index) => self.read_through(self.changes[index].clone(), object, address),
            None if local_index(object).is_some() => Byte::uninitialized(),
            None => {
                let packed = Term::input("memory", &[object, address], OUTSIDE_BYTE_BITS);
                self.preferences.push(!packed.extract(8, 1));
                Byte::unpack(packed, outside_object, Term::int(PARAM_BITS, 0))
            }
        };
        self.reads.insert((memory, object, address), byte);
        byte
    }

    fn read_through(&mut self, change: Change, object: Term, address: Term) -> Byte {
        let (is_hit, before, new) = match change {
            Change::Merge(condition, then, otherwise) => {
                (condition, otherwise, self.read_object(then, object, address))
            }
            Change::Reset { before, object: reset, byte } => (Term::bool(reset == object), before, byte),
            Change::Write { before, pointer, size, contents } => {
                let is_same_object = is_object(pointer.object, object);
                if is_same_object.is_false() {
                    return self.read_object(before, object, address);
                }
                let relative = |address| self.offset_and_size(object, address).map_or(address, |(offset, _)| offset);
                let offset = relative(address) - relative(pointer.bits);
                let is_hit = is_same_object & offset.ult(size);
                let new = match contents {
                    _ if is_hit.is_false() => Byte::zero(),
                    Contents::Bytes(bytes) => byte_at(&bytes, offset),
                    Contents::Fill(byte) => byte,
                    Contents::Copy(from) => self.read(before, Lane { bits: from.bits + offset, ..from }),
                };
                (is_hit, before, new)
            }
            Change::Call { before, number, reach, known, has_leaked } => {
                let is_writable =
                    if local_index(object).is_some() { Term::bool(true) } else { !self.is_constant(object) };
                let packed = Term::input("written", &[number, self.publish(object), address], OUTSIDE_BYTE_BITS + 1);
                let new = Byte::unpack(packed, |bits| self.import(bits, &known), leaked_param(has_leaked));
                (reach.includes(object) & is_writable & packed.sign(), before, new)
            }
        };
        if is_hit.is_true() { new } else { Byte::select(is_hit, new, self.read_object(before, object, address)) }
    }

    /// An object by the number that it has outside. A local that has none is equal to nothing of the other function.
    pub fn publish(&self, tree: Term) -> Term {
        tree.map_leaves(|object| match local_index(object).map(|index| &self.locals[index]) {
            Some(local) => local.public.map_or(object.like(-1 - local.side as i64), public_object),
            None => object,
        })
    }

    pub fn published(&self, lane: Lane) -> Lane {
        Lane { object: self.publish(lane.object), ..lane }
    }

    /// The object that outside code means by `bits`. It can name the locals that are `known`, on their conditions.
    pub fn import(&self, bits: Term, known: &[(usize, Term)]) -> Term {
        known.iter().fold(outside_object(bits), |others, &(index, is_known)| {
            let object = local_object(index);
            (is_known & bits.equals(self.publish(object))).select(object, others)
        })
    }

    /// A place at which two memories differ, if they do.
    pub fn witness(&mut self) -> (Term, Term) {
        let mut choose = |width| self.choices.choose(Side::Target, Origin::Witness, width);
        (choose(OBJECT_BITS), choose(self.pointer_bits))
    }

    /// Whether outside code can see the byte at a place, and that byte.
    pub fn view(&mut self, snapshot: &Snapshot, (number, address): (Term, Term)) -> (Term, Byte) {
        let outside = outside_object(number);
        let mut is_visible = !number.sign() & snapshot.reach.includes(outside) & !self.is_constant(outside);
        let mut byte = self.read_object(snapshot.memory, outside, address);
        for index in 0..self.locals.len() {
            let object = local_object(index);
            let is_reached = snapshot.reach.includes(object);
            if self.locals[index].side == snapshot.side && !is_reached.is_false() {
                let is_it = number.equals(self.publish(object));
                is_visible |= is_it & is_reached;
                byte = Byte::select(is_it, self.read_object(snapshot.memory, object, address), byte);
            }
        }
        (is_visible, Byte { lane: self.published(byte.lane), ..byte })
    }

    /// Whether all that can be seen of `old` is refined by `new`, as far as the byte at `place` tells.
    pub fn memory_refines(&mut self, old: &Snapshot, new: &Snapshot, place: (Term, Term)) -> Term {
        if old.memory == MemoryId::default() && new.memory == MemoryId::default() {
            return Term::bool(true);
        }
        let ((was_visible, old), (is_visible, new)) = (self.view(old, place), self.view(new, place));
        self.doubt(was_visible & old.is_uninitialized & new.lane.poison, "a write of uninitialized memory is dropped");
        let has_bits = self.choices.refines(&[old.lane], &[new.lane]) & (old.lane.poison | !new.is_uninitialized);
        let is_refined = old.is_uninitialized.select(!new.lane.poison, has_bits);
        was_visible.implies(is_visible & if old == new { Term::bool(true) } else { is_refined })
    }

    /// For two points of one function.
    pub fn is_same_memory(&mut self, earlier: &Snapshot, later: &Snapshot) -> Term {
        if earlier.memory == later.memory {
            return Term::bool(true);
        }
        let place = self.witness();
        let ((_, old), (is_visible, new)) = (self.view(earlier, place), self.view(later, place));
        let lanes = self.choices.fixed(&[old.lane, new.lane]);
        is_visible.implies(lanes[0].is_same(lanes[1]) & old.is_uninitialized.equals(new.is_uninitialized))
    }
}

/// [`Lane::param`] of a pointer that comes from outside.
pub fn leaked_param(has_leaked: Term) -> Term {
    let none = Term::int(PARAM_BITS, 0);
    has_leaked.select(none.like(ANY_PARAM), none)
}
