//! Long chains of `alwaysinline` functions.
//!
//! Inlined from the bottom up, each link would copy and optimize all that is below it. So a chain is cut into short
//! pieces, and the first caller that is no link puts them together from the top down.

use inbounds_ir::{AttrKind, GlobalId, Module};

use crate::manager::Callees;

/// The links that are inlined into each other before the chain is cut.
const PIECE_LENGTH: u32 = 16;

/// What mandatory inlining has made of a function.
#[derive(Clone, Copy, Default)]
pub struct Chain {
    /// The longest row of functions that were inlined into each other, and then into this one.
    length: u32,
    /// Whether it has left a mandatory call for its own caller to inline.
    pub is_cut: bool,
}

/// Whether a function is expected to be inlined once, and then to go.
fn is_link(m: &Module, callees: &Callees, id: GlobalId) -> bool {
    m.attr_digest(m.function_info(id).attrs).function_has(AttrKind::AlwaysInline)
        && callees.reference_count(id) == 1
        && callees.is_disposable(id)
        && !callees.is_recursive(id)
}

impl Chain {
    /// Notes a mandatory call, and says whether it is to stay for now.
    pub fn postpones(&mut self, m: &Module, callees: &Callees, caller: GlobalId, callee: GlobalId) -> bool {
        let below = callees.chain(callee).length;
        if below >= PIECE_LENGTH
            && !callees.is_last_round()
            && is_link(m, callees, caller)
            && is_link(m, callees, callee)
        {
            self.is_cut = true;
            return true;
        }
        self.length = self.length.max(below + 1);
        false
    }
}
