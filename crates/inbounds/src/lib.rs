//! Builds, reads, inspects, optimizes, compiles and runs LLVM IR, with no LLVM installed.
//!
//! ```
//! use inbounds::{Module, Pipeline};
//!
//! let text = "define i32 @same(i32 %x) {\n %sum = add i32 %x, 0\n ret i32 %sum\n}";
//! let mut module = Module::read("same.ll", text)?;
//! Pipeline::new().add("default<O2>")?.run(&mut module)?;
//! assert!(module.to_text()?.contains("ret i32 %x"));
//! # Ok::<(), inbounds::Error>(())
//! ```
//!
//! A [`Module`] owns everything. [`Function`], [`Block`], [`Value`] and [`Type`] are small handles that its methods take
//! and return. Every use of a handle is checked: one that belongs to another module, names an erased instruction or
//! dates from before a pass gives an [`Error`]. Operations are named by enums or by their keywords in the IR:
//! [`Opcode::Add`] or `"add"`. On x86-64 Linux, a `Jit` runs modules in this process.
//!
//! With `default-features = false`, the crate has none of the command line's dependencies. Only the JIT does I/O.

#![deny(missing_docs)]

mod library;

pub use library::*;
