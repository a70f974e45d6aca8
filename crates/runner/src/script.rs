//! Reads the RUN lines of a test, and the lines that say when to run it.

use anyhow::{Result, bail, ensure};

pub const KEYWORDS: [&str; 8] =
    ["RUN:", "DEFINE:", "REDEFINE:", "REQUIRES:", "UNSUPPORTED:", "XFAIL:", "ALLOW_RETRIES:", "END."];

pub struct Line {
    pub keyword: &'static str,
    pub number: usize,
    /// With its continuation lines joined.
    pub text: String,
}

pub struct Script {
    pub lines: Vec<Line>,
}

impl Script {
    pub fn parse(source: &[u8]) -> Result<Self> {
        let mut lines: Vec<Line> = Vec::new();
        for (number, line) in (1..).zip(String::from_utf8_lossy(&inbounds_encoding::to_utf8(source)).lines()) {
            let Some((keyword, rest)) = first_keyword(line) else { continue };
            if keyword == "END." {
                if rest.trim().is_empty() {
                    break;
                }
                continue;
            }
            let text = with_line_numbers(rest.trim(), number);
            match lines.iter_mut().rfind(|earlier| earlier.keyword == keyword).filter(|it| it.text.ends_with('\\')) {
                Some(earlier) => earlier.text = format!("{} {text}", earlier.text[..earlier.text.len() - 1].trim_end()),
                None => lines.push(Line { keyword, number, text }),
            }
        }
        if let Some(Line { keyword, number, .. }) = lines.iter().find(|line| line.text.ends_with('\\')) {
            bail!("line {number}: '{keyword}' ends in '\\', but no line continues it");
        }
        ensure!(lines.iter().any(|line| line.keyword == "RUN:"), "the test has no 'RUN:' line");
        Ok(Self { lines })
    }

    /// The comma-separated items of every line with a keyword.
    pub fn items(&self, keyword: &str) -> impl Iterator<Item = &str> {
        let lines = self.lines.iter().filter(move |line| line.keyword == keyword);
        lines.flat_map(|line| line.text.split(',')).map(str::trim).filter(|item| !item.is_empty())
    }
}

fn first_keyword(line: &str) -> Option<(&'static str, &str)> {
    let starts = line.bytes().enumerate().filter(|(_, byte)| byte.is_ascii_uppercase());
    starts.into_iter().find_map(|(at, _)| KEYWORDS.iter().find_map(|&it| Some((it, line[at..].strip_prefix(it)?))))
}

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
fn with_line_numbers(text: &str, number: usize) -> String {
    let mut parts = text.split("%(line");
    let mut replaced = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let shifted = part.split_once(')').and_then(|(offset, rest)| {
            let offset: i32 = if offset.is_empty() { 0 } else { offset.replace(' ', "").parse().ok()? };
            Some(format!("{}{rest}", number as i64 + i64::from(offset)))
        });
        replaced += &shifted.unwrap_or_else(|| format!("%(line{part}"));
    }
    replaced
}
