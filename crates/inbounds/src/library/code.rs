//! Object files and assembly.

use inbounds_codegen::{FileType, FramePointer, Relocation, Settings};
use inbounds_target::features::Features;
use inbounds_target::{Arch, Triple};

use super::module::in_pool;
use super::{Error, Module, Result};

/// How machine code is generated. The default is optimized and position-independent.
#[derive(Clone, Debug)]
pub struct CodeOptions(pub(super) Settings);

impl Default for CodeOptions {
    fn default() -> CodeOptions {
        CodeOptions(Settings { optimizes: true, relocation: Relocation::Pic, ..Settings::default() })
    }
}

impl CodeOptions {
    /// The default.
    pub fn new() -> CodeOptions {
        CodeOptions::default()
    }

    /// Without this, it compiles fastest and keeps variables where a debugger finds them, as `llc -O0` does. Either way
    /// it runs no [`Pipeline`](super::Pipeline).
    pub fn optimize(mut self, optimizes: bool) -> CodeOptions {
        self.0.optimizes = optimizes;
        self
    }

    /// Without this, the code suits only an executable at a fixed address. A JIT always has it.
    pub fn position_independent(mut self, is_so: bool) -> CodeOptions {
        self.0.relocation = if is_so { Relocation::Pic } else { Relocation::Static };
        self
    }

    /// Keeps a frame pointer in every function, for profilers that walk the stack by that.
    pub fn frame_pointers(mut self, keeps_them: bool) -> CodeOptions {
        self.0.frame_pointer = if keeps_them { FramePointer::All } else { FramePointer::None };
        self
    }

    /// Gives each function and variable a section of its own, for the linker's `--gc-sections`.
    pub fn separate_sections(mut self, separates: bool) -> CodeOptions {
        (self.0.function_sections, self.0.data_sections) = (separates, separates);
        self
    }
}

/// # Machine code
///
/// These fail if the module is invalid, or holds something that the code generator does not support.
impl Module {
    /// Chooses the processor for passes and for the code generator: `"x86-64-v3"`, `"znver4"`, or `"native"` for this
    /// machine's. It holds for all functions, present and future, that name none yet. The features, such as `"+avx2"`,
    /// are added to those of each.
    pub fn set_processor(&mut self, name: &str, features: &[&str]) -> Result<()> {
        let arch = if self.ir.triple.is_empty() { Arch::X86_64 } else { Triple::of(&self.ir).arch };
        if name != "native" && Features::new(arch, name.as_bytes(), b"").has_unknown_processor() {
            return Err(Error::new(format_args!("unknown processor '{name}'")));
        }
        self.processor = Some((name.to_owned(), features.iter().map(|&feature| feature.to_owned()).collect()));
        self.is_edited = true;
        Ok(())
    }

    /// The module as an ELF object file for x86-64 Linux, as `inbounds llc -O2 -relocation-model=pic` writes it.
    pub fn to_object(&self) -> Result<Vec<u8>> {
        self.to_object_with(&CodeOptions::default())
    }

    /// The same, with other options.
    pub fn to_object_with(&self, options: &CodeOptions) -> Result<Vec<u8>> {
        self.compile(&options.0)
    }

    /// The module as assembly for GNU as.
    pub fn to_assembly(&self, options: &CodeOptions) -> Result<String> {
        let text = self.compile(&Settings { file_type: FileType::Assembly, ..options.0.clone() })?;
        String::from_utf8(text).map_err(Error::new)
    }

    fn compile(&self, settings: &Settings) -> Result<Vec<u8>> {
        in_pool(|| inbounds_codegen::compile(&mut self.valid_copy()?, settings).map_err(Error::new))
    }
}
