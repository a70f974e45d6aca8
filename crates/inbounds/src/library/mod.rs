//! The public API: a checked facade over the internal crates, none of whose types it shows.

mod attributes;
mod builder;
mod code;
mod constants;
mod debug_info;
mod debug_types;
mod edit;
mod error;
mod flags;
mod globals;
mod handles;
mod inspect;
#[cfg(has_jit)]
mod jit;
mod keywords;
mod metadata;
mod module;
mod pipeline;
mod properties;
mod remove;
mod types;
mod validate;

pub use attributes::{Attribute, AttributePlace};
pub use builder::{Builder, Callee, Clause};
pub use code::CodeOptions;
pub use constants::InlineAssembly;
pub use debug_info::{DebugFunction, DebugVariable};
pub use error::{Error, Result};
pub use globals::GlobalKind;
pub use handles::{Block, Function, Metadata, Type, Value};
#[cfg(has_jit)]
pub use jit::{Code, Jit};
pub use keywords::{
    AtomicOp, ComdatKind, Convention, DllStorage, Encoding, Flag, FloatFormat, Keyword, Linkage, Opcode, Ordering,
    Predicate, TailCall, ThreadLocal, UnnamedAddress, Visibility,
};
pub use metadata::Field;
pub use module::Module;
pub use pipeline::Pipeline;
pub use types::TypeKind;
pub use validate::{Validation, Verdict};
