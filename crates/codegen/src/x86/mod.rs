//! Everything about x86-64.

mod convention;
pub mod cpu;
mod emit;
mod flags;
mod frame;
mod registers;
pub(crate) mod select;

pub use inbounds_assembler::x86::instruction;
use inbounds_ir::{Function, Module};

use crate::listing::Listing;
use crate::variables::SelectedEdges;
use crate::{Refusal, Settings, allocate, layout};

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
pub fn compile_function(m: &Module, f: &Function, settings: &Settings) -> Result<Listing, Refusal> {
    let mut selection = select::run(m, f, settings)?;
    let settings = &Settings { optimizes: selection.optimizes, ..settings.clone() };
    if settings.optimizes {
        flags::reuse(&mut selection.code);
    }
    let file = selection.needs.register_file();
    let edges = f.has_debug_records().then(|| SelectedEdges::of(&selection.code));
    allocate::run(&mut selection.code, file, settings)?;
    let contents = edges.map(|edges| edges.follow(&selection.code, &selection.debug_values));
    let labelled: Vec<_> = selection.labelled.iter().map(|&(_, block)| block).collect();
    if settings.optimizes {
        layout::skip_empty_blocks(&mut selection.code, &labelled);
    }
    let frame = frame::Frame::new(&mut selection)?;
    if settings.optimizes {
        layout::arrange(&mut selection.code);
    }
    Ok(emit::run(m, f, selection, &frame, contents))
}
