//! Whole builds from clean: `inbounds cargo` beside cargo, and `inbounds cc` beside clang.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::comparison::compare;
use super::process::{Cost, measure};
use super::sources::{SQLITE, files_in};
use super::{Args, Bench, chart, llvm};

const RIPGREP: &str = "ripgrep@15.2.0";
/// Makes ripgrep's own code do the work: the pattern has no literal to scan for.
const SEARCH: [&str; 5] = ["--no-config", "--threads=1", "--count", "--ignore-case", r"(\w+)\s\w{3,}[^a-z]+\d{2}\b"];

/// LLVM's side, then ours.
struct Build {
    name: String,
    costs: [Cost; 2],
    programs: [PathBuf; 2],
    arguments: Vec<String>,
}

pub fn run(bench: &Bench, args: &Args) -> Result<()> {
    println!("| Build | LLVM, CPU s | inbounds, CPU s | Times faster | Wall s, LLVM / inbounds | Run time |");
    println!("|---|---|---|---|---|---|");
    let report = |build: Build| -> Result<Option<chart::Row>> {
        let Build { name, costs: [theirs, ours], programs: [reference, program], arguments } = build;
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        let run_time = if args.no_run { None } else { Some(compare(&program, &reference, &arguments)?.run_time) };
        let speed_up = theirs.cpu / ours.cpu;
        let shown = run_time.map(|ratio| format!("{ratio:.2}")).unwrap_or_default();
        let walls = format!("{:.1} / {:.1}", theirs.wall, ours.wall);
        println!("| {name} | {:.2} | {:.2} | {speed_up:.2} | {walls} | {shown} |", theirs.cpu, ours.cpu);
        Ok(run_time.map(|run_time| chart::Row { name, speed_up, run_time }))
    };
    let mut rows = Vec::new();
    if args.wants("ripgrep") {
        let mut arguments = SEARCH.map(String::from).to_vec();
        arguments.extend(SQLITE.modules(bench)?.iter().map(|path| path.display().to_string()));
        // This first build also downloads the sources.
        install(bench.inbounds("cargo"), &[RIPGREP, "--locked", "--debug"], &bench.scratch.join("ripgrep/first"))?;
        let release = cargo_build(bench, "ripgrep", "rg", &[RIPGREP, "--locked"])?;
        rows.extend(report(Build { arguments, ..release })?);
    }
    for program in args.programs() {
        let sources = program.sources(bench)?;
        let build = if sources.is_empty() {
            let package = bench.root.join("bench").display().to_string();
            let default_profile = ["--config=profile.release.lto=false", "--config=profile.release.codegen-units=16"];
            cargo_build(bench, program.name, "logscan", &[&["--path", &package], &default_profile[..]].concat())?
        } else {
            cc_build(bench, program.name, &sources)?
        };
        rows.extend(report(build)?);
    }
    args.draw("builds.svg", "A whole build: times faster than cargo or clang", &rows)
}

fn cargo_build(bench: &Bench, name: &str, executable: &str, args: &[&str]) -> Result<Build> {
    let folders = ["cargo-build", "inbounds-build"].map(|side| bench.scratch.join(name).join(side));
    let costs =
        [install(Command::new("cargo"), args, &folders[0])?, install(bench.inbounds("cargo"), args, &folders[1])?];
    let programs = folders.map(|folder| folder.join("bin").join(executable));
    Ok(Build { name: format!("cargo: {name}"), costs, programs, arguments: Vec::new() })
}

fn install(mut cargo: Command, args: &[&str], folder: &Path) -> Result<Cost> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    cargo.args(["install", "--quiet", "--root"]).arg(folder).arg("--target-dir").arg(folder.join("target"));
    measure(cargo.args(args).env("INBOUNDS_FALLBACK", "0"))
}

fn cc_build(bench: &Bench, name: &str, sources: &[PathBuf]) -> Result<Build> {
    let ours = || {
        let mut command = bench.inbounds("cc");
        command.env("INBOUNDS_CLANG", llvm("clang").get_program()).env("INBOUNDS_FALLBACK", "0");
        command
    };
    let folders = ["clang-build", "inbounds-build"].map(|side| bench.scratch.join(name).join(side));
    let costs = [compile(&|| llvm("clang"), sources, &folders[0])?, compile(&ours, sources, &folders[1])?];
    for object in files_in(&folders[1], "o")? {
        let is_ours = fs::read(&object)?.windows(9).any(|bytes| bytes == b"inbounds ");
        ensure!(is_ours, "{} was left to clang", object.display());
    }
    let programs = folders.map(|folder| folder.join("program"));
    Ok(Build { name: format!("cc: {name}"), costs, programs, arguments: Vec::new() })
}

/// Compiles one file after another, and links. The first source's folder has the library's headers.
fn compile(compiler: &dyn Fn() -> Command, sources: &[PathBuf], folder: &Path) -> Result<Cost> {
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
