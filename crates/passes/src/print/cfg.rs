//! `dot-cfg` and `dot-cfg-only`: draw the control-flow graph of each function for Graphviz. They change nothing.
//!
//! ```text
//! br i1 %c, label %a, label %b    =>    Node0:s0 -> Node1;
//!                                       Node0:s1 -> Node2;
//! ```

use inbounds_ir::Function;

use super::flow_graph::{Detail, Drawing, FlowGraph};
use crate::context::PassContext;

fn draw(f: &Function, cx: &mut PassContext, detail: Detail) {
    let graph = FlowGraph::new(cx.m, f);
    let dot = graph.to_dot(detail);
    cx.state.log.drawings.push(Drawing { function: cx.m.name(f.id()).to_vec(), printed_name: graph.name, dot });
}

pub fn with_instructions(f: &mut Function, cx: &mut PassContext) {
    draw(f, cx, Detail::Instructions)
}

pub fn labels_only(f: &mut Function, cx: &mut PassContext) {
    draw(f, cx, Detail::Labels)
}
