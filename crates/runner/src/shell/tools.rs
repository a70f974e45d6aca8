//! Decides which program a command's name stands for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::builtins;
use super::invocation::Builtin;

/// The commands that are the `inbounds` program, and the subcommand of each.
const OWN: [(&str, Option<&str>); 7] = [
    ("opt", Some("opt")),
    ("llvm-as", Some("as")),
    ("llvm-dis", Some("dis")),
    ("llvm-link", Some("link")),
    ("llvm-extract", Some("extract")),
    ("FileCheck", Some("filecheck")),
    ("inbounds", None),
];

/// The built-in commands that are LLVM's tools rather than the shell's, and so give way to `--tools`.
const REPLACEABLE: [&str; 2] = ["count", "split-file"];

pub enum Program {
    Builtin(Builtin),
    External { path: PathBuf, subcommand: Option<&'static str> },
}

pub struct Tools {
    executable: PathBuf,
    folders: Option<OsString>,
    links: PathBuf,
    /// The `PATH` of tests, on which scripts that they start find the same tools.
    pub search_path: OsString,
    #[cfg(unix)]
    pub residents: super::resident::Residents,
}

impl Tools {
    pub fn new(executable: &Path, given: &[PathBuf], scratch: &Path) -> Result<Self> {
        let mut folders = Vec::new();
        for folder in given {
            ensure!(folder.is_dir(), "'{}' is not a folder of tools", folder.display());
            folders.push(std::path::absolute(folder)?);
        }
        let links = scratch.join("bin");
        std::fs::create_dir(&links)?;
        #[cfg(unix)]
        for (name, _) in OWN {
            std::os::unix::fs::symlink(executable, links.join(name))?;
        }
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let all = folders.iter().cloned().chain([links.clone()]).chain(std::env::split_paths(&inherited));
        let search_path = std::env::join_paths(all).context("a folder of tools cannot be put on PATH")?;
        let folders = (!folders.is_empty()).then(|| std::env::join_paths(folders)).transpose()?;
        Ok(Self {
            executable: executable.to_owned(),
            folders,
            links,
            search_path,
            #[cfg(unix)]
            residents: Default::default(),
        })
    }

    /// A suite's own `PATH`, with the given folders before it, and this program's tools for those that it lacks.
    pub fn around(&self, path: &OsString) -> Result<OsString> {
        let given = self.folders.iter().flat_map(std::env::split_paths);
        Ok(std::env::join_paths(given.chain(std::env::split_paths(path)).chain([self.links.clone()]))?)
    }

    pub fn find(
        &self,
        name: &str,
        search_path: Option<&OsString>,
        folder: &Path,
        prefers_path: bool,
    ) -> Option<Program> {
        let search = |path: Option<&OsString>| {
            Some(Program::External { path: which::which_in(name, Some(path?), folder).ok()?, subcommand: None })
        };
        let builtin = || builtins::find(name).map(Program::Builtin);
        let own = || {
            let (_, subcommand) = *OWN.iter().find(|(own, _)| *own == name)?;
            Some(Program::External { path: self.executable.clone(), subcommand })
        };
        (builtin().filter(|_| !REPLACEABLE.contains(&name)))
            .or_else(|| search(if prefers_path { search_path } else { self.folders.as_ref() }))
            .or_else(builtin)
            .or_else(own)
            .or_else(|| search(search_path.or(Some(&self.search_path))))
    }
}
