//! Writes what `dot-cfg` has drawn, one file for each function.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use inbounds_passes::Drawing;

use crate::cli::files;

/// Leaves room for a prefix within the 255 bytes that file systems allow.
const LONGEST_NAME: usize = 200;

#[derive(clap::Args)]
#[group(id = "drawings")]
pub struct Args {
    /// Let dot-cfg write PREFIX.NAME.dot instead of .NAME.dot
    #[arg(long, value_name = "PREFIX")]
    cfg_dot_filename_prefix: Option<OsString>,
    /// Let dot-cfg write only the functions whose names contain this
    #[arg(long, value_name = "TEXT")]
    cfg_func_name: Option<String>,
}

/// Different functions get different names, none of which leaves the folder or needs an escape in a terminal.
fn safe_name(drawing: &Drawing) -> String {
    let spell = |&byte: &u8| match byte {
        b'_' | b'.' | b'-' | b'$' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    match &drawing.function[..] {
        [] => format!("@{}", drawing.printed_name),
        name => name.iter().map(spell).collect(),
    }
}

pub fn write(args: &Args, drawings: &[Drawing]) -> Result<()> {
    let wanted = args.cfg_func_name.as_deref().unwrap_or_default();
    let mut shortened = HashMap::new();
    for drawing in drawings.iter().filter(|drawing| String::from_utf8_lossy(&drawing.function).contains(wanted)) {
        let mut name = safe_name(drawing);
        if name.len() > LONGEST_NAME {
            let next = shortened.len() + 1;
            name = format!("{}~{}", &name[..LONGEST_NAME], shortened.entry(&drawing.function).or_insert(next));
        }
        let mut path = args.cfg_dot_filename_prefix.clone().unwrap_or_default();
        path.push(format!(".{name}.dot"));
        files::write_stderr(format!("Writing '{}'...\n", path.display()).as_bytes());
        files::write(Path::new(&path), drawing.dot.as_bytes())?;
    }
    Ok(())
}
