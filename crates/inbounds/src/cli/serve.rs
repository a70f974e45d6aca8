//! `inbounds serve`, and the worker processes that make its pages.

use std::ffi::OsString;
use std::net::{IpAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, Result};
use inbounds_search::Index;
use inbounds_web::{Config, Token};

use super::threads::with_threads;
use super::{files, index};

/// The first argument of a worker. The seconds that it has and the folder follow it.
pub const WORKER_FLAG: &str = "--internal-page";
/// Holds the address that a worker answers. Other users could read an argument.
const TARGET_VARIABLE: &str = "INBOUNDS_PAGE";

#[derive(clap::Args)]
pub struct Args {
    /// The folder to serve
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The port; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = 8022)]
    port: u16,
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    listen: IpAddr,
    /// Answer to this host name, besides localhost
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    allow_host: Vec<String>,
    /// Give up on a page after so many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: u32,
}

fn host_name(text: &str) -> Result<String, &'static str> {
    if text.contains([':', '/']) { Err("give only the name; any port is accepted") } else { Ok(text.into()) }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let root = args
        .folder
        .read_dir()
        .and_then(|_| args.folder.canonicalize())
        .with_context(|| format!("cannot read '{}'", args.folder.display()))?;
    let listener = TcpListener::bind((args.listen, args.port))
        .with_context(|| format!("cannot listen on port {} of {}", args.port, args.listen))?;
    if let Some(found) = Index::user_cache().and_then(|cache| Index::covering(&cache, &root)) {
        with_threads(None, || Ok(index::repairing(&found, Index::check)))?;
    }
    if !args.listen.is_loopback() {
        files::write_stderr(b"inbounds serve: warning: other machines can reach this address, without encryption\n");
    }
    let token = Token::random().context("cannot make a token")?;
    let address = format!("http://{}/?{token}", listener.local_addr()?);
    files::write_stdout(format!("Serving {} at {address}\n", args.folder.display()).as_bytes())?;
    let program = std::env::current_exe()?;
    let worker = move |target: &str| {
        let mut command = Command::new(&program);
        command.arg(WORKER_FLAG).arg(args.time_limit.to_string()).arg(&root).env(TARGET_VARIABLE, target);
        command
    };
    let config = Config {
        token,
        hosts: args.allow_host,
        time_limit: Duration::from_secs(args.time_limit.into()),
        worker: Box::new(worker),
    };
    match inbounds_web::serve(listener, config)? {}
}

pub fn work(seconds: &OsString, root: &OsString) -> Result<()> {
    let target = std::env::var(TARGET_VARIABLE)?;
    // The server stops a worker earlier, unless it has been killed itself.
    let limit = Duration::from_secs(seconds.to_string_lossy().parse::<u64>()?.saturating_add(1));
    std::thread::spawn(move || {
        std::thread::sleep(limit);
        std::process::exit(1)
    });
    #[cfg(unix)]
    limit_memory()?;
    let page =
        with_threads(None, || Ok(inbounds_web::answer(Path::new(root), Index::user_cache().as_deref(), &target)))?;
    files::write_stdout(page.as_bytes())
}

#[cfg(unix)]
fn limit_memory() -> std::io::Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    const MAX_HEAP_BYTES: u64 = 4 << 30;
    // Stacks count as data, though little of them is used.
    let stacks = std::thread::available_parallelism().map_or(1, usize::from) * inbounds_formats::STACK_BYTES;
    let old = getrlimit(Resource::Data);
    let current = Some(old.current.unwrap_or(u64::MAX).min(MAX_HEAP_BYTES + stacks as u64));
    Ok(setrlimit(Resource::Data, Rlimit { current, ..old })?)
}
