//! Respells the IR of one test.

use std::collections::HashSet;
use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail};
use inbounds_ir::Release;
use inbounds_text::{Anchored, Diagnostic, Options};

use crate::ir::{self, Located};

/// The test with its IR in the dialect of `release`, unless that would lose a part of it.
pub fn convert(source: &[u8], name: &str, release: Release) -> Result<Vec<u8>> {
    if let Some(encoding) = inbounds_encoding::foreign_encoding(source) {
        bail!("{name}: error: the file is in {encoding}; save it as UTF-8");
    }
    let loss = OnceLock::new();
    let warn = |text: &str| drop(loss.set(text.to_owned()));
    let options = Options { name, warn: Some(&warn), ..Options::default() };
    let read = |text: &[u8], verifies| {
        inbounds_formats::read(text, &options, None, verifies).map_err(|fault| Located(fault.message))
    };
    let located = |error: Diagnostic| Located(error.render(name));

    read(source, true)?;
    let anchored = Anchored::new(source).map_err(located)?;
    // What nothing uses need not be valid.
    let mut module = read(anchored.text(), false)?;
    module.output_dialect = module.output_dialect.at(release);
    ir::lower_with(&mut module, name, &warn)?;
    if let Some(loss) = loss.get() {
        bail!("{name}: error: the test would lose a part of its IR: {loss}");
    }
    let mut printed = Vec::new();
    inbounds_text::print(&module, &mut printed)?;
    let printed = anchored.release(&printed).map_err(located)?;
    let converted = inbounds_text::overlay(source, &printed).map_err(located)?;
    read(&converted, true)
        .map_err(|error| anyhow!("{name}: error: the result would not be valid in the order of this file: {error}"))?;
    Ok(converted)
}

/// The lines of `converted` that forbid a text in the old spelling, and so could no longer fail.
pub fn outdated_prohibitions(source: &[u8], converted: &[u8]) -> Vec<usize> {
    let source = String::from_utf8_lossy(source);
    let converted = String::from_utf8_lossy(converted);
    let old_words = words_of_code(&source);
    let new_words = words_of_code(&converted);
    let has_pointee = |word: &str| word.ends_with('*') && !word.ends_with(".*");
    let has_typed_pointers = new_words.iter().any(|word| has_pointee(word));
    let is_outdated = |word: &str| {
        (has_pointee(word) && !has_typed_pointers)
            || (!word.starts_with(['%', '#', '!']) && old_words.contains(word) && !new_words.contains(word))
    };
    let mut numbers = Vec::new();
    for (number, line) in (1..).zip(converted.lines()) {
        let Some((_, pattern)) = line.split_once("-NOT:").or(line.split_once("-implicit-check-not")) else { continue };
        if words(pattern).any(is_outdated) {
            numbers.push(number);
        }
    }
    numbers
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || ",()='\"".contains(c)).filter(|word| !word.is_empty())
}

fn words_of_code(text: &str) -> HashSet<&str> {
    text.lines().filter_map(|line| line.split(';').next()).flat_map(words).collect()
}
