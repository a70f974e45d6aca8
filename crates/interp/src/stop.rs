//! The reasons for which execution does not go on.

/// Boxed, so that results stay small on the path where nothing stops.
pub type Res<T> = Result<T, Box<Stop>>;

#[derive(Debug)]
pub enum Stop {
    Undefined(String),
    Unsupported(String),
    Limit(&'static str),
    /// What happens next depends on bits that the validator does not know.
    Uncertain,
    Exit(i32),
    Abort(&'static str),
    /// An exception left the outermost function.
    Unwound,
    /// The new function made another external call than the old one.
    Diverged(String),
}

impl Stop {
    #[cold]
    pub fn err<T>(self) -> Res<T> {
        Err(Box::new(self))
    }
}

#[cold]
pub fn undefined<T>(reason: impl Into<String>) -> Res<T> {
    Stop::Undefined(reason.into()).err()
}

#[cold]
pub fn unsupported<T>(what: impl Into<String>) -> Res<T> {
    Stop::Unsupported(what.into()).err()
}
