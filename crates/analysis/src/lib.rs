//! Analyses. None of them changes the IR, and every search has a budget of work.

pub mod alias;
pub mod allocation;
pub mod call_graph;
pub mod constrained;
pub mod effects;
pub mod extent;
pub mod float_classes;
pub mod fold;
pub mod interval;
pub mod intrinsics;
pub mod known_bits;
mod library;
pub mod loops;
pub mod memory_ssa;
pub mod paths;
pub mod pointer;
pub mod profile;
mod query;
pub mod range;
pub mod scev;
pub mod sequence;
mod simplify;

pub use library::{exact_math_intrinsic, folded_math_of};
pub use query::{Fact, Query};
pub use simplify::Refinement;

/// How far a search goes. Either way, what it finds is right.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Effort {
    Thorough,
    /// Smaller budgets, and only the cases that real programs mostly have.
    Quick,
}

impl Effort {
    #[inline]
    pub fn is_quick(self) -> bool {
        self == Effort::Quick
    }
}
