//! `inbounds migrate`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use inbounds_drivers::migrate::{Migration, Mode, Summary};
use inbounds_ir::Release;

use super::threads::with_threads;
use super::{files, opt};

#[derive(clap::Args)]
pub struct Args {
    /// Test files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The release of LLVM to convert to, from 3.0 to 22
    #[arg(long, value_name = "N")]
    dialect: Release,
    /// Report what would happen, and change no file
    #[arg(long)]
    check: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let opt = <opt::Args as clap::Args>::augment_args(clap::Command::new("opt"));
    let opt_options = opt.get_arguments().filter_map(clap::Arg::get_long).map(str::to_owned).collect();
    let migration = with_threads(None, || Migration::plan(&args.paths, args.dialect, opt_options))?;
    let mode = if args.check { Mode::DryRun } else { Mode::InPlace };
    let Summary { files, changed, refused, need_attention } = migration.apply(mode)?;
    let summary =
        format!("{files} files: {changed} changed, {refused} cannot be converted, {need_attention} need attention\n");
    files::write_stdout(summary.as_bytes())?;
    Ok(ExitCode::from(u8::from(refused + need_attention > 0 || (args.check && changed > 0))))
}
