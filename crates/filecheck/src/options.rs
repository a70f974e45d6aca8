//! What the flags choose.

use std::collections::BTreeSet;

use crate::text;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum DumpInput {
    Never,
    OnFailure,
    Always,
}

/// Which lines a dump shows, from fewest to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum DumpFilter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

/// FileCheck's flags.
#[derive(Clone, Debug)]
pub struct Options {
    /// `CHECK` if empty.
    pub check_prefixes: Vec<String>,
    /// `COM` and `RUN` if empty.
    pub comment_prefixes: Vec<String>,
    pub implicit_check_not: Vec<String>,
    /// Each is `NAME=VALUE` or `#FORMAT,NAME=EXPRESSION`.
    pub defines: Vec<String>,
    pub allow_empty: bool,
    pub allow_unused_prefixes: bool,
    pub allow_deprecated_dag_overlap: bool,
    pub enable_var_scope: bool,
    pub ignore_case: bool,
    pub match_full_lines: bool,
    pub strict_whitespace: bool,
    /// 1 for `-v`, 2 for `-vv`.
    pub verbosity: u8,
    pub color: bool,
    pub dump_input: DumpInput,
    pub dump_filter: Option<DumpFilter>,
    pub dump_context: usize,
}

impl Options {
    pub fn check_prefixes(&self) -> Vec<&str> {
        or_default(&self.check_prefixes, &["CHECK"])
    }

    pub fn comment_prefixes(&self) -> Vec<&str> {
        or_default(&self.comment_prefixes, &["COM", "RUN"])
    }

    pub fn validate(&self) -> Result<(), String> {
        let mut seen = BTreeSet::new();
        seen.extend(if self.check_prefixes.is_empty() { self.check_prefixes() } else { Vec::new() });
        seen.extend(if self.comment_prefixes.is_empty() { self.comment_prefixes() } else { Vec::new() });
        for (kind, prefixes) in [("check", &self.check_prefixes), ("comment", &self.comment_prefixes)] {
            for prefix in prefixes {
                let rule = if prefix.is_empty() {
                    "not be the empty string".to_owned()
                } else if !prefix.bytes().all(text::is_word) {
                    let letters = "alphanumeric characters, hyphens, and underscores";
                    format!("start with a letter and contain only {letters}: '{prefix}'")
                } else if !seen.insert(prefix) {
                    format!("be unique among check and comment prefixes: '{prefix}'")
                } else {
                    continue;
                };
                return Err(format!("error: supplied {kind} prefix must {rule}\n"));
            }
        }
        self.defines.iter().try_for_each(|definition| match definition.find('=') {
            None => Err(format!("Missing equal sign in command-line definition '-D{definition}'\n")),
            Some(0) => Err(format!("Missing variable name in command-line definition '-D{definition}'\n")),
            Some(_) => Ok(()),
        })
    }
}

fn or_default<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() { default.to_vec() } else { given.iter().map(String::as_str).collect() }
}

/// The prefixes that the words of a FileCheck command name.
pub fn prefixes_in<'a>(mut words: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut prefixes = Vec::new();
    while let Some(word) = words.next() {
        let (flag, value) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
        if matches!(flag.trim_start_matches('-'), "check-prefix" | "check-prefixes") {
            prefixes.extend(value.or_else(|| words.next()).unwrap_or_default().trim_matches(['"', '\'']).split(','));
        }
    }
    prefixes
}
