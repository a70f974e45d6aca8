//! Why a module is not compiled.

use std::fmt;

/// Names something that the code generator cannot do. A driver may then turn to LLVM.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Refusal(Box<str>);

impl Refusal {
    /// `what` completes the sentence "the code generator does not support ...".
    #[cold]
    pub fn new(what: impl fmt::Display) -> Refusal {
        Refusal(what.to_string().into())
    }

    pub(crate) fn what(&self) -> &str {
        &self.0
    }

    /// Adds the name of the function or variable in which it was met.
    #[cold]
    pub fn within(self, name: &[u8]) -> Refusal {
        Refusal::new(format_args!("{}, in @{}", self.0, String::from_utf8_lossy(name)))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the code generator does not support {}", self.0)
    }
}

impl std::error::Error for Refusal {}
