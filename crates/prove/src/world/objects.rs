//! Objects: those that a function allocates, global variables, and any others that it is handed.
//!
//! | Number | Object |
//! |---|---|
//! | 0 | None, or what lies at address 0 where that is valid |
//! | Below `LOCAL` | One outside the function. Those of the globals come first |
//! | `LOCAL + n` | Inside a function, `World::locals[n]`. Seen from outside, the local that was `n`th to get there |

use std::rc::Rc;

use super::{Byte, Lane, Side, World};
use crate::smt::{Op, Term};

pub const OBJECT_BITS: u32 = 12;
const LOCAL: u64 = 1 << (OBJECT_BITS - 1);

pub struct Local {
    pub side: Side,
    pub name: Vec<u8>,
    pub address: Term,
    /// The bits of the address above those that its alignment fixes.
    pub choice: Term,
    pub size: Term,
    pub align: u64,
    pub is_heap: bool,
    /// Its number as seen from outside. The locals of both functions with one number must agree.
    pub public: Option<u64>,
    /// Whether a pointer to it has been stored.
    pub is_stored: bool,
}

pub struct Variable {
    pub name: String,
    /// `None` if another module may define it with another size.
    pub size: Option<u64>,
    pub is_constant: bool,
    pub may_merge: bool,
    /// The bytes of a constant, if they are known.
    pub contents: Option<Rc<[Byte]>>,
}

pub fn local_object(index: usize) -> Term {
    public_object(index as u64)
}

pub fn public_object(number: u64) -> Term {
    Term::int(OBJECT_BITS, LOCAL + number)
}

/// For a leaf of [`Lane::object`].
pub fn local_index(object: Term) -> Option<usize> {
    Some(object.as_u64()?.checked_sub(LOCAL)? as usize)
}

/// The object outside the function that some bits name.
pub fn outside_object(bits: Term) -> Term {
    bits.extract(0, OBJECT_BITS - 1).zext(OBJECT_BITS)
}

pub fn is_small_size(size: Term) -> Term {
    size.ult(Term::int(size.width(), 1 << (size.width().min(64) * 5 / 8)))
}

/// `address - base`, in which `base` does not appear if the address was computed from it.
fn offset_from(address: Term, base: Term) -> Term {
    address.map_leaves(|leaf| match leaf.matching(&Op::Add) {
        Some([a, b]) if leaf != base && starts_at(a, base, 8) => offset_from(a, base) + b,
        Some([a, b]) if leaf != base && starts_at(b, base, 8) => offset_from(b, base) + a,
        _ => leaf - base,
    })
}

fn starts_at(address: Term, base: Term, depth: u32) -> bool {
    let is_sum = |leaf: Term| {
        depth > 0
            && leaf.matching::<2>(&Op::Add).is_some_and(|args| args.iter().any(|&it| starts_at(it, base, depth - 1)))
    };
    address.leaves().into_iter().take(4).any(|leaf| leaf == base || is_sum(leaf))
}

impl World {
    pub fn variable(&self, object: Term) -> Option<&Variable> {
        self.variables.get(object.as_u64()?.checked_sub(1)? as usize)
    }

    /// The first address of an object, and the one after its last byte.
    pub fn extent(&self, object: Term) -> (Term, Term) {
        if let Some(index) = local_index(object) {
            let Local { address, size, .. } = self.locals[index];
            return (address, address + size);
        }
        (Term::input("start", &[object], self.pointer_bits), Term::input("end", &[object], self.pointer_bits))
    }

    /// Makes the facts about an object's bounds known.
    pub fn bound(&mut self, object: Term) {
        if self.bounded.contains(&object) {
            return;
        }
        self.bounded.push(object);
        let (start, end) = self.extent(object);
        self.facts.extend([start.ule(end), !(end - start).sign(), start.is(0).equals(object.is(0))]);
        if !self.null_is_valid {
            self.facts.push(object.is(0).implies(end.is(0)));
        }
        if self.pointer_bits >= 32 {
            let is_small = start.like(0x1000).ule(start)
                & end.ult(end.like(0x10_0000))
                & (end - start).ule(end.like(if self.variable(object).is_some() { -1 } else { 256 }));
            self.preferences.push(object.is(0) | is_small);
        }
    }

    /// The distance from the start of an object whose size is known, and that size.
    pub fn offset_and_size(&self, object: Term, address: Term) -> Option<(Term, Term)> {
        let size = match local_index(object) {
            Some(index) => self.locals[index].size,
            None => Term::int(self.pointer_bits, self.variable(object)?.size?),
        };
        Some((offset_from(address, self.extent(object).0), size))
    }

    /// Whether `size` bytes at the pointer lie within its object.
    pub fn is_in_bounds(&mut self, pointer: Lane, size: Term) -> Term {
        pointer.object.map_leaves(|object| {
            if let Some((offset, total)) = self.offset_and_size(object, pointer.bits) {
                return size.ule(total) & offset.ule(total - size);
            }
            if object.is_false() && !self.null_is_valid {
                return pointer.bits.is(0) & size.is(0);
            }
            self.bound(object);
            let ((start, end), last) = (self.extent(object), pointer.bits + size);
            start.ule(pointer.bits) & pointer.bits.ule(last) & last.ule(end)
        })
    }

    pub fn is_aligned(&self, pointer: Lane, align: u64) -> Term {
        let bits = align.trailing_zeros().min(self.pointer_bits);
        if bits == 0 {
            return Term::bool(true);
        }
        pointer.object.map_leaves(|object| match local_index(object) {
            Some(index) if self.locals[index].align >= align => {
                offset_from(pointer.bits, self.locals[index].address).extract(0, bits).is(0)
            }
            _ => pointer.bits.extract(0, bits).is(0),
        })
    }

    /// For an object outside the function.
    pub fn is_constant(&self, object: Term) -> Term {
        match self.variable(object) {
            Some(variable) => Term::bool(variable.is_constant),
            None => Term::input("constant", &[object], 1),
        }
    }

    /// Whether an object outside the function is there when that starts.
    pub fn is_allocated(&self, object: Term) -> Term {
        if object.as_int().is_some() { Term::bool(true) } else { !Term::input("dangling", &[object], 1) }
    }

    pub fn is_global(&self, object: Term) -> Term {
        object.ule(Term::input("globals", &[], OBJECT_BITS))
    }

    /// Whether a call has freed the object. The first `skipped` calls are those of the other function.
    pub fn is_freed(&self, public_object: Term, skipped: usize) -> Term {
        let frees = |&(is_made, number): &(Term, Term)| is_made & Term::input("frees", &[number, public_object], 1);
        Term::any(self.frees[skipped..].iter().map(frees))
    }

    /// Whether a local object is so small that there is always room for it.
    pub fn is_small(&self, local: usize) -> Term {
        is_small_size(self.locals[local].size)
    }

    pub fn are_disjoint(&self, a: Term, b: Term) -> Term {
        let ((start_a, end_a), (start_b, end_b)) = (self.extent(a), self.extent(b));
        end_a.ule(start_b) | end_b.ule(start_a) | start_a.equals(end_a) | start_b.equals(end_b)
    }

    /// That the objects outside the functions lie apart.
    pub fn separation(&self) -> Vec<Term> {
        let may_merge = Term::bool(self.variables.iter().any(|variable| variable.may_merge));
        let mut facts = Vec::new();
        for (index, &a) in self.bounded.iter().enumerate() {
            for &b in &self.bounded[..index] {
                let keeps_address = |object| Term::bool(self.variable(object).is_some_and(|it| !it.may_merge));
                let is_mergeable =
                    may_merge & self.is_constant(a) & self.is_constant(b) & !(keeps_address(a) & keeps_address(b));
                let are_two = !a.equals(b) & self.is_allocated(a) & self.is_allocated(b) & !is_mergeable;
                facts.push(are_two.implies(self.are_disjoint(a, b)));
            }
        }
        facts
    }
}
