//! Attribute groups and lists, in the words of the release.

use inbounds_dialect::history::attribute_names_type_since;
use inbounds_ir::{Attr, AttrKind, MemoryEffects, MemoryKind};

use super::constants::push_range;
use super::plan::{Plan, groups_of};
use super::stream::{Writer, widened};
use crate::codes::{self, attribute, attribute_code, block, encode_signed, form};

pub fn write(plan: &Plan, out: &mut Writer) {
    out.block(block::ATTRIBUTE_GROUPS, |out| {
        for (id, &(place, set)) in (1..).zip(&plan.attribute_groups.items) {
            let mut ops = vec![id, place];
            plan.m.attrs(set).all().iter().for_each(|attr| push_attribute(plan, attr, &mut ops));
            out.record(attribute::GROUP, &ops);
        }
    });
    out.block(block::ATTRIBUTE_LISTS, |out| {
        for &list in &plan.attribute_lists.items[1..] {
            let groups = groups_of(plan.m, list).map(|group| plan.attribute_groups.id(group) + 1);
            out.record(attribute::LIST, &groups.collect::<Vec<_>>());
        }
    });
}

fn push_attribute(plan: &Plan, attr: &Attr, ops: &mut Vec<u64>) {
    use AttrKind::*;
    let (m, release) = (plan.m, plan.m.form.release);
    let mut push = |form: u32, word: &str, arguments: &[u64]| {
        ops.extend([form.into(), attribute_code(word)].iter().chain(arguments));
    };
    match *attr {
        Attr::Int(Captures, _) if plan.before(21) => push(form::FLAG, "nocapture", &[]),
        Attr::Int(UwTable, _) if plan.before(15) => push(form::FLAG, UwTable.name(), &[]),
        Attr::Int(Memory, bits) if plan.before(16) => {
            let words = inbounds_dialect::legacy_memory_words(MemoryEffects(bits as u16), release);
            words.into_iter().flatten().for_each(|word| push(form::FLAG, word, &[]));
        }
        Attr::Int(Memory, bits) if plan.before(21) => {
            let other = MemoryEffects(bits as u16).get(MemoryKind::Other);
            push(form::INT, Memory.name(), &[bits & 0xf | u64::from(other.bits()) << 4]);
        }
        Attr::Int(Memory, bits) => push(form::INT, Memory.name(), &[bits | 1 << codes::MEMORY_VERSION_SHIFT]),
        Attr::Flag(kind) => push(form::FLAG, kind.name(), &[]),
        Attr::Int(kind, value) => push(form::INT, kind.name(), &[value]),
        Attr::Type(kind, _) if release < attribute_names_type_since(kind) => push(form::FLAG, kind.name(), &[]),
        Attr::Type(kind, ty) => push(form::TYPE, kind.name(), &[plan.types.id(ty)]),
        Attr::Range(ref low, ref high) => {
            push(form::RANGE, Range.name(), &[]);
            push_range(ops, low, high);
        }
        Attr::Ranges(ref ranges) => {
            push(form::RANGES, Initializes.name(), &[ranges.len() as u64, 64]);
            ops.extend(ranges.iter().flat_map(|&(low, high)| [low, high].map(encode_signed)));
        }
        Attr::String(key, value) => {
            ops.push(if value.is_empty() { form::KEY } else { form::KEY_AND_VALUE }.into());
            for text in [key].into_iter().chain(Some(value).filter(|value| !value.is_empty())) {
                ops.extend(widened(m.text(text)).chain([0]));
            }
        }
    }
}
