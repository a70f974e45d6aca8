//! The members of an archive, as `ar` and `llvm-ar` write it.

use std::path::Path;

use anyhow::{Context, Result};
use object::read::archive::ArchiveFile;

use crate::files;

pub struct Member {
    /// `archive(member)`
    pub name: String,
    pub contents: Vec<u8>,
}

pub fn is_archive(contents: &[u8]) -> bool {
    contents.starts_with(&object::archive::MAGIC) || contents.starts_with(&object::archive::THIN_MAGIC)
}

/// Those of a thin archive are read from the files that it names, which are relative to its own folder.
pub fn members(path: &Path, contents: &[u8]) -> Result<Vec<Member>> {
    let own_name = files::input_name(path);
    let damaged = || format!("'{own_name}' is a damaged archive");
    let archive = ArchiveFile::parse(contents).with_context(damaged)?;
    let mut members = Vec::new();
    for member in archive.members() {
        let member = member.with_context(damaged)?;
        let name = String::from_utf8_lossy(member.name());
        let contents = match member.is_thin() {
            true => files::read(&path.with_file_name(".").join(&*name))?,
            false => member.data(contents).with_context(damaged)?.to_vec(),
        };
        members.push(Member { name: format!("{own_name}({name})"), contents });
    }
    Ok(members)
}
