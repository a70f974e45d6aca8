//! Whole builds with `inbounds cc`, beside clang: every file compiled on its own, then linked.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::process::{Cost, measure, median};
use super::sources::{PROGRAMS, files_in};
use super::{Args, Bench, llvm};
use crate::tools::output;

const RUNS: usize = 3;

pub fn run(bench: &Bench, args: &Args) -> Result<()> {
    println!("| Program | Files | clang -O2, CPU s | inbounds cc -O2 | Times faster | Wall s, clang / ours |");
    println!("|---|---|---|---|---|---|");
    let ours = || {
        let mut command = bench.inbounds("cc");
        command.env("INBOUNDS_CLANG", llvm("clang").get_program()).env("INBOUNDS_FALLBACK", "0");
        command
    };
    let compilers: [(&str, &dyn Fn() -> Command); 2] = [("clang-build", &|| llvm("clang")), ("inbounds-build", &ours)];
    for program in
        PROGRAMS.iter().filter(|program| args.only.is_empty() || args.only.iter().any(|name| name == program.name))
    {
        let sources = program.sources(bench)?;
        if sources.is_empty() {
            continue;
        }
        let folders = compilers.map(|(name, _)| bench.scratch.join(program.name).join(name));
        let mut costs = [Vec::new(), Vec::new()];
        for side in (0..2 * RUNS).map(|turn| turn % 2) {
            costs[side].push(build(compilers[side].1, &sources, &folders[side])?);
        }
        for object in files_in(&folders[1], "o")? {
            let is_ours = fs::read(&object)?.windows(9).any(|bytes| bytes == b"inbounds ");
            ensure!(is_ours, "{} was left to clang", object.display());
        }
        if !args.no_run {
            let [theirs, ours] = folders.map(|folder| output(&mut Command::new(folder.join("program"))));
            ensure!(theirs?.stdout == ours?.stdout, "the two builds of {} behave differently", program.name);
        }
        let [cpu, wall] = [|cost: &Cost| cost.cpu, |cost: &Cost| cost.wall]
            .map(|figure| costs.each_ref().map(|runs| median(runs.iter().map(figure).collect())));
        println!(
            "| {} | {} | {:.2} | {:.2} | {:.2} | {:.2} / {:.2} |",
            program.name,
            sources.len(),
            cpu[0],
            cpu[1],
            cpu[0] / cpu[1],
            wall[0],
            wall[1]
        );
    }
    Ok(())
}

/// The first source's folder has the library's headers.
fn build(compiler: &dyn Fn() -> Command, sources: &[PathBuf], folder: &Path) -> Result<Cost> {
    fs::create_dir_all(folder)?;
    let mut cost = Cost::default();
    for source in sources {
        let mut command = compiler();
        command.args(["-O2", "-w", "-c", "-I"]).arg(sources[0].with_file_name("")).arg(source);
        cost = cost.then(measure(command.current_dir(folder))?);
    }
    let mut link = compiler();
    link.args(["--driver-mode=g++", "-o", "program"]).args(files_in(folder, "o")?);
    Ok(cost.then(measure(link.current_dir(folder))?))
}
