//! Compiles the bitcode in a library's archive.

use std::io::Cursor;
use std::path::Path;

use anyhow::Result;
use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use object::read::archive::ArchiveFile;

use super::objects::Unit;
use crate::files;
use crate::ir::is_bitcode;

/// How rustc's own members end. The others are bundled libraries, which stay as they are.
pub const OBJECT_SUFFIX: &str = ".rcgu.o";

pub fn compile_members(path: &Path, unit: &Unit) -> Result<()> {
    let old = files::read(path)?;
    let mut members = Vec::new();
    for member in ArchiveFile::parse(&*old)?.members() {
        let member = member?;
        let name = String::from_utf8_lossy(member.name()).into_owned();
        let contents = member.data(&*old)?;
        if !name.ends_with(OBJECT_SUFFIX) || !is_bitcode(contents) {
            members.push(NewArchiveMember::new(contents, &DEFAULT_OBJECT_READER, name));
            continue;
        }
        for (name, object) in [name.clone(), format!("llvm-{name}")].into_iter().zip(unit.compile(contents)?) {
            members.push(NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, name));
        }
    }
    let mut new = Cursor::new(Vec::new());
    write_archive_to_stream(&mut new, &members, ArchiveKind::Gnu, false, None)?;
    files::write(path, new.get_ref())
}
