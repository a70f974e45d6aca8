//! Edits that several passes share.

pub mod attributes;
pub mod branches;
mod builder;
pub mod cleanup;
pub mod cloner;
pub mod debug_info;
pub mod joins;
pub mod repair;
pub mod scopes;
pub mod ssa;
pub mod symbols;

pub use builder::{Build, Builder, Position};
