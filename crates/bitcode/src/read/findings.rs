//! What the reader notes on its way, to act on at the end.

use inbounds_ir::{GlobalId, Module, Sym};

/// What is settled once all functions are read.
#[derive(Default)]
pub struct Findings {
    /// Each with the place of its record.
    pub block_addresses: Vec<(usize, GlobalId, u64)>,
    pub debug_info: bool,
    pub broken_debug_info: bool,
    pub retired_expressions: bool,
    pub has_explicit_derefs: bool,
}

impl Findings {
    pub fn absorb(&mut self, other: Findings) {
        self.block_addresses.extend(other.block_addresses);
        self.debug_info |= other.debug_info;
        self.broken_debug_info |= other.broken_debug_info;
        self.retired_expressions |= other.retired_expressions;
    }
}

pub fn block_label(m: &Module, number: u64) -> Sym {
    m.sym(format!("\0{number}"))
}
