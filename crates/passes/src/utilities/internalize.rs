//! `internalize`: takes the module for the whole program, and hides all definitions but those that are named.
//!
//! ```text
//! define i32 @helper() { ... }    =>    define internal i32 @helper() { ... }
//! ```
//!
//! That is right only if no other code uses them, which is for the user to know.

use glob::Pattern;
use inbounds_ir::{GlobalId, Module};
use rustc_hash::FxHashSet;

use crate::log::Log;

crate::pipeline::options! {
    owning
    pub struct Options {
        /// A name that stays visible. It may have the wildcards *, ? and [...]
        public: Vec<String> = Vec::new() => "preserve-gv",
    }
}

pub fn run(m: &mut Module, log: &mut Log, options: &Options) {
    let mut patterns = Vec::new();
    for text in options.public.iter().filter(|text| text.contains(['*', '?', '['])) {
        // The names of Microsoft's C++ hold such characters too, so any text also stands for itself.
        patterns.extend(Pattern::new(text));
    }
    let named = options.public.iter().filter_map(|name| m.lookup(m.sym(name)));
    let public: FxHashSet<GlobalId> = named.chain(inbounds_link::listed_globals(m, "llvm.used")).collect();
    let is_public = |m: &Module, id| {
        public.contains(&id) || patterns.iter().any(|pattern| pattern.matches(&String::from_utf8_lossy(m.name(id))))
    };
    let globals = m.globals().to_vec();
    log.count("definitions hidden", inbounds_link::internalize(m, &globals, is_public));
}
