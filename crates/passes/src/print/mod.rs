//! Passes that write what an analysis has found, in LLVM's format.

pub mod cfg;
pub mod loops;
pub mod scev;
