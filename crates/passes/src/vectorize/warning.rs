//! `transform-warning`: tells of the loops whose source asks for vectors, and that have got none.

use inbounds_ir::{Function, Sym};

use crate::context::PassContext;
use crate::edit::debug_info::describe_location;
use crate::loops::hints::Hints;
use crate::pipeline::options;

options! {
    pub struct Options {
        /// Say nothing, as -Wno-pass-failed asks
        is_disabled: bool = false => "disabled",
    }
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    if options.is_disabled {
        return;
    }
    let m = cx.m;
    for latch in f.blocks() {
        let branch = f.terminator(latch);
        if f.attachment(m, branch, Sym::LOOP).is_none() || !Hints::of(m, f, latch).asks_for_vectors() {
            continue;
        }
        let place = f.location(branch).and_then(|location| describe_location(m, location));
        let place = place.map_or_else(|| format!("@{}", String::from_utf8_lossy(m.name(f.id()))), |it| it.to_string());
        cx.state
            .log
            .text
            .extend(format!("warning: {place}: loop not vectorized, though a hint asks for that\n").bytes());
    }
}
