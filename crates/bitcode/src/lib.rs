//! Reads and writes LLVM's bitcode.
//!
//! Both directions run on the current rayon pool, and give the same result on any number of threads.

mod codes;
mod columns;
mod error;
mod read;
mod write;

pub use error::Error;
pub use inbounds_dialect::reading::Options;
pub use read::{LAYOUT_UPGRADED_FROM, is_bitcode, read, read_for};
pub use write::{OLDEST_WRITTEN, write};

type Map<K, V> = rustc_hash::FxHashMap<K, V>;
