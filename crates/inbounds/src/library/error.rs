//! Failures, as values.

use std::fmt;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Bad input, invalid IR, or a misuse of the API. The wording is for people, and may change.
#[derive(Clone)]
pub struct Error {
    message: String,
    position: Option<(usize, usize)>,
}

impl Error {
    /// An error of your own, such as a custom pass returns.
    pub fn new(message: impl fmt::Display) -> Error {
        Error { message: message.to_string(), position: None }
    }

    pub(super) fn of_input(fault: inbounds_formats::Fault) -> Error {
        Error { message: fault.message, position: fault.position }
    }

    /// The line and the column of a fault in text, counted from 1. Columns count bytes.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.position
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

/// The message, since that is what `unwrap` and a failing `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub(super) fn require(condition: bool, message: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::new(message)) }
}
