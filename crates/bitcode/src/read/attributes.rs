//! Attribute groups, and the lists that are made of them.

use inbounds_dialect::UNSTATED_TYPE;
use inbounds_dialect::reading::legacy_memory;
use inbounds_ir::{
    Access, Align, Attr, AttrForm, AttrKind, AttrList, AttrListData, AttrSet, Captures, MemoryEffects, MemoryKind,
    Module, Type,
};

use super::constants::range;
use super::outline::Outline;
use super::stream::{Ops, Stream, unknown};
use crate::Map;
use crate::codes::{self, FUNCTION_PLACE, attribute, block, form};
use crate::error::{Result, require};

/// A list has room for every parameter up to the last one with attributes.
const MAX_PARAMS: u64 = 1 << 16;

pub fn read_lists(m: &Module, types: &[Type], stream: &Stream, outline: &Outline) -> Result<Vec<AttrList>> {
    let mut groups = Map::default();
    for span in outline.blocks(block::ATTRIBUTE_GROUPS) {
        stream.each_record(span, |code, mut ops, _| {
            if code == attribute::GROUP {
                let (id, mut group) = (ops.next()?, Group::new(m, ops.next()?));
                while ops.has_more() {
                    group.read(&mut ops, types)?;
                }
                groups.insert(id, group.finish());
            }
            Ok(())
        })?;
    }
    let mut lists = Vec::new();
    for span in outline.blocks(block::ATTRIBUTE_LISTS) {
        stream.each_record(span, |code, mut ops, _| {
            let mut list = AttrListData::default();
            while let Some(first) = ops.optional() {
                let (place, set) = match code {
                    attribute::LIST => *groups.get(&first).ok_or_else(|| unknown("attribute group", first))?,
                    attribute::OLD_LIST => Group::new(m, first).with_bits(ops.next()?)?.finish(),
                    _ => return Err(unknown("kind of attribute list", code.into())),
                };
                let entry = match place {
                    FUNCTION_PLACE => &mut list.function,
                    0 => &mut list.result,
                    1..=MAX_PARAMS => list.param_mut(place as usize - 1),
                    _ => return Err(format!("parameter {place} has attributes, but the limit is {MAX_PARAMS}").into()),
                };
                *entry = if *entry == AttrSet::EMPTY { set } else { m.with_attrs(*entry, m.attrs(set).all().to_vec()) };
            }
            lists.push(m.attr_list(list));
            Ok(())
        })?;
    }
    Ok(lists)
}

struct Group<'a> {
    m: &'a Module,
    place: u64,
    attrs: Vec<Attr>,
    /// What the attributes from before `memory` say together.
    memory: MemoryEffects,
}

impl<'a> Group<'a> {
    fn new(m: &'a Module, place: u64) -> Group<'a> {
        Group { m, place, attrs: Vec::new(), memory: MemoryEffects::ANY }
    }

    fn finish(mut self) -> (u64, AttrSet) {
        self.attrs.extend((self.memory != MemoryEffects::ANY).then(|| Attr::memory(self.memory)));
        (self.place, self.m.attr_set(self.attrs))
    }

    fn with_bits(mut self, bits: u64) -> Result<Group<'a>> {
        for (first, words) in codes::ATTRIBUTE_BITS {
            (first..).zip(words).filter(|(bit, _)| bits >> bit & 1 != 0).try_for_each(|(_, word)| self.flag(word))?;
        }
        self.int(AttrKind::Align, bits >> 16 & 0xffff)?;
        self.int(AttrKind::AlignStack, 1 << (bits >> 37 & 7) >> 1)?;
        Ok(self)
    }

    fn flag(&mut self, word: &str) -> Result {
        if let Some(effects) = legacy_memory(word.as_bytes()).filter(|_| self.place == FUNCTION_PLACE) {
            self.memory = self.memory & effects;
            return Ok(());
        }
        self.attrs.push(match AttrKind::from_name(word.as_bytes()) {
            None if word == "nocapture" => Attr::captures(Captures::NONE),
            Some(AttrKind::UwTable) => Attr::Int(AttrKind::UwTable, 2),
            Some(kind) if kind.form() == AttrForm::Flag => Attr::Flag(kind),
            Some(kind) if kind.form() == AttrForm::Type && self.m.form.typed_pointers => {
                Attr::Type(kind, UNSTATED_TYPE)
            }
            _ => return Err(format!("the attribute '{word}' is misplaced or lacks its argument").into()),
        });
        Ok(())
    }

    fn int(&mut self, kind: AttrKind, mut value: u64) -> Result {
        use AttrKind::*;
        let is_valid = match kind {
            Memory => {
                let access = |index: u32| Access::from_bits_truncate((value >> (2 * index)) as u8);
                let old = MemoryEffects::everywhere(access(2)).with(MemoryKind::Argument, access(0));
                let old = old.with(MemoryKind::Inaccessible, access(1));
                let is_old = value >> codes::MEMORY_VERSION_SHIFT == 0;
                value = if is_old { old.0 } else { value as u16 & MemoryEffects::ANY.0 }.into();
                true
            }
            Captures => value == inbounds_ir::Captures::from_bits(value).bits(),
            AllocSize => true,
            AllocKind => value < 1 << 6,
            _ if value == 0 => return Ok(()),
            Align | AlignStack => self::Align::new(value).is_some(),
            UwTable => value <= 2,
            NoFpClass => value < 1 << 10,
            _ => kind.form() == AttrForm::Int,
        };
        require!(is_valid, "the attribute '{}' cannot have the value {value}", kind.name());
        self.attrs.push(Attr::Int(kind, value));
        Ok(())
    }

    fn string(&mut self, key: &[u8], value: &[u8]) {
        let m = self.m;
        let frame_pointer = |value| Attr::String(m.sym("frame-pointer"), m.sym(value));
        // Of two attributes with one key the later wins, and "all" must.
        match (key, value) {
            (b"no-frame-pointer-elim", b"true") => self.attrs.push(frame_pointer("all")),
            (b"no-frame-pointer-elim", _) => self.attrs.insert(0, frame_pointer("none")),
            (b"no-frame-pointer-elim-non-leaf", _) if self.attrs.contains(&frame_pointer("all")) => {}
            (b"no-frame-pointer-elim-non-leaf", _) => self.attrs.push(frame_pointer("non-leaf")),
            (b"null-pointer-is-valid", b"true") => self.attrs.push(Attr::Flag(AttrKind::NullPointerIsValid)),
            (b"null-pointer-is-valid", _) => {}
            _ => self.attrs.push(Attr::String(m.sym(key), m.sym(value))),
        }
    }

    fn read(&mut self, ops: &mut Ops, types: &[Type]) -> Result {
        let shape = u32::try_from(ops.next()?).unwrap_or(u32::MAX);
        if shape == form::KEY || shape == form::KEY_AND_VALUE {
            let mut text = || std::iter::from_fn(|| ops.optional().filter(|&op| op != 0)).map(|op| op as u8).collect();
            let key: Vec<u8> = text();
            let value = if shape == form::KEY { Vec::new() } else { text() };
            self.string(&key, &value);
            return Ok(());
        }
        let code = ops.next()?;
        let word = codes::attribute_word(code).ok_or_else(|| unknown("attribute", code))?;
        match (shape, AttrKind::from_name(word.as_bytes())) {
            (form::FLAG | form::NO_TYPE, _) => self.flag(word)?,
            (form::INT, Some(kind)) => self.int(kind, ops.next()?)?,
            (form::TYPE, Some(kind)) if kind.form() == AttrForm::Type => {
                self.attrs.push(Attr::Type(kind, ops.pick(types, "type")?));
            }
            (form::RANGE, Some(AttrKind::Range)) => {
                let (low, high) = ops.next().and_then(|width| range(ops, width))?;
                require!(low != high || low.is_zero(), "the attribute 'range' has two equal bounds");
                self.attrs.push(Attr::Range(low, high));
            }
            (form::RANGES, Some(AttrKind::Initializes)) => {
                let (count, width) = (ops.next()?, ops.next()?);
                require!(width == 64, "the attribute 'initializes' has bounds of {width} bits");
                let bounds = |_| Ok((codes::decode_signed(ops.next()?), codes::decode_signed(ops.next()?)));
                let ranges: Box<[_]> = (0..count).map(bounds).collect::<Result<_>>()?;
                let is_sorted = ranges.iter().flat_map(|&(low, high)| [low, high]).is_sorted_by(|a, b| a < b);
                require!(is_sorted, "the ranges of 'initializes' are not in order");
                self.attrs.push(Attr::Ranges(ranges));
            }
            _ => return Err(format!("the attribute '{word}' has the wrong kind of argument").into()),
        }
        Ok(())
    }
}
