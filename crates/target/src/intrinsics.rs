//! What holds for a target's intrinsics whatever their declarations say.
//!
//! LLVM gives each intrinsic its attributes by name, so front ends may leave them out. There is no such list here.
//! Instead, the worst is assumed of the families that have such members.

use inbounds_ir::{AttrKind, AttrSetData, Call, GlobalId, Intrinsic, Module};

use crate::features::Features;
use crate::{Arch, Triple};

/// Whether the call is of an intrinsic in one of these families, and its declaration is not one that LLVM completed.
fn is_undescribed(m: &Module, call: &Call, families: &[&str]) -> bool {
    let Some(id) = call.target else { return false };
    let is_described = call.has(AttrKind::NoCallback) || call.has(AttrKind::Speculatable);
    call.intrinsic == Some(Intrinsic::Other)
        && !is_described
        && families.iter().any(|family| m.name(id).starts_with(family.as_bytes()))
}

/// Whether the threads that make this call together must stay the same ones.
#[inline]
pub fn is_convergent(m: &Module, call: &Call) -> bool {
    const FAMILIES: &[&str] = &["llvm.amdgcn.", "llvm.r600.", "llvm.nvvm.", "llvm.spv.", "llvm.dx."];
    call.has(AttrKind::Convergent) || (call.intrinsic == Some(Intrinsic::Other) && is_undescribed(m, call, FAMILIES))
}

/// Whether the call may not be copied, or merged with another that is like it.
#[inline]
pub fn must_stay_single(m: &Module, call: &Call) -> bool {
    const FAMILIES: &[&str] = &["llvm.ppc.", "llvm.s390.tbegin"];
    call.has(AttrKind::NoDuplicate)
        || is_convergent(m, call)
        || (call.intrinsic == Some(Intrinsic::Other) && is_undescribed(m, call, FAMILIES))
}

/// Whether the code generator reads the constant arguments of a call of `callee`, so that they must not become phis.
pub fn reads_constant_arguments(m: &Module, callee: GlobalId) -> bool {
    m.name(callee) == b"printf" && Triple::of(m).arch == Arch::AmdGcn
}

/// Whether the code generator honours `musttail` on an indirect call in a function with these attributes.
pub fn can_require_tail_call(m: &Module, attrs: &AttrSetData) -> bool {
    use Arch::*;
    let triple = Triple::of(m);
    match triple.arch {
        Unnamed | X86 | X86_64 | AArch64 | RiscV32 | RiscV64 | LoongArch32 | LoongArch64 | SystemZ => true,
        // Thumb-1 has no tail calls.
        Arm => !["thumbv4", "thumbv5", "thumbv6", "armv6m"].iter().any(|old| triple.arch_name.starts_with(old)),
        Wasm => Features::of(m, attrs).has("tail-call"),
        _ => false,
    }
}

/// What a call of this declaration asks of LLVM's optimizer that no code generator does, and inbounds does not either.
pub fn unimplemented_lowering(m: &Module, id: GlobalId) -> Option<&'static str> {
    const FAMILIES: &[(&str, &str)] = &[
        ("llvm.alloc.token.id", "allocation tokens"),
        ("llvm.preserve.array.access.index", "BPF relocations"),
        ("llvm.preserve.struct.access.index", "BPF relocations"),
        ("llvm.preserve.union.access.index", "BPF relocations"),
        ("llvm.preserve.static.offset", "BPF relocations"),
        ("llvm.bpf.preserve.", "BPF relocations"),
        ("llvm.bpf.btf.type.id", "BPF relocations"),
    ];
    let name = m.name(id);
    FAMILIES.iter().find(|(family, _)| name.starts_with(family.as_bytes())).map(|(_, work)| *work)
}
