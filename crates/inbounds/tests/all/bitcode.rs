//! Exchanges the project's own tests with real releases of LLVM, as bitcode.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

const INBOUNDS: &str = env!("CARGO_BIN_EXE_inbounds");

/// The output, or else the message.
fn filter(program: &str, args: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let mut command = Command::new(program);
    let mut child =
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    if output.status.success() { Ok(output.stdout) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
}

/// `tool` gives the program of one of LLVM's tools.
fn exchange(release: &str, tool: impl Fn(&str) -> String) {
    let statements = |bitcode: &[u8]| {
        let text = filter(&tool("llvm-dis"), &[], bitcode).unwrap();
        let text = String::from_utf8_lossy(&text).into_owned();
        text.lines().map(|line| line.split(';').next().unwrap_or(line).to_owned()).collect::<Vec<_>>()
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    let mut count = 0;
    for entry in ["bitcode", "debug-info", "inline"].iter().flat_map(|folder| root.join(folder).read_dir().unwrap()) {
        let path = entry.unwrap().path();
        let Ok(source) = std::fs::read(&path) else { continue };
        let Ok(text) = filter(INBOUNDS, &["opt", "-S", "--dialect", release], &source) else { continue };
        let theirs = filter(&tool("llvm-as"), &[], &text).unwrap();
        let ours = filter(INBOUNDS, &["as", "--dialect", release], &source).unwrap();
        assert_eq!(statements(&ours), statements(&theirs), "{path:?} as written");
        let [from_theirs, from_ours] = [theirs, ours].map(|bitcode| filter(INBOUNDS, &["as"], &bitcode).unwrap());
        assert_eq!(statements(&from_theirs), statements(&from_ours), "{path:?} as read");
        count += 1;
    }
    assert!(count >= 10, "only {count} modules were tried");
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_22_agrees() {
    exchange("22", |tool| format!("{tool}-22"));
}

#[test]
#[ignore = "needs LLVM 14"]
fn llvm_14_agrees() {
    exchange("14", |tool| format!("{tool}-14"));
}
