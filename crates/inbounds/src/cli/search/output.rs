//! The forms in which matches are printed.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use clap::ColorChoice;
use inbounds_search::Line;
use serde_json::json;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// OpenGrok's page: a heading, then numbered lines under each file's path
    Page,
    /// PATH:LINE:TEXT, for editors
    Lines,
    /// Only the paths
    Paths,
    /// One object on a line for each file
    Json,
}

#[derive(clap::Args)]
#[group(id = "output")]
pub struct Args {
    /// How to print matches
    #[arg(long, value_name = "FORM", default_value = "page")]
    #[arg(default_value_ifs = [("lines", "true", "lines"), ("paths_only", "true", "paths")])]
    format: Format,
    /// The same as --format=lines
    #[arg(short = 'n', conflicts_with = "format")]
    lines: bool,
    /// The same as --format=paths
    #[arg(short = 'l', conflicts_with_all = ["format", "lines"])]
    paths_only: bool,
    /// Do not cut the lines of a page to 100 characters
    #[arg(long)]
    whole_lines: bool,
    /// When to mark matches; auto means on a terminal, unless NO_COLOR is set
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

const PATH: &str = "35";
const NUMBER: &str = "32";
const MATCH: &str = "1;31";

pub struct Output<'a, W> {
    args: &'a Args,
    /// The query, until the heading of the page is written.
    heading: Option<&'a str>,
    is_one_file: bool,
    is_terminal: bool,
    has_colour: bool,
    out: W,
}

impl<'a, W: Write> Output<'a, W> {
    pub fn new(args: &'a Args, query: &'a str, is_one_file: bool, out: W) -> Self {
        let is_terminal = io::stdout().is_terminal();
        let has_colour = match args.color {
            ColorChoice::Auto => is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
            choice => choice == ColorChoice::Always,
        };
        Output { args, heading: Some(query), is_one_file, is_terminal, has_colour, out }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    pub fn file(&mut self, path: &Path, lines: &[Line]) -> io::Result<()> {
        let name = path.as_os_str().as_encoded_bytes();
        match self.args.format {
            Format::Json => writeln!(
                self.out,
                "{}",
                json!({ "path": path.to_string_lossy(), "lines": Vec::from_iter(lines.iter().map(to_json)) })
            )?,
            Format::Page => {
                if let Some(query) = self.heading.take() {
                    writeln!(self.out, "Lines Matching {query}")?;
                }
                if !self.is_one_file {
                    self.out.write_all(b"\n")?;
                    self.piece(name, Some(PATH), "\n")?;
                }
                lines.iter().try_for_each(|line| self.line(line, " ", !self.args.whole_lines))?;
            }
            Format::Lines if !lines.is_empty() => lines
                .iter()
                .try_for_each(|line| self.piece(name, Some(PATH), ":").and_then(|()| self.line(line, ":", false)))?,
            Format::Lines | Format::Paths => self.piece(name, Some(PATH), "\n")?,
        }
        if self.is_terminal { self.flush() } else { Ok(()) }
    }

    /// Bitcode has no lines, so the function stands for the number.
    fn line(&mut self, line: &Line, separator: &str, is_cut: bool) -> io::Result<()> {
        let place = line
            .function
            .as_ref()
            .filter(|_| line.number == 0)
            .map_or_else(|| line.number.to_string(), |name| format!("@{name}"));
        self.piece(place.as_bytes(), Some(NUMBER), separator)?;
        let cut = if is_cut { line.cut() } else { line.whole() };
        self.out.write_all(if cut.before { "…" } else { "" }.as_bytes())?;
        line.pieces(&cut).try_for_each(|(text, is_match)| self.piece(text, is_match.then_some(MATCH), ""))?;
        self.out.write_all(if cut.after { "…\n" } else { "\n" }.as_bytes())
    }

    fn piece(&mut self, text: &[u8], colour: Option<&str>, end: &str) -> io::Result<()> {
        // A file must not drive the terminal.
        let tamed = self
            .is_terminal
            .then(|| String::from_utf8_lossy(text).replace(|c: char| c.is_control() && c != '\t', "\u{fffd}"));
        let text = tamed.as_ref().map_or(text, String::as_bytes);
        let parts: &[&[u8]] = match colour.filter(|_| self.has_colour) {
            Some(colour) => &[b"\x1b[", colour.as_bytes(), b"m", text, b"\x1b[0m", end.as_bytes()],
            None => &[text, end.as_bytes()],
        };
        parts.iter().try_for_each(|part| self.out.write_all(part))
    }
}

/// Offsets count the bytes of the text as it is in the object.
fn to_json(line: &Line) -> serde_json::Value {
    let (mut text, mut matches) = (String::new(), Vec::new());
    for (piece, is_match) in line.pieces(&line.whole()) {
        let start = text.len();
        text += &String::from_utf8_lossy(piece);
        matches.extend(is_match.then_some([start, text.len()]));
    }
    json!({ "line": (line.number > 0).then_some(line.number), "function": line.function, "text": text, "matches": matches })
}
