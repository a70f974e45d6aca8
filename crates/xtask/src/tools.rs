//! The programs that the tasks run.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};

/// Makes clang write IR as it hands it to its optimizer.
pub const UNOPTIMIZED: [&str; 7] = ["-O2", "-Xclang", "-disable-llvm-passes", "-fPIC", "-w", "-S", "-emit-llvm"];

pub fn root() -> Result<PathBuf> {
    Ok(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?)
}

#[derive(clap::Args)]
pub struct Binary {
    /// The inbounds program to use [default: a fresh release build]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

impl Binary {
    pub fn path(&self, root: &Path) -> Result<PathBuf> {
        if let Some(path) = &self.binary {
            return path.canonicalize().with_context(|| format!("cannot find {}", path.display()));
        }
        output(Command::new(env!("CARGO")).args(["build", "--release", "--target-dir", "target"]).current_dir(root))?;
        Ok(root.join("target/release/inbounds"))
    }
}

pub fn output(command: &mut Command) -> Result<Output> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(output)
}
