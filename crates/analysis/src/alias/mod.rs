//! Alias analysis: whether two accesses can touch the same byte.
//!
//! Metadata says less than that, and only of instructions that run:
//!
//! - A store gives memory the type in its `!tbaa`, whatever type it had. So tags only say that a load does not read
//!   what a store of another type wrote. A store may not pass another store or an earlier load on their strength: see
//!   [`Location::without_type`].
//! - An alias scope holds for one execution of its declaration: see [`Location::drop_scopes`].

mod capture;
mod metadata;
mod offsets;

use std::slice;

pub use capture::PointerUses;
use inbounds_ir::{
    Access, AtomicOrdering, Attachments, AttrKind, DomTree, Function, GlobalKind, Inst, Intrinsic, MemoryKind, Module,
    Opcode, Sym, Value,
};
pub use offsets::{distance, expand_index};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::effects::memory_access;
use crate::intrinsics::{behind_barrier, same_object};
use crate::pointer::{Decomposed, object_size, underlying_object};
use crate::sequence::Sequence;

/// An object that escapes in more places than this counts as having escaped everywhere.
const ESCAPE_LIMIT: usize = 12;
/// How many values are looked at to find the objects that a phi or a `select` may point into.
const ROOT_LIMIT: usize = 10;
/// How many barriers for `!invariant.group` an address is followed through.
const BARRIER_LIMIT: usize = 8;

/// The bytes that an access may touch.
#[derive(Clone, Debug)]
pub struct Location {
    pub pointer: Decomposed,
    /// `None` for any bytes of the object, before the pointer too.
    pub size: Option<u64>,
    pub tags: Attachments,
}

impl Location {
    pub fn new(m: &Module, f: &Function, pointer: Value, size: Option<u64>, tags: Attachments) -> Location {
        let mut pointer = Decomposed::new(m, f, pointer);
        for _ in 0..BARRIER_LIMIT {
            let Some(inner) = behind_barrier(m, f, pointer.base) else { break };
            pointer.rebase(Decomposed::new(m, f, inner));
        }
        Location { pointer, size, tags }
    }

    /// Of a load or a store.
    pub fn of_access(m: &Module, f: &Function, inst: Inst) -> Location {
        let size = m.store_size(f.accessed_type(m, inst));
        Location::new(m, f, f.address(inst), size, f.attachments(inst))
    }

    /// The values that the address is computed from.
    pub fn parts(&self) -> impl Iterator<Item = Value> {
        std::iter::once(self.pointer.base).chain(self.pointer.terms.iter().map(|&(index, _)| index))
    }

    /// For the location of a store that is to change places with another store, or with a load before it.
    pub fn without_type(self, m: &Module) -> Location {
        Location { tags: m.with_attachment(self.tags, Sym::TBAA, None), ..self }
    }

    /// For questions about other iterations of a loop, in which an alias scope may be another.
    pub fn drop_scopes(&mut self, m: &Module) {
        if self.has_scopes(m) {
            self.tags = m.map_attachments(self.tags, |kind, node| (kind == Sym::TBAA).then_some(node));
        }
    }

    pub fn has_scopes(&self, m: &Module) -> bool {
        m.attached(self.tags).iter().any(|&(kind, _)| matches!(kind, Sym::ALIAS_SCOPE | Sym::NOALIAS))
    }

    /// Whether it means the same in every iteration of any loop.
    pub fn holds_across_iterations(&self, m: &Module, f: &Function) -> bool {
        !self.has_scopes(m) && self.parts().filter_map(Value::as_inst).all(|inst| f.block_of(inst) == f.entry())
    }
}

/// A base pointer, and the size of an access through it.
#[derive(Clone, Copy)]
struct Reach {
    base: Value,
    size: Option<u64>,
}

/// Remembers which objects escape. Edits that let one escape anew call for a fresh analysis.
#[derive(Default)]
pub struct AliasAnalysis {
    /// The places where each object escapes. `None` if they are not known.
    escapes: FxHashMap<Value, Option<SmallVec<[Inst; 4]>>>,
    roots: FxHashMap<Value, Option<SmallVec<[Value; 4]>>>,
    sequence: Option<Sequence>,
    separated_tags: FxHashMap<(Attachments, Attachments), bool>,
}

/// Whether the function holds the only pointer to the object at `base`, until it hands that out.
pub fn is_local_object(m: &Module, f: &Function, base: Value) -> bool {
    if let Some(index) = base.as_arg() {
        let attrs = m.param_attrs(m.function_info(f.id()).attrs, index);
        return attrs.has(AttrKind::NoAlias) || attrs.has(AttrKind::ByVal);
    }
    base.as_inst().is_some_and(|inst| {
        f.opcode(inst) == Opcode::Alloca || f.as_call(m, inst).is_some_and(|call| call.result_has(AttrKind::NoAlias))
    })
}

/// Whether `base` is the start of an object that no other such value points into.
pub fn is_identified_object(m: &Module, f: &Function, base: Value) -> bool {
    match base.as_global() {
        Some(id) => matches!(m.global(id).kind, GlobalKind::Variable(_) | GlobalKind::Function(_)),
        None => is_local_object(m, f, base),
    }
}

/// Whether `base` can point into a local object only after that has escaped.
pub fn needs_escape(f: &Function, base: Value) -> bool {
    base.as_inst().is_some_and(|inst| matches!(f.opcode(inst), Opcode::Load | Opcode::IntToPtr))
}

/// Whether `base` is the result of a call that hands back no argument without also letting it escape.
fn returns_only_escaped(m: &Module, f: &Function, base: Value) -> bool {
    base.as_inst().and_then(|inst| f.as_call(m, inst)).is_some_and(|call| {
        let may_hand_back = |index| {
            let captures = call.param_captures(index);
            !captures.other.intersects(inbounds_ir::Capture::PROVENANCE)
                && (!captures.returned.is_empty() || call.param_has(index, AttrKind::Returned))
        };
        call.intrinsic.is_none() && !(0..call.args.len()).any(may_hand_back)
    })
}

/// Whether `chosen` goes through a `select` of which each arm has the base of `other`, and an offset that misses it.
fn arms_miss(m: &Module, f: &Function, chosen: &Location, other: &Location) -> bool {
    let Some(choice) = f.as_select(chosen.pointer.base) else { return false };
    [choice.if_true, choice.if_false].into_iter().all(|arm| {
        let mut location = chosen.clone();
        location.pointer.rebase(Decomposed::new(m, f, arm));
        location.pointer.base == other.pointer.base && offsets::overlap(m, f, &location, other) == Some(false)
    })
}

fn may_be_errno(m: &Module, f: &Function, location: &Location) -> bool {
    const INT_BYTES: u64 = 4;
    location.size.is_none_or(|size| size <= INT_BYTES) && !is_local_object(m, f, location.pointer.base)
}

/// Whether nothing writes to the object at `base` while the function runs.
pub fn is_constant_memory(m: &Module, f: &Function, base: Value) -> bool {
    if let Some(index) = base.as_arg() {
        let attrs = m.param_attrs(m.function_info(f.id()).attrs, index);
        return attrs.has(AttrKind::NoAlias) && attrs.has(AttrKind::ReadOnly);
    }
    base.as_global().and_then(|id| m.global(id).as_variable()).is_some_and(|variable| variable.is_constant)
}

impl AliasAnalysis {
    /// An analysis that also knows that an object is private until it escapes. Instructions must keep their order.
    pub fn in_sequence(m: &Module, f: &Function, dom: &DomTree) -> AliasAnalysis {
        AliasAnalysis { sequence: Some(Sequence::new(m, f, dom)), ..AliasAnalysis::default() }
    }

    pub fn sequence(&self) -> Option<&Sequence> {
        self.sequence.as_ref()
    }

    pub fn forget(&mut self) {
        self.escapes.clear();
        self.roots.clear();
    }

    /// Whether only pointers that are visibly computed from `base` can reach its object.
    pub fn is_private(&mut self, m: &Module, f: &Function, base: Value) -> bool {
        self.is_private_at(m, f, base, None)
    }

    /// The same, up to the end of the instruction `at`.
    pub fn is_private_at(&mut self, m: &Module, f: &Function, base: Value, at: Option<Inst>) -> bool {
        if !base.is_local() || needs_escape(f, base) {
            return false;
        }
        let limit = if self.sequence.is_some() { ESCAPE_LIMIT } else { 0 };
        let places = self.escapes.entry(base).or_insert_with(|| {
            let mut places = SmallVec::new();
            let mut note = |place| {
                places.push(place);
                places.len() <= limit
            };
            (is_local_object(m, f, base) && !PointerUses::survey(m, f, base, &mut note).escapes).then_some(places)
        });
        let is_later = |&place: &Inst| {
            at.zip(self.sequence.as_ref()).is_some_and(|(at, order)| place != at && !order.may_follow(f, place, at))
        };
        places.as_ref().is_some_and(|places| places.iter().all(is_later))
    }

    /// Whether the object at `base` escapes only in pointers that cannot write to it. Its escapes must be known by now.
    fn is_only_lent(&self, m: &Module, f: &Function, base: Value) -> bool {
        let Some(Some(places)) = self.escapes.get(&base) else { return false };
        base.as_inst().is_none_or(|inst| f.opcode(inst) == Opcode::Alloca)
            && places.iter().all(|&place| f.is_live(place) && capture::only_lends(m, f, place))
    }

    /// What a phi, a `select` or a cast of pointers may be computed from. `None` for any other value, or if that is too much.
    fn roots(&mut self, m: &Module, f: &Function, base: Value) -> Option<SmallVec<[Value; 4]>> {
        let choices = |value: Value| {
            let inst = value.as_inst()?;
            match f.opcode(inst) {
                Opcode::Phi => Some(f.operands(inst).iter().step_by(2)),
                Opcode::Select => Some(f.operands(inst)[1..].iter().step_by(1)),
                _ => same_object(m, f, inst).map(|index| f.operands(inst)[index..=index].iter().step_by(1)),
            }
        };
        choices(base).map(drop)?;
        let search = || {
            let mut seen: SmallVec<[Value; ROOT_LIMIT]> = smallvec::smallvec![base];
            let mut next = 0;
            while let Some(&value) = seen.get(next) {
                next += 1;
                for (count, &choice) in choices(value).into_iter().flatten().enumerate() {
                    let object = underlying_object(m, f, choice);
                    if !seen.contains(&object) {
                        seen.push(object);
                    }
                    if count.max(seen.len()) >= ROOT_LIMIT {
                        return None;
                    }
                }
            }
            Some(seen.into_iter().filter(|&value| choices(value).is_none()).collect())
        };
        self.roots.entry(base).or_insert_with(search).clone()
    }

    /// Equal values in the two locations are taken to be equal at run time, so they must be of one iteration of any
    /// loop.
    pub fn may_alias(&mut self, m: &Module, f: &Function, a: &Location, b: &Location) -> bool {
        if a.pointer.base == b.pointer.base {
            if let Some(overlaps) = offsets::overlap(m, f, a, b) {
                return overlaps;
            }
            return !self.tags_separate(m, a.tags, b.tags);
        }
        let [first, second] = [a, b].map(|location| Reach { base: location.pointer.base, size: location.size });
        if self.are_apart(m, f, first, second) || self.tags_separate(m, a.tags, b.tags) {
            return false;
        }
        let [ours, theirs] = [first, second].map(|reach| self.roots(m, f, reach.base));
        if ours.is_none() && theirs.is_none() {
            return true;
        }
        let ours = ours.as_deref().unwrap_or(slice::from_ref(&first.base));
        let theirs = theirs.as_deref().unwrap_or(slice::from_ref(&second.base));
        if *ours == *theirs && [(a, b), (b, a)].iter().any(|(chosen, other)| arms_miss(m, f, chosen, other)) {
            return false;
        }
        let mut are_apart =
            |one, other| self.are_apart(m, f, Reach { base: one, ..first }, Reach { base: other, ..second });
        !ours.iter().all(|&one| theirs.iter().all(|&other| are_apart(one, other)))
    }

    #[inline]
    fn tags_separate(&mut self, m: &Module, a: Attachments, b: Attachments) -> bool {
        a != Attachments::NONE
            && b != Attachments::NONE
            && *self.separated_tags.entry((a, b)).or_insert_with(|| metadata::separates(m, a, b))
    }

    fn are_apart(&mut self, m: &Module, f: &Function, a: Reach, b: Reach) -> bool {
        a.base != b.base && (self.excludes(m, f, a.base, b) || self.excludes(m, f, b.base, a))
    }

    /// Whether the object at `base` cannot be the one that an access through another base is in.
    fn excludes(&mut self, m: &Module, f: &Function, base: Value, Reach { base: other, size }: Reach) -> bool {
        if !is_identified_object(m, f, base) {
            return false;
        }
        is_identified_object(m, f, other)
            || (base.is_local() && other.as_arg().is_some())
            || size.zip(object_size(m, f, base)).is_some_and(|(size, whole)| size > whole)
            || ((needs_escape(f, other) || returns_only_escaped(m, f, other))
                && self.is_private_at(m, f, base, other.as_inst()))
    }

    /// How an instruction may touch `location`.
    pub fn access(&mut self, m: &Module, f: &Function, inst: Inst, location: &Location) -> Access {
        let access = match f.opcode(inst) {
            // Only an ordering that synchronizes says anything about other locations.
            opcode @ (Opcode::Load | Opcode::Store) if f.operation(inst).ordering() <= AtomicOrdering::Monotonic => {
                if !self.may_alias(m, f, &Location::of_access(m, f, inst), location) {
                    return Access::empty();
                }
                match f.operation(inst).ordering() {
                    AtomicOrdering::Monotonic => Access::READ_WRITE,
                    _ if opcode == Opcode::Load => Access::READ,
                    _ => Access::WRITE,
                }
            }
            Opcode::Call | Opcode::Invoke => self.call_access(m, f, inst, location),
            Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Fence => {
                self.atomic_access(m, f, inst, location)
            }
            _ => memory_access(m, f, inst),
        };
        if is_constant_memory(m, f, location.pointer.base) { access - Access::WRITE } else { access }
    }

    /// An atomic orders the accesses to whatever other threads can reach.
    fn atomic_access(&mut self, m: &Module, f: &Function, inst: Inst, location: &Location) -> Access {
        let operation = f.operation(inst);
        let synchronizes = operation.ordering() > AtomicOrdering::Monotonic
            || (operation.opcode == Opcode::CmpXchg && operation.failure_ordering() > AtomicOrdering::Monotonic);
        // What escapes later, or is returned, may be published on the strength of this very ordering.
        let base = location.pointer.base;
        if synchronizes && !(f.defined_by(base, Opcode::Alloca).is_some() && self.is_private(m, f, base)) {
            return Access::READ_WRITE;
        }
        let accessed = match operation.opcode {
            Opcode::Fence => return Access::empty(),
            Opcode::Load | Opcode::Store => Location::of_access(m, f, inst),
            _ => {
                let size = m.store_size(f.type_of(m, f.operand(inst, 1)));
                Location::new(m, f, f.operand(inst, 0), size, Attachments::NONE)
            }
        };
        if self.may_alias(m, f, &accessed, location) { Access::READ_WRITE } else { Access::empty() }
    }

    fn call_access(&mut self, m: &Module, f: &Function, inst: Inst, location: &Location) -> Access {
        let Some(call) = f.as_call(m, inst) else { return Access::READ_WRITE };
        if call.intrinsic == Some(Intrinsic::Guard) {
            return Access::READ;
        } else if !call.sig.bundles.is_empty()
            || call.intrinsic == Some(Intrinsic::StackRestore)
            || call.has(AttrKind::ReturnsTwice)
        {
            return if call.intrinsic == Some(Intrinsic::Assume) { Access::empty() } else { Access::READ_WRITE };
        }
        if self.tags_separate(m, f.attachments(inst), location.tags) {
            return Access::empty();
        }
        // A `tail` call touches none of the caller's stack slots, short of copying a `byval` argument.
        if f.opcode(inst) == Opcode::Call
            && f.operation(inst).tail() == inbounds_ir::TailKind::Tail
            && call.intrinsic.is_none()
            && f.defined_by(location.pointer.base, Opcode::Alloca).is_some()
            && !(0..call.args.len()).any(|index| call.param_has(index, AttrKind::ByVal))
        {
            return Access::empty();
        }
        let effects = call.memory();
        let mut access = effects.get(MemoryKind::Other);
        if !effects.get(MemoryKind::Errno).is_empty() && may_be_errno(m, f, location) {
            access |= effects.get(MemoryKind::Errno);
        }
        if !access.is_empty()
            && self.is_private_at(m, f, location.pointer.base, Some(inst))
            && location.pointer.base != inst
        {
            access = Access::empty();
        }
        if access.contains(Access::WRITE) && self.is_only_lent(m, f, location.pointer.base) {
            access -= Access::WRITE;
        }
        let size = call.intrinsic.and_then(|_| crate::extent::most_bytes(m, f, inst));
        // `invariant.start` only fixes what the memory holds.
        let through_args = match call.intrinsic {
            Some(Intrinsic::InvariantStart) => Access::READ,
            _ => effects.get(MemoryKind::Argument),
        };
        for (index, &arg) in call.args.iter().enumerate() {
            let ty = f.type_of(m, arg);
            if !m.scalar_type(ty).is_ptr() || (arg.is_zero() && !crate::pointer::null_is_valid(m, f, ty)) {
                continue;
            }
            let through_arg = through_args & call.param_access(index);
            if !access.contains(through_arg)
                && (ty.is_vector()
                    || self.may_alias(m, f, &Location::new(m, f, arg, size, Attachments::NONE), location))
            {
                access |= through_arg;
            }
        }
        access
    }
}
