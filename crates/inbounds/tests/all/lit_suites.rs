//! `inbounds test` on suites that are configured for lit.

#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

fn inbounds(folder: &Path, args: &[&str]) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_inbounds"));
    run(command.arg("test").args(args).current_dir(folder))
}

fn run(command: &mut Command) -> (Option<i32>, String) {
    let output = command.env("NOT_PASSED_ON", "1").output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

fn verdicts(report: &str) -> Vec<&str> {
    let is_verdict = |line: &&str| line.starts_with(char::is_uppercase) && line.contains(" :: ") && line.ends_with(')');
    let mut verdicts: Vec<_> = report.lines().filter(is_verdict).filter_map(|line| line.split(" (").next()).collect();
    verdicts.sort();
    verdicts
}

#[test]
fn only_lits_configuration_needs_python() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("a.ll"), "; RUN: true").unwrap();
    fs::write(folder.join("lit.local.cfg"), "config.unsupported = True").unwrap();
    assert_eq!(inbounds(folder, &[".", "--python=./absent"]).0, Some(0));
    fs::write(folder.join("lit.cfg.py"), "").unwrap();
    let (code, report) = inbounds(folder, &[".", "--python=./absent"]);
    assert!(code == Some(2) && report.contains("needs Python; cannot run './absent'"), "{report}");
    assert_eq!(inbounds(folder, &[".", "--python=./absent", "--ignore-lit-config"]).0, Some(0));
    fs::write(folder.join("inbounds-test.toml"), "").unwrap();
    assert_eq!(inbounds(folder, &[".", "--python=./absent"]).0, Some(0));
}

#[test]
#[ignore = "needs Python"]
fn a_configuration_is_evaluated_once_and_its_faults_are_shown() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let config = "import lit.formats\nprint('evaluated')\nconfig.name = 'own'\nconfig.suffixes = ['.ll']\n\
                  config.test_format = lit.formats.ShTest()\nconfig.environment['PATH'] = ''\n";
    fs::create_dir_all(folder.join("suite/unit")).unwrap();
    fs::write(folder.join("suite/lit.cfg.py"), config).unwrap();
    fs::write(
        folder.join("suite/unit/lit.cfg.py"),
        "import lit.formats\nconfig.test_format = lit.formats.GoogleTest('.', '')",
    )
    .unwrap();
    for name in ["a", "b"] {
        fs::write(folder.join(format!("suite/{name}.ll")), "; RUN: opt -S %s | FileCheck %s\n; CHECK: source_filename")
            .unwrap();
    }
    let (_, report) = inbounds(folder, &[".", "suite/a.ll"]);
    assert_eq!(verdicts(&report), ["PASS: own :: a.ll", "PASS: own :: b.ll", "UNRESOLVED: <unnamed> :: ."], "{report}");
    assert!(report.matches("evaluated").count() == 1 && report.contains("only ShTest is supported"), "{report}");

    fs::write(folder.join("suite/lit.cfg.py"), "\nconfig.name = config.absent").unwrap();
    fs::write(folder.join("suite/lit.site.cfg.py.in"), "").unwrap();
    let (code, report) = inbounds(folder, &["suite"]);
    assert!(
        code == Some(2) && report.contains("lit.cfg.py\", line 2") && report.contains("in the build tree"),
        "{report}"
    );
}

#[test]
#[ignore = "needs CMake, Python, and LLVM 22 with its headers and lit"]
fn the_suite_of_a_plugin_gives_what_lit_gives() {
    let build = tempfile::tempdir().unwrap();
    let build = build.path();
    let llvm = run(Command::new("llvm-config-22").arg("--prefix")).1.trim().to_owned();
    let project = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/projects/plugin");
    for args in [&[project, &format!("-DLLVM_DIR={llvm}/lib/cmake/llvm")], &["--build", "."]] {
        let (code, log) = run(Command::new("cmake").args(args).current_dir(build));
        assert_eq!(code, Some(0), "{log}");
    }
    let expected = [
        "FAIL: CountCalls :: bash/pipefail.ll",
        "FAIL: CountCalls :: basic/wrong.ll",
        "PASS: CountCalls :: bash/variables.ll",
        "PASS: CountCalls :: basic/count.ll",
        "PASS: CountCalls :: basic/environment.ll",
        "PASS: CountCalls :: own-shell/local.test",
        "UNRESOLVED: CountCalls :: basic/empty.ll",
        "UNSUPPORTED: CountCalls :: basic/lacking.ll",
        "UNSUPPORTED: CountCalls :: foreign/z80.ll",
        "XFAIL: CountCalls :: basic/expected.ll",
        "XPASS: CountCalls :: basic/unexpected.ll",
    ];
    for (path, expected) in [("test", &expected[..]), ("test/basic/count.ll", &expected[3..4])] {
        let args = ["-v", "-Dgreeting=hello", path];
        let (ours, theirs) =
            (inbounds(build, &args), run(Command::new(format!("{llvm}/bin/lit")).args(args).current_dir(build)));
        assert_eq!(verdicts(&theirs.1), expected, "{}", theirs.1);
        assert_eq!((ours.0, verdicts(&ours.1)), (theirs.0, expected.to_vec()), "{}", ours.1);
    }
}
