//! Reading inputs and writing outputs, where `-` names a standard stream.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The name of an input in diagnostics.
pub fn input_name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read_stdin = || {
        let mut bytes = Vec::with_capacity(1 << 16);
        io::stdin().lock().read_to_end(&mut bytes).map(|_| bytes)
    };
    if is_standard_stream(path) { read_stdin() } else { fs::read(path) }
        .with_context(|| format!("cannot read '{}'", input_name(path)))
}

/// The same bytes. A large file is mapped, since clearing pages and copying into them costs a thirtieth of `-O2`.
#[expect(unsafe_code, reason = "a mapping is only as stable as its file")]
pub fn view(path: &Path) -> Result<Box<dyn AsRef<[u8]>>> {
    const LEAST_MAPPED: u64 = 512 << 10;
    if is_standard_stream(path) || !fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() >= LEAST_MAPPED) {
        return Ok(Box::new(read(path)?));
    }
    // SAFETY: as with any compiler, an input must not be rewritten while it is read. Our own outputs replace their files.
    let map = fs::File::open(path).and_then(|file| unsafe { memmap2::MmapOptions::new().populate().map(&file) });
    // Not every file system can map.
    Ok(if let Ok(map) = map { Box::new(map) } else { Box::new(read(path)?) })
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |out| out.write_all(bytes))
}

/// Writes to standard output or a device, or replaces a regular file once its new contents are complete.
/// A reader that has gone away, as `head` does, is not an error.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    if !is_standard_stream(path) {
        return replace(path, fill).with_context(|| format!("cannot write '{}'", path.display()));
    }
    let mut stdout = io::stdout().lock();
    match fill(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn write_stdout(bytes: &[u8]) -> Result<()> {
    write(Path::new("-"), bytes)
}

/// Unlike `eprint!`, never panics: there is nowhere left to report a failure.
pub fn write_stderr(bytes: &[u8]) {
    let _ = io::stderr().write_all(bytes);
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // `/dev/stdout` may lead to a regular file, whose other writers would not follow a rename.
    let names_a_descriptor = path.starts_with("/dev/fd") || path.parent() == Some(Path::new("/dev"));
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file() || names_a_descriptor) {
        return fill(&mut fs::OpenOptions::new().append(true).open(path)?);
    }
    // A symbolic link stays, and what it points to is replaced.
    let target = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let folder = target.parent().unwrap_or(&target);
    let mut partial = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    fill(&mut partial)?;
    if let Some(metadata) = existing {
        partial.as_file().set_permissions(metadata.permissions())?;
    }
    partial.persist(&target)?;
    Ok(())
}
