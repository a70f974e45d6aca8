//! Divides a module between our code generator and LLVM's, which gets the functions that ours refuses.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};

use inbounds_codegen::Settings;
use inbounds_ir::{Constant, GlobalId, GlobalKind, Module};
use inbounds_link::{Extraction, extract};

pub struct Ours {
    pub object: Vec<u8>,
    /// A line for each function that is left out.
    pub refusals: String,
}

/// `module` has been refused, and `theirs` is a copy of it from before. If this succeeds, just the refused functions are
/// left in that. `input` makes the names unique that the two halves share.
pub fn run(mut module: Module, theirs: &mut Module, settings: &Settings, input: &[u8]) -> Option<Ours> {
    // The text of assembly may name local symbols, which are about to be renamed, and define macros for both halves.
    if !module.inline_asm.is_empty() {
        return None;
    }
    let mut refused: Vec<(GlobalId, String)> = inbounds_codegen::refused_functions(&module, settings)
        .into_iter()
        .map(|(id, why)| (id, why.to_string()))
        .collect();
    if refused.is_empty() {
        // Selection takes any assembly, so it is the assembler that has refused.
        let with_assembly = module.definitions().filter(|&id| has_assembly(&module, id));
        refused.extend(with_assembly.map(|id| (id, "the assembler may not know its inline assembly".to_owned())));
    }
    let is_entangled = |&id: &GlobalId| matches!(module.global(id).kind, GlobalKind::Alias(_) | GlobalKind::IFunc(_));
    if refused.is_empty()
        || module.globals().iter().any(is_entangled)
        || refused.iter().any(|&(id, _)| module.global(id).comdat.is_some())
    {
        return None;
    }
    let mut refusals = String::new();
    let mut counterparts = Vec::new();
    for (id, why) in &refused {
        writeln!(refusals, "@{}: {why}", String::from_utf8_lossy(module.name(*id))).ok()?;
        counterparts.push(theirs.lookup(theirs.sym(module.name(*id)))?);
    }
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    // Demanglers drop a suffix of this form.
    let suffix = format!(".llvm.{}", hasher.finish());
    name_locals(&mut module, &suffix);
    let refused: Vec<GlobalId> = refused.into_iter().map(|(id, _)| id).collect();
    extract(&mut module, &refused, Extraction { deletes: true, keeps_constants: false });
    let object = inbounds_codegen::compile(&mut module, settings).ok()?;
    name_locals(theirs, &suffix);
    extract(theirs, &counterparts, Extraction { deletes: false, keeps_constants: false });
    Some(Ours { object, refusals })
}

fn has_assembly(m: &Module, id: GlobalId) -> bool {
    let is_assembly = |callee| matches!(m.constant(callee), Some(Constant::InlineAsm(_)));
    m.body(id).is_some_and(|f| f.insts_by_id().any(|inst| f.opcode(inst).is_call_like() && is_assembly(f.callee(inst))))
}

/// Local symbols become hidden ones, which must differ from those of other modules.
fn name_locals(m: &mut Module, suffix: &str) {
    let locals: Vec<GlobalId> = m.globals().iter().copied().filter(|&id| m.global(id).linkage.is_local()).collect();
    for (number, id) in locals.into_iter().enumerate() {
        let stem = if m.name(id).is_empty() { format!("anon.{number}").into_bytes() } else { m.name(id).to_vec() };
        m.rename(id, m.sym([&stem, suffix.as_bytes()].concat()));
    }
}
