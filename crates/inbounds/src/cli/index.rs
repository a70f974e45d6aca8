//! `inbounds index`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use inbounds_drivers::interrupt::Temporary;
use inbounds_search::{Index, IndexError, Progress};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use super::files;
use super::threads::{Threads, with_threads};

#[derive(clap::Args)]
pub struct Args {
    /// The folder. Searches in it, or in any folder below it, then use the index
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Delete the folder's index
    #[arg(long)]
    remove: bool,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let cache = Index::user_cache().context("cannot find the user's cache folder; set XDG_CACHE_HOME")?;
    let name = args.folder.display();
    let index = Index::of(&cache, &args.folder).with_context(|| format!("cannot read '{name}'"))?;
    if args.remove {
        std::fs::remove_file(&index.file).with_context(|| format!("cannot remove the index of '{name}'"))?;
        return Ok(ExitCode::SUCCESS);
    }
    let done = with_threads(args.threads.count(), || {
        update(&index).with_context(|| format!("cannot index '{name}' into '{}'", index.file.display()))
    })?;
    let Progress { files, new_files, new_bytes, .. } = done;
    let size = HumanBytes(index.file.metadata()?.len());
    let text = format!(
        "Files: {files}, of which new or changed: {new_files} ({})\nIndex: {} ({size})\n",
        HumanBytes(new_bytes),
        index.file.display()
    );
    files::write_stdout(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn update(index: &Index) -> Result<Progress, IndexError> {
    let style =
        ProgressStyle::with_template("Indexing {bar:30} {bytes}/{total_bytes}, {eta} left").expect("a valid template");
    let bar = ProgressBar::new(0).with_style(style);
    let _partial = Temporary::at(index.partial_file());
    let result = index.update(|progress| {
        bar.set_length(progress.new_bytes);
        bar.set_position(progress.bytes_read);
    });
    bar.finish_and_clear();
    result
}

/// Rebuilds an index that cannot be used, and tries again. If that fails too, the caller does without.
pub fn repairing<T>(index: &Index, open: impl Fn(&Index) -> Result<T, IndexError>) -> Option<T> {
    let tell = |kind: &str, what: &str, cause: IndexError| {
        files::write_stderr(
            format!("inbounds: {kind}: {what} the index of '{}': {cause}\n", index.root.display()).as_bytes(),
        )
    };
    let rebuilt = |cause| {
        tell("note", "rebuilding", cause);
        update(index).and_then(|_| open(index))
    };
    open(index).or_else(rebuilt).map_err(|cause| tell("warning", "cannot rebuild", cause)).ok()
}
