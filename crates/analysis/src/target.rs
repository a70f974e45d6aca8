//! The vector instructions that a function may use.

use inbounds_ir::triple::Triple;
use inbounds_ir::{AttrKind, AttrSetData, Module, Sym};

/// Each level of x86 includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Extension {
    Sse2,
    Sse4,
    Avx,
    Avx2,
    Avx512,
    Neon,
}

#[derive(Clone, Copy, Debug)]
pub struct VectorUnit {
    pub extension: Extension,
    /// The width of the registers to use.
    pub bits: u32,
    pub has_fma: bool,
}

/// For functions that name a processor but no features.
fn extension_of_cpu(cpu: &[u8]) -> Extension {
    match cpu {
        b"x86-64-v2" | b"nehalem" | b"westmere" | b"corei7" | b"silvermont" | b"goldmont" => Extension::Sse4,
        b"sandybridge" | b"ivybridge" | b"corei7-avx" | b"btver2" => Extension::Avx,
        b"x86-64-v3" | b"haswell" | b"broadwell" | b"skylake" | b"core-avx2" | b"alderlake" | b"raptorlake" => {
            Extension::Avx2
        }
        b"x86-64-v4" | b"skylake-avx512" | b"cascadelake" | b"icelake-server" | b"sapphirerapids" => Extension::Avx512,
        _ if cpu.starts_with(b"znver") => Extension::Avx2,
        _ => Extension::Sse2,
    }
}

impl VectorUnit {
    /// `None` for targets other than x86-64 and AArch64, and where vector registers are ruled out.
    pub fn of(m: &Module, attrs: &AttrSetData) -> Option<VectorUnit> {
        let text = |key| attrs.string(key).map_or(&[][..], |value| m.text(value));
        let (triple, features) = (Triple::new(&m.triple), text(Sym::TARGET_FEATURES));
        let setting = |name: &str| {
            let last = features.rsplit(|&byte| byte == b',').find(|feature| feature.get(1..) == Some(name.as_bytes()));
            last.map(|feature| feature[0] == b'+')
        };
        if attrs.has(AttrKind::NoImplicitFloat)
            || setting("soft-float") == Some(true)
            || text(m.sym("use-soft-float")) == b"true"
        {
            return None;
        } else if triple.is_aarch64() {
            let has_neon = setting("neon") != Some(false) && setting("fp-armv8") != Some(false);
            return has_neon.then_some(VectorUnit { extension: Extension::Neon, bits: 128, has_fma: true });
        } else if !triple.is_x86_64() || setting("sse") == Some(false) || setting("sse2") == Some(false) {
            return None;
        }
        let (of_cpu, mut extension) = (extension_of_cpu(text(Sym::TARGET_CPU)), Extension::Sse2);
        let levels = [
            ("sse4.1", Extension::Sse4),
            ("avx", Extension::Avx),
            ("avx2", Extension::Avx2),
            ("avx512f", Extension::Avx512),
        ];
        for (name, level) in levels.into_iter().take_while(|level| setting(level.0) != Some(false)) {
            if setting(name).unwrap_or(level <= of_cpu) {
                extension = level;
            }
        }
        // Registers of 512 bits slow many processors down, so they must be asked for.
        let bits = match (extension, text(m.sym("prefer-vector-width"))) {
            (Extension::Sse2 | Extension::Sse4, _) | (_, b"128") => 128,
            (Extension::Avx512, b"512") => 512,
            _ => 256,
        };
        Some(VectorUnit { extension, bits, has_fma: setting("fma").unwrap_or(of_cpu >= Extension::Avx2) })
    }
}
