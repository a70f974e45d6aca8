//! An index of a tree's words. It never supplies a result: it only names files that need not be read.
//!
//! Each file is known by a fingerprint of its path and status, so one that has changed is simply unknown, and is read.

mod archive;
mod part;
mod segment;
mod shortlist;
mod update;

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use etcetera::BaseStrategy;
pub(crate) use shortlist::Scoped;
pub use shortlist::Shortlist;
use twox_hash::XxHash3_64;
pub use update::Progress;

use crate::folder::Status;

/// The place of an index, which may not exist yet.
#[derive(Clone, PartialEq, Debug)]
pub struct Index {
    pub file: PathBuf,
    /// The folder that it is of, without links in its path.
    pub root: PathBuf,
}

#[derive(Debug)]
pub struct IndexError(String);

impl fmt::Display for IndexError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for IndexError {}

impl From<io::Error> for IndexError {
    fn from(error: io::Error) -> IndexError {
        IndexError(error.to_string())
    }
}

impl Index {
    /// Where the user's indexes are kept.
    pub fn user_cache() -> Option<PathBuf> {
        Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("inbounds"))
    }

    pub fn of(cache: &Path, folder: &Path) -> io::Result<Index> {
        // The index of a folder that is gone can still be removed.
        Ok(Index::at(cache, &fs::canonicalize(folder).or_else(|_| std::path::absolute(folder))?))
    }

    /// The index of a folder, or of the nearest one around it that has one.
    pub fn covering(cache: &Path, folder: &Path) -> Option<Index> {
        let folder = fs::canonicalize(folder).ok().filter(|folder| folder.is_dir())?;
        folder.ancestors().map(|root| Index::at(cache, root)).find(|index| index.file.exists())
    }

    /// Where this process writes the index until it is complete.
    pub fn partial_file(&self) -> PathBuf {
        self.file.with_extension(format!("{}.partial", std::process::id()))
    }

    /// Fails if the index is damaged or of another version.
    pub fn check(&self) -> Result<(), IndexError> {
        Ok(archive::read_segments(&self.file).map(drop)?)
    }

    fn at(cache: &Path, root: &Path) -> Index {
        let name = format!("{:016x}.index", XxHash3_64::oneshot(root.as_os_str().as_encoded_bytes()));
        Index { file: cache.join(name), root: root.to_owned() }
    }
}

/// `path` is relative to the index's root.
pub(crate) fn fingerprint(path: &[u8], status: Status) -> u64 {
    let numbers = [status.size, status.inode, status.modified as u64, status.changed as u64].map(u64::to_le_bytes);
    XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(path), numbers.as_flattened())
}
