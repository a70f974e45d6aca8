//! A random program must print the same checksum after any pipeline, and come out the same with debug information.

use std::fs;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::{Fuzzer, TIMED_OUT, describe};
use crate::tools::UNOPTIMIZED;

const RANDOM_ORDERS: usize = 2;
/// Csmith's programs need not end.
const RUN_SECONDS: u32 = 3;
/// A few seeds give huge programs.
const GENERATE_SECONDS: u32 = 5;

/// Settings that shift the programs towards loops over arrays, arithmetic, or pointers.
const FLAVOURS: [&[&str]; 4] = [
    &[],
    &["--no-pointers", "--no-volatiles", "--max-array-dim", "2", "--max-array-len-per-dim", "40"],
    &["--no-volatiles", "--no-structs", "--max-funcs", "4", "--max-expr-complexity", "4"],
    &["--no-volatiles", "--max-block-depth", "4", "--inline-function"],
];

/// Whether the program ends, and so could be used.
pub fn try_csmith(fuzzer: &mut Fuzzer, seed: u64) -> Result<bool> {
    let mut rng = Rng::with_seed(seed);
    let (number, flavour) = (seed.to_string(), FLAVOURS[rng.usize(..FLAVOURS.len())]);
    let generated =
        fuzzer.command("csmith", GENERATE_SECONDS, &[&["--seed", &number, "--output", "in.c"], flavour].concat())?;
    if generated.status.code() == Some(TIMED_OUT) {
        return Ok(false);
    }
    ensure!(generated.status.success(), "csmith: {}", describe(&generated));
    try_source(fuzzer, &format!("program-{seed}"), "-I/usr/include/csmith", &mut rng)
}

pub fn try_kernels(fuzzer: &mut Fuzzer, seed: u64) -> Result<bool> {
    let mut rng = Rng::with_seed(seed);
    fs::write(fuzzer.scratch.join("in.c"), super::kernels::program(&mut rng))?;
    try_source(fuzzer, &format!("kernels-{seed}"), "-fno-strict-aliasing", &mut rng)
}

fn try_source(fuzzer: &mut Fuzzer, name: &str, flag: &str, rng: &mut Rng) -> Result<bool> {
    let compile = |more: &[&str]| {
        let output = fuzzer.command("clang-22", 120, &[&UNOPTIMIZED[..], &[flag, "in.c"], more].concat())?;
        ensure!(output.status.success(), "clang-22: {}", describe(&output));
        Ok(())
    };
    compile(&["-o", "in.ll"])?;
    let expected = fuzzer.command("lli-22", RUN_SECONDS, &["-O0", "in.ll"])?;
    if !expected.status.success() {
        return Ok(false);
    }
    let has_debug_twin = rng.u8(..3) == 0;
    has_debug_twin.then(|| compile(&["-g", "-o", "debug.ll"])).transpose()?;

    let level = ["O2", "O2", "O2", "O1", "O3", "Os", "Oz"][rng.usize(..7)];
    let mut pipelines = vec![format!("-passes=default<{level}>")];
    for _ in 0..RANDOM_ORDERS {
        let (start, count) = (["sroa", "sroa,inline,sroa", "default<O1>"][rng.usize(..3)], rng.usize(4..30));
        pipelines.push(format!("-passes={start},{}", fuzzer.random_passes(rng, count)));
    }
    for (index, pipeline) in pipelines.iter().enumerate() {
        let name = format!("{name}-{index}");
        let optimized = fuzzer.opt(&[pipeline, "in.ll", "-o", "out.ll"])?;
        let ran = if optimized.status.success() {
            fuzzer.command("lli-22", 10 * RUN_SECONDS, &["-O0", "out.ll"])?
        } else {
            optimized
        };
        if !ran.status.success() || ran.stdout != expected.stdout {
            fuzzer.report(&name, "in.ll", &[pipeline], &format!("another result, {}", describe(&ran)))?;
        } else if let Some(fault) = has_debug_twin.then(|| debug_fault(fuzzer, pipeline)).transpose()?.flatten() {
            fuzzer.report(&name, "debug.ll", &[pipeline], &fault)?;
        }
    }
    Ok(true)
}

/// What is wrong with the program optimized with debug information, beside `out.ll`.
fn debug_fault(fuzzer: &Fuzzer, pipeline: &str) -> Result<Option<String>> {
    let optimized = fuzzer.opt(&[pipeline, "debug.ll", "-o", "debug-out.ll"])?;
    let verified = if optimized.status.success() {
        fuzzer.command("opt-22", 60, &["-disable-output", "debug-out.ll"])?
    } else {
        optimized
    };
    if !verified.status.success() || !verified.stderr.is_empty() {
        return Ok(Some(describe(&verified)));
    }
    let code = |name: &str| -> Result<Vec<String>> {
        let text = fs::read_to_string(fuzzer.scratch.join(name))?;
        let instructions = text.lines().filter(|line| line.starts_with("  ") && !line.starts_with("    #dbg"));
        // The numbers of metadata nodes differ, and attachments follow the instruction.
        Ok(instructions
            .map(|line| line.split('!').next().unwrap_or(line).trim_end_matches([',', ' ']).to_owned())
            .collect())
    };
    let (plain, debug) = (code("out.ll")?, code("debug-out.ll")?);
    let first_difference = plain.iter().zip(&debug).position(|(a, b)| a != b).unwrap_or(plain.len().min(debug.len()));
    Ok((plain != debug).then(|| {
        format!("-g changes the code: {:?} against {:?}", debug.get(first_difference), plain.get(first_difference))
    }))
}
