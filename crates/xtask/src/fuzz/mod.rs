//! `cargo xtask fuzz`: looks for crashes, invalid output and miscompiles with random programs and damaged files.

mod bitcode;
mod debug_info;
mod flow;
mod fuzzer;
mod kernels;
mod memory;
mod native;
mod programs;
mod text;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};

use self::fuzzer::Fuzzer;
use self::programs::Target;
use crate::tools;

/// A damaged file takes a small part of the time that a program does.
const TEXTS_PER_PROGRAM: u64 = 60;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// Csmith programs through -O2 and random pass orders, with and without -g
    Programs,
    /// Random loops over arrays, in the same way
    Loops,
    /// The same loops for AArch64, run under qemu
    Aarch64Loops,
    /// C++ with restrict pointers, memory that changes its type, exceptions and longjmp, in the same way and interpreted
    Memory,
    /// Loops and branches on eight-bit variables, through the presets and random passes, and validated
    Flow,
    /// C++ and Rust with -g through the presets, written in several dialects for LLVM's verifier
    DebugInfo,
    /// Mutated IR through the reader, and if it is still valid through random passes under --validate
    Text,
    /// Damaged bitcode through the reader, and if it is still valid through both writers
    Bitcode,
    /// Csmith programs through clang and our code generator
    NativePrograms,
    /// Random operations on all types, and control flow with many live values, compiled and interpreted
    NativeOperations,
    /// The functions of llvm-stress through our code generator and its checker
    NativeStress,
}

#[derive(clap::Args)]
pub struct Args {
    /// What to try [default: all]
    kinds: Vec<Kind>,
    /// How long to go on
    #[arg(long, default_value_t = 10.0)]
    minutes: f64,
    /// The first seed; a finding is repeated by its seed and --minutes=0 [default: from the clock]
    #[arg(long)]
    seed: Option<u64>,
    /// The folder of .ll files to mutate [default: tests]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Where to keep the findings [default: target/fuzz]
    #[arg(long, value_name = "DIR")]
    findings: Option<PathBuf>,
    #[command(flatten)]
    binary: tools::Binary,
}

pub fn run(args: Args) -> Result<()> {
    let root = tools::root()?;
    let inbounds = args.binary.path(&root)?;
    let first = args.seed.unwrap_or(SystemTime::UNIX_EPOCH.elapsed()?.as_millis() as u64 % (1 << 31));
    let findings = args.findings.clone().unwrap_or_else(|| root.join("target/fuzz"));
    let scratch = tempfile::tempdir()?;
    fs::create_dir_all(&findings)?;
    let passes = transforms(&inbounds)?;
    let mut fuzzer = Fuzzer { inbounds, scratch: scratch.path().to_owned(), findings, passes, found: 0 };
    let corpus = text::corpus(&args.corpus.clone().unwrap_or_else(|| root.join("tests")))?;
    let wants = |kind| args.kinds.is_empty() || args.kinds.contains(&kind);
    let (start, mut programs, mut texts, mut valid_texts) = (Instant::now(), 0, 0, 0);
    for seed in first.. {
        if wants(Kind::Programs) {
            programs += usize::from(programs::try_csmith(&mut fuzzer, seed)?);
        }
        if wants(Kind::Loops) {
            programs += usize::from(programs::try_kernels(&mut fuzzer, seed, Target::Host)?);
        }
        if wants(Kind::Aarch64Loops) {
            programs += usize::from(programs::try_kernels(&mut fuzzer, seed, Target::Aarch64)?);
        }
        if wants(Kind::Memory) {
            programs += usize::from(programs::try_memory(&mut fuzzer, seed)?);
        }
        if wants(Kind::Flow) {
            flow::try_seed(&mut fuzzer, seed)?;
            programs += 1;
        }
        if wants(Kind::DebugInfo) {
            debug_info::try_seed(&mut fuzzer, seed)?;
            programs += 1;
        }
        if wants(Kind::NativePrograms) {
            programs += usize::from(native::try_csmith(&mut fuzzer, seed)?);
        }
        if wants(Kind::NativeOperations) {
            native::try_operations(&mut fuzzer, seed)?;
            programs += 1;
        }
        if wants(Kind::NativeStress) {
            programs += native::try_stress(&mut fuzzer, seed)?;
        }
        for index in 0..if wants(Kind::Text) { TEXTS_PER_PROGRAM } else { 0 } {
            valid_texts += usize::from(text::try_seed(&mut fuzzer, &corpus, seed, index)?);
            texts += 1;
        }
        if wants(Kind::Bitcode) {
            let (tried, valid) = bitcode::try_seed(&mut fuzzer, &corpus, seed)?;
            (texts, valid_texts) = (texts + tried, valid_texts + valid);
        }
        if start.elapsed() >= Duration::try_from_secs_f64(60.0 * args.minutes)? {
            println!("seeds {first} to {seed}: {programs} programs, {texts} mutated files ({valid_texts} still valid)");
            break;
        }
    }
    ensure!(fuzzer.found == 0, "{} findings are in {}", fuzzer.found, fuzzer.findings.display());
    Ok(())
}

/// The passes that change code, as the program lists them. `lower-vaarg` would refuse most modules for their triple.
fn transforms(inbounds: &Path) -> Result<Vec<String>> {
    let list = String::from_utf8(tools::output(Command::new(inbounds).args(["opt", "-print-passes"]))?.stdout)?;
    /// These print, need a certain target, or change what a program means.
    const LEFT_OUT: [&str; 4] = ["print", "lower-vaarg", "internalize", "lower-invoke"];
    let mut passes: Vec<String> = Vec::new();
    for line in list.lines() {
        let name = line.split_whitespace().next().unwrap_or_default();
        if let Some(word) = name.strip_prefix('<').and_then(|word| word.strip_suffix('>')) {
            let pass = passes.iter().rfind(|pass| !pass.contains('<')).context("a parameter without a pass")?;
            // One parameter is meant to fail, and a list needs names.
            if word != "verify-fixpoint" && !word.ends_with("=TEXT") && !line.contains("Already so") {
                let off = if line.ends_with("On by default") { "no-" } else { "" };
                passes.push(format!("{pass}<{off}{word}>"));
            }
        } else if line.starts_with("  ")
            && !name.contains('<')
            && !name.starts_with("dot-")
            && !LEFT_OUT.contains(&name)
        {
            passes.push(name.to_owned());
        }
    }
    Ok(passes)
}
