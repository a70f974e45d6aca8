//! The code generator: from a module to an object file or its assembly text.

mod allocate;
mod frequency;
mod layout;
mod lists;
mod machine;
mod stack_slots;
pub mod x86;

pub use inbounds_assembler::{FramePointer, Refusal, Relocation, Settings, listing};
