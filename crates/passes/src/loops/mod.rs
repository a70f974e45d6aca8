//! Passes over loops.

pub mod lcssa;
pub mod simplify;
