//! The verdicts of `validate` with Z3, on the pairs in this folder.
//!
//! A pair is a line `; NAME: START OF THE VERDICT`, the old function and the new one. What comes before the first pair
//! is in both modules.

#![cfg(feature = "cli")]

use std::process::Command;

fn report(before: &str, after: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("before.ll"), before).unwrap();
    std::fs::write(folder.path().join("after.ll"), after).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_inbounds"));
    command.args(["validate", "--samples=1", "before.ll", "after.ll"]).env("INBOUNDS_Z3", "z3");
    let output = command.current_dir(&folder).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn check(pairs: &str) {
    let mut sections = pairs.split("\n; @");
    let common = sections.next().unwrap();
    let (mut before, mut after, mut expected) = (common.to_owned(), common.to_owned(), Vec::new());
    for section in sections {
        let (verdict, functions) = section.split_once('\n').unwrap();
        let (old, new) = functions.split_at(functions.rfind("define ").unwrap());
        let name = format!("@{}(", verdict.split_once(':').unwrap().0);
        before += &old.replace("@old(", &name);
        after += &new.replace("@new(", &name);
        expected.push(format!("@{verdict}"));
    }
    let report = report(&before, &after);
    let is_met = |line: &str, verdict: &str| match verdict.strip_suffix("no proof") {
        Some(name) => line.starts_with(name) && line.contains("; no proof: "),
        None => line.starts_with(verdict),
    };
    expected.retain(|verdict| !report.lines().any(|line| is_met(line, verdict)));
    assert!(expected.is_empty(), "missing: {expected:#?}\n{report}");
}

#[test]
#[ignore = "needs Z3"]
fn values() {
    check(include_str!("values.txt"));
}

#[test]
#[ignore = "needs Z3"]
fn memory() {
    check(include_str!("memory.txt"));
}

#[test]
#[ignore = "needs Z3"]
fn calls() {
    check(include_str!("calls.txt"));
}

#[test]
#[ignore = "needs Z3"]
fn a_changed_declaration_is_no_ground_for_a_proof() {
    let pairs = [
        (
            "@v = global i8 0  define ptr @f() { ret ptr @v }",
            "@v = thread_local global i8 0  define ptr @f() { ret ptr @v }",
        ),
        (
            "declare i8 @g() memory(none)  define void @f() { ret void }",
            "declare i8 @g() memory(none) speculatable  define void @f() { call i8 @g()  ret void }",
        ),
    ];
    for (before, after) in pairs {
        let report = report(before, after);
        assert!(report.starts_with("@f: ") && !report.contains("@f: proved"), "{report}");
    }
}

#[test]
#[ignore = "needs Z3"]
fn opt_proves_what_a_pass_changes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in.ll");
    std::fs::write(
        &path,
        "define i32 @f(i32 %x) { %y = mul i32 %x, 8 ret i32 %y } define i32 @g(i32 %x) { ret i32 %x }",
    )
    .unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_inbounds"));
    let output = command
        .args(["opt", "--validate", "-passes=instcombine", "-disable-output"])
        .arg(path)
        .env("INBOUNDS_Z3", "z3")
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "@f: proved [instcombine]\n");
}

#[test]
fn without_z3_one_line_says_what_it_would_add() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/clamp.ll");
    let empty = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_inbounds"));
    let output = command
        .args(["validate", example, example])
        .env("PATH", empty.path())
        .env_remove("INBOUNDS_Z3")
        .output()
        .unwrap();
    let (report, note) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && !report.contains("proved"), "{report}");
    assert!(note.contains("with z3 on PATH") && note.lines().count() == 1, "{note}");
}
