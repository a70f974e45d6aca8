//! What writing a file keeps of it, and what a signal leaves behind.

#![cfg(all(feature = "cli", target_os = "linux"))]

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, geteuid, kill_process, test_kill_process};

const MODULE: &str = "define void @f() {\n  ret void\n}\n";
const NOBODY: u32 = 65534;

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("in.ll", MODULE, 0o644);
        fs::create_dir(folder.path("tmp")).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str, mode: u32) {
        fs::write(self.path(name), text).unwrap();
        self.set_mode(name, mode);
    }

    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_inbounds"));
        command.args(line.split(' ')).current_dir(self.0.path()).env("TMPDIR", self.path("tmp"));
        command
    }

    fn succeeds(&self, line: &str) {
        assert!(self.command(line).status().unwrap().success(), "{line}");
    }

    fn fails(&self, line: &str, cause: &str) {
        let output = self.command(line).output().unwrap();
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(!output.status.success() && printed.contains(cause), "{line}: {printed}");
    }

    /// Sends a signal once a child has written its id to `pid`. That child and all temporary files must then be gone.
    fn interrupt(&self, command: &mut Command, signal: Signal) {
        let _ = fs::remove_file(self.path("pid"));
        // A background job ignores SIGINT, and so would its children. They do not inherit a handler.
        signal_hook::flag::register_conditional_default(signal.as_raw(), Arc::new(AtomicBool::new(true))).unwrap();
        let mut process = command.stdout(Stdio::null()).spawn().unwrap();
        wait_until(|| self.read("pid").ends_with('\n'));
        assert_ne!(fs::read_dir(self.path("tmp")).unwrap().count(), 0);
        kill_process(Pid::from_child(&process), signal).unwrap();
        assert_eq!(process.wait().unwrap().signal(), Some(signal.as_raw()));
        let child = self.read("pid").trim().to_owned();
        let is_zombie = || fs::read_to_string(format!("/proc/{child}/stat")).is_ok_and(|stat| stat.contains(") Z "));
        wait_until(|| test_kill_process(Pid::from_raw(child.parse().unwrap()).unwrap()).is_err() || is_zombie());
        assert_eq!(fs::read_dir(self.path("tmp")).unwrap().count(), 0);
    }
}

fn wait_until(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn a_read_only_file_stays() {
    let folder = Folder::new();
    let test = format!("; RUN: opt -S %s | FileCheck %s\n{MODULE}");
    folder.write("kept.ll", &test, 0o444);
    folder.fails("opt -S in.ll -o kept.ll", "read-only");
    folder.fails("test --update kept.ll", "read-only");
    assert_eq!(folder.read("kept.ll"), test);
}

#[test]
fn links_stay_links() {
    let folder = Folder::new();
    symlink("../later.ll", folder.path("tmp/dangling")).unwrap();
    folder.succeeds("opt -S in.ll -o tmp/dangling");
    assert!(folder.path("tmp/dangling").is_symlink() && folder.read("later.ll").contains(MODULE));

    for old in ["shorter".to_owned(), "longer".repeat(100)] {
        folder.write("first", &old, 0o644);
        let _ = fs::hard_link(folder.path("first"), folder.path("second"));
        folder.succeeds("opt -S in.ll -o first");
        assert_eq!(folder.read("second"), folder.read("later.ll"));
    }
}

#[test]
fn the_owner_and_the_mode_stay() {
    let folder = Folder::new();
    folder.write("out.ll", "", 0o640);
    if geteuid().is_root() {
        chown(folder.path("out.ll"), Some(NOBODY), Some(NOBODY)).unwrap();
    }
    let identity = || fs::metadata(folder.path("out.ll")).map(|file| (file.uid(), file.gid(), file.mode())).unwrap();
    let before = identity();
    folder.succeeds("opt -S in.ll -o out.ll");
    assert_eq!(identity(), before);
    assert!(folder.read("out.ll").contains(MODULE));
}

#[test]
fn a_file_in_a_read_only_folder_is_written() {
    let folder = Folder::new();
    folder.write("tmp/out.ll", "", 0o666);
    folder.set_mode("tmp", 0o555);
    folder.set_mode("", 0o755);
    // No folder is read-only to root, and another user may be unable to reach the original.
    let copied = Command::new("cp").arg(env!("CARGO_BIN_EXE_inbounds")).arg(folder.path("inbounds")).status();
    assert!(copied.unwrap().success());
    let mut command = Command::new(folder.path("inbounds"));
    if geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    let status = command.args(["opt", "-S", "in.ll", "-o", "tmp/out.ll"]).current_dir(folder.path("")).status();
    folder.set_mode("tmp", 0o755);
    assert!(status.unwrap().success() && folder.read("tmp/out.ll").contains(MODULE));
}

#[test]
fn a_report_replaces_neither_the_input_nor_the_result() {
    let folder = Folder::new();
    symlink("in.ll", folder.path("alias")).unwrap();
    folder.fails("opt -S in.ll --report=alias", "names the input");
    folder.fails("opt -S in.ll -o new --report=tmp/../new", "the same file");
    folder.fails("opt -S in.ll --report=-", "the same file");
    folder.fails("test in.ll --junit=alias", "would replace the test");
    assert_eq!(folder.read("in.ll"), MODULE);
    assert!(!folder.path("new").exists());
    folder.succeeds("opt -S in.ll -o in.ll --report=new");
}

#[test]
fn a_signal_ends_a_test_with_its_children() {
    let folder = Folder::new();
    folder.write("slow.ll", "; RUN: sh -c 'sleep 600 & echo $! >%S/pid; wait'\n@g = global i8* null\n", 0o644);
    for signal in [Signal::TERM, Signal::INT] {
        folder.interrupt(&mut folder.command("test slow.ll"), signal);
        folder.interrupt(&mut folder.command("migrate --dialect=22 slow.ll"), signal);
    }
}

#[test]
fn a_signal_ends_a_compilation_with_its_children() {
    let folder = Folder::new();
    let mock = r#"#!/bin/sh
        case "$*" in
          -\#*) echo 'clang version 22.1.0' >&2; echo ' "./mock" "-cc1" "-S" "-O2" "-o" "-" "-x" "c" "in.ll"' >&2;;
          *) echo $$ >pid; exec sleep 600;;
        esac"#;
    folder.write("mock.txt", mock, 0o755);
    // A file that this process has written may still be open in another test's child, and then cannot be run.
    assert!(Command::new("cp").args(["mock.txt", "mock"]).current_dir(folder.path("")).status().unwrap().success());
    for signal in [Signal::TERM, Signal::INT] {
        folder.interrupt(folder.command("cc -O2 -S in.ll").env("INBOUNDS_CLANG", "./mock"), signal);
    }
}
