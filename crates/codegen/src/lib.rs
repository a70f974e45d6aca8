//! The code generator: from a module to an object file or its assembly text.

mod allocate;
mod explain;
mod frequency;
mod layout;
mod lists;
mod machine;
mod prepare;
mod stack_slots;
mod variables;
mod watch;
pub mod x86;

pub use explain::{CodeLine, explain};
pub use inbounds_assembler::{FileType, FramePointer, Refusal, Relocation, Settings, listing};
use inbounds_ir::{GlobalId, Module};
use rayon::prelude::*;
pub use watch::{Stage, Watch};

/// The target of a module that names none.
pub const DEFAULT_TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// The object file, or the assembly text. The module must be valid, and is of no further use.
pub fn compile(m: &mut Module, settings: &Settings) -> Result<Vec<u8>, Refusal> {
    compile_watched(m, settings, &Watch::default())
}

pub fn compile_watched(m: &mut Module, settings: &Settings, watch: &Watch) -> Result<Vec<u8>, Refusal> {
    if m.triple.is_empty() {
        m.triple = DEFAULT_TRIPLE.to_owned();
    }
    inbounds_assembler::check_target(m)?;
    prepare::run(m, settings, watch)?;
    let m = &*m;
    for f in m.definitions().filter_map(|id| m.body(id)) {
        watch.show(Stage::Prepare, f, || inbounds_text::Printer::alone(m, f).function());
    }
    inbounds_assembler::assemble(m, settings, |f| x86::compile_function(m, f, settings, watch))
}

/// After [`compile`] has refused a module: the functions for which it cannot select instructions.
pub fn refused_functions(m: &Module, settings: &Settings) -> Vec<(GlobalId, Refusal)> {
    let functions: Vec<_> = m.definitions().filter_map(|id| m.body(id)).collect();
    let watch = &Watch::default();
    functions.par_iter().filter_map(|f| Some((f.id(), x86::compile_function(m, f, settings, watch).err()?))).collect()
}
