//! Integers of any width and floating-point numbers that do not depend on the host.

mod float;
mod int;

pub use float::{Float, FloatKind, Rounding};
pub use int::Int;
