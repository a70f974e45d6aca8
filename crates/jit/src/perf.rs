//! The file from which `perf` takes the names of code that is in no file.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::LazyLock;

use crate::Result;

pub static IS_WANTED: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("INBOUNDS_PERF_MAP").is_some_and(|value| !value.is_empty() && value != "0"));

/// Appends the address, the size and the name of each function.
pub fn record<'a>(functions: impl Iterator<Item = (usize, usize, &'a [u8])>) -> Result<()> {
    let line = |(address, size, name): (usize, usize, &[u8])| format!("{address:x} {size:x} {}\n", name.escape_ascii());
    let lines: String = functions.map(line).collect();
    // `perf` looks nowhere else.
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let append = || -> io::Result<()> {
        let mut file =
            File::options().create(true).append(true).mode(0o600).custom_flags(libc::O_NOFOLLOW).open(&path)?;
        file.write_all(lines.as_bytes())
    };
    append().map_err(|error| format!("cannot write '{path}': {error}"))
}
