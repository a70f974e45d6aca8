//! The peephole rule language: its parser, its matcher, and the compiler from rules to tables and decision trees.
//!
//! A rule is plain data, so the pass that applies it, the test that checks it and the prover all read the same thing.

mod compile;
mod emit;
mod expand;
mod gate;
mod matcher;
mod parse;
mod pattern;
mod rule;
mod typing;
mod vocabulary;

pub use compile::{Error, Located, compile_file};
pub use emit::emit;
pub use gate::{Gate, traits};
pub use matcher::{Bindings, Matcher, Parts};
pub use pattern::{Pattern, PatternError, compile_pattern, is_computable};
pub use rule::*;
