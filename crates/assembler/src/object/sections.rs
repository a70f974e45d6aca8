//! Sections, and appending to them.

use std::ops::{Index, IndexMut};

use inbounds_ir::{Comdat, Context, Sym};
use object::elf::*;

use super::{Address, Definition, Field, Fixup, Object, SymbolId};
use crate::listing::Modifier;
use crate::x86::encode::push_nops;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct SectionId(pub u32);

/// What a `.section` directive states.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct SectionSpec {
    pub name: Sym,
    pub kind: u32,
    pub flags: u32,
    pub entry_size: u32,
    pub group: Option<Comdat>,
    /// A symbol whose section this one is kept and ordered with.
    pub link: Option<Sym>,
    /// Tells apart sections that are otherwise the same.
    pub unique: Option<u32>,
}

/// Sections are the same if their names, groups, links, numbers and `SHF_GNU_RETAIN` are.
pub type SectionKey = (Sym, Option<Comdat>, Option<Sym>, Option<u32>, u32);

const DATA: u32 = SHF_ALLOC | SHF_WRITE;

/// The type and the flags that go with a name, and with those that extend it by a dot and more.
const CUSTOMARY: [(&str, u32, u32); 13] = [
    (".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
    (".init", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
    (".fini", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
    (".rodata", SHT_PROGBITS, SHF_ALLOC),
    (".gcc_except_table", SHT_PROGBITS, SHF_ALLOC),
    (".eh_frame", SHT_X86_64_UNWIND, SHF_ALLOC),
    (".data", SHT_PROGBITS, DATA),
    (".bss", SHT_NOBITS, DATA),
    (".tdata", SHT_PROGBITS, DATA | SHF_TLS),
    (".tbss", SHT_NOBITS, DATA | SHF_TLS),
    (".init_array", SHT_INIT_ARRAY, DATA),
    (".fini_array", SHT_FINI_ARRAY, DATA),
    (".preinit_array", SHT_PREINIT_ARRAY, DATA),
];

impl SectionSpec {
    /// With the type and the flags that the name implies.
    pub fn named(context: &Context, name: impl AsRef<[u8]>) -> SectionSpec {
        let name = name.as_ref();
        let extends = |stem: &str| matches!(name.strip_prefix(stem.as_bytes()), Some([] | [b'.', ..]));
        let (kind, flags) = match CUSTOMARY.iter().find(|entry| extends(entry.0)) {
            Some(&(_, kind, flags)) => (kind, flags),
            None if name.starts_with(b".note") && name != b".note.GNU-stack" => (SHT_NOTE, 0),
            None => (SHT_PROGBITS, 0),
        };
        SectionSpec { name: context.sym(name), kind, flags, entry_size: 0, group: None, link: None, unique: None }
    }

    pub fn with_flags(self, flags: u32) -> SectionSpec {
        SectionSpec { flags: self.flags | flags, ..self }
    }

    /// For entries that the linker may merge with equal ones.
    pub fn mergeable(self, entry_size: u32) -> SectionSpec {
        SectionSpec { entry_size, ..self.with_flags(SHF_MERGE) }
    }

    pub fn of_strings(self, character_size: u32) -> SectionSpec {
        self.mergeable(character_size).with_flags(SHF_STRINGS)
    }

    pub fn is_code(&self) -> bool {
        self.flags & SHF_EXECINSTR != 0
    }

    pub fn key(&self) -> SectionKey {
        (self.name, self.group, self.link, self.unique, self.flags & SHF_GNU_RETAIN)
    }
}

pub struct Section {
    pub spec: SectionSpec,
    pub align: u64,
    /// Empty in a section of type `SHT_NOBITS`, which has only `zeros`.
    pub bytes: Vec<u8>,
    zeros: u64,
    pub fixups: Vec<Fixup<SymbolId>>,
    /// A symbol at its first byte.
    pub start: SymbolId,
}

impl Section {
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64 + self.zeros
    }

    /// Where the next byte goes.
    pub fn here(&self) -> Address {
        Address(self.start, self.size() as i64)
    }

    pub fn push_zeros(&mut self, count: u64) {
        if self.spec.kind == SHT_NOBITS {
            self.zeros = self.zeros.saturating_add(count);
        } else {
            self.bytes.resize(self.bytes.len() + count as usize, 0);
        }
    }

    /// Pads to a multiple of `align`, and returns the size.
    pub fn align_to(&mut self, align: u64) -> u64 {
        self.align = self.align.max(align);
        let padding = self.size().wrapping_neg() & (align - 1);
        if self.spec.is_code() && self.spec.kind != SHT_NOBITS {
            push_nops(&mut self.bytes, padding as usize);
        } else {
            self.push_zeros(padding);
        }
        self.size()
    }

    pub fn push_u32(&mut self, number: u32) {
        self.bytes.extend_from_slice(&number.to_le_bytes());
    }

    pub fn set_u32(&mut self, offset: usize, number: u32) {
        self.bytes[offset..offset + 4].copy_from_slice(&number.to_le_bytes());
    }

    /// Sets the field at `offset` to the number of bytes that follow it.
    pub fn set_length(&mut self, offset: usize) {
        self.set_u32(offset, (self.bytes.len() - offset - 4) as u32);
    }

    /// As far as its first null character, and with one at its end.
    pub fn push_string(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text.split(|&byte| byte == 0).next().unwrap_or_default());
        self.bytes.push(0);
    }

    pub fn push_address(&mut self, field: Field, address: Address) {
        self.push_modified(field, address, Modifier::None);
    }

    pub fn push_modified(&mut self, field: Field, Address(target, addend): Address, modifier: Modifier) {
        self.fixups.push(Fixup { offset: self.bytes.len() as u32, field, modifier, target, addend });
        self.push_zeros(field.size().into());
    }
}

impl Object<'_> {
    /// Finds a section or adds it. One that is asked for with different flags gets them all.
    pub fn section(&mut self, spec: SectionSpec) -> SectionId {
        if let Some(&id) = self.section_ids.get(&spec.key()) {
            let own = &mut self[id].spec;
            own.flags |= spec.flags & !(SHF_MERGE | SHF_STRINGS);
            return id;
        }
        let id = SectionId(self.sections.len() as u32);
        let start = self.anonymous(Definition::At(id, 0));
        self.sections.push(Section { spec, align: 1, bytes: Vec::new(), zeros: 0, fixups: Vec::new(), start });
        self.section_ids.insert(spec.key(), id);
        id
    }

    pub fn section_named(&mut self, name: &str) -> SectionId {
        self.section(SectionSpec::named(self.m, name))
    }
}

impl Index<SectionId> for Object<'_> {
    type Output = Section;

    fn index(&self, id: SectionId) -> &Section {
        &self.sections[id.0 as usize]
    }
}

impl IndexMut<SectionId> for Object<'_> {
    fn index_mut(&mut self, id: SectionId) -> &mut Section {
        &mut self.sections[id.0 as usize]
    }
}
