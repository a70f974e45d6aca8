//! Finds tests, and the configuration that each belongs to.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use crate::lit::{self, LitConfig, LitOptions};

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
    /// If this is there, it holds in place of `config`.
    pub(crate) lit: Option<LitConfig>,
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
        let suite = Arc::new(Suite { name, root: root.to_owned(), config, lit: None });
        self.0.insert(folder.to_owned(), suite.clone());
        Ok(suite)
    }
}

/// The tests in and below the paths, sorted and each once. A file named outright is a test whatever its suffix.
/// Without `lit`, the configuration files of that are not looked at.
pub fn discover(paths: &[PathBuf], lit: Option<&LitOptions>) -> Result<Vec<Test>> {
    let mut suites = Suites::default();
    let mut tests = BTreeMap::new();
    let is_for_lit = |folder: &Path| lit.is_some() && !folder.join(CONFIG_FILE).is_file() && lit::is_suite(folder);
    let mut for_lit = Vec::new();
    for given in paths {
        // A path in a build tree need not exist, since it stands for one among the sources.
        let place = resolved(given)?;
        let root = place.ancestors().find(|folder| folder.join(CONFIG_FILE).is_file() || is_for_lit(folder));
        if root.is_some_and(is_for_lit) {
            for_lit.push(place);
            continue;
        }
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
            } else if entry.file_type().is_dir() && is_for_lit(entry.path()) {
                walk.skip_current_dir();
                for_lit.push(entry.into_path());
            } else if entry.file_type().is_file() && is_wanted {
                let parts = entry.path().strip_prefix(&suite.root)?.iter().map(|part| part.to_string_lossy());
                let name = parts.collect::<Vec<_>>().join("/");
                tests.entry((entry.path().to_owned(), suite.name.clone())).or_insert(Test {
                    suite,
                    path: entry.into_path(),
                    name,
                });
            }
        }
    }
    if let (Some(options), [_, ..]) = (lit, &for_lit[..]) {
        let found = lit::discover(&for_lit, options)?;
        tests.extend(found.into_iter().map(|test| ((test.path.clone(), test.suite.name.clone()), test)));
    }
    Ok(tests.into_values().collect())
}

/// An absolute path without `..`. The links within it stay if it has none, as lit leaves them.
fn resolved(path: &Path) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path).with_context(|| format!("cannot find '{}'", path.display()))?.components() {
        if part == std::path::Component::ParentDir {
            resolved = fs::canonicalize(&resolved).unwrap_or(resolved);
            resolved.pop();
        } else {
            resolved.push(part);
        }
    }
    Ok(resolved)
}

fn is_wanted(entry: &DirEntry, config: &Config) -> bool {
    let name = entry.file_name().to_string_lossy();
    let has_suffix = config.suffixes.iter().any(|suffix| name.ends_with(suffix));
    !name.starts_with('.')
        && !config.excludes.iter().any(|it| *it == name)
        && (has_suffix || entry.file_type().is_dir())
}
