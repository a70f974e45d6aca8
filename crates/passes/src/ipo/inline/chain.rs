//! Long chains of `alwaysinline` functions.
//!
//! Inlined from the bottom up, each link would copy and optimize all that is below it. So a chain is cut into short
//! pieces, and the first caller that is no link puts them together from the top down.

use inbounds_ir::{AttrKind, GlobalId, Module};

use crate::manager::{Callees, Chain};

/// The links that are inlined into each other before the chain is cut.
const PIECE_LENGTH: u32 = 16;

/// Whether a function is expected to be inlined once, and then to go.
fn is_link(m: &Module, callees: &Callees, id: GlobalId) -> bool {
    m.attr_digest(m.function_info(id).attrs).function_has(AttrKind::AlwaysInline)
        && callees.reference_count(id) == 1
        && callees.is_disposable(id)
        && !callees.is_recursive(id)
}

/// Notes a mandatory call, and says whether it is to stay for now.
pub fn postpones(chain: &mut Chain, m: &Module, callees: &Callees, caller: GlobalId, callee: GlobalId) -> bool {
    let below = callees.chain(callee).length;
    if below >= PIECE_LENGTH && !callees.is_last_round() && is_link(m, callees, caller) && is_link(m, callees, callee) {
        chain.is_cut = true;
        return true;
    }
    chain.length = chain.length.max(below + 1);
    false
}
