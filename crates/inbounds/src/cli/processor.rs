//! `-mcpu` and `-mattr`, which become attributes of the functions.

use inbounds_ir::Module;
use inbounds_target::processor;

#[derive(clap::Args)]
pub struct Processor {
    /// The processor for functions that name none
    #[arg(long, value_name = "NAME")]
    mcpu: Option<String>,
    /// Features to add to those of each function, such as +avx2,-fma
    #[arg(long, value_name = "LIST", value_delimiter = ',', action = clap::ArgAction::Append)]
    mattr: Vec<String>,
}

impl Processor {
    /// Also gives the attribute "frame-pointer" to the functions that lack it.
    pub fn apply(&self, m: &mut Module, frame_pointer: Option<&str>) {
        processor::choose(m, self.mcpu.as_deref(), &self.mattr, frame_pointer);
    }

    /// For code that runs here, the default is this machine's processor.
    #[cfg(has_jit)]
    pub fn apply_for_host(&self, m: &mut Module) {
        processor::choose(m, Some(self.mcpu.as_deref().unwrap_or(processor::default_for_host())), &self.mattr, None);
    }
}
