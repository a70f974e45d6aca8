//! Suites that are configured for lit. Their files are programs, so Python evaluates them, once for a whole run.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use fancy_regex::Regex;
use serde::Deserialize;

use crate::suite::Config;
use crate::{Suite, Test};

const SUITE_FILES: [&str; 4] = ["lit.site.cfg.py", "lit.site.cfg", "lit.cfg.py", "lit.cfg"];

macro_rules! embedded {
    ($($path:literal)*) => { [$(($path, include_str!(concat!("python/", $path)))),*] };
}

/// The script, and the modules that configuration files import. So lit need not be installed.
const PYTHON_FILES: [(&str, &str); 9] = embedded!(
    "discover.py" "lit/__init__.py" "lit/formats.py" "lit/util.py" "lit/LitConfig.py" "lit/TestingConfig.py"
    "lit/llvm/__init__.py" "lit/llvm/config.py" "lit/llvm/subst.py"
);

/// How configuration files are evaluated.
pub struct LitOptions {
    pub python: PathBuf,
    /// `lit_config.params`
    pub parameters: BTreeMap<String, String>,
    pub tool_folders: Vec<PathBuf>,
}

/// What holds for the tests of one folder.
#[derive(Deserialize)]
pub(crate) struct LitConfig {
    name: String,
    source_root: PathBuf,
    exec_root: PathBuf,
    /// The name of a test format other than `ShTest`.
    pub foreign_format: Option<String>,
    pub is_unsupported: bool,
    pub features: Vec<String>,
    pub limit_to_features: Vec<String>,
    /// All of it.
    pub environment: BTreeMap<String, String>,
    pub substitutions: Vec<Substitution>,
    pub expansion_limit: Option<usize>,
    pub preamble: Vec<String>,
    pub uses_bash: bool,
    pub has_pipefail: bool,
    pub retries: u16,
    /// In seconds, or 0.
    pub timeout: u64,
}

#[derive(Deserialize)]
#[serde(try_from = "[String; 3]")]
pub(crate) struct Substitution {
    /// The pattern as the configuration has it.
    pub name: String,
    pub pattern: Regex,
    pub replacement: String,
}

impl TryFrom<[String; 3]> for Substitution {
    type Error = String;

    fn try_from([name, pattern, replacement]: [String; 3]) -> Result<Substitution, String> {
        let pattern = Regex::new(&pattern).map_err(|error| format!("in the substitution '{name}': {error}"))?;
        Ok(Substitution { name, pattern, replacement })
    }
}

impl LitConfig {
    /// Where a test starts: its place in the build tree.
    pub fn working_folder(&self, test: &Test) -> PathBuf {
        self.exec_root.join(test.name.rsplit_once('/').map_or("", |parts| parts.0)).components().collect()
    }
}

pub(crate) fn is_suite(folder: &Path) -> bool {
    SUITE_FILES.iter().any(|name| folder.join(name).is_file())
}

/// Each path is absolute, and in a folder that [`is_suite`] or below one.
pub(crate) fn discover(paths: &[PathBuf], options: &LitOptions) -> Result<Vec<Test>> {
    #[derive(Deserialize)]
    struct Group {
        config: LitConfig,
        tests: Vec<String>,
    }

    let scratch = tempfile::tempdir().context("cannot make a scratch folder")?;
    fs::create_dir_all(scratch.path().join("lit/llvm"))?;
    PYTHON_FILES.iter().try_for_each(|(name, text)| fs::write(scratch.path().join(name), text))?;
    let tools = options.tool_folders.iter().map(std::path::absolute).collect::<Result<Vec<_>, _>>()?;
    let request = BTreeMap::from([
        ("paths", serde_json::to_value(paths)?),
        ("tools", serde_json::to_value(tools)?),
        ("parameters", serde_json::to_value(&options.parameters)?),
    ]);
    let exchange = scratch.path().join("exchange.json");
    fs::write(&exchange, serde_json::to_vec(&request)?)?;

    let mut python = Command::new(&options.python);
    python
        .arg("-B")
        .arg(scratch.path().join("discover.py"))
        .arg(&exchange)
        .stdin(Stdio::null())
        .stdout(std::io::stderr());
    let status = python.status().with_context(|| {
        format!("a suite with lit's configuration needs Python; cannot run '{}'", options.python.display())
    })?;
    ensure!(status.success(), "lit's configuration has failed; --ignore-lit-config runs the tests without it");

    let groups: Vec<Group> = serde_json::from_slice(&fs::read(exchange)?).context("cannot use lit's configuration")?;
    let mut tests = Vec::new();
    for Group { config, tests: names } in groups {
        let (name, root) = (config.name.clone(), config.source_root.clone());
        let suite = Arc::new(Suite { name, root, config: Config::default(), lit: Some(config) });
        tests.extend(names.into_iter().map(|name| Test { suite: suite.clone(), path: suite.root.join(&name), name }));
    }
    Ok(tests)
}
