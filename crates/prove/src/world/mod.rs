//! What the encodings of both functions share: their inputs, their open choices, objects and memory.

mod choices;
mod memory;
mod objects;

use rustc_hash::FxHashMap;

pub use self::choices::{Choice, Choices, Origin};
pub use self::memory::{Byte, Change, Contents, MemoryId, OUTSIDE_BYTE_BITS, Reach, Snapshot, leaked_param};
pub use self::objects::{Local, OBJECT_BITS, Variable, is_small_size, local_index, local_object, outside_object};
use crate::smt::Term;

/// Why a function is not encoded.
pub struct Unsupported(pub String);

pub type Res<T> = Result<T, Unsupported>;

pub fn unsupported<T>(what: impl std::fmt::Display) -> Res<T> {
    Err(Unsupported(format!("not encoded: {what}")))
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Side {
    Source,
    Target,
}

pub const PARAM_BITS: u32 = 8;

/// In [`Lane::param`]: the pointer came from outside, and may be based on any parameter that has got there.
pub const ANY_PARAM: i64 = -1;

/// One scalar of a value. A value is the list of its scalars, in the order of the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Lane {
    /// For a pointer, its address.
    pub bits: Term,
    pub poison: Term,
    /// A pointer's provenance, or 0. It is a tree of selections, in which only a constant leaf can be a local object.
    pub object: Term,
    /// The parameter that a pointer is based on, counted from 1, or 0.
    pub param: Term,
}

impl Lane {
    pub fn new(bits: Term, poison: Term) -> Lane {
        Lane { bits, poison, object: Term::int(OBJECT_BITS, 0), param: Term::int(PARAM_BITS, 0) }
    }

    pub fn defined(bits: Term) -> Lane {
        Lane::new(bits, Term::bool(false))
    }

    pub fn poisoned(width: u32) -> Lane {
        Lane::new(Term::int(width, 0), Term::bool(true))
    }

    pub fn or_poison(self, condition: Term) -> Lane {
        Lane { poison: self.poison | condition, ..self }
    }

    pub fn advanced(self, bytes: u64) -> Lane {
        Lane { bits: self.bits.plus(bytes), ..self }
    }

    pub fn terms(&self) -> [Term; 4] {
        [self.bits, self.poison, self.object, self.param]
    }

    pub fn map(self, map: impl FnMut(Term) -> Term) -> Lane {
        let [bits, poison, object, param] = self.terms().map(map);
        Lane { bits, poison, object, param }
    }

    pub fn select(condition: Term, then: Lane, otherwise: Lane) -> Lane {
        if then == otherwise {
            return then;
        }
        let mut others = otherwise.terms().into_iter();
        then.map(|term| condition.select(term, others.next().expect("both have four")))
    }

    /// A pointer with no provenance allows no access, so one with any provenance may take its place. Optimizers
    /// take all pointers with the address 0 for `null`.
    pub fn is_refined_by(self, new: Lane) -> Term {
        let mut keeps_object = self.object.is(0) | self.object.equals(new.object);
        if !keeps_object.is_true() && self.bits.width() > 8 {
            keeps_object |= self.bits.is(0);
        }
        self.poison | (!new.poison & self.bits.equals(new.bits) & keeps_object)
    }

    pub fn is_same(self, other: Lane) -> Term {
        let is_equal = self.bits.equals(other.bits) & self.object.equals(other.object);
        self.poison.equals(other.poison) & (self.poison | is_equal)
    }
}

pub struct World {
    pub pointer_bits: u32,
    pub null_is_valid: bool,
    pub choices: Choices,
    /// What holds of every input.
    pub facts: Vec<Term>,
    /// Where one of these holds, the encoding allows more than can happen, so a difference may be none.
    pub doubts: Vec<(Term, &'static str)>,
    /// What makes a counterexample easy to read and to replay.
    pub preferences: Vec<Term>,
    /// Those of both functions.
    pub locals: Vec<Local>,
    /// The object of each is its place plus one.
    pub variables: Vec<Variable>,
    /// The objects outside the functions whose bounds matter.
    pub bounded: Vec<Term>,
    /// The objects, not known by name, that are read.
    pub read_objects: Vec<Term>,
    /// For each call that may free objects: whether it is made, and its number.
    pub frees: Vec<(Term, Term)>,
    pub promises_dereferenceable: bool,
    changes: Vec<Change>,
    reads: FxHashMap<(MemoryId, Term, Term), Byte>,
}

impl World {
    pub fn new(pointer_bits: u32, null_is_valid: bool) -> World {
        World {
            pointer_bits,
            null_is_valid,
            choices: Choices::default(),
            facts: Vec::new(),
            doubts: Vec::new(),
            preferences: Vec::new(),
            locals: Vec::new(),
            variables: Vec::new(),
            bounded: Vec::new(),
            read_objects: Vec::new(),
            frees: Vec::new(),
            promises_dereferenceable: false,
            changes: Vec::new(),
            reads: FxHashMap::default(),
        }
    }

    pub fn doubt(&mut self, condition: Term, reason: &'static str) {
        if !condition.is_false() {
            self.doubts.push((condition, reason));
        }
    }

    /// Whether one of two readings of the language holds. A proof covers both, and an alarm only the other.
    pub fn disputed(&mut self, reason: &'static str) -> Term {
        let is_strict = Term::input(reason, &[], 1);
        if !self.doubts.contains(&(is_strict, reason)) {
            self.doubts.push((is_strict, reason));
        }
        is_strict
    }
}
