//! Attributes that a release lacks.

use inbounds_ir::{
    Access, Attr, AttrKind, AttrList, AttrListData, AttrSet, MemoryEffects, MemoryKind, Module, Release,
};

use super::{Lowered, Lowering};
use crate::history;

/// The attributes from before `memory(...)` that say as much of `effects` as a release can: where, and how.
pub fn legacy_memory_words(effects: MemoryEffects, release: Release) -> [Option<&'static str>; 2] {
    use MemoryKind::*;
    if effects == MemoryEffects::NONE {
        return [None, Some("readnone")];
    }
    let touches = |kinds: &[MemoryKind]| kinds.iter().any(|&kind| !effects.get(kind).is_empty());
    let place = match (touches(&[Argument]), touches(&[Inaccessible, Target0, Target1]), touches(&[Errno, Other])) {
        (true, false, false) if release >= Release::v3(7) => Some("argmemonly"),
        (false, true, false) if release >= Release::v3(8) => Some("inaccessiblememonly"),
        (true, true, false) if release >= Release::v3(8) => Some("inaccessiblemem_or_argmemonly"),
        _ => None,
    };
    let is_write_only = !effects.reads() && release >= Release::v3(9);
    [place, if effects.writes() { is_write_only.then_some("writeonly") } else { Some("readonly") }]
}

/// Whether code could behave otherwise, or be less protected, without the attribute.
fn has_meaning(kind: AttrKind) -> bool {
    use AttrKind::*;
    matches!(
        kind,
        ByRef
            | Convergent
            | FnRetThunkExtern
            | HybridPatchable
            | InAlloca
            | NoCfCheck
            | NoDuplicate
            | NullPointerIsValid
            | Preallocated
            | SafeStack
            | ShadowCallStack
            | SpeculativeLoadHardening
            | StrictFp
            | SwiftAsync
            | SwiftError
            | SwiftSelf
    )
}

impl Lowering {
    /// The largest alignment in bytes.
    pub(super) fn max_align(&self) -> u64 {
        1 << if self.before(14) { 29 } else { 32 }
    }

    fn memory(&self, effects: MemoryEffects) -> Option<Attr> {
        use MemoryKind::*;
        if self.before(16) {
            return legacy_memory_words(effects, self.release)
                .iter()
                .any(Option::is_some)
                .then(|| Attr::memory(effects));
        }
        // A kind that the release lacks becomes part of its old home, and then follows the default.
        let (errno, hidden) =
            (effects.get(Errno), effects.get(Inaccessible) | effects.get(Target0) | effects.get(Target1));
        let other = effects.get(Other) | if self.before(21) { errno } else { Access::empty() };
        let kept = MemoryEffects::everywhere(other).with(Argument, effects.get(Argument)).with(Inaccessible, hidden);
        Some(Attr::memory(if self.before(21) { kept } else { kept.with(Errno, errno) }))
    }

    fn attribute(&mut self, m: &Module, attr: &Attr, set: AttrSet, is_function: bool) -> Lowered<Option<Attr>> {
        use AttrKind::*;
        let string = |key, value| Some(Attr::String(m.sym(key), m.sym(value)));
        let Some(kind) = attr.kind() else {
            return Ok(match *attr {
                _ if self.before_3(3) => None,
                Attr::String(key, value) if self.before(8) && m.text(key) == b"frame-pointer" => match m.text(value) {
                    b"all" => string("no-frame-pointer-elim", "true"),
                    b"non-leaf" => string("no-frame-pointer-elim-non-leaf", ""),
                    _ => None,
                },
                _ => Some(attr.clone()),
            });
        };
        // A breach of these was undefined behaviour, where now it only gives poison.
        let is_too_strong =
            self.before(12) && m.written.is_none() && !m.attrs(set).has(NoUndef) && !m.attrs(set).has(ByVal);
        Ok(match *attr {
            Attr::Int(Memory, bits) => self.memory(MemoryEffects(bits as u16)),
            Attr::Int(Captures, bits) if self.before(21) && bits != inbounds_ir::Captures::NONE.bits() => None,
            Attr::Int(UwTable, _) if self.before(15) => Some(Attr::Int(UwTable, 2)),
            Attr::Int(AlignStack, _) if self.before(13) && !is_function => {
                return Err("'alignstack' on a parameter".into());
            }
            Attr::Flag(NonNull) if is_too_strong => None,
            Attr::Int(Align, bytes) => Some(Attr::Int(Align, bytes.min(self.max_align()))),
            Attr::Flag(NoFree) if self.before(10) && !is_function => None,
            Attr::Flag(NullPointerIsValid) if self.before(11) && !self.before(7) => {
                string("null-pointer-is-valid", "true")
            }
            Attr::Flag(PresplitCoroutine) if self.before(15) => string("coroutine.presplit", "0"),
            Attr::Flag(StackProtectStrong) if self.before_3(3) => Some(Attr::Flag(StackProtectReq)),
            // It decides the pointee first.
            Attr::Type(ElementType, _) => Some(attr.clone()),
            _ if self.release >= history::attribute_since(kind) => {
                if let Attr::Type(_, ty) = *attr {
                    self.check_type(m, ty)?;
                }
                Some(attr.clone())
            }
            _ if has_meaning(kind) => return Err(format!("the attribute '{}'", kind.name())),
            _ => None,
        })
    }

    pub(super) fn attribute_set(&mut self, m: &Module, set: AttrSet, is_function: bool) -> Lowered<AttrSet> {
        let lowered =
            m.attrs(set).all().iter().filter_map(|attr| self.attribute(m, attr, set, is_function).transpose());
        Ok(m.attr_set(lowered.collect::<Lowered<Vec<_>>>()?))
    }

    pub(super) fn attribute_list(&mut self, m: &Module, list: AttrList) -> Lowered<AttrList> {
        if let Some(&known) = self.attributes.get(&list) {
            return Ok(known);
        }
        let sets = m.attr_sets(list);
        let lowered = m.attr_list(AttrListData {
            function: self.attribute_set(m, sets.function, true)?,
            result: self.attribute_set(m, sets.result, false)?,
            params: sets.params.iter().map(|&set| self.attribute_set(m, set, false)).collect::<Lowered<_>>()?,
        });
        self.attributes.insert(list, lowered);
        Ok(lowered)
    }

    pub(super) fn check_convention(&self, convention: u16) -> Lowered {
        self.needs(history::convention_since(convention), format_args!("the calling convention {convention}"))
    }
}
