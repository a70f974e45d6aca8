//! Reporting remarks, as lines for people and as YAML for tools.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use inbounds_passes::{Remark, RemarkKind};
use regex_lite::Regex;

use crate::cli::files;

#[derive(clap::Args)]
#[group(id = "remarks")]
pub struct Args {
    /// Report what the passes whose names match have done
    #[arg(long, value_name = "REGEX")]
    pass_remarks: Option<Regex>,
    /// Report what the passes whose names match could not do, and why
    #[arg(long, value_name = "REGEX")]
    pass_remarks_missed: Option<Regex>,
    /// Report what the analyses of the passes whose names match have found in their way
    #[arg(long, value_name = "REGEX")]
    pass_remarks_analysis: Option<Regex>,
    /// Write all remarks to this file
    #[arg(long, value_name = "FILE")]
    pass_remarks_output: Option<PathBuf>,
    /// Write only those of the passes whose names match
    #[arg(long, value_name = "REGEX")]
    pass_remarks_filter: Option<Regex>,
    /// The format of that file
    #[arg(long, value_name = "FORMAT", value_parser = ["yaml"])]
    pass_remarks_format: Option<String>,
}

impl Args {
    pub fn are_wanted(&self) -> bool {
        [&self.pass_remarks, &self.pass_remarks_missed, &self.pass_remarks_analysis]
            .iter()
            .any(|filter| filter.is_some())
            || self.pass_remarks_output.is_some()
    }

    pub fn file(&self) -> Option<&Path> {
        self.pass_remarks_output.as_deref()
    }

    fn shows(&self, remark: &Remark) -> bool {
        let matches = |filter: &Option<Regex>| filter.as_ref().is_some_and(|filter| filter.is_match(remark.pass));
        match remark.kind {
            RemarkKind::Passed => matches(&self.pass_remarks),
            RemarkKind::Missed => matches(&self.pass_remarks_missed),
            RemarkKind::Analysis => matches(&self.pass_remarks_analysis) || matches(&self.pass_remarks_missed),
        }
    }

    pub fn report(&self, remarks: &[Remark]) -> Result<()> {
        for remark in remarks.iter().filter(|remark| self.shows(remark)) {
            files::write_stderr(format!("remark: {remark}\n").as_bytes());
        }
        let Some(path) = self.file() else { return Ok(()) };
        let is_wanted =
            |remark: &&Remark| self.pass_remarks_filter.as_ref().is_none_or(|filter| filter.is_match(remark.pass));
        files::write(path, remarks.iter().filter(is_wanted).map(document).collect::<String>().as_bytes())
    }
}

/// The name by which LLVM's tools group such remarks.
fn name(remark: &Remark) -> &'static str {
    let is_passed = remark.kind == RemarkKind::Passed;
    match (remark.pass, is_passed) {
        ("inline" | "always-inline", true) => "Inlined",
        ("inline" | "always-inline", false) => "NotInlined",
        ("loop-vectorize" | "slp-vectorizer", true) => "Vectorized",
        ("loop-vectorize", false) => "MissedDetails",
        ("loop-unroll" | "loop-unroll-full", true) if remark.message.starts_with("completely") => "FullyUnrolled",
        ("loop-unroll", true) if remark.message.starts_with("unrolled") => "PartialUnrolled",
        ("licm", true) if remark.message.starts_with("hoisting") => "Hoisted",
        ("gvn", true) => "LoadElim",
        ("gvn", false) => "LoadClobbered",
        (_, true) => "Passed",
        (_, false) => "Missed",
    }
}

/// A scalar of YAML, in quotes unless it is a plain word that means nothing else.
fn scalar(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c));
    if is_word && !KEYWORDS.contains(&&*text.to_ascii_lowercase()) {
        return text.to_owned();
    } else if !text.contains(char::is_control) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let escape =
        |c: char| if c.is_control() || c == '"' || c == '\\' { format!("\\x{:02x}", c as u32) } else { c.into() };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn document(remark: &Remark) -> String {
    let tag = match remark.kind {
        RemarkKind::Passed => "Passed",
        RemarkKind::Missed => "Missed",
        RemarkKind::Analysis => "Analysis",
    };
    let mut text = format!("--- !{tag}\nPass:            {}\nName:            {}\n", remark.pass, name(remark));
    if let Some(place) = &remark.place {
        let file = scalar(&place.file);
        let _ = writeln!(text, "DebugLoc:        {{ File: {file}, Line: {}, Column: {} }}", place.line, place.column);
    }
    let _ = writeln!(text, "Function:        {}", scalar(&remark.function));
    let _ = writeln!(text, "Args:\n  - String:          {}\n...", scalar(&remark.message));
    text
}
