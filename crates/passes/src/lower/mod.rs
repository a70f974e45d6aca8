//! Passes that replace intrinsics which only the optimizer understands.

pub mod constant_intrinsics;
pub mod expect;
