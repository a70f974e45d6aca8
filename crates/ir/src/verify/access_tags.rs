//! The tags of `!tbaa`.

use rustc_hash::FxHashSet;

use crate::{Field, Md, Module, NodeKind};

/// Type trees are no deeper than this, unless they have a cycle.
const DEPTH_LIMIT: usize = 1024;

/// A type with fewer fields than this is checked again sooner than it is looked up.
const SMALL_TYPE: usize = 16;

/// The large types that are known to be well formed. A struct has a tag for each of its members.
pub type CheckedTypes = FxHashSet<Md>;

/// The offset of a member. A scalar type may leave out that of its parent.
fn member_start(m: &Module, members: &[Field], index: usize) -> Option<u64> {
    if members.len() == 1 { Some(0) } else { m.field_u64(*members.get(2 * index + 1)?) }
}

fn is_type(m: &Module, ty: Md, checked: &mut CheckedTypes) -> bool {
    let [Field::Str(_), ref members @ ..] = *m.node(ty).fields else { return false };
    let is_large = members.len() >= SMALL_TYPE;
    if is_large && checked.contains(&ty) {
        return true;
    }
    let starts = (0..members.len().div_ceil(2)).map(|index| member_start(m, members, index));
    let is_valid = starts.clone().all(|start| start.is_some()) && starts.is_sorted();
    if is_valid && is_large {
        checked.insert(ty);
    }
    is_valid
}

/// The member that holds an offset, and the offset in that member.
fn member_at(m: &Module, members: &[Field], offset: u64) -> Option<(Md, u64)> {
    let (pairs, _) = members.as_chunks::<2>();
    let index = match members {
        [_] => 0,
        _ => pairs.partition_point(|&[_, start]| m.field_u64(start) <= Some(offset)).checked_sub(1)?,
    };
    let member = members[2 * index].as_node().filter(|&member| m.node(member).kind == NodeKind::Tuple)?;
    Some((member, offset - member_start(m, members, index)?))
}

pub fn is_access_tag(m: &Module, fields: &[Field], checked: &mut CheckedTypes) -> bool {
    let [Field::Node(base), Field::Node(accessed), offset, ref rest @ ..] = *fields else { return false };
    let (Some(offset), Some(first)) = (m.field_u64(offset), m.node(accessed).fields.first()) else { return false };
    let has_sizes = first.as_node().is_some();
    let has_valid_flag = match rest.get(usize::from(has_sizes)..) {
        Some([]) => true,
        Some(&[flag]) => m.field_u64(flag).is_some_and(|flag| flag <= 1),
        _ => false,
    };
    has_valid_flag && (has_sizes || leads_through(m, (base, offset), accessed, checked))
}

/// Whether the path from a place in the base type to the root passes the accessed type, at offset 0.
fn leads_through(m: &Module, mut place: (Md, u64), accessed: Md, checked: &mut CheckedTypes) -> bool {
    let mut is_found = false;
    for _ in 0..DEPTH_LIMIT {
        is_found |= place == (accessed, 0);
        let (ty, offset) = place;
        let members = m.node(ty).fields.get(1..).unwrap_or_default();
        if members.is_empty() {
            return is_found;
        }
        if !is_type(m, ty, checked) {
            return false;
        }
        let Some(next) = member_at(m, members, offset) else { return false };
        place = next;
    }
    false
}
