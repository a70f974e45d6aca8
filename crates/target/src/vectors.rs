//! The vector instructions that a function may use.

use inbounds_ir::{AttrKind, AttrSetData, Module};

use crate::Arch;
use crate::features::Features;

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

impl VectorUnit {
    /// Whether one instruction loads or stores only some lanes of `size` bytes each.
    pub fn has_masked_access(self, size: u64) -> bool {
        size >= 4 && matches!(self.extension, Extension::Avx | Extension::Avx2 | Extension::Avx512)
    }

    /// Whether one instruction loads lanes of `size` bytes from addresses of their own.
    pub fn has_gather(self, size: u64) -> bool {
        size >= 4 && matches!(self.extension, Extension::Avx2 | Extension::Avx512)
    }

    /// `None` for targets other than x86-64 and AArch64, and where vector registers are ruled out.
    pub fn of(m: &Module, attrs: &AttrSetData) -> Option<VectorUnit> {
        let features = Features::of(m, attrs);
        let is_soft = features.has("soft-float") || m.string_attr(attrs, "use-soft-float") == Some(b"true");
        if is_soft || attrs.has(AttrKind::NoImplicitFloat) {
            return None;
        }
        if features.arch == Arch::AArch64 && features.has("neon") {
            return Some(VectorUnit { extension: Extension::Neon, bits: 128, has_fma: true });
        } else if features.arch != Arch::X86_64 {
            return None;
        }
        let levels = [
            ("avx512f", Extension::Avx512),
            ("avx2", Extension::Avx2),
            ("avx", Extension::Avx),
            ("sse4.1", Extension::Sse4),
            ("sse2", Extension::Sse2),
        ];
        let (_, extension) = levels.into_iter().find(|(name, _)| features.has(name))?;
        // Registers of 512 bits slow many processors down, so they must be asked for.
        let bits = match (extension, m.string_attr(attrs, "prefer-vector-width")) {
            (Extension::Sse2 | Extension::Sse4, _) | (_, Some(b"128")) => 128,
            (Extension::Avx512, Some(b"512")) => 512,
            _ => 256,
        };
        Some(VectorUnit { extension, bits, has_fma: features.has("fma") })
    }
}
