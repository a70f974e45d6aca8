//! The data layouts that targets have by default, and how they changed between releases.

use inbounds_ir::Release;

use crate::triple::{Arch, ObjectFormat, Triple, starts_with_any};

/// From here on, x86 aligns `i128` to 16 bytes. A module for an older release keeps the layout that it states.
pub const LAYOUT_UPGRADED_FROM: Release = Release::v(18);

const WIDE_INT: &str = "i128:128";
const MIXED_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";
const GPU_VECTORS: &str = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";

/// The data layout of a module that names this triple and states no layout, or `None` for an unknown architecture.
pub fn default_layout(triple: &str) -> Option<String> {
    let triple = Triple::new(triple);
    let arch = triple.arch_name;
    let mangling = mangling(&triple);
    let order = |big: bool| if big { 'E' } else { 'e' };
    Some(match arch {
        _ if triple.arch.is_x86() => x86(&triple),
        _ if triple.arch == Arch::AArch64 => aarch64(&triple),
        _ if starts_with_any(arch, &["arm", "thumb", "xscale"]) => arm(&triple),
        _ if starts_with_any(arch, &["powerpc", "ppc"]) => powerpc(&triple),
        _ if arch.starts_with("mips") => {
            let order = order(!arch.ends_with("el"));
            match arch.contains("64") {
                false => format!("{order}-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64"),
                true if triple.environment.contains("abin32") => {
                    format!("{order}-m:e-p:32:32-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128")
                }
                true => format!("{order}-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"),
            }
        }
        "riscv32" | "riscv32be" | "loongarch32" => {
            format!("{}-m:e-p:32:32-i64:64-n32-S128", order(arch.ends_with("be")))
        }
        "riscv64" | "riscv64be" | "loongarch64" | "bpf" | "bpfel" | "bpfeb" => {
            format!("{}-m:e-p:64:64-i64:64-i128:128-n32:64-S128", order(arch.ends_with("be") || arch == "bpfeb"))
        }
        "s390x" | "systemz" => {
            let pointers = if triple.os.starts_with("zos") { "-p1:32:32" } else { "" };
            format!("E-{mangling}{pointers}-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64")
        }
        "wasm32" | "wasm64" => {
            let bits = &arch[4..];
            let quad = if triple.os.starts_with("emscripten") { "-f128:64" } else { "" };
            format!("e-m:e-p:{bits}:{bits}-p10:8:8-p20:8:8-i64:64-i128:128{quad}-n32:64-S128-ni:1:10:20")
        }
        "sparc" | "sparcel" => format!("{}-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64", order(arch == "sparc")),
        "amdgcn" => format!(
            "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-\
             p9:192:256:256:32-i64:64-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
        ),
        "r600" => format!("e-m:e-p:32:32-i64:64-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1"),
        _ if arch.starts_with("spirv32") => format!("e-p:32:32-i64:64-{GPU_VECTORS}-n8:16:32:64-G1"),
        _ if arch.starts_with("spirv64") || matches!(arch, "spir" | "spir64") => {
            format!("e-i64:64-{GPU_VECTORS}-n8:16:32:64-G1")
        }
        _ if arch.starts_with("spirv") => format!("e-i64:64-{GPU_VECTORS}-n8:16:32:64-G10"),
        _ => fixed_layout(arch)?.to_owned(),
    })
}

fn fixed_layout(arch: &str) -> Option<&'static str> {
    Some(match arch {
        "nvptx" => "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        "nvptx64" => "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        "sparcv9" | "sparc64" => "E-m:e-i64:64-i128:128-n32:64-S128",
        "hexagon" => {
            "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-v32:32:32-\
             v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048"
        }
        "avr" => "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
        "msp430" => "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
        "lanai" => "E-m:e-p:32:32-i64:64-a:0:32-n32-S64",
        "xcore" => "e-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32-n32",
        "ve" => {
            "e-m:e-i64:64-n32:64-S128-v64:64:64-v128:64:64-v256:64:64-v512:64:64-v1024:64:64-v2048:64:64-\
             v4096:64:64-v8192:64:64-v16384:64:64"
        }
        "m68k" => "E-m:e-p:32:16:32-i8:8:8-i16:16:16-i32:16:32-n8:16:32-a:0:16-S16",
        "xtensa" => "e-m:e-p:32:32-i8:8:32-i16:16:32-i64:64-n32",
        "csky" => "e-m:e-S32-p:32:32-i32:32:32-i64:32:32-f32:32:32-f64:32:32-v64:32:32-v128:32:32-a:0:32-Fi32-n32",
        "arc" => "e-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i32:32:32-f32:32:32-i64:32-f64:32-a:0:32-n32",
        _ if arch.starts_with("dxil") => {
            "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-\
             v192:64:64"
        }
        _ => return None,
    })
}

fn x86(triple: &Triple) -> String {
    let pointers = if triple.arch == Arch::X86 || triple.environment.ends_with("x32") { "-p:32:32" } else { "" };
    let rest = match () {
        _ if triple.arch == Arch::X86_64 => "i64:64-i128:128-f80:128-n8:16:32:64-S128",
        _ if triple.is_msvc() => "i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32",
        _ if triple.is_windows() => "i64:64-i128:128-f80:32-n8:16:32-a:0:32-S32",
        _ if triple.os == "elfiamcu" => "i64:32-f64:32-f128:32-n8:16:32-a:0:32-S32",
        _ if triple.is_darwin() => "i128:128-f64:32:64-f80:128-n8:16:32-S128",
        _ => "i128:128-f64:32:64-f80:32-n8:16:32-S128",
    };
    format!("e-{}{pointers}-{MIXED_POINTERS}-{rest}", mangling(triple))
}

fn aarch64(triple: &Triple) -> String {
    let order = if triple.arch_name.ends_with("_be") { 'E' } else { 'e' };
    let pointers = if triple.arch_name.ends_with("_32") || triple.environment == "gnu_ilp32" { "-p:32:32" } else { "" };
    let small = match triple.object_format() {
        ObjectFormat::MachO => "",
        ObjectFormat::Coff => "-p:64:64-i32:32",
        _ => "-i8:8:32-i16:16:32",
    };
    format!("{order}-{}{pointers}-{MIXED_POINTERS}{small}-i64:64-i128:128-n32:64-S128-Fn32", mangling(triple))
}

fn arm(triple: &Triple) -> String {
    let order = if triple.arch_name.contains("eb") { 'E' } else { 'e' };
    let embedded = triple.environment.contains("eabi") || triple.arch_name.ends_with('m') && triple.arch_name != "arm";
    let mach_o = triple.object_format() == ObjectFormat::MachO;
    let old_abi = if mach_o { triple.is_darwin() && !embedded } else { triple.os.starts_with("netbsd") && !embedded };
    let rest = match () {
        _ if mach_o && triple.arch_name.ends_with("v7k") => "i64:64-a:0:32-n32-S128",
        _ if old_abi => "f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32",
        _ => "i64:64-v128:64:128-a:0:32-n32-S64",
    };
    format!("{order}-{}-p:32:32-Fi8-{rest}", mangling(triple))
}

fn powerpc(triple: &Triple) -> String {
    let little = triple.arch_name.ends_with("le");
    let wide = triple.arch_name.contains("64");
    let aix = triple.os.starts_with("aix");
    let second_abi =
        little || triple.environment.starts_with("musl") || starts_with_any(triple.os, &["freebsd", "openbsd"]);
    let body = match (wide, aix) {
        (false, false) => "p:32:32-Fn32-i64:64-n32",
        (false, true) => "p:32:32-Fi32-i64:64-n32",
        (true, _) if second_abi => "Fn32-i64:64-i128:128-n32:64",
        (true, _) => "Fi64-i64:64-i128:128-n32:64",
    };
    let doubles = if aix { "-f64:32:64" } else { "" };
    let vectors = if wide && (aix || triple.os.starts_with("linux")) { "-S128-v256:256:256-v512:512:512" } else { "" };
    format!("{}-{}-{body}{doubles}{vectors}", if little { 'e' } else { 'E' }, mangling(triple))
}

fn mangling(triple: &Triple) -> &'static str {
    match triple.object_format() {
        ObjectFormat::Elf => "m:e",
        ObjectFormat::MachO => "m:o",
        ObjectFormat::Coff if triple.arch == Arch::X86 => "m:x",
        ObjectFormat::Coff => "m:w",
        ObjectFormat::Xcoff => "m:a",
        ObjectFormat::Goff => "m:l",
    }
}

/// An older release's layout with what the target has gained since. LLVM does this to bitcode, though not to text.
pub fn upgraded(layout: &str, triple: Triple) -> String {
    let mut items: Vec<&str> = layout.split('-').collect();
    let is_x86 = triple.arch.is_x86();
    let is_one_of = |prefixes: &[&str]| prefixes.iter().any(|prefix| triple.arch_name.starts_with(prefix));
    if (is_x86 || triple.arch == Arch::AArch64) && !layout.contains(MIXED_POINTERS) {
        let place = if items.get(2) == Some(&"p:32:32") && items.len() > 3 { 3 } else { 2 };
        if matches!(*items, ["e" | "E", mangling, _, ..] if mangling.starts_with("m:")) {
            items.splice(place..place, MIXED_POINTERS.split('-'));
        }
    }
    if triple.arch == Arch::AArch64 && !layout.is_empty() && !items.contains(&"Fn32") {
        items.push("Fn32");
    }
    if !items.contains(&WIDE_INT) {
        let is_early = |item: &&str| item.starts_with(['m', 'p', 'i']);
        let place = if is_x86 && triple.os != "elfiamcu" && items[0] == "e" {
            let end = 1 + items[1..].iter().copied().take_while(is_early).count();
            Some(end).filter(|_| !items[end..].iter().any(is_early))
        } else {
            let applies = is_one_of(&["sparc", "mips64", "powerpc64", "ppc64", "wasm"]) && !items.contains(&"m:m");
            items.iter().position(|&item| applies && item == "i64:64").map(|place| place + 1)
        };
        place.into_iter().for_each(|place| items.insert(place, WIDE_INT));
    }
    for item in &mut items {
        *item = match *item {
            "f80:32" if triple.arch == Arch::X86 && triple.is_msvc() => "f80:128",
            "n64" if is_one_of(&["riscv64", "loongarch64"]) => "n32:64",
            same => same,
        };
    }
    items.join("-")
}

/// The producer may have counted on its own alignment of `i128`, so that stays in effect. The writer pads the types on
/// which the upgraded layout disagrees.
pub fn with_old_offsets(upgraded: &str, stated: &str) -> String {
    let is_kept = |item: &&str| *item != WIDE_INT || stated.contains(WIDE_INT);
    upgraded.split('-').filter(is_kept).collect::<Vec<_>>().join("-")
}

/// The release from which a target aligns integers of more than 64 bits to 16 bytes, and no longer as `i64`. `None` if
/// that has never changed. A module without a triple may be for any target.
pub fn wide_integers_aligned_since(triple: Triple) -> Option<Release> {
    use Arch::*;
    match triple.arch {
        X86 | X86_64 if triple.os != "elfiamcu" => Some(LAYOUT_UPGRADED_FROM),
        Sparc | Sparc64 | Mips64 | PowerPc64 | Wasm | Unnamed => Some(Release::v(20)),
        _ => None,
    }
}

#[test]
fn only_what_is_missing_is_added() {
    let x86 = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";
    for (triple, old, new) in [
        ("x86_64-unknown-linux-gnu", "e-m:e-i64:64-f80:128-n8:16:32:64-S128", x86),
        ("x86_64-unknown-linux-gnu", x86, x86),
        ("x86_64-unknown-linux-gnu", "", ""),
        ("wasm32", "e-m:e-p:32:32-i64:64-n32:64", "e-m:e-p:32:32-i64:64-i128:128-n32:64"),
        ("", "e-m:e-i64:64", "e-m:e-i64:64"),
    ] {
        assert_eq!(upgraded(old, Triple::new(triple)), new);
    }
}
