//! Which of two globals or comdats with one name is kept.

use inbounds_ir::{ComdatKind, DllStorage, Global, Linkage, Module, Visibility};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Winner {
    Old,
    New,
}

impl Winner {
    fn new_if(condition: bool) -> Winner {
        if condition { Winner::New } else { Winner::Old }
    }
}

/// Whether an object file would lack the definition.
pub fn is_undefined(global: &Global) -> bool {
    global.is_declaration() || global.linkage == Linkage::AvailableExternally
}

fn is_link_once(global: &Global) -> bool {
    matches!(global.linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr)
}

fn is_weak(global: &Global) -> bool {
    matches!(global.linkage, Linkage::Weak | Linkage::WeakOdr)
}

fn gives_way(global: &Global) -> bool {
    is_link_once(global) || is_weak(global) || global.linkage == Linkage::Common
}

/// `None` if both are definitions, and neither gives way.
pub fn choose_symbol(m: &Module, old: &Global, new: &Global) -> Option<Winner> {
    if is_undefined(new) {
        let adds_body = !new.is_declaration() && old.is_declaration();
        let adds_import = new.dll_storage == DllStorage::Import && is_undefined(old);
        return Some(Winner::new_if(adds_body || adds_import || old.linkage == Linkage::ExternWeak));
    }
    if is_undefined(old) {
        return Some(Winner::New);
    }
    match (old.linkage, new.linkage) {
        (Linkage::Common, Linkage::Common) => {
            Some(Winner::new_if(m.alloc_size(new.value_type) > m.alloc_size(old.value_type)))
        }
        (_, Linkage::Common) => Some(Winner::new_if(gives_way(old))),
        _ if gives_way(new) => Some(Winner::new_if(is_link_once(old) && is_weak(new))),
        _ => gives_way(old).then_some(Winner::New),
    }
}

/// Leaves both with only what both modules have said about the symbol.
pub fn reconcile(old: &mut Global, new: &mut Global) {
    let strictness = |visibility: &Visibility| match visibility {
        Visibility::Default => 0,
        Visibility::Protected => 1,
        Visibility::Hidden => 2,
    };
    let visibility = std::cmp::max_by_key(old.visibility, new.visibility, strictness);
    let unnamed_addr = old.unnamed_addr.min(new.unnamed_addr);
    let are_common = old.linkage == Linkage::Common && new.linkage == Linkage::Common;
    let align = old.align.max(new.align);
    let are_declarations = old.is_declaration() && new.is_declaration();
    let are_constant = [&old, &new].iter().all(|global| global.as_variable().is_some_and(|it| it.is_constant));
    for global in [old, new] {
        global.visibility = visibility;
        global.dso_local |= visibility != Visibility::Default && global.linkage != Linkage::ExternWeak;
        global.unnamed_addr = unnamed_addr;
        if are_common {
            global.align = align;
        }
        if are_declarations && let Some(variable) = global.as_variable_mut() {
            variable.is_constant = are_constant;
        }
    }
}

/// A comdat of one module.
pub struct Candidate<'a> {
    pub kind: ComdatKind,
    /// The global that has its name.
    pub leader: Option<&'a Global>,
}

/// `None` if both are kept. An error says how they conflict.
pub fn choose_comdat(m: &Module, old: Candidate, new: Candidate) -> Result<Option<Winner>, &'static str> {
    use ComdatKind::*;
    let kind = match (old.kind, new.kind) {
        (Any, Largest) | (Largest, Any) => Largest,
        (old, new) if old == new => old,
        _ => return Err("has different selection kinds"),
    };
    let data = |candidate: &Candidate| {
        let leader = candidate.leader.filter(|leader| leader.as_variable().is_some());
        let leader = leader.ok_or("is selected by its contents, but is not named after a variable")?;
        Ok::<_, &'static str>((m.alloc_size(leader.value_type), leader.operands().next()))
    };
    match kind {
        Any => Ok(Some(Winner::Old)),
        NoDeduplicate => Ok(None),
        Largest => Ok(Some(Winner::new_if(data(&new)?.0 > data(&old)?.0))),
        SameSize if data(&old)?.0 != data(&new)?.0 => Err("has different sizes"),
        ExactMatch if data(&old)? != data(&new)? => Err("has different contents"),
        SameSize | ExactMatch => Ok(Some(Winner::Old)),
    }
}
