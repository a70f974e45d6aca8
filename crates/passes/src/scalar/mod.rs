//! Passes over the values and the control flow of one function.

pub mod constraints;
pub mod dead_code;
pub mod early_cse;
pub mod inst_simplify;
pub mod simplify_cfg;
