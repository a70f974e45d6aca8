//! `lower-vaarg`: replaces `va_arg` by the loads and stores that the target's C ABI prescribes. Where the list is one
//! pointer:
//!
//! ```text
//! %v = va_arg ptr %list, i64    =>    %slot = load ptr, ptr %list
//!                                     %next = getelementptr i8, ptr %slot, i64 8
//!                                     store ptr %next, ptr %list
//!                                     %v = load i64, ptr %slot
//! ```
//!
//! Each ABI has a file that follows its specification. The choice between saved registers and the stack is made by
//! `select`, so no block is split.

mod aapcs;
mod argument;
mod emit;
mod pointer_list;
mod system_v;

use inbounds_ir::{Function, Inst, Module, Opcode};
use inbounds_target::va_list::Abi;

use self::argument::Argument;
use self::emit::Emitter;
use crate::log::Log;

pub fn run(m: &mut Module, log: &mut Log) {
    log.failure = lower_module(m, log).err();
}

fn lower_module(m: &mut Module, log: &mut Log) -> Result<(), String> {
    let abi = Abi::of_module(m).map_err(|cause| format!("lower-vaarg: {cause}"))?;
    for id in m.definitions().collect::<Vec<_>>() {
        let Some(mut f) = m.take_body(id) else { continue };
        let abi = abi.under(m.function_info(id).convention);
        let reads: Vec<Inst> = f.all_insts().filter(|&inst| f.opcode(inst) == Opcode::VaArg).collect();
        let result = reads.iter().try_for_each(|&inst| lower(m, &mut f, inst, abi));
        if !reads.is_empty() {
            log.count("arguments lowered", reads.len());
            crate::manager::settle(m, &mut f);
        }
        m.set_body(f);
        result.map_err(|cause| format!("lower-vaarg: in @{}: {cause}", String::from_utf8_lossy(m.name(id))))?;
    }
    Ok(())
}

fn lower(m: &Module, f: &mut Function, inst: Inst, abi: Abi) -> Result<(), String> {
    let ty = f.result_type(inst);
    let argument = Argument::new(m, ty, matches!(abi, Abi::SystemV | Abi::WindowsX64))
        .map_err(|cause| format!("cannot read {}: {cause}", inbounds_text::type_to_string(m, ty)))?;
    if !f.type_of(m, f.operand(inst, 0)).is_ptr() {
        return Err("the list must be a pointer".into());
    }
    let mut e = Emitter::new(m, f, inst);
    let value = match abi {
        Abi::WindowsX64 => pointer_list::windows_x64(&mut e, &argument),
        _ if argument.size == 0 => m.zero(ty),
        Abi::Aapcs => aapcs::read(&mut e, &argument),
        Abi::AppleArm => pointer_list::apple_arm(&mut e, &argument),
        Abi::WindowsArm => pointer_list::windows_arm(&mut e, &argument),
        Abi::SystemV => system_v::read(&mut e, &argument),
    };
    if let Some(load) = value.as_inst() {
        f.take_name(load, inst);
    }
    f.replace_and_erase(inst, value);
    Ok(())
}
