//! Errors that point into the source.

use std::fmt;

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// How many characters of the source line are shown on each side of the caret.
const CONTEXT: usize = 120;

/// A message about one place in a source text.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Diagnostic {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in bytes.
    pub column: usize,
    pub cause: String,
    before_caret: String,
    after_caret: String,
}

/// Control characters are replaced, so that a binary file cannot drive the terminal.
fn displayable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).chars().map(|c| if c.is_control() && c != '\t' { '\u{fffd}' } else { c }).collect()
}

impl Diagnostic {
    /// A message about the byte at `offset`.
    pub fn at(source: &[u8], offset: usize, cause: impl Into<String>) -> Diagnostic {
        let (before, after) = source.split_at(offset.min(source.len()));
        let before = before.strip_prefix(BYTE_ORDER_MARK).unwrap_or(before);
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |index| index + 1)..];
        let after = &after[..memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len())];
        let ellipsis = |part: &[u8]| if part.len() > CONTEXT { "..." } else { "" };
        Diagnostic {
            line,
            column: before.len() + 1,
            cause: cause.into(),
            before_caret: ellipsis(before).to_owned() + &displayable(&before[before.len().saturating_sub(CONTEXT)..]),
            after_caret: displayable(&after[..after.len().min(CONTEXT)]) + ellipsis(after),
        }
    }

    /// Three lines: `file:line:column: error: cause`, the source line, and a caret. There is no final newline.
    pub fn render(&self, file: &str) -> String {
        let indent: String = self.before_caret.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        format!("{file}:{self}\n{}{}\n{indent}^", self.before_caret, self.after_caret)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: error: {}", self.line, self.column, self.cause)
    }
}

impl std::error::Error for Diagnostic {}

/// An error before its line is known. It is boxed so that a `Result` stays small in the reader's hot paths.
#[derive(Clone, Debug)]
pub(crate) struct Error(pub Box<(usize, String)>);

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub fn new(offset: usize, cause: impl Into<String>) -> Error {
        Error(Box::new((offset, cause.into())))
    }

    pub fn into_diagnostic(self, source: &[u8]) -> Diagnostic {
        let (offset, cause) = *self.0;
        Diagnostic::at(source, offset, cause)
    }
}

#[cold]
pub(crate) fn fail<T>(offset: usize, cause: impl Into<String>) -> Result<T> {
    Err(Error::new(offset, cause))
}

/// A piece of the source as a message may quote it.
pub(crate) fn excerpt(bytes: &[u8]) -> String {
    displayable(&bytes[..bytes.len().min(CONTEXT)]) + if bytes.len() > CONTEXT { "..." } else { "" }
}
