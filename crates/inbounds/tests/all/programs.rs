//! C and C++ programs through clang, `inbounds opt -O2` and LLVM's code generator. These need LLVM 22, Csmith and gdb.

#![cfg(feature = "cli")]

use std::fs;
use std::path::Path;
use std::process::Command;

const UNOPTIMIZED: [&str; 7] = ["-O2", "-Xclang", "-disable-llvm-passes", "-fPIC", "-w", "-S", "-emit-llvm"];
const ROUTES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../bench/drivers/routes.cpp");

fn run(folder: &Path, program: &str, args: &[&str]) -> String {
    let output = Command::new(program).args(args).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{program} {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn front_end(folder: &Path, args: &[&str]) {
    run(folder, "clang-22", &[&UNOPTIMIZED[..], args, &["-o", "in.ll"]].concat());
}

fn optimize(folder: &Path, args: &[&str]) -> String {
    run(folder, env!("CARGO_BIN_EXE_inbounds"), &[&["opt", "-O2", "-S", "in.ll"], args].concat())
}

fn link(folder: &Path, module: &str, level: &str) {
    fs::write(folder.join("out.ll"), module).unwrap();
    run(folder, "llc-22", &[level, "-relocation-model=pic", "-filetype=obj", "out.ll"]);
    run(folder, "clang++-22", &["out.o", "-o", "program"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn cpp_with_debug_info_behaves_the_same_on_any_threads() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    front_end(folder, &["-g", ROUTES]);
    let optimized = optimize(folder, &["--threads=1"]);
    assert!(optimized == optimize(folder, &["--threads=5"]) && optimized == optimize(folder, &["-verify-each"]));
    link(folder, &optimized, "-O0");
    let ours = run(folder, "./program", &[]);
    run(folder, "clang++-22", &["-O1", ROUTES, "-o", "program"]);
    assert_eq!(ours, run(folder, "./program", &[]));
}

#[test]
#[ignore = "needs LLVM 22 and Csmith"]
fn random_programs_keep_their_checksums() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for seed in 1..=12 {
        run(folder, "csmith", &["--seed", &seed.to_string(), "--output", "in.c"]);
        front_end(folder, &["-I/usr/include/csmith", "in.c"]);
        fs::write(folder.join("out.ll"), optimize(folder, &[])).unwrap();
        assert_eq!(run(folder, "lli-22", &["-O0", "out.ll"]), run(folder, "lli-22", &["-O0", "in.ll"]), "seed {seed}");
    }
}

#[test]
#[ignore = "needs LLVM 22 and gdb"]
fn gdb_shows_variables_and_inlined_frames() {
    let source = "#include <stdio.h>
        struct Point { int x, y; };
        static void show(struct Point at, int scale) { printf(\"%d\\n\", at.x * scale);
          printf(\"%d %d %d\\n\", at.x, at.y, scale); }
        int main(int argc, char **argv) { struct Point corner = {argc + 2, argc + 3}; show(corner, 10); }";
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("in.c"), source).unwrap();
    front_end(folder, &["-g", "in.c"]);
    link(folder, &optimize(folder, &[]), "-O2");
    let transcript = run(
        folder,
        "gdb",
        &[
            "-batch",
            "-ex",
            "break in.c:4",
            "-ex",
            "run",
            "-ex",
            "info frame",
            "-ex",
            "print at",
            "-ex",
            "print scale",
            "./program",
        ],
    );
    for expected in ["inlined into frame 1", "{x = 3, y = 4}", "= 10"] {
        assert!(transcript.contains(expected), "{transcript}");
    }
}
