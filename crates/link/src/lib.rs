//! Merges modules, and takes parts out of them.
//!
//! The modules share one context, so their types, attributes and most of their metadata agree already. What is left
//! is to choose a definition for each symbol, and to renumber the globals. A definition that replaces another takes
//! over its number, so nothing that is linked is ever visited again, and the work is linear in the input.

mod extract;
mod internalize;
mod linker;
mod metadata;
mod remap;
mod resolve;

pub use extract::{Extraction, extract, with_callees};
pub use internalize::{internalize, listed_globals};
pub use linker::{Input, Linker, Options};
pub use remap::{Remap, for_each_reference};
