//! What attributes and metadata promise about values and about accesses to memory.

use std::ops::RangeInclusive;

use inbounds_ir::{
    Access, Attr, AttrKind, AttrSetData, Field, FloatKind, Function, GlobalId, Inst, Int, MemoryEffects, MemoryKind,
    Sym, Type,
};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Machine;
use crate::eval::{Evaluator, Mode, class_of, to_float};
use crate::memory::Origin;
use crate::object_id::ObjectId;
use crate::stop::{Res, undefined};
use crate::value::{Doubt, Scalar, Val};

/// How many of the innermost `memory(...)` attributes an access is checked against, so that it takes constant time.
const CHECKED_SCOPES: usize = 4;

/// A running function with a `memory(...)` attribute.
struct Scope {
    depth: usize,
    /// Later objects are the function's own.
    last_serial: u64,
    effects: MemoryEffects,
    arguments: SmallVec<[ObjectId; 4]>,
}

#[derive(Default)]
pub struct Promises {
    scopes: Vec<Scope>,
    /// For each running `tail` call: its depth, and the serial numbers of its caller's stack objects.
    tail_calls: Vec<(usize, RangeInclusive<u64>)>,
    /// The running functions that are `norecurse`.
    not_recursive: FxHashSet<GlobalId>,
}

impl Promises {
    pub fn enter(&mut self, depth: usize, last_serial: u64, effects: MemoryEffects, args: &[Val]) {
        if effects != MemoryEffects::ANY {
            let arguments = args.iter().flat_map(Val::lanes).filter_map(Val::scalar).map(|arg| arg.object).collect();
            self.scopes.push(Scope { depth, last_serial, effects, arguments });
        }
    }

    pub fn forbid_stack(&mut self, depth: usize, serials: RangeInclusive<u64>) {
        self.tail_calls.push((depth, serials));
    }

    pub fn forbid_recursion(&mut self, function: GlobalId) -> Res<()> {
        if self.not_recursive.insert(function) { Ok(()) } else { undefined("a 'norecurse' function is entered again") }
    }

    pub fn leave(&mut self, depth: usize, function: GlobalId) {
        self.scopes.pop_if(|scope| scope.depth == depth);
        self.tail_calls.pop_if(|call| call.0 == depth);
        self.not_recursive.remove(&function);
    }
}

fn is_in_range(value: &Int, low: &Int, high: &Int) -> bool {
    value.width() == low.width() && value.sub(low).ult(&high.sub(low))
}

impl Machine<'_> {
    #[inline]
    pub(super) fn check_promises(&self, pointer: &Scalar, access: Access) -> Res<()> {
        if pointer.guard == 0 && self.promises.scopes.is_empty() && self.promises.tail_calls.is_empty() {
            return Ok(());
        }
        let what = if access == Access::READ { "read" } else { "write" };
        let object = &self.memory[pointer.object];
        if object.is_constant {
            return Ok(());
        }
        if !self.guards.allowed(pointer.guard).contains(access) {
            return undefined(format!("{what} through a parameter whose attributes forbid it"));
        }
        let mut tail_calls = self.promises.tail_calls.iter().rev().take(CHECKED_SCOPES);
        if object.origin == Origin::Stack && tail_calls.any(|call| call.1.contains(&object.serial)) {
            return undefined(format!("{what} of the caller's stack by a 'tail' call"));
        }
        for scope in self.promises.scopes.iter().rev().take(CHECKED_SCOPES) {
            // Globals and inputs are made when they are first used, but were there all along.
            let is_own = object.serial > scope.last_serial && matches!(object.origin, Origin::Stack | Origin::Heap);
            let mut allowed = scope.effects.get(MemoryKind::Other);
            if scope.arguments.contains(&pointer.object) {
                allowed |= scope.effects.get(MemoryKind::Argument);
            }
            if object.origin == Origin::Errno {
                allowed |= scope.effects.get(MemoryKind::Errno);
            }
            if !is_own && !allowed.contains(access) {
                return undefined(format!("{what} that the function's 'memory' attribute forbids"));
            }
        }
        Ok(())
    }

    /// What the running functions leave an external function free to do.
    pub fn allowed_effects(&self) -> MemoryEffects {
        self.promises
            .scopes
            .iter()
            .rev()
            .take(CHECKED_SCOPES)
            .fold(MemoryEffects::ANY, |all, scope| all & scope.effects)
    }

    /// Whether a running function has promised to come back to its caller.
    pub fn must_return(&self) -> bool {
        let attrs = |function: &Function| self.module.function_attrs(self.module.function_info(function.id()).attrs);
        self.frames.iter().any(|frame| attrs(frame.function).has(AttrKind::WillReturn))
    }

    pub fn allowed_through(&self, pointer: &Scalar) -> Access {
        self.guards.allowed(pointer.guard)
    }

    /// Makes the lanes poison for which `holds` is false. `None` is for not known.
    fn require(&self, value: Val, holds: impl Fn(&Scalar) -> Option<bool>) -> Res<Val> {
        Evaluator::lanewise(&[value], |lane| {
            let Val::Scalar(scalar) = &lane[0] else { return Ok(lane[0].clone()) };
            Ok(match scalar.is_known().then(|| holds(scalar)).flatten() {
                Some(true) => lane[0].clone(),
                Some(false) => Val::Poison,
                None if self.eval.mode == Mode::Source => Val::any(scalar.width(), Doubt::Poison),
                None => lane[0].clone(),
            })
        })
    }

    fn require_defined(&self, value: &Val, promise: &str) -> Res<()> {
        if value.any_leaf(&|leaf| leaf.scalar().is_none()) {
            return undefined(format!("a value that is '{promise}' is poison"));
        }
        let is_undef = |leaf: &Val| leaf.scalar().is_some_and(|scalar| scalar.doubt() >= Doubt::Undef);
        if self.eval.mode != Mode::Target && value.any_leaf(&is_undef) {
            return self.eval.doubtful(&format!("a value that is '{promise}' is undef"));
        }
        Ok(())
    }

    /// Applies one attribute of a parameter or a result.
    pub(super) fn apply_attribute(&self, value: Val, ty: Type, attr: &Attr) -> Res<Val> {
        match *attr {
            Attr::Flag(AttrKind::NonNull) => self.require(value, |pointer| Some(!pointer.is_null())),
            Attr::Int(AttrKind::Align, align) => self.require(value, |it| Some(self.is_aligned(it, align.max(1)))),
            Attr::Range(ref low, ref high) => self.require(value, |int| Some(is_in_range(&int.bits, low, high))),
            Attr::Int(AttrKind::NoFpClass, classes) => {
                let kind = self.module.scalar_type(ty).float_kind().filter(|&kind| kind != FloatKind::PpcDoubleDouble);
                self.require(value, |float| Some(class_of(to_float(float, kind?)) & classes == 0))
            }
            Attr::Int(AttrKind::DereferenceableOrNull, _) if value.scalar().is_some_and(Scalar::is_null) => Ok(value),
            Attr::Int(AttrKind::Dereferenceable | AttrKind::DereferenceableOrNull, size) if size > 0 => {
                for pointer in value.lanes() {
                    self.locate(pointer, size, "'dereferenceable' is promised of")?;
                }
                Ok(value)
            }
            _ => Ok(value),
        }
    }

    #[inline]
    pub(super) fn apply_attributes(&self, mut value: Val, ty: Type, sets: &[&AttrSetData]) -> Res<Val> {
        for attr in sets.iter().flat_map(|set| set.all()) {
            value = self.apply_attribute(value, ty, attr)?;
        }
        if sets.iter().any(|set| set.has(AttrKind::NoUndef) || set.has(AttrKind::Dereferenceable)) {
            self.require_defined(&value, "noundef")?;
        }
        Ok(value)
    }

    /// Applies the metadata of a load or a call to its result.
    #[inline]
    pub(super) fn apply_metadata(&mut self, function: &Function, inst: Inst, mut value: Val) -> Res<Val> {
        let (list, ty) = (function.attachments(inst), function.result_type(inst));
        self.note_unchecked_metadata(list);
        for &(kind, node) in self.module.attached(list) {
            let fields = &self.module.node(node).fields;
            let number = || fields.first().and_then(|&field| self.module.field_u64(field)).unwrap_or(0);
            let attr = match kind {
                Sym::NONNULL => Attr::Flag(AttrKind::NonNull),
                Sym::ALIGN => Attr::Int(AttrKind::Align, number()),
                Sym::DEREFERENCEABLE => Attr::Int(AttrKind::Dereferenceable, number()),
                Sym::DEREFERENCEABLE_OR_NULL => Attr::Int(AttrKind::DereferenceableOrNull, number()),
                Sym::RANGE => {
                    let bound = |field: Field| self.module.as_int(field.as_value()?);
                    value = self.require(value, |int| {
                        let contains =
                            |pair: &[Field]| Some(is_in_range(&int.bits, &bound(pair[0])?, &bound(pair[1])?));
                        fields.chunks_exact(2).try_fold(false, |found, pair| Some(found || contains(pair)?))
                    })?;
                    continue;
                }
                _ => continue,
            };
            value = self.apply_attribute(value, ty, &attr)?;
        }
        let is_defined =
            |entry: &(Sym, _)| matches!(entry.0, Sym::NOUNDEF | Sym::DEREFERENCEABLE | Sym::DEREFERENCEABLE_OR_NULL);
        if self.module.attached(list).iter().any(is_defined) {
            self.require_defined(&value, "!noundef")?;
        }
        Ok(value)
    }
}
