//! What LLVM knows about each target-independent intrinsic, from `table.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::{Attr, AttrKind, AttrList, AttrListData, AttrSet, Captures, Context, Int, MemoryEffects, Type};

#[derive(Clone, Copy, Debug)]
pub struct IntrinsicSpec {
    /// The name without `llvm.` and without the suffixes of overloaded types.
    pub stem: &'static str,
    function_attrs: &'static str,
    results: &'static str,
    params: &'static str,
}

static BY_STEM: LazyLock<FxHashMap<&[u8], IntrinsicSpec>> = LazyLock::new(|| {
    const TABLE: &str = include_str!("table.txt");
    let mut specs = FxHashMap::with_capacity_and_hasher(TABLE.len() / 20, Default::default());
    let mut function_attrs = "";
    for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[') {
            function_attrs = heading.trim_end_matches(']');
        } else if let Some((signature, stems)) = line.split_once(')') {
            let (results, params) = signature.split_once('(').expect("a signature");
            let spec = |stem: &'static str| (stem.as_bytes(), IntrinsicSpec { stem, function_attrs, results, params });
            specs.extend(stems.split_ascii_whitespace().map(spec));
        }
    }
    specs
});

/// No stem is longer, so a huge name costs no more than this to look up.
const LONGEST_STEM: usize = 64;

const TARGETS: &str = "aarch64 amdgcn arm bpf dx hexagon loongarch mips nvvm ppc r600 riscv s390 spv ve wasm x86 xcore";

/// Whether a name is in the space of one target's intrinsics, which have no [`IntrinsicSpec`].
pub fn is_target_intrinsic(name: &[u8]) -> bool {
    let first = name.strip_prefix(b"llvm.").and_then(|rest| rest.split(|&byte| byte == b'.').next());
    TARGETS.split(' ').any(|target| first == Some(target.as_bytes()))
}

fn entries(list: &'static str) -> impl Iterator<Item = &'static str> + Clone {
    list.split(',').filter(|entry| !entry.is_empty())
}

fn without_attrs(entry: &str) -> &str {
    entry.split('+').next().unwrap_or(entry)
}

impl IntrinsicSpec {
    /// The intrinsic that a function of this name is, whatever its suffixes say.
    pub fn find(name: &[u8]) -> Option<&'static IntrinsicSpec> {
        let name = name.strip_prefix(b"llvm.")?;
        let mut ends =
            (0..=name.len().min(LONGEST_STEM)).rev().filter(|&end| matches!(name.get(end), None | Some(b'.')));
        let spec = ends.find_map(|end| BY_STEM.get(&name[..end]))?;
        (spec.stem.len() == name.len() || spec.is_overloaded()).then_some(spec)
    }

    pub(super) fn result_patterns(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        entries(self.results).map(without_attrs)
    }

    pub(super) fn param_patterns(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        entries(self.params).map(without_attrs).filter(|&pattern| pattern != "...")
    }

    pub fn is_variadic(&self) -> bool {
        self.params.ends_with("...")
    }

    /// The number of fixed parameters.
    pub fn param_count(&self) -> usize {
        self.param_patterns().count()
    }

    pub fn is_overloaded(&self) -> bool {
        self.result_patterns().chain(self.param_patterns()).any(is_overload)
    }

    /// The attributes of a declaration of this type.
    pub fn attrs(&self, context: &Context, function_type: Type) -> AttrList {
        let result_type = context.scalar_type(context.signature(function_type).result);
        let typed = |entry: &str| {
            context.attr_set(entry.split('+').skip(1).filter_map(|word| {
                match word {
                    "nocapture" => Some(Attr::captures(Captures::NONE)),
                    "ordering" => result_type
                        .int_width()
                        .filter(|&width| width > 1)
                        .map(|width| Attr::Range(Int::all_ones(width), Int::new(width, 2))),
                    _ => Some(flag(word)),
                }
            }))
        };
        context.attr_list(AttrListData {
            function: self.function_attr_set(context),
            result: typed(self.results),
            params: entries(self.params).map(typed).collect(),
        })
    }

    fn function_attr_set(&self, context: &Context) -> AttrSet {
        let words = self.function_attrs.split_whitespace();
        let memory = MemoryEffects::from_table_words(words.clone());
        context.attr_set(words.filter(|word| !word.contains('=')).map(flag).chain(memory.map(Attr::memory)))
    }
}

fn flag(word: &str) -> Attr {
    Attr::Flag(AttrKind::from_name(word.as_bytes()).expect("the name of an attribute"))
}

pub(super) fn is_overload(pattern: &str) -> bool {
    matches!(pattern, "I" | "F" | "V" | "P" | "A") || pattern.starts_with("pointers")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DataLayout;

    #[test]
    fn every_line_of_the_table_is_well_formed() {
        let context = Context::new(DataLayout::default());
        let function_type = context.function_type(Type::I8, &[], false);
        for spec in BY_STEM.values() {
            let found = IntrinsicSpec::find(format!("llvm.{}", spec.stem).as_bytes());
            assert_eq!(found.map(|found| found.stem), Some(spec.stem));
            let attrs = context.function_attrs(spec.attrs(&context, function_type));
            assert_eq!(attrs.all().is_empty(), spec.function_attrs.is_empty());
        }
        assert!(super::super::NAMES.iter().all(|(stem, _)| BY_STEM.contains_key(stem.as_bytes())));
    }
}
