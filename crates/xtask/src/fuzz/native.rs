//! The code generator: what it compiles must print what the interpreter or LLVM's code does.

#[path = "../../../inbounds/tests/all/llc/random/mod.rs"]
mod random;

use std::fs;
use std::process::Output;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::fuzzer::{Fuzzer, describe};
use super::programs::{RUN_SECONDS, generate_csmith};

/// The fuzzer needs a machine that has them all.
const FEATURES: [&str; 4] =
    ["-mattr=+sse2", "-mattr=+sse4.2,+popcnt", "-mattr=+avx", "-mattr=+avx2,+bmi,+bmi2,+fma,+lzcnt,+popcnt,+f16c"];
const STRESS_FILES: u64 = 20;

fn random_flags(rng: &mut Rng) -> [&'static str; 5] {
    let level = ["-O0", "-O2", "-O2"][rng.usize(..3)];
    [level, FEATURES[rng.usize(..FEATURES.len())], "-verify-each", "-relocation-model=pic", "-filetype=obj"]
}

fn compile(fuzzer: &Fuzzer, flags: &[&str], module: &str) -> Result<Output> {
    fuzzer.command(&fuzzer.inbounds, 120, &[&["llc", "--threads=1", module, "-o", "program.o"], flags].concat())
}

/// Reports a module that does not compile, or then prints something else.
fn check(fuzzer: &mut Fuzzer, name: &str, module: &str, flags: &[&str], expected: &[u8]) -> Result<()> {
    let mut step = compile(fuzzer, flags, module)?;
    if step.status.success() {
        step = fuzzer.command("cc", 120, &["program.o", "-lm", "-o", "program"])?;
    }
    if step.status.success() {
        step = fuzzer.command("./program", 10 * RUN_SECONDS, &[])?;
    }
    if step.status.success() && step.stdout == expected {
        return Ok(());
    }
    let found = String::from_utf8_lossy(&step.stdout);
    let expected = String::from_utf8_lossy(expected);
    let wrong: Vec<_> = found.lines().zip(expected.lines()).filter(|(own, other)| own != other).take(8).collect();
    let fault = format!("{} lines, of which differ {wrong:?}; {}", found.lines().count(), describe(&step));
    fuzzer.report_command(name, module, "llc", flags, &fault)
}

pub fn try_operations(fuzzer: &mut Fuzzer, seed: u64) -> Result<()> {
    const SHARES: usize = 16;
    let mut rng = Rng::with_seed(seed);
    let mut program = random::Program::new(seed);
    program.add_scalars(rng.usize(..SHARES), SHARES);
    program.add_expressions(200);
    program.add_flows(4);
    fs::write(fuzzer.scratch.join("in.ll"), program.finish())?;
    let name = format!("operations-{seed}");
    let expected = fuzzer.command(&fuzzer.inbounds, 120, &["run", "in.ll"])?;
    if !expected.status.success() {
        return fuzzer.report_command(&name, "in.ll", "run", &[], &describe(&expected));
    }
    check(fuzzer, &name, "in.ll", &random_flags(&mut rng), &expected.stdout)
}

/// Whether the program ends, and so could be used.
pub fn try_csmith(fuzzer: &mut Fuzzer, seed: u64) -> Result<bool> {
    let mut rng = Rng::with_seed(seed);
    if !generate_csmith(fuzzer, seed, &mut rng)? {
        return Ok(false);
    }
    let level = ["-O0", "-O1", "-O2", "-O3"][rng.usize(..4)];
    let cpu = ["-march=x86-64", "-march=x86-64-v3"][rng.usize(..2)];
    let front = ["-w", "-fPIC", "-I/usr/include/csmith", "-S", "-emit-llvm", "in.c", level, cpu];
    let compiled = fuzzer.command("clang-22", 120, &front)?;
    ensure!(compiled.status.success(), "clang-22: {}", describe(&compiled));
    let expected = fuzzer.command("lli-22", RUN_SECONDS, &["-O0", "in.ll"])?;
    if expected.status.success() {
        check(fuzzer, &format!("native-{seed}"), "in.ll", &random_flags(&mut rng), &expected.stdout)?;
    }
    Ok(expected.status.success())
}

/// The functions of `llvm-stress` cannot run. Each must compile, and pass the allocator's checker.
pub fn try_stress(fuzzer: &mut Fuzzer, seed: u64) -> Result<usize> {
    let mut rng = Rng::with_seed(seed);
    for index in 0..STRESS_FILES {
        let args = [&format!("-seed={}", rng.u32(..)), &format!("-size={}", rng.u32(10..300)), "-o", "in.ll"];
        let generated = fuzzer.command("llvm-stress-22", 60, &args)?;
        ensure!(generated.status.success(), "llvm-stress-22: {}", describe(&generated));
        let flags = random_flags(&mut rng);
        let compiled = compile(fuzzer, &flags, "in.ll")?;
        if !compiled.status.success() {
            fuzzer.report_command(&format!("stress-{seed}-{index}"), "in.ll", "llc", &flags, &describe(&compiled))?;
        }
    }
    Ok(STRESS_FILES as usize)
}
