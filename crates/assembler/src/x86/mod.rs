//! The instructions of x86-64.

pub mod encode;
pub mod instruction;
pub mod print;
pub mod spelling;
pub mod table;
