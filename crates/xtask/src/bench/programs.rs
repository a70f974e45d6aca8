//! `-O2` on real programs: beside LLVM's `-O2`, and beside LLVM restricted to the passes that inbounds runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::process::{Cost, measure, median};
use super::sources::{PROGRAMS, files_in};
use super::{Args, Bench, chart, llvm};
use crate::tools::output;

const RUNS: usize = 7;

/// LLVM does not know all our parameters, so it runs each pass with its defaults.
fn without_parameters(pipeline: &str) -> String {
    pipeline.split(['<', '>']).step_by(2).collect()
}

pub fn run(bench: &Bench, args: &Args) -> Result<()> {
    let pipeline = String::from_utf8(output(bench.inbounds("opt").args(["-O2", "-print-pipeline-passes"]))?.stdout)?;
    let pipeline = without_parameters(pipeline.trim()).replace("refuse-unlowered,", "");
    let pipeline = pipeline.replace("instcombine", "instcombine<no-verify-fixpoint>");
    let same_passes = format!("-passes={}", pipeline.replace("licm", "loop-mssa(licm)"));
    let with = |mut command: Command, args: &[&str]| {
        command.args(args);
        command
    };
    println!(
        "| Program | opt -O2, CPU s | Same passes | inbounds | Times faster | Wall s, all cores | Peak MB, LLVM / ours | Run time | Code size |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    let mut rows = Vec::new();
    for program in
        PROGRAMS.iter().filter(|program| args.only.is_empty() || args.only.iter().any(|name| name == program.name))
    {
        let inputs = program.modules(bench)?;
        let [theirs, ours] = ["llvm", "inbounds"].map(|name| bench.scratch.join(program.name).join(name));
        let reference = optimize(&|| with(llvm("opt"), &["-O2"]), &inputs, &theirs)?;
        let peer = optimize(&|| with(llvm("opt"), &[&same_passes]), &inputs, &ours)?;
        let single = optimize(&|| with(bench.inbounds("opt"), &["-O2", "--threads=1"]), &inputs, &ours)?;
        let parallel = optimize(&|| with(bench.inbounds("opt"), &["-O2"]), &inputs, &ours)?;
        let quality = (!args.no_run)
            .then(|| {
                let (program, reference) = rayon::join(|| link(&ours), || link(&theirs));
                compare(&program?, &reference?)
            })
            .transpose()?;
        let speed_up = reference.cpu / single.cpu;
        println!(
            "| {} | {:.2} | {:.2} | {:.3} | {speed_up:.1} | {:.3} | {:.0} / {:.0} | {} |",
            program.name,
            reference.cpu,
            peer.cpu,
            single.cpu,
            parallel.wall,
            reference.peak_megabytes,
            single.peak_megabytes,
            quality.map_or(" | ".to_owned(), |(run_time, size)| format!("{run_time:.2} | {size:.2}"))
        );
        rows.extend(quality.map(|(run_time, _)| chart::Row { name: program.name, speed_up, run_time }));
    }
    args.chart.iter().try_for_each(|path| Ok(fs::write(path, chart::svg(&rows))?))
}

fn optimize(optimizer: &dyn Fn() -> Command, inputs: &[PathBuf], folder: &Path) -> Result<Cost> {
    fs::create_dir_all(folder)?;
    inputs.iter().try_fold(Cost::default(), |total, input| {
        let result = folder.join(input.file_name().context("a file name")?);
        Ok(total.then(measure(optimizer().arg("-S").arg(input).arg("-o").arg(result))?))
    })
}

fn link(folder: &Path) -> Result<PathBuf> {
    for module in files_in(folder, "ll")? {
        output(llvm("llc").args(["-O2", "-relocation-model=pic", "-filetype=obj"]).arg(module))?;
    }
    let program = folder.join("program");
    output(llvm("clang++").args(files_in(folder, "o")?).arg("-o").arg(&program))?;
    Ok(program)
}

/// The run time and the code size, each over the reference's.
fn compare(program: &Path, reference: &Path) -> Result<(f64, f64)> {
    let printed = |path| output(&mut Command::new(path)).map(|output| output.stdout);
    ensure!(
        printed(program)? == printed(reference)?,
        "{} behaves differently from {}",
        program.display(),
        reference.display()
    );
    let ratio = |_| Ok(measure(&mut Command::new(program))?.cpu / measure(&mut Command::new(reference))?.cpu);
    let ratios = (0..RUNS).map(ratio).collect::<Result<_>>()?;
    Ok((median(ratios), text_size(program)? / text_size(reference)?))
}

fn text_size(program: &Path) -> Result<f64> {
    let report = String::from_utf8(output(llvm("llvm-size").arg(program))?.stdout)?;
    report.split_whitespace().find_map(|word| word.parse().ok()).context("no size in the report of llvm-size")
}
