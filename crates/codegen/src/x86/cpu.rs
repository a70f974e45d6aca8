//! The extensions that one function may use.

use std::cell::RefCell;

use inbounds_ir::{AttrKind, AttrSetData, Module, Sym};
use inbounds_target::Arch;
use inbounds_target::features::Features;

macro_rules! extensions {
    ($($name:ident = $text:literal,)*) => {
        #[derive(Clone, Copy, Debug)]
        pub struct Cpu {
            $(pub $name: bool,)*
            /// Whether vector registers may be used where the source has no vectors or floats.
            pub has_implicit_vectors: bool,
            /// Whether vectors of more than 256 bits are meant for the registers of AVX-512, and would be slow in halves.
            pub wants_512_bits: bool,
        }

        impl Cpu {
            fn with(features: &Features) -> Cpu {
                let has_implicit_vectors = features.has("sse2") && !features.has("soft-float");
                Cpu { $($name: features.has($text),)* has_implicit_vectors, wants_512_bits: false }
            }
        }
    };
}

extensions! {
    sse2 = "sse2", sse3 = "sse3", ssse3 = "ssse3", sse41 = "sse4.1", sse42 = "sse4.2", avx = "avx", avx2 = "avx2",
    avx512 = "avx512f", fma = "fma", f16c = "f16c", bmi = "bmi", bmi2 = "bmi2", popcnt = "popcnt", lzcnt = "lzcnt",
    cx16 = "cx16",
}

thread_local! {
    /// The processor and the features that were asked for last. Most functions have those of the one before.
    static LAST: RefCell<Option<([Vec<u8>; 2], Cpu)>> = const { RefCell::new(None) };
}

/// A function that only happens to be built for a processor with AVX-512 does not. Its wide vectors are the vectorizer's.
fn asks_for_512_bits(m: &Module, attrs: &AttrSetData) -> bool {
    let number = |key| str::from_utf8(m.string_attr(attrs, key)?).ok()?.parse::<u64>().ok();
    if number("prefer-vector-width").is_some_and(|bits| bits > 256) {
        return true;
    } else if let Some(bits) = number("min-legal-vector-width") {
        return bits > 256;
    }
    // Rustc states no width, but code that is written for AVX-512 enables it for itself.
    let processor = m.text(attrs.string(Sym::TARGET_CPU).unwrap_or_default());
    !Features::new(Arch::X86_64, processor, b"").has("avx512f")
}

impl Cpu {
    pub fn of(m: &Module, attrs: &AttrSetData) -> Cpu {
        let texts = [Sym::TARGET_CPU, Sym::TARGET_FEATURES].map(|key| m.text(attrs.string(key).unwrap_or_default()));
        let mut cpu = LAST.with_borrow_mut(|last| match last {
            Some((known, cpu)) if *known == texts => *cpu,
            _ => last.insert((texts.map(Vec::from), Cpu::with(&Features::of(m, attrs)))).1,
        });
        cpu.has_implicit_vectors &= !attrs.has(AttrKind::NoImplicitFloat);
        cpu.wants_512_bits = cpu.avx512 && asks_for_512_bits(m, attrs);
        cpu
    }

    /// The bytes of a vector register.
    pub fn vector_width(self) -> u8 {
        if self.avx { 32 } else { 16 }
    }
}
