//! The shared library, used from C and from Python.

#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]

use std::path::PathBuf;
use std::process::Command;

/// Cargo leaves it beside the tests.
fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libinbounds_c.so")
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
}

/// Rust needs `cc` to link.
#[test]
fn from_c() {
    let scratch = tempfile::tempdir().unwrap();
    let [client, object, main, program] =
        ["client", "run.o", "main.c", "program"].map(|name| scratch.path().join(name));
    let flags = ["-std=c99", "-Wall", "-Werror", "-Iinclude", "tests/client.c"];
    succeed(Command::new("cc").args(flags).arg(library()).arg("-o").arg(&client));
    succeed(Command::new(client).arg(&object));
    std::fs::write(&main, "int run(void); int offset(int x) { return x - 49; } int main(void) { return run(); }")
        .unwrap();
    succeed(Command::new("cc").args([main, object]).arg("-o").arg(&program));
    succeed(&mut Command::new(program));
}

#[test]
#[ignore = "needs Python"]
fn from_python() {
    succeed(Command::new("python3").arg("tests/client.py").arg(library()));
}

#[test]
fn the_header_declares_every_function() {
    let names = |text: &'static str, before: &str| {
        let declared = text.lines().filter(|line| line.starts_with(before) && !line.starts_with([' ', '/']));
        let mut names: Vec<_> = declared.filter_map(|line| line.split_once("inbounds_")?.1.split('(').next()).collect();
        names.sort();
        names
    };
    let source = concat!(include_str!("../src/lib.rs"), include_str!("../src/jit.rs"));
    assert_eq!(names(include_str!("../include/inbounds.h"), ""), names(source, "pub "));
}
