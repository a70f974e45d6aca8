//! `cargo xtask pgo`: builds inbounds with a profile of `opt -O2` and `llc` on the benchmark's programs.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::sources::PROGRAMS;
use super::{Bench, llvm};
use crate::tools::{self, output};

pub fn run() -> Result<()> {
    let root = tools::root()?;
    let folder = root.join("target/pgo");
    let profiles = folder.join("profiles");
    let merged = folder.join("merged.profdata");
    let build = |flag: String| -> Result<PathBuf> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--release", "--target-dir"]).arg(&folder).current_dir(&root);
        // Unlike RUSTFLAGS, this variable is not split at spaces.
        output(cargo.env("CARGO_ENCODED_RUSTFLAGS", flag))?;
        Ok(folder.join("release/inbounds"))
    };
    let inbounds = build(format!("-Cprofile-generate={}", profiles.display()))?;
    // The build scripts have written profiles too.
    if profiles.exists() {
        fs::remove_dir_all(&profiles)?;
    }
    let bench = Bench { scratch: root.join("target/bench"), inbounds, root: root.clone() };
    for program in &PROGRAMS {
        for module in program.modules(&bench)? {
            let mut opt = bench.inbounds("opt");
            let optimized = folder.join("out.bc");
            output(opt.args(["-O2", "--threads=1"]).arg(module).arg("-o").arg(&optimized))?;
            output(
                bench.inbounds("llc").args(["-relocation-model=pic", "-filetype=obj", "--threads=1"]).arg(optimized),
            )?;
        }
    }
    output(llvm("llvm-profdata").args(["merge", "-o"]).arg(&merged).arg(&profiles))?;
    println!("{}", build(format!("-Cprofile-use={}", merged.display()))?.display());
    Ok(())
}
