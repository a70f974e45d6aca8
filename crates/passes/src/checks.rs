//! Passes that change nothing, and fail on a module that is not fit to go on.

use inbounds_analysis::call_graph::references;
use inbounds_ir::{AttrKind, GlobalId, Module};
use inbounds_target::intrinsics::unimplemented_lowering;

use crate::log::Log;

/// `verify`
pub fn verify(m: &mut Module, log: &mut Log) {
    log.failure = inbounds_target::verify(m).err().map(|error| error.message);
}

/// `refuse-unlowered`: a module can ask LLVM's presets for work that inbounds does not do, and that no code generator
/// makes up for.
pub fn refuse_unlowered(m: &mut Module, log: &mut Log) {
    log.failure = check_lowered(m).err();
}

fn check_lowered(m: &Module) -> Result<(), String> {
    let name = |id| String::from_utf8_lossy(m.name(id));
    let asks_for_tokens =
        |&id: &GlobalId| m.function_attrs(m.function_info(id).attrs).has(AttrKind::SanitizeAllocToken);
    if let Some(id) = m.definitions().find(asks_for_tokens) {
        return Err(format!("@{} is marked sanitize_alloc_token, and inbounds cannot add allocation tokens", name(id)));
    }
    let work_for = |id| if m.global(id).is_declaration() { unimplemented_lowering(m, id) } else { None };
    if m.globals().iter().all(|&id| work_for(id).is_none()) {
        return Ok(());
    }
    for f in m.definitions().filter_map(|id| m.body(id)) {
        for callee in references(m, f) {
            if let Some(work) = work_for(callee) {
                return Err(format!(
                    "@{} calls @{}, and inbounds cannot lower {work}; run LLVM's passes for that first",
                    name(f.id()),
                    name(callee)
                ));
            }
        }
    }
    Ok(())
}
