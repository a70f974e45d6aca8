//! Why a loop stays as it is.

/// The end of the remark "loop not vectorized: ...".
pub type Refusal = &'static str;

pub const UNCOUNTED: Refusal = "its number of turns cannot be computed";
