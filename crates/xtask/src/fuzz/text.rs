//! A damaged file is either refused with a message, or optimized into something valid that behaves the same.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::fuzzer::{Fuzzer, describe};

/// Longer files take the validator too long.
const MAX_BYTES: usize = 24 << 10;

/// Words that can stand in for each other, so that many mutants stay valid.
const FAMILIES: [&[&str]; 8] = [
    &["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem"],
    &["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"],
    &["zext", "sext"],
    &["nsw", "nuw", ""],
    &["true", "false", "poison"],
    &["inbounds", "nuw", ""],
    &["noalias", "readonly", "nonnull", "noundef", ""],
    &["0", "1", "2", "3", "4", "7", "8", "16", "31", "32", "64", "127", "255", "-1", "-2", "-128", "2147483647"],
];

/// The files of a folder, without their comments.
pub fn corpus(folder: &Path) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "ll") {
            let text = String::from_utf8_lossy(&fs::read(path)?).into_owned();
            let code: String = text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with(';')).collect();
            files.extend((1..MAX_BYTES).contains(&code.len()).then_some(code));
        }
    }
    ensure!(!files.is_empty(), "{} has no .ll files", folder.display());
    Ok(files)
}

/// Changes one word into a likely one, or moves one line.
fn mutate_gently(rng: &mut Rng, lines: &mut [String]) {
    let at = rng.usize(..lines.len());
    if !lines[at].starts_with(' ') {
        return;
    } else if rng.u8(..8) == 0
        && lines[at.saturating_sub(1)].starts_with(' ')
        && !lines[at].contains("label")
        && !lines[at].contains(" ret ")
    {
        return lines.swap(at, at.saturating_sub(1));
    }
    let words: Vec<&str> = lines[at].split_inclusive([' ', ',', ')']).collect();
    let index = rng.usize(..words.len());
    let (word, separator) = words[index].split_at(words[index].trim_end_matches([' ', ',', ')']).len());
    let is_operand = word.starts_with('%') && index >= 2 && words.get(index + 1) != Some(&"= ");
    let other = if is_operand {
        // A name that follows the same word nearby is likely to have the same type.
        let nearby = lines[at.saturating_sub(8)..at]
            .iter()
            .filter_map(|line| line.split_once(&format!(" {}%", words[index - 1])));
        rng.choice(
            nearby
                .map(|found| format!("%{}", found.1.split([' ', ',', ')']).next().unwrap_or_default()))
                .collect::<Vec<_>>(),
        )
    } else {
        let is_alignment = index > 0 && words[index - 1] == "align ";
        let family = FAMILIES.iter().find(|family| !word.is_empty() && !is_alignment && family.contains(&word));
        family.map(|family| family[rng.usize(..family.len())].to_owned())
    };
    if let Some(other) = other {
        lines[at] = [&words[..index].concat(), other.as_str(), separator, &words[index + 1..].concat()].concat();
    }
}

fn mutate_harshly(rng: &mut Rng, bytes: &mut Vec<u8>) {
    let start = rng.usize(..=bytes.len());
    let end = (start + rng.usize(..24)).min(bytes.len());
    match rng.u8(..4) {
        0 => drop(bytes.drain(start..end)),
        1 => bytes.insert(start, rng.u8(..)),
        2 => bytes.insert(start, b"{}[]<>()\"!%@#,=*:\n"[rng.usize(..18)]),
        _ => {
            let (piece, to) = (bytes[start..end].to_vec(), rng.usize(..=bytes.len()));
            bytes.splice(to..to, piece);
        }
    }
}

/// Whether the mutant was still valid.
pub fn try_seed(fuzzer: &mut Fuzzer, corpus: &[String], seed: u64, index: u64) -> Result<bool> {
    let rng = &mut Rng::with_seed(seed << 8 | index);
    let mut lines: Vec<String> = corpus[rng.usize(..corpus.len())].lines().map(str::to_owned).collect();
    (0..rng.usize(1..24)).for_each(|_| mutate_gently(rng, &mut lines));
    let mut bytes = lines.join("\n").into_bytes();
    (0..rng.usize(..8).saturating_sub(4)).for_each(|_| mutate_harshly(rng, &mut bytes));
    fs::write(fuzzer.scratch.join("mutant.ll"), bytes)?;

    let name = format!("text-{seed}-{index}");
    let read = fuzzer.opt(&["mutant.ll", "-o", "read.ll"])?;
    if !read.status.success() {
        if read.status.code() != Some(1) || read.stderr.is_empty() {
            fuzzer.report(&name, "mutant.ll", &[], &describe(&read))?;
        }
        return Ok(false);
    }
    let reread = fuzzer.opt(&["read.ll", "-disable-output"])?;
    if !reread.status.success() {
        fuzzer.report(&name, "mutant.ll", &[], &format!("the output is refused, {}", describe(&reread)))?;
        return Ok(true);
    }
    let count = rng.usize(1..8);
    let pipeline =
        format!("-passes={}", if rng.bool() { "default<O2>".to_owned() } else { fuzzer.random_passes(rng, count) });
    let optimized = fuzzer.opt(&[&pipeline, "--validate", "mutant.ll", "-disable-output"])?;
    if !optimized.status.success() && !String::from_utf8_lossy(&optimized.stderr).contains("cannot split @") {
        fuzzer.report(&name, "mutant.ll", &[&pipeline, "--validate"], &describe(&optimized))?;
    }
    Ok(true)
}
