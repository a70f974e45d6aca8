//! Compiles a module so that it works at any distance from everything else.

use inbounds_codegen::{FileType, Refusal, Relocation, Settings};
use inbounds_ir::{Field, Linkage, Module, ThreadLocal, Visibility};

/// The object file. The module must be valid, and is of no further use.
pub fn compile(m: &mut Module, settings: &Settings) -> Result<Vec<u8>, Refusal> {
    for id in m.globals().to_vec() {
        let global = m.global_mut(id);
        // Only what is sure to be this module's own is sure to be within 2 GiB.
        let is_own = global.linkage.is_local() || (global.linkage == Linkage::External && !global.is_declaration());
        global.dso_local = is_own;
        global.visibility = Visibility::Default;
        // The other models need room at a fixed offset in every thread, which was dealt out when the process started.
        if global.thread_local != ThreadLocal::No {
            global.thread_local = ThreadLocal::GeneralDynamic;
        }
    }
    let executable = Field::Str(m.sym("PIE Level"));
    let context = m.context().clone();
    for (name, nodes) in &mut m.named_metadata {
        if context.text(*name) == b"llvm.module.flags" {
            nodes.retain(|&flag| context.node(flag).fields.get(1) != Some(&executable));
        }
    }
    let settings = Settings { relocation: Relocation::Pic, file_type: FileType::Object, ..settings.clone() };
    inbounds_codegen::compile(m, &settings)
}
