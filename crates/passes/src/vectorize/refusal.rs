//! Why a loop stays as it is.

/// The end of the remark "loop not vectorized: ...".
pub type Refusal = &'static str;

pub const UNCOUNTED: Refusal = "its number of turns cannot be computed";
pub const UNFIT_TYPE: Refusal = "a type does not fit the lanes of a vector";
pub const NO_VECTOR_FORM: Refusal = "an instruction has no vector form";
pub const UNKNOWN_START: Refusal = "its first address or its number of turns depends on what cannot be computed";
