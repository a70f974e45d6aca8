//! `inbounds search`.

mod output;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use inbounds_search::{Budget, Event, Goal, Index, Options, Pattern, Query, Shortlist, search};

use super::threads::{Threads, with_threads};
use super::{files, index};
use output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// Words, with full:, refs:, defs:, path:, "phrases", *, ?, /regex/, AND, OR, NOT, +, - and parentheses
    #[arg(required_unless_present = "pattern")]
    query: Option<OsString>,
    /// Files and folders; - is standard input [default: .]
    paths: Vec<PathBuf>,
    /// Find instructions by their data flow, as in 'lshr (shl x, C), C'. All other arguments are then paths
    #[arg(long, allow_hyphen_values = true)]
    pattern: Option<String>,
    /// Print nothing, and stop at the first match
    #[arg(short, long)]
    quiet: bool,
    /// Read every file, even if there is an index
    #[arg(long)]
    no_index: bool,
    #[command(flatten)]
    output: output::Args,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Default)]
struct Tally {
    has_match: bool,
    has_failure: bool,
    /// Files in folders that had to be read as IR, and are none.
    invalid: usize,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    let (text, goal) = match (args.pattern.take(), args.query.take()) {
        (Some(text), first_path) => {
            args.paths.splice(..0, first_path.map(PathBuf::from));
            let pattern = Pattern::parse(&text).map_err(|error| {
                let hint = Pattern::suggest(&text).map_or_else(String::new, |it| format!("; did you mean `{it}`?"));
                anyhow!("in the pattern, {error}{hint}")
            })?;
            (text, Goal { query: None, pattern: Some(pattern) })
        }
        (None, text) => {
            let text = text.unwrap_or_default().into_string().ok().context("the query is not UTF-8")?;
            let query = Query::parse(&text).map_err(|error| anyhow!("in the query, {error}"))?;
            (text, Goal { query: Some(query), pattern: None })
        }
    };
    let is_one_file = matches!(&args.paths[..], [path] if !path.is_dir());
    let mut tally = Tally::default();
    with_threads(args.threads.count(), || {
        files::write_with(Path::new("-"), |out| {
            let mut output = Output::new(&args.output, &text, is_one_file, BufWriter::with_capacity(1 << 16, out));
            search_all(&args, &goal, &mut output, &mut tally).and_then(|()| output.flush())
        })
    })?;
    if tally.invalid > 0 && !args.quiet {
        files::write_stderr(
            format!("inbounds search: note: files left out as not valid IR: {}\n", tally.invalid).as_bytes(),
        );
    }
    let is_failure = tally.has_failure && !(args.quiet && tally.has_match);
    Ok(ExitCode::from(if is_failure { 2 } else { u8::from(!tally.has_match) }))
}

fn search_all(args: &Args, goal: &Goal, output: &mut Output<impl Write>, tally: &mut Tally) -> io::Result<()> {
    let cache = Index::user_cache().filter(|_| !args.no_index);
    let mut last: Option<(Index, Option<Shortlist>)> = None;
    let here = [PathBuf::new()];
    for path in if args.paths.is_empty() { &here } else { &args.paths[..] } {
        let (root, shown) = match path.to_str() {
            Some("") if args.paths.is_empty() => (Path::new("."), path.as_path()),
            Some("-") => (Path::new("/dev/stdin"), Path::new("<stdin>")),
            _ => (path.as_path(), path.as_path()),
        };
        if let Some((cache, query)) = cache.as_ref().zip(goal.query.as_ref())
            && let Some(found) =
                Index::covering(cache, root).filter(|found| last.as_ref().is_none_or(|last| last.0 != *found))
        {
            last = Some((found.clone(), index::repairing(&found, |found| found.shortlist(query))));
        }
        let shortlist = last.as_ref().and_then(|last| last.1.as_ref());
        let full = |inner: &Path| if inner.as_os_str().is_empty() { shown.to_owned() } else { shown.join(inner) };
        let (mut written, is_folder) = (Ok(()), root.is_dir());
        let summary =
            search(goal, root, &Options { budget: Budget::UNLIMITED, shortlist, path_prefix: shown }, |event| {
                let failure = match event {
                    Event::Found(found) => {
                        tally.has_match = true;
                        written = if args.quiet { Ok(()) } else { output.file(&full(&found.path), &found.lines) };
                        return if args.quiet || written.is_err() {
                            ControlFlow::Break(())
                        } else {
                            ControlFlow::Continue(())
                        };
                    }
                    Event::Invalid(..) if is_folder => {
                        tally.invalid += 1;
                        return ControlFlow::Continue(());
                    }
                    Event::Invalid(_, message) => format!("{message}\n"),
                    Event::Failed(inner, error) => {
                        format!("inbounds search: error: cannot read '{}': {error}\n", full(inner).display())
                    }
                };
                tally.has_failure = true;
                files::write_stderr(failure.as_bytes());
                ControlFlow::Continue(())
            });
        if summary.is_cut_short {
            return written;
        }
    }
    Ok(())
}
