//! Damaged bitcode is either refused with a message, or read as a module that can be written again in both formats.

use std::fs;

use anyhow::Result;
use fastrand::Rng;

use super::fuzzer::{Fuzzer, describe};

const RELEASES: [&str; 4] = ["--dialect=22", "--dialect=22", "--dialect=14", "--dialect=7"];
/// How many mutants are made of one file.
const MUTANTS: usize = 12;

/// Most damage is a single bit, which leaves the blocks in place and so reaches the checks of ids and types.
fn damage(rng: &mut Rng, bytes: &mut Vec<u8>) {
    for _ in 0..rng.usize(..6).saturating_sub(2).max(1) {
        let at = rng.usize(4..bytes.len());
        match rng.u8(..32) {
            0 => return bytes.truncate(at),
            1..4 => bytes[at] = rng.u8(..),
            _ => bytes[at] ^= 1 << rng.u8(..8),
        }
    }
}

/// How many mutants were tried, and how many of those were still valid.
pub fn try_seed(fuzzer: &mut Fuzzer, corpus: &[String], seed: u64) -> Result<(usize, usize)> {
    let rng = &mut Rng::with_seed(seed);
    fs::write(fuzzer.scratch.join("whole.ll"), &corpus[rng.usize(..corpus.len())])?;
    let convert =
        |fuzzer: &Fuzzer, args: &[&str]| fuzzer.command(&fuzzer.inbounds, 10, &[args, &["--threads=1"]].concat());
    let written = convert(fuzzer, &["as", "whole.ll", "-o", "-", RELEASES[rng.usize(..RELEASES.len())]])?;
    if !written.status.success() {
        if written.status.code() != Some(1) {
            fuzzer.report(
                &format!("bitcode-{seed}"),
                "whole.ll",
                &[],
                &format!("inbounds as: {}", describe(&written)),
            )?;
        }
        return Ok((0, 0));
    }
    let mut valid = 0;
    for index in 0..MUTANTS {
        let mut bytes = written.stdout.clone();
        damage(rng, &mut bytes);
        fs::write(fuzzer.scratch.join("mutant.bc"), bytes)?;
        for tool in ["dis", "as"] {
            let output = convert(fuzzer, &[tool, "mutant.bc", "-o", "-"])?;
            if output.status.success() {
                valid += usize::from(tool == "dis");
                continue;
            }
            if output.status.code() != Some(1) || output.stderr.is_empty() {
                let fault = format!("inbounds {tool}: {}", describe(&output));
                fuzzer.report(&format!("bitcode-{seed}-{index}"), "mutant.bc", &[], &fault)?;
            }
            break;
        }
    }
    Ok((MUTANTS, valid))
}
