//! `print<loops>`: lists the loops of each function with their blocks. It changes nothing.
//!
//! ```text
//! Loop at depth 1 containing: %head<header><exiting>,%body<latch>
//! ```

use inbounds_analysis::loops::{Loop, Loops};
use inbounds_ir::Function;
use inbounds_text::Printer;

use crate::context::PassContext;

/// LLVM lists the outermost loops from last to first.
pub(super) fn outermost(loops: &Loops) -> impl Iterator<Item = Loop> {
    loops.all().rev().filter(|&of| loops.parent(of).is_none())
}

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let f = &*f;
    let dom = cx.dom(f);
    let loops = Loops::new(f, &dom);
    let mut printer = Printer::new(cx.m, Some(f));
    let mut text = format!("Loop info for function '{}':\n", String::from_utf8_lossy(cx.m.name(f.id())));
    for of in outermost(&loops).flat_map(|outer| loops.nest(outer)) {
        let header = loops.header(of);
        let mut blocks = loops.blocks(of).to_vec();
        blocks.sort_by_key(|&block| dom.rpo_index(block));
        let describe = |block| {
            let roles = [
                ("<header>", block == header),
                ("<latch>", f.successors(block).any(|to| to == header)),
                ("<exiting>", loops.is_exiting(f, of, block)),
            ];
            let mut name = printer.value(block.into());
            for (role, has_role) in roles {
                if has_role {
                    name += role;
                }
            }
            name
        };
        let depth = loops.depth(of);
        let names = blocks.into_iter().map(describe).collect::<Vec<_>>();
        text += &format!("{}Loop at depth {depth} containing: {}\n", "    ".repeat(depth - 1), names.join(","));
    }
    cx.state.log.text.extend(text.bytes());
}
