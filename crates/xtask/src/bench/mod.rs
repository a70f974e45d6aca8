//! `cargo xtask bench`: measures inbounds beside LLVM 22.

mod bitcode;
mod builds;
mod chart;
mod comparison;
mod growth;
pub mod guided;
mod passes;
mod process;
mod programs;
mod runner;
mod search;
mod sources;

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// From IR to objects, on real programs
    Programs,
    /// Whole builds with inbounds cargo and inbounds cc
    Builds,
    /// Inputs of awkward shape, at two sizes
    Growth,
    /// Single passes on SQLite
    Passes,
    /// Reading and writing bitcode
    Bitcode,
    /// inbounds test beside lit
    Runner,
    /// inbounds search beside ripgrep
    Search,
}

#[derive(clap::Args)]
pub struct Args {
    /// What to measure [default: all]
    parts: Vec<Part>,
    /// Only the programs with these names
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Do not run the programs
    #[arg(long)]
    no_run: bool,
    /// Draw the figures of the programs and of the builds into this folder
    #[arg(long, value_name = "DIR", conflicts_with = "no_run")]
    charts: Option<PathBuf>,
    /// The folder that the search is measured on [default: the project's tests]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    #[command(flatten)]
    binary: crate::tools::Binary,
}

impl Args {
    fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|wanted| wanted == name)
    }

    fn programs(&self) -> impl Iterator<Item = &'static sources::Program> {
        sources::PROGRAMS.iter().filter(|program| self.wants(program.name))
    }

    fn draw(&self, file: &str, title: &str, rows: &[chart::Row]) -> Result<()> {
        self.charts.iter().try_for_each(|folder| Ok(std::fs::write(folder.join(file), chart::svg(title, rows))?))
    }
}

struct Bench {
    root: PathBuf,
    /// Where sources and results are kept between runs.
    scratch: PathBuf,
    inbounds: PathBuf,
}

pub fn run(args: Args) -> Result<()> {
    let root = crate::tools::root()?;
    let bench = Bench { scratch: root.join("target/bench"), inbounds: args.binary.path(&root)?, root };
    let wants = |part| args.parts.is_empty() || args.parts.contains(&part);
    if wants(Part::Programs) {
        programs::run(&bench, &args)?;
    }
    if wants(Part::Builds) {
        builds::run(&bench, &args)?;
    }
    if wants(Part::Growth) {
        growth::run(&bench)?;
    }
    if wants(Part::Passes) {
        passes::run(&bench)?;
    }
    if wants(Part::Bitcode) {
        bitcode::run(&bench)?;
    }
    if wants(Part::Runner) {
        runner::run(&bench)?;
    }
    if wants(Part::Search) {
        search::run(&bench, args.corpus.as_deref())?;
    }
    Ok(())
}

/// A tool of LLVM 22, under the name that Debian gives it.
fn llvm(tool: &str) -> Command {
    Command::new(format!("{tool}-22"))
}

impl Bench {
    fn inbounds(&self, subcommand: &str) -> Command {
        let mut command = Command::new(&self.inbounds);
        command.arg(subcommand);
        command
    }
}
