//! Passes that turn memory into values, and remove accesses.

mod contents;
mod convert;
pub mod copies;
pub mod dead_stores;
pub mod loads;
pub mod mem2reg;
pub mod sroa;
mod zeroing;

pub use contents::constant_contents;
