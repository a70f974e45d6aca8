use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{self, AtFlags, Dir, FileType, Mode, OFlags, Stat};

use super::{Listing, Status};

pub struct Folder(OwnedFd);

const READ: OFlags = OFlags::RDONLY.union(OFlags::CLOEXEC);

#[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
fn status(stat: Stat) -> Status {
    let time = |seconds: i64, nanoseconds: i64| seconds.saturating_mul(1_000_000_000).saturating_add(nanoseconds);
    Status {
        size: stat.st_size as u64,
        inode: stat.st_ino as u64,
        modified: time(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
        changed: time(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
    }
}

fn is_folder(kind: FileType) -> Option<bool> {
    matches!(kind, FileType::RegularFile | FileType::Directory).then_some(kind == FileType::Directory)
}

impl Folder {
    pub fn open(path: &Path) -> io::Result<Folder> {
        Ok(Folder(fs::open(path, READ | OFlags::DIRECTORY, Mode::empty())?))
    }

    pub fn folder(&self, name: &[u8]) -> io::Result<Folder> {
        Ok(Folder(fs::openat(&self.0, name, READ | OFlags::DIRECTORY | OFlags::NOFOLLOW, Mode::empty())?))
    }

    /// Does not wait if a pipe has taken the file's place since it was listed.
    pub fn file(&self, name: &[u8]) -> io::Result<File> {
        Ok(fs::openat(&self.0, name, READ | OFlags::NOFOLLOW | OFlags::NONBLOCK, Mode::empty())?.into())
    }

    pub fn status(&self) -> io::Result<Status> {
        Ok(status(fs::fstat(&self.0)?))
    }

    pub fn status_of(&self, name: &[u8]) -> io::Result<Status> {
        Ok(status(fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?))
    }

    /// `None` for what is neither a folder nor a regular file.
    pub fn is_folder(&self, name: &[u8]) -> io::Result<Option<bool>> {
        Ok(is_folder(FileType::from_raw_mode(fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode)))
    }

    pub fn list(&self) -> io::Result<Listing> {
        let mut entries = Vec::new();
        for entry in Dir::read_from(&self.0)? {
            let entry = entry?;
            let name = entry.file_name().to_bytes();
            let kind = match entry.file_type() {
                FileType::Unknown => self.is_folder(name).unwrap_or(Some(false)),
                kind => is_folder(kind),
            };
            entries.extend(kind.map(|is_folder| (name.to_vec(), is_folder)));
        }
        Ok(Listing::new(entries))
    }
}
