//! The peephole rule language: its parser, and the compiler that turns rules into tables and decision trees.
//!
//! A rule is plain data, so the pass that applies it, the test that checks it and the prover all read the same thing.

mod compile;
mod emit;
mod expand;
mod gate;
mod parse;
mod pattern;
mod rule;
mod typing;
mod vocabulary;

pub use compile::{Error, Located, compile_file};
pub use emit::emit;
pub use gate::{Gate, traits};
pub use pattern::{Leaf, Pattern, compile_pattern, is_computable};
pub use rule::*;
