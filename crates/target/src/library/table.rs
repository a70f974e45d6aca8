//! The entries of `table.txt`.

use std::borrow::Cow;
use std::sync::LazyLock;

use inbounds_ir::{Attr, AttrKind, AttrListData, AttrSet, Captures, MemoryEffects, Module};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(super) enum Availability {
    Standard,
    Posix,
    Gnu,
}

pub struct LibraryFunction {
    pub name: Cow<'static, str>,
    /// The name without the `f` or `l` that says which floating-point type it takes.
    pub stem: &'static str,
    pub(super) availability: Availability,
    attrs: &'static str,
    result: &'static str,
    params: &'static str,
}

static BY_NAME: LazyLock<FxHashMap<Cow<[u8]>, LibraryFunction>> = LazyLock::new(|| {
    let mut functions = FxHashMap::with_capacity_and_hasher(400, Default::default());
    let mut availability = Availability::Standard;
    let mut attrs = "";
    for line in include_str!("table.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line {
            "{standard}" => availability = Availability::Standard,
            "{posix}" => availability = Availability::Posix,
            "{gnu}" => availability = Availability::Gnu,
            _ if line.starts_with('[') => attrs = line.trim_matches(['[', ']']),
            _ => {
                let (prototype, stems) = line.split_once(')').expect("a prototype");
                let (result, params) = prototype.split_once('(').expect("a prototype");
                let suffixes: &[&str] = if result == "real" { &["f", "l"] } else { &[] };
                for stem in stems.split_ascii_whitespace() {
                    let entry = |name| LibraryFunction { name, stem, availability, attrs, result, params };
                    functions.insert(stem.as_bytes().into(), entry(stem.into()));
                    for name in suffixes.iter().map(|suffix| [stem, suffix].concat()) {
                        functions.insert(name.clone().into_bytes().into(), entry(name.into()));
                    }
                }
            }
        }
    }
    functions
});

/// No name in the table is longer, so most mangled names need not even be hashed.
const LONGEST_NAME: usize = 34;

impl LibraryFunction {
    pub(super) fn named(name: &[u8]) -> Option<&'static LibraryFunction> {
        if name.len() > LONGEST_NAME {
            return None;
        }
        BY_NAME.get(name)
    }

    pub(super) fn is_variadic(&self) -> bool {
        self.params.ends_with("...")
    }

    /// The result and the fixed parameters, each with its attributes.
    fn entries(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.result).chain(self.params.split(',').filter(|&entry| entry != "..."))
    }

    /// The C types of the result and of the fixed parameters.
    pub(super) fn type_names(&self) -> impl Iterator<Item = &'static str> {
        self.entries().map(|entry| entry.split_once('+').map_or(entry, |(name, _)| name))
    }

    /// What the functions that make and release the same blocks have in common. It is LLVM's `alloc-family`.
    pub fn allocation_family(&self) -> Option<&'static str> {
        self.attrs.split_once("family=").map(|(_, family)| family)
    }

    /// What holds for every call of the function, added to the attributes that it was declared with.
    pub fn completed_attrs(&self, m: &Module, declared: &AttrListData) -> AttrListData {
        let mut sets = declared.clone();
        let words = || self.attrs.split_ascii_whitespace();
        let flags = words().filter(|word| !word.contains('=')).map(attribute);
        let memory = MemoryEffects::from_table_words(words());
        let memory = memory.map(|effects| Attr::memory(effects & m.attrs(declared.function).memory()));
        sets.function = m.with_attrs(sets.function, flags.chain(memory));
        for (index, entry) in self.entries().enumerate() {
            let set = if index == 0 { &mut sets.result } else { sets.param_mut(index - 1) };
            *set = completed_set(m, *set, entry);
        }
        sets
    }
}

fn completed_set(m: &Module, declared: AttrSet, entry: &str) -> AttrSet {
    use AttrKind::{Initializes, ReadNone, ReadOnly, Writable, WriteOnly};
    // These exclude each other, so what the declaration says stands.
    let states_access =
        [ReadNone, ReadOnly, WriteOnly, Writable, Initializes].into_iter().any(|kind| m.attrs(declared).has(kind));
    let is_wanted = |word: &&str| !(states_access && word.ends_with("only"));
    m.with_attrs(declared, entry.split('+').skip(1).filter(is_wanted).map(attribute))
}

fn attribute(word: &str) -> Attr {
    match word {
        "nocapture" => Attr::captures(Captures::NONE),
        _ => Attr::Flag(AttrKind::from_name(word.as_bytes()).expect("the name of an attribute")),
    }
}

#[cfg(test)]
mod tests {
    use inbounds_ir::DataLayout;

    use super::*;

    #[test]
    fn every_line_is_well_formed() {
        let m = Module::new(DataLayout::default());
        for (name, function) in BY_NAME.iter() {
            assert!(LibraryFunction::named(name).is_some(), "{} is too long", function.name);
            let is_type = |name| matches!(name, "int" | "long" | "llong" | "size" | "ptr" | "void" | "real");
            assert!(function.type_names().all(is_type), "{}", function.name);
            let attrs = function.completed_attrs(&m, &AttrListData::default());
            assert_eq!(attrs.function == AttrSet::EMPTY, function.attrs.starts_with("family="));
        }
    }
}
