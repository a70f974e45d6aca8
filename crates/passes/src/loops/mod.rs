//! Passes over loops.
//!
//! Each pass plans for all loops of a function with one set of analyses, and then edits from the last loop to the
//! first. A plan only names values that dominate its loop, so no edit takes away what a waiting plan needs.

pub mod copy;
pub mod deletion;
pub mod detour;
pub mod expand;
mod first_iteration;
pub mod hints;
pub mod idiom;
pub mod indvars;
pub mod lcssa;
pub mod licm;
pub mod memory;
pub mod nest;
pub mod peel;
pub mod prepare;
pub mod profile;
mod promote;
mod regroup;
pub mod rotate;
pub mod simplify;
pub mod unroll;
mod unroll_partly;
pub mod unswitch;
mod widen;
