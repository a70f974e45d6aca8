//! From IR to objects on real programs: the optimizer, the code generator and both, beside LLVM's.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::comparison::{Quality, compare};
use super::process::{Cost, measure};
use super::sources::{Program, files_in};
use super::{Args, Bench, chart, llvm};
use crate::tools::output;

const OBJECT: [&str; 2] = ["-relocation-model=pic", "-filetype=obj"];

/// One tool beside LLVM's, on the same input.
struct Contest {
    theirs: Cost,
    single: Cost,
    parallel: Cost,
}

struct Figures {
    optimizer: Contest,
    generator: Contest,
    unoptimized_generator: Contest,
    /// Our code generator on what our optimizer has made.
    second_half: Cost,
    /// With our optimizer, our code generator, and both.
    quality: Option<[Quality; 3]>,
}

impl Contest {
    const HEADING: &str =
        "LLVM, CPU s | inbounds, 1 thread, CPU s | Times faster | All threads, wall s | Peak MB, LLVM / inbounds";

    fn speed_up(&self) -> f64 {
        self.theirs.cpu / self.single.cpu
    }

    fn cells(&self) -> String {
        let Contest { theirs, single, parallel } = self;
        format!(
            "{:.2} | {:.3} | {:.1} | {:.3} | {:.0} / {:.0}",
            theirs.cpu,
            single.cpu,
            self.speed_up(),
            parallel.wall,
            theirs.peak_megabytes,
            single.peak_megabytes
        )
    }
}

impl Figures {
    /// The CPU time from IR to objects: LLVM's, and ours.
    fn whole(&self) -> [f64; 2] {
        [self.optimizer.theirs.cpu + self.generator.theirs.cpu, self.optimizer.single.cpu + self.second_half.cpu]
    }

    fn quality_cells(&self, index: usize) -> String {
        let cells = |all: &[Quality; 3]| format!("{:.2} | {:.2}", all[index].run_time, all[index].size);
        self.quality.as_ref().map_or(" | ".to_owned(), cells)
    }
}

pub fn run(bench: &Bench, args: &Args) -> Result<()> {
    let mut all = Vec::new();
    for program in args.programs() {
        all.push((program.name, figures(bench, program, !args.no_run)?));
    }
    let table = |columns: &str, cells: &dyn Fn(&Figures) -> String| {
        println!("\n| Program | {columns} |\n{}|", "|---".repeat(columns.matches('|').count() + 2));
        all.iter().for_each(|(name, figures)| println!("| {name} | {} |", cells(figures)));
    };
    table("LLVM, CPU s | inbounds, 1 thread, CPU s | Times faster | Run time | Code size", &|figures| {
        let [theirs, ours] = figures.whole();
        format!("{theirs:.2} | {ours:.3} | {:.1} | {}", theirs / ours, figures.quality_cells(2))
    });
    table(&format!("{} | Run time | Code size", Contest::HEADING), &|figures| {
        format!("{} | {}", figures.optimizer.cells(), figures.quality_cells(0))
    });
    table(&format!("{} | Run time | Code size | Times faster at -O0", Contest::HEADING), &|figures| {
        let unoptimized = figures.unoptimized_generator.speed_up();
        format!("{} | {} | {unoptimized:.1}", figures.generator.cells(), figures.quality_cells(1))
    });
    let row = |(name, figures): &(&str, Figures)| {
        let [theirs, ours] = figures.whole();
        let run_time = figures.quality.as_ref()?[2].run_time;
        Some(chart::Row { name: (*name).to_owned(), speed_up: theirs / ours, run_time })
    };
    let rows: Vec<_> = all.iter().filter_map(row).collect();
    args.draw("benchmark.svg", "From IR to objects: times faster than opt and llc", &rows)
}

fn figures(bench: &Bench, program: &Program, runs: bool) -> Result<Figures> {
    let folder = |name: &str| bench.scratch.join(program.name).join(name);
    let contest = |tool: &str, args: &[&str], inputs: &[PathBuf], name: &str| -> Result<Contest> {
        let ours = folder(&format!("our-{name}"));
        Ok(Contest {
            theirs: apply(|| llvm(tool), args, inputs, &folder(name))?,
            single: apply(|| bench.inbounds(tool), &[args, &["--threads=1"]].concat(), inputs, &ours)?,
            parallel: apply(|| bench.inbounds(tool), args, inputs, &ours)?,
        })
    };
    let results = |name: &str| files_in(&folder(name), "out");
    let inputs = program.modules(bench)?;
    let optimizer = contest("opt", &["-O2"], &inputs, "optimized")?;
    let generator = contest("llc", &OBJECT, &results("optimized")?, "objects")?;
    // llc reads text slowly, which would flatter us.
    apply(|| llvm("llvm-as"), &[], &inputs, &folder("bitcode"))?;
    let unoptimized_generator = contest("llc", &[&OBJECT[..], &["-O0"]].concat(), &results("bitcode")?, "plain")?;
    let our_modules = results("our-optimized")?;
    let one_thread = [&OBJECT[..], &["--threads=1"]].concat();
    let second_half = apply(|| bench.inbounds("llc"), &one_thread, &our_modules, &folder("both"))?;
    let mut quality = None;
    if runs {
        apply(|| llvm("llc"), &OBJECT, &our_modules, &folder("mixed"))?;
        let reference = link(&folder("objects"))?;
        let beside_reference = |name| compare(&link(&folder(name))?, &reference, &[]);
        quality = Some([beside_reference("mixed")?, beside_reference("our-objects")?, beside_reference("both")?]);
    }
    Ok(Figures { optimizer, generator, unoptimized_generator, second_half, quality })
}

/// Runs a tool on one file after another. Each result is `folder/NAME.out`.
fn apply(tool: impl Fn() -> Command, args: &[&str], inputs: &[PathBuf], folder: &Path) -> Result<Cost> {
    fs::create_dir_all(folder)?;
    inputs.iter().try_fold(Cost::default(), |total, input| {
        let result = folder.join(input.file_name().context("a file name")?).with_extension("out");
        Ok(total.then(measure(tool().args(args).arg(input).arg("-o").arg(result))?))
    })
}

fn link(folder: &Path) -> Result<PathBuf> {
    let program = folder.join("program");
    output(llvm("clang++").args(files_in(folder, "out")?).arg("-o").arg(&program))?;
    Ok(program)
}
