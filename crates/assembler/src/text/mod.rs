//! The assembler for inline and module assembly.

use inbounds_ir::{GlobalId, Module};
use object::elf::*;

use crate::Refusal;
use crate::unit::Unit;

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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Att,
    Intel,
}

#[derive(Clone, Default)]
pub struct Definitions;

pub struct Assembler;

impl Assembler {
    pub fn new(_: &Module, _: Option<GlobalId>, _: Definitions) -> Assembler {
        Assembler
    }

    pub fn assemble(&mut self, _: &mut Unit, text: &[u8], _: Syntax) -> Result<(), Refusal> {
        if text.trim_ascii().is_empty() { Ok(()) } else { Err(Refusal::new("inline and module assembly")) }
    }

    pub fn finish(self) -> Result<Definitions, Refusal> {
        Ok(Definitions)
    }
}
