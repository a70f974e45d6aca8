//! `lower-vaarg` on machine code: callers from GCC and clang pass random arguments to callees that it has lowered.
//!
//! Callers and callees are compiled for the real triple. They need no relocation, so their code is copied into a
//! freestanding Linux program for the same processor, which is how Apple's and Windows' conventions run here.

#![cfg(all(feature = "cli", target_os = "linux", target_arch = "x86_64"))]

use std::fs;
use std::path::Path;
use std::process::Command;

/// Each type in IR and in C. `WIDE` is the widest float of the target.
const TYPES: &[(&str, &str)] = &[
    ("i32", "int"),
    ("i64", "long long"),
    ("ptr", "void *"),
    ("half", "_Float16"),
    ("double", "double"),
    ("WIDE", "long double"),
    ("i128", "__int128"),
    ("<2 x i32>", "v2i"),
    ("<4 x float>", "v4f"),
    ("{i8}", "struct { char a; }"),
    ("{i8, i8, i8}", "struct { char a, b, c; }"),
    ("{i32, i32, i32}", "struct { int a, b, c; }"),
    ("{i64, i64}", "struct { long long a, b; }"),
    ("{i128}", "struct { __int128 a; }"),
    ("{float}", "struct { float a; }"),
    ("{float, float}", "struct { float a, b; }"),
    ("{[3 x float]}", "struct { float a[3]; }"),
    ("{float, i32, float}", "struct { float a; int b; float c; }"),
    ("{float, double}", "struct { float a; double b; }"),
    ("{double, i64}", "struct { double a; long long b; }"),
    ("{i8, double}", "struct { char a; double b; }"),
    ("{{double}, [3 x double]}", "struct { struct { double a; } a; double b[3]; }"),
    ("{[5 x float]}", "struct { float a[5]; }"),
    ("{<4 x float>}", "struct { v4f a; }"),
    ("{<2 x i32>, <2 x i32>}", "struct { v2i a, b; }"),
    ("{[2 x <4 x float>]}", "struct { v4f a[2]; }"),
    ("{float, WIDE}", "struct { float a; long double b; }"),
    ("<{i8, i32}>", "struct __attribute__((packed)) { char a; int b; }"),
    ("{[10 x i32]}", "struct { int a[10]; }"),
];
const LISTS: usize = 60;
/// The distance between functions in the code, and between arguments in a buffer.
const CODE_STRIDE: usize = 4096;
const VALUE_STRIDE: usize = 64;

#[derive(Default)]
struct Target<'a> {
    triple: &'a str,
    wide_float: &'a str,
    /// The command that compiles the callers, if that is not clang.
    gcc: &'a str,
    /// The types that the callers do not pass as the ABI says.
    left_out: &'a [&'a str],
    /// The types that the callers do not align, and which are so kept apart from others.
    unaligned: &'a [&'a str],
    /// The types that the callers do not split between the last register and the stack, and which so follow that.
    unsplit: &'a [&'a str],
    /// The types that clang's `va_arg` does not read from where its own callers put them.
    misread_by_clang: &'a [&'a str],
}

fn run(folder: &Path, command: &str) {
    let mut words = command.split_whitespace();
    let program = words.next().map(|name| if name == "inbounds" { env!("CARGO_BIN_EXE_inbounds") } else { name });
    let output = Command::new(program.unwrap()).args(words).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{command}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
}

fn each(list: &[usize], line: impl Fn(usize, usize) -> String) -> String {
    list.iter().enumerate().map(|(index, &ty)| line(index * VALUE_STRIDE, ty)).collect()
}

/// The callers and clang's callees in C, then our callees in IR, and functions that copy all but the padding.
fn write_sources(folder: &Path, target: &Target, lists: &[Vec<usize>]) {
    let mut header = String::from("typedef int v2i __attribute__((vector_size(8)));\n");
    header += "typedef float v4f __attribute__((vector_size(16)));\n";
    header.extend(TYPES.iter().enumerate().map(|(index, ty)| format!("typedef {} T{index};\n", ty.1)));
    let (mut callers, mut theirs) = (header.clone(), header);
    let mut copies = format!("target triple = \"{}\"\n", target.triple);
    let mut ours = format!("{copies}declare void @llvm.va_start.p0(ptr)\n");
    let aligned = format!("__attribute__((aligned({CODE_STRIDE})))");
    let ir = |ty: usize| TYPES[ty].0.replace("WIDE", target.wide_float);
    let store =
        |at, ty| format!("%o{at} = getelementptr i8, ptr %out, i64 {at}\nstore {} %v{at}, ptr %o{at}\n", ir(ty));
    for (n, list) in lists.iter().enumerate() {
        let passed = each(list, |at, ty| format!(", *(T{ty} *)(in + {at})"));
        callers +=
            &format!("{aligned} void f{n}(char *out, char *in, void take(char *, ...)) {{ take(out{passed}); }}\n");
        let reads = each(list, |at, ty| format!("*(T{ty} *)(out + {at}) = __builtin_va_arg(list, T{ty});\n"));
        theirs += &format!("{aligned} void f{n}(char *out, ...) {{ __builtin_va_list list;\n");
        theirs += &format!("__builtin_va_start(list, out);\n{reads}}}\n");
        let reads = each(list, |at, ty| format!("%v{at} = va_arg ptr %list, {}\n{}", ir(ty), store(at, ty)));
        ours += &format!("define void @f{n}(ptr %out, ...) nounwind align {CODE_STRIDE} {{\n");
        ours += &format!("%list = alloca [4 x ptr]\ncall void @llvm.va_start.p0(ptr %list)\n{reads}ret void\n}}\n");
        let moves = each(list, |at, ty| {
            format!(
                "%i{at} = getelementptr i8, ptr %in, i64 {at}\n%v{at} = load {}, ptr %i{at}\n{}",
                ir(ty),
                store(at, ty)
            )
        });
        copies +=
            &format!("define void @f{n}(ptr %out, ptr %in) nounwind align {CODE_STRIDE} {{\n{moves}ret void\n}}\n");
    }
    for (name, text) in [("callers.c", callers), ("theirs.c", theirs), ("ours.ll", ours), ("copies.ll", copies)] {
        fs::write(folder.join(name), text).unwrap();
    }
}

fn check(target: Target) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut types: Vec<usize> = (0..TYPES.len()).filter(|&ty| !target.left_out.contains(&TYPES[ty].0)).collect();
    let mut lists: Vec<Vec<usize>> = types.iter().map(|&ty| vec![ty; 10]).collect();
    types.retain(|&ty| !target.unaligned.contains(&TYPES[ty].0));
    lists.resize_with(LISTS, || (0..random.usize(1..=20)).map(|_| types[random.usize(..types.len())]).collect());
    for list in lists.iter_mut().filter(|list| list.iter().any(|&ty| target.unsplit.contains(&TYPES[ty].0))) {
        list.splice(..0, [0; 7]);
    }
    let folder = tempfile::tempdir().unwrap();
    let (folder, triple) = (folder.path(), target.triple);
    write_sources(folder, &target, &lists);

    let clang = format!("clang-22 --target={triple}");
    let caller = if target.gcc.is_empty() { &clang } else { target.gcc };
    let flags = "-O1 -w -fno-stack-protector -c";
    run(folder, &format!("{caller} {flags} callers.c"));
    run(folder, &format!("{clang} {flags} theirs.c"));
    run(folder, "inbounds opt -S -passes=lower-vaarg,verify ours.ll -o ours.ll");
    assert!(!fs::read_to_string(folder.join("ours.ll")).unwrap().contains("va_arg"));
    run(folder, "llc-22 -O1 -filetype=obj ours.ll -o ours.o");
    run(folder, "llc-22 -O1 -filetype=obj copies.ll -o copies.o");
    let section = if triple.contains("apple") { "__TEXT,__text" } else { ".text" };
    for name in ["callers", "theirs", "ours", "copies"] {
        run(folder, &format!("llvm-objcopy-22 --dump-section {section}={name}.bin {name}.o"));
    }

    let clang_reads = |list: &Vec<usize>| !list.iter().any(|&ty| target.misread_by_clang.contains(&TYPES[ty].0));
    let clang_reads: String = lists.iter().map(|list| if clang_reads(list) { '1' } else { '0' }).collect();
    let convention = if triple.starts_with("x86_64-pc-windows") { "__attribute__((ms_abi))" } else { "" };
    let settings = format!("#define CLANG_READS \"{clang_reads}\"\n#define CONVENTION {convention}\n");
    fs::write(folder.join("main.c"), settings + include_str!("va_arg_main.c")).unwrap();
    let (gcc, launcher) = match triple.split('-').next().unwrap() {
        "x86_64" => ("gcc", ""),
        "aarch64_be" => ("aarch64-linux-gnu-gcc -mbig-endian", "qemu-aarch64_be"),
        _ => ("aarch64-linux-gnu-gcc", "qemu-aarch64"),
    };
    run(folder, &format!("{gcc} -DSTRIDE={CODE_STRIDE} -static -fno-pie -nostdlib -ffreestanding main.c -o program"));
    let program = folder.join("program");
    let mut command = Command::new(if launcher.is_empty() { program.as_os_str() } else { launcher.as_ref() });
    let code = command.arg(&program).status().unwrap().code().expect("the program crashed") as usize;
    if let Some(failed) = code.checked_sub(1) {
        let list: Vec<_> = lists[failed / 2].iter().map(|&ty| TYPES[ty].0).collect();
        panic!("{} misreads {list:?}", ["inbounds", "clang"][failed % 2]);
    }
}

#[test]
#[ignore = "needs LLVM 22, qemu and GCC for AArch64"]
fn aapcs_from_gcc() {
    for (triple, gcc) in [
        ("aarch64-unknown-linux-gnu", "aarch64-linux-gnu-gcc"),
        ("aarch64_be-unknown-linux-gnu", "aarch64-linux-gnu-gcc -mbig-endian"),
    ] {
        check(Target { triple, gcc, wide_float: "fp128", ..Target::default() });
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn system_v_from_gcc() {
    check(Target { triple: "x86_64-unknown-linux-gnu", gcc: "gcc", wide_float: "x86_fp80", ..Target::default() });
}

#[test]
#[ignore = "needs LLVM 22, qemu and GCC for AArch64"]
fn apple_arm_from_clang() {
    let unaligned = &["{<4 x float>}", "{[2 x <4 x float>]}"];
    check(Target { triple: "arm64-apple-macosx14.0.0", wide_float: "double", unaligned, ..Target::default() });
}

#[test]
#[ignore = "needs LLVM 22, qemu and GCC for AArch64"]
fn windows_arm_from_clang() {
    check(Target {
        triple: "aarch64-pc-windows-msvc",
        wide_float: "double",
        // Clang fails on the first, and passes the others in registers that a variadic callee does not save.
        left_out: &["half", "<2 x i32>", "<4 x float>"],
        unsplit: &[
            "{i32, i32, i32}",
            "{i64, i64}",
            "{[3 x float]}",
            "{float, i32, float}",
            "{float, double}",
            "{double, i64}",
            "{i8, double}",
            "{<2 x i32>, <2 x i32>}",
            "{float, WIDE}",
        ],
        misread_by_clang: &["i128", "{i128}", "{<4 x float>}"],
        ..Target::default()
    });
}

#[test]
#[ignore = "needs LLVM 22"]
fn windows_x64_from_clang() {
    // Clang passes this vector by pointer, and reads it by value.
    let left_out = &["<2 x i32>"];
    check(Target { triple: "x86_64-pc-windows-msvc", wide_float: "double", left_out, ..Target::default() });
}
