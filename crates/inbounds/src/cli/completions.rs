//! `inbounds completions`: the script with which a shell completes subcommands and flags.

use std::process::ExitCode;

use anyhow::Result;

use super::files;

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, mut command: clap::Command) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "inbounds", &mut script);
    files::write_stdout(&script)?;
    Ok(ExitCode::SUCCESS)
}
