//! Why a file cannot be read, or a module cannot be written.

use std::fmt;

/// It shows as the cause, after the place in the file if it comes from reading.
#[derive(Clone, Debug)]
pub struct Error(Box<(Option<usize>, String)>);

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    /// How many bits of the file come before the record or block at fault.
    pub fn bit_offset(&self) -> Option<usize> {
        self.0.0
    }

    pub fn cause(&self) -> &str {
        &self.0.1
    }

    /// The innermost place counts.
    #[cold]
    pub(crate) fn at(mut self, bit: usize) -> Error {
        self.0.0.get_or_insert(bit);
        self
    }
}

impl From<String> for Error {
    #[cold]
    fn from(cause: String) -> Error {
        Error(Box::new((None, cause)))
    }
}

impl From<&str> for Error {
    #[cold]
    #[inline(never)]
    fn from(cause: &str) -> Error {
        cause.to_owned().into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.bit_offset() {
            Some(bit) => write!(out, "invalid bitcode at byte {}, bit {}: {}", bit / 8, bit % 8, self.cause()),
            None => out.write_str(self.cause()),
        }
    }
}

impl std::error::Error for Error {}

/// Fails with a cause unless a condition holds.
macro_rules! require {
    ($condition:expr, $($format:tt)+) => {
        if !$condition {
            return Err(format!($($format)+).into());
        }
    };
}
pub(crate) use require;
