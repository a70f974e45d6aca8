//! A library without unit tests says `test = false`, which saves compiling it twice. That must not hide a new test.

use std::fs;
use std::path::{Path, PathBuf};

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn has_tests(path: &Path) -> bool {
    if path.is_dir() {
        return entries(path).any(|entry| has_tests(&entry));
    }
    path.extension().is_some_and(|extension| extension == "rs") && fs::read_to_string(path).unwrap().contains("#[test]")
}

#[test]
fn no_unit_test_is_switched_off() {
    let this_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    for folder in entries(this_crate.parent().unwrap()) {
        let Ok(manifest) = fs::read_to_string(folder.join("Cargo.toml")) else { continue };
        // The rest of this crate's source belongs to its binary.
        let source = folder.join(if folder == this_crate { "src/library" } else { "src" });
        let is_hidden = manifest.contains("test = false") && has_tests(&source);
        assert!(!is_hidden, "{} has unit tests: remove `test = false` from its Cargo.toml", folder.display());
    }
}
