//! `inbounds reduce --miscompile` on a code generator, which takes a linker and a machine that runs the code.

#![cfg(all(feature = "cli", target_os = "linux", target_arch = "x86_64"))]

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

const PROGRAM: &str = "
@count = global i32 0

define i32 @mix(i32 %a, i32 %b) {
  %old = load i32, ptr @count
  %new = add i32 %old, 1
  store i32 %new, ptr @count
  %r = xor i32 %a, %b
  ret i32 %r
}

define i32 @main() {
  %r = call i32 @mix(i32 6, i32 3)
  ret i32 %r
}";

#[test]
fn a_fault_of_the_code_generator_is_reduced() {
    let inbounds = env!("CARGO_BIN_EXE_inbounds");
    let folder = tempfile::tempdir().unwrap();
    let llc = folder.path().join("llc");
    let script = format!("#!/bin/sh\nsed 's/= xor /= or /' \"$3\" | '{inbounds}' llc \"$1\" \"$2\" -o -\n");
    std::fs::write(&llc, script).unwrap();
    std::fs::set_permissions(&llc, std::fs::Permissions::from_mode(0o755)).unwrap();
    std::fs::write(folder.path().join("in.ll"), PROGRAM).unwrap();
    let mut command = Command::new(inbounds);
    let output =
        command.args(["reduce", "--miscompile", "in.ll", "--llc"]).arg(llc).current_dir(&folder).output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && log.contains("the code generator goes wrong"), "{log}");
    let test = std::fs::read_to_string(folder.path().join("reduced.ll")).unwrap();
    assert!(test.contains("before: exits with 5") && test.contains("after:  exits with 7"), "{test}");
    assert!(test.contains("= xor ") && !test.contains("@count"), "{test}");
}
