//! The in-memory IR.

pub mod num;
