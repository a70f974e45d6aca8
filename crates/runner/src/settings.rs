//! How tests are to be run.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::Result;

/// How each test's CHECK lines are rewritten before it runs.
#[derive(Clone, Copy)]
pub struct Update {
    pub scope: Scope,
    /// Replaces the contents of a file.
    pub replace: fn(&Path, &[u8]) -> Result<()>,
}

/// Which functions get new checks.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Those that have checks, unless any of these are hand-written.
    Existing,
    /// All, unless that would replace hand-written checks.
    Generated,
    All,
}

pub struct Settings {
    /// The `inbounds` program, which provides `opt` and `FileCheck`.
    pub executable: PathBuf,
    pub tool_folders: Vec<PathBuf>,
    pub features: Vec<String>,
    pub workers: NonZeroUsize,
    pub timeout: Option<Duration>,
    pub update: Option<Update>,
    /// Once set, the running tests are stopped, and no further one starts or is reported.
    pub interrupted: Arc<AtomicBool>,
}
