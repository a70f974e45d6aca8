//! What differs between the releases of LLVM's IR, apart from its syntax.
//!
//! A reader builds a module as it is written, with typed pointers if it has them, and hands it to [`erase_pointees`]
//! and [`upgrade()`]. A writer calls [`lower()`], and gets an ordinary module that holds only what the target has. If the
//! target has typed pointers, so do that module's types, and all casts are explicit.

mod erase;
mod expand;
pub mod fold;
pub mod history;
mod lower;
pub mod reading;
pub mod rewrite;
mod typed;
mod upgrade;

pub use erase::{UNSTATED_TYPE, erase_pointees};
pub use lower::{Inexpressible, layout_text, legacy_memory_words, lower};
pub use typed::TypedView;
pub use upgrade::{Leftovers, access_tag, append_old_compare_exchange, strip_debug_info, upgrade};

type Map<K, V> = rustc_hash::FxHashMap<K, V>;
