//! What `!tbaa`, `!alias.scope` and `!noalias` say about two accesses.

use inbounds_ir::{Attachments, Field, Md, Module, Sym};

/// The depth to which type trees are followed.
const DEPTH_LIMIT: usize = 32;
/// The most pairs of scopes that one question compares.
const SCOPE_PAIR_LIMIT: usize = 1024;

pub fn separates(m: &Module, a: Attachments, b: Attachments) -> bool {
    if a == Attachments::NONE || b == Attachments::NONE {
        return false;
    }
    let pair = |first, second| {
        let is_ignored = if first == Sym::TBAA { m.distrust.type_tags } else { m.distrust.alias_scopes };
        if is_ignored { None } else { m.attachment(a, first).zip(m.attachment(b, second)) }
    };
    pair(Sym::TBAA, Sym::TBAA).is_some_and(|(a, b)| a != b && types_separate(m, a, b).unwrap_or(false))
        || pair(Sym::ALIAS_SCOPE, Sym::NOALIAS).is_some_and(|(scopes, excluded)| scopes_separate(m, scopes, excluded))
        || pair(Sym::NOALIAS, Sym::ALIAS_SCOPE).is_some_and(|(excluded, scopes)| scopes_separate(m, scopes, excluded))
}

/// Whether, in some domain, every scope of the one access is excluded by the other.
fn scopes_separate(m: &Module, scopes: Md, excluded: Md) -> bool {
    let domain = |scope: &Field| m.node(scope.as_node()?).fields.get(1)?.as_node();
    let scopes = &m.node(scopes).fields;
    let excluded = &m.node(excluded).fields;
    scopes.len() * scopes.len().max(excluded.len()) <= SCOPE_PAIR_LIMIT
        && scopes
            .iter()
            .filter(|scope| excluded.contains(scope))
            .filter_map(domain)
            .any(|shared| scopes.iter().all(|scope| excluded.contains(scope) || domain(scope) != Some(shared)))
}

#[derive(Clone, Copy)]
struct Tag {
    base: Md,
    accessed: Md,
    offset: u64,
}

fn tag(m: &Module, node: Md) -> Option<Tag> {
    let [Field::Node(base), Field::Node(accessed), offset, ..] = *m.node(node).fields else { return None };
    // A type that starts with its parent is of the format with sizes, which says nothing here.
    m.node(accessed).fields.first()?.as_str()?;
    Some(Tag { base, accessed, offset: m.field_u64(offset)? })
}

/// A scalar type and its ancestors, the root last.
fn ancestors(m: &Module, ty: Md) -> impl Iterator<Item = Md> + Clone {
    std::iter::successors(Some(ty), |&ty| m.node(ty).fields.get(1)?.as_node()).take(DEPTH_LIMIT)
}

fn types_separate(m: &Module, a: Md, b: Md) -> Option<bool> {
    let a = tag(m, a)?;
    let b = tag(m, b)?;
    let common = ancestors(m, a.accessed).find(|&ty| ancestors(m, b.accessed).any(|other| other == ty))?;
    for (outer, inner) in [(a, b), (b, a)] {
        if outer.base == outer.accessed && outer.accessed == common {
            return Some(false);
        }
        if let Some(offset) = offset_within(m, outer, inner.base)? {
            return Some(offset != inner.offset && outer.accessed != inner.base && inner.accessed != inner.base);
        }
    }
    Some(true)
}

/// Follows an access down from its base type, and gives its offset within `wanted` if it passes through that.
fn offset_within(m: &Module, tag: Tag, wanted: Md) -> Option<Option<u64>> {
    let mut ty = tag.base;
    let mut offset = tag.offset;
    for _ in 0..DEPTH_LIMIT {
        if ty == wanted {
            return Some(Some(offset));
        }
        let members = m.node(ty).fields.get(1..).unwrap_or(&[]);
        let start = |member: &[Field]| member.get(1).and_then(|&field| m.field_u64(field)).unwrap_or(0);
        let Some(member) = members.chunks(2).take_while(|member| start(member) <= offset).last() else {
            return Some(None);
        };
        ty = member[0].as_node()?;
        offset -= start(member);
    }
    None
}
