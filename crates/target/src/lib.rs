//! What depends on the target. No other crate looks at the characters of a triple or keeps a table of costs.

pub mod addresses;
pub mod cost;
pub mod features;
pub mod intrinsics;
pub mod layout;
pub mod library;
pub mod passing;
pub mod processor;
pub mod streaming;
mod triple;
pub mod va_list;
pub mod vectors;
mod verify;

pub use triple::{Arch, ObjectFormat, System, Triple};
pub use verify::verify;
