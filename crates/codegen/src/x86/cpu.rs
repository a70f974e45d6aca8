//! The extensions that one function may use.

use inbounds_ir::{AttrKind, AttrSetData, Module};
use inbounds_target::features::Features;

macro_rules! extensions {
    ($($name:ident = $text:literal,)*) => {
        #[derive(Clone, Copy, Debug)]
        pub struct Cpu {
            $(pub $name: bool,)*
            /// Whether vector registers may be used where the source has no vectors or floats.
            pub has_implicit_vectors: bool,
        }

        impl Cpu {
            pub fn of(m: &Module, attrs: &AttrSetData) -> Cpu {
                let features = Features::of(m, attrs);
                let has_implicit_vectors = features.has("sse2") && !features.has("soft-float") && !attrs.has(AttrKind::NoImplicitFloat);
                Cpu { $($name: features.has($text),)* has_implicit_vectors }
            }
        }
    };
}

extensions! {
    sse2 = "sse2", sse3 = "sse3", ssse3 = "ssse3", sse41 = "sse4.1", sse42 = "sse4.2", avx = "avx", avx2 = "avx2",
    avx512 = "avx512f", fma = "fma", f16c = "f16c", bmi = "bmi", bmi2 = "bmi2", popcnt = "popcnt", lzcnt = "lzcnt",
    cx16 = "cx16",
}

impl Cpu {
    /// The bytes of a vector register.
    pub fn vector_width(self) -> u8 {
        if self.avx { 32 } else { 16 }
    }
}
