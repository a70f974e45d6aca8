//! Replaces `va_arg` by the loads and stores that the target's C ABI prescribes.
//!
//! The choice between saved registers and the stack is made by `select`, so no block is split.

mod aapcs;
mod argument;
mod emit;
mod pointer_list;
mod system_v;

use inbounds_ir::triple::{ObjectFormat, Triple};
use inbounds_ir::{Function, Inst, Module, Opcode};

use self::argument::Argument;
use self::emit::Emitter;
use crate::context::Log;

const SYSTEM_V_CONVENTION: u16 = 78;
const WIN64_CONVENTION: u16 = 79;

#[derive(Clone, Copy, PartialEq)]
enum Abi {
    Aapcs,
    AppleArm,
    WindowsArm,
    SystemV,
    WindowsX64,
}

impl Abi {
    fn of_module(m: &Module) -> Result<Abi, String> {
        let triple = Triple::new(&m.triple);
        // The vendor may be left out, as in `x86_64-windows-gnu`.
        let names = |systems: &[&str]| m.triple.split('-').any(|part| systems.iter().any(|os| part.starts_with(os)));
        let is_windows = names(&["windows", "win32", "mingw", "cygwin", "msys", "uefi"]);
        let is_apple = names(&["darwin", "macos", "ios", "tvos", "watchos", "xros", "visionos", "driverkit"]);
        let unsupported = || format!("unsupported triple '{}'; it must be for 64-bit AArch64 or x86-64", m.triple);
        let abi = match triple.arch {
            "" => return Err("the module has no target triple; give one with -mtriple".into()),
            _ if m.triple.ends_with("x32") || m.triple.ends_with("ilp32") => return Err(unsupported()),
            _ if triple.is_x86_64() && is_windows => Abi::WindowsX64,
            _ if triple.is_x86_64() => Abi::SystemV,
            "aarch64" | "arm64" if is_windows => Abi::WindowsArm,
            "aarch64" | "arm64" | "arm64e" if is_apple => Abi::AppleArm,
            "aarch64" | "arm64" | "aarch64_be" if triple.object_format() == ObjectFormat::Elf => Abi::Aapcs,
            _ => return Err(unsupported()),
        };
        let layout = &m.layout;
        if layout.is_unknown || layout.pointer_bits(0) != 64 || layout.big_endian != (triple.arch == "aarch64_be") {
            return Err(format!("the data layout is not that of '{}'", m.triple));
        }
        Ok(abi)
    }

    /// A function's convention decides what kind of list its `va_start` makes.
    fn under(self, convention: u16) -> Abi {
        match (self, convention) {
            (Abi::SystemV, WIN64_CONVENTION) => Abi::WindowsX64,
            (Abi::WindowsX64, SYSTEM_V_CONVENTION) => Abi::SystemV,
            (Abi::Aapcs | Abi::AppleArm, WIN64_CONVENTION) => Abi::WindowsArm,
            _ => self,
        }
    }
}

pub fn run(m: &mut Module, log: &mut Log) -> Result<(), String> {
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
