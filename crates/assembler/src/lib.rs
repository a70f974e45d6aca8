//! Everything after a function's instructions are final: encoding, object files and assembly text.

pub mod listing;
mod refusal;
mod settings;
pub mod x86;

pub use refusal::Refusal;
pub use settings::{FramePointer, Relocation, Settings};
