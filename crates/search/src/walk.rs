//! The folders of a tree in a fixed order: each before those within it, and siblings by name.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use crate::folder::{Folder, Listing, names};

pub const MAX_FILE_BYTES: u64 = 2 << 30;

pub struct Visit {
    /// Relative to the root. Unless it is empty, it ends with `/`.
    pub path: Vec<u8>,
    pub folder: Folder,
    pub listing: Listing,
}

/// The path of a folder, and why it cannot be read.
type Unreadable = (Vec<u8>, io::Error);

pub struct Walk {
    root: Option<io::Result<Folder>>,
    /// The open folders, and where the next name starts in the `folders` of each.
    open: Vec<(Arc<Visit>, usize)>,
}

impl Walk {
    pub fn new(root: &Path) -> Walk {
        Walk { root: Some(Folder::open(root)), open: Vec::new() }
    }

    /// `list` gets a folder and its path.
    pub fn next(
        &mut self,
        list: impl FnOnce(&Folder, &[u8]) -> io::Result<Listing>,
    ) -> Option<Result<Arc<Visit>, Unreadable>> {
        let (path, folder) = loop {
            if let Some(root) = self.root.take() {
                break (Vec::new(), root);
            }
            let (parent, next) = self.open.last_mut()?;
            if let Some(name) = names(&parent.listing.folders[*next..]).next() {
                *next += name.len() + 1;
                break ([&parent.path, name, b"/"].concat(), parent.folder.folder(name));
            }
            self.open.pop();
        };
        Some(match folder.and_then(|folder| Ok((list(&folder, &path)?, folder))) {
            Ok((listing, folder)) => {
                let visit = Arc::new(Visit { path, folder, listing });
                self.open.push((visit.clone(), 0));
                Ok(visit)
            }
            Err(error) => Err((path, error)),
        })
    }
}

/// Room for the contents of one file after another.
#[derive(Default)]
pub struct Buffer(Vec<u8>);

impl Buffer {
    /// Most files fit this, and then take two system calls.
    const USUAL: usize = 64 << 10;

    /// The contents, or as much as shows that `is_wanted` is false for their start.
    /// The error is `FileTooLarge` if there are more than `most` bytes.
    pub fn read(&mut self, mut file: File, most: u64, is_wanted: impl Fn(&[u8]) -> bool) -> io::Result<&[u8]> {
        let most = most.min(MAX_FILE_BYTES);
        let too_large = || {
            let cause = format!("the file is larger than the limit of {} GiB", MAX_FILE_BYTES >> 30);
            io::Error::new(io::ErrorKind::FileTooLarge, cause)
        };
        self.0.resize(Self::USUAL, 0);
        let mut length = 0;
        while length < Self::USUAL {
            match file.read(&mut self.0[length..]) {
                Ok(0) => break,
                Ok(count) => length += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        if length == Self::USUAL && is_wanted(&self.0) {
            let size = Some(file.metadata()?.len()).filter(|&size| size <= most).ok_or_else(too_large)?;
            self.0.reserve((size as usize).saturating_sub(length) + 1);
            length += file.take(most).read_to_end(&mut self.0)?;
        }
        if length as u64 > most { Err(too_large()) } else { Ok(&self.0[..length]) }
    }
}
