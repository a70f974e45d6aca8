//! Alias analysis: whether two accesses can touch the same byte.

mod capture;
mod metadata;

pub use capture::PointerUses;
use inbounds_ir::{
    Access, Attachments, AttrKind, Function, GlobalKind, Inst, Intrinsic, MemoryKind, Module, Opcode, Value,
};
use rustc_hash::FxHashMap;

use crate::effects::{MemoryTransfer, is_unordered, memory_access};
use crate::pointer::{Decomposed, object_size, wrap};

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
        Location { pointer: Decomposed::new(m, f, pointer), size, tags }
    }

    /// Of a load or a store.
    pub fn of_access(m: &Module, f: &Function, inst: Inst) -> Location {
        let (pointer, ty) = match f.opcode(inst) {
            Opcode::Store => (f.operand(inst, 1), f.type_of(m, f.operand(inst, 0))),
            _ => (f.operand(inst, 0), f.result_type(inst)),
        };
        Location::new(m, f, pointer, m.store_size(ty), f.attachments(inst))
    }
}

/// Remembers which objects escape. Edits that let one escape anew call for a fresh analysis.
#[derive(Default)]
pub struct AliasAnalysis {
    escapes: FxHashMap<Value, bool>,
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

/// Whether nothing writes to the object at `base` while the function runs.
pub fn is_constant_memory(m: &Module, f: &Function, base: Value) -> bool {
    if let Some(index) = base.as_arg() {
        let attrs = m.param_attrs(m.function_info(f.id()).attrs, index);
        return attrs.has(AttrKind::NoAlias) && attrs.has(AttrKind::ReadOnly);
    }
    base.as_global().and_then(|id| m.global(id).as_variable()).is_some_and(|variable| variable.is_constant)
}

impl AliasAnalysis {
    /// Whether only pointers that are visibly computed from `base` can reach its object.
    pub fn is_private(&mut self, m: &Module, f: &Function, base: Value) -> bool {
        base.is_local()
            && !*self
                .escapes
                .entry(base)
                .or_insert_with(|| !is_local_object(m, f, base) || PointerUses::of(m, f, base).escapes)
    }

    /// Equal values in the two locations are taken to be equal at run time, so they must be of one turn of any loop.
    pub fn may_alias(&mut self, m: &Module, f: &Function, a: &Location, b: &Location) -> bool {
        if a.pointer.base == b.pointer.base {
            if let Some(overlaps) = offsets_overlap(a, b) {
                return overlaps;
            }
        } else if self.excludes(m, f, a.pointer.base, b) || self.excludes(m, f, b.pointer.base, a) {
            return false;
        }
        !metadata::separates(m, a.tags, b.tags)
    }

    /// Whether the object at `base` cannot be the one that `other`, with another base, is in.
    fn excludes(&mut self, m: &Module, f: &Function, base: Value, other: &Location) -> bool {
        let other_base = other.pointer.base;
        if !is_identified_object(m, f, base) {
            return false;
        }
        is_identified_object(m, f, other_base)
            || (base.is_local() && other_base.as_arg().is_some())
            || other.size.zip(object_size(m, f, base)).is_some_and(|(size, whole)| size > whole)
            || (needs_escape(f, other_base) && self.is_private(m, f, base))
    }

    /// How an instruction may touch `location`.
    pub fn access(&mut self, m: &Module, f: &Function, inst: Inst, location: &Location) -> Access {
        let access = match f.opcode(inst) {
            Opcode::Load | Opcode::Store if is_unordered(f.operation(inst)) => {
                if !self.may_alias(m, f, &Location::of_access(m, f, inst), location) {
                    return Access::empty();
                }
                memory_access(m, f, inst)
            }
            Opcode::Call | Opcode::Invoke => self.call_access(m, f, inst, location),
            _ => memory_access(m, f, inst),
        };
        if is_constant_memory(m, f, location.pointer.base) { access - Access::WRITE } else { access }
    }

    fn call_access(&mut self, m: &Module, f: &Function, inst: Inst, location: &Location) -> Access {
        let Some(call) = f.as_call(m, inst) else { return Access::READ_WRITE };
        if !call.sig.bundles.is_empty()
            || call.intrinsic == Some(Intrinsic::StackRestore)
            || call.has(AttrKind::ReturnsTwice)
        {
            return if call.intrinsic == Some(Intrinsic::Assume) { Access::empty() } else { Access::READ_WRITE };
        }
        if metadata::separates(m, f.attachments(inst), location.tags) {
            return Access::empty();
        }
        let effects = call.memory();
        let mut access = effects.get(MemoryKind::Other) | effects.get(MemoryKind::Errno);
        if !access.is_empty() && self.is_private(m, f, location.pointer.base) && location.pointer.base != inst {
            access = Access::empty();
        }
        let size = MemoryTransfer::of(m, f, inst).and_then(|transfer| m.as_u64(transfer.len));
        for (index, &arg) in call.args.iter().enumerate() {
            let ty = f.type_of(m, arg);
            if !m.scalar_type(ty).is_ptr() {
                continue;
            }
            let through_arg = effects.get(MemoryKind::Argument) & call.param_access(index);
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

/// For two locations with one base. `None` if their distance is not a constant.
fn offsets_overlap(a: &Location, b: &Location) -> Option<bool> {
    let (first, second) = (&a.pointer, &b.pointer);
    if first.terms.len() != second.terms.len() || !first.terms.iter().all(|term| second.terms.contains(term)) {
        return None;
    }
    // Addresses wrap, so the distance is taken both ways round.
    let width = first.width.min(64);
    let distance = |from: i64, to: i64| wrap(to.wrapping_sub(from), width) as u64 & (u64::MAX >> (64 - width));
    Some(distance(first.offset, second.offset) < a.size? || distance(second.offset, first.offset) < b.size?)
}
