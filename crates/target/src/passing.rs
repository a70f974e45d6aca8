//! Where the registers that a call's arguments travel in depend on the features of the function that makes it.

use inbounds_ir::{AttrSetData, Module, Type};
use rustc_hash::FxHashSet;

use crate::Arch;
use crate::features::Features;

/// What is among some arguments and results, also deep inside structs and arrays.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct Passed {
    has_floats: bool,
    has_masks: bool,
    /// In bits; 0 if there is no vector.
    widest_vector: u64,
}

impl Passed {
    pub const ANYTHING: Passed = Passed { has_floats: true, has_masks: true, widest_vector: u64::MAX };

    pub fn of(m: &Module, types: impl Iterator<Item = Type>) -> Passed {
        let mut passed = Passed::default();
        let mut pending = Vec::new();
        let mut seen = FxHashSet::default();
        for ty in types {
            let mut next = Some(ty);
            while let Some(ty) = next {
                passed.has_floats |= ty.is_float();
                if ty.is_vector() {
                    passed.has_masks |= m.scalar_type(ty) == Type::I1;
                    passed.widest_vector = passed.widest_vector.max(m.bit_size(ty).unwrap_or(u64::MAX));
                } else if ty.is_aggregate() && seen.insert(ty) {
                    pending.extend(m.type_parts(ty));
                }
                next = pending.pop();
            }
        }
        passed
    }

    /// Whether features have no say in how this is passed, on any target.
    pub fn is_plain(self) -> bool {
        self == Passed::default()
    }

    pub fn has_vector_over(self, bits: u64) -> bool {
        self.widest_vector > bits
    }
}

/// The registers that one function has for passing values.
pub struct Registers<'a> {
    features: Features<'a>,
    /// Whether x86 code with AVX-512 keeps vectors of 512 bits whole, or splits them.
    allows_512_bits: bool,
}

impl<'a> Registers<'a> {
    pub fn of(m: &'a Module, attrs: &AttrSetData) -> Registers<'a> {
        let number = |key| str::from_utf8(m.string_attr(attrs, key)?).ok()?.parse::<u64>().ok();
        let is_needed = number("min-legal-vector-width").is_none_or(|bits| bits > 256);
        let is_preferred = number("prefer-vector-width").is_some_and(|bits| bits >= 512);
        Registers { features: Features::of(m, attrs), allows_512_bits: is_needed || is_preferred }
    }

    /// Whether vectors of 512 bits are sure to be passed whole.
    pub fn has_512_bits(&self) -> bool {
        self.allows_512_bits && self.features.has("avx512f")
    }

    /// Whether a call that passes `passed` does so in the same way from both functions.
    pub fn pass_alike(&self, other: &Registers, passed: Passed) -> bool {
        let agree_on = |name| self.features.has(name) == other.features.has(name);
        let has_vectors = passed.has_vector_over(0);
        match self.features.arch {
            _ if passed.is_plain() => true,
            Arch::X86 | Arch::X86_64 => {
                let agree_on_avx512 = agree_on("avx512f") && agree_on("avx512bw");
                let agree_on_width = self.has_512_bits() == other.has_512_bits();
                ["x87", "sse", "sse2"].into_iter().all(agree_on)
                    && (!passed.has_vector_over(128) || agree_on("avx"))
                    && (!(passed.has_vector_over(256) || passed.has_masks) || (agree_on_avx512 && agree_on_width))
            }
            Arch::AArch64 => agree_on("fp-armv8") && (!has_vectors || agree_on("neon")),
            _ => !has_vectors || self.features.is_same(&other.features),
        }
    }
}
