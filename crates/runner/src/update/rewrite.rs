//! Puts new CHECK lines in the place of the old ones, and keeps every other byte of a test.

use std::collections::BTreeSet;

use anyhow::Result;

use super::functions::{code, defined_function, unquoted};

pub fn rewrite(
    source: &[u8],
    prefixes: &BTreeSet<&str>,
    mut checks_of: impl FnMut(&str) -> Result<Vec<String>>,
) -> Result<Vec<u8>> {
    let raw: Vec<&[u8]> = source.split_inclusive(|&byte| byte == b'\n').collect();
    let lines: Vec<_> = raw.iter().map(|line| String::from_utf8_lossy(line)).collect();
    let is_check = |at: usize| is_check(&lines[at], prefixes);
    let mut kept = vec![true; lines.len()];
    let mut inserted = vec![Vec::new(); lines.len()];
    let mut next = 0;
    while let Some((start, name)) = (next..lines.len()).find_map(|at| Some((at, defined_function(&lines[at])?))) {
        let Some((open, close)) = body(&lines, start) else { break };
        // Checks written above a function belong to it from the one that names it. Others may be about globals.
        let above = (next..start).rev().take_while(|&at| code(&lines[at]).is_empty());
        let names_it =
            |&at: &usize| is_check(at) && lines[at].split(['@', '(', ' ', '\r', '\n']).any(|word| word == name);
        for at in above.filter(names_it).last().unwrap_or(start)..close {
            kept[at] = !(is_check(at) || (at > 0 && !kept[at - 1] && lines[at].trim() == ";"));
        }
        // Within a body that opens and closes on one line there is no room, so its checks go above.
        inserted[if open == close { start } else { open + 1 }] = checks_of(name)?;
        next = close + 1;
    }
    let newline = if raw.first().is_some_and(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
    let mut rewritten = Vec::with_capacity(source.len());
    for ((line, kept), checks) in raw.iter().zip(kept).zip(inserted) {
        rewritten.extend(checks.iter().flat_map(|check| check.bytes().chain(newline.bytes())));
        rewritten.extend(if kept { *line } else { &[] });
    }
    Ok(rewritten)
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

fn is_check(line: &str, prefixes: &BTreeSet<&str>) -> bool {
    let Some((word, _)) = line.trim_start().strip_prefix(';').and_then(|comment| comment.split_once(':')) else {
        return false;
    };
    let word = word.trim_start_matches([';', ' ', '\t']).trim_end_matches("{LITERAL}");
    prefixes.iter().filter_map(|prefix| word.strip_prefix(prefix)).any(|suffix| {
        matches!(suffix, "" | "-NEXT" | "-SAME" | "-NOT" | "-DAG" | "-LABEL" | "-EMPTY")
            || suffix.starts_with("-COUNT-")
    })
}
