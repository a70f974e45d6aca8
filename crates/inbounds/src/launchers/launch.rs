//! What the small programs beside `inbounds` do: they run one of its subcommands.

use std::ffi::OsString;
use std::process::{Command, ExitCode};

pub fn launch(subcommand: &str, arguments: impl Iterator<Item = OsString>) -> ExitCode {
    let name = format!("inbounds{}", std::env::consts::EXE_SUFFIX);
    let program = std::env::current_exe().map_or(name.clone().into(), |this| this.with_file_name(name));
    let mut command = Command::new(&program);
    command.arg(subcommand).args(arguments);
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => return ExitCode::from(status.code().unwrap_or(1) as u8),
        Err(error) => error,
    };
    eprintln!("inbounds {subcommand}: error: cannot run '{}': {error}", program.display());
    ExitCode::FAILURE
}
