//! Passes that look across functions.

pub mod attributor;
pub mod function_attrs;
pub mod global_dce;
pub mod global_opt;
pub mod inline;
