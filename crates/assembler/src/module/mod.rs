//! From a module and the listings of its functions to the file.

mod constants;
mod exceptions;
mod function;
mod notes;
mod placement;
mod placing;
mod unwind;
mod variables;

use inbounds_ir::{Function, GlobalId, HandleSet, Linkage, Module};
use inbounds_target::{Arch, System, Triple};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::listing::Listing;
use crate::object::{Address, Object, SectionSpec, SymbolId};
use crate::text::{Assembler, Definitions, Syntax};
use crate::unit::Unit;
use crate::{FileType, Refusal, Settings, dwarf};

/// The value of the module flag "Code Model" for the small one.
const SMALL_CODE_MODEL: u64 = 1;

/// What every function's encoding may read.
struct Shared<'a> {
    m: &'a Module,
    settings: &'a Settings,
    /// The members of `llvm.used`.
    retained: HandleSet<GlobalId>,
    /// What the module's assembly leaves for inline assembly.
    definitions: Definitions,
    has_debug_info: bool,
}

/// Puts the parts together.
struct Builder<'a> {
    m: &'a Module,
    shared: &'a Shared<'a>,
    object: Object<'a>,
    /// The code, if the file is to be assembly.
    text: Option<String>,
    pool: FxHashMap<Vec<u8>, Address>,
    local_aliases: FxHashMap<GlobalId, SymbolId>,
    /// Where the address of a type's descriptor is stored.
    type_slots: FxHashMap<SymbolId, Address>,
    /// The offset in `.eh_frame` of each common entry.
    common_entries: FxHashMap<unwind::CommonEntry, u32>,
    described: Vec<dwarf::Function>,
}

/// Refuses a module for anything but x86-64 Linux with the small code model.
pub fn check_target(m: &Module) -> Result<(), Refusal> {
    let triple = Triple::of(m);
    let is_bare_elf = m.triple.split('-').skip(1).all(|part| matches!(part, "" | "unknown" | "pc" | "none" | "elf"));
    let is_known = triple.arch == Arch::X86_64 && (triple.system() == System::Linux || is_bare_elf);
    if !is_known || m.triple.ends_with("x32") || m.triple.contains("android") {
        return Err(Refusal::new(format_args!("the target '{}'", m.triple)));
    }
    if m.layout.big_endian || m.layout.pointer_bits(0) != 64 {
        return Err(Refusal::new(format_args!("the data layout '{}'", m.layout.text)));
    }
    if m.flag("Code Model").is_some_and(|model| m.field_u64(model) != Some(SMALL_CODE_MODEL)) {
        return Err(Refusal::new("a code model other than the small one"));
    }
    Ok(())
}

/// The object file or the assembly text. Functions are compiled on the threads of the current pool.
pub fn assemble(
    m: &Module,
    settings: &Settings,
    compile: impl Fn(&Function) -> Result<Listing, Refusal> + Sync,
) -> Result<Vec<u8>, Refusal> {
    check_target(m)?;
    let mut module_assembly = Unit::new(SectionSpec::named(m, ".text"), 0);
    let mut assembler = Assembler::new(m, None, Definitions::default());
    assembler.assemble(&mut module_assembly, &m.inline_asm, Syntax::Att)?;
    let definitions = assembler.finish()?;
    module_assembly.finish()?;

    let has_debug_info = !m.named_nodes("llvm.dbg.cu").is_empty();
    let shared = &Shared { m, settings, retained: variables::retained(m), definitions, has_debug_info };
    let mut builder = Builder {
        m,
        shared,
        object: Object::new(m),
        text: (settings.file_type == FileType::Assembly).then(String::new),
        pool: FxHashMap::default(),
        local_aliases: FxHashMap::default(),
        type_slots: FxHashMap::default(),
        common_entries: FxHashMap::default(),
        described: Vec::new(),
    };
    builder.add_module_assembly(&module_assembly)?;

    let is_emitted = |&id: &GlobalId| m.global(id).linkage != Linkage::AvailableExternally;
    let functions: Vec<&Function> = m.definitions().filter(is_emitted).filter_map(|id| m.body(id)).collect();
    let encode = |f: &&Function| {
        let encoded = function::check(m, f.id()).and_then(|()| function::encode(shared, f.id(), compile(f)?));
        encoded.map_err(|refusal| refusal.within(m.name(f.id())))
    };
    if rayon::current_num_threads() == 1 {
        functions.iter().try_for_each(|f| builder.add_function(encode(f)?))?;
    } else {
        let encoded: Vec<_> = functions.par_iter().with_max_len(16).map(encode).collect();
        encoded.into_iter().try_for_each(|encoded| builder.add_function(encoded?))?;
    }
    for id in m.globals().iter().copied().filter(is_emitted) {
        builder.add_global(id).map_err(|refusal| refusal.within(m.name(id)))?;
    }
    builder.add_notes();
    dwarf::write(&mut builder.object, &builder.described);
    match builder.text {
        Some(mut text) => {
            builder.object.print(&mut text).map_err(Refusal::new)?;
            Ok(text.into_bytes())
        }
        None => builder.object.into_elf(),
    }
}
