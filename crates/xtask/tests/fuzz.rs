//! A few fixed seeds of the fuzzer, on the `inbounds` program that `cargo test --workspace` has built.

use std::path::Path;
use std::process::Command;

fn finds_nothing(kind: &str, seeds: std::ops::Range<u64>) {
    let xtask = Path::new(env!("CARGO_BIN_EXE_xtask"));
    for seed in seeds {
        let mut command = Command::new(xtask);
        command.args(["fuzz", kind, "--minutes=0", &format!("--seed={seed}"), "--binary"]);
        let output = command.arg(xtask.with_file_name("inbounds")).output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "{report}{}", String::from_utf8_lossy(&output.stderr));
        assert!(report.contains(": 1 programs"), "the program was not tried: {report}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn restrict_retyping_exceptions_and_longjmp_keep_their_checksums() {
    finds_nothing("memory", 1..3);
}

#[test]
#[ignore = "needs LLVM 22, qemu and GCC for AArch64"]
fn loops_keep_their_checksums_on_aarch64() {
    finds_nothing("aarch64-loops", 1..3);
}

#[test]
#[ignore = "needs LLVM and clang 22 and 14"]
fn cpp_and_rust_with_debug_info_stay_valid_in_each_dialect() {
    finds_nothing("debug-info", 0..3);
}
