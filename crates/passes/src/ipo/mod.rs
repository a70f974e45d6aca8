//! Passes that look across functions.

pub mod function_attrs;
pub mod global_dce;
pub mod inline;
