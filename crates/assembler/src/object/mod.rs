//! An object file in the making: sections of bytes, symbols, and the fields that wait for their values.

mod code;
mod elf;
mod print;
mod relocate;
mod sections;
mod symbols;

pub use code::Code;
use inbounds_ir::{GlobalId, HandleMap, Module, Sym};
pub use print::section_directive;
pub use relocate::fill;
use rustc_hash::FxHashMap;
pub use sections::{Section, SectionId, SectionKey, SectionSpec};
pub use symbols::{Definition, Sum, Symbol, SymbolId};

use crate::listing::Modifier;

/// How a value is stored.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Field {
    /// In so many bytes.
    Absolute(u8),
    Signed32,
    /// In so many bytes, less the field's own address.
    Relative(u8),
    /// The 32-bit distance of a call or a jump, which may go through the procedure linkage table.
    Branch,
    /// A load from the global offset table that the linker may turn into the address itself.
    RelaxableLoad {
        has_rex: bool,
    },
}

impl Field {
    pub fn size(self) -> u8 {
        match self {
            Field::Absolute(size) | Field::Relative(size) => size,
            _ => 4,
        }
    }

    pub fn is_relative(self) -> bool {
        !matches!(self, Field::Absolute(_) | Field::Signed32)
    }
}

/// A field whose value is `target + addend`.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Fixup<T> {
    pub offset: u32,
    pub field: Field,
    pub modifier: Modifier,
    pub target: T,
    pub addend: i64,
}

impl<T> Fixup<T> {
    /// The same field, in bytes that have been copied to `start`.
    #[inline]
    pub fn moved<U>(&self, start: usize, target: U) -> Fixup<U> {
        let offset = self.offset.wrapping_add(start as u32);
        Fixup { offset, field: self.field, modifier: self.modifier, target, addend: self.addend }
    }
}

/// A symbol plus a number.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Address(pub SymbolId, pub i64);

pub struct Object<'a> {
    pub m: &'a Module,
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    /// What `.symver` states: a symbol, and its name with a version.
    pub versions: Vec<(SymbolId, Sym)>,
    section_ids: FxHashMap<SectionKey, SectionId>,
    named: FxHashMap<Sym, SymbolId>,
    globals: HandleMap<GlobalId, SymbolId>,
}

impl<'a> Object<'a> {
    /// With a symbol for each global, none of them defined yet.
    pub fn new(m: &'a Module) -> Object<'a> {
        let mut object = Object {
            m,
            sections: Vec::new(),
            symbols: Vec::with_capacity(m.globals().len() * 2),
            versions: Vec::new(),
            section_ids: FxHashMap::default(),
            named: FxHashMap::default(),
            globals: m.global_map(SymbolId(0)),
        };
        m.globals().iter().for_each(|&id| object.declare(id));
        object
    }
}
