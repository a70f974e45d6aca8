//! Puts new CHECK lines in the place of the old ones, and keeps every other byte of a test.

use std::collections::BTreeSet;

use anyhow::Result;

use super::authorship::{check, first_hand_written};
use super::functions::{code, defined_function, leading_name, unquoted};
use crate::Scope;

pub enum Rewritten {
    Text(Vec<u8>),
    /// The check on this line would be lost.
    HandWritten {
        line: usize,
    },
}

pub fn rewrite(
    source: &[u8],
    prefixes: &BTreeSet<&str>,
    scope: Scope,
    mut checks_of: impl FnMut(&str) -> Result<Vec<String>>,
) -> Result<Rewritten> {
    let raw: Vec<&[u8]> = source.split_inclusive(|&byte| byte == b'\n').collect();
    let lines: Vec<_> = raw.iter().map(|line| String::from_utf8_lossy(line)).collect();
    let mut functions = Vec::new();
    let mut in_function = vec![false; lines.len()];
    let mut names = BTreeSet::new();
    let mut next = 0;
    while let Some((start, name)) = (next..lines.len()).find_map(|at| Some((at, defined_function(&lines[at])?))) {
        let Some((open, close)) = body(&lines, start) else { break };
        in_function[start..close].fill(true);
        names.insert(name);
        // Within a body that opens and closes on one line there is no room, so its checks go above.
        functions.push((name, if open == close { start } else { open + 1 }));
        next = close + 1;
    }
    let mut kept = Vec::with_capacity(lines.len());
    let mut subject = Subject::Module;
    for (line, in_function) in lines.iter().zip(in_function) {
        kept.push(match check(line, prefixes) {
            Some((suffix, pattern)) => {
                subject = if in_function { Subject::Function } else { subject.next(suffix, pattern, &names) };
                subject != Subject::Function
            }
            None => line.trim() != ";" || kept.last() != Some(&false),
        });
    }
    let replaced: Vec<bool> = kept.iter().map(|kept| !kept).collect();
    if scope != Scope::All
        && let Some(index) = first_hand_written(&lines, &replaced, prefixes)
    {
        return Ok(Rewritten::HandWritten { line: index + 1 });
    }
    let labels = lines.iter().filter_map(|line| check(line, prefixes)).filter(|(suffix, _)| *suffix == "-LABEL");
    let checked: BTreeSet<&str> =
        labels.filter_map(|(_, label)| Some(leading_name(label.rsplit_once('@')?.1))).collect();
    let mut inserted = vec![Vec::new(); lines.len()];
    for (name, place) in functions {
        if scope != Scope::Existing || checked.contains(name) || replaced[place] {
            inserted[place] = checks_of(name)?;
        }
    }
    let newline = if raw.first().is_some_and(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
    let mut rewritten = Vec::with_capacity(source.len());
    for ((line, kept), checks) in raw.iter().zip(kept).zip(inserted) {
        rewritten.extend(checks.iter().flat_map(|check| check.bytes().chain(newline.bytes())));
        rewritten.extend(if kept { *line } else { &[] });
    }
    Ok(Rewritten::Text(rewritten))
}

/// The lines of the braces around a function's body: the first pair that ends a line and is not inside parentheses.
fn body(lines: &[impl AsRef<str>], start: usize) -> Option<(usize, usize)> {
    let (mut depth, mut open, mut has_parameters) = (0i64, start, false);
    for (number, line) in lines.iter().enumerate().skip(start) {
        let line = code(line.as_ref());
        for (at, c) in unquoted(line) {
            match c {
                '{' | '(' => {
                    open = if depth == 0 { number } else { open };
                    has_parameters |= c == '(';
                    depth += 1;
                }
                '}' if depth == 1 && has_parameters && at + 1 == line.len() => return Some((open, number)),
                '}' | ')' => depth -= 1,
                _ => {}
            }
        }
    }
    None
}

/// What a check outside the functions is about. Only those about the test's own functions are replaced.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Module,
    Function,
    /// A function that a pass adds.
    NewFunction,
}

impl Subject {
    fn next(self, suffix: &str, pattern: &str, functions: &BTreeSet<&str>) -> Self {
        let name = pattern.split_once('@').map(|(_, rest)| leading_name(rest)).filter(|name| !name.is_empty());
        let starts_with = |starts: &[&str]| starts.iter().any(|start| pattern.starts_with(start));
        let defines_metadata = pattern.starts_with("[[")
            && pattern
                .split_once("]] = ")
                .is_some_and(|(_, value)| value.starts_with(['!', '{']) || value.starts_with("distinct"));
        let is_about_module = starts_with(&["attributes", "declare", "target ", "source_filename", "!", "$"])
            || (pattern.starts_with('@') && !name.is_some_and(|name| functions.contains(name)) && suffix != "-LABEL")
            || pattern.contains(" = type")
            || defines_metadata;
        match name.filter(|_| suffix == "-LABEL" || pattern.starts_with("define")) {
            _ if matches!(suffix, "-SAME" | "-EMPTY") => self,
            _ if is_about_module => Self::Module,
            Some(name) if !functions.contains(name) => Self::NewFunction,
            _ if suffix == "-NOT" => self,
            None if self == Self::NewFunction => self,
            _ => Self::Function,
        }
    }
}
