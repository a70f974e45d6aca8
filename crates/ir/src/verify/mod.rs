//! The verifier: the rules that valid IR keeps, and that passes rely on.

mod access_tags;
mod attachments;
mod attributes;
mod body;
mod calls;
mod debug_info;
mod debug_nodes;
mod debug_records;
mod exceptions;
mod globals;
mod instructions;
mod intrinsic_arguments;
mod intrinsics;
mod named_metadata;
mod seen;

use rayon::prelude::*;

use crate::{GlobalId, Module};

#[derive(Clone, Debug)]
pub struct VerifyError {
    pub message: String,
    pub global: Option<GlobalId>,
    /// How many instructions of that function come before the faulty one.
    pub instruction: Option<usize>,
    /// Whether the module is valid without its debug information.
    pub is_in_debug_info: bool,
}

/// What is wrong, without saying where.
type Check = Result<(), String>;

/// Fails with a message unless a condition holds.
macro_rules! require {
    ($condition:expr, $($format:tt)+) => {
        if !$condition {
            return Err(format!($($format)+));
        }
    };
}
use require;

impl VerifyError {
    fn new(message: impl Into<String>, global: Option<GlobalId>) -> VerifyError {
        VerifyError { message: message.into(), global, instruction: None, is_in_debug_info: false }
    }

    fn in_debug_info(self) -> VerifyError {
        VerifyError { is_in_debug_info: true, ..self }
    }
}

/// The first fault in the module's order. Faults in debug information come after all others.
pub fn verify(m: &Module) -> Result<(), VerifyError> {
    verify_code(m)?;
    debug_nodes::check_nodes(m).map_err(VerifyError::in_debug_info)
}

/// All but the graph of debug nodes, which passes never change and which one thread would have to walk.
pub fn verify_code(m: &Module) -> Result<(), VerifyError> {
    let globals = m.globals().par_iter().with_min_len(16);
    let results: Vec<VerifyError> =
        globals.map_init(seen::Seen::default, |seen, &id| verify_global(m, id, seen).err()).flatten_iter().collect();
    if let Some(error) = results.iter().find(|error| !error.is_in_debug_info) {
        return Err(error.clone());
    }
    named_metadata::check(m).map_err(|message| VerifyError::new(message, None))?;
    results.into_iter().next().map_or(Ok(()), Err)
}

/// Checks one function, apart from the metadata nodes that it leads to.
pub fn verify_function(m: &Module, id: GlobalId) -> Result<(), VerifyError> {
    verify_global(m, id, &mut seen::Seen::default())
}

fn verify_global(m: &Module, id: GlobalId, seen: &mut seen::Seen) -> Result<(), VerifyError> {
    globals::check(m, id, seen).map_err(|message| VerifyError::new(message, Some(id)))?;
    if let Some(f) = m.body(id) {
        body::check(m, f, seen)?;
    }
    debug_info::check_global(m, id).map_err(VerifyError::in_debug_info)
}

/// Whether the metadata of an instruction, apart from its location, is well formed and applies to it.
pub fn has_valid_attachments(module: &Module, function: &crate::Function, inst: crate::Inst) -> bool {
    attachments::check(module, function, inst, &mut Default::default()).is_ok()
}
