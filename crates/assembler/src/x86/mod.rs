//! The instructions of x86-64.

pub mod instruction;
pub mod table;
