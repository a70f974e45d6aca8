//! An open folder, through which its entries are reached without following links.
//!
//! With an index, nearly all of a search is asking whether files have changed. Asking by the folder's handle, and
//! not listing a folder that is as it was, is what the crates that walk trees cannot do.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod system;

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

pub use system::Folder;

/// The names in a folder, without links, devices and hidden entries. Each list is sorted, and a NUL ends each name.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Listing {
    pub files: Vec<u8>,
    pub folders: Vec<u8>,
}

impl Listing {
    fn new(mut entries: Vec<(Vec<u8>, bool)>) -> Listing {
        entries.sort_unstable();
        let mut listing = Listing::default();
        for (name, is_folder) in entries.iter().filter(|entry| !entry.0.starts_with(b".")) {
            let list = if *is_folder { &mut listing.folders } else { &mut listing.files };
            list.extend_from_slice(name);
            list.push(0);
        }
        listing
    }
}

pub fn names(mut list: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (name, rest) = list.split_at(memchr::memchr(0, list)?);
        list = &rest[1..];
        Some(name)
    })
}

/// What a write to a file changes.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Status {
    pub size: u64,
    pub inode: u64,
    /// In nanoseconds since 1970. Users can set this time, but not the next.
    pub modified: i64,
    pub changed: i64,
}

pub enum Entry {
    File(File),
    Folder { folders: Vec<Vec<u8>>, files: Vec<Vec<u8>> },
}

/// Opens only what a search of `root` would reach: no link, no device and nothing hidden, which rules out `..` too.
pub fn open_within(root: &Path, path: &[u8]) -> io::Result<Entry> {
    let mut steps = path.split(|&byte| byte == b'/').filter(|step| !step.is_empty()).peekable();
    let mut folder = Folder::open(root)?;
    while let Some(name) = steps.next() {
        let is_refused = name.starts_with(b".") || (cfg!(windows) && name.iter().any(|byte| b"\\:".contains(byte)));
        match (!is_refused).then(|| folder.is_folder(name)).transpose()?.flatten() {
            Some(true) => folder = folder.folder(name)?,
            Some(false) if steps.peek().is_none() => return Ok(Entry::File(folder.file(name)?)),
            _ => return Err(ErrorKind::NotFound.into()),
        }
    }
    let Listing { folders, files } = folder.list()?;
    Ok(Entry::Folder {
        folders: names(&folders).map(Vec::from).collect(),
        files: names(&files).map(Vec::from).collect(),
    })
}
