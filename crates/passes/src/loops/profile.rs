//! What a profile says about loops.

use inbounds_analysis::profile::entry_count;
use inbounds_ir::{Function, Module};

use super::nest::Shape;
use crate::context::PassContext;
use crate::edit::branches::weights;

/// The mean number of iterations, by the weights of the test at the bottom.
pub fn expected_trips(m: &Module, f: &Function, shape: Shape) -> Option<u64> {
    let latch = shape.latch?;
    let branch = f.branch(latch)?;
    let &[if_true, if_false] = &weights(m, f, f.terminator(latch))?[..] else { return None };
    let (stays, leaves) = if branch.if_true == shape.header { (if_true, if_false) } else { (if_false, if_true) };
    Some(stays.checked_div(leaves)?.saturating_add(1))
}

/// Whether loops should not grow: the function asks for that, or never ran.
pub fn keeps_loops_small(f: &Function, cx: &PassContext) -> bool {
    cx.wants_small_code() || entry_count(cx.m, f.id()) == Some(0)
}
