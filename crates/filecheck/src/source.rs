//! Named texts, and the messages that point into them.

use std::cell::OnceCell;
use std::io::Write;

use memchr::{memchr_iter, memrchr2};

use crate::text;

pub struct Source {
    pub name: String,
    pub text: Vec<u8>,
    newlines: OnceCell<Vec<usize>>,
}

impl Source {
    pub fn new(name: &str, mut text: Vec<u8>) -> Self {
        // With a spare byte, the address of this text's end is never that of another's start.
        text.reserve_exact(1);
        Self { name: name.to_owned(), text, newlines: OnceCell::new() }
    }

    /// Turns the text into UTF-8, CRLF into LF and, unless whitespace is strict, each run of blanks into one space.
    pub fn canonical(name: &str, original: &[u8], strict_whitespace: bool) -> Self {
        let original = inbounds_encoding::to_utf8(original);
        let mut text = vec![0; original.len() + 1];
        let (mut length, mut after_blank) = (0, false);
        for (at, &byte) in original.iter().enumerate() {
            let blank = !strict_whitespace & text::is_blank(byte);
            text[length] = if blank { b' ' } else { byte };
            let dropped = (blank & after_blank) || (byte == b'\r' && original.get(at + 1) == Some(&b'\n'));
            length += usize::from(!dropped);
            after_blank = blank;
        }
        text.truncate(length);
        Self::new(name, text)
    }

    /// Where `part` starts, if it is a slice of this text.
    pub fn offset_of(&self, part: &[u8]) -> Option<usize> {
        part.as_ptr().addr().checked_sub(self.text.as_ptr().addr()).filter(|&offset| offset <= self.text.len())
    }

    /// The line and column, both counted from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let newlines = self.newlines.get_or_init(|| memchr_iter(b'\n', &self.text).collect());
        let line = newlines.partition_point(|&newline| newline < offset);
        (line + 1, offset + 1 - line.checked_sub(1).map_or(0, |previous| newlines[previous] + 1))
    }
}

/// A message about the start of a slice of some source.
pub struct Error<'a> {
    pub at: &'a [u8],
    pub message: String,
}

pub fn error<'a, T>(at: &'a [u8], message: impl Into<String>) -> Result<T, Error<'a>> {
    Err(Error { at, message: message.into() })
}

/// The parameters of a terminal's colour escape.
#[derive(Clone, Copy)]
pub struct Color(pub &'static str);

impl Color {
    pub const BOLD: Self = Self("1");
    pub const GRAY: Self = Self("0;1;30");
    pub const RED: Self = Self("0;1;31");
    pub const GREEN: Self = Self("0;1;32");
    pub const BLUE: Self = Self("0;1;34");
    pub const MAGENTA: Self = Self("0;1;35");
    pub const CYAN: Self = Self("0;1;36");
}

#[derive(Clone, Copy)]
pub enum Severity {
    Error,
    Warning,
    Remark,
    Note,
}

/// Collects what goes to standard error.
pub struct Printer<'a> {
    pub out: Vec<u8>,
    pub color: bool,
    pub sources: Vec<&'a Source>,
}

impl Printer<'_> {
    pub fn write(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }

    pub fn paint(&mut self, color: Color, text: impl AsRef<[u8]>) {
        if self.color {
            let _ = write!(self.out, "\x1b[{}m", color.0);
        }
        self.write(text);
        if self.color {
            self.write("\x1b[0m");
        }
    }

    pub fn error(&mut self, error: &Error) {
        self.message(Severity::Error, &error.at[..0], &error.message);
    }

    /// Prints a message, the line that `at` starts on, and a marker under `at`.
    pub fn message(&mut self, severity: Severity, at: &[u8], message: &str) {
        let Some((source, offset)) = self.sources.iter().find_map(|&it| Some((it, it.offset_of(at)?))) else {
            return self.write(format!("error: {message}\n"));
        };
        let line_start = memrchr2(b'\n', b'\r', &source.text[..offset]).map_or(0, |newline| newline + 1);
        let column = offset - line_start;
        self.paint(Color::BOLD, format!("{}:{}:{}: ", source.name, source.position(offset).0, column + 1));
        match severity {
            Severity::Error => self.paint(Color::RED, "error: "),
            Severity::Warning => self.paint(Color::MAGENTA, "warning: "),
            Severity::Remark => self.paint(Color::BLUE, "remark: "),
            Severity::Note => self.paint(Color::GRAY, "note: "),
        }
        self.paint(Color::BOLD, format!("{message}\n"));
        self.excerpt(text::take_line(&mut &source.text[line_start..]), column, at.len());
    }

    fn excerpt(&mut self, line: &[u8], column: usize, length: usize) {
        const TAB_STOP: usize = 8;
        let (mut shown, mut marker) = (Vec::new(), Vec::new());
        for (at, &byte) in line.iter().enumerate() {
            let width = if byte == b'\t' { TAB_STOP - shown.len() % TAB_STOP } else { 1 };
            shown.resize(shown.len() + width, if byte == b'\t' { b' ' } else { byte });
            if at < column + length.max(1) {
                let underline = if at < column { b' ' } else { b'~' };
                marker.resize(shown.len(), if at == column { b'^' } else { underline });
            }
        }
        if column == line.len() {
            marker.push(b'^');
        }
        self.write(shown);
        self.write("\n");
        // The width of other characters is unknown, so a marker could mislead.
        if line.is_ascii() {
            self.paint(Color::GREEN, marker);
            self.write("\n");
        }
    }
}
