//! Everything about x86-64.

mod convention;
pub mod cpu;
mod emit;
mod flags;
mod frame;
pub(crate) mod registers;
pub(crate) mod select;

pub use inbounds_assembler::x86::instruction;
use inbounds_ir::{Function, Module};

use crate::listing::Listing;
use crate::machine::Printed;
use crate::variables::SelectedEdges;
use crate::{Refusal, Settings, Stage, Watch, allocate, layout};

/// Instructions that nothing may come between.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Sequence {
    /// The call of `__tls_get_addr` for the variable in the memory operand, in the form that linkers rewrite.
    ThreadLocal,
    /// Lowers the stack pointer to the operand, and touches each page on the way.
    ProbeStack,
    /// The stack pointer into the operand, or from it.
    ReadStackPointer,
    WriteStackPointer,
    ReadFramePointer,
    /// Sets the flags by the two top values of the x87 stack, and pops both.
    CompareX87,
}

/// For a function that has been prepared.
pub fn compile_function(m: &Module, f: &Function, settings: &Settings, watch: &Watch) -> Result<Listing, Refusal> {
    let show = |stage, code: &_| watch.show(stage, f, || Printed { m, code }.to_string());
    let mut selection = watch.time(Stage::Select, || select::run(m, f, settings))?;
    let settings = &Settings { optimizes: selection.optimizes, ..settings.clone() };
    if settings.optimizes {
        watch.time(Stage::Select, || flags::reuse(&mut selection.code));
    }
    show(Stage::Select, &selection.code);

    let file = selection.needs.register_file();
    let edges = f.has_debug_records().then(|| SelectedEdges::of(&selection.code));
    watch.time(Stage::Allocate, || allocate::run(&mut selection.code, file, settings))?;
    show(Stage::Allocate, &selection.code);

    let contents = watch.time(Stage::Emit, || Some(edges?.follow(&selection.code, &selection.debug_values)));
    let frame = watch.time(Stage::Layout, || lay_out(&mut selection))?;
    show(Stage::Layout, &selection.code);
    Ok(watch.time(Stage::Emit, || emit::run(m, f, selection, &frame, contents)))
}

/// Places the slots and the blocks.
fn lay_out(selection: &mut select::Selection) -> Result<frame::Frame, Refusal> {
    if !selection.optimizes {
        return frame::Frame::new(selection);
    }
    let labelled: Vec<_> = selection.labelled.iter().map(|&(_, block)| block).collect();
    layout::skip_empty_blocks(&mut selection.code, &labelled);
    let frame = frame::Frame::new(selection)?;
    layout::arrange(&mut selection.code);
    Ok(frame)
}
