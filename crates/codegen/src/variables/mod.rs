//! Where the variables of the source are, for a debugger. Nothing here changes the code.
//!
//! Two things are followed apart from each other: which value of the IR each variable has (`assignments`), and which
//! registers and slots hold each value (`contents`). Where either is in doubt, the variable is nowhere.

mod assignments;
mod contents;

pub use assignments::{Assignment, Assignments};
pub use contents::{Contents, Place, SelectedEdges};
use inbounds_ir::{HandleMap, Value};
use rustc_hash::FxHashMap;

use crate::machine::{Address, BlockId, Var};

/// What selection has made of a value that a debug record names.
#[derive(Clone, Copy, Debug)]
pub enum Selected {
    /// With the number of bits that count.
    Var(Var, u32),
    /// The value is this place in the frame.
    Address(Address),
}

pub type SelectedValues = FxHashMap<Value, Selected>;

/// What holds at the start of each allocated block.
pub struct Entries {
    pub contents: HandleMap<BlockId, Option<Contents>>,
    /// Whether a variable of the machine code is worth following.
    pub is_followed: HandleMap<Var, bool>,
}
