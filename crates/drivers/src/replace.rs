//! Gives a file new contents once they are complete, and changes nothing else about it.
//!
//! A new file that is renamed over the old one does that in one step. Where that would lose hard links, the owner or an
//! access list, or where the folder takes no new file, the contents are gathered first and then written into the old one.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::interrupt::{self, Temporary};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = match fs::metadata(path) {
        Ok(metadata) => metadata,
        Err(error) if error.kind() == ErrorKind::NotFound => return create(&follow_links(path)?, fill),
        Err(error) => return Err(error),
    };
    // `/dev/stdout` may lead to a regular file, whose other writers would not follow a rename.
    let names_a_descriptor = path.starts_with("/dev/fd") || path.parent() == Some(Path::new("/dev"));
    if names_a_descriptor || !existing.is_file() {
        return fill(&mut OpenOptions::new().append(true).open(path)?);
    }
    // The system would let root write to it.
    if existing.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    let mut old = OpenOptions::new().write(true).open(path)?;
    let target = follow_links(path)?;
    let Some((mut file, temporary)) = stand_in(&old, &existing, &target) else {
        let mut contents = Vec::new();
        fill(&mut contents)?;
        return overwrite(&mut old, &contents);
    };
    fill(&mut file)?;
    // A file that is mounted on its own, as containers do, cannot be renamed over.
    fs::rename(temporary.path(), &target).or_else(|_| overwrite(&mut old, &fs::read(temporary.path())?))
}

/// The file that writing to `path` reaches, which need not exist.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.set_file_name(target);
    }
    Ok(path)
}

fn create(target: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let (mut file, temporary) = beside(target, &mut OpenOptions::new())?;
    fill(&mut file)?;
    fs::rename(temporary.path(), target)
}

fn beside(target: &Path, options: &mut OpenOptions) -> io::Result<(File, Temporary)> {
    let folder = target.parent().unwrap_or(target);
    options.write(true).create_new(true);
    Temporary::create(|| Ok(tempfile::Builder::new().make_in(folder, |name| options.open(name))?.keep()?))
}

/// An empty file that differs from `old` only in its name and its contents, if there can be one.
#[cfg(unix)]
fn stand_in(old: &File, metadata: &Metadata, target: &Path) -> Option<(File, Temporary)> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};

    if metadata.nlink() > 1 || has_extended_attributes(old) {
        return None;
    }
    let (file, temporary) = beside(target, OpenOptions::new().mode(0o600)).ok()?;
    // The folder may have handed down an access list.
    if has_extended_attributes(&file) {
        return None;
    }
    fchown(&file, Some(metadata.uid()), Some(metadata.gid())).ok()?;
    file.set_permissions(metadata.permissions()).ok()?;
    Some((file, temporary))
}

/// Links and access lists are not known here, so the old file always stays.
#[cfg(not(unix))]
fn stand_in(_: &File, _: &Metadata, _: &Path) -> Option<(File, Temporary)> {
    None
}

/// Security labels do not count, since the system gives one to every file.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn has_extended_attributes(file: &File) -> bool {
    let mut names = [0; 1024];
    match rustix::fs::flistxattr(file, &mut names[..]) {
        Ok(length) => names[..length].split_inclusive(|&byte| byte == 0).any(|name| !name.starts_with(b"security.")),
        Err(error) => error == rustix::io::Errno::RANGE,
    }
}

#[cfg(all(unix, not(any(target_os = "linux", target_os = "macos"))))]
fn has_extended_attributes(_: &File) -> bool {
    false
}

fn overwrite(file: &mut File, contents: &[u8]) -> io::Result<()> {
    let _uninterrupted = interrupt::hold();
    let old_length = file.metadata()?.len();
    let (start, rest) = contents.split_at(contents.len().min(old_length as usize));
    // The file grows first, so that a full disk finds the old contents whole.
    file.seek(SeekFrom::End(0))?;
    if let Err(error) = file.write_all(rest) {
        file.set_len(old_length)?;
        return Err(error);
    }
    file.rewind()?;
    file.write_all(start)?;
    file.set_len(contents.len() as u64)
}
