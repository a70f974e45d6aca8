//! Making pointers: allocation, arithmetic and conversion. And following where they get to.

use inbounds_ir::{Capture, Flags, Inst, Intrinsic, Opcode, Operation, Type, Value};

use super::Encoder;
use super::int::{overflows_signed, overflows_unsigned};
use super::operation::any_poison;
use crate::smt::Term;
use crate::world::{
    Byte, Change, Lane, Local, OBJECT_BITS, Origin, Res, Side, leaked_param, local_index, local_object, unsupported,
};

const MAX_LOCALS: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Stack,
    Heap,
}

fn flag(flags: &[Term], index: usize) -> Term {
    flags.get(index).copied().unwrap_or(Term::bool(false))
}

fn set_flag(flags: &mut Vec<Term>, index: usize, value: Term) {
    flags.resize(flags.len().max(index + 1), Term::bool(false));
    flags[index] = value;
}

/// The local objects that a pointer may point to, each with its condition.
pub(super) fn locals_of(pointer: Lane) -> Vec<(usize, Term)> {
    let with_condition =
        |object| Some((local_index(object)?, pointer.object.map_leaves(|leaf| Term::bool(leaf == object))));
    pointer.object.leaves().into_iter().filter_map(with_condition).collect()
}

pub(super) fn is_local(pointer: Lane) -> Term {
    pointer.object.map_leaves(|object| Term::bool(local_index(object).is_some()))
}

impl Encoder<'_> {
    pub(super) fn alloca(&mut self, inst: Inst) -> Res<Lane> {
        let (f, operation) = (self.f, self.f.operation(inst));
        let (Some(element), true) =
            (self.m.alloc_size(operation.element_type()), operation.ty == Type::PTR && operation.marks().is_empty())
        else {
            return unsupported("this kind of alloca");
        };
        let count = self.definite_operand(f.operand(inst, 0))?.bits.zext(self.world.pointer_bits);
        let element = Term::int(count.width(), element);
        let size = count * element;
        let pointer = self.allocate(inst.into(), Place::Stack, size, operation.align().bytes())?;
        let is_huge =
            overflows_unsigned(Opcode::Mul, count, element) | !self.world.is_small(self.world.locals.len() - 1);
        self.doubt_if(is_huge, "the stack may overflow");
        if !f.users(inst).any(|user| f.intrinsic(self.m, user) == Some(Intrinsic::LifetimeStart)) {
            self.start_life(pointer, Byte::uninitialized())?;
        } else {
            self.end_life(pointer)?;
        }
        Ok(pointer)
    }

    /// An object that is not yet alive.
    pub(super) fn allocate(&mut self, maker: Value, place: Place, size: Term, align: u64) -> Res<Lane> {
        let (width, index, zeros) = (self.world.pointer_bits, self.world.locals.len(), align.trailing_zeros());
        // Proofs take for granted that there is room for all local objects.
        if width < 32 || zeros > 16 || index >= MAX_LOCALS {
            return unsupported("so many local objects for the address space");
        }
        let choice = self.choose(Origin::Address, width - zeros);
        let address = if zeros == 0 { choice } else { choice.concat(Term::int(zeros, 0)) };
        let is_heap = place == Place::Heap;
        self.world.locals.push(Local {
            side: self.side,
            name: self.f.name(maker).to_vec(),
            address,
            choice,
            size,
            align,
            is_heap,
            public: None,
            is_stored: false,
        });
        self.run.layout.push((!address.is(0) & (size.sign() | address.ule(address + size)), [index; 2]));
        Ok(Lane { object: local_object(index), ..Lane::defined(address) })
    }

    fn own_local(pointer: Lane) -> Res<usize> {
        local_index(pointer.object).map_or_else(|| unsupported("a lifetime marker on what is no alloca"), Ok)
    }

    pub(super) fn start_life(&mut self, pointer: Lane, byte: Byte) -> Res<()> {
        let index = Self::own_local(pointer)?;
        for (other, &is_alive) in
            self.state.is_alive.iter().enumerate().filter(|&(other, it)| other != index && !it.is_false())
        {
            let are_small = Term::all([index, other].map(|it| self.world.is_small(it)));
            let are_disjoint = self.world.are_disjoint(pointer.object, local_object(other));
            self.run
                .layout
                .push(((self.state.is_reached & is_alive & are_small).implies(are_disjoint), [index, other]));
        }
        set_flag(&mut self.state.is_alive, index, Term::bool(true));
        self.state.memory =
            self.world.change(Change::Reset { before: self.state.memory, object: pointer.object, byte })?;
        Ok(())
    }

    pub(super) fn end_life(&mut self, pointer: Lane) -> Res<()> {
        set_flag(&mut self.state.is_alive, Self::own_local(pointer)?, Term::bool(false));
        let byte = Byte::of(Lane::poisoned(8));
        self.state.memory =
            self.world.change(Change::Reset { before: self.state.memory, object: pointer.object, byte })?;
        Ok(())
    }

    pub(super) fn is_alive(&mut self, pointer: Lane) -> Term {
        let is_freed = |this: &Self, object| this.world.is_freed(this.world.publish(object), this.first_free);
        pointer.object.map_leaves(|object| match local_index(object) {
            Some(index) if self.world.locals[index].is_heap => {
                flag(&self.state.is_alive, index) & !(flag(&self.state.has_escaped, index) & is_freed(self, object))
            }
            Some(index) => flag(&self.state.is_alive, index),
            None if object.as_int().is_some() => Term::bool(true),
            None => self.world.is_allocated(object) & (self.world.is_global(object) | !is_freed(self, object)),
        })
    }

    pub(super) fn has_escaped(&self, index: usize) -> Term {
        flag(&self.state.has_escaped, index)
    }

    /// Gives the local objects that a pointer may point to their numbers outside the function.
    pub(super) fn name_outside(&mut self, pointer: Lane) {
        for (index, _) in locals_of(pointer) {
            let named =
                self.world.locals.iter().filter(|local| local.side == self.side && local.public.is_some()).count();
            self.world.locals[index].public.get_or_insert(named as u64);
        }
    }

    /// Code outside the function may use the pointer from now on, if `condition` holds.
    pub(super) fn escape_if(&mut self, condition: Term, pointer: Lane) {
        if condition.is_false() {
            return;
        }
        self.name_outside(pointer);
        self.state.has_leaked |= condition & !pointer.param.is(0);
        for (index, is_it) in locals_of(pointer) {
            let has_escaped = self.has_escaped(index) | (condition & is_it);
            set_flag(&mut self.state.has_escaped, index, has_escaped);
            self.escape_stored_if(condition & is_it);
        }
    }

    /// Memory that may hold pointers gets outside, if `condition` holds.
    pub(super) fn escape_stored_if(&mut self, condition: Term) {
        if condition.is_false() {
            return;
        }
        self.state.has_leaked |= condition & Term::bool(self.has_stored_param);
        for index in 0..self.world.locals.len() {
            let local = &self.world.locals[index];
            if local.side == self.side && local.is_stored && !self.has_escaped(index).is_true() {
                self.doubt_if(condition, "pointers that escape through memory are not followed exactly");
                self.name_outside(Lane { object: local_object(index), ..Lane::poisoned(1) });
                let has_escaped = self.has_escaped(index) | condition;
                set_flag(&mut self.state.has_escaped, index, has_escaped);
            }
        }
    }

    /// The locals that outside code can name, each with its condition.
    pub(super) fn known_locals(&self) -> Vec<(usize, Term)> {
        self.state.has_escaped.iter().copied().enumerate().filter(|(_, it)| !it.is_false()).collect()
    }

    /// The living locals that have escaped, each after its condition.
    pub(super) fn escaped_objects(&self, counts: impl Fn(&Local) -> bool) -> Vec<(Term, Term)> {
        let counted = self.known_locals().into_iter().filter(|&(index, _)| counts(&self.world.locals[index]));
        counted
            .map(|(index, has_escaped)| (has_escaped & flag(&self.state.is_alive, index), local_object(index)))
            .collect()
    }

    pub(super) fn address_of(&mut self, pointer: Lane, opcode: Opcode, width: u32) -> Lane {
        let is_exposed = opcode == Opcode::PtrToInt;
        self.note_capture(pointer, if is_exposed { Capture::all() } else { Capture::ADDRESS }, Term::bool(true), false);
        if is_exposed {
            self.escape_if(Term::bool(true), pointer);
        }
        Lane::new(pointer.bits.zext(width), pointer.poison)
    }

    /// A pointer from an integer. Which object it gets is an input, so a proof holds for any rule that gives it one.
    pub(super) fn forged_pointer(&mut self, address: Lane) -> Lane {
        self.doubt_if(!address.bits.is(0), "the provenance of a pointer made from an integer is not encoded");
        self.with_any_provenance(address)
    }

    pub(super) fn with_any_provenance(&self, address: Lane) -> Lane {
        let owner = self.world.import(Term::input("owner", &[address.bits], OBJECT_BITS), &self.known_locals());
        let pointer = Lane { object: owner, param: leaked_param(self.state.has_leaked), ..address };
        Lane::select(address.bits.is(0), Lane::new(address.bits, address.poison), pointer)
    }

    /// One lane of a `getelementptr`.
    pub(super) fn element_pointer(&mut self, operation: &Operation, lanes: &[Lane]) -> Res<Lane> {
        let (width, never) = (self.world.pointer_bits, Term::bool(false));
        let [inbounds, nusw, nuw] = [Flags::INBOUNDS, Flags::NUSW, Flags::NUW].map(|it| operation.flags.contains(it));
        let mut pointer = lanes[0];
        let (mut total, mut indexed) = (Term::int(width, 0), None::<Type>);
        let (mut wraps, mut moves, mut is_outside) = (never, never, never);
        for &Lane { bits: index, .. } in &lanes[1..] {
            let count = index.sext(width);
            let step = match indexed {
                Some(outer) if outer.is_struct() => {
                    let field = index.as_u64().unwrap_or(0);
                    indexed = self.m.member_type(outer, field);
                    self.m.member_offset(outer, field).map(|offset| Term::int(width, offset))
                }
                _ => {
                    let is_lane = indexed.is_some_and(Type::is_vector);
                    let element =
                        indexed.and_then(|outer| self.m.member_type(outer, 0)).unwrap_or(operation.element_type());
                    indexed = Some(element);
                    let stride = if is_lane { self.m.store_size(element) } else { self.m.alloc_size(element) };
                    stride.map(|stride| {
                        let (stride, old) = (Term::int(width, stride), index.width());
                        wraps |= Term::bool(nusw)
                            & (!count.sext(old).equals(index) | overflows_signed(Opcode::Mul, count, stride));
                        wraps |= Term::bool(nuw)
                            & (!count.zext(old).equals(index) | overflows_unsigned(Opcode::Mul, count, stride));
                        count * stride
                    })
                }
            };
            let Some(step) = step else { return unsupported("a type of no fixed size") };
            moves |= !index.is(0);
            let carries = overflows_unsigned(Opcode::Add, pointer.bits, step);
            pointer.bits = pointer.bits + step;
            if inbounds {
                // No object wraps around or fills half of the address space, so staying in it implies the rest.
                is_outside |= !self.world.is_in_bounds(pointer, step.like(0));
                wraps |= Term::bool(nuw) & step.sign();
            } else {
                wraps |= Term::bool(nusw) & (overflows_signed(Opcode::Add, total, step) | (carries ^ step.sign()));
                wraps |= Term::bool(nuw) & carries;
            }
            total = total + step;
        }
        if inbounds && !moves.is_false() {
            is_outside |= !self.world.is_in_bounds(lanes[0], total.like(0));
        }
        Ok(pointer.or_poison(any_poison(lanes) | wraps | (moves & is_outside)))
    }

    pub(super) fn note_comparison(&mut self, a: Lane, b: Lane) {
        let is_pair_of_locals = is_local(a) & is_local(b) & !a.object.equals(b.object);
        let has_ended = !(self.is_alive(a) & self.is_alive(b));
        self.doubt_if(is_pair_of_locals & has_ended, "objects may share an address outside their lifetimes");
        let is_guessed = (is_local(a) ^ is_local(b)) & a.bits.equals(b.bits) & !a.bits.is(0);
        self.doubt_if(is_guessed, "outside code may not know the address of a local object");
        if self.side == Side::Target {
            for (pointer, other) in [(a, b), (b, a)] {
                let shown = if other.bits.is_false() { Capture::ADDRESS_IS_NULL } else { Capture::ADDRESS };
                self.note_capture(pointer, shown, Term::bool(true), false);
            }
        }
    }
}
