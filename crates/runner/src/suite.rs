//! Finds tests, and the configuration that each belongs to.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

const CONFIG_FILE: &str = "inbounds-test.toml";

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    name: Option<String>,
    suffixes: Vec<String>,
    excludes: Vec<String>,
    pub features: Vec<String>,
    pub substitutions: BTreeMap<String, String>,
    pub environment: BTreeMap<String, String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            name: None,
            suffixes: [".ll", ".test", ".txt"].map(String::from).into(),
            excludes: ["Inputs", "Output", "CMakeLists.txt", "README.txt", "LICENSE.txt"].map(String::from).into(),
            features: Vec::new(),
            substitutions: BTreeMap::new(),
            environment: BTreeMap::new(),
        }
    }
}

pub struct Suite {
    pub name: String,
    pub(crate) root: PathBuf,
    pub(crate) config: Config,
}

#[derive(Clone)]
pub struct Test {
    pub suite: Arc<Suite>,
    pub path: PathBuf,
    /// The path from the suite's root, with forward slashes.
    pub name: String,
}

impl Test {
    pub fn full_name(&self) -> String {
        format!("{} :: {}", self.suite.name, self.name)
    }
}

#[derive(Default)]
struct Suites(HashMap<PathBuf, Arc<Suite>>);

impl Suites {
    /// The suite of the nearest configuration file at or above a folder, or else one rooted at `fallback`.
    fn of(&mut self, folder: &Path, fallback: &Path) -> Result<Arc<Suite>> {
        if let Some(suite) = self.0.get(folder) {
            return Ok(suite.clone());
        }
        let (root, config) = match folder.ancestors().find(|ancestor| ancestor.join(CONFIG_FILE).is_file()) {
            Some(root) => {
                let file = root.join(CONFIG_FILE);
                let read = || anyhow::Ok(toml::from_str(&fs::read_to_string(&file)?)?);
                (root, read().with_context(|| format!("cannot read '{}'", file.display()))?)
            }
            None => (fallback, Config::default()),
        };
        let folder_name = root.file_name().unwrap_or("tests".as_ref()).to_string_lossy();
        let name = config.name.clone().unwrap_or_else(|| folder_name.into_owned());
        let suite = Arc::new(Suite { name, root: root.to_owned(), config });
        self.0.insert(folder.to_owned(), suite.clone());
        Ok(suite)
    }
}

/// The tests in and below the paths, sorted and each once. A file named outright is a test whatever its suffix.
pub fn discover(paths: &[PathBuf]) -> Result<Vec<Test>> {
    let mut suites = Suites::default();
    let mut tests = BTreeMap::new();
    for given in paths {
        let top = fs::canonicalize(given).with_context(|| format!("cannot find '{}'", given.display()))?;
        let fallback = top.parent().filter(|_| !top.is_dir()).unwrap_or(&top);
        let mut walk = WalkDir::new(&top).follow_links(true).into_iter();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Err(error) if error.loop_ancestor().is_some() || error.path().is_some_and(|it| !it.exists()) => {
                    continue;
                }
                entry => entry?,
            };
            if entry.depth() == 0 && entry.file_type().is_dir() {
                continue;
            }
            let suite = suites.of(entry.path().parent().unwrap_or(fallback), fallback)?;
            let is_wanted = entry.depth() == 0 || is_wanted(&entry, &suite.config);
            if entry.file_type().is_dir() && !is_wanted {
                walk.skip_current_dir();
            } else if entry.file_type().is_file() && is_wanted {
                let parts = entry.path().strip_prefix(&suite.root)?.iter().map(|part| part.to_string_lossy());
                let name = parts.collect::<Vec<_>>().join("/");
                tests.entry(entry.path().to_owned()).or_insert(Test { suite, path: entry.into_path(), name });
            }
        }
    }
    Ok(tests.into_values().collect())
}

fn is_wanted(entry: &DirEntry, config: &Config) -> bool {
    let name = entry.file_name().to_string_lossy();
    let has_suffix = config.suffixes.iter().any(|suffix| name.ends_with(suffix));
    !name.starts_with('.')
        && !config.excludes.iter().any(|it| *it == name)
        && (has_suffix || entry.file_type().is_dir())
}
