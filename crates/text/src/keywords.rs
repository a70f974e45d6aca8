//! Spellings that the reader and the printer share.

pub use inbounds_dialect::reading::is_implicitly_dso_local;
use inbounds_ir::{Access, Capture, FloatKind, MemoryKind, Sanitizer};
pub use inbounds_ir::{FAST_MATH, INTEGER_FLAGS};

pub fn value_of<T: Copy>(table: &[(&str, T)], word: &[u8]) -> Option<T> {
    table.iter().find(|entry| entry.0.as_bytes() == word).map(|entry| entry.1)
}

pub fn name_of<T: PartialEq>(table: &[(&'static str, T)], value: T) -> Option<&'static str> {
    table.iter().find(|entry| entry.1 == value).map(|entry| entry.0)
}

#[rustfmt::skip]
pub const CONVENTIONS: &[(&str, u16)] = &[
    ("fastcc", 8), ("ccc", 0), ("coldcc", 9), ("ghccc", 10), ("anyregcc", 13), ("preserve_mostcc", 14),
    ("preserve_allcc", 15), ("swiftcc", 16), ("cxx_fast_tlscc", 17), ("tailcc", 18), ("cfguard_checkcc", 19),
    ("swifttailcc", 20), ("preserve_nonecc", 21), ("x86_stdcallcc", 64), ("x86_fastcallcc", 65), ("arm_apcscc", 66),
    ("arm_aapcscc", 67), ("arm_aapcs_vfpcc", 68), ("msp430_intrcc", 69), ("x86_thiscallcc", 70), ("ptx_kernel", 71),
    ("ptx_device", 72), ("spir_func", 75), ("spir_kernel", 76), ("intel_ocl_bicc", 77), ("x86_64_sysvcc", 78),
    ("win64cc", 79), ("x86_vectorcallcc", 80), ("hhvmcc", 81), ("hhvm_ccc", 82), ("x86_intrcc", 83),
    ("avr_intrcc", 84), ("avr_signalcc", 85), ("amdgpu_vs", 87), ("amdgpu_gs", 88), ("amdgpu_ps", 89),
    ("amdgpu_cs", 90), ("amdgpu_kernel", 91), ("x86_regcallcc", 92), ("amdgpu_hs", 93), ("amdgpu_ls", 95),
    ("amdgpu_es", 96), ("aarch64_vector_pcs", 97), ("aarch64_sve_vector_pcs", 98), ("amdgpu_gfx", 100),
    ("aarch64_sme_preservemost_from_x0", 102), ("aarch64_sme_preservemost_from_x2", 103), ("amdgpu_cs_chain", 104),
    ("amdgpu_cs_chain_preserve", 105), ("m68k_rtdcc", 106), ("graalcc", 107), ("riscv_vector_cc", 110),
    ("aarch64_sme_preservemost_from_x1", 111), ("amdgpu_gfx_whole_wave", 124), ("cheriot_compartmentcallcc", 125),
    ("cheriot_compartmentcalleecc", 126), ("cheriot_librarycallcc", 127),
];

pub const OLD_CONVENTIONS: &[(&str, u16)] = &[("webkit_jscc", 12), ("x86_64_win64cc", 79)];

/// `riscv_vls_cc(N)`, for N from 32 to 65536 in powers of two.
pub const RISCV_VLS_CONVENTIONS: std::ops::RangeInclusive<u16> = 112..=123;

pub const FLOAT_TYPES: &[(&str, FloatKind)] = &[
    ("double", FloatKind::Double),
    ("float", FloatKind::Single),
    ("half", FloatKind::Half),
    ("bfloat", FloatKind::BFloat),
    ("x86_fp80", FloatKind::X87),
    ("fp128", FloatKind::Quad),
    ("ppc_fp128", FloatKind::PpcDoubleDouble),
];

/// Each group comes before its members.
#[rustfmt::skip]
pub const FLOAT_CLASSES: &[(&str, u64)] = &[
    ("all", 0x3ff), ("nan", 3), ("snan", 1), ("qnan", 2), ("inf", 0x204), ("ninf", 4), ("pinf", 0x200),
    ("zero", 0x60), ("nzero", 0x20), ("pzero", 0x40), ("sub", 0x90), ("nsub", 0x10), ("psub", 0x80),
    ("norm", 0x108), ("nnorm", 8), ("pnorm", 0x100),
];

pub const ALLOCATION_KINDS: &[(&str, u64)] =
    &[("alloc", 1), ("realloc", 2), ("free", 4), ("uninitialized", 8), ("zeroed", 16), ("aligned", 32)];

pub const ACCESSES: &[(&str, Access)] =
    &[("none", Access::empty()), ("read", Access::READ), ("write", Access::WRITE), ("readwrite", Access::READ_WRITE)];

pub const MEMORY_KINDS: &[(&str, MemoryKind)] = &[
    ("argmem", MemoryKind::Argument),
    ("inaccessiblemem", MemoryKind::Inaccessible),
    ("errnomem", MemoryKind::Errno),
    ("target_mem0", MemoryKind::Target0),
    ("target_mem1", MemoryKind::Target1),
];

/// Each component comes before its weaker form.
pub const CAPTURES: &[(&str, Capture)] = &[
    ("address", Capture::ADDRESS),
    ("address_is_null", Capture::ADDRESS_IS_NULL),
    ("provenance", Capture::PROVENANCE),
    ("read_provenance", Capture::READ_PROVENANCE),
];

pub const SANITIZERS: &[(&str, Sanitizer)] = &[
    ("no_sanitize_address", Sanitizer::NO_ADDRESS),
    ("no_sanitize_hwaddress", Sanitizer::NO_HWADDRESS),
    ("sanitize_memtag", Sanitizer::MEMTAG),
    ("sanitize_address_dyninit", Sanitizer::ADDRESS_DYNINIT),
];
