//! The rules that valid IR keeps on particular targets.

use inbounds_ir::{GlobalId, Linkage, Module, Opcode, Type, VerifyError};

use crate::{Arch, ObjectFormat, Triple};

/// The rules of the module's target, and then those of every module.
pub fn verify(m: &Module) -> Result<(), VerifyError> {
    let triple = Triple::of(m);
    if triple.arch == Arch::AmdGcn {
        m.definitions().try_for_each(|id| check_private_stack(m, id))?;
    }
    if triple.object_format() == ObjectFormat::Coff {
        m.globals().iter().try_for_each(|&id| check_coff_comdat(m, id))?;
    }
    inbounds_ir::verify(m)
}

fn fault(message: &str, global: GlobalId, instruction: Option<usize>) -> VerifyError {
    VerifyError { message: message.to_owned(), global: Some(global), instruction, is_in_debug_info: false }
}

fn check_private_stack(m: &Module, id: GlobalId) -> Result<(), VerifyError> {
    let Some(f) = m.body(id) else { return Ok(()) };
    match f.all_insts().position(|inst| f.opcode(inst) == Opcode::Alloca && f.result_type(inst) != Type::ptr(5)) {
        Some(place) => Err(fault("an alloca for amdgcn must be in address space 5", id, Some(place))),
        None => Ok(()),
    }
}

fn check_coff_comdat(m: &Module, id: GlobalId) -> Result<(), VerifyError> {
    let global = m.global(id);
    let is_key = global.comdat.is_some_and(|comdat| comdat.name == global.name);
    if is_key && global.linkage == Linkage::Private {
        return Err(fault("the global that names a COFF comdat cannot be private", id, None));
    }
    Ok(())
}
