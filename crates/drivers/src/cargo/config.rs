//! The programs that cargo's configuration names. Cargo does not tell them on a stable toolchain.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use toml::Table;

/// The sources, the strongest first. Each comes with the folder that its paths start from.
pub struct Config {
    from_arguments: Vec<(PathBuf, Table)>,
    from_files: Vec<(PathBuf, Table)>,
}

/// What cannot be read is cargo's to report.
fn read_file(path: &Path) -> Option<(PathBuf, Table)> {
    let table = std::fs::read_to_string(path).ok()?.parse().ok()?;
    Some((std::path::absolute(path).ok()?.parent()?.parent()?.to_owned(), table))
}

impl Config {
    pub fn read(arguments: &[&str]) -> Config {
        let here = env::current_dir().unwrap_or_default();
        let separate = arguments.windows(2).filter(|pair| pair[0] == "--config").map(|pair| pair[1]);
        let stated = separate.chain(arguments.iter().filter_map(|argument| argument.strip_prefix("--config=")));
        let from_arguments = stated
            .rev()
            .filter_map(|text| read_file(Path::new(text)).or_else(|| Some((here.clone(), text.parse().ok()?))))
            .collect();
        let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
        let folders = here.ancestors().map(|folder| folder.join(".cargo")).chain(home);
        let from_files = folders
            .filter_map(|folder| read_file(&folder.join("config")).or_else(|| read_file(&folder.join("config.toml"))))
            .collect();
        Config { from_arguments, from_files }
    }

    /// The value of `build.KEY`, or of the variables that stand for it.
    pub fn program(&self, key: &str) -> Option<OsString> {
        let variable = key.to_uppercase().replace('-', "_");
        let find = |sources: &[(PathBuf, Table)]| {
            sources.iter().find_map(|(base, table)| {
                let value = table.get("build")?.get(key)?.as_str()?;
                Some(if value.contains('/') { base.join(value).into_os_string() } else { value.into() })
            })
        };
        let found = env::var_os(&variable)
            .or_else(|| find(&self.from_arguments))
            .or_else(|| env::var_os(format!("CARGO_BUILD_{variable}")));
        let program = found.or_else(|| find(&self.from_files))?;
        // Cargo runs rustc in other folders.
        if program.as_encoded_bytes().contains(&b'/') {
            std::path::absolute(program).ok().map(OsString::from)
        } else {
            Some(program)
        }
    }
}
