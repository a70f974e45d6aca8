//! Passes that write what an analysis has found, in LLVM's format.

pub mod cfg;
pub mod flow_graph;
pub mod loops;
pub mod scev;
pub mod text;
