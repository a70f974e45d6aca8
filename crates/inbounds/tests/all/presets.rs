//! What users run is what is tested: every module under `tests` also goes through the presets.

#![cfg(feature = "cli")]

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use rayon::prelude::*;

fn opt(args: &[&str], module: &Path) -> Output {
    Command::new(env!("CARGO_BIN_EXE_inbounds"))
        .args(["opt", "-S", "--threads=1"])
        .args(args)
        .arg(module)
        .env("INBOUNDS_Z3", "")
        .output()
        .unwrap()
}

/// The `.ll` files that are one valid module which a preset takes. The others test errors, or hold several modules.
fn modules() -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut pending = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests")];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "ll") {
            files.push(path);
        }
    }
    let is_taken =
        |path: &PathBuf| opt(&["-passes=refuse-unlowered,coro-split", "-disable-output"], path).status.success();
    let modules: Vec<PathBuf> = files.into_par_iter().filter(is_taken).collect();
    assert!(modules.len() > 100, "only {} modules", modules.len());
    modules
}

#[test]
fn the_validator_finds_nothing_at_o2() {
    let alarm = |module: PathBuf| {
        let output = opt(&["-O2", "--validate", "-disable-output"], &module);
        (!output.status.success())
            .then(|| format!("{}:\n{}", module.display(), String::from_utf8_lossy(&output.stderr)))
    };
    let alarms: Vec<String> = modules().into_par_iter().filter_map(alarm).collect();
    assert!(alarms.is_empty(), "{}", alarms.join("\n"));
}

#[test]
fn a_printed_pipeline_gives_the_bytes_of_its_preset() {
    let modules = modules();
    for level in ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"] {
        let printed = String::from_utf8(opt(&[level, "-print-pipeline-passes"], Path::new("-")).stdout).unwrap();
        let passes = format!("-passes={}", printed.trim());
        assert_eq!(opt(&[&passes, "-print-pipeline-passes"], Path::new("-")).stdout, printed.as_bytes());
        modules.par_iter().for_each(|module| {
            let preset = opt(&[level], module);
            assert!(preset.status.success(), "{} fails at {level}", module.display());
            assert!(preset.stdout == opt(&[&passes], module).stdout, "{} differs at {level}", module.display());
        });
    }
}
