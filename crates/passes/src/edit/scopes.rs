//! Giving up alias scopes.
//!
//! A scope holds for one execution of its `llvm.experimental.noalias.scope.decl`, or for one call if it has none. An edit
//! that copies, skips or removes the declaration, or joins calls, must forget the scope in the whole function: accesses
//! behind a loop can be in a scope that the loop declares.

use inbounds_ir::{Attachments, Block, Field, Function, Inst, Intrinsic, Md, Module, Sym};
use rustc_hash::{FxHashMap, FxHashSet};

fn members(m: &Module, list: Option<Md>) -> impl Iterator<Item = Md> + Clone {
    list.into_iter().flat_map(|list| &m.node(list).fields).filter_map(|scope| scope.as_node())
}

/// The scopes that an instruction declares.
fn declared_by<'a>(m: &'a Module, f: &Function, inst: Inst) -> impl Iterator<Item = Md> + use<'a> {
    let is_declaration = f.intrinsic(m, inst) == Some(Intrinsic::NoAliasScopeDecl);
    members(m, if is_declaration { f.call_arg(inst, 0).as_node() } else { None })
}

/// The scopes that accesses are in but nothing declares, in the order in which they are met.
pub fn undeclared(m: &Module, f: &Function) -> Vec<Md> {
    let lists = || f.insts_by_id().filter_map(|inst| f.attachment(m, inst, Sym::ALIAS_SCOPE));
    if lists().next().is_none() {
        return Vec::new();
    }
    let mut seen: FxHashSet<Md> = f.insts_by_id().flat_map(|inst| declared_by(m, f, inst)).collect();
    lists().flat_map(|list| members(m, Some(list))).filter(|&scope| seen.insert(scope)).collect()
}

/// The scopes that these blocks declare.
pub fn declared_in<'a>(m: &Module, f: &Function, blocks: impl IntoIterator<Item = &'a Block>) -> Vec<Md> {
    blocks.into_iter().flat_map(|&block| f.insts(block)).flat_map(|inst| declared_by(m, f, inst)).collect()
}

/// Removes the scopes from all metadata, and erases their declarations. This looks at the whole function, so a pass
/// does it once for all its edits.
pub fn forget(m: &Module, f: &mut Function, scopes: Vec<Md>) {
    if scopes.is_empty() {
        return;
    }
    let scopes: FxHashSet<Md> = scopes.into_iter().collect();
    let mut stripped = FxHashMap::default();
    for inst in f.insts_by_id().collect::<Vec<_>>() {
        let old = f.attachments(inst);
        if declared_by(m, f, inst).any(|scope| scopes.contains(&scope)) {
            f.erase(inst);
        } else if old != Attachments::NONE {
            f.set_attachments(inst, *stripped.entry(old).or_insert_with(|| without(m, old, &scopes)));
        }
    }
}

fn without(m: &Module, attachments: Attachments, scopes: &FxHashSet<Md>) -> Attachments {
    let domain = |scope: Md| m.node(scope).fields.get(1).copied();
    m.map_attachments(attachments, |kind, list| {
        if !matches!(kind, Sym::ALIAS_SCOPE | Sym::NOALIAS) {
            return Some(list);
        }
        let all = members(m, Some(list));
        // Being in fewer scopes of a domain would say more, so the access leaves the whole domain.
        let left_domains: Vec<_> = all.clone().filter(|scope| scopes.contains(scope)).map(domain).collect();
        let is_kept = |&scope: &Md| match kind {
            Sym::ALIAS_SCOPE => !left_domains.contains(&domain(scope)),
            _ => !scopes.contains(&scope),
        };
        let kept: Vec<Field> = all.filter(is_kept).map(Field::Node).collect();
        (!kept.is_empty()).then(|| m.tuple(&kept))
    })
}
