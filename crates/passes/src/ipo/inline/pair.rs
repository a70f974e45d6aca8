//! A call as the checks on attributes see it.

use inbounds_ir::{AttrSetData, Function};

use super::Summary;

/// Whether the source asks for a call to be inlined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    Optional,
    Mandatory,
}

/// A caller and a callee, each with its function attributes.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub caller: &'a Function,
    pub outer: &'a AttrSetData,
    pub callee: &'a Function,
    pub inner: &'a AttrSetData,
    pub summary: &'a Summary,
}
