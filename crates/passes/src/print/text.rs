//! `print` and `print<domtree>`: show the IR, and its dominator tree.

use std::io::Write;

use inbounds_ir::{Function, Module};
use inbounds_text::Printer;

use crate::context::PassContext;
use crate::log::Log;

pub fn module(m: &mut Module, log: &mut Log) {
    inbounds_text::print(m, &mut log.text).expect("a vector takes any bytes");
}

pub fn function(f: &mut Function, cx: &mut PassContext) {
    let mut tidy = f.clone();
    crate::manager::settle(cx.m, &mut tidy);
    cx.state.log.text.extend(Printer::alone(cx.m, &tidy).function().bytes());
}

pub fn dominators(f: &mut Function, cx: &mut PassContext) {
    /// Deeper blocks show their depth only by number, which keeps the text linear in size.
    const INDENT_LIMIT: usize = 64;
    let dom = cx.dom(f);
    let mut printer = Printer::alone(cx.m, f);
    let text = &mut cx.state.log.text;
    let _ = writeln!(text, "DominatorTree for function: {}", String::from_utf8_lossy(cx.m.name(f.id())));
    for &block in dom.preorder() {
        let depth = dom.depth(block) - dom.depth(f.entry()) + 1;
        let _ = writeln!(text, "{}[{depth}] {}", "  ".repeat(depth.min(INDENT_LIMIT)), printer.value(block.into()));
    }
}
