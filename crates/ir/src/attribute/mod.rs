//! Attributes, and their interned sets and lists.

mod effects;
mod kind;

pub use effects::{Access, Capture, Captures, MemoryEffects, MemoryKind};
pub use kind::{AttrForm, AttrKind};

use crate::{Align, Context, Int, Sym, Type};

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Attr {
    Flag(AttrKind),
    /// Alignments are in bytes. The other integers are packed as in bitcode.
    Int(AttrKind, u64),
    Type(AttrKind, Type),
    /// `range`: from the first value up to, but without, the second.
    Range(Int, Int),
    /// `initializes`
    Ranges(Box<[(i64, i64)]>),
    String(Sym, Sym),
}

impl Attr {
    /// `None` for a string attribute.
    pub fn kind(&self) -> Option<AttrKind> {
        match self {
            Attr::Flag(kind) | Attr::Int(kind, _) | Attr::Type(kind, _) => Some(*kind),
            Attr::Range(..) => Some(AttrKind::Range),
            Attr::Ranges(_) => Some(AttrKind::Initializes),
            Attr::String(..) => None,
        }
    }

    pub fn memory(effects: MemoryEffects) -> Attr {
        Attr::Int(AttrKind::Memory, effects.0.into())
    }

    pub fn captures(captures: Captures) -> Attr {
        Attr::Int(AttrKind::Captures, captures.bits())
    }

    pub fn align(align: Align) -> Attr {
        Attr::Int(AttrKind::Align, align.bytes())
    }
}

/// The attributes of one function, result or parameter.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct AttrSet(u32);

/// All attributes of a function or a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct AttrList(u32);

impl AttrSet {
    pub const EMPTY: AttrSet = AttrSet(0);

    /// A key for dense side tables. It must not decide the order of any output.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl AttrList {
    pub const EMPTY: AttrList = AttrList(0);
}

#[derive(Clone, PartialEq, Eq, Hash, Default)]
pub struct AttrSetData {
    kinds: u128,
    attrs: Box<[Attr]>,
}

impl AttrSetData {
    /// In the order in which they are printed.
    pub fn all(&self) -> &[Attr] {
        &self.attrs
    }

    #[inline]
    pub fn has(&self, kind: AttrKind) -> bool {
        self.kinds >> kind as u32 & 1 != 0
    }

    #[inline]
    pub fn get(&self, kind: AttrKind) -> Option<&Attr> {
        self.has(kind).then(|| &self.attrs[(self.kinds & ((1 << kind as u32) - 1)).count_ones() as usize])
    }

    #[inline]
    pub fn int(&self, kind: AttrKind) -> Option<u64> {
        match self.get(kind)? {
            Attr::Int(_, value) => Some(*value),
            _ => None,
        }
    }

    pub fn ty(&self, kind: AttrKind) -> Option<Type> {
        match self.get(kind)? {
            Attr::Type(_, ty) => Some(*ty),
            _ => None,
        }
    }

    pub fn range(&self) -> Option<(&Int, &Int)> {
        match self.get(AttrKind::Range)? {
            Attr::Range(low, high) => Some((low, high)),
            _ => None,
        }
    }

    pub fn string(&self, key: Sym) -> Option<Sym> {
        self.attrs[self.kinds.count_ones() as usize..].iter().find_map(|attr| match attr {
            Attr::String(other, value) if *other == key => Some(*value),
            _ => None,
        })
    }

    pub fn align(&self) -> Option<Align> {
        Align::new(self.int(AttrKind::Align)?)
    }

    #[inline]
    pub fn memory(&self) -> MemoryEffects {
        self.int(AttrKind::Memory).map_or(MemoryEffects::ANY, |bits| MemoryEffects(bits as u16))
    }

    /// Whether the callee gets memory of its own in the place of what the pointer points to.
    pub fn passes_copy(&self) -> bool {
        self.has(AttrKind::ByVal) || self.has(AttrKind::InAlloca) || self.has(AttrKind::Preallocated)
    }

    pub fn captures(&self) -> Captures {
        self.int(AttrKind::Captures).map_or(Captures::ALL, Captures::from_bits)
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Default, Debug)]
pub struct AttrListData {
    pub function: AttrSet,
    pub result: AttrSet,
    /// Without the empty sets at its end, once it is interned.
    pub params: smallvec::SmallVec<[AttrSet; 4]>,
}

impl AttrListData {
    #[inline]
    pub fn param(&self, index: usize) -> AttrSet {
        self.params.get(index).copied().unwrap_or_default()
    }

    pub fn param_mut(&mut self, index: usize) -> &mut AttrSet {
        if self.params.len() <= index {
            self.params.resize(index + 1, AttrSet::EMPTY);
        }
        &mut self.params[index]
    }
}

/// The answers to the most frequent questions about a list, which then need no look at its sets.
pub struct AttrDigest {
    function_kinds: u128,
    /// Those of all parameters together.
    param_kinds: u128,
    pub memory: MemoryEffects,
}

impl AttrDigest {
    #[inline]
    pub fn function_has(&self, kind: AttrKind) -> bool {
        self.function_kinds >> kind as u32 & 1 != 0
    }

    #[inline]
    pub fn any_param_has(&self, kind: AttrKind) -> bool {
        self.param_kinds >> kind as u32 & 1 != 0
    }
}

impl Context {
    /// Of two attributes with one kind or key, the later wins.
    pub fn attr_set(&self, attrs: impl IntoIterator<Item = Attr>) -> AttrSet {
        let key = |attr: &Attr| match attr {
            Attr::String(key, _) => (true, None, self.text(*key)),
            _ => (false, attr.kind(), &[][..]),
        };
        let mut attrs: Vec<Attr> = attrs.into_iter().collect();
        attrs.reverse();
        attrs.sort_by(|a, b| key(a).cmp(&key(b)));
        attrs.dedup_by(|a, b| key(a) == key(b));
        let kinds = attrs.iter().filter_map(Attr::kind).fold(0, |kinds, kind| kinds | 1 << kind as u32);
        AttrSet(self.attr_sets.intern(AttrSetData { kinds, attrs: attrs.into() }))
    }

    #[inline]
    pub fn attrs(&self, set: AttrSet) -> &AttrSetData {
        self.attr_sets.get(set.0)
    }

    /// The value of the string attribute `key`.
    pub fn string_attr(&self, set: &AttrSetData, key: &str) -> Option<&[u8]> {
        set.all().iter().find_map(|attr| match *attr {
            Attr::String(name, value) if self.text(name) == key.as_bytes() => Some(self.text(value)),
            _ => None,
        })
    }

    pub fn with_attrs(&self, set: AttrSet, more: impl IntoIterator<Item = Attr>) -> AttrSet {
        self.attr_set(self.attrs(set).all().iter().cloned().chain(more))
    }

    pub fn without_attrs(&self, set: AttrSet, kinds: &[AttrKind]) -> AttrSet {
        let data = self.attrs(set);
        if !kinds.iter().any(|&kind| data.has(kind)) {
            return set;
        }
        self.attr_set(data.all().iter().filter(|attr| !attr.kind().is_some_and(|kind| kinds.contains(&kind))).cloned())
    }

    pub fn attr_list(&self, mut data: AttrListData) -> AttrList {
        while data.params.last() == Some(&AttrSet::EMPTY) {
            data.params.pop();
        }
        let entry = || {
            let function = self.attrs(data.function);
            let param_kinds = data.params.iter().fold(0, |kinds, &set| kinds | self.attrs(set).kinds);
            (data.clone(), AttrDigest { function_kinds: function.kinds, param_kinds, memory: function.memory() })
        };
        AttrList(self.attr_lists.intern_with(&data, |other| other.0 == data, entry))
    }

    #[inline]
    pub fn attr_sets(&self, list: AttrList) -> &AttrListData {
        &self.attr_lists.get(list.0).0
    }

    #[inline]
    pub fn attr_digest(&self, list: AttrList) -> &AttrDigest {
        &self.attr_lists.get(list.0).1
    }

    pub fn edit_attr_list(&self, list: AttrList, edit: impl FnOnce(&mut AttrListData)) -> AttrList {
        let mut data = self.attr_sets(list).clone();
        edit(&mut data);
        self.attr_list(data)
    }

    #[inline]
    pub fn function_attrs(&self, list: AttrList) -> &AttrSetData {
        self.attrs(self.attr_sets(list).function)
    }

    #[inline]
    pub fn result_attrs(&self, list: AttrList) -> &AttrSetData {
        self.attrs(self.attr_sets(list).result)
    }

    #[inline]
    pub fn param_attrs(&self, list: AttrList, index: usize) -> &AttrSetData {
        self.attrs(self.attr_sets(list).param(index))
    }
}
