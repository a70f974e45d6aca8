//! Compiles the peephole rules.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rules");
    let mut paths = fs::read_dir("rules")?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<PathBuf>>>()?;
    paths.sort();
    let mut rules = Vec::new();
    for path in paths {
        match inbounds_rules::compile_file(&fs::read_to_string(&path)?) {
            Ok(found) => rules.extend(found.into_iter().map(|located| located.rule)),
            Err(errors) => {
                errors
                    .iter()
                    .for_each(|error| println!("cargo::error={}:{}: {}", path.display(), error.line, error.message));
            }
        }
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("set by cargo")).join("rules.rs"), inbounds_rules::emit(&rules))
}
