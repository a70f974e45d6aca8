//! Writes the project's own tests for older releases, and reads them again.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

const RELEASES: [&str; 12] = ["3.0", "3.3", "3.5", "3.6", "3.7", "4", "7", "9", "12", "14", "16", "20"];

fn filter(program: &str, args: &[&str], input: &[u8]) -> Output {
    let mut child = Command::new(program);
    let mut child =
        child.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

fn opt(args: &[&str], input: &[u8]) -> Output {
    filter(env!("CARGO_BIN_EXE_inbounds"), &[&["opt", "-S"], args].concat(), input)
}

fn valid_modules() -> Vec<(PathBuf, Vec<u8>)> {
    let list = |folder: &Path| {
        std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect::<Vec<_>>()
    };
    let folders = list(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests"));
    let mut paths: Vec<PathBuf> = folders.iter().flat_map(|folder| list(folder)).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    paths.sort();
    let modules = paths.into_iter().map(|path| (path.clone(), std::fs::read(path).unwrap()));
    modules.filter(|module| opt(&[], &module.1).status.success()).collect()
}

/// `None` if the release cannot express the module, which is the only failure allowed.
fn written(path: &Path, source: &[u8], release: &str) -> Option<Vec<u8>> {
    let output = opt(&["--dialect", release], source);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() || message.contains("cannot express"), "{path:?} for {release}: {message}");
    output.status.success().then_some(output.stdout)
}

fn assert_accepted(output: &Output, path: &Path, release: &str) {
    assert!(output.status.success(), "{path:?} for {release}: {}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn what_is_written_is_well_typed_and_the_same_on_any_number_of_threads() {
    let mut count = 0;
    for ((path, source), release) in valid_modules().iter().zip(RELEASES.iter().cycle()) {
        let Some(text) = written(path, source, release) else { continue };
        let again = opt(&["--threads=1"], &text);
        assert_accepted(&again, path, release);
        assert_eq!(again.stdout, opt(&["--threads=3"], &text).stdout, "{path:?} for {release}");
        // A text whose pointees disagree is read as one with opaque pointers.
        let has_word = |text: &[u8], word: &str| String::from_utf8_lossy(text).contains(word);
        assert!(!has_word(&text, "* %") || !has_word(&again.stdout, " ptr %"), "{path:?} for {release} is ill typed");
        count += 1;
    }
    assert!(count > 40, "only {count} modules were written");
}

#[test]
#[ignore = "needs LLVM 14"]
fn llvm_14_accepts_what_is_written_for_it() {
    for (path, source) in valid_modules() {
        if let Some(text) = written(&path, &source, "14") {
            assert_accepted(&filter("opt-14", &["-disable-output"], &text), &path, "14");
        }
    }
}
