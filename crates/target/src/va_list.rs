//! The kinds of `va_list`.

use inbounds_ir::Module;

use crate::{Arch, ObjectFormat, System, Triple};

const SYSTEM_V_CONVENTION: u16 = 78;
const WIN64_CONVENTION: u16 = 79;

#[derive(Clone, Copy, PartialEq)]
pub enum Abi {
    Aapcs,
    AppleArm,
    WindowsArm,
    SystemV,
    WindowsX64,
}

impl Abi {
    /// That of the module's C functions, or why it is not known.
    pub fn of_module(m: &Module) -> Result<Abi, String> {
        let triple = Triple::of(m);
        let unsupported = || format!("unsupported triple '{}'; it must be for 64-bit AArch64 or x86-64", m.triple);
        let abi = match (triple.arch_name, triple.system()) {
            ("", _) => return Err("the module has no target triple; give one with -mtriple".into()),
            _ if triple.text.ends_with("x32") || triple.text.ends_with("ilp32") => return Err(unsupported()),
            (_, System::Windows) if triple.arch == Arch::X86_64 => Abi::WindowsX64,
            _ if triple.arch == Arch::X86_64 => Abi::SystemV,
            ("aarch64" | "arm64", System::Windows) => Abi::WindowsArm,
            ("aarch64" | "arm64" | "arm64e", System::Apple) => Abi::AppleArm,
            ("aarch64" | "arm64" | "aarch64_be", _) if triple.object_format() == ObjectFormat::Elf => Abi::Aapcs,
            _ => return Err(unsupported()),
        };
        let layout = &m.layout;
        let is_big_endian = triple.arch_name == "aarch64_be";
        if layout.is_unknown || layout.pointer_bits(0) != 64 || layout.big_endian != is_big_endian {
            return Err(format!("the data layout is not that of '{}'", m.triple));
        }
        Ok(abi)
    }

    /// A function's convention decides what kind of list its `va_start` makes.
    pub fn under(self, convention: u16) -> Abi {
        match (self, convention) {
            (Abi::SystemV, WIN64_CONVENTION) => Abi::WindowsX64,
            (Abi::WindowsX64, SYSTEM_V_CONVENTION) => Abi::SystemV,
            (Abi::Aapcs | Abi::AppleArm, WIN64_CONVENTION) => Abi::WindowsArm,
            _ => self,
        }
    }
}
