//! What each pass did to a function, as HTML that has no script and loads nothing.

mod diff;
mod graph;
mod history;
mod layout;
mod page;
mod result;

pub use history::Recorder;
pub use page::{CONTENT_POLICY, page};
