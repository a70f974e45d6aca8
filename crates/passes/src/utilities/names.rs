//! Passes that add and remove names, declarations and debug information. None of them changes what the code does.

use inbounds_dialect::strip_debug_info;
use inbounds_ir::{Function, GlobalId, Module, RecordKind, Sym, Value};
use inbounds_link::{for_each_reference, listed_globals};
use rustc_hash::FxHashSet;

use crate::context::PassContext;
use crate::edit::symbols::unused_name;
use crate::ipo::program::edit_body;
use crate::log::Log;

/// `strip`
pub fn strip_all(m: &mut Module, log: &mut Log) {
    strip_debug_info(m);
    strip_names(m, log);
}

/// `strip-debug`
pub fn strip_debug(m: &mut Module, _: &mut Log) {
    strip_debug_info(m);
}

/// `strip-nondebug`. Assembly may refer to what `@llvm.used` lists, and a comdat to the global that it is named after.
pub fn strip_names(m: &mut Module, _: &mut Log) {
    let listed: FxHashSet<GlobalId> =
        ["llvm.used", "llvm.compiler.used"].iter().flat_map(|list| listed_globals(m, list)).collect();
    for id in m.globals().to_vec() {
        let global = m.global(id);
        let leads_comdat = global.comdat.is_some_and(|comdat| comdat.name == global.name);
        if global.linkage.is_local() && !listed.contains(&id) && !leads_comdat {
            m.rename(id, Sym::EMPTY);
        }
        if let Some(f) = m.body_mut(id) {
            discard_local_names(f);
        }
    }
}

fn locals(f: &Function) -> Vec<Value> {
    let args = (0..f.arg_count()).map(Value::arg);
    let results = f.all_insts().filter(|&inst| !f.result_type(inst).is_void()).map(Value::from);
    args.chain(f.blocks().map(Value::from)).chain(results).collect()
}

pub fn discard_local_names(f: &mut Function) {
    for value in locals(f) {
        if !f.name(value).is_empty() {
            f.set_name(value, b"");
        }
    }
}

/// `strip-debug-declare`
pub fn strip_declares(m: &mut Module, _: &mut Log) {
    for id in m.definitions().collect::<Vec<_>>() {
        edit_body(m, id, |_, f| {
            let records = f.all_insts().flat_map(|inst| f.records(inst));
            let declares: Vec<_> =
                records.filter(|(_, record)| record.kind == RecordKind::Declare).map(|(id, _)| id).collect();
            declares.into_iter().for_each(|id| drop(f.remove_record(id)));
        });
    }
}

/// `strip-dead-prototypes`
pub fn strip_unused_declarations(m: &mut Module, log: &mut Log) {
    let mut needed = m.global_set();
    let mut seen = FxHashSet::default();
    for &id in m.globals().iter().filter(|&&id| !m.global(id).is_declaration()) {
        needed.insert(id);
        for_each_reference(m, id, &mut seen, |other| needed.extend([other]));
    }
    let before = m.globals().len();
    m.retain_globals(|id| needed.contains(id));
    log.count("declarations removed", before - m.globals().len());
}

/// `instnamer`. The printer numbers the names that occur twice.
pub fn name_locals(f: &mut Function, _: &mut PassContext) {
    for value in locals(f) {
        if f.name(value).is_empty() {
            let name = match value {
                _ if value.as_arg().is_some() => "arg",
                _ if value.as_block().is_some() => "bb",
                _ => "i",
            };
            f.set_name(value, name.as_bytes());
        }
    }
}

/// `name-anon-globals`. The names hold a hash of the symbols that the module defines, so that modules differ in them.
pub fn name_globals(m: &mut Module, log: &mut Log) {
    const FNV_BASIS: u128 = 0x6c62_272e_07bb_0142_62b8_2175_6295_c58d;
    const FNV_PRIME: u128 = (1 << 88) + 0x13b;
    let unnamed: Vec<GlobalId> = m.globals().iter().copied().filter(|&id| m.name(id).is_empty()).collect();
    if unnamed.is_empty() {
        return;
    }
    let is_exported = |&&id: &&GlobalId| !m.global(id).is_declaration() && !m.global(id).linkage.is_local();
    let bytes = m.globals().iter().filter(is_exported).flat_map(|&id| m.name(id));
    let hash = bytes.fold(FNV_BASIS, |hash, &byte| (hash ^ u128::from(byte)).wrapping_mul(FNV_PRIME));
    for (number, &id) in unnamed.iter().enumerate() {
        m.rename(id, unused_name(m, format!("anon.{hash:032x}.{number}").as_bytes()));
    }
    log.count("globals named", unnamed.len());
}
