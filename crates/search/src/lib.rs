//! Searches trees of IR and other text: by words, as OpenGrok does, and by the data flow of instructions.
//!
//! A search runs on the current rayon pool, and gives the same result on any number of threads. An index only ever
//! spares it reading files that cannot match.

mod folder;
mod index;
mod matches;
mod pattern;
mod query;
mod search;
mod symbols;
mod unnamed;
mod walk;
mod words;

pub use folder::{Entry, open_within};
pub use index::{Index, IndexError, Progress, Shortlist};
pub use matches::{Cut, FileMatches, Line};
pub use pattern::{Pattern, PatternError};
pub use query::{Query, QueryError};
pub use search::{Budget, Event, Goal, Options, Summary, search};
pub use symbols::{Kind, Role, Symbol, symbols};
pub use unnamed::symbols_with_unnamed;
pub use walk::MAX_FILE_BYTES;
pub use words::is_binary;
