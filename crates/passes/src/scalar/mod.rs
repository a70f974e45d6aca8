//! Passes over the values and the control flow of one function.

pub mod constraints;
pub mod correlated;
pub mod dead_code;
pub mod early_cse;
pub mod gvn;
pub mod inst_simplify;
pub mod reassociate;
pub mod simplify_cfg;
pub mod tail_calls;
