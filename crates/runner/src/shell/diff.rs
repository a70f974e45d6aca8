//! The built-in `diff`. Its output is always in the unified format.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail};
use regex_lite::Regex;
use similar::TextDiff;
use walkdir::WalkDir;

use super::invocation::Invocation;

#[derive(Default)]
struct Comparison {
    /// The letters of the flags without a value.
    flags: String,
    strips_carriage_returns: bool,
    ignored_lines: Option<Regex>,
    context: Option<usize>,
}

pub fn run(call: &Invocation) -> Result<bool> {
    let (mut comparison, mut names) = (Comparison::default(), Vec::new());
    let mut args = call.args.iter().map(String::as_str);
    while let Some(arg) = args.next() {
        let mut value =
            |attached| Some(attached).filter(|it: &&str| !it.is_empty()).or_else(|| args.next()).context("no value");
        match arg.split_at_checked(2).filter(|_| arg.starts_with('-')) {
            None => names.push(arg),
            Some(("--", "strip-trailing-cr")) => comparison.strips_carriage_returns = true,
            Some(("-U", attached)) => comparison.context = Some(value(attached)?.parse()?),
            Some(("-I", attached)) => comparison.ignored_lines = Some(Regex::new(value(attached)?)?),
            Some(_) if arg[1..].chars().all(|letter| "abqruw".contains(letter)) => comparison.flags += arg,
            Some(_) => bail!("unknown flag '{arg}'"),
        }
    }
    let [old, new] = names[..] else { bail!("expected two files") };
    if !comparison.flags.contains('r') || !call.folder.join(old).is_dir() {
        return comparison.files(call, old, new);
    }
    let (old_files, new_files) = (files_below(&call.folder.join(old))?, files_below(&call.folder.join(new))?);
    let mut same = old_files == new_files;
    for name in old_files.symmetric_difference(&new_files) {
        call.print(format!("Only in {}: {name}\n", if old_files.contains(name) { old } else { new }))?;
    }
    for name in old_files.intersection(&new_files).filter(|name| !name.ends_with('/')) {
        same &= comparison.files(call, &format!("{old}/{name}"), &format!("{new}/{name}"))?;
    }
    Ok(same)
}

/// The names of folders end in a slash.
fn files_below(folder: &Path) -> Result<BTreeSet<String>> {
    let name = |entry: walkdir::DirEntry| {
        Ok(format!("{}{}", entry.path().strip_prefix(folder)?.display(), if entry.path().is_dir() { "/" } else { "" }))
    };
    WalkDir::new(folder).into_iter().map(|entry| name(entry?)).collect()
}

impl Comparison {
    fn files(&self, call: &Invocation, old_name: &str, new_name: &str) -> Result<bool> {
        /// Finding the differences is quadratic at worst.
        const MAX_LINES: usize = 20_000;
        let old = call.read(old_name)?;
        let new = if old_name == new_name { old.clone() } else { call.read(new_name)? };
        if old == new {
            return Ok(true);
        }
        let (old, new) = (self.normalized(&old), self.normalized(&new));
        if old == new {
            return Ok(true);
        }
        let report = if self.flags.contains('q') || old.lines().count() + new.lines().count() > MAX_LINES {
            format!("Files {old_name} and {new_name} differ\n")
        } else {
            let diff = TextDiff::from_lines(&old, &new);
            diff.unified_diff().context_radius(self.context.unwrap_or(3)).header(old_name, new_name).to_string()
        };
        // The files differ even if nobody reads how.
        let _ = call.print(report);
        Ok(false)
    }

    fn normalized(&self, bytes: &[u8]) -> String {
        let text: String =
            bytes.utf8_chunks().map(|it| format!("{}{}", it.valid(), it.invalid().escape_ascii())).collect();
        let is_compared =
            |line: &&str| !self.ignored_lines.as_ref().is_some_and(|regex| regex.is_match(line.trim_end()));
        let normalize = |line: &str| match line.split_ascii_whitespace().collect::<Vec<_>>() {
            words if self.flags.contains('w') => words.concat() + "\n",
            words if self.flags.contains('b') => {
                let is_indented = !words.is_empty() && line.starts_with([' ', '\t']);
                format!("{}{}\n", if is_indented { " " } else { "" }, words.join(" "))
            }
            _ if self.strips_carriage_returns => line.replace("\r\n", "\n"),
            _ => line.to_owned(),
        };
        text.split_inclusive('\n').filter(is_compared).map(normalize).collect()
    }
}
