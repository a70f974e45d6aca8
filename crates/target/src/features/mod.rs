//! The instruction set extensions that a function may use: those of its `target-cpu`, changed by its
//! `target-features`, with all that they imply.

use std::sync::LazyLock;

use inbounds_ir::{AttrSetData, Module, Sym};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Arch, Triple};

/// These choose how all code of a function is encoded or called, where other features add instructions.
const MODES: [&[u8]; 6] = [b"soft-float", b"thumb-mode", b"16bit-mode", b"32bit-mode", b"mips16", b"micromips"];

type Lists = FxHashMap<&'static [u8], Vec<&'static [u8]>>;

#[derive(Default)]
struct Table {
    implied: Lists,
    processors: Lists,
}

static X86: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("x86.txt")));
static AARCH64: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("aarch64.txt")));
static NO_TABLE: LazyLock<Table> = LazyLock::new(Table::default);

impl Table {
    fn parse(text: &'static str) -> Table {
        let (implied, processors) = text.split_once("\n[processors]").expect("two sections");
        Table { implied: Table::lists(implied), processors: Table::lists(processors) }
    }

    fn lists(section: &'static str) -> Lists {
        let words = |text: &'static str| text.split_ascii_whitespace().map(str::as_bytes);
        let mut lists = Lists::default();
        for line in section.lines().filter(|line| !line.starts_with('#')) {
            let Some((names, list)) = line.split_once(':') else { continue };
            for name in words(names) {
                lists.entry(name).or_default().extend(words(list));
            }
        }
        lists
    }

    fn implied_by(&self, feature: &[u8]) -> &[&'static [u8]] {
        self.implied.get(feature).map_or(&[], Vec::as_slice)
    }

    /// Whether `feature` is `base` or builds on it.
    fn needs(&self, feature: &[u8], base: &[u8]) -> bool {
        feature == base || self.implied_by(feature).iter().any(|next| self.needs(next, base))
    }

    fn knows(&self, feature: &[u8]) -> bool {
        let mut lists = self.implied.values().chain(self.processors.values());
        self.implied.contains_key(feature) || lists.any(|list| list.contains(&feature))
    }
}

/// Whether one function may use every instruction that another may.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Coverage {
    Full,
    /// They differ in a processor or in features that are not known here.
    Unknown,
    Lacking,
}

pub struct Features<'a> {
    pub arch: Arch,
    table: &'static Table,
    enabled: FxHashSet<&'a [u8]>,
    disabled: Vec<&'a [u8]>,
    /// The processor, if its features are not known.
    unknown_processor: Option<&'a [u8]>,
}

impl<'a> Features<'a> {
    /// Of a function with these attributes.
    pub fn of(m: &'a Module, attrs: &AttrSetData) -> Features<'a> {
        let text = |key| m.text(attrs.string(key).unwrap_or_default());
        Features::new(Triple::of(m).arch, text(Sym::TARGET_CPU), text(Sym::TARGET_FEATURES))
    }

    /// `changes` is a list such as `+avx2,-fma`, in which later entries win.
    pub fn new(arch: Arch, processor: &'a [u8], changes: &'a [u8]) -> Features<'a> {
        let table: &Table = match arch {
            Arch::X86 | Arch::X86_64 => &X86,
            Arch::AArch64 => &AARCH64,
            _ => &NO_TABLE,
        };
        let mut features =
            Features { arch, table, enabled: FxHashSet::default(), disabled: Vec::new(), unknown_processor: None };
        match arch {
            Arch::X86_64 => features.add_processor(b"x86-64"),
            Arch::AArch64 => features.enable(b"neon"),
            _ => {}
        }
        match processor {
            b"" | b"generic" => {}
            known if table.processors.contains_key(known) => features.add_processor(known),
            unknown => features.unknown_processor = Some(unknown),
        }
        for change in changes.split(|&byte| byte == b',') {
            match change {
                [b'+', name @ ..] => features.enable(name),
                [b'-', name @ ..] => features.disable(name),
                _ => {}
            }
        }
        features
    }

    /// Whether the target has a table of processors, in which this one is not.
    pub fn has_unknown_processor(&self) -> bool {
        self.unknown_processor.is_some() && !self.table.processors.is_empty()
    }

    fn add_processor(&mut self, name: &[u8]) {
        let table = self.table;
        for &entry in table.processors.get(name).into_iter().flatten() {
            match entry.strip_prefix(b"=") {
                Some(other) => self.add_processor(other),
                None => self.enable(entry),
            }
        }
    }

    fn enable(&mut self, name: &'a [u8]) {
        let table = self.table;
        if self.enabled.insert(name) {
            for &implied in table.implied_by(name) {
                self.enable(implied);
            }
        }
    }

    fn disable(&mut self, name: &'a [u8]) {
        let table = self.table;
        self.enabled.retain(|feature| !table.needs(feature, name));
        self.disabled.push(name);
    }

    pub fn has(&self, name: &str) -> bool {
        self.enabled.contains(name.as_bytes())
    }

    /// Whether both have the same processor, as far as that is known, and the same features.
    pub fn is_same(&self, other: &Features) -> bool {
        self.enabled == other.enabled
            && self.unknown_processor == other.unknown_processor
            && self.keeps_all_of(other)
            && other.keeps_all_of(self)
    }

    /// False if this turns off a feature which the other's processor may have without saying so.
    fn keeps_all_of(&self, other: &Features) -> bool {
        let is_spelt_out = !self.table.processors.is_empty() && other.unknown_processor.is_none();
        is_spelt_out || self.disabled.iter().all(|name| other.disabled.contains(name) || self.enabled.contains(name))
    }

    /// Whether code that was written for `other` can be part of a function with these features.
    pub fn covers(&self, other: &Features) -> Coverage {
        use Arch::*;
        if MODES.iter().any(|mode| self.enabled.contains(mode) != other.enabled.contains(mode)) {
            return Coverage::Lacking;
        }
        let mut missing = other.enabled.iter().filter(|&feature| !self.enabled.contains(feature)).peekable();
        if missing.peek().is_some() {
            let is_certain = self.unknown_processor.is_none() && missing.any(|feature| self.table.knows(feature));
            return if is_certain { Coverage::Lacking } else { Coverage::Unknown };
        }
        let features_only_add = matches!(self.arch, X86 | X86_64 | AArch64 | RiscV32 | RiscV64 | Wasm);
        let has_processor = other.unknown_processor.is_none() || other.unknown_processor == self.unknown_processor;
        if self.is_same(other) || (features_only_add && has_processor && self.keeps_all_of(other)) {
            Coverage::Full
        } else {
            Coverage::Unknown
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn x86(processor: &'static str, changes: &'static str) -> Features<'static> {
        Features::new(Arch::X86_64, processor.as_bytes(), changes.as_bytes())
    }

    #[test]
    fn features_follow_from_processors_and_from_each_other() {
        assert!(x86("haswell", "").has("sse4.1"));
        assert!(x86("x86-64", "+avx512vl").has("fma"));
        assert!(!x86("haswell", "-sse4.2").has("avx2"));
        assert!(x86("haswell", "-popcnt").has("avx2"));
        assert!(Features::new(Arch::AArch64, b"generic", b"+sve2").has("fullfp16"));
    }

    #[test]
    fn coverage_tells_lacking_from_unknown() {
        assert_eq!(x86("haswell", "").covers(&x86("x86-64", "+avx")), Coverage::Full);
        assert_eq!(x86("nehalem", "").covers(&x86("x86-64", "+avx")), Coverage::Lacking);
        assert_eq!(x86("future", "").covers(&x86("x86-64", "+avx")), Coverage::Unknown);
        assert_eq!(x86("x86-64", "").covers(&x86("x86-64", "+fast-gather")), Coverage::Unknown);
    }

    #[test]
    fn every_processor_that_another_builds_on_is_listed() {
        for table in [&*X86, &*AARCH64] {
            let mut bases = table.processors.values().flatten().filter_map(|entry| entry.strip_prefix(b"="));
            assert!(bases.all(|base| table.processors.contains_key(base)));
        }
    }
}
