//! `-O2` on real programs: beside LLVM's `-O2`, and beside LLVM restricted to the passes that inbounds runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::process::{Cost, measure, median, output};
use super::sources::{PROGRAMS, files_in};
use super::{Args, Bench, llvm};

const RUNS: usize = 7;

pub fn run(bench: &Bench, args: &Args) -> Result<()> {
    let pipeline = String::from_utf8(output(bench.inbounds("opt").args(["-O2", "-print-pipeline-passes"]))?.stdout)?;
    let same_passes = format!("-passes={}", pipeline.trim().replace("instcombine", "instcombine<no-verify-fixpoint>"));
    let with = |mut command: Command, args: &[&str]| {
        command.args(args);
        command
    };
    let optimizers: [(&str, &dyn Fn() -> Command); 4] = [
        ("opt -O2", &|| with(llvm("opt"), &["-O2"])),
        ("opt, our passes", &|| with(llvm("opt"), &[&same_passes])),
        ("inbounds, 1 thread", &|| with(bench.inbounds("opt"), &["-O2", "--threads=1"])),
        ("inbounds", &|| with(bench.inbounds("opt"), &["-O2"])),
    ];
    println!(
        "| Program | Optimizer | CPU s | Wall s | Peak MB | Run time | Code size |\n|---|---|---|---|---|---|---|"
    );
    for program in
        PROGRAMS.iter().filter(|program| args.only.is_empty() || args.only.iter().any(|name| name == program.name))
    {
        let inputs = program.modules(bench)?;
        let folder = |index: usize| bench.scratch.join(program.name).join(index.to_string());
        for (index, (name, optimizer)) in optimizers.iter().enumerate() {
            let cost = optimize(optimizer, &inputs, &folder(index))?;
            // Threads do not change the output, so the last row would repeat the one above.
            let quality = if args.no_run || index == optimizers.len() - 1 {
                " | ".to_owned()
            } else {
                compare(&link(&folder(index))?, &folder(0).join("program"))?
            };
            println!(
                "| {} | {name} | {:.2} | {:.2} | {:.0} | {quality} |",
                program.name, cost.cpu, cost.wall, cost.peak_megabytes
            );
        }
    }
    Ok(())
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
fn compare(program: &Path, reference: &Path) -> Result<String> {
    let printed = |path| output(&mut Command::new(path)).map(|output| output.stdout);
    ensure!(
        printed(program)? == printed(reference)?,
        "{} behaves differently from {}",
        program.display(),
        reference.display()
    );
    let ratio = |_| Ok(measure(&mut Command::new(program))?.cpu / measure(&mut Command::new(reference))?.cpu);
    let ratios = (0..RUNS).map(ratio).collect::<Result<_>>()?;
    Ok(format!("{:.2} | {:.2}", median(ratios), text_size(program)? / text_size(reference)?))
}

fn text_size(program: &Path) -> Result<f64> {
    let report = String::from_utf8(output(llvm("llvm-size").arg(program))?.stdout)?;
    report.split_whitespace().find_map(|word| word.parse().ok()).context("no size in the report of llvm-size")
}
