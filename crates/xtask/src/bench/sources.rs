//! The programs, as their front ends hand them to an optimizer.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{Bench, llvm};
use crate::tools::output;

pub struct Program {
    pub name: &'static str,
    /// In `bench/drivers`. Without one, the program is the Rust package in `bench`.
    driver: Option<&'static str>,
    /// A crate, its folder of C files, and the start of the names of those that are left out.
    library: Option<(&'static str, &'static str, &'static [&'static str])>,
}

pub const SQLITE: Program =
    Program { name: "sqlite", driver: Some("sqlite.c"), library: Some(("libsqlite3-sys", "sqlite3", &["wasm"])) };
pub const PROGRAMS: [Program; 6] = [
    Program { name: "zlib", driver: Some("zlib.c"), library: Some(("libz-sys", "src/zlib", &["gz"])) },
    Program { name: "lua", driver: Some("lua.c"), library: Some(("lua-src", "lua-5.4.9", &[])) },
    SQLITE,
    Program { name: "numeric", driver: Some("numeric.c"), library: None },
    Program { name: "c++", driver: Some("routes.cpp"), library: None },
    Program { name: "rust", driver: None, library: None },
];

pub fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    Ok(paths)
}

fn cargo(bench: &Bench) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(bench.root.join("bench")).env("CARGO_TARGET_DIR", bench.scratch.join("cargo"));
    command
}

fn crate_folder(bench: &Bench, name: &str) -> Result<PathBuf> {
    let metadata: serde_json::Value = serde_json::from_slice(
        &output(cargo(bench).args(["metadata", "--all-features", "--format-version=1"]))?.stdout,
    )?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == name);
    let manifest = package
        .and_then(|package| package["manifest_path"].as_str())
        .with_context(|| format!("no sources of {name}"))?;
    Ok(Path::new(manifest).with_file_name(""))
}

impl Program {
    /// The unoptimized modules. They are made once.
    pub fn modules(&self, bench: &Bench) -> Result<Vec<PathBuf>> {
        let folder = bench.scratch.join(self.name).join("input");
        if !folder.exists() {
            let partial = folder.with_extension("partial");
            fs::create_dir_all(&partial)?;
            self.compile(bench, &partial)?;
            fs::rename(partial, &folder)?;
        }
        files_in(&folder, "ll")
    }

    /// The C or C++ files, the library's first. The Rust program has none.
    pub fn sources(&self, bench: &Bench) -> Result<Vec<PathBuf>> {
        let mut sources = Vec::new();
        if let Some((name, inner, left_out)) = self.library {
            sources = files_in(&crate_folder(bench, name)?.join(inner), "c")?;
            sources.retain(|path| {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                !left_out.iter().any(|start| name.starts_with(start))
            });
        }
        sources.extend(self.driver.map(|driver| bench.root.join("bench/drivers").join(driver)));
        Ok(sources)
    }

    fn compile(&self, bench: &Bench, folder: &Path) -> Result<()> {
        let sources = self.sources(bench)?;
        let Some(first) = sources.first() else {
            let emit = format!("--emit=llvm-ir={}", folder.join("main.ll").display());
            let flags = "-C no-prepopulate-passes -C passes=name-anon-globals";
            return output(cargo(bench).args(["rustc", "--release", "--", &emit]).env("RUSTFLAGS", flags)).map(drop);
        };
        let mut clang = llvm("clang");
        clang.args(crate::tools::UNOPTIMIZED).arg("-I").arg(first.with_file_name("")).args(&sources);
        output(clang.current_dir(folder)).map(drop)
    }
}
