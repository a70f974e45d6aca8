//! Passes that turn memory into values.

pub mod mem2reg;
pub mod sroa;
