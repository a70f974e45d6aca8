use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use bstr::ByteSlice;

use super::{Listing, Status};

pub struct Folder(PathBuf);

fn status(metadata: Metadata) -> io::Result<Status> {
    let modified = metadata.modified()?.duration_since(UNIX_EPOCH).map_err(io::Error::other)?.as_nanos() as i64;
    Ok(Status { size: metadata.len(), inode: 0, modified, changed: modified })
}

impl Folder {
    pub fn open(path: &Path) -> io::Result<Folder> {
        Ok(Folder(path.to_owned()))
    }

    pub fn folder(&self, name: &[u8]) -> io::Result<Folder> {
        Folder::open(&self.0.join(name.to_path_lossy()))
    }

    pub fn file(&self, name: &[u8]) -> io::Result<File> {
        File::open(self.0.join(name.to_path_lossy()))
    }

    pub fn status(&self) -> io::Result<Status> {
        status(fs::metadata(&self.0)?)
    }

    pub fn status_of(&self, name: &[u8]) -> io::Result<Status> {
        status(fs::symlink_metadata(self.0.join(name.to_path_lossy()))?)
    }

    /// `None` for what is neither a folder nor a regular file.
    pub fn is_folder(&self, name: &[u8]) -> io::Result<Option<bool>> {
        let kind = fs::symlink_metadata(self.0.join(name.to_path_lossy()))?.file_type();
        Ok((kind.is_file() || kind.is_dir()).then_some(kind.is_dir()))
    }

    pub fn list(&self) -> io::Result<Listing> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.0)? {
            let entry = entry?;
            let kind = entry.file_type()?;
            if kind.is_file() || kind.is_dir() {
                entries.push((entry.file_name().into_encoded_bytes(), kind.is_dir()));
            }
        }
        Ok(Listing::new(entries))
    }
}
