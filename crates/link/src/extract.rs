//! Keeping some definitions of a module, or all but some.

use inbounds_ir::{DllStorage, GlobalId, GlobalKind, HandleSet, Linkage, Module, Sym, Visibility};
use rustc_hash::FxHashSet;

use crate::remap::{for_each_reference, globals_in};

#[derive(Clone, Copy, Default)]
pub struct Extraction {
    /// Whether the chosen definitions are the ones that go.
    pub deletes: bool,
    /// Whether constants keep their initializers in any case.
    pub keeps_constants: bool,
}

/// Adds the functions that these call directly, and so on.
pub fn with_callees(m: &Module, mut chosen: Vec<GlobalId>) -> Vec<GlobalId> {
    let mut seen = m.global_set();
    chosen.retain(|&id| seen.insert(id));
    let mut next = 0;
    while let Some(&id) = chosen.get(next) {
        next += 1;
        let Some(f) = m.body(id) else { continue };
        let callees = f.all_insts().filter_map(|inst| f.as_call(m, inst)?.target);
        chosen.extend(callees.filter(|&callee| m.body(callee).is_some() && seen.insert(callee)));
    }
    chosen
}

/// Leaves the symbol for another module to define.
pub(crate) fn make_declaration(m: &mut Module, id: GlobalId) {
    m.take_body(id);
    let global = m.global_mut(id);
    match &mut global.kind {
        GlobalKind::Variable(variable) => variable.initializer = None,
        GlobalKind::Function(info) => {
            info.is_defined = false;
            info.personality = None;
            info.prefix = None;
            info.prologue = None;
            global.metadata.clear();
        }
        _ if global.value_type.is_function() => global.kind = GlobalKind::Function(Default::default()),
        _ => global.kind = GlobalKind::Variable(Default::default()),
    }
    global.metadata.retain(|entry| entry.0 != Sym::ASSOCIATED);
    global.linkage = Linkage::External;
    global.dll_storage = DllStorage::None;
    global.comdat = None;
}

/// The other half may refer to any symbol, so none may be local or be dropped.
fn expose(m: &mut Module, id: GlobalId) {
    let global = m.global_mut(id);
    if global.linkage.is_local() {
        global.visibility = Visibility::Hidden;
    }
    global.linkage = match global.linkage {
        Linkage::Internal | Linkage::Private => Linkage::External,
        Linkage::LinkOnce => Linkage::Weak,
        Linkage::LinkOnceOdr => Linkage::WeakOdr,
        other => other,
    };
}

/// The definitions without which one makes no sense: what an alias points into, and the functions of block addresses.
fn bases(m: &Module, id: GlobalId) -> Vec<GlobalId> {
    let mut found = Vec::new();
    let global = m.global(id);
    let mut seen = FxHashSet::default();
    if let GlobalKind::Alias(target) | GlobalKind::IFunc(target) = global.kind {
        globals_in(m, target, &mut seen, &mut |base| found.push(base));
    } else {
        for_each_reference(m, id, &mut seen, |_| {});
    }
    for &constant in &seen {
        if let Some(inbounds_ir::Constant::BlockAddress { function, .. }) = m.constant(constant) {
            found.push(function);
        }
    }
    found
}

fn kept_definitions(m: &Module, chosen: &[GlobalId], how: Extraction) -> HandleSet<GlobalId> {
    let mut is_chosen = m.global_set();
    is_chosen.extend(chosen.iter().copied());
    let is_kept_constant = |id| how.keeps_constants && m.global(id).as_variable().is_some_and(|it| it.is_constant);
    let is_wanted = |&id: &GlobalId| is_chosen.contains(id) != how.deletes || is_kept_constant(id);
    let mut pending: Vec<GlobalId> = m.globals().iter().copied().filter(is_wanted).collect();
    let mut kept = m.global_set();
    if !how.deletes {
        while let Some(id) = pending.pop() {
            if kept.insert(id) {
                pending.extend(bases(m, id));
            }
        }
        return kept;
    }
    kept.extend(pending);
    let mut dependents = m.global_map(Vec::new());
    for &id in m.globals() {
        bases(m, id).into_iter().for_each(|base| dependents[base].push(id));
    }
    let mut gone: Vec<GlobalId> = chosen.iter().copied().filter(|&id| !kept.contains(id)).collect();
    while let Some(id) = gone.pop() {
        gone.extend(dependents[id].iter().copied().filter(|&dependent| kept.remove(dependent)));
    }
    kept
}

/// The definitions that go become declarations, and the declarations that nothing needs go too.
pub fn extract(m: &mut Module, chosen: &[GlobalId], how: Extraction) {
    let kept = kept_definitions(m, chosen, how);
    for id in m.globals().to_vec() {
        expose(m, id);
        if !kept.contains(id) && !m.global(id).is_declaration() {
            make_declaration(m, id);
        }
    }
    if !how.deletes {
        m.inline_asm.clear();
    }
    let mut needed = m.global_set();
    let mut seen = FxHashSet::default();
    for &id in m.globals().iter().filter(|&&id| !m.global(id).is_declaration()) {
        needed.insert(id);
        for_each_reference(m, id, &mut seen, |other| needed.extend([other]));
    }
    m.retain_globals(|id| needed.contains(id));
}
