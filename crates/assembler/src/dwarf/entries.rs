//! The trees of debugging information entries.

use gimli::constants::*;
use inbounds_ir::Sym;

use super::expression::Expression;
use crate::listing::Label;
use crate::object::{Address, Code};

/// Marks the end of a chain.
pub const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct EntryId(pub u32);

pub enum Value<'a> {
    Flag,
    Unsigned(u64),
    Signed(i64),
    Text(Sym),
    Entry(EntryId),
    /// Into another section.
    Offset(Address),
    NullAddress,
    Address(&'a Code, Label),
    Length(&'a Code, [Label; 2]),
    Expression(Box<Expression>),
    Block(Box<[u8]>),
}

pub struct Attribute<'a> {
    pub name: DwAt,
    pub value: Value<'a>,
    /// The entry's attribute that was set before it.
    pub previous: u32,
}

pub struct Entry {
    pub tag: DwTag,
    pub unit: u32,
    pub last_attribute: u32,
    pub first_child: u32,
    last_child: u32,
    pub next_sibling: u32,
}

#[derive(Default)]
pub struct Entries<'a> {
    pub all: Vec<Entry>,
    pub attributes: Vec<Attribute<'a>>,
}

impl<'a> Entries<'a> {
    fn push(&mut self, tag: DwTag, unit: u32) -> u32 {
        self.all.push(Entry {
            tag,
            unit,
            last_attribute: NONE,
            first_child: NONE,
            last_child: NONE,
            next_sibling: NONE,
        });
        self.all.len() as u32 - 1
    }

    pub fn add_root(&mut self, unit: usize) -> EntryId {
        EntryId(self.push(DW_TAG_compile_unit, unit as u32))
    }

    /// As the last child of `parent`.
    pub fn add(&mut self, parent: EntryId, tag: DwTag) -> EntryId {
        let id = self.push(tag, self.unit(parent) as u32);
        match std::mem::replace(&mut self.all[parent.0 as usize].last_child, id) {
            NONE => self.all[parent.0 as usize].first_child = id,
            last => self.all[last as usize].next_sibling = id,
        }
        EntryId(id)
    }

    pub fn unit(&self, entry: EntryId) -> usize {
        self.all[entry.0 as usize].unit as usize
    }

    pub fn tag(&self, entry: EntryId) -> DwTag {
        self.all[entry.0 as usize].tag
    }

    pub fn set(&mut self, entry: EntryId, name: DwAt, value: Value<'a>) {
        let previous = std::mem::replace(&mut self.all[entry.0 as usize].last_attribute, self.attributes.len() as u32);
        self.attributes.push(Attribute { name, value, previous });
    }

    pub fn set_flag(&mut self, entry: EntryId, name: DwAt, is_set: bool) {
        if is_set {
            self.set(entry, name, Value::Flag);
        }
    }

    pub fn set_nonzero(&mut self, entry: EntryId, name: DwAt, number: u64) {
        if number != 0 {
            self.set(entry, name, Value::Unsigned(number));
        }
    }

    pub fn set_text(&mut self, entry: EntryId, name: DwAt, text: Sym) {
        if !text.is_empty() {
            self.set(entry, name, Value::Text(text));
        }
    }

    pub fn set_expression(&mut self, entry: EntryId, name: DwAt, expression: Expression) {
        self.set(entry, name, Value::Expression(Box::new(expression)));
    }
}
