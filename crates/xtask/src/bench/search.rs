//! `inbounds search` beside ripgrep, on a folder that is copied out to a gigabyte.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Bench;
use super::process::{measure, median};
use crate::tools::output;

const TREE_BYTES: u64 = 1_000_000_000;
const RUNS: usize = 9;
/// One file of each copy has it.
const RARE_NAME: &str = "seldom_seen";

/// Returns the numbers of files and of bytes.
fn copy_out(corpus: &Path, tree: &Path) -> Result<(u64, u64)> {
    let (mut files, mut bytes) = (0, 0);
    for copy in (0..).map(|number| tree.join(format!("{number}"))) {
        for entry in walkdir::WalkDir::new(corpus) {
            let entry = entry?;
            let target = copy.join(entry.path().strip_prefix(corpus)?);
            if entry.file_type().is_dir() {
                fs::create_dir_all(target)?;
            } else if entry.file_type().is_file() {
                (files, bytes) = (files + 1, bytes + fs::copy(entry.path(), target)?);
            }
        }
        ensure!(bytes > 0, "{} holds nothing", corpus.display());
        fs::write(copy.join("rare.ll"), format!("declare void @{RARE_NAME}()\n"))?;
        if bytes >= TREE_BYTES {
            break;
        }
    }
    Ok((files, bytes))
}

pub fn run(bench: &Bench, corpus: Option<&Path>) -> Result<()> {
    let corpus = corpus.map_or(bench.root.join("tests"), Path::to_owned);
    fs::create_dir_all(&bench.scratch)?;
    let scratch = tempfile::Builder::new().prefix("search").tempdir_in(&bench.scratch)?;
    let (tree, cache) = (scratch.path().join("tree"), scratch.path().join("cache"));
    let (files, bytes) = copy_out(&corpus, &tree)?;
    // Writing the copies back to disk would disturb the timing.
    output(&mut Command::new("sync"))?;
    let ours = |subcommand: &str, args: &[&str]| {
        let mut command = bench.inbounds(subcommand);
        command.args(args).arg(".").current_dir(&tree).env("XDG_CACHE_HOME", &cache);
        command
    };
    let (built, refreshed) = (measure(&mut ours("index", &[]))?, measure(&mut ours("index", &[]))?);
    let index = fs::read_dir(cache.join("inbounds"))?.next().context("no index")??.metadata()?.len();
    println!(
        "\n{files} files of {} MB. The index of {} MB took {:.1} s and {:.0} MB of memory, and {:.1} s to refresh.",
        bytes / 1_000_000,
        index / 1_000_000,
        built.wall,
        built.peak_megabytes,
        refreshed.wall
    );

    println!(
        "\n| Name | Lines | `rg -w`, s | Scan, s | Scan over `rg` | Indexed, s | Times faster than `rg` |\n|---|---|---|---|---|---|---|"
    );
    for name in [RARE_NAME, "nsw"] {
        let query = format!("refs:{name}");
        let mut ripgrep = Command::new("rg");
        ripgrep.args(["--no-ignore", "--line-number", "--word-regexp", name, "."]).current_dir(&tree);
        let mut commands = [
            ripgrep,
            ours("search", &["--format=lines", "--no-index", &query]),
            ours("search", &["--format=lines", &query]),
        ];
        let (scanned, indexed) = (output(&mut commands[1])?.stdout, output(&mut commands[2])?.stdout);
        ensure!(scanned == indexed, "the index changes the result for {name}");
        let mut times = [const { Vec::new() }; 3];
        for turn in (0..3 * RUNS).map(|turn| turn % 3) {
            times[turn].push(measure(&mut commands[turn])?.wall);
        }
        let ([theirs, scan, index], lines) = (times.map(median), scanned.iter().filter(|&&byte| byte == b'\n').count());
        println!(
            "| {name} | {lines} | {theirs:.3} | {scan:.3} | {:.2} | {index:.3} | {:.1} |",
            scan / theirs,
            theirs / index
        );
    }
    Ok(())
}
