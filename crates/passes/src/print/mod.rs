//! Passes that write what an analysis has found, in LLVM's format.

pub mod loops;
pub mod scev;
