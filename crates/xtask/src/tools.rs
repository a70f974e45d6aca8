//! The programs that the tasks run.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};

/// Makes clang write IR as it hands it to its optimizer.
pub const UNOPTIMIZED: [&str; 7] = ["-O2", "-Xclang", "-disable-llvm-passes", "-fPIC", "-w", "-S", "-emit-llvm"];

pub fn root() -> Result<PathBuf> {
    Ok(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?)
}

/// Builds `inbounds`, and returns its path.
pub fn release_build(root: &Path) -> Result<PathBuf> {
    output(Command::new(env!("CARGO")).args(["build", "--release", "--target-dir", "target"]).current_dir(root))?;
    Ok(root.join("target/release/inbounds"))
}

pub fn output(command: &mut Command) -> Result<Output> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(output)
}
