//! Writes the entries to `.debug_info`, with `.debug_abbrev` and `.debug_str`.

use gimli::constants::*;
use inbounds_ir::Sym;
use rustc_hash::FxHashMap;

use super::Writer;
use super::entries::{Attribute, Entries, Entry, EntryId, NONE, Value};
use crate::leb128::Leb128;
use crate::object::{Address, Definition, Field, Object, SectionId, SectionSpec, SymbolId};

/// A string that is no longer than its offset stands in its place.
const INLINE_LENGTH: usize = 3;

struct Output<'w, 'a> {
    object: &'w mut Object<'a>,
    entries: &'w Entries<'a>,
    info: SectionId,
    abbreviations: SectionId,
    strings: SectionId,
    codes: FxHashMap<Vec<u8>, u64>,
    string_symbols: FxHashMap<Sym, SymbolId>,
    /// Of each entry in the section.
    offsets: Vec<u32>,
    /// Fields that refer to an entry of their own unit, each with the start of that.
    near_references: Vec<(usize, EntryId, u32)>,
    /// The same for other units, by the index of their fixups.
    far_references: Vec<(usize, EntryId)>,
    unit_start: u32,
    shape: Vec<u8>,
}

impl Writer<'_, '_> {
    pub(super) fn write_entries(&mut self) {
        let object = &mut *self.object;
        let mut output = Output {
            info: object.section_named(".debug_info"),
            abbreviations: object.section_named(".debug_abbrev"),
            strings: object.section(SectionSpec::named(self.m, ".debug_str").of_strings(1)),
            object,
            entries: &self.entries,
            codes: FxHashMap::default(),
            string_symbols: FxHashMap::default(),
            offsets: vec![0; self.entries.all.len()],
            near_references: Vec::new(),
            far_references: Vec::new(),
            unit_start: 0,
            shape: Vec::new(),
        };
        let table = output.object[output.abbreviations].here();
        for unit in &self.units {
            let info = &mut output.object[output.info];
            let start = info.bytes.len();
            info.push_u32(0);
            info.bytes.extend_from_slice(if self.is_version_5 { &[5, 0, DW_UT_compile.0, 8] } else { &[4, 0] });
            info.push_address(Field::Absolute(4), table);
            if !self.is_version_5 {
                info.bytes.push(8);
            }
            output.unit_start = start as u32;
            output.tree(unit.root);
            output.object[output.info].set_length(start);
        }
        output.object[output.abbreviations].bytes.push(0);
        let info = &mut output.object[output.info];
        for (field, target, unit_start) in output.near_references {
            info.set_u32(field, output.offsets[target.0 as usize] - unit_start);
        }
        for (fixup, target) in output.far_references {
            info.fixups[fixup].addend = output.offsets[target.0 as usize].into();
        }
    }
}

impl<'w, 'a> Output<'w, 'a> {
    fn tree(&mut self, root: EntryId) {
        let mut pending = vec![root.0];
        while let Some(id) = pending.pop() {
            let Some(entry) = self.entries.all.get(id as usize) else {
                self.object[self.info].bytes.push(0);
                continue;
            };
            self.offsets[id as usize] = self.object[self.info].bytes.len() as u32;
            let code = self.abbreviation(entry);
            self.object[self.info].bytes.push_uleb(code);
            self.attributes(entry).for_each(|attribute| self.value(entry, &attribute.value));
            if id != root.0 {
                pending.push(entry.next_sibling);
            }
            if entry.first_child != NONE {
                pending.push(entry.first_child);
            }
        }
    }

    fn attributes(&self, entry: &Entry) -> impl Iterator<Item = &'w Attribute<'a>> + use<'w, 'a> {
        let all = &self.entries.attributes;
        let chain = std::iter::successors(all.get(entry.last_attribute as usize), |attribute| {
            all.get(attribute.previous as usize)
        });
        chain.collect::<smallvec::SmallVec<[_; 16]>>().into_iter().rev()
    }

    fn form(&self, entry: &Entry, value: &Value) -> DwForm {
        match *value {
            Value::Flag => DW_FORM_flag_present,
            Value::Unsigned(_) => DW_FORM_udata,
            Value::Signed(_) => DW_FORM_sdata,
            Value::Text(text) if self.object.m.text(text).len() <= INLINE_LENGTH => DW_FORM_string,
            Value::Text(_) => DW_FORM_strp,
            Value::Entry(target) if self.entries.unit(target) == entry.unit as usize => DW_FORM_ref4,
            Value::Entry(_) => DW_FORM_ref_addr,
            Value::Offset(_) => DW_FORM_sec_offset,
            Value::NullAddress | Value::Address(..) => DW_FORM_addr,
            Value::Length(..) => DW_FORM_data4,
            Value::Expression(_) => DW_FORM_exprloc,
            Value::Block(_) => DW_FORM_block,
        }
    }

    fn abbreviation(&mut self, entry: &Entry) -> u64 {
        self.shape.clear();
        self.shape.push_uleb(entry.tag.0.into());
        self.shape.push((entry.first_child != NONE).into());
        for attribute in self.attributes(entry) {
            let form = self.form(entry, &attribute.value);
            self.shape.push_uleb(attribute.name.0.into());
            self.shape.push_uleb(form.0.into());
        }
        if let Some(&code) = self.codes.get(&self.shape) {
            return code;
        }
        let code = self.codes.len() as u64 + 1;
        self.codes.insert(self.shape.clone(), code);
        let table = &mut self.object[self.abbreviations].bytes;
        table.push_uleb(code);
        table.extend(self.shape.iter().chain(&[0, 0]));
        code
    }

    fn value(&mut self, entry: &Entry, value: &Value) {
        let m = self.object.m;
        let form = self.form(entry, value);
        let info = &mut self.object[self.info];
        match *value {
            Value::Flag => {}
            Value::Unsigned(number) => info.bytes.push_uleb(number),
            Value::Signed(number) => info.bytes.push_sleb(number),
            Value::Text(text) if form == DW_FORM_string => info.push_string(m.text(text)),
            Value::Text(text) => {
                let symbol = *self.string_symbols.entry(text).or_insert_with(|| {
                    let offset = self.object[self.strings].size();
                    self.object[self.strings].push_string(m.text(text));
                    self.object.anonymous(Definition::At(self.strings, offset))
                });
                self.object[self.info].push_address(Field::Absolute(4), Address(symbol, 0));
            }
            Value::Entry(target) if form == DW_FORM_ref4 => {
                self.near_references.push((info.bytes.len(), target, self.unit_start));
                info.push_u32(0);
            }
            Value::Entry(target) => {
                self.far_references.push((info.fixups.len(), target));
                info.push_address(Field::Absolute(4), Address(info.start, 0));
            }
            Value::Offset(address) => info.push_address(Field::Absolute(4), address),
            Value::NullAddress => info.push_zeros(8),
            Value::Address(code, label) => code.push_address(self.object, self.info, label),
            Value::Length(code, span) => code.push_distance(self.object, self.info, span, 4),
            Value::Expression(ref expression) => {
                info.bytes.push_uleb(expression.bytes.len() as u64);
                let start = info.bytes.len();
                info.fixups.extend(expression.fixups.iter().map(|fixup| fixup.moved(start, fixup.target)));
                info.bytes.extend_from_slice(&expression.bytes);
            }
            Value::Block(ref bytes) => {
                info.bytes.push_uleb(bytes.len() as u64);
                info.bytes.extend_from_slice(bytes);
            }
        }
    }
}
