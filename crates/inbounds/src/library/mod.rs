//! The public API: a checked facade over the internal crates, none of whose types it shows.

mod builder;
mod edit;
mod error;
mod flags;
mod handles;
mod inspect;
mod module;
mod pipeline;
mod types;

pub use builder::Builder;
pub use error::{Error, Result};
pub use handles::{Block, Function, Type, Value};
pub use module::Module;
pub use pipeline::Pipeline;
