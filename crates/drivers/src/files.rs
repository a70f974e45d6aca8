//! Reading inputs and writing outputs, where `-` names a standard stream.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::replace::{follow_links, replace};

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

/// A list of words or names, whatever its byte order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read(path)?;
    Ok(String::from_utf8_lossy(&inbounds_encoding::to_utf8(&bytes)).trim_start_matches('\u{feff}').to_owned())
}

/// The same bytes as [`read`] gives. A large file is mapped, since clearing pages and copying into them costs a thirtieth of `-O2`.
#[expect(unsafe_code, reason = "a mapping is only as stable as its file")]
pub fn view(path: &Path) -> Result<Box<dyn AsRef<[u8]>>> {
    const LEAST_MAPPED: u64 = 512 << 10;
    if is_standard_stream(path) || !fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() >= LEAST_MAPPED) {
        return Ok(Box::new(read(path)?));
    }
    // SAFETY: as with any compiler, an input must not be rewritten while it is read.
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

/// Whether two names lead to one regular file, which need not exist yet.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    if a.is_file() && b.is_file() {
        return same_file::is_same_file(a, b).unwrap_or(false);
    }
    let future_place = |path: &Path| {
        let target = follow_links(path).ok()?;
        Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?))
    };
    !a.exists() && future_place(a).is_some_and(|place| Some(place) == future_place(b))
}
