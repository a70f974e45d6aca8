//! Passes that replace intrinsics which only the optimizer understands.

pub mod assumptions;
pub mod constant_intrinsics;
pub mod expect;
