//! A random program must print the same checksum after any pipeline, and come out the same with debug information.

use std::fs;
use std::process::Output;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::fuzzer::{Fuzzer, TIMED_OUT, describe};
use crate::tools::UNOPTIMIZED;

const RANDOM_ORDERS: usize = 2;
/// Csmith's programs need not end.
pub const RUN_SECONDS: u32 = 3;
/// A few seeds give huge programs.
const GENERATE_SECONDS: u32 = 5;

/// Settings that shift the programs towards loops over arrays, arithmetic, or pointers.
const FLAVOURS: [&[&str]; 4] = [
    &[],
    &["--no-pointers", "--no-volatiles", "--max-array-dim", "2", "--max-array-len-per-dim", "40"],
    &["--no-volatiles", "--no-structs", "--max-funcs", "4", "--max-expr-complexity", "4"],
    &["--no-volatiles", "--max-block-depth", "4", "--inline-function"],
];

/// Where a program runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Host,
    /// The interpreter also sees a false promise in the output that has not led to a wrong result yet.
    HostAndInterpreter,
    Aarch64,
}

struct Program<'a> {
    name: String,
    /// For clang, with the source file.
    flags: &'a [&'a str],
    target: Target,
}

/// Whether `in.c` has been written in time.
pub fn generate_csmith(fuzzer: &Fuzzer, seed: u64, rng: &mut Rng) -> Result<bool> {
    let (number, flavour) = (seed.to_string(), FLAVOURS[rng.usize(..FLAVOURS.len())]);
    let generated =
        fuzzer.command("csmith", GENERATE_SECONDS, &[&["--seed", &number, "--output", "in.c"], flavour].concat())?;
    if generated.status.code() == Some(TIMED_OUT) {
        return Ok(false);
    }
    ensure!(generated.status.success(), "csmith: {}", describe(&generated));
    Ok(true)
}

/// Whether the program ends, and so could be used.
pub fn try_csmith(fuzzer: &mut Fuzzer, seed: u64) -> Result<bool> {
    let mut rng = Rng::with_seed(seed);
    if !generate_csmith(fuzzer, seed, &mut rng)? {
        return Ok(false);
    }
    let flags = &["-I/usr/include/csmith", "in.c"];
    let program = Program { name: format!("program-{seed}"), flags, target: Target::Host };
    try_program(fuzzer, &program, &mut rng)
}

pub fn try_kernels(fuzzer: &mut Fuzzer, seed: u64, target: Target) -> Result<bool> {
    let mut rng = Rng::with_seed(seed);
    fs::write(fuzzer.scratch.join("in.c"), super::kernels::program(&mut rng))?;
    let (name, flags): (_, &[&str]) = match target {
        Target::Aarch64 => ("aarch64-kernels", &["--target=aarch64-linux-gnu", "-fno-strict-aliasing", "in.c"]),
        _ => ("kernels", &["-fno-strict-aliasing", "in.c"]),
    };
    try_program(fuzzer, &Program { name: format!("{name}-{seed}"), flags, target }, &mut rng)
}

pub fn try_memory(fuzzer: &mut Fuzzer, seed: u64) -> Result<bool> {
    let mut rng = Rng::with_seed(seed);
    fs::write(fuzzer.scratch.join("in.cpp"), super::memory::program(&mut rng))?;
    let program = Program { name: format!("memory-{seed}"), flags: &["in.cpp"], target: Target::HostAndInterpreter };
    try_program(fuzzer, &program, &mut rng)
}

/// The outcome of a module's `main`, or of the first step towards it that fails.
fn execute(fuzzer: &Fuzzer, module: &str, target: Target, seconds: u32) -> Result<Output> {
    if target == Target::Aarch64 {
        let compiled = fuzzer.command("llc-22", 120, &["-O0", "-filetype=obj", module, "-o", "program.o"])?;
        if !compiled.status.success() {
            return Ok(compiled);
        }
        let linked = fuzzer.command("aarch64-linux-gnu-gcc", 120, &["-static", "program.o", "-o", "program"])?;
        ensure!(linked.status.success(), "aarch64-linux-gnu-gcc: {}", describe(&linked));
        return fuzzer.command("qemu-aarch64", 10 * seconds, &["program"]);
    }
    let native = fuzzer.command("lli-22", seconds, &["-O0", module])?;
    if target == Target::Host || !native.status.success() {
        return Ok(native);
    }
    let mut interpreted = fuzzer.command(&fuzzer.inbounds, 60, &["run", module])?;
    if interpreted.status.success() && interpreted.stdout != native.stdout {
        interpreted.stdout.clear();
        interpreted.stderr.extend(b"inbounds run and lli disagree");
    }
    Ok(interpreted)
}

fn try_program(fuzzer: &mut Fuzzer, program: &Program, rng: &mut Rng) -> Result<bool> {
    let Program { ref name, flags, target } = *program;
    let compile = |more: &[&str]| {
        let output = fuzzer.command("clang-22", 120, &[&UNOPTIMIZED[..], flags, more].concat())?;
        ensure!(output.status.success(), "clang-22: {}", describe(&output));
        Ok(())
    };
    compile(&["-o", "in.ll"])?;
    let expected = execute(fuzzer, "in.ll", target, RUN_SECONDS)?;
    if target == Target::HostAndInterpreter && !expected.stderr.is_empty() {
        fuzzer.report(name, "in.ll", &[], &format!("before any pass, {}", describe(&expected)))?;
        return Ok(false);
    }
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
        let ran =
            if optimized.status.success() { execute(fuzzer, "out.ll", target, 10 * RUN_SECONDS)? } else { optimized };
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
