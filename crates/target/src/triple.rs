//! Target triples.

use inbounds_ir::Module;

/// A family of processors. Byte order and sub-architectures are left out.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arch {
    /// The module names no target.
    Unnamed,
    X86,
    X86_64,
    AArch64,
    Arm,
    PowerPc,
    PowerPc64,
    Mips,
    Mips64,
    RiscV32,
    RiscV64,
    LoongArch32,
    LoongArch64,
    Sparc,
    Sparc64,
    SystemZ,
    Wasm,
    AmdGcn,
    R600,
    Nvptx,
    SpirV,
    Dxil,
    Bpf,
    Avr,
    Msp430,
    Other,
}

/// The kind of operating system, which decides what its C library has.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum System {
    Linux,
    Apple,
    Windows,
    Bsd,
    /// Any other, or none at all.
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ObjectFormat {
    Elf,
    MachO,
    Coff,
    Xcoff,
    Goff,
}

/// `arch-vendor-os-environment`. As in LLVM, the parts count by position.
#[derive(Clone, Copy, Debug)]
pub struct Triple<'a> {
    pub arch: Arch,
    pub(crate) text: &'a str,
    pub(crate) arch_name: &'a str,
    pub(crate) os: &'a str,
    pub(crate) environment: &'a str,
}

const APPLE_SYSTEMS: &[&str] = &["darwin", "macos", "ios", "tvos", "watchos", "xros", "visionos", "driverkit"];

pub(crate) fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

impl Arch {
    fn from_name(name: &str) -> Arch {
        match name {
            "" => Arch::Unnamed,
            "x86_64" | "x86_64h" | "amd64" => Arch::X86_64,
            "i386" | "i486" | "i586" | "i686" | "i786" | "i886" | "i986" => Arch::X86,
            "riscv32" | "riscv32be" => Arch::RiscV32,
            "riscv64" | "riscv64be" => Arch::RiscV64,
            "loongarch32" => Arch::LoongArch32,
            "loongarch64" => Arch::LoongArch64,
            "sparc" | "sparcel" => Arch::Sparc,
            "sparcv9" | "sparc64" => Arch::Sparc64,
            "s390x" | "systemz" => Arch::SystemZ,
            "wasm32" | "wasm64" => Arch::Wasm,
            "amdgcn" => Arch::AmdGcn,
            "r600" => Arch::R600,
            "nvptx" | "nvptx64" => Arch::Nvptx,
            "bpf" | "bpfel" | "bpfeb" => Arch::Bpf,
            "avr" => Arch::Avr,
            "msp430" => Arch::Msp430,
            _ if starts_with_any(name, &["aarch64", "arm64"]) => Arch::AArch64,
            _ if starts_with_any(name, &["arm", "thumb", "xscale"]) => Arch::Arm,
            _ if starts_with_any(name, &["powerpc64", "ppc64"]) => Arch::PowerPc64,
            _ if starts_with_any(name, &["powerpc", "ppc"]) => Arch::PowerPc,
            _ if name.starts_with("mips") && name.contains("64") => Arch::Mips64,
            _ if name.starts_with("mips") => Arch::Mips,
            _ if name.starts_with("spir") => Arch::SpirV,
            _ if name.starts_with("dxil") => Arch::Dxil,
            _ => Arch::Other,
        }
    }

    pub fn is_x86(self) -> bool {
        matches!(self, Arch::X86 | Arch::X86_64)
    }

    pub fn is_gpu(self) -> bool {
        matches!(self, Arch::AmdGcn | Arch::R600 | Arch::Nvptx | Arch::SpirV | Arch::Dxil)
    }
}

impl<'a> Triple<'a> {
    pub fn new(text: &'a str) -> Triple<'a> {
        let mut parts = text.splitn(4, '-');
        let [arch_name, _vendor, os, environment] = std::array::from_fn(|_| parts.next().unwrap_or(""));
        Triple { arch: Arch::from_name(arch_name), text, arch_name, os, environment }
    }

    pub fn of(m: &'a Module) -> Triple<'a> {
        Triple::new(&m.triple)
    }

    /// Also for a triple that leaves the vendor out, such as `x86_64-windows-gnu`.
    pub fn system(&self) -> System {
        let names = |systems: &[&str]| self.text.split('-').any(|part| starts_with_any(part, systems));
        if names(&["linux"]) {
            System::Linux
        } else if names(APPLE_SYSTEMS) {
            System::Apple
        } else if names(&["windows", "win32", "mingw", "cygwin", "msys", "uefi"]) {
            System::Windows
        } else if names(&["freebsd", "netbsd", "openbsd", "dragonfly"]) {
            System::Bsd
        } else {
            System::Other
        }
    }

    pub(crate) fn is_darwin(&self) -> bool {
        starts_with_any(self.os, APPLE_SYSTEMS)
    }

    pub(crate) fn is_windows(&self) -> bool {
        starts_with_any(self.os, &["windows", "win32"])
    }

    pub(crate) fn is_msvc(&self) -> bool {
        self.is_windows() && !starts_with_any(self.environment, &["gnu", "cygnus", "itanium", "coreclr"])
    }

    pub fn object_format(&self) -> ObjectFormat {
        match self.environment {
            name if name.ends_with("xcoff") => ObjectFormat::Xcoff,
            name if name.ends_with("coff") => ObjectFormat::Coff,
            name if name.ends_with("elf") => ObjectFormat::Elf,
            name if name.ends_with("macho") => ObjectFormat::MachO,
            _ if self.is_darwin() => ObjectFormat::MachO,
            _ if self.is_windows() || self.os.starts_with("uefi") => ObjectFormat::Coff,
            _ if self.os.starts_with("aix") => ObjectFormat::Xcoff,
            _ if self.os.starts_with("zos") => ObjectFormat::Goff,
            _ => ObjectFormat::Elf,
        }
    }

    /// The number by which Darwin's tools know the processor. `None` on other systems.
    pub fn darwin_cpu_type(&self) -> Option<u32> {
        const IS_64_BIT: u32 = 1 << 24;
        let number = match self.arch {
            Arch::X86 => 7,
            Arch::X86_64 => 7 | IS_64_BIT,
            Arch::Arm => 12,
            Arch::PowerPc => 18,
            Arch::PowerPc64 => 18 | IS_64_BIT,
            _ => u32::MAX,
        };
        self.is_darwin().then_some(number)
    }
}
