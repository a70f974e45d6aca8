//! Reads and prints LLVM's textual IR.
//!
//! Both directions run on the current rayon pool, and give the same result on any number of threads.

mod anchors;
mod diagnostic;
mod keywords;
mod lexer;
mod overlay;
mod print;
mod read;

pub use anchors::Anchored;
pub use diagnostic::Diagnostic;
pub use overlay::overlay;
pub use print::{Printer, attribute_to_string, convention_to_string, print, type_to_string};
pub use read::{
    AttributePlace, MAX_NESTING, Options, Places, locate, parse, parse_attributes, parse_convention, strip_debug_info,
};
