//! The in-memory IR.

pub mod metadata_schema;
pub mod num;
pub mod triple;
