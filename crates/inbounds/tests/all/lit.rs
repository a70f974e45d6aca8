//! Runs the repository's `tests` folder with `inbounds test`.

#![cfg(feature = "search")]

use std::process::Command;

#[test]
fn run_lines_pass() {
    let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests");
    let output = Command::new(env!("CARGO_BIN_EXE_inbounds")).args(["test", "--succinct", tests]).output().unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{stdout}{stderr}");
}
