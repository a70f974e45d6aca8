//! Everything after a function's instructions are final: encoding, object files and assembly text.
//!
//! Each function's [`listing::Listing`] is encoded by itself into a unit. The units and the module's variables are then
//! placed, in order, in one model of an object file, which is written as ELF or printed.

mod dwarf;
mod leb128;
pub mod listing;
mod module;
pub mod names;
mod object;
mod refusal;
mod settings;
mod text;
mod unit;
pub mod x86;

pub use dwarf::expression::fragment_of;
pub use module::{assemble, check_target};
pub use refusal::Refusal;
pub use settings::{FileType, FramePointer, Relocation, Settings};
