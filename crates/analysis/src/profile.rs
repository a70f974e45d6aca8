//! What the counts of a profile say about functions and calls.

use inbounds_ir::{Field, Function, GlobalId, Inst, Md, Module, Sym};

/// The counts that together make up this many millionths of all are hot.
const HOT_SHARE: u64 = 990_000;
/// How many blocks above a call are followed to the entry.
const PATH_LIMIT: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Heat {
    Cold,
    Unknown,
    Hot,
}

/// The number after the name of a node such as `!{!"function_entry_count", i64 7}`.
fn named_number(m: &Module, node: Md, name: &[u8]) -> Option<u64> {
    let &[Field::Str(key), number, ..] = &m.node(node).fields[..] else { return None };
    if m.text(key) == name { m.field_u64(number) } else { None }
}

/// How often a function was called in the profile.
#[inline]
pub fn entry_count(m: &Module, id: GlobalId) -> Option<u64> {
    // All ones stand for a function that the profile does not know.
    named_number(m, m.global(id).attachment(Sym::PROF)?, b"function_entry_count").filter(|&count| count != u64::MAX)
}

/// The least count that is hot, by the module's summary.
fn hot_count(m: &Module) -> Option<u64> {
    let summary = m.node(m.flag("ProfileSummary")?.as_node()?);
    let details = summary.fields.iter().find_map(|field| match m.node(field.as_node()?).fields[..] {
        [Field::Str(key), list] if m.text(key) == b"DetailedSummary" => list.as_node(),
        _ => None,
    })?;
    m.node(details).fields.iter().find_map(|entry| {
        let &[share, least, ..] = &m.node(entry.as_node()?).fields[..] else { return None };
        if m.field_u64(share)? >= HOT_SHARE { m.field_u64(least) } else { None }
    })
}

/// How often an instruction ran: its own count, or that of the one weighted edge that leads to it, or that of the entry.
/// The weights of an instrumented run are counts.
fn count_at(m: &Module, f: &Function, inst: Inst) -> Option<u64> {
    let weights = |inst| {
        let (&tag, weights) = m.node(f.attachment(m, inst, Sym::PROF)?).fields.split_first()?;
        (tag == Field::Str(Sym::BRANCH_WEIGHTS)).then_some(weights)
    };
    if let Some(&[own]) = weights(inst) {
        return m.field_u64(own);
    }
    let mut block = f.block_of(inst);
    for _ in 0..PATH_LIMIT {
        let end = f.terminator(block);
        if let Some(weights) = weights(end).filter(|weights| weights.len() > 1) {
            return weights.iter().try_fold(0_u64, |sum, &weight| Some(sum.saturating_add(m.field_u64(weight)?)));
        } else if block == f.entry() {
            return entry_count(m, f.id());
        }
        let above = f.single_predecessor(block)?;
        if f.successors(above).nth(1).is_some() {
            let index = f.successors(above).position(|to| to == block)?;
            return m.field_u64(*weights(f.terminator(above))?.get(index)?);
        }
        block = above;
    }
    None
}

impl Heat {
    /// Unknown unless the caller has been profiled.
    #[inline]
    pub fn of_call(m: &Module, f: &Function, call: Inst, callee: GlobalId) -> Heat {
        let Some(entries) = entry_count(m, f.id()) else { return Heat::Unknown };
        let calls = entry_count(m, callee);
        let count = count_at(m, f, call).map(|count| count.min(calls.unwrap_or(count)));
        if entries == 0 || calls == Some(0) || count == Some(0) {
            Heat::Cold
        } else if count.zip(hot_count(m)).is_some_and(|(count, hot)| count >= hot.max(1)) {
            Heat::Hot
        } else {
            Heat::Unknown
        }
    }
}
