//! Accepts the flags by which old releases name passes.

use std::ffi::OsString;

use inbounds_drivers::legacy::modernize;

/// For arguments that have been through [`crate::cli::llvm_style::normalize`].
pub fn modernize_command(command: &clap::Command, args: Vec<OsString>) -> anyhow::Result<Vec<OsString>> {
    let is_unknown = |arg: &OsString| {
        let name = arg.to_str().and_then(|arg| arg.strip_prefix("--")).filter(|name| !name.contains('='));
        name.is_some_and(|name| crate::cli::llvm_style::find(command, name).is_none())
    };
    let texts: Option<Vec<&str>> =
        args.iter().any(is_unknown).then(|| args.iter().map(|arg| arg.to_str()).collect()).flatten();
    let Some(modern) = texts.and_then(|texts| modernize(&texts)) else { return Ok(args) };
    if modern.iter().filter(|arg| arg.starts_with("--passes=") || arg.starts_with("-p=")).count() > 1 {
        anyhow::bail!("passes cannot be named both by flags and in -passes");
    }
    Ok(modern.into_iter().map(OsString::from).collect())
}
