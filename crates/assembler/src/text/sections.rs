//! The directives that choose a section.

use inbounds_ir::{Comdat, ComdatKind};
use object::elf::*;

use super::cursor::Cursor;
use super::{Parsed, Reader};
use crate::object::SectionSpec;

pub const SECTION_FLAGS: [(char, u32); 10] = [
    ('a', SHF_ALLOC),
    ('e', SHF_EXCLUDE),
    ('w', SHF_WRITE),
    ('x', SHF_EXECINSTR),
    ('M', SHF_MERGE),
    ('S', SHF_STRINGS),
    ('T', SHF_TLS),
    ('o', SHF_LINK_ORDER),
    ('G', SHF_GROUP),
    ('R', SHF_GNU_RETAIN),
];

pub const SECTION_KINDS: [(&str, u32); 7] = [
    ("progbits", SHT_PROGBITS),
    ("nobits", SHT_NOBITS),
    ("note", SHT_NOTE),
    ("init_array", SHT_INIT_ARRAY),
    ("fini_array", SHT_FINI_ARRAY),
    ("preinit_array", SHT_PREINIT_ARRAY),
    ("unwind", SHT_X86_64_UNWIND),
];

impl Reader<'_, '_> {
    /// Returns whether the directive is one of these.
    pub(super) fn section_directive(&mut self, name: &str, cursor: &mut Cursor) -> Parsed<bool> {
        let current = self.unit.piece().section;
        let mut previous = Some(current);
        let section = match name {
            ".text" | ".data" | ".bss" | ".rodata" => SectionSpec::named(self.m, name),
            ".section" => self.section(cursor)?,
            ".pushsection" => {
                self.section_stack.push((current, self.previous_section));
                self.section(cursor)?
            }
            ".popsection" => {
                let section;
                (section, previous) = self.section_stack.pop().ok_or(".popsection without .pushsection")?;
                section
            }
            ".previous" => self.previous_section.ok_or(".previous without a section before")?,
            _ => return Ok(false),
        };
        self.previous_section = previous;
        self.unit.switch_to(section);
        Ok(true)
    }

    fn section(&mut self, cursor: &mut Cursor) -> Parsed<SectionSpec> {
        let name = match cursor.peek() {
            Some(b'"') => cursor.string()?,
            _ => cursor
                .take_while(|byte| byte != b',' && !byte.is_ascii_whitespace())
                .ok_or("a section without a name")?
                .to_vec(),
        };
        let mut spec = SectionSpec::named(self.m, name);
        if !cursor.eat(",") {
            return Ok(spec);
        }
        for letter in cursor.string()? {
            match SECTION_FLAGS.iter().find(|entry| entry.0 == letter as char) {
                Some((_, flag)) => spec.flags |= flag,
                None if letter == b'?' => spec.group = self.unit.piece().section.group,
                None => return Err(format!("the section flag '{}'", letter.escape_ascii())),
            }
        }
        if cursor.eat(",") {
            _ = cursor.eat("@") || cursor.eat("%");
            let kind = cursor.name()?;
            spec.kind = SECTION_KINDS.iter().find(|entry| entry.0.as_bytes() == kind).ok_or("this type of section")?.1;
        }
        if spec.flags & SHF_MERGE != 0 {
            spec.entry_size =
                self.optional_number(cursor)?.ok_or("a mergeable section without the size of its entries")? as u32;
        }
        if spec.flags & SHF_LINK_ORDER != 0 {
            cursor.expect(",")?;
            spec.link = Some(self.m.sym(cursor.name()?));
        }
        if spec.flags & SHF_GROUP != 0 {
            cursor.expect(",")?;
            let name = self.m.sym(cursor.name()?);
            let kind = if eat_option(cursor, "comdat") { ComdatKind::Any } else { ComdatKind::NoDeduplicate };
            spec.group = Some(Comdat { name, kind });
        }
        if eat_option(cursor, "unique") {
            spec.unique = self.optional_number(cursor)?.map(|number| number as u32);
        }
        Ok(spec)
    }
}

/// A comma and a word.
fn eat_option(cursor: &mut Cursor, word: &str) -> bool {
    let mut ahead = *cursor;
    let is_next = ahead.eat(",") && ahead.eat_word(word);
    if is_next {
        *cursor = ahead;
    }
    is_next
}
