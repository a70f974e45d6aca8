//! Passes that replace intrinsics which only the optimizer understands, and what code generators get wrong.

pub mod assumptions;
pub mod constant_intrinsics;
pub mod expect;
pub mod hooks;
pub mod va_arg;
