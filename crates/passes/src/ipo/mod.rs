//! Passes that look across functions.

pub mod attributor;
pub mod const_merge;
pub mod constants;
mod constructors;
pub mod function_attrs;
pub mod global_dce;
pub mod global_opt;
pub mod inline;
pub mod library_attrs;
pub mod program;
pub mod signatures;
