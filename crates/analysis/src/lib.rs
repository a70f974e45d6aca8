//! Analyses. None of them changes the IR, and every search has a budget of work.

pub mod alias;
pub mod allocation;
pub mod call_graph;
pub mod effects;
pub mod float_classes;
pub mod fold;
pub mod interval;
pub mod intrinsics;
pub mod known_bits;
pub mod loops;
pub mod pointer;
mod query;
pub mod range;
pub mod scev;
mod simplify;
pub mod target;

pub use query::{Fact, Query};
