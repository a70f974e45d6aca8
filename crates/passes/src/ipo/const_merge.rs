//! `constmerge`: constants with the same contents become one.
//!
//! ```text
//! @a = private unnamed_addr constant i32 1    =>    @a = private unnamed_addr constant i32 1
//! @b = private unnamed_addr constant i32 1
//! call void @use(ptr @a, ptr @b)                    call void @use(ptr @a, ptr @a)
//! ```
//!
//! Only their addresses could tell the two apart, and `unnamed_addr` says that the program does not care about those.

use inbounds_analysis::call_graph::globals_in_constant;
use inbounds_ir::{Field, GlobalId, Module, NodeKind, Sym, ThreadLocal, UnnamedAddr, Value};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::log::Log;

pub fn run(m: &mut Module, log: &mut Log) {
    // Only the uses that are operands of instructions are rewritten, so a constant with other uses has to stay.
    let mut pinned = m.global_set();
    let mut seen = FxHashSet::default();
    let bodies = m.globals().par_iter().filter_map(|&id| m.body(id));
    let nested: Vec<Value> = bodies
        .flat_map_iter(|f| {
            f.insts_by_id().flat_map(|inst| f.operands(inst)).copied().filter(|operand| operand.may_have_parts())
        })
        .collect();
    for constant in m.globals().iter().flat_map(|&id| m.global(id).operands()).chain(nested).chain(in_named_metadata(m))
    {
        globals_in_constant(m, constant, &mut seen, &mut |id| {
            pinned.insert(id);
        });
    }
    let contents = |id: GlobalId| {
        let global = m.global(id);
        let variable = global.as_variable().filter(|variable| {
            variable.is_constant && variable.sanitizer.is_empty() && variable.code_model.is_empty()
        })?;
        let is_plain = global.section.is_empty()
            && global.partition.is_empty()
            && global.comdat.is_none()
            && global.thread_local == ThreadLocal::No;
        let is_mergeable = global.linkage.is_local()
            && global.unnamed_addr == UnnamedAddr::Global
            && global.metadata.iter().all(|entry| entry.0 == Sym::DBG);
        (is_plain && is_mergeable).then_some((m.definitive_initializer(id)?, global.address_space, variable.attrs))
    };
    let mut candidates: Vec<_> = m.globals().iter().filter_map(|&id| Some((id, contents(id)?))).collect();
    candidates.sort_by_key(|candidate| !pinned.contains(candidate.0));
    let mut kept = FxHashMap::default();
    let mut merged = Vec::<(GlobalId, GlobalId)>::new();
    for (id, contents) in candidates {
        let first = *kept.entry(contents).or_insert(id);
        merged.extend((first != id && !pinned.contains(id)).then_some((id, first)));
    }
    if merged.is_empty() {
        return;
    }
    let mut replacements = m.global_map(Value::NONE);
    for &(id, first) in &merged {
        let align = |id| m.global(id).align.or_else(|| m.preferred_align(m.global(id).value_type));
        let align = align(id).max(align(first));
        let notes = m.global(id).metadata.clone();
        m.global_mut(first).align = align;
        m.global_mut(first).metadata.extend(notes);
        replacements[id] = first.into();
    }
    for id in m.definitions().collect::<Vec<_>>() {
        let Some(f) = m.body_mut(id) else { continue };
        for inst in f.insts_by_id().collect::<Vec<_>>() {
            for index in 0..f.operands(inst).len() {
                if let Some(new) =
                    f.operand(inst, index).as_global().map(|id| replacements[id]).filter(|new| !new.is_none())
                {
                    f.set_operand(inst, index, new);
                }
            }
        }
    }
    m.retain_globals(|id| replacements[id].is_none());
    log.count("constants merged", merged.len());
}

/// The constants in the lists that named metadata leads to. Debug information must not decide anything.
fn in_named_metadata(m: &Module) -> Vec<Value> {
    let mut pending: Vec<_> = m.named_metadata.iter().flat_map(|entry| &entry.1).copied().collect();
    let mut found = Vec::new();
    let mut seen = FxHashSet::default();
    while let Some(node) = pending.pop() {
        if m.node(node).kind == NodeKind::Tuple && seen.insert(node) {
            pending.extend(m.node(node).fields.iter().copied().filter_map(Field::as_node));
            found.extend(m.node(node).fields.iter().copied().filter_map(Field::as_value));
        }
    }
    found
}
